//! Files of joint draws: little-endian 32-bit floats, by unit, then draw, then query, with no header.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use elsewise::{Error, Result};
use elsewise_io::AtomicFile;
use elsewise_learners::QUERIES;
use sha2::{Digest, Sha256};

use super::store::{cannot, make_parent};
use crate::score::{Scores, Tally, mean_of_draws};
use crate::{digest, refuse};

/// Checks, hashes and stores draws as they come.
pub(super) struct DrawWriter {
    file: AtomicFile,
    path: PathBuf,
    hasher: Sha256,
    per_unit: usize,
    written: usize,
}

impl DrawWriter {
    pub fn create(path: PathBuf, draws: usize) -> Result<Self> {
        make_parent(&path)?;
        Ok(Self {
            file: AtomicFile::create(&path)?,
            path,
            hasher: Sha256::new(),
            per_unit: draws * QUERIES,
            written: 0,
        })
    }

    pub fn write(&mut self, values: &[f32]) -> Result<()> {
        if let Some(at) = values.iter().position(|value| !value.is_finite()) {
            let (unit, within) = ((self.written + at) / self.per_unit, (self.written + at) % self.per_unit);
            refuse!(
                "unit {}, draw {}, query {} is {}: every draw must be a finite little-endian 32-bit float",
                unit + 1,
                within / QUERIES + 1,
                within % QUERIES + 1,
                values[at]
            );
        }
        let bytes: Vec<[u8; 4]> = values.iter().map(|value| value.to_le_bytes()).collect();
        self.hasher.update(bytes.as_flattened());
        self.written += values.len();
        self.file.write_all(bytes.as_flattened()).map_err(|cause| cannot("write", &self.path, &cause))
    }

    /// Puts the file in its place, and gives its digest.
    pub fn finish(self) -> Result<String> {
        self.file.commit()?;
        Ok(digest::finish(self.hasher))
    }
}

/// Hands each unit's draws to `visit`, and refuses a source that is too short or too long.
pub(super) fn read_units(
    mut source: impl Read,
    (units, draws): (usize, usize),
    mut visit: impl FnMut(usize, &[u8], &[f32]) -> Result<()>,
) -> Result<()> {
    let mut bytes = vec![0; 4 * draws * QUERIES];
    let expected = format!(
        "{units} units × {draws} draws × {QUERIES} queries of raw 32-bit floats are {} bytes",
        units * bytes.len()
    );
    let unreadable = |cause: io::Error| Error::Input(format!("cannot read the draws: {cause}"));
    for unit in 0..units {
        match source.read_exact(&mut bytes) {
            Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
                refuse!("the draws end within unit {}: {expected}", unit + 1)
            }
            other => other.map_err(unreadable)?,
        }
        let values: Vec<f32> = bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        visit(unit, &bytes, &values)?;
    }
    if source.read(&mut [0]).map_err(unreadable)? > 0 {
        refuse!("the draws go on past the last unit: {expected}, with no header");
    }
    Ok(())
}

/// Hashes the very bytes that it scores, and only if they are the locked ones gives their scores and means.
pub(super) fn score_file(
    path: &Path,
    locked: &str,
    draws: usize,
    answers: &[[f64; QUERIES]],
) -> Result<(Scores, Vec<[f64; QUERIES]>)> {
    let file = File::open(path).map_err(|cause| cannot("read", path, &cause))?;
    let (mut hasher, mut tally, mut means) = (Sha256::new(), Tally::default(), Vec::new());
    let read = read_units(file, (answers.len(), draws), |unit, bytes, values| {
        hasher.update(bytes);
        tally.add(values, &answers[unit]);
        means.push(mean_of_draws(values));
        Ok(())
    });
    let changed = format!("{} was changed after it was locked", path.display());
    read.map_err(|cause| Error::Input(format!("{changed}: {cause}")))?;
    if digest::finish(hasher) != locked {
        refuse!("{changed}: restore it");
    }
    Ok((tally.scores(), means))
}
