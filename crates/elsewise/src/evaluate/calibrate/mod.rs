//! The coupling, estimated from units that were measured more than once.

mod pairs;
mod profile;

use std::fmt;

use pairs::{Band, Pair, bands};
use profile::Profile;
use serde::Serialize;

use super::Estimate;
use crate::counterfactual::Units;
use crate::data::cells;
use crate::error::{Result, refuse};
use crate::model::{ActionPosition, Coupling, Description, FEWEST_UNITS, Model, Repeats, Series};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::summary::{mean, standard_deviation};
use crate::numeric::{Key, rounded};
use crate::runtime::Runtime;
use crate::settings::{check_level, level_in_words};
use crate::table::Table;

const MOST_PAIRS: usize = 20_000;
/// A share whose interval is wider than this is called unsettled.
const WIDEST_SETTLED: f64 = 0.4;

/// What repeated records say of the coupling.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Calibration {
    /// The units with more than one complete record.
    pub units: usize,
    /// The pairs of records used.
    pub pairs: usize,
    /// The confidence level of its intervals.
    pub level: f64,
    /// See [`Coupling::shared`].
    pub shared: Estimate,
    /// See [`Coupling::noise`].
    pub noise: Estimate,
    /// See [`Coupling::reach`].
    pub reach: Estimate,
    /// The median distance between two actions of a unit, in training ranks. None for different categories.
    pub typical_distance: Option<f64>,
    /// The correlation at that distance, which is known better than its three parts.
    pub typical_correlation: Estimate,
    /// What the design cannot tell apart, and rows that needed special handling.
    pub notes: Vec<String>,
    /// The same, each with its kind, its severity and its setting.
    pub typed_notes: Notes,
}

/// The records of each unit that has several.
fn repeated(units: &Units) -> Result<Vec<Series>> {
    let (scores, encoding) = (units.record_scores()?, units.model.encoding());
    let of_unit = |rows: Vec<usize>| {
        let records = rows.into_iter().flat_map(|row| units.records_of(row).iter().zip(&scores[row]));
        Series::from_iter(
            records.map(|(record, &score)| (ActionPosition::of(encoding, &record.action), score)),
        )
    };
    Ok(cells::group_by_id(&units.ids).into_iter().map(of_unit).filter(|records| records.len() > 1).collect())
}

/// Pairs of records of one unit, sorted by distance. If there are too many, each record is paired with only its next
/// few in a shuffled order.
fn pairs_of(groups: &[Series]) -> Vec<Pair> {
    let records: usize = groups.iter().map(Vec::len).sum();
    let partners = (MOST_PAIRS / records.max(1)).max(1);
    let mut pairs = Vec::new();
    for (unit, group) in groups.iter().enumerate() {
        let mut group = Vec::from_iter(group);
        Key(unit as u64).stream().shuffle(&mut group);
        let size = group.len();
        let chosen: Vec<(usize, usize)> =
            (0..size).flat_map(|i| (i + 1..size.min(i + 1 + 2 * partners)).map(move |j| (i, j))).collect();
        pairs.extend(chosen.iter().map(|&(i, j)| Pair {
            unit,
            scores: [group[i].1, group[j].1],
            squared_distance: group[i].0.squared_distance(&group[j].0),
            weight: 0.5 * size as f64 / chosen.len() as f64,
        }));
    }
    pairs.sort_by(|a, b| a.squared_distance.total_cmp(&b.squared_distance));
    pairs
}

/// The units, and the records of each, in random order.
fn shuffled(mut all: Vec<Series>) -> Vec<Series> {
    let mut stream = Key(0).stream();
    stream.shuffle(&mut all);
    all.iter_mut().for_each(|series| stream.shuffle(series));
    all
}

/// Whether the products of the pairs' scores are clearly negative on the whole, which no shares can describe.
fn move_apart(pairs: &[Pair], units: usize) -> bool {
    let mut products = vec![0.0; units];
    for pair in pairs {
        products[pair.unit] += pair.weight * pair.scores.iter().map(|range| range.mean()).product::<f64>();
    }
    mean(&products) < -3.0 * standard_deviation(&products) / (units as f64).sqrt()
}

impl Calibration {
    /// The shares are known so loosely that a surer interval would often span all that they can be.
    pub const USUAL_LEVEL: f64 = 0.9;

    fn limits(&self, bands: &[Band]) -> Vec<Note> {
        let is_open = |share: Estimate| share.high - share.low > WIDEST_SETTLED;
        let nearest = bands[0].squared_distance;
        let mut limits = Vec::new();
        if bands.len() == 1 {
            limits.push(if nearest == 0.0 {
                "every repeat is under the same action, which measures noise but cannot tell shared from the part \
                 that fades, nor its reach: measure some units under different actions"
            } else {
                "every pair of records is equally far apart, so the design cannot tell shared, noise and reach \
                 apart; only the correlation at that distance is measured"
            });
        } else {
            limits.extend(is_open(self.shared).then_some(
                "the design cannot tell shared from a part that fades slowly: add units, or actions further apart",
            ));
            limits.extend(is_open(self.noise).then_some(
                "the design cannot tell noise from a part that fades quickly: repeat some units under the same action",
            ));
            limits.extend(
                (self.reach.high > 10.0 * self.reach.low).then_some("the design cannot tell the reach"),
            );
        }
        limits.into_iter().map(|limit| Note::new(NoteKind::Design, limit)).collect()
    }
}

impl Model {
    /// Estimates the shares from a table in which some ids have several rows, and returns the same model with
    /// the coupling of those repeats, as a fit on them would have it. What the table cannot settle stays near the default, and is said in the notes.
    pub fn calibrate(&self, repeats: &Table, runtime: &Runtime) -> Result<(Self, Calibration)> {
        self.calibrate_at(repeats, Calibration::USUAL_LEVEL, runtime)
    }

    /// Like [`Self::calibrate`], with intervals of another confidence level than 0.9.
    pub fn calibrate_at(
        &self,
        repeats: &Table,
        level: f64,
        runtime: &Runtime,
    ) -> Result<(Self, Calibration)> {
        check_level(level)?;
        let Some(id) = &self.roles().id else {
            refuse!("this model has no id column, so repeats cannot be told: fit it with `id`");
        };
        repeats.column(id)?;
        let mut notes = Notes::default();
        let (table, _) = self.complete_rows(repeats, &mut notes)?;
        let units = self.abduct(&table, &Coupling::default(), runtime)?;
        let repeated = repeated(&units)?;
        let (pairs, count) = (pairs_of(&repeated), repeated.len());
        if count < FEWEST_UNITS {
            refuse!(
                "{count} units have more than one complete row, and at least {FEWEST_UNITS} are needed: give one \
                 row for each measurement, with the unit's '{id}' repeated"
            );
        }
        let bands = bands(&pairs, runtime)?;
        let profile = Profile::new(&pairs, &bands, level);
        let typical = pairs[pairs.len() / 2].squared_distance;
        let mut calibration = Calibration {
            units: count,
            pairs: pairs.len(),
            level,
            shared: profile.share(|shares| shares.shared),
            noise: profile.share(|shares| shares.noise),
            reach: profile.reach(),
            typical_distance: typical.is_finite().then(|| typical.sqrt()),
            typical_correlation: profile.share(|shares| shares.correlation(typical)),
            notes: Vec::new(),
            typed_notes: Notes::default(),
        };
        notes.merge(units.remarks());
        let negative = "a unit's records correlate negatively, which no shares can describe";
        let negative = move_apart(&pairs, count).then(|| Note::new(NoteKind::Misfit, negative));
        calibration.typed_notes = negative.into_iter().chain(calibration.limits(&bands)).collect();
        calibration.typed_notes.merge(&notes);
        calibration.notes = calibration.typed_notes.lines();
        let (repeats, _) = Repeats::learn(&shuffled(repeated), runtime)?;
        let amend = |description: &mut Description| {
            description.shares = profile.best;
            description.repeats = Some(repeats);
        };
        Ok((self.amended(amend), calibration))
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            f,
            "From {} pairs of records of {} units, with {} intervals:",
            self.pairs,
            self.units,
            level_in_words(self.level)
        )?;
        writeln!(f, "  shared  {}\n  noise   {}\n  reach   {}", self.shared, self.noise, self.reach)?;
        let apart = self.typical_distance.map_or("under different categories".into(), |distance| {
            format!("at the typical distance of {}", rounded(distance))
        });
        write!(f, "Two records of a unit {apart} correlate by {}.", self.typical_correlation)
    }
}
