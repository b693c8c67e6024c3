//! The flags that declare a coupling.

use clap::Args;
use elsewise::Coupling;

#[derive(Args)]
#[command(next_help_heading = "Coupling (declared: one record per unit cannot identify it)")]
pub struct ShareFlags {
    /// The share of a unit's unexplained variance that follows it to every action [default: the model's]
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    shared: Option<f64>,
    /// The share that each event draws afresh [default: the model's]
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    noise: Option<f64>,
    /// The distance between actions, in training ranks, over which the rest fades [default: the model's]
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    reach: Option<f64>,
}

#[derive(Args)]
pub struct CouplingFlags {
    #[command(flatten)]
    shares: ShareFlags,
    /// At the action taken, ask about a new event rather than the one seen
    #[arg(long)]
    repeat: bool,
    /// Ask about the structural outcome, without the fresh noise of a record
    #[arg(long)]
    noise_free: bool,
}

impl ShareFlags {
    pub fn coupling(&self) -> Coupling {
        let mut coupling = Coupling::default();
        (coupling.shared, coupling.noise, coupling.reach) = (self.shared, self.noise, self.reach);
        coupling
    }
}

impl CouplingFlags {
    pub fn coupling(&self) -> Coupling {
        let mut coupling = self.shares.coupling();
        (coupling.repeat, coupling.noise_free) = (self.repeat, self.noise_free);
        coupling
    }
}

#[derive(Args)]
pub struct UnitFlags {
    #[command(flatten)]
    coupling: CouplingFlags,
    /// Rows with one id are one unit, and its answer uses all of them
    #[arg(long)]
    all_records: bool,
    /// Quantiles wide enough to hold whatever share, from nothing to everything, is carried from the record
    #[arg(long)]
    any_coupling: bool,
}

impl UnitFlags {
    pub fn coupling(&self) -> Coupling {
        let mut coupling = self.coupling.coupling();
        (coupling.all_records, coupling.any_coupling) = (self.all_records, self.any_coupling);
        coupling
    }
}
