//! Flags that several commands share. The options of a question, a role or a fit are the library's own.

mod answers;
mod grouping;
mod options;
mod reading;
mod training;

pub use answers::{AnswerFlags, QueriesFlag, RecordsFlag};
pub use grouping::Grouping;
pub use options::{Asks, Options, WithoutNetworks, of};
pub use reading::{ReadFlags, Records};
pub use training::{OF_AN_ESTIMATE, TrainingTable, hiding};
