//! One stage of METEOR 2005: the most matches and, among those, the fewest crossings.
//!
//! Banerjee and Lavie leave further ties open; here the fewest chunks win. The problem is hard in
//! general, so this is a dynamic programme over the words of the longer text (the rows) whose
//! state is the set of words used in the shorter (the columns). It runs as a beam, which widens
//! until no state that it dropped could have won, or a budget of work is spent.

use foldhash::HashMap;

/// A row and a column.
pub type Pair = (u32, u32);

const NONE: u32 = u32::MAX;
const FIRST_WIDTH: usize = 16;
/// Roughly, the blocks of state that the widest search may copy.
const BUDGET: usize = 1 << 22;

/// Rows that can match the same columns.
struct Class<'a> {
    columns: &'a [u32],
    rows: Vec<u32>,
    /// No other row can match these columns. Then the best matches never cross each other, and
    /// the smaller side is matched in full.
    closed: bool,
    /// The crossings with settled matches, for each row and column.
    crossings: Vec<u32>,
    /// If closed, the fewest such crossings in the rest of the class from each row and column on,
    /// or `NONE` if the smaller side can no longer be matched in full.
    rest: Vec<u32>,
}

impl Class<'_> {
    fn rest(&self, row: usize, column: usize) -> u32 {
        self.rest[row * (self.columns.len() + 1) + column]
    }

    fn plan(&mut self) {
        let (rows, columns) = (self.rows.len(), self.columns.len());
        self.rest = vec![NONE; (rows + 1) * (columns + 1)];
        for row in (0..=rows).rev() {
            for column in (0..=columns).rev() {
                let (spare_rows, left) = (rows > columns, [rows - row, columns - column]);
                self.rest[row * (columns + 1) + column] = if left[usize::from(spare_rows)] == 0 {
                    0
                } else if left.contains(&0) {
                    NONE
                } else {
                    let cost = self.crossings[row * columns + column];
                    let skip = match spare_rows {
                        true => self.rest(row + 1, column),
                        false => self.rest(row, column + 1),
                    };
                    skip.min(cost.saturating_add(self.rest(row + 1, column + 1)))
                };
            }
        }
    }
}

/// Lower is better. The first two never fall along a path, so they bound its final cost.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    unmatched: u32,
    crossings: u32,
    /// Minus the pairs of matches that are in one chunk.
    joins: i32,
}

#[derive(Clone, Copy)]
struct State {
    cost: Cost,
    /// The column of the latest row, or `NONE` if it was left out.
    column: u32,
    /// The latest match before that row.
    link: u32,
    /// Where its set of used columns starts.
    bits: usize,
}

fn has(bits: &[u64], column: u32) -> bool {
    bits[column as usize / 64] >> (column % 64) & 1 != 0
}

fn count_below(bits: impl Iterator<Item = u64>, column: u32) -> u32 {
    let (whole, mask) = (column as usize / 64, (1 << (column % 64)) - 1);
    let blocks = bits.take(whole + 1).enumerate();
    let masked = blocks.map(|(place, block)| if place < whole { block } else { block & mask });
    masked.map(u64::count_ones).sum()
}

struct Stage<'a> {
    classes: Vec<Class<'a>>,
    /// Each undecided row, with its class and its place in that class.
    rows: Vec<(u32, usize, usize)>,
    /// The columns that every answer uses.
    required: Vec<u64>,
    /// The column that each row has settled on, or `NONE`.
    settled: &'a [u32],
}

impl Stage<'_> {
    /// Reports each column that a row may take (`NONE` to leave it out) and the cost after that.
    fn moves(&self, at: usize, state: &State, used: &[u64], mut offer: impl FnMut(u32, Cost)) {
        let (row, class, place) = self.rows[at];
        let (class, mut cost) = (&self.classes[class], state.cost);
        let mut first = 0;
        if class.closed {
            let latest = class.columns.iter().rposition(|&column| has(used, column));
            first = latest.map_or(0, |latest| latest + 1);
            cost.crossings -= class.rest(place, first);
        }
        let rest = |next| match class.closed {
            true => Some(class.rest(place + 1, next)).filter(|&rest| rest != NONE),
            false => Some(0),
        };
        let settled = |row: u32| self.settled.get(row as usize).copied().unwrap_or(NONE);
        let follows = at > 0 && self.rows[at - 1].0 + 1 == row;
        let before = match follows {
            true => state.column,
            false => settled(row.wrapping_sub(1)),
        };
        let spare_rows = class.closed && class.rows.len() > class.columns.len();
        let choices = class.columns.iter().enumerate().skip(first);
        for (choice, &column) in choices.take(if spare_rows { 1 } else { usize::MAX }) {
            let Some(rest) = rest(choice + 1).filter(|_| !has(used, column)) else {
                continue;
            };
            // A crossing with a required column is charged ahead, to rank paths fairly.
            let awaited = self
                .required
                .iter()
                .zip(used)
                .map(|(all, used)| all & !used);
            let mut crossings = cost.crossings + rest + count_below(awaited, column);
            crossings += class.crossings[place * class.columns.len() + choice];
            if !spare_rows {
                crossings += used.iter().map(|block| block.count_ones()).sum::<u32>();
                crossings -= count_below(used.iter().copied(), column);
            }
            let joins = i32::from(before != NONE && before + 1 == column)
                + i32::from(settled(row + 1) == column + 1);
            let mut taken = Cost { crossings, ..cost };
            taken.joins -= joins;
            offer(column, taken);
        }
        if let Some(rest) = rest(first).filter(|_| spare_rows || !class.closed) {
            cost.unmatched += u32::from(!class.closed);
            cost.crossings += rest;
            offer(NONE, cost);
        }
    }

    /// The best matches found with a beam of `width`, and whether none can be better.
    fn search(&self, width: usize) -> (Vec<Pair>, bool) {
        let blocks = self.required.len();
        let closed = self.classes.iter().filter(|class| class.closed);
        let mut cost = Cost::default();
        cost.crossings += closed.map(|class| class.rest(0, 0)).sum::<u32>();
        let mut states = vec![State {
            cost,
            column: NONE,
            link: NONE,
            bits: 0,
        }];
        let (mut bits, mut links) = (vec![0; blocks], Vec::<(Pair, u32)>::new());
        let mut dropped = (NONE, NONE);
        for (at, &(row, ..)) in self.rows.iter().enumerate() {
            let (mut next, mut next_bits) = (Vec::new(), Vec::new());
            for state in &states {
                let used = &bits[state.bits..][..blocks];
                self.moves(at, state, used, |column, cost| {
                    let (link, bits) = (state.link, next_bits.len());
                    next_bits.extend(used);
                    if column != NONE {
                        next_bits[bits + column as usize / 64] |= 1 << (column % 64);
                    }
                    next.push(State {
                        cost,
                        column,
                        link,
                        bits,
                    });
                });
            }
            let followed = self.rows.get(at + 1).is_some_and(|next| next.0 == row + 1);
            let future = |state: &State| {
                let column = if followed { state.column } else { NONE };
                (&next_bits[state.bits..][..blocks], column)
            };
            next.sort_unstable_by_key(|state| (future(state), state.cost, state.bits));
            next.dedup_by_key(|state| future(state));
            next.sort_unstable_by_key(|state| (state.cost, state.bits));
            if let Some(State { cost, .. }) = next.get(width) {
                dropped = dropped.min((cost.unmatched, cost.crossings));
                next.truncate(width);
            }
            for state in next.iter_mut().filter(|state| state.column != NONE) {
                links.push(((row, state.column), state.link));
                state.link = links.len() as u32 - 1;
            }
            (states, bits) = (next, next_bits);
        }
        let State { cost, mut link, .. } = states[0];
        let mut chosen = Vec::new();
        while let Some(&(pair, previous)) = links.get(link as usize) {
            chosen.push(pair);
            link = previous;
        }
        (chosen, (cost.unmatched, cost.crossings) < dropped)
    }
}

fn classify<'a>(possible: &[Pair], columns: &'a [u32], width: usize) -> Vec<Class<'a>> {
    let (mut classes, mut known) = (Vec::new(), HashMap::default());
    let (mut degrees, mut start) = (vec![0; width], 0);
    for pairs in possible.chunk_by(|a, b| a.0 == b.0) {
        let columns = &columns[start..start + pairs.len()];
        start += pairs.len();
        columns.iter().for_each(|&one| degrees[one as usize] += 1);
        let class = *known.entry(columns).or_insert_with(|| {
            classes.push(Class {
                columns,
                rows: Vec::new(),
                closed: false,
                crossings: Vec::new(),
                rest: Vec::new(),
            });
            classes.len() - 1
        });
        classes[class].rows.push(pairs[0].0);
    }
    for class in &mut classes {
        let own = |&column: &u32| degrees[column as usize] == class.rows.len();
        class.closed = class.columns.iter().all(own);
    }
    classes
}

/// Adds the best of the `possible` pairs, which are sorted and use only free words, to `settled`:
/// each row's column, or `u32::MAX`. Returns whether they are proven to be the best.
pub fn settle(possible: &[Pair], settled: &mut [u32], width: usize) -> bool {
    let columns: Vec<u32> = possible.iter().map(|pair| pair.1).collect();
    let mut classes = classify(possible, &columns, width);
    classes.retain(|class| {
        let forced = class.closed && class.rows.len() == class.columns.len();
        for (&row, &column) in class.rows.iter().zip(class.columns).filter(|_| forced) {
            settled[row as usize] = column;
        }
        !forced
    });
    if classes.is_empty() {
        return true;
    }
    let mut rows = Vec::new();
    for (number, class) in classes.iter().enumerate() {
        let members = class.rows.iter().enumerate();
        rows.extend(members.map(|(place, &row)| (row, number, place)));
    }
    rows.sort_unstable();

    // How many settled matches a match in each column would cross, as the row moves down.
    let (mut crossed, mut passed) = (vec![0u32; width], 0);
    let is_matched = |column: &&u32| **column != NONE;
    for &column in settled.iter().filter(is_matched) {
        crossed[column as usize..].iter_mut().for_each(|n| *n += 1);
    }
    for &(row, class, _) in &rows {
        for &column in settled[passed..row as usize].iter().filter(is_matched) {
            let (left, right) = crossed.split_at_mut(column as usize);
            left.iter_mut().for_each(|n| *n += 1);
            right.iter_mut().for_each(|n| *n -= 1);
        }
        passed = row as usize;
        let class = &mut classes[class];
        let counts = class.columns.iter().map(|&column| crossed[column as usize]);
        class.crossings.extend(counts);
    }
    let mut required = vec![0; width.div_ceil(64)];
    for class in classes.iter_mut().filter(|class| class.closed) {
        class.plan();
        if class.rows.len() > class.columns.len() {
            for &column in class.columns {
                required[column as usize / 64] |= 1 << (column % 64);
            }
        }
    }

    let widest = BUDGET / (possible.len() * required.len());
    let stage = Stage {
        classes,
        rows,
        required,
        settled,
    };
    let mut beam = FIRST_WIDTH.min(widest).max(1);
    let (chosen, proven) = loop {
        let (chosen, proven) = stage.search(beam);
        if proven || beam >= widest {
            break (chosen, proven);
        }
        beam = widest.min(beam * 8);
    };
    for (row, column) in chosen {
        settled[row as usize] = column;
    }
    proven
}
