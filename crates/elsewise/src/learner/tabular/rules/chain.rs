//! A Gibbs sampler of a sum of rules.
//!
//! A rule is a slope times up to three ramps, and with none it is absent. A visit draws one of those three places anew.
//! It looks along the place's own input and a few that are drawn from the prior, which leaves the posterior as it is
//! (Neal's algorithm 8).

use super::axis::{Axis, Histogram, Shape, Terms};
use super::evidence::{Evidence, Odds};
use super::prior::{MOST_FACTORS, Prior, SIZES};
use super::ramp::Ramp;
use crate::learner::tabular::Residual;
use crate::learner::tabular::target::weighted_mean;
use crate::numeric::{Key, Stream, dot, sum_over_pairs};

const RULES: usize = 12;
/// A visit looks along so many inputs, and one more for every so many that there are.
const FEWEST_LOOKS: usize = 2;
const INPUTS_TO_A_LOOK: usize = 8;
/// A ramp may be taken as it is, less one, or less its mean.
const OFFSETS: usize = 3;
/// Products are screened among so many inputs, on so many rows.
const MOST_PAIRED: usize = 64;
const MOST_SCREENED_ROWS: usize = 8000;
const LEAST_NOISE: f64 = 1e-30;

/// A ramp on one input.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Factor {
    pub input: usize,
    pub ramp: Ramp,
    /// That of its [`Shape`].
    stretch: f64,
}

#[derive(Clone, Default)]
pub(super) struct Rule {
    places: [Option<Factor>; MOST_FACTORS],
    /// Its place among [`SIZES`].
    pub size: usize,
    slope: f64,
    /// The slope's mean, given all else.
    pub expected_slope: f64,
    /// For each row, its product of ramps less the weighted mean of those.
    centred: Vec<f32>,
}

impl Rule {
    pub(super) fn factors(&self) -> impl Iterator<Item = Factor> {
        self.places.iter().flatten().copied()
    }

    fn is_present(&self) -> bool {
        self.factors().next().is_some()
    }
}

pub(super) struct Chain<'a> {
    axes: &'a [Axis],
    /// They sum to one.
    weights: Vec<f32>,
    /// Their weighted mean is zero.
    residuals: Vec<f32>,
    /// The sampling variance of that mean.
    noise: f64,
    pub rules: Vec<Rule>,
    key: Key,
    /// Each visit has its own, so that two chains on nearly the same rows fall back into step after they part.
    stream: Stream,
    sweeps: usize,
    /// Of the rule that is being visited.
    products: Vec<f32>,
    terms: Vec<Terms>,
}

fn offset(shape: &Shape, which: usize) -> f64 {
    [0.0, 1.0, shape.mean][which]
}

impl<'a> Chain<'a> {
    /// There must be an axis.
    pub(super) fn new(axes: &'a [Axis], target: &[Residual], key: Key) -> Self {
        let total = target.iter().map(|one| one.weight).sum::<f64>().max(f64::MIN_POSITIVE);
        let mean = weighted_mean(target);
        Self {
            axes,
            weights: target.iter().map(|one| (one.weight / total) as f32).collect(),
            residuals: target.iter().map(|one| (one.value - mean) as f32).collect(),
            noise: 1.0,
            rules: vec![Rule::default(); RULES],
            key,
            stream: key.stream(),
            sweeps: 0,
            products: vec![1.0; target.len()],
            terms: Vec::new(),
        }
    }

    /// Visits every rule.
    pub(super) fn sweep(&mut self) {
        // A sandwich, since the weights need not be inverse variances.
        let scatter = sum_over_pairs(&self.weights, &self.residuals, |weight, left| (weight * left).powi(2));
        self.noise = scatter.max(LEAST_NOISE);
        for at in 0..RULES {
            self.stream = self.key.with((self.sweeps * RULES + at) as u64).stream();
            let mut rule = std::mem::take(&mut self.rules[at]);
            let prior = Prior::given(&self.rules, at, self.axes.len());
            self.visit(&mut rule, (self.sweeps + at) % MOST_FACTORS, &prior);
            self.rules[at] = rule;
        }
        self.sweeps += 1;
    }

    /// Starts an absent rule as the product of two lines that goes best with the residuals. Visits add one factor at a
    /// time, and would find such a rule only by luck. This is for a chain that is still settling.
    pub(super) fn try_a_product(&mut self) {
        let Some(at) = self.rules.iter().position(|rule| !rule.is_present()) else { return };
        let Some([one, other]) = self.likeliest_product() else { return };
        let size = SIZES.len() / 2;
        let mut rule = Rule { places: [Some(one), Some(other), None], size, ..Rule::default() };
        let prior = Prior::given(&self.rules, at, self.axes.len());
        self.visit(&mut rule, MOST_FACTORS - 1, &prior);
        self.rules[at] = rule;
    }

    fn likeliest_product(&mut self) -> Option<[Factor; 2]> {
        let mut inputs = Vec::from_iter(0..self.axes.len());
        self.stream.shuffle(&mut inputs);
        inputs.truncate(MOST_PAIRED);
        let centred_line = |&input: &usize| {
            let shape = self.axes[input].line();
            Factor { input, ramp: Ramp { offset: shape.mean as f32, ..shape.ramp }, stretch: shape.stretch }
        };
        let lines = Vec::from_iter(inputs.iter().map(centred_line));
        let times = |Factor { input, ramp, stretch }: Factor, values: &[f32]| {
            let mut products = Vec::from_iter(values.iter().map(|value| value * stretch.sqrt() as f32));
            ramp.multiply(&self.axes[input].values, &mut products);
            products
        };
        let rows = self.weights.iter().zip(&self.residuals).take(MOST_SCREENED_ROWS);
        let scores = Vec::from_iter(rows.map(|(weight, left)| weight * left));
        let columns = Vec::from_iter(lines.iter().map(|&line| times(line, &vec![1.0; scores.len()])));
        let mut pairs = Vec::new();
        for (at, &line) in lines.iter().enumerate() {
            let pulls = times(line, &scores);
            pairs.extend((0..at).map(|other| (dot(&pulls, &columns[other]).abs(), [line, lines[other]])));
        }
        pairs.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pair)| pair)
    }

    fn visit(&mut self, rule: &mut Rule, place: usize, prior: &Prior) {
        let size = self.stream.choose(&prior.sizes);
        if rule.is_present() {
            self.add_to_residuals(rule, rule.slope);
        } else {
            rule.size = size;
        }
        let looks = FEWEST_LOOKS + self.axes.len() / INPUTS_TO_A_LOOK;
        let mut inputs = Vec::from_iter((0..looks).map(|_| prior.input(&mut self.stream)));
        if let Some(own) = rule.places[place].take() {
            inputs[0] = own.input;
        }
        self.prepare_terms(rule);

        let (factor, evidence) = self.draw_factor(rule, &inputs, prior);
        rule.places[place] = factor;
        if let Some(Factor { input, ramp, .. }) = factor {
            ramp.multiply(&self.axes[input].values, &mut self.products);
        }
        if rule.is_present() {
            self.draw_slope(rule, evidence, prior);
            self.keep_products(rule);
            self.add_to_residuals(rule, -rule.slope);
        }
    }

    fn add_to_residuals(&mut self, rule: &Rule, slope: f64) {
        let slope = slope as f32;
        self.residuals.iter_mut().zip(&rule.centred).for_each(|(left, value)| *left += slope * value);
    }

    fn keep_products(&self, rule: &mut Rule) {
        let mean = dot(&self.weights, &self.products) as f32;
        rule.centred.clear();
        rule.centred.extend(self.products.iter().map(|product| product - mean));
    }

    /// For the factors that the rule keeps.
    fn prepare_terms(&mut self, rule: &Rule) {
        self.products.fill(1.0);
        for Factor { input, ramp, .. } in rule.factors() {
            ramp.multiply(&self.axes[input].values, &mut self.products);
        }
        let rows = self.weights.iter().zip(&self.residuals).zip(&self.products);
        self.terms.clear();
        self.terms.extend(rows.map(|((weight, left), product)| {
            let weighted = weight * product;
            [weighted * left, weighted, weighted * product, 0.0]
        }));
    }

    /// What fills the rule's open place, if anything, and the evidence for the rule with it.
    fn draw_factor(&mut self, rule: &Rule, inputs: &[usize], prior: &Prior) -> (Option<Factor>, Evidence) {
        let (axes, noise) = (self.axes, self.noise);
        let others = rule.factors().count();
        let stretch: f64 = rule.factors().map(|factor| factor.stretch).product();
        let evidence = |histogram: &Histogram, shape: &Shape, which: usize| {
            Evidence::new(
                histogram.score(shape).with_offset(offset(shape, which)),
                stretch * shape.stretch,
                noise,
            )
        };
        // With no other factor an offset changes nothing, so one that is drawn stands for all.
        let drawn = self.stream.below(OFFSETS);
        let offsets = if others == 0 { drawn..drawn + 1 } else { 0..OFFSETS };
        let of_an_input = prior.of_places(others + 1) / (inputs.len() * offsets.len()) as f64;

        let histograms = Vec::from_iter(inputs.iter().map(|&input| axes[input].histogram(&self.terms)));
        let shapes = || {
            let looks = inputs.iter().zip(&histograms);
            looks.flat_map(|(&input, histogram)| {
                axes[input].shapes.iter().map(move |one| (input, histogram, one))
            })
        };
        let mut odds = Vec::with_capacity(shapes().count() * offsets.len() + 1);
        shapes().for_each(|(_, histogram, shape)| {
            for which in offsets.clone() {
                odds.push(evidence(histogram, shape, which).odds(rule.size, of_an_input * shape.prior));
            }
        });
        let without = Evidence::new(histograms[0].totals(), stretch, noise);
        odds.push(without.odds(rule.size, prior.of_places(others)));

        let chosen = Odds::draw(&odds, &mut self.stream);
        let Some((input, histogram, shape)) = shapes().nth(chosen / offsets.len()) else {
            return (None, without);
        };
        let which = offsets.start + chosen % offsets.len();
        let ramp = Ramp { offset: offset(shape, which) as f32, ..shape.ramp };
        (Some(Factor { input, ramp, stretch: shape.stretch }), evidence(histogram, shape, which))
    }

    fn draw_slope(&mut self, rule: &mut Rule, evidence: Evidence, prior: &Prior) {
        let odds: [Odds; SIZES.len()] = std::array::from_fn(|size| evidence.odds(size, prior.sizes[size]));
        rule.size = Odds::draw(&odds, &mut self.stream);
        let (mean, deviation) = evidence.slope(rule.size);
        rule.expected_slope = mean;
        rule.slope = mean + deviation * self.stream.normal();
    }
}
