//! The program as users run it: files in, files and messages out.

mod analyze;
mod calls;
mod decisions;
mod dialects;
#[cfg(unix)]
mod endings;
mod estimate;
mod folder;
mod input;
mod limits;
mod model_file;
mod outcomes;
mod rewrite;
mod shops;
mod spelling;
mod stored;
mod streaming;
mod studies;
