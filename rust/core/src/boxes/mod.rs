//! Axis-aligned boxes: how much they overlap, and which prediction answers which reference.
//!
//! Coordinates are continuous, so no pixel is added to a length. `images` matches the regions of
//! pictures, `scenes` the objects of 3D scans, and `ranking` turns matches into average precision.

mod assignment;
pub mod images;
pub mod ranking;
pub mod scenes;

use std::ops::Range;

use crate::error::{Error, Result};
use crate::parallel::{Workers, blocks};

const ITEMS_IN_A_TASK: usize = 16;

// Coordinates are never NaN, and `f64::max` takes several instructions to allow for it.
fn higher(one: f64, other: f64) -> f64 {
    if one > other { one } else { other }
}

fn lower(one: f64, other: f64) -> f64 {
    if one < other { one } else { other }
}

/// A box by its two corners. A flat one is one unit deep, so that its volume is its area.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Extent {
    low: [f64; 3],
    high: [f64; 3],
}

impl Extent {
    fn lengths(&self) -> [f64; 3] {
        [0, 1, 2].map(|axis| self.high[axis] - self.low[axis])
    }

    fn volume(&self) -> f64 {
        self.lengths().iter().product()
    }

    fn is_empty(&self) -> bool {
        self.lengths().iter().any(|&length| length <= 0.0)
    }

    fn intersection(&self, other: &Self) -> Self {
        Self {
            low: [0, 1, 2].map(|axis| higher(self.low[axis], other.low[axis])),
            high: [0, 1, 2].map(|axis| lower(self.high[axis], other.high[axis])),
        }
    }

    /// The smallest box that holds both.
    fn enclosure(&self, other: &Self) -> Self {
        Self {
            low: [0, 1, 2].map(|axis| lower(self.low[axis], other.low[axis])),
            high: [0, 1, 2].map(|axis| higher(self.high[axis], other.high[axis])),
        }
    }

    /// The volume that the two have in common.
    fn shared(&self, other: &Self) -> f64 {
        let lengths = self.intersection(other).lengths();
        lengths.iter().map(|&length| higher(length, 0.0)).product()
    }

    /// Intersection over union.
    #[inline]
    fn iou(&self, other: &Self) -> f64 {
        let shared = self.shared(other);
        // Only boxes that share nothing can have a union that is not positive.
        shared / higher(self.volume() + other.volume() - shared, f64::MIN_POSITIVE)
    }

    /// Intersection over union in 32 bits, with `padding` added to the union.
    fn single_iou(&self, other: &Self, padding: f32) -> f64 {
        let volume = |extent: &Self| -> f32 {
            let length = |axis: usize| extent.high[axis] as f32 - extent.low[axis] as f32;
            (0..3).map(|axis| length(axis).max(0.0)).product()
        };
        let shared = volume(&self.intersection(other));
        if shared > 0.0 {
            f64::from(shared / (volume(self) + volume(other) - shared + padding))
        } else {
            0.0
        }
    }
}

/// The ways in which evaluators measure the overlap of two boxes.
#[derive(Debug, Clone, Copy)]
pub enum Overlap {
    /// Intersection over union.
    Plain,
    /// The same in 32 bits.
    Single,
    /// IoU less the share of the enclosing box outside the union (Rezatofighi et al. 2019).
    Generalised,
    /// IoU, but 0 where the boxes share a strip of one pixel or less.
    OverAPixel,
}

impl Overlap {
    fn of(self, one: &Extent, other: &Extent) -> f64 {
        match self {
            Self::Plain => one.iou(other),
            Self::Single => one.single_iou(other, 0.0),
            Self::Generalised if one.is_empty() || other.is_empty() => -1.0,
            Self::Generalised => {
                let union = one.volume() + other.volume() - one.shared(other);
                let enclosed = one.enclosure(other).volume();
                one.iou(other) - (enclosed - union) / enclosed
            }
            Self::OverAPixel => match one.intersection(other).lengths() {
                [width, height, _] if width > 1.0 && height > 1.0 => one.iou(other),
                _ => 0.0,
            },
        }
    }
}

/// The boxes of some items, which are images or scenes. They are numbered through all the items.
#[derive(Debug, Clone)]
pub struct Boxes {
    extents: Vec<Extent>,
    starts: Vec<usize>,
}

impl Boxes {
    /// `corners` has each box's low corner and then its high one. An item has `counts` boxes.
    pub fn new(corners: &[f64], dimensions: usize, counts: &[usize]) -> Result<Self> {
        let total: u128 = counts.iter().map(|&count| count as u128).sum();
        if !matches!(dimensions, 2 | 3) || corners.len() as u128 != 2 * dimensions as u128 * total {
            return Err(Error::Input("the numbers do not make these boxes".into()));
        }
        let corner = |given: &[f64], depth| [given[0], given[1], *given.get(2).unwrap_or(&depth)];
        let extents = corners.chunks_exact(2 * dimensions).map(|numbers| Extent {
            low: corner(&numbers[..dimensions], 0.0),
            high: corner(&numbers[dimensions..], 1.0),
        });
        Ok(Self::of(extents.collect(), counts.iter().copied()))
    }

    fn of(extents: Vec<Extent>, counts: impl Iterator<Item = usize>) -> Self {
        let mut starts = vec![0];
        for count in counts {
            starts.push(starts[starts.len() - 1] + count);
        }
        Self { extents, starts }
    }

    pub fn items(&self) -> usize {
        self.starts.len() - 1
    }

    /// The numbers of an item's boxes.
    pub fn numbers(&self, item: usize) -> Range<usize> {
        self.starts[item]..self.starts[item + 1]
    }

    fn of_item(&self, item: usize) -> &[Extent] {
        &self.extents[self.numbers(item)]
    }
}

/// The box of the other side that a box is matched with, by its number, and their overlap.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Match {
    pub partner: usize,
    pub overlap: f64,
}

/// The one of `others` that overlaps most, the first of equals.
fn best_of(others: &[Extent], overlap: impl Fn(&Extent) -> f64) -> Option<Match> {
    let matches = others.iter().map(overlap).enumerate();
    matches
        .map(|(partner, overlap)| Match { partner, overlap })
        .reduce(|best, next| {
            if next.overlap > best.overlap {
                next
            } else {
                best
            }
        })
}

/// What `work` gives for each of so many items, in their order.
fn for_items<T: Send>(
    items: usize,
    workers: Workers<'_>,
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let some = |(): &mut (), items: Range<usize>| items.map(&work).collect::<Result<Vec<_>>>();
    let done = workers.map(blocks(items, ITEMS_IN_A_TASK), || (), some)?;
    Ok(done.into_iter().flatten().collect())
}

/// For each of `boxes`, its match among the same item's `others`.
///
/// `within` matches the boxes of one item, and numbers their partners within that item.
fn match_items(
    boxes: &Boxes,
    others: &Boxes,
    workers: Workers<'_>,
    within: impl Fn(usize) -> Result<Vec<Option<Match>>> + Sync,
) -> Result<Vec<Option<Match>>> {
    if boxes.items() != others.items() {
        return Err(Error::Input("the two sides have other items".into()));
    }
    let of_item = |item| {
        let mut matches = within(item)?;
        for found in matches.iter_mut().flatten() {
            found.partner += others.starts[item];
        }
        Ok(matches)
    };
    Ok(for_items(boxes.items(), workers, of_item)?.concat())
}

/// For each reference, the prediction of its item that overlaps it most.
pub fn closest(
    references: &Boxes,
    predictions: &Boxes,
    overlap: Overlap,
    workers: Workers<'_>,
) -> Result<Vec<Option<Match>>> {
    match_items(references, predictions, workers, |item| {
        let predicted = predictions.of_item(item);
        let best = |reference| best_of(predicted, |other| overlap.of(reference, other));
        Ok(references.of_item(item).iter().map(best).collect())
    })
}
