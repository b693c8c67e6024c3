//! What the numerical tests share: comparisons, differences, and samplers that owe nothing to `law`.

use std::f64::consts::PI;

use super::Stream;

/// Asserts that two numbers differ by at most a tolerance. NaN fails.
macro_rules! assert_near {
    ($found:expr, $expected:expr, $tolerance:expr $(, $($context:tt)*)?) => {{
        let (found, expected, tolerance): (f64, f64, f64) = ($found, $expected, $tolerance);
        assert!(
            found == expected || (found - expected).abs() <= tolerance && tolerance.is_finite(),
            "{} is {found}, not {expected} ± {tolerance:.1e} {}",
            stringify!($found),
            format_args!("{}", [$(format!($($context)*),)? String::new()].concat()),
        );
    }};
}
pub(crate) use assert_near;

/// The slope of `f` at `x`, by a central difference.
pub(crate) fn slope(mut f: impl FnMut(f64) -> f64, x: f64, step: f64) -> f64 {
    (f(x + step) - f(x - step)) / (2.0 * step)
}

/// Asserts that the share of `draws` at or below `value` is `level`, to within 4.5 standard errors.
#[track_caller]
pub(crate) fn assert_share_below(draws: &[f64], value: f64, level: f64, context: &str) {
    let count = draws.len() as f64;
    let share = draws.iter().filter(|&&draw| draw <= value).count() as f64 / count;
    let tolerance = 4.5 * (level * (1.0 - level) / count).sqrt() + 2.0 / count;
    assert_near!(share, level, tolerance, "at {value} for {context}");
}

/// By Box and Muller's method.
pub(crate) fn draw_gaussian(stream: &mut Stream) -> f64 {
    (-2.0 * stream.uniform().ln()).sqrt() * (2.0 * PI * stream.uniform()).cos()
}

pub(crate) fn draw_cauchy(stream: &mut Stream) -> f64 {
    (PI * (stream.uniform() - 0.5)).tan()
}

pub(crate) fn draw_laplace(stream: &mut Stream) -> f64 {
    (stream.uniform() / stream.uniform()).ln()
}

/// By Bailey's polar method.
pub(crate) fn draw_student_t(stream: &mut Stream, freedom: f64) -> f64 {
    (freedom * (stream.uniform().powf(-2.0 / freedom) - 1.0)).sqrt() * (2.0 * PI * stream.uniform()).cos()
}

/// A position, with the given chances.
pub(crate) fn draw_index(stream: &mut Stream, chances: impl IntoIterator<Item = f64>) -> usize {
    let (level, mut reached, mut index) = (stream.uniform(), 0.0, 0);
    for (position, chance) in chances.into_iter().enumerate() {
        if reached < level {
            index = position;
        }
        reached += chance;
    }
    index
}
