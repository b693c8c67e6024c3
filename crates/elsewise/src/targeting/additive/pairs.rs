//! The terms of two columns that matter together.

use super::column::Column;
use super::sample::Sample;
use super::shapes::{Family, Kind, Shape, Term};

/// Each column of a pair is cut into so many ranges, so that each crossed bin still has rows.
const SIDE: usize = 6;
/// Each pair that is kept adds to the time of every sweep.
const PAIRS_KEPT: usize = 12;
/// Pairs are looked for among so many columns, since their number grows as the square.
const MOST_PAIRED: usize = 40;
/// What a shape must add to twice the log likelihood, as in Akaike's criterion.
const PRICE_OF_A_SHAPE: f64 = 2.0;
/// An ordered column's line has this prior chance, and its steps share the rest.
const PRIOR_OF_A_LINE: f64 = 0.5;
/// That line is the cube of the centred range plus this times the range, so that the outer ranges lie further out.
const STRAIGHTNESS: f64 = 12.0;

/// The pairs whose products tell most of the scores.
pub(super) struct Pairs {
    pub terms: Vec<Term>,
    /// Their share of all the pairs that were tried.
    pub share: f64,
}

/// A column cut into at most `SIDE` ranges.
struct Coarse {
    column: usize,
    is_ordered: bool,
    /// Each unit's range.
    sides: Vec<u8>,
}

/// A centred function of one column's range.
struct Factor {
    prior: f64,
    values: [f64; SIDE],
}

struct Candidate {
    evidence: f64,
    term: Term,
}

impl Pairs {
    /// `order` has the likeliest columns first.
    pub(super) fn new(columns: &[Column], order: &[usize], sample: &Sample) -> Self {
        let usable = order.iter().filter(|&&at| !columns[at].features.is_empty()).take(MOST_PAIRED);
        let coarse = Vec::from_iter(usable.map(|&at| Coarse::new(at, &columns[at])));
        let scores = sample.centred_scores();
        let mut kept = Vec::new();
        for (at, one) in coarse.iter().enumerate() {
            for other in &coarse[..at] {
                let term = pair(one, other, sample);
                let evidence = evidence(&term, &term.sums(sample, &scores));
                kept.push(Candidate { evidence, term });
                kept.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
                kept.truncate(PAIRS_KEPT);
            }
        }
        let tried = coarse.len() * coarse.len().saturating_sub(1) / 2;
        let share = kept.len() as f64 / tried.max(1) as f64;
        Self { terms: kept.into_iter().map(|one| one.term).collect(), share }
    }
}

impl Coarse {
    /// Categories after the commonest few share one range.
    fn new(at: usize, column: &Column) -> Self {
        let Term { masses, bins, .. } = &column.smooth;
        let side = |bin: usize| {
            if column.is_ordered {
                let rank = column.features[0][bin];
                ((rank + 0.5) * SIDE as f64) as usize
            } else {
                masses.iter().filter(|&&mass| mass > masses[bin]).count()
            }
        };
        let of_bins = Vec::from_iter((0..masses.len()).map(|bin| side(bin).min(SIDE - 1) as u8));
        let sides = bins.iter().map(|&bin| of_bins[usize::from(bin)]).collect();
        Self { column: at, is_ordered: column.is_ordered, sides }
    }

    /// Its line and its steps. `side_of` gives its range in each bin of the pair's `term`.
    fn factors(&self, term: &Term, side_of: fn(usize) -> usize) -> Vec<Factor> {
        let mut masses = [0.0; SIDE];
        for (bin, mass) in term.masses.iter().enumerate() {
            masses[side_of(bin)] += mass;
        }
        let centred = |prior: f64, function: &dyn Fn(usize) -> f64| {
            let mean: f64 = (0..SIDE).map(|side| masses[side] * function(side)).sum();
            Factor { prior, values: std::array::from_fn(|side| function(side) - mean) }
        };
        let held = Vec::from_iter((0..SIDE).filter(|&side| masses[side] > 0.0));
        if !self.is_ordered {
            let prior = 1.0 / held.len() as f64;
            return held.iter().map(|&one| centred(prior, &|side| f64::from(side == one))).collect();
        }
        let middle = 0.5 * (SIDE - 1) as f64;
        let line = |side: usize| (side as f64 - middle).powi(3) + STRAIGHTNESS * side as f64;
        let mut factors = vec![centred(PRIOR_OF_A_LINE, &line)];
        for &first in held.iter().skip(1) {
            let prior = (1.0 - PRIOR_OF_A_LINE) / (held.len() - 1) as f64;
            factors.push(centred(prior, &|side| f64::from(side >= first)));
        }
        factors
    }
}

/// Has the products of the two columns' factors. Those are centred, which leaves the columns' own effects to their
/// own terms.
fn pair(one: &Coarse, other: &Coarse, sample: &Sample) -> Term {
    let bins = one.sides.iter().zip(&other.sides).map(|(first, second)| first * SIDE as u8 + second);
    let mut term = Term::new(Kind::Pair, [one.column, other.column], bins.collect(), sample);
    let firsts = one.factors(&term, |bin| bin / SIDE);
    let seconds = other.factors(&term, |bin| bin % SIDE);
    for first in &firsts {
        for second in &seconds {
            let product = |bin: usize| first.values[bin / SIDE] * second.values[bin % SIDE];
            term.add_one(first.prior * second.prior, product);
        }
    }
    term
}

/// How well a term's best family fits the bins' weighted sums of scores.
fn evidence(term: &Term, sums: &[f64]) -> f64 {
    let of_shape = |shape: &Shape| shape.coefficient(sums).powi(2) / shape.noise - PRICE_OF_A_SHAPE;
    let of_family =
        |family: &Family| family.shapes.iter().map(of_shape).sum::<f64>() + 2.0 * family.prior.ln();
    term.families.iter().map(of_family).fold(f64::MIN, f64::max)
}
