//! The elsewise side of `compare.py`, which writes the job to standard input and reads JSON back.

mod answers;
mod peak;
mod training;

use std::error::Error;
use std::path::PathBuf;

use elsewise::{Column, Roles, Settings, Table};
use serde::Deserialize;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
#[serde(tag = "job", rename_all = "lowercase")]
enum Job {
    Peak,
    Training(Task),
    Answers(Task),
}

#[derive(Deserialize)]
struct Task {
    /// Holds `training.f32`, `validation.f32` and `test.f32`: rows of evidence, actions and the outcome.
    folder: PathBuf,
    evidence: usize,
    actions: usize,
    settings: Settings,
}

impl Task {
    fn roles(&self) -> Roles {
        let mut roles = Roles::new("y", &[]);
        roles.actions = (0..self.actions).map(|column| format!("x{column}")).collect();
        roles
    }

    fn table(&self, part: &str) -> Result<Table> {
        let bytes = std::fs::read(self.folder.join(format!("{part}.f32")))?;
        let (cells, width) = (bytes.as_chunks::<4>().0, self.evidence + self.actions + 1);
        let column = |first: usize| {
            let values = cells.iter().skip(first).step_by(width);
            Column::Numbers(values.map(|&cell| f32::from_le_bytes(cell).into()).collect())
        };
        let Roles { actions, outcome, .. } = self.roles();
        let names = (0..self.evidence).map(|column| format!("o{column}")).chain(actions).chain([outcome]);
        Ok(Table::new(names.zip((0..width).map(column)))?)
    }
}

fn main() -> Result<()> {
    let result = match serde_json::from_reader(std::io::stdin())? {
        Job::Peak => serde_json::json!({ "flops": peak::flops() }),
        Job::Training(task) => training::measure(&task)?,
        Job::Answers(task) => answers::measure(&task)?,
    };
    println!("{result}");
    Ok(())
}
