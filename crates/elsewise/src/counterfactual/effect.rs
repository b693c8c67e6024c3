//! Each unit's own effect: the law of the difference between two of its outcomes.

use super::answers::{number_columns, span};
use super::posterior::{Dependence, Posterior, Reads};
use super::support::support_column;
use super::values::Values;
use super::{Asked, Questions, Units, contrast};
use crate::distribution::Distribution;
use crate::error::Result;
use crate::notes::{Note, NoteKind};
use crate::table::{Column, Table};

const FROM: usize = 0;
const TO: usize = 1;

fn laws(posterior: &Posterior, dependence: Dependence) -> Option<[Distribution; 2]> {
    Some([posterior.distribution_under(FROM, dependence)?, posterior.distribution_under(TO, dependence)?])
}

/// The law of Y(to) − Y(from).
enum Difference {
    /// From the outcome seen to an unknown one.
    FromSeen(f64, Distribution),
    ToSeen(Distribution, f64),
    Values(Values),
    /// The chances of +1 and of −1, for a 0/1 outcome.
    Switch(f64, f64),
}

impl Difference {
    /// Under each coupling that is to be allowed for, besides the one in force. Those of `known` are not made again.
    fn under_others(posterior: &Posterior, mut known: Vec<(Dependence, Effect)>) -> Vec<Self> {
        let others = match posterior.seen(FROM).or(posterior.seen(TO)) {
            _ if !posterior.units.coupling.any_coupling => Vec::new(),
            Some(_) => Dependence::any().collect(),
            None => Dependence::OF_A_PAIR.to_vec(),
        };
        let under = |other: Dependence| match known.iter().position(|(of, _)| *of == other) {
            Some(at) => Some(known.swap_remove(at).1.law),
            None => Some(Self::new(posterior, other, laws(posterior, other)?)),
        };
        others.into_iter().filter_map(under).collect()
    }

    fn new(posterior: &Posterior, dependence: Dependence, [from, to]: [Distribution; 2]) -> Self {
        match (posterior.seen(FROM), posterior.seen(TO)) {
            _ if posterior.actions[FROM] == posterior.actions[TO] => {
                Self::Values(Values::between(&[0.0], &[0.0]))
            }
            (Some(seen), _) => Self::FromSeen(seen, to),
            (_, Some(seen)) => Self::ToSeen(from, seen),
            (None, None) if posterior.units.model.outcome_scale().is_binary() => Self::Switch(
                posterior.chance_of_zero_and_one([FROM, TO], dependence),
                posterior.chance_of_zero_and_one([TO, FROM], dependence),
            ),
            (None, None) => {
                let pairs = posterior.pairs(dependence);
                Self::Values(Values::between(&pairs[FROM], &pairs[TO]))
            }
        }
    }

    fn quantile(&self, level: f64) -> f64 {
        match self {
            Self::FromSeen(seen, law) => law.quantile(level) - seen,
            Self::ToSeen(law, seen) => seen - law.quantile(1.0 - level),
            Self::Switch(rises, falls) => f64::from(level > 1.0 - rises) - f64::from(level <= *falls),
            Self::Values(values) => values.quantile(level),
        }
    }

    /// The chances that the outcome rises and that it falls.
    fn chances(&self) -> (f64, f64) {
        match self {
            Self::FromSeen(seen, law) => (1.0 - law.cdf(*seen), law.chance_below(*seen)),
            Self::ToSeen(law, seen) => (law.chance_below(*seen), 1.0 - law.cdf(*seen)),
            Self::Switch(rises, falls) => (*rises, *falls),
            Self::Values(values) => values.signs,
        }
    }
}

/// One unit's effect under one coupling.
struct Effect {
    law: Difference,
    has_mean: bool,
    /// The centres of the two outcomes.
    ends: [f64; 2],
}

impl Effect {
    fn new(posterior: &Posterior, dependence: Dependence) -> Option<Self> {
        let laws = laws(posterior, dependence)?;
        let (has_mean, ends) = (laws[TO].has_mean(), [laws[FROM].centre(), laws[TO].centre()]);
        Some(Self { law: Difference::new(posterior, dependence, laws), has_mean, ends })
    }

    fn centre(&self) -> f64 {
        if self.has_mean { self.ends[TO] - self.ends[FROM] } else { self.law.quantile(0.5) }
    }

    /// For a 0/1 outcome: P(Y(from) = 0 | Y(to) = 1) and P(Y(to) = 1 | Y(from) = 0). Each is left out where
    /// the record already tells the outcome that it asks about.
    fn necessity_and_sufficiency(&self, posterior: &Posterior) -> [f64; 2] {
        let given = |asked: usize, condition: f64| {
            let is_open = posterior.seen(asked).is_none() && condition > 0.0;
            if is_open { (self.law.chances().0 / condition).min(1.0) } else { f64::NAN }
        };
        [given(FROM, self.ends[TO]), given(TO, 1.0 - self.ends[FROM])]
    }
}

/// What is said of one unit's effect.
pub(crate) struct UnitEffect {
    pub mean: Option<f64>,
    pub median: f64,
    pub quantiles: Vec<f64>,
    /// The chances that the outcome rises and that it falls.
    pub chances: (f64, f64),
    /// The least and the greatest of each, under the couplings that are allowed for.
    chance_ranges: [[f64; 2]; 2],
    /// Whether its sign depends on the coupling.
    pub flips: bool,
    /// Given records: the range of the median as the coupling varies.
    median_range: Option<[f64; 2]>,
    /// For a 0/1 outcome.
    necessity_and_sufficiency: Option<[f64; 2]>,
}

impl UnitEffect {
    fn new(posterior: &Posterior, levels: &[f64]) -> Option<Self> {
        let (effect, units) = (Effect::new(posterior, Dependence::InForce)?, posterior.units);
        let corners = units.records.iter().flat_map(|_| Dependence::CORNERS);
        let others =
            Vec::from_iter(corners.filter_map(|corner| Some((corner, Effect::new(posterior, corner)?))));
        let median = effect.law.quantile(0.5);
        let [least, greatest] = span(effect.centre(), others.iter().map(|(_, other)| other.centre()));
        let median_range = span(median, others.iter().map(|(_, other)| other.law.quantile(0.5)));
        let is_binary = units.model.outcome_scale().is_binary();
        let allowed = Difference::under_others(posterior, others);
        let outermost = |&level: &f64| {
            let of_others = allowed.iter().filter(|_| level != 0.5).map(|law| law.quantile(level));
            span(effect.law.quantile(level), of_others)[usize::from(level > 0.5)]
        };
        let chances = effect.law.chances();
        let (rises, falls): (Vec<f64>, Vec<f64>) = allowed.iter().map(Difference::chances).unzip();
        Some(Self {
            mean: effect.has_mean.then(|| effect.centre()),
            median,
            quantiles: levels.iter().map(outermost).collect(),
            chances,
            chance_ranges: [span(chances.0, rises), span(chances.1, falls)],
            flips: least < 0.0 && greatest > 0.0,
            median_range: units.records.as_ref().map(|_| median_range),
            necessity_and_sufficiency: is_binary.then(|| effect.necessity_and_sufficiency(posterior)),
        })
    }

    /// The ends of the chance of benefit, and then those of the chance of harm.
    fn ranges(&self, minimize: bool) -> Vec<f64> {
        let [rises, falls] = self.chance_ranges;
        if minimize { [falls, rises] } else { [rises, falls] }.concat()
    }

    /// In the order of the columns.
    fn numbers(&self, minimize: bool) -> Vec<f64> {
        let (rises, falls) = self.chances;
        let mut numbers = [&[self.mean.unwrap_or(f64::NAN), self.median], &self.quantiles[..]].concat();
        numbers.extend(self.median_range.into_iter().flatten());
        numbers.extend(if minimize { [falls, rises] } else { [rises, falls] });
        numbers.extend(self.necessity_and_sufficiency.into_iter().flatten());
        numbers
    }
}

impl Units {
    fn ends(&self, from: &Questions, to: &Questions) -> Result<Asked> {
        self.resolve_changes(&contrast(&self.model, from, to)?)
    }

    /// The effect of each unit whose two actions are known.
    pub(crate) fn unit_effects(
        &self,
        from: &Questions,
        to: &Questions,
        levels: &[f64],
    ) -> Result<Vec<UnitEffect>> {
        let effects = self.map_units(&self.ends(from, to)?, Reads::Records, |posterior| {
            UnitEffect::new(posterior, levels)
        })?;
        Ok(effects.into_iter().flatten().collect())
    }

    /// Each unit's Y(to) − Y(from), from its joint posterior. Its quantiles say how uncertain that unit's own
    /// effect is; they are no confidence interval of an average, for which see [`Self::average_effect`].
    ///
    /// The columns are the id, each action with `_from` and `_to`, those of [`Self::answer`], `p_benefit` and
    /// `p_harm` (higher is better unless `minimize`), for a 0/1 outcome `p_necessity` and `p_sufficiency`,
    /// and for abducted units `flips`: whether the sign changes as the coupling varies. Last come `p_benefit_low` to
    /// `p_harm_high`: the ranges of the two chances, which have a width unless the coupling is declared or learned.
    pub fn effect(&self, from: &Questions, to: &Questions, levels: &[f64], minimize: bool) -> Result<Table> {
        let asked = self.ends(from, to)?;
        let mut names = self.answer_names(levels)?;
        names.extend(["p_benefit", "p_harm"].map(String::from));
        if self.model.outcome_scale().is_binary() {
            names.extend(["p_necessity", "p_sufficiency"].map(String::from));
        }
        let rows = self.map_units(&asked, Reads::SupportAndRecords, |posterior| {
            let effect = UnitEffect::new(posterior, levels);
            let of_effect = |one: UnitEffect| (one.numbers(minimize), one.flips, one.ranges(minimize));
            let (numbers, flips, ranges) = effect.map(of_effect).unwrap_or_default();
            (numbers, posterior.in_support(FROM) && posterior.in_support(TO), flips, ranges)
        })?;

        let encoding = self.model.encoding();
        let end = |end: usize, suffix: &str| {
            let actions = (0..self.len()).flat_map(|unit| encoding.action_of(&asked.actions, 2 * unit + end));
            encoding.action_table(&actions.copied().collect::<Vec<_>>(), suffix)
        };
        let mut columns = [end(FROM, "_from"), end(TO, "_to")].concat();
        columns.extend(number_columns(names, rows.iter().map(|row| &row.0)));
        let (in_support, outside) = support_column(rows.iter().map(|row| row.1).collect());
        columns.push(in_support);
        if self.records.is_some() {
            columns.push(("flips".into(), Column::Flags(rows.iter().map(|row| row.2).collect())));
        }
        let ranges = ["p_benefit_low", "p_benefit_high", "p_harm_low", "p_harm_high"].map(String::from);
        columns.extend(number_columns(ranges.into(), rows.iter().map(|row| &row.3)));
        let quantiles = "the quantile columns say how uncertain each unit's own effect is, and are no confidence interval \
                         of the average";
        let notes =
            self.hindsight().into_iter().chain([outside, Note::new(NoteKind::Explanation, quantiles)]);
        Ok(self
            .identified(&(0..self.len()).collect::<Vec<_>>(), columns)?
            .with_notes(notes.chain(self.notes_on_answers()).collect()))
    }
}
