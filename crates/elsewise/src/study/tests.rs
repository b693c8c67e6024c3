//! A toy design, added through the trait alone. The architecture page walks through it.

use super::estimate::estimate_under;
use super::{Estimation, Study};
use crate::average::{Method, OverlapRule, Reading, Tally};
use crate::design::{Design, Procedure};
use crate::diagnostic::{Check, CheckName, Checks};
use crate::error::Result;
use crate::estimator::{Score, Scores};
use crate::inference::{Figure, Pooling, Variance};
use crate::nuisance::{Needs, Question, Row};
use crate::numeric::checks::assert_near;
use crate::runtime::Runtime;
use crate::settings::{Roles, Settings};
use crate::table::{Column, Table};

/// Wald's ratio. The first evidence column says who was invited, at random, to take the action.
#[derive(Debug)]
struct Invitation;

impl Design for Invitation {
    fn name(&self) -> &'static str {
        "invitation"
    }

    fn is_declared(&self, _: &Roles) -> bool {
        true
    }

    fn assumption(&self) -> &'static str {
        "no way from the invitation to the outcome but through the action"
    }

    fn population(&self, _: &Question) -> &'static str {
        "those who follow an invitation"
    }

    fn procedure(&self, _: &Question) -> Result<Procedure> {
        Ok(Procedure {
            needs: Needs { evidence: true, ..Needs::default() },
            is_row_by_row: true,
            pooling: Pooling { is_normalised: false, has_arms: false, variance: Variance::Sandwich },
            overlap: OverlapRule::of_a_population(false),
            method: Method::Unadjusted,
        })
    }

    /// Four terms: the mean outcome without an invitation and with one, and then the mean action.
    fn scores(&self, _: &Question, rows: &[&Row]) -> Vec<Scores> {
        let mean = |of: fn(&Row) -> f64, is_invited: bool| {
            let is_in = |row: &Row| (row.cells[0] > 0.0) == is_invited;
            rows.iter().map(|row| Score { population: is_in(row).into(), ..Score::plain(of(row)) }).collect()
        };
        let outcome = |row: &Row| row.outcome.unwrap();
        let action = |row: &Row| row.action[0];
        vec![mean(outcome, false), mean(outcome, true), mean(action, false), mean(action, true)]
    }

    fn figure(&self, tally: &Tally, reading: &Reading) -> Option<Figure> {
        let terms = tally.estimates(reading);
        let spread = reading.measure.scale.spread;
        let uptake = terms.values[3] - terms.values[2];
        let ratio = spread * (terms.values[1] - terms.values[0]) / uptake;
        let slopes = [-spread, spread, ratio, -ratio].map(|slope| slope / uptake);
        Some(terms.figure(ratio, &slopes, &reading.confidence))
    }

    fn checks(&self, tally: &Tally, reading: &Reading) -> Checks {
        let terms = tally.estimates(reading);
        let uptake =
            terms.figure(terms.values[3] - terms.values[2], &[0.0, 0.0, -1.0, 1.0], &reading.confidence);
        let fault = (uptake.measured.interval.0 <= 0.0).then(|| "the invitation moves nobody".into());
        Checks::from_iter([Check::of(CheckName::Denominator, fault, "the invitation moves some")])
    }
}

const ROWS: usize = 600;
const VILLAGES: usize = 25;

/// Whether it was invited, its action, its outcome and its weight. A hidden keenness drives both, and the effect is 2.
fn record(row: usize, pull: f64) -> [f64; 4] {
    let invited = (row % 2) as f64;
    // An invited row and its neighbour are equally keen.
    let keenness = ((row / 2).pow(2) as f64).sin();
    let action = f64::from(keenness + pull * invited > 0.5);
    let outcome = 2.0 * action + 3.0 * keenness + (row % VILLAGES) as f64 / 10.0;
    [invited, action, outcome, 1.0 + (row % 3) as f64]
}

fn study(pull: f64, estimation: &Estimation) -> Study {
    let column = |at: usize| Column::Numbers((0..ROWS).map(|row| record(row, pull)[at]).collect());
    let villages = Column::Integers((0..ROWS).map(|row| (row % VILLAGES) as i64).collect());
    let columns = ["invited", "a", "y", "w"].into_iter().zip((0..4).map(column));
    let table = Table::new(columns.chain([("village", villages)])).unwrap();
    let roles =
        Roles { weight: Some("w".into()), cluster: Some("village".into()), ..Roles::new("y", &["a"]) };
    let runtime = Runtime::new(Some(1)).unwrap();
    estimate_under(|_| &Invitation, &table, &roles, &Settings::default(), estimation, &runtime).unwrap()
}

#[test]
fn a_new_design_gets_weights_clusters_a_level_and_a_table() {
    let mut estimation = Estimation::default();
    estimation.confidence.level = 0.9;
    let study = study(1.2, &estimation);

    // The instrumental-variables estimator, and its cluster sandwich.
    let sum = |first: usize, step: usize, of: &dyn Fn(f64, f64, f64) -> f64| -> f64 {
        (first..ROWS).step_by(step).map(|row| record(row, 1.2)).map(|[z, a, y, w]| w * of(z, a, y)).sum()
    };
    let mean = |of: &dyn Fn(f64, f64, f64) -> f64| sum(0, 1, of) / sum(0, 1, &|_, _, _| 1.0);
    let invited = mean(&|z, _, _| z);
    let with_action = sum(0, 1, &|z, a, _| (z - invited) * a);
    let slope = sum(0, 1, &|z, _, y| (z - invited) * y) / with_action;
    let intercept = mean(&|_, a, y| y - slope * a);
    let of_village =
        |village: usize| sum(village, VILLAGES, &|z, a, y| (z - invited) * (y - intercept - slope * a));
    let error = (0..VILLAGES).map(|village| of_village(village).powi(2)).sum::<f64>().sqrt() / with_action;

    let found = study.averages[0].measured().unwrap();
    assert_near!(found.estimate, slope, 1e-9);
    assert_near!(found.standard_error, error, 1e-9);
    // Student's 95% point for 24 degrees of freedom.
    assert_near!(found.interval.1, slope + 1.710_882 * error, 1e-5);
    assert!(found.interval.0 < 2.0 && 2.0 < found.interval.1, "{found}");
    assert_eq!(study.table().unwrap().column("estimate").unwrap(), &Column::Numbers(vec![found.estimate]));
    assert!(study.design == "invitation" && study.estimand.contains("those who follow an invitation"));
}

#[test]
fn a_new_designs_own_check_withholds_its_figure_unless_it_is_overruled() {
    let mut estimation = Estimation::default();
    let withheld = &study(0.0, &estimation).averages[0];
    assert_eq!((withheld.withheld, withheld.measured()), (Some(CheckName::Denominator), None));
    assert!(withheld.notes().lines().concat().contains("the invitation moves nobody"));

    estimation.confidence.despite = vec![CheckName::Denominator];
    let given = &study(0.0, &estimation).averages[0];
    assert!(given.measured().is_some() && given.despite == [CheckName::Denominator]);
}
