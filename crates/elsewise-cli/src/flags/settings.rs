//! The flags that set up a fit.

use std::ffi::OsStr;
use std::str::FromStr;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, Args, Command};
use elsewise::{
    Abduction, Contract, Decoder, Event, EventScale, Inputs, Mechanism, OutcomeType, Query, Settings,
};

type Bounds = (Option<f64>, Option<f64>);

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct SettingFlags {
    /// The mechanism. `auto` chooses by held-out likelihood and says what it chose [default: auto]
    #[arg(long, value_name = "NAME", value_parser = Named(Mechanism::ALL))]
    model: Option<Mechanism>,
    /// Fixes every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// What kind of number the outcome is [default: guessed]
    #[arg(long, value_name = "TYPE", value_parser = Named(OutcomeType::ALL))]
    outcome_type: Option<OutcomeType>,
    /// The lowest and highest outcome, such as 0,100 or 0,inf; `none` for no bounds [default: guessed]
    #[arg(long, value_name = "LO,HI", value_parser = bounds, allow_hyphen_values = true)]
    bounds: Option<Bounds>,
    /// The size of the ensemble, each member trained without one fold. 1 turns it off
    #[arg(long, value_name = "N")]
    members: Option<usize>,
    /// A contract: the lowest and highest loading of the shared state, in the outcome's units
    #[arg(long, value_name = "LO,HI", value_parser = loading, requires = "obs_noise", allow_hyphen_values = true)]
    loading: Option<(f64, f64)>,
    /// A contract: the standard deviation of the noise on a record
    #[arg(long, value_name = "S", requires = "loading", allow_negative_numbers = true)]
    obs_noise: Option<f64>,
    #[command(flatten)]
    axes: AxisFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Axes and training (whatever is left out takes the model's own default)")]
struct AxisFlags {
    /// The law of the unit state given the evidence
    #[arg(long, value_name = "LAW", value_parser = Named(Abduction::ALL))]
    abduction: Option<Abduction>,
    /// The law of the event noise
    #[arg(long, value_name = "LAW", value_parser = Named(Event::ALL))]
    event: Option<Event>,
    /// Whether the event law varies
    #[arg(long, value_name = "KIND", value_parser = Named(EventScale::ALL))]
    event_scale: Option<EventScale>,
    /// How the mechanism reads the action
    #[arg(long, value_name = "KIND", value_parser = Named(Query::ALL))]
    query: Option<Query>,
    /// The decoder of `unit`
    #[arg(long, value_name = "KIND", value_parser = Named(Decoder::ALL))]
    decoder: Option<Decoder>,
    /// What the networks see of each column
    #[arg(long, value_name = "KIND", value_parser = Named(Inputs::ALL))]
    inputs: Option<Inputs>,
    /// The size of the unit state, or the rank of `low-rank`
    #[arg(long, value_name = "N")]
    latent_dim: Option<usize>,
    /// The number of types, or of components in a mixture over unit states
    #[arg(long, value_name = "N")]
    components: Option<usize>,
    /// The number of components in a mixture event law
    #[arg(long, value_name = "N")]
    event_components: Option<usize>,
    /// The width of the hidden layers
    #[arg(long, value_name = "N")]
    width: Option<usize>,
    /// Bends in each coordinate of the state, where `unit` or `varying` has several numeric actions; 0 for none
    #[arg(long, value_name = "N")]
    bends: Option<usize>,
    /// Replace the numeric evidence by this many whitened principal components
    #[arg(long, value_name = "N")]
    whiten: Option<usize>,
    /// The most passes over the training rows
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// The strength of the penalty on weights and gates; 1 is moderate
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    penalty: Option<f64>,
    /// Adam's first learning rate
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    learning_rate: Option<f64>,
    /// Samples of the unit state for each row in training, where the likelihood needs them
    #[arg(long, value_name = "N")]
    samples: Option<usize>,
    /// Samples of the unit state in answers
    #[arg(long, value_name = "N")]
    particles: Option<usize>,
    /// Fit no model of which units got which actions. `in_support` then looks at ranges only
    #[arg(long)]
    skip_overlap: bool,
}

impl SettingFlags {
    pub fn settings(&self) -> Settings {
        let (mut settings, axes) = (Settings::default(), &self.axes);
        settings.model = self.model;
        settings.seed = self.seed;
        settings.outcome_type = self.outcome_type;
        settings.bounds = self.bounds;
        settings.members = self.members;
        settings.contract =
            self.loading.zip(self.obs_noise).map(|(loading, obs_noise)| Contract { loading, obs_noise });
        settings.abduction = axes.abduction;
        settings.event = axes.event;
        settings.event_scale = axes.event_scale;
        settings.query = axes.query;
        settings.decoder = axes.decoder;
        settings.inputs = axes.inputs;
        settings.latent_dim = axes.latent_dim;
        settings.components = axes.components;
        settings.event_components = axes.event_components;
        settings.width = axes.width;
        settings.bends = axes.bends;
        settings.whiten = axes.whiten;
        settings.epochs = axes.epochs;
        settings.penalty = axes.penalty;
        settings.learning_rate = axes.learning_rate;
        settings.samples = axes.samples;
        settings.particles = axes.particles;
        settings.skip_overlap = axes.skip_overlap;
        settings
    }
}

fn bounds(text: &str) -> Result<Bounds, &'static str> {
    const FORM: &str = "write LO,HI such as 0,100 or 0,inf, or `none`";
    let side = |text: &str, open: f64| match text.trim() {
        "" | "none" => Ok(None),
        number => match number.parse::<f64>() {
            Ok(bound) if bound == open => Ok(None),
            Ok(bound) if bound.is_finite() => Ok(Some(bound)),
            _ => Err(FORM),
        },
    };
    let (low, high) = if text == "none" { ("", "") } else { text.split_once(',').ok_or(FORM)? };
    Ok((side(low, f64::NEG_INFINITY)?, side(high, f64::INFINITY)?))
}

fn loading(text: &str) -> Result<(f64, f64), &'static str> {
    let (low, high) = text.split_once(',').unwrap_or((text, text));
    low.trim().parse().ok().zip(high.trim().parse().ok()).ok_or("write LO,HI such as 0.5,1.5")
}

/// Parses one of the library's named choices, and lists them in help and completions.
#[derive(Clone)]
struct Named<T: 'static>(&'static [T]);

impl<T> TypedValueParser for Named<T>
where
    T: FromStr<Err = elsewise::Error> + Into<&'static str> + Copy + Send + Sync,
{
    type Value = T;

    fn parse_ref(&self, command: &Command, flag: Option<&Arg>, value: &OsStr) -> Result<T, clap::Error> {
        T::from_str.parse_ref(command, flag, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(|&choice| PossibleValue::new(choice.into()))))
    }
}
