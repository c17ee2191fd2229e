//! Matching predictions with an image's regions, as DenseCap does (Johnson et al. 2016).

use super::{Boxes, Extent, Match, best_of, for_items, match_items};
use crate::error::{Error, Result};
use crate::parallel::Workers;

/// Reference boxes that overlap this much show the same region.
const SAME_REGION: f64 = 0.7;

/// Whose program to follow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    /// The authors', in Lua.
    DenseCap,
    /// Its port to Python.
    Python,
}

/// The regions that the references of each image make.
pub struct Regions {
    pub protocol: Protocol,
    pub boxes: Boxes,
    /// For each region, the numbers of its references.
    pub members: Vec<Vec<usize>>,
}

impl Regions {
    pub fn merge(references: &Boxes, protocol: Protocol, workers: Workers<'_>) -> Result<Self> {
        let of_image = |image| Ok(merge_image(references, image, protocol));
        let images = for_items(references.items(), workers, of_image)?;
        let means = (images.iter().flatten()).map(|members| mean(&references.extents, members));
        Ok(Self {
            protocol,
            boxes: Boxes::of(means.collect(), images.iter().map(Vec::len)),
            members: images.into_iter().flatten().collect(),
        })
    }

    /// For each prediction, the region that it takes.
    ///
    /// By falling score, each picks the region that it overlaps most, and takes it if it is free.
    /// There is no second choice.
    pub fn take(
        &self,
        predictions: &Boxes,
        scores: &[f64],
        workers: Workers<'_>,
    ) -> Result<Vec<Option<Match>>> {
        if scores.len() != predictions.extents.len() {
            return Err(Error::Input("each prediction needs a score".into()));
        }
        match_items(predictions, &self.boxes, workers, |image| {
            let (predicted, regions) = (predictions.of_item(image), self.boxes.of_item(image));
            let mut matches = vec![None; predicted.len()];
            let mut is_free = vec![true; regions.len()];
            for place in by_falling_score(&scores[predictions.numbers(image)]) {
                let Some(pick) = best_of(regions, |region| region.iou(&predicted[place])) else {
                    break;
                };
                if pick.overlap > 0.0 {
                    if is_free[pick.partner] {
                        matches[place] = Some(pick);
                    }
                    is_free[pick.partner] = false;
                } else if self.protocol == Protocol::DenseCap {
                    // There, a prediction that overlaps nothing uses up the last region. It is an
                    // accident, but published numbers depend on it.
                    is_free[regions.len() - 1] = false;
                }
            }
            Ok(matches)
        })
    }
}

/// The places of the scores from the highest down. Equal ones keep their order.
pub(super) fn by_falling_score(scores: &[f64]) -> Vec<usize> {
    // Adding zero makes -0.0 equal to 0.0.
    let mut order: Vec<_> = scores.iter().map(|score| score + 0.0).zip(0..).collect();
    order.sort_by(|(one, _), (other, _)| other.total_cmp(one));
    order.into_iter().map(|(_, place)| place).collect()
}

/// The members of each region of an image.
///
/// The box with the most neighbours, the first of equals, makes a region with them. They are
/// removed, and so on.
fn merge_image(references: &Boxes, image: usize, protocol: Protocol) -> Vec<Vec<usize>> {
    let extents = &references.extents;
    let are_near = |one: usize, other: usize| extents[one].iou(&extents[other]) >= SAME_REGION;
    let is_kept = |&number: &usize| protocol == Protocol::DenseCap || !extents[number].is_empty();
    // Each remaining box, and how many of the other remaining ones are its neighbours.
    let mut remaining: Vec<(usize, usize)> = Vec::new();
    for number in references.numbers(image).filter(is_kept) {
        let mut neighbours = 0;
        for (earlier, count) in &mut remaining {
            if are_near(*earlier, number) {
                *count += 1;
                neighbours += 1;
            }
        }
        remaining.push((number, neighbours));
    }
    let mut regions = Vec::new();
    while let Some(&(centre, 1..)) = remaining.iter().rev().max_by_key(|(_, count)| *count) {
        let belongs = |(number, _): &mut (usize, usize)| are_near(centre, *number);
        let members = remaining.extract_if(.., belongs).map(|(number, _)| number);
        let members: Vec<usize> = members.collect();
        for (number, count) in &mut remaining {
            *count -= members.iter().filter(|&&m| are_near(m, *number)).count();
        }
        regions.push(members);
    }
    regions.extend(remaining.into_iter().map(|(number, _)| vec![number]));
    regions
}

fn mean(extents: &[Extent], members: &[usize]) -> Extent {
    let corner = |pick: fn(&Extent) -> [f64; 3]| {
        [0, 1, 2].map(|axis| {
            let sum: f64 = members.iter().map(|&n| pick(&extents[n])[axis]).sum();
            sum / members.len() as f64
        })
    };
    Extent {
        low: corner(|extent| extent.low),
        high: corner(|extent| extent.high),
    }
}
