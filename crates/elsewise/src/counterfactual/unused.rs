//! Settings of a question that change nothing in its answer. They stay accepted, and get a warning.

use serde::Deserialize;

use crate::model::{Coupling, Model};
use crate::notes::{Note, Notes, Setting};

/// What is asked of some units.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// Each unit's distribution under some actions, or the best of them.
    Answers,
    /// Joint draws.
    Draws,
    /// Each unit's effect.
    Effects,
    /// Averages alone.
    Averages,
    /// Scores on a table in which no id repeats.
    Scores,
}

impl Coupling {
    /// The settings that it holds.
    #[doc(hidden)]
    pub fn given(&self) -> Vec<Setting> {
        let settings = [
            (Setting::Shared, self.shared.is_some()),
            (Setting::Noise, self.noise.is_some()),
            (Setting::Reach, self.reach.is_some()),
            (Setting::Repeat, self.repeat),
            (Setting::NoiseFree, self.noise_free),
            (Setting::AllRecords, self.all_records),
            (Setting::AnyCoupling, self.any_coupling),
        ];
        settings.into_iter().filter_map(|(setting, is_given)| is_given.then_some(setting)).collect()
    }
}

impl Model {
    /// A warning for each of the `given` settings that has no effect on what is asked.
    #[doc(hidden)]
    pub fn unused_settings(&self, given: &[Setting], purpose: Purpose, with_records: bool) -> Notes {
        use Setting::{
            AllRecords, AnyCoupling, Minimize, Noise, NoiseFree, Particles, Quantiles, Reach, Repeat, Seed,
            Shared,
        };
        let is_marginal = purpose == Purpose::Answers && !with_records;
        let reason = |setting: Setting| match (setting, purpose) {
            (Shared | Noise | Reach | Repeat | NoiseFree | AllRecords | AnyCoupling, Purpose::Averages) => {
                Some("an average does not rest on the coupling")
            }
            (Shared | Noise | Reach, Purpose::Scores) => Some("no id repeats, so no what-if can be scored"),
            (Quantiles | Minimize, Purpose::Averages) => Some("only the average is asked for"),
            // With a share given, the noise that is left out may shrink to fit.
            (Shared | Noise | Reach, _)
                if is_marginal && (setting == Reach || !given.contains(&NoiseFree)) =>
            {
                Some("no unit's record is used")
            }
            (AnyCoupling, Purpose::Draws) => Some("draws follow the one coupling that is in force"),
            (AnyCoupling, _) if is_marginal => Some("no unit's record is used"),
            (Repeat | AllRecords, _) if !with_records => Some("no unit's record is used"),
            (Reach, _) if self.encoding().actions.iter().all(|action| action.range().is_none()) => {
                Some("categories are not at any distance from each other")
            }
            (Particles, _) if !self.description.spec.is_sampled() => {
                Some("this model integrates its unit state exactly")
            }
            (Seed, _) if purpose != Purpose::Draws => Some("nothing is drawn at random"),
            _ => None,
        };
        given.iter().filter_map(|&setting| Some(Note::no_effect(setting, reason(setting)?))).collect()
    }
}
