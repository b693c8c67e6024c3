//! Simulated tables whose true answers are known.

use std::fmt::Display;

use sha2::{Digest, Sha256};

pub const ROLES: &str = "--outcome sales --action price --id shop";
/// For tests that are not about the quality of the answers.
pub const QUICK: &str = "--model direct --members 2 --width 4 --epochs 2";

/// A uniform number that depends only on its arguments.
pub fn uniform(what: &str, row: usize) -> f64 {
    let hash = Sha256::digest(format!("{what} {row}"));
    (f64::from(u32::from_le_bytes(*hash.first_chunk().unwrap())) + 0.5) / 2f64.powi(32)
}

pub fn normal(what: &str, row: usize) -> f64 {
    let angle = std::f64::consts::TAU * uniform(&format!("angle of {what}"), row);
    to_cents((-2.0 * uniform(what, row).ln()).sqrt() * angle.cos())
}

pub fn to_cents(value: f64) -> f64 {
    (100.0 * value).round() / 100.0 + 0.0
}

pub fn pick<T: Copy>(choices: &[T], what: &str, row: usize) -> T {
    choices[(uniform(what, row) * choices.len() as f64) as usize]
}

/// Rows of cells, the header first.
#[derive(Clone)]
pub struct Sheet(pub Vec<Vec<String>>);

impl Sheet {
    /// Adds a column, or replaces the one of that name.
    pub fn with<T: Display>(mut self, name: &str, cell: impl Fn(usize) -> T) -> Self {
        let at = self.position(name).unwrap_or(self.0[0].len());
        for (line, cells) in self.0.iter_mut().enumerate() {
            cells.resize(cells.len().max(at + 1), String::new());
            cells[at] = if line == 0 { name.into() } else { cell(line - 1).to_string() };
        }
        self
    }

    /// Replaces cells. The first row under the header is 1, as in messages.
    pub fn with_cells(mut self, name: &str, rows: &[usize], text: &str) -> Self {
        let at = self.position(name).unwrap();
        rows.iter().for_each(|&row| self.0[row][at] = text.into());
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        let at = self.position(name).unwrap();
        self.0.iter_mut().for_each(|cells| drop(cells.remove(at)));
        self
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.0[0].iter().position(|known| known == name)
    }

    pub fn joined(&self, delimiter: &str, cell: impl Fn(&str) -> String) -> String {
        let line =
            |cells: &Vec<String>| cells.iter().map(|text| cell(text)).collect::<Vec<_>>().join(delimiter);
        self.0.iter().map(|cells| line(cells) + "\n").collect()
    }

    pub fn csv(&self) -> String {
        self.joined(",", str::to_owned)
    }
}

pub fn size(row: usize) -> f64 {
    normal("size", row)
}

pub fn price(row: usize) -> f64 {
    pick(&[10.0, 25.0, 50.0], "price", row)
}

pub fn expected_sales(row: usize, price: f64) -> f64 {
    10.0 * size(row) - price
}

/// The noise has a standard deviation of 3.
pub fn sales(row: usize) -> f64 {
    to_cents(expected_sales(row, price(row)) + 3.0 * normal("noise", row))
}

pub fn shops(rows: usize) -> Sheet {
    Sheet(vec![Vec::new(); rows + 1])
        .with("shop", |row| format!("s{row}"))
        .with("size", size)
        .with("town", |row| pick(&["Zürich", "Bonn", "Le Havre"], "town", row))
        .with("price", price)
        .with("sales", sales)
}
