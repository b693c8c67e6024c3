//! A fitted model: all that is needed to answer, and nothing that can change.

#[cfg(test)]
mod allocation;
mod blanks;
mod coefficients;
mod contract;
mod coupling;
pub(crate) mod file;
mod fit;
mod mean;
mod outcome;
mod own_error;
mod remembered;
mod state_spread;
mod summary;
mod towers;

use std::sync::Arc;

pub use coefficients::{Coefficients, Term};
pub(crate) use contract::ProcessPoint;
pub(crate) use coupling::{ActionPosition, FEWEST_UNITS, Kernel, Repeats, Series, Shares};
pub use coupling::{Coupling, CouplingInForce, CouplingSource};
pub(crate) use fit::fit_unless_refused;
pub use fit::{fit, fit_with_validation};
pub(crate) use outcome::{OutcomeModel, Prediction};
use serde::{Deserialize, Serialize};
pub use summary::{ColumnInfo, Ingredient, Stage, Summary};
pub use towers::{TowerPoint, TowerReader};

use crate::data::{Encoding, FoldIndex, Rows, Schema, check_grouping, check_horizon};
use crate::diagnostic::{Check, Checks};
use crate::distribution::{Mixture, OutcomeScale};
use crate::error::{Result, refuse};
use crate::learner::Predictor;
use crate::learner::neural::family::Spec;
use crate::notes::{Note, Notes};
use crate::nuisance::{AssignmentModel, Hazards, LevelShifts};
use crate::settings::{Confidence, Cut, Roles, Settings};
use crate::spelling::Spellings;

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
    /// The strength of the first member's penalty.
    pub penalty: f64,
    /// Whether each training row has a member that never trained on it.
    pub cross_fitted: bool,
    /// The epoch at which each member was best.
    pub epochs: Vec<usize>,
    /// The candidates.
    pub tried: Vec<Tried>,
    /// What the user should hear: guesses, rows left out, and warnings, which start with `warning:`.
    pub notes: Vec<String>,
    /// The same, each with its kind, its severity and its setting.
    #[serde(default)]
    pub typed_notes: Notes,
}

impl Training {
    fn tell(&mut self, note: Note) {
        self.typed_notes.add(note);
        self.notes = self.typed_notes.lines();
    }
}

/// What a model knows besides its predictors.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Description {
    pub roles: Roles,
    pub encoding: Encoding,
    #[serde(alias = "recording")]
    pub outcome_scale: OutcomeScale,
    /// The network that was selected for the first member.
    pub spec: Spec,
    pub shares: Shares,
    /// What repeats showed, of which the shares are then only a summary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<Repeats>,
    #[serde(default)]
    pub own_error: own_error::OwnError,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state_spread: Option<state_spread::StateSpread>,
    /// Averages are of the outcome cut here. A model of censored times always has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub horizon: Option<f64>,
    /// The width of each member's RBF kernel, where the model has one.
    pub kernel_widths: Vec<f64>,
    /// The words that stood for a blank in the training table's file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blank_words: Vec<String>,
    /// How that file wrote the columns.
    #[serde(default, skip_serializing_if = "Spellings::is_empty")]
    pub spellings: Spellings,
    /// How many columns the training table had, if they were known only by position.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unnamed_columns: Option<usize>,
    pub training: Training,
    /// What the design found of the training table.
    #[serde(default)]
    pub checks: Checks,
    /// The check that fails besides, for an average that the shifts of small levels do not serve.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of_shrunk_levels: Option<Check>,
    /// What the fit was asked for. Format 1 did not keep that.
    #[serde(default)]
    pub settings: Option<Settings>,
}

/// A fitted model. Cloning it is cheap.
#[derive(Clone)]
pub struct Model {
    pub(crate) description: Arc<Description>,
    pub(crate) outcome: Arc<OutcomeModel>,
    pub(crate) assignment: Arc<AssignmentModel>,
    /// Only the default model has them.
    stages: Option<Arc<mean::MeanStages>>,
    /// Only a model of censored times has one.
    pub(crate) censoring: Option<Arc<Hazards>>,
    /// Only averages read them.
    pub(crate) shifts: Option<Arc<LevelShifts>>,
    pub(crate) folds: Arc<FoldIndex>,
    /// The format of the file that it was read from, or else the present one.
    format: u32,
    /// What its averages are asked to be. No file keeps it.
    confidence: Arc<Confidence>,
}

impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Model").field("spec", &self.description.spec).finish_non_exhaustive()
    }
}

impl Model {
    pub(crate) fn amended(&self, amend: impl FnOnce(&mut Description)) -> Self {
        let mut model = self.clone();
        amend(Arc::make_mut(&mut model.description));
        model
    }

    /// The same model, answering with this many samples of a unit state that it cannot integrate exactly.
    pub fn with_particles(&self, particles: usize) -> Result<Self> {
        let mut parts = self.parts();
        parts
            .members
            .iter_mut()
            .flat_map(|member| &mut member.spec)
            .for_each(|spec| spec.particles = particles);
        let description = self.amended(|description| description.spec.particles = particles).description;
        Self::assemble(description, parts, self.folds.clone(), self.format)?.with_confidence(&self.confidence)
    }

    /// The same model, whose averages, policies and censored scores are of the outcome cut at `horizon`. For a time,
    /// that is the restricted mean survival time.
    pub fn with_horizon(&self, horizon: f64) -> Result<Self> {
        check_horizon(&self.roles().outcome, &self.outcome_scale(), horizon)?;
        Ok(self.amended(|description| description.horizon = Some(horizon)))
    }

    /// The same model, whose averages and policies have intervals of this level, and figures despite these checks.
    /// Its file does not keep that.
    pub fn with_confidence(&self, confidence: &Confidence) -> Result<Self> {
        confidence.check()?;
        Ok(Self { confidence: Arc::new(confidence.clone()), ..self.clone() })
    }

    /// Under both, as they were asked for.
    pub(crate) fn under(&self, cut: Cut, confidence: &Confidence) -> Result<Self> {
        let model = self.with_confidence(confidence)?;
        cut.horizon.map_or(Ok(model.clone()), |horizon| model.with_horizon(horizon))
    }

    pub(crate) fn confidence(&self) -> &Confidence {
        &self.confidence
    }

    pub(crate) fn schema(&self) -> Schema {
        Schema {
            roles: self.roles().clone(),
            encoding: self.encoding().clone(),
            scale: self.outcome_scale(),
            horizon: self.horizon(),
            labels: self.labels().map(|labels| labels.map(str::to_owned)),
        }
    }

    /// Refuses a column that cannot group the units of an average.
    #[doc(hidden)]
    pub fn check_grouping(&self, name: &str) -> Result<()> {
        check_grouping(self.roles(), name)
    }

    /// Where averages cut the outcome. For censored times it is by default about the time that a tenth of the training
    /// rows were followed to.
    pub fn horizon(&self) -> Option<f64> {
        self.description.horizon
    }

    /// One network of the ensemble on its own, counted from zero. It is not cross-fitted.
    #[doc(hidden)]
    pub fn member(&self, index: usize) -> Result<Self> {
        fn only<T: Clone>(all: &[T], index: usize) -> Vec<T> {
            all.get(index).cloned().into_iter().collect()
        }
        let members = self.parts().members;
        if index >= members.len() {
            refuse!("there is no member {index}: the model has {}, counted from zero", members.len());
        }
        let alone = self.amended(|description| {
            description.kernel_widths = only(&description.kernel_widths, index);
            description.training.epochs = only(&description.training.epochs, index);
            description.training.cross_fitted = false;
        });
        let parts = file::Parts {
            members: only(&members, index),
            censoring: self.parts().censoring,
            ..Default::default()
        };
        Self::assemble(alone.description, parts, alone.folds, self.format)
    }

    /// The roles of the training table's columns, with the evidence spelled out.
    pub fn roles(&self) -> &Roles {
        &self.description.roles
    }

    /// How the model was trained, and what the user should hear about it.
    pub fn training(&self) -> &Training {
        &self.description.training
    }

    /// Whether it was first stored in format 1, which hashed ids and read blanks in its own way.
    pub(crate) fn is_of_format_1(&self) -> bool {
        self.description.settings.is_none()
    }

    pub(crate) fn encoding(&self) -> &Encoding {
        &self.description.encoding
    }

    pub(crate) fn outcome_scale(&self) -> OutcomeScale {
        self.description.outcome_scale
    }

    /// The distribution of each row's latent outcome. A row of a fold is answered by that fold's member.
    pub(crate) fn predictions(
        &self,
        rows: &Rows,
        folds: &[Option<u8>],
        with_process: bool,
    ) -> Vec<Prediction> {
        let of_rows = |rows: &Rows, folds: &[Option<u8>]| self.predictions_as_read(rows, folds, with_process);
        if self.is_of_format_1() {
            of_rows(rows, folds)
        } else {
            blanks::pooled(self.encoding(), rows, folds, of_rows)
        }
    }

    fn predictions_as_read(&self, rows: &Rows, folds: &[Option<u8>], with_process: bool) -> Vec<Prediction> {
        let spread = self.description.state_spread;
        let mut predictions = self.outcome.predictions(rows, folds, with_process || spread.is_some());
        if let Some(spread) = spread {
            for (prediction, &fold) in predictions.iter_mut().zip(folds) {
                spread.apply(self, prediction, fold.filter(|_| self.outcome.networks.cross_fitted));
                prediction.process.truncate(if with_process { usize::MAX } else { 0 });
            }
        }
        if let Some(stages) = &self.stages {
            stages.apply(self, rows, folds, &mut predictions);
        }
        predictions
    }
}

/// A whole model is a predictor too, of rows in its own encoding that it was not trained on.
impl Predictor for Model {
    type Output = Mixture;

    fn predict(&self, rows: &Rows, at: &[usize], mut emit: impl FnMut(usize, &Mixture)) {
        let predictions = self.predictions(&rows.take(at), &vec![None; at.len()], false);
        at.iter().zip(predictions).for_each(|(&row, prediction)| emit(row, &prediction.mixture));
    }
}
