//! `elsewise policy`: whom to treat, and what it will earn.

use clap::Args;
use elsewise::{Coupling, Model, Questions, Result};
use elsewise_io::Kind;

use super::assumption;
use crate::console::Console;
use crate::files::about;
use crate::flags::{GoalFlags, HorizonFlag, QuestionFlags, ReadFlags, Records, TargetingFlags};
use crate::stream::{FindingFlags, ModelAndTable, missing_from_a_record, whole};

#[derive(Args)]
pub struct Policy {
    #[command(flatten)]
    questions: QuestionFlags,
    #[command(flatten)]
    targeting: TargetingFlags,
    /// Judge a ranking made elsewhere: a column whose highest values are treated first
    #[arg(long, value_name = "COL", conflicts_with = "depth")]
    score: Option<String>,
    #[command(flatten)]
    horizon: HorizonFlag,
    #[command(flatten)]
    goal: GoalFlags,
    #[command(flatten)]
    output: FindingFlags,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    inputs: ModelAndTable,
}

impl Policy {
    pub fn run(self) -> Result<()> {
        let Self { inputs, console, reading, .. } = &self;
        let output = self.output.start(inputs.paths().into_iter().chain(&self.questions.queries))?;
        let (model, goal, targeting) =
            (self.horizon.apply(inputs.model(console)?)?, self.goal.goal(), self.targeting.targeting());
        let score = self.score.as_deref().map(|name| (name, Kind::Number));
        let (name, table) = whole(
            console.reading(|| reading.with_design(&inputs.table, &model, Records::IfThere, score))?,
            console,
        )?;
        let believe = if missing_from_a_record(&model, table.names()).is_none() {
            Model::abduct
        } else {
            Model::predict
        };
        let units =
            believe(&model, &table, &Coupling::default(), &console.estimating()?).map_err(about(name))?;
        let questions = match &self.questions.queries {
            Some(path) => {
                let id = model.roles().id.as_deref().filter(|id| table.column(id).is_ok());
                Questions::listed(whole(reading.queries(path, &model, id.unwrap_or("row"))?, console)?.1)
            }
            None => Questions::parse(&self.questions.set)?,
        };
        let policy = match &self.score {
            Some(score) => units.policy_by_score(&questions, &goal, targeting.budget, (&table, score))?,
            None => units.policy(&questions, &goal, &targeting)?,
        };
        console.notes(units.remarks());
        console.notes(&policy.notes());
        console.tell("assumed", assumption(&model));
        output.write(&policy, &policy.units, console)
    }
}
