//! The questions that a pair of models can answer, and the answers in words.

use serde::Serialize;

use super::{Contender, paired};
use crate::evaluate::Estimate;
use crate::settings::EventLaw;
use crate::settings::Mechanism::{
    self, Additive, Bilinear, Direct, EvidenceOnly, FunctionGenerator, LowRank, Nonlinear, Types, Varying,
};

/// Which of two models an interval favours.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Lead {
    /// The one that has what the question asks about.
    Model,
    /// The interval holds zero.
    Tie,
    /// The one without it.
    Baseline,
}

impl Lead {
    fn of(gain: Estimate) -> Self {
        match (gain.low > 0.0, gain.high < 0.0) {
            (true, _) => Self::Model,
            (_, true) => Self::Baseline,
            _ => Self::Tie,
        }
    }
}

/// The answer to one question about the mechanism.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// A short, stable name of the question, such as `slopes`.
    pub key: &'static str,
    /// The question.
    pub question: &'static str,
    /// The model that has what it asks about.
    pub model: String,
    /// The model that lacks it.
    pub baseline: String,
    /// How much lower the model's NLL is, with an interval.
    pub nll_gain: Estimate,
    /// The same for the absolute error of the median, which leaves out the spread.
    pub location_gain: Estimate,
    /// Which the NLL favours.
    pub lead: Lead,
    /// The answer in words.
    pub answer: String,
}

struct Question {
    key: &'static str,
    text: &'static str,
    /// Pairs of a model and its baseline. The first that was compared under one event law is used.
    pairs: &'static [(Mechanism, Mechanism)],
    /// What a lead of the model means, and what no lead means.
    meanings: [&'static str; 2],
}

const QUESTIONS: &[Question] = &[
    Question {
        key: "action",
        text: "Does the action help to predict the outcome?",
        pairs: &[(Additive, EvidenceOnly), (Bilinear, EvidenceOnly), (Direct, EvidenceOnly)],
        meanings: ["the action matters", "there is no sign that the action matters"],
    },
    Question {
        key: "slopes",
        text: "Do unit-specific slopes help?",
        pairs: &[(Bilinear, Additive), (Varying, Additive), (LowRank, Additive)],
        meanings: ["the slope differs between units", "there is no sign that they help"],
    },
    Question {
        key: "low_rank",
        text: "Does it help to confine the slopes to a few directions?",
        pairs: &[(LowRank, Varying)],
        meanings: ["low rank helps", "there is no sign that low rank helps"],
    },
    Question {
        key: "latent_units",
        text: "Does a law over latent units add anything to low rank?",
        pairs: &[(Bilinear, LowRank)],
        meanings: [
            "the unit factorisation adds to low rank",
            "low rank alone explains any gain, with no sign that latent units add to it",
        ],
    },
    Question {
        key: "factorisation",
        text: "Does the unit mechanism beat a direct network?",
        pairs: &[(Bilinear, Direct)],
        meanings: ["the structure helps", "there is no sign that the structure helps"],
    },
    Question {
        key: "generator",
        text: "Does it help to generate a whole response function for each unit?",
        pairs: &[(FunctionGenerator, Bilinear), (FunctionGenerator, Direct)],
        meanings: ["a generated function helps", "there is no sign that it helps"],
    },
    Question {
        key: "types",
        text: "Do a few discrete types describe the units better than a continuum?",
        pairs: &[(Types, Bilinear)],
        meanings: ["a mixture of types fits better", "there is no sign that types help"],
    },
    Question {
        key: "nonlinear",
        text: "Is a bilinear mechanism too narrow?",
        pairs: &[(Nonlinear, Bilinear)],
        meanings: ["a nonlinear mechanism fits better", "there is no sign that it is"],
    },
];

const TAILS: Question = Question {
    key: "cauchy",
    text: "Does the Cauchy law fit better than the Gaussian?",
    pairs: &[],
    meanings: ["the outcome has heavy tails", "there is no sign of tails that heavy"],
};

impl Question {
    fn answer(&self, model: &Contender, baseline: &Contender, level: f64) -> Finding {
        let nll_gain = paired(baseline, model, level, |score| score.nll);
        let location_gain = paired(baseline, model, level, |score| score.absolute_error);
        let (lead, Estimate { value, low, high }) = (Lead::of(nll_gain), nll_gain);
        let (word, meaning) = match lead {
            Lead::Model => ("Yes", self.meanings[0]),
            Lead::Tie => ("A tie", self.meanings[1]),
            Lead::Baseline => ("No", self.meanings[1]),
        };
        let mut answer = format!(
            "{word}: {meaning}. Against {}, {} gains {value:.3} nats a row ({low:.3} to {high:.3}).",
            baseline.name, model.name
        );
        answer += match (lead, Lead::of(location_gain)) {
            (Lead::Model, Lead::Tie | Lead::Baseline) => {
                " The gain is in the spread: its medians are no closer."
            }
            (Lead::Tie | Lead::Baseline, Lead::Model) => " Its medians are closer all the same.",
            _ => "",
        };
        if self.key == "slopes" && lead == Lead::Model && baseline.is_straight_in_a_dose {
            answer += " One curve for all would look the same if units get different doses: `query=dose` tells them apart.";
        }
        if self.key == "low_rank" && model.slopes <= model.spec.latent_dim {
            answer += " With no more slopes than the rank, low rank confines nothing on this table.";
        }
        Finding {
            key: self.key,
            question: self.text,
            model: model.name.clone(),
            baseline: baseline.name.clone(),
            nll_gain,
            location_gain,
            lead,
            answer,
        }
    }
}

pub(super) fn findings(contenders: &[Contender], level: f64) -> Vec<Finding> {
    let named = || contenders.iter().filter(|one| !one.is_auto);
    let pairs = || named().flat_map(|model| named().map(move |baseline| (model, baseline)));
    let of_mechanisms = |question: &Question| {
        let (model, baseline) = question.pairs.iter().find_map(|&mechanisms| {
            pairs().find(|(a, b)| {
                (a.spec.mechanism, b.spec.mechanism) == mechanisms && a.spec.event == b.spec.event
            })
        })?;
        Some(question.answer(model, baseline, level))
    };
    let of_laws = pairs().find(|(a, b)| {
        a.spec.mechanism == b.spec.mechanism
            && (a.spec.event, b.spec.event) == (EventLaw::Cauchy, EventLaw::Gaussian)
    });
    QUESTIONS
        .iter()
        .filter_map(of_mechanisms)
        .chain(of_laws.map(|(a, b)| TAILS.answer(a, b, level)))
        .collect()
}
