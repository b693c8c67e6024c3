//! What a fit tries: one model as it was named, or the alternatives that `auto` chooses among.

use super::NeuralLearner;
use super::train::{Pace, STRONG_PENALTY, Schedule};
use crate::data::Dataset;
use crate::distribution::Observation;
use crate::error::{Result, refuse};
use crate::learner::neural::family::{Spec, has_waves};
use crate::settings::{ActionBasis, EventLaw, Inputs, Mechanism, Settings};

const LEARNING_RATE: f64 = 5e-3;
/// Waves find more of their directions at a higher rate, and then need a firmer penalty. Both are tried.
const LEARNING_RATE_OF_WAVES: f64 = 1e-2;
const PENALTIES_OF_WAVES: [f64; 2] = [3.0, 20.0];
const BENDS: usize = 2;
const PENALTY_OF_BENDS: f64 = 16.0;
const PATIENCE: usize = 8;
const MOST_MEMBERS: usize = 64;
const MEMBERS_OF_AN_ENSEMBLE: usize = 6;
/// A small table gets more members, so that each one misses fewer rows.
const MEMBERS_ON_A_SMALL_TABLE: usize = 10;
const SMALL_TABLE: std::ops::Range<usize> = 100..2000;
const LEARNING_RATE_OF_AUTO: f64 = 1.5e-2;
/// Pairs of an event law and a penalty. Precise outcomes want a weak penalty, and noisy ones a strong one.
const CHOICES_OF_AUTO: [(EventLaw, f64); 5] = [
    (EventLaw::StudentT, 0.5),
    (EventLaw::Mixture, 0.5),
    (EventLaw::StudentT, 3.0),
    (EventLaw::StudentT, 11.0),
    (EventLaw::StudentT, 18.0),
];
const PENALTY_OF_NOISY_OUTCOMES: f64 = 3.0;
const NARROW_WIDTH: usize = 32;
const FEW_BINS: usize = 100;
/// In nats a row. Under a strong penalty a narrow network is still improving when its trial ends.
const LOSS_OF_A_SHORT_TRIAL: f64 = 0.015;
/// With more evidence columns, shorter rounds cost accuracy even where outcomes are noisy.
const MOST_BRISK_COLUMNS: usize = 20;
/// With this many evidence columns the choices are these, each with whether it screens the columns.
const MANY_COLUMNS: usize = 30;
const CHOICES_ON_A_WIDE_TABLE: [((EventLaw, f64), bool); 5] = [
    ((EventLaw::StudentT, 3.0), false),
    ((EventLaw::Mixture, 0.5), false),
    ((EventLaw::StudentT, 18.0), false),
    ((EventLaw::StudentT, 3.0), true),
    ((EventLaw::StudentT, 11.0), true),
];

/// The priors over a whole response try whitened evidence beside the raw, unless the user has settled it.
pub(crate) fn may_whiten(settings: &Settings) -> bool {
    settings.whiten.is_none()
        && matches!(settings.model, Some(Mechanism::Unit | Mechanism::Latent | Mechanism::Gp))
}

pub(crate) fn is_auto(settings: &Settings) -> bool {
    settings.model.is_none_or(|model| model == Mechanism::Auto)
}

/// Whatever the user set holds for every candidate.
pub(crate) fn candidates(
    settings: &Settings,
    data: &Dataset,
    spec_of: impl Fn(&Settings) -> Result<Spec>,
) -> Result<Vec<NeuralLearner>> {
    let encoding = &data.encoding;
    let candidate = |settings: &Settings| -> Result<NeuralLearner> {
        let spec = spec_of(settings)?;
        Ok(NeuralLearner {
            schedule: schedule(settings, has_waves(&spec, encoding))?,
            spec,
            screens: false,
            head_start: 0.0,
        })
    };
    let named = |settings: &Settings| -> Result<Vec<NeuralLearner>> {
        let usual = candidate(settings)?;
        if !has_waves(&usual.spec, encoding) {
            return Ok(vec![usual]);
        }
        let with = |bends: usize, penalty: f64| {
            let (bends, penalty) = (settings.bends.or(Some(bends)), settings.penalty.or(Some(penalty)));
            candidate(&Settings { bends, penalty, ..settings.clone() })
        };
        let mut all = vec![usual, with(0, PENALTIES_OF_WAVES[1])?];
        if settings.bends.is_none() && all[0].spec.can_bend(encoding) {
            all.push(with(BENDS, PENALTY_OF_BENDS)?);
        }
        all.dedup();
        Ok(all)
    };
    if !is_auto(settings) {
        return named(settings);
    }
    let of_auto = |model, event| Settings {
        model: Some(model),
        event: settings.event.or(Some(event)),
        inputs: settings.inputs.or(Some(Inputs::Rich)),
        query: settings.query.or(Some(ActionBasis::Dose)),
        ..settings.clone()
    };
    let mut candidates: Vec<NeuralLearner> = Vec::new();
    let is_wide = encoding.evidence.len() >= MANY_COLUMNS && encoding.whitening.is_none();
    let choices =
        if is_wide { CHOICES_ON_A_WIDE_TABLE } else { CHOICES_OF_AUTO.map(|choice| (choice, false)) };
    for ((event, penalty), screens) in choices {
        let one = candidate(&Settings {
            penalty: settings.penalty.or(Some(penalty)),
            learning_rate: settings.learning_rate.or(Some(LEARNING_RATE_OF_AUTO)),
            ..of_auto(Mechanism::Direct, event)
        })?;
        let is_brisk = one.schedule.penalty >= PENALTY_OF_NOISY_OUTCOMES
            && encoding.evidence.len() <= MOST_BRISK_COLUMNS;
        let schedule = Schedule { pace: if is_brisk { Pace::BRISK } else { Pace::BY_SIZE }, ..one.schedule };
        let one = NeuralLearner { screens, schedule, ..one };
        let may_narrow =
            data.len() >= SMALL_TABLE.end && settings.width.is_none() && !has_waves(&one.spec, encoding);
        let one = if may_narrow { narrowed(one, data) } else { one };
        if !candidates.contains(&one) {
            candidates.push(one);
        }
    }
    // Where units differ in how several actions interact, a product of towers is far ahead of one network.
    if has_waves(&candidates[0].spec, encoding) {
        candidates.extend(named(&of_auto(Mechanism::Varying, EventLaw::StudentT))?);
    }
    Ok(candidates)
}

/// A firm penalty leaves most of a network idle, and a smaller one does as well. On a small table it does not, and
/// would save little.
fn narrowed(mut learner: NeuralLearner, data: &Dataset) -> NeuralLearner {
    let penalty = learner.schedule.penalty;
    if penalty >= PENALTY_OF_NOISY_OUTCOMES {
        learner.spec.width = NARROW_WIDTH;
    }
    if penalty >= STRONG_PENALTY {
        learner.spec.architecture.bins_in_all = FEW_BINS;
        // A 0/1 outcome, or one that is mostly at a bound, may have no more than that to lose in all.
        let exact = data.observations.iter().filter(|one| matches!(one, Observation::Exactly(_))).count();
        learner.head_start = LOSS_OF_A_SHORT_TRIAL * exact as f64 / data.len() as f64;
    }
    learner
}

fn schedule(settings: &Settings, waves: bool) -> Result<Schedule> {
    let usual = if waves { (LEARNING_RATE_OF_WAVES, PENALTIES_OF_WAVES[0]) } else { (LEARNING_RATE, 1.0) };
    let (learning_rate, penalty) =
        (settings.learning_rate.unwrap_or(usual.0), settings.penalty.unwrap_or(usual.1));
    if !(learning_rate > 0.0 && learning_rate.is_finite()) {
        refuse!("the learning rate must be above zero, not {learning_rate}");
    }
    if !(0.0..=1e3).contains(&penalty) {
        refuse!("the penalty must be between 0 and 1000, not {penalty}");
    }
    if settings.epochs == Some(0) {
        refuse!("epochs must be at least 1");
    }
    Ok(Schedule { learning_rate, penalty, epochs: settings.epochs, patience: PATIENCE, pace: Pace::FULL })
}

pub(crate) fn member_count(settings: &Settings, spec: &Spec, rows: usize) -> Result<usize> {
    let ensemble = is_auto(settings) || spec.is_ensemble_by_default();
    let usual = if SMALL_TABLE.contains(&rows) { MEMBERS_ON_A_SMALL_TABLE } else { MEMBERS_OF_AN_ENSEMBLE };
    let members = settings.members.unwrap_or(if ensemble { usual } else { 1 });
    if !(1..=MOST_MEMBERS).contains(&members) {
        refuse!("members must be between 1 and {MOST_MEMBERS}, not {members}");
    }
    Ok(members)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::tests::dataset;
    use crate::learner::Learner;

    /// On fewer rows, a plain `unit` passes over the bent state that it needs in the benchmark's world.
    #[test]
    fn only_the_default_model_races_on_fewer_rows() {
        let data = dataset(50, |row| [row.sin(), row.cos(), row]);
        let rows = [Mechanism::Auto, Mechanism::Unit].map(|model| {
            let settings = Settings { model: Some(model), ..Settings::default() };
            let all = candidates(&settings, &data, |settings| Spec::new(settings, &data.encoding, 1.0, 0.0));
            all.unwrap().iter().map(Learner::rows_of_a_trial).max()
        });
        assert_eq!(rows, [Some(8000), Some(20_000)]);
    }
}
