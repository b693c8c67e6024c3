//! Worlds that several tests share, each fitted once.

use std::sync::LazyLock;

use elsewise::{Column, Event, Model, Table};

use crate::tools::*;

pub fn linear_mean(x: f64, a: f64) -> f64 {
    1.0 + 2.0 * x - 3.0 * a
}

/// The action is uniform on 0 to 1, so its ranks are its values, and the residual is standard normal.
pub fn linear(rows: usize, seed: u64) -> Table {
    simulate(rows, seed, ["x", "a", "y"], |rng| {
        let (x, a) = (rng.between(-1.5, 1.5), rng.uniform());
        [x, a, linear_mean(x, a) + rng.normal()]
    })
}

pub static LINEAR: LazyLock<Model> = LazyLock::new(|| {
    fit(&linear(6000, 1), &["a"], &settings(|s| (s.event, s.penalty) = (Some(Event::Gaussian), Some(1.0))))
});

/// Units with several rows each, under actions as in [`linear`]. `unit` makes one unit's response to its evidence and an action.
pub fn panel<Response: Fn(&mut Rng, f64, f64) -> f64>(
    units: usize,
    records: usize,
    seed: u64,
    unit: impl Fn(&mut Rng) -> Response,
) -> Table {
    let mut rng = Rng::new(seed + 1000);
    let all = Vec::from_iter((0..units).map(|_| (rng.between(-1.5, 1.5), unit(&mut rng))));
    let mut owners = (0..).map(|row| &all[row / records]);
    let table = simulate(units * records, seed, ["x", "a", "y"], |rng| {
        let ((x, respond), a) = (owners.next().unwrap(), rng.uniform());
        [*x, a, respond(rng, *x, a)]
    });
    let ids = (0..units * records).map(|row| -1 - (seed as i64 * 1_000_000 + (row / records) as i64));
    with_column(&table, "id", Column::Integers(ids.collect()))
}

/// A 0/1 outcome from a probit model, whose unexplained part is `true_own` under both treatments.
pub fn probit(rows: usize, seed: u64) -> Table {
    simulate(rows, seed, ["x", "a", "y", "true_own"], |rng| {
        let (x, a, own) = (rng.normal(), rng.coin(0.5), rng.normal());
        [x, a, f64::from(x + 0.8 * a + own > 0.5), own]
    })
}

pub static PROBIT: LazyLock<Model> = LazyLock::new(|| fit(&probit(4000, 1), &["a"], &one_candidate()));

/// A trial whose effect is a step and a falling slope, each as large as the noise.
pub fn step_and_slope(rows: usize, seed: u64) -> Table {
    simulate(rows, seed, ["x", "step", "slope", "other", "a", "y", "true_effect"], |rng| {
        let ([x, step, slope, other], a) = ([(); 4].map(|()| rng.normal()), rng.coin(0.5));
        let effect = f64::from(step > 0.0) - slope;
        [x, step, slope, other, a, x + a * effect + rng.normal(), effect]
    })
}

pub static STEP_AND_SLOPE: LazyLock<(Table, Model)> = LazyLock::new(|| {
    let table = step_and_slope(3000, 1);
    let model = fit(&table, &["a"], &one_candidate());
    (table, model)
});
