//! The regression's functions of the action, and the shapes that their coefficients may be expected to have.
//!
//! A dose's curve is given by its values at many knots, with straight lines between. A prior makes it a smoothing
//! spline on some scale of the dose: the dose itself, or a logarithm or hyperbola that stretches one end, where a curve that
//! saturates or falls like a power is nearly straight.

use std::f64::consts::PI;

use nalgebra::{DMatrix, DVector};

use super::case::Case;
use super::controls::Modifiers;
use super::smoothing::Prior;
use crate::nuisance::Question;
use crate::numeric::summary::{quantile, robust_centre_and_spread, sorted};

const KNOTS: (f64, f64) = (10.0, 48.0);
const EVEN_KNOTS: usize = 8;
/// Beyond the doses, in their ranges. The curve may bend there too, which widens an extrapolation's interval.
const OUTER_KNOTS: [f64; 3] = [0.1, 0.3, 1.0];
/// A dose that one row in this many got may lie off the curve.
const HEAP: usize = 10;
/// The poles of the scales: their distances below the least dose, or if negative above the greatest, in its range.
const POLES_OF_LOGARITHMS: [f64; 6] = [1.2, 0.3, 0.08, 0.02, 0.005, -0.08];
const POLES_OF_HYPERBOLAS: [f64; 7] = [0.8, 0.32, 0.13, 0.05, 0.02, -0.8, -0.2];

/// A scale of the dose on which its curve may be nearly straight.
#[derive(Clone, Copy)]
enum Scale {
    Plain,
    Logarithm(f64),
    /// That of the Emax model.
    Hyperbola(f64),
}

struct Dose {
    knots: Vec<f64>,
    heaps: Vec<f64>,
    /// A sample of the doses, sorted.
    sample: Vec<f64>,
    centre: f64,
    spread: f64,
}

enum Kind {
    Treatments(Vec<f64>),
    Dose(Dose),
}

pub(super) struct Terms {
    /// Each changed column's position among the actions.
    columns: Vec<(usize, Kind)>,
    has_modifiers: bool,
}

impl Dose {
    fn new(doses: Vec<f64>, doses_in_all: usize) -> Option<Self> {
        let doses = sorted(doses);
        let (least, greatest) = (doses[0], doses[doses.len() - 1]);
        let count =
            (4.0 * (doses.len() as f64).cbrt() / doses_in_all as f64).clamp(KNOTS.0, KNOTS.1) as usize;
        let runs = || doses.chunk_by(|a, b| a == b);
        // They crowd towards the ends, where curves are steep.
        let at_quantile = |knot: usize| quantile(&doses, 0.5 - 0.5 * (PI * knot as f64 / count as f64).cos());
        let mut knots: Vec<f64> = if runs().count() <= count {
            runs().map(|run| run[0]).collect()
        } else {
            (0..=count).map(at_quantile).collect()
        };
        let range = Some(greatest - least).filter(|range| *range > 0.0)?;
        knots.extend((1..EVEN_KNOTS).map(|knot| least + range * knot as f64 / EVEN_KNOTS as f64));
        knots.extend(
            OUTER_KNOTS.iter().flat_map(|beyond| [least - beyond * range, greatest + beyond * range]),
        );
        let (mut knots, (centre, spread)) = (sorted(knots), robust_centre_and_spread(&doses));
        knots.dedup_by(|next, last| *next - *last < 1e-6 * spread);
        let is_heap = |run: &&[f64]| HEAP * run.len() >= doses.len() && runs().count() > count;
        Some(Self {
            heaps: runs().filter(is_heap).map(|run| run[0]).collect(),
            sample: (0..=100).map(|level| quantile(&doses, f64::from(level) / 100.0)).collect(),
            knots,
            centre,
            spread,
        })
    }

    fn write(&self, dose: f64, terms: &mut Vec<f64>) {
        let (knots, start) = (&self.knots, terms.len());
        let above = knots.partition_point(|&knot| knot < dose).clamp(1, knots.len() - 1);
        let along = (dose - knots[above - 1]) / (knots[above] - knots[above - 1]);
        terms.resize(start + knots.len(), 0.0);
        (terms[start + above - 1], terms[start + above]) = (1.0 - along, along);
        terms.extend(self.heaps.iter().map(|&heap| f64::from(dose == heap)));
    }

    /// The knots on a standardised scale. It goes on straight beyond the doses.
    fn scaled_knots(&self, scale: Scale) -> Vec<f64> {
        let (least, greatest) = (self.sample[0], self.sample[100]);
        let range = (greatest - least).min(4.0 * self.spread);
        let scaled = |dose: f64| {
            let (Scale::Logarithm(pole) | Scale::Hyperbola(pole)) = scale else {
                return (dose - self.centre) / self.spread;
            };
            let inside = dose.clamp(least, greatest);
            let distance = if pole > 0.0 { inside - least } else { greatest - inside } + pole.abs() * range;
            let distance = distance / range;
            let (value, slope) = match scale {
                Scale::Logarithm(_) => (distance.ln(), distance.recip()),
                _ => (-distance.recip(), distance.powi(-2)),
            };
            pole.signum() * value + slope * (dose - inside) / range
        };
        let (centre, spread) =
            robust_centre_and_spread(&self.sample.iter().map(|&dose| scaled(dose)).collect::<Vec<_>>());
        self.knots.iter().map(|&knot| (scaled(knot) - centre) / spread).collect()
    }

    /// The straight line and the heaps, which are free, and then the bends of an integrated Wiener process.
    fn shapes(&self, scale: Scale) -> [Vec<Vec<f64>>; 2] {
        let (at, width) = (self.scaled_knots(scale), self.knots.len() + self.heaps.len());
        let padded = |values: Vec<f64>| [values, vec![0.0; self.heaps.len()]].concat();
        let heap = |heap: usize| (0..width).map(|term| f64::from(term == at.len() + heap)).collect();
        let bend = |knot: usize| {
            let (size, outward) = ((0.5 * (at[knot + 1] - at[knot - 1])).sqrt(), at[knot].signum());
            padded(at.iter().map(|value| size * (outward * (value - at[knot])).max(0.0)).collect())
        };
        [
            [padded(at.clone())].into_iter().chain((0..self.heaps.len()).map(heap)).collect(),
            (1..at.len() - 1).map(bend).collect(),
        ]
    }
}

impl Kind {
    fn width(&self) -> usize {
        match self {
            Self::Treatments(others) => others.len(),
            Self::Dose(dose) => dose.knots.len() + dose.heaps.len(),
        }
    }

    /// A few terms that are crossed with modifiers and with other columns. Of a dose, the line and a parabola.
    fn rough(&self, value: f64) -> Vec<f64> {
        match self {
            Self::Treatments(others) => others.iter().map(|&other| f64::from(value == other)).collect(),
            Self::Dose(dose) => {
                let standard = ((value - dose.centre) / dose.spread).clamp(-6.0, 6.0);
                vec![standard, 0.25 * standard * standard]
            }
        }
    }

    fn is_free(&self, rough_term: usize) -> bool {
        rough_term == 0 || matches!(self, Self::Treatments(_))
    }
}

impl Terms {
    /// None if a dose does not vary among the cases.
    pub(super) fn new(question: &Question, cases: &[Case], has_modifiers: bool) -> Option<Self> {
        let changed = &question.cells.columns;
        let is_a_dose = |at: usize| {
            let (column, action) = &changed[at];
            let is_seen = |value| action.classes.contains(&value);
            !action.discrete
                || question
                    .changes
                    .iter()
                    .any(|change| !change.keeps(*column) && !change.fixed(*column).is_some_and(is_seen))
        };
        let doses = (0..changed.len()).filter(|&at| is_a_dose(at)).count();
        let kind = |at: usize| {
            let (column, action) = &changed[at];
            let values = || cases.iter().map(|case| case.row.action[*column]).collect();
            Some((
                *column,
                if is_a_dose(at) {
                    Kind::Dose(Dose::new(values(), doses)?)
                } else {
                    Kind::Treatments(action.classes[1..].to_vec())
                },
            ))
        };
        Some(Self { columns: (0..changed.len()).map(kind).collect::<Option<_>>()?, has_modifiers })
    }

    /// Each column's own terms, the same times the noise, and then the crossed terms.
    pub(super) fn at(&self, action: &[f64], modifiers: &Modifiers) -> DVector<f64> {
        let mut terms = Vec::new();
        for (column, kind) in &self.columns {
            match kind {
                Kind::Treatments(_) => terms.extend(kind.rough(action[*column])),
                Kind::Dose(dose) => dose.write(action[*column], &mut terms),
            }
        }
        if self.has_modifiers {
            terms.extend(terms.clone().iter().map(|term| term * modifiers.noise));
        }
        self.crossed(action, modifiers, |value, _| terms.push(value));
        terms.into()
    }

    /// Visits each crossed term, with whether it is free of the prior's smoothing.
    fn crossed(&self, action: &[f64], modifiers: &Modifiers, mut visit: impl FnMut(f64, bool)) {
        for (at, (column, kind)) in self.columns.iter().enumerate() {
            for (term, value) in kind.rough(action[*column]).into_iter().enumerate() {
                for modifier in modifiers.others.iter().filter(|_| self.has_modifiers) {
                    visit(value * modifier, kind.is_free(term));
                }
                for (earlier, of_earlier) in &self.columns[..at] {
                    for (other, factor) in of_earlier.rough(action[*earlier]).into_iter().enumerate() {
                        visit(value * factor, kind.is_free(term) && of_earlier.is_free(other));
                    }
                }
            }
        }
    }

    /// For each dose, the coefficients of the first terms that make the dose itself.
    pub(super) fn lines(&self) -> impl Iterator<Item = DVector<f64>> {
        self.columns.iter().enumerate().filter_map(|(at, (_, kind))| {
            let Kind::Dose(dose) = kind else { return None };
            let start: usize = self.columns[..at].iter().map(|(_, kind)| kind.width()).sum();
            Some([vec![0.0; start], dose.scaled_knots(Scale::Plain)].concat().into())
        })
    }

    /// One for each scale of the doses, with an effect that adds and with one that is proportional to the noise.
    pub(super) fn priors(&self) -> Vec<Prior> {
        let has_doses = self.columns.iter().any(|(_, kind)| matches!(kind, Kind::Dose(_)));
        let bent = POLES_OF_LOGARITHMS
            .map(Scale::Logarithm)
            .into_iter()
            .chain(POLES_OF_HYPERBOLAS.map(Scale::Hyperbola));
        let scales = [Scale::Plain].into_iter().chain(bent.filter(|_| has_doses));
        let proportions = if has_doses && self.has_modifiers { &[0.0, 1.0][..] } else { &[0.0] };
        scales
            .flat_map(|scale| proportions.iter().map(move |&proportion| self.prior(scale, proportion)))
            .collect()
    }

    fn prior(&self, scale: Scale, proportion: f64) -> Prior {
        let own: usize = self.columns.iter().map(|(_, kind)| kind.width()).sum();
        let (first_crossed, mut are_free) = (own * (1 + usize::from(self.has_modifiers)), Vec::new());
        let any_action = vec![0.0; self.columns.last().map_or(0, |(column, _)| column + 1)];
        self.crossed(&any_action, &Modifiers::default(), |_, is_free| are_free.push(is_free));

        let (width, mut start) = (first_crossed + are_free.len(), 0);
        let placed = |start: usize, values: &[f64]| {
            DVector::from_fn(width, |term, _| values.get(term.wrapping_sub(start)).copied().unwrap_or(0.0))
        };
        let (mut free, mut bends) = (Vec::new(), Vec::new());
        for (_, kind) in &self.columns {
            let [lines, curves] = match kind {
                Kind::Treatments(others) => [
                    (0..others.len()).map(|one| (0..=one).map(|at| f64::from(at == one)).collect()).collect(),
                    Vec::new(),
                ],
                Kind::Dose(dose) => dose.shapes(scale),
            };
            let modified = |shape: &Vec<f64>| placed(own + start, shape) * f64::from(self.has_modifiers);
            free.extend(lines.iter().map(|shape| placed(start, shape)).chain(lines.iter().map(modified)));
            bends.extend(curves.iter().map(|shape| placed(start, shape) + proportion * modified(shape)));
            start += kind.width();
        }
        for (term, is_free) in (first_crossed..).zip(are_free) {
            if is_free { &mut free } else { &mut bends }.push(placed(term, &[1.0]));
        }
        Prior { free: free.len(), shapes: DMatrix::from_columns(&[free, bends].concat()) }
    }
}
