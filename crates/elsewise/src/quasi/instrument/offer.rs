//! An instrument of two values, such as an offer. Both of its effects are cross-fitted doubly robust averages.

use nalgebra::DMatrix;

use super::stages::Stages;
use super::validity;
use crate::average::Tally;
use crate::data::{ActionVariable, Change, Step};
use crate::error::Result;
use crate::estimator::{Score, Scores};
use crate::inference::{Estimates, Ratio};
use crate::notes::Notes;
use crate::nuisance::Row;
use crate::quasi::records::Records;
use crate::quasi::scored::Scored;
use crate::quasi::wording::Contrast;
use crate::settings::{Averaging, Roles};
use crate::study::{Bin, Compliers, Groundwork, Inquiry, LearnedTable};
use crate::table::Table;

/// The roles of the study whose action is the first instrument.
pub(crate) fn as_an_action(roles: &Roles) -> Roles {
    let (first, others) = roles.instruments.split_at(1);
    let ignore = [&roles.ignore, &roles.actions, others].concat();
    Roles { actions: first.to_vec(), instruments: Vec::new(), ignore, ..roles.clone() }
}

/// The rows of the study of an offer.
pub(super) struct Offered<'a> {
    /// Those of the user's table that have an action and an instrument, whether or not they have an outcome.
    pub table: &'a Table,
    pub rows: &'a [usize],
    /// Settled, with the instrument as the action.
    pub roles: &'a Roles,
}

/// The offer's two values, of which the first is the obvious control.
fn sides(offer: &ActionVariable) -> Result<[f64; 2]> {
    let without = offer.control(None)?;
    Ok([without, offer.classes[usize::from(offer.classes[0] == without)]])
}

pub(super) fn stages<'t>(
    complete: &Records<'t>,
    offered: Offered,
    contrast: Contrast,
    notes: &mut Notes,
) -> Result<Stages<'t>> {
    let call = complete.call;
    let groundwork =
        Groundwork::new(offered.table, offered.roles, call.settings, call.estimation, call.runtime, notes)?;
    let sides = sides(&groundwork.footing.schema.encoding.actions[0])?;
    let learned = groundwork.learn(false, call.runtime)?;
    let footing = groundwork.footing_with(&learned);
    let population = LearnedTable { table: groundwork.encoded()?, learned: &learned, runtime: call.runtime };
    let ends = sides.map(|side| Change::default().and(0, Step::To(side)));
    let inquiry = Inquiry::of_an_effect(&footing, ends, Averaging::among(call.estimation.averaging.among))?;
    let rows = inquiry.all_rows(&population, notes)?;
    let rows = Vec::from_iter(&rows);
    let records = complete.at_rows(rows.iter().map(|row| (offered.rows[row.unit], row.weight)))?;
    let amounts = Vec::from_iter(records.actions.iter().map(|&value| contrast.amount(value)));
    let clusters = records.clusters()?;

    let mut terms = inquiry.scores(&rows);
    let intention = inquiry.average(&rows, None);
    let regressor = records.regressor(&clusters)?;
    let on_side = |&side: &f64| {
        let known = |(row, &amount): (&&Row, &f64)| if row.action[0] == side { amount } else { f64::NAN };
        regressor.means(&Vec::from_iter(rows.iter().zip(&amounts).map(known)))
    };
    for (means, of_outcome) in call.runtime.map(&sides, on_side)?.into_iter().zip(terms.clone()) {
        let score = |at: usize| Score {
            predicted: means[at],
            residual: amounts[at] - means[at],
            ..of_outcome.rows[at]
        };
        terms.push((0..rows.len()).map(score).collect::<Scores>());
    }
    let scale = footing.schema.scale;
    let means = Tally::of(&rows, &terms, &inquiry.reading).estimates(&inquiry.reading);
    let slopes = DMatrix::from_row_slice(2, 4, &[-scale.spread, scale.spread, 0.0, 0.0, 0.0, 0.0, -1.0, 1.0]);
    let covariance = &slopes * &means.covariance * slopes.transpose();
    let ratio = Ratio(Estimates { values: slopes * &means.values, covariance, freedom: means.freedom });

    let shift = |first: usize, at: usize| {
        let [from, to] = [first, first + 1].map(|term| terms[term].rows[at]);
        to.population * (to.predicted - from.predicted) + to.weight * to.residual
            - from.weight * from.residual
    };
    let scored = Scored {
        rows: records.rows.clone(),
        evidence: regressor.evidence,
        weights: records.weights.clone(),
        numerators: (0..rows.len()).map(|at| scale.spread * shift(0, at)).collect(),
        denominators: (0..rows.len()).map(|at| shift(2, at)).collect(),
        clusters,
    };
    let mut checks = intention.checks.clone();
    let direction = ratio.0.values[1].signum();
    let predicted = Vec::from_iter(
        (0..rows.len()).map(|at| direction * (terms[3].rows[at].predicted - terms[2].rows[at].predicted)),
    );
    checks.extend(validity::monotonicity(&scored, &predicted, direction));
    let mut compliers = Compliers::default();
    if contrast != Contrast::Dose {
        checks.add(validity::exclusion(&scored, &rows, [&terms[0], &terms[1]], &amounts, direction));
        let [fewer, more] =
            [f64::min, f64::max].map(|pick| pick(means.values[2], means.values[3]).clamp(0.0, 1.0));
        compliers = Compliers {
            share: Some(more - fewer),
            always_takers: Some(fewer),
            never_takers: Some(1.0 - more),
            traits: Vec::new(),
        };
    }
    let bin = |side: usize| Bin {
        at: side as f64,
        rows: rows.iter().filter(|row| row.action[0] == sides[side]).count(),
        action: means.values[2 + side],
        outcome: scale.centre + scale.spread * means.values[side],
        curve: None,
    };
    Ok(Stages {
        records,
        ratio,
        scored,
        compliers,
        bins: vec![bin(0), bin(1)],
        checks,
        horizon: intention.horizon,
    })
}
