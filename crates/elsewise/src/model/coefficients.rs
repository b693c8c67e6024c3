//! What a model learned, in the user's own units and column names.

use std::fmt;

use serde::Serialize;

use super::Model;
use crate::learner::neural::Member;
use crate::learner::neural::engine::Workspace;
use crate::learner::neural::family::mechanism_terms;
use crate::numeric::rounded;
use crate::settings::{EventLaw, EventScale};

/// One input of the mechanism.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Term {
    /// A column, or a function of one.
    pub name: String,
    /// Its entry of β: the slope that all units share.
    pub beta: f64,
    /// Its row of B: how each coordinate of the unit state changes that slope.
    #[serde(rename = "B")]
    pub b: Vec<f64>,
}

/// The coefficients of Y = α + βᵀx + aᵀU + xᵀBU + σE. For `low-rank`, B holds L.
///
/// U has no natural origin, order or scale, so these differ between fits that predict alike.
/// Each unit's intercept and slopes, from [`Units::explain`](crate::Units::explain), do not.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coefficients {
    /// α, where the mechanism has one.
    pub alpha: Option<f64>,
    /// How each coordinate of the unit state moves the intercept.
    pub a: Vec<f64>,
    /// β and B, one input after another.
    pub terms: Vec<Term>,
    /// The event scale, where it is one number.
    pub sigma: Option<f64>,
}

impl Model {
    pub(super) fn coefficients(&self) -> Vec<Coefficients> {
        let outcome_scale = self.outcome_scale();
        let of_member = |Member { spec, network, parameters, .. }: &Member| {
            let basis = mechanism_terms(spec, self.encoding());
            let block = |name: &str| -> Option<Vec<f64>> {
                Some(
                    network
                        .graph
                        .block(name, parameters)?
                        .iter()
                        .map(|&value| outcome_scale.spread * f64::from(value))
                        .collect(),
                )
            };
            let (beta, b) = (block("beta")?, block("B").unwrap_or_default());
            let size = b.len() / beta.len().max(1);
            let term = |(i, beta): (usize, &f64)| Term {
                name: basis[i].name.clone(),
                beta: beta / basis[i].spread,
                b: b[i * size..][..size].iter().map(|entry| entry / basis[i].spread).collect(),
            };
            let terms: Vec<Term> = beta.iter().enumerate().map(term).collect();
            // The network reads centred inputs; moving the origin back to zero changes α and a.
            let at_centre = |of: &dyn Fn(&Term) -> f64| {
                terms.iter().zip(&basis).map(|(term, input)| of(term) * input.centre).sum::<f64>()
            };
            let alpha =
                block("alpha").map(|alpha| outcome_scale.centre + alpha[0] - at_centre(&|term| term.beta));
            let a = block("a").unwrap_or_default().into_iter().enumerate();
            let a = a.map(|(j, a)| a - at_centre(&|term| term.b.get(j).copied().unwrap_or(0.0))).collect();
            let has_one_scale =
                !matches!(spec.event, EventLaw::Mixture | EventLaw::Flow | EventLaw::Implicit);
            let sigma = (spec.event_scale == EventScale::Global && has_one_scale).then(|| {
                let mut workspace =
                    Workspace::new(&network.graph, &[network.head.event_scale], self.encoding().width(), 1);
                workspace.forward(parameters);
                outcome_scale.spread * workspace.value(network.head.event_scale, 0, (0, 1), 0)
            });
            Some(Coefficients { alpha, a, terms, sigma })
        };
        self.outcome.networks.members.iter().filter_map(of_member).collect()
    }
}

impl fmt::Display for Coefficients {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let row = |values: &[f64]| {
            values.iter().map(|value| format!("{:>12}", rounded(*value))).collect::<String>()
        };
        let width = self.terms.iter().map(|term| term.name.chars().count()).fold(9, usize::max);
        write!(f, "  {:width$}{:>12}   per coordinate of U (a, B)", "", "alpha, beta")?;
        if let Some(alpha) = self.alpha {
            write!(f, "\n  {:width$}{} {}", "intercept", row(&[alpha]), row(&self.a))?;
        }
        for term in &self.terms {
            write!(f, "\n  {:width$}{} {}", term.name, row(&[term.beta]), row(&term.b))?;
        }
        self.sigma.map_or(Ok(()), |sigma| write!(f, "\n  {:width$}{}", "sigma", row(&[sigma])))
    }
}
