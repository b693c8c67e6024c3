//! Which treated cells have something to be compared with.

use super::layout::{Cell, Panel, State};
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::Components;
use crate::quasi::records::Records;
use crate::table::listing;

impl Panel {
    /// Leaves out the treated cells that nothing can be compared with, and tells of them.
    pub(super) fn identify(&mut self, records: &Records, notes: &mut Notes) -> Result<()> {
        let mut joined = Components::new(self.periods.len());
        let mut controls = vec![0; self.periods.len()];
        let mut last_cluster = vec![None; self.periods.len()];
        let first_control =
            |cells: &[Cell]| cells.iter().find(|cell| cell.is_control()).map(|cell| cell.period);
        for unit in &self.units {
            let Some(first) = first_control(self.cells_of(unit)) else { continue };
            for period in self.positions(unit, State::Control).map(|at| self.cells[at].period) {
                joined.join(first, period);
                controls[period as usize] +=
                    usize::from(last_cluster[period as usize].replace(unit.cluster) != Some(unit.cluster));
            }
        }
        // A lone control's noise cannot be measured, so it serves only where no treated cell has more.
        let treated = self.cells.iter().filter(|cell| cell.is_treated());
        let needed = treated.map(|cell| controls[cell.period as usize]).max().unwrap_or(0).clamp(1, 2);
        let (mut without_a_past, mut without_controls) = (0, vec![0; self.periods.len()]);
        for unit in &self.units {
            let cells = &mut self.cells[unit.cells.clone()];
            let first = first_control(cells);
            for cell in cells.iter_mut().filter(|cell| cell.is_treated()) {
                let period = cell.period as usize;
                match first {
                    None => without_a_past += cell.records as usize,
                    Some(first)
                        if controls[period] >= needed && joined.root(first) == joined.root(cell.period) =>
                    {
                        continue;
                    }
                    Some(_) => without_controls[period] += cell.records as usize,
                }
                cell.state = State::Unused;
            }
        }
        self.tell_left_out(records, without_a_past, &without_controls, notes)
    }

    fn tell_left_out(
        &self,
        records: &Records,
        without_a_past: usize,
        without_controls: &[usize],
        notes: &mut Notes,
    ) -> Result<()> {
        let action = records.action.name();
        let lacking = without_controls.iter().zip(&self.periods).filter(|(rows, _)| **rows > 0);
        let lacking = Vec::from_iter(lacking.map(|(_, period)| period.clone()));
        if self.cells.iter().any(Cell::is_treated) {
            let why = "that are treated are left out, since their unit is never seen untreated";
            notes.add(Note::on_rows(NoteKind::RowsLeftOut, without_a_past, why));
            let why =
                format!("that are treated are left out for want of controls: those of {}", listing(&lacking));
            notes.add(Note::on_rows(NoteKind::RowsLeftOut, without_controls.iter().sum(), why));
            return Ok(());
        }
        if lacking.is_empty() {
            refuse!(
                "no unit that gets '{action}' has an untreated period, so there is no change to compare. The action must be \
                 the control before a unit's start, and not a mark of its group"
            );
        }
        refuse!(
            "no unit is untreated while others get '{action}', so its effect cannot be told from the calendar: a panel needs \
             units that start later, or never"
        )
    }
}
