//! Fixed functions of one input column. A column holds a standardised number or a code; NaN is a blank.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Feature {
    /// The number itself; zero, the average, where it is blank.
    Value {
        column: usize,
    },
    /// The number, bent so that it stays within ±`limit`.
    Squashed {
        column: usize,
        limit: f32,
    },
    Blank {
        column: usize,
    },
    /// Rises linearly from −½ at `from` to ½ at `to`.
    Ramp {
        column: usize,
        from: f32,
        to: f32,
    },
    /// Like a ramp, but smooth everywhere.
    Step {
        column: usize,
        from: f32,
        to: f32,
    },
    /// One where the column equals `value`, less `offset`; zero where it is blank.
    Equals {
        column: usize,
        value: f32,
        offset: f32,
    },
}

impl Feature {
    pub(super) fn column(self) -> usize {
        match self {
            Self::Value { column }
            | Self::Squashed { column, .. }
            | Self::Blank { column }
            | Self::Ramp { column, .. }
            | Self::Step { column, .. }
            | Self::Equals { column, .. } => column,
        }
    }

    #[inline(always)]
    pub(super) fn write(self, columns: &[f32], output: &mut [f32]) {
        match self {
            Self::Value { column } => fill(columns, column, output, or_zero),
            Self::Squashed { column, limit } => {
                fill(columns, column, output, |x| limit * sigmoid_like(or_zero(x) / limit))
            }
            Self::Blank { column } => fill(columns, column, output, |x| if x.is_nan() { 1.0 } else { 0.0 }),
            Self::Ramp { column, from, to } => {
                let rate = 1.0 / (to - from);
                fill(columns, column, output, |x| ((or_zero(x) - from) * rate).clamp(0.0, 1.0) - 0.5)
            }
            Self::Step { column, from, to } => {
                let (middle, rate) = (0.5 * (from + to), 1.0 / (to - from));
                fill(columns, column, output, |x| 0.5 * sigmoid_like((or_zero(x) - middle) * rate))
            }
            Self::Equals { column, value, offset } => fill(columns, column, output, |x| {
                if x.is_nan() { 0.0 } else { (if x == value { 1.0 } else { 0.0 }) - offset }
            }),
        }
    }
}

#[inline(always)]
fn fill(columns: &[f32], column: usize, output: &mut [f32], f: impl Fn(f32) -> f32) {
    let input = &columns[column * output.len()..];
    for (out, &x) in output.iter_mut().zip(input) {
        *out = f(x);
    }
}

#[inline(always)]
fn or_zero(x: f32) -> f32 {
    if x.is_nan() { 0.0 } else { x }
}

#[inline(always)]
fn sigmoid_like(x: f32) -> f32 {
    x / (1.0 + x * x).sqrt()
}
