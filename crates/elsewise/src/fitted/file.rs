//! A model as bytes: a safetensors file whose one metadata key holds the description as JSON.
//!
//! The last 32 bytes are the tensor `sha256`, the hash of everything before them. Every later format keeps
//! that and the key `format`, so that any version can tell a damaged file from a newer one.

use std::collections::HashMap;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Description, Model, Weights};
use crate::data::FoldIndex;
use crate::error::{Error, Result, refuse};

pub(super) const FORMAT: u32 = 1;
const KEY: &str = "elsewise";
const HASH_BYTES: usize = 32;
const LARGEST_HEADER: usize = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Header<T> {
    format: u32,
    model: T,
}

impl Model {
    /// The contents of a model file. The same model always gives the same bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (Weights { members, assignment }, folds) = (&self.0.weights, &self.0.folds);
        let matrix = |rows: &[Vec<f32>]| {
            let bytes: Vec<u8> = rows.iter().flatten().flat_map(|value| value.to_le_bytes()).collect();
            (Dtype::F32, vec![rows.len(), rows.first().map_or(0, Vec::len)], bytes)
        };
        let fingerprints = folds.fingerprints.iter().flat_map(|value| value.to_le_bytes()).collect();
        // safetensors orders tensors by falling width and then by name, which puts the hash last.
        let tensors = [
            ("members", matrix(members)),
            ("assignment", matrix(assignment)),
            ("fingerprints", (Dtype::U64, vec![folds.folds.len()], fingerprints)),
            ("folds", (Dtype::U8, vec![folds.folds.len()], folds.folds.clone())),
            ("sha256", (Dtype::U8, vec![HASH_BYTES], vec![0; HASH_BYTES])),
        ];
        let failed =
            |cause: &dyn std::fmt::Display| Error::Failed(format!("could not encode the model: {cause}"));
        let header = serde_json::to_string(&Header { format: FORMAT, model: &self.0.description })
            .map_err(|cause| failed(&cause))?;
        let views = tensors
            .iter()
            .map(|(name, (kind, shape, bytes))| Ok((*name, TensorView::new(*kind, shape.clone(), bytes)?)));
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

    /// Reads the contents of a model file, and refuses one that is damaged or from a newer version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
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
        let damaged = |cause: String| {
            Error::Input(format!("the model file is damaged ({cause}): restore it or fit again"))
        };
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(|cause| damaged(cause.to_string()))?;
        let json = metadata
            .metadata()
            .as_ref()
            .and_then(|keys| keys.get(KEY))
            .ok_or_else(|| damaged("no description".into()))?;
        let Header { format, .. } = serde_json::from_str::<Header<Option<serde::de::IgnoredAny>>>(json)
            .map_err(|cause| damaged(cause.to_string()))?;
        if format > FORMAT {
            refuse!(
                "the model file has format {format}, newer than the {FORMAT} that this version reads: upgrade elsewise"
            );
        }
        decode(bytes, json).map_err(|cause| damaged(cause.to_string()))
    }
}

fn header_length(bytes: &[u8]) -> Option<usize> {
    usize::try_from(u64::from_le_bytes(*bytes.first_chunk()?)).ok()
}

fn decode(bytes: &[u8], json: &str) -> std::result::Result<Model, Box<dyn std::error::Error>> {
    let (header, tensors): (Header<Description>, _) =
        (serde_json::from_str(json)?, SafeTensors::deserialize(bytes)?);
    let matrix = |name: &str| {
        tensors.tensor(name).map(|tensor| {
            let values: Vec<f32> =
                tensor.data().as_chunks().0.iter().map(|word| f32::from_le_bytes(*word)).collect();
            values
                .chunks(tensor.shape().last().map_or(1, |&width| width.max(1)))
                .map(<[f32]>::to_vec)
                .collect()
        })
    };
    let folds = FoldIndex {
        fingerprints: tensors
            .tensor("fingerprints")?
            .data()
            .as_chunks()
            .0
            .iter()
            .map(|word| u64::from_le_bytes(*word))
            .collect(),
        folds: tensors.tensor("folds")?.data().to_vec(),
    };
    Ok(Model::assemble(
        header.model,
        Weights { members: matrix("members")?, assignment: matrix("assignment")? },
        folds,
    )?)
}
