//! The reports, held to the library's own figures.

mod advice;
mod analysis;
mod comparison;
mod defaults;
mod designs;
mod options;
mod shapes;

use elsewise::internal::findings::{Brief, Findings};
use elsewise::{Averaging, Column, Coupling, Mechanism, Model, Questions, Roles, Runtime, Settings, Table};
use elsewise_report::Analysis;
use elsewise_report::checks::*;

fn runtime() -> Runtime {
    Runtime::new(Some(1)).unwrap()
}

/// Fixed numbers between 0 and 1, unrelated between streams.
fn uniform(stream: u64, rows: usize) -> Vec<f64> {
    let mix = |state: u64| (state ^ (state >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let draw = |row: u64| (mix(mix(mix((stream << 32) + row + 1))) >> 11) as f64 / (1u64 << 53) as f64;
    (0..rows as u64).map(draw).collect()
}

/// Units with evidence `x`, an action that `assign` makes from `x` and chance, and an outcome `y` that
/// `respond` makes from `x`, the action and noise of mean zero.
fn world(rows: usize, assign: impl Fn(f64, f64) -> f64, respond: impl Fn(f64, f64, f64) -> f64) -> Table {
    let [x, chance, one, other] = [1, 2, 3, 4].map(|stream| uniform(stream, rows));
    let a: Vec<f64> = (0..rows).map(|row| assign(x[row], chance[row])).collect();
    let y = (0..rows).map(|row| respond(x[row], a[row], one[row] - other[row])).collect();
    Table::new([("x", x), ("a", a), ("y", y)].map(|(name, cells)| (name, Column::Numbers(cells)))).unwrap()
}

/// Units with a high `x` are treated more often.
fn confounded(x: f64, chance: f64) -> f64 {
    f64::from(chance < 0.2 + 0.6 * x)
}

/// The true effect is 2, and the plain difference about 2.8.
fn treated() -> Table {
    world(400, confounded, |x, a, noise| 4.0 * x + 2.0 * a + noise - 3.0)
}

/// The table with a column added or replaced.
fn with(table: &Table, name: &str, column: Column) -> Table {
    let others = table.names().iter().zip(table.columns()).filter(|(other, _)| *other != name);
    Table::new(others.map(|(name, column)| (name.as_str(), column.clone())).chain([(name, column)])).unwrap()
}

fn numbers(table: &Table, name: &str) -> Vec<f64> {
    let Column::Numbers(cells) = table.column(name).unwrap() else { panic!("{name} is not numeric") };
    cells.clone()
}

/// One small candidate, since the quality of the fit is not what is tested here.
fn quick() -> Settings {
    let mut settings = Settings::default();
    (settings.members, settings.width, settings.penalty) = (Some(2), Some(16), Some(1.0));
    settings
}

fn cauchy() -> Settings {
    let mut settings = Settings::default();
    (settings.model, settings.width, settings.epochs) = (Some(Mechanism::Bilinear), Some(8), Some(30));
    settings
}

fn fit(table: &Table, actions: &[&str], settings: &Settings) -> Model {
    elsewise::fit(table, &Roles::new("y", actions), settings, &runtime()).unwrap()
}

fn set(settings: &[&str]) -> Questions {
    Questions::parse(settings).unwrap()
}

/// An analysis as its readers get it. Making one checks what must hold of every analysis.
struct Told {
    /// The terminal summary, on one line.
    text: String,
    html: String,
    json: serde_json::Value,
}

impl Told {
    fn of(model: &Model, table: &Table, settings: &[&str]) -> Self {
        Self::averaged(model, table, settings, &Averaging::default())
    }

    fn averaged(model: &Model, table: &Table, settings: &[&str], averaging: &Averaging) -> Self {
        let mut brief = Brief { show_units: 6, ..Brief::default() };
        brief.estimation.averaging = *averaging;
        Self::briefed(model, table, settings, &brief)
    }

    fn briefed(model: &Model, table: &Table, settings: &[&str], brief: &Brief) -> Self {
        let brief =
            Brief { set: settings.iter().map(|setting| setting.parse().unwrap()).collect(), ..brief.clone() };
        let analysis =
            Analysis::new(Findings::new(model, table, &brief, &runtime()).unwrap(), Default::default());
        let (text, html) = (one_line(&analysis.to_string()), analysis.html());
        assert_is_sound(&html);
        assert_has_only_numbers(&text);
        Self { text, html, json: serde_json::to_value(&analysis).unwrap() }
    }

    fn number(&self, pointer: &str) -> f64 {
        self.json.pointer(pointer).and_then(|value| value.as_f64()).unwrap_or_else(|| panic!("no {pointer}"))
    }

    #[track_caller]
    fn assert_says(&self, words: &str) {
        assert!(self.text.contains(words), "{words:?} is not in: {}", self.text);
        assert_shows(&self.html, words);
    }
}
