//! The one layer under every front end: a [`Request`] of some [`Command`] in, and a [`Response`] out.
//!
//! An option is a field of the request, and a command is a row of the options that it takes. The command line makes
//! its flags of those, and other languages send them as JSON.

// A field's comment is the help of its option.
#![allow(missing_docs)]

mod averages;
mod command;
mod goal;
mod parts;
mod request;
mod respond;
mod response;
mod studies;
mod wording;

pub use averages::Averages;
pub use command::Command;
pub use parts::OverParts;
pub use request::Request;
pub use respond::Subject;
pub use response::Response;
pub use wording::{Wording, WordingOptions};
