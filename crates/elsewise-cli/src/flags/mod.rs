//! Groups of flags that several commands share, and what each means to the library.

mod answers;
mod coupling;
mod reading;
mod roles;
mod settings;

pub use answers::{AnswerFlags, QuestionFlags, RecordsFlag};
pub use coupling::{CouplingFlags, ShareFlags};
pub use reading::{ReadFlags, Records};
pub use roles::TrainingTable;
pub use settings::SettingFlags;
