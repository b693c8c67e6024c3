//! What every model file is: a safetensors file whose one metadata key holds a description as JSON.
//!
//! The last 32 bytes are the tensor `sha256`, the hash of everything before them. Every later format keeps
//! that and the key `format`, so that any version can tell a damaged file from a newer one.

use std::collections::HashMap;
use std::fmt::Display;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{Error, Result, refuse};

pub(crate) const FORMAT: u32 = 3;
const KEY: &str = "elsewise";
const HASH_BYTES: usize = 32;
const LARGEST_HEADER: usize = 64 << 20;

/// What every format's header has, and what marks the model of a study or a saved policy.
#[derive(Deserialize)]
struct Version {
    format: u32,
    study: Option<IgnoredAny>,
    policy: Option<IgnoredAny>,
}

fn header_length(bytes: &[u8]) -> Option<usize> {
    usize::try_from(u64::from_le_bytes(*bytes.first_chunk()?)).ok()
}

pub(crate) fn damaged(cause: impl Display) -> Error {
    Error::Input(format!("the model file is damaged ({cause}): restore it or fit again"))
}

/// The bytes of a file with this header and these named tensors.
pub(crate) fn sealed(header: &impl Serialize, mut tensors: Vec<(String, Dtype, Vec<u8>)>) -> Result<Vec<u8>> {
    let failed = |cause: &dyn Display| Error::Failed(format!("could not encode the model: {cause}"));
    // safetensors orders tensors by falling width and then by name, which puts the hash last.
    tensors.push(("sha256".into(), Dtype::U8, vec![0; HASH_BYTES]));
    let header = serde_json::to_string(header).map_err(|cause| failed(&cause))?;
    let views = tensors.iter().map(|(name, kind, bytes)| {
        Ok((name, TensorView::new(*kind, vec![8 * bytes.len() / kind.bitsize()], bytes)?))
    });
    let mut bytes = views
        .collect::<std::result::Result<Vec<_>, _>>()
        .and_then(|views| safetensors::serialize(views, Some(HashMap::from([(KEY.to_owned(), header)]))))
        .map_err(|cause| failed(&cause))?;
    if header_length(&bytes).is_none_or(|length| length > LARGEST_HEADER) {
        refuse!(
            "the model's column and category names pass the limit of {} MB: ignore some text columns",
            LARGEST_HEADER >> 20
        );
    }
    let hashed = bytes.len() - HASH_BYTES;
    let hash = Sha256::digest(&bytes[..hashed]);
    bytes[hashed..].copy_from_slice(&hash);
    Ok(bytes)
}

/// The header of a file that is whole, and not from a newer version.
pub(crate) struct Opened {
    pub json: String,
    pub is_of_a_study: bool,
}

impl Opened {
    pub(crate) fn new(bytes: &[u8]) -> Result<Self> {
        let (json, version) = Self::read(bytes)?;
        if version.policy.is_some() {
            refuse!("this is a saved policy, and no model: apply it with `elsewise assign`");
        }
        Ok(Self { json, is_of_a_study: version.study.is_some() })
    }

    /// The header of a saved policy.
    pub(crate) fn policy(bytes: &[u8]) -> Result<String> {
        let is_sealed = bytes.get(8) == Some(&b'{');
        match is_sealed.then(|| Self::read(bytes)).transpose()? {
            Some((json, version)) if version.policy.is_some() => Ok(json),
            _ => refuse!("this is no saved policy: give a file that `elsewise policy` has saved"),
        }
    }

    fn read(bytes: &[u8]) -> Result<(String, Version)> {
        let Some(header_length) = header_length(bytes).filter(|_| bytes.get(8) == Some(&b'{')) else {
            refuse!(
                "this is not an elsewise model file, or its start is damaged: give a file written by `elsewise fit`"
            );
        };
        if header_length > LARGEST_HEADER {
            refuse!(
                "the model file is damaged: its header passes the limit of {} MB; restore it or fit again",
                LARGEST_HEADER >> 20
            );
        }
        let (hashed, hash) = bytes.split_at(bytes.len().saturating_sub(HASH_BYTES));
        if Sha256::digest(hashed)[..] != *hash {
            refuse!(
                "the model file is damaged or cut short, since its checksum does not match: restore it or fit again"
            );
        }
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let json = metadata
            .metadata()
            .as_ref()
            .and_then(|keys| keys.get(KEY))
            .ok_or_else(|| damaged("no description"))?;
        let version @ Version { format, .. } = serde_json::from_str(json).map_err(damaged)?;
        if format > FORMAT {
            refuse!(
                "the model file has format {format}, newer than the {FORMAT} that this version reads: upgrade elsewise"
            );
        }
        Ok((json.clone(), version))
    }
}
