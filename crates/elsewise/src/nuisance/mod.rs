//! What an estimator must know besides the effect: cross-fitted means, propensities and chances of being seen.
//!
//! A [`Question`] says which means are wanted, and a design says what it [`Needs`]. [`Nuisances`] then make a [`Row`]
//! of each unit, and estimators read nothing else.

mod assignment;
mod batch;
mod forecaster;
mod hazards;
mod learned;
mod level_shifts;
mod means;
mod no_level;
mod question;
mod reader;
mod restricted;
mod row;
mod support;

pub(crate) use assignment::{AssignmentModel, Losses, Stack, wants_network};
pub(crate) use forecaster::{Forecaster, Nuisances};
pub(crate) use hazards::{Ending, Hazards, usual_horizon};
pub(crate) use learned::{Learned, MOST_LEARNING_ROWS, learn_assignment};
pub(crate) use level_shifts::LevelShifts;
pub(crate) use means::Regressor;
pub(crate) use question::{Levels, Needs, Question};
pub(crate) use reader::plain_rows;
pub(crate) use row::{Covariates, Forecast, Row};
pub(crate) use support::{ENOUGH_SUPPORT, GOOD_OVERLAP, Support, in_support};
