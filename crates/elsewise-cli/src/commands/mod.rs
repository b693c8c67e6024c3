//! The commands, each with an example.

mod analyze;
mod answer;
mod evaluate;
mod fit;
mod inspect;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use elsewise::Result;

use crate::flags::Records;

/// What each unit's outcome would have been under other actions, as a calibrated distribution
#[derive(Parser)]
#[command(name = "elsewise", bin_name = "elsewise", version, max_term_width = 120)]
#[command(
    after_help = "Example:\n  elsewise analyze shops.csv --outcome sales --action price --id shop --out shops"
)]
pub struct Program {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Fit, answer for every row, and write the model, the answers and a report
    #[command(after_help = "Example:\n  \
        elsewise analyze shops.csv --outcome sales --action price --id shop --set price=5,10 --out shops")]
    Analyze(analyze::Analyze),
    /// Fit a model to one record per unit
    #[command(after_help = "Example:\n  \
        elsewise fit shops.csv --outcome sales --action price --id shop --out shops.model")]
    Fit(fit::Fit),
    /// Answer from the evidence alone
    #[command(after_help = "Example:\n  elsewise predict shops.model shops.csv --set price=5:15:2.5")]
    Predict(answer::Answer),
    /// Answer given each unit's own action and outcome
    #[command(
        after_help = "Example:\n  elsewise whatif shops.model shops.csv --set price=-10%,+10% --shared 0.5"
    )]
    #[command(group(clap::ArgGroup::new("question").args(["set", "queries"]).required(true)))]
    Whatif(answer::Answer),
    /// Score a model on a table: NLL, CRPS and coverage
    #[command(after_help = "Example:\n  elsewise evaluate shops.model shops.csv --json")]
    Evaluate(evaluate::Evaluate),
    /// Describe a model file
    #[command(after_help = "Example:\n  elsewise inspect shops.model --json")]
    Inspect(inspect::Inspect),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "Example:\n  elsewise completions bash")]
    Completions {
        /// The shell to write for
        shell: Shell,
    },
}

impl Program {
    pub fn run(self) -> Result<()> {
        match self.command {
            Command::Analyze(command) => command.run(),
            Command::Fit(command) => command.run(),
            Command::Predict(command) => command.run(Records::Unused),
            Command::Whatif(command) => command.run(Records::Used),
            Command::Evaluate(command) => command.run(),
            Command::Inspect(command) => command.run(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "elsewise", &mut script);
                elsewise_io::write_standard_output(&script)
            }
        }
    }
}
