//! A unit model as bytes.

mod container;
mod format_1;
mod format_2;
mod parts;

use std::sync::Arc;

use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

pub(crate) use self::container::{FORMAT, Opened, damaged, sealed};
use super::{Description, Model};
use crate::data::FoldIndex;
use crate::error::{Error, Result};
use crate::learner::Array;
pub(super) use parts::Parts;

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    model: Description,
    #[serde(default)]
    parts: Parts,
}

/// The refusal of a question that only a unit model answers.
pub(crate) fn not_a_unit_model() -> Error {
    let text = "this is the model of a study, such as a panel, an instrument, a cutoff or a scorecard, and what is asked needs a \
                unit model, which would assume that nothing hidden drove the action. It gives average effects, who gains, a panel's untreated paths, and policies over an offer";
    Error::Input(text.into())
}

impl Model {
    /// The contents of a model file. The same model always gives the same bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut header = Header { format: FORMAT, model: (*self.description).clone(), parts: self.parts() };
        let arrays = header.parts.arrays().into_iter().map(|(name, array)| match array {
            Array::Numbers(values) => (name, Dtype::F32, bytes_of(values, f32::to_le_bytes)),
            Array::Indices(values) => (name, Dtype::U32, bytes_of(values, u32::to_le_bytes)),
        });
        let folds = [
            ("fingerprints".into(), Dtype::U64, bytes_of(&self.folds.fingerprints, u64::to_le_bytes)),
            ("folds".into(), Dtype::U8, self.folds.folds.clone()),
        ];
        let tensors = arrays.chain(folds).collect();
        sealed(&header, tensors)
    }

    /// Reads the contents of a model file, and refuses one that is damaged or from a newer version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Opened { json, is_of_a_study } = Opened::new(bytes)?;
        if is_of_a_study {
            return Err(not_a_unit_model());
        }
        decode(bytes, &json).map_err(damaged)
    }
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
