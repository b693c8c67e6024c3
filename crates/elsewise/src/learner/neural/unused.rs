//! Settings of a fit that change none of its networks.

use super::NeuralLearner;
use super::family::{Network, Spec};
use crate::data::Encoding;
use crate::notes::{Note, Setting};
use crate::settings::{Mechanism, Settings};

/// A size is unused if one more of it gives the same number of parameters. So this cannot fall out of step
/// with the formulas.
pub(crate) fn unused_settings(
    settings: &Settings,
    candidates: &[NeuralLearner],
    encoding: &Encoding,
) -> Vec<Note> {
    let any = |holds: &dyn Fn(&Spec) -> bool| candidates.iter().any(|candidate| holds(&candidate.spec));
    let parameters = |spec: &Spec| Network::new(spec, encoding, 2).graph.parameter_count();
    let is_idle = |given: Option<usize>, size: fn(&mut Spec) -> &mut usize| {
        let matters = |spec: &Spec| {
            let mut larger = spec.clone();
            *size(&mut larger) += 1;
            parameters(&larger) != parameters(spec)
        };
        given.is_some() && !any(&matters)
    };
    let (is_exact, exact) = (!any(&Spec::is_sampled), "this model integrates its unit state exactly");
    let (has_no_action, no_action) = (encoding.actions.is_empty(), "no action is named");
    let checks = [
        (
            Setting::LatentDim,
            is_idle(settings.latent_dim, |s| &mut s.latent_dim),
            "this model has no unit state",
        ),
        (
            Setting::Components,
            is_idle(settings.components, |s| &mut s.components),
            "this model has no types and no mixture over unit states",
        ),
        (
            Setting::EventComponents,
            is_idle(settings.event_components, |s| &mut s.event_components),
            "the event law is no mixture",
        ),
        (
            Setting::Bends,
            settings.bends.is_some() && !any(&|spec| spec.can_bend(encoding)),
            "only `unit` and `varying` have a state that bends, with rich inputs and several numeric actions",
        ),
        (Setting::Samples, settings.samples.is_some() && is_exact, exact),
        (Setting::Particles, settings.particles.is_some() && is_exact, exact),
        (
            Setting::Decoder,
            settings.decoder.is_some() && !any(&|spec| spec.mechanism == Mechanism::Unit),
            "only the model 'unit' has one",
        ),
        (
            Setting::StateVariance,
            settings.state_variance.is_some() && !any(&Spec::has_exact_state),
            "only `unit` has the choice, with the exact decoder or with bends",
        ),
        (Setting::Query, settings.query.is_some() && has_no_action, no_action),
        (Setting::SkipOverlap, settings.skip_overlap && has_no_action, no_action),
    ];
    let unused = checks.into_iter().filter(|(_, is_unused, _)| *is_unused);
    unused.map(|(setting, _, because)| Note::no_effect(setting, because)).collect()
}
