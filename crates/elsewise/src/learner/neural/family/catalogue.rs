//! The one table of models, and of the combinations that each supports.

use super::mechanism::{affine, direct, function_generator, gp, latent, nonlinear, types, unit, varying};
use super::{Builder, Response};
use crate::settings::Abduction::{
    self, Categorical, Cauchy, CauchyMixture, Flow, FullCovariance, Gaussian, Mixture, Point,
};
use crate::settings::EventScale::{self, Global, Heteroscedastic};
use crate::settings::{ActionBasis, EventLaw, Inputs, Mechanism};

/// The first entry of each list is the default. Every model takes every query.
pub(super) struct Row {
    pub mechanism: Mechanism,
    pub build: fn(&mut Builder) -> Response,
    pub abductions: &'static [Abduction],
    pub events: &'static [EventLaw],
    pub event_scales: &'static [EventScale],
    pub query: ActionBasis,
    pub inputs: Inputs,
    pub latent_dim: usize,
    pub ensemble: bool,
}

/// A mechanism that is affine in the unit state: closed forms or quadrature for every law but the flow.
const AFFINE: Row = Row {
    mechanism: Mechanism::Bilinear,
    build: affine::bilinear,
    abductions: &[Cauchy, Point, Gaussian, FullCovariance, Mixture, CauchyMixture, Flow],
    events: &[EventLaw::Cauchy, EventLaw::Gaussian, EventLaw::Laplace, EventLaw::StudentT, EventLaw::Mixture],
    event_scales: &[Global, Heteroscedastic],
    query: ActionBasis::Prediction,
    inputs: Inputs::Plain,
    latent_dim: 4,
    ensemble: false,
};

/// A mechanism with no law over units.
const OBSERVABLE: Row =
    Row { abductions: &[Point], events: EventLaw::ALL, event_scales: &[Heteroscedastic, Global], ..AFFINE };

/// A prior over a unit's whole response, whose event noise is the noise on the record.
const PRIOR: Row = Row {
    abductions: &[Gaussian],
    events: &[EventLaw::Gaussian],
    event_scales: &[Global],
    query: ActionBasis::Dose,
    inputs: Inputs::Rich,
    latent_dim: 16,
    ensemble: true,
    ..AFFINE
};

pub(super) const FAMILY: &[Row] = &[
    Row { mechanism: Mechanism::Direct, build: direct::build, ..OBSERVABLE },
    Row { mechanism: Mechanism::FunctionGenerator, build: function_generator::build, ..OBSERVABLE },
    Row { mechanism: Mechanism::EvidenceOnly, build: affine::evidence_only, ..AFFINE },
    Row { mechanism: Mechanism::Additive, build: affine::additive, ..AFFINE },
    AFFINE,
    Row { mechanism: Mechanism::Varying, build: varying::full_rank, ..OBSERVABLE },
    Row { mechanism: Mechanism::LowRank, build: varying::low_rank, ..OBSERVABLE },
    Row { mechanism: Mechanism::Types, build: types::build, abductions: &[Categorical], ..AFFINE },
    // Cauchy samples are left out: they would reach values at which no network was trained.
    Row {
        mechanism: Mechanism::Nonlinear,
        build: nonlinear::build,
        abductions: &[Gaussian, Point, FullCovariance, Mixture, Flow],
        ..OBSERVABLE
    },
    Row { mechanism: Mechanism::Unit, build: unit::build, ..PRIOR },
    Row { mechanism: Mechanism::Latent, build: latent::build, ..PRIOR },
    Row { mechanism: Mechanism::Gp, build: gp::build, abductions: &[Point], ..PRIOR },
];

/// `auto` has no row of its own: its candidates are variants of the first.
pub(super) fn row(mechanism: Mechanism) -> &'static Row {
    FAMILY.iter().find(|row| row.mechanism == mechanism).unwrap_or(&FAMILY[0])
}
