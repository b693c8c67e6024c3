//! The stated limits of a table. Each is above what people bring, and cheap to refuse.

use std::fs;

use elsewise::{Error, Result};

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

/// The bytes of memory to be had, where the system tells: the least of the machine's, the container's and the process's.
fn available_memory() -> Option<u64> {
    let machine = fs::read_to_string("/proc/meminfo").ok().and_then(|info| {
        let line = info.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
        line.split_whitespace().next()?.parse::<u64>().ok()?.checked_mul(1024)
    });
    let container =
        fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|max| max.trim().parse().ok());
    #[cfg(target_os = "linux")]
    let container =
        container.into_iter().chain(rustix::process::getrlimit(rustix::process::Resource::As).current);
    machine.into_iter().chain(container).min()
}
