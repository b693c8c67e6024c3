//! The shapes that an effect may have along one column or two, as functions of their bins.

use std::f64::consts::PI;

use super::sample::{Sample, simes};
use crate::counterfactual::Units;
use crate::targeting::bins::Bins;

const WAVES: usize = 7;
/// Each column of a pair is cut into so many ranges.
const SIDE: usize = 6;
const PAIRS_KEPT: usize = 12;
/// Pairs are looked for among so many columns.
const MOST_PAIRED: usize = 40;
/// In standard deviations.
const FURTHEST: f32 = 4.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::targeting) enum Kind {
    Smooth,
    Step,
    Pair,
}

/// A value for each bin. Over the rows, they have a mean of zero and a variance of one.
pub(in crate::targeting) struct Shape {
    pub values: Vec<f64>,
    /// Its prior standard deviation, relative to the others of its family.
    pub deviation: f64,
    /// The sampling variance of its coefficient.
    pub noise: f64,
}

/// Shapes that are at right angles to each other, and that an effect has all together or not at all.
pub(in crate::targeting) struct Family {
    pub prior: f64,
    pub shapes: Vec<Shape>,
}

/// A part of the effect, which is in one of its families or absent.
pub(in crate::targeting) struct Term {
    pub kind: Kind,
    /// The same one twice, unless it is a pair.
    pub columns: [usize; 2],
    /// Each unit's bin.
    pub bins: Vec<u8>,
    /// Each bin's share of the rows' weight.
    pub masses: Vec<f64>,
    /// The sampling variance of each bin's weighted sum of scores.
    noises: Vec<f64>,
    pub families: Vec<Family>,
}

impl Term {
    fn new(kind: Kind, columns: [usize; 2], bins: Vec<u8>, sample: &Sample) -> Self {
        let count = bins.iter().max().map_or(0, |&last| usize::from(last) + 1);
        let (mut masses, mut noises, mut sums) = (vec![0.0; count], vec![0.0; count], vec![0.0; count]);
        for cluster in sample.clusters() {
            for case in cluster {
                masses[usize::from(bins[case.unit])] += case.weight;
                sums[usize::from(bins[case.unit])] += case.weight * (case.score - case.predicted);
            }
            let of_cluster = cluster.iter().map(|case| usize::from(bins[case.unit]));
            of_cluster.for_each(|bin| noises[bin] += std::mem::take(&mut sums[bin]).powi(2));
        }
        // A bin's own few rows may look quiet by chance.
        let pooled: f64 = noises.iter().sum();
        noises
            .iter_mut()
            .zip(&masses)
            .for_each(|(noise, mass)| *noise = 0.7 * *noise + 0.3 * pooled * mass + 1e-24);
        Self { kind, columns, bins, masses, noises, families: Vec::new() }
    }

    fn product(&self, one: &[f64], other: &[f64]) -> f64 {
        self.masses.iter().zip(one).zip(other).map(|((mass, one), other)| mass * one * other).sum()
    }

    /// Adds a family of functions of the bin, each with its deviation, by Gram and Schmidt's process.
    fn add<F: Fn(usize) -> f64>(&mut self, prior: f64, functions: impl IntoIterator<Item = (f64, F)>) {
        let (mut shapes, ones) = (Vec::<Shape>::new(), vec![1.0; self.masses.len()]);
        for (deviation, function) in functions {
            let mut values: Vec<f64> = (0..self.masses.len()).map(function).collect();
            for earlier in [&ones].into_iter().chain(shapes.iter().map(|shape| &shape.values)) {
                let along = self.product(&values, earlier);
                values.iter_mut().zip(earlier).for_each(|(value, earlier)| *value -= along * earlier);
            }
            let size = self.product(&values, &values).sqrt();
            if size > 1e-6 {
                values.iter_mut().for_each(|value| *value /= size);
                let noise = values.iter().zip(&self.noises).map(|(value, noise)| value * value * noise).sum();
                shapes.push(Shape { values, deviation, noise });
            }
        }
        self.families.extend((!shapes.is_empty()).then_some(Family { prior, shapes }));
    }

    /// The middle rank of each bin among the first `count`, from −½ to ½. The others have zero.
    fn ranks(&self, count: usize) -> Vec<f64> {
        let (total, mut below) = (self.masses.iter().take(count).sum::<f64>().max(f64::MIN_POSITIVE), 0.0);
        let rank = |(bin, mass): (usize, &f64)| {
            below += mass;
            if bin < count { (below - 0.5 * mass) / total - 0.5 } else { 0.0 }
        };
        self.masses.iter().enumerate().map(rank).collect()
    }
}

/// All that a sample's scores are regressed on.
pub(in crate::targeting) struct Terms {
    pub terms: Vec<Term>,
    /// The terms of pairs are this share of those that were tried.
    pub share_of_pairs: f64,
    /// Against scores whose mean is the same along every column.
    pub p_value: f64,
}

impl Terms {
    pub(in crate::targeting) fn new(units: &Units, bins: &[Bins], sample: &Sample) -> Self {
        let columns =
            Vec::from_iter(bins.iter().enumerate().map(|(at, bins)| Column::new(units, at, bins, sample)));
        let test = |(column, bins): (&Column, &Bins)| {
            let slope =
                |feature: &Vec<f64>| sample.slope(|case| feature[usize::from(bins.of_units[case.unit])]);
            simes(
                column
                    .features
                    .iter()
                    .filter_map(slope)
                    .map(|slope| 2.0 * slope.chance_above(slope.z_score().abs()))
                    .collect(),
            )
        };
        let (p_values, mut order) =
            (Vec::from_iter(columns.iter().zip(bins).map(test)), Vec::from_iter(0..columns.len()));
        order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
        let (mut terms, share_of_pairs) = pairs(&columns, &order, sample);
        terms.extend(columns.into_iter().flat_map(|column| column.terms));
        terms.retain(|term| !term.families.is_empty());
        Self { terms, share_of_pairs, p_value: simes(p_values) }
    }
}

/// A column's terms, with the features by which it is tested and paired.
struct Column {
    terms: Vec<Term>,
    /// Functions of the bin. The first orders the bins, if the column has an order.
    features: Vec<Vec<f64>>,
    is_ordered: bool,
}

impl Column {
    fn new(units: &Units, column: usize, bins: &Bins, sample: &Sample) -> Self {
        let term = |kind: Kind| Term::new(kind, [column; 2], bins.of_units.clone(), sample);
        let (mut smooth, mut step, rest) = (term(Kind::Smooth), term(Kind::Step), bins.len() - 1);
        let (count, is) = (smooth.masses.len(), |one: usize| move |bin: usize| f64::from(bin == one));
        let indicator = |one: usize| (0..count).map(is(one)).collect();
        let held = Vec::from_iter((0..count).filter(|&bin| smooth.masses[bin] > 0.0));
        if !bins.is_numeric() || held.len() <= 2 {
            smooth.add(1.0, held.iter().map(|&one| (1.0, is(one))));
            held.iter()
                .filter(|_| held.len() > 2)
                .for_each(|&one| step.add(1.0 / held.len() as f64, [(1.0, is(one))]));
            let features =
                held.iter().skip(usize::from(held.len() <= 2)).map(|&one| indicator(one)).collect();
            return Self { terms: vec![smooth, step], features, is_ordered: held.len() == 2 };
        }

        let (ranks, mut centres) = (smooth.ranks(rest), vec![0.0; count]);
        for case in &sample.0 {
            let (bin, cell) = (usize::from(bins.of_units[case.unit]), units.rows.row(case.unit)[column]);
            centres[bin] += if bin == rest {
                0.0
            } else {
                case.weight / smooth.masses[bin] * f64::from(cell.clamp(-FURTHEST, FURTHEST))
            };
        }
        smooth.add(0.4, [(1.0, |bin: usize| centres[bin])]);
        smooth.add(0.1, [(1.0, |bin: usize| ranks[bin])]);
        let wave = |wave: usize| {
            let (ranks, centres) = (&ranks, &centres);
            let function = move |bin: usize| match wave {
                0 => f64::from(bin == rest),
                1 => centres[bin],
                2 => centres[bin].powi(2),
                _ => ((wave - 2) as f64 * PI * (ranks[bin] + 0.5)).cos(),
            };
            ((2.0 / wave as f64).min(1.0), function)
        };
        smooth.add(0.5, (0..=WAVES + 2).map(wave));
        for &first in &held[1..] {
            let function = |bin: usize| f64::from(bin >= first && (bin < rest || first == rest));
            step.add(1.0 / (held.len() - 1) as f64, [(1.0, function)]);
        }
        let bend = ranks.iter().map(|rank| rank * rank).collect();
        let features =
            [ranks, bend].into_iter().chain(held.contains(&rest).then(|| indicator(rest))).collect();
        Self { terms: vec![smooth, step], features, is_ordered: true }
    }

    /// Each unit's range, of at most `SIDE`. Categories after the first few share one.
    fn sides(&self) -> Vec<u8> {
        let term = &self.terms[0];
        let side = |bin: usize| match self.is_ordered {
            true => ((self.features[0][bin] + 0.5) * SIDE as f64) as usize,
            false => term.masses.iter().filter(|&&mass| mass > term.masses[bin]).count(),
        };
        let sides = Vec::from_iter((0..term.masses.len()).map(|bin| side(bin).min(SIDE - 1) as u8));
        term.bins.iter().map(|&bin| sides[usize::from(bin)]).collect()
    }
}

/// The terms of the pairs whose products tell most of the scores, and the share of all pairs that those are.
/// `order` has the likeliest columns first.
fn pairs(columns: &[Column], order: &[usize], sample: &Sample) -> (Vec<Term>, f64) {
    let usable = order.iter().filter(|&&column| !columns[column].features.is_empty()).take(MOST_PAIRED);
    let sides: Vec<(usize, Vec<u8>)> = usable.map(|&column| (column, columns[column].sides())).collect();
    let (level, mut found) = (sample.mean(|case| case.score), Vec::new());
    for (at, (one, first)) in sides.iter().enumerate() {
        for (other, second) in &sides[..at] {
            let bins = first.iter().zip(second).map(|(first, second)| first * SIDE as u8 + second).collect();
            let term = pair(
                Term::new(Kind::Pair, [*one, *other], bins, sample),
                [one, other].map(|&at| columns[at].is_ordered),
            );
            let mut sums = vec![0.0; term.masses.len()];
            sample.0.iter().for_each(|case| {
                sums[usize::from(term.bins[case.unit])] += case.weight * (case.score - level)
            });
            let evidence = |family: &Family| {
                let along = |shape: &Shape| {
                    shape.values.iter().zip(&sums).map(|(value, sum)| value * sum).sum::<f64>()
                };
                family.shapes.iter().map(|shape| along(shape).powi(2) / shape.noise - 2.0).sum::<f64>()
                    + 2.0 * family.prior.ln()
            };
            found.push((term.families.iter().map(evidence).fold(f64::MIN, f64::max), term));
            found.sort_by(|a, b| b.0.total_cmp(&a.0));
            found.truncate(PAIRS_KEPT);
        }
    }
    let share = found.len() as f64 / (sides.len() * sides.len().saturating_sub(1) / 2).max(1) as f64;
    (found.into_iter().map(|(_, term)| term).collect(), share)
}

/// Gives a pair the products of each column's line or one of its steps. Each is centred, which leaves the columns'
/// own effects to their own terms.
fn pair(mut term: Term, are_ordered: [bool; 2]) -> Term {
    let side_of = |end: usize, bin: usize| [bin / SIDE, bin % SIDE][end];
    let functions = |end: usize| {
        let mut masses = [0.0; SIDE];
        term.masses.iter().enumerate().for_each(|(bin, mass)| masses[side_of(end, bin)] += mass);
        let centred = |function: &dyn Fn(usize) -> f64| -> [f64; SIDE] {
            let mean: f64 = (0..SIDE).map(|side| masses[side] * function(side)).sum();
            std::array::from_fn(|side| function(side) - mean)
        };
        let held = Vec::from_iter((0..SIDE).filter(|&side| masses[side] > 0.0).skip(are_ordered[end].into()));
        let step = |&at: &usize| centred(&|side| f64::from(side == at || (are_ordered[end] && side > at)));
        let line = are_ordered[end]
            .then(|| (0.5, centred(&|side| (side as f64 - 2.5).powi(3) + 12.0 * side as f64)));
        let share = if are_ordered[end] { 0.5 } else { 1.0 } / held.len() as f64;
        Vec::from_iter(line.into_iter().chain(held.iter().map(|at| (share, step(at)))))
    };
    let [firsts, seconds] = [0, 1].map(functions);
    for ((prior, first), (other_prior, second)) in
        firsts.iter().flat_map(|first| seconds.iter().map(move |second| (first, second)))
    {
        term.add(prior * other_prior, [(1.0, |bin: usize| first[side_of(0, bin)] * second[side_of(1, bin)])]);
    }
    term
}
