//! Answers on their way out, with the notes on all their chunks.

use std::path::{Path, PathBuf};

use elsewise::{Error, Notes, Result, Table};
use elsewise_io::TableWriter;

use crate::console::Console;
use crate::files::keep_inputs;

pub struct Answers {
    writer: TableWriter,
    notes: Notes,
}

impl Answers {
    pub fn create<'a>(out: &Path, inputs: impl IntoIterator<Item = &'a PathBuf> + Clone) -> Result<Self> {
        if inputs.clone().into_iter().filter(|input| *input == Path::new("-")).count() > 1 {
            return Err(Error::Input("only one input can come from standard input: name a file".into()));
        }
        keep_inputs(out, inputs)?;
        Ok(Self { writer: TableWriter::create(out)?, notes: Notes::default() })
    }

    pub fn write(&mut self, answers: &Table) -> Result<()> {
        self.notes.merge(answers.notes());
        self.writer.write(answers)
    }

    pub fn finish(self, console: &Console) -> Result<()> {
        self.writer.finish()?;
        console.notes(&self.notes);
        Ok(())
    }
}
