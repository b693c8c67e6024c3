//! Columns of plain numbers. They have no spelling to survey, and are converted a batch at a time.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, downcast_integer_array};
use arrow_schema::DataType;
use elsewise::internal::Spelling;

use super::Declared;
use crate::options::{Kind, ReadOptions};

impl Declared {
    /// Whether values of this type are read as they are stored, provided that none is infinite.
    pub fn is_plain(&self, values: &DataType, name: &str, kind: &Kind, options: &ReadOptions) -> bool {
        let suits = match kind {
            Kind::Infer | Kind::Number => values.is_integer() || *values == DataType::Float64,
            Kind::Id | Kind::Text => values.is_integer(),
            Kind::Category(_) => false,
        };
        let is_respelled = !options.blanks.is_empty() || options.remembered_of(name) != Spelling::default();
        suits && *self == Self::default() && !is_respelled
    }
}

pub(crate) fn is_finite(array: &dyn Array) -> bool {
    let floats = array.as_primitive_opt::<Float64Type>();
    floats.is_none_or(|floats| !floats.values().iter().any(|value| value.is_infinite()))
}

/// Visits each value of an array of whole numbers. False if it has another type.
pub(crate) fn for_each_integer(array: &dyn Array, mut visit: impl FnMut(Option<i128>)) -> bool {
    downcast_integer_array!(array => array.iter().for_each(|value| visit(value.map(i128::from))), _ => return false);
    true
}

/// Adds each value, with NaN for a null. False if the array is not plain.
pub(crate) fn extend_numbers(numbers: &mut Vec<f64>, array: &dyn Array) -> bool {
    match array.as_primitive_opt::<Float64Type>() {
        // Adding zero makes -0 plain 0.
        Some(floats) => numbers.extend(
            floats.iter().map(|value| value.filter(|value| !value.is_nan()).unwrap_or(f64::NAN) + 0.0),
        ),
        None => downcast_integer_array!(
            array => numbers.extend(array.iter().map(|value| value.map_or(f64::NAN, |value| value as f64))),
            _ => return false
        ),
    }
    is_finite(array)
}
