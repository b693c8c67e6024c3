//! What a column of Arrow values means. Parquet, Feather and Python's frames all come this way.

mod pandas;
mod value;

use arrow_schema::extension::{EXTENSION_TYPE_METADATA_KEY, EXTENSION_TYPE_NAME_KEY};
use arrow_schema::{DataType, Field};
use elsewise::{Note, NoteKind};

use self::pandas::{Ends, Frequency};
pub(crate) use self::pandas::{FrameDescription, RangeIndex};
pub(crate) use self::value::Decoder;
use crate::message::quoted;
use crate::options::{Kind, ReadOptions};

/// What a column's stored values stand for, where their Arrow type does not say.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Meaning {
    #[default]
    AsStored,
    /// A duration in the type of a time of day.
    Duration,
    /// Parquet's months, days and milliseconds.
    PackedInterval,
    Uuid,
    Period(Option<Frequency>),
    /// A pair of numbers, such as `pandas.cut` gives.
    Range(Ends),
}

/// What a table's own types say of a column.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Declared {
    pub is_categorical: bool,
    pub is_a_duration: bool,
    pub meaning: Meaning,
}

/// What a job asks of a column's values, beyond their type.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Asked {
    #[default]
    Anything,
    Numbers,
    /// Categories that a model knows, perhaps by their full spelling.
    KnownLabels,
    /// A duration as a count of its own unit.
    Ticks,
}

impl Declared {
    pub fn of(field: &Field) -> Self {
        let details = field.metadata().get(EXTENSION_TYPE_METADATA_KEY).map_or("", String::as_str);
        let meaning = match field.metadata().get(EXTENSION_TYPE_NAME_KEY).map(String::as_str) {
            Some("arrow.uuid") => Meaning::Uuid,
            Some("pandas.period") => Meaning::Period(Frequency::of(details)),
            Some("pandas.interval") => Ends::of(details).map(Meaning::Range).unwrap_or_default(),
            _ => Meaning::AsStored,
        };
        Self {
            is_categorical: matches!(field.data_type(), DataType::Dictionary(..)),
            is_a_duration: matches!(field.data_type(), DataType::Duration(_)),
            meaning,
        }
    }

    /// The kind that a column is read as, what is asked of its values, and any warning about that.
    pub fn settle(&self, name: &str, kind: Kind, options: &ReadOptions) -> (Kind, Asked, Option<Note>) {
        match kind {
            Kind::Infer if self.is_categorical => (Kind::Text, Asked::Anything, None),
            Kind::Number if self.is_a_duration && options.remembered_of(name).counts_ticks => {
                let text = format!(
                    "the model learnt the durations of column {} as counts of a file's own unit of time, so this \
                     table must have the same unit: fit it again, and they are read as days",
                    quoted(name)
                );
                (kind, Asked::Ticks, Some(Note::new(NoteKind::Cells, text)))
            }
            Kind::Number => (kind, Asked::Numbers, None),
            Kind::Category(_) => (kind, Asked::KnownLabels, None),
            _ => (kind, Asked::Anything, None),
        }
    }
}
