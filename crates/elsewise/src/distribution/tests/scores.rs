//! The law of a normal score given a pinned one, against integrals of SciPy's normal law.

use serde::Deserialize;

use super::reference;
use crate::distribution::{ScoreLaw, TruncatedNormal, gaussian};
use crate::numeric::checks::assert_near;

#[derive(Debug, Deserialize)]
pub(super) struct Case {
    #[serde(rename = "pin")]
    range: [Option<f64>; 2],
    carried: f64,
    fresh: f64,
    /// A score, and the logarithms of the density, the cdf and the survival function there.
    points: Vec<[f64; 4]>,
}

impl Case {
    fn law(&self) -> ScoreLaw {
        let range = TruncatedNormal::between(
            self.range[0].unwrap_or(f64::NEG_INFINITY),
            self.range[1].unwrap_or(f64::INFINITY),
        );
        ScoreLaw::given(Some(range), self.carried, self.carried.powi(2) + self.fresh.powi(2))
    }
}

#[test]
fn densities_and_tails_match_scipy() {
    for case in reference().pinned {
        let law = case.law();
        for &[z, density, below, above] in &case.points {
            let tolerance = |log: f64| if log < -600.0 { 1e-3 } else { 1e-6 };
            assert_near!(law.log_density(z), density, 1e-6, "at {z} for {law:?}");
            assert_near!(law.log_mass(f64::NEG_INFINITY, z), below, tolerance(below), "at {z} for {law:?}");
            assert_near!(law.log_mass(z, f64::INFINITY), above, tolerance(above), "at {z} for {law:?}");
            assert_near!(law.cdf(z), below.exp(), 1e-7, "at {z} for {law:?}");
        }
    }
}

#[test]
fn quantiles_match_scipy() {
    for case in reference().pinned {
        for &[z, _, below, _] in case.points.iter().filter(|point| point[2] > -200.0 && point[3] > -15.0) {
            assert_near!(case.law().quantile(below.exp()), z, 1e-6, "for {:?}", case.law());
        }
    }
}

#[test]
fn a_point_pin_gives_the_conditional_normal_law() {
    let law = ScoreLaw::given(Some(TruncatedNormal::at(2.0)), 0.6, 1.0);
    assert_near!(law.quantile(0.975), 1.2 + 0.8 * 1.959_963_984_540_054, 1e-12);
    assert_near!(law.survival(2.0), 0.158_655_253_931_457_05, 1e-15);
    // ln Φ(−50).
    assert_near!(law.log_mass(1.2 + 0.8 * 50.0, f64::INFINITY), -1_254.831_361_139_42, 1e-3);
}

#[test]
fn with_nothing_fresh_the_score_stays_in_its_pin() {
    let law = ScoreLaw::given(Some(TruncatedNormal::between(0.0, f64::INFINITY)), 1.0, 1.0);
    assert_eq!((law.cdf(-0.1), law.log_mass(-2.0, -1.0)), (0.0, f64::NEG_INFINITY));
    assert_near!(law.cdf(1.0), 0.682_689_492_137_085_9, 1e-15);
    assert_near!(law.quantile(0.95), 1.959_963_984_540_054, 1e-12);
    assert_near!(law.log_density(1.0), 2f64.ln() + gaussian::log_density(1.0), 1e-12);
    assert!(ScoreLaw::given(Some(TruncatedNormal::at(0.4)), 1.0, 1.0).is_certain());
}

#[test]
fn the_normal_quantile_inverts_the_cdf_into_the_far_tail() {
    for z in (0..=300).map(|step| -0.1 * f64::from(step)) {
        assert_near!(gaussian::quantile(gaussian::cdf(z)), z, 1e-12);
    }
}
