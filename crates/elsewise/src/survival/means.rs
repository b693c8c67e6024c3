//! The whole paths of each arm, in all units and in each group.

use std::collections::BTreeMap;

use super::follow_up::Ending;
use super::paths::{Path, Walker};
use crate::error::{Result, refuse};
use crate::runtime::Runtime;
use crate::table::Labels;

/// Of all groups, arms and steps together. Each takes 48 bytes.
const MOST_STEPS: usize = 10_000_000;
const MEMBERS_BETWEEN_ASKING: usize = 4096;

/// The sums of one arm in one population.
#[derive(Debug, Clone)]
pub(super) struct ArmPath {
    predicted: Path,
    population: f64,
    correction: Path,
    weight: f64,
    /// At each step, the weight of its rows at risk, and how many have the cause.
    pub at_risk: Vec<f64>,
    pub events: Vec<f64>,
}

impl ArmPath {
    fn new(steps: usize) -> Self {
        let [at_risk, events] = [(); 2].map(|()| vec![0.0; steps]);
        Self {
            predicted: Path::zeros(steps),
            population: 0.0,
            correction: Path::zeros(steps),
            weight: 0.0,
            at_risk,
            events,
        }
    }

    /// By the hazards alone.
    pub(super) fn modelled(&self) -> Path {
        let mut path = Path::zeros(self.at_risk.len());
        path.add(if self.population > 0.0 { self.population.recip() } else { 0.0 }, &self.predicted);
        path
    }

    pub(super) fn corrected(&self) -> Path {
        let mut path = self.modelled();
        path.add(if self.weight > 0.0 { self.weight.recip() } else { 0.0 }, &self.correction);
        path
    }
}

pub(super) struct MeanPaths {
    pub all: Vec<ArmPath>,
    /// For each grouping, by the group's name.
    pub groups: Vec<BTreeMap<String, Vec<ArmPath>>>,
}

impl MeanPaths {
    pub(super) fn new(walker: &Walker, groups: &[Labels], runtime: &Runtime) -> Result<Self> {
        let cohort = walker.cohort();
        if groups.iter().map(|labels| labels.levels().len()).sum::<usize>() * cohort.arms * cohort.steps
            > MOST_STEPS
        {
            refuse!("there are too many groups for a hazard ratio in each: choose a coarser column for `by`");
        }
        let blank = vec![ArmPath::new(cohort.steps); cohort.arms];
        let mut found = Self { all: blank.clone(), groups: vec![BTreeMap::new(); groups.len()] };
        let mut walk = walker.blank();
        for (at, (member, stint)) in cohort.members.iter().zip(walker.events.stints).enumerate() {
            if at % MEMBERS_BETWEEN_ASKING == 0 {
                runtime.check()?;
            }
            walker.walk(at, &mut walk);
            let of_groups = found.groups.iter_mut().zip(groups).map(|(paths, labels)| {
                paths
                    .entry(labels.get(member.row).unwrap_or_default().into())
                    .or_insert_with(|| blank.clone())
            });
            for arms in of_groups.chain([&mut found.all]) {
                for (sums, predicted) in arms.iter_mut().zip(&walk.predicted) {
                    sums.predicted.add(member.weight * walk.population, predicted);
                    sums.population += member.weight * walk.population;
                }
                let own = &mut arms[member.arm];
                own.correction.add(member.weight, &walk.correction);
                own.weight += member.weight * walk.weight;
                own.at_risk[stint.steps.clone()].iter_mut().for_each(|sum| *sum += member.weight);
                if stint.ending == Some(Ending::Cause) {
                    own.events[stint.steps.end - 1] += 1.0;
                }
            }
        }
        Ok(found)
    }
}
