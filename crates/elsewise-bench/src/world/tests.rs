use statrs::distribution::{ContinuousCDF, Normal};

use super::*;
use crate::digest;
use crate::moments::Moments;

const FEW: Size = Size { train: 40, validation: 20, test: 10, ..Size::SMALL };

/// The digests of the training tables, the questions and the answers.
fn digests(family: Family, seed: u64, control: Control) -> [String; 3] {
    let world = World::new(seed, control.recipe(family));
    let (mut questions, sealed) = world.test(FEW.test);
    if control == Control::Permuted {
        world.permute_outcomes(&mut questions.records);
    }
    let answers: Vec<u8> = sealed.answers.as_flattened().iter().flat_map(|x| x.to_le_bytes()).collect();
    let training = world.training(&FEW, control.contract());
    [digest::of_training(&training), digest::of_questions(&questions), digest::of_bytes(&answers)]
}

/// Never update these: a world that changes needs a new version, and the old one must stay.
#[test]
fn the_bytes_of_every_world_are_pinned() {
    let mut found = String::new();
    for family in [Family::First, Family::ManyTerms, Family::FewTerms] {
        let name =
            if family.is_first() { "1".into() } else { format!("{} {family}", family.world_version()) };
        for (seed, control) in
            (1..=5).map(|seed| (seed, Control::Main)).chain(family.controls().map(|control| (1, control)))
        {
            let digest = digest::of_bytes(digests(family, seed, control).concat().as_bytes());
            found += &format!("{name} {seed} {control} {digest}\n");
        }
    }
    assert!(found.lines().eq(include_str!("../../reference/worlds.txt").lines()), "found:\n{found}");
}

#[test]
fn the_twin_differs_from_the_main_world_in_its_answers_alone() {
    let (main, twin) = (digests(Family::First, 1, Control::Main), digests(Family::First, 1, Control::Twin));
    assert_eq!(main[..2], twin[..2]);
    assert_ne!(main[2], twin[2]);
}

#[test]
fn normal_draws_pass_a_kolmogorov_smirnov_test() {
    let mut draws = Stream::new(1, "test", 0).normals(100_000);
    draws.sort_by(f64::total_cmp);
    let count = draws.len() as f64;
    let gaps =
        draws.iter().enumerate().map(|(rank, &x)| (Normal::standard().cdf(x) - rank as f64 / count).abs());
    assert!(gaps.fold(0.0, f64::max) * count.sqrt() < 1.95, "rejected at the 0.1% level");
}

#[test]
fn the_outside_region_is_never_assigned_yet_each_coordinate_keeps_its_range() {
    let (questions, _) = World::new(2, Recipe::MAIN).test(1000);
    assert!(questions.records.iter().all(|record| Support::of(&record.action) == Support::Inside));
    for at in 0..elsewise_learners::ACTIONS {
        assert!(questions.records.iter().any(|record| record.action[at] > 0.97));
        assert!(questions.records.iter().any(|record| record.action[at] < -0.97));
    }
    for queries in &questions.queries {
        let (inside, outside) = queries.split_at(REGION_QUERIES);
        assert!(inside.iter().all(|action| Support::of(action) == Support::Inside));
        assert!(outside.iter().all(|action| Support::of(action) == Support::Outside));
    }
}

#[test]
fn the_response_has_the_declared_size_and_keeps_the_contract() {
    let world = World::new(3, Recipe::MAIN);
    let (questions, sealed) = world.test(3000);
    let (mut driven, mut noise) = (Moments::default(), Moments::default());
    for (record, hidden) in questions.records.iter().zip(&sealed.hidden) {
        assert_eq!(record.evidence.len(), 256);
        let state = world.response.state_side(&hidden.state);
        let action = world.response.action_side(&record.action);
        assert!((0.5..=1.0).contains(&world.response.loading(&state, &action)));
        driven.add(dot(&state.features, &action.weights));
        noise.add(record.outcome - world.outcome(&state, &record.action, hidden.shared));
    }
    assert!((driven.variance().sqrt() - 1.5).abs() < 0.07, "{driven:?}");
    assert!((noise.variance().sqrt() - 0.15).abs() < 0.007, "{noise:?}");
}

#[test]
fn no_unit_is_in_two_splits() {
    let world = World::new(1, Recipe::MAIN);
    let (training, (questions, _)) = (world.training(&FEW, Control::Main.contract()), world.test(FEW.test));
    let records = training.train.iter().chain(&training.validation).chain(&questions.records);
    let distinct: std::collections::HashSet<u64> =
        records.map(|record| record.evidence[0].to_bits()).collect();
    assert_eq!(distinct.len(), FEW.train + FEW.validation + FEW.test);
}

#[test]
fn a_permutation_leaves_no_unit_its_own_outcome() {
    let world = World::new(1, Recipe::MAIN);
    let own = world.test(50).0.records;
    let mut permuted = own.clone();
    world.permute_outcomes(&mut permuted);
    for (own, shown) in own.iter().zip(&permuted) {
        assert_ne!(own.outcome, shown.outcome);
        assert_eq!(permuted.iter().filter(|record| record.outcome == own.outcome).count(), 1);
    }
}
