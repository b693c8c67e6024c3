//! The abduction axis: the learner's belief about a unit's state U, given its evidence.

use super::{Builder, Response, UnitLaw};
use crate::learner::neural::engine::{Function, Graph, Init, Node};
use crate::settings::Abduction;

/// A mixture over U with one component for each copy of `centre`.
#[derive(Clone, Copy)]
pub(super) struct Belief {
    pub centre: Node,
    pub logits: Option<Node>,
    pub shape: Shape,
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Point,
    Independent {
        law: UnitLaw,
        scales: Node,
    },
    /// Gaussian with covariance `L Lᵀ`. `factor` holds the diagonal of L, then the entries below it.
    Correlated {
        factor: Node,
    },
}

/// Each entry of a lower-triangular factor as (position in `factor`, row, column).
fn triangle(size: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    let below = (0..size).flat_map(|row| (0..row).map(move |column| (row, column)));
    (0..size).map(|i| (i, i)).chain(below).enumerate().map(|(at, (row, column))| (at, row, column))
}

impl Builder<'_> {
    pub(super) fn abduct(&mut self) -> Belief {
        match self.spec.abduction {
            Abduction::Point | Abduction::Categorical => {
                let encoded = self.encoded_with_skip();
                let centre = self.graph.dense(encoded, self.spec.latent_dim, 0.5, Init::Constant(0.0));
                Belief { centre, logits: None, shape: Shape::Point }
            }
            Abduction::Cauchy => self.independent(UnitLaw::Cauchy, 1),
            Abduction::Gaussian => self.independent(UnitLaw::Gaussian, 1),
            Abduction::Mixture => self.independent(UnitLaw::Gaussian, self.spec.components),
            Abduction::CauchyMixture => self.independent(UnitLaw::Cauchy, self.spec.components),
            Abduction::FullCovariance => self.correlated(),
            Abduction::Flow => self.flow(),
        }
    }

    /// The logits of `components` components, unless there is only one.
    pub(super) fn component_logits(&mut self, components: usize) -> Option<Node> {
        let encoded = self.encoded_with_skip();
        (components > 1).then(|| {
            let logits = self.graph.output(encoded, components, 0.0);
            self.graph.split_into_copies(logits, components)
        })
    }

    fn centres_and_scales(&mut self, components: usize) -> (Node, Node) {
        let (encoded, size) = (self.encoded_with_skip(), self.spec.latent_dim * components);
        let g = &mut self.graph;
        // One product serves both heads. Components start apart, or they would stay alike.
        let heads = g.dense(encoded, 2 * size, 0.5, Init::Random(if components > 1 { 1.0 } else { 0.0 }));
        let (centres, raw_scales) = (g.slice(heads, 0, size), g.slice(heads, size, size));
        let scales = g.positive(raw_scales, self.spec.architecture.smallest_state_scale);
        (g.split_into_copies(centres, components), g.split_into_copies(scales, components))
    }

    fn independent(&mut self, law: UnitLaw, components: usize) -> Belief {
        let (centre, scales) = self.centres_and_scales(components);
        Belief {
            centre,
            logits: self.component_logits(components),
            shape: Shape::Independent { law, scales },
        }
    }

    fn correlated(&mut self) -> Belief {
        let ((centre, diagonal), encoded) = (self.centres_and_scales(1), self.encoded());
        let below = self.graph.output(encoded, centre.width * (centre.width - 1) / 2, 0.0);
        Belief {
            centre,
            logits: None,
            shape: Shape::Correlated { factor: self.graph.concat(&[diagonal, below]) },
        }
    }

    /// Affine coupling layers that start as the identity. Only samples are needed, so no Jacobian is.
    fn flow(&mut self) -> Belief {
        let (base, encoded) = (self.independent(UnitLaw::Gaussian, 1), self.encoded());
        let mut state = base.sampled(&mut self.graph, self.samples).centre;
        let g = &mut self.graph;
        for _ in 0..self.spec.architecture.flow_layers {
            let half = state.width / 2;
            let (kept, moved) = (g.slice(state, 0, half), g.slice(state, half, state.width - half));
            let hidden = g.hidden_on_samples(
                [kept, encoded],
                self.spec.architecture.flow_width,
                1.0,
                Init::Random(0.3),
            );
            let [shift, raw_stretch] =
                [(); 2].map(|()| g.dense(hidden, moved.width, 0.0, Init::Constant(0.0)));
            let half_stretch = g.map(Function::Sigmoid, raw_stretch);
            let stretch = g.rescale(half_stretch, 2.0, 0.0);
            let stretched = g.multiply(moved, stretch);
            let moved = g.add(stretched, shift);
            state = g.concat(&[moved, kept]);
        }
        Belief { centre: state, logits: None, shape: Shape::Point }
    }
}

impl Belief {
    /// The exact law of `baseline + weightsᵀU`.
    pub(super) fn project(self, g: &mut Graph, baseline: Node, weights: Node) -> Response {
        let moved = g.dot(weights, self.centre);
        let spread = match self.shape {
            Shape::Point => None,
            Shape::Independent { law: UnitLaw::Cauchy, scales } => {
                let sizes = g.map(Function::Abs, weights);
                Some((UnitLaw::Cauchy, g.dot(sizes, scales)))
            }
            Shape::Independent { law: UnitLaw::Gaussian, scales } => {
                let loadings = g.multiply(weights, scales);
                Some((UnitLaw::Gaussian, g.norm(loadings)))
            }
            Shape::Correlated { factor } => {
                let transposed = triangle(weights.width).map(|(at, row, column)| (column, at, row));
                let loadings = g.contract(factor, weights, weights.width, transposed);
                Some((UnitLaw::Gaussian, g.norm(loadings)))
            }
        };
        Response { logits: self.logits, spread, ..Response::at(g.add(baseline, moved)) }
    }

    /// Each Gaussian component as `samples` points of equal weight.
    pub(super) fn sampled(self, g: &mut Graph, samples: usize) -> Self {
        let (size, components) = (self.centre.width, self.centre.copies);
        let normals = |g: &mut Graph| {
            let noise = g.noise(size, samples);
            if components == 1 {
                noise
            } else {
                g.arrange(noise, size, components * samples, |i, copy| (i, copy % samples))
            }
        };
        let offsets = match self.shape {
            Shape::Point => return self,
            Shape::Independent { scales, .. } => {
                let normals = normals(g);
                g.multiply(scales, normals)
            }
            Shape::Correlated { factor } => {
                let normals = normals(g);
                g.contract(factor, normals, size, triangle(size).map(|(at, row, column)| (row, at, column)))
            }
        };
        Self { centre: g.add(self.centre, offsets), logits: self.logits, shape: Shape::Point }
    }
}
