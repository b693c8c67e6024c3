//! `elsewise calibrate`: the coupling, from units that were measured more than once.

use std::path::PathBuf;

use clap::Args;
use elsewise::{Calibration, Result};

use crate::console::Console;
use crate::files::{about, print, rendered, start_file};
use crate::flags::{ReadFlags, Records};
use crate::stream::ModelAndTable;

#[derive(Args)]
#[command(mut_arg("table", |table| table.value_name("REPEATS").help("One row for each measurement, with ids repeated")))]
pub struct Calibrate {
    /// The model file to write, which may be the one read
    #[arg(long, short, value_name = "MODEL")]
    out: PathBuf,
    /// The confidence level
    #[arg(long, value_name = "P", default_value_t = Calibration::USUAL_LEVEL)]
    level: f64,
    /// Print JSON, not text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    inputs: ModelAndTable,
}

impl Calibrate {
    pub fn run(self) -> Result<()> {
        let Self { inputs, console, .. } = &self;
        let (file, model) = (start_file(&self.out, [&inputs.table])?, inputs.model(console)?);
        let (name, repeats) = inputs.whole_table(&model, Records::Used, &self.reading, console)?;
        let (model, calibration) =
            model.calibrate_at(&repeats, self.level, &console.estimating()?).map_err(about(name))?;
        file.commit_with(&model.to_bytes()?)?;
        console.notes(&calibration.typed_notes);
        console.tell("coupling", model.summary().coupling);
        console.tell("wrote", self.out.display());
        print(rendered(&calibration, self.json)?)
    }
}
