//! The average dose-response curve, and its elasticity.

use super::{AverageEffect, Averaging, Method, Question, Sums};
use crate::counterfactual::{Change, Questions, Units};
use crate::data::Coding;
use crate::error::{Result, refuse};
use crate::model::Model;
use crate::notes::{Note, NoteKind, Notes, Setting};
use crate::table::{Column, Table};

/// An elasticity is taken between doses this share below and above, or a quarter of the dose's spread if that is less.
const HALF_ARC: f64 = 0.05;

/// The average outcome at each point of a grid.
pub(crate) struct Curve {
    pub changes: Vec<Change>,
    pub points: Vec<AverageEffect>,
    notes: Notes,
}

/// The mean under each change, or with `as_ratios` the ratio of each two.
fn averages(
    units: &Units,
    changes: Vec<Change>,
    averaging: &Averaging,
    as_ratios: bool,
    notes: &mut Notes,
) -> Result<Vec<AverageEffect>> {
    let question = Question::new(&units.model, changes, averaging.among)?;
    let mut sums = Sums::of(&question, units)?;
    notes.merge(&sums.all_notes(&question)?);
    sums.averages(&question, 1 + usize::from(as_ratios), as_ratios)
}

impl Curve {
    pub(crate) fn new(units: &Units, questions: &Questions, averaging: &Averaging) -> Result<Self> {
        let (changes, mut notes) = (questions.changes(&units.model)?, Notes::default());
        let points = averages(units, changes.clone(), averaging, false, &mut notes)?;
        Ok(Self::of_points(changes, points, averaging, notes))
    }

    pub(super) fn of_points(
        changes: Vec<Change>,
        points: Vec<AverageEffect>,
        averaging: &Averaging,
        mut notes: Notes,
    ) -> Self {
        if points.iter().any(|point| point.method == Method::NoOverlap) {
            let text = "where the interval is blank for lack of overlap, too few units are in support, and the mean is \
                        only extrapolated: ask for fewer actions, or for the units in support with `among=overlap`";
            notes.add(Note::new(NoteKind::Support, text));
        }
        // Of each kind, that of the least supported point stands for the rest.
        let mut answered = Vec::from_iter(points.iter().filter(|point| point.method != Method::NoOverlap));
        answered.sort_by(|a, b| a.supported.total_cmp(&b.supported));
        for kind in [NoteKind::Outlier, NoteKind::Support, NoteKind::Design] {
            let found =
                answered.iter().flat_map(|point| point.warnings.iter()).find(|note| note.kind == kind);
            notes.extend(
                found.map(|note| if points.len() > 1 { note.about("at some points") } else { note.clone() }),
            );
        }
        notes.extend(
            averaging.ratio.then(|| Note::no_effect(Setting::Ratio, "a curve compares no two actions")),
        );
        let band = "ci_low to ci_high is a 95% confidence interval of the average, and no range for one unit's outcome";
        notes.add(Note::new(NoteKind::Explanation, band));
        Self { changes, points, notes }
    }

    /// With `more` columns at its end.
    pub(super) fn table(self, model: &Model, more: Vec<(String, Column)>) -> Result<Table> {
        let column = |name: &str, of: fn(&AverageEffect) -> f64| {
            (name.to_owned(), Column::Numbers(self.points.iter().map(of).collect()))
        };
        let mut columns: Vec<_> = self.changes[0].columns().map(|column| self.axis(model, column)).collect();
        columns.extend([
            column("mean", |point| point.estimate),
            column("ci_low", |point| point.interval.map_or(f64::NAN, |interval| interval.0)),
            column("ci_high", |point| point.interval.map_or(f64::NAN, |interval| interval.1)),
            column("modelled", |point| point.modelled),
            column("supported", |point| point.supported),
        ]);
        columns.extend(more);
        Ok(Table::with_distinct_names(columns)?.with_notes(self.notes))
    }

    /// One column of a grid: its values, or text if any is a step from the unit's own.
    fn axis(&self, model: &Model, column: usize) -> (String, Column) {
        let (action, changes) = (&model.encoding().actions[column], &self.changes);
        let values = match changes.iter().map(|change| change.fixed(column)).collect::<Option<Vec<_>>>() {
            Some(values) => action.column(values.into_iter()),
            None => Column::Labels(changes.iter().map(|change| Some(change.text(model, column))).collect()),
        };
        (action.name().to_owned(), values)
    }

    /// The numeric column that the grid varies, or the only one that it sets.
    fn dose(&self, units: &Units) -> Result<usize> {
        let is_numeric = |&column: &usize| units.model.encoding().actions[column].range().is_some();
        let text = |change: &Change, column: usize| change.text(&units.model, column);
        let varies = |&column: &usize| {
            self.changes.iter().any(|change| text(change, column) != text(&self.changes[0], column))
        };
        let numeric: Vec<usize> = self.changes[0].columns().filter(is_numeric).collect();
        match (&numeric[..], &numeric.iter().copied().filter(varies).collect::<Vec<_>>()[..]) {
            ([only], _) | (_, [only]) => Ok(*only),
            _ => refuse!("an `elasticity` is along one numeric action: set one, and vary no other"),
        }
    }

    /// The arc elasticity about each point, with the ends of its interval. It is NaN where it has none.
    fn elasticities(&self, units: &Units, averaging: &Averaging) -> Result<Vec<[f64; 3]>> {
        let column = self.dose(units)?;
        let action = &units.model.encoding().actions[column];
        let (Coding::Numbers(scale), Some((0.0.., _))) = (&action.variable.coding, action.range()) else {
            refuse!("an `elasticity` is in percent of the action, and '{}' can be negative", action.name());
        };
        let half_arc = HALF_ARC.min(0.25 * scale.spread / scale.centre);
        let ends = self
            .changes
            .iter()
            .flat_map(|change| [-half_arc, half_arc].map(|step| change.scaled(column, step.exp())));
        let Some(ends) = ends.collect::<Option<Vec<Change>>>() else {
            refuse!(
                "an `elasticity` is taken at values, at `own` or at steps in percent, and not at a shift"
            );
        };
        let ratios = averages(units, ends, averaging, true, &mut Notes::default())?;
        let elasticity = |(ratio, change): (&AverageEffect, &Change)| match ratio.interval {
            Some((low, high)) if low > 0.0 && change.fixed(column) != Some(0.0) => {
                [ratio.estimate, low, high].map(|ratio| ratio.ln() / (2.0 * half_arc))
            }
            _ => [f64::NAN; 3],
        };
        Ok(ratios.iter().zip(&self.changes).map(elasticity).collect())
    }
}

impl Units {
    /// The average outcome if all these abducted units got each action of a grid, estimated as in
    /// [`Self::average_effect`] and kept within the outcome's bounds.
    ///
    /// The columns are the actions that the grid sets, `mean`, its 95% confidence interval `ci_low` to
    /// `ci_high`, the uncorrected `modelled` average, and the share of units that are `supported` there.
    pub fn dose_response(&self, questions: &Questions) -> Result<Table> {
        self.dose_response_with(questions, &Averaging::default())
    }

    /// Like [`Self::dose_response`], for another population, or with `elasticity` and its interval from
    /// `elasticity_low` to `elasticity_high`.
    pub fn dose_response_with(&self, questions: &Questions, averaging: &Averaging) -> Result<Table> {
        let mut curve = Curve::new(self, questions, averaging)?;
        let mut columns = Vec::new();
        if averaging.elasticity {
            let found = curve.elasticities(self, averaging)?;
            for (at, name) in ["elasticity", "elasticity_low", "elasticity_high"].into_iter().enumerate() {
                columns.push((name.into(), Column::Numbers(found.iter().map(|one| one[at]).collect())));
            }
            let blank = "have no elasticity, since the action or the mean is not clearly above zero there, or it is out of support";
            let count = found.iter().filter(|one| one[0].is_nan()).count();
            curve.notes.add(Note::new(NoteKind::Design, blank).counting(count, "point", Some(found.len())));
        }
        curve.table(&self.model, columns)
    }
}
