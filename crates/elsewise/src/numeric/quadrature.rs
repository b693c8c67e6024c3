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
const THREE_POINTS: [(f64, f64, f64); 2] = [(0.0, 0.0, 8.0 / 9.0), (0.774_596_669_241_483_4, 0.0, 5.0 / 9.0)];
const MOST_HALVINGS: u32 = 12;
const WIDTHS_OF_A_BODY: f64 = 9.0;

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

/// How hard [`integrate_outward`] works.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// The body of the tail starts in this many.
    pub panels: u32,
    /// The [`Tolerance`], in widths.
    pub gap: f64,
}

/// The integral from 0 to `length`, which may be infinite, of a tail `f` that falls over about `width`.
pub(crate) fn integrate_outward(f: impl Fn(f64) -> f64, length: f64, width: f64, effort: Effort) -> f64 {
    let stretch = 3.0 * width;
    let place = |distance: f64| (1.0 - stretch / (distance + stretch)).min(1.0 - 1e-12);
    let mapped = |u: f64| [f(stretch * u / (1.0 - u)) * stretch / (1.0 - u).powi(2)];
    let tolerance = Tolerance { absolute: effort.gap * width, relative: 0.0 };
    let between = |from: f64, to: f64| integrate(mapped, from, to, tolerance)[0];
    let far = WIDTHS_OF_A_BODY * width;
    let edge = |panel: u32| place(length.min(far)) * f64::from(panel) / f64::from(effort.panels);
    let body: f64 = (0..effort.panels).map(|panel| between(edge(panel), edge(panel + 1))).sum();
    if length <= far {
        return body;
    }
    let heights = [0.8 * far, far].map(|distance| (distance, f(distance)));
    body + small_rest(heights, [far, length], width).unwrap_or_else(|| between(place(far), place(length)))
}

/// The integral of a tail over a span, if that is so small against its `width` that the tail may be taken to go on
/// falling like a power. `heights` has two distances just before the span, each with the tail's height.
pub(crate) fn small_rest(heights: [(f64, f64); 2], [from, to]: [f64; 2], width: f64) -> Option<f64> {
    let [(near, near_height), (far, height)] = heights;
    if height * far < 1e-7 * width || to <= from {
        return Some(0.0);
    }
    let power = (height * far < 1e-3 * width && near > 0.0)
        .then(|| (near_height / height).ln() / (far / near).ln())?;
    let rest = height * far * ((from / far).powf(1.0 - power) - (to / far).powf(1.0 - power)) / (power - 1.0);
    (power > 2.0 && rest < 1.5e-4 * width).then_some(rest)
}

/// Nodes and weights for a function on an interval that is smooth over `smoothness`. They are good to about six digits.
pub(crate) fn gauss_nodes(from: f64, to: f64, smoothness: f64) -> impl Iterator<Item = (f64, f64)> {
    let lengths = (to - from) / smoothness;
    let (rule, panels) =
        if lengths < 0.8 { (&THREE_POINTS[..], 1.0) } else { (&RULE[..], (lengths / 3.5).ceil()) };
    let half = 0.5 * (to - from) / panels;
    (0..panels as u32).flat_map(move |panel| {
        let middle = from + f64::from(2 * panel + 1) * half;
        rule.iter().filter(|node| node.2 > 0.0).flat_map(move |&(position, _, weight)| {
            let sides = [1.0, -1.0].into_iter().take(if position == 0.0 { 1 } else { 2 });
            sides.map(move |side| (middle + side * half * position, half * weight))
        })
    })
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
        for effort in [1, 3].map(|panels| Effort { panels, gap: 2e-5 }) {
            let heavy = integrate_outward(|t| 1.0 / (1.0 + t * t), f64::INFINITY, 1.0, effort);
            assert!((heavy - std::f64::consts::FRAC_PI_2).abs() < 1e-7);
            assert!(
                (integrate_outward(|t| (-t).exp(), 3.0, 1.0, effort) - (1.0 - (-3.0f64).exp())).abs() < 1e-9
            );
        }
    }
}
