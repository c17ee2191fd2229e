//! Per-item statistics, their exact sums, and the formulas that turn sums into scores.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::parallel::{Workers, blocks};

/// A table of numbers with one row for each candidate.
#[derive(Debug, Clone, PartialEq)]
pub struct Rows {
    width: usize,
    values: Vec<f64>,
}

impl Rows {
    pub fn new(width: usize, values: Vec<f64>) -> Result<Self> {
        if width == 0 || !values.len().is_multiple_of(width) {
            let count = values.len();
            return Err(Error::Input(format!(
                "{count} numbers do not make rows of {width}"
            )));
        }
        Ok(Self { width, values })
    }

    /// Fills `len` rows in parallel, `block` rows to a task. `fill` gets a row of zeros.
    pub fn build<Scratch>(
        (len, width): (usize, usize),
        block: usize,
        workers: Workers<'_>,
        scratch: impl Fn() -> Scratch + Sync,
        fill: impl Fn(&mut Scratch, usize, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<Self> {
        let mut rows = Self::new(width, vec![0.0; len * width])?;
        let tasks = blocks(len, block).zip(rows.values.chunks_mut(block * width));
        workers.map(tasks, scratch, |scratch, (indexes, values)| {
            (indexes.zip(values.chunks_exact_mut(width)))
                .try_for_each(|(index, row)| fill(scratch, index, row))
        })?;
        Ok(rows)
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// All rows, end to end.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.values.chunks_exact(self.width)
    }

    /// The rows of these numbers, in that order.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        if let Some(row) = rows.iter().find(|&&row| row >= self.len()) {
            return Err(Error::Input(format!("there is no row {row}")));
        }
        let values = rows.iter().flat_map(|&row| self.row(row));
        Self::new(self.width, values.copied().collect())
    }

    /// Fails unless the rows are `width` wide.
    pub fn expect_width(&self, width: usize) -> Result<()> {
        same_width(width, self.width)
    }
}

fn same_width(expected: usize, found: usize) -> Result<()> {
    if expected != found {
        return Err(Error::Input(format!(
            "expected statistics of {expected} numbers an item, found {found}: they come from \
             another metric"
        )));
    }
    Ok(())
}

/// A sum of floats without rounding: one wide integer for each 32 binary exponents.
#[derive(Debug, Clone)]
struct ExactSum {
    bins: [i128; 64],
    /// The sum of the infinities and NaNs, which have no place in a bin.
    not_finite: f64,
}

impl ExactSum {
    const ZERO: Self = Self {
        bins: [0; 64],
        not_finite: 0.0,
    };

    #[inline]
    fn add(&mut self, value: f64) {
        let bits = value.to_bits();
        let exponent = (bits >> 52) as usize & 0x7ff;
        if exponent == 0x7ff {
            self.not_finite += value;
            return;
        }
        let mantissa = (bits & ((1 << 52) - 1) | u64::from(exponent != 0) << 52) as i64;
        let signed = if value < 0.0 { -mantissa } else { mantissa };
        let exponent = exponent.max(1);
        self.bins[exponent / 32] += i128::from(signed) << (exponent % 32);
    }

    fn value(&self) -> f64 {
        let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
        let used = self.bins.iter().zip(0..).filter(|(bin, _)| **bin != 0);
        // A bin's unit is 2^(32 place - 1075), which takes two factors to stay in range.
        used.fold(self.not_finite, |sum, (&bin, place)| {
            sum + bin as f64 * power(16 * place - 537) * power(16 * place - 538)
        })
    }
}

/// The column sums of any number of rows.
///
/// The sums are exact, so corpus scores do not depend on the order or grouping of the rows: not
/// on threads, chunks, ranks or shards.
#[derive(Debug, Clone)]
pub struct Totals {
    count: usize,
    columns: Vec<ExactSum>,
}

pub type TotalsState = (usize, Vec<([i128; 64], f64)>);

impl Totals {
    pub fn new(width: usize) -> Self {
        let columns = vec![ExactSum::ZERO; width];
        Self { count: 0, columns }
    }

    pub fn add(&mut self, rows: &Rows) -> Result<()> {
        rows.expect_width(self.columns.len())?;
        self.count += rows.len();
        for row in rows.iter() {
            (self.columns.iter_mut().zip(row)).for_each(|(sum, &value)| sum.add(value));
        }
        Ok(())
    }

    /// The sums as plain numbers, which `merge` takes in any process.
    pub fn state(&self) -> TotalsState {
        let columns = self.columns.iter().map(|sum| (sum.bins, sum.not_finite));
        (self.count, columns.collect())
    }

    pub fn merge(&mut self, (count, columns): &TotalsState) -> Result<()> {
        same_width(self.columns.len(), columns.len())?;
        self.count += count;
        for (sum, (bins, not_finite)) in self.columns.iter_mut().zip(columns) {
            (sum.bins.iter_mut().zip(bins)).for_each(|(bin, more)| *bin += more);
            sum.not_finite += not_finite;
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn sums(&self) -> Vec<f64> {
        self.columns.iter().map(ExactSum::value).collect()
    }
}

/// A metric's last step: from statistics to scores.
pub trait Formula: Send + Sync {
    /// The numbers in a row of statistics.
    fn width(&self) -> usize;

    /// The number of scores.
    fn outputs(&self) -> usize;

    /// Writes the scores of `count` items whose rows add up to `sums`.
    fn corpus(&self, sums: &[f64], count: f64, scores: &mut [f64]);

    /// Writes the scores of one item.
    fn item(&self, row: &[f64], scores: &mut [f64]) {
        self.corpus(row, 1.0, scores);
    }

    /// Whether the corpus scores are means of the items' scores, weighted or not.
    fn is_mean(&self) -> bool {
        false
    }

    fn corpus_scores(&self, totals: &Totals) -> Result<Vec<f64>> {
        same_width(self.width(), totals.columns.len())?;
        let mut scores = vec![0.0; self.outputs()];
        self.corpus(&totals.sums(), totals.count as f64, &mut scores);
        Ok(scores)
    }

    fn item_scores(&self, rows: &Rows, workers: Workers<'_>) -> Result<Rows> {
        rows.expect_width(self.width())?;
        let fill = |_: &mut (), index, scores: &mut [f64]| {
            self.item(rows.row(index), scores);
            Ok(())
        };
        Rows::build((rows.len(), self.outputs()), 2048, workers, || (), fill)
    }
}

/// Each of this many columns is a score already, and the corpus takes its mean.
pub struct Mean(pub usize);

impl Formula for Mean {
    fn width(&self) -> usize {
        self.0
    }

    fn outputs(&self) -> usize {
        self.0
    }

    fn is_mean(&self) -> bool {
        true
    }

    fn corpus(&self, sums: &[f64], count: f64, scores: &mut [f64]) {
        (scores.iter_mut().zip(sums)).for_each(|(score, sum)| *score = sum / count);
    }
}

/// A mean that leaves out undefined scores. A row holds this many scores, with 0 for an undefined
/// one, and then for each whether it is defined.
pub struct DefinedMean(pub usize);

impl Formula for DefinedMean {
    fn width(&self) -> usize {
        2 * self.0
    }

    fn outputs(&self) -> usize {
        self.0
    }

    fn is_mean(&self) -> bool {
        true
    }

    fn corpus(&self, sums: &[f64], _: f64, scores: &mut [f64]) {
        for (column, score) in scores.iter_mut().enumerate() {
            *score = sums[column] / sums[self.0 + column];
        }
    }
}

/// The mean of the scores of several corpora of the same items, such as the runs of a system.
///
/// A row holds the item's row in each corpus, side by side. Averaging those rows instead would give
/// another number wherever the formula is no mean: BLEU of one corpus that is too short and one
/// that is too long would lose its brevity penalty.
pub struct Average {
    pub formula: Arc<dyn Formula>,
    pub corpora: usize,
}

impl Average {
    /// Averages what `score` makes of each corpus's share of `numbers`.
    fn mean(&self, numbers: &[f64], means: &mut [f64], score: impl Fn(&[f64], &mut [f64])) {
        // Each addition's rounding error is kept apart (Knuth's two-sum), and added at the end.
        let mut scratch = vec![0.0; 2 * means.len()];
        let (scores, errors) = scratch.split_at_mut(means.len());
        means.fill(0.0);
        for share in numbers.chunks(self.formula.width()) {
            scores.fill(0.0);
            score(share, scores);
            for ((sum, error), &value) in means.iter_mut().zip(&mut *errors).zip(&*scores) {
                let next = *sum + value;
                let added = next - *sum;
                *error += (*sum - (next - added)) + (value - added);
                *sum = next;
            }
        }
        for (sum, error) in means.iter_mut().zip(errors) {
            *sum = (*sum + *error) / self.corpora as f64;
        }
    }
}

impl Formula for Average {
    fn width(&self) -> usize {
        self.corpora * self.formula.width()
    }

    fn outputs(&self) -> usize {
        self.formula.outputs()
    }

    fn corpus(&self, sums: &[f64], count: f64, scores: &mut [f64]) {
        self.mean(sums, scores, |own, to| self.formula.corpus(own, count, to));
    }

    fn item(&self, row: &[f64], scores: &mut [f64]) {
        self.mean(row, scores, |own, to| self.formula.item(own, to));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(values: &[f64]) -> f64 {
        let mut totals = Totals::new(1);
        totals.add(&Rows::new(1, values.to_vec()).unwrap()).unwrap();
        totals.sums()[0]
    }

    #[test]
    fn one_value_sums_to_itself() {
        for value in [
            0.0,
            -0.3,
            5e-324,
            1e-310,
            1e-77,
            7.0,
            f64::MAX,
            f64::INFINITY,
        ] {
            assert_eq!(sum(&[value]), value);
        }
        assert!(sum(&[1.0, f64::NAN]).is_nan());
    }

    #[test]
    fn order_does_not_matter() {
        let mut values: Vec<f64> = (1..5000).map(|n| 1.0 / f64::from(n).powi(3)).collect();
        let forward = sum(&values);
        values.reverse();
        assert_eq!(sum(&values), forward);
        assert_eq!(sum(&[1e30, 1.0, -1e30]), 1.0);
    }
}
