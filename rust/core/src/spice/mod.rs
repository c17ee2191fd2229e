//! SPICE (Anderson et al. 2016) after parsing: scene graphs are merged, matched and scored exactly
//! as the Java tool does it.

mod category;
mod graph;

pub use category::CATEGORIES;
use category::categories;
use graph::Builder;
pub use graph::{Concept, Fact, SceneGraph};

use crate::lexicon::Lexicon;
use crate::parallel::blocks;
use crate::{Error, Formula, Result, Rows, Workers};

/// A category's part of a row: `tp`, `fp`, `fn`, `pr`, `re`, `f`, and 1 if the last three are
/// defined. Where they are not, they are 0, so that rows add up.
pub const FIELDS: usize = 7;
const WIDTH: usize = FIELDS * CATEGORIES.len();
const PRECISION: usize = 3;
const RECALL: usize = 4;
const F: usize = 5;
const DEFINED: usize = 6;

const GRAPHS_PER_TASK: usize = 256;

/// A tuple of a merged graph.
#[derive(Clone, Copy)]
pub struct Tuple<'a> {
    subject: &'a Concept,
    property: Option<&'a Concept>,
    object: Option<&'a Concept>,
}

impl<'a> Tuple<'a> {
    pub fn concepts(&self) -> impl Iterator<Item = &'a Concept> + use<'a> {
        [Some(self.subject), self.property, self.object]
            .into_iter()
            .flatten()
    }

    /// Whether the two have the same length and are similar after their subjects.
    fn agrees(&self, other: &Self) -> bool {
        let similar = |a: Option<&Concept>, b: Option<&Concept>| match (a, b) {
            (Some(a), Some(b)) => a.is_similar(b),
            _ => a.is_none() && b.is_none(),
        };
        similar(self.object, other.object) && similar(self.property, other.property)
    }
}

impl SceneGraph {
    /// One graph for each list of facts.
    pub fn merge_each(
        facts: &[Vec<Fact>],
        lexicon: &Lexicon,
        workers: Workers,
    ) -> Result<Vec<Self>> {
        let tasks = blocks(facts.len(), GRAPHS_PER_TASK);
        let graphs = workers.map(
            tasks,
            || Builder::new(lexicon),
            |builder, range| {
                let graph = |facts: &Vec<_>| {
                    for part in facts.chunks(1024) {
                        workers.check()?;
                        part.iter().for_each(|&fact| builder.add(fact));
                    }
                    Ok(builder.finish())
                };
                facts[range].iter().map(graph).collect::<Result<Vec<_>>>()
            },
        )?;
        Ok(graphs.into_iter().flatten().collect())
    }

    /// A node's own tuple, then one for each of its attributes and relations.
    fn tuples_of(&self, node: usize) -> impl Iterator<Item = Tuple<'_>> {
        let node = &self.nodes[node];
        let own = Tuple {
            subject: &node.concept,
            property: None,
            object: None,
        };
        let properties = node.properties.iter().map(move |property| Tuple {
            property: Some(&property.concept),
            object: property.object.map(|object| &self.nodes[object].concept),
            ..own
        });
        [own].into_iter().chain(properties)
    }

    pub fn tuples(&self) -> impl Iterator<Item = Tuple<'_>> {
        (0..self.nodes.len()).flat_map(|node| self.tuples_of(node))
    }

    /// Calls `visit` with each tuple and whether it matches any tuple of `other`.
    pub fn compare<'a>(&'a self, other: &Self, mut visit: impl FnMut(Tuple<'a>, bool)) {
        let mut rivals = Vec::new();
        for (place, node) in self.nodes.iter().enumerate() {
            let similar = |&rival: &usize| other.nodes[rival].concept.is_similar(&node.concept);
            rivals.clear();
            rivals.extend(
                (0..other.nodes.len())
                    .filter(similar)
                    .flat_map(|n| other.tuples_of(n)),
            );
            for tuple in self.tuples_of(place) {
                visit(tuple, rivals.iter().any(|rival| rival.agrees(&tuple)));
            }
        }
    }

    /// Matching is not one to one, so recall can pass 1: two candidate tuples may match the same
    /// reference tuple. Published scores include that.
    fn score(&self, references: &Self, row: &mut [f64]) {
        let mut counts = [[0.0; 3]; CATEGORIES.len()];
        self.compare(references, |tuple, matched| {
            for category in categories(&tuple) {
                counts[category][1] += 1.0;
                // Both sides are filtered first, so a match outside a word list does not count.
                let within = |other: Tuple| {
                    categories(&other).any(|kind| kind == category)
                        && other.subject.is_similar(tuple.subject)
                        && other.agrees(&tuple)
                };
                counts[category][0] +=
                    f64::from(matched && (category < 4 || references.tuples().any(within)));
            }
        });
        for tuple in references.tuples() {
            categories(&tuple).for_each(|category| counts[category][2] += 1.0);
        }
        for (category, (fields, [tp, given, wanted])) in
            row.chunks_mut(FIELDS).zip(counts).enumerate()
        {
            fields[..3].copy_from_slice(&[tp, given - tp, wanted - tp]);
            if tp > 0.0 {
                let (precision, recall) = (tp / given, tp / wanted);
                fields[PRECISION] = precision;
                fields[RECALL] = recall;
                fields[F] = 2.0 * (precision * recall) / (precision + recall);
            }
            fields[DEFINED] = f64::from(category == 0 || wanted > 0.0);
        }
    }
}

/// One row for each candidate, which is scored against `references[items[n]]`.
pub fn statistics(
    candidates: &[SceneGraph],
    references: &[SceneGraph],
    items: &[u32],
    workers: Workers,
) -> Result<Rows> {
    if candidates.len() != items.len() {
        let (given, expected) = (candidates.len(), items.len());
        return Err(Error::Input(format!(
            "there are {given} candidates for {expected} items. Give one for each."
        )));
    }
    let fill = |_: &mut (), index: usize, row: &mut [f64]| {
        let item = items[index] as usize;
        let Some(references) = references.get(item) else {
            let problem = format!("there are no references at position {item}.");
            return Err(Error::Item { index, problem });
        };
        candidates[index].score(references, row);
        Ok(())
    };
    Rows::build((items.len(), WIDTH), GRAPHS_PER_TASK, workers, || (), fill)
}

/// SPICE, its precision and its recall, then the F-score of each category after `All`.
///
/// A category's score is the mean over the items whose references have it, and NaN if none has.
pub struct Scores;

impl Formula for Scores {
    fn width(&self) -> usize {
        WIDTH
    }

    fn outputs(&self) -> usize {
        CATEGORIES.len() + 2
    }

    fn is_mean(&self) -> bool {
        true
    }

    fn corpus(&self, sums: &[f64], count: f64, scores: &mut [f64]) {
        let all = [F, PRECISION, RECALL].map(|field| sums[field] / count);
        let rest = sums
            .chunks(FIELDS)
            .skip(1)
            .map(|sums| sums[F] / sums[DEFINED]);
        for (score, value) in scores.iter_mut().zip(all.into_iter().chain(rest)) {
            *score = value;
        }
    }
}
