//! The order of work that bounds every state's score, compiled once for a set of tags.

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::lists::Lists;
use super::margins::{Margins, margins};
use super::recipes::{self, NARROW, Pair, Recipe, Row, Widths, at};
use super::rules::{Kind, Rules, State};

/// From this width on, no pair of narrow rows fits, so every width has the same work.
const STAGES: usize = 2 * NARROW as usize + 1;

/// Where a state's bound is.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Place {
    pub row: Row,
    /// The row whose pairs stand for the state's binary rules.
    pub core: Row,
    pub widths: Widths,
    pub potential: f64,
}

/// A pair, and the widths of its left and right row.
pub type Join = (Pair, Widths, Widths);

/// How to compute a row: the numbers of items that it takes from each of the stage's lists.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Task {
    pub row: Row,
    pub loops: u16,
    pub firsts: u16,
    pub lasts: u16,
    pub copies: u16,
}

/// The work for one width.
#[derive(Default, Serialize, Deserialize)]
pub struct Stage {
    pub tasks: Vec<Task>,
    /// Pairs with several splits, each row's by falling cost.
    pub loops: Vec<Join>,
    /// Pairs whose left part is one word.
    pub firsts: Vec<Pair>,
    /// Pairs whose right part is one word.
    pub lasts: Vec<Pair>,
    pub copies: Vec<(Row, u16)>,
}

#[derive(Serialize, Deserialize)]
pub struct Program {
    /// By state.
    pub places: Vec<Place>,
    /// By row, and then by falling cost.
    pub joins: Lists<Join>,
    /// By row.
    pub margins: Vec<Margins>,
    /// The rows of the tags that it knows.
    pub tags: Vec<Row>,
    stages: Vec<Stage>,
}

impl Program {
    /// The program for sentences that have only these tags. `None` if scores have no bound.
    pub fn new(rules: &Rules, tags: &[State]) -> Option<Self> {
        let potentials = recipes::potentials(rules, tags)?;
        let (recipes, cores) = recipes::recipes(rules, &potentials);
        let (mut recipes, classes) = recipes::merged(&recipes);
        recipes::mix(&mut recipes);
        Row::try_from(recipes.len()).ok()?;
        let widths = recipes::widths(&recipes);
        let phrases = rules
            .states()
            .filter(|&state| rules.kind(state) == Kind::Phrase);
        let order = order(&recipes, phrases.map(|state| classes[at(state)]));

        let mut names = vec![0; order.len()];
        order
            .iter()
            .zip(0..)
            .for_each(|(&row, name)| names[row] = name);
        let rename = |&row: &usize| (recipes[row].renamed(|row| names[at(row)]), widths[row]);
        let (recipes, widths): (Vec<_>, Vec<_>) = order.iter().map(rename).unzip();
        let joins = recipes.iter().map(|recipe| {
            let mut pairs = recipe.pairs.clone();
            pairs.sort_by_key(|pair| Reverse(pair.cost));
            pairs
                .into_iter()
                .map(|pair| (pair, widths[at(pair.left)], widths[at(pair.right)]))
        });
        let joins: Lists<_> = joins.collect();

        let stage = |width| {
            let mut stage = Stage::default();
            for (recipe, row) in recipes.iter().zip(0..) {
                if widths[at(row)].has(width) && recipe.tag.is_none() {
                    let copies = recipe
                        .copies
                        .iter()
                        .filter(|copy| widths[at(copy.0)].has(width));
                    stage.add(row, width, &joins[row], copies.copied().collect());
                }
            }
            stage
        };
        let stages = (1..=STAGES).map(stage).collect();
        let name = |row: Row| names[at(classes[at(row)])];
        let place = |(state, potential)| Place {
            row: name(state),
            core: name(*cores.get(&state).unwrap_or(&state)),
            widths: widths[at(name(state))],
            potential,
        };
        let places = rules.states().zip(potentials).map(place).collect();
        let tags = tags.iter().map(|&tag| name(tag)).collect();
        let children = |state| rules.unary[state].iter().map(move |rule| (state, rule.0));
        let unary = rules.states().flat_map(children);
        let unary = unary.filter(|rule| widths[at(name(rule.1))] != Widths::NONE);
        let unary: Vec<_> = unary.map(|(a, b)| (name(a), name(b))).collect();
        let roots = rules.roots.iter().map(|root| name(root.0));
        Some(Self {
            places,
            joins,
            margins: margins(&recipes, &widths, roots, &unary),
            tags,
            stages,
        })
    }

    pub fn stage(&self, width: usize) -> &Stage {
        &self.stages[width.min(STAGES) - 1]
    }
}

/// Puts each row right after the last one that it copies, which is then still in the cache.
fn order(recipes: &[Recipe], phrases: impl Iterator<Item = Row>) -> Vec<usize> {
    fn turn(recipes: &[Recipe], own: &[usize], row: usize) -> (usize, usize) {
        let inputs = recipes[row]
            .copies
            .iter()
            .map(|copy| turn(recipes, own, at(copy.0)));
        inputs
            .map(|(turn, depth)| (turn, depth + 1))
            .fold((own[row], 0), Ord::max)
    }
    let own = |(row, recipe): (usize, &Recipe)| if recipe.pairs.is_empty() { 0 } else { row };
    let mut own: Vec<_> = recipes.iter().enumerate().map(own).collect();
    // Rows all over the grammar copy phrases, so what those copy goes first.
    for &(core, _) in phrases.flat_map(|phrase| &recipes[at(phrase)].copies) {
        own[at(core)] = 0;
    }
    let mut order: Vec<_> = (0..recipes.len()).collect();
    order.sort_by_cached_key(|&row| turn(recipes, &own, row));
    order
}

impl Stage {
    fn add(&mut self, row: Row, width: usize, joins: &[Join], copies: Vec<(Row, u16)>) {
        let before = [self.loops.len(), self.firsts.len(), self.lasts.len()];
        for &join @ (pair, left, right) in joins {
            match left.splits(right, width) {
                splits if splits.is_empty() => {}
                Range { start: 1, end: 2 } => self.firsts.push(pair),
                splits if splits == (width - 1..width) => self.lasts.push(pair),
                _ => self.loops.push(join),
            }
        }
        self.tasks.push(Task {
            row,
            loops: (self.loops.len() - before[0]) as u16,
            firsts: (self.firsts.len() - before[1]) as u16,
            lasts: (self.lasts.len() - before[2]) as u16,
            copies: copies.len() as u16,
        });
        self.copies.extend(copies);
    }
}
