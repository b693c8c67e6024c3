//! All that a sample's scores are regressed on.

use super::column::Column;
use super::pairs::Pairs;
use super::sample::{Sample, simes};
use super::shapes::Term;
use crate::data::Rows;
use crate::targeting::bins::Bins;

pub(in crate::targeting) struct Terms {
    pub terms: Vec<Term>,
    /// The terms of pairs are this share of those that were tried.
    pub share_of_pairs: f64,
    /// Against scores whose mean is the same along every column.
    pub p_value: f64,
}

impl Terms {
    pub(in crate::targeting) fn new(rows: &Rows, bins: &[Bins], sample: &Sample) -> Self {
        let columns =
            Vec::from_iter(bins.iter().enumerate().map(|(at, bins)| Column::new(rows, at, bins, sample)));
        let p_values = Vec::from_iter(columns.iter().map(|column| column.p_value(sample)));
        let mut order = Vec::from_iter(0..columns.len());
        order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
        let Pairs { mut terms, share } = Pairs::new(&columns, &order, sample);
        terms.extend(columns.into_iter().flat_map(|column| [column.smooth, column.step]));
        terms.retain(|term| !term.families.is_empty());
        Self { terms, share_of_pairs: share, p_value: simes(p_values) }
    }
}
