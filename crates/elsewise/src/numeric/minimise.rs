//! The least of a smooth function of a few numbers, by the quasi-Newton method BFGS.

use nalgebra::{DMatrix, DVector};

const MOST_STEPS: usize = 80;
const MOST_HALVINGS: usize = 20;
/// The numbers are logarithms, and a longer step would leave the region that the gradient tells of.
const LONGEST_STEP: f64 = 2.0;

/// `loss` gives a value with its gradient, or None out of its range. It ends once a step gains less than `tolerance`.
pub(crate) fn minimise(
    loss: impl Fn(&DVector<f64>) -> Option<(f64, DVector<f64>)>,
    mut at: DVector<f64>,
    tolerance: f64,
) -> DVector<f64> {
    let Some((mut value, mut gradient)) = loss(&at) else { return at };
    let identity = DMatrix::identity(at.len(), at.len());
    let mut inverse = identity.clone();
    for _ in 0..MOST_STEPS {
        let direction = -&inverse * &gradient;
        let longest = (LONGEST_STEP / direction.amax()).min(1.0);
        let mut steps = (0..MOST_HALVINGS).map(|halvings| &direction * longest / 2f64.powi(halvings as i32));
        let gains = |step: DVector<f64>| {
            let found =
                loss(&(&at + &step)).filter(|(next, _)| *next <= value + 1e-4 * gradient.dot(&step))?;
            Some((step, found))
        };
        let Some((step, (next, next_gradient))) = steps.find_map(gains) else { break };
        let change = &next_gradient - &gradient;
        let curvature = step.dot(&change);
        if curvature > 0.0 {
            let projection = &identity - &step * change.transpose() / curvature;
            inverse = &projection * inverse * projection.transpose() + &step * step.transpose() / curvature;
        }
        let gain = value - next;
        at += step;
        (value, gradient) = (next, next_gradient);
        if gain < tolerance {
            break;
        }
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_rosenbrocks_valley_to_its_end() {
        let loss = |at: &DVector<f64>| {
            let (miss, bend) = (1.0 - at[0], at[1] - at[0] * at[0]);
            let gradient = vec![-2.0 * miss - 400.0 * at[0] * bend, 200.0 * bend];
            Some((miss * miss + 100.0 * bend * bend, gradient.into()))
        };
        let found = minimise(loss, vec![-1.2, 1.0].into(), 1e-14);
        assert!(found.add_scalar(-1.0).amax() < 1e-4, "{found}");
    }
}
