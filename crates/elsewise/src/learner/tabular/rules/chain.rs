//! A Gibbs sampler of a sum of rules.
//!
//! A rule is a slope times up to three ramps, and with none it is absent. A visit draws one of those three places anew.
//! It looks along the place's own input and a few that are drawn from the prior, which leaves the posterior as it is
//! (Neal's algorithm 8).

use pulp::{Arch, Simd, WithSimd};

use super::axis::{Axis, LESS_ITS_MEAN, OFFSETS};
use super::evidence::{Evidence, Odds};
use super::prior::{MOST_FACTORS, Prior, SIZES};
use super::ramp::Ramp;
use super::scores::{Scores, Terms};
use crate::learner::tabular::Residual;
use crate::learner::tabular::target::weighted_mean;
use crate::numeric::{Key, Stream, dot, sum_over_pairs};

const RULES: usize = 12;
/// A visit looks along so many inputs, and one more for every so many that there are.
const FEWEST_LOOKS: usize = 2;
const INPUTS_TO_A_LOOK: usize = 8;
/// Products are screened among so many inputs, on so many rows.
const MOST_PAIRED: usize = 64;
const MOST_SCREENED_ROWS: usize = 8000;
const LEAST_NOISE: f64 = 1e-30;

/// A ramp on one input.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Factor {
    pub input: usize,
    pub ramp: Ramp,
    /// That of its shape.
    stretch: f32,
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
    /// The standard error of that mean.
    error: f64,
    pub rules: Vec<Rule>,
    key: Key,
    /// Each visit has its own, so that two chains on nearly the same rows fall back into step after they part.
    stream: Stream,
    sweeps: usize,
    /// Of the rule that is being visited.
    products: Vec<f32>,
    terms: Vec<Terms>,
    odds: Vec<Odds>,
}

impl Factor {
    fn new(axes: &[Axis], input: usize, shape: usize, offset: usize) -> Self {
        let axis = &axes[input];
        let ramp = Ramp { offset: axis.offsets[offset][shape], ..axis.shapes[shape].ramp };
        Self { input, ramp, stretch: axis.stretches[shape] }
    }
}

/// Runs a visit in the widest vectors that the processor has.
struct Visit<'a, 'c> {
    chain: &'a mut Chain<'c>,
    rule: &'a mut Rule,
    place: usize,
    prior: &'a Prior,
}

impl WithSimd for Visit<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        self.chain.redraw(self.rule, self.place, self.prior);
    }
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
            error: 1.0,
            rules: vec![Rule::default(); RULES],
            key,
            stream: key.stream(),
            sweeps: 0,
            products: vec![1.0; target.len()],
            terms: vec![Terms::default(); target.len()],
            odds: Vec::new(),
        }
    }

    /// Visits every rule.
    pub(super) fn sweep(&mut self) {
        // A sandwich, since the weights need not be inverse variances.
        let scatter = sum_over_pairs(&self.weights, &self.residuals, |weight, left| (weight * left).powi(2));
        self.error = scatter.max(LEAST_NOISE).sqrt();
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
        let centred_line =
            |&input: &usize| Factor::new(self.axes, input, self.axes[input].line(), LESS_ITS_MEAN);
        let lines = Vec::from_iter(inputs.iter().map(centred_line));
        let times = |Factor { input, ramp, stretch }: Factor, values: &[f32]| {
            let mut products = Vec::from_iter(values.iter().map(|value| value * stretch.sqrt()));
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
        Arch::new().dispatch(Visit { chain: self, rule, place, prior });
    }

    #[inline(always)]
    fn redraw(&mut self, rule: &mut Rule, place: usize, prior: &Prior) {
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

    #[inline(always)]
    fn add_to_residuals(&mut self, rule: &Rule, slope: f64) {
        let slope = slope as f32;
        self.residuals.iter_mut().zip(&rule.centred).for_each(|(left, value)| *left += slope * value);
    }

    #[inline(always)]
    fn keep_products(&self, rule: &mut Rule) {
        let mean = dot(&self.weights, &self.products) as f32;
        rule.centred.resize(self.products.len(), 0.0);
        rule.centred.iter_mut().zip(&self.products).for_each(|(centred, product)| *centred = product - mean);
    }

    /// For the factors that the rule keeps.
    #[inline(always)]
    fn prepare_terms(&mut self, rule: &Rule) {
        self.products.fill(1.0);
        for Factor { input, ramp, .. } in rule.factors() {
            ramp.multiply(&self.axes[input].values, &mut self.products);
        }
        let precision = self.error.recip() as f32;
        let rows = self.weights.iter().zip(&self.residuals).zip(&self.products);
        for (terms, ((weight, left), product)) in self.terms.iter_mut().zip(rows) {
            let weighted = weight * product;
            *terms = [weighted * left * precision, weighted, weighted * product, 0.0];
        }
    }

    /// What fills the rule's open place, if anything, and the evidence for the rule with it.
    #[inline(always)]
    fn draw_factor(&mut self, rule: &Rule, inputs: &[usize], prior: &Prior) -> (Option<Factor>, Evidence) {
        let (axes, size) = (self.axes, SIZES[rule.size]);
        let others = rule.factors().count();
        let stretch: f32 = rule.factors().map(|factor| factor.stretch).product();
        // With no other factor an offset changes nothing, so one that is drawn stands for all.
        let drawn = self.stream.below(OFFSETS);
        let offsets = if others == 0 { drawn..drawn + 1 } else { 0..OFFSETS };
        let of_an_input = prior.of_places(others + 1) as f32 / (inputs.len() * offsets.len()) as f32;

        let mut looks = Vec::with_capacity(inputs.len());
        self.odds.clear();
        for &input in inputs {
            let axis = &axes[input];
            let scores = Scores::new(axis, &self.terms);
            for offsets in &axis.offsets[offsets.clone()] {
                let start = self.odds.len();
                self.odds.resize(start + offsets.len(), Odds::default());
                let shapes = scores.with_offsets(offsets).zip(&axis.stretches).zip(&axis.priors);
                for (odds, ((sums, own), prior)) in self.odds[start..].iter_mut().zip(shapes) {
                    *odds = Evidence::new(sums, stretch * own).odds(size, of_an_input * prior);
                }
            }
            looks.push((input, scores));
        }
        let without = Evidence::new(looks[0].1.totals, stretch);
        self.odds.push(without.odds(size, prior.of_places(others) as f32));

        let mut chosen = Odds::draw(&self.odds, &mut self.stream);
        for (input, scores) in looks {
            for offset in offsets.clone() {
                if let Some(sums) = scores.with_offsets(&axes[input].offsets[offset]).nth(chosen) {
                    let factor = Factor::new(axes, input, chosen, offset);
                    return (Some(factor), Evidence::new(sums, stretch * factor.stretch));
                }
                chosen -= axes[input].shapes.len();
            }
        }
        (None, without)
    }

    fn draw_slope(&mut self, rule: &mut Rule, evidence: Evidence, prior: &Prior) {
        let odds = |(&size, &chance): (&f32, &f64)| evidence.odds(size, chance as f32);
        rule.size = Odds::draw(&Vec::from_iter(SIZES.iter().zip(&prior.sizes).map(odds)), &mut self.stream);
        let (mean, deviation) = evidence.slope(rule.size);
        rule.expected_slope = self.error * mean;
        rule.slope = self.error * (mean + deviation * self.stream.normal());
    }
}
