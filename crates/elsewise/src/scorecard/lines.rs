//! Regression adjustment in each arm (Lin, 2013), shrunk toward one slope for all arms and toward none.
//!
//! A row that the lines were fitted to is predicted as if it had been left out (Wu and Gagnon-Bartsch, 2018). So the
//! estimate has no bias from the fit, and one wild row cannot hide its own error. There is no fold and no seed.

use nalgebra::{DMatrix, DVector};

use crate::arms::Member;
use crate::data::Encoding;
use crate::error::Result;
use crate::learner::tabular::Input;
use crate::notes::Notes;
use crate::numeric::NormalEquations;
use crate::table::Table;

/// So many of a column's commonest categories get a slope.
const MOST_CATEGORIES: usize = 48;
/// Keeps a row that alone decides a slope from an infinite correction.
const GREATEST_LEVERAGE: f64 = 0.999;

/// The table's own evidence as the lines read it.
pub(super) struct Reader {
    encoding: Encoding,
    pub inputs: Vec<Input>,
}

impl Reader {
    pub(super) fn new(encoding: &Encoding) -> Self {
        let inputs =
            Input::of_evidence(encoding, MOST_CATEGORIES).into_iter().map(|(_, input)| input).collect();
        Self { encoding: encoding.clone(), inputs }
    }

    /// A column for each member.
    pub(super) fn read(&self, part: &Table, members: &[Member]) -> Result<DMatrix<f64>> {
        let rows = Vec::from_iter(members.iter().map(|member| member.row));
        let encoded = self.encoding.encode_evidence(part, &rows, &mut Notes::default())?;
        let mut values = Vec::with_capacity(self.inputs.len() * rows.len());
        for at in 0..rows.len() {
            values.extend(self.inputs.iter().map(|input| f64::from(input.read(encoded.row(at)))));
        }
        Ok(DMatrix::from_vec(self.inputs.len(), rows.len(), values))
    }
}

/// What the lines of every outcome share: where each arm's evidence lies, and the inverses of its products.
pub(super) struct Geometry {
    centres: Vec<DVector<f64>>,
    /// Of each arm, and last of all arms together.
    inverses: Vec<DMatrix<f64>>,
}

/// Some members with their evidence.
pub(super) struct Cases<'a> {
    pub members: &'a [Member],
    pub values: DMatrix<f64>,
    /// What turns a member's residuals from the common line and from its arm's into those of leaving it out.
    leverages: Vec<[f64; 2]>,
}

fn places_in(members: &[Member], arm: usize, is_taken: impl Fn(usize) -> bool) -> Vec<usize> {
    (0..members.len()).filter(|&at| members[at].arm == arm && is_taken(at)).collect()
}

/// Some members' evidence less a centre, times the roots of their weights.
fn centred(
    values: &DMatrix<f64>,
    members: &[Member],
    places: &[usize],
    centre: &DVector<f64>,
) -> DMatrix<f64> {
    let mut centred = Vec::with_capacity(centre.len() * places.len());
    for &at in places {
        let root = members[at].weight.sqrt();
        centred.extend(
            values
                .column(at)
                .as_slice()
                .iter()
                .zip(centre.as_slice())
                .map(|(value, centre)| root * (value - centre)),
        );
    }
    DMatrix::from_vec(centre.len(), places.len(), centred)
}

impl Geometry {
    /// None if the products overflow.
    pub(super) fn new(values: &DMatrix<f64>, members: &[Member], arms: usize) -> Option<Self> {
        let width = values.nrows();
        // One more unit's worth of doubt steadies the slope of a rare category.
        let ridge = members.iter().map(|member| member.weight).sum::<f64>() / members.len() as f64;
        let inverse = |products: &DMatrix<f64>| {
            let identity = DMatrix::identity(width, width);
            Some(NormalEquations::new(products + ridge * &identity)?.solve(&identity))
        };
        let mut geometry = Self { centres: Vec::new(), inverses: Vec::new() };
        let mut of_all = DMatrix::zeros(width, width);
        for arm in 0..arms {
            let weights = DVector::from_fn(members.len(), |at, _| {
                f64::from(members[at].arm == arm) * members[at].weight
            });
            let centre = values * &weights / weights.sum().max(f64::MIN_POSITIVE);
            let centred = centred(values, members, &places_in(members, arm, |_| true), &centre);
            let products = &centred * centred.transpose();
            geometry.centres.push(centre);
            geometry.inverses.push(inverse(&products)?);
            of_all += products;
        }
        geometry.inverses.push(inverse(&of_all)?);
        Some(geometry)
    }

    fn arms(&self) -> usize {
        self.centres.len()
    }

    /// `was_fitted` says of a member whether the lines read it.
    pub(super) fn cases<'a>(
        &self,
        values: DMatrix<f64>,
        members: &'a [Member],
        was_fitted: impl Fn(usize) -> bool,
    ) -> Cases<'a> {
        let mut leverages = vec![[0.0; 2]; members.len()];
        for (arm, centre) in self.centres.iter().enumerate() {
            let places = places_in(members, arm, &was_fitted);
            let centred = centred(&values, members, &places, centre);
            for (line, inverse) in [&self.inverses[self.arms()], &self.inverses[arm]].into_iter().enumerate()
            {
                let solved = inverse * &centred;
                for ((&at, one), other) in places.iter().zip(centred.column_iter()).zip(solved.column_iter())
                {
                    let leverage = one.dot(&other).min(GREATEST_LEVERAGE);
                    leverages[at][line] = leverage / (1.0 - leverage);
                }
            }
        }
        Cases { members, values, leverages }
    }
}

/// The lines of one outcome.
pub(super) struct Lines {
    /// Each arm's mean outcome.
    means: Vec<f64>,
    /// A column for each arm, and last the common one.
    slopes: DMatrix<f64>,
    /// For each arm, what the common line and its own give at its centre.
    at_centres: Vec<[f64; 2]>,
    /// How much is kept of the common line, and of each arm's departure from it.
    common_share: f64,
    own_shares: Vec<f64>,
}

/// The slope of some values in others, between none and all of it.
fn share(weighted_pairs: impl Iterator<Item = [f64; 3]>) -> f64 {
    let sums = |[above, below]: [f64; 2], [weight, of, on]: [f64; 3]| {
        [above + weight * of * on, below + weight * on * on]
    };
    let [above, below] = weighted_pairs.fold([0.0; 2], sums);
    if below > 0.0 { (above / below).clamp(0.0, 1.0) } else { 0.0 }
}

impl Lines {
    /// The cases are those of the geometry. A lost outcome is NaN, and counts as its arm's mean.
    pub(super) fn fit(geometry: &Geometry, cases: &Cases, outcomes: &[f64]) -> Self {
        let members = cases.members;
        let arms = geometry.arms();
        let seen = || (0..members.len()).filter(|&at| !outcomes[at].is_nan());
        let mut sums = vec![[0.0; 2]; arms];
        for at in seen() {
            let [sum, weight] = &mut sums[members[at].arm];
            *sum += members[at].weight * outcomes[at];
            *weight += members[at].weight;
        }
        let means = Vec::from_iter(sums.iter().map(|[sum, weight]| sum / weight.max(f64::MIN_POSITIVE)));
        let gap = |at: usize| outcomes[at] - means[members[at].arm];
        let mut products = DMatrix::zeros(cases.values.nrows(), arms + 1);
        for at in seen() {
            products.column_mut(members[at].arm).axpy(
                members[at].weight * gap(at),
                &cases.values.column(at),
                1.0,
            );
        }
        products.set_column(arms, &products.column_sum());
        let of_line = |(inverse, products): (&DMatrix<f64>, _)| -> DVector<f64> { inverse * products };
        let slopes = Vec::from_iter(geometry.inverses.iter().zip(products.column_iter()).map(of_line));
        let at_centre =
            |(arm, centre): (usize, &DVector<f64>)| [arms, arm].map(|line| slopes[line].dot(centre));
        let mut lines = Self {
            at_centres: geometry.centres.iter().enumerate().map(at_centre).collect(),
            slopes: DMatrix::from_columns(&slopes),
            means: means.clone(),
            common_share: 0.0,
            own_shares: Vec::new(),
        };

        let along = lines.slopes.tr_mul(&cases.values);
        let left_out = Vec::from_iter(
            (0..members.len()).map(|at| lines.parts(cases, &along, at, outcomes[at], members[at].arm)),
        );
        let common_share = share(seen().map(|at| [members[at].weight, gap(at), left_out[at][0]]));
        let own_share = |arm: usize| {
            let departure = |at: usize| {
                let [common, own] = left_out[at];
                [members[at].weight, gap(at) - common_share * common, own - common]
            };
            share(seen().filter(|&at| members[at].arm == arm).map(departure))
        };
        lines.own_shares = (0..arms).map(own_share).collect();
        lines.common_share = common_share;
        lines
    }

    /// What the common line and an arm's own add to that arm's mean, for a member that neither has read.
    fn parts(&self, cases: &Cases, along: &DMatrix<f64>, at: usize, outcome: f64, arm: usize) -> [f64; 2] {
        let in_arm = |arm: usize| {
            [
                along[(self.means.len(), at)] - self.at_centres[arm][0],
                along[(arm, at)] - self.at_centres[arm][1],
            ]
        };
        let [common, own] = in_arm(arm);
        let its_arm = cases.members[at].arm;
        let gap = if outcome.is_nan() { 0.0 } else { outcome - self.means[its_arm] };
        let [on_common, on_own] = cases.leverages[at];
        [
            common - on_common * (gap - in_arm(its_arm)[0]),
            own - f64::from(arm == its_arm) * on_own * (gap - own),
        ]
    }

    /// Each member's mean in every arm, one member after another.
    pub(super) fn predict(&self, cases: &Cases, outcomes: &[f64]) -> Vec<f64> {
        let along = self.slopes.tr_mul(&cases.values);
        let mut predicted = Vec::with_capacity(outcomes.len() * self.means.len());
        for (at, &outcome) in outcomes.iter().enumerate() {
            predicted.extend(self.means.iter().enumerate().map(|(arm, mean)| {
                let [common, own] = self.parts(cases, &along, at, outcome, arm);
                mean + self.common_share * common + self.own_shares[arm] * (own - common)
            }));
        }
        predicted
    }
}
