//! Dense captioning's mean average precision (Johnson et al. 2016), under any weights of the images.
//!
//! All predictions are ranked once. An image of weight n stands n times in the corpus, so a
//! resample is one more pass down that ranking, and nothing is matched or sorted again.

use std::array;
use std::hint::select_unpredictable;

use super::higher;
use super::images::{Protocol, by_falling_score};
use crate::error::{Error, Result};
use crate::parallel::Workers;
use crate::rows::Rows;

/// A prediction is true if its IoU reaches one of these, and its METEOR exceeds one of those.
pub const OVERLAPS: [f64; 5] = [0.3, 0.4, 0.5, 0.6, 0.7];
const METEORS: [f64; 6] = [0.0, 0.05, 0.1, 0.15, 0.2, 0.25];
/// mAP and detection, then mAP at each of `OVERLAPS`, then detection at each.
const OUTPUTS: usize = 2 + 2 * OVERLAPS.len();

const LEVELS: usize = 100;
/// The Python port's 32-bit levels are a little high here, so an exact recall misses them.
const HIGH_LEVELS: [usize; 6] = [42, 45, 76, 77, 78, 84];
const HITS_IN_A_BLOCK: usize = 32;

/// A count for each curve: by its threshold of IoU, and by how many of `METEORS` it demands.
type ByCurve = [[u64; METEORS.len() + 1]; OVERLAPS.len()];

/// How many of `OVERLAPS` and of `METEORS` a prediction passes. With one overlap it is a hit.
#[derive(Debug, Clone, Copy, Default)]
struct Grade {
    overlaps: u8,
    meteors: u8,
}

/// Some predictions, each as the image that it is of and what it achieved there.
pub struct Predictions<'a> {
    pub images: &'a [u32],
    pub scores: &'a [f64],
    /// The IoU with the region that it took, or 0.
    pub overlaps: &'a [f64],
    pub meteors: &'a [f64],
}

/// The predictions of some images, from the most confident down.
#[derive(Debug)]
pub struct Ranking {
    protocol: Protocol,
    /// By image, its number of regions and the places of its predictions.
    regions: Vec<u32>,
    places: Vec<Vec<usize>>,
    /// By place.
    images: Vec<u32>,
    grades: Vec<Grade>,
    /// The places of the hits.
    hits: Vec<usize>,
}

/// A hit under some weights: it stands `weight` times, the last of them at `rank`.
#[derive(Clone, Copy, Default)]
struct Hit {
    rank: u64,
    weight: u32,
    grade: Grade,
}

#[derive(Default)]
struct Scratch {
    ranks: Vec<u64>,
    hits: Vec<Hit>,
    /// After each block of hits, the true predictions so far.
    counts: Vec<ByCurve>,
}

impl Ranking {
    /// `regions` has each image's number of them. Equal scores keep the order given.
    pub fn new(protocol: Protocol, regions: &[u32], given: &Predictions<'_>) -> Result<Self> {
        let lengths = [given.scores, given.overlaps, given.meteors].map(<[f64]>::len);
        let is_unknown = |&image: &u32| image as usize >= regions.len();
        if lengths != [given.images.len(); 3] || given.images.iter().any(is_unknown) {
            return Err(Error::Input("the predictions' columns differ".into()));
        }
        let ranked = by_falling_score(given.scores).into_iter().map(|n| {
            let grade = Grade {
                overlaps: OVERLAPS.partition_point(|&least| given.overlaps[n] >= least) as u8,
                meteors: METEORS.partition_point(|&bar| given.meteors[n] > bar) as u8,
            };
            (given.images[n], grade)
        });
        Ok(Self::of(protocol, regions.to_vec(), ranked))
    }

    fn of(
        protocol: Protocol,
        mut regions: Vec<u32>,
        ranked: impl Iterator<Item = (u32, Grade)>,
    ) -> Self {
        let (images, grades): (Vec<u32>, Vec<Grade>) = ranked.unzip();
        let mut places = vec![Vec::new(); regions.len()];
        for (place, &image) in images.iter().enumerate() {
            places[image as usize].push(place);
        }
        // Both programs skip an image without predictions, so its regions are not missed.
        for (count, own) in regions.iter_mut().zip(&places) {
            if own.is_empty() {
                *count = 0;
            }
        }
        let hits = (0..grades.len()).filter(|&place| grades[place].overlaps > 0);
        Self {
            protocol,
            regions,
            places,
            images,
            hits: hits.collect(),
            grades,
        }
    }

    fn ranked(&self) -> impl Iterator<Item = (u32, Grade)> {
        self.images.iter().copied().zip(self.grades.iter().copied())
    }

    /// Whether each image has a part in the scores.
    pub fn counted(&self) -> Vec<bool> {
        self.places.iter().map(|own| !own.is_empty()).collect()
    }

    /// These images, as a corpus of their own.
    pub fn select(&self, images: &[usize]) -> Result<Self> {
        if let Some(image) = images.iter().find(|&&image| image >= self.regions.len()) {
            return Err(Error::Input(format!("there is no image {image}")));
        }
        let mut chosen: Vec<(usize, u32)> = Vec::new();
        for (&image, number) in images.iter().zip(0..) {
            chosen.extend(self.places[image].iter().map(|&place| (place, number)));
        }
        chosen.sort_unstable();
        let ranked = chosen.iter().map(|&(place, n)| (n, self.grades[place]));
        let regions = images.iter().map(|&image| self.regions[image]).collect();
        Ok(Self::of(self.protocol, regions, ranked))
    }

    /// The same images, of which only those that are `kept` still have predictions.
    pub fn only(&self, kept: &[bool]) -> Self {
        let is_kept = |(image, _): &(u32, Grade)| kept.get(*image as usize) == Some(&true);
        let ranked = self.ranked().filter(is_kept);
        Self::of(self.protocol, self.regions.clone(), ranked)
    }

    /// These images and then the other's, in one ranking.
    ///
    /// The two take turns, place by place. Their scores may be on different scales, such as logits
    /// and probabilities, and only their order has a meaning for mAP.
    pub fn beside(&self, other: &Self) -> Self {
        let shift = self.regions.len() as u32;
        let renumbered = other.ranked().map(|(image, grade)| (image + shift, grade));
        let mut both: Vec<_> = (self.ranked().enumerate().chain(renumbered.enumerate())).collect();
        both.sort_by_key(|&(place, _)| place);
        let regions = [&self.regions[..], &other.regions].concat();
        Self::of(self.protocol, regions, both.into_iter().map(|(_, one)| one))
    }

    /// A row of scores for each set of weights. A set has a weight for each image.
    pub fn scores(&self, weights: &[u32], workers: Workers<'_>) -> Result<Rows> {
        let images = self.regions.len();
        if images == 0 || !weights.len().is_multiple_of(images) {
            return Err(Error::Input("each image needs a weight".into()));
        }
        let fill = |scratch: &mut Scratch, set: usize, scores: &mut [f64]| {
            self.score(&weights[set * images..][..images], scratch, scores);
            Ok(())
        };
        let shape = (weights.len() / images, OUTPUTS);
        Rows::build(shape, 4, workers, Scratch::default, fill)
    }

    /// The scores of each image alone.
    pub fn item_scores(&self, workers: Workers<'_>) -> Result<Rows> {
        let fill = |scratch: &mut Scratch, image: usize, scores: &mut [f64]| {
            self.select(&[image])?.score(&[1], scratch, scores);
            Ok(())
        };
        let shape = (self.regions.len(), OUTPUTS);
        Rows::build(shape, 64, workers, Scratch::default, fill)
    }

    fn score(&self, weights: &[u32], scratch: &mut Scratch, scores: &mut [f64]) {
        let weighed = |(&count, &weight): (&u32, &u32)| u64::from(count) * u64::from(weight);
        let regions: u64 = self.regions.iter().zip(weights).map(weighed).sum();
        if regions == 0 {
            scores.fill(f64::NAN);
            return;
        }
        self.weigh(weights, scratch);
        let needed = needed_for_levels(self.protocol, regions);
        let (means, by_overlap) = scores.split_at_mut(2);
        let (captioned, detected) = by_overlap.split_at_mut(OVERLAPS.len());
        for overlap in 0..OVERLAPS.len() {
            let precision = |meteors| self.average_precision(scratch, &needed, overlap, meteors);
            let sum: f64 = (1..=METEORS.len()).map(precision).sum();
            (captioned[overlap], detected[overlap]) = (sum / METEORS.len() as f64, precision(0));
        }
        for (mean, parts) in means.iter_mut().zip([captioned, detected]) {
            *mean = parts.iter().sum::<f64>() / OVERLAPS.len() as f64;
        }
    }

    /// Leaves in `scratch` the hits of the images that have any weight, and their counts.
    fn weigh(&self, weights: &[u32], scratch: &mut Scratch) {
        let mut rank = 0;
        scratch.ranks.clear();
        scratch.ranks.extend(self.images.iter().map(|&image| {
            rank += u64::from(weights[image as usize]);
            rank
        }));
        // Weights of 0 come at random, so each hit is written and only then kept or not. A branch
        // would be mispredicted too often.
        scratch.hits.resize(self.hits.len(), Hit::default());
        let mut kept = 0;
        for &place in &self.hits {
            let weight = weights[self.images[place] as usize];
            scratch.hits[kept] = Hit {
                rank: scratch.ranks[place],
                weight,
                grade: self.grades[place],
            };
            kept += usize::from(weight > 0);
        }
        scratch.hits.truncate(kept);

        let mut by_grade = ByCurve::default();
        scratch.counts.clear();
        for block in scratch.hits.chunks(HITS_IN_A_BLOCK) {
            for Hit { weight, grade, .. } in block {
                by_grade[usize::from(grade.overlaps) - 1][usize::from(grade.meteors)] +=
                    u64::from(*weight);
            }
            scratch.counts.push(at_least(by_grade));
        }
    }

    /// The mean, over the levels of recall, of the best precision at that recall or a higher one.
    fn average_precision(
        &self,
        Scratch { hits, counts, .. }: &Scratch,
        needed: &[u64; LEVELS + 1],
        overlap: usize,
        meteors: usize,
    ) -> f64 {
        // The best precision while each level was the highest one reached.
        let mut best = [0.0; LEVELS];
        let (mut level, mut found, mut rank) = (0, 0, 0);
        for (block, counts) in hits.chunks(HITS_IN_A_BLOCK).zip(counts) {
            // A block can do no better than if all its true predictions came first. Precision
            // falls along a curve, so this spares most blocks a closer look.
            let after = counts[overlap][meteors];
            let may_be_best = || after as f64 > best[level] * (rank + after - found) as f64;
            if after >= needed[level + 1] || may_be_best() {
                for hit in block {
                    let is_true = (usize::from(hit.grade.overlaps) > overlap)
                        & (usize::from(hit.grade.meteors) >= meteors);
                    found += u64::from(select_unpredictable(is_true, hit.weight, 0));
                    while found >= needed[level + 1] {
                        level += 1;
                    }
                    best[level] = higher(best[level], found as f64 / hit.rank as f64);
                }
            }
            (found, rank) = (after, block[block.len() - 1].rank);
        }
        let (mut sum, mut highest) = (0.0, 0.0);
        for &precision in best[..=level].iter().rev() {
            highest = higher(highest, precision);
            sum += match self.protocol {
                Protocol::DenseCap => highest,
                Protocol::Python => f64::from(highest as f32),
            };
        }
        sum / LEVELS as f64
    }
}

/// From the hits of each exact grade, those of that grade or a better one.
fn at_least(mut counts: ByCurve) -> ByCurve {
    let mut with_more_overlap = [0; METEORS.len() + 1];
    for row in counts.iter_mut().rev() {
        let mut sum = 0;
        for (count, above) in row.iter_mut().zip(&mut with_more_overlap).rev() {
            sum += *count;
            *above += sum;
            *count = *above;
        }
    }
    counts
}

/// How many true predictions reach each level of recall. None reach the one after the last.
fn needed_for_levels(protocol: Protocol, regions: u64) -> [u64; LEVELS + 1] {
    // The Lua program adds up hundredths, so that a recall of exactly 0.5 misses its level 0.5.
    let mut added_up = 0.0;
    array::from_fn(|level| {
        if level == LEVELS {
            return u64::MAX;
        }
        let mut single = level as f32 / LEVELS as f32;
        if HIGH_LEVELS.contains(&level) {
            single = single.next_up();
        }
        let reaches = |found: u64| match protocol {
            Protocol::DenseCap => found as f64 / regions as f64 >= added_up,
            Protocol::Python => found as f32 / regions as f32 >= single,
        };
        let mut found = (regions as f64 * level as f64 / LEVELS as f64) as u64;
        while !reaches(found) {
            found += 1;
        }
        added_up += 0.01;
        found
    })
}
