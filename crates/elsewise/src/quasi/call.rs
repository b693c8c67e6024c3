//! What a study is asked, and of which table.

use crate::error::{Result, refuse};
use crate::runtime::Runtime;
use crate::settings::{Among, Confidence, Estimator, Mechanism, Roles, Settings};
use crate::study::Estimation;
use crate::table::Table;

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub table: &'a Table,
    /// As the user gave them.
    pub roles: &'a Roles,
    pub settings: &'a Settings,
    pub estimation: &'a Estimation,
    pub runtime: &'a Runtime,
    /// Whether single units' paths or scores are wanted too.
    pub with_units: bool,
}

impl Call<'_> {
    pub(super) fn confidence(&self) -> &Confidence {
        &self.estimation.confidence
    }

    /// Refuses what is wrong whatever the table and the design.
    pub(crate) fn check(&self) -> Result<()> {
        self.estimation.check()?;
        if self.roles.actions.is_empty() {
            refuse!("an effect is of an action: name its column with `action`");
        }
        let Settings { seed, outcome_type, bounds, .. } = *self.settings;
        let model = self.settings.model.filter(|&model| model == Mechanism::Auto);
        if *self.settings != (Settings { seed, outcome_type, bounds, model, ..Settings::default() }) {
            refuse!(
                "an estimate fits no network, so of a fit's settings it takes only `seed`, `outcome_type` and `bounds`"
            );
        }
        Ok(())
    }

    /// Refuses the options that a design has no answer to. `design` is such as "a panel".
    pub(super) fn refuse_all_but(&self, design: &str, taken: &[&str]) -> Result<()> {
        let Self { roles, estimation, .. } = self;
        if roles.actions.len() > 1 {
            refuse!("{design} tells the effect of one `action` at a time: name one, and ignore the others");
        }
        let among = format!("among={}", estimation.averaging.among);
        let given = [
            ("context", !roles.context.is_empty()),
            ("within", !roles.within.is_empty()),
            ("propensity", roles.propensity.is_some()),
            ("strata", roles.strata.is_some()),
            ("split", roles.split.is_some()),
            ("sequential", estimation.measures.sequential),
            ("observed", roles.observed.is_some()),
            ("horizon", estimation.cut.horizon.is_some()),
            ("ratio", estimation.averaging.ratio),
            (&among, estimation.averaging.among != Among::All),
        ];
        if let Some((name, _)) = given.iter().find(|(name, is_given)| *is_given && !taken.contains(name)) {
            refuse!("{design} takes no `{name}`: leave it out");
        }
        if roles.second_cluster.is_some() && !taken.contains(&"cluster") {
            refuse!("{design} takes one `cluster` column, and not two");
        }
        Ok(())
    }

    /// Refuses an estimator that is not among a design's.
    pub(super) fn check_estimator(&self, design: &str, offered: &[Estimator]) -> Result<()> {
        let estimator = self.estimation.estimator;
        if estimator != Estimator::default() && !offered.contains(&estimator) {
            let names = Vec::from_iter(offered.iter().map(|one| format!("`estimator={one}`")));
            refuse!(
                "`estimator={estimator}` is not for {design}: leave it out, or use {}",
                names.join(" or ")
            );
        }
        Ok(())
    }
}
