//! A mixture's values at many normal scores at once, as joint draws need them.
//!
//! The value is a smooth and nearly straight function of the score, and its inverse is cheap. So a few
//! points of the inverse, joined by cubics, stand for hundreds of runs of Newton's method.

use super::mixture::LARGEST_SCORE;
use super::{Mixture, gaussian};
use crate::numeric::vectorised;

/// With fewer scores, solving for each is quicker.
const FEWEST_INTERPOLATED: usize = 16;
const STEPS_A_PIECE: usize = 32;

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
    /// The factors of the second and the third power.
    bends: [f64; 2],
    /// If not, it only gives Newton's method a start.
    is_close: bool,
}

impl Piece {
    fn new(from: Knot, to: Knot, is_close: bool) -> Self {
        let inverse_width = 1.0 / (to.score - from.score);
        let chord = (to.value - from.value) * inverse_width;
        let square = (3.0 * chord - 2.0 * from.slope - to.slope) * inverse_width;
        Self {
            from,
            to,
            bends: [square, (from.slope + to.slope - 2.0 * chord) * inverse_width.powi(2)],
            is_close,
        }
    }

    /// The value and the slope.
    fn at(&self, score: f64) -> (f64, f64) {
        let (from, along) = (self.from, score - self.from.score);
        let (square, cube) = (self.bends[0] * along, self.bends[1] * along * along);
        (from.value + along * (from.slope + square + cube), from.slope + 2.0 * square + 3.0 * cube)
    }

    #[cold]
    fn value(&self, mixture: &Mixture, score: f64) -> f64 {
        if self.is_close { self.at(score).0 } else { mixture.solve(score, self.guess(score), 0.0) }
    }

    /// A value between the knots', even where the cubic swings wide.
    fn guess(&self, score: f64) -> f64 {
        let ((value, _), low, high) = (self.at(score), self.from.value, self.to.value);
        if low <= value && value <= high { value } else { low.midpoint(high) }
    }

    /// Whether the cubic has the value and the slope of a knot near its middle.
    fn meets(&self, knot: Knot, largest_miss: f64) -> bool {
        let ((value, slope), quarter) = (self.at(knot.score), 0.25 * (self.to.score - self.from.score));
        let miss = (value - knot.value).abs() + quarter * (slope - knot.slope).abs();
        (knot.score - self.from.score.midpoint(self.to.score)).abs() < quarter
            && miss < largest_miss * knot.slope
    }
}

/// The pieces of one mixture so far, which grow to cover the scores that are asked.
pub(crate) struct Inverse {
    largest_miss: f64,
    pieces: Vec<Piece>,
    /// The pieces' span is cut into even steps. For each, the piece at its start.
    index: Vec<u32>,
}

impl Inverse {
    /// A miss that leaves six decimals of a score.
    pub(crate) const FINE: f64 = 4e-6;

    /// `largest_miss` is how far, in normal scores, a cubic may miss its middle. It is then halved, which cuts that 16-fold.
    pub(crate) fn new(largest_miss: f64) -> Self {
        Self { largest_miss, pieces: Vec::new(), index: Vec::new() }
    }

    /// Replaces each score by its value.
    pub(crate) fn apply(&mut self, mixture: &Mixture, scores: &mut [f64]) {
        let bounded = |score: f64| score.clamp(-LARGEST_SCORE, LARGEST_SCORE);
        let reached = vectorised(|| ends(scores));
        let [least, greatest] = reached.map(bounded);
        if [least, greatest] != reached {
            scores.iter_mut().for_each(|score| *score = bounded(*score));
        }
        if least == greatest {
            return scores.fill(mixture.at_score(least));
        }
        if scores.len() < FEWEST_INTERPOLATED || least > greatest {
            return scores.iter_mut().for_each(|score| *score = mixture.at_score(*score));
        }
        self.cover(mixture, [least, greatest], scores.len().ilog2());
        let (pieces, last) = (&self.pieces[..], self.pieces.len() - 1);
        let (start, span) = (pieces[0].from.score, pieces[last].to.score - pieces[0].from.score);
        let steps = STEPS_A_PIECE * pieces.len();
        if self.index.len() != steps {
            self.index.clear();
            for (piece, at) in pieces.iter().zip(0..) {
                let end = ((piece.to.score - start) / span * steps as f64) as usize + 1;
                self.index.resize(end.clamp(self.index.len(), steps), at);
            }
            self.index.resize(steps, last as u32);
        }
        let pace = steps as f64 / span;
        for score in scores {
            let mut at = self.index.get(step_at((*score - start) * pace)).map_or(0, |&at| at as usize);
            if let Some(piece) = pieces.get(at).filter(|piece| piece.is_close && *score < piece.to.score) {
                *score = piece.at(*score).0;
                continue;
            }
            while at < last && pieces[at].to.score <= *score {
                at += 1;
            }
            *score = pieces[at].value(mixture, *score);
        }
    }

    fn cover(&mut self, mixture: &Mixture, [least, greatest]: [f64; 2], halvings: u32) {
        let largest_miss = self.largest_miss;
        let knot = |score: f64| mixture.knot(mixture.at_score(score));
        let pieces = |from: Knot, to: Knot| {
            let mut pieces = Vec::new();
            mixture.refine(Piece::new(from, to, false), (halvings, largest_miss), &mut pieces);
            pieces
        };
        let (Some(&Piece { from, .. }), Some(&Piece { to, .. })) = (self.pieces.first(), self.pieces.last())
        else {
            self.pieces = pieces(knot(least), knot(greatest));
            return;
        };
        // A sliver would have a cubic of rounding errors.
        if least < from.score - 1e-6 {
            self.pieces.splice(..0, pieces(knot(least - 0.01), from));
        }
        if greatest > to.score + 1e-6 {
            self.pieces.extend(pieces(to, knot(greatest + 0.01)));
        }
    }
}

/// The whole part of a position, or at a whole number perhaps one less. A cast would cost more than the cubic.
fn step_at(position: f64) -> usize {
    /// A sum with it is rounded to a whole number, which stands in the lowest bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    (position - 0.5 + ROUNDER).to_bits() as u32 as usize
}

/// The least and the greatest, in several lanes so that no comparison waits for the last.
#[inline(always)]
fn ends(scores: &[f64]) -> [f64; 2] {
    const LANES: usize = 8;
    let (mut least, mut greatest) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
    let mut widen = |scores: &[f64]| {
        for ((least, greatest), &score) in least.iter_mut().zip(&mut greatest).zip(scores) {
            *least = if score < *least { score } else { *least };
            *greatest = if score > *greatest { score } else { *greatest };
        }
    };
    let (chunks, rest) = scores.as_chunks::<LANES>();
    chunks.iter().for_each(|chunk| widen(chunk));
    widen(rest);
    [least.into_iter().fold(f64::INFINITY, f64::min), greatest.into_iter().fold(f64::NEG_INFINITY, f64::max)]
}

impl Mixture {
    fn knot(&self, value: f64) -> Knot {
        let (score, density) = self.score_and_density(value);
        Knot { score, value, slope: gaussian::quick_density(score) / density }
    }

    /// Halves a piece until its parts are close, or there would be more of them than scores.
    fn refine(&self, piece: Piece, (halvings_left, largest_miss): (u32, f64), pieces: &mut Vec<Piece>) {
        if piece.is_close || halvings_left == 0 {
            return pieces.push(piece);
        }
        let Piece { from, to, .. } = piece;
        let middle = self.knot(piece.guess(from.score.midpoint(to.score)));
        if from.score < middle.score && middle.score < to.score {
            let is_close = piece.meets(middle, largest_miss);
            self.refine(Piece::new(from, middle, is_close), (halvings_left - 1, largest_miss), pieces);
            self.refine(Piece::new(middle, to, is_close), (halvings_left - 1, largest_miss), pieces);
        } else {
            pieces.push(piece);
        }
    }
}
