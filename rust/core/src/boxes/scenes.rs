//! Matching predictions with the objects of a 3D scene.

use super::assignment::assign;
use super::{Boxes, Extent, Match, best_of, match_items};
use crate::error::Result;
use crate::parallel::Workers;

/// Both programs work in 32 bits, and add this to the union.
const PADDING: f32 = 1e-8;

fn iou(object: &Extent, prediction: &Extent) -> f64 {
    object.single_iou(prediction, PADDING)
}

/// For each object, its prediction as Vote2Cap-DETR chooses it (Chen et al. 2023).
///
/// A prediction picks the object that it overlaps most. An object keeps the one of those that
/// overlaps it most, the first of equals.
pub fn keep_best(
    objects: &Boxes,
    predictions: &Boxes,
    workers: Workers<'_>,
) -> Result<Vec<Option<Match>>> {
    match_items(objects, predictions, workers, |scene| {
        let own = objects.of_item(scene);
        let mut kept: Vec<Option<Match>> = vec![None; own.len()];
        for (partner, prediction) in predictions.of_item(scene).iter().enumerate() {
            let Some(pick) = best_of(own, |object| iou(object, prediction)) else {
                break;
            };
            let overlap = pick.overlap;
            if overlap > kept[pick.partner].map_or(0.0, |earlier| earlier.overlap) {
                kept[pick.partner] = Some(Match { partner, overlap });
            }
        }
        Ok(kept)
    })
}

/// For each object, its prediction as the Scan2Cap benchmark assigns it (Chen et al. 2021).
///
/// They are paired one to one, and an object that is left over gets the scene's first prediction.
pub fn pair_off(
    objects: &Boxes,
    predictions: &Boxes,
    workers: Workers<'_>,
) -> Result<Vec<Option<Match>>> {
    match_items(objects, predictions, workers, |scene| {
        let (own, predicted) = (objects.of_item(scene), predictions.of_item(scene));
        let cost = |object: usize, partner: usize| -fit(&own[object], &predicted[partner]);
        let partners = assign(own.len(), predicted.len(), cost, workers)?;
        let matches = own.iter().zip(partners).map(|(object, partner)| {
            let partner = partner.unwrap_or(0);
            let overlap = iou(object, predicted.get(partner)?);
            Some(Match { partner, overlap })
        });
        Ok(matches.collect())
    })
}

/// What the benchmark maximises. It means generalised IoU, but its intersection is always 0.
fn fit(object: &Extent, prediction: &Extent) -> f64 {
    let volume = |extent: &Extent| {
        if extent.is_empty() {
            0.0
        } else {
            extent.volume()
        }
    };
    let fit = (volume(object) + volume(prediction)) / volume(&object.enclosure(prediction));
    if fit.is_finite() { fit } else { 0.0 }
}
