//! The report as text.

use std::fmt::{Display, Formatter, Result};

use elsewise_learners::{Budget, Learner};

use super::{Comparison, Report};
use crate::preflight::Check;
use crate::run::Power;
use crate::score::{Region, RegionScores};
use crate::world::{Control, Size};

impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        self.verdict(out)?;
        self.terms(out)?;
        self.learners(out)?;
        self.scores(out)?;
        self.sweep(out)?;
        checks(out, "Soundness of the learners", &self.soundness)?;
        self.comparisons(out)?;
        checks(out, "Controls", &self.controls)?;
        self.claims(out)
    }
}

impl Report {
    fn terms(&self, out: &mut Formatter<'_>) -> Result {
        let (protocol, contract) = (&self.protocol, self.contract);
        let Size { train, validation, test, draws, .. } = protocol.plan.size;
        let Budget { parameters, members, epochs, samples, particles, latent_dim, whiten, trials, .. } =
            &protocol.plan.budget;
        let stage = if protocol.frozen.is_some() { "Confirmatory" } else { "Development" };
        writeln!(out, "{stage} run of the one-record benchmark, world version {}", protocol.world_version)?;
        if !protocol.plan.family.is_first() {
            writeln!(out, "Family    {}", protocol.plan.family)?;
        }
        writeln!(out, "Protocol  {}", self.protocol_digest)?;
        self.sealed_by.iter().try_for_each(|commit| writeln!(out, "Sealed by {commit}"))?;
        self.commits.iter().try_for_each(|commit| writeln!(out, "Run from  {commit}"))?;
        writeln!(
            out,
            "Seeds     {}",
            if self.seeds.is_empty() { "not drawn yet".into() } else { list(&self.seeds) }
        )?;
        writeln!(
            out,
            "Units     {train} train, {validation} validation, {test} test, with {draws} joint draws each"
        )?;
        writeln!(
            out,
            "Contract  loading {} to {}, record noise {}",
            contract.loading.0, contract.loading.1, contract.obs_noise
        )?;
        writeln!(
            out,
            "Budget    for every learner: parameters {parameters}, members {members}, epochs {epochs}, trials {},",
            trials.len()
        )?;
        writeln!(
            out,
            "          whitened components {whiten}, state {latent_dim}, samples {samples}, particles {particles}"
        )?;
        Ok(())
    }

    fn longest_name(&self) -> usize {
        self.learners.iter().map(|fit| fit.learner.name().len()).max().unwrap_or(0)
    }

    fn learners(&self, out: &mut Formatter<'_>) -> Result {
        let name = self.longest_name().max(13) + 1;
        if !self.learners.is_empty() {
            writeln!(
                out,
                "\n{:<name$}{:>6}{:>12}{:>16}{:>28}",
                "Learner", "width", "parameters", "penalty, rate", "validation log-likelihood"
            )?;
        }
        self.learners.iter().try_for_each(|fit| {
            writeln!(
                out,
                "{:<name$}{:>6}{:>12}{:>16}{:>28.4}",
                fit.learner,
                fit.width,
                fit.parameters,
                self.trial_of(fit.learner),
                fit.validation_log_likelihood
            )
        })
    }

    fn scores(&self, out: &mut Formatter<'_>) -> Result {
        let names: Vec<String> = (self.rows.iter())
            .map(|row| {
                if row.control == Control::Main {
                    row.model.clone()
                } else {
                    format!("{} ({})", row.model, row.control)
                }
            })
            .collect();
        let Some(width) = names.iter().map(|name| name.len().max(12) + 2).max() else { return Ok(()) };
        for (region, title) in [
            (Region::Inside, "Inside the support"),
            (Region::Outside, "Outside the support"),
            (Region::All, "All 32 queries"),
        ] {
            let columns = "worlds    CRPS  energy  variogram  cover 50  cover 90  particles";
            writeln!(out, "\n{title:<0$}{columns}", width + 27)?;
            for (name, row) in names.iter().zip(&self.rows) {
                let RegionScores { crps, energy, variogram, coverage_50, coverage_90, .. } =
                    row.scores.region(region);
                let particles =
                    row.effective_particles.map_or(String::new(), |count| format!("{count:>11.0}"));
                write!(out, "{name:<width$}{:<13}{:<14}{:>6}", row.sight, row.role, row.worlds.len())?;
                writeln!(
                    out,
                    "{crps:>8.4}{energy:>8.4}{variogram:>11.3}{coverage_50:>10.3}{coverage_90:>10.3}{particles}"
                )?;
            }
        }
        Ok(())
    }

    fn sweep(&self, out: &mut Formatter<'_>) -> Result {
        if !self.sweep.is_empty() {
            writeln!(out, "\nState of unit   validation log-likelihood   CRPS inside   CRPS outside")?;
        }
        self.sweep.iter().try_for_each(|point| {
            let (inside, outside) = (point.scores.inside.crps, point.scores.outside.crps);
            writeln!(
                out,
                "{:>13}{:>28.4}{inside:>14.4}{outside:>15.4}",
                point.latent_dim, point.validation_log_likelihood
            )
        })
    }

    fn comparisons(&self, out: &mut Formatter<'_>) -> Result {
        let Some(choices) = self.choices.as_ref().filter(|_| !self.comparisons.is_empty()) else {
            return Ok(());
        };
        self.deltas(out, choices.candidate, &self.comparisons)?;
        if let Some(other) = &self.other_decoder {
            writeln!(
                out,
                "\n{} was not chosen, and has no part in the verdict. {}",
                other.learner, other.reading
            )?;
            self.deltas(out, other.learner, &other.comparisons)?;
        }
        if choices.thresholds.iter().any(|threshold| threshold.power.is_some()) {
            writeln!(
                out,
                "\nPower of one comparison   spread of Δ   to find twice the threshold   to show equivalence"
            )?;
        }
        for threshold in &choices.thresholds {
            let Some(Power { spread, superiority, equivalence }) = threshold.power else { continue };
            writeln!(out, "{:<23}{spread:>14.4}{superiority:>30.2}{equivalence:>22.2}", threshold.endpoint)?;
        }
        Ok(())
    }

    fn deltas(&self, out: &mut Formatter<'_>, candidate: Learner, comparisons: &[Comparison]) -> Result {
        writeln!(out, "\nΔ = log(rival's score / {candidate}'s score)")?;
        let name = self.longest_name() + 2;
        writeln!(
            out,
            "{:<name$}{:20}mean Δ  lower bound   won  threshold  headroom  criteria missed",
            "", ""
        )?;
        for Comparison { rival, threshold, deltas, mean, lower_bound, wins, missed } in comparisons {
            let bound = lower_bound.map_or("none".into(), |bound| format!("{bound:.4}"));
            let won = format!("{wins}/{}", deltas.len());
            let missed = if missed.is_empty() { "none".into() } else { list(missed) };
            write!(out, "{rival:<name$}{:<18}{mean:>8.4}{bound:>13}{won:>6}", threshold.endpoint)?;
            writeln!(out, "{:>11.4}{:>10.4}  {missed}", threshold.least, threshold.headroom)?;
        }
        Ok(())
    }

    fn verdict(&self, out: &mut Formatter<'_>) -> Result {
        match self.verdict.as_ref().zip(self.choices.as_ref()) {
            Some((verdict, choices)) => {
                writeln!(out, "Verdict: {}", verdict.result)?;
                writeln!(out, "  The candidate is {}. {}", choices.candidate, verdict.reading)?;
                for criterion in &verdict.failed {
                    writeln!(out, "  Criterion {} fails: {}", criterion.number, criterion.demand)?;
                    writeln!(out, "    {}", criterion.failures.join("; "))?;
                }
                verdict.equivalence.iter().try_for_each(|equivalence| writeln!(out, "  {equivalence}"))?;
            }
            None if self.protocol.frozen.is_none() => {
                writeln!(out, "No verdict: these are the development seeds.")?
            }
            None => writeln!(out, "No verdict: the run is not complete.")?,
        }
        self.problems.iter().try_for_each(|problem| writeln!(out, "  {problem}"))?;
        if self.protocol.plan.size != Size::FULL {
            writeln!(out, "This is not the full size, so it is no result of the benchmark.")?;
        }
        writeln!(out)
    }

    fn claims(&self, out: &mut Formatter<'_>) -> Result {
        for (title, claims) in
            [("A win may say", self.a_win_may_say), ("It may not say", self.a_win_may_not_say)]
        {
            writeln!(out, "\n{title}:")?;
            claims.iter().try_for_each(|claim| writeln!(out, "  {claim}"))?;
        }
        Ok(())
    }
}

fn checks(out: &mut Formatter<'_>, title: &str, checks: &[Check]) -> Result {
    if !checks.is_empty() {
        writeln!(out, "\n{title}")?;
    }
    checks.iter().try_for_each(|check| check.fmt(out))
}

fn list(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}
