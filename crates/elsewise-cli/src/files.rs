//! Model files, and results that are a document rather than a table.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use elsewise::internal::Response;
use elsewise::{Error, Model, Notes, Result, SavedPolicy, StudyModel};
use elsewise_io::{AtomicFile, write_standard_output};
use serde::Serialize;

use crate::console::{printable, with_flags};

/// Puts what was being worked on before the message of a refusal.
pub fn about(subject: impl Display) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Input(message) => Error::Input(format!("{subject}: {message}")),
        other => other,
    }
}

/// What a model file holds.
pub enum Stored {
    Units(Model),
    Study(Box<StudyModel>),
}

pub fn read_model(path: &Path) -> Result<Stored> {
    let unreadable =
        |cause| Error::Input(format!("cannot read it ({cause}): give a file written by `elsewise fit`"));
    let opened = |bytes: Vec<u8>| match StudyModel::from_bytes(&bytes)? {
        Some(study) => Ok(Stored::Study(Box::new(study))),
        None => Model::from_bytes(&bytes).map(Stored::Units),
    };
    model_bytes(path).map_err(unreadable).and_then(opened).map_err(about(path.display()))
}

pub fn read_policy(path: &Path) -> Result<SavedPolicy> {
    let unreadable = |cause| {
        Error::Input(format!("cannot read it ({cause}): give a file written by `elsewise policy --save`"))
    };
    let bytes = model_bytes(path).map_err(unreadable);
    bytes.and_then(|bytes| SavedPolicy::from_bytes(&bytes)).map_err(about(path.display()))
}

/// A file whose start already rules it out, such as a huge table in the model's place, is read no further.
fn model_bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    const START: u64 = 9;
    const PLAUSIBLE_HEADER: u64 = 1 << 28;
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    (&mut file).take(START).read_to_end(&mut bytes)?;
    if bytes.first_chunk().is_some_and(|&header_length| u64::from_le_bytes(header_length) < PLAUSIBLE_HEADER)
    {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// Refuses an output that would replace one of the command's inputs, or become a part of a folder among them.
pub fn keep_inputs<'a>(out: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let inputs = Vec::from_iter(inputs);
    let home = std::path::absolute(out).ok().and_then(|out| fs::canonicalize(out.parent()?).ok());
    let holds_it = |input: &Path| {
        fs::canonicalize(input).is_ok_and(|input| home.as_ref().is_some_and(|home| home.starts_with(input)))
    };
    if let Some(folder) = inputs.iter().find(|input| holds_it(input)).filter(|_| out != Path::new("-")) {
        let (out, folder) = (out.display(), folder.display());
        return Err(Error::Input(format!(
            "{out} would become a part of the table in {folder}: write it outside that folder"
        )));
    }
    // Another output of the same command may not exist yet.
    let is_named_alike = |other: &&PathBuf| std::path::absolute(other).ok() == std::path::absolute(out).ok();
    if out != Path::new("-") && !out.exists() && inputs.iter().any(is_named_alike) {
        return Err(Error::Input(format!(
            "{} is named for two files: choose another name for one",
            out.display()
        )));
    }
    let Some(target) = fs::canonicalize(out).ok().filter(|target| target.is_file()) else { return Ok(()) };
    let resolved = |input: &Path| {
        fs::canonicalize(if input == Path::new("-") { Path::new("/dev/stdin") } else { input })
    };
    match inputs.into_iter().find(|input| resolved(input).is_ok_and(|input| input == target)) {
        Some(input) => Err(Error::Input(format!(
            "writing {} would replace the input {}: choose another name",
            out.display(),
            input.display()
        ))),
        None => Ok(()),
    }
}

/// Starts an output file before the long work, so that a wrong path is told at once.
pub fn start_file<'a>(out: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<AtomicFile> {
    if out == Path::new("-") {
        return Err(Error::Input("this result cannot go to standard output: name a file".into()));
    }
    keep_inputs(out, inputs)?;
    AtomicFile::create(out)
}

pub fn print(text: impl Display) -> Result<()> {
    write_standard_output(format!("{}\n", printable(text.to_string().trim_end())).as_bytes())
}

/// Where a result goes that people read as text and scripts as JSON.
#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Document {
    /// Write JSON, not text
    #[arg(long)]
    json: bool,
    /// Write to this file, not to standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Document {
    pub fn start<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<OpenDocument> {
        let path = self.out.as_ref().filter(|path| *path != Path::new("-"));
        Ok(OpenDocument { json: self.json, file: path.map(|path| start_file(path, inputs)).transpose()? })
    }
}

pub struct OpenDocument {
    json: bool,
    file: Option<AtomicFile>,
}

impl OpenDocument {
    pub fn write(self, result: &(impl Display + Serialize)) -> Result<()> {
        self.show(&Response::new(result, Notes::default())?)
    }

    pub fn show(self, response: &Response) -> Result<()> {
        let text = shown(response, self.json);
        match self.file {
            Some(file) => file.commit_with(format!("{text}\n").as_bytes()),
            None => print(text),
        }
    }
}

pub fn rendered(result: &(impl Display + Serialize), as_json: bool) -> Result<String> {
    Ok(shown(&Response::new(result, Notes::default())?, as_json))
}

pub fn shown(response: &Response, as_json: bool) -> String {
    if as_json { response.json.clone() } else { with_flags(&response.text) }
}
