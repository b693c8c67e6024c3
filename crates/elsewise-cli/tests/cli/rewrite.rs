//! Model files with an altered header and a correct checksum, as a faulty writer could make them.
//! The fuzzer of the model header uses this too.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// The same file with `alter` applied to the JSON that describes the model.
pub fn with_header(file: &[u8], alter: impl FnOnce(&mut Value)) -> Vec<u8> {
    let (length, rest) = file.split_first_chunk().unwrap();
    let (index, tensors) = rest.split_at(u64::from_le_bytes(*length) as usize);
    let mut index: Value = serde_json::from_slice(index).unwrap();
    let slot = &mut index["__metadata__"]["elsewise"];
    let mut header = serde_json::from_str(slot.as_str().unwrap()).unwrap();
    alter(&mut header);
    *slot = header.to_string().into();

    let index = index.to_string();
    let weights = &tensors[..tensors.len() - Sha256::output_size()];
    let mut file = [&(index.len() as u64).to_le_bytes(), index.as_bytes(), weights].concat();
    file.extend(Sha256::digest(&file));
    file
}

/// Spoils one value of the header. Every `place`, `way` and `number` is allowed.
pub fn spoil(header: &mut Value, place: usize, way: u8, number: f64) {
    let mut places = Vec::new();
    list_places(header, "", &mut places);
    let other = header.pointer(&places[number.to_bits() as usize % places.len()]).unwrap().clone();
    let value = header.pointer_mut(&places[place % places.len()]).unwrap();
    match (way % 8, value) {
        (0, value) => *value = Value::Null,
        (1, value) => *value = other,
        (2, Value::Array(items)) => items.clear(),
        (3, Value::Array(items)) => items.extend(items.last().cloned()),
        (4, Value::Array(items)) => items.reverse(),
        (_, Value::Array(items)) => drop(items.pop()),
        (_, Value::Bool(truth)) => *truth = !*truth,
        (_, Value::String(text)) => text.clear(),
        (2, value) => *value = json!(0),
        (3, value) => *value = json!(number.to_bits()),
        (4, value) => *value = json!(number.to_bits() % 16),
        (_, value) => *value = json!(number),
    }
}

/// The JSON pointer of every value, containers included.
fn list_places(value: &Value, at: &str, places: &mut Vec<String>) {
    places.push(at.into());
    for (key, inner) in value.as_object().into_iter().flatten() {
        list_places(inner, &format!("{at}/{}", key.replace('~', "~0").replace('/', "~1")), places);
    }
    for (position, inner) in value.as_array().into_iter().flatten().enumerate() {
        list_places(inner, &format!("{at}/{position}"), places);
    }
}
