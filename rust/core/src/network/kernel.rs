//! The parser's arithmetic, with vector instructions chosen at run time.
//!
//! Every sum is taken in one fixed order, whatever the vector width and the number of rows, so a
//! sentence's scores do not depend on its batch. They are also the same on all processors that
//! have fused multiply-add.

use std::array::from_fn;

/// Outputs in one panel of a packed matrix. 256 inputs of 32 outputs fit in the first cache.
const PANEL: usize = 32;

/// A panel's weights for one input, on cache lines of their own.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([f32; PANEL]);

/// A vector register. Only [`run`] names a type that needs more than the baseline processor.
pub trait Lanes: Copy {
    const WIDTH: usize;
    fn splat(value: f32) -> Self;
    fn load(values: &[f32]) -> Self;
    fn store(self, values: &mut [f32]);
    /// `self + a * b`.
    fn add_product(self, a: Self, b: Self) -> Self;
    /// Calls [`Matrix::tiles`] with a tile that fills this processor's registers.
    fn multiply(matrix: &Matrix, input: &[f32], output: &mut [f32]);
}

/// Work that is compiled once for each kind of processor. It must be `inline(always)` throughout.
pub trait Job {
    type Output;
    fn run<V: Lanes>(self) -> Self::Output;
}

#[derive(Clone, Copy)]
pub struct Portable([f32; 4]);

impl Lanes for Portable {
    const WIDTH: usize = 4;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([value; 4])
    }

    #[inline(always)]
    fn load(values: &[f32]) -> Self {
        Self(from_fn(|lane| values[lane]))
    }

    #[inline(always)]
    fn store(self, values: &mut [f32]) {
        values[..4].copy_from_slice(&self.0);
    }

    #[inline(always)]
    fn add_product(self, a: Self, b: Self) -> Self {
        // Without the instruction, a fused product is a slow library call.
        Self(from_fn(|lane| match cfg!(target_arch = "aarch64") {
            true => a.0[lane].mul_add(b.0[lane], self.0[lane]),
            false => a.0[lane] * b.0[lane] + self.0[lane],
        }))
    }

    fn multiply(matrix: &Matrix, input: &[f32], output: &mut [f32]) {
        matrix
            .tiles::<Self, 4, { if cfg!(target_arch = "aarch64") { 5 } else { 2 } }>(input, output);
    }
}

#[cfg(target_arch = "x86_64")]
macro_rules! x86_lanes {
    ($name:ident, $entry:ident, $features:literal, $register:ident, $width:literal, $rows:literal,
     $splat:ident, $load:ident, $store:ident, $fma:ident) => {
        #[derive(Clone, Copy)]
        struct $name(std::arch::x86_64::$register);

        #[target_feature(enable = $features)]
        fn $entry<J: Job>(job: J) -> J::Output {
            job.run::<$name>()
        }

        // SAFETY: the type is private and named only by the function above, which needs these
        // features. Slicing checks the length of what is loaded and stored.
        impl Lanes for $name {
            const WIDTH: usize = $width;

            #[inline(always)]
            fn splat(value: f32) -> Self {
                Self(unsafe { std::arch::x86_64::$splat(value) })
            }

            #[inline(always)]
            fn load(values: &[f32]) -> Self {
                Self(unsafe { std::arch::x86_64::$load(values[..$width].as_ptr()) })
            }

            #[inline(always)]
            fn store(self, values: &mut [f32]) {
                unsafe { std::arch::x86_64::$store(values[..$width].as_mut_ptr(), self.0) }
            }

            #[inline(always)]
            fn add_product(self, a: Self, b: Self) -> Self {
                Self(unsafe { std::arch::x86_64::$fma(a.0, b.0, self.0) })
            }

            #[inline(always)]
            fn multiply(matrix: &Matrix, input: &[f32], output: &mut [f32]) {
                #[target_feature(enable = $features)]
                #[inline(never)]
                fn apart(matrix: &Matrix, input: &[f32], output: &mut [f32]) {
                    matrix.tiles::<$name, 2, $rows>(input, output);
                }
                unsafe { apart(matrix, input, output) }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
x86_lanes!(Avx2, with_avx2, "avx2,fma", __m256, 8, 6,
    _mm256_set1_ps, _mm256_loadu_ps, _mm256_storeu_ps, _mm256_fmadd_ps);
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
x86_lanes!(Avx512, with_avx512, "avx512f", __m512, 16, 8,
    _mm512_set1_ps, _mm512_loadu_ps, _mm512_storeu_ps, _mm512_fmadd_ps);

/// Runs `job` with the widest vectors that this processor has.
pub fn run<J: Job>(job: J) -> J::Output {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        // SAFETY: the feature was just detected.
        return unsafe { with_avx512(job) };
    } else if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        // SAFETY: the features were just detected.
        return unsafe { with_avx2(job) };
    }
    job.run::<Portable>()
}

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
    #[inline(always)]
    fn tiles<V: Lanes, const VECTORS: usize, const ROWS: usize>(
        &self,
        input: &[f32],
        output: &mut [f32],
    ) {
        let (inputs, width) = (self.inputs, self.width());
        let rows = input.len() / inputs;
        for column in (0..width).step_by(VECTORS * V::WIDTH) {
            let panel = &self.lines[column / PANEL * inputs..][..inputs];
            let offset = column % PANEL;
            let mut row = 0;
            while row < rows {
                let (input, output) = (&input[row * inputs..], &mut output[row * width + column..]);
                row += match rows - row {
                    left if left >= ROWS => {
                        tile::<V, VECTORS, ROWS>(panel, offset, input, output, width)
                    }
                    1 => tile::<V, VECTORS, 1>(panel, offset, input, output, width),
                    _ => tile::<V, VECTORS, 2>(panel, offset, input, output, width),
                };
            }
        }
    }
}

/// Multiplies `ROWS` rows by the columns of `panel` from `offset`, in registers. Returns `ROWS`.
#[inline(always)]
#[expect(
    clippy::needless_range_loop,
    reason = "closures would lose the target's features"
)]
fn tile<V: Lanes, const VECTORS: usize, const ROWS: usize>(
    panel: &[Line],
    offset: usize,
    input: &[f32],
    output: &mut [f32],
    width: usize,
) -> usize {
    assert!(offset <= PANEL - VECTORS * V::WIDTH);
    let mut rows = [input; ROWS];
    let mut sums = [[V::splat(0.0); VECTORS]; ROWS];
    for row in 0..ROWS {
        rows[row] = &input[row * panel.len()..][..panel.len()];
        for vector in 0..VECTORS {
            sums[row][vector] = V::load(&output[row * width + vector * V::WIDTH..]);
        }
    }
    for step in 0..panel.len() {
        let mut weights = [V::splat(0.0); VECTORS];
        for vector in 0..VECTORS {
            weights[vector] = V::load(&panel[step].0[offset + vector * V::WIDTH..]);
        }
        for row in 0..ROWS {
            let value = V::splat(rows[row][step]);
            for vector in 0..VECTORS {
                sums[row][vector] = sums[row][vector].add_product(value, weights[vector]);
            }
        }
    }
    for row in 0..ROWS {
        for vector in 0..VECTORS {
            sums[row][vector].store(&mut output[row * width + vector * V::WIDTH..]);
        }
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

    #[derive(Clone, Copy)]
    struct Product<'a>(&'a Matrix, &'a [f32]);

    impl Job for Product<'_> {
        type Output = Vec<f32>;

        #[inline(always)]
        fn run<V: Lanes>(self) -> Vec<f32> {
            let mut output = vec![0.0; self.1.len() / self.0.inputs * self.0.width()];
            V::multiply(self.0, self.1, &mut output);
            output
        }
    }

    #[test]
    fn every_kernel_gives_the_plain_product() {
        let numbers = |count| (0..count).map(|n| (n as f32).sin()).collect::<Vec<_>>();
        let (inputs, outputs) = (7, 41);
        let weights = numbers(inputs * outputs);
        let matrix = Matrix::new(&weights, inputs);
        for rows in 0..20 {
            let input = numbers(rows * inputs);
            let job = Product(&matrix, &input);
            let (best, portable) = (run(job), job.run::<Portable>());
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
                assert_eq!(best, unsafe { with_avx2(job) });
            }
            for (row, input) in input.chunks(inputs).enumerate() {
                for (column, weights) in weights.chunks(inputs).enumerate() {
                    let plain: f32 = input.iter().zip(weights).map(|(a, b)| a * b).sum();
                    let place = row * matrix.width() + column;
                    assert!((best[place] - plain).abs() < 1e-5);
                    assert!((portable[place] - plain).abs() < 1e-5);
                }
            }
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
