//! The small tools, against closed forms.

use super::checks::{assert_near, assert_share_below};
use super::summary::{
    correlation, mean, quantile, ranks, robust_centre_and_spread, softmax, standard_deviation,
};
use super::{Factor, Key, rounded, solve_increasing};

#[test]
fn roots_are_found_where_plain_newton_fails() {
    let overshooting = |x: f64| ((x - 3.0).atan(), 1.0 / (1.0 + (x - 3.0).powi(2)));
    assert_near!(solve_increasing(overshooting, -50.0, 1.0), 3.0, 1e-9);
    let flat_at_the_start = |x: f64| ((x - 1e6).tanh(), 1.0 - (x - 1e6).tanh().powi(2));
    assert_near!(solve_increasing(flat_at_the_start, 0.0, 1.0), 1e6, 1e-6);
    let jumping = |x: f64| ((x - 0.25).signum(), 0.0);
    assert_near!(solve_increasing(jumping, 7.0, 1.0), 0.25, 1e-9);
}

#[test]
fn draws_from_a_singular_covariance_have_that_covariance() {
    let loadings = [[1.0, 0.0], [0.6, 0.8], [0.6, 0.8], [-2.0, 1.0], [0.0, 0.0]];
    let covariance = |i: usize, j: usize| loadings[i][0] * loadings[j][0] + loadings[i][1] * loadings[j][1];
    let (factor, mut stream) = (Factor::new(5, covariance), Key(1).stream());
    let mut draws = vec![[0.0; 5]; 40_000];
    draws.iter_mut().for_each(|draw| factor.add_draw(&mut stream, draw));
    for (i, j) in (0..5).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let products: Vec<f64> = draws.iter().map(|draw| draw[i] * draw[j]).collect();
        assert_near!(mean(&products), covariance(i, j), 0.03 * (covariance(i, i) * covariance(j, j)).sqrt());
    }
    assert!(draws.iter().all(|draw| (draw[1] - draw[2]).abs() < 1e-12));
}

#[test]
fn keys_never_change() {
    // The first output of SplitMix64 from the seed 0.
    assert_eq!(Key(0).with(0), Key(0xe220_a839_7b1d_cdaf));
    assert_ne!(Key(0).with(1).with(2), Key(0).with(2).with(1));
    assert_ne!(Key(0).with_text("ab").with_text("c"), Key(0).with_text("a").with_text("bc"));
}

#[test]
fn streams_are_uniform_and_normal_and_shuffle_evenly() {
    let mut stream = Key(2).stream();
    let uniforms: Vec<f64> = (0..50_000).map(|_| stream.uniform()).collect();
    let normals: Vec<f64> = (0..50_000).map(|_| stream.normal()).collect();
    for (level, score) in [(0.001, -3.090_232), (0.158_655, -1.0), (0.5, 0.0), (0.975, 1.959_964)] {
        assert_share_below(&uniforms, level, level, "uniforms");
        assert_share_below(&normals, score, level, "normals");
    }
    let order = |_| {
        let mut items = [0.0, 1.0, 2.0];
        stream.shuffle(&mut items);
        3.0 * items[0] + items[1]
    };
    let orders: Vec<f64> = (0..30_000).map(order).collect();
    for (rank, code) in [1.0, 2.0, 3.0, 5.0, 6.0].into_iter().enumerate() {
        assert_share_below(&orders, code, (rank + 1) as f64 / 6.0, "orders");
    }
}

#[test]
fn summaries_match_values_worked_by_hand() {
    assert_near!(standard_deviation(&[1e200, 3e200, 5e200]), 2e200, 1e186);
    assert_eq!(standard_deviation(&[4.0]), 0.0);
    assert_eq!([0.0, 0.25, 1.0].map(|level| quantile(&[1.0, 3.0, 9.0], level)), [1.0, 2.0, 9.0]);
    assert_near!(correlation(&[1.0, 2.0, 3.0], &[1.0, 3.0, 2.0]), 0.5, 1e-15);
    assert_eq!(ranks(&[5.0, 1.0, 5.0]), [2.0, 0.5, 2.0]);
    assert_eq!(robust_centre_and_spread(&[0.0, 1.0, 2.0, 3.0, 1e30]), (2.0, 1.0));
    assert_eq!(robust_centre_and_spread(&[7.0, 7.0]), (7.0, 1.0));
}

#[test]
fn softmax_survives_huge_and_impossible_weights() {
    let mut weights = [1000.0, 1000.0 + 3f64.ln(), f64::NEG_INFINITY];
    assert_near!(softmax(&mut weights), 1000.0 + 4f64.ln(), 1e-12);
    assert_near!(weights[1], 0.75, 1e-12);
    assert_eq!(softmax(&mut [f64::NEG_INFINITY; 2]), f64::NEG_INFINITY);
    assert!(softmax(&mut [f64::NAN, f64::NAN]).is_nan());
}

#[test]
fn numbers_are_shown_to_four_digits() {
    let shown = [1234.567, -0.0, 0.001_234_56, 99_999.0, 1.5e-7, 2e12].map(rounded);
    assert_eq!(shown, ["1235", "0", "0.001235", "100000", "1.500e-7", "2.000e12"]);
}
