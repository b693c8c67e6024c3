//! The sensitivity of a model's average, with benchmarks that fit it again without some evidence.

use crate::counterfactual::{Questions, Units};
use crate::error::{Error, Result};
use crate::model::{Coupling, Model, fit};
use crate::runtime::Runtime;
use crate::settings::{Roles, Settings};
use crate::study::{Benchmark, Bias, Confounding, Influences, Sensitivity};
use crate::table::{Table, find_name};

impl Model {
    /// How far a hidden confounder could move the average effect over a table's units.
    /// A benchmark fits this model's settings to that table again, without some evidence.
    pub fn sensitivity(
        &self,
        table: &Table,
        from: &Questions,
        to: &Questions,
        confounding: &Confounding,
        runtime: &Runtime,
    ) -> Result<Sensitivity> {
        confounding.check()?;
        let Confounding { among, strength, benchmarks } = confounding;
        let sets = self.sets_of_evidence(benchmarks)?;
        let units = self.abduct(table, &Coupling::default(), runtime)?;
        let effect = units.influences(from, to, *among)?;
        let Some(bias) = Bias::new(&effect) else {
            return Ok(Sensitivity::withheld(effect.average, *strength));
        };

        let without = |left_out: &[String]| {
            let model = self.refitted(table, left_out, runtime)?;
            model.abduct(table, &Coupling::default(), runtime)?.influences(from, to, *among)
        };
        // Only fits on the same rows and by the same settings differ by the evidence alone.
        let is_comparable = self.description.settings.is_some() && is_the_training_table(&units, &effect);
        let with = (!sets.is_empty() && !is_comparable).then(|| without(&[])).transpose()?;
        let with = Bias::new(with.as_ref().unwrap_or(&effect));
        let mut sensitivity = bias.sensitivity(*strength);
        for set in sets {
            let name = set.join(", ");
            sensitivity.benchmarks.push(match with.as_ref().zip(Bias::new(&without(&set)?)) {
                Some((with, without)) => bias.benchmark(name, with, &without),
                None => Benchmark::withheld(name),
            });
        }
        Ok(sensitivity)
    }

    /// Each named column on its own, and then all together if there are several.
    fn sets_of_evidence(&self, names: &[String]) -> Result<Vec<Vec<String>>> {
        let evidence = self.roles().evidence.as_deref().unwrap_or_default();
        let alone = |name: &String| match find_name(evidence, name) {
            Ok(at) => Ok(vec![evidence[at].clone()]),
            Err(cause) => {
                Err(Error::Input(format!("a benchmark must be evidence, and among the model's {cause}")))
            }
        };
        let mut sets: Vec<Vec<String>> = names.iter().map(alone).collect::<Result<_>>()?;
        sets.extend((sets.len() > 1).then(|| sets.concat()));
        Ok(sets)
    }

    fn refitted(&self, table: &Table, left_out: &[String], runtime: &Runtime) -> Result<Self> {
        let evidence = self.roles().evidence.iter().flatten();
        let roles = Roles {
            evidence: Some(evidence.filter(|name| !left_out.contains(name)).cloned().collect()),
            ignore: Vec::new(),
            id: self.roles().id.clone().filter(|id| table.column(id).is_ok()),
            ..self.roles().clone()
        };
        let by_default = || Settings { seed: self.training().seed, ..Settings::default() };
        let settings = self.description.settings.clone().unwrap_or_else(by_default);
        let model = fit(table, &roles.audited(), &settings, runtime)?.with_confidence(self.confidence())?;
        Ok(model.amended(|description| description.horizon = self.horizon()))
    }
}

fn is_the_training_table(units: &Units, effect: &Influences) -> bool {
    let seen = || effect.rows.iter().filter(|row| row.outcome.is_some());
    seen().count() == units.model.training().rows && seen().any(|row| units.folds[row.unit].is_some())
}
