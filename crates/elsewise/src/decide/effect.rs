//! Each unit's own effect: the law of the difference between two of its outcomes.

use super::{centre, contrast};
use crate::error::Result;
use crate::law::Distribution;
use crate::numeric::summary::sorted;
use crate::query::{Carry, Joint, Questions, Units, number_columns, span};
use crate::table::{Column, Table};

const FROM: usize = 0;
const TO: usize = 1;

/// The law of Y(to) − Y(from).
enum Difference {
    /// From the outcome seen to an unknown one.
    FromSeen(f64, Distribution),
    ToSeen(Distribution, f64),
    /// Equally likely values, sorted.
    Values(Vec<f64>),
    /// The chances of +1 and of −1, for a 0/1 outcome.
    Switch(f64, f64),
}

impl Difference {
    fn new(joint: &Joint, carry: Carry, [from, to]: [Distribution; 2]) -> Self {
        match (joint.seen(FROM), joint.seen(TO)) {
            _ if joint.actions[FROM] == joint.actions[TO] => Self::Values(vec![0.0]),
            (Some(seen), _) => Self::FromSeen(seen, to),
            (_, Some(seen)) => Self::ToSeen(from, seen),
            (None, None) if joint.units.model.recording().is_binary() => Self::Switch(
                joint.chance_of_zero_and_one([FROM, TO], carry),
                joint.chance_of_zero_and_one([TO, FROM], carry),
            ),
            (None, None) => {
                let pairs = joint.pairs(carry);
                Self::Values(sorted(pairs[TO].iter().zip(&pairs[FROM]).map(|(to, from)| to - from).collect()))
            }
        }
    }

    fn quantile(&self, level: f64) -> f64 {
        match self {
            Self::FromSeen(seen, law) => law.quantile(level) - seen,
            Self::ToSeen(law, seen) => seen - law.quantile(1.0 - level),
            Self::Switch(rises, falls) => f64::from(level > 1.0 - rises) - f64::from(level <= *falls),
            Self::Values(values) => values[((level * values.len() as f64) as usize).min(values.len() - 1)],
        }
    }

    /// The chances that the outcome rises and that it falls.
    fn chances(&self) -> (f64, f64) {
        match self {
            Self::FromSeen(seen, law) => (1.0 - law.cdf(*seen), law.chance_below(*seen)),
            Self::ToSeen(law, seen) => (law.chance_below(*seen), 1.0 - law.cdf(*seen)),
            Self::Switch(rises, falls) => (*rises, *falls),
            Self::Values(values) => {
                let share = |count: usize| count as f64 / values.len() as f64;
                let not_above = values.partition_point(|&value| value <= 0.0);
                (share(values.len() - not_above), share(values.partition_point(|&value| value < 0.0)))
            }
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
    fn new(joint: &Joint, carry: Carry) -> Option<Self> {
        let laws = [joint.distribution_carrying(FROM, carry)?, joint.distribution_carrying(TO, carry)?];
        let (has_mean, ends) = (laws[TO].has_mean(), [centre(&laws[FROM]), centre(&laws[TO])]);
        Some(Self { law: Difference::new(joint, carry, laws), has_mean, ends })
    }

    fn centre(&self) -> f64 {
        if self.has_mean { self.ends[TO] - self.ends[FROM] } else { self.law.quantile(0.5) }
    }

    /// For a 0/1 outcome: P(Y(from) = 0 | Y(to) = 1) and P(Y(to) = 1 | Y(from) = 0). Each is left out where
    /// the record already tells the outcome that it asks about.
    fn necessity_and_sufficiency(&self, joint: &Joint) -> [f64; 2] {
        let given = |asked: usize, condition: f64| {
            let is_open = joint.seen(asked).is_none() && condition > 0.0;
            if is_open { (self.law.chances().0 / condition).min(1.0) } else { f64::NAN }
        };
        [given(FROM, self.ends[TO]), given(TO, 1.0 - self.ends[FROM])]
    }
}

/// The numbers of one row, and whether its sign depends on the coupling.
fn summarise(joint: &Joint, levels: &[f64], minimize: bool) -> Option<(Vec<f64>, bool)> {
    let effect = Effect::new(joint, Carry::InForce)?;
    let median = effect.law.quantile(0.5);
    let mut numbers = vec![if effect.has_mean { effect.centre() } else { f64::NAN }, median];
    numbers.extend(levels.iter().map(|&level| effect.law.quantile(level)));
    let mut flips = false;
    if joint.units.records.is_some() {
        let others: Vec<Effect> =
            Carry::CORNERS.iter().filter_map(|&carry| Effect::new(joint, carry)).collect();
        numbers.extend(span(median, others.iter().map(|other| other.law.quantile(0.5))));
        let [least, greatest] = span(effect.centre(), others.iter().map(Effect::centre));
        flips = least < 0.0 && greatest > 0.0;
    }
    let (rises, falls) = effect.law.chances();
    numbers.extend(if minimize { [falls, rises] } else { [rises, falls] });
    if joint.units.model.recording().is_binary() {
        numbers.extend(effect.necessity_and_sufficiency(joint));
    }
    Some((numbers, flips))
}

impl Units {
    /// Each unit's Y(to) − Y(from), from its joint posterior. Its quantiles say how uncertain that unit's own
    /// effect is; they are no confidence interval of an average, for which see [`Self::average_effect`].
    ///
    /// The columns are the id, each action with `_from` and `_to`, those of [`Self::answer`], `p_benefit` and
    /// `p_harm` (higher is better unless `minimize`), for a 0/1 outcome `p_necessity` and `p_sufficiency`,
    /// and for abducted units `flips`: whether the sign changes as the coupling varies.
    pub fn effect(&self, from: &Questions, to: &Questions, levels: &[f64], minimize: bool) -> Result<Table> {
        let asked = self.resolve_changes(&contrast(&self.model, from, to)?)?;
        let mut names = self.answer_names(levels)?;
        names.extend(["p_benefit", "p_harm"].map(String::from));
        if self.model.recording().is_binary() {
            names.extend(["p_necessity", "p_sufficiency"].map(String::from));
        }
        let rows = self.map_units(&asked, true, |joint| {
            let (numbers, flips) = summarise(joint, levels, minimize).unwrap_or_default();
            (numbers, joint.in_support(FROM) && joint.in_support(TO), flips)
        })?;

        let encoding = self.model.encoding();
        let end = |end: usize, suffix: &str| {
            let actions = (0..self.len()).flat_map(|unit| encoding.action_of(&asked.actions, 2 * unit + end));
            encoding.action_table(&actions.copied().collect::<Vec<_>>(), suffix)
        };
        let mut columns = [end(FROM, "_from"), end(TO, "_to")].concat();
        columns.extend(number_columns(names, rows.iter().map(|row| &row.0)));
        columns.push(("in_support".into(), Column::Flags(rows.iter().map(|row| row.1).collect())));
        if self.records.is_some() {
            columns.push(("flips".into(), Column::Flags(rows.iter().map(|row| row.2).collect())));
        }
        self.identified(&(0..self.len()).collect::<Vec<_>>(), columns)
    }
}
