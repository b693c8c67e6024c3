//! What `elsewise bench` can be asked.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use crate::run::{Cell, Plan, Shard};
use crate::world::{Control, Family};

/// The subcommands of the benchmark.
#[derive(Debug, Subcommand)]
#[non_exhaustive]
pub enum Command {
    /// Check that the world is worth a run; exits 0 only if all four gates pass
    #[command(after_help = "Example:\n  elsewise bench preflight --seed 1")]
    Preflight(Preflight),
    /// Run every model on the public development seeds
    #[command(after_help = "Example:\n  elsewise bench develop out/trial --family few-terms --size small")]
    Develop(Develop),
    /// Fix the confirmatory protocol from a finished development run; draws no seed
    #[command(after_help = "Example:\n  elsewise bench freeze out/development --out out/confirmatory")]
    Freeze(Freeze),
    /// Derive the seeds of a frozen run from the commit that published its protocol
    #[command(
        after_help = "Example:\n  elsewise bench seal out/confirmatory --commit \"$(git rev-parse HEAD)\""
    )]
    Seal(Seal),
    /// Do the cells of a run that are not done yet; a frozen run must be sealed first
    #[command(after_help = "Example:\n  elsewise bench run out/confirmatory --shard 2/8")]
    Run(RunCells),
    /// Open the answers for the cells that are locked, and score them
    #[command(after_help = "Example:\n  elsewise bench score out/trial")]
    Score(ScoreCells),
    /// List the cells of a run, and how far each has come
    #[command(after_help = "Example:\n  elsewise bench cells out/trial")]
    Cells(Folder),
    /// Do a finished cell again; exits 0 only if its scores come out the same
    #[command(after_help = "Example:\n  elsewise bench rerun out/trial 1.main.unit")]
    Rerun(Rerun),
    /// Show a run's scores, controls and verdict
    #[command(after_help = "Example:\n  elsewise bench report out/trial --html out/trial.html")]
    Report(Report),
    /// Write the public tables of one world, for a model of your own
    #[command(after_help = "Example:\n  elsewise bench export out/trial --world 1 --out out/public")]
    Export(Export),
    /// Lock your model's draws for one world
    #[command(
        after_help = "Example:\n  elsewise bench submit out/trial --world 1 --name my-model --informed draws.f32"
    )]
    Submit(Submit),
    /// Show why a model that takes the outcome as an input is ineligible
    #[command(after_help = "Example:\n  elsewise bench shortcut")]
    Shortcut,
    /// Find how much the best possible coupling could gain over the rivals, in worlds of each rank
    Ceiling(super::ceiling::Arguments),
    /// Find how much of the bilinear model's gain is due to latent units, low rank and the Cauchy law
    Study(super::study::Arguments),
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(super) enum Scale {
    /// 50,000 training units: the benchmark proper
    Full,
    /// 2,000 training units, to try things out
    Small,
    /// One world with 200 training units, for tests
    Tiny,
}

impl Scale {
    pub fn plan(self) -> Plan {
        match self {
            Self::Full => Plan::full(),
            Self::Small => Plan::small(),
            Self::Tiny => Plan::tiny(),
        }
    }
}

#[derive(Debug, Args)]
pub struct Folder {
    /// The folder of the run
    #[arg(value_name = "RUN")]
    pub(super) path: PathBuf,
}

#[derive(Debug, Args)]
pub(super) struct Work {
    /// Jobs at once [default: OMP_NUM_THREADS, or the number of cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
    /// Print no progress
    #[arg(long)]
    pub quiet: bool,
}

#[derive(Debug, Args)]
pub(super) struct Part {
    /// Do only part I of N, counted from 1, as in a Slurm array
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Do only these cells, such as 3.main.unit
    #[arg(long = "cell", value_name = "CELL", value_delimiter = ',')]
    pub cells: Vec<Cell>,
    /// Lock the draws and leave them for `score`; at the full size they take 650 MB a cell
    #[arg(long)]
    pub lock_only: bool,
}

#[derive(Debug, Args)]
pub struct Preflight {
    /// The seeds of the worlds [default: the five development seeds]
    #[arg(long = "seed", value_name = "N", value_delimiter = ',')]
    pub(super) seeds: Vec<u64>,
    /// The kind of world. Naming one adds the fifth gate, winnability, which does not change the exit status
    #[arg(long)]
    pub(super) family: Option<Family>,
    /// How many units to use
    #[arg(long, default_value = "full")]
    pub(super) size: Scale,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    pub(super) work: Work,
}

#[derive(Debug, Args)]
pub struct Develop {
    #[command(flatten)]
    pub(super) folder: Folder,
    /// The kind of world, unless --plan names it. A run of `first` can be read, but not started
    #[arg(long)]
    pub(super) family: Option<Family>,
    /// The sizes and the budget
    #[arg(long, default_value = "full")]
    pub(super) size: Scale,
    /// A JSON file of sizes and budget instead; what it leaves out is as at the full size
    #[arg(long, value_name = "FILE", conflicts_with = "size")]
    pub(super) plan: Option<PathBuf>,
    /// Also run the negative controls, on this many of the first worlds
    #[arg(long, value_name = "N")]
    pub(super) control_worlds: Option<usize>,
    /// Write the protocol and do no cell
    #[arg(long)]
    pub(super) plan_only: bool,
    #[command(flatten)]
    pub(super) part: Part,
    #[command(flatten)]
    pub(super) work: Work,
}

#[derive(Debug, Args)]
pub struct Freeze {
    #[command(flatten)]
    pub(super) folder: Folder,
    /// The folder of the confirmatory run
    #[arg(long, value_name = "DIR")]
    pub(super) out: PathBuf,
    /// Run the negative controls on this many of the first worlds
    #[arg(long, value_name = "N", default_value_t = 3)]
    pub(super) control_worlds: usize,
}

#[derive(Debug, Args)]
pub struct Seal {
    #[command(flatten)]
    pub(super) folder: Folder,
    /// The full hash of the commit
    #[arg(long, value_name = "HASH")]
    pub(super) commit: String,
}

#[derive(Debug, Args)]
pub struct RunCells {
    #[command(flatten)]
    pub(super) folder: Folder,
    #[command(flatten)]
    pub(super) part: Part,
    #[command(flatten)]
    pub(super) work: Work,
}

#[derive(Debug, Args)]
pub struct ScoreCells {
    #[command(flatten)]
    pub(super) folder: Folder,
    #[command(flatten)]
    pub(super) work: Work,
}

#[derive(Debug, Args)]
pub struct Rerun {
    #[command(flatten)]
    pub(super) folder: Folder,
    /// The cell, such as 3.main.unit
    pub(super) cell: Cell,
    /// Threads to use [default: OMP_NUM_THREADS, or the number of cores]
    #[arg(long, value_name = "N")]
    pub(super) threads: Option<usize>,
}

#[derive(Debug, Args)]
pub struct Report {
    #[command(flatten)]
    pub(super) folder: Folder,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
    /// Also write a page
    #[arg(long, value_name = "FILE")]
    pub(super) html: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(super) struct Which {
    /// The world, counted from 1
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub world: usize,
    /// The main world, or a negative control
    #[arg(long, default_value = "main", value_enum)]
    pub control: Control,
}

#[derive(Debug, Args)]
pub struct Export {
    #[command(flatten)]
    pub(super) folder: Folder,
    #[command(flatten)]
    pub(super) which: Which,
    /// The folder for the tables and contract.json
    #[arg(long, value_name = "DIR")]
    pub(super) out: PathBuf,
    /// The kind of table
    #[arg(long, default_value = "csv", value_parser = ["csv", "parquet"])]
    pub(super) format: String,
}

#[derive(Debug, Args)]
pub struct Submit {
    #[command(flatten)]
    pub(super) folder: Folder,
    #[command(flatten)]
    pub(super) which: Which,
    /// Your model's name: small letters, digits and hyphens
    #[arg(long)]
    pub(super) name: String,
    /// Draws given each unit's whole record: little-endian 32-bit floats, by unit, then draw, then query
    #[arg(long, value_name = "FILE")]
    pub(super) informed: PathBuf,
    /// Draws given each unit's evidence alone
    #[arg(long, value_name = "FILE")]
    pub(super) blind: Option<PathBuf>,
    /// A file that stands for your model, to be locked with the draws
    #[arg(long, value_name = "FILE")]
    pub(super) model: Option<PathBuf>,
}
