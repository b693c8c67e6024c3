//! Newton's method, kept safe by a bracket.

/// The root of an increasing function that returns its value and slope. Values should be of order one
/// at a distance of about `width` from the root.
pub(crate) fn solve_increasing(f: impl Fn(f64) -> (f64, f64), start: f64, width: f64) -> f64 {
    // The last Newton step is still taken, which squares this error.
    const CLOSE: f64 = 1e-5;
    let (mut below, mut above) = (f64::NEG_INFINITY, f64::INFINITY);
    let (mut x, mut stride, mut last_step) = (start, 4.0 * width, f64::INFINITY);
    for _ in 0..400 {
        let (value, slope) = f(x);
        if value == 0.0 || value.is_nan() {
            break;
        }
        *(if value < 0.0 { &mut below } else { &mut above }) = x;
        let newton = x - value / slope;
        let inside = below < newton && newton < above;
        if value.abs() < CLOSE && inside && (newton - x).abs() < 1e-3 * (width + x.abs()) {
            return newton;
        }
        let next = if below.is_finite() && above.is_finite() {
            if inside && (newton - x).abs() < 0.75 * last_step { newton } else { 0.5 * (below + above) }
        } else {
            stride *= 8.0;
            if inside { newton.clamp(x - stride, x + stride) } else { x - value.signum() * stride / 8.0 }
        };
        last_step = (next - x).abs();
        if !next.is_finite() || last_step <= 1e-13 * (width + x.abs()) {
            break;
        }
        x = next;
    }
    x
}
