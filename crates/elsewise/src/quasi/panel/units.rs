//! What a panel knows of single units: their untreated paths, and their parts in the headline.

use super::fitted::Fitted;
use super::layout::State;
use crate::error::Result;
use crate::notes::{Note, NoteKind, Notes};
use crate::quasi::records::picked;
use crate::quasi::scored::{Scored, UnitPaths};

impl Fitted<'_> {
    pub(super) fn unit_paths(&self, is_given: bool) -> UnitPaths {
        let (records, panel) = (self.records, self.panel());
        let blank = vec![f64::NAN; records.call.table.rows()];
        let floor =
            if records.outcomes.iter().all(|&outcome| outcome >= 0.0) { 0.0 } else { f64::NEG_INFINITY };
        let mut paths = UnitPaths {
            action: records.action.clone(),
            control: panel.control,
            observed: blank.clone(),
            untreated: blank.clone(),
            spreads: blank,
            floor,
            notes: Notes::default(),
        };
        for (&row, at) in records.rows.iter().zip(panel.of_records.iter().map(|&at| at as usize)) {
            let cell = &panel.cells[at];
            paths.observed[row] = cell.observed;
            if cell.action == panel.control && (cell.is_control() || cell.since < 0) {
                (paths.untreated[row], paths.spreads[row]) = (cell.observed, 0.0);
            } else if cell.is_treated() && is_given {
                paths.untreated[row] = cell.observed - cell.scale * self.imputed.gaps[at];
                paths.spreads[row] = cell.scale * self.spreads[at];
            }
        }
        let text = "units have several rows in a period, so each answer is about the mean of those rows";
        paths
            .notes
            .extend((panel.cells.len() < records.len()).then(|| Note::new(NoteKind::Explanation, text)));
        paths
    }

    pub(super) fn scored(&self) -> Result<Scored> {
        let (records, panel) = (self.records, self.panel());
        let firsts = Vec::from_iter(panel.units.iter().map(|unit| unit.record));
        let amount = |at: usize| {
            let cell = &panel.cells[at];
            self.targets.share_in_first(at, cell) / cell.scale * self.targets.amount(cell)
        };
        let count = firsts.len() as f64;
        let weights = Vec::from_iter(panel.units.iter().map(|unit| panel.cells[unit.cells.start].weight));
        let for_a_weight_of_one = |parts: Vec<f64>| {
            parts.iter().zip(&weights).map(|(part, weight)| count * part / weight).collect()
        };
        Ok(Scored {
            rows: picked(&records.rows, &firsts),
            evidence: records.columns(&self.route.evidence.lasting, &firsts)?,
            clusters: panel.units.iter().map(|unit| unit.cluster).collect(),
            numerators: for_a_weight_of_one(self.route.parts_in_headline(&self.targets, &self.imputed.gaps)?),
            denominators: for_a_weight_of_one(
                panel
                    .units
                    .iter()
                    .map(|unit| panel.positions(unit, State::Treated).map(amount).sum())
                    .collect(),
            ),
            weights,
        })
    }
}
