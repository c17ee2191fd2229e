//! The paired bootstrap and the paired permutation test, on any metric's rows and formula.
//!
//! A resample gives each item a weight: how often it was drawn, or whether the two systems swap
//! it. Rows add up, so the sums of a block of resamples are one matrix product of the weights
//! with the rows of all metrics and systems side by side.
//!
//! Items that belong together, as those of one video do, form a unit: their rows are added first,
//! and are drawn or swapped as one.
//!
//! A resample's weights depend only on the seed, its number and the number of items, so results
//! do not change with the threads, or with the other metrics and systems in the call.

use rand_core::{RngCore, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

use crate::error::{Error, Result};
use crate::parallel::{Workers, blocks};
use crate::rows::{Formula, Rows, Totals};

/// Two differences tie if they are this close, as a share of the scores. Sums that are equal on
/// paper differ in their last bits when taken in another order.
pub const TIE: f64 = 1e-12;

/// One system's statistics under one metric.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    pub formula: &'a dyn Formula,
    pub rows: &'a Rows,
}

/// How many resamples to take, and which.
#[derive(Debug, Clone, Copy)]
pub struct Draws<'a> {
    pub resamples: usize,
    pub seed: u64,
    /// Each item's unit, numbered from 0 without gaps. Without it, each item is a unit.
    pub units: Option<&'a [usize]>,
}

impl Draws<'_> {
    pub(crate) fn generator(self, resample: usize) -> Xoshiro256PlusPlus {
        // The seed is scrambled first, or seeds 0 and 1 would share all but one resample.
        let start = SplitMix64::seed_from_u64(self.seed).next_u64();
        Xoshiro256PlusPlus::seed_from_u64(start.wrapping_add(resample as u64))
    }
}

/// The scores of resamples of the items, drawn with replacement and alike for every series.
///
/// There is a row for each resample, which holds the outputs of each series in turn.
pub fn bootstrap(series: &[Series<'_>], draws: Draws<'_>, workers: Workers<'_>) -> Result<Rows> {
    let table = side_by_side(series, draws.units)?;
    let units = table.len();
    let weigh = |resample, weights: &mut [f64]| {
        let mut generator = draws.generator(resample);
        weights.fill(0.0);
        for _ in 0..units {
            weights[((u128::from(generator.next_u64()) * units as u128) >> 64) as usize] += 1.0;
        }
    };
    let score = |sums: &[f64], scores: &mut [f64]| score_all(series, sums, scores);
    resample(
        &table,
        draws.resamples,
        outputs(series),
        workers,
        weigh,
        score,
    )
}

/// For each output of each series, the two-sided p-value of its difference from `baseline`.
///
/// Under the null hypothesis the two captions of an item could have come from either system. If
/// there are no more ways to swap them than `draws.resamples`, all are tried and the p-value is
/// exact. Otherwise the observed difference counts as one more resample, so p is never 0 (Phipson
/// and Smyth, 2010). Swaps that leave a score undefined are not counted, and a score that is
/// undefined as observed gets NaN.
pub fn permutation_test(
    baseline: &[Series<'_>],
    system: &[&Rows],
    draws: Draws<'_>,
    workers: Workers<'_>,
) -> Result<Vec<f64>> {
    if baseline.len() != system.len() {
        return Err(Error::Input("the systems have different metrics".into()));
    }
    let system: Vec<_> = (baseline.iter().zip(system))
        .map(|(series, &rows)| Series { rows, ..*series })
        .collect();
    count_items(&[baseline, &system].concat())?;
    let (before, after) = (
        side_by_side(baseline, draws.units)?,
        side_by_side(&system, draws.units)?,
    );
    let units = before.len();
    let changes = after.values().iter().zip(before.values());
    let changes = Rows::new(before.width(), changes.map(|(a, b)| a - b).collect())?;
    let (before, after) = (column_sums(&before)?, column_sums(&after)?);

    // Writes the baseline's scores and then the system's, once `moved` has changed sides.
    let outputs = outputs(baseline);
    let score = |moved: &[f64], scores: &mut [f64]| {
        let sides = [(&before, 1.0), (&after, -1.0)];
        for ((sums, sign), scores) in sides.into_iter().zip(scores.chunks_mut(outputs)) {
            let sums: Vec<_> = sums.iter().zip(moved).map(|(s, m)| s + sign * m).collect();
            score_all(baseline, &sums, scores);
        }
    };
    let mut observed = vec![0.0; 2 * outputs];
    score(&vec![0.0; changes.width()], &mut observed);

    let exhaustive = units < usize::BITS as usize && 1 << units <= draws.resamples;
    let weigh = |resample, weights: &mut [f64]| {
        let mut generator = draws.generator(resample);
        for weights in weights.chunks_mut(64) {
            let swaps = if exhaustive {
                resample as u64
            } else {
                generator.next_u64()
            };
            for (bit, weight) in weights.iter_mut().enumerate() {
                *weight = f64::from((swaps >> bit & 1) as u8);
            }
        }
    };
    let resamples = if exhaustive {
        1 << units
    } else {
        draws.resamples
    };
    let swapped = resample(&changes, resamples, 2 * outputs, workers, weigh, score)?;

    let p_value = |output: usize| {
        let gap = |scores: &[f64]| (scores[outputs + output] - scores[output]).abs();
        if !gap(&observed).is_finite() {
            return f64::NAN;
        }
        let scale = observed[output].abs() + observed[outputs + output].abs();
        let least = gap(&observed) - TIE * scale;
        let (mut extreme, mut all) = if exhaustive { (0u32, 0u32) } else { (1, 1) };
        for gap in swapped.iter().map(gap).filter(|gap| gap.is_finite()) {
            extreme += u32::from(gap >= least);
            all += 1;
        }
        f64::from(extreme) / f64::from(all)
    };
    Ok((0..outputs).map(p_value).collect())
}

/// The number of items, which every series must share.
fn count_items(series: &[Series<'_>]) -> Result<usize> {
    let items = series.first().map_or(0, |one| one.rows.len());
    if items == 0 || series.iter().any(|one| one.rows.len() != items) {
        let problem = "resampling needs the same items, at least one, for every system and metric";
        return Err(Error::Input(problem.into()));
    }
    for one in series {
        one.rows.expect_width(one.formula.width())?;
    }
    Ok(items)
}

fn outputs(series: &[Series<'_>]) -> usize {
    series.iter().map(|one| one.formula.outputs()).sum()
}

/// A row for each unit: its number of items, then the sums of their rows in each series.
fn side_by_side(series: &[Series<'_>], units: Option<&[usize]>) -> Result<Rows> {
    let items = count_items(series)?;
    if units.is_some_and(|units| units.len() != items || units.iter().any(|&unit| unit >= items)) {
        return Err(Error::Input("resampling needs a unit for each item".into()));
    }
    let height = (units.and_then(|units| units.iter().max())).map_or(items, |last| last + 1);
    let width = 1 + series.iter().map(|one| one.rows.width()).sum::<usize>();
    let mut values = vec![0.0; height * width];
    for item in 0..items {
        let sums = &mut values[units.map_or(item, |units| units[item]) * width..][..width];
        let row = (series.iter()).flat_map(|one| one.rows.row(item));
        (sums.iter_mut().zip([&1.0].into_iter().chain(row))).for_each(|(sum, value)| *sum += value);
    }
    Rows::new(width, values)
}

fn column_sums(rows: &Rows) -> Result<Vec<f64>> {
    let mut totals = Totals::new(rows.width());
    totals.add(rows)?;
    Ok(totals.sums())
}

/// Applies each formula to its part of `sums`, which start with the number of items.
fn score_all(series: &[Series<'_>], sums: &[f64], scores: &mut [f64]) {
    let (mut read, mut written) = (1, 0);
    for Series { formula, .. } in series {
        let (width, outputs) = (formula.width(), formula.outputs());
        let scores = &mut scores[written..][..outputs];
        formula.corpus(&sums[read..][..width], sums[0], scores);
        (read, written) = (read + width, written + outputs);
    }
}

/// A row of `outputs` numbers for each resample: `score` of the sums that `weigh` selects.
fn resample(
    table: &Rows,
    resamples: usize,
    outputs: usize,
    workers: Workers<'_>,
    weigh: impl Fn(usize, &mut [f64]) + Sync,
    score: impl Fn(&[f64], &mut [f64]) + Sync,
) -> Result<Rows> {
    let (items, width) = (table.len(), table.width());
    // Large blocks spread the cost of reading the table; their weights stay under 32 MB.
    let block = ((1 << 22) / items).clamp(1, 64);
    let mut values = vec![0.0; resamples * outputs];
    let tasks = blocks(resamples, block).zip(values.chunks_mut(block * outputs));
    let scratch = || (vec![0.0; block * items], vec![0.0; block * width]);
    workers.map(tasks, scratch, |(weights, sums), (numbers, scores)| {
        let sums = &mut sums[..numbers.len() * width];
        let weights = &mut weights[..numbers.len() * items];
        (numbers.zip(weights.chunks_mut(items))).for_each(|(number, row)| weigh(number, row));
        multiply(weights, table, sums);
        (sums.chunks(width).zip(scores.chunks_mut(outputs))).for_each(|(s, out)| score(s, out));
        Ok(())
    })?;
    Rows::new(outputs, values)
}

/// Sets `sums` to the product of `weights` and `table`, all stored by rows.
fn multiply(weights: &[f64], table: &Rows, sums: &mut [f64]) {
    let (inner, width) = (table.len(), table.width());
    let height = weights.len() / inner;
    assert_eq!(sums.len(), height * width);
    let (left, right, product) = (weights.as_ptr(), table.values().as_ptr(), sums.as_mut_ptr());
    let (long, short) = (inner as isize, width as isize);
    // SAFETY: the slices hold at least height x inner, inner x width and height x width numbers,
    // which is all that these strides reach, and `sums` is borrowed exclusively.
    unsafe {
        matrixmultiply::dgemm(
            height, inner, width, 1.0, left, long, 1, right, short, 1, 0.0, product, short, 1,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rows::Mean;

    const DRAWS: Draws<'_> = Draws {
        resamples: 1000,
        seed: 0,
        units: None,
    };

    fn column(values: &[f64]) -> Rows {
        Rows::new(1, values.to_vec()).unwrap()
    }

    fn mean(rows: &Rows) -> [Series<'_>; 1] {
        let formula = &Mean(1);
        [Series { formula, rows }]
    }

    fn p(baseline: &[f64], system: &[f64]) -> Result<Vec<f64>> {
        let (baseline, system) = (column(baseline), column(system));
        permutation_test(&mean(&baseline), &[&system], DRAWS, Workers::new(2))
    }

    #[test]
    fn a_resample_has_as_many_items_as_the_set() {
        let scores = bootstrap(&mean(&column(&[2.0; 70])), DRAWS, Workers::new(2)).unwrap();
        assert_eq!(scores.values(), [2.0; 1000]);
    }

    #[test]
    fn a_unit_is_drawn_whole() {
        let units = Some(&[0, 1, 1][..]);
        let (rows, draws) = (column(&[0.0, 2.0, 4.0]), Draws { units, ..DRAWS });
        let scores = bootstrap(&mean(&rows), draws, Workers::new(2)).unwrap();
        assert!(scores.values().iter().all(|s| [0.0, 2.0, 3.0].contains(s)));
    }

    #[test]
    fn few_items_are_swapped_in_every_way() {
        assert_eq!(p(&[0.0], &[1.0]), Ok(vec![1.0]));
        assert_eq!(p(&[0.1, 0.2, 0.3], &[0.7, 0.9, 0.4]), Ok(vec![0.25]));
    }

    #[test]
    fn a_sampled_p_value_is_never_zero() {
        assert_eq!(p(&[0.0; 99], &[1.0; 99]), Ok(vec![1.0 / 1001.0]));
    }

    #[test]
    fn unpaired_rows_are_refused() {
        assert!(p(&[0.0, 1.0], &[1.0]).is_err());
        assert!(p(&[], &[]).is_err());
    }
}
