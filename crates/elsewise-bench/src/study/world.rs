//! The study's worlds: Y = βᵀx + (a + Bᵀx)ᵀU + σE, with U = m(o) + γ(o) Z.

use std::fmt;

use elsewise::{Column, Result, Roles, Table};
use serde::{Deserialize, Serialize};

use super::Plan;
use crate::world::{Stream, dot};

const OUTCOME: &str = "y";
const EVENT_SCALE: f64 = 0.3;
/// γ(o) lies between these, against a standard deviation of about one for m(o).
const UNIT_SCALES: (f64, f64) = (0.1, 0.5);
/// The standard deviation of a unit's level, against one for the effect of its own slopes.
const LEVEL: f64 = 0.7;
const HEAVY_FREEDOM: usize = 3;

/// The law of Z and of E.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Tails {
    Light,
    Heavy,
    Cauchy,
}

impl Tails {
    fn draw(self, stream: &mut Stream) -> f64 {
        let normal = stream.normal();
        match self {
            Self::Light => normal,
            Self::Cauchy => normal / stream.normal(),
            Self::Heavy => {
                let others = stream.normals(HEAVY_FREEDOM);
                normal / (dot(&others, &others) / HEAVY_FREEDOM as f64).sqrt()
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Kind {
    pub tails: Tails,
    pub low_rank: bool,
}

impl Kind {
    pub const ALL: [Self; 4] = [
        Self { tails: Tails::Light, low_rank: true },
        Self { tails: Tails::Heavy, low_rank: true },
        Self { tails: Tails::Light, low_rank: false },
        Self { tails: Tails::Heavy, low_rank: false },
    ];
    pub const OF_EVERY_TAIL: [Self; 3] =
        [Self::ALL[0], Self::ALL[1], Self { tails: Tails::Cauchy, low_rank: true }];
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let tails = ["light", "heavy", "cauchy"][self.tails as usize];
        write!(out, "{}-rank-{tails}-tails", if self.low_rank { "low" } else { "full" })
    }
}

/// The first quarter of the action columns is all negative where actions were seen, and all positive where
/// they are held out.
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
    tails: Tails,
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
        Self { seed, tails: kind.tails, beta, coordinates: coordinates.collect() }
    }

    fn names(&self, prefix: char) -> impl Iterator<Item = String> {
        (1..=self.beta.len()).map(move |column| format!("{prefix}{column}"))
    }

    pub fn roles(&self) -> Roles {
        let mut roles = Roles::new(OUTCOME, &[]);
        roles.actions = self.names('x').collect();
        roles
    }

    /// Records for different purposes are independent.
    pub fn records(&self, purpose: &str, region: Region, count: usize) -> Result<Records> {
        let size = self.beta.len();
        let (mut columns, mut locations) = (vec![Vec::new(); 2 * size + 1], Vec::new());
        for unit in 0..count {
            let mut stream = Stream::new(self.seed, &format!("study {purpose}"), unit);
            let (evidence, mut action) = (stream.normals(size), stream.normals(size));
            let side = if region == Region::Seen { -1.0 } else { 1.0 };
            action[..size / 4].iter_mut().for_each(|value| *value = side * value.abs());
            let (location, outcome) = self.respond(&evidence, &action, &mut stream);
            let cells = evidence.into_iter().chain(action).chain([outcome]);
            columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
            locations.push(location);
        }
        let outcomes = columns[2 * size].clone();
        let names = self.names('o').chain(self.names('x')).chain([OUTCOME.to_owned()]);
        Ok(Records {
            table: Table::new(names.zip(columns.into_iter().map(Column::Numbers)))?,
            locations,
            outcomes,
        })
    }

    /// The true location, and one outcome.
    pub(super) fn respond(&self, evidence: &[f64], action: &[f64], stream: &mut Stream) -> (f64, f64) {
        let (mut location, mut noise) = (dot(&self.beta, action), EVENT_SCALE * self.tails.draw(stream));
        for coordinate in &self.coordinates {
            let weight = coordinate.level + dot(&coordinate.slopes, action);
            let centre = 2f64.sqrt() * libm::sin(dot(&coordinate.direction, evidence) + coordinate.phase);
            let rise = 0.5 + 0.5 * libm::tanh(dot(&coordinate.scale_direction, evidence));
            location += weight * centre;
            noise +=
                weight * (UNIT_SCALES.0 + rise * (UNIT_SCALES.1 - UNIT_SCALES.0)) * self.tails.draw(stream);
        }
        (location, location + noise)
    }
}
