//! Who gains, in a panel or under an instrument, where the effect is a ratio of two sums over the units.
//!
//! If all gain alike, a unit's numerator less the effect times its denominator has a mean of zero whatever its evidence.
//! Over the denominator that is expected of such a unit, that is a noisy reading of how far its own effect lies off.

use super::result::{GROUPS, Heterogeneity};
use crate::average::AverageEffect;
use crate::data::Encoding;
use crate::diagnostic::{Check, CheckName, Checks};
use crate::error::Result;
use crate::notes::{Note, NoteKind, Notes};
use crate::nuisance::Regressor;
use crate::numeric::normal_quantile;
use crate::numeric::summary::{ranks, standard_deviation, weighted_mean};
use crate::quasi::{Call, Scored};
use crate::settings::Roles;
use crate::table::{Column, Table};
use crate::targeting::additive::{Additive, Case, Sample, Terms};
use crate::targeting::bins::Bins;

/// With fewer, a fifth would have under eight units.
const FEWEST_UNITS: usize = 40;
/// A unit is in support if the denominator that is expected of it is at least this part of the usual one.
const LEAST_SHARE: f64 = 0.1;

impl Heterogeneity {
    /// `average` is the study's headline. The table of units has their first rows' `names`, and is blank if nothing can be told.
    pub(crate) fn of_a_ratio(
        call: Call,
        average: AverageEffect,
        scored: &Scored,
        names: (String, Column),
        warnings: Notes,
    ) -> Result<Self> {
        let count = scored.rows.len();
        let mut found = Self::untold(average, warnings);
        let mut effects = [(); 3].map(|()| vec![f64::NAN; count]);
        let mut supported = vec![false; count];
        if scored.evidence.names().is_empty() || count < FEWEST_UNITS {
            let text = "the units are too few, or have no evidence that stays with each, to tell whose effect is larger";
            found.warnings.add(Note::new(NoteKind::Support, text));
        } else if found.average.measured().is_some() {
            supported = found.tell_apart(call, scored, &mut effects)?;
        }
        let numbers =
            ["cate", "ci_low", "ci_high"].map(String::from).into_iter().zip(effects.map(Column::Numbers));
        found.units = Table::with_distinct_names(
            [names].into_iter().chain(numbers).chain([("in_support".into(), Column::Flags(supported))]),
        )?;
        Ok(found)
    }

    /// Fills in the test, the drivers and the fifths, and writes each unit's effect and its interval. Returns who is in support.
    fn tell_apart(&mut self, call: Call, scored: &Scored, effects: &mut [Vec<f64>; 3]) -> Result<Vec<bool>> {
        let Scored { evidence, weights, clusters, numerators, denominators, .. } = scored;
        let units = Vec::from_iter(0..weights.len());
        let regressor = Regressor {
            evidence: evidence.clone(),
            weights,
            clusters,
            seed: call.settings.seed,
            runtime: call.runtime,
        };
        let usual = weighted_mean(denominators.iter().copied().zip(weights.iter().copied()));
        let shares = Vec::from_iter(regressor.means(denominators)?.iter().map(|expected| expected / usual));
        let effect = scored.ratio(|_| true).estimate();
        let share = |unit: usize| shares[unit].max(LEAST_SHARE);
        let scores = Vec::from_iter(
            units.iter().map(|&unit| (numerators[unit] - effect * denominators[unit]) / usual / share(unit)),
        );
        let spread = standard_deviation(&scores).max(f64::MIN_POSITIVE);
        let precisions = Vec::from_iter(units.iter().map(|&unit| weights[unit] * share(unit)));
        let case = |&unit: &usize| Case {
            unit,
            weight: precisions[unit],
            score: scores[unit] / spread,
            predicted: 0.0,
            cluster: clusters[unit] as usize,
        };
        let sample = Sample::of_cases(units.iter().map(case).collect());

        let roles = Roles { evidence: Some(evidence.names().to_vec()), ..Roles::default() };
        let encoding = Encoding::learn(evidence, &roles, &units, None, None)?;
        let rows = encoding.encode_evidence(evidence, &units, &mut Notes::default())?;
        let bins = Bins::of_evidence(&encoding, &rows);
        let terms = Terms::new(&rows, &bins, &sample);
        self.p_value = Some(terms.p_value);
        let additive = Additive::new(&terms, &sample);
        self.drivers = additive.drivers(&bins, spread, self.units_differ());

        let reach = normal_quantile(0.5 + 0.5 * self.average.level);
        let of_average = self.average.standard_error.unwrap_or_default().powi(2);
        for &unit in &units {
            let belief = additive.at(unit);
            let own = self.average.estimate + spread * belief.mean;
            let margin = reach * (spread * spread * belief.variance + of_average).sqrt();
            effects
                .iter_mut()
                .zip([own, own - margin, own + margin])
                .for_each(|(column, value)| column[unit] = value);
        }
        // The fifths are by learners that never read a unit's own score.
        let predicted = Regressor { weights: &precisions, ..regressor }.means(&scores)?;
        self.groups = if self.units_differ() { self.fifths(call, scored, &predicted) } else { Vec::new() };
        Ok(shares.iter().map(|&share| share >= LEAST_SHARE).collect())
    }

    /// `predicted` is each unit's effect less the average.
    fn fifths(&self, call: Call, scored: &Scored, predicted: &[f64]) -> Vec<AverageEffect> {
        let confidence = &call.estimation.confidence;
        let groups = Vec::from_iter(
            ranks(predicted).iter().map(|rank| (GROUPS as f64 * rank / predicted.len() as f64) as usize),
        );
        let fifth = |group: usize| {
            let members = || (0..groups.len()).filter(|&unit| groups[unit] == group);
            let modelled = self.average.estimate
                + weighted_mean(members().map(|unit| (predicted[unit], scored.weights[unit])));
            let figure =
                members().next().and_then(|_| scored.ratio(|unit| groups[unit] == group).figure(confidence));
            let lacking = figure
                .is_none()
                .then(|| Check::failed(CheckName::SampleSize, "too few units of this fifth got the action"));
            let mut own = AverageEffect {
                group: Some(format!("{}", group + 1)),
                units: members().count(),
                modelled,
                ..self.average.clone()
            };
            own.judge(figure, &Checks::from_iter(lacking), confidence);
            own
        };
        (0..GROUPS).map(fifth).collect()
    }
}
