//! Element-wise functions with their slopes, free of branches and library calls so that they vectorise.

use std::f32::consts::{FRAC_1_PI, LN_2, LOG2_E, PI};

use pulp::{Arch, Simd, WithSimd};

use super::wide::Wide;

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
    /// Replaces each value by its image, and writes the slope there. The values fill whole vectors.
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
                fn with_simd<S: Simd>(self, simd: S) {
                    assert!(self.0.len().is_multiple_of(S::F32_LANES));
                    let (values, last_values) = S::as_mut_simd_f32s(self.0).0.as_chunks_mut::<4>();
                    let (slopes, last_slopes) = S::as_mut_simd_f32s(self.1).0.as_chunks_mut::<4>();
                    for (value, slope) in values.iter_mut().zip(slopes) {
                        let (image, derivative) = $function(Wide { simd, parts: *value });
                        (*value, *slope) = (image.parts, derivative.parts);
                    }
                    for (value, slope) in last_values.iter_mut().zip(last_slopes) {
                        let (image, derivative) = $function(Wide { simd, parts: [*value] });
                        ([*value], [*slope]) = (image.parts, derivative.parts);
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

/// A function's value and its slope.
type Both<S, const N: usize> = (Wide<S, N>, Wide<S, N>);

/// eˣ for x ≤ 0. It levels off at e⁻⁴⁰, so that no product of it is a slow subnormal number.
#[inline(always)]
fn decay<S: Simd, const N: usize>(x: Wide<S, N>) -> Wide<S, N> {
    const BIASED_ROUNDER: f32 = ROUNDER + 127.0;
    let x = x.if_below(-40.0, x.constant(-40.0), x);
    let rounded = x.polynomial([BIASED_ROUNDER, LOG2_E]);
    let rest = (BIASED_ROUNDER - rounded).mul_add(x.constant(LN_2), x);
    rounded.low_bits_as_exponent()
        * rest.polynomial([1.0, 1.0, 0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0])
}

/// Φ comes from Abramowitz and Stegun 26.2.17, which shares its exponential with the slope.
#[inline(always)]
fn gelu<S: Simd, const N: usize>(x: Wide<S, N>) -> Both<S, N> {
    const LN_SQRT_2PI: f32 = 0.918_938_5;
    let t = 1.0 / x.abs().polynomial([1.0, 0.231_641_9]);
    let mills_ratio = t * t.polynomial([0.319_381_53, -0.356_563_78, 1.781_477_9, -1.821_256, 1.330_274_5]);
    let density = decay((x * x).polynomial([-LN_SQRT_2PI, -0.5]));
    let tail = density * mills_ratio;
    let cdf = x.if_below(0.0, tail, 1.0 - tail);
    (x * cdf, x.mul_add(density, cdf))
}

#[inline(always)]
fn softplus<S: Simd, const N: usize>(x: Wide<S, N>) -> Both<S, N> {
    let small = decay(0.0 - x.abs());
    // ln(1 + e) = 2 atanh(e / (2 + e)).
    let s = small / (2.0 + small);
    let log = s * (s * s).polynomial([2.0, 2.0 / 3.0, 0.4, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0, 2.0 / 13.0]);
    (x.if_below(0.0, log, x + log), sigmoid(x).0)
}

#[inline(always)]
fn sigmoid<S: Simd, const N: usize>(x: Wide<S, N>) -> Both<S, N> {
    let small = decay(0.0 - x.abs());
    let larger = 1.0 / (1.0 + small);
    (x.if_below(0.0, small * larger, larger), small * larger * larger)
}

#[inline(always)]
fn sine<S: Simd, const N: usize>(x: Wide<S, N>) -> Both<S, N> {
    let turns = 0.5 * FRAC_1_PI * x;
    let half = PI * (turns + (ROUNDER - (ROUNDER + turns)));
    let square = half * half;
    let sin = half
        * square.polynomial([
            1.0,
            -1.0 / 6.0,
            1.0 / 120.0,
            -1.0 / 5040.0,
            1.0 / 362_880.0,
            -1.0 / 39_916_800.0,
        ]);
    let cos = square.polynomial([1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0]);
    (2.0 * sin * cos, 1.0 - 2.0 * sin * sin)
}

#[inline(always)]
fn abs<S: Simd, const N: usize>(x: Wide<S, N>) -> Both<S, N> {
    (x.abs(), x.if_below(0.0, x.constant(-1.0), x.constant(1.0)))
}

#[inline(always)]
fn root<S: Simd, const N: usize>(x: Wide<S, N>) -> Both<S, N> {
    let root = (1e-12 + x).sqrt();
    (root, 0.5 / root)
}
