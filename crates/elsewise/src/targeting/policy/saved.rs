//! A policy that is kept with its verdict, and its file.

use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::result::Policy;
use super::terms::Terms;
use crate::error::{Error, Result, refuse};
use crate::model::Model;
use crate::model::file::{FORMAT, Opened, damaged, sealed};

/// The tensor that holds the bytes of the model's own file.
const MODEL: &str = "model";

/// What was found of a policy on the table that it was made from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Judgement {
    /// In a few sentences.
    pub verdict: String,
    pub is_shown_to_gain: bool,
    /// The policy's own JSON.
    pub judged: Value,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Frozen {
    pub terms: Terms,
    pub judgement: Judgement,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    policy: Frozen,
}

/// A policy that gives a unit the same action in any table. It holds its model, and what it was found to earn.
#[derive(Debug, Clone)]
pub struct SavedPolicy {
    pub(super) model: Model,
    pub(super) frozen: Frozen,
}

impl Policy {
    fn judgement(&self) -> Result<Judgement> {
        let [(baseline, gain), ..] = self.gains();
        let earnings = gain.map(|gain| {
            format!(
                " On the {} rows that judged it, its gain over {baseline} was {gain} a unit, {}.",
                self.judged_rows, self.warrant
            )
        });
        Ok(Judgement {
            verdict: format!("{}{}", self.verdict(), earnings.unwrap_or_default()),
            is_shown_to_gain: gain.is_some_and(|gain| gain.interval.0 > 0.0)
                && self.warrant.despite.is_empty(),
            judged: serde_json::to_value(self)
                .map_err(|cause| Error::Failed(format!("cannot write JSON: {cause}")))?,
        })
    }

    /// This very policy, to apply to other units.
    pub fn saved(&self) -> Result<SavedPolicy> {
        let Some((model, terms)) = self.making.0.clone() else {
            refuse!(
                "a policy over each unit's own `queries` says nothing of other units, so it cannot be saved: give the candidates with `set`"
            );
        };
        Ok(SavedPolicy { model, frozen: Frozen { terms, judgement: self.judgement()? } })
    }
}

impl SavedPolicy {
    /// The model that reads the units' evidence.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The columns that it reads beside the model's: any score, and any costs.
    pub fn columns(&self) -> Vec<&str> {
        let Terms { score, goal, .. } = &self.frozen.terms;
        score.iter().chain(&goal.cost_column).map(String::as_str).collect()
    }

    /// What it was found to earn, in a few sentences.
    pub fn verdict(&self) -> &str {
        &self.frozen.judgement.verdict
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let header = Header { format: FORMAT, policy: self.frozen.clone() };
        sealed(&header, vec![(MODEL.into(), Dtype::U8, self.model.to_bytes()?)])
    }

    /// Reads the contents of its file, and refuses one that is damaged or from a newer version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let json = Opened::policy(bytes)?;
        let Header { policy: frozen, .. } = serde_json::from_str(&json).map_err(damaged)?;
        let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let model = Model::from_bytes(tensors.tensor(MODEL).map_err(damaged)?.data())?;
        let Terms { changes, rule, .. } = &frozen.terms;
        let has_its_actions = changes
            .iter()
            .flat_map(|change| change.columns())
            .all(|column| column < model.encoding().actions.len());
        if changes.len() < 2
            || !has_its_actions
            || rule.iter().flatten().any(|line| line.arm >= changes.len())
        {
            return Err(damaged("its policy has actions that its model lacks"));
        }
        Ok(Self { model, frozen })
    }
}
