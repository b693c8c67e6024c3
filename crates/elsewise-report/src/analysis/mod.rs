//! The findings of `analyze` in words and pictures.

mod advice;
mod cautions;
mod page;
mod text;
mod wording;

use std::ops::Deref;

use elsewise::Check;
use elsewise::internal::Wording;
use elsewise::internal::findings::Findings;
use serde::Serialize;

use crate::labels::Labels;

/// Findings with their headline. `Display` gives a summary for the terminal, and [`Self::html`] a page.
#[derive(Debug, Clone, Serialize)]
pub struct Analysis {
    /// The finding in one sentence.
    finding: String,
    #[serde(flatten)]
    named: Findings,
    /// The same, under their labels.
    #[serde(skip)]
    findings: Findings,
    #[serde(skip)]
    wording: Wording,
}

impl Analysis {
    pub fn new(named: Findings, wording: Wording) -> Self {
        let findings = Labels(&wording).findings(named.clone());
        let unworded = Self { finding: String::new(), named, findings, wording };
        let found = unworded.headline_sentence();
        let finding = Check::doubt_of_the_split(&unworded.checks)
            .map_or(found.clone(), |doubt| format!("{doubt} {found}"));
        Self { finding, ..unworded }
    }
}

impl Deref for Analysis {
    type Target = Findings;

    fn deref(&self) -> &Findings {
        &self.findings
    }
}
