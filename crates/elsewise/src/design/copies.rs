//! Under every design, an average counts each row as a unit.

use crate::diagnostic::{Check, CheckName};

/// Up to one row in this many may be a copy, which narrows an interval by a twentieth.
const FEW_COPIES: usize = 20;

pub(crate) fn check(copies: usize, rows: usize) -> Check {
    let fault = (FEW_COPIES * copies > rows).then(|| {
        format!(
            "{copies} of {rows} rows are identical copies of other rows, and an average that counted each as a unit would be \
             too sure: keep one of each, or give a record's copies one `id`"
        )
    });
    Check::of(CheckName::Copies, fault, "hardly any row is a copy of another")
}
