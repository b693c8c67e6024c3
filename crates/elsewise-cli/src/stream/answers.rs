//! Answers on their way out, with a count of those outside the support.

use std::path::{Path, PathBuf};

use elsewise::{Column, Error, Result, Table};
use elsewise_io::TableWriter;

use crate::console::Console;
use crate::files::keep_inputs;

pub struct Answers {
    writer: TableWriter,
    rows: usize,
    unsupported: usize,
}

impl Answers {
    pub fn create<'a>(out: &Path, inputs: impl IntoIterator<Item = &'a PathBuf> + Clone) -> Result<Self> {
        if inputs.clone().into_iter().filter(|input| *input == Path::new("-")).count() > 1 {
            return Err(Error::Input("only one input can come from standard input: name a file".into()));
        }
        keep_inputs(out, inputs)?;
        Ok(Self { writer: TableWriter::create(out)?, rows: 0, unsupported: 0 })
    }

    pub fn write(&mut self, answers: &Table) -> Result<()> {
        if let Ok(Column::Flags(in_support)) = answers.column("in_support") {
            self.unsupported += in_support.iter().filter(|&&supported| !supported).count();
        }
        self.rows += answers.rows();
        self.writer.write(answers)
    }

    pub fn finish(self, console: &Console) -> Result<()> {
        self.writer.finish()?;
        if self.unsupported > 0 {
            console.note(&format!(
                "warning: {} of {} answers are outside the support (in_support is false): training saw few or \
                 no such units under that action, so these are extrapolations",
                self.unsupported, self.rows
            ));
        }
        Ok(())
    }
}
