//! The grammar's states and rules.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::lists::Lists;

pub type State = u16;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Tag,
    /// Some of a phrase's children. It does not show in the tree.
    Partial,
    Phrase,
}

/// Rules are listed by parent, in the file's order, which breaks ties. Scores are logarithms.
#[derive(Serialize, Deserialize)]
pub struct Rules {
    pub kinds: Vec<Kind>,
    /// What the tree calls each state.
    pub labels: Lists<u8>,
    /// The phrases that can be a whole sentence.
    pub roots: Vec<(State, f32)>,
    pub binary: Lists<(State, State, f32)>,
    pub unary: Lists<(State, f32)>,
    /// The best chain of unary rules down to each other state.
    pub chains: Lists<(State, f32)>,
}

impl Rules {
    /// Rules start with their parent. `None` if they do not have the shape of Stanford's grammar.
    pub fn new(
        names: &[&str],
        tags: &[State],
        binary: &[(State, State, State, f32)],
        unary: &[(State, State, f32)],
    ) -> Option<Self> {
        let kind = |name: &&str| match name.starts_with('@') {
            true => Kind::Partial,
            false => Kind::Phrase,
        };
        let mut kinds: Vec<_> = names.iter().map(kind).collect();
        for &tag in tags {
            kinds[usize::from(tag)] = Kind::Tag;
        }
        let kind = |state: State| kinds[usize::from(state)];
        // The right child of these rules is the end of the sentence.
        let (roots, binary): (Vec<(State, State, State, f32)>, Vec<_>) =
            (binary.iter()).partition(|rule| names[usize::from(rule.0)] == "ROOT");
        let fits = |&(parent, child, score): &(State, State, f32)| match kind(parent) {
            Kind::Tag => false,
            Kind::Partial => score <= 0.0 && kind(child) != Kind::Partial,
            Kind::Phrase => score <= 0.0,
        };
        if !unary.iter().all(fits) || binary.iter().any(|rule| kind(rule.0) != Kind::Partial) {
            return None;
        }
        let count = names.len();
        let labels = names.iter().zip(&kinds);
        let binary = (binary.iter()).map(|&(p, left, right, s)| (p.into(), (left, right, s)));
        Some(Self {
            labels: labels
                .map(|(name, &kind)| label(name, kind).bytes())
                .collect(),
            roots: (roots.iter().map(|&(_, phrase, _, score)| (phrase, score))).collect(),
            binary: Lists::grouped(count, binary),
            unary: Lists::grouped(
                count,
                unary.iter().map(|&(p, child, s)| (p.into(), (child, s))),
            ),
            chains: chains(count, unary),
            kinds,
        })
    }

    pub fn states(&self) -> impl Iterator<Item = State> + use<> {
        0..self.kinds.len() as State
    }

    pub fn kind(&self, state: State) -> Kind {
        self.kinds[usize::from(state)]
    }
}

/// A state's name without its annotations.
fn label(name: &str, kind: Kind) -> &str {
    if kind == Kind::Partial {
        return "";
    }
    let kept =
        |whole: &&str| name.starts_with(whole) && (kind == Kind::Tag) != (*whole == "NP-TMP");
    let mut marks = name.match_indices(['-', '=', '|', '#', '^', '~', '_', '[']);
    let cut = marks
        .find(|mark| mark.0 > 0)
        .map_or(name, |mark| &name[..mark.0]);
    ["-LRB-", "-RRB-", "NP-TMP"]
        .into_iter()
        .find(kept)
        .unwrap_or(cut)
}

/// Closes the unary rules. The order of the rules and of the sums decides the last bit.
fn chains(count: usize, unary: &[(State, State, f32)]) -> Lists<(State, f32)> {
    let itself = |state| BTreeMap::from([(state, 0.0f32)]);
    let mut below: Vec<_> = (0..count as State).map(itself).collect();
    let mut above = below.clone();
    for &(parent, child, score) in unary {
        let bottoms = below[usize::from(child)].clone();
        for (top, upper) in above[usize::from(parent)].clone() {
            for (&bottom, lower) in &bottoms {
                let chain = (upper + lower) + score;
                let best = below[usize::from(top)].entry(bottom).or_insert(chain);
                *best = best.max(chain);
                above[usize::from(bottom)].insert(top, *best);
            }
        }
    }
    let others = |(chains, top): (BTreeMap<_, _>, State)| {
        chains.into_iter().filter(move |chain| chain.0 != top)
    };
    below.into_iter().zip(0..).map(others).collect()
}
