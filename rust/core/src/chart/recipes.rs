//! The grammar as rows of costs, from which the fast parser's [`Program`](super::program) is made.
//!
//! A state's *potential* is the best that its rules can add up to. Measured from that, no rule
//! costs less than nothing. Costs are rounded down, so a cost never understates a score.
//!
//! The chart has *rows*. A row is the lowest of its *pairs* (two rows side by side) and its
//! *copies* (a row over the same span), each with a cost added. States that behave alike share a
//! row. Rules with the same parent and one same child become one pair, by means of a *mix*: a row
//! that copies their other children.

use std::collections::BTreeMap;
use std::hash::Hash;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::rules::{Kind, Rules, State};

/// Units of cost in a nat, before any shift.
pub const SCALE: f64 = 64.0;
/// Widths are told apart up to this.
pub const NARROW: u16 = 3;
pub const UNLIMITED: u16 = 10_000;

pub type Row = u16;

/// The least and greatest number of words. It is empty for what cannot be derived.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Widths(pub u16, pub u16);

impl Widths {
    pub const NONE: Self = Self(UNLIMITED, 0);

    pub fn or(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    pub fn has(self, width: usize) -> bool {
        (usize::from(self.0)..=usize::from(self.1)).contains(&width)
    }

    /// The widths that the left part can have, when `self` and `right` share `width` words.
    #[inline(always)]
    pub fn splits(self, right: Self, width: usize) -> std::ops::Range<usize> {
        let least = usize::from(self.0).max(width.saturating_sub(right.1.into()));
        least..(usize::from(self.1) + 1).min((width + 1).saturating_sub(right.0.into()))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pair {
    pub cost: u16,
    pub left: Row,
    pub right: Row,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub tag: Option<State>,
    pub pairs: Vec<Pair>,
    pub copies: Vec<(Row, u16)>,
}

impl Recipe {
    /// The same in other numbers, sorted, with the cheapest of any that have become alike.
    pub fn renamed(&self, name: impl Fn(Row) -> Row) -> Self {
        let pair = |pair: &Pair| Pair {
            left: name(pair.left),
            right: name(pair.right),
            ..*pair
        };
        let mut pairs: Vec<_> = self.pairs.iter().map(pair).collect();
        pairs.sort_unstable_by_key(|pair| (pair.left, pair.right, pair.cost));
        pairs.dedup_by_key(|pair| (pair.left, pair.right));
        let mut copies: Vec<_> = self
            .copies
            .iter()
            .map(|&(row, cost)| (name(row), cost))
            .collect();
        copies.sort_unstable();
        copies.dedup_by_key(|copy| copy.0);
        Self {
            pairs,
            copies,
            ..*self
        }
    }
}

pub fn at(row: Row) -> usize {
    row.into()
}

/// Each state's potential, when words can have only `tags`. `None` if rules gain without end.
pub fn potentials(rules: &Rules, tags: &[State]) -> Option<Vec<f64>> {
    let mut potentials = vec![f64::NEG_INFINITY; rules.kinds.len()];
    tags.iter().for_each(|&tag| potentials[at(tag)] = 0.0);
    for _ in 0..200 {
        let before = potentials.clone();
        for state in rules.states() {
            let of = |state| potentials[at(state)];
            let binary =
                (rules.binary[state].iter()).map(|&(l, r, s)| f64::from(s) + of(l) + of(r));
            let unary = rules.chains[state]
                .iter()
                .map(|&(child, s)| f64::from(s) + of(child));
            potentials[at(state)] = binary.chain(unary).fold(of(state), f64::max);
        }
        if potentials == before {
            return Some(potentials);
        }
    }
    None
}

/// A recipe for each state, then for the cores, and the core of each state that has one.
///
/// No row copies itself, however indirectly.
pub fn recipes(rules: &Rules, potentials: &[f64]) -> (Vec<Recipe>, HashMap<State, Row>) {
    let mut recipes = vec![Recipe::default(); potentials.len()];
    let mut cores = HashMap::default();
    let of = |state| potentials[at(state)];
    let cost = |parent, score: f32, children: f64| {
        children
            .is_finite()
            .then(|| (SCALE * (of(parent) - f64::from(score) - children)) as u16)
    };
    for state in rules.states().filter(|&state| of(state).is_finite()) {
        let pair = |&(left, right, score): &_| {
            Some(Pair {
                cost: cost(state, score, of(left) + of(right))?,
                left,
                right,
            })
        };
        let copy = |&(child, score): &_| Some((child, cost(state, score, of(child))?));
        let recipe = &mut recipes[at(state)];
        recipe.tag = (rules.kind(state) == Kind::Tag).then_some(state);
        recipe.pairs = rules.binary[state].iter().filter_map(pair).collect();
        recipe.copies = match rules.kind(state) {
            Kind::Phrase => &rules.chains[state],
            _ => &rules.unary[state],
        }
        .iter()
        .filter_map(copy)
        .collect();
    }
    // Unary rules have cycles. So a phrase copies only the ends of its chains: tags, and
    // *cores*, which hold what a partial state's binary rules give.
    for phrase in rules
        .states()
        .filter(|&state| rules.kind(state) == Kind::Phrase)
    {
        let mut copies = std::mem::take(&mut recipes[at(phrase)].copies);
        copies.retain_mut(|(child, _)| {
            let recipe = &mut recipes[at(*child)];
            if !recipe.pairs.is_empty() && !recipe.copies.is_empty() {
                let pairs = std::mem::take(&mut recipe.pairs);
                let core = recipes.len() as Row;
                recipes[at(*child)].copies.push((core, 0));
                recipes.push(Recipe {
                    pairs,
                    ..Recipe::default()
                });
                cores.insert(*child, core);
            }
            *child = *cores.get(child).unwrap_or(child);
            recipes[at(*child)].tag.is_some() || !recipes[at(*child)].pairs.is_empty()
        });
        recipes[at(phrase)].copies = copies;
    }
    (recipes, cores)
}

/// Gives equal items equal numbers, from 0 in order of appearance.
fn number<T: Eq + Hash>(items: impl Iterator<Item = T>) -> Vec<Row> {
    let mut numbers = HashMap::default();
    items
        .map(|item| {
            let next = numbers.len() as Row;
            *numbers.entry(item).or_insert(next)
        })
        .collect()
}

/// Merges rows that always hold the same costs. Gives the new recipes, and each old row's number.
pub fn merged(recipes: &[Recipe]) -> (Vec<Recipe>, Vec<Row>) {
    let source = |mut row: Row| {
        while let ([], &[(only, 0)]) = (&recipes[at(row)].pairs[..], &recipes[at(row)].copies[..]) {
            row = only;
        }
        row
    };
    let sources: Vec<_> = (0..recipes.len() as Row).map(source).collect();
    // Rows count as equal until their recipes tell them apart.
    let mut classes = vec![0; recipes.len()];
    loop {
        let renamed: Vec<_> = sources
            .iter()
            .map(|&row| recipes[at(row)].renamed(|row| classes[at(row)]))
            .collect();
        let finer = number(classes.iter().zip(&renamed));
        if finer == classes {
            let distinct: BTreeMap<_, _> = classes.iter().zip(renamed).collect();
            return (distinct.into_values().collect(), finer);
        }
        classes = finer;
    }
}

pub fn widths(recipes: &[Recipe]) -> Vec<Widths> {
    let start = |recipe: &Recipe| recipe.tag.map_or(Widths::NONE, |_| Widths(1, 1));
    let mut widths: Vec<_> = recipes.iter().map(start).collect();
    loop {
        let before = widths.clone();
        for (row, recipe) in recipes.iter().enumerate() {
            let sums = recipe
                .pairs
                .iter()
                .map(|pair| (widths[at(pair.left)], widths[at(pair.right)]));
            let sums = sums
                .filter(|(a, b)| a.1 > 0 && b.1 > 0)
                .map(|(a, b)| Widths((a.0 + b.0).min(NARROW), a.1 + b.1));
            let all = sums.chain(recipe.copies.iter().map(|copy| widths[at(copy.0)]));
            let Widths(least, most) = all.fold(widths[row], Widths::or);
            widths[row] = Widths(least, if most > NARROW { UNLIMITED } else { most });
        }
        if widths == before {
            return widths;
        }
    }
}

/// Joins the pairs of each row that share a child, and adds the mixes that this takes.
pub fn mix(recipes: &mut Vec<Recipe>) {
    let widths = widths(recipes);
    let is_word = |row| widths[at(row)].1 == 1;
    let loops = |pair: &Pair| !is_word(pair.left) && !is_word(pair.right);
    // A pair as the child on one side, and the other child. Swapping again undoes it.
    let sides = |left, right, on_left| {
        if on_left {
            (left, right)
        } else {
            (right, left)
        }
    };
    let mut mixes = HashMap::default();
    for row in 0..recipes.len() {
        let mut pairs = std::mem::take(&mut recipes[row].pairs);
        loop {
            // Pairs with many splits cost most, so they choose first. The rest mix their words.
            let any_loops = pairs.iter().any(loops);
            let mut shares = BTreeMap::new();
            for pair in pairs.iter().filter(|pair| loops(pair) == any_loops) {
                for on_left in [true, false] {
                    let (child, other) = sides(pair.left, pair.right, on_left);
                    if any_loops || is_word(other) {
                        *shares.entry((on_left, child)).or_insert(0) += 1;
                    }
                }
            }
            let most = shares
                .into_iter()
                .max_by_key(|&((_, child), count)| (count, !is_word(child)));
            let Some(((on_left, shared), _)) = most else {
                break;
            };
            let split = |pair: &Pair| sides(pair.left, pair.right, on_left);
            let group: Vec<_> = pairs
                .extract_if(.., |pair| split(pair).0 == shared)
                .collect();
            let cost = group.iter().map(|pair| pair.cost).min().unwrap_or(0);
            let copies: Vec<_> = group
                .iter()
                .map(|pair| (split(pair).1, pair.cost - cost))
                .collect();
            let other = match copies[..] {
                [(only, _)] => only,
                _ => *mixes.entry(copies.clone()).or_insert_with(|| {
                    recipes.push(Recipe {
                        copies,
                        ..Recipe::default()
                    });
                    (recipes.len() - 1) as Row
                }),
            };
            let (left, right) = sides(shared, other, on_left);
            recipes[row].pairs.push(Pair { cost, left, right });
        }
    }
}
