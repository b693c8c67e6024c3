//! Element-wise functions with their slopes, free of branches and library calls so that they vectorise.

use std::f32::consts::{FRAC_1_PI, LN_2, LOG2_E, PI};

use pulp::{Arch, Simd, WithSimd};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Function {
    /// x Φ(x).
    Gelu,
    Softplus,
    Sigmoid,
    Sine,
    Abs,
    /// The square root, kept off zero where its slope is infinite.
    Root,
}

/// Adding this to a small f32 rounds it to an integer, which then sits in the low bits.
const ROUNDER: f32 = 12_582_912.0;

impl Function {
    /// Replaces each value by its image, and writes the slope there.
    pub(super) fn apply(self, arch: Arch, values: &mut [f32], slopes: &mut [f32]) {
        let kernel = match self {
            Self::Gelu => apply_gelu,
            Self::Softplus => apply_softplus,
            Self::Sigmoid => apply_sigmoid,
            Self::Sine => apply_sine,
            Self::Abs => apply_abs,
            Self::Root => apply_root,
        };
        kernel(arch, values, slopes);
    }
}

/// One named loop for each function, so that a profile and the check of vector code can tell them apart.
macro_rules! kernels {
    ($($kernel:ident = $function:ident),*) => {$(
        #[inline(never)]
        fn $kernel(arch: Arch, values: &mut [f32], slopes: &mut [f32]) {
            struct Loop<'a>(&'a mut [f32], &'a mut [f32]);

            impl WithSimd for Loop<'_> {
                type Output = ();

                #[inline(always)]
                fn with_simd<S: Simd>(self, _: S) {
                    for (value, slope) in self.0.iter_mut().zip(self.1) {
                        (*value, *slope) = $function(*value);
                    }
                }
            }
            arch.dispatch(Loop(values, slopes));
        }
    )*};
}

kernels!(
    apply_gelu = gelu,
    apply_softplus = softplus,
    apply_sigmoid = sigmoid,
    apply_sine = sine,
    apply_abs = abs,
    apply_root = root
);

#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut sum = coefficients[N - 1];
    for k in (0..N - 1).rev() {
        sum = sum * x + coefficients[k];
    }
    sum
}

/// eˣ for x ≤ 0. It levels off at e⁻⁴⁰, so that no product of it is a slow subnormal number.
#[inline(always)]
fn decay(x: f32) -> f32 {
    let x = if x < -40.0 { -40.0 } else { x };
    let rounded = x * LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * LN_2;
    let power_of_two = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    power_of_two * polynomial(rest, [1.0, 1.0, 0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0])
}

/// Φ comes from Abramowitz and Stegun 26.2.17, which shares its exponential with the slope.
#[inline(always)]
fn gelu(x: f32) -> (f32, f32) {
    let density = 0.398_942_3 * decay(-0.5 * x * x);
    let t = 1.0 / (1.0 + 0.231_641_9 * x.abs());
    let tail =
        density * t * polynomial(t, [0.319_381_53, -0.356_563_78, 1.781_477_9, -1.821_256, 1.330_274_5]);
    let cdf = if x < 0.0 { tail } else { 1.0 - tail };
    (x * cdf, cdf + x * density)
}

#[inline(always)]
fn softplus(x: f32) -> (f32, f32) {
    let small = decay(-x.abs());
    // ln(1 + e) = 2 atanh(e / (2 + e)).
    let s = small / (2.0 + small);
    let log = s * polynomial(s * s, [2.0, 2.0 / 3.0, 0.4, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0, 2.0 / 13.0]);
    (if x < 0.0 { log } else { x + log }, sigmoid(x).0)
}

#[inline(always)]
fn sigmoid(x: f32) -> (f32, f32) {
    let small = decay(-x.abs());
    let larger = 1.0 / (1.0 + small);
    (if x < 0.0 { small * larger } else { larger }, small * larger * larger)
}

#[inline(always)]
fn sine(x: f32) -> (f32, f32) {
    let turns = 0.5 * FRAC_1_PI * x;
    let half = PI * (turns - ((turns + ROUNDER) - ROUNDER));
    let square = half * half;
    let sin = half
        * polynomial(
            square,
            [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0],
        );
    let cos = polynomial(square, [1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0]);
    (2.0 * sin * cos, 1.0 - 2.0 * sin * sin)
}

#[inline(always)]
fn abs(x: f32) -> (f32, f32) {
    (x.abs(), 1.0f32.copysign(x))
}

#[inline(always)]
fn root(x: f32) -> (f32, f32) {
    let root = (x + 1e-12).sqrt();
    (root, 0.5 / root)
}
