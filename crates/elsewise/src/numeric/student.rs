//! Student's law and the chi-squared one, for intervals and p-values. Degrees of freedom that are not above zero give NaN.

use statrs::distribution::{ChiSquared, ContinuousCDF, Normal, StudentsT};

pub(crate) fn student_quantile(level: f64, freedom: f64) -> f64 {
    if freedom == f64::INFINITY {
        return Normal::standard().inverse_cdf(level);
    }
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::NAN, |law| law.inverse_cdf(level))
}

pub(crate) fn student_chance_above(value: f64, freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::NAN, |law| law.sf(value))
}

pub(crate) fn chi_squared_chance_above(value: f64, freedom: f64) -> f64 {
    ChiSquared::new(freedom).ok().filter(|_| !value.is_nan()).map_or(f64::NAN, |law| law.sf(value))
}
