//! The parser's arithmetic, in the vector instructions that `pulp` chooses at run time.
//!
//! Every sum is taken in one fixed order, whatever the vector width and the number of rows, so a
//! sentence's scores do not depend on its batch. They are also the same on all processors that
//! have fused multiply-add.

use std::array::from_fn;

use pulp::{Simd, WithSimd};

/// Outputs in one panel of a packed matrix. 256 inputs of 32 outputs fit in the first cache.
const PANEL: usize = 32;

/// A panel's weights for one input, on cache lines of their own.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([f32; PANEL]);

/// The weights of a linear map, packed in panels, with its outputs padded to whole panels.
pub struct Matrix {
    inputs: usize,
    lines: Vec<Line>,
}

impl Matrix {
    /// `weights` has one row of `inputs` numbers for each output.
    pub fn new(weights: &[f32], inputs: usize) -> Self {
        let panels = weights.chunks(PANEL * inputs);
        let lines = panels.flat_map(|panel| {
            let weight = |output, input| panel.get(output * inputs + input).map_or(0.0, |w| *w);
            (0..inputs).map(move |input| Line(from_fn(|output| weight(output, input))))
        });
        let lines = lines.collect();
        Self { inputs, lines }
    }

    /// The length of a row of output, padding included.
    pub fn width(&self) -> usize {
        self.lines.len() / self.inputs * PANEL
    }

    /// Adds the product of each row of `input` to its row of `output`.
    ///
    /// It is a function of its own so that the tile gets all the registers.
    #[inline(never)]
    pub fn multiply<S: Simd>(&self, simd: S, input: &[f32], output: &mut [f32]) {
        simd.vectorize(Product {
            matrix: self,
            input,
            output,
        });
    }
}

struct Product<'a> {
    matrix: &'a Matrix,
    input: &'a [f32],
    output: &'a mut [f32],
}

impl WithSimd for Product<'_> {
    type Output = ();

    /// Chooses the largest tile of sums that fits in this processor's registers.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match S::F32_LANES {
            16 => self.by_tiles::<S, 2, 8>(simd),
            8 => self.by_tiles::<S, 2, 6>(simd),
            4 => self.by_tiles::<S, 4, 5>(simd),
            // The compiler joins single numbers into the baseline processor's vectors.
            _ => self.by_tiles::<S, 16, 2>(simd),
        }
    }
}

impl Product<'_> {
    #[inline(always)]
    fn by_tiles<S: Simd, const VECTORS: usize, const ROWS: usize>(self, simd: S) {
        let (inputs, width) = (self.matrix.inputs, self.matrix.width());
        let rows = self.input.len() / inputs;
        for column in (0..width).step_by(VECTORS * S::F32_LANES) {
            let panel = &self.matrix.lines[column / PANEL * inputs..][..inputs];
            let offset = column % PANEL;
            let mut row = 0;
            while row < rows {
                let input = &self.input[row * inputs..];
                let output = &mut self.output[row * width + column..];
                row += match rows - row {
                    left if left >= ROWS => {
                        tile::<S, VECTORS, ROWS>(simd, panel, offset, input, output, width)
                    }
                    1 => tile::<S, VECTORS, 1>(simd, panel, offset, input, output, width),
                    _ => tile::<S, VECTORS, 2>(simd, panel, offset, input, output, width),
                };
            }
        }
    }
}

/// Multiplies `ROWS` rows by the columns of `panel` from `offset`, in registers. Returns `ROWS`.
#[inline(always)]
fn tile<S: Simd, const VECTORS: usize, const ROWS: usize>(
    simd: S,
    panel: &[Line],
    offset: usize,
    input: &[f32],
    output: &mut [f32],
    width: usize,
) -> usize {
    let columns = VECTORS * S::F32_LANES;
    assert!(offset <= PANEL - columns);
    let mut rows = [input; ROWS];
    let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
    for row in 0..ROWS {
        rows[row] = &input[row * panel.len()..][..panel.len()];
        sums[row].copy_from_slice(S::as_simd_f32s(&output[row * width..][..columns]).0);
    }
    for step in 0..panel.len() {
        let (weights, _) = S::as_simd_f32s(&panel[step].0[offset..][..columns]);
        for row in 0..ROWS {
            let value = simd.splat_f32s(rows[row][step]);
            for vector in 0..VECTORS {
                sums[row][vector] = simd.mul_add_e_f32s(value, weights[vector], sums[row][vector]);
            }
        }
    }
    for row in 0..ROWS {
        let (stored, _) = S::as_mut_simd_f32s(&mut output[row * width..][..columns]);
        stored.copy_from_slice(&sums[row]);
    }
    ROWS
}

/// e to the `x`, to about six digits, in operations that vectorise and round alike everywhere.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
    const ROUND: f32 = 12_582_912.0;
    // The floor keeps later products clear of subnormal numbers, which are slow.
    let power = x.clamp(-30.0, 30.0) * std::f32::consts::LOG2_E;
    let whole = power + ROUND;
    let r = (power - (whole - ROUND)) * std::f32::consts::LN_2;
    let series =
        1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0)))));
    f32::from_bits(series.to_bits().wrapping_add(whole.to_bits() << 23))
}

#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + exp(-x))
}

#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    2.0 * sigmoid(2.0 * x) - 1.0
}

/// The sum of `term` over pairs, as sixteen running sums. The length is a multiple of 16.
#[inline(always)]
pub fn sum_pairs(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let mut sums = [0.0; 16];
    for (a, b) in a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0) {
        for lane in 0..16 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    sums.iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks every bit of the product against sums that `add_product` takes in the inputs' order.
    fn check_product<S: Simd>(simd: S, add_product: fn(f32, f32, f32) -> f32) {
        let numbers = |count| (0..count).map(|n| (n as f32).sin()).collect::<Vec<_>>();
        let (inputs, outputs) = (7, 41);
        let weights = numbers(inputs * outputs);
        let matrix = Matrix::new(&weights, inputs);
        for rows in 0..20 {
            let input = numbers(rows * inputs);
            let mut output = vec![0.0; rows * matrix.width()];
            matrix.multiply(simd, &input, &mut output);
            for (row, input) in input.chunks(inputs).enumerate() {
                for (column, weights) in weights.chunks(inputs).enumerate() {
                    let terms = input.iter().zip(weights);
                    let plain = terms.fold(0.0, |sum, (&a, &b)| add_product(a, b, sum));
                    assert_eq!(output[row * matrix.width() + column], plain);
                }
            }
        }
    }

    #[test]
    fn every_kernel_adds_in_the_plain_order() {
        check_product(pulp::Scalar::new(), |a, b, sum| a * b + sum);
        check_product(pulp::Scalar128b, f32::mul_add);
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new() {
            check_product(simd, f32::mul_add);
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V4::try_new() {
            check_product(simd, f32::mul_add);
        }
    }

    #[test]
    fn activations_are_close_to_the_library() {
        for x in (-4000..4000).map(|n| n as f32 / 100.0) {
            assert!((tanh(x) - x.tanh()).abs() < 1e-5);
            assert!(x.abs() > 30.0 || (exp(x) / x.exp() - 1.0).abs() < 1e-5);
        }
    }
}
