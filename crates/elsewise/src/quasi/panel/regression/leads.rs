//! The placebo effects before the start: a second fit, in which treated units may depart from the controls there.

use nalgebra::{DMatrix, DVector};

use super::fit::Fit;
use crate::error::Result;
use crate::numeric::summary::weighted_mean;
use crate::quasi::panel::imputed::Leads;

impl Fit<'_> {
    /// Each is the gap to the controls in one period, less the mean of all those gaps.
    pub(in crate::quasi::panel) fn leads(&self) -> Result<Leads> {
        let (first, count) = (self.regressors.width(), self.regressors.leads);
        if count == 0 {
            return Ok(Leads::default());
        }
        let solution = self.solve_for(first + count)?;
        let periods = Vec::from_iter(-(count as i32)..0);
        let centred = DVector::from_iterator(
            count,
            periods.iter().map(|&period| f64::from(period) + 0.5 * (count + 1) as f64),
        );
        // A row for each period. The last column is the slope of a line through them.
        let contrasts = DMatrix::from_fn(count, count + 1, |period, estimate| match estimate == count {
            true => centred[period] / centred.norm_squared(),
            false => f64::from(period == estimate) - 1.0 / count as f64,
        });
        let treated = self.panel.cells.iter().filter(|cell| cell.is_treated());
        let scale = weighted_mean(treated.map(|cell| (cell.scale, cell.weight)));
        let mut slopes = DMatrix::zeros(first + count, count + 1);
        (0..count - 1)
            .for_each(|lead| slopes.set_row(first + lead, &(contrasts.row(count - 2 - lead) * scale)));
        let values = slopes.tr_mul(&solution.slopes).as_slice().to_vec();
        Ok(Leads {
            periods,
            figures: self.figures(&solution, values, &slopes, None),
            is_unlike_all_controls: false,
        })
    }
}
