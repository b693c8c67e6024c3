//! A folder of independent cells under one plan, as the mechanism studies and the search for the ceiling keep.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use elsewise::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::store::{self, Stamped};
use crate::refuse;

const TERMS: &str = "study.json";

#[derive(Serialize, Deserialize)]
struct Terms<P> {
    software: String,
    plan: P,
}

#[derive(Serialize, Deserialize)]
struct Stored<C, O> {
    /// The digest of the terms.
    study: String,
    cell: C,
    outcome: O,
}

/// Any number of threads, processes or machines may work on different cells of it.
pub(crate) struct Shelf<P> {
    folder: PathBuf,
    terms: Stamped<Terms<P>>,
}

impl<P: Serialize + DeserializeOwned> Shelf<P> {
    /// Writes the plan, unless the folder has one. The caller checks that it is the same.
    pub fn start(folder: &Path, plan: &P) -> Result<Self> {
        let (path, software) = (folder.join(TERMS), env!("CARGO_PKG_VERSION"));
        store::make_parent(&path)?;
        store::write_once(&path, &store::encode(&Terms { software: software.into(), plan })?)?;
        let shelf = Self::open(folder)?;
        let found = &shelf.terms.content.software;
        if found != software {
            refuse!(
                "{} was started by elsewise {found}: use that version, or another folder",
                folder.display()
            );
        }
        Ok(shelf)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let Some(Stamped { content, sha256 }) = store::read::<serde_json::Value>(&folder.join(TERMS))? else {
            refuse!("{} holds no {TERMS}: start the study first", folder.display());
        };
        let Ok(content) = serde_json::from_value(content) else {
            refuse!("{} holds another kind of study: name another folder", folder.display());
        };
        Ok(Self { folder: folder.to_owned(), terms: Stamped { content, sha256 } })
    }

    pub fn plan(&self) -> &P {
        &self.terms.content.plan
    }

    /// Stores what `work` gives for a cell. False if that was done already.
    pub fn fill<C, O>(&self, cell: &C, work: impl FnOnce() -> Result<O>) -> Result<bool>
    where
        C: Display + PartialEq + Serialize + DeserializeOwned,
        O: Serialize + DeserializeOwned,
    {
        if self.outcome::<C, O>(cell)?.is_some() {
            return Ok(false);
        }
        let stored = Stored { study: self.terms.sha256.clone(), cell, outcome: work()? };
        store::write(&self.path(cell), &stored).map(|()| true)
    }

    pub fn outcome<C, O>(&self, cell: &C) -> Result<Option<O>>
    where
        C: Display + PartialEq + DeserializeOwned,
        O: DeserializeOwned,
    {
        let path = self.path(cell);
        let Some(Stamped { content: stored, .. }) = store::read::<Stored<C, O>>(&path)? else {
            return Ok(None);
        };
        if stored.study != self.terms.sha256 || stored.cell != *cell {
            refuse!("{} belongs to another study or another cell: move it away", path.display());
        }
        Ok(Some(stored.outcome))
    }

    fn path(&self, cell: &impl Display) -> PathBuf {
        self.folder.join("cells").join(format!("{cell}.json"))
    }
}
