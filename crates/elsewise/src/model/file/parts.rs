//! A model's predictors in the form in which they are stored, and the checks that make a model of them again.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::crossfit::CrossFit;
use crate::data::FoldIndex;
use crate::error::{Result, refuse};
use crate::learner::neural::family::Spec;
use crate::learner::neural::{Classifier, Member};
use crate::learner::{Array, Arrays};
use crate::model::mean::MeanStages;
use crate::model::{Description, Model, OutcomeModel};
use crate::nuisance::{AssignmentModel, Hazards, LevelShifts, Losses, Stack};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct StoredMember {
    /// Its network, unless that is the description's.
    pub spec: Option<Spec>,
    /// In the order in which the graph reserves them.
    #[serde(skip)]
    pub parameters: Vec<f32>,
}

/// Their structure goes into the file's JSON, and their arrays into tensors.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Parts {
    pub members: Vec<StoredMember>,
    pub classifier: Option<CrossFit<StoredMember>>,
    pub propensities: Vec<Stack>,
    pub losses: Option<Losses>,
    pub stages: Option<MeanStages>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub censoring: Option<Hazards>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shifts: Option<LevelShifts>,
}

impl Arrays for StoredMember {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        visit(name.into(), Array::Numbers(&mut self.parameters));
    }
}

impl Parts {
    pub(super) fn arrays(&mut self) -> Vec<(String, Array<'_>)> {
        let mut arrays = Vec::new();
        let visit = &mut |name, array| arrays.push((name, array));
        self.members.arrays("members", visit);
        self.classifier.arrays("classifier", visit);
        self.propensities.arrays("propensities", visit);
        self.losses.arrays("losses", visit);
        self.stages.arrays("stages", visit);
        self.censoring.arrays("censoring", visit);
        self.shifts.arrays("shifts", visit);
        arrays
    }
}

impl Model {
    pub(in crate::model) fn parts(&self) -> Parts {
        let member = |member: &Member| StoredMember {
            spec: (member.spec != self.description.spec).then(|| member.spec.clone()),
            parameters: member.parameters.clone(),
        };
        let classifier = |network: &CrossFit<Classifier>| {
            let stored = |one: &Classifier| StoredMember { spec: None, parameters: one.parameters.clone() };
            CrossFit {
                members: network.members.iter().map(stored).collect(),
                cross_fitted: network.cross_fitted,
            }
        };
        Parts {
            members: self.outcome.networks.members.iter().map(member).collect(),
            classifier: self.assignment.network.as_ref().map(classifier),
            propensities: self.assignment.stacks.clone(),
            losses: self.assignment.losses.clone(),
            stages: self.stages.as_deref().cloned(),
            censoring: self.censoring.as_deref().cloned(),
            shifts: self.shifts.as_deref().cloned(),
        }
    }

    /// Checks that the parts belong together, since they may come from a file.
    pub(in crate::model) fn assemble(
        description: Arc<Description>,
        parts: Parts,
        folds: Arc<FoldIndex>,
        format: u32,
    ) -> Result<Self> {
        let Description { encoding, spec, outcome_scale, shares, training, .. } = &*description;
        let (lowest, highest) = outcome_scale.bounds();
        if !(encoding.is_sound() && outcome_scale.spread > 0.0 && lowest < highest) {
            refuse!("its columns are described inconsistently");
        }
        shares.check()?;
        spec.check(encoding)?;
        let networks = CrossFit { members: parts.members, cross_fitted: training.cross_fitted };
        let networks = networks.try_map(|index, StoredMember { spec: own, parameters }| {
            Member::new(own.unwrap_or_else(|| spec.clone()), encoding, parameters, training.seed, index)
        })?;
        let classifier = |stored: CrossFit<StoredMember>| {
            stored.try_map(|_, member| Classifier::new(spec, encoding, member.parameters))
        };
        let assignment = AssignmentModel {
            network: parts.classifier.map(classifier).transpose()?,
            stacks: parts.propensities,
            losses: parts.losses,
        };

        let count = folds.folds.iter().max().map_or(0, |&last| usize::from(last) + 1);
        let process = |member: &Member| {
            let process = member.network.process?;
            Some((process.loadings.width, process.smooth.map(|smooth| smooth.features.width)))
        };
        let consistent = folds.fingerprints.len() == folds.folds.len()
            && networks.covers(count)
            && networks.members.iter().all(|member| process(member) == process(&networks.members[0]))
            && assignment.is_sound(encoding, count)
            && description.repeats.as_ref().is_none_or(|repeats| repeats.is_sound())
            && description.own_error.is_sound()
            && description.state_spread.is_none_or(|spread| spread.is_sound())
            && description.horizon.is_none_or(|horizon| horizon > lowest)
            && parts.censoring.as_ref().is_none_or(|censoring| censoring.is_sound(encoding, count))
            && parts.shifts.as_ref().is_none_or(|shifts| shifts.is_sound(encoding.width(), count))
            && parts.stages.as_ref().is_none_or(|stages| stages.is_sound(encoding, count));
        if !consistent {
            refuse!("its weights do not fit its description");
        }
        let (outcome, assignment) = (Arc::new(OutcomeModel::new(networks)), Arc::new(assignment));
        Ok(Self {
            description,
            outcome,
            assignment,
            stages: parts.stages.map(Arc::new),
            censoring: parts.censoring.map(Arc::new),
            shifts: parts.shifts.map(Arc::new),
            folds,
            format,
            confidence: Arc::default(),
        })
    }
}
