//! The studies' worlds: Y = f(x, U) + σE, with U = m(o) + γ(o) Z. In most, f = βᵀx + (a + Bᵀx)ᵀU.

use elsewise::{Column, Result, Roles, Table};
use serde::Serialize;

use super::Plan;
use super::kind::{Form, Kind};
use crate::world::{Stream, dot};

const OUTCOME: &str = "y";
const EVENT_SCALE: f64 = 0.3;
/// γ(o) lies between these, against a standard deviation of about one for m(o).
const UNIT_SCALES: (f64, f64) = (0.1, 0.5);
/// The standard deviation of a unit's level, against one for the effect of its own slopes.
const LEVEL: f64 = 0.7;
/// In a clumped world, Z is this far from zero on one side or the other, with this much scatter of its own.
const CLUMPS: (f64, f64) = (2.5, 0.6);
/// The draws behind a median that has no formula.
const DRAWS_OF_A_MEDIAN: usize = 255;
const DOSES: usize = 7;
const DOSE: &str = "dose";
pub(super) const CONTEXT: &str = "context";

/// The first quarter of the action columns is all negative where actions were seen, and all positive where
/// they are held out. With one dose, it is the context that changes sides: it no longer follows the unit's evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Region {
    Seen,
    HeldOut,
}

impl Region {
    pub const ALL: [Self; 2] = [Self::Seen, Self::HeldOut];

    pub fn in_words(self) -> &'static str {
        if self == Self::Seen { "actions like those seen" } else { "held-out actions" }
    }
}

/// One coordinate of U.
struct Coordinate {
    /// m = √2 sin(direction · o + phase).
    direction: Vec<f64>,
    phase: f64,
    /// γ rises along this.
    scale_direction: Vec<f64>,
    /// Its entry of a, and its column of B.
    level: f64,
    slopes: Vec<f64>,
}

pub(super) struct World {
    seed: u64,
    kind: Kind,
    beta: Vec<f64>,
    coordinates: Vec<Coordinate>,
}

/// Units with one record each.
pub(super) struct Records {
    pub table: Table,
    /// The centre of each outcome's true law, given its evidence and action.
    pub locations: Vec<f64>,
    pub outcomes: Vec<f64>,
}

impl World {
    /// Whatever the rank, B has orthogonal columns of equal length and the same total size.
    pub fn new(plan: &Plan, kind: Kind, seed: u64) -> Self {
        let (mut stream, size) = (Stream::new(seed, "study world", 0), plan.columns);
        let rank = if kind.low_rank { plan.true_rank } else { size };
        let [directions, scale_directions, slopes] = [(); 3].map(|()| stream.rotation(size));
        let beta = stream.rotation(size).swap_remove(0);
        let share = 1.0 / (rank as f64).sqrt();
        let coordinate =
            |((direction, scale_direction), slopes): ((Vec<f64>, Vec<f64>), Vec<f64>)| Coordinate {
                direction,
                phase: 0.6 * stream.signed(),
                scale_direction,
                level: LEVEL * share,
                slopes: slopes.iter().map(|slope| share * slope).collect(),
            };
        let coordinates = directions.into_iter().zip(scale_directions).zip(slopes).take(rank).map(coordinate);
        Self { seed, kind, beta, coordinates: coordinates.collect() }
    }

    fn names(&self, prefix: char) -> impl Iterator<Item = String> {
        (1..=self.beta.len()).map(move |column| format!("{prefix}{column}"))
    }

    fn action_names(&self) -> Vec<String> {
        if self.kind.form.has_one_dose() {
            vec![DOSE.into(), CONTEXT.into()]
        } else {
            self.names('x').collect()
        }
    }

    /// A context is one more column of evidence, unless a cell gives it its role.
    pub fn roles(&self) -> Roles {
        let mut roles = Roles::new(OUTCOME, &[]);
        if !self.kind.own_evidence {
            roles.actions = self.action_names().into_iter().filter(|name| name != CONTEXT).collect();
        }
        roles
    }

    /// Records for different purposes are independent.
    pub fn records(&self, purpose: &str, region: Region, count: usize) -> Result<Records> {
        let shown = if self.kind.own_evidence { 0 } else { self.beta.len() };
        let names: Vec<String> =
            self.names('o').take(shown).chain(self.action_names()).chain([OUTCOME.into()]).collect();
        let (mut columns, mut locations, mut outcomes) =
            (vec![Vec::new(); names.len()], Vec::new(), Vec::new());
        for unit in 0..count {
            let mut stream = Stream::new(self.seed, &format!("study {purpose}"), unit);
            let evidence = stream.normals(self.beta.len());
            let action = self.action(&evidence, region, &mut stream);
            let read = if self.kind.own_evidence { &action } else { &evidence };
            let (location, outcome) = self.respond(read, &action, &mut stream);
            let cells = evidence.into_iter().take(shown).chain(action).chain([outcome]);
            columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
            locations.push(location);
            outcomes.push(outcome);
        }
        let table = Table::new(names.into_iter().zip(columns.into_iter().map(Column::Numbers)))?;
        Ok(Records { table, locations, outcomes })
    }

    fn action(&self, evidence: &[f64], region: Region, stream: &mut Stream) -> Vec<f64> {
        let (size, side) = (self.beta.len(), if region == Region::Seen { -1.0 } else { 1.0 });
        if self.kind.form.has_one_dose() {
            let dose = 0.5 * (stream.below(DOSES) as f64 - (DOSES / 2) as f64);
            return vec![dose, side * evidence[0].signum() * stream.normal().abs()];
        }
        let mut action = stream.normals(size);
        action[..size / 4].iter_mut().for_each(|value| *value = side * value.abs());
        action
    }

    /// The true location, and one outcome.
    pub(super) fn respond(&self, evidence: &[f64], action: &[f64], stream: &mut Stream) -> (f64, f64) {
        let beliefs = Vec::from_iter(self.coordinates.iter().map(|coordinate| coordinate.belief(evidence)));
        let outcome = self.draw(&beliefs, action, stream);
        if !matches!(self.kind.form, Form::Waves | Form::Peaks) {
            let centres = Vec::from_iter(beliefs.iter().map(|&(centre, _)| centre));
            return (self.response(&centres, action), outcome);
        }
        let mut others = Vec::from_iter((0..DRAWS_OF_A_MEDIAN).map(|_| self.draw(&beliefs, action, stream)));
        (*others.select_nth_unstable_by(DRAWS_OF_A_MEDIAN / 2, f64::total_cmp).1, outcome)
    }

    fn draw(&self, beliefs: &[(f64, f64)], action: &[f64], stream: &mut Stream) -> f64 {
        let noise = EVENT_SCALE * self.kind.tails.draw(stream);
        let (clump, scatter) = if self.kind.form == Form::Clumped {
            (CLUMPS.0.copysign(stream.signed()), CLUMPS.1)
        } else {
            (0.0, 1.0)
        };
        let coordinate =
            |&(centre, scale): &(f64, f64)| centre + scale * (clump + scatter * self.kind.tails.draw(stream));
        self.response(&Vec::from_iter(beliefs.iter().map(coordinate)), action) + noise
    }

    /// f(x, U).
    fn response(&self, state: &[f64], action: &[f64]) -> f64 {
        let share = 1.0 / (state.len() as f64).sqrt();
        let over_coordinates = |term: &dyn Fn(&Coordinate, f64, f64) -> f64| -> f64 {
            let terms = self
                .coordinates
                .iter()
                .zip(state)
                .map(|(one, &own)| term(one, dot(&one.slopes, action), own));
            dot(&self.beta, action) + terms.sum::<f64>()
        };
        let of_a_dose = |shape: f64, moved_by_context: f64| {
            let (dose, context) = (action[0], action[1]);
            LEVEL * state[0] + (1.0 + 0.5 * state[1]) * shape + (0.5 + moved_by_context * dose) * context
        };
        match self.kind.form {
            Form::Bilinear | Form::Clumped => over_coordinates(&|one, along, own| (one.level + along) * own),
            Form::Waves => {
                over_coordinates(&|_, along, own| 2.0 * share * libm::sin(1.5 * along / share + own))
            }
            Form::Peaks => over_coordinates(&|_, along, own| -1.5 * share * (along / share - own).abs()),
            Form::StraightDose => of_a_dose(action[0], 0.0),
            Form::PeakedDose => of_a_dose(1.0 - (action[0] - 0.3).powi(2), 0.0),
            Form::Transported => of_a_dose(action[0], 0.7),
        }
    }
}

impl Coordinate {
    /// m(o) and γ(o).
    fn belief(&self, evidence: &[f64]) -> (f64, f64) {
        let centre = 2f64.sqrt() * libm::sin(dot(&self.direction, evidence) + self.phase);
        let rise = 0.5 + 0.5 * libm::tanh(dot(&self.scale_direction, evidence));
        (centre, UNIT_SCALES.0 + rise * (UNIT_SCALES.1 - UNIT_SCALES.0))
    }
}
