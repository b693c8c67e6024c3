//! The chance that an outcome is seen.

use serde::{Deserialize, Serialize};

use super::stack::Stack;
use crate::data::{Encoding, Rows};
use crate::learner::{Array, Arrays};

/// The two classes.
const LOST: usize = 0;
const SEEN: usize = 1;

/// The model of which outcomes were seen. Its classes are lost and seen.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Losses {
    pub(super) shares: [f64; 2],
    pub stack: Stack,
}

impl Losses {
    /// The chance that each row's outcome is seen, given its evidence and its action.
    pub(crate) fn chances_seen(&self, rows: &Rows, folds: &[Option<u8>]) -> Vec<f64> {
        let chances = self.stack.chances(&self.shares, rows, folds, &[]);
        chances.chunks_exact(self.shares.len()).map(|chances| chances[SEEN]).collect()
    }

    pub(super) fn share_lost(&self) -> f64 {
        self.shares[LOST]
    }

    pub(super) fn is_sound(&self, encoding: &Encoding, folds: usize) -> bool {
        self.stack.is_sound(self.shares.len(), encoding, folds)
    }
}

impl Arrays for Losses {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        self.stack.arrays(name, visit);
    }
}
