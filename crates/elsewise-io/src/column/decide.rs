//! Settles how each column is read, from the survey of all of them. A guess is said; a toss-up is refused.

use elsewise::internal::{Convention, Notation, Spelling, Spellings};
use elsewise::{Note, NoteKind, Notes, Result};

use super::Levels;
use super::binary::two_labels;
use super::survey::{Example, MARKS, ORDERS, Rivals, Survey};
use crate::cell::word;
use crate::message::guess;
use crate::message::{counted, quoted, refuse};
use crate::options::{DateOrder, DecimalMark, Kind, ReadOptions};

const DECIMALS: [Convention; 2] = [Convention::DecimalPoint, Convention::DecimalComma];
const DAYS: [Convention; 2] = [Convention::DayFirst, Convention::MonthFirst];

/// How the cells of a column become values.
#[derive(Debug, Clone)]
pub(crate) enum Reading {
    Numbers(DecimalMark),
    Dates(DateOrder),
    /// True and false as 1 and 0.
    Indicator,
    /// Two words as 0 and 1.
    Binary([String; 2]),
    Labels(Levels),
    /// As written. Only an id is kept even where it is one of the caller's words for a blank.
    Verbatim {
        is_id: bool,
    },
}

/// What a file says of its conventions, apart from the columns that are read.
pub(crate) struct Hints {
    /// Whether `1.234` needs no second thought, as it does in files from lands of the decimal comma.
    pub point_is_usual: bool,
    /// Whether the format has a blank of its own, so that a word such as `NA` may be a category.
    pub has_nulls: bool,
    /// The first rows of every column, if the file may come from such a land.
    pub other_columns: Vec<Survey>,
}

/// A choice between two conventions, and the words to put it to the user.
struct Dispute {
    flags: [&'static str; 2],
    /// What the caller said.
    told: Option<usize>,
    /// What all the columns that leave no doubt agree on.
    shown_elsewhere: Option<usize>,
    conventions: [Convention; 2],
    /// Whether those columns are written as they were in training, so that the others presumably are too.
    is_as_remembered: bool,
}

struct Judge<'a> {
    marks: Dispute,
    orders: Dispute,
    hints: &'a Hints,
    notes: &'a mut Notes,
    /// Guesses, each with the columns that it was made for.
    guesses: Vec<(String, Vec<String>)>,
    /// Of the column in hand: what training showed, and what this table does.
    remembered: Spelling,
    found: Spelling,
}

pub(crate) fn decide(
    columns: Vec<(&str, Kind, &Survey)>,
    options: &ReadOptions,
    hints: &Hints,
    notes: &mut Notes,
) -> Result<(Vec<Reading>, Spellings)> {
    let remembered = Vec::from_iter(columns.iter().map(|(name, ..)| options.remembered_of(name)));
    let is_as_remembered = |conventions: [Convention; 2], cells: fn(&Survey) -> &Rivals| {
        let agrees = |((_, _, survey), known): (&(&str, Kind, &Survey), &Spelling)| {
            let vouched = (0..2).find(|&side| cells(survey).only[side].count > 0)?;
            Some(known.convention? == conventions[vouched])
        };
        columns.iter().zip(&remembered).filter_map(agrees).reduce(|all, one| all && one) == Some(true)
    };
    let surveys = || columns.iter().map(|(_, _, survey)| survey);
    let marks = Dispute {
        flags: ["`decimal=point`", "`decimal=comma`"],
        told: MARKS.iter().position(|&mark| Some(mark) == options.decimal),
        shown_elsewhere: agreed(surveys().map(|survey| &survey.numbers))
            .or_else(|| agreed(hints.other_columns.iter().map(|survey| &survey.numbers))),
        conventions: DECIMALS,
        is_as_remembered: is_as_remembered(DECIMALS, |survey| &survey.numbers),
    };
    let orders = Dispute {
        flags: ["`dates=day-first`", "`dates=month-first`"],
        told: ORDERS.iter().position(|&order| Some(order) == options.dates),
        shown_elsewhere: agreed(surveys().map(|survey| &survey.dates)),
        conventions: DAYS,
        is_as_remembered: is_as_remembered(DAYS, |survey| &survey.dates),
    };
    let mut judge = Judge {
        marks,
        orders,
        hints,
        notes,
        guesses: Vec::new(),
        remembered: Spelling::default(),
        found: Spelling::default(),
    };
    let (mut readings, mut spellings) = (Vec::new(), Spellings::new());
    for ((name, kind, survey), remembered) in columns.into_iter().zip(remembered) {
        judge.remembered = remembered;
        readings.push(judge.column(&quoted(name), kind, survey)?);
        let found = std::mem::take(&mut judge.found);
        spellings.extend((found != Spelling::default()).then(|| (name.to_owned(), found)));
    }
    for (made, mut names) in judge.guesses {
        const SHOWN: usize = 6;
        let more = names.len().checked_sub(SHOWN + 1).map(|more| format!(" and {} more", more + 1));
        names.truncate(SHOWN);
        judge.notes.add(guess(format!("{}{}: {made}", names.join(", "), more.unwrap_or_default())));
    }
    Ok((readings, spellings))
}

fn agreed<'a>(columns: impl Iterator<Item = &'a Rivals>) -> Option<usize> {
    let mut vouched = [false; 2];
    for column in columns.filter(|column| column.strays.count == 0) {
        vouched = [0, 1].map(|side| vouched[side] || column.only[side].count > 0);
    }
    (0..2).find(|&side| vouched[side] && !vouched[1 - side])
}

impl Judge<'_> {
    fn column(&mut self, name: &str, kind: Kind, survey: &Survey) -> Result<Reading> {
        let [falses, trues] = survey.truths;
        let all_truths = survey.filled > 0 && falses + trues == survey.filled;
        // Half is "a few stray words" in a table of four rows, and hardly ever a category in a long one.
        let most = |count: usize| count > 0 && 2 * count >= survey.filled;
        let numbers = if survey.other_units.count == 0 { survey.numbers.read } else { survey.plain };
        if kind == Kind::Number
            && let Some(labels) = two_labels(name, survey, &self.remembered.notation)?
        {
            self.found.notation = Notation::Labels(Some(labels[0].clone()), labels[1].clone());
            return Ok(Reading::Binary(labels));
        }
        let reading = match kind {
            Kind::Text | Kind::Id => return Ok(Reading::Verbatim { is_id: kind == Kind::Id }),
            Kind::Category(levels) => return Ok(Reading::Labels(levels)),
            Kind::Number if all_truths => Reading::Indicator,
            Kind::Number if survey.dates.read > survey.numbers.read => self.dates(name, survey, "")?,
            Kind::Number if survey.numbers.read == 0 && survey.spellings.words().len() == 2 => self.numbers(
                name,
                survey,
                ". If it is the outcome, name the word that counts as 1 with `positive`",
            )?,
            Kind::Number => self.numbers(name, survey, "")?,
            // A column of nothing but F is more likely women than falsehoods.
            Kind::Infer if all_truths && (survey.truth_spelled_out || falses.min(trues) > 0) => {
                if survey.truth_respelled {
                    self.guess(name, "read as true and false (`text` keeps the words)");
                }
                Reading::Labels(Levels::new(["false", "true"]))
            }
            Kind::Infer if survey.codes.count > 0 && most(numbers) => {
                self.guess(name, "leading zeros, so read as categories (`number` says otherwise)");
                return Ok(Reading::Labels(Levels::default()));
            }
            Kind::Infer if most(numbers) || survey.filled == 0 => {
                self.numbers(name, survey, &format!(", or read the column as categories with `text` {name}"))?
            }
            Kind::Infer if most(survey.dates.read) => {
                self.dates(name, survey, &format!(", or read the column as categories with `text` {name}"))?
            }
            Kind::Infer => {
                let (numeric, filled) = (survey.numbers.read + survey.dates.read, survey.filled);
                if 20 * numeric >= filled {
                    self.notes.add(guess(format!(
                        "{name}: read as categories, though {numeric} of its {filled} cells look like numbers or \
                         dates (`number` shows what is in the way)"
                    )));
                }
                if let Some((first, Example { place, shown })) = &survey.spellings.clash {
                    self.notes.add(Note::new(
                        NoteKind::Cells,
                        format!(
                            "{place}, column {name}: {shown} and {first} are read as different categories: \
                         if they are one, spell them alike"
                        ),
                    ));
                }
                if let Some(Example { place, shown }) = &survey.errors.first {
                    let cells = counted(survey.errors.count, "cell");
                    let text = format!(
                        "{place}, column {name}: {shown} is a spreadsheet's error ({cells}), and is read as a category: mend it, \
                         or read it as blank with `blank` {shown}"
                    );
                    self.notes.add(Note::new(NoteKind::Cells, text));
                }
                return Ok(Reading::Labels(self.words_kept(name, survey)));
            }
        };
        if let Some(Example { shown, .. }) = &survey.placeholders.first {
            let cells = counted(survey.placeholders.count, "cell");
            self.notes
                .add(guess(format!("{name}: {cells} such as {shown} read as blank (`text` keeps them)")));
        }
        Ok(reading)
    }

    /// The words for a blank that are categories here, because the column has true blanks besides.
    fn words_kept(&mut self, name: &str, survey: &Survey) -> Levels {
        let Some(Example { shown, .. }) =
            survey.missing_words.first.as_ref().filter(|_| self.hints.has_nulls)
        else {
            return Levels::default();
        };
        if survey.has_an_empty_cell {
            self.guess(
                name,
                &format!("{shown} is a category, since there are nulls besides (`blank` says otherwise)"),
            );
            return Levels::new(word::MISSING);
        }
        self.guess(name, &format!("the text {shown} is read as blank (`text` keeps it)"));
        Levels::default()
    }

    fn numbers(&mut self, name: &str, survey: &Survey, or_text: &str) -> Result<Reading> {
        check_strays(name, &survey.numbers, "a number", or_text)?;
        if let Some(Example { place, shown }) = &survey.infinite.first {
            refuse!(
                "{place}, column {name}: {shown} is infinite: write a finite number or leave the cell blank"
            );
        }
        if let Some((unit, first)) = &survey.unit {
            if let Some(Example { place, shown }) = &survey.other_units.first {
                refuse!(
                    "{place}, column {name}: {shown} is not in the unit of {} in {}: write all in one unit{or_text}",
                    first.shown,
                    first.place
                );
            } else if unit == "%" {
                self.found.notation = Notation::Percent;
                self.guess(name, "percentages read as fractions, so 5% is 0.05");
            } else if !unit.is_empty() {
                let leads = first.shown.find(unit) < first.shown.find(|letter: char| letter.is_numeric());
                self.found.notation =
                    if leads { Notation::Before(unit.clone()) } else { Notation::After(unit.clone()) };
                self.guess(name, &format!("read as numbers of {} (`text` says otherwise)", quoted(unit)));
            }
        }
        let usual = (self.hints.point_is_usual && !survey.disputed_comma).then_some(0);
        let side = self.marks.settle(name, &survey.numbers, &self.remembered, usual, or_text)?;
        // A plain table needs no memory, and so gives the same model file as typed columns do.
        let is_plain = side == Some(0) && self.hints.point_is_usual && !survey.has_a_comma;
        self.found.convention = side.filter(|_| !is_plain).map(|side| DECIMALS[side]);
        if self.marks.told.is_none() && side == Some(1) {
            self.guess(name, "read with a decimal comma (`decimal` says otherwise)");
        } else if self.marks.told.is_none() && survey.disputed_comma && survey.numbers.only[0].count == 0 {
            self.guess(name, "commas read as thousands marks (`decimal` says otherwise)");
        } else if side.is_some()
            && self.marks.told.or(self.marks.shown_elsewhere).is_none()
            && !self.hints.other_columns.is_empty()
        {
            self.guess(name, "read with a decimal point (`decimal` says otherwise)");
        }
        Ok(Reading::Numbers(MARKS[side.unwrap_or(0)]))
    }

    fn dates(&mut self, name: &str, survey: &Survey, or_text: &str) -> Result<Reading> {
        check_strays(name, &survey.dates, "a date", or_text)?;
        let side = self.orders.settle(name, &survey.dates, &self.remembered, None, or_text)?;
        self.found = Spelling {
            convention: side.map(|side| DAYS[side]),
            notation: Notation::Date,
            ..Spelling::default()
        };
        let order = match side.filter(|_| self.orders.told.is_none()) {
            Some(0) => ", day first (`dates` says otherwise)",
            Some(_) => ", month first (`dates` says otherwise)",
            None => "",
        };
        if let Some(Example { place, shown }) = &survey.doubtful_centuries.first {
            self.notes.add(Note::new(
                NoteKind::Cells,
                format!(
                    "{place}, column {name}: {shown} is read as in this century, like every two-digit year \
                 under 70: if that is wrong, write four digits"
                ),
            ));
        }
        self.guess(name, &format!("dates or times, read as days since 1970-01-01{order}"));
        Ok(Reading::Dates(ORDERS[side.unwrap_or(0)]))
    }

    fn guess(&mut self, name: &str, guess: &str) {
        match self.guesses.iter_mut().find(|(made, _)| made == guess) {
            Some((_, names)) => names.push(name.into()),
            None => self.guesses.push((guess.into(), vec![name.into()])),
        }
    }
}

fn check_strays(name: &str, cells: &Rivals, expected: &str, or_text: &str) -> Result<()> {
    let Some(Example { place, shown }) = &cells.strays.first else { return Ok(()) };
    let others = match cells.strays.count - 1 {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    };
    refuse!(
        "{place}, column {name}: {shown} is not {expected}{others}: mend the cell, read it as blank with \
         `blank` {shown}{or_text}"
    )
}

impl Dispute {
    /// The convention of a column, or none if it makes no difference.
    fn settle(
        &self,
        name: &str,
        cells: &Rivals,
        remembered: &Spelling,
        usual: Option<usize>,
        or_text: &str,
    ) -> Result<Option<usize>> {
        let vouched = (0..2).find(|&side| cells.only[side].count > 0);
        if let [Some(one), Some(other)] = cells.only.each_ref().map(|tally| tally.first.as_ref()) {
            refuse!(
                "column {name} is written in two ways, {} in {} and {} in {}: write it in one{or_text}",
                one.shown,
                one.place,
                other.shown,
                other.place
            );
        }
        if let Some(told) = self.told
            && let Some(Example { place, shown }) = &cells.only[1 - told].first
        {
            refuse!(
                "{place}, column {name}: {shown} goes against {}: leave that out{or_text}",
                self.flags[told]
            );
        }
        let (None, Some(Example { place, shown })) = (vouched, &cells.disputed.first) else {
            return Ok(vouched);
        };
        let remembered = self.conventions.iter().position(|&one| Some(one) == remembered.convention);
        let elsewhere = self.shown_elsewhere.filter(|_| !(self.is_as_remembered && remembered.is_some()));
        match self.told.or(elsewhere).or(remembered).or(usual) {
            None => {
                let [one, other] = self.flags;
                refuse!("{place}, column {name}: {shown} can be read in two ways: pass {one} or {other}")
            }
            side => Ok(side),
        }
    }
}
