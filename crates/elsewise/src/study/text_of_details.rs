//! The findings that are particular to a design, as text.

use std::fmt;

use super::details::{CutoffDetails, Details, InstrumentDetails, PanelDetails, Quantity};
use crate::numeric::{rounded, rounded_by};

/// More are left to the JSON and the report.
const MOST_LINES: usize = 12;
const MOST_NAMED: usize = 5;

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.measured().map_or("withheld".into(), |measured| measured.to_string()))
    }
}

/// Lines of a label and a figure, under a heading.
fn write_list(f: &mut fmt::Formatter, heading: &str, lines: &[(String, String)]) -> fmt::Result {
    if lines.is_empty() {
        return Ok(());
    }
    let shown = &lines[..lines.len().min(MOST_LINES)];
    let width = shown.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    writeln!(f, "\n{heading}")?;
    shown.iter().try_for_each(|(label, figure)| writeln!(f, "  {label:width$}   {figure}"))?;
    match lines.len() - shown.len() {
        0 => Ok(()),
        more => writeln!(f, "  and {more} more"),
    }
}

impl PanelDetails {
    /// How large a violation of parallel trends would overturn the finding, if there is one.
    #[doc(hidden)]
    pub fn robustness(&self) -> Option<String> {
        let earlier = self.largest_earlier_drift.map_or(String::new(), |drift| {
            format!(" The largest step between two earlier periods is {}.", rounded(drift))
        });
        Some(format!(
            "A drift from the controls of {} a period, from the start on, would bring the interval to zero.{earlier}",
            rounded(self.overturning_drift?)
        ))
    }

    /// How well the method does where nothing happened, if there are donors.
    #[doc(hidden)]
    pub fn placebos(&self) -> Option<String> {
        Some(format!(
            "Before the start, the treated are typically {} off their donors. Put in their place, a control gets an effect \
             that is typically {} off zero.",
            rounded(self.fit_before_start?),
            rounded(self.placebo_error?)
        ))
    }
}

impl fmt::Display for PanelDetails {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let near = self.events.iter().filter(|event| event.period >= -(MOST_LINES as i32) / 3);
        let events = near.filter_map(|event| {
            let (estimate, band) = event.effect.estimate.zip(event.band)?;
            let [estimate, low, high] = [estimate, band.0, band.1].map(|value| rounded_by(value, band));
            Some((format!("{:>3}", event.period), format!("{estimate} ({low} to {high})")))
        });
        write_list(f, "By periods since the start, with a band that holds for all", &Vec::from_iter(events))?;
        let given =
            self.cohorts.iter().filter(|cohort| self.cohorts.len() > 1 && cohort.effect.estimate.is_some());
        write_list(
            f,
            "By start",
            &Vec::from_iter(given.map(|cohort| (cohort.start.clone(), cohort.effect.to_string()))),
        )?;
        let donors =
            self.donors.iter().take(MOST_NAMED).map(|one| (one.name.clone(), format!("{:.2}", one.weight)));
        write_list(f, "The heaviest donors", &Vec::from_iter(donors))?;
        self.placebos()
            .into_iter()
            .chain(self.robustness())
            .try_for_each(|sentence| writeln!(f, "\n{sentence}"))
    }
}

impl fmt::Display for InstrumentDetails {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { first_stage, intention_to_treat, compliers, .. } = self;
        let effects = [
            ("on the action (first stage)", first_stage),
            ("on the outcome (intention to treat)", intention_to_treat),
        ];
        write_list(
            f,
            "The instrument's effect",
            &effects.map(|(label, effect)| (label.into(), effect.to_string())),
        )?;
        let shares = [
            ("compliers", compliers.share),
            ("always-takers", compliers.always_takers),
            ("never-takers", compliers.never_takers),
        ];
        let shares = shares
            .iter()
            .filter_map(|&(label, share)| Some((label.into(), format!("{:.0}%", 100.0 * share?))));
        write_list(f, "The units", &Vec::from_iter(shares))?;
        let traits = compliers.traits.iter().take(MOST_NAMED);
        let traits = traits.map(|one| {
            (
                one.name.clone(),
                format!("{}, against {}", one.compliers, rounded_by(one.all, one.compliers.interval)),
            )
        });
        write_list(f, "The compliers' means, against those of all units", &Vec::from_iter(traits))
    }
}

impl fmt::Display for CutoffDetails {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.fuzzy {
            writeln!(f, "\nThe cutoff is fuzzy: the action jumps by {}.", self.first_stage)?;
        }
        let given = self.bandwidths.iter().filter(|one| one.effect.estimate.is_some());
        let heading = format!(
            "By the bandwidth of a local line, with no allowance for bias (the headline has the noise of one of {})",
            rounded(self.bandwidth)
        );
        write_list(
            f,
            &heading,
            &Vec::from_iter(given.map(|one| (rounded(one.bandwidth), one.effect.to_string()))),
        )
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Panel(details) => details.fmt(f),
            Self::Instrument(details) => details.fmt(f),
            Self::Cutoff(details) => details.fmt(f),
        }
    }
}
