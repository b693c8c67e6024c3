//! What a column of Arrow values means. Parquet, Feather and Python's frames all come this way.

mod pandas;
pub(crate) mod plain;
mod value;

use arrow_schema::extension::{EXTENSION_TYPE_METADATA_KEY, EXTENSION_TYPE_NAME_KEY};
use arrow_schema::{DataType, Field, TimeUnit};
use elsewise::internal::Ticks;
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
    /// A 128-bit whole number, which Polars stores as bytes.
    WideInteger,
    Period(Option<Frequency>),
    /// A pair of numbers, such as `pandas.cut` gives.
    Range(Ends),
}

/// What a table's own types say of a column.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Declared {
    pub is_categorical: bool,
    /// The unit of a duration.
    pub tick: Option<TimeUnit>,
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
    /// A duration or a period as a count of its own unit.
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
            tick: if let DataType::Duration(unit) = field.data_type() { Some(*unit) } else { None },
            meaning,
        }
    }

    /// The kind that a column is read as, what is asked of its values, and any warning about that.
    pub fn settle(&self, name: &str, kind: Kind, options: &ReadOptions) -> (Kind, Asked, Option<Note>) {
        match kind {
            Kind::Infer if self.is_categorical => (Kind::Text, Asked::Anything, None),
            Kind::Number => {
                let (asked, warning) = self.as_numbers(&quoted(name), options.remembered_of(name).ticks);
                (kind, asked, warning.map(|text| Note::new(NoteKind::Cells, text)))
            }
            Kind::Category(_) => (kind, Asked::KnownLabels, None),
            _ => (kind, Asked::Anything, None),
        }
    }

    fn as_numbers(&self, name: &str, ticks: Option<Ticks>) -> (Asked, Option<String>) {
        match (ticks, self.tick) {
            (Some(Ticks::Surely), Some(_)) => (
                Asked::Ticks,
                Some(format!(
                    "the model learnt the durations of column {name} as counts of a file's own unit of time, so \
                     this table must have the same unit: fit it again, and they are read as days"
                )),
            ),
            // In finer units, counts that small would be a tenth of a second at most.
            (Some(Ticks::Perhaps), Some(TimeUnit::Second | TimeUnit::Millisecond)) => (
                Asked::Numbers,
                Some(format!(
                    "the durations of column {name} are read as days, but if the model was fitted on a Parquet \
                     file, it learnt them as counts of that file's unit of time: then fit it again"
                )),
            ),
            (Some(Ticks::Surely), None) if matches!(self.meaning, Meaning::Period(_)) => (Asked::Ticks, None),
            _ => (Asked::Numbers, None),
        }
    }
}
