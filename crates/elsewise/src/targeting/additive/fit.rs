//! The sweeps that fit all terms together.

use super::part::{ABSENT, Belief, BySize, Part};
use super::sample::Sample;
use super::shapes::{Kind, Term};
use super::terms::Terms;

/// Every term is fitted so often. There is no test of convergence.
const SWEEPS: usize = 12;
/// The prior counts of each size among the terms of a kind. Absence is the likeliest, and large terms are rare.
const COUNTS: BySize = [2.0, 0.6, 0.6, 0.5, 0.3, 0.2, 0.1];

pub(in crate::targeting) struct Additive<'a> {
    pub terms: &'a [Term],
    pub parts: Vec<Part>,
}

/// The chance of each size for a term of one kind, given the `parts` that are fitted so far.
fn priors(Terms { terms, share_of_pairs, .. }: &Terms, kind: Kind, parts: &[Part]) -> BySize {
    let fitted = || terms.iter().zip(parts).filter(|(term, _)| term.kind == kind);
    let found = |size: usize| fitted().map(|(_, part)| part.sizes[size]).sum::<f64>();
    let mut counts: BySize = std::array::from_fn(|size| COUNTS[size] + found(size));
    let kept = terms.iter().filter(|term| term.kind == kind).count() as f64;
    let tried = if kind == Kind::Pair { kept / share_of_pairs } else { kept };
    counts[ABSENT] += tried - fitted().count() as f64;
    let total: f64 = counts.iter().sum();
    counts.map(|count| count / total)
}

impl<'a> Additive<'a> {
    pub(in crate::targeting) fn new(all: &'a Terms, sample: &Sample) -> Self {
        let terms = &all.terms;
        let mut left = sample.centred_scores();
        let alone = |term: &Term| Part::new(term, &term.sums(sample, &left), &priors(all, term.kind, &[]));
        let mut parts = Vec::from_iter(terms.iter().map(alone));
        // Of columns that are alike, the one that comes first takes what they share.
        let mut order = Vec::from_iter(0..terms.len());
        order.sort_by(|&a, &b| parts[b].evidence.total_cmp(&parts[a].evidence));
        parts.iter_mut().for_each(|part| part.means.fill(0.0));
        for _ in 0..SWEEPS {
            let priors = [Kind::Smooth, Kind::Step, Kind::Pair].map(|kind| priors(all, kind, &parts));
            for &at in &order {
                let term = &terms[at];
                parts[at] = refitted(term, &parts[at], &priors[term.kind as usize], sample, &mut left);
            }
        }
        Self { terms, parts }
    }

    /// The posterior at a unit, about the level of all.
    pub(in crate::targeting) fn at(&self, unit: usize) -> Belief {
        let mut belief = Belief::default();
        for (term, part) in self.terms.iter().zip(&self.parts) {
            let bin = term.bin(unit);
            belief.mean += part.means[bin];
            belief.variance += part.variances[bin];
        }
        belief
    }
}

/// `left` is what all terms leave of each case's score, and is kept so.
fn refitted(term: &Term, old: &Part, priors: &BySize, sample: &Sample, left: &mut [f64]) -> Part {
    let mut sums = term.sums(sample, left);
    for (bin, sum) in sums.iter_mut().enumerate() {
        *sum += term.masses[bin] * old.means[bin];
    }
    let new = Part::new(term, &sums, priors);
    for (case, left) in sample.cases.iter().zip(left) {
        let bin = term.bin(case.unit);
        *left -= new.means[bin] - old.means[bin];
    }
    new
}
