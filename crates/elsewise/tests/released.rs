//! A program written against the first release, which uses every documented item of the crate.
//! Later releases may add items, and their fits may differ. They must pass this file as it is.

use std::borrow::Cow;
use std::fmt::{Debug, Display};
use std::str::FromStr;
use std::sync::{Arc, LazyLock, Mutex};

use elsewise::{
    Abduction, AverageEffect, Calibration, Coefficients, Column, Comparison, Contract, Coupling,
    CouplingInForce, CouplingSource, Criterion, Decoder, Distribution, Error, Estimate, Evaluation, Event,
    EventScale, Explanation, Finding, Goal, Inputs, Labels, Lead, Mechanism, Method, Model, OutcomeType,
    Progress, Query, Questions, Remarks, Result, Roles, Runtime, Scores, Settings, Standing, Summary, Table,
    Term, Training, Tried, Units, compare, fit, fit_with_validation,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{from_value, json, to_value};

const ROWS: usize = 120;

/// Fails to compile unless each type has the traits and can be shared between threads.
macro_rules! have {
    ($bound:path $(, $more:path)*; $($kind:ty),+) => {
        const _: () = {
            const fn check<T: $bound $(+ $more)* + Send + Sync + Unpin + 'static>() {}
            $(check::<$kind>();)+
        };
    };
}

have!(Clone; Runtime, Units);
have!(Clone, Debug; Distribution, Explanation, Model, Questions);
have!(Copy, Debug; Progress);
have!(Clone, Debug, PartialEq; Column);
have!(Clone, Debug, PartialEq, Default; Labels, Remarks, Table);
have!(Clone, PartialEq, std::error::Error; Error);
have!(Clone, Debug, Serialize, Display; Evaluation, Summary);
have!(Clone, Debug, PartialEq, Serialize; Finding, Scores, Standing, Term);
have!(Clone, Debug, PartialEq, Serialize, Display; AverageEffect, Calibration, Coefficients, Comparison);
have!(Clone, Debug, PartialEq, Serialize, DeserializeOwned; Training, Tried);
have!(Clone, Debug, PartialEq, Serialize, DeserializeOwned, Default; Goal, Roles, Settings);
have!(Copy, Debug, PartialEq, Serialize, DeserializeOwned, Default; Coupling, Criterion);
have!(Copy, Debug, PartialEq, Serialize, DeserializeOwned; Contract);
have!(Copy, Debug, PartialEq, Serialize, DeserializeOwned, Display; Estimate);
have!(Copy, Debug, PartialEq, Serialize, Display; CouplingInForce);
have!(Copy, Debug, Eq, Serialize, DeserializeOwned; CouplingSource);
have!(Copy, Debug, Eq, Serialize, Default, Display; Method);
have!(Copy, Debug, Eq, Serialize; Lead);

/// Binds the fields of a struct, each under the type that it was released with.
macro_rules! fields {
    ($value:expr => $($field:ident: $kind:ty),+) => {
        let value = $value;
        $(let $field: $kind = Clone::clone(&value.$field);)+
    };
}

fn runtime() -> Runtime {
    Runtime::new(Some(2)).unwrap()
}

/// Rows past the first `ROWS` are later records of the same shops. Sales fall by 2 for each unit of price.
fn shops(rows: usize) -> Table {
    let size = |row: usize| ((row % ROWS) as f64).sin();
    let price = |row: usize| [4.0, 6.0, 8.0][(row + row / ROWS) % 3];
    let sales = |row: usize| 3.0 * size(row) - 2.0 * price(row) + (7.0 * row as f64).cos();
    Table::new([
        ("shop", Column::Labels((0..rows).map(|row| Some(format!("s{}", row % ROWS))).collect())),
        ("town", Column::Labels((0..rows).map(|row| Some(["coast", "inland"][row % 2])).collect())),
        ("size", Column::Numbers((0..rows).map(size).collect())),
        ("price", Column::Numbers((0..rows).map(price).collect())),
        ("sales", Column::Numbers((0..rows).map(sales).collect())),
        ("weight", Column::Numbers((0..rows).map(|row| 1.0 + (row % 2) as f64).collect())),
    ])
    .unwrap()
}

fn roles() -> Roles {
    let mut roles = Roles::new("sales", &["price"]);
    (roles.id, roles.ignore) = (Some("shop".to_owned()), vec!["weight".to_owned()]);
    roles
}

fn quick(model: Mechanism) -> Settings {
    let mut settings = Settings::default();
    settings.model = Some(model);
    (settings.members, settings.epochs, settings.width) = (Some(2), Some(3), Some(8));
    settings
}

fn fitted(settings: &Settings) -> Model {
    fit(&shops(ROWS), &roles(), settings, &runtime()).unwrap()
}

static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let mut settings = quick(Mechanism::Direct);
    settings.event = Some(Event::Gaussian);
    fitted(&settings)
});

fn prior() -> Units {
    MODEL.predict(&shops(ROWS), &Coupling::default(), &runtime()).unwrap()
}

fn posterior() -> Units {
    MODEL.abduct(&shops(ROWS), &Coupling::default(), &runtime()).unwrap()
}

fn price(values: &str) -> Questions {
    Questions::parse(&[format!("price={values}")]).unwrap()
}

fn numbers(table: &Table, name: &str) -> Vec<f64> {
    let Ok(Column::Numbers(numbers)) = table.column(name) else { panic!("{name} is no column of numbers") };
    numbers.clone()
}

#[track_caller]
fn assert_columns(table: &Table, rows: usize, names: &str) {
    assert_eq!(table.rows(), rows);
    for name in names.split(' ') {
        assert!(table.column(name).is_ok(), "no {name} in {:?}", table.names());
    }
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() < 0.01, "{found} is not {expected}");
    }
}

#[track_caller]
fn assert_ordered(estimate: Estimate) {
    fields!(estimate => value: f64, low: f64, high: f64);
    assert!(low <= value && value <= high, "{estimate}");
}

#[track_caller]
fn assert_scores(scores: Scores, count: usize) {
    fields!(scores => rows: usize, nll: f64, crps: f64, coverage: f64, width: f64, rmse: Option<f64>,
        mae: f64, calibration: Vec<f64>);
    assert_eq!((rows, calibration.len()), (count, 20));
    assert!(nll.is_finite() && crps > 0.0 && width > 0.0 && mae > 0.0 && (0.0..=1.0).contains(&coverage));
    assert!(rmse.is_none_or(|rmse| rmse > 0.0));
    assert_near(&[calibration.iter().sum()], &[1.0]);
}

#[test]
fn choices_keep_their_names() {
    macro_rules! named {
        ($kind:ident: $($variant:ident $name:literal),+) => {
            have!(Copy, Debug, Eq, FromStr, Serialize, DeserializeOwned; $kind);
            let all: &'static [$kind] = $kind::ALL;
            for (choice, name) in [$(($kind::$variant, $name)),+] {
                assert!(all.contains(&choice));
                assert_eq!((choice.name(), <&str>::from(choice)), (name, name));
                assert_eq!(choice.to_string(), name);
                assert_eq!(name.to_uppercase().replace('-', "_").parse(), Ok(choice));
                assert_eq!($kind::try_from(name.to_owned()), Ok(choice));
                assert_eq!(to_value(choice).unwrap(), name);
                assert_eq!(from_value::<$kind>(json!(name)).unwrap(), choice);
            }
            assert!(matches!("no such thing".parse::<$kind>(), Err(Error::Input(_))));
        };
    }
    named!(Mechanism: Auto "auto", Direct "direct", FunctionGenerator "function-generator",
        EvidenceOnly "evidence-only", Additive "additive", Bilinear "bilinear", Varying "varying",
        LowRank "low-rank", Types "types", Nonlinear "nonlinear", Unit "unit", Latent "latent", Gp "gp");
    named!(Abduction: Point "point", Cauchy "cauchy", Gaussian "gaussian", FullCovariance "full-covariance",
        Mixture "mixture", CauchyMixture "cauchy-mixture", Flow "flow", Categorical "categorical");
    named!(Event: Cauchy "cauchy", Gaussian "gaussian", Laplace "laplace", StudentT "student-t",
        Mixture "mixture");
    named!(EventScale: Global "global", Heteroscedastic "heteroscedastic");
    named!(Query: Prediction "prediction", Heads "heads", Dose "dose", Transport "transport");
    named!(Decoder: Exact "exact", Neural "neural");
    named!(Inputs: Plain "plain", Rich "rich");
    named!(OutcomeType: Continuous "continuous", Binary "binary", Count "count");
}

#[test]
fn other_variants_keep_their_json() {
    let methods = [Method::DoublyRobust, Method::Interpolated, Method::AsIfRandomised, Method::ModelOnly];
    assert_eq!(json!(methods), json!(["doubly_robust", "interpolated", "as_if_randomised", "model_only"]));
    assert_eq!(Method::default(), Method::DoublyRobust);
    let sources = [
        CouplingSource::Default,
        CouplingSource::Declared,
        CouplingSource::Contract,
        CouplingSource::Calibrated,
    ];
    assert_eq!(json!(sources), json!(["default", "declared", "contract", "calibrated"]));
    assert_eq!(json!([Lead::Model, Lead::Tie, Lead::Baseline]), json!(["model", "tie", "baseline"]));
    let criteria = [Criterion::Mean, Criterion::Quantile(0.2), Criterion::ChanceAbove(5.0)];
    assert_eq!(json!(criteria), json!(["mean", {"quantile": 0.2}, {"chance_above": 5.0}]));
    assert_eq!(Criterion::default(), Criterion::Mean);
}

#[test]
fn tables_hold_four_kinds_of_column() -> Result<()> {
    let labels: Labels = [Some("a"), None].into_iter().collect();
    assert_eq!((labels.get(0), labels.get(1)), (Some("a"), None));
    let table = Table::new([
        ("number", Column::Numbers(vec![1.5, f64::NAN])),
        ("label", Column::Labels(labels)),
        ("integer", Column::Integers(vec![7_i64, 8])),
        ("flag", Column::Flags(vec![true, false])),
    ])?;
    let (names, columns): (&[String], &[Column]) = (table.names(), table.columns());
    for ((name, column), text) in names.iter().zip(columns).zip(["1.5", "a", "7", "true"]) {
        // The enum was released as exhaustive, so a new variant would break this match.
        let kind = match column {
            Column::Numbers(_) => "number",
            Column::Labels(_) => "label",
            Column::Integers(_) => "integer",
            Column::Flags(_) => "flag",
        };
        assert_eq!((name.as_str(), column.text(0)), (kind, Some(Cow::Borrowed(text))));
    }
    assert_eq!(table.column("NUMBER")?.text(1), None);
    assert_eq!(table.column("integer")?.take(&[1, 1]), Column::Integers(vec![8, 8]));
    assert_eq!((table.rows(), table.take(&[1]).rows(), Table::default().rows()), (2, 1, 0));
    assert!(matches!(table.column("other"), Err(Error::Input(message)) if message.contains("other")));
    Ok(())
}

#[test]
fn roles_reach_the_model() -> Result<()> {
    let mut given = Roles::default();
    (given.outcome, given.actions) = ("sales".to_owned(), vec!["price".to_owned()]);
    assert_eq!(given, Roles::new("sales", &["price"]));
    (given.context, given.evidence) = (vec!["town".to_owned()], Some(vec!["size".to_owned()]));
    (given.id, given.weight) = (Some("shop".to_owned()), Some("weight".to_owned()));
    let spelled = json!({"outcome": "sales", "actions": ["price"], "context": ["town"], "evidence": ["size"],
        "ignore": [], "id": "shop", "weight": "weight"});
    assert_eq!(from_value::<Roles>(spelled).unwrap(), given);
    assert_eq!(fit(&shops(ROWS), &given, &quick(Mechanism::Varying), &runtime())?.roles(), &given);
    assert_eq!(MODEL.roles().evidence, Some(vec!["town".to_owned(), "size".to_owned()]));
    Ok(())
}

#[test]
fn settings_keep_their_types_and_json() {
    let spelled = json!({"model": "unit", "abduction": "flow", "event": "laplace", "event_scale": "global",
        "query": "dose", "decoder": "neural", "inputs": "rich", "latent_dim": 1, "components": 2,
        "event_components": 3, "width": 4, "whiten": 5, "members": 6, "epochs": 7, "samples": 8,
        "particles": 9, "penalty": 0.5, "learning_rate": 0.25, "outcome_type": "count", "bounds": [0.0, null],
        "contract": {"loading": [1.0, 2.0], "obs_noise": 3.0}, "skip_overlap": true, "seed": 10});
    let mut set = Settings::default();
    assert_eq!((set.model, set.skip_overlap, set.seed), (None, false, 0));
    (set.model, set.abduction, set.event) =
        (Some(Mechanism::Unit), Some(Abduction::Flow), Some(Event::Laplace));
    (set.event_scale, set.query) = (Some(EventScale::Global), Some(Query::Dose));
    (set.decoder, set.inputs) = (Some(Decoder::Neural), Some(Inputs::Rich));
    [set.latent_dim, set.components, set.event_components, set.width] = [1_usize, 2, 3, 4].map(Some);
    [set.whiten, set.members, set.epochs, set.samples, set.particles] = [5_usize, 6, 7, 8, 9].map(Some);
    [set.penalty, set.learning_rate] = [0.5_f64, 0.25].map(Some);
    (set.outcome_type, set.bounds) = (Some(OutcomeType::Count), Some((Some(0.0_f64), None::<f64>)));
    set.contract = Some(Contract { loading: (1.0_f64, 2.0_f64), obs_noise: 3.0_f64 });
    (set.skip_overlap, set.seed) = (true, 10_u64);
    assert_eq!(from_value::<Settings>(spelled).unwrap(), set);
    assert_eq!(from_value::<Settings>(json!(set)).unwrap(), set);
}

#[test]
fn every_mechanism_fits_and_survives_its_file() -> Result<()> {
    let names = "direct function-generator evidence-only additive bilinear varying low-rank types nonlinear \
        unit latent gp";
    let medians = |model: &Model| -> Result<Vec<f64>> {
        let units = model.abduct(&shops(4), &Coupling::default(), &runtime())?;
        Ok(numbers(&units.answer(&price("4,8"), &[])?, "median"))
    };
    for name in names.split(' ') {
        let model = fitted(&quick(name.parse()?));
        let bytes: Vec<u8> = model.to_bytes()?;
        assert_eq!(model.summary().model.name(), name);
        assert_eq!(medians(&Model::from_bytes(&bytes)?)?, medians(&model)?);
        assert!(medians(&model.with_particles(64)?)?.iter().all(|median| median.is_finite()));
        assert!(matches!(Model::from_bytes(&bytes[..bytes.len() - 1]), Err(Error::Input(_))));
    }
    Ok(())
}

#[test]
fn the_default_fit_learns_the_effect() -> Result<()> {
    let model = fitted(&Settings::default());
    let units = model.abduct(&shops(ROWS), &Coupling::default(), &runtime())?;
    let average = &units.average_effect(&price("4"), &price("8"), None)?[0];
    assert!((average.estimate + 8.0).abs() < 2.0, "{average}");
    Ok(())
}

#[test]
fn a_summary_tells_what_was_asked_for() -> Result<()> {
    let mut settings = quick(Mechanism::Bilinear);
    (settings.abduction, settings.event) = (Some(Abduction::Gaussian), Some(Event::Gaussian));
    (settings.event_scale, settings.query) = (Some(EventScale::Global), Some(Query::Prediction));
    (settings.inputs, settings.outcome_type) = (Some(Inputs::Plain), Some(OutcomeType::Continuous));
    (settings.latent_dim, settings.penalty, settings.seed) = (Some(3), Some(2.0), 5);
    settings.bounds = Some((None, Some(99.0)));
    let bilinear = fitted(&settings);

    fields!(bilinear.summary() => format: u32, model: Mechanism, abduction: Abduction, event: Event,
        event_scale: EventScale, query: Query, inputs: Inputs, decoder: Option<Decoder>, members: usize,
        parameters: usize, roles: Roles, outcome_type: OutcomeType, bounds: (Option<f64>, Option<f64>),
        coupling: CouplingInForce, coefficients: Vec<Coefficients>, training: Training);
    assert_eq!((model, abduction, event), (Mechanism::Bilinear, Abduction::Gaussian, Event::Gaussian));
    assert_eq!((event_scale, query, inputs), (EventScale::Global, Query::Prediction, Inputs::Plain));
    assert_eq!((decoder, outcome_type, bounds), (None, OutcomeType::Continuous, (None, Some(99.0))));
    assert!(format >= 1 && parameters > 0);
    assert_eq!((members, coefficients.len()), (2, 2));
    assert_eq!((&roles, &training), (bilinear.roles(), bilinear.training()));
    assert_eq!(coupling, bilinear.coupling(&Coupling::default())?);

    fields!(training => rows: usize, seed: u64, penalty: f64, cross_fitted: bool, epochs: Vec<usize>,
        tried: Vec<Tried>, notes: Vec<String>);
    assert_eq!((rows, seed, penalty, cross_fitted, epochs.len()), (ROWS, 5, 2.0, true, 2));
    assert!(tried.len() <= 1 && notes.iter().all(|note| !note.is_empty()));

    fields!(&coefficients[0] => alpha: Option<f64>, a: Vec<f64>, terms: Vec<Term>, sigma: Option<f64>);
    assert!(alpha.is_some() && sigma.is_some_and(|sigma| sigma > 0.0));
    fields!(&terms[0] => name: String, beta: f64, b: Vec<f64>);
    assert_eq!((name.as_str(), a.len(), b.len(), beta.is_finite()), ("price", 3, 3, true));

    let explanation: Explanation =
        bilinear.predict(&shops(ROWS), &Coupling::default(), &runtime())?.explain()?;
    fields!(explanation => units: Table, spectrum: Vec<f64>);
    assert_columns(&units, ROWS, "shop location scale intercept slope_price");
    assert_eq!(spectrum.len(), 1);
    Ok(())
}

#[test]
fn a_released_file_names_its_candidates() -> Result<()> {
    let stored = Model::from_bytes(include_bytes!("../../elsewise-cli/tests/stored/auto.model"))?;
    fields!(&stored.training().tried[1] => model: String, excess_nll: Option<f64>);
    assert!(model.contains("direct"));
    assert_eq!((excess_nll, stored.training().tried.len()), (Some(0.0), 5));
    Ok(())
}

#[test]
fn a_validation_table_replaces_the_folds() -> Result<()> {
    let (table, rows) = (shops(ROWS), Vec::from_iter(0..ROWS));
    let (train, validation) = (table.take(&rows[..90]), table.take(&rows[90..]));
    let model = fit_with_validation(&train, &validation, &roles(), &quick(Mechanism::Direct), &runtime())?;
    assert_eq!((model.training().rows, model.training().cross_fitted), (90, false));
    Ok(())
}

#[test]
fn a_runtime_reports_and_stops() -> Result<()> {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let shared = Arc::clone(&heard);
    let runtime = Runtime::new(None)?.with_progress(move |step: Progress| shared.lock().unwrap().push(step));
    let (table, settings) = (shops(ROWS), quick(Mechanism::Direct));
    assert_eq!(fit(&table, &roles(), &settings, &runtime)?.to_bytes()?, fitted(&settings).to_bytes()?);
    let steps = heard.lock().unwrap().clone();
    assert!(steps.iter().any(|step| step.epoch > 0_usize));
    for step in steps {
        fields!(step => finished: usize, total: usize);
        assert!(finished <= total);
    }
    runtime.clone().stop();
    assert_eq!(fit(&table, &roles(), &settings, &runtime).err(), Some(Error::Interrupted));
    assert_eq!(Error::Input("why".to_owned()).to_string(), "why");
    assert_eq!(Error::Failed("why".to_owned()).to_string(), "why");
    Ok(())
}

#[test]
fn couplings_are_declared() -> Result<()> {
    let mut asked = Coupling::default();
    assert_eq!(MODEL.coupling(&asked)?.source, CouplingSource::Default);
    [asked.shared, asked.noise, asked.reach] = [0.5_f64, 0.2, 0.4].map(Some);
    (asked.repeat, asked.noise_free) = (true, false);
    let spelled = json!({"shared": 0.5, "noise": 0.2, "reach": 0.4, "repeat": true, "noise_free": false});
    assert_eq!(from_value::<Coupling>(spelled).unwrap(), asked);
    fields!(MODEL.abduct(&shops(4), &asked, &runtime())?.coupling() => shared: f64, noise: f64, reach: f64,
        source: CouplingSource, contract: Option<Contract>, repeat: bool, noise_free: bool);
    assert_eq!((shared, noise, reach, repeat, noise_free), (0.5, 0.2, 0.4, true, false));
    assert_eq!((source, contract), (CouplingSource::Declared, None));

    let mut settings = quick(Mechanism::Unit);
    settings.contract = Some(Contract { loading: (1.0, 2.0), obs_noise: 1.0 });
    let bound = fitted(&settings).coupling(&Coupling::default())?;
    let Contract { loading: (low, high), obs_noise } = bound.contract.unwrap();
    assert_eq!(bound.source, CouplingSource::Contract);
    assert_near(&[low, high, obs_noise], &[1.0, 2.0, 1.0]);
    Ok(())
}

#[test]
fn units_answer_every_form_of_question() -> Result<()> {
    let units = posterior();
    assert_eq!((units.len(), units.is_empty()), (ROWS, false));
    assert_near(&numbers(&units.answer(&Questions::own(), &[])?, "median"), &numbers(&shops(ROWS), "sales"));

    let answers = units.answer(&Questions::parse(&["price=4,8"])?, &[0.05, 0.95])?;
    assert_columns(&answers, 2 * ROWS, "shop price mean median q0.05 q0.95 median_low median_high");
    assert!(matches!(answers.column("in_support")?, Column::Flags(_)));
    let grid = Questions::grid(vec![("price".to_owned(), vec!["4:8:4".to_owned()])]);
    assert_eq!(numbers(&units.answer(&grid, &[])?, "median"), numbers(&answers, "median"));
    let second = Column::Labels([Some("s1")].into_iter().collect());
    let listed = Questions::listed(Table::new([("shop", second), ("price", Column::Numbers(vec![8.0]))])?);
    assert_near(&numbers(&units.answer(&listed, &[])?, "median"), &numbers(&answers, "median")[3..4]);

    let samples: Vec<Vec<f64>> = units.sample(&grid, 3, 7_u64)?;
    let draws = units.draws(&grid, 3, 7_u64)?;
    assert_columns(&draws, 6 * ROWS, "shop price draw sales in_support");
    assert_eq!(numbers(&draws, "sales"), samples.concat());
    assert_ne!(units.sample(&grid, 3, 8)?, samples);
    Ok(())
}

#[test]
fn odd_rows_are_remarked_on() -> Result<()> {
    let table = Table::new([
        ("shop", Column::Labels([Some("new")].into_iter().collect())),
        ("town", Column::Labels([Some("unheard of")].into_iter().collect())),
        ("size", Column::Numbers(vec![0.0])),
    ])?;
    let units = MODEL.predict(&table, &Coupling::default(), &runtime())?;
    let remarks: &Remarks = units.remarks();
    let lines: Vec<String> = remarks.lines();
    assert!(lines.iter().any(|line| line.contains("town")), "{lines:?}");
    assert!(Remarks::default().lines().is_empty());
    Ok(())
}

#[test]
fn a_distribution_agrees_with_itself() -> Result<()> {
    let laws: Vec<Option<Distribution>> = prior().distributions(&price("6"))?;
    let law = laws[0].as_ref().unwrap();
    let median = law.quantile(0.5);
    let slope = (law.cdf(median + 0.01) - law.cdf(median - 0.01)) / 0.02;
    assert_near(&[law.cdf(law.quantile(0.2)), law.log_density(median)], &[0.2, slope.ln()]);
    assert_near(&[law.mean().unwrap()], &numbers(&prior().answer(&price("6"), &[])?, "mean")[..1]);
    assert!(0.0 < law.crps(median) && law.crps(median) < law.crps(median + 20.0));
    Ok(())
}

#[test]
fn effects_and_their_averages() -> Result<()> {
    let (posterior, from, to) = (posterior(), price("4"), price("8"));
    let effects = posterior.effect(&from, &to, &[0.1], false)?;
    assert_columns(&effects, ROWS, "shop price_from price_to mean median q0.1 in_support flips");
    assert_near(
        &numbers(&posterior.effect(&from, &to, &[], true)?, "p_benefit"),
        &numbers(&effects, "p_harm"),
    );

    let averages: Vec<AverageEffect> =
        posterior.average_effect(&from, &to, Some(shops(ROWS).column("town")?))?;
    let groups: Vec<_> = averages.iter().map(|average| (average.group.as_deref(), average.units)).collect();
    assert_eq!(groups, [(None, ROWS), (Some("coast"), ROWS / 2), (Some("inland"), ROWS / 2)]);
    fields!(&averages[0] => group: Option<String>, units: usize, estimate: f64, standard_error: Option<f64>,
        interval: Option<(f64, f64)>, modelled: f64, supported: f64, method: Method);
    assert_eq!((group, units), (None, ROWS));
    assert!(interval.is_some_and(|(low, high)| low < estimate && estimate < high));
    assert!(standard_error > Some(0.0) && modelled.is_finite() && (0.0..=1.0).contains(&supported));
    assert_ne!(method, Method::ModelOnly);

    let curve = posterior.dose_response(&price("4,8"))?;
    assert_columns(&curve, 2, "price mean ci_low ci_high modelled supported");
    let means = numbers(&curve, "mean");
    assert_near(&[means[1] - means[0]], &[estimate]);
    Ok(())
}

#[test]
fn the_best_action_meets_its_goal() -> Result<()> {
    let mut goal = Goal::default();
    let best = posterior().best(&price("4,8"), &goal, &[0.1])?;
    assert_columns(&best, ROWS, "shop price q0.1 value gain candidates flips regret");

    (goal.criterion, goal.minimize, goal.allow_unsupported) = (Criterion::Quantile(0.2), true, true);
    (goal.revenue, goal.costs) = (Some("price".to_owned()), vec!["price=0.5".to_owned()]);
    let spelled = json!({"criterion": {"quantile": 0.2}, "minimize": true, "revenue": "price",
        "costs": ["price=0.5"], "allow_unsupported": true});
    assert_eq!(from_value::<Goal>(spelled).unwrap(), goal);
    let lows = numbers(&prior().answer(&price("4,8"), &[0.2])?, "q0.2");
    let least: Vec<f64> =
        lows.chunks(2).map(|low| (4.0 * (low[0] + 0.5)).min(8.0 * (low[1] + 0.5))).collect();
    assert_near(&numbers(&prior().best(&price("4,8"), &goal, &[])?, "value"), &least);
    Ok(())
}

#[test]
fn repeated_records_are_scored() -> Result<()> {
    let evaluation: Evaluation = MODEL.evaluate(&shops(2 * ROWS), &Coupling::default(), &runtime())?;
    fields!(evaluation => predict: Scores, cross_fitted_rows: usize, whatif: Option<Scores>,
        whatif_baseline: Option<Scores>, notes: Vec<String>);
    assert!(predict.rmse.is_some() && cross_fitted_rows >= ROWS && notes.iter().all(|note| !note.is_empty()));
    assert_scores(predict, 2 * ROWS);
    assert_scores(whatif.unwrap(), ROWS);
    assert_scores(whatif_baseline.unwrap(), ROWS);
    Ok(())
}

#[test]
fn repeated_records_calibrate_the_coupling() -> Result<()> {
    let (model, calibration): (Model, Calibration) = MODEL.calibrate(&shops(2 * ROWS), &runtime())?;
    fields!(calibration => units: usize, pairs: usize, shared: Estimate, noise: Estimate, reach: Estimate,
        typical_distance: Option<f64>, typical_correlation: Estimate, notes: Vec<String>);
    assert_eq!((units, pairs), (ROWS, ROWS));
    assert!(typical_distance > Some(0.0) && notes.iter().all(|note| !note.is_empty()));
    for estimate in [shared, noise, reach, typical_correlation] {
        assert_ordered(estimate);
    }
    let coupling = model.coupling(&Coupling::default())?;
    assert_eq!((coupling.source, coupling.shared), (CouplingSource::Calibrated, shared.value));
    Ok(())
}

#[test]
fn models_are_compared() -> Result<()> {
    let defaults: &[&str] = Comparison::DEFAULT_MODELS;
    assert!(defaults.contains(&"auto") && defaults.contains(&"bilinear"));
    let names = ["additive", "bilinear"].map(String::from);
    let mut settings = quick(Mechanism::Auto);
    settings.model = None;
    fields!(compare(&shops(ROWS), &roles(), &settings, &names, &runtime())? => folds: usize,
        models: Vec<Standing>, findings: Vec<Finding>, notes: Vec<String>);
    assert_eq!((folds, models.len()), (6, 2));
    assert!(models[0].scores.nll <= models[1].scores.nll && notes.iter().all(|note| !note.is_empty()));

    fields!(&models[0] => model: String, parameters: usize, scores: Scores, nll_behind: Estimate,
        crps_behind: Estimate, tied_with_best: bool);
    assert!(names.contains(&model) && parameters > 0 && tied_with_best);
    assert_eq!(nll_behind.value, 0.0);
    assert_ordered(crps_behind);
    assert_scores(scores, ROWS);

    fields!(findings.iter().find(|finding| finding.key == "slopes").unwrap() => key: &'static str,
        question: &'static str, model: String, baseline: String, nll_gain: Estimate, location_gain: Estimate,
        lead: Lead, answer: String);
    assert_eq!([key, &model, &baseline], ["slopes", "bilinear", "additive"]);
    assert!(!question.is_empty() && !answer.is_empty());
    assert_ordered(location_gain);
    // The enum was released as exhaustive, so a new variant would break this match.
    assert!(match lead {
        Lead::Model => nll_gain.low > 0.0,
        Lead::Tie => nll_gain.low <= 0.0 && 0.0 <= nll_gain.high,
        Lead::Baseline => nll_gain.high < 0.0,
    });
    Ok(())
}
