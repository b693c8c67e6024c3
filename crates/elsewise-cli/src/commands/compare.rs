//! `elsewise compare`: models scored on the same held-out rows.

use std::path::PathBuf;

use clap::Args;
use elsewise::{Comparison, Confidence, Result, Settings};
use elsewise_report::comparison_html;

use crate::console::Console;
use crate::files::{Document, about, start_file};
use crate::flags::{OF_AN_ESTIMATE, ReadFlags, TrainingTable, hiding};

#[derive(Args)]
#[command(mut_args(hiding(OF_AN_ESTIMATE)))]
#[command(mut_arg("model", |model| model.hide(true).conflicts_with("models")))]
pub struct Compare {
    /// The models to compare. Each may have settings of its own: bilinear:event=gaussian [default: a broad set]
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    models: Vec<String>,
    /// The confidence level
    #[arg(long, value_name = "P", default_value_t = Confidence::default().level)]
    level: f64,
    /// Also write an HTML report
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    training: TrainingTable,
    #[command(flatten)]
    document: Document,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
}

impl Compare {
    pub fn run(mut self) -> Result<()> {
        self.models.extend(self.settings.model.take().map(|only| only.to_string()));
        let Self { training, console, settings, models, level, .. } = &self;
        Comparison::check(models, settings, *level)?;
        let document = self.document.start([&training.table])?;
        let report = self.report.as_ref().map(|path| start_file(path, [&training.table])).transpose()?;
        let (table, roles) = training.read(&[], &self.reading, console)?;
        let comparison = console
            .training(|runtime| elsewise::compare_at(&table, &roles, settings, models, *level, runtime));
        let comparison = comparison.map_err(about(format!("cannot compare on {}", training.name())))?;
        console.notes(&comparison.typed_notes);
        if let Some(report) = report {
            report.commit_with(comparison_html(&comparison, &roles).as_bytes())?;
        }
        document.write(&comparison)
    }
}
