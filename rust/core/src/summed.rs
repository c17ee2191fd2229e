//! Scoring items that each stand for several of a metric's, as a scene does for its objects.

use std::sync::Arc;

use crate::rows::Formula;

/// A row is a number of the metric's own items, and then the sums of their rows.
pub struct Summed(pub Arc<dyn Formula>);

impl Formula for Summed {
    fn width(&self) -> usize {
        1 + self.0.width()
    }

    fn outputs(&self) -> usize {
        self.0.outputs()
    }

    fn corpus(&self, sums: &[f64], _: f64, scores: &mut [f64]) {
        self.0.corpus(&sums[1..], sums[0], scores);
    }
}
