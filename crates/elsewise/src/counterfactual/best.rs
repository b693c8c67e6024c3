//! Each unit's best action among the candidates.

use super::answers::number_columns;
use super::goal::{Goal, Payoff};
use super::posterior::{Dependence, Posterior, Reads};
use super::support::support_column;
use super::{Asked, Questions, Units};
use crate::distribution::{Distribution, Mixture, ScoreLaw};
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::table::{Column, Table};

struct Choice {
    unit: usize,
    action: Vec<f64>,
    numbers: Vec<f64>,
    in_support: bool,
    candidates: usize,
    flips: bool,
}

/// The part of a choice's gain that is likely to be the model's own error. Costs are certain, and so is a record.
fn optimism(posterior: &Posterior, payoff: &Payoff, best: usize, own: usize) -> f64 {
    let exaggeration = posterior.units.model.description.own_error.exaggeration;
    if exaggeration == 0.0 {
        return 0.0;
    }
    let [chosen, taken] = [best, own].map(|question| {
        let law = |mixture: &Mixture| {
            Distribution::new(mixture.clone(), ScoreLaw::STANDARD, posterior.units.model.outcome_scale())
        };
        posterior.prior_mixture(question).map_or(f64::NAN, |mixture| law(mixture).centre())
    });
    let (slope, _) = payoff.line(posterior.actions[best]);
    (exaggeration * payoff.sign * slope * (chosen - taken)).max(0.0)
}

/// The posterior's last question is the unit's own action, and the others are its candidates.
fn choose(posterior: &Posterior, payoff: &Payoff, goal: &Goal, levels: &[f64]) -> Choice {
    let own = posterior.len() - 1;
    let is_allowed = |&question: &usize| {
        posterior.prior_mixture(question).is_some()
            && (goal.allow_unsupported || posterior.in_support(question))
    };
    let candidates: Vec<usize> = (0..own).filter(is_allowed).collect();
    let merit = |question: usize, dependence: Dependence| {
        let law = posterior.distribution_under(question, dependence);
        law.map_or(f64::NAN, |law| payoff.sign * payoff.value(&law, posterior.actions[question]))
    };
    let expected = |question: usize| {
        let law = posterior.distribution(question);
        law.map_or(f64::NAN, |law| payoff.sign * payoff.expected(&law, posterior.actions[question]))
    };

    let merits: Vec<f64> = candidates.iter().map(|&question| merit(question, Dependence::InForce)).collect();
    let highest = merits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    // Quantiles of counts often tie. The expected payoff then decides, and after it the order asked.
    let tied = candidates.iter().zip(&merits).filter(|(_, merit)| **merit == highest);
    let ranked = tied.map(|(&question, _)| (question, expected(question))).rev();
    let best = ranked.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(own, |(question, _)| question);

    let mut numbers = posterior.answer(best, levels);
    let mut regret = 0.0;
    if !posterior.records.is_empty() {
        for dependence in Dependence::CORNERS {
            let kept = merit(best, dependence);
            regret =
                candidates.iter().map(|&question| merit(question, dependence) - kept).fold(regret, f64::max);
        }
    }
    if !numbers.is_empty() {
        numbers.extend([
            payoff.sign * merit(best, Dependence::InForce),
            expected(best) - expected(own) - optimism(posterior, payoff, best, own),
            regret,
        ]);
    }
    Choice {
        unit: posterior.unit,
        action: posterior.actions[best].to_vec(),
        numbers,
        in_support: posterior.in_support(best),
        candidates: candidates.len(),
        flips: regret > 0.0,
    }
}

fn notes(choices: &[Choice], outside: Note, of_the_units: impl Iterator<Item = Note>) -> Notes {
    let count = |holds: fn(&Choice) -> bool| choices.iter().filter(|choice| holds(choice)).count();
    let stranded = "had no candidate inside the support, and keep their own action (`allow_unsupported` \
                    considers the others)";
    let stranded = Note::new(NoteKind::Support, stranded);
    let flips = "would flip as the coupling varies (flips is true); regret is the most that each would lose";
    let optimism = "gain is the model's own figure, less an allowance for having picked the highest of several estimates. \
                    It is no forecast of what acting on it would earn: `policy` measures that";
    let mut notes = Notes::from_iter(of_the_units);
    notes.extend([
        Note::new(NoteKind::Explanation, optimism),
        outside,
        stranded.counting(count(|choice| choice.candidates == 0), "unit", None),
        Note::new(NoteKind::Explanation, flips).counting(count(|choice| choice.flips), "choice", None),
    ]);
    if count(|choice| choice.numbers.first().is_some_and(|mean| mean.is_nan())) > 0 {
        notes.add(Note::new(
            NoteKind::Explanation,
            "this model's law has no mean, so its median stands in for it",
        ));
    }
    notes
}

impl Units {
    /// For each unit that is asked about, the row of [`Self::answer`] for its best action, and:
    ///
    /// - `value`: the goal's criterion there;
    /// - `gain`: how much better the model thinks it than the action taken. The highest of several estimates runs
    ///   high, so the part that is likely to be the model's error is taken off. See [`Self::policy`] for what a choice earns;
    /// - `candidates`: how many actions were considered. With none in support, the unit keeps its own;
    /// - for abducted units, `flips`: whether another action would win if the record were all noise, all
    ///   shared, all fading or kept its rank, and `regret`: the most that the criterion would then lose by this choice.
    pub fn best(&self, questions: &Questions, goal: &Goal, levels: &[f64]) -> Result<Table> {
        if self.model.encoding().actions.is_empty() {
            refuse!("this model has no action to choose: fit it with `action`");
        }
        let (payoff, mut names) = (Payoff::new(goal, self.model.encoding())?, self.answer_names(levels)?);
        // A table of queries has no one list of candidates.
        payoff.check_costs(self.model.encoding(), &questions.changes(&self.model).unwrap_or_default())?;
        let abducted = self.records.is_some();
        names.extend(["value", "gain"].into_iter().chain(abducted.then_some("regret")).map(String::from));

        let mut asked = self.resolve(questions)?;
        let mut units = asked.units.clone();
        units.sort_unstable();
        units.dedup();
        asked.actions.extend(units.iter().flat_map(|&unit| self.own_action(unit)));
        asked.units.extend(units);
        let choices = self.map_units(&asked, Reads::SupportAndRecords, |posterior| {
            choose(posterior, &payoff, goal, levels)
        })?;

        let (in_support, outside) = support_column(choices.iter().map(|choice| choice.in_support).collect());
        let mut columns = number_columns(names, choices.iter().map(|choice| &choice.numbers));
        columns.insert(2 + levels.len(), in_support);
        columns.extend(
            abducted.then(|| {
                ("flips".into(), Column::Flags(choices.iter().map(|choice| choice.flips).collect()))
            }),
        );
        let counts = choices.iter().map(|choice| choice.candidates as i64).collect();
        columns.push(("candidates".into(), Column::Integers(counts)));
        let chosen = Asked {
            units: choices.iter().map(|choice| choice.unit).collect(),
            actions: choices.iter().flat_map(|choice| &choice.action).copied().collect(),
        };
        Ok(self.labelled(&chosen, columns)?.with_notes(notes(
            &choices,
            outside,
            self.hindsight().into_iter().chain(self.notes_on_answers()),
        )))
    }
}
