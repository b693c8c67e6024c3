//! A mixture's values at many normal scores at once, as joint draws need them.
//!
//! The value is a smooth and nearly straight function of the score, and its inverse is cheap. So a few
//! points of the inverse, joined by cubics, stand for hundreds of runs of Newton's method.

use super::mixture::LARGEST_SCORE;
use super::{Mixture, gaussian};

/// With fewer scores, solving for each is quicker.
const FEWEST_INTERPOLATED: usize = 16;
/// In normal scores: how far a cubic may miss its middle. It is then halved, which cuts that 16-fold.
const LARGEST_MISS: f64 = 4e-6;

#[derive(Clone, Copy)]
struct Knot {
    score: f64,
    value: f64,
    slope: f64,
}

/// The cubic with the values and slopes of two knots.
struct Piece {
    from: Knot,
    to: Knot,
    /// If not, it only gives Newton's method a start.
    is_close: bool,
}

impl Piece {
    /// The value and the slope.
    fn at(&self, score: f64) -> (f64, f64) {
        let Self { from, to, .. } = self;
        let (inverse_width, along) = (1.0 / (to.score - from.score), score - from.score);
        let (chord, share) = ((to.value - from.value) * inverse_width, along * inverse_width);
        let square = (3.0 * chord - 2.0 * from.slope - to.slope) * share;
        let cube = (from.slope + to.slope - 2.0 * chord) * share * share;
        (from.value + along * (from.slope + square + cube), from.slope + 2.0 * square + 3.0 * cube)
    }

    /// A value between the knots', even where the cubic swings wide.
    fn guess(&self, score: f64) -> f64 {
        let ((value, _), low, high) = (self.at(score), self.from.value, self.to.value);
        if low <= value && value <= high { value } else { low.midpoint(high) }
    }

    /// Whether the cubic has the value and the slope of a knot near its middle.
    fn meets(&self, knot: Knot) -> bool {
        let ((value, slope), quarter) = (self.at(knot.score), 0.25 * (self.to.score - self.from.score));
        let miss = (value - knot.value).abs() + quarter * (slope - knot.slope).abs();
        (knot.score - self.from.score.midpoint(self.to.score)).abs() < quarter
            && miss < LARGEST_MISS * knot.slope
    }
}

impl Mixture {
    /// Replaces each score by its value.
    pub(crate) fn at_scores(&self, scores: &mut [f64]) {
        scores.iter_mut().for_each(|score| *score = score.clamp(-LARGEST_SCORE, LARGEST_SCORE));
        let least = scores.iter().copied().fold(f64::INFINITY, f64::min);
        let greatest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        if scores.len() < FEWEST_INTERPOLATED || least >= greatest {
            return scores.iter_mut().for_each(|score| *score = self.at_score(*score));
        }
        let [from, to] = [least, greatest].map(|score| self.knot(self.at_score(score)));
        let mut pieces = Vec::new();
        self.refine(Piece { from, to, is_close: false }, scores.len().ilog2(), &mut pieces);
        for score in scores {
            let piece = &pieces[pieces[1..].partition_point(|piece| piece.from.score <= *score)];
            *score = if piece.is_close {
                piece.at(*score).0
            } else {
                self.at_score_near(*score, piece.guess(*score))
            };
        }
    }

    fn knot(&self, value: f64) -> Knot {
        let (score, density) = self.score_and_density(value);
        Knot { score, value, slope: gaussian::density(score) / density }
    }

    /// Halves a piece until its parts are close, or there would be more of them than scores.
    fn refine(&self, piece: Piece, halvings_left: u32, pieces: &mut Vec<Piece>) {
        if piece.is_close || halvings_left == 0 {
            return pieces.push(piece);
        }
        let Piece { from, to, .. } = piece;
        let middle = self.knot(piece.guess(from.score.midpoint(to.score)));
        if from.score < middle.score && middle.score < to.score {
            let is_close = piece.meets(middle);
            self.refine(Piece { from, to: middle, is_close }, halvings_left - 1, pieces);
            self.refine(Piece { from: middle, to, is_close }, halvings_left - 1, pieces);
        } else {
            pieces.push(piece);
        }
    }
}
