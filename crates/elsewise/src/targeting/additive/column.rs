//! The terms of one evidence column, and the test of whether the scores vary along it.

use std::f64::consts::PI;

use super::sample::{Sample, simes};
use super::shapes::{Kind, Term};
use crate::data::Rows;
use crate::targeting::bins::Bins;

/// A curve is a level for blanks, a line, a parabola, and so many cosines of the rank.
const WAVES: usize = 7;
/// The parabola's place in that list. After it, the prior deviations shrink, so that curves are smooth.
const PARABOLA: usize = 2;
/// Values are cut at so many standard deviations, so that an outlier cannot decide a line.
const FURTHEST: f32 = 4.0;
/// The prior chances of the forms that a smooth effect may take.
const PRIOR_OF_A_LINE: f64 = 0.4;
const PRIOR_OF_A_LINE_IN_RANKS: f64 = 0.1;
const PRIOR_OF_A_CURVE: f64 = 0.5;

/// A column's terms, with the features by which it is tested and paired.
pub(super) struct Column {
    pub smooth: Term,
    pub step: Term,
    /// Functions of the bin. The first orders the bins, if the column has an order.
    pub features: Vec<Vec<f64>>,
    pub is_ordered: bool,
}

fn indicator(one: usize) -> impl Fn(usize) -> f64 {
    move |bin| f64::from(bin == one)
}

impl Column {
    pub(super) fn new(rows: &Rows, column: usize, bins: &Bins, sample: &Sample) -> Self {
        let term = |kind: Kind| Term::new(kind, [column; 2], bins.of_units.clone(), sample);
        let mut own = Self {
            smooth: term(Kind::Smooth),
            step: term(Kind::Step),
            features: Vec::new(),
            is_ordered: false,
        };
        let masses = &own.smooth.masses;
        let held = Vec::from_iter((0..masses.len()).filter(|&bin| masses[bin] > 0.0));
        if bins.is_numeric() && held.len() > 2 {
            let blanks = bins.len() - 1;
            let centres = own.centres(rows, column, blanks, sample);
            own.add_numbers(&held, &centres, blanks);
        } else {
            own.add_categories(&held);
        }
        own
    }

    /// The mean value in each bin. That of the blanks is zero.
    fn centres(&self, rows: &Rows, column: usize, blanks: usize, sample: &Sample) -> Vec<f64> {
        let masses = &self.smooth.masses;
        let mut centres = vec![0.0; masses.len()];
        for case in &sample.cases {
            let bin = self.smooth.bin(case.unit);
            if bin != blanks {
                let cell = rows.row(case.unit)[column].clamp(-FURTHEST, FURTHEST);
                centres[bin] += case.weight / masses[bin] * f64::from(cell);
            }
        }
        centres
    }

    /// `held` are the bins that have rows.
    fn add_categories(&mut self, held: &[usize]) {
        self.smooth.add(1.0, held.iter().map(|&one| (1.0, indicator(one))));
        let has_many = held.len() > 2;
        if has_many {
            for &one in held {
                self.step.add_one(1.0 / held.len() as f64, indicator(one));
            }
        }
        // Of two categories, one says it all.
        for &one in held.iter().skip(usize::from(!has_many)) {
            self.add_indicator(one);
        }
        self.is_ordered = held.len() == 2;
    }

    fn add_numbers(&mut self, held: &[usize], centres: &[f64], blanks: usize) {
        let ranks = self.smooth.ranks(blanks);
        self.smooth.add_one(PRIOR_OF_A_LINE, |bin| centres[bin]);
        self.smooth.add_one(PRIOR_OF_A_LINE_IN_RANKS, |bin| ranks[bin]);
        let part_of_a_curve = |place: usize| {
            let ranks = &ranks;
            let function = move |bin: usize| match place {
                0 => f64::from(bin == blanks),
                1 => centres[bin],
                PARABOLA => centres[bin].powi(2),
                _ => ((place - PARABOLA) as f64 * PI * (ranks[bin] + 0.5)).cos(),
            };
            let deviation = (PARABOLA as f64 / place as f64).min(1.0);
            (deviation, function)
        };
        self.smooth.add(PRIOR_OF_A_CURVE, (0..=PARABOLA + WAVES).map(part_of_a_curve));

        let prior_of_a_step = 1.0 / (held.len() - 1) as f64;
        for &first in &held[1..] {
            let is_above = |bin: usize| bin >= first && (bin < blanks || first == blanks);
            self.step.add_one(prior_of_a_step, |bin| f64::from(is_above(bin)));
        }

        let bend = ranks.iter().map(|rank| rank * rank).collect();
        self.features = vec![ranks, bend];
        if held.contains(&blanks) {
            self.add_indicator(blanks);
        }
        self.is_ordered = true;
    }

    fn add_indicator(&mut self, bin: usize) {
        let bins = 0..self.smooth.masses.len();
        self.features.push(bins.map(indicator(bin)).collect());
    }

    /// Against scores whose mean is the same along the column.
    pub(super) fn p_value(&self, sample: &Sample) -> f64 {
        let of_feature = |feature: &Vec<f64>| {
            let slope = sample.slope(|case| feature[self.smooth.bin(case.unit)])?;
            Some(2.0 * slope.chance_above(slope.z_score().abs()))
        };
        simes(self.features.iter().filter_map(of_feature).collect())
    }
}
