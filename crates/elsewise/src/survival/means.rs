//! The whole paths of each arm, in all units and in each group.

use super::events::Path;
use super::follow_up::Ending;
use super::paths::Walker;
use crate::error::Result;
use crate::runtime::Runtime;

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

/// The sums of one walker: of all units, or of the groups of one grouping.
pub(super) struct MeanPaths<'a> {
    pub walker: Walker<'a>,
    /// For each group, its arms. A group with no member has none.
    pub groups: Vec<Vec<ArmPath>>,
}

impl<'a> MeanPaths<'a> {
    pub(super) fn new(walker: Walker<'a>, runtime: &Runtime) -> Result<Self> {
        let cohort = walker.cohort();
        let mut groups = vec![Vec::new(); cohort.group_count()];
        let mut walk = walker.blank();
        for (at, (member, stint)) in cohort.members.iter().zip(walker.events.stints).enumerate() {
            if at % MEMBERS_BETWEEN_ASKING == 0 {
                runtime.check()?;
            }
            walker.walk(at, &mut walk);
            let arms = &mut groups[cohort.group(at)];
            arms.resize_with(cohort.arms, || ArmPath::new(cohort.steps));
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
        Ok(Self { walker, groups })
    }

    /// Where the doubts about a group belong. `grouping` is None for all units.
    pub(super) fn book(&self, grouping: Option<usize>, group: usize) -> Option<(usize, String)> {
        let names = self.walker.cohort().groups?.levels();
        Some((grouping?, names.get(group).cloned().unwrap_or_default()))
    }
}
