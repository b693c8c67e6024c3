//! Adaptive Gauss–Kronrod integration of several integrands on shared nodes, without allocation.

/// The non-negative nodes of the 15-point Kronrod rule: position, its weight, and the 7-point Gauss weight.
const RULE: [(f64, f64, f64); 8] = [
    (0.0, 0.209_482_141_084_727_83, 0.417_959_183_673_469_4),
    (0.207_784_955_007_898_47, 0.204_432_940_075_298_9, 0.0),
    (0.405_845_151_377_397_2, 0.190_350_578_064_785_4, 0.381_830_050_505_118_9),
    (0.586_087_235_467_691_1, 0.169_004_726_639_267_9, 0.0),
    (0.741_531_185_599_394_4, 0.140_653_259_715_525_92, 0.279_705_391_489_276_67),
    (0.864_864_423_359_769_1, 0.104_790_010_322_250_18, 0.0),
    (0.949_107_912_342_758_5, 0.063_092_092_629_978_55, 0.129_484_966_168_869_7),
    (0.991_455_371_120_812_6, 0.022_935_322_010_529_225, 0.0),
];
const MOST_HALVINGS: u32 = 12;

/// The largest accepted gap between the two rules on a panel, judged on the first integrand.
/// The Kronrod value that is kept is usually far closer than that.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    pub absolute: f64,
    /// A share of the whole integral. Meeting either bound is enough.
    pub relative: f64,
}

pub(crate) fn integrate<const N: usize>(
    f: impl Fn(f64) -> [f64; N],
    from: f64,
    to: f64,
    tolerance: Tolerance,
) -> [f64; N] {
    if to <= from {
        return [0.0; N];
    }
    refine(&f, from, to, panel(&f, from, to), tolerance, MOST_HALVINGS)
}

/// The integral of `f` from 0 to `length`, which may be infinite, where `f` varies over about `width`.
pub(crate) fn integrate_outward(f: impl Fn(f64) -> f64, length: f64, width: f64) -> f64 {
    let stretch = 2.0 * width;
    let end = if length.is_finite() { length / (length + stretch) } else { 1.0 };
    let mapped = |u: f64| [f(stretch * u / (1.0 - u)) * stretch / (1.0 - u).powi(2)];
    integrate(mapped, 0.0, end.min(1.0 - 1e-12), Tolerance { absolute: 2e-5 * width, relative: 0.0 })[0]
}

fn refine<const N: usize>(
    f: &impl Fn(f64) -> [f64; N],
    from: f64,
    to: f64,
    (value, gap): ([f64; N], f64),
    tolerance: Tolerance,
    halvings_left: u32,
) -> [f64; N] {
    // A finer panel may find a peak that the coarser one missed, and so learn that the whole is larger.
    let absolute = tolerance.absolute.max(tolerance.relative * value[0].abs());
    if gap <= absolute || gap.is_nan() || halvings_left == 0 {
        return value;
    }
    let middle = 0.5 * (from + to);
    let [left, right] = [(from, middle), (middle, to)].map(|(a, b)| {
        refine(f, a, b, panel(f, a, b), Tolerance { absolute, ..tolerance }, halvings_left - 1)
    });
    std::array::from_fn(|i| left[i] + right[i])
}

fn panel<const N: usize>(f: &impl Fn(f64) -> [f64; N], from: f64, to: f64) -> ([f64; N], f64) {
    let (middle, half) = (0.5 * (from + to), 0.5 * (to - from));
    let (mut kronrod, mut gauss) = ([0.0; N], 0.0);
    for (position, kronrod_weight, gauss_weight) in RULE {
        let sides: &[f64] = if position == 0.0 { &[0.0] } else { &[-1.0, 1.0] };
        for side in sides {
            let values = f(middle + side * half * position);
            gauss += half * gauss_weight * values[0];
            for (sum, value) in kronrod.iter_mut().zip(values) {
                *sum += half * kronrod_weight * value;
            }
        }
    }
    (kronrod, (kronrod[0] - gauss).abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_panel_is_exact_for_high_degrees() {
        let (value, gap) = panel(&|x: f64| [x.powi(12), x.powi(22)], -1.0, 1.0);
        assert!((value[0] - 2.0 / 13.0).abs() < 1e-15 && (value[1] - 2.0 / 23.0).abs() < 1e-15);
        assert!(gap < 1e-15);
    }

    #[test]
    fn half_lines_match_closed_forms() {
        let heavy = integrate_outward(|t| 1.0 / (1.0 + t * t), f64::INFINITY, 1.0);
        assert!((heavy - std::f64::consts::FRAC_PI_2).abs() < 1e-7);
        assert!((integrate_outward(|t| (-t).exp(), 3.0, 1.0) - (1.0 - (-3.0f64).exp())).abs() < 1e-9);
    }
}
