//! The commands, each with an example.

mod analyze;
mod answer;
mod assign;
mod best;
mod calibrate;
mod compare;
mod effect;
mod estimate;
mod evaluate;
mod explain;
mod findings;
mod fit;
mod inspect;
mod policy;
mod power;

use clap::{ArgGroup, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use elsewise::{Error, Result};

use self::findings::{CurveFlags, Finding};
use crate::files::Document;
use crate::flags::{Records, of};
use crate::stream::FindingFlags;

fn asks_a_question() -> ArgGroup {
    ArgGroup::new("question").args(["set", "queries"]).required(true)
}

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
    /// The average effects of a table's actions, in one step and with no model file
    #[command(after_help = "Example:\n  \
        elsewise estimate shops.csv --outcome sales --action price --id shop --by town --out averages.csv")]
    Estimate(Box<estimate::Estimate>),
    /// How large an experiment must be, from a table of past units
    #[command(after_help = "Example:\n  elsewise power shops.csv --outcome sales --id shop --effect 5%")]
    Power(Box<power::Power>),
    /// Fit, answer for every row, and write the model, the answers and a report
    #[command(after_help = "Example:\n  \
        elsewise analyze shops.csv --outcome sales --action price --id shop --set price=5,10 --out shops")]
    Analyze(Box<analyze::Analyze>),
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
    #[command(group(asks_a_question()))]
    Whatif(answer::Answer),
    /// Each unit's effect between two actions, and the average effect
    #[command(after_help = "Example:\n  \
        elsewise effect shops.model shops.csv --from price=10 --to price=25 --by town --out effects.csv")]
    Effect(effect::Effect),
    /// Whether an effect differs between units, along which columns, and what it is for each
    #[command(after_help = "Example:\n  \
        elsewise heterogeneity shops.model shops.csv --from price=10 --to price=25 --out cates.csv")]
    Heterogeneity(Finding<of::Heterogeneity, FindingFlags>),
    /// Choose each unit's next action from its evidence alone, and measure what that earns
    #[command(after_help = "Example:\n  \
        elsewise policy shops.model shops.csv --set price=10,25 --revenue price --save prices.policy")]
    Policy(policy::Policy),
    /// Give new units their actions by a saved policy
    #[command(after_help = "Example:\n  elsewise assign prices.policy shops.csv --out prices.csv")]
    Assign(assign::Assign),
    /// Each unit's best action among the candidates, in hindsight if the table has its outcome
    #[command(after_help = "Example:\n  \
        elsewise best shops.model shops.csv --set price=10:50:5 --revenue price")]
    #[command(group(asks_a_question()))]
    Best(best::Best),
    /// The average outcome if every unit got each action: the dose-response curve
    #[command(after_help = "Example:\n  elsewise curve shops.model shops.csv --set price=10:50:5")]
    Curve(Finding<of::Curve, CurveFlags>),
    /// How alike the groups of an average effect are, before its weights and after
    #[command(
        after_help = "Example:\n  elsewise balance shops.model shops.csv --from price=10 --to price=25 --out rows.csv"
    )]
    Balance(Finding<of::Balance, FindingFlags>),
    /// How strong a hidden confounder would have to be to explain an average effect away
    #[command(after_help = "Example:\n  \
        elsewise sensitivity shops.model shops.csv --from price=10 --to price=25 --benchmark size")]
    Sensitivity(Finding<of::Sensitivity, Document>),
    /// Estimate the coupling from units that were measured more than once
    #[command(after_help = "Example:\n  elsewise calibrate shops.model repeats.csv --out calibrated.model")]
    Calibrate(calibrate::Calibrate),
    /// Score a model on a table: NLL, CRPS and coverage
    #[command(after_help = "Example:\n  elsewise evaluate shops.model shops.csv --json")]
    Evaluate(evaluate::Evaluate),
    /// Compare models by cross-validation on a table
    #[command(after_help = "Example:\n  \
        elsewise compare shops.csv --outcome sales --action price --id shop --models direct,varying")]
    Compare(compare::Compare),
    /// Describe a model file
    #[command(after_help = "Example:\n  elsewise inspect shops.model --json")]
    Inspect(inspect::Inspect),
    /// Each unit's location, scale, intercept and slopes under a model
    #[command(after_help = "Example:\n  elsewise explain shops.model shops.csv")]
    Explain(explain::Explain),
    /// Benchmarks on simulated worlds whose truth is sealed
    #[command(subcommand, after_help = "Example:\n  elsewise bench preflight --json")]
    Bench(elsewise_bench::Command),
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
            Command::Estimate(command) => command.run(),
            Command::Power(command) => command.run(),
            Command::Analyze(command) => command.run(),
            Command::Fit(command) => command.run(),
            Command::Predict(command) => command.run(Records::Unused),
            Command::Whatif(command) => command.run(Records::Used),
            Command::Effect(command) => command.run(),
            Command::Heterogeneity(command) => command.run(),
            Command::Policy(command) => command.run(),
            Command::Assign(command) => command.run(),
            Command::Best(command) => command.run(),
            Command::Curve(command) => command.run(),
            Command::Balance(command) => command.run(),
            Command::Sensitivity(command) => command.run(),
            Command::Calibrate(command) => command.run(),
            Command::Evaluate(command) => command.run(),
            Command::Compare(command) => command.run(),
            Command::Inspect(command) => command.run(),
            Command::Explain(command) => command.run(),
            Command::Bench(command) => {
                let passed = elsewise_bench::run(command, &mut std::io::stdout())?;
                passed.then_some(()).ok_or_else(|| Error::Failed("a check did not pass".into()))
            }
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "elsewise", &mut script);
                elsewise_io::write_standard_output(&script)
            }
        }
    }
}
