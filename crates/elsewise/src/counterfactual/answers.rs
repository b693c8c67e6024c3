//! Answers as tables: one row for each unit and question.

use super::posterior::{Dependence, Posterior, Reads};
use super::questions::Asked;
use super::support::support_column;
use super::{Questions, Units};
use crate::distribution::Distribution;
use crate::error::{Result, refuse};
use crate::model::{CouplingSource, Repeats};
use crate::notes::{Note, NoteKind, Notes};
use crate::table::{Column, Table};

const MOST_LEVELS: usize = 1000;
/// Joint draws factor a covariance over a unit's questions, at a cost cubic in their number.
const MOST_JOINT_QUESTIONS: usize = 1024;
const MOST_DRAWS_A_UNIT: usize = 1 << 22;

/// The names of the columns that summarise a law at the given quantile levels, which are checked.
pub(crate) fn summary_names(levels: &[f64]) -> Result<Vec<String>> {
    if let Some(level) = levels.iter().find(|&&level| !(level > 0.0 && level < 1.0)) {
        refuse!("a quantile level must lie strictly between 0 and 1, not {level}");
    }
    if levels.len() > MOST_LEVELS {
        refuse!("at most {MOST_LEVELS} quantile levels can be asked for");
    }
    if let Some(position) = (0..levels.len()).find(|&i| levels[..i].contains(&levels[i])) {
        refuse!("the quantile level {} is given twice", levels[position]);
    }
    Ok(["mean".into(), "median".into()]
        .into_iter()
        .chain(levels.iter().map(|level| format!("q{level}")))
        .collect())
}

/// Columns with the given names from rows of numbers. A short row is blank from there on.
pub(crate) fn number_columns<'r>(
    names: Vec<String>,
    rows: impl Iterator<Item = &'r Vec<f64>> + Clone,
) -> Vec<(String, Column)> {
    let column =
        |position: usize| rows.clone().map(|row| row.get(position).copied().unwrap_or(f64::NAN)).collect();
    names.into_iter().enumerate().map(|(position, name)| (name, Column::Numbers(column(position)))).collect()
}

/// The least and the greatest of a value and its variants.
pub(crate) fn span(value: f64, variants: impl IntoIterator<Item = f64>) -> [f64; 2] {
    variants.into_iter().fold([value; 2], |[least, greatest], other| [least.min(other), greatest.max(other)])
}

impl Posterior<'_> {
    /// The numbers of one answer, in the order of [`Units::answer_names`]; none if it has no answer.
    pub(crate) fn answer(&self, question: usize, levels: &[f64]) -> Vec<f64> {
        let Some(law) = self.guarded_distribution(question) else { return Vec::new() };
        let median = law.quantile(0.5);
        let mut numbers = vec![law.mean().unwrap_or(f64::NAN), median];
        numbers.extend(levels.iter().map(|&level| law.outer_quantile(level)));
        if self.units.records.is_some() {
            let extremes = Dependence::EXTREMES.map(|dependence| {
                self.distribution_under(question, dependence).map_or(median, |law| law.quantile(0.5))
            });
            numbers.extend(span(median, extremes));
        }
        numbers
    }
}

/// Refuses levels that no answer has.
pub fn check_quantiles(levels: &[f64]) -> Result<()> {
    summary_names(levels).map(drop)
}

impl Units {
    /// The id, the actions, `mean`, `median`, a column such as `q0.05` for each level, and `in_support`.
    /// Abducted units also get `median_low` and `median_high`, the range of the median as the carried
    /// share goes from nothing to everything.
    ///
    /// A question that needs a unit's own action is left blank where that is not known.
    pub fn answer(&self, questions: &Questions, levels: &[f64]) -> Result<Table> {
        let (asked, names) = (self.resolve(questions)?, self.answer_names(levels)?);
        let answers = self.map_questions(&asked, Reads::SupportAndRecords, |posterior, question| {
            (posterior.answer(question, levels), posterior.in_support(question))
        })?;
        let mut columns = number_columns(names, answers.iter().map(|(numbers, _)| numbers));
        let (in_support, outside) = support_column(answers.iter().map(|answer| answer.1).collect());
        columns.insert(2 + levels.len(), in_support);
        Ok(self
            .labelled(&asked, columns)?
            .with_notes([outside].into_iter().chain(self.notes_on_answers()).collect()))
    }

    /// How to read the quantiles and the means of single units.
    pub(super) fn notes_on_answers(&self) -> impl Iterator<Item = Note> {
        let any = "the quantiles hold under any coupling. The median and the mean rest on the one in force, and `shared` and \
                   `noise` declare one for tighter answers";
        let tail = "each unit's answer is of its whole time, which no `horizon` cuts. Beyond the longest that training followed it is \
                    extrapolated, so trust medians and quantiles short of that more than means";
        let notes = [
            (self.coupling.any_coupling && self.records.is_some(), any),
            (self.model.censoring.is_some(), tail),
        ];
        let rests_on_repeats = self.records.is_some() && self.coupling.source == CouplingSource::Calibrated;
        let repeats = self.model.description.repeats.as_ref().filter(|_| rests_on_repeats);
        let notes =
            notes.into_iter().filter(|note| note.0).map(|note| Note::new(NoteKind::Explanation, note.1));
        notes.chain(repeats.into_iter().flat_map(Repeats::caveats)).chain(self.model.note_on_labels())
    }

    pub(crate) fn answer_names(&self, levels: &[f64]) -> Result<Vec<String>> {
        let sensitivity = self.records.iter().flat_map(|_| ["median_low".into(), "median_high".into()]);
        Ok(summary_names(levels)?.into_iter().chain(sensitivity).collect())
    }

    /// The whole law of each answer, in the order asked.
    pub fn distributions(&self, questions: &Questions) -> Result<Vec<Option<Distribution>>> {
        self.map_questions(&self.resolve(questions)?, Reads::Records, |posterior, question| {
            posterior.guarded_distribution(question)
        })
    }

    /// `count` draws for each question, in the order asked. A unit's draws at one position are one draw
    /// of its whole response.
    pub fn sample(&self, questions: &Questions, count: usize, seed: u64) -> Result<Vec<Vec<f64>>> {
        let asked = self.resolve_for_draws(questions, count)?;
        self.map_jointly(&asked, Reads::Records, |posterior| {
            posterior.draws(count, &mut posterior.stream(seed))
        })
    }

    /// The draws of [`Self::sample`] as a table: the id, the actions, `draw`, the outcome and `in_support`.
    pub fn draws(&self, questions: &Questions, count: usize, seed: u64) -> Result<Table> {
        let asked = self.resolve_for_draws(questions, count)?;
        let drawn = self.map_jointly(&asked, Reads::SupportAndRecords, |posterior| {
            let draws = posterior.draws(count, &mut posterior.stream(seed)).into_iter().enumerate();
            draws.map(|(question, draws)| (draws, posterior.in_support(question))).collect()
        })?;
        let each = || (0..drawn.len() * count).map(|row| row / count);
        let action = |question| self.model.encoding().action_of(&asked.actions, question);
        let repeated = Asked {
            units: each().map(|question| asked.units[question]).collect(),
            actions: each().flat_map(action).copied().collect(),
        };
        let (in_support, outside) = support_column(each().map(|question| drawn[question].1).collect());
        let columns = vec![
            ("draw".into(), Column::Integers(drawn.iter().flat_map(|_| 1..=count as i64).collect())),
            (
                self.model.roles().outcome.clone(),
                Column::Numbers(drawn.iter().flat_map(|(draws, _)| draws).copied().collect()),
            ),
            in_support,
        ];
        Ok(self.labelled(&repeated, columns)?.with_notes(Notes::from_iter([outside])))
    }

    /// How many equally weighted samples each unit's posterior is worth, under a contract.
    #[doc(hidden)]
    pub fn effective_sample_sizes(&self) -> Result<Vec<Option<f64>>> {
        self.map_units(&self.resolve(&Questions::own())?, Reads::Records, |posterior| {
            posterior.effective_sample_size()
        })
    }

    fn resolve_for_draws(&self, questions: &Questions, count: usize) -> Result<Asked> {
        let asked = self.resolve(questions)?;
        let most = asked
            .by_unit()
            .chunk_by(|&a, &b| asked.units[a] == asked.units[b])
            .map(<[usize]>::len)
            .max()
            .unwrap_or(0);
        if most > MOST_JOINT_QUESTIONS {
            refuse!(
                "joint draws cover at most {MOST_JOINT_QUESTIONS} questions a unit, and {most} were asked"
            );
        }
        if count == 0 || count.saturating_mul(most) > MOST_DRAWS_A_UNIT {
            refuse!(
                "ask for at least one draw, and at most {MOST_DRAWS_A_UNIT} for all of a unit's questions together"
            );
        }
        Ok(asked)
    }

    /// Puts the id and the actions in front of `columns`.
    pub(crate) fn labelled(&self, asked: &Asked, columns: Vec<(String, Column)>) -> Result<Table> {
        let set = self.model.encoding().action_table(&asked.actions, "");
        self.identified(&asked.units, set.into_iter().chain(columns))
    }

    /// Puts the id in front of `columns`.
    pub(crate) fn identified(
        &self,
        units: &[usize],
        columns: impl IntoIterator<Item = (String, Column)>,
    ) -> Result<Table> {
        Table::with_distinct_names([(self.id_name.clone(), self.ids.take(units))].into_iter().chain(columns))
    }
}
