//! Policies: what they choose, and whether what they say they earn is so.

use elsewise::{
    Budget, Column, Criterion, Goal, Measured, Policy, Questions, Roles, Table, Targeting, Units,
};

use crate::tools::*;
use crate::worlds::{LINEAR, STEP_AND_SLOPE, linear, linear_mean, step_and_slope};

fn policy(
    units: &Units,
    grid: &str,
    change: impl FnOnce(&mut Goal, &mut Targeting),
) -> elsewise::Result<Policy> {
    let (mut goal, mut targeting) = Default::default();
    change(&mut goal, &mut targeting);
    units.policy(&set(grid), &goal, &targeting)
}

fn a_fifth(_: &mut Goal, targeting: &mut Targeting) {
    targeting.budget = Some(Budget::Share(0.2));
}

#[track_caller]
fn assert_finds(found: Option<Measured>, truth: f64) {
    assert_near(found.unwrap().estimate, truth, 3.0 * found.unwrap().standard_error + 1e-9);
}

fn only(table: &Table, names: &[&str]) -> Table {
    Table::new(names.iter().map(|&name| (name, table.column(name).unwrap().clone()))).unwrap()
}

#[test]
fn a_budget_earns_nearly_the_most_that_it_could_and_what_the_policy_says() {
    let (table, model) = &*STEP_AND_SLOPE;
    for table in [table, &step_and_slope(3000, 2)] {
        let found = policy(&abduct(model, table, &Default::default()), "a=0,1", a_fifth).unwrap();
        let (chosen, effects) = (numbers(&found.units, "a"), numbers(table, "true_effect"));
        let earned = |actions: &[f64]| mean(&zip(actions, &effects, |a, effect| a * effect));
        let best = Vec::from_iter(effects.iter().map(|&effect| f64::from(effect >= quantile(&effects, 0.8))));
        assert_eq!((mean(&chosen), found.actions[1].units), (0.2, 600));
        assert!(earned(&chosen) > 0.9 * earned(&best));
        assert_finds(found.value, mean(&numbers(table, "x")) + earned(&chosen));
        assert_finds(found.gain_over_baseline, earned(&chosen));
        assert_finds(found.gain_over_random, earned(&chosen) - 0.2 * mean(&effects));
        assert_finds(found.gain_over_current, earned(&chosen) - earned(&numbers(table, "a")));
        assert_finds(found.gain_over_best_single, earned(&chosen) - mean(&effects));
        assert_finds(found.curve[9].gain, mean(&effects));
        // For a normal effect that is ranked rightly, the area is its deviation over 2√π.
        assert_finds(found.qini, 1.25f64.sqrt() / 3.545);
        assert!(found.gain_over_random.unwrap().standard_error < 0.025);
    }
}

#[test]
fn no_assignment_reads_an_outcome_or_an_action() {
    // With no id, some of these rows have the evidence and the action of a training row.
    let coarse = |seed: u64| {
        let table = simulate(500, seed, ["x", "u", "a", "y"], |rng| {
            let ([x, u], a) = ([(); 2].map(|()| (4.0 * rng.normal()).round()), rng.coin(0.5));
            [x, u, a, 0.2 * a * x + rng.normal()]
        });
        only(&table, &["x", "u", "a", "y"])
    };
    let (model, new) =
        (elsewise::fit(&coarse(1), &Roles::new("y", &["a"]), &small(), &runtime()).unwrap(), coarse(2));
    for depth in [None, Some(2)] {
        let chosen = |units: &Units| {
            policy(units, "a=0,1", |_, t| (t.budget, t.depth) = (Some(Budget::Share(0.3)), depth)).unwrap()
        };
        let (judged, blind) = (
            chosen(&abduct(&model, &new, &Default::default())),
            chosen(&predict(&model, &only(&new, &["x", "u"]))),
        );
        assert_eq!((&judged.units, &judged.rule), (&blind.units, &blind.rule));
        assert!(judged.value.is_some() && blind.value.is_none() && says(&blind.notes(), "not judged"));
    }
}

#[test]
fn identical_arms_earn_nothing_even_where_rows_look_alike() {
    let gains = (0..12).map(|seed| {
        let table = simulate(900, seed, ["x", "u", "v", "w", "a", "y"], |rng| {
            let [x, u, v, w] = [(); 4].map(|()| rng.coin(0.5));
            [x, u, v, w, (3.0 * rng.uniform()).floor(), rng.coin(0.2 + 0.3 * x)]
        });
        let table = only(&table, &["x", "u", "v", "w", "a", "y"]);
        let model = elsewise::fit(&table, &Roles::new("y", &["a"]), &small(), &runtime()).unwrap();
        let part = policy(&abduct(&model, &head(&table, 800), &Default::default()), "a=0,1,2", |_, _| ());
        assert!(says(&part.unwrap().notes(), "look like training rows"));
        // A file in another order is still the training table.
        let reversed = table.take(&Vec::from_iter((0..900).rev()));
        policy(&abduct(&model, &reversed, &Default::default()), "a=0,1,2", |_, _| ())
            .unwrap()
            .gain_over_current
            .unwrap()
    });
    let gains = Vec::from_iter(gains);
    assert!(gains.iter().filter(|gain| gain.interval.0 > 0.0).count() <= 1);
    assert!(mean(&Vec::from_iter(gains.iter().map(|gain| gain.estimate))) < 0.01);
}

#[test]
fn a_tree_is_the_rule_that_it_prints_and_keeps_to_its_budget() {
    let (table, model) = &*STEP_AND_SLOPE;
    let units = abduct(model, table, &Default::default());
    for (budget, least) in [(None, 0.68), (Some(Budget::Share(0.2)), 0.36)] {
        let found = policy(&units, "a=0,1", |_, t| (t.budget, t.depth) = (budget, Some(2))).unwrap();
        let (chosen, rule) = (numbers(&found.units, "a"), found.rule.as_ref().unwrap());
        let (step, slope) = (numbers(table, "step"), numbers(table, "slope"));
        for (unit, action) in chosen.iter().enumerate() {
            let meets = |condition: &elsewise::Condition| {
                let value = if condition.column == "step" { step[unit] } else { slope[unit] };
                let (low, high) = condition.ranges[0];
                low.is_none_or(|low| value > low) && high.is_none_or(|high| value <= high)
            };
            let met = rule.iter().filter(|leaf| leaf.conditions.iter().all(meets));
            assert_eq!(
                Vec::from_iter(met.map(|leaf| leaf.allotment.action.clone())),
                [format!("a = {action}")]
            );
        }
        let earned = mean(&zip(&chosen, &numbers(table, "true_effect"), |a, effect| a * effect));
        assert!(
            rule.len() <= 4 && earned > least && (budget.is_none() || mean(&chosen) <= 0.2),
            "{earned} {found}"
        );
        assert_finds(found.gain_over_baseline, earned);
    }
}

#[test]
fn a_leaf_that_passes_the_budget_is_treated_by_lot_and_lack_of_support_is_no_skill() {
    let table = simulate(1200, 1, ["x", "kind", "a", "y"], |rng| {
        let (x, kind) = (rng.uniform(), rng.coin(0.5));
        let a = rng.coin(if x < 0.3 { 0.0 } else { 0.5 });
        [x, kind, a, 2.0 * a * kind + 0.5 * rng.normal()]
    });
    let units = studied(&table, |_| ()).1;
    let found = policy(&units, "a=0,1", |goal, t| {
        (goal.allow_unsupported, t.budget, t.depth) = (true, Some(Budget::Share(0.1)), Some(1))
    })
    .unwrap();
    let earned = mean(&zip(&numbers(&found.units, "a"), &numbers(&table, "kind"), |a, kind| 2.0 * a * kind));
    assert!(
        earned > 0.18
            && found.rule.unwrap().iter().any(|leaf| leaf.part < 1.0 && leaf.when.contains("by lot"))
    );

    let outcomes =
        zip(&numbers(&table, "a"), &numbers(&step_and_slope(1200, 1), "x"), |a, noise| 2.0 * a + noise);
    let found =
        policy(&studied(&with_column(&table, "y", Column::Numbers(outcomes)), |_| ()).1, "a=0,1", |_, _| ())
            .unwrap();
    assert!(found.best_single == "a = 1" && says(&found.notes(), "have no choice"));
    [found.qini, found.gain_over_random, found.gain_over_best_single]
        .into_iter()
        .for_each(|gain| assert_finds(gain, 0.0));
}

#[test]
fn an_amount_buys_the_most_gain_for_its_cost() {
    let table = simulate(3000, 1, ["x", "a", "y"], |rng| {
        let (x, a) = (rng.uniform(), (3.0 * rng.uniform()).floor());
        [x, a, 4.0 * x * [0.0, 1.0, 1.5][a as usize] + 0.3 * rng.normal()]
    });
    let units = studied(&table, |_| ()).1;
    let found = policy(&units, "a=0,1,2", |goal, t| {
        (goal.costs, t.budget) = (vec!["a=0.5".into()], Some(Budget::Amount(1350.0)))
    })
    .unwrap();
    // Steps pay 4x − ½ and 2x − ½. Those above one level cost the budget where x passes 0.367 and 0.733.
    assert!((1349.0..=1350.0).contains(&found.cost));
    assert_all_near(&Vec::from_iter(found.actions.iter().map(|one| one.share)), &[0.367, 0.367, 0.267], 0.04);
}

#[test]
fn a_dose_is_chosen_for_profit_for_a_chance_or_to_be_low() {
    let table = linear(3000, 2);
    let (units, x) = (abduct(&LINEAR, &table, &Default::default()), numbers(&table, "x"));
    let chosen = |change: fn(&mut Goal)| {
        let found = policy(&units, "a=0.1:0.9:0.2", |goal, _| change(goal)).unwrap();
        (numbers(&found.units, "a"), found)
    };
    let profit = |x: f64, a: f64| (a - 0.2) * linear_mean(x, a);
    let (prices, found) = chosen(|goal| (goal.revenue, goal.unit_cost) = (Some("a".into()), Some(0.2)));
    let (earned, most) = (
        mean(&zip(&x, &prices, profit)),
        x.iter()
            .map(|&x| [0.1, 0.3, 0.5, 0.7, 0.9].map(|a| profit(x, a)).into_iter().fold(f64::MIN, f64::max)),
    );
    assert!(found.payoff == "profit" && earned > 0.98 * mean(&Vec::from_iter(most)));
    assert_finds(found.value, earned);
    assert_finds(found.gain_over_current, earned - mean(&zip(&x, &numbers(&table, "a"), profit)));

    let (doses, found) = chosen(|goal| goal.minimize = true);
    assert!(doses.iter().all(|&dose| dose == 0.9));
    assert_finds(found.gain_over_baseline, 2.4);
    let (doses, found) = chosen(|goal| goal.criterion = Criterion::ChanceAbove(1.0));
    assert_finds(found.value, mean(&zip(&x, &doses, |x, a| normal_cdf(linear_mean(x, a) - 1.0))));
}

#[test]
fn weights_count_in_the_budget_and_clusters_in_the_errors() {
    let plain = step_and_slope(600, 3);
    let weights =
        Vec::from_iter(numbers(&plain, "slope").iter().map(|&slope| if slope < 0.0 { 3.0 } else { 1.0 }));
    let (model, units) = studied(&with_column(&plain, "w", Column::Numbers(weights.clone())), |roles| {
        roles.weight = Some("w".into())
    });
    let found = policy(&units, "a=0,1", a_fifth).unwrap();
    assert_near(
        mean(&zip(&numbers(&found.units, "a"), &weights, |a, weight| a * weight)) / mean(&weights),
        0.2,
        0.003,
    );

    let new = with_column(&step_and_slope(400, 4), "w", Column::Numbers(vec![1.0; 400]));
    let error = |table: &Table| {
        policy(&abduct(&model, table, &Default::default()), "a=0,1", |_, _| ())
            .unwrap()
            .value
            .unwrap()
            .standard_error
    };
    assert_near(error(&new.take(&Vec::from_iter((0..1600).map(|row| row % 400)))) / error(&new), 1.0, 0.02);
}

#[test]
fn a_score_is_judged_as_it_is_and_one_that_saw_the_outcome_gets_a_warning() {
    let (table, model) = &*STEP_AND_SLOPE;
    let units = abduct(model, table, &Default::default());
    let own = units.effect(&set("a=0"), &set("a=1"), &[], false).unwrap();
    let by = |scores: (&Table, &str)| {
        units.policy_by_score(&set("a=0,1"), &Goal::default(), Some(Budget::Share(0.5)), scores)
    };
    assert_finds(by((table, "other")).unwrap().qini, 0.0);
    let backwards = by((table, "slope")).unwrap();
    assert_finds(backwards.qini, -1.0 / 3.545);
    assert!(
        !says(&backwards.notes(), "derived")
            && says(&by((&own, "mean")).unwrap().notes(), "'mean' seems to be derived")
    );
    assert_refused(by((table, "y")), "known before the action");
}

#[test]
fn a_list_of_questions_says_who_may_get_what() {
    let (table, model) = &*STEP_AND_SLOPE;
    let rows = Vec::from_iter((0..3000).chain(0..1000));
    let asked = with_column(
        &only(table, &["id"]).take(&rows),
        "a",
        Column::Integers((0..4000).map(|row| row / 3000).collect()),
    );
    let found = predict(model, table)
        .policy(&Questions::listed(asked), &Goal::default(), &Targeting::default())
        .unwrap();
    let chosen = numbers(&found.units, "a");
    assert!(mean(&chosen[..1000]) > 0.5 && mean(&chosen[1000..]) == 0.0);
}

#[test]
fn wrong_limits_are_refused_by_name() {
    let units = predict(&STEP_AND_SLOPE.1, &head(&STEP_AND_SLOPE.0, 5));
    assert_refused(policy(&units, "a=1,1", |_, _| ()), "at least two actions");
    assert_refused(policy(&units, "a=0,1", |_, t| t.depth = Some(0)), "`depth`");
    assert_refused(policy(&units, "a=0,1", |goal, _| goal.unit_cost = Some(1.0)), "`revenue`");
    for (budget, words) in [("120%", "0% to 100%"), ("20", "needs a `cost`"), ("-1", "0% to 100%")] {
        assert_refused(policy(&units, "a=0,1", |_, t| t.budget = Some(budget.parse().unwrap())), words);
    }
    assert_refused("a lot".parse::<Budget>(), "not a budget");
}

/// Villages share their evidence and a fold, so a member's top third is far from a third of its own fold.
#[test]
fn under_a_budget_the_gain_from_a_constant_effect_does_not_hang_on_the_seed() {
    let mut row = 0.0;
    let table = simulate(1200, 1, ["village", "x", "a", "y"], |rng| {
        let (village, a) = (f64::floor(row / 40.0), rng.coin(0.5));
        row += 1.0;
        [village, (1.7 * village * village).sin(), a, 3.0 * a + rng.normal()]
    });
    let mut roles = roles(&table, &["a"]);
    (roles.cluster, roles.randomised) = (Some("village".into()), true);
    for seed in 0..4 {
        let mut settings = small();
        settings.seed = seed;
        let model = elsewise::fit(&table, &roles, &settings, &runtime()).unwrap();
        let found = policy(&abduct(&model, &table, &Default::default()), "a=0,1", a_fifth).unwrap();
        let gain = found.gain_over_baseline.unwrap();
        assert_near(gain.estimate, 0.6, 0.07);
        assert!(gain.standard_error < 0.08, "{gain}");
    }
}

#[test]
fn units_that_have_no_record_change_no_figure_of_a_policy() {
    let (table, model) = &*STEP_AND_SLOPE;
    let with_new_units = |name: &str| {
        let values = numbers(table, name);
        let new = values.iter().map(|&value| match name {
            "a" | "y" => f64::NAN,
            _ => value - 1.0,
        });
        (name.to_owned(), Column::Numbers(values.iter().copied().chain(new).collect()))
    };
    let longer = Table::new(["x", "step", "slope", "other", "a", "y"].map(with_new_units)).unwrap();
    let ids = numbers(table, "id").into_iter().map(|id| id as i64).chain(0..table.rows() as i64);
    let longer = with_column(&longer, "id", Column::Integers(ids.collect()));
    let [plain, longer] = [table, &longer].map(|table| {
        let found = policy(&abduct(model, table, &Default::default()), "a=0,1", |_, _| ()).unwrap();
        found.gain_over_baseline.unwrap().estimate
    });
    // The bins in which baselines are corrected are cut on all units.
    assert_near(longer, plain, 0.002);
}
