//! A book for all units, and one for each group. They add up over the parts of a table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::book::{Book, Layout, Page};
use super::scores::{ColumnScores, Member};
use crate::distribution::OutcomeScale;
use crate::error::{Result, refuse};
use crate::study::check_group_count;
use crate::table::Labels;

/// So many members' sums stay in the cache.
const MEMBERS_A_PAGE: usize = 512;
/// The products of all books, which take 8 bytes each.
const MOST_PRODUCTS: usize = 40_000_000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub(super) layout: Layout,
    /// One for each column.
    pub(super) scales: Vec<OutcomeScale>,
    pub all: Book,
    /// For each grouping, by the group's name. A blank is a group too.
    pub(super) groups: Vec<BTreeMap<String, Book>>,
}

fn check_room(layout: Layout, books: usize) -> Result<()> {
    if books.saturating_mul(layout.width().pow(2)) > MOST_PRODUCTS {
        refuse!(
            "{} measures of {} arms in {books} populations pass the limit of {MOST_PRODUCTS} covariances: name fewer \
             outcomes or groups at a time",
            layout.columns,
            layout.arms
        );
    }
    Ok(())
}

impl Ledger {
    pub(crate) fn new(scales: Vec<OutcomeScale>, arms: usize, groupings: usize) -> Result<Self> {
        let layout = Layout { columns: scales.len(), arms };
        check_room(layout, 1)?;
        Ok(Self { layout, scales, all: Book::new(layout), groups: vec![BTreeMap::new(); groupings] })
    }

    /// `scores` has each column of these members, and `groups` the group of each row of their part.
    pub(crate) fn add(
        &mut self,
        members: &[Member],
        scores: &[ColumnScores],
        groups: &[Labels],
    ) -> Result<()> {
        let layout = self.layout;
        if scores.is_empty() {
            return Ok(());
        }
        for (members, first) in members.chunks(MEMBERS_A_PAGE).zip((0..).step_by(MEMBERS_A_PAGE)) {
            let page = Page { members, first, scores, sums: layout.sums(members, first, scores) };
            self.all.add(&page, &Vec::from_iter(0..members.len()), &self.scales);
            for (grouping, groups) in groups.iter().enumerate().take(self.groups.len()) {
                let mut places = BTreeMap::<&str, Vec<usize>>::new();
                for (at, member) in members.iter().enumerate() {
                    places.entry(groups.get(member.row).unwrap_or_default()).or_default().push(at);
                }
                for (group, places) in places {
                    self.open(grouping, group)?;
                    if let Some(book) = self.groups[grouping].get_mut(group) {
                        book.add(&page, &places, &self.scales);
                    }
                }
            }
        }
        Ok(())
    }

    fn open(&mut self, grouping: usize, group: &str) -> Result<()> {
        if !self.groups[grouping].contains_key(group) {
            check_group_count(self.groups[grouping].len() + 1)?;
            check_room(self.layout, 2 + self.groups.iter().map(BTreeMap::len).sum::<usize>())?;
            self.groups[grouping].insert(group.into(), Book::new(self.layout));
        }
        Ok(())
    }

    pub(crate) fn merge(&mut self, other: Self) -> Result<()> {
        self.all.merge(other.all);
        for (grouping, books) in other.groups.into_iter().enumerate() {
            for (group, more) in books {
                self.open(grouping, &group)?;
                if let Some(book) = self.groups[grouping].get_mut(&group) {
                    book.merge(more);
                }
            }
        }
        Ok(())
    }
}
