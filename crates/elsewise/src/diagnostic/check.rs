//! The result of one check, and what a set of them allows.

use serde::{Deserialize, Serialize};

use super::name::CheckName;
use crate::notes::{Note, Notes};

/// What one check found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// What it looks at.
    pub name: CheckName,
    /// Whether the table passed it.
    pub passed: bool,
    /// What was found. If it failed, that is the cause, the column and the way on.
    pub text: String,
}

impl Check {
    pub(crate) fn passed(name: CheckName, text: impl Into<String>) -> Self {
        Self { name, passed: true, text: text.into() }
    }

    pub(crate) fn failed(name: CheckName, text: impl Into<String>) -> Self {
        Self { name, passed: false, text: text.into() }
    }

    /// It fails if there is a fault to tell of.
    pub(crate) fn of(name: CheckName, fault: Option<String>, otherwise: &str) -> Self {
        fault.map_or_else(|| Self::passed(name, otherwise), |fault| Self::failed(name, fault))
    }

    /// What must lead every summary, if some checks found that the arms' sizes just miss an even split.
    #[doc(hidden)]
    pub fn doubt_of_the_split(checks: &[Self]) -> Option<&'static str> {
        let is_in_doubt = checks.iter().any(|check| check.name == CheckName::EvenSplit && !check.passed);
        is_in_doubt.then_some("The split between the arms looks broken, so do not act on this yet.")
    }

    fn warning(&self, despite: &[CheckName]) -> Note {
        let Self { name, text, .. } = self;
        let sequel = match (name.withholds(), despite.contains(name)) {
            (false, _) => String::new(),
            (true, false) => format!(". `despite={name}` gives the figure all the same"),
            (true, true) => ". The figure is given despite this, as asked".into(),
        };
        Note::new(name.kind(), format!("{text}{sequel}"))
    }
}

/// At most one result of each check, in the order of their table.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Checks(Vec<Check>);

impl Checks {
    /// Of two results of one check, the first failure is kept.
    pub(crate) fn add(&mut self, check: Check) {
        match self.0.binary_search_by_key(&check.name, |known| known.name) {
            Ok(at) if self.0[at].passed && !check.passed => self.0[at] = check,
            Ok(_) => {}
            Err(at) => self.0.insert(at, check),
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.extend(other.0.iter().cloned());
    }

    pub(crate) fn remove(&mut self, name: CheckName) {
        self.0.retain(|check| check.name != name);
    }

    /// The same for advice, which is withheld on a split that is in doubt too.
    pub(crate) fn for_advice(mut self) -> Self {
        let doubt = self.failures().find(|check| check.name == CheckName::EvenSplit).cloned();
        self.remove(CheckName::EvenSplit);
        self.extend(doubt.map(|check| Check { name: CheckName::Split, ..check }));
        self
    }

    pub(crate) fn as_slice(&self) -> &[Check] {
        &self.0
    }

    fn failures(&self) -> impl Iterator<Item = &Check> {
        self.0.iter().filter(|check| !check.passed)
    }

    /// The failed checks that would withhold a figure.
    pub(crate) fn objections(&self) -> impl Iterator<Item = CheckName> {
        self.failures().map(|check| check.name).filter(|name| name.withholds())
    }

    /// Each failure as it stands, where no figure could be had despite it.
    pub(crate) fn faults(&self) -> Notes {
        self.failures().map(|check| Note::new(check.name.kind(), &check.text)).collect()
    }

    /// A warning for each failure, with what follows from it.
    pub(crate) fn warnings(&self, despite: &[CheckName]) -> Notes {
        self.failures().map(|check| check.warning(despite)).collect()
    }
}

impl Extend<Check> for Checks {
    fn extend<I: IntoIterator<Item = Check>>(&mut self, checks: I) {
        checks.into_iter().for_each(|check| self.add(check));
    }
}

impl FromIterator<Check> for Checks {
    fn from_iter<I: IntoIterator<Item = Check>>(checks: I) -> Self {
        let mut all = Self::default();
        all.extend(checks);
        all
    }
}
