//! Random numbers, statistics and shorthands that share no code with the library.

use elsewise::{
    Among, AverageEffect, Averaging, Column, Coupling, Estimation, Event, Mechanism, Model, Notes, Questions,
    Roles, Runtime, Settings, Study, Table, Units,
};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use statrs::distribution::{ContinuousCDF, Normal};

pub struct Rng(ChaCha8Rng);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn uniform(&mut self) -> f64 {
        (f64::from(self.0.next_u32()) + 0.5) / 2f64.powi(32)
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.uniform()
    }

    pub fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }

    pub fn cauchy(&mut self) -> f64 {
        (std::f64::consts::PI * (self.uniform() - 0.5)).tan()
    }

    pub fn coin(&mut self, chance: f64) -> f64 {
        f64::from(self.uniform() < chance)
    }
}

/// A table with an `id` column, whose other cells come from `row`.
pub fn simulate<const N: usize>(
    rows: usize,
    seed: u64,
    names: [&str; N],
    mut row: impl FnMut(&mut Rng) -> [f64; N],
) -> Table {
    let mut rng = Rng::new(seed);
    let cells: Vec<[f64; N]> = (0..rows).map(|_| row(&mut rng)).collect();
    let ids = (0..rows as i64).map(|row| seed as i64 * 1_000_000 + row).collect();
    let columns = (0..N).map(|at| (names[at], Column::Numbers(cells.iter().map(|row| row[at]).collect())));
    Table::new(columns.chain([("id", Column::Integers(ids))])).unwrap()
}

pub fn with_column(table: &Table, name: &str, column: Column) -> Table {
    let others = table.names().iter().zip(table.columns()).filter(|(other, _)| *other != name);
    Table::new(others.map(|(name, column)| (name.as_str(), column.clone())).chain([(name, column)])).unwrap()
}

pub fn head(table: &Table, rows: usize) -> Table {
    table.take(&(0..rows).collect::<Vec<_>>())
}

/// A column as numbers, with true as 1.
pub fn numbers(table: &Table, name: &str) -> Vec<f64> {
    match table.column(name).unwrap() {
        Column::Numbers(cells) => cells.clone(),
        Column::Integers(cells) => cells.iter().map(|&cell| cell as f64).collect(),
        Column::Flags(cells) => cells.iter().map(|&cell| f64::from(cell)).collect(),
        Column::Labels(_) => panic!("{name} is text"),
    }
}

/// The outcome is `y` and the id `id`. Columns whose names start with `true` are hidden from the fit.
pub fn roles(table: &Table, actions: &[&str]) -> Roles {
    let mut roles = Roles::new("y", actions);
    roles.id = Some("id".into());
    roles.ignore = table.names().iter().filter(|name| name.starts_with("true")).cloned().collect();
    roles
}

pub fn runtime() -> Runtime {
    Runtime::new(Some(1)).unwrap()
}

pub fn settings(change: impl FnOnce(&mut Settings)) -> Settings {
    let mut settings = Settings::default();
    change(&mut settings);
    settings
}

/// `auto` held to one of its candidates, which is several times quicker.
pub fn one_candidate() -> Settings {
    settings(|s| (s.event, s.penalty) = (Some(Event::StudentT), Some(1.0)))
}

pub fn named(model: Mechanism) -> Settings {
    settings(|s| (s.model, s.skip_overlap) = (Some(model), true))
}

pub fn fit(table: &Table, actions: &[&str], settings: &Settings) -> Model {
    elsewise::fit(table, &roles(table, actions), settings, &runtime()).unwrap()
}

pub fn coupling(change: impl FnOnce(&mut Coupling)) -> Coupling {
    let mut coupling = Coupling::default();
    change(&mut coupling);
    coupling
}

pub fn shares(shared: f64, noise: f64) -> Coupling {
    coupling(|c| (c.shared, c.noise) = (Some(shared), Some(noise)))
}

pub fn predict(model: &Model, table: &Table) -> Units {
    model.predict(table, &Coupling::default(), &runtime()).unwrap()
}

pub fn abduct(model: &Model, table: &Table, coupling: &Coupling) -> Units {
    model.abduct(table, coupling, &runtime()).unwrap()
}

pub fn set(setting: &str) -> Questions {
    Questions::parse(&setting.split(' ').collect::<Vec<_>>()).unwrap()
}

/// One column of the answers, with the 5% and 95% quantiles.
pub fn answered(units: &Units, questions: &Questions, column: &str) -> Vec<f64> {
    numbers(&units.answer(questions, &[0.05, 0.95]).unwrap(), column)
}

/// A small `auto`, for tests of averages.
pub fn small() -> Settings {
    let mut settings = one_candidate();
    (settings.members, settings.width) = (Some(4), Some(8));
    settings
}

/// The units of a table, under a small model of it with the given design.
pub fn studied(table: &Table, design: impl FnOnce(&mut Roles)) -> (Model, Units) {
    let mut roles = roles(table, &["a"]);
    design(&mut roles);
    let model = elsewise::fit(table, &roles, &small(), &runtime()).unwrap();
    let units = abduct(&model, table, &Coupling::default());
    (model, units)
}

/// The one-step study of the action `a`, under the given design and options.
pub fn try_estimate(
    table: &Table,
    design: impl FnOnce(&mut Roles),
    options: impl FnOnce(&mut Estimation),
) -> elsewise::Result<Study> {
    let mut roles = roles(table, &["a"]);
    design(&mut roles);
    let mut estimation = Estimation::default();
    options(&mut estimation);
    elsewise::estimate(table, &roles, &Settings::default(), &estimation, &runtime())
}

pub fn estimate(table: &Table, options: impl FnOnce(&mut Estimation)) -> Study {
    try_estimate(table, |_| (), options).unwrap()
}

pub fn averaging(among: Among, ratio: bool) -> Averaging {
    let mut averaging = Averaging::default();
    (averaging.among, averaging.ratio) = (among, ratio);
    averaging
}

/// Of going from `a=0` to `a=1`.
pub fn average(units: &Units, among: Among) -> AverageEffect {
    units.average_effect_with(&set("a=0"), &set("a=1"), None, &averaging(among, false)).unwrap().remove(0)
}

pub fn covers(average: &AverageEffect, truth: f64) -> bool {
    average.interval.is_some_and(|(low, high)| low <= truth && truth <= high)
}

/// The share of some seeds whose headline covers the truth. A withheld one does not.
pub fn coverage(seeds: u64, truth: f64, study: impl Fn(u64) -> Study) -> f64 {
    (0..seeds).filter(|&seed| covers(&study(seed).averages[0], truth)).count() as f64 / seeds as f64
}

pub fn says(notes: &Notes, words: &str) -> bool {
    notes.lines().iter().any(|line| line.contains(words))
}

pub fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

pub fn normal_cdf(z: f64) -> f64 {
    Normal::standard().cdf(z)
}

pub fn normal_quantile(level: f64) -> f64 {
    Normal::standard().inverse_cdf(level)
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn zip(a: &[f64], b: &[f64], f: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(&a, &b)| f(a, b)).collect()
}

pub fn rms_error(a: &[f64], b: &[f64]) -> f64 {
    mean(&zip(a, b, |a, b| (a - b).powi(2))).sqrt()
}

pub fn covariance(a: &[f64], b: &[f64]) -> f64 {
    mean(&zip(a, b, |a, b| a * b)) - mean(a) * mean(b)
}

pub fn correlation(a: &[f64], b: &[f64]) -> f64 {
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}

pub fn quantile(values: &[f64], level: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(level * sorted.len() as f64) as usize]
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "found {found}, expected {expected} ± {tolerance}");
}

#[track_caller]
pub fn assert_all_near(found: &[f64], expected: &[f64], tolerance: f64) {
    assert!(!found.is_empty() && found.len() == expected.len());
    for (&found, &expected) in found.iter().zip(expected) {
        assert_near(found, expected, tolerance);
    }
}

#[track_caller]
pub fn assert_refused<T>(result: elsewise::Result<T>, words: &str) {
    match result {
        Err(elsewise::Error::Input(message)) => assert!(message.contains(words), "{message}"),
        Err(other) => panic!("not an input error: {other}"),
        Ok(_) => panic!("accepted, where '{words}' was expected"),
    }
}
