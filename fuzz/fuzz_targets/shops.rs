//! A small table, and tiny models of it for the targets that need one.

use std::sync::LazyLock;

use elsewise::{Column, Mechanism, Model, Roles, Runtime, Settings, Table};

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new(Some(1)).unwrap());

pub fn table(rows: usize) -> Table {
    let numbers = |of: fn(f64) -> f64| Column::Numbers((0..rows).map(|row| of(row as f64)).collect());
    let labels = |names: &[&str]| Column::Labels((0..rows).map(|row| Some(names[row % names.len()])).collect());
    Table::new([
        ("size", numbers(f64::sin)),
        ("town", labels(&["a", "b", "c"])),
        ("price", numbers(|row| 5.0 + (3.0 * row).cos())),
        ("ad", labels(&["none", "tv, radio"])),
        ("sales", numbers(|row| row.sin() + (7.0 * row).cos())),
    ])
    .unwrap()
}

pub fn model(mechanism: Mechanism) -> Model {
    let mut settings = Settings::default();
    settings.model = Some(mechanism);
    (settings.width, settings.members, settings.epochs) = (Some(2), Some(2), Some(1));
    (settings.samples, settings.particles) = (Some(2), Some(2));
    elsewise::fit(&table(40), &Roles::new("sales", &["price", "ad"]), &settings, &RUNTIME).unwrap()
}
