//! The assignment problem, by shortest augmenting paths (Jonker and Volgenant 1987).
//!
//! It takes O(n² m) steps at worst, for n of the fewer side and m of the other.

use crate::error::Result;
use crate::parallel::Workers;

/// For each row, its column in the cheapest pairing of as many as there can be. Costs are finite.
pub fn assign(
    rows: usize,
    columns: usize,
    cost: impl Fn(usize, usize) -> f64,
    workers: Workers<'_>,
) -> Result<Vec<Option<usize>>> {
    if rows > columns {
        return owners(columns, rows, |column, row| cost(row, column), workers);
    }
    let mut assigned = vec![None; rows];
    for (column, owner) in owners(rows, columns, cost, workers)?.iter().enumerate() {
        if let Some(row) = *owner {
            assigned[row] = Some(column);
        }
    }
    Ok(assigned)
}

/// For each column, its row. There are no more rows than columns, so every row gets one.
fn owners(
    rows: usize,
    columns: usize,
    cost: impl Fn(usize, usize) -> f64,
    workers: Workers<'_>,
) -> Result<Vec<Option<usize>>> {
    let mut owner: Vec<Option<usize>> = vec![None; columns];
    // For the rows placed so far, a cost less its two prices is never negative, and is 0 for a pair.
    let (mut row_price, mut column_price) = (vec![0.0; rows], vec![0.0; columns]);
    for new_row in 0..rows {
        // Dijkstra's search from the new row, through pairs, to the nearest free column.
        let mut distance = vec![f64::INFINITY; columns];
        let mut previous: Vec<Option<usize>> = vec![None; columns];
        let mut is_settled = vec![false; columns];
        let (mut row, mut via, mut reached) = (new_row, None, 0.0);
        let free = loop {
            workers.check()?;
            let open = (0..columns).filter(|&column| !is_settled[column]);
            for column in open.clone() {
                let through = reached + cost(row, column) - row_price[row] - column_price[column];
                if through < distance[column] {
                    (distance[column], previous[column]) = (through, via);
                }
            }
            // Of equally near columns, a free one ends the search.
            let nearer = |&one: &usize, &other: &usize| {
                (distance[one].total_cmp(&distance[other]))
                    .then(owner[one].is_some().cmp(&owner[other].is_some()))
            };
            let nearest = open.min_by(nearer).expect("a free column is never settled");
            reached = distance[nearest];
            let Some(next) = owner[nearest] else {
                break nearest;
            };
            is_settled[nearest] = true;
            (row, via) = (next, Some(nearest));
        };
        row_price[new_row] += reached;
        for column in (0..columns).filter(|&column| is_settled[column]) {
            let gain = reached - distance[column];
            column_price[column] -= gain;
            if let Some(row) = owner[column] {
                row_price[row] += gain;
            }
        }
        let mut column = free;
        while let Some(earlier) = previous[column] {
            owner[column] = owner[earlier];
            column = earlier;
        }
        owner[column] = Some(new_row);
    }
    Ok(owner)
}
