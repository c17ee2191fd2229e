//! One side's captions before any tokenizer has seen them, and what is counted on them to judge
//! whether they can be scored.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::quality::FixedState;
use memchr::memchr3;
use memchr::memmem::Finder;

use crate::captions::Strings;

/// Raw captions, grouped into items.
#[derive(Debug, Clone, PartialEq)]
pub struct Text {
    strings: Strings,
    /// The first caption of each item, then the number of captions.
    groups: Vec<usize>,
    is_ascii: bool,
}

/// Some distinct items of a text.
#[derive(Debug, PartialEq)]
pub struct Sample {
    /// Where each first stands, in rising order.
    pub items: Vec<usize>,
    /// How often each stands.
    pub times: Vec<usize>,
    /// Whether the text has no other distinct item.
    pub complete: bool,
}

/// Strings to look for, each of some characters that are not spaces.
pub struct Needles(Vec<Needle>);

/// Three single bytes are found in one pass over the text.
enum Needle {
    Bytes([u8; 3]),
    String(Box<Finder<'static>>),
}

impl Needles {
    pub fn new(needles: &[&str]) -> Self {
        let of_length = |length: fn(usize) -> bool| needles.iter().filter(move |x| length(x.len()));
        let bytes: Vec<_> = of_length(|n| n == 1).map(|x| x.as_bytes()[0]).collect();
        let threes = bytes
            .chunks(3)
            .map(|some| Needle::Bytes([0, 1, 2].map(|at| some[at % some.len()])));
        let strings =
            of_length(|n| n > 1).map(|x| Needle::String(Box::new(Finder::new(x).into_owned())));
        Self(threes.chain(strings).collect())
    }
}

impl Needle {
    fn is_ascii(&self) -> bool {
        match self {
            Self::Bytes(_) => true,
            Self::String(finder) => finder.needle().is_ascii(),
        }
    }

    fn find(&self, text: &[u8]) -> Option<usize> {
        match self {
            Self::Bytes([a, b, c]) => memchr3(*a, *b, *c, text),
            Self::String(finder) => finder.find(text),
        }
    }
}

impl Text {
    /// `groups` is as in `Corpus::new`.
    pub fn new(strings: Strings, groups: Option<Vec<usize>>) -> Self {
        let groups = groups.unwrap_or_else(|| (0..=strings.len()).collect());
        assert!(groups.is_sorted() && groups.last() == Some(&strings.len()));
        let is_ascii = strings.buffer().is_ascii();
        Self {
            strings,
            groups,
            is_ascii,
        }
    }

    pub fn is_ascii(&self) -> bool {
        self.is_ascii
    }

    /// A text of items from any texts.
    pub fn gather<'a>(items: impl Iterator<Item = (&'a Self, usize)>) -> Self {
        let (mut strings, mut groups) = (Strings::default(), vec![0]);
        for (text, item) in items {
            text.captions(item).for_each(|one| strings.push(one));
            groups.push(strings.len());
        }
        Self::new(strings, Some(groups))
    }

    pub fn strings(&self) -> &Strings {
        &self.strings
    }

    pub fn groups(&self) -> &[usize] {
        &self.groups
    }

    pub fn items(&self) -> usize {
        self.groups.len() - 1
    }

    fn group(&self, item: usize) -> Range<usize> {
        self.groups[item]..self.groups[item + 1]
    }

    pub fn captions(&self, item: usize) -> impl ExactSizeIterator<Item = &str> {
        self.group(item).map(|caption| self.strings.get(caption))
    }

    /// The items that hold any of `needles`, in rising order.
    pub fn holding(&self, needles: &Needles) -> Vec<usize> {
        let (buffer, starts) = self.strings.run(0..self.strings.len());
        let mut found = Vec::new();
        let may_be_there = |needle: &&Needle| !self.is_ascii || needle.is_ascii();
        for needle in needles.0.iter().filter(may_be_there) {
            let mut from = 0;
            while let Some(ahead) = needle.find(&buffer.as_bytes()[from..]) {
                let caption = starts.partition_point(|&start| start <= from + ahead) - 1;
                let item = self.groups.partition_point(|&first| first <= caption) - 1;
                found.push(item);
                from = starts[self.groups[item + 1]];
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The items in which no caption is more than one word.
    pub fn of_single_words(&self) -> Vec<usize> {
        let is_word = |caption: &str| {
            !caption
                .trim_ascii()
                .bytes()
                .any(|b| b.is_ascii_whitespace())
        };
        let fits = |&item: &usize| self.captions(item).all(is_word);
        (0..self.items()).filter(fits).collect()
    }

    /// The items that hold a character outside ASCII.
    pub fn beyond_ascii(&self) -> Vec<usize> {
        if self.is_ascii {
            return Vec::new();
        }
        let fits = |&item: &usize| !self.captions(item).all(str::is_ascii);
        (0..self.items()).filter(fits).collect()
    }

    /// A hash of an item's captions that is the same in every process, whatever their order.
    fn hash(&self, item: usize) -> u64 {
        let hash = |caption: &str| {
            let mut hasher = FixedState::default().build_hasher();
            hasher.write(caption.as_bytes());
            hasher.write_usize(caption.len());
            hasher.finish()
        };
        self.captions(item).map(hash).fold(0, u64::wrapping_add)
    }

    /// The `size` distinct items with the lowest hashes. Item `n` counts `times[n]` times.
    ///
    /// The choice depends on what the items say and not on where they stand. So the sample of the
    /// samples of a corpus's parts is the sample of the corpus, however it was ordered and cut.
    pub fn sample(&self, size: usize, times: Option<&[usize]>) -> Sample {
        let mut ranked: Vec<_> = (0..self.items()).map(|n| (self.hash(n), n)).collect();
        // Hashes are spread evenly, so nearly always enough of them lie under this bound, and
        // only those need sorting. Repeated items make the bound too low.
        let share = (size + size / 4 + 16) as f64 / ranked.len() as f64;
        let bound = (u64::MAX as f64 * share) as u64;
        let mut low: Vec<_> = ranked.iter().copied().filter(|x| x.0 <= bound).collect();
        low.sort_unstable();
        let same = |a: &(u64, usize), b: &(u64, usize)| a.0 == b.0;
        if low.len() < ranked.len() && low.chunk_by(same).count() <= size {
            ranked.sort_unstable();
            low = ranked;
        }

        let mut distinct = low.chunk_by(same).map(|run| {
            let weight = |&(_, item): &(u64, usize)| times.map_or(1, |times| times[item]);
            (run[0].1, run.iter().map(weight).sum::<usize>())
        });
        let mut chosen: Vec<_> = distinct.by_ref().take(size).collect();
        let complete = distinct.next().is_none();
        chosen.sort_unstable();
        let (items, times) = chosen.into_iter().unzip();
        Sample {
            items,
            times,
            complete,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(captions: impl IntoIterator<Item = String>) -> Text {
        Text::new(captions.into_iter().collect(), None)
    }

    fn sampled(text: &Text, size: usize) -> Vec<(String, usize)> {
        let Sample { items, times, .. } = text.sample(size, None);
        let captions = items.iter().map(|&item| text.captions(item).collect());
        let mut found: Vec<_> = captions.zip(times).collect();
        found.sort();
        found
    }

    #[test]
    fn a_sample_does_not_depend_on_the_order() {
        for distinct in [3, 40, 41, 900] {
            let caption = |n: usize| format!("caption {}", n % distinct);
            let forward = text((0..900).map(caption));
            let found = sampled(&forward, 40);
            assert_eq!(found, sampled(&text((0..900).rev().map(caption)), 40));
            assert_eq!(found.len(), distinct.min(40));
            assert_eq!(forward.sample(40, None).complete, distinct <= 40);
        }
    }

    #[test]
    fn a_needle_is_found_once_for_each_item() {
        let strings = ["a <b>", "<c>", "d", "e #", "f<"].into_iter().collect();
        let text = Text::new(strings, Some(vec![0, 2, 3, 5]));
        assert_eq!(text.holding(&Needles::new(&["<", "#", "f<"])), [0, 2]);
    }
}
