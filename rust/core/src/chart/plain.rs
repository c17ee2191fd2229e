//! The plain chart parser, which defines the result: every state's score over every span.
//!
//! Sums are of `f32`, in Java's order, because their last bit decides between close trees.

use super::lists::Lists;
use super::rules::{Rules, State};
use super::tags::Word;
use super::tree::{self, Chart, Node, Step};
use crate::{Result, Workers};

const IMPOSSIBLE: f32 = f32::NEG_INFINITY;

/// The possible states of a span, in rising order, and their scores.
type Cell = (Vec<State>, Vec<f32>);

struct Plain<'a> {
    rules: &'a Rules,
    /// By width less one, then by start.
    cells: Vec<Vec<Cell>>,
}

/// The best tree, if there is one.
pub fn parse(
    rules: &Rules,
    words: &[&str],
    tags: &[&Word],
    workers: Workers,
) -> Result<Option<String>> {
    let count = rules.kinds.len();
    let by_left = rules.states().flat_map(|parent| {
        let keyed = move |&(left, right, score)| (usize::from(left), (parent, right, score));
        rules.binary[parent].iter().map(keyed)
    });
    let by_bottom = rules.states().flat_map(|top| {
        (rules.chains[top].iter()).map(move |&(bottom, score)| (bottom.into(), (top, score)))
    });
    let (by_left, by_bottom) = (
        Lists::grouped(count, by_left),
        Lists::grouped(count, by_bottom),
    );

    let mut cells: Vec<Vec<Cell>> = Vec::new();
    for width in 1..=words.len() {
        let fill = |rights: &mut Vec<f32>, start: usize| {
            let mut scores = vec![IMPOSSIBLE; count];
            let raise = |scores: &mut [f32], state: State, score: f32| {
                if score > scores[usize::from(state)] {
                    scores[usize::from(state)] = score;
                }
            };
            if width == 1 {
                (tags[start].tags.iter()).for_each(|&(tag, score)| raise(&mut scores, tag, score));
            }
            for split in 1..width {
                rights.fill(IMPOSSIBLE);
                for (state, score) in entries(&cells[width - split - 1][start + split]) {
                    rights[usize::from(state)] = score;
                }
                for (state, left) in entries(&cells[split - 1][start]) {
                    for &(parent, right, rule) in &by_left[state] {
                        raise(
                            &mut scores,
                            parent,
                            (rule + left) + rights[usize::from(right)],
                        );
                    }
                }
            }
            // In place: a state that is raised before its turn passes on the raised score.
            for bottom in 0..count {
                let score = scores[bottom];
                for &(top, chain) in &by_bottom[bottom] {
                    raise(&mut scores, top, score + chain);
                }
            }
            let mut cell: Cell = rules
                .states()
                .zip(scores)
                .filter(|e| e.1 > IMPOSSIBLE)
                .unzip();
            cell.0.shrink_to_fit();
            cell.1.shrink_to_fit();
            Ok(cell)
        };
        let starts = 0..words.len() - width + 1;
        cells.push(workers.map(starts, || vec![IMPOSSIBLE; count], fill)?);
    }

    let mut chart = Plain { rules, cells };
    let root = |&(phrase, score)| (score, Node::whole(phrase, words.len()), None);
    let best = tree::best(&mut chart, rules.roots.iter().map(root).collect());
    Ok(best.map(|(_, (_, top, _))| tree::write(rules, &mut chart, top, words)))
}

fn entries(cell: &Cell) -> impl Iterator<Item = (State, f32)> {
    cell.0.iter().copied().zip(cell.1.iter().copied())
}

impl Chart for Plain<'_> {
    fn steps(&mut self, node: Node) -> Vec<Step> {
        let mut steps = Vec::new();
        for at in node.start + 1..node.end {
            for &(left, right, score) in &self.rules.binary[node.state] {
                let [left, right] = node.split(left, at, right);
                steps.push((score, left, Some(right)));
            }
        }
        let unary = self.rules.unary[node.state].iter();
        steps.extend(unary.map(|&(child, score)| (score, node.with(child), None)));
        steps
    }

    fn score(&mut self, node: Node) -> f32 {
        let (states, scores) = &self.cells[node.width() - 1][usize::from(node.start)];
        (states.binary_search(&node.state)).map_or(IMPOSSIBLE, |place| scores[place])
    }
}
