//! The beam search with which METEOR 1.5 picks an alignment from the listed matches.
//!
//! It does not find the best alignment, and published scores depend on how it fails. So gains are
//! rounded down, distance is charged to the wrong successors, equal paths are not merged and ties
//! keep their order of creation, all as in the Java tool.

use super::limits::{MOST_MATCHES, MOST_WORDS, MOST_WORDS_IN_BOTH};
use super::listing::Listing;
use super::words::{Match, Module};

const WIDTH: usize = 40;
const NONE: u32 = u32::MAX;

// A rank holds gain (counted down), closed chunks and distance in one number. Lower is better.
const CHUNK: u64 = 1 << 37;
const GAIN: u64 = 1 << 50;
const START: u64 = u64::MAX / GAIN * GAIN;
const _: () = assert!(
    (MOST_MATCHES as u64 * MOST_WORDS as u64) < CHUNK
        && (MOST_WORDS_IN_BOTH as u64) < GAIN / CHUNK
        && (3 * MOST_WORDS_IN_BOTH as u64) <= START / GAIN
);

#[derive(Clone, Copy)]
struct Path {
    rank: u64,
    /// The candidate position just after the open chunk, or `NONE`.
    open: u32,
    /// The reference position just after the latest match.
    covered: u32,
    /// The latest match, in `Beam::links`.
    link: u32,
}

#[derive(Clone, Copy, Default)]
struct Successor {
    rank: u64,
    parent: u32,
    /// The match it takes, in the listing, or `NONE`.
    taken: u32,
}

/// The best successors so far, in order.
struct Survivors {
    best: [Successor; WIDTH],
    len: usize,
}

impl Default for Survivors {
    fn default() -> Self {
        Self {
            best: [Successor::default(); WIDTH],
            len: 0,
        }
    }
}

impl Survivors {
    /// Parents come in rank order, so insertion seldom moves far.
    #[inline]
    fn offer(&mut self, rank: u64, parent: u32, taken: u32) {
        if self.len < WIDTH {
            self.len += 1;
        } else if rank >= self.best[WIDTH - 1].rank {
            return;
        }
        let mut place = self.len - 1;
        while place > 0 && self.best[place - 1].rank > rank {
            self.best[place] = self.best[place - 1];
            place -= 1;
        }
        self.best[place] = Successor {
            rank,
            parent,
            taken,
        };
    }
}

impl Path {
    #[inline]
    fn closed(&self) -> u64 {
        self.rank + if self.open == NONE { 0 } else { CHUNK }
    }

    #[inline]
    fn taking(&self, step: &Step) -> u64 {
        let rank = if self.open == step.start {
            self.rank
        } else {
            self.closed()
        };
        rank - step.gain
    }
}

/// What every path needs to know of a match.
struct Step {
    gain: u64,
    start: u32,
    /// Its candidate words, as a mask over two neighbouring blocks of a bit set.
    mask: [u64; 2],
}

impl Step {
    fn of(one: &Match) -> Self {
        let gain = match one.module {
            Module::Exact => 2,
            _ => one.candidate_words / 2 + one.reference_words / 2,
        };
        let mask = ((1u128 << one.candidate_words) - 1) << (one.i % 64);
        Self {
            gain: u64::from(gain) * GAIN,
            start: one.i,
            mask: [mask as u64, (mask >> 64) as u64],
        }
    }
}

#[derive(Default)]
pub struct Beam {
    paths: [Vec<Path>; 2],
    /// For each path, a bit set of the candidate words it has used.
    used: [Vec<u64>; 2],
    survivors: Survivors,
    /// For the matches at one position.
    steps: Vec<Step>,
    /// Each match taken, with the link to the one before it.
    links: Vec<[u32; 2]>,
    /// How many matches cover each word of the candidate and of the reference.
    cover: [Vec<u32>; 2],
}

impl Beam {
    /// Puts the chosen matches in `alignment`, in the order of the reference.
    pub fn search(&mut self, listing: &Listing, lengths: [usize; 2], alignment: &mut Vec<Match>) {
        for (cover, length) in self.cover.iter_mut().zip(lengths) {
            cover.clear();
            cover.resize(length, 0);
        }
        for one in &listing.matches {
            for (cover, words) in self
                .cover
                .iter_mut()
                .zip([one.candidate(), one.reference()])
            {
                cover[words].iter_mut().for_each(|count| *count += 1);
            }
        }
        // A constant number of blocks turns each path's copy into a move or two.
        match lengths[0].div_ceil(64) {
            0 | 1 => self.advance(listing, 1),
            2 => self.advance(listing, 2),
            blocks => self.advance(listing, blocks),
        }
        let best = self.paths[0].iter().min_by_key(|path| path.closed());
        let mut link = best.map_or(NONE, |path| path.link);
        alignment.clear();
        while let Some(&[taken, previous]) = self.links.get(link as usize) {
            alignment.push(listing.matches[taken as usize]);
            link = previous;
        }
        alignment.reverse();
    }

    /// Whether no other match covers any word of `one`.
    fn is_forced(cover: &[Vec<u32>; 2], one: &Match) -> bool {
        let mut counts = cover[0][one.candidate()]
            .iter()
            .chain(&cover[1][one.reference()]);
        counts.all(|&count| count == 1)
    }

    #[inline(always)]
    fn advance(&mut self, listing: &Listing, blocks: usize) {
        let ([paths, next_paths], [used, next_used]) = (&mut self.paths, &mut self.used);
        let (survivors, steps) = (&mut self.survivors, &mut self.steps);
        // The second block of a mask is empty where it would be past the last.
        let blocks_of =
            |step: &Step| [0, 1].map(|next| (step.start as usize / 64 + next).min(blocks - 1));
        self.links.clear();
        paths.clear();
        paths.push(Path {
            rank: START,
            open: NONE,
            covered: 0,
            link: NONE,
        });
        used.resize(WIDTH * blocks, 0);
        next_used.resize(WIDTH * blocks, 0);
        used[..blocks].fill(0);
        let mut any_open = false;
        for (j, &first) in (0u32..).zip(&listing.starts[..self.cover[1].len()]) {
            let matches = listing.at(j as usize);
            if matches.is_empty() && !any_open {
                continue;
            }
            let forced = matches.len() == 1 && Self::is_forced(&self.cover, &matches[0]);
            steps.clear();
            steps.extend(matches.iter().map(Step::of));
            survivors.len = 0;
            for ((parent, path), used) in (0..).zip(&*paths).zip(used.chunks_exact(blocks)) {
                if path.covered > j {
                    survivors.offer(path.rank, parent, NONE);
                } else if forced {
                    survivors.offer(path.taking(&steps[0]), parent, first);
                } else {
                    let mut distance = 0;
                    for (taken, step) in (first..).zip(&*steps) {
                        let [low, high] = blocks_of(step);
                        if used[low] & step.mask[0] | used[high] & step.mask[1] == 0 {
                            survivors.offer(path.taking(step) + distance, parent, taken);
                            distance += u64::from(j.abs_diff(step.start));
                        }
                    }
                    survivors.offer(path.closed() + distance, parent, NONE);
                }
            }
            next_paths.clear();
            any_open = false;
            let kept = survivors.best[..survivors.len].iter();
            for (successor, bits) in kept.zip(next_used.chunks_exact_mut(blocks)) {
                let mut path = paths[successor.parent as usize];
                bits.copy_from_slice(&used[successor.parent as usize * blocks..][..blocks]);
                path.rank = successor.rank;
                if let Some(one) = listing.matches.get(successor.taken as usize) {
                    let step = &steps[(successor.taken - first) as usize];
                    let [low, high] = blocks_of(step);
                    bits[low] |= step.mask[0];
                    bits[high] |= step.mask[1];
                    path.open = one.candidate().end as u32;
                    path.covered = one.reference().end as u32;
                    self.links.push([successor.taken, path.link]);
                    path.link = self.links.len() as u32 - 1;
                } else if path.covered <= j {
                    path.open = NONE;
                }
                any_open |= path.open != NONE;
                next_paths.push(path);
            }
            std::mem::swap(paths, next_paths);
            std::mem::swap(used, next_used);
        }
    }
}
