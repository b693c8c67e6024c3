//! Averages of a dose: steps, steep ends and elasticities.

use elsewise::{Among, Averaging, Method};

use crate::tools::*;

#[test]
fn a_step_from_a_dose_that_the_evidence_nearly_decides_has_an_interval_both_ways() {
    let table = simulate(1000, 1, ["x", "z", "a", "y"], |rng| {
        let (x, z) = (rng.normal(), rng.normal());
        let a = 5.0 + x + 0.25 * rng.normal();
        [x, z, a, 4.0 * x + z - 2.0 * a + 0.5 * rng.normal()]
    });
    let (_, units) = studied(&table, |_| ());
    for (to, truth) in [("a=own+0.1", -0.2), ("a=own-0.1", 0.2)] {
        let found = &units.average_effect(&set("a=own"), &set(to), None).unwrap()[0];
        // Least squares on the true columns has an error of 0.1 · 0.5 / (0.25 · √1000).
        assert!(
            (found.estimate - truth).abs() < 0.02 && found.standard_error < Some(1.4 * 0.0063),
            "{found}"
        );
    }
    let own = units.dose_response(&set("a=own")).unwrap();
    assert_near(numbers(&own, "mean")[0], mean(&numbers(&table, "y")), 1e-9);

    let far = &units.average_effect(&set("a=4"), &set("a=6"), None).unwrap()[0];
    assert_eq!((far.method, far.interval), (Method::NoOverlap, None));
    let treated =
        units.average_effect_with(&set("a=4"), &set("a=6"), None, &averaging(Among::Treated, false));
    assert_refused(treated, "`among=overlap`");
}

#[test]
fn units_whose_doses_vary_more_count_no_more() {
    let table = simulate(3000, 1, ["x", "z", "a", "y"], |rng| {
        let (x, z) = (rng.normal(), rng.coin(0.5));
        let a = 10.0 + 0.3 * x + (0.5 + z) * rng.normal();
        [x, z, a, x + (a - 10.0) * 2.0 * z + rng.normal()]
    });
    // With no effect stage, the model's slopes are no help. Least squares would find a slope of 1.8.
    let mut blind = named(elsewise::Mechanism::Additive);
    (blind.skip_overlap, blind.members) = (false, Some(3));
    let units = abduct(&fit(&table, &["a"], &blind), &table, &Default::default());
    let found = &units.average_effect(&set("a=own"), &set("a=own+0.2"), None).unwrap()[0];
    assert_near(found.estimate, 0.2, 0.04);
}

#[test]
fn the_band_holds_a_curve_at_its_steep_end() {
    let truth = |a: f64| 3.0 * (1.0 - (-a / 3.0).exp());
    let table = simulate(2000, 1, ["x", "a", "y"], |rng| {
        let (x, a) = (rng.normal(), rng.between(0.0, 50.0));
        [x, a, truth(a) + 0.3 * x + 0.3 * rng.normal()]
    });
    let curve = studied(&table, |_| ()).1.dose_response(&set("a=0.5,1,2,4,8,40")).unwrap();
    let [doses, means, highs] = ["a", "mean", "ci_high"].map(|name| numbers(&curve, name));
    for point in 0..6 {
        let margin = highs[point] - means[point];
        assert!(margin < 0.15 && (means[point] - truth(doses[point])).abs() < 1.5 * margin, "{curve:?}");
    }
}

#[test]
fn a_power_law_has_its_exponent_for_an_elasticity() {
    let table = simulate(2000, 1, ["x", "a", "y"], |rng| {
        let x = rng.normal();
        let a = (2.0 + 0.1 * x + 0.25 * rng.normal()).exp();
        [x, a, (7.0 + 0.4 * x + 0.15 * rng.normal()).exp() * a.powf(-1.2)]
    });
    let (units, mut with_elasticity) = (studied(&table, |_| ()).1, Averaging::default());
    with_elasticity.elasticity = true;
    let curve = units.dose_response_with(&set("a=6,9,own"), &with_elasticity).unwrap();
    assert_all_near(&numbers(&curve, "elasticity"), &[-1.2; 3], 0.12);
    let widths =
        zip(&numbers(&curve, "elasticity_high"), &numbers(&curve, "elasticity_low"), |high, low| high - low);
    assert!(widths.iter().all(|width| (0.01..0.5).contains(width)), "{widths:?}");
    assert_refused(units.dose_response_with(&set("a=own+1"), &with_elasticity), "not at a shift");
}

#[test]
fn a_curve_of_more_points_than_one_block_is_the_same_as_of_a_few() {
    let table = simulate(4500, 1, ["x", "a", "y"], |rng| {
        let (x, a) = (rng.normal(), rng.between(0.0, 3.0));
        [x, a, x + a.sin() + rng.normal()]
    });
    let (_, units) = studied(&table, |_| ());
    let [many, few] = ["a=0.5:2.5:0.005", "a=0.5:2.5:1"].map(|grid| units.dose_response(&set(grid)).unwrap());
    assert_eq!(many.rows(), 401);
    for column in ["mean", "ci_low", "ci_high", "modelled", "supported"] {
        assert_all_near(&numbers(&many.take(&[0, 200, 400]), column), &numbers(&few, column), 1e-9);
    }
}
