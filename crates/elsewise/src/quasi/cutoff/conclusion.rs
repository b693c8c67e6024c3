//! A cutoff's study.

use super::jump::{Curves, Discontinuity};
use super::local_linear;
use super::sides::{Places, Sides, neighbour_residuals, ties};
use super::sorting::{self, Heaps};
use crate::average::{AverageEffect, Method};
use crate::data::cells::parse_number;
use crate::diagnostic::{Check, CheckName, Checks};
use crate::error::{Error, Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::summary::{mean, standard_deviation, weighted_mean};
use crate::quasi::call::Call;
use crate::quasi::records::{Records, picked};
use crate::quasi::scored::Conclusion;
use crate::quasi::wording::{Contrast, Found, beside, strength};
use crate::settings::Estimator;
use crate::study::{AtBandwidth, Bin, CutoffDetails, Details, Quantity};

const DESIGN: &str = "a cutoff";
/// Fewer cannot show both a side's curve and its noise.
const FEWEST_POINTS: usize = 10;
const FEWEST_VALUES: usize = 3;
/// If neighbours differ by less than this share of a column's spread, the running variable decides it.
const DECIDED: f64 = 0.02;
/// A sound table's evidence fails with this chance.
const BEYOND_CHANCE: f64 = 0.005;
const MOST_CATEGORIES: usize = 8;
/// The evidence is learned from the rows within so many bandwidths.
const BANDWIDTHS_TO_LEARN_FROM: f64 = 3.0;
const SHOWN_BANDWIDTHS: [f64; 5] = [0.5, 0.75, 1.0, 1.5, 2.0];
const BINS_A_SIDE: usize = 20;
/// The usual estimator is left out of a larger table unless it is asked for.
const MOST_UNASKED_ROWS: usize = 200_000;

/// Some records, placed about the cutoff.
struct Placed<'t> {
    records: Records<'t>,
    amounts: Vec<f64>,
    clusters: Vec<u32>,
    places: Places,
    sides: Sides,
}

fn cutoff(Records { call, roles, .. }: &Records) -> Result<(String, f64)> {
    let (Some(name), Some(text)) = (&roles.running, &roles.cutoff) else {
        refuse!("a cutoff needs both the `running` variable and its `cutoff`");
    };
    let as_written = || call.table.spellings.get(name)?.notation.parse(text);
    match parse_number(text).or_else(as_written).filter(|cutoff| cutoff.is_finite()) {
        Some(cutoff) => Ok((name.clone(), cutoff)),
        None => refuse!(
            "the `cutoff` '{text}' is no value of '{name}': give a number, or for dates one such as 2024-09-01"
        ),
    }
}

/// Records at the very cutoff are above it, unless their actions are those of the records below.
fn places(values: &[f64], cutoff: f64, amounts: &[f64]) -> Places {
    /// So many records on each side show its action.
    const NEAREST: usize = 50;
    let distances = Vec::from_iter(values.iter().map(|value| (value - cutoff).abs()));
    let on_it = Vec::from_iter((0..values.len()).filter(|&at| values[at] == cutoff).map(|at| amounts[at]));
    let gap_to = |is_above: bool| {
        let mut side = Vec::from_iter(
            (0..values.len()).filter(|&at| values[at] != cutoff && (values[at] > cutoff) == is_above),
        );
        side.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        let last = side.get(NEAREST).map_or(f64::INFINITY, |&at| distances[at]);
        side.retain(|&at| distances[at] <= last);
        (mean(&picked(amounts, &side)) - mean(&on_it)).abs()
    };
    let chance = || 2.0 * standard_deviation(&on_it) / (on_it.len() as f64).sqrt();
    let belongs_below = !on_it.is_empty() && gap_to(false) + chance() < gap_to(true);
    Places {
        is_above: values.iter().map(|&value| value > cutoff || (value == cutoff && !belongs_below)).collect(),
        distances,
    }
}

impl<'t> Placed<'t> {
    fn new(records: Records<'t>, amounts: Vec<f64>, places: Places) -> Result<Self> {
        let clusters = records.clusters()?;
        let sides = places.sides(&records.weights, &clusters, true);
        for (side, name) in sides.iter().zip(["below", "above"]) {
            let values = ties(&side.points).take(FEWEST_VALUES).count();
            if side.points.len() < FEWEST_POINTS || values < FEWEST_VALUES {
                refuse!(
                    "too few rows lie {name} the `cutoff`: each side needs {FEWEST_POINTS} units or clusters, at {FEWEST_VALUES} \
                     values of the running variable, and it has {} at {}",
                    side.points.len(),
                    ties(&side.points).count()
                );
            }
        }
        Ok(Self { records, amounts, clusters, places, sides })
    }

    fn take(&self, records: &[usize]) -> Result<Self> {
        let places = Places {
            distances: picked(&self.places.distances, records),
            is_above: picked(&self.places.is_above, records),
        };
        Self::new(self.records.take(records), picked(&self.amounts, records), places)
    }

    fn is_fuzzy(&self) -> bool {
        let amount = |record: &u32| self.amounts[*record as usize];
        self.sides.iter().any(|side| side.order.iter().any(|record| amount(record) != amount(&side.order[0])))
    }

    /// Whether a column all but follows from the running variable and the side.
    fn decides(&self, values: &[f64]) -> bool {
        let of_side = |side: &super::sides::Side| {
            neighbour_residuals(&side.points, &side.gather(values, &self.records.weights))
        };
        let residuals = Vec::from_iter(self.sides.iter().flat_map(of_side));
        standard_deviation(&residuals) <= DECIDED * standard_deviation(values)
    }

    fn discontinuity(&self, outcomes: &[f64]) -> Result<Discontinuity<'_>> {
        let found =
            Discontinuity::new(&self.sides, outcomes, &self.amounts, &self.records.weights, self.is_fuzzy());
        found.ok_or_else(|| {
            Error::Input(
                "no curve can be fitted, since the outcomes or the running variable are too large".into(),
            )
        })
    }

    /// The outcomes less what the evidence tells of their noise (Noack, Olma and Rothe, 2021).
    fn adjusted(&self, plain: &Discontinuity) -> Result<Vec<f64>> {
        let Self { records, places: Places { distances, is_above }, .. } = self;
        let reach = BANDWIDTHS_TO_LEARN_FROM * plain.bandwidth();
        let residual = |at: usize| {
            let curve = plain.rest.splines[usize::from(is_above[at])].at(distances[at]);
            if distances[at] < reach {
                records.outcomes[at] - plain.guess * self.amounts[at] - curve
            } else {
                f64::NAN
            }
        };
        let told =
            records.regressor(&self.clusters)?.means(&Vec::from_iter((0..records.len()).map(residual)))?;
        Ok(records.outcomes.iter().zip(told).map(|(outcome, told)| outcome - told).collect())
    }

    fn evidence_jumps(&self) -> Result<Option<Check>> {
        let records = &self.records;
        let mut names = records.evidence();
        names.retain(|name| !records.roles.trusts(name));
        let inputs = records.inputs_of_at_most(&names, &Vec::from_iter(0..records.len()), MOST_CATEGORIES)?;
        let p_value = |&at: &usize| {
            let curves = Curves::new(&self.sides, inputs.values.column(at).as_slice(), &records.weights);
            Ok(curves
                .and_then(|curves| curves.alone(&self.sides).numerator(records.call.confidence()).p_value)
                .unwrap_or(1.0))
        };
        let p_values = records.call.runtime.map(&Vec::from_iter(0..inputs.names.len()), p_value)?;
        let Some((name, least)) = inputs.names.iter().zip(&p_values).min_by(|a, b| a.1.total_cmp(b.1)) else {
            return Ok(None);
        };
        let fault = (least * (p_values.len() as f64) < BEYOND_CHANCE).then(|| {
            format!(
                "the evidence '{name}' jumps at the cutoff. If it was measured after the action, pass it to `ignore`. If before, the \
                 units on the two sides are not alike"
            )
        });
        Ok(Some(Check::of(CheckName::EvidenceJumps, fault, "no evidence column jumps at the cutoff")))
    }

    fn local_linear(&self) -> Option<Found> {
        let records = &self.records;
        let sides = self.places.sides(&records.weights, &self.clusters, false);
        let is_clustered = crate::quasi::records::count_of(&self.clusters) < records.len();
        local_linear::estimate(
            &sides,
            [&records.outcomes, &self.amounts],
            is_clustered,
            records.call.confidence(),
        )
    }

    /// Its effect by the spline, and by the usual estimator if that is wanted or quick. The headline comes first.
    fn averages(
        &self,
        found: &Discontinuity,
        contrast: Contrast,
        checks: &Checks,
    ) -> Result<Vec<AverageEffect>> {
        let records = &self.records;
        let ratio = found.ratio();
        let mut checks = checks.clone();
        checks.extend(self.is_fuzzy().then(|| strength(&ratio, "the cutoff", records)));
        let average = |found: Found, estimator: Estimator| {
            found.judged(
                contrast.unjudged(records, estimator, Method::RegressionDiscontinuity),
                &checks,
                records,
            )
        };
        let own = average(Found::of_a_ratio(&ratio, records.call.confidence()), Estimator::Spline);
        if records.call.estimation.estimator != Estimator::LocalLinear {
            let usual = (records.len() <= MOST_UNASKED_ROWS).then(|| self.local_linear()).flatten();
            return Ok([own]
                .into_iter()
                .chain(usual.map(|usual| average(usual, Estimator::LocalLinear)))
                .collect());
        }
        let Some(usual) = self.local_linear() else {
            refuse!(
                "`estimator=local-linear` finds too few values of the running variable near the cutoff: leave it out"
            );
        };
        Ok(vec![average(usual, Estimator::LocalLinear), own])
    }

    /// Ranges of about equally many records, in the order of the running variable.
    fn bins(&self, cutoff: f64, curves: Option<&Curves>) -> Vec<Bin> {
        let Self { records, places: Places { distances, .. }, .. } = self;
        let mut bins = Vec::new();
        for (at, (side, sign)) in self.sides.iter().zip([-1.0, 1.0]).enumerate() {
            let size = side.order.len().div_ceil(BINS_A_SIDE).max(Bin::FEWEST_ROWS);
            let mut members = Vec::new();
            let mut left = side.order.len();
            for tied in ties(&side.points) {
                let before = members.len();
                members.extend(tied.iter().flat_map(|point| side.records_of(point)));
                left -= members.len() - before;
                if left == 0 || (members.len() >= size && left >= Bin::FEWEST_ROWS) {
                    let mean = |values: &[f64]| {
                        weighted_mean(members.iter().map(|&record| (values[record], records.weights[record])))
                    };
                    let spline = curves
                        .map(|curves| &curves.splines[at])
                        .filter(|spline| mean(distances) <= spline.reach());
                    bins.push(Bin {
                        at: cutoff + sign * mean(distances),
                        rows: members.len(),
                        action: mean(&self.amounts),
                        outcome: mean(&records.outcomes),
                        curve: spline.map(|spline| spline.at(mean(distances))),
                    });
                    members.clear();
                }
            }
        }
        bins.sort_by(|a, b| a.at.total_cmp(&b.at));
        bins
    }
}

/// The records that the study uses, with the checks of its table.
fn screened<'t>(
    records: Records<'t>,
    contrast: Contrast,
    (running, cutoff): (&str, f64),
    notes: &mut Notes,
) -> Result<(Placed<'t>, Checks)> {
    let values = records.values(running)?;
    let (least, greatest) =
        values.iter().fold((f64::MAX, f64::MIN), |ends, &value| (ends.0.min(value), ends.1.max(value)));
    if !(least..=greatest).contains(&cutoff) {
        refuse!(
            "the `cutoff` {cutoff} lies outside the values of '{running}', which run from {least} to {greatest}"
        );
    }
    let amounts = Vec::from_iter(records.actions.iter().map(|&value| contrast.amount(value)));
    let places = places(&values, cutoff, &amounts);
    let mut placed = Placed::new(records, amounts, places)?;
    refuse_another_threshold(&placed, &values, running)?;

    let mut decided = placed.records.evidence();
    decided.retain(|name| placed.records.values(name).is_ok_and(|values| placed.decides(&values)));
    placed.records.leave_out(&decided, "follows from the running variable", notes);
    placed.records.audit(notes)?;

    let heaps = Heaps::find(&placed.sides);
    let wants_all = placed.records.call.estimation.estimator == Estimator::LocalLinear
        || placed.records.roles.trusts(running);
    let mut is_kept = vec![true; placed.records.len()];
    heaps.records.iter().for_each(|&record| is_kept[record] = false);
    let kept = Vec::from_iter((0..is_kept.len()).filter(|&record| is_kept[record]));
    let smooth = heaps.are_of_rounding().then(|| placed.take(&kept).ok()).flatten();
    let mut checks =
        Checks::from_iter(sorting::check(&smooth.as_ref().unwrap_or(&placed).sides, &heaps, running));
    if let Some(smooth) = smooth.filter(|_| !wants_all) {
        let text = format!(
            "lie on heaps of '{running}' and are left out, since a rounded value may be on the wrong side or of another kind of unit; \
             `trust` keeps them"
        );
        notes.add(Note::on_rows(NoteKind::RowsLeftOut, heaps.records.len(), text));
        placed = smooth;
    }
    checks.extend(placed.evidence_jumps()?);
    Ok((placed, checks))
}

/// A sharp rule at another value would pass for a fuzzy one at the declared cutoff.
fn refuse_another_threshold(placed: &Placed, values: &[f64], running: &str) -> Result<()> {
    let range_of = |is_first: bool| {
        let own = values
            .iter()
            .zip(&placed.amounts)
            .filter(|(_, amount)| (**amount == placed.amounts[0]) == is_first);
        own.fold((f64::MAX, f64::MIN), |ends, (&value, _)| (ends.0.min(value), ends.1.max(value)))
    };
    let [first, second] = [range_of(true), range_of(false)];
    let (low, high) = (first.1.min(second.1), first.0.max(second.0));
    if placed.is_fuzzy() && placed.records.action.classes.len() == 2 && low < high {
        refuse!(
            "'{}' switches between {running} = {low} and {high}, and not at the `cutoff`: give a value between those",
            placed.records.action.name()
        );
    }
    Ok(())
}

pub(in crate::quasi) fn study(call: Call) -> Result<Conclusion> {
    call.refuse_all_but(DESIGN, &[])?;
    call.check_estimator(DESIGN, &[Estimator::Spline, Estimator::LocalLinear])?;
    let mut notes = Notes::default();
    let records = Records::read(call, &mut notes)?;
    let (running, cutoff) = cutoff(&records)?;
    let contrast = Contrast::only(&records, DESIGN)?;
    let (placed, checks) = screened(records, contrast, (&running, cutoff), &mut notes)?;
    let records = &placed.records;

    let plain = placed.discontinuity(&records.outcomes)?;
    let (outcomes, found) = match records.evidence().is_empty() {
        true => (records.outcomes.clone(), plain),
        false => placed
            .adjusted(&plain)
            .and_then(|outcomes| Ok((outcomes.clone(), placed.discontinuity(&outcomes)?)))?,
    };
    let mut averages = placed.averages(&found, contrast, &checks)?;
    let others = averages.split_off(1).into_iter().map(beside).collect();
    let is_given = averages[0].withheld.is_none();
    let groups = records.groups()?;
    for (name, members) in groups.iter().flat_map(|(_, groups)| groups) {
        let of_group = |own: Placed| {
            Ok(own
                .averages(&own.discontinuity(&picked(&outcomes, members))?, contrast, &checks)?
                .swap_remove(0))
        };
        let own = placed.take(members).and_then(of_group).unwrap_or_else(|_: Error| {
            let unjudged = contrast.unjudged(records, averages[0].estimator, Method::RegressionDiscontinuity);
            Found::NOTHING.judged(AverageEffect { units: members.len(), ..unjudged }, &checks, records)
        });
        averages.push(AverageEffect { group: Some(name.clone()), ..own });
    }

    let (fuzzy, action) = (placed.is_fuzzy(), records.action.name());
    let text = records.roles.cutoff.as_deref().unwrap_or_default();
    let more =
        if contrast == Contrast::Dose { format!("of one unit more of {action}, ") } else { String::new() };
    let following =
        if fuzzy { format!(" whose {action} follows the side that they are on") } else { String::new() };
    let mut assumed = vec![format!(
        "Nothing but {action} jumps where {running} crosses {text}, and no unit chose its side."
    )];
    assumed.extend(fuzzy.then(|| format!("The cutoff moves no unit's {action} the other way.")));
    assumed.push(
        "Near the cutoff, the mean outcome bends no more sharply than the rest of its curve allows.".into(),
    );
    let mut study = contrast.study(
        records,
        "cutoff",
        &format!("{more}among the units at {running} = {text}{following}"),
        assumed,
        notes,
    );
    study.add(averages, others);
    study.by = groups.map(|(name, _)| name);

    let bandwidth = found.bandwidth();
    let at_bandwidth = |share: f64| {
        let figure = found.at_bandwidth(share * bandwidth)?.figure(call.confidence());
        Some(AtBandwidth { bandwidth: share * bandwidth, effect: Quantity::of(figure.filter(|_| is_given)) })
    };
    let curves = is_given.then(|| Curves::new(&placed.sides, &records.outcomes, &records.weights)).flatten();
    study.details = Some(Details::Cutoff(CutoffDetails {
        first_stage: Quantity::of(Some(found.ratio().denominator(call.confidence()))),
        bins: placed.bins(cutoff, curves.as_ref()),
        bandwidths: SHOWN_BANDWIDTHS.into_iter().filter_map(at_bandwidth).collect(),
        running,
        cutoff,
        fuzzy,
        bandwidth,
    }));
    Ok(Conclusion::of(study))
}
