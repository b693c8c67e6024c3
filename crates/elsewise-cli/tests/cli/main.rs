//! The program as users run it: files in, files and messages out.

mod calls;
mod decisions;
mod dialects;
#[cfg(unix)]
mod endings;
mod folder;
mod input;
mod limits;
mod model_file;
mod outcomes;
mod rewrite;
mod shops;
mod stored;
mod streaming;
