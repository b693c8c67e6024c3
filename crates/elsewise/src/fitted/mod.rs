//! A fitted model: all that is needed to answer, and nothing that can change.

mod explain;
mod file;
mod predict;
mod summary;

use std::sync::Arc;

pub use explain::{Coefficients, Explanation, Term};
pub(crate) use predict::Prior;
use serde::{Deserialize, Serialize};
pub use summary::{ColumnInfo, Summary};

use crate::data::{Encoding, FoldIndex};
use crate::error::{Result, refuse};
use crate::law::{Kernel, Recording};
use crate::model::{Assignment, Network, Spec};
use crate::net::Workspace;
use crate::query::Shares;
use crate::settings::Roles;

/// One candidate of a fit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tried {
    /// What it was.
    pub model: String,
    /// How far its held-out negative log-likelihood lay above the chosen one's. None if it diverged.
    pub excess_nll: Option<f64>,
}

/// How a model was trained.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Training {
    /// The complete rows.
    pub rows: usize,
    /// The seed.
    pub seed: u64,
    /// The strength of the penalty.
    pub penalty: f64,
    /// Whether each training row has a member that never trained on it.
    pub cross_fitted: bool,
    /// The epoch at which each member was best.
    pub epochs: Vec<usize>,
    /// The candidates.
    pub tried: Vec<Tried>,
    /// What the user should hear: guesses, rows left out, and warnings, which start with `warning:`.
    pub notes: Vec<String>,
}

/// The part of a model that its file holds as JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Description {
    pub roles: Roles,
    pub encoding: Encoding,
    pub recording: Recording,
    pub spec: Spec,
    pub shares: Shares,
    /// The width of each member's RBF kernel, where the model has one.
    pub kernel_widths: Vec<f64>,
    /// The words that stood for a blank in the training table's file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blank_words: Vec<String>,
    pub training: Training,
}

#[derive(Clone)]
pub(crate) struct Weights {
    pub members: Vec<Vec<f32>>,
    /// One for each member, or none.
    pub assignment: Vec<Vec<f32>>,
}

pub(crate) struct Fitted {
    pub description: Description,
    pub weights: Weights,
    pub folds: FoldIndex,
    pub network: Network,
    pub assignment: Assignment,
    /// Each member's standard law.
    pub kernels: Arc<[Kernel]>,
}

/// A fitted model. Cloning it is cheap.
#[derive(Clone)]
pub struct Model(pub(crate) Arc<Fitted>);

impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Model").field("spec", &self.0.description.spec).finish_non_exhaustive()
    }
}

impl Model {
    /// Checks that the parts belong together, since they may come from a file.
    pub(crate) fn assemble(description: Description, weights: Weights, folds: FoldIndex) -> Result<Self> {
        let Description { encoding, spec, recording, shares, training, .. } = &description;
        let (lowest, highest) = recording.bounds();
        if !(encoding.is_sound() && recording.unit > 0.0 && lowest < highest) {
            refuse!("its columns are described inconsistently");
        }
        spec.check(encoding)?;
        shares.check()?;
        let (network, assignment) =
            (Network::new(spec, encoding, spec.particles), Assignment::new(spec, encoding));
        let all_fit = |members: &[Vec<f32>], count: usize| {
            members.iter().all(|member| member.len() == count && member.iter().all(|value| value.is_finite()))
        };
        let members = weights.members.len();
        let consistent = members > 0
            && all_fit(&weights.members, network.graph.parameter_count())
            && all_fit(&weights.assignment, assignment.graph.parameter_count())
            && [0, members].contains(&weights.assignment.len())
            && folds.fingerprints.len() == folds.folds.len()
            && (!training.cross_fitted || folds.folds.iter().all(|&fold| usize::from(fold) < members));
        if !consistent {
            refuse!("its weights do not fit its description");
        }
        let mut workspace =
            Workspace::new(&network.graph, network.head.freedom.as_slice(), encoding.width(), 1);
        let kernel = |parameters: &Vec<f32>| {
            workspace.forward(parameters);
            network.head.kernel(&workspace).tabulated()
        };
        let kernels = weights.members.iter().map(kernel).collect();
        Ok(Self(Arc::new(Fitted { description, weights, folds, network, assignment, kernels })))
    }

    pub(crate) fn amended(&self, amend: impl FnOnce(&mut Description)) -> Result<Self> {
        let mut description = self.0.description.clone();
        amend(&mut description);
        Self::assemble(description, self.0.weights.clone(), self.0.folds.clone())
    }

    /// The same model, answering with this many samples of a unit state that it cannot integrate exactly.
    pub fn with_particles(&self, particles: usize) -> Result<Self> {
        self.amended(|description| description.spec.particles = particles)
    }

    /// The same model, remembering the words that a reader took for blanks in its training table.
    #[doc(hidden)]
    pub fn with_blank_words(&self, words: &[String]) -> Result<Self> {
        self.amended(|description| description.blank_words = words.to_vec())
    }

    /// What a reader must also take for blanks in the tables that this model is asked about.
    #[doc(hidden)]
    pub fn blank_words(&self) -> &[String] {
        &self.0.description.blank_words
    }

    /// One member of the ensemble on its own, counted from zero. It is not cross-fitted.
    #[doc(hidden)]
    pub fn member(&self, index: usize) -> Result<Self> {
        fn only<T: Clone>(all: &[T], index: usize) -> Vec<T> {
            all.get(index).cloned().into_iter().collect()
        }
        let Weights { members, assignment } = &self.0.weights;
        if index >= members.len() {
            refuse!("there is no member {index}: the model has {}, counted from zero", members.len());
        }
        let mut description = self.0.description.clone();
        description.kernel_widths = only(&description.kernel_widths, index);
        description.training.epochs = only(&description.training.epochs, index);
        description.training.cross_fitted = false;
        let weights = Weights { members: only(members, index), assignment: only(assignment, index) };
        Self::assemble(description, weights, self.0.folds.clone())
    }

    /// The roles of the training table's columns, with the evidence spelled out.
    pub fn roles(&self) -> &Roles {
        &self.0.description.roles
    }

    /// How the model was trained, and what the user should hear about it.
    pub fn training(&self) -> &Training {
        &self.0.description.training
    }

    pub(crate) fn encoding(&self) -> &Encoding {
        &self.0.description.encoding
    }

    pub(crate) fn recording(&self) -> Recording {
        self.0.description.recording
    }
}
