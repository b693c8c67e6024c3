//! Moving a whole mixture, so that the recorded outcome gets another mean.
//!
//! Only the latent value moves, so counts stay whole and bounds hold. The *working mean* is on the standardised
//! scale, or in log-odds for a 0/1 outcome. It has a closed form: the true mean, less a count's rounding away from
//! its ends.

use super::{Mixture, OutcomeScale, Placement};
use crate::numeric::solve_increasing;

const LARGEST_LOG_ODDS: f64 = 12.0;
const LONGEST_STRETCH: f64 = 1000.0;

impl Mixture {
    /// Whether it has a working mean.
    pub(crate) fn can_move(&self) -> bool {
        self.laws.iter().all(|law| law.has_mean() && law.unit.is_none())
    }

    /// E max(Y − y, 0), and its slope in a shift of Y.
    fn excess(&self, y: f64) -> (f64, f64) {
        self.terms.iter().fold((0.0, 0.0), |(sum, slope), term| {
            let (law, z) = (self.laws[term.law].event.law(), (y - term.at.location) / term.at.scale);
            let standard = Placement { scale: 1.0, ..term.at };
            let (tail, density) = self.laws[term.law].tail_and_density(z.abs(), standard);
            let excess = law.excess(z.abs(), tail, density).max(0.0) + (-z).max(0.0);
            (
                sum + term.weight * term.at.scale * excess,
                slope + term.weight * if z < 0.0 { 1.0 - tail } else { tail },
            )
        })
    }

    /// The mean of the values beyond `y`.
    pub(crate) fn mean_beyond(&self, y: f64) -> f64 {
        let (excess, chance) = self.excess(y);
        y + if chance > 1e-9 { excess / chance } else { 0.0 }
    }

    /// The working mean after a shift, and its slope.
    fn shifted_mean(&self, scale: &OutcomeScale, shift: f64) -> (f64, f64) {
        if scale.is_binary() {
            let (below, above, density) = self.tails_and_density(scale.latent(0.5) - shift);
            let [below, above] = [below, above].map(|chance| chance.max(f64::MIN_POSITIVE));
            return ((above / below).ln(), density / (above * below));
        }
        let step = if scale.whole_numbers { 1.0 / scale.spread } else { 0.0 };
        let step_at = |y: f64| {
            let (_, above, density) =
                if step > 0.0 { self.tails_and_density(y - shift) } else { Default::default() };
            (step * above, step * density)
        };
        let (mut mean, mut slope) = scale.lowest.map_or((self.location() + shift, 1.0), |lowest| {
            let lowest = scale.latent(lowest);
            let (first, rest) = (step_at(lowest + 0.5 * step), self.excess(lowest + step - shift));
            (lowest + first.0 + rest.0, first.1 + rest.1)
        });
        if let Some(highest) = scale.highest.map(|highest| scale.latent(highest)) {
            let (last, beyond) = (step_at(highest - 0.5 * step), self.excess(highest - step - shift));
            (mean, slope) = (mean + last.0 - beyond.0, slope + last.1 - beyond.1);
        }
        (mean, slope)
    }

    pub(crate) fn working_mean(&self, scale: &OutcomeScale) -> f64 {
        let mean = self.shifted_mean(scale, 0.0).0;
        if scale.is_binary() { mean.clamp(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS) } else { mean }
    }

    /// Where most outcomes sit at a bound, a shift alone could lift them all off it to raise the mean. So a move
    /// away from that bound stretches the rest instead: none of it if a quarter sit there, and all from half on.
    fn stretch(&mut self, scale: &OutcomeScale, mean: f64, target: f64) -> bool {
        let bound = if target > mean { scale.lowest } else { scale.highest }.filter(|_| !scale.is_binary());
        let Some(bound) = bound.map(|bound| scale.latent(bound)) else { return false };
        let (below, above, _) = self.tails_and_density(bound);
        let power = (4.0 * (if target > mean { below } else { above } - 0.25)).min(1.0);
        let factor = ((target - bound) / (mean - bound)).powf(power).min(LONGEST_STRETCH);
        if !(power > 0.0 && factor > 1.0) {
            return false;
        }
        for term in &mut self.terms {
            (term.at.location, term.at.scale) =
                (bound + factor * (term.at.location - bound), factor * term.at.scale);
        }
        true
    }

    /// Changes the working mean. Past half of the way to a bound, it only approaches that bound.
    pub(crate) fn move_mean(&mut self, scale: &OutcomeScale, change: f64) {
        let (mean, slope) = self.shifted_mean(scale, 0.0);
        let bound = if change < 0.0 { scale.lowest } else { scale.highest }.filter(|_| !scale.is_binary());
        let room = bound.map_or(f64::INFINITY, |bound| (scale.latent(bound) - mean).abs());
        let change =
            if change.abs() < 0.5 * room { change } else { room * (change.signum() - 0.25 * room / change) };
        let target = mean + change;
        let (mean, slope) =
            if self.stretch(scale, mean, target) { self.shifted_mean(scale, 0.0) } else { (mean, slope) };
        self.shift_mean(scale, (mean, slope), target);
    }

    /// Multiplies the scales, and keeps the working mean.
    pub(crate) fn widen(&mut self, scale: &OutcomeScale, factor: f64) {
        let mean = (factor != 1.0 && !scale.is_plain()).then(|| self.shifted_mean(scale, 0.0).0);
        self.terms.iter_mut().for_each(|term| term.at.scale *= factor);
        if let Some(mean) = mean {
            self.shift_mean(scale, self.shifted_mean(scale, 0.0), mean);
        }
    }

    /// From the present working mean, with its slope.
    fn shift_mean(&mut self, scale: &OutcomeScale, (mean, slope): (f64, f64), target: f64) {
        let (change, width) = (target - mean, self.typical_scale());
        let size = change.abs();
        let shift = match size > 1e-12 {
            false => return,
            true if scale.is_plain() => change,
            true => {
                let miss = |shift: f64| {
                    let (moved, slope) = self.shifted_mean(scale, shift);
                    ((moved - mean - change) / size, slope / size)
                };
                let furthest = 3.0 * width + if scale.is_binary() { 0.0 } else { size };
                solve_increasing(miss, (change / slope.max(1e-12)).clamp(-furthest, furthest), width)
            }
        };
        self.terms.iter_mut().for_each(|term| term.at.location += shift);
    }
}

#[cfg(test)]
mod tests {
    use super::super::tails::Tails;
    use super::super::{ComponentLaw, Family, ScoreLaw, StudentT, Term};
    use super::*;

    fn mixture() -> Mixture {
        let families = [Family::Gaussian, Family::Laplace, Family::StudentT(StudentT::new(4.0))];
        let term = |law: usize| Term {
            weight: 1.0 / 3.0,
            law,
            at: Placement { location: 0.4 * law as f64 - 1.0, scale: 0.7, spread: 0.0 },
        };
        Mixture {
            laws: families.map(|event| ComponentLaw { event, unit: None }).into(),
            terms: (0..3).map(term).collect(),
        }
    }

    /// By quadrature or summation, which shares nothing with the closed forms.
    fn mean(mixture: &Mixture, scale: OutcomeScale) -> f64 {
        Tails::new(mixture, &ScoreLaw::STANDARD.into(), scale).mean()
    }

    #[test]
    fn the_true_mean_moves_by_what_was_asked() {
        for (lowest, highest) in [(None, None), (Some(0.0), None), (None, Some(3.0)), (Some(0.0), Some(4.0))]
        {
            for (whole_numbers, change) in [(false, 0.1), (false, -0.2), (true, 0.1), (true, -0.2)] {
                let (scale, mut moved) =
                    (OutcomeScale { centre: 2.0, spread: 2.0, whole_numbers, lowest, highest }, mixture());
                moved.move_mean(&scale, change);
                let miss = mean(&moved, scale) - mean(&mixture(), scale) - 2.0 * change;
                assert!(miss.abs() < if whole_numbers { 0.005 } else { 1e-4 }, "{scale:?} {change}: {miss}");
            }
        }
    }

    #[test]
    fn widening_keeps_the_true_mean() {
        for lowest in [None, Some(0.0)] {
            let scale =
                OutcomeScale { centre: 2.0, spread: 2.0, whole_numbers: false, lowest, highest: None };
            let mut wider = mixture();
            wider.widen(&scale, 1.5);
            assert!((mean(&wider, scale) - mean(&mixture(), scale)).abs() < 1e-4);
            assert!((wider.typical_scale() - 1.05).abs() < 1e-12);
        }
    }

    #[test]
    fn an_outcome_that_is_mostly_zero_stays_so_when_its_mean_is_raised_far() {
        let floored = OutcomeScale {
            centre: -2.0,
            spread: 1.0,
            whole_numbers: false,
            lowest: Some(0.0),
            highest: None,
        };
        let mut moved = mixture();
        moved.move_mean(&floored, 0.5);
        assert!((mean(&moved, floored) - mean(&mixture(), floored) - 0.5).abs() < 1e-4);
        assert!(moved.tails_and_density(2.0).0 > 0.8);
    }

    #[test]
    fn a_chance_moves_in_log_odds_and_a_mean_never_passes_a_bound() {
        let binary = OutcomeScale {
            centre: 0.3,
            spread: 0.4,
            whole_numbers: true,
            lowest: Some(0.0),
            highest: Some(1.0),
        };
        let (log_odds, mut moved) = (|chance: f64| (chance / (1.0 - chance)).ln(), mixture());
        moved.move_mean(&binary, -3.0);
        assert!((log_odds(mean(&moved, binary)) - log_odds(mean(&mixture(), binary)) + 3.0).abs() < 1e-4);

        let (floored, mut moved) =
            (OutcomeScale { whole_numbers: false, highest: None, ..binary }, mixture());
        moved.move_mean(&floored, -10.0);
        assert!((1e-6..0.05).contains(&(mean(&moved, floored) / mean(&mixture(), floored))));
    }
}
