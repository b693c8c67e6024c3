//! The first pass over a column: which readings fit its cells, with the first cell that speaks against each.

use super::spellings::Spellings;
use crate::cell::number::{self, Amount};
use crate::cell::{Cell, date, word};
use crate::layout::Place;
use crate::message::quoted;
use crate::options::{DateOrder, DecimalMark};

pub(super) const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];
pub(super) const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

/// So many of a column's labels are remembered as nothing but labels, which spares parsing each again.
const MOST_KNOWN_LABELS: usize = 16;

/// A cell to show in a message.
#[derive(Debug, Clone)]
pub(super) struct Example {
    pub place: Place,
    pub shown: String,
}

/// How many cells are of some sort, and the first of them.
#[derive(Debug, Default)]
pub(super) struct Tally {
    pub count: usize,
    pub first: Option<Example>,
}

impl Tally {
    fn add(&mut self, cell: Cell, place: Place) {
        self.count += 1;
        self.first.get_or_insert_with(|| Example { place, shown: quoted(&cell.text()) });
    }
}

/// How cells fare under two rival conventions: two decimal marks, or two orders of day and month.
#[derive(Debug, Default)]
pub(super) struct Rivals {
    /// Cells that at least one convention reads.
    pub read: usize,
    /// Cells that neither reads.
    pub strays: Tally,
    /// For each convention, a cell that it alone reads.
    pub only: [Tally; 2],
    /// Cells that both read, and differently.
    pub disputed: Tally,
}

impl Rivals {
    /// The readings under each convention. Once a cell has vouched for one, its rival is tried only where
    /// that one fails, which halves the work on ordinary files.
    fn read_with<T: Copy + PartialEq>(
        &mut self,
        cell: Cell,
        place: Place,
        read: impl Fn(usize) -> Option<T>,
    ) -> Option<T> {
        let vouched = (0..2).find(|&side| self.only[side].count > 0);
        let reading = vouched.and_then(&read).or_else(|| {
            let readings = [read(0), read(1)];
            match readings {
                [Some(one), Some(other)] if one == other => {}
                [Some(_), Some(_)] => self.disputed.add(cell, place),
                [Some(_), None] => self.only[0].add(cell, place),
                [None, Some(_)] => self.only[1].add(cell, place),
                [None, None] => self.strays.add(cell, place),
            }
            readings[0].or(readings[1])
        });
        self.read += usize::from(reading.is_some());
        reading
    }
}

#[derive(Debug, Default)]
pub(crate) struct Survey {
    /// Cells that are neither empty nor a word for a missing value.
    pub(super) filled: usize,
    pub(super) has_an_empty_cell: bool,
    pub(super) missing_words: Tally,
    pub(super) placeholders: Tally,
    pub(super) numbers: Rivals,
    /// Whether a comma is among the marks in dispute.
    pub(super) disputed_comma: bool,
    pub(super) has_a_comma: bool,
    pub(super) dates: Rivals,
    pub(super) doubtful_centuries: Tally,
    /// Words for false and for true.
    pub(super) truths: [usize; 2],
    /// Whether one of those is more than a letter, which could stand for anything.
    pub(super) truth_spelled_out: bool,
    /// Whether one of those is another word than true or false.
    pub(super) truth_respelled: bool,
    pub(super) spellings: Spellings,
    pub(super) errors: Tally,
    pub(super) infinite: Tally,
    pub(super) codes: Tally,
    /// Numbers that cannot be names: those with no unit, money and percentages.
    pub(super) plain: usize,
    pub(super) unit: Option<(String, Example)>,
    pub(super) other_units: Tally,
    known_labels: Vec<String>,
}

impl Survey {
    pub fn observe(&mut self, cell: Cell, place: Place, blanks: &[String]) {
        let amount = match cell {
            Cell::Empty => return self.has_an_empty_cell = true,
            Cell::Text(text) if self.known_labels.iter().any(|label| label == text) => {
                self.filled += 1;
                self.numbers.strays.count += 1;
                self.dates.strays.count += 1;
                return;
            }
            _ if cell.is_among(blanks) => return,
            Cell::Text(text) if word::is_missing(text) => return self.missing_words.add(cell, place),
            Cell::Text(text) => {
                if !text.ends_with(|last: char| last.is_ascii_digit()) && word::is_placeholder(text) {
                    return self.placeholders.add(cell, place);
                }
                if number::is_code(text) {
                    self.codes.add(cell, place);
                }
                let disputed = self.numbers.disputed.count;
                let amount = self.numbers.read_with(cell, place, |side| number::parse(text, MARKS[side]));
                self.disputed_comma |= self.numbers.disputed.count > disputed && text.contains(',');
                self.has_a_comma |= text.contains(',');
                amount
            }
            Cell::Number(value) => {
                self.numbers.read += 1;
                Some(Amount { value, unit: "" })
            }
        };
        self.filled += 1;
        match (amount, cell) {
            (None, Cell::Text(text)) => {
                let days = self.dates.read_with(cell, place, |side| date::parse(text, ORDERS[side]));
                if days.is_some_and(|days| date::has_doubtful_century(text, days)) {
                    self.doubtful_centuries.add(cell, place);
                }
                if word::is_an_error(text) {
                    self.errors.add(cell, place);
                }
                self.observe_word(text);
                self.spellings.observe(text, place);
                let has_room = days.is_none() && self.known_labels.len() < MOST_KNOWN_LABELS;
                if has_room
                    && !word::is_an_error(text)
                    && word::truth(text).is_none()
                    && !number::is_code(text)
                {
                    self.known_labels.push(text.into());
                }
            }
            (amount, _) => {
                self.dates.strays.add(cell, place);
                amount.into_iter().for_each(|amount| self.observe_amount(amount, cell, place));
            }
        }
    }

    fn observe_word(&mut self, text: &str) {
        if let Some(truth) = word::truth(text) {
            self.truths[usize::from(truth)] += 1;
            self.truth_spelled_out |= text.len() > 1;
            self.truth_respelled |= word::true_or_false(text).is_none();
        }
    }

    fn observe_amount(&mut self, Amount { value, unit }: Amount, cell: Cell, place: Place) {
        if value.is_infinite() {
            self.infinite.add(cell, place);
        }
        self.plain += usize::from(unit.is_empty() || number::is_money_or_percent(unit));
        match &self.unit {
            // Nothing is nothing in any unit.
            _ if value == 0.0 && unit.is_empty() => {}
            None => self.unit = Some((unit.into(), Example { place, shown: quoted(&cell.text()) })),
            // With AVX-512, glibc's memcmp stalls on the dangling pointer of an empty string.
            Some((first, _)) if first.is_empty() && unit.is_empty() => {}
            Some((first, _)) if first != unit => self.other_units.add(cell, place),
            Some(_) => {}
        }
    }
}
