//! From a ledger to a study.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};

use super::book::Book;
use super::census::Survey;
use super::effect::{Pair, Target};
use super::ledger::Ledger;
use super::terms::Terms;
use super::trial::Trial;
use crate::average::{AverageEffect, Method};
use crate::diagnostic::{Check, Checks};
use crate::error::Result;
use crate::inference::Block;
use crate::notes::{Note, NoteKind, Notes};
use crate::settings::{Confidence, EffectMeasure, Estimator};
use crate::study::{Arm, Moments, Study, assumptions, group_order};

/// Groups with more terms than this are concluded one by one, as if they shared no cluster.
const MOST_JOINT_TERMS: usize = 240;

/// Whose a book is: a grouping and its group, or none for all units.
type Whom = Option<(usize, String)>;
/// One effect of an outcome: its contrast, and its book.
pub(crate) type Place = (usize, Whom);

/// What a source of scores found wrong with one effect.
#[derive(Debug, Clone, Default)]
pub(crate) struct Doubt {
    pub checks: Checks,
    pub notes: Notes,
    /// The share of the population that is not in support of both arms.
    pub unsupported: f64,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Doubts {
    /// What touches every effect.
    pub of_all: Checks,
    pub of_effects: BTreeMap<Place, Doubt>,
    /// For each grouping, what touches all its groups.
    pub of_groupings: Vec<Checks>,
}

impl Doubts {
    pub(crate) fn at(&mut self, place: Place) -> &mut Doubt {
        self.of_effects.entry(place).or_default()
    }

    /// Adds a check to every effect of a contrast that has a place already.
    pub(crate) fn add_to_contrast(&mut self, contrast: usize, check: &Check) {
        let own = self.of_effects.iter_mut().filter(|(place, _)| place.0 == contrast);
        own.for_each(|(_, doubt)| doubt.checks.add(check.clone()));
    }

    /// Whether they would withhold some effect over all units.
    pub(crate) fn object_to_all_units(&self) -> bool {
        let overall =
            self.of_effects.iter().filter(|(place, _)| place.1.is_none()).map(|(_, doubt)| &doubt.checks);
        overall.chain([&self.of_all]).any(|checks| checks.objections().next().is_some())
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.of_all.merge(&other.of_all);
        for (place, more) in &other.of_effects {
            let doubt = self.at(place.clone());
            doubt.checks.merge(&more.checks);
            doubt.notes.merge(&more.notes);
            doubt.unsupported = doubt.unsupported.max(more.unsupported);
        }
        self.of_groupings.resize(other.of_groupings.len().max(self.of_groupings.len()), Checks::default());
        self.of_groupings.iter_mut().zip(&other.of_groupings).for_each(|(checks, more)| checks.merge(more));
    }
}

/// One thing that the arms are compared on.
pub(crate) struct Outcome<'a> {
    pub name: String,
    /// Given the contrast, and the grouping unless it is of all units.
    pub target: Box<dyn Fn(usize, Option<usize>) -> Target + 'a>,
    pub doubts: Doubts,
}

pub(crate) struct Conclusion<'a> {
    pub trial: &'a Trial,
    pub survey: &'a Survey,
    pub ledger: &'a Ledger,
    pub outcomes: Vec<Outcome<'a>>,
    pub measure: EffectMeasure,
    /// Where a time is cut, if it is.
    pub horizon: Option<f64>,
    pub at: Option<f64>,
}

/// An average, after its place in a study's order.
type Ordered = ([usize; 3], AverageEffect);

impl Conclusion<'_> {
    /// How many units have been seen so far, which is the clock of a sequential test.
    fn units(&self) -> f64 {
        self.survey.allocated.units.iter().sum()
    }

    pub(crate) fn confidence(&self) -> Confidence {
        self.trial.estimation.confidence_at(self.units())
    }

    fn blank(&self, outcome: &Outcome, contrast: usize, estimator: Estimator) -> AverageEffect {
        let Trial { treatments, roles, estimation, .. } = self.trial;
        let [from, to] = treatments.contrasts[contrast].map(|arm| vec![treatments.typed(arm)]);
        let method = match estimator {
            Estimator::Difference => Method::Unadjusted,
            _ if roles.has_known_propensities() => Method::Randomised,
            _ => Method::DoublyRobust,
        };
        AverageEffect {
            outcome: outcome.name.clone(),
            from,
            to,
            estimator,
            method,
            among: estimation.averaging.among,
            ratio: self.measure != EffectMeasure::Difference,
            measure: self.measure,
            horizon: self.horizon,
            at: self.at,
            ..AverageEffect::blank(&self.confidence())
        }
    }

    /// What the whole table shows names its column, and so comes first.
    fn checks(&self, outcome: &Outcome, place: &Place) -> Checks {
        let mut checks = self.survey.checks.clone();
        checks.merge(&self.trial.footing.checks);
        checks.merge(&outcome.doubts.of_all);
        let of_groups = place.1.as_ref().and_then(|(grouping, _)| outcome.doubts.of_groupings.get(*grouping));
        let own = outcome.doubts.of_effects.get(place).map(|doubt| &doubt.checks);
        of_groups.into_iter().chain(own).for_each(|more| checks.merge(more));
        checks
    }

    /// Every effect in some books, and the covariance of those effects. The books have these names, and ranks from `first` on.
    fn effects(&self, terms: &Terms, names: &[Whom], first: usize) -> (Vec<Ordered>, DMatrix<f64>) {
        let confidence = self.confidence();
        let mut averages = Vec::new();
        let mut gradients = Vec::<DVector<f64>>::new();
        for (number, outcome) in self.outcomes.iter().enumerate() {
            for (contrast, &arms) in self.trial.treatments.contrasts.iter().enumerate() {
                for (book, name) in names.iter().enumerate() {
                    let grouping = name.as_ref().map(|(grouping, _)| *grouping);
                    let pair = Pair::new(terms, book, (outcome.target)(contrast, grouping), arms);
                    let place = (contrast, name.clone());
                    let doubt = outcome.doubts.of_effects.get(&place);
                    let blank = AverageEffect {
                        by: grouping.map(|grouping| self.trial.groupers[grouping].name.clone()),
                        group: name.as_ref().map(|(_, group)| group.clone()),
                        supported: 1.0 - doubt.map_or(0.0, |doubt| doubt.unsupported),
                        warnings: doubt.map(|doubt| doubt.notes.clone()).unwrap_or_default(),
                        ..self.blank(outcome, contrast, self.trial.estimation.estimator)
                    };
                    let average = pair.judged(blank, self.checks(outcome, &place), &confidence);
                    let gradient = pair.gradient(self.measure);
                    gradients.push(if average.p_value.is_some() {
                        gradient
                    } else {
                        DVector::zeros(terms.len())
                    });
                    averages.push(([number, contrast, first + book], average));
                }
            }
        }
        let gradients = DMatrix::from_columns(&gradients);
        (averages, gradients.tr_mul(&terms.covariance) * gradients)
    }

    /// The books that are concluded together, each with its name, in order.
    fn shelves(&self) -> Vec<Vec<(Whom, &Book)>> {
        let Ledger { all, groups, layout, .. } = self.ledger;
        let mut shelves = vec![vec![(None, all)]];
        for (grouping, books) in groups.iter().enumerate() {
            let mut books = Vec::from_iter(books);
            books.sort_by(|a, b| group_order(a.0).total_cmp(&group_order(b.0)));
            let named = Vec::from_iter(
                books.into_iter().map(|(group, book)| (Some((grouping, group.clone())), book)),
            );
            let is_joint = named.len() * layout.columns * layout.arms <= MOST_JOINT_TERMS;
            shelves.extend(named.chunks(if is_joint { named.len().max(1) } else { 1 }).map(<[_]>::to_vec));
        }
        shelves
    }

    /// The headline as the two arms' own rows give it, from columns that hold no adjustment.
    pub(crate) fn unadjusted(&self, terms: &Terms, target: Target) -> AverageEffect {
        let outcome = &self.outcomes[0];
        let pair = Pair::new(terms, 0, target, self.trial.treatments.contrasts[0]);
        let blank = self.blank(outcome, 0, Estimator::Difference);
        let average = pair.judged(blank, self.checks(outcome, &(0, None)), &self.confidence());
        AverageEffect { warnings: Notes::default(), ..average }
    }

    /// `subject` starts the estimand, as in "The average effect on sales". `others` gives the headline by other estimators.
    pub(crate) fn study(
        &self,
        subject: &str,
        moments: &Moments,
        others: impl FnOnce(&AverageEffect) -> Vec<AverageEffect>,
    ) -> Result<Study> {
        let mut averages = Vec::new();
        let mut blocks = Vec::new();
        let mut books_before = 0;
        for shelf in self.shelves() {
            let (names, books): (Vec<_>, Vec<_>) = shelf.into_iter().unzip();
            let (more, covariance) = self.effects(&Terms::new(self.ledger, books), &names, books_before);
            blocks.push((Vec::from_iter(more.iter().map(|(order, _)| *order)), covariance));
            averages.extend(more);
            books_before += names.len();
        }
        averages.sort_by_key(|(order, _)| *order);
        let place = |order: &[usize; 3]| averages.partition_point(|(other, _)| other < order);
        let blocks = blocks
            .iter()
            .map(|(orders, covariance)| Block::new(orders.iter().map(place).collect(), covariance));
        let blocks = Vec::from_iter(blocks);

        let mut study = self.without_averages(subject, moments);
        study.others = others(&averages[0].1);
        for of_effect in averages.chunks(books_before) {
            study.add(of_effect.iter().map(|(_, average)| average.clone()).collect(), Vec::new());
        }
        study.conclude(&blocks, &self.trial.estimation, &self.trial.roles.metrics(), self.units())
    }

    fn without_averages(&self, subject: &str, moments: &Moments) -> Study {
        let Trial { roles, estimation, treatments, footing, table_one, sample, .. } = self.trial;
        let weighted = roles.weight.as_ref().map_or(String::new(), |name| format!(", weighted by {name}"));
        let estimand = format!("{subject}, among {}{weighted}.", estimation.averaging.among.in_words());
        // A sample's counts of rows are not the table's.
        let is_of_the_table = |note: &&Note| sample.is_whole() || !note.is_counted();
        let mut notes = Notes::from_iter(self.trial.notes.iter().filter(is_of_the_table).cloned());
        if !sample.is_whole() {
            let why = "left out for a blank action, or a weight or a count of zero";
            notes.add(Note::on_rows(NoteKind::RowsLeftOut, self.survey.left_out, why));
        }
        let mut footing = footing.clone();
        for outcome in &self.outcomes {
            let seen = self.ledger.all.seen_in((outcome.target)(0, None).column());
            if seen.lost > 0.0 {
                let sequel = match self.trial.is_unadjusted() {
                    true => "those rows are left out",
                    false => {
                        "similar rows stand for them, which assumes that the evidence and the action tell which are lost"
                    }
                };
                let text = format!(
                    "{} of {} outcomes '{}' are blank: {sequel}",
                    seen.lost,
                    seen.lost + seen.units,
                    outcome.name
                );
                notes.add(Note::new(NoteKind::Explanation, text));
                footing.share_lost = seen.lost / (seen.lost + seen.units);
            }
        }
        let mut study = Study::of(footing.design.name(), estimand, &self.outcomes[0].name, notes);
        study.assumptions = assumptions(&footing);
        study.control.clone_from(&treatments.control);
        study.arms = Arm::all(&treatments.action, &self.survey.allocated);
        study.table_one = table_one.finish(moments);
        study
    }
}
