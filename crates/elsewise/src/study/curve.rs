//! The average dose-response curve, and its elasticity.

use super::footing::{Footing, Population};
use super::inquiry::Inquiry;
use super::sums::Sums;
use crate::average::AverageEffect;
use crate::data::{Change, Coding, Encoding};
use crate::diagnostic::CheckName;
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes, Setting};
use crate::settings::{Averaging, level_in_words};
use crate::table::{Column, Table};

/// An elasticity is taken between doses this share below and above, where the curve is about straight in logs.
const HALF_ARC: f64 = 0.05;
/// Or this share of the dose's spread if that is less, so that both ends stay in support.
const HALF_ARC_IN_SPREADS: f64 = 0.25;

/// The average outcome at each point of a grid.
pub(crate) struct Curve {
    pub changes: Vec<Change>,
    pub points: Vec<AverageEffect>,
    /// About each point, with the ends of its interval, if that was asked for. NaN where it has none.
    elasticities: Vec<[f64; 3]>,
    notes: Notes,
}

impl Curve {
    pub(crate) fn new(
        footing: &Footing,
        population: &dyn Population,
        changes: Vec<Change>,
        averaging: Averaging,
    ) -> Result<Self> {
        let arcs = averaging.elasticity.then(|| Arcs::new(&footing.schema.encoding, &changes)).transpose()?;
        let inquiry = Inquiry::new(footing, changes, Averaging::among(averaging.among))?;
        let mut curve = Self::of_sums(&inquiry, Sums::in_blocks(&inquiry, population, 1)?)?;
        curve.notes.extend(
            averaging.ratio.then(|| Note::no_effect(Setting::Ratio, "a curve compares no two actions")),
        );
        if let Some(arcs) = arcs {
            let of_arcs = Inquiry::new(footing, arcs.ends.clone(), Averaging { ratio: true, ..averaging })?;
            curve.add_elasticities(&arcs, &Sums::in_blocks(&of_arcs, population, 2)?.averages(&of_arcs, 2));
        }
        Ok(curve)
    }

    /// From the sums of a whole table.
    pub(crate) fn of_sums(inquiry: &Inquiry, mut sums: Sums) -> Result<Self> {
        let mut notes = sums.all_notes(inquiry)?;
        let points = sums.averages(inquiry, 1);
        notes.merge(&inquiry.footing.checks.warnings(&inquiry.footing.confidence.despite));
        let is_by_rule = inquiry.footing.checks.objections().any(|check| check == CheckName::Overlap);
        notes.extend(if is_by_rule { Vec::new() } else { digest(&points, &notes) });
        let band = format!(
            "ci_low to ci_high is a {} confidence interval of the average, and no range for one unit's outcome",
            level_in_words(inquiry.footing.confidence.level)
        );
        notes.add(Note::new(NoteKind::Explanation, band));
        Ok(Self { changes: inquiry.question.changes.clone(), points, elasticities: Vec::new(), notes })
    }

    fn add_elasticities(&mut self, arcs: &Arcs, ratios: &[AverageEffect]) {
        let elasticity = |(ratio, change): (&AverageEffect, &Change)| match ratio.interval {
            Some((low, high)) if low > 0.0 && change.fixed(arcs.column) != Some(0.0) => {
                [ratio.estimate, low, high].map(|ratio| ratio.ln() / (2.0 * arcs.half_length))
            }
            _ => [f64::NAN; 3],
        };
        self.elasticities = ratios.iter().zip(&self.changes).map(elasticity).collect();
        let blank = "have no elasticity, since the action or the mean is not clearly above zero there, or it is out of support";
        let count = self.elasticities.iter().filter(|[estimate, ..]| estimate.is_nan()).count();
        self.notes.add(Note::new(NoteKind::Design, blank).counting(count, "point", Some(ratios.len())));
    }

    /// A withheld point has no figure in it, not even the model's.
    pub(crate) fn table(&self, encoding: &Encoding) -> Result<Table> {
        let column = |name: &str, of: fn(&AverageEffect) -> Option<f64>| {
            (
                name.to_owned(),
                Column::Numbers(self.points.iter().map(|one| of(one).unwrap_or(f64::NAN)).collect()),
            )
        };
        let mut columns = Vec::from_iter(self.changes[0].columns().map(|column| self.axis(encoding, column)));
        columns.extend([
            column("mean", |point| Some(point.estimate)),
            column("ci_low", |point| Some(point.interval?.0)),
            column("ci_high", |point| Some(point.interval?.1)),
            column("modelled", AverageEffect::modelled_to_show),
            column("supported", |point| Some(point.supported)),
        ]);
        if !self.elasticities.is_empty() {
            for (at, name) in ["elasticity", "elasticity_low", "elasticity_high"].into_iter().enumerate() {
                columns.push((
                    name.into(),
                    Column::Numbers(self.elasticities.iter().map(|one| one[at]).collect()),
                ));
            }
        }
        columns.extend(AverageEffect::verdict_columns(&self.points));
        Ok(Table::with_distinct_names(columns)?.with_notes(self.notes.clone()))
    }

    /// One column of a grid: its values, or text if any is a step from the unit's own.
    fn axis(&self, encoding: &Encoding, column: usize) -> (String, Column) {
        let action = &encoding.actions[column];
        let values = match self.changes.iter().map(|change| change.fixed(column)).collect::<Option<Vec<_>>>()
        {
            Some(values) => action.column(values.into_iter()),
            None => Column::Labels(
                self.changes.iter().map(|change| Some(change.text(encoding, column))).collect(),
            ),
        };
        (action.name().to_owned(), values)
    }
}

/// What the points have to tell besides what is `told`. Of each kind, the least supported point stands for the rest.
fn digest(points: &[AverageEffect], told: &Notes) -> Vec<Note> {
    let lacks_overlap = |point: &&AverageEffect| point.withheld == Some(CheckName::Overlap);
    let text = "where the mean is blank for lack of overlap, too few units are in support: ask for fewer actions, or for \
                the units in support with `among=overlap`. `despite=overlap` gives the figures all the same";
    let mut notes =
        Vec::from_iter(points.iter().find(lacks_overlap).map(|_| Note::new(NoteKind::Support, text)));

    let mut others = Vec::from_iter(points.iter().filter(|point| !lacks_overlap(point)));
    others.sort_by(|a, b| a.supported.total_cmp(&b.supported));
    for kind in [NoteKind::Outlier, NoteKind::Support, NoteKind::Design] {
        let is_new = |note: &&Note| note.kind == kind && told.iter().all(|known| known != *note);
        let found = others.iter().flat_map(|point| point.warnings.iter()).find(is_new);
        notes.extend(
            found.map(|note| if points.len() > 1 { note.about("at some points") } else { note.clone() }),
        );
    }
    notes
}

/// A short arc of the dose about each point of a grid.
struct Arcs {
    column: usize,
    /// On the scale of the dose's logarithm.
    half_length: f64,
    /// The lower and the upper end of each.
    ends: Vec<Change>,
}

impl Arcs {
    fn new(encoding: &Encoding, changes: &[Change]) -> Result<Self> {
        let column = dose(encoding, changes)?;
        let action = &encoding.actions[column];
        let (Coding::Numbers(scale), Some((0.0.., _))) = (&action.variable.coding, action.range()) else {
            refuse!("an `elasticity` is in percent of the action, and '{}' can be negative", action.name());
        };
        let half_length = HALF_ARC.min(HALF_ARC_IN_SPREADS * scale.spread / scale.centre);
        let about =
            |change: &Change| [-half_length, half_length].map(|step| change.scaled(column, step.exp()));
        match changes.iter().flat_map(about).collect() {
            Some(ends) => Ok(Self { column, half_length, ends }),
            None => refuse!(
                "an `elasticity` is taken at values, at `own` or at steps in percent, and not at a shift"
            ),
        }
    }
}

/// The numeric column that the grid varies, or the only one that it sets.
fn dose(encoding: &Encoding, changes: &[Change]) -> Result<usize> {
    let is_numeric = |&column: &usize| encoding.actions[column].range().is_some();
    let varies = |&column: &usize| {
        changes.iter().any(|one| one.text(encoding, column) != changes[0].text(encoding, column))
    };
    let numeric = Vec::from_iter(changes[0].columns().filter(is_numeric));
    let varied = Vec::from_iter(numeric.iter().copied().filter(varies));
    match (&numeric[..], &varied[..]) {
        ([only], _) | (_, [only]) => Ok(*only),
        _ => refuse!("an `elasticity` is along one numeric action: set one, and vary no other"),
    }
}
