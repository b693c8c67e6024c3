//! Where a network's outputs become a law: the mixture that they describe, and its likelihood.

use super::UnitLaw;
use crate::distribution::{ComponentLaw, Family, Likelihood, Observation, Placement, StudentT};
use crate::learner::neural::engine::{Node, Workspace};
use crate::numeric::summary::softmax;
use crate::settings::EventLaw;

/// A mixture with one component for each copy of `location`: the parts of the event law within each
/// component or sample of the unit state.
pub(crate) struct Head {
    pub(super) event: EventLaw,
    pub location: Node,
    /// The whole scale where the sum of unit and event has a closed form, and otherwise the event's.
    pub(super) scale: Node,
    pub event_scale: Node,
    /// The unit's part, where it has to be added by quadrature.
    pub(super) spread: Option<(UnitLaw, Node)>,
    pub freedom: Option<Node>,
    pub(super) unit_logits: Option<Node>,
    pub(super) event_logits: Option<Node>,
    pub(super) event_parts: usize,
}

/// Room for one row's components.
pub(crate) struct Scratch {
    weights: Vec<f64>,
    shares: Vec<f64>,
    likelihoods: Vec<Likelihood>,
}

impl Head {
    pub(crate) fn copies(&self) -> usize {
        self.location.copies
    }

    pub(crate) fn outputs(&self) -> Vec<Node> {
        let optional =
            [self.spread.map(|(_, spread)| spread), self.freedom, self.unit_logits, self.event_logits];
        [self.location, self.scale].into_iter().chain(optional.into_iter().flatten()).collect()
    }

    pub(crate) fn scratch(&self) -> Scratch {
        let zeros = vec![0.0; self.copies()];
        Scratch {
            weights: zeros.clone(),
            shares: zeros,
            likelihoods: vec![Likelihood::default(); self.copies()],
        }
    }

    pub(crate) fn component_law(&self, workspace: &Workspace) -> ComponentLaw {
        let event = match (self.freedom, self.event) {
            (Some(freedom), _) => Family::StudentT(StudentT::new(workspace.value(freedom, 0, (0, 1), 0))),
            (_, EventLaw::Cauchy) => Family::Cauchy,
            (_, EventLaw::Laplace) => Family::Laplace,
            _ => Family::Gaussian,
        };
        let unit = self
            .spread
            .map(|(law, _)| if law == UnitLaw::Cauchy { Family::Cauchy } else { Family::Gaussian });
        ComponentLaw { event, unit }
    }

    #[inline]
    pub(crate) fn placement(&self, workspace: &Workspace, row: usize, copy: usize) -> Placement {
        let value = |node: Node| workspace.value(node, 0, (copy, self.copies()), row);
        Placement {
            location: value(self.location),
            scale: value(self.scale),
            spread: self.spread.map_or(0.0, |(_, spread)| value(spread)),
        }
    }

    /// Writes each component's weight.
    pub(crate) fn weigh(&self, workspace: &Workspace, row: usize, weights: &mut [f64]) {
        let logit = |logits: Node, copy: usize| workspace.value(logits, 0, (copy, self.copies()), row);
        match self.unit_logits {
            None => weights.fill(1.0 / self.copies() as f64),
            Some(logits) => {
                weights.iter_mut().enumerate().for_each(|(copy, weight)| *weight = logit(logits, copy));
                softmax(weights);
            }
        }
        let Some(logits) = self.event_logits else { return };
        for (state, parts) in weights.chunks_exact_mut(self.event_parts).enumerate() {
            let of_state: f64 = parts.iter().sum();
            parts
                .iter_mut()
                .enumerate()
                .for_each(|(part, weight)| *weight = logit(logits, state * self.event_parts + part));
            softmax(parts);
            parts.iter_mut().for_each(|weight| *weight *= of_state);
        }
    }

    /// The log-likelihood of one row. Its gradient, times `push`, goes into the workspace.
    #[inline]
    pub(crate) fn log_likelihood(
        &self,
        workspace: &mut Workspace,
        row: usize,
        (law, observation): (&ComponentLaw, Observation),
        push: Option<f64>,
        scratch: &mut Scratch,
    ) -> f64 {
        if self.copies() > 1 {
            return self.log_likelihood_of_mixture(workspace, row, (law, observation), push, scratch);
        }
        let likelihood = law.likelihood(observation, self.placement(workspace, row, 0));
        if let Some(push) = push {
            self.add_slopes(workspace, (row, 0), &likelihood, |slope| push * slope);
        }
        likelihood.log
    }

    fn log_likelihood_of_mixture(
        &self,
        workspace: &mut Workspace,
        row: usize,
        (law, observation): (&ComponentLaw, Observation),
        push: Option<f64>,
        Scratch { weights, shares, likelihoods }: &mut Scratch,
    ) -> f64 {
        let copies = self.copies();
        self.weigh(workspace, row, weights);
        for copy in 0..copies {
            likelihoods[copy] = law.likelihood(observation, self.placement(workspace, row, copy));
            shares[copy] = likelihoods[copy].log + weights[copy].ln();
        }
        let total = softmax(shares);
        let Some(push) = push else { return total };

        for (copy, likelihood) in likelihoods.iter().enumerate() {
            let share = shares[copy];
            let mut add =
                |logits, slope: f64| workspace.add_gradient(logits, 0, (copy, copies), row, push * slope);
            if let Some(logits) = self.unit_logits {
                add(logits, share - weights[copy]);
            }
            if let Some(logits) = self.event_logits {
                let of_state = |all: &[f64]| {
                    all[copy - copy % self.event_parts..][..self.event_parts].iter().sum::<f64>()
                };
                add(
                    logits,
                    share - of_state(shares) * weights[copy] / of_state(weights).max(f64::MIN_POSITIVE),
                );
            }
            if share > 0.0 {
                self.add_slopes(workspace, (row, copy), likelihood, |slope| push * (share * slope));
            }
        }
        total
    }

    /// Hands the workspace the slopes of one component's log-likelihood.
    #[inline(always)]
    fn add_slopes(
        &self,
        workspace: &mut Workspace,
        (row, copy): (usize, usize),
        likelihood: &Likelihood,
        scaled: impl Fn(f64) -> f64,
    ) {
        let mut add =
            |node, slope| workspace.add_gradient(node, 0, (copy, self.copies()), row, scaled(slope));
        add(self.location, likelihood.by_location);
        add(self.scale, likelihood.by_scale);
        if let Some((_, spread)) = self.spread {
            add(spread, likelihood.by_spread);
        }
        if let Some(freedom) = self.freedom {
            add(freedom, likelihood.by_shape);
        }
    }
}
