//! A model as bytes: a safetensors file whose one metadata key holds the description as JSON.
//!
//! The last 32 bytes are the tensor `sha256`, the hash of everything before them. Every later format keeps
//! that and the key `format`, so that any version can tell a damaged file from a newer one.

mod format_1;
mod format_2;
mod parts;

use std::collections::HashMap;
use std::sync::Arc;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Description, Model};
use crate::data::FoldIndex;
use crate::error::{Error, Result, refuse};
use crate::learner::Array;
pub(super) use parts::Parts;

pub(super) const FORMAT: u32 = 3;
const KEY: &str = "elsewise";
const HASH_BYTES: usize = 32;
const LARGEST_HEADER: usize = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    model: Description,
    #[serde(default)]
    parts: Parts,
}

/// What every format's header has.
#[derive(Deserialize)]
struct Version {
    format: u32,
}

impl Model {
    /// The contents of a model file. The same model always gives the same bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let failed =
            |cause: &dyn std::fmt::Display| Error::Failed(format!("could not encode the model: {cause}"));
        let mut header = Header { format: FORMAT, model: (*self.description).clone(), parts: self.parts() };
        let arrays = header.parts.arrays().into_iter().map(|(name, array)| match array {
            Array::Numbers(values) => (name, Dtype::F32, bytes_of(values, f32::to_le_bytes)),
            Array::Indices(values) => (name, Dtype::U32, bytes_of(values, u32::to_le_bytes)),
        });
        // safetensors orders tensors by falling width and then by name, which puts the hash last.
        let tensors: Vec<(String, Dtype, Vec<u8>)> = arrays
            .chain([
                ("fingerprints".into(), Dtype::U64, bytes_of(&self.folds.fingerprints, u64::to_le_bytes)),
                ("folds".into(), Dtype::U8, self.folds.folds.clone()),
                ("sha256".into(), Dtype::U8, vec![0; HASH_BYTES]),
            ])
            .collect();
        let header = serde_json::to_string(&header).map_err(|cause| failed(&cause))?;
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
        let Version { format } = serde_json::from_str(json).map_err(|cause| damaged(cause.to_string()))?;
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

fn bytes_of<T: Copy, const BYTES: usize>(values: &[T], of_one: fn(T) -> [u8; BYTES]) -> Vec<u8> {
    values.iter().copied().flat_map(of_one).collect()
}

fn words<T, const BYTES: usize>(bytes: &[u8], of_bytes: fn([u8; BYTES]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().copied().map(of_bytes).collect()
}

fn decode(bytes: &[u8], json: &str) -> std::result::Result<Model, Box<dyn std::error::Error>> {
    let Header { format, mut model, mut parts } = serde_json::from_str(json)?;
    let tensors = SafeTensors::deserialize(bytes)?;
    for (name, array) in parts.arrays() {
        let bytes = tensors.tensor(&name)?.data();
        match array {
            Array::Numbers(values) => *values = words(bytes, f32::from_le_bytes),
            Array::Indices(values) => *values = words(bytes, u32::from_le_bytes),
        }
    }
    if format == 1 {
        parts = format_1::parts(&model, &tensors)?;
        model.spellings = format_1::spellings(&model);
        model.training.typed_notes = format_1::typed(&model.training.notes);
    }
    if format <= 2 {
        model.checks = format_2::checks(&model.training.typed_notes);
    }
    let folds = FoldIndex {
        fingerprints: words(tensors.tensor("fingerprints")?.data(), u64::from_le_bytes),
        folds: tensors.tensor("folds")?.data().to_vec(),
    };
    Ok(Model::assemble(Arc::new(model), parts, Arc::new(folds), format)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::tests::{encoded, table};
    use crate::learner::neural::family::Network;
    use crate::runtime::Runtime;
    use crate::settings::{Mechanism, Roles, Settings};

    #[test]
    fn a_file_is_read_with_its_own_architecture_and_not_the_present_one() {
        let table = table(40, |row| [row.sin(), row.cos(), (3.0 * row).sin()]);
        let settings = Settings {
            model: Some(Mechanism::Varying),
            epochs: Some(1),
            skip_overlap: true,
            ..Settings::default()
        };
        let fitted =
            crate::model::fit(&table, &Roles::new("y", &["a"]), &settings, &Runtime::new(Some(1)).unwrap())
                .unwrap();
        let mut description = (*fitted.description).clone();
        description.spec.inputs = crate::settings::Inputs::Rich;
        let size = |description: &Description| {
            Network::new(&description.spec, &description.encoding, 2).graph.parameter_count()
        };
        let usual = size(&description);
        description.spec.architecture.bins = (3, 5);
        assert!(size(&description) < usual);

        let mut parts = fitted.parts();
        parts.members.iter_mut().for_each(|member| member.parameters = vec![0.1; size(&description)]);
        let model = Model::assemble(Arc::new(description), parts, fitted.folds.clone(), FORMAT).unwrap();
        let opened = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        let location = |model: &Model| {
            model.predictions(&encoded(&table).rows.take(&[3]), &[None], false)[0].mixture.location()
        };
        assert_eq!(location(&opened), location(&model));
    }
}
