//! Reads the best tree from the top, as Java does, and writes it in brackets.

use super::rules::{Kind, Rules, State};

/// A state over the words `start..end`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub state: State,
    pub start: u16,
    pub end: u16,
}

impl Node {
    pub fn whole(state: State, words: usize) -> Self {
        let (start, end) = (0, words as u16);
        Self { state, start, end }
    }

    pub fn with(self, state: State) -> Self {
        Self { state, ..self }
    }

    pub fn split(self, left: State, at: u16, right: State) -> [Self; 2] {
        let Self { start, end, .. } = self;
        [(left, start, at), (right, at, end)].map(|(state, start, end)| Self { state, start, end })
    }

    pub fn width(self) -> usize {
        usize::from(self.end - self.start)
    }
}

/// One way to derive a node: a rule's score and its one or two children.
pub type Step = (f32, Node, Option<Node>);

pub trait Chart {
    /// The steps that may be the best for `node`: binary ones by split and rule, then unary ones.
    fn steps(&mut self, node: Node) -> Vec<Step>;
    /// The score of a child in one of those steps.
    fn score(&mut self, node: Node) -> f32;
}

/// The first of the best steps. The sums are wider than the chart's, so they can rank otherwise.
pub fn best(chart: &mut impl Chart, steps: Vec<Step>) -> Option<(f64, Step)> {
    let mut best = None;
    for step @ (rule, first, second) in steps {
        let add = |sum, child| sum + f64::from(chart.score(child));
        let sum = [first].into_iter().chain(second).fold(rule.into(), add);
        if sum > best.map_or(f64::NEG_INFINITY, |(sum, _)| sum) {
            best = Some((sum, step));
        }
    }
    best
}

/// The tree under `top`, which is the phrase that spans the sentence.
pub fn write(rules: &Rules, chart: &mut impl Chart, top: Node, words: &[&str]) -> String {
    let mut text = String::from("(ROOT");
    // `None` closes a bracket.
    let mut pending = vec![None, Some(top)];
    while let Some(next) = pending.pop() {
        let Some(node) = next else {
            text.push(')');
            continue;
        };
        if rules.kind(node.state) != Kind::Partial {
            text.extend([" (", &String::from_utf8_lossy(&rules.labels[node.state])]);
            pending.push(None);
        }
        if rules.kind(node.state) == Kind::Tag {
            text.extend([" ", words[usize::from(node.start)]]);
            continue;
        }
        let steps = chart.steps(node);
        let (_, (_, first, second)) = best(chart, steps).expect("a possible node has a step");
        pending.extend(second.into_iter().chain([first]).map(Some));
    }
    text
}
