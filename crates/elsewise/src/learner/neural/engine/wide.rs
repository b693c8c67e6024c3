//! Several vectors that take each step of a formula together.
//!
//! One vector alone waits on the latency of every step, since a long formula fills the processor's queue
//! before the next vector gets in.

use std::ops::{Add, Div, Mul, Sub};

use pulp::Simd;

#[derive(Clone, Copy)]
pub(super) struct Wide<S: Simd, const N: usize> {
    pub simd: S,
    pub parts: [S::f32s; N],
}

/// A plain loop, since a closure might be compiled without the caller's instruction set.
macro_rules! each {
    ($wide:ident, |$simd:ident, $i:ident| $part:expr) => {{
        let Wide { simd: $simd, mut parts } = $wide;
        for ($i, part) in parts.iter_mut().enumerate() {
            *part = $part;
        }
        Wide { simd: $simd, parts }
    }};
}

impl<S: Simd, const N: usize> Wide<S, N> {
    #[inline(always)]
    pub(super) fn constant(self, value: f32) -> Self {
        Self { simd: self.simd, parts: [self.simd.splat_f32s(value); N] }
    }

    /// `self · factor + addend`, rounded once where the processor can.
    #[inline(always)]
    pub(super) fn mul_add(self, factor: Self, addend: Self) -> Self {
        each!(self, |simd, i| simd.mul_add_e_f32s(self.parts[i], factor.parts[i], addend.parts[i]))
    }

    /// The coefficients start with the constant.
    #[inline(always)]
    pub(super) fn polynomial<const TERMS: usize>(self, coefficients: [f32; TERMS]) -> Self {
        let mut sum = self.constant(coefficients[TERMS - 1]);
        for k in (0..TERMS - 1).rev() {
            sum = sum.mul_add(self, self.constant(coefficients[k]));
        }
        sum
    }

    #[inline(always)]
    pub(super) fn abs(self) -> Self {
        each!(self, |simd, i| simd.abs_f32s(self.parts[i]))
    }

    #[inline(always)]
    pub(super) fn sqrt(self) -> Self {
        each!(self, |simd, i| simd.sqrt_f32s(self.parts[i]))
    }

    /// `below` in the lanes where `self < limit`, and `otherwise` in the others, NaN among them.
    #[inline(always)]
    pub(super) fn if_below(self, limit: f32, below: Self, otherwise: Self) -> Self {
        each!(self, |simd, i| {
            let is_below = simd.less_than_f32s(self.parts[i], simd.splat_f32s(limit));
            simd.select_f32s(is_below, below.parts[i], otherwise.parts[i])
        })
    }

    /// The number whose exponent is this one's lowest bits.
    #[inline(always)]
    pub(super) fn low_bits_as_exponent(self) -> Self {
        each!(self, |simd, i| {
            let bits = simd.transmute_u32s_f32s(self.parts[i]);
            simd.transmute_f32s_u32s(simd.wrapping_dyn_shl_u32s(bits, simd.splat_u32s(23)))
        })
    }
}

macro_rules! operators {
    ($($operator:ident, $method:ident, $instruction:ident;)*) => {$(
        impl<S: Simd, const N: usize> $operator for Wide<S, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                each!(self, |simd, i| simd.$instruction(self.parts[i], other.parts[i]))
            }
        }

        impl<S: Simd, const N: usize> $operator<Wide<S, N>> for f32 {
            type Output = Wide<S, N>;

            #[inline(always)]
            fn $method(self, other: Wide<S, N>) -> Wide<S, N> {
                other.constant(self).$method(other)
            }
        }
    )*};
}

operators! {
    Add, add, add_f32s;
    Sub, sub, sub_f32s;
    Mul, mul, mul_f32s;
    Div, div, div_f32s;
}
