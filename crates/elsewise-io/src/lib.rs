//! Tables in and out, as people really have them, and files that are never half written.

mod atomic;

pub use atomic::{AtomicFile, write_file};
