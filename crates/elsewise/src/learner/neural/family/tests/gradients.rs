//! One harness that holds every network's gradient to finite differences of its likelihood.

use std::ops::Range;

use super::table::combinations;
use super::{Data, Member, settings};
use crate::distribution::Observation;
use crate::learner::neural::engine::Workspace;
use crate::numeric::Key;
use crate::settings::{ActionBasis, Contract, Mechanism, Settings};

/// One row for each: a continuous outcome, a count, and outcomes censored from below and from above.
const OBSERVATIONS: [Observation; 4] = [
    Observation::Exactly(0.9),
    Observation::Between(-1.3, -0.6),
    Observation::Between(f64::NEG_INFINITY, -0.2),
    Observation::Between(0.7, f64::INFINITY),
];

/// The networks run in f32, whose rounding sets how closely a difference can agree.
const ABSOLUTE_TOLERANCE: f64 = 3e-4;
const RELATIVE_TOLERANCE: f64 = 3e-3;

struct Harness<'m> {
    member: &'m Member<'m>,
    workspace: Workspace<'m>,
}

impl<'m> Harness<'m> {
    fn new(member: &'m Member) -> Self {
        Self { member, workspace: member.run(&[]).with_gradients() }
    }

    fn log_likelihood(&mut self, parameters: &[f32], push: Option<f64>) -> f64 {
        let (head, workspace) = (&self.member.network.head, &mut self.workspace);
        workspace.forward(parameters);
        let (kernel, mut scratch) = (head.component_law(workspace), head.scratch());
        let of_row = |(row, &seen)| head.log_likelihood(workspace, row, (&kernel, seen), push, &mut scratch);
        OBSERVATIONS.iter().enumerate().map(of_row).sum()
    }

    fn gradient(&mut self) -> Vec<f32> {
        let parameters = &self.member.parameters;
        let mut gradient = vec![0.0; parameters.len()];
        self.log_likelihood(parameters, Some(1.0));
        self.workspace.backward(parameters, &mut gradient);
        gradient
    }

    /// Whether `gradient` is right within one block of parameters. The direction tried is the claimed
    /// gradient's, which shows a wrong size, plus a random one, which shows whatever is missing.
    fn agrees(&mut self, gradient: &[f32], block: Range<usize>) -> bool {
        let mut stream = Key(4).with(block.start as u64).stream();
        let claimed: Vec<f64> = gradient[block.clone()].iter().map(|&slope| slope.into()).collect();
        let random: Vec<f64> = claimed.iter().map(|_| stream.normal()).collect();
        let length = |vector: &[f64]| vector.iter().map(|x| x * x).sum::<f64>().sqrt().max(1e-30);
        // The random part is turned toward the claimed one, which it could otherwise all but cancel.
        let overlap: f64 = claimed.iter().zip(&random).map(|(c, r)| c * r).sum();
        let (own, other) = (0.6 / length(&claimed), 0.4f64.copysign(overlap) / length(&random));
        let direction: Vec<f64> = claimed.iter().zip(&random).map(|(c, r)| own * c + other * r).collect();
        let slope: f64 = claimed.iter().zip(&direction).map(|(c, d)| c * d).sum();

        let mut at = |step: f64| {
            let mut moved = self.member.parameters.clone();
            moved[block.clone()].iter_mut().zip(&direction).for_each(|(x, d)| *x += (step * d) as f32);
            self.log_likelihood(&moved, None)
        };
        let is_near =
            |found: f64| (found - slope).abs() <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * slope.abs();
        // An absolute value or a Laplace law may put a kink on one side. The other side then decides.
        // Narrow kernels magnify the rounding of a location, which only a longer step outweighs.
        [5e-3, -5e-3, 1e-3, -1e-3, 2e-2, 5e-2].into_iter().any(|step| {
            let ahead = at(step);
            is_near((ahead - at(-step)) / (2.0 * step))
                || is_near((4.0 * ahead - at(2.0 * step) - 3.0 * at(0.0)) / (2.0 * step))
        })
    }
}

#[track_caller]
fn assert_gradient(data: &Data, settings: &Settings) {
    let member = data.member(settings);
    let mut harness = Harness::new(&member);
    let gradient = harness.gradient();
    assert!(gradient.iter().any(|slope| slope.abs() > 0.01), "no gradient to speak of for {settings:?}");
    for (position, block) in member.network.graph.blocks().iter().enumerate() {
        let is_right = block.range.is_empty() || harness.agrees(&gradient, block.range.clone());
        assert!(is_right, "block {position}, '{}', of {settings:?}", block.name);
    }
}

fn small(settings: Settings) -> Settings {
    let two = Some(2);
    Settings {
        width: Some(4),
        latent_dim: Some(3),
        components: two,
        event_components: two,
        samples: two,
        ..settings
    }
}

fn varied_data(actions: &[&str], context: &[&str]) -> Data {
    Data::new(&["blanks", "few categories", "many categories"], actions, context)
}

/// Split by query, so that the parts run side by side.
fn assert_every_combination(query: ActionBasis, data: &Data) {
    let listed = combinations()
        .into_iter()
        .filter(|(settings, is_listed)| *is_listed && settings.query == Some(query));
    for (settings, _) in listed {
        let free = small(settings);
        assert_gradient(data, &free);
        let bound =
            Settings { contract: Some(Contract { loading: (0.3, 0.9), obs_noise: 0.4 }), ..free.clone() };
        let (free, member) = (data.member(&free), data.member(&bound));
        if member.network.process.is_some() {
            assert_gradient(data, &bound);
        } else {
            // A marginal model takes a contract at question time only.
            assert_eq!(Harness::new(&member).gradient(), Harness::new(&free).gradient(), "{bound:?}");
        }
    }
}

#[test]
fn every_combination_for_prediction() {
    assert_every_combination(ActionBasis::Prediction, &varied_data(&["dose", "price"], &[]));
}

#[test]
fn every_combination_for_heads() {
    assert_every_combination(ActionBasis::Heads, &varied_data(&["arm"], &[]));
}

#[test]
fn every_combination_for_a_dose() {
    assert_every_combination(ActionBasis::Dose, &varied_data(&["dose"], &[]));
}

#[test]
fn every_combination_for_transport() {
    assert_every_combination(ActionBasis::Transport, &varied_data(&["arm"], &["setting"]));
}

/// A width of one is broadcast and a width of zero is skipped, so both take paths of their own.
#[test]
fn the_smallest_sizes_and_missing_roles() {
    let tables = [Data::new(&["number"], &[], &[]), Data::new(&[], &["dose"], &[]), Data::new(&[], &[], &[])];
    let is_plain = |settings: &Settings| {
        settings.query == Some(ActionBasis::Prediction)
            && matches!(settings.event.unwrap().name(), "gaussian" | "mixture")
    };
    for (settings, _) in
        combinations().into_iter().filter(|(settings, is_listed)| *is_listed && is_plain(settings))
    {
        let settings = Settings { latent_dim: Some(1), components: Some(1), ..small(settings) };
        tables.iter().for_each(|data| assert_gradient(data, &settings));
    }
}

#[test]
fn the_harness_notices_a_wrong_gradient() {
    let data = varied_data(&["dose", "price"], &[]);
    let (mut spoiled, mut blocks) = (0, 0);
    for &model in Mechanism::ALL {
        let member = data.member(&small(settings(&format!(r#""model": "{model}", "inputs": "rich""#))));
        let mut harness = Harness::new(&member);
        let gradient = harness.gradient();
        for range in member.network.graph.blocks().iter().map(|block| block.range.clone()) {
            let length = gradient[range.clone()].iter().map(|slope| slope * slope).sum::<f32>().sqrt();
            blocks += 1;
            if length > 0.03 {
                spoiled += 1;
                for factor in [-1.0, 0.5, 1.05] {
                    let wrong: Vec<f32> = gradient.iter().map(|slope| factor * slope).collect();
                    assert!(!harness.agrees(&wrong, range.clone()), "{model}: {range:?} times {factor}");
                }
            }
        }
        let nothing = vec![0.0; gradient.len()];
        assert!(!harness.agrees(&nothing, 0..gradient.len()), "{model}");
    }
    assert!(4 * spoiled > 3 * blocks, "only {spoiled} of {blocks} blocks have a gradient worth checking");
}

#[test]
fn a_bent_state() {
    let data = varied_data(&["dose", "price"], &[]);
    for model in ["unit", "varying"] {
        let bent = small(settings(&format!(r#""model": "{model}", "inputs": "rich", "bends": 2"#)));
        assert!(data.member(&bent).network.towers.is_some());
        assert_gradient(&data, &bent);
    }
    for axis in [r#""decoder": "neural""#, r#""state_variance": "one""#] {
        let unit = small(settings(&format!(r#""model": "unit", "inputs": "rich", "bends": 2, {axis}"#)));
        assert_gradient(&data, &unit);
    }
}
