//! The questions, taken apart into sweeps of one action column at a time, and the averages along each.

use serde::{Serialize, Serializer};

use super::axes::{Axes, OWN};
use super::bends::with_bends;
use super::order::thinned;
use super::point::{ActionValues, Observed, Point};
use super::sample::Sample;
use crate::average::AverageEffect;
use crate::counterfactual::{Questions, Units};
use crate::data::Change;
use crate::error::Result;
use crate::model::Model;
use crate::notes::{Note, NoteKind};
use crate::nuisance::{ENOUGH_SUPPORT, GOOD_OVERLAP};
use crate::numeric::summary::weighted_mean;
use crate::settings::{Among, Averaging, ColumnValues};
use crate::study::{Compared, Comparing, Curve, Estimation, Grouping};

const MOST_SWEEPS: usize = 6;
/// As many as an action may have treatments.
const MOST_POINTS: usize = 256;
/// Fewer numbers than this are drawn as separate treatments, not as a curve.
const FEWEST_DOSES: usize = 4;

pub(super) fn ask(setting: &ActionValues) -> Questions {
    Questions::grid(setting.iter().map(|(column, value)| (column.clone(), vec![value.clone()])).collect())
}

/// The average effect of going from one point of a sweep to another.
#[derive(Debug, Clone, Serialize)]
pub struct Contrast {
    /// Positions among the sweep's points.
    pub from: usize,
    pub to: usize,
    /// The difference of the two means.
    #[serde(skip)]
    pub average: AverageEffect,
    /// The same, or their ratio if that was asked for.
    #[serde(flatten, serialize_with = "without_ends")]
    pub asked: AverageEffect,
    /// The same in each group, if those were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<AverageEffect>,
    /// The first effect of a sweep by the other estimators.
    #[serde(skip)]
    pub others: Vec<AverageEffect>,
}

/// A contrast's own `from` and `to` are positions, and take the place of the average's.
fn without_ends<S: Serializer>(
    average: &AverageEffect,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    let mut fields = serde_json::to_value(average).map_err(serde::ser::Error::custom)?;
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|name, _| name != "from" && name != "to");
    }
    fields.serialize(serializer)
}

#[derive(Debug, Clone, Serialize)]
pub struct Sweep {
    /// The column that varies. With none, one setting is compared with the actions taken.
    pub action: Option<String>,
    /// The columns that the questions hold at one value.
    pub held: ActionValues,
    pub points: Vec<Point>,
    /// The population of the points. Each effect names its own.
    pub among: Among,
    /// Each point's number, increasing, if the points lie along a curve.
    #[serde(skip)]
    pub doses: Option<Vec<f64>>,
    /// The first is the one that is followed down to single units.
    pub effects: Vec<Contrast>,
}

/// The warning, if the sweeps do not hold all that was asked.
pub(super) fn left_out(axes: &Axes) -> Option<Note> {
    let text = format!(
        "These findings cover only {MOST_SWEEPS} columns, and {MOST_POINTS} values of each: ask for fewer."
    );
    (axes.varied().count() > MOST_SWEEPS
        || axes.varied().any(|ColumnValues(_, values)| values.len() > MOST_POINTS))
    .then(|| Note::new(NoteKind::Design, text))
}

/// The average outcome at each point of a grid. `label` names a point by its setting.
pub(super) fn points(
    units: &Units,
    grid: &Questions,
    among: Among,
    label: impl Fn(&ActionValues) -> String,
) -> Result<Vec<Point>> {
    let Curve { changes, points, .. } = units.curve(grid, Averaging::among(among))?;
    let point = |(change, average): (&Change, AverageEffect)| {
        let setting = change.setting(units.model.encoding());
        let AverageEffect { estimate: mean, interval, withheld, despite, modelled, supported, .. } = average;
        Point {
            label: label(&setting),
            setting,
            mean,
            interval,
            withheld,
            despite,
            modelled,
            supported,
            observed: None,
        }
    };
    Ok(changes.iter().zip(points).map(point).collect())
}

/// Such as `price = 5, promo = yes`.
pub fn settings(setting: &ActionValues) -> String {
    setting.iter().map(|(column, value)| format!("{column} = {value}")).collect::<Vec<_>>().join(", ")
}

/// The units that averages are taken over.
pub(super) struct Population<'a> {
    pub model: &'a Model,
    pub records: &'a Sample,
    /// All of them, for effects.
    pub all: &'a Units,
    /// Fewer on a large table, for curves.
    pub sample: &'a Units,
    pub estimation: &'a Estimation,
    pub grouping: Grouping<'a>,
}

impl Population<'_> {
    pub fn sweeps(&self, axes: &Axes) -> Result<Vec<Sweep>> {
        let held = ActionValues::from_iter(
            axes.held().map(|ColumnValues(column, values)| (column.clone(), values[0].clone())),
        );
        if axes.varied().count() == 0 && !held.is_empty() {
            return Ok(vec![self.against_own(held)?]);
        }
        let sweep = |(at, ColumnValues(column, values)): (usize, &ColumnValues)| {
            self.sweep(column, values, &held, axes.has_a_control && at == 0, axes.are_usual)
        };
        axes.varied().take(MOST_SWEEPS).enumerate().map(sweep).collect()
    }

    fn against_own(&self, setting: ActionValues) -> Result<Sweep> {
        let mut both = Vec::new();
        for (label, setting) in [("as taken", Vec::new()), ("as set", setting.clone())] {
            both.extend(points(self.sample, &ask(&setting), Among::All, |_| label.into())?);
        }
        let effects = self.contrasts(&both, &[(0, 1)])?;
        Ok(Sweep { action: None, held: setting, points: both, among: Among::All, doses: None, effects })
    }

    /// With `has_a_control`, each value is compared with the first. Doses that `are_usual` get more where the curve bends.
    fn sweep(
        &self,
        column: &str,
        values: &[String],
        held: &ActionValues,
        has_a_control: bool,
        are_usual: bool,
    ) -> Result<Sweep> {
        let actions = self.model.action_columns();
        let position = actions.iter().position(|action| action.name == column).unwrap_or(0);
        let is_numeric = actions[position].range.is_some();
        let mut values = values.to_vec();
        let notation = &self.model.encoding().actions[position].notation;
        let dose = |value: &String| {
            let spelled = || notation.parse(value).filter(|_| !value.starts_with(OWN));
            value.parse::<f64>().ok().or_else(spelled).filter(|_| is_numeric)
        };
        let is_curve = !has_a_control
            && values.len() >= FEWEST_DOSES
            && values.iter().all(|value| dose(value).is_some());
        if is_curve {
            values.sort_by(|a, b| dose(a).partial_cmp(&dose(b)).unwrap_or(std::cmp::Ordering::Equal));
        }
        let values = thinned(&values, MOST_POINTS);

        // Other populations are defined by two actions.
        let among = if values.len() == 2 { self.estimation.averaging.among } else { Among::All };
        let at = |values: Vec<String>| {
            let fixed = held.iter().map(|(column, value)| (column.clone(), vec![value.clone()]));
            let grid = Questions::grid([(column.into(), values)].into_iter().chain(fixed).collect());
            points(if is_curve { self.sample } else { self.all }, &grid, among, |setting| {
                setting[0].1.clone()
            })
        };
        let mut points = at(values)?;
        if is_curve && are_usual && !actions[position].discrete {
            points = with_bends(points, |point| dose(&point.label).unwrap_or(f64::NAN), at)?;
        }
        if actions[position].discrete && held.is_empty() {
            points.iter_mut().for_each(|point| point.observed = self.observed(position, &point.label));
        }
        let pairs =
            if is_curve { vec![supported_ends(&points)] } else { against_baseline(&points, has_a_control) };
        Ok(Sweep {
            action: Some(column.into()),
            held: held.clone(),
            effects: self.contrasts(&points, &pairs)?,
            doses: is_curve.then(|| points.iter().filter_map(|point| dose(&point.label)).collect()),
            points,
            among,
        })
    }

    fn observed(&self, position: usize, treatment: &str) -> Option<Observed> {
        let seen = self
            .records
            .outcomes
            .take(&self.records.given(self.model, position, treatment))
            .scored(self.model.horizon());
        let mean = weighted_mean(seen.iter().map(|one| (one.weight * one.cut(), one.row_weight)));
        (!seen.is_empty()).then_some(Observed { rows: seen.len(), mean })
    }

    /// All pairs start from one point.
    fn contrasts(&self, points: &[Point], pairs: &[(usize, usize)]) -> Result<Vec<Contrast>> {
        let change = |at: usize| self.model.encoding().end(ask(&points[at].setting).columns()?);
        let from = change(pairs[0].0)?;
        let actions = pairs.iter().map(|&(_, to)| change(to)).collect::<Result<Vec<_>>>()?;
        let Self { all: population, estimation, grouping, .. } = *self;
        let comparing =
            Comparing { footing: &self.model.footing(), population, estimation, grouping, with_others: true };
        let Compared { effects, mut others } = comparing.against(&from, &actions)?;
        let differences = match estimation.averaging.ratio {
            true => {
                let estimation = &Estimation {
                    averaging: Averaging::among(estimation.averaging.among),
                    ..estimation.clone()
                };
                Comparing { estimation, grouping: Grouping::default(), with_others: false, ..comparing }
                    .against(&from, &actions)?
                    .effects
            }
            false => effects.clone(),
        };
        let contrast = |(&(from, to), (mut differences, mut asked)): (&(usize, usize), (Vec<_>, Vec<_>))| {
            let groups = asked.split_off(1);
            let others = std::mem::take(&mut others);
            Contrast { from, to, average: differences.remove(0), asked: asked.remove(0), groups, others }
        };
        Ok(pairs.iter().zip(differences.into_iter().zip(effects)).map(contrast).collect())
    }
}

// What is compared never depends on the outcomes: picking the largest gap would spoil its interval.

/// The lowest and the highest dose that nearly all units could have got, or failing that, enough of them.
fn supported_ends(points: &[Point]) -> (usize, usize) {
    let ends = |least: f64| {
        let is_supported = |point: &Point| point.supported >= least;
        let ends = points.iter().position(is_supported).zip(points.iter().rposition(is_supported));
        ends.filter(|(first, last)| first < last)
    };
    ends(GOOD_OVERLAP).or_else(|| ends(ENOUGH_SUPPORT)).unwrap_or((0, points.len() - 1))
}

/// Each treatment against the control, or else the units' own action if that was asked, or else the first.
fn against_baseline(points: &[Point], has_a_control: bool) -> Vec<(usize, usize)> {
    let baseline = points.iter().position(|point| point.label == OWN && !has_a_control).unwrap_or(0);
    (0..points.len()).filter(|&other| other != baseline).map(|to| (baseline, to)).collect()
}

/// Whether an average with this share of its units in support is more than an extrapolation.
pub fn is_supported(share: f64) -> bool {
    share >= ENOUGH_SUPPORT
}

impl Sweep {
    pub fn ends(&self, contrast: &Contrast) -> [&Point; 2] {
        [&self.points[contrast.from], &self.points[contrast.to]]
    }

    /// Whether each of this many units took one of the two actions.
    pub(super) fn is_half_seen(&self, contrast: &Contrast, units: usize) -> bool {
        let ends = self.ends(contrast);
        ends[0].setting.iter().all(|(_, value)| value == OWN)
            || ends.iter().filter_map(|end| Some(end.observed?.rows)).sum::<usize>() == units
    }
}
