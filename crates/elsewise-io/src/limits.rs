//! The stated limits of a table. Each is above what people bring, and cheap to refuse.

use elsewise::{Error, Result};
use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::message::{counted, refuse};

pub(crate) const MIB: usize = 1 << 20;
/// More than a spreadsheet holds.
pub(crate) const COLUMNS: usize = 20_000;
pub(crate) const CELL_BYTES: usize = MIB;
pub(crate) const ROW_BYTES: usize = 16 * MIB;
/// Real tables pack 3 to 30 times, and the sparsest about 200 times.
const UNPACKED_RATIO: u64 = 250;
/// Anything may unpack to this size, whatever the ratio.
const UNPACKED_FLOOR: u64 = 128 * MIB as u64;

/// The most that so many packed bytes may unpack to.
pub(crate) fn unpacked_allowance(packed: u64) -> u64 {
    packed.saturating_mul(UNPACKED_RATIO).max(UNPACKED_FLOOR)
}

pub(crate) fn check_unpacked(unpacked: u64, packed: u64) -> Result<()> {
    if unpacked > unpacked_allowance(packed) {
        refuse!(
            "it unpacks to more than {} MiB and {UNPACKED_RATIO} times its size, which is the limit: \
             if it is a real table, give it as plain CSV",
            UNPACKED_FLOOR / MIB as u64
        );
    }
    Ok(())
}

pub(crate) fn check_columns(columns: usize) -> Result<()> {
    if columns > COLUMNS {
        refuse!(
            "it has more than {COLUMNS} columns, which is the limit: leave out those that are not needed"
        );
    }
    Ok(())
}

/// The memory that a table needs.
pub(crate) struct Room {
    pub rows: u64,
    pub columns: usize,
    pub bytes_a_row: usize,
}

impl Room {
    pub fn check(&self) -> Result<()> {
        const WORTH_ASKING: u64 = 64 * MIB as u64;
        let bytes = self.bytes();
        let fits = bytes < WORTH_ASKING || available_memory().is_none_or(|available| bytes <= available);
        if fits { Ok(()) } else { Err(self.refusal()) }
    }

    pub fn refusal(&self) -> Error {
        Error::Input(format!(
            "{} rows of {} need at least {} MB, which is more memory than there is: \
             use a sample of the rows, or fewer columns",
            self.rows,
            counted(self.columns, "column"),
            self.bytes() / 1_000_000
        ))
    }

    fn bytes(&self) -> u64 {
        self.rows.saturating_mul(self.bytes_a_row as u64)
    }
}

/// The bytes of memory to be had, where the system tells: the machine's, or less in a container or a batch job.
fn available_memory() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let own_id = sysinfo::get_current_pid().ok()?;
    let no_details = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own_id]), false, no_details);
    let group = system.process(own_id).and_then(Process::cgroup_limits);
    // A group's `free_memory` counts cached files as used, the table itself among them.
    let in_group = group.map(|group| group.total_memory.saturating_sub(group.rss));
    // Zero means that the system did not tell.
    let in_machine = Some(system.available_memory()).filter(|&bytes| bytes > 0);
    in_machine.into_iter().chain(in_group).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_refused_only_if_it_is_larger_than_the_memory() {
        let room = |rows| Room { rows, columns: 1, bytes_a_row: MIB };
        room(65).check().unwrap();
        assert!(room(1 << 30).check().unwrap_err().to_string().contains("more memory than there is"));
    }
}
