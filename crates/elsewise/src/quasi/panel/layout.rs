//! A table as units, periods and the cells where they meet.

use std::collections::HashSet;
use std::ops::Range;

use super::periods::Periods;
use crate::data::cells;
use crate::error::{Result, refuse};
use crate::quasi::records::{Records, count_of, is_constant_in};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum State {
    Control,
    Treated,
    /// It has no controls, or it follows a treatment whose effect lasts.
    Unused,
}

/// The records of one unit in one period.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cell {
    pub period: u32,
    pub state: State,
    /// Periods since its treatment began. Before a unit's first they are negative, and other untreated cells have zero.
    pub since: i32,
    pub records: u32,
    pub action: f64,
    pub weight: f64,
    /// Their mean outcome.
    pub observed: f64,
    /// The same, adjusted for the evidence that differs among them, and over the scale.
    pub outcome: f64,
    /// One, unless units and periods multiply.
    pub scale: f64,
}

#[derive(Debug, Clone)]
pub(super) struct Unit {
    /// One of its records.
    pub record: usize,
    pub cluster: u32,
    /// In the order of their periods.
    pub cells: Range<usize>,
    /// How much it counts in what the controls teach.
    pub weight: f64,
    /// Its first period with a treatment.
    pub start: Option<u32>,
}

#[derive(Clone)]
pub(super) struct Panel {
    pub periods: Vec<String>,
    /// Those of a cluster come together.
    pub units: Vec<Unit>,
    pub cells: Vec<Cell>,
    /// Each record's cell.
    pub of_records: Vec<u32>,
    /// The action that is no treatment.
    pub control: f64,
}

impl Cell {
    pub(super) fn is_control(&self) -> bool {
        self.state == State::Control
    }

    pub(super) fn is_treated(&self) -> bool {
        self.state == State::Treated
    }

    /// The period in which a treated cell's treatment began.
    pub(super) fn start(&self) -> usize {
        self.period as usize - self.since as usize
    }
}

/// The records by cluster, unit and period.
fn in_order(ids: &[u32], clusters: &[u32], periods: &[u32]) -> Vec<u32> {
    let mut units = vec![(0, 0, 0); count_of(ids)];
    ids.iter()
        .zip(clusters)
        .for_each(|(&id, &cluster)| units[id as usize] = (cluster, id, units[id as usize].2 + 1));
    units.sort_unstable();
    let (mut places, mut next) = (vec![0; units.len()], 0);
    for (_, id, size) in units {
        places[id as usize] = next;
        next += size;
    }
    let mut order = vec![0; ids.len()];
    for (&id, record) in ids.iter().zip(0..) {
        order[places[id as usize]] = record;
        places[id as usize] += 1;
    }
    for own in order.chunk_by_mut(|&a, &b| ids[a as usize] == ids[b as usize]) {
        own.sort_unstable_by_key(|&record| (periods[record as usize], record));
    }
    order
}

/// The treated rows that have no outcome. They still tell when a treatment began.
#[derive(Default)]
struct Unseen {
    /// Each row's unit.
    ids: Vec<u32>,
    treated: HashSet<(u32, u32)>,
}

impl Unseen {
    fn new(records: &Records, id: &str, lost: &[(usize, u32)], control: f64) -> Result<Self> {
        if lost.is_empty() {
            return Ok(Self::default());
        }
        let ids = cells::name_codes(records.call.table, id)?;
        let actions = records.action.variable.read(records.call.table)?;
        let treated = lost.iter().filter(|(row, _)| !actions[*row].is_nan() && actions[*row] != control);
        Ok(Self { treated: treated.map(|&(row, period)| (ids[row], period)).collect(), ids })
    }

    /// For the unit of a row, which is treated in this period.
    fn began(&self, row: usize, period: u32) -> u32 {
        let is_treated =
            |earlier: &u32| self.ids.get(row).is_some_and(|&id| self.treated.contains(&(id, *earlier)));
        (0..period).rev().take_while(is_treated).last().unwrap_or(period)
    }
}

impl Panel {
    /// Every treated cell is still taken to have controls.
    pub(super) fn read(records: &Records, control: f64) -> Result<Self> {
        let (Some(id), Some(time)) = (&records.roles.id, &records.roles.time) else {
            refuse!("a panel needs its units as well as its `time`: name their column with `id`");
        };
        let Periods { names, of_records: periods, of_lost_rows } = Periods::read(records, time)?;
        let unseen = Unseen::new(records, id, &of_lost_rows, control)?;
        let ids = records.levels(id)?;
        let clusters = records.roles.cluster.as_ref().map_or(Ok(ids.clone()), |name| records.levels(name))?;
        if let Some(name) = &records.roles.cluster
            && !is_constant_in(&ids, &Vec::from_iter(clusters.iter().map(|&cluster| f64::from(cluster))))
        {
            refuse!(
                "in a panel each '{id}' must stay in one `cluster`, and '{name}' changes or is blank inside some"
            );
        }
        let mut panel = Self {
            periods: names,
            units: Vec::with_capacity(count_of(&ids)),
            cells: Vec::with_capacity(records.len()),
            of_records: vec![0; records.len()],
            control,
        };
        let order = in_order(&ids, &clusters, &periods);
        for own in order.chunk_by(|&a, &b| ids[a as usize] == ids[b as usize]) {
            let first = panel.cells.len();
            for together in own.chunk_by(|&a, &b| periods[a as usize] == periods[b as usize]) {
                panel.add_cell(records, together, periods[together[0] as usize])?;
            }
            let record = own[0] as usize;
            panel.add_unit(record, clusters[record], first, |period| {
                unseen.began(records.rows[record], period)
            });
        }
        Ok(panel)
    }

    fn add_cell(&mut self, records: &Records, together: &[u32], period: u32) -> Result<()> {
        let action = records.actions[together[0] as usize];
        let (mut weight, mut sum) = (0.0, 0.0);
        for record in together.iter().map(|&record| record as usize) {
            if records.actions[record] != action {
                refuse!(
                    "row {} has another '{}' than a row of the same `id` and `time`: in a panel a unit has one action in each \
                     period. To compare such rows, pass both columns to `within`",
                    records.call.table.row_number(records.rows[record]),
                    records.action.name()
                );
            }
            weight += records.weights[record];
            sum += records.weights[record] * records.outcomes[record];
            self.of_records[record] = self.cells.len() as u32;
        }
        let state = if action == self.control { State::Control } else { State::Treated };
        let (observed, records) = (sum / weight, together.len() as u32);
        self.cells.push(Cell {
            period,
            state,
            since: 0,
            records,
            action,
            weight,
            observed,
            outcome: observed,
            scale: 1.0,
        });
        Ok(())
    }

    /// Its cells are those from `first` on. `began_by` tells when a treatment began that is first seen in some period.
    fn add_unit(&mut self, record: usize, cluster: u32, first: usize, began_by: impl Fn(u32) -> u32) {
        let cells = &mut self.cells[first..];
        let start = cells.iter().find(|cell| cell.is_treated()).map(|cell| began_by(cell.period));
        let mut began = None;
        for cell in cells.iter_mut() {
            began = cell.is_treated().then(|| began.unwrap_or_else(|| began_by(cell.period)));
            let origin = began.or(start.filter(|&start| cell.period < start));
            cell.since = origin.map_or(0, |origin| cell.period as i32 - origin as i32);
        }
        let weight = cells.iter().map(|cell| cell.weight).sum::<f64>() / cells.len() as f64;
        self.units.push(Unit { record, cluster, cells: first..self.cells.len(), weight, start });
    }

    pub(super) fn cells_of(&self, unit: &Unit) -> &[Cell] {
        &self.cells[unit.cells.clone()]
    }

    /// The positions of a unit's cells in one state.
    pub(super) fn positions(
        &self,
        unit: &Unit,
        state: State,
    ) -> impl Iterator<Item = usize> + Clone + use<'_> {
        unit.cells.clone().filter(move |&at| self.cells[at].state == state)
    }

    pub(super) fn is_treated(&self, unit: &Unit) -> bool {
        unit.start.is_some() && self.cells_of(unit).iter().any(Cell::is_treated)
    }

    /// Each record's unit.
    pub(super) fn units_of_records(&self) -> Vec<u32> {
        let mut of_cells = vec![0; self.cells.len()];
        self.units.iter().zip(0..).for_each(|(unit, number)| of_cells[unit.cells.clone()].fill(number));
        self.of_records.iter().map(|&cell| of_cells[cell as usize]).collect()
    }

    /// The positions of each cluster's units.
    pub(super) fn clusters(&self) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        self.units.chunk_by(|a, b| a.cluster == b.cluster).map(move |units| {
            end += units.len();
            end - units.len()..end
        })
    }

    /// How many have a unit of some kind.
    pub(super) fn count_clusters(&self, is_taken: impl Fn(&Unit) -> bool) -> usize {
        self.clusters().filter(|units| self.units[units.clone()].iter().any(&is_taken)).count()
    }

    /// The last period that has a treated cell.
    pub(super) fn end(&self) -> u32 {
        self.cells.iter().filter(|cell| cell.is_treated()).map(|cell| cell.period).max().unwrap_or(0)
    }

    /// Whether any control cell follows a treated one.
    pub(super) fn has_a_pause(&self) -> bool {
        self.units.iter().any(|unit| self.after_a_treatment(unit).next().is_some())
    }

    /// The untreated cells that follow a treated one.
    pub(super) fn after_a_treatment(&self, unit: &Unit) -> impl Iterator<Item = usize> {
        let start = unit.start.unwrap_or(u32::MAX);
        self.positions(unit, State::Control).filter(move |&at| self.cells[at].period > start)
    }
}
