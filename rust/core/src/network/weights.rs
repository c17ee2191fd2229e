//! The network's layers, built from arrays that are named as in `training/network.py`.

use std::collections::HashMap;

use pulp::Simd;

use super::kernel::Matrix;
use crate::{Error, Result};

/// Flat arrays by name.
pub type Arrays = HashMap<String, Vec<f32>>;

pub(super) struct Linear {
    matrix: Matrix,
    /// Padded to the width of the matrix.
    bias: Vec<f32>,
    pub outputs: usize,
}

impl Linear {
    pub fn width(&self) -> usize {
        self.bias.len()
    }

    /// Replaces `output` by the image of the `rows` rows of `input`.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, input: &[f32], rows: usize, output: &mut Vec<f32>) {
        output.clear();
        for _ in 0..rows {
            output.extend_from_slice(&self.bias);
        }
        self.matrix.multiply(simd, input, output);
    }
}

/// One direction of an LSTM. Its gates are input, forget, cell and output, in that order.
pub(super) struct Lstm {
    pub input: Linear,
    pub hidden: Matrix,
}

pub(super) struct Layer {
    pub directions: [Lstm; 2],
    pub scale: Vec<f32>,
    pub shift: Vec<f32>,
    pub tagger: Linear,
    /// From the tags' probabilities to what they add to the state.
    pub hint: Linear,
}

pub struct Network {
    pub(super) embedding: Vec<f32>,
    pub(super) embedding_width: usize,
    pub(super) units: usize,
    pub(super) layers: Vec<Layer>,
    /// A word as child and as head of an arc, then as child and as head for the label.
    pub(super) roles: Linear,
    pub(super) biaffine: Linear,
    pub(super) distance: Vec<f32>,
    pub(super) labeller: Linear,
    pub(super) root_label: usize,
}

struct Source(Arrays);

impl Source {
    fn len(&self, name: &str) -> usize {
        self.0.get(name).map_or(0, Vec::len)
    }

    fn take(&mut self, name: &str, len: usize) -> Result<Vec<f32>> {
        let array = self
            .0
            .remove(name)
            .filter(|array| len > 0 && array.len() == len);
        array.ok_or_else(|| unusable(name))
    }

    fn linear(&mut self, name: &str, inputs: usize, outputs: usize) -> Result<Linear> {
        let matrix = Matrix::new(
            &self.take(&format!("{name}.weight"), inputs * outputs)?,
            inputs,
        );
        let mut bias = self.take(&format!("{name}.bias"), outputs)?;
        bias.resize(matrix.width(), 0.0);
        Ok(Linear {
            matrix,
            bias,
            outputs,
        })
    }

    fn lstm(&mut self, name: &str, inputs: usize, units: usize) -> Result<Lstm> {
        Ok(Lstm {
            input: self.linear(name, inputs, 4 * units)?,
            hidden: Matrix::new(
                &self.take(&format!("{name}.hidden"), 4 * units * units)?,
                units,
            ),
        })
    }
}

fn unusable(name: &str) -> Error {
    Error::Stored(format!(
        "the parser's array {name} is missing or has the wrong size"
    ))
}

impl Network {
    /// Checks every size, so that parsing cannot fail.
    pub fn new(arrays: Arrays, features: usize, root_label: usize) -> Result<Self> {
        let mut source = Source(arrays);
        let embedding_width = source.len("embedding.weight") / features.max(1);
        let width = source.len("norms.0.bias");
        let role = source.len("biaffine.bias");
        let (tags, labels) = (source.len("taggers.0.bias"), source.len("labeller.bias"));
        if !width.is_multiple_of(32) || !role.is_multiple_of(32) || root_label >= labels {
            return Err(unusable("norms, biaffine or labeller"));
        }
        let mut layers = Vec::new();
        while layers.is_empty() || source.len(&format!("norms.{}.bias", layers.len())) > 0 {
            let n = layers.len();
            let inputs = if n == 0 { embedding_width } else { width };
            layers.push(Layer {
                directions: [
                    source.lstm(&format!("forward.{n}"), inputs, width / 2)?,
                    source.lstm(&format!("backward.{n}"), inputs, width / 2)?,
                ],
                scale: source.take(&format!("norms.{n}.weight"), width)?,
                shift: source.take(&format!("norms.{n}.bias"), width)?,
                tagger: source.linear(&format!("taggers.{n}"), width, tags)?,
                hint: source.linear(&format!("hints.{n}"), tags, width)?,
            });
        }
        Ok(Self {
            embedding: source.take("embedding.weight", features * embedding_width)?,
            embedding_width,
            units: width / 2,
            layers,
            roles: source.linear("roles", width, 4 * role)?,
            biaffine: source.linear("biaffine", role, role)?,
            distance: source.take("distance", source.len("distance") | 1)?,
            labeller: source.linear("labeller", role, labels)?,
            root_label,
        })
    }
}
