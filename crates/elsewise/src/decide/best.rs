//! Each unit's best action among the candidates.

use super::goal::{Goal, Payoff};
use crate::error::{Result, refuse};
use crate::query::{Asked, Carry, Joint, Questions, Units, number_columns};
use crate::table::{Column, Table};

struct Choice {
    unit: usize,
    action: Vec<f64>,
    numbers: Vec<f64>,
    in_support: bool,
    candidates: usize,
    flips: bool,
}

/// The joint's last question is the unit's own action, and the others are its candidates.
fn choose(joint: &Joint, payoff: &Payoff, goal: &Goal, levels: &[f64]) -> Choice {
    let own = joint.len() - 1;
    let is_allowed = |&question: &usize| {
        joint.prior_pool(question).is_some() && (goal.allow_unsupported || joint.in_support(question))
    };
    let candidates: Vec<usize> = (0..own).filter(is_allowed).collect();
    let merit = |question: usize, carry: Carry| {
        let law = joint.distribution_carrying(question, carry);
        law.map_or(f64::NAN, |law| payoff.sign * payoff.value(&law, joint.actions[question]))
    };
    let expected = |question: usize| {
        let law = joint.distribution(question);
        law.map_or(f64::NAN, |law| payoff.sign * payoff.expected(&law, joint.actions[question]))
    };

    let merits: Vec<f64> = candidates.iter().map(|&question| merit(question, Carry::InForce)).collect();
    let highest = merits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    // Quantiles of counts often tie. The expected payoff then decides, and after it the order asked.
    let tied = candidates.iter().zip(&merits).filter(|(_, merit)| **merit == highest);
    let ranked = tied.map(|(&question, _)| (question, expected(question))).rev();
    let best = ranked.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(own, |(question, _)| question);

    let mut numbers = joint.answer(best, levels);
    let mut regret = 0.0;
    if joint.record().is_some() {
        for carry in Carry::CORNERS {
            let kept = merit(best, carry);
            regret = candidates.iter().map(|&question| merit(question, carry) - kept).fold(regret, f64::max);
        }
    }
    if !numbers.is_empty() {
        numbers.extend([payoff.sign * merit(best, Carry::InForce), expected(best) - expected(own), regret]);
    }
    Choice {
        unit: joint.unit,
        action: joint.actions[best].to_vec(),
        numbers,
        in_support: joint.in_support(best),
        candidates: candidates.len(),
        flips: regret > 0.0,
    }
}

impl Units {
    /// For each unit that is asked about, the row of [`Self::answer`] for its best action, and:
    ///
    /// - `value`: the goal's criterion there;
    /// - `gain`: how much better the expected payoff is than under the action taken;
    /// - `candidates`: how many actions were considered. With none in support, the unit keeps its own;
    /// - for abducted units, `flips`: whether another action would win if the record were all noise, all
    ///   shared or all fading, and `regret`: the most that the criterion would then lose by this choice.
    pub fn best(&self, questions: &Questions, goal: &Goal, levels: &[f64]) -> Result<Table> {
        if self.model.encoding().actions.is_empty() {
            refuse!("this model has no action to choose: fit it with --action");
        }
        let (payoff, mut names) = (Payoff::new(goal, &self.model)?, self.answer_names(levels)?);
        let abducted = self.records.is_some();
        names.extend(["value", "gain"].into_iter().chain(abducted.then_some("regret")).map(String::from));

        let mut asked = self.resolve(questions)?;
        let mut units = asked.units.clone();
        units.sort_unstable();
        units.dedup();
        asked.actions.extend(units.iter().flat_map(|&unit| self.own_action(unit)));
        asked.units.extend(units);
        let choices = self.map_units(&asked, true, |joint| choose(joint, &payoff, goal, levels))?;

        let flags = |of: fn(&Choice) -> bool| Column::Flags(choices.iter().map(of).collect());
        let mut columns = number_columns(names, choices.iter().map(|choice| &choice.numbers));
        columns.insert(2 + levels.len(), ("in_support".into(), flags(|choice| choice.in_support)));
        columns.extend(abducted.then(|| ("flips".into(), flags(|choice| choice.flips))));
        let counts = choices.iter().map(|choice| choice.candidates as i64).collect();
        columns.push(("candidates".into(), Column::Integers(counts)));
        let chosen = Asked {
            units: choices.iter().map(|choice| choice.unit).collect(),
            actions: choices.iter().flat_map(|choice| &choice.action).copied().collect(),
        };
        self.labelled(&chosen, columns)
    }
}
