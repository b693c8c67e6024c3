//! Groups of flags that several commands share, and what each means to the library.

mod answers;
mod averages;
mod coupling;
mod goal;
mod reading;
mod roles;
mod settings;

pub use answers::{AnswerFlags, QuestionFlags, RecordsFlag};
pub use averages::{AmongFlag, AverageFlags, EndFlags, Grouping, HorizonFlag};
pub use coupling::{CouplingFlags, ShareFlags, UnitFlags};
pub use goal::{GoalFlags, TargetingFlags};
pub use reading::{ReadFlags, Records};
pub use roles::{TrainingTable, names_in};
pub use settings::SettingFlags;
