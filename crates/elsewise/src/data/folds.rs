//! The one place where rows are put into folds, and into the inner splits of a fold's training rows.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use super::{Dataset, Encoding, cells, copies};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::{Components, Key};
use crate::table::Column;

/// Up to this many rows with no id and the same evidence and action may be one unit, whatever their outcomes.
/// More are a cell of the design, and holding all of them out would hide the cell from a member.
const LARGEST_UNNAMED_UNIT: usize = 3;

/// A hash of the id in each of the given rows, or nothing if there are no ids.
pub(crate) fn unit_keys(ids: Option<&Column>, rows: &[usize]) -> Vec<Option<Key>> {
    keys(ids, rows, cells::canonical)
}

/// The same, as a model of format 2 knows them.
pub(crate) fn verbatim_keys(ids: Option<&Column>, rows: &[usize]) -> Vec<Option<Key>> {
    keys(ids, rows, cells::verbatim)
}

fn keys(ids: Option<&Column>, rows: &[usize], spell: fn(&str) -> Cow<str>) -> Vec<Option<Key>> {
    let key = |ids: &Column, row: usize| Some(Key(1).with_text(&spell(&ids.text(row)?)));
    match ids {
        None => Vec::new(),
        Some(ids @ Column::Labels(labels)) if labels.levels().len() < rows.len() => {
            let mut known = vec![None; labels.levels().len()];
            let of_row = |&row: &usize| {
                *known.get_mut(labels.codes()[row] as usize)?.get_or_insert_with(|| key(ids, row))
            };
            rows.iter().map(of_row).collect()
        }
        Some(ids) => rows.iter().map(|&row| key(ids, row)).collect(),
    }
}

pub(super) fn bits(value: f32) -> u64 {
    if value.is_nan() { u64::MAX } else { value.to_bits().into() }
}

/// A hash of an encoded row's id and evidence, or of its evidence and action if it has no id.
pub(crate) fn fingerprint(encoding: &Encoding, row: &[f32], unit: Option<Key>) -> Key {
    let action = if unit.is_some() { &[] } else { &row[encoding.first_action()..] };
    let values = row[..encoding.evidence.len()].iter().chain(action);
    values.map(|&value| bits(value)).fold(unit.unwrap_or(Key(0)), Key::with)
}

/// A hash of an encoded row's evidence alone. A row that is known by it gets one member whatever action is asked about.
pub(crate) fn evidence_print(encoding: &Encoding, row: &[f32]) -> Key {
    fingerprint(encoding, row, Some(Key(2)))
}

/// The rows that have no id, in groups with the same evidence.
fn look_alikes(data: &Dataset) -> Vec<(Key, u32)> {
    let unnamed = (0..data.len()).filter(|&row| data.unit(row).is_none());
    let mut rows =
        Vec::from_iter(unnamed.map(|row| (evidence_print(&data.encoding, data.rows.row(row)), row as u32)));
    rows.sort_unstable();
    rows
}

/// Tells apart the rows of one fingerprint, by their outcomes and then by their turns.
#[derive(Default)]
pub(crate) struct LookAlikes(HashMap<Key, u64>);

impl LookAlikes {
    pub(crate) fn key(&mut self, fingerprint: Key, outcome: f64) -> Key {
        let record = fingerprint.with((outcome + 0.0).to_bits());
        record.with(*self.0.entry(record).and_modify(|turn| *turn += 1).or_default())
    }
}

/// The fold of each training row, sorted by its fingerprint, or by its key among [`LookAlikes`] in several blocks.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct FoldIndex {
    pub fingerprints: Vec<u64>,
    pub folds: Vec<u8>,
}

impl FoldIndex {
    pub(crate) fn find(&self, fingerprint: Key) -> Option<u8> {
        self.fingerprints.binary_search(&fingerprint.0).ok().map(|position| self.folds[position])
    }
}

/// A partition of a dataset. Rows of one unit or cluster share a fold, and so do copies.
pub(crate) struct Folds {
    /// Each fold's rows, block after block, in an order that does not depend on the table's. None is empty.
    pub rows: Vec<Vec<u32>>,
    /// For each row, a number that it shares with the rows that it is never parted from.
    blocks: Vec<u32>,
    /// How many rows are copies of another that an average would take for a different unit.
    pub copies: usize,
}

impl Folds {
    /// Shuffles the blocks by their hashes and deals them out, so that at most `count` folds are even.
    /// If `stratified`, they are even in the first action's treatments too.
    pub(crate) fn new(data: &Dataset, count: usize, seed: u64, stratified: bool, notes: &mut Notes) -> Self {
        let shuffled = |row: usize| {
            (Key(seed).with(data.unit(row).unwrap_or_else(|| data.fingerprint(row)).0), row as u32)
        };
        let mut order: Vec<(Key, u32)> = (0..data.len()).map(shuffled).collect();
        order.sort_unstable();
        // For each rank in `order`, a hash to shuffle by. A cell's rows share theirs, so each gets one of its own.
        let mut places = Vec::with_capacity(order.len());
        for cell in order.chunk_by_mut(|a, b| a.0 == b.0) {
            let is_a_cell = cell.len() > LARGEST_UNNAMED_UNIT && data.unit(cell[0].1 as usize).is_none();
            if is_a_cell {
                // Dealt in the order of a file that is sorted by outcome, every fold would repeat a cell's mean.
                let mut alike = LookAlikes::default();
                cell.sort_by_cached_key(|&(key, row)| alike.key(key, data.outcomes[row as usize]));
            }
            places.extend(
                (0..).zip(cell).map(|(turn, (key, _))| if is_a_cell { key.with(turn) } else { *key }),
            );
        }
        let (blocks, copies) = blocks(data, &order, notes);

        let treatment = data.encoding.actions.first().filter(|action| stratified && action.discrete);
        let stratum = |block: u32| {
            treatment.map(|action| action.class(data.action(order[block as usize].1 as usize)[0]))
        };
        let mut dealt: Vec<u32> = order.iter().map(|&(_, row)| row).collect();
        dealt.sort_by_cached_key(|&row| (stratum(blocks[row as usize]), blocks[row as usize]));
        let mut rows = vec![Vec::new(); count];
        for (turn, block) in dealt.chunk_by(|&a, &b| blocks[a as usize] == blocks[b as usize]).enumerate() {
            rows[turn % count].extend(block);
        }
        rows.retain(|fold| !fold.is_empty());
        // Any first part of a fold is then a fair sample of it.
        let place = |&row: &u32| (places[blocks[row as usize] as usize], blocks[row as usize]);
        rows.iter_mut().for_each(|fold| fold.sort_by_cached_key(place));
        Self { rows, blocks, copies }
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// The same folds, cut to about `rows` rows in all.
    pub(crate) fn sample(&self, rows: usize) -> Self {
        let first = |fold: &Vec<u32>| fold[..fold.len().min(rows.div_ceil(self.len()))].to_vec();
        Self { rows: self.rows.iter().map(first).collect(), blocks: self.blocks.clone(), ..*self }
    }

    /// These folds' rows as a dataset of their own, with its folds.
    pub(crate) fn apart(&self, data: &Dataset) -> (Dataset, Self) {
        let taken = Vec::from_iter(self.rows.iter().flatten().map(|&row| row as usize));
        let mut next = 0..;
        let rows = self.rows.iter().map(|fold| next.by_ref().take(fold.len()).collect()).collect();
        (
            data.take(&taken),
            Self { rows, blocks: taken.iter().map(|&row| self.blocks[row]).collect(), ..*self },
        )
    }

    /// The folds of `wider`, which holds these folds' rows in order and then others. Each of those goes with its
    /// cluster or unit, or else by its hash.
    pub(crate) fn widened(&self, wider: &Dataset) -> Self {
        let mut known = self.rows.iter().enumerate().flat_map(|(fold, rows)| rows.iter().map(move |_| fold));
        let (mut rows, mut of_group) = (vec![Vec::new(); self.len()], HashMap::new());
        for row in 0..wider.len() {
            let group = wider.error_group(row);
            let of_its_group =
                || of_group.get(&group).copied().unwrap_or(group.with(0).0 as usize % self.len());
            let fold = known.next().unwrap_or_else(of_its_group);
            of_group.insert(group, fold);
            rows[fold].push(row as u32);
        }
        let block = |row: u32| (wider.error_group(row as usize).with(1).0 >> 32) as u32;
        rows.iter_mut().for_each(|fold| fold.sort_by_cached_key(|&row| block(row)));
        Self { rows, blocks: (0..wider.len() as u32).map(block).collect(), ..*self }
    }

    /// The rows of the folds that `is_taken`, one fold after another.
    pub(crate) fn rows_of(&self, is_taken: impl Fn(usize) -> bool) -> Vec<u32> {
        (0..self.len()).filter(|&fold| is_taken(fold)).flat_map(|fold| &self.rows[fold]).copied().collect()
    }

    /// Splits some folds' rows into those to train on and those to validate on, which are one block in
    /// `stride`, from block `offset` on. A single block must serve as both.
    pub(crate) fn inner_split(&self, rows: &[u32], stride: usize, offset: usize) -> [Vec<u32>; 2] {
        let blocks = || rows.chunk_by(|&a, &b| self.blocks[a as usize] == self.blocks[b as usize]);
        let stride = stride.min(blocks().count());
        if stride < 2 {
            return [rows.to_vec(), rows.to_vec()];
        }
        let mut parts = [Vec::new(), Vec::new()];
        for (turn, block) in blocks().enumerate() {
            parts[usize::from(turn % stride == offset % stride)].extend(block);
        }
        parts
    }

    /// The index by which a model recognises its training rows.
    pub(crate) fn index(&self, data: &Dataset) -> FoldIndex {
        let mut fold_of = vec![0; data.len()];
        for (fold, rows) in (0..).zip(&self.rows) {
            rows.iter().for_each(|&row| fold_of[row as usize] = fold);
        }
        let is_one_block = |rows: &[(Key, u32)]| {
            rows.iter().all(|one| self.blocks[one.1 as usize] == self.blocks[rows[0].1 as usize])
        };
        let mut known = Vec::new();
        let mut is_known = vec![false; data.len()];
        for alike in look_alikes(data).chunk_by(|a, b| a.0 == b.0).filter(|alike| is_one_block(alike)) {
            known.push(alike[0]);
            alike.iter().for_each(|&(_, row)| is_known[row as usize] = true);
        }
        let others = (0..data.len()).filter(|&row| !is_known[row]);
        let mut others = Vec::from_iter(others.map(|row| (data.fingerprint(row), row as u32)));
        others.sort_unstable();
        // A new unit may have a training row's evidence and treatment by chance, but hardly its dose.
        let has_a_dose = data.encoding.actions.iter().any(|action| !action.discrete);
        for cell in others.chunk_by_mut(|a, b| a.0 == b.0) {
            let is_distinct = has_a_dose || data.unit(cell[0].1 as usize).is_some();
            if !(is_distinct && is_one_block(cell)) {
                let mut alike = LookAlikes::default();
                cell.iter_mut().for_each(|(key, row)| *key = alike.key(*key, data.outcomes[*row as usize]));
            }
        }
        known.extend(others);
        known.sort_unstable();
        known.dedup_by_key(|one| one.0);
        let (fingerprints, folds) =
            known.into_iter().map(|(key, row)| (key.0, fold_of[row as usize])).unzip();
        FoldIndex { fingerprints, folds }
    }
}

/// Each row's block, as the rank in `order` of the block's first row, and the number of copies.
fn blocks(data: &Dataset, order: &[(Key, u32)], notes: &mut Notes) -> (Vec<u32>, usize) {
    let mut ranks = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&(_, row), rank)| ranks[row as usize] = rank);
    let mut blocks = Components::new(order.len());
    let mut join = |one: u32, other: u32| blocks.join(ranks[one as usize], ranks[other as usize]);
    // Rows of two clusters are two units however alike they look, and to join them would chain the clusters together.
    let cluster = |row: u32| data.clusters.get(row as usize).copied().flatten();
    let may_be_one = |one: u32, other: u32| cluster(one) == cluster(other);

    let mut repeats = 0;
    for alike in order.chunk_by(|a, b| a.0 == b.0) {
        let has_id = data.unit(alike[0].1 as usize).is_some();
        repeats += if has_id { alike.len() - 1 } else { 0 };
        if has_id || alike.len() <= LARGEST_UNNAMED_UNIT {
            let first = alike[0].1;
            alike
                .iter()
                .filter(|(_, row)| has_id || may_be_one(first, *row))
                .for_each(|&(_, row)| join(first, row));
        }
    }
    let few = |alike: &&[(Key, u32)]| alike.len() <= LARGEST_UNNAMED_UNIT;
    for alike in look_alikes(data).chunk_by(|a, b| a.0 == b.0).filter(few) {
        let first = alike[0].1;
        alike.iter().filter(|(_, row)| may_be_one(first, *row)).for_each(|&(_, row)| join(first, row));
    }
    let mut firsts = HashMap::new();
    for (cluster, row) in data.clusters.iter().zip(0..).filter(|(cluster, _)| cluster.is_some()) {
        join(*firsts.entry(cluster).or_insert(row), row);
    }
    let mut copied = 0;
    for copies::Copies { rows: set, is_sure } in copies::find(data) {
        set.iter().filter(|&&row| may_be_one(set[0], row)).for_each(|&row| join(set[0], row));
        let groups = BTreeSet::from_iter(set.iter().map(|&row| data.error_group(row as usize)));
        copied += if is_sure { groups.len() - 1 } else { 0 };
    }

    let repeated = "repeat an earlier row's id: each unit's rows stay in one fold";
    notes.add(Note::on_rows(NoteKind::Explanation, repeats, repeated));
    (ranks.into_iter().map(|rank| blocks.root(rank)).collect(), copied)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::tests::dataset;

    fn fold_of_each(folds: &Folds) -> Vec<usize> {
        let holder = |row: u32| folds.rows.iter().position(|fold| fold.contains(&row)).unwrap();
        (0..folds.blocks.len() as u32).map(holder).collect()
    }

    fn folds_of(data: &Dataset) -> Folds {
        Folds::new(data, 5, 0, true, &mut Notes::default())
    }

    #[test]
    fn units_and_clusters_are_never_parted_even_where_they_cross() {
        let mut data = dataset(240, |row| [row.sin(), row % 2.0, row.cos()]);
        data.units = (0..240).map(|row| Some(Key(row / 4))).collect();
        data.clusters = (0..240).map(|row| Some(Key(row / 6))).collect();
        let folds = folds_of(&data);
        assert!(fold_of_each(&folds).chunks(12).all(|linked| linked.iter().all(|&fold| fold == linked[0])));
        assert!(folds.rows.iter().all(|fold| fold.len() == 48));
        let [training, validation] = folds.inner_split(&folds.rows_of(|fold| fold != 0), 4, 1);
        assert_eq!((training.len(), validation.len()), (144, 48));
        assert!(validation.iter().all(|row| training.iter().all(|other| row / 12 != other / 12)));
    }

    #[test]
    fn rows_that_look_alike_do_not_chain_their_clusters_into_one_fold() {
        let mut data = dataset(90, |row| [row % 30.0, row % 2.0, row.cos()]);
        data.clusters = (0..90).map(|row| Some(Key(row / 30))).collect();
        assert_eq!(folds_of(&data).len(), 3);
    }

    #[test]
    fn copies_share_a_fold_however_many_there_are_and_whatever_their_ids() {
        let record = |row: f64| if row < 60.0 { (row / 30.0).floor() } else { row };
        let mut data = dataset(4000, |row| [record(row).sin(), record(row) % 2.0, record(row).cos()]);
        for units in [Vec::new(), (0..4000).map(|row| Some(Key(row))).collect()] {
            data.units = units;
            let folds = folds_of(&data);
            let (held, index) = (fold_of_each(&folds), folds.index(&data));
            assert!(held[..60].chunks(30).all(|copies| copies.iter().all(|&fold| fold == copies[0])));
            let print = |row: usize| match data.unit(row) {
                Some(_) => data.fingerprint(row),
                None => evidence_print(&data.encoding, data.rows.row(row)),
            };
            assert!((0..4000).all(|row| index.find(print(row)) == Some(held[row] as u8)));
        }
    }

    #[test]
    fn units_that_are_identical_by_chance_are_spread_evenly() {
        // Four cells and a 0/1 outcome, which is always 0 in two of them.
        let data = dataset(400, |row| [(row / 200.0).floor(), row % 2.0, f64::from(row % 6.0 == 0.0)]);
        let folds = folds_of(&data);
        let treated = |fold: &Vec<u32>| fold.iter().filter(|&&row| row % 2 == 1).count();
        assert!(folds.rows.iter().all(|fold| fold.len() == 80 && treated(fold) == 40));
        let (index, held, mut alike) = (folds.index(&data), fold_of_each(&folds), LookAlikes::default());
        for (row, &fold) in held.iter().enumerate() {
            assert_eq!(index.find(data.fingerprint(row)), None);
            assert_eq!(index.find(alike.key(data.fingerprint(row), data.outcomes[row])), Some(fold as u8));
        }
    }
}
