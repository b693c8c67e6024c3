//! Checked settings: everything that fixes the formula of a network.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::inputs::has_waves;
use super::{Architecture, catalogue};
use crate::data::Encoding;
use crate::error::{Result, refuse};
use crate::settings::{
    Abduction, ActionBasis, Contract, Decoder, EventLaw, EventScale, Inputs, Mechanism, Settings,
    StateVariance,
};

/// Bounds the memory of a sampled network: its widest layer times the number of its samples.
const MOST_SAMPLED_UNITS: usize = 1 << 20;
/// The size of a state that has a coordinate for each wave of the action.
const STATE_OF_WAVES: usize = 64;
/// With fewer, implicit noise gives a rare hump too much weight so as to hit it at all, and its mean is biased.
const SAMPLES_OF_NOISE: usize = 64;

/// The limits in [`Spec::check`] also apply to stored models, so they may rise but never fall.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spec {
    pub mechanism: Mechanism,
    pub abduction: Abduction,
    pub event: EventLaw,
    pub event_scale: EventScale,
    pub query: ActionBasis,
    pub decoder: Decoder,
    #[serde(default = "one_variance")]
    pub state_variance: StateVariance,
    pub inputs: Inputs,
    /// Reads the evidence as it is, although the encoding has whitened it.
    pub raw_evidence: bool,
    /// The only evidence columns that it reads, in order, if it does not read all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<Vec<usize>>,
    pub latent_dim: usize,
    pub components: usize,
    pub event_components: usize,
    pub width: usize,
    /// Of each coordinate of a product's state. Format 1 has none.
    #[serde(default)]
    pub bends: usize,
    pub samples: usize,
    pub particles: usize,
    /// On the standardised scale of the outcome.
    pub contract: Option<Contract>,
    /// The least scale of a mixture's component, which keeps it from collapsing on tied outcomes.
    pub narrowest_component: f64,
    #[serde(default = "Architecture::of_format_1")]
    pub architecture: Architecture,
}

/// What a file means where it does not say, as formats 1 and 2 never do.
fn one_variance() -> StateVariance {
    StateVariance::One
}

impl Spec {
    /// Fills in the model's defaults. `spread` and `resolution` describe the outcome's scale.
    pub(crate) fn new(
        settings: &Settings,
        encoding: &Encoding,
        spread: f64,
        resolution: f64,
    ) -> Result<Self> {
        let row = catalogue::row(settings.model.unwrap_or(Mechanism::Auto));
        let query = if encoding.context_columns > 0 && row.query == ActionBasis::Prediction {
            ActionBasis::Transport
        } else {
            row.query
        };
        let mut spec = Self {
            mechanism: row.mechanism,
            abduction: settings.abduction.unwrap_or(row.abductions[0]),
            event: settings.event.unwrap_or(row.events[0]),
            event_scale: settings.event_scale.unwrap_or(row.event_scales[0]),
            query: settings.query.unwrap_or(query),
            decoder: settings.decoder.unwrap_or(Decoder::Exact),
            state_variance: settings.state_variance.unwrap_or(StateVariance::Each),
            inputs: settings.inputs.unwrap_or(row.inputs),
            raw_evidence: false,
            columns: None,
            latent_dim: settings.latent_dim.unwrap_or(row.latent_dim),
            components: settings.components.unwrap_or(if row.mechanism == Mechanism::Types { 8 } else { 3 }),
            event_components: settings.event_components.unwrap_or(3),
            width: settings.width.unwrap_or(64),
            bends: 0,
            samples: settings.samples.unwrap_or(if settings.event == Some(EventLaw::Implicit) {
                SAMPLES_OF_NOISE
            } else {
                16
            }),
            particles: settings.particles.unwrap_or(128),
            contract: settings.contract.map(|contract| contract.scaled(1.0 / spread)),
            narrowest_component: (0.5 * resolution).clamp(1e-3, 0.2),
            architecture: Architecture::CURRENT,
        };
        if spec.can_bend(encoding) {
            spec.bends = settings.bends.unwrap_or(0);
            if spec.decoder == Decoder::Exact || spec.bends > 0 {
                spec.latent_dim = settings.latent_dim.unwrap_or(STATE_OF_WAVES);
            }
        }
        spec.check(encoding)?;
        Ok(spec)
    }

    /// Whether its mean can be a product of towers, with a wave of the action for each coordinate of the state.
    pub(crate) fn can_bend(&self, encoding: &Encoding) -> bool {
        matches!(self.mechanism, Mechanism::Unit | Mechanism::Varying) && has_waves(self, encoding)
    }

    /// Whether it is `unit`, and integrates a part of its state's variance exactly along the action's tower.
    pub(crate) fn has_exact_state(&self) -> bool {
        self.mechanism == Mechanism::Unit && (self.decoder == Decoder::Exact || self.bends > 0)
    }

    pub(super) fn reads(&self, column: usize) -> bool {
        self.columns.as_ref().is_none_or(|columns| columns.binary_search(&column).is_ok())
    }

    pub(crate) fn is_ensemble_by_default(&self) -> bool {
        catalogue::row(self.mechanism).ensemble
    }

    pub(crate) fn check(&self, encoding: &Encoding) -> Result<()> {
        if !self.architecture.is_sound() {
            refuse!("its graph is described inconsistently");
        }
        let row = catalogue::row(self.mechanism);
        self.require("abduction law", self.abduction, row.abductions)?;
        self.require("event law", self.event, row.events)?;
        self.require("event scale", self.event_scale, row.event_scales)?;
        if self.decoder == Decoder::Neural && self.mechanism != Mechanism::Unit {
            refuse!("model '{}' has no decoder to choose: only 'unit' does", self.mechanism);
        }
        for (name, value, least, most) in [
            ("latent-dim", self.latent_dim, 1, 256),
            ("components", self.components, 1, 64),
            ("event-components", self.event_components, 1, 16),
            ("width", self.width, 2, 1024),
            ("bends", self.bends, 0, 16),
            ("samples", self.samples, 2, 1024),
            ("particles", self.particles, 2, 8192),
        ] {
            if !(least..=most).contains(&value) {
                refuse!("{name} must be between {least} and {most}, not {value}");
            }
        }
        let mixed = if self.abduction == Abduction::Mixture { self.components } else { 1 };
        let squared = if self.abduction == Abduction::FullCovariance { self.latent_dim } else { 1 };
        let sliced = if self.event == EventLaw::Flow { self.architecture.noise_slices } else { 1 };
        let widest = self.width.max(self.latent_dim * squared).max(sliced);
        if self.is_sampled() && widest * mixed * self.samples.max(self.particles) > MOST_SAMPLED_UNITS {
            refuse!("this model is too large to sample: lower particles, samples, width or latent-dim");
        }
        if let Some(Contract { loading: (low, high), obs_noise }) = self.contract
            && !(0.0 <= low && low <= high && high < 1e4 && (0.0..1e4).contains(&obs_noise))
        {
            refuse!(
                "a contract needs 0 ≤ lowest loading ≤ highest loading and a noise of at least 0, all in the outcome's units"
            );
        }
        if self.bends > 0 && !self.can_bend(encoding) {
            refuse!("its graph is described inconsistently");
        }
        self.check_query(encoding)
    }

    fn check_query(&self, encoding: &Encoding) -> Result<()> {
        if self.query == ActionBasis::Transport && encoding.context_columns == 0 {
            refuse!("query 'transport' needs a context column: name one with `context`");
        }
        let treatments = &encoding.actions[..encoding.actions.len() - encoding.context_columns];
        if self.query == ActionBasis::Heads {
            if treatments.is_empty() {
                refuse!("query 'heads' needs an action column: name one with `action`");
            }
            if let Some(action) = treatments.iter().find(|action| !action.discrete) {
                refuse!("action '{}' has too many values for a head each: use query 'dose'", action.name());
            }
        }
        Ok(())
    }

    pub(crate) fn is_sampled(&self) -> bool {
        match self.mechanism {
            _ if self.event == EventLaw::Implicit => true,
            Mechanism::Latent => true,
            Mechanism::Unit => self.decoder == Decoder::Neural,
            Mechanism::Nonlinear => self.abduction != Abduction::Point,
            _ => self.abduction == Abduction::Flow,
        }
    }

    fn require<T: PartialEq + Display>(&self, axis: &str, chosen: T, supported: &[T]) -> Result<()> {
        if !supported.contains(&chosen) {
            let names: Vec<String> = supported.iter().map(T::to_string).collect();
            refuse!(
                "model '{}' does not support the {axis} '{chosen}': choose from {}, or another `model`",
                self.mechanism,
                names.join(", ")
            );
        }
        Ok(())
    }
}
