//! One pass of the network over sentences of equal length.
//!
//! Rows are ordered by position and then by sentence, so each step of an LSTM is one product.

use std::iter::zip;

use pulp::{Simd, WithSimd};

use super::kernel::{exp, sigmoid, sum_pairs, tanh};
use super::weights::{Layer, Network};
use super::{Analysis, END, START, Word, eisner};

/// Buffers that a thread keeps from batch to batch.
#[derive(Default)]
pub struct Scratch {
    state: Vec<f32>,
    next: Vec<f32>,
    gates: Vec<f32>,
    hidden: Vec<f32>,
    cells: Vec<f32>,
    tags: Vec<f32>,
    input: Vec<f32>,
    output: Vec<f32>,
}

pub struct Batch<'a> {
    pub network: &'a Network,
    /// At least one sentence, of at least one word.
    pub sentences: &'a [&'a [Word]],
    pub scratch: &'a mut Scratch,
}

fn zero(buffer: &mut Vec<f32>, len: usize) {
    buffer.clear();
    buffer.resize(len, 0.0);
}

#[inline(always)]
fn add(sums: &mut [f32], terms: &[f32]) {
    for (sum, term) in zip(sums, terms) {
        *sum += term;
    }
}

/// The first of `choices` with the highest score.
#[inline(always)]
fn best(scores: &[f32], choices: impl Iterator<Item = usize>) -> usize {
    let better = |best: usize, next: usize| {
        if scores[next] > scores[best] {
            next
        } else {
            best
        }
    };
    choices.reduce(better).unwrap_or(0)
}

/// One step of an LSTM for one sentence.
#[inline(always)]
fn step(gates: &[f32], cells: &mut [f32], hidden: &mut [f32]) {
    let units = cells.len();
    let gate = |n: usize| &gates[n * units..][..units];
    let (input, forget, new, output) = (gate(0), gate(1), gate(2), gate(3));
    let hidden = &mut hidden[..units];
    for k in 0..units {
        cells[k] = sigmoid(forget[k]) * cells[k] + sigmoid(input[k]) * tanh(new[k]);
        hidden[k] = sigmoid(output[k]) * tanh(cells[k]);
    }
}

#[inline(always)]
fn normalise(row: &mut [f32], layer: &Layer) {
    let mean = sum_pairs(row, row, |x, _| x) / row.len() as f32;
    let variance = sum_pairs(row, row, |x, _| (x - mean) * (x - mean)) / row.len() as f32;
    let factor = 1.0 / (variance + 1e-5).sqrt();
    for (x, (scale, shift)) in zip(row, zip(&layer.scale, &layer.shift)) {
        *x = (*x - mean) * factor * scale + shift;
    }
}

#[inline(always)]
fn softmax(row: &mut [f32]) {
    let top = row.iter().copied().fold(f32::MIN, f32::max);
    for x in &mut *row {
        *x = exp(*x - top);
    }
    let factor = 1.0 / row.iter().sum::<f32>();
    for x in row {
        *x *= factor;
    }
}

impl Batch<'_> {
    /// The words of a sentence with the start and end marks.
    fn positions(&self) -> usize {
        self.sentences[0].len() + 2
    }

    #[inline(always)]
    fn embed(&mut self) {
        let (width, count) = (self.network.embedding_width, self.sentences.len());
        let len = self.positions() * count * width;
        zero(&mut self.scratch.state, len);
        for (n, &sentence) in self.sentences.iter().enumerate() {
            for (position, word) in [&[START], sentence, &[END]]
                .into_iter()
                .flatten()
                .enumerate()
            {
                let row = &mut self.scratch.state[(position * count + n) * width..][..width];
                for &feature in word {
                    add(row, &self.network.embedding[feature as usize * width..]);
                }
            }
        }
    }

    /// Replaces the state by what `layer` makes of it, and leaves the tags' scores in `tags`.
    #[inline(always)]
    fn encode<S: Simd>(&mut self, simd: S, layer: &Layer, residual: bool) {
        let (positions, count, units) =
            (self.positions(), self.sentences.len(), self.network.units);
        let (rows, width, s) = (positions * count, 2 * units, &mut *self.scratch);
        let stride = s.state.len() / positions;
        match residual {
            true => s.next.clone_from(&s.state),
            false => zero(&mut s.next, rows * width),
        }
        for (side, lstm) in layer.directions.iter().enumerate() {
            zero(&mut s.hidden, count * units);
            zero(&mut s.cells, count * units);
            for time in 0..positions {
                let position = if side == 0 {
                    time
                } else {
                    positions - 1 - time
                };
                let input = &s.state[position * stride..][..stride];
                lstm.input.apply(simd, input, count, &mut s.gates);
                if time > 0 {
                    lstm.hidden.multiply(simd, &s.hidden, &mut s.gates);
                }
                for n in 0..count {
                    let hidden = &mut s.hidden[n * units..][..units];
                    step(
                        &s.gates[n * 4 * units..],
                        &mut s.cells[n * units..][..units],
                        hidden,
                    );
                    add(
                        &mut s.next[(position * count + n) * width + side * units..],
                        hidden,
                    );
                }
            }
        }
        std::mem::swap(&mut s.state, &mut s.next);
        for row in s.state.chunks_exact_mut(width) {
            normalise(row, layer);
        }
        let tags = layer.tagger.outputs;
        layer.tagger.apply(simd, &s.state, rows, &mut s.tags);
        s.input.clear();
        for (row, scores) in s.tags.chunks_exact(layer.tagger.width()).enumerate() {
            s.input.extend_from_slice(&scores[..tags]);
            softmax(&mut s.input[row * tags..]);
        }
        layer.hint.apply(simd, &s.input, rows, &mut s.next);
        add(&mut s.state, &s.next);
    }

    /// Finds the tree of sentence `n` from the last layer's state.
    #[inline(always)]
    fn attach<S: Simd>(&mut self, simd: S, n: usize) -> Vec<Analysis> {
        let (network, s) = (self.network, &mut *self.scratch);
        let (count, words) = (self.sentences.len(), self.sentences[n].len());
        let width = network.biaffine.outputs;
        let role = |position: usize, role: usize| {
            &s.next[((position * count + n) * 4 + role) * width..][..width]
        };

        s.input.clear();
        for child in 1..=words {
            s.input.extend(role(child, 0).iter().map(|x| x.max(0.0)));
        }
        network.biaffine.apply(simd, &s.input, words, &mut s.output);
        let reach = network.distance.len() / 2;
        s.gates.clear();
        for (child, query) in zip(1.., s.output.chunks_exact(width)) {
            for head in 0..=words {
                let offset = (head + reach).saturating_sub(child).min(2 * reach);
                let score = sum_pairs(query, role(head, 1), |a, b| a * b.max(0.0));
                s.gates.push(score + network.distance[offset]);
            }
        }
        let heads = eisner::decode(&s.gates, words);

        s.input.clear();
        for (child, &head) in zip(1.., &heads) {
            s.input
                .extend(zip(role(child, 2), role(head, 3)).map(|(a, b)| (a + b).max(0.0)));
        }
        network.labeller.apply(simd, &s.input, words, &mut s.output);
        let tagger = &network.layers[0].tagger;
        let labels = s.output.chunks_exact(network.labeller.width());
        let analyses = zip(1.., zip(heads, labels)).map(|(child, (head, labels))| {
            let tags = &s.tags[(child * count + n) * tagger.width()..];
            let fits = |&label: &usize| (label == network.root_label) == (head == 0);
            let label = best(labels, (0..network.labeller.outputs).filter(fits));
            [best(tags, 0..tagger.outputs), head, label].map(|number| number as u32)
        });
        analyses.collect()
    }
}

impl WithSimd for Batch<'_> {
    type Output = Vec<Vec<Analysis>>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Self::Output {
        let network = self.network;
        self.embed();
        for (depth, layer) in network.layers.iter().enumerate() {
            self.encode(simd, layer, depth > 0);
        }
        // The end mark is neither a child nor a head.
        let rows = (self.positions() - 1) * self.sentences.len();
        let state = &self.scratch.state[..rows * 2 * network.units];
        network
            .roles
            .apply(simd, state, rows, &mut self.scratch.next);
        let mut trees = Vec::with_capacity(self.sentences.len());
        for n in 0..self.sentences.len() {
            trees.push(self.attach(simd, n));
        }
        trees
    }
}
