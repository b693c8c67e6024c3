//! Models that cannot be trained on one record per unit, and a demonstration of why.

use std::fmt;

use elsewise::{Coupling, Error, Result, Runtime, fit_with_validation};
use serde::Serialize;

use crate::public::roles;
use crate::{Budget, Learner, QUERIES, Questions, Record, Training, query_table, record_table};

const INELIGIBLE: [&str; 4] = ["direct-ex-post", "naive-direct-ex-post", "cnp", "standard-cnp"];
const WIDTH: usize = 16;
const EPOCHS: usize = 100;
/// The shortcut needs no evidence, and a few columns keep the demonstration quick.
const EVIDENCE_COLUMNS: usize = 8;

/// Refuses the names of the models that take a unit's outcome as an input.
pub fn refuse_ineligible(name: &str) -> Result<()> {
    if INELIGIBLE.contains(&name) {
        return Err(Error::Input(format!(
            "'{name}' is ineligible: with one record per unit, the outcome would be both its input and its only \
             target, so it learns to copy it (see `elsewise bench shortcut`); enter a model that is trained on \
             p(outcome | evidence, action) and conditions on the record afterwards"
        )));
    }
    Ok(())
}

/// What a network learns when the outcome is both an input and its target.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Shortcut {
    /// The standard deviation of the outcomes seen.
    pub outcome_spread: f64,
    /// The root mean square distance from its answers under other actions to the outcome seen.
    pub distance_to_seen: f64,
}

/// Trains a network from (evidence, action, outcome) to that same outcome, and asks it about other actions.
/// A conditional neural process with one context point, which is also its target, is the same thing.
pub fn identity_shortcut(training: &Training, questions: &Questions, runtime: &Runtime) -> Result<Shortcut> {
    let leaking = |records: &[Record]| {
        let mut records = records.to_vec();
        for record in &mut records {
            record.evidence.truncate(EVIDENCE_COLUMNS);
            record.evidence.push(record.outcome);
        }
        record_table(&records, 1)
    };
    let budget = Budget { epochs: EPOCHS, ..Budget::small() };
    let settings = Learner::Plain.settings(&budget, budget.trials[0], WIDTH, training.contract);
    let (train, validation) = (leaking(&training.train)?, leaking(&training.validation)?);
    // The library refuses such a leak, which is the point here.
    let mut roles = roles();
    roles.trust = train.names().to_vec();
    let model = fit_with_validation(&train, &validation, &roles, &settings, runtime)?;

    let units = model.predict(&leaking(&questions.records)?, &Coupling::default(), runtime)?;
    let laws = units.distributions(&elsewise::Questions::listed(query_table(&questions.queries, 1)?))?;
    let seen: Vec<f64> = questions.records.iter().map(|record| record.outcome).collect();
    let centre = seen.iter().sum::<f64>() / seen.len() as f64;
    let gaps = laws.iter().enumerate().map(|(question, law)| {
        law.as_ref().map_or(f64::NAN, |law| law.quantile(0.5)) - seen[question / QUERIES]
    });
    Ok(Shortcut {
        outcome_spread: root_mean_square(seen.iter().map(|outcome| outcome - centre)),
        distance_to_seen: root_mean_square(gaps),
    })
}

fn root_mean_square(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(|value| value * value).sum::<f64>() / count).sqrt()
}

impl fmt::Display for Shortcut {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "A network was trained with each unit's one outcome as both an input and its target.")?;
        writeln!(
            out,
            "  Spread of the outcomes seen                                    {:.4}",
            self.outcome_spread
        )?;
        writeln!(
            out,
            "  Distance from its answers under other actions to the one seen  {:.4}",
            self.distance_to_seen
        )?;
        writeln!(out, "Copying is the best that it can do in training, so such models are ineligible.")
    }
}
