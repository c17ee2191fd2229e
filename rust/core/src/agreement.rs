//! How scores correlate with people's ratings, as observed and in each resample of a bootstrap.
//!
//! A resample only changes how often each unit counts, so the observations are sorted once and
//! then walked with weights. The walk is the same for all weights, and so takes several resamples
//! at a time, one in each lane of a vector.
//!
//! Kendall's tau counts discordant pairs as Knight (1966) does, in O(n log m) for m distinct
//! ratings, with a Fenwick tree in place of his merge sort. Tau-c is Stuart's (1953).

use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

use rand_core::RngCore;

use crate::error::{Error, Result};
use crate::parallel::{Workers, blocks};
use crate::resample::Draws;
use crate::rows::Rows;

const LANES: usize = 8;
/// A variance below this share of the mean square is what rounding leaves of 0.
const NO_VARIANCE: f64 = 1e-12;

#[derive(Debug, Clone, Copy)]
pub enum Statistic {
    KendallB,
    /// Its number of classes is the observed one in every resample, so all are on one scale.
    KendallC,
    Pearson,
    Spearman,
    /// The mean of the scores, whatever the ratings.
    Mean,
}

/// A number for each of several resamples.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes([f64; LANES]);

macro_rules! lane_by_lane {
    ($trait:ident, $method:ident) => {
        impl $trait for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(from_fn(|lane| self.0[lane].$method(other.0[lane])))
            }
        }
    };
}
lane_by_lane!(Add, add);
lane_by_lane!(Sub, sub);
lane_by_lane!(Mul, mul);

#[inline(always)]
fn all(value: f64) -> Lanes {
    Lanes([value; LANES])
}

/// Some `count` observations that are alike. `level` is their rating's place among the distinct.
struct Cell {
    score: f64,
    level: usize,
    unit: usize,
    count: f64,
}

/// The observations that have a score, in order of score and then of rating.
struct Sorted {
    cells: Vec<Cell>,
    /// The distinct ratings, in ascending order.
    levels: Vec<f64>,
    distinct_scores: usize,
    mean_score: f64,
    mean_rating: f64,
}

impl Sorted {
    fn new(scores: impl Iterator<Item = f64>, ratings: &[f64], units: &[usize]) -> Self {
        // Adding 0 turns -0 into 0, which the total order would tell apart.
        let mut observations: Vec<_> = (scores.zip(ratings).zip(units))
            .filter(|((score, _), _)| score.is_finite())
            .map(|((score, rating), &unit)| (score + 0.0, rating + 0.0, unit))
            .collect();
        observations.sort_unstable_by(|a, b| {
            (a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))).then(a.2.cmp(&b.2))
        });
        let mut levels: Vec<_> = observations.iter().map(|one| one.1).collect();
        levels.sort_unstable_by(f64::total_cmp);
        levels.dedup();
        let cell = |alike: &[(f64, f64, usize)]| Cell {
            score: alike[0].0,
            level: levels.partition_point(|&level| level < alike[0].1),
            unit: alike[0].2,
            count: alike.len() as f64,
        };
        let size = observations.len() as f64;
        Self {
            cells: observations.chunk_by(|a, b| a == b).map(cell).collect(),
            distinct_scores: observations.chunk_by(|a, b| a.0 == b.0).count(),
            mean_score: observations.iter().map(|one| one.0).sum::<f64>() / size,
            mean_rating: observations.iter().map(|one| one.1).sum::<f64>() / size,
            levels,
        }
    }

    /// The statistic under each lane's weights of the units, or NaN where it is undefined.
    fn statistic(&self, statistic: Statistic, weights: &[Lanes]) -> Lanes {
        match statistic {
            Statistic::KendallB => self.kendall(weights, None),
            Statistic::KendallC => {
                let classes = self.distinct_scores.min(self.levels.len());
                self.kendall(weights, Some(classes as f64))
            }
            Statistic::Pearson => self.pearson(weights),
            Statistic::Spearman => self.spearman(weights),
            Statistic::Mean => self.mean(weights),
        }
    }

    fn runs_of_one_score(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunk_by(|a, b| a.score == b.score)
    }

    /// Tau-c if the number of `classes` is given, and otherwise tau-b.
    ///
    /// Ordered pairs are counted, each observation with itself too, so that ties are sums of squares.
    fn kendall(&self, weights: &[Lanes], classes: Option<f64>) -> Lanes {
        let zero = Lanes::default();
        // The tree holds the weights so far, by level from the highest, counting from 1.
        let mut tree = vec![zero; self.levels.len() + 1];
        let mut by_level = vec![zero; self.levels.len()];
        let (mut total, mut discordant, mut score_ties, mut joint_ties) = (zero, zero, zero, zero);
        for run in self.runs_of_one_score() {
            let mut of_run = zero;
            for alike in run.chunk_by(|a, b| a.level == b.level) {
                let level = alike[0].level;
                let weight = (alike.iter()).fold(zero, |sum, cell| sum + cell.weight(weights));
                // What came earlier with a higher rating has a lower score, and is discordant.
                let place = self.levels.len() - level;
                let (mut node, mut higher) = (place - 1, zero);
                while node > 0 {
                    higher = higher + tree[node];
                    node &= node - 1;
                }
                node = place;
                while node < tree.len() {
                    tree[node] = tree[node] + weight;
                    node += node & node.wrapping_neg();
                }
                discordant = discordant + weight * higher;
                joint_ties = joint_ties + weight * weight;
                by_level[level] = by_level[level] + weight;
                of_run = of_run + weight;
            }
            score_ties = score_ties + of_run * of_run;
            total = total + of_run;
        }
        let rating_ties = by_level.iter().fold(zero, |sum, &own| sum + own * own);
        let pairs = total * total;
        let excess = pairs - score_ties - rating_ties + joint_ties - all(4.0) * discordant;
        let untied = (pairs - score_ties) * (pairs - rating_ties);
        Lanes(from_fn(|lane| match classes {
            _ if untied.0[lane] == 0.0 => f64::NAN,
            Some(classes) => excess.0[lane] / (pairs.0[lane] * (classes - 1.0) / classes),
            None => excess.0[lane] / untied.0[lane].sqrt(),
        }))
    }

    fn pearson(&self, weights: &[Lanes]) -> Lanes {
        let mut moments = Moments::default();
        for cell in &self.cells {
            let score = cell.score - self.mean_score;
            let rating = self.levels[cell.level] - self.mean_rating;
            moments.add(cell.weight(weights), all(score), all(rating));
        }
        moments.correlation()
    }

    /// Pearson's r of the ranks. Tied observations share the middle of theirs.
    fn spearman(&self, weights: &[Lanes]) -> Lanes {
        let mut ranks = vec![Lanes::default(); self.levels.len()];
        for cell in &self.cells {
            ranks[cell.level] = ranks[cell.level] + cell.weight(weights);
        }
        // Ranks are counted from the middle one, which keeps their squares small.
        let start = all(-0.5) * ranks.iter().fold(Lanes::default(), |sum, &own| sum + own);
        let mut below = start;
        for rank in &mut ranks {
            (*rank, below) = (below + all(0.5) * *rank, below + *rank);
        }
        let (mut moments, mut below) = (Moments::default(), start);
        for run in self.runs_of_one_score() {
            let tied = (run.iter()).fold(Lanes::default(), |sum, cell| sum + cell.weight(weights));
            let rank = below + all(0.5) * tied;
            for cell in run {
                moments.add(cell.weight(weights), rank, ranks[cell.level]);
            }
            below = below + tied;
        }
        moments.correlation()
    }

    fn mean(&self, weights: &[Lanes]) -> Lanes {
        let (mut total, mut sum) = (Lanes::default(), Lanes::default());
        for cell in &self.cells {
            let weight = cell.weight(weights);
            (total, sum) = (total + weight, sum + weight * all(cell.score));
        }
        Lanes(from_fn(|lane| sum.0[lane] / total.0[lane]))
    }
}

impl Cell {
    #[inline(always)]
    fn weight(&self, weights: &[Lanes]) -> Lanes {
        weights[self.unit] * all(self.count)
    }
}

/// Weighted sums of two variables, their squares and their product.
#[derive(Default)]
struct Moments {
    total: Lanes,
    x: Lanes,
    y: Lanes,
    xx: Lanes,
    yy: Lanes,
    xy: Lanes,
}

impl Moments {
    #[inline(always)]
    fn add(&mut self, weight: Lanes, x: Lanes, y: Lanes) {
        let (weighted_x, weighted_y) = (weight * x, weight * y);
        self.total = self.total + weight;
        self.x = self.x + weighted_x;
        self.y = self.y + weighted_y;
        self.xx = self.xx + weighted_x * x;
        self.yy = self.yy + weighted_y * y;
        self.xy = self.xy + weighted_x * y;
    }

    fn correlation(&self) -> Lanes {
        let (x_squares, y_squares) = (self.total * self.xx, self.total * self.yy);
        let (x_spread, y_spread) = (x_squares - self.x * self.x, y_squares - self.y * self.y);
        let shared = self.total * self.xy - self.x * self.y;
        Lanes(from_fn(|lane| {
            let (x, y) = (x_spread.0[lane], y_spread.0[lane]);
            if x <= NO_VARIANCE * x_squares.0[lane] || y <= NO_VARIANCE * y_squares.0[lane] {
                return f64::NAN;
            }
            (shared.0[lane] / x.sqrt() / y.sqrt()).clamp(-1.0, 1.0)
        }))
    }
}

/// The statistic of each column of `scores`: as observed, and then a row for each resample.
///
/// `scores`, `ratings` and `draws.units` have an entry for each observation. A column leaves out
/// those for which its score is not finite. All columns share their resamples.
pub fn correlate(
    statistic: Statistic,
    scores: &Rows,
    ratings: &[f64],
    draws: Draws<'_>,
    workers: Workers<'_>,
) -> Result<(Vec<f64>, Rows)> {
    let size = ratings.len();
    let units = (draws.units).map_or_else(|| (0..size).collect(), <[usize]>::to_vec);
    let fit = size > 0 && scores.len() == size && units.len() == size;
    if !fit || units.iter().any(|&unit| unit >= size) || ratings.iter().any(|r| !r.is_finite()) {
        let problem = "correlating needs a score, a finite rating and a unit for each observation";
        return Err(Error::Input(problem.into()));
    }
    let unit_count = units.iter().max().map_or(0, |last| last + 1);
    let width = scores.width();
    let sort = |_: &mut (), column| {
        let own = scores.iter().map(|row| row[column]);
        Ok(Sorted::new(own, ratings, &units))
    };
    let columns = workers.map(0..width, || (), sort)?;

    let once = vec![all(1.0); unit_count];
    let observed = (columns.iter()).map(|column| column.statistic(statistic, &once).0[0]);

    let mut values = vec![0.0; draws.resamples * width];
    let tasks = blocks(draws.resamples, LANES).zip(values.chunks_mut(LANES * width));
    let scratch = || (once.clone(), vec![0u32; unit_count]);
    workers.map(tasks, scratch, |(weights, drawn), (resamples, rows)| {
        for (lane, resample) in resamples.enumerate() {
            let mut generator = draws.generator(resample);
            drawn.fill(0);
            for _ in 0..unit_count {
                drawn[((u128::from(generator.next_u64()) * unit_count as u128) >> 64) as usize] +=
                    1;
            }
            for (weight, &times) in weights.iter_mut().zip(drawn.iter()) {
                weight.0[lane] = f64::from(times);
            }
        }
        for (place, column) in columns.iter().enumerate() {
            let found = column.statistic(statistic, weights);
            for (row, value) in rows.chunks_mut(width).zip(found.0) {
                row[place] = value;
            }
            workers.check()?;
        }
        Ok(())
    })?;
    Ok((observed.collect(), Rows::new(width, values)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCORES: [f64; 7] = [0.3, 0.1, 0.3, 0.9, 0.5, 0.5, 0.7];
    const RATINGS: [f64; 7] = [2.0, 1.0, 3.0, 3.0, 1.0, 1.0, 2.0];

    fn sorted(observations: &[usize]) -> Sorted {
        let ratings: Vec<_> = observations.iter().map(|&n| RATINGS[n]).collect();
        let units: Vec<_> = (0..observations.len()).collect();
        Sorted::new(observations.iter().map(|&n| SCORES[n]), &ratings, &units)
    }

    #[test]
    fn a_weight_counts_as_that_many_copies() {
        let weights = [2.0, 0.0, 1.0, 3.0, 1.0, 0.0, 1.0].map(all);
        let (whole, copies) = (
            sorted(&[0, 1, 2, 3, 4, 5, 6]),
            sorted(&[0, 0, 2, 3, 3, 3, 4, 6]),
        );
        use Statistic::*;
        for statistic in [KendallB, KendallC, Pearson, Spearman, Mean] {
            let weighted = whole.statistic(statistic, &weights).0[0];
            let copied = copies.statistic(statistic, &[all(1.0); 8]).0[0];
            assert!((weighted - copied).abs() < 1e-12, "{statistic:?}");
        }
    }

    #[test]
    fn what_does_not_vary_has_no_correlation() {
        let one_score = [1.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0].map(all);
        use Statistic::*;
        for statistic in [KendallB, KendallC, Pearson, Spearman] {
            let found = sorted(&[0, 1, 2, 3, 4, 5, 6]).statistic(statistic, &one_score);
            assert!(found.0[0].is_nan(), "{statistic:?}");
            assert!(sorted(&[]).statistic(statistic, &[]).0[0].is_nan());
        }
    }

    #[test]
    fn unpaired_observations_are_refused() {
        let scores = Rows::new(1, SCORES.to_vec()).unwrap();
        let draws = Draws {
            resamples: 3,
            seed: 0,
            units: None,
        };
        let run = |ratings| correlate(Statistic::Pearson, &scores, ratings, draws, Workers::new(1));
        assert_eq!(run(&RATINGS).unwrap().1.len(), 3);
        assert!(run(&RATINGS[1..]).is_err());
        assert!(run(&[f64::NAN; 7]).is_err());
    }
}
