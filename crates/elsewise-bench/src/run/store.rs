//! The JSON files of a run. Each carries a format version and the digest of its content.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use elsewise::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{digest, refuse};

const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format: u64,
    sha256: String,
    content: T,
}

/// What a file holds, and the digest that names it.
#[derive(Debug, Clone)]
pub(crate) struct Stamped<T> {
    pub content: T,
    pub sha256: String,
}

pub(crate) fn write(path: &Path, content: &impl Serialize) -> Result<()> {
    make_parent(path)?;
    elsewise_io::write_file(path, encode(content)?.as_bytes())
}

/// Writes the file unless it exists. Of several processes that race, exactly one writes.
pub(crate) fn write_once(path: &Path, text: &str) -> Result<()> {
    let attempt = || {
        // Made as any file is: a temporary one could be read by its owner alone.
        let create = |draft: &Path| fs::File::create_new(draft);
        let mut draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(Path::new(".")), create)?;
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
    };
    match attempt() {
        Err(cause) if cause.kind() != ErrorKind::AlreadyExists => Err(cannot("write", path, &cause)),
        _ => Ok(()),
    }
}

/// `None` if there is no such file.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<Stamped<T>>> {
    let bytes = match fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|cause| cannot("read", path, &cause))?,
    };
    let name = path.display();
    let damaged = |cause| Error::Input(format!("{name} is damaged ({cause}): restore it"));
    let Envelope::<Value> { format, sha256, content } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if format != FORMAT {
        refuse!("{name} has format {format}, and this version of elsewise reads format {FORMAT}: upgrade");
    }
    if sha256 != digest_of(content.clone()) {
        refuse!("{name} was changed after it was locked: restore it");
    }
    Ok(Some(Stamped { content: serde_json::from_value(content).map_err(damaged)?, sha256 }))
}

pub(crate) fn encode(content: &impl Serialize) -> Result<String> {
    let sha256 = digest_of(serde_json::to_value(content).map_err(|cause| Error::Failed(cause.to_string()))?);
    to_json(&Envelope { format: FORMAT, sha256, content })
}

/// Of the compact text with sorted keys, so that a change of layout or of line ends does no harm.
fn digest_of(mut content: Value) -> String {
    content.sort_all_objects();
    digest::of_bytes(content.to_string().as_bytes())
}

pub(crate) fn to_json(content: &impl Serialize) -> Result<String> {
    serde_json::to_string_pretty(content)
        .map(|text| text + "\n")
        .map_err(|cause| Error::Failed(cause.to_string()))
}

pub(crate) fn make_parent(path: &Path) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map_err(|cause| cannot("create", folder, &cause))
}

/// A wrong path is the caller's to mend; a full or broken disk is a failure.
pub(crate) fn cannot(verb: &str, path: &Path, cause: &io::Error) -> Error {
    use ErrorKind::{AlreadyExists, IsADirectory, NotADirectory, NotFound, PermissionDenied};
    let message = format!("cannot {verb} {}: {cause}", path.display());
    match cause.kind() {
        NotFound | NotADirectory | IsADirectory | AlreadyExists | PermissionDenied => Error::Input(message),
        _ => Error::Failed(message),
    }
}
