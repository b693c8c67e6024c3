use nalgebra::{DMatrix, DVector};

use super::*;
use crate::world::Recipe;

fn failures(check: &Check) -> Vec<&str> {
    assert_eq!(check.passed, check.figures.iter().all(Figure::passes));
    check.figures.iter().filter(|figure| !figure.passes()).map(|figure| figure.name.as_str()).collect()
}

#[test]
fn the_main_world_passes() {
    let found = preflight(1, &Size::SMALL);
    assert!(found.passed && found.gates.len() == 4, "{found}");
}

#[test]
fn the_audit_fails_unless_the_pair_has_equal_records_and_unequal_ex_post_laws() {
    let audit = |twin: Control| {
        gates::identifiability(&World::new(1, Recipe::MAIN), &World::new(1, twin.recipe(Family::First)))
    };
    let no_other_coupling = audit(Control::Main);
    assert_eq!(
        failures(&no_other_coupling),
        ["declared world: its 95% lower bound", "twin world: its 95% lower bound"]
    );
    assert!(failures(&audit(Control::LowRank)).contains(&"records that differ between the two worlds"));
}

#[test]
fn the_information_gate_fails_where_the_record_tells_little() {
    for recipe in [Control::Uninformative.recipe(Family::First), Recipe { obs_noise: 2.0, ..Recipe::MAIN }] {
        let world = World::new(1, recipe);
        let (questions, sealed) = world.test(200);
        let gate = gates::information(&world, &questions, &sealed, &Size::SMALL);
        assert_eq!(failures(&gate), ["inside: its 95% lower bound", "outside: its 95% lower bound"]);
    }
}

#[test]
fn the_rank_gate_fails_on_few_terms_and_on_smooth_ones() {
    for recipe in [Control::LowRank.recipe(Family::First), Recipe { sharpness: 0.7, ..Recipe::MAIN }] {
        let world = World::new(1, recipe);
        let (questions, sealed) = world.test(20);
        assert_eq!(failures(&rank::effective_rank(&world, &questions, &sealed)).len(), 4);
    }
}

#[test]
fn the_clairvoyant_fails_where_more_than_u_and_r_moves_the_answers() {
    let world = World::new(1, Control::Twin.recipe(Family::First));
    let (questions, sealed) = world.test(20);
    assert!(failures(&gates::clairvoyance(&world, &questions, &sealed)).contains(&"largest of the scores"));
}

#[test]
fn a_known_spectrum_has_its_rank() {
    // Singular values 2, 1, 1, 1, 1, 1, 1, 0.
    let found = rank::Spectrum::of(DMatrix::from_diagonal(&DVector::from_vec(vec![
        1.0, 1.0, 4.0, 1.0, 0.0, 1.0, 1.0, 1.0,
    ])));
    assert!((found.rank - 4f64.powf(0.25) * 8f64.powf(0.75)).abs() < 1e-9);
    assert!((found.rank_of_squares - 2.5f64.powf(0.4) * 10f64.powf(0.6)).abs() < 1e-9);
    assert!((found.top_four - 0.7).abs() < 1e-12);
}

#[test]
fn few_terms_leave_room_over_a_kernel_but_the_gate_counts_every_rival() {
    let size = Size { test: 1000, ..Size::SMALL };
    for (family, has_room) in [(Family::First, false), (Family::ManyTerms, false), (Family::FewTerms, true)] {
        let found = family.preflight(1, &size);
        let gate = found.winnability.as_ref().unwrap();
        let over_a_kernel = gate.figures.iter().find(|figure| figure.name.ends_with("over towers+shares"));
        assert_eq!(over_a_kernel.unwrap().value > 0.05, has_room, "{found}");
        assert!(found.passed && !gate.passed, "{found}");
    }
}

/// Var sin(0.8u) = (1 − e^−1.28)/2, of which the line explains 0.64 e^−0.64.
#[test]
fn the_nonlinear_share_of_a_sinusoid_is_the_closed_forms() {
    let found = rank::nonlinear_share(&World::new(1, Recipe { terms: 1, ..Recipe::MAIN }));
    assert!((found - (1.0 - 1.28 * (-0.64f64).exp() / (1.0 - (-1.28f64).exp()))).abs() < 0.01, "{found}");
    assert!(rank::nonlinear_share(&World::new(1, Recipe::MAIN)) < 0.1);
}
