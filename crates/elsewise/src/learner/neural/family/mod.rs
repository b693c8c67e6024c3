//! The model family. A network is put together from one choice on each axis:
//! an [`abduction`] law, a [`mechanism`], an [`event`] law, and a way to read the action ([`inputs`]).

mod abduction;
mod architecture;
mod assignment;
mod catalogue;
mod event;
mod head;
mod inputs;
mod mechanism;
mod shaped_noise;
mod spec;
#[cfg(test)]
mod tests;

pub(crate) use architecture::Architecture;
pub(crate) use assignment::Assignment;
pub(crate) use head::Head;
pub(crate) use inputs::{has_waves, mechanism_terms};
pub(crate) use spec::Spec;

use crate::data::Encoding;
use crate::learner::neural::engine::{Graph, Node};

/// The law of the unit's own contribution to the outcome.
#[derive(Debug, Clone, Copy, PartialEq)]
enum UnitLaw {
    Cauchy,
    Gaussian,
}

/// What a mechanism says of the outcome before event noise: a mixture with one component for each copy.
struct Response {
    location: Node,
    logits: Option<Node>,
    spread: Option<(UnitLaw, Node)>,
    /// What a heteroscedastic event law reads. By default, a small network on evidence and action.
    features: Option<Node>,
    line: Option<Line>,
    process: Option<Process>,
}

impl Response {
    fn at(location: Node) -> Self {
        Self { location, logits: None, spread: None, features: None, line: None, process: None }
    }
}

/// The location as an affine function of the mechanism's input.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    pub intercept: Node,
    pub slopes: Node,
}

/// How a unit's outcomes under different actions move together, within one copy:
/// their covariance is `loadings(a) · loadings(a′)`, plus a smooth part if there is one.
#[derive(Clone, Copy)]
pub(crate) struct Process {
    pub loadings: Node,
    pub smooth: Option<Smooth>,
}

/// `amplitude(a) · amplitude(a′)` times an RBF kernel on `features`.
#[derive(Clone, Copy)]
pub(crate) struct Smooth {
    pub amplitude: Node,
    pub features: Node,
}

/// The two factors of the part of a mean in which units differ: it is `state(evidence) · basis(action)`.
#[derive(Clone, Copy)]
pub(crate) struct Towers {
    pub state: Node,
    pub basis: Node,
}

/// A graph under construction, with the inputs that several parts may share.
struct Builder<'a> {
    graph: Graph,
    spec: &'a Spec,
    encoding: &'a Encoding,
    /// How many samples stand for a unit state that cannot be integrated exactly.
    samples: usize,
    evidence: Option<Node>,
    encoded: Option<Node>,
    action: Option<Node>,
    loading_logit: Option<Node>,
    towers: Option<Towers>,
}

impl<'a> Builder<'a> {
    fn new(spec: &'a Spec, encoding: &'a Encoding, samples: usize) -> Self {
        Self {
            graph: Graph::default(),
            spec,
            encoding,
            samples,
            evidence: None,
            encoded: None,
            action: None,
            loading_logit: None,
            towers: None,
        }
    }
}

/// One member's formula. The layout of its parameters does not depend on the number of samples.
pub(crate) struct Network {
    pub graph: Graph,
    pub head: Head,
    pub line: Option<Line>,
    pub process: Option<Process>,
    /// Places a learned loading within the contract's range. Records show how the variance differs between
    /// events, but not how much of it is shared, so training holds the mean of this at the middle of the range.
    pub loading_logit: Option<Node>,
    pub towers: Option<Towers>,
}

impl Network {
    pub(crate) fn new(spec: &Spec, encoding: &Encoding, samples: usize) -> Self {
        let mut builder = Builder::new(spec, encoding, samples);
        let response = (catalogue::row(spec.mechanism).build)(&mut builder);
        let head = event::add_noise(&mut builder, &response);
        let Builder { graph, loading_logit, towers, .. } = builder;
        Self { graph, head, line: response.line, process: response.process, loading_logit, towers }
    }
}
