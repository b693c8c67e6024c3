//! A variable's labelled codes, and whether a job reads the labels or the codes.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use elsewise::Notes;
use elsewise::internal::{Notation, Spellings};

use crate::cell::{Cell, word};
use crate::message::{guess, quoted};
use crate::options::{Kind, ReadOptions};

/// Categories may have one code without a label for so many that have one.
const LABELLED_FOR_EACH_BARE: usize = 4;

#[derive(Clone, PartialEq, PartialOrd)]
pub(super) enum Code {
    Number(f64),
    Text(String),
}

impl Code {
    pub fn cell(&self) -> Cell<'_> {
        match self {
            Self::Number(value) => Cell::Number(*value),
            Self::Text(text) => Cell::Text(text.trim()),
        }
    }
}

/// In the order of their codes.
#[derive(Clone, Default)]
pub(super) struct ValueLabels(Vec<(Code, String)>);

impl ValueLabels {
    pub fn new(labels: impl Iterator<Item = (Code, String)>) -> Self {
        let tidy = |(code, label): (Code, String)| (code, word::normalised(label.trim()).into_owned());
        let is_usable = |(code, label): &(Code, String)| {
            !label.is_empty() && !matches!(code, Code::Number(value) if value.is_nan())
        };
        let mut labels = Vec::from_iter(labels.map(tidy).filter(is_usable));
        labels.sort_by(|one, other| order(one.0.cell(), other.0.cell()));
        labels.dedup_by(|one, other| one.0 == other.0);
        let mut uses = HashMap::<String, usize>::new();
        for (_, label) in &labels {
            *uses.entry(label.clone()).or_default() += 1;
        }
        // Two towns of one name are still two.
        for (code, label) in labels.iter_mut().filter(|(_, label)| uses[label] > 1) {
            *label = format!("{label} ({})", code.cell().text());
        }
        Self(labels)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn find(&self, cell: Cell) -> Option<usize> {
        self.0.binary_search_by(|(code, _)| order(code.cell(), cell)).ok()
    }
}

fn order(one: Cell, other: Cell) -> Ordering {
    one.partial_cmp(&other).unwrap_or(Ordering::Equal)
}

/// The codes of a column that are read as something else: as their labels, or as blanks if those are empty.
#[derive(Default)]
pub(super) struct Shown {
    labels: ValueLabels,
    /// What the cells then no longer tell: the order of the codes, or their labels.
    first_label: Option<String>,
    meanings: Option<[String; 2]>,
}

impl Shown {
    pub fn cell<'a>(&'a self, code: Cell<'a>) -> Cell<'a> {
        self.labels.find(code).map_or(code, |at| Cell::Text(&self.labels.0[at].1))
    }

    /// Adds that to how the column was spelt.
    pub fn tell(&self, name: &str, spellings: &mut Spellings) {
        if self.first_label.is_some() || self.meanings.is_some() {
            let spelling = spellings.entry(name.into()).or_default();
            spelling.first_label.clone_from(&self.first_label);
            spelling.meanings.clone_from(&self.meanings);
        }
    }
}

/// Which codes a column holds.
pub(super) struct CodesInUse<'a> {
    labels: ValueLabels,
    blanks: &'a [String],
    /// For each label.
    are_used: Vec<bool>,
    /// Those without a label, until they are too many for categories.
    bare: HashSet<String>,
}

impl<'a> CodesInUse<'a> {
    pub fn new(labels: ValueLabels, blanks: &'a [String]) -> Self {
        Self { are_used: vec![false; labels.0.len()], labels, blanks, bare: HashSet::new() }
    }

    pub fn observe(&mut self, cell: Cell) {
        if let Some(at) = self.labels.find(cell) {
            self.are_used[at] = true;
        } else if self.bare.len() <= self.are_used.len() && cell.is_filled() && !cell.is_among(self.blanks) {
            self.bare.insert(cell.text().into_owned());
        }
    }

    /// The caller may name a blank by its code or by its label.
    fn is_blank(&self, (code, label): &(Code, String)) -> bool {
        code.cell().is_among(self.blanks) || self.blanks.contains(label)
    }

    fn declared(&self) -> impl Iterator<Item = &(Code, String)> {
        self.labels.0.iter().filter(|entry| !self.is_blank(entry))
    }

    fn used(&self) -> impl Iterator<Item = &(Code, String)> {
        let entries = self.labels.0.iter().zip(&self.are_used);
        entries.filter(|(entry, is_used)| **is_used && !self.is_blank(entry)).map(|(entry, _)| entry)
    }

    fn are_categories(&self) -> bool {
        self.used().count() >= (LABELLED_FOR_EACH_BARE * self.bare.len()).max(1)
    }

    /// Whether the labels are a yes and a no, whose codes are not 1 and 0.
    fn are_recoded_truths(&self) -> bool {
        let truths = Vec::from_iter(self.declared().map(|(code, label)| (code.cell(), word::truth(label))));
        match truths[..] {
            [(Cell::Number(0.0), Some(false)), (Cell::Number(1.0), Some(true))] => false,
            [(_, Some(one)), (_, Some(other))] => one != other,
            _ => false,
        }
    }

    /// How the column is shown to a job that wants it as a `kind`, which this may narrow.
    pub fn settle(self, name: &str, kind: &mut Kind, options: &ReadOptions, notes: &mut Notes) -> Shown {
        let by_label = match kind {
            Kind::Text | Kind::Id => true,
            // A model may have learnt the codes, from a file without the labels.
            Kind::Category(levels) => {
                self.declared().any(|(_, label)| levels.knows(label))
                    || !self.declared().any(|(code, _)| levels.knows(&code.cell().text()))
            }
            Kind::Infer => self.are_categories(),
            Kind::Number => match options.remembered_of(name).notation {
                Notation::Labels(None, _) => true,
                Notation::Labels(_, positive) if self.declared().any(|(_, label)| *label == positive) => true,
                _ => self.are_recoded_truths(),
            },
        };
        if !by_label && matches!(kind, Kind::Infer | Kind::Number) {
            notes.extend(self.told_of_codes(name).map(guess));
        }
        // A label such as "3 or more" is no faulty number. Yes and no are read as in any table.
        let are_truths = self.bare.is_empty() && self.used().all(|(_, label)| word::truth(label).is_some());
        if by_label && *kind == Kind::Infer && !are_truths {
            *kind = Kind::Text;
        }
        let shown = |entry: &(Code, String)| match self.is_blank(entry) && *kind != Kind::Id {
            true => Some((entry.0.clone(), String::new())),
            false => by_label.then(|| entry.clone()),
        };
        Shown {
            labels: ValueLabels(self.labels.0.iter().filter_map(shown).collect()),
            first_label: self
                .used()
                .next()
                .filter(|_| by_label && !are_truths)
                .map(|(_, label)| label.clone()),
            meanings: self.meanings().filter(|_| !by_label && !are_truths),
        }
    }

    /// The labels of 0 and 1, if the column holds nothing else.
    fn meanings(&self) -> Option<[String; 2]> {
        match Vec::from_iter(self.used())[..] {
            [(Code::Number(0.0), zero), (Code::Number(1.0), one)] if self.bare.is_empty() => {
                Some([zero.clone(), one.clone()])
            }
            _ => None,
        }
    }

    fn told_of_codes(&self, name: &str) -> Option<String> {
        const LISTED: usize = 4;
        let described =
            |(code, label): &(Code, String)| format!("{} is {}", code.cell().text(), quoted(label));
        let listed = Vec::from_iter(self.used().take(LISTED).map(described)).join(", ");
        let more = if self.used().count() > LISTED { ", …" } else { "" };
        let mend = if self.are_categories() { "" } else { " (`blank` reads a code as blank)" };
        (!listed.is_empty())
            .then(|| format!("{}: read as its codes, where {listed}{more}{mend}", quoted(name)))
    }
}
