//! Evidence that the action itself may have changed, and that would then hide a part of its effect.

use nalgebra::{DMatrix, DVector};

use super::imputed::Imputed;
use super::regression::{Fit, Regressors};
use super::route::{Route, by_regression, diverges};
use super::targets::Targets;
use crate::diagnostic::{Check, CheckName};
use crate::error::Result;
use crate::quasi::records::Records;

/// Evidence that no action moves fails with at most this chance.
const BEYOND_CHANCE: f64 = 0.002;

impl Route {
    /// The study of some other values of the cells.
    fn study_of(&self, values: &DVector<f64>, targets: &Targets, records: &Records) -> Result<Imputed> {
        let mut panel = self.panel.clone();
        panel.cells.iter_mut().zip(values).for_each(|(cell, &value)| cell.outcome = value);
        let none = DMatrix::zeros(panel.cells.len(), 0);
        let regressors = Regressors::new(&panel, &self.trends, &none);
        let fit = Fit::new(&regressors, self.noise);
        by_regression(&fit, &fit.solve()?, targets, records.call.runtime)
    }

    /// Whether the adjustment for the changing evidence jumps at the start, by more than the headline's error. One
    /// that was moving before is a cause of the action, and no effect of it.
    pub(super) fn mediation(
        &self,
        records: &Records,
        targets: &Targets,
        imputed: &Imputed,
    ) -> Result<Option<Check>> {
        let (evidence, confidence) = (&self.evidence, records.call.confidence());
        if evidence.doubted.is_empty() {
            return Ok(None);
        }
        let regressors = Regressors::new(&self.panel, &self.trends, &evidence.changing);
        let slopes = Fit::new(&regressors, self.noise).slopes_of_changing()?;
        let part = |(at, _): &(usize, String)| evidence.changing.column(*at) * slopes[*at];
        let of_all = self.study_of(&evidence.doubted.iter().map(part).sum(), targets, records)?;
        let is_clear = of_all
            .effects
            .found(0, confidence)
            .figure
            .and_then(|jump| jump.p_value)
            .is_some_and(|p_value| p_value < BEYOND_CHANCE);
        let is_large = of_all.effects.values[0].powi(2) > imputed.effects.covariance[(0, 0)];
        if !(is_clear && is_large) || diverges(&of_all, confidence) {
            return Ok(Some(Check::passed(
                CheckName::EvidenceJumps,
                "no evidence that matters jumps at the start",
            )));
        }
        let mut largest = (0.0, "");
        for one in &evidence.doubted {
            let jump = self.study_of(&part(one), targets, records)?.effects.values[0].abs();
            largest = if jump > largest.0 { (jump, &one.1) } else { largest };
        }
        let text = format!(
            "the evidence '{}' jumps when the action starts. If the action moved it, adjusting for it hides a part of the effect: pass it \
             to `ignore`. If it moved for another reason, pass it to `trust`",
            largest.1
        );
        Ok(Some(Check::failed(CheckName::EvidenceJumps, text)))
    }
}
