//! The findings of `analyze` in words and pictures.

mod advice;
mod cautions;
mod page;
mod text;
mod wording;

use std::ops::Deref;

use elsewise::Check;
use elsewise::internal::findings::Findings;
use serde::Serialize;

/// Findings with their headline. `Display` gives a summary for the terminal, and [`Self::html`] a page.
#[derive(Debug, Clone, Serialize)]
pub struct Analysis {
    /// The finding in one sentence.
    finding: String,
    #[serde(flatten)]
    findings: Findings,
}

impl From<Findings> for Analysis {
    fn from(findings: Findings) -> Self {
        let unworded = Self { finding: String::new(), findings };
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
