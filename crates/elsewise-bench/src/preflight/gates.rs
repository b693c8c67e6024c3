//! The gates that score oracles: the identifiability audit, oracle information and the clairvoyant.

use elsewise_learners::Questions;

use super::{Check, Figure};
use crate::moments::{Moments, mean};
use crate::oracle::Oracle;
use crate::score::{Endpoint, Region, Tally};
use crate::world::{Sealed, Size, World};

/// The 97.5% quantile of the normal law.
const Z_95: f64 = 1.959_964;
/// The audit's effects are large, so few draws on this many units are enough at any size.
const AUDITED_UNITS: usize = 1000;
const LEAST_GAIN: f64 = 0.15;
/// Draws are single-precision numbers.
const NUMERICAL_ERROR: f64 = 1e-5;

/// K1-A0. Passes if two worlds have the same law of records and different ex-post laws. No learner can
/// then tell them apart, so whatever the benchmark finds holds under the declared coupling only.
pub(super) fn identifiability(declared: &World, twin: &World) -> Check {
    let worlds = [declared, twin];
    let tests = worlds.map(|world| world.test(AUDITED_UNITS));
    let differing = tests[0].0.records.iter().zip(&tests[1].0.records).filter(|(one, other)| one != other);
    let mut figures = vec![
        Figure::new("records that differ between the two worlds", differing.count() as f64).at_most(0.0),
    ];

    // Indexed by the world that the oracle believes in, the world that scores it, and the unit.
    let [mut ex_ante, mut ex_post]: [[[Vec<f64>; 2]; 2]; 2] = Default::default();
    for (believed, (questions, _)) in tests.iter().enumerate() {
        let mut oracle =
            Oracle::new(worlds[believed], questions, Size::SMALL.draws, Size::SMALL.oracle_particles);
        for unit in 0..AUDITED_UNITS {
            for (draws, risks) in
                [(oracle.ex_ante(unit), &mut ex_ante), (oracle.ex_post(unit).0, &mut ex_post)]
            {
                for (risks, (_, sealed)) in risks[believed].iter_mut().zip(&tests) {
                    risks
                        .push(Tally::default().add(&draws, &sealed.answers[unit]).crps[Region::All as usize]);
                }
            }
        }
    }
    for (actual, name) in ["declared", "twin"].into_iter().enumerate() {
        let own_advantage =
            |risks: &[[Vec<f64>; 2]; 2]| gain(&risks[1 - actual][actual], &risks[actual][actual]);
        let ((before, _), (after, margin)) = (own_advantage(&ex_ante), own_advantage(&ex_post));
        figures.extend([
            Figure::new(format!("{name} world: own ex-ante law's gain over the other's"), before)
                .at_least(-0.02)
                .at_most(0.02),
            Figure::new(format!("{name} world: own ex-post law's gain over the other's"), after),
            Figure::new(format!("{name} world: its 95% lower bound"), after - margin).at_least(0.05),
        ]);
    }
    Check::new("K1-A0, identifiability: claims hold under the declared coupling only", figures)
}

/// Gate 1. Passes if the record clearly helps a Bayes oracle in each region.
pub(super) fn information(world: &World, questions: &Questions, sealed: &Sealed, size: &Size) -> Check {
    let mut oracle = Oracle::new(world, questions, size.draws, size.oracle_particles);
    let (mut ex_ante, mut ex_post, mut effective) = (Tally::default(), Tally::default(), Moments::default());
    let mut risks = Vec::new();
    for (unit, answers) in sealed.answers.iter().enumerate() {
        let (draws, particles) = oracle.ex_post(unit);
        effective.add(particles);
        risks.push([ex_ante.add(&oracle.ex_ante(unit), answers).crps, ex_post.add(&draws, answers).crps]);
    }
    let mut figures = Vec::new();
    for region in Region::APART {
        let [before, after]: [Vec<f64>; 2] =
            [0, 1].map(|which| risks.iter().map(|unit| unit[which][region as usize]).collect());
        for (name, tally) in [("ex-ante", &ex_ante), ("ex-post", &ex_post)] {
            let scores = *tally.scores().region(region);
            figures.push(Figure::new(format!("{region}: {name} CRPS"), scores.crps));
            figures.push(Figure::new(
                format!("{region}: {name} coverage of the 90% interval"),
                scores.coverage_90,
            ));
        }
        let (gain, margin) = gain(&before, &after);
        figures.push(Figure::new(format!("{region}: gain from the record"), gain));
        figures
            .push(Figure::new(format!("{region}: its 95% lower bound"), gain - margin).at_least(LEAST_GAIN));
    }
    figures.push(Figure::new("mean effective number of particles", effective.mean()));
    Check::new("1, oracle information", figures)
}

/// Gate 3. Passes if U and R leave nothing but rounding, on the path that scores every model.
pub(super) fn clairvoyance(world: &World, questions: &Questions, sealed: &Sealed) -> Check {
    let (oracle, mut tally) = (Oracle::new(world, questions, 2, 2), Tally::default());
    for (unit, (hidden, answers)) in sealed.hidden.iter().zip(&sealed.answers).enumerate() {
        tally.add(&oracle.clairvoyant(unit, hidden, 2), answers);
    }
    let worst = Endpoint::all().map(|endpoint| tally.scores().at(endpoint).abs()).fold(0.0, f64::max);
    let figures = [("largest of the scores", worst), ("spread of the draws", tally.scores().all.spread)];
    Check::new(
        "3, clairvoyant",
        figures.map(|(name, value)| Figure::new(name, value).at_most(NUMERICAL_ERROR)).into(),
    )
}

/// 1 − mean(after)/mean(before) over paired units, and the half-width of its 95% interval by the delta method.
fn gain(before: &[f64], after: &[f64]) -> (f64, f64) {
    let base = mean(before.iter().copied());
    let ratio = mean(after.iter().copied()) / base;
    let influence: Moments = before.iter().zip(after).map(|(before, after)| after - ratio * before).collect();
    (1.0 - ratio, Z_95 * influence.standard_error() / base)
}
