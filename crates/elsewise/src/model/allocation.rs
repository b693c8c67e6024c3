//! Training allocates nothing once it has started, as seen by an allocator that counts.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::{Arc, Mutex};

use crate::numeric::Key;
use crate::runtime::Runtime;
use crate::settings::{Roles, Settings};
use crate::table::{Column, Table};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: both calls go to the system's allocator unchanged. Growing and zeroing go through `alloc`.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Progress is reported from the training thread after each round of steps and validation.
#[test]
fn a_round_of_training_allocates_nothing() {
    let mut stream = Key(1).stream();
    let mut column =
        |name| (name, Column::Numbers((0..80).map(|_| (4.0 * stream.normal()).round()).collect()));
    let table = Table::new(["evidence", "dose", "outcome"].map(&mut column)).unwrap();
    for settings in [
        r#""model": "bilinear""#,
        r#""model": "additive", "event": "laplace", "epochs": 36"#,
        r#""model": "direct", "inputs": "rich", "event": "student-t", "outcome_type": "count""#,
        r#""model": "nonlinear", "abduction": "mixture", "event": "mixture", "samples": 2"#,
        r#""model": "unit""#,
    ] {
        let mut settings: Settings = serde_json::from_str(&format!("{{{settings}}}")).unwrap();
        (settings.members, settings.epochs) = (Some(1), settings.epochs.or(Some(60)));
        let reports = Arc::new(Mutex::new(Vec::with_capacity(1000)));
        let heard = reports.clone();
        let runtime = Runtime::new(Some(1))
            .unwrap()
            .with_progress(move |progress| heard.lock().unwrap().push((progress, ALLOCATIONS.get())));
        super::fit(&table, &Roles::new("outcome", &["dose"]), &settings, &runtime).unwrap();

        let reports = reports.lock().unwrap();
        // The first report with a new count tells of the network that ended, and the next one is set up after it.
        let rounds: Vec<_> = (reports.windows(3))
            .filter(|three| three[0].0.finished == three[2].0.finished && three[1].0.epoch < three[2].0.epoch)
            .map(|three| (three[1].1, three[2].1))
            .collect();
        assert!(rounds.len() >= 4 && rounds[0].0 > 0, "{settings:?}: {reports:?}");
        assert!(rounds.iter().all(|(before, after)| before == after), "{settings:?}: {rounds:?}");
    }
}
