//! A sum of rules as plain arrays, which a model file holds.

use pulp::{Arch, Simd, WithSimd};
use serde::{Deserialize, Serialize};

use super::chain::Factor;
use super::ramp::Ramp;
use crate::learner::{Array, Arrays};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(in crate::learner::tabular) struct RuleSum {
    /// For each rule.
    #[serde(skip)]
    slopes: Vec<f32>,
    /// For each rule, its number of factors.
    #[serde(skip)]
    lengths: Vec<u32>,
    /// For each factor.
    #[serde(skip)]
    inputs: Vec<u32>,
    /// For each factor, the three numbers of its [`Ramp`].
    #[serde(skip)]
    ramps: Vec<f32>,
}

impl RuleSum {
    /// From rules with their slopes. Those that are the same become one, and those with no factor are left out.
    pub(super) fn new(mut rules: Vec<(Vec<Factor>, f64)>) -> Self {
        rules.retain(|(factors, _)| !factors.is_empty());
        for (factors, _) in &mut rules {
            // The offset of a lone factor only moves the intercept.
            if let [only] = &mut factors[..] {
                only.ramp.offset = 0.0;
            }
        }
        rules.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
        let mut sum = Self::default();
        for same in rules.chunk_by(|a, b| a.0 == b.0) {
            sum.slopes.push(same.iter().map(|(_, slope)| slope).sum::<f64>() as f32);
            sum.lengths.push(same[0].0.len() as u32);
            for &Factor { input, ramp, .. } in &same[0].0 {
                sum.inputs.push(input as u32);
                sum.ramps.extend([ramp.from, ramp.steepness, ramp.offset]);
            }
        }
        sum
    }

    /// Adds its value for each row.
    pub(in crate::learner::tabular) fn add_to(&self, columns: &[Vec<f32>], sums: &mut [f64]) {
        Arch::new().dispatch(Addition { rules: self, columns, sums });
    }

    /// The input of each factor.
    pub(super) fn inputs_mut(&mut self) -> Vec<&mut u32> {
        self.inputs.iter_mut().collect()
    }

    pub(in crate::learner::tabular) fn is_sound(&self, inputs: usize) -> bool {
        let factors: usize = self.lengths.iter().map(|&length| length as usize).sum();
        self.slopes.len() == self.lengths.len()
            && [self.inputs.len(), self.ramps.len()] == [factors, 3 * factors]
            && self.inputs.iter().all(|&input| (input as usize) < inputs)
            && self.slopes.iter().chain(&self.ramps).all(|value| value.is_finite())
    }
}

struct Addition<'a> {
    rules: &'a RuleSum,
    columns: &'a [Vec<f32>],
    sums: &'a mut [f64],
}

impl WithSimd for Addition<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { rules, columns, sums } = self;
        let mut factors = rules.inputs.iter().zip(rules.ramps.as_chunks::<3>().0);
        let mut products = vec![0.0; sums.len()];
        for (&slope, &length) in rules.slopes.iter().zip(&rules.lengths) {
            products.fill(slope);
            for (&input, &[from, steepness, offset]) in factors.by_ref().take(length as usize) {
                Ramp { from, steepness, offset }.multiply(&columns[input as usize], &mut products);
            }
            for (sum, &product) in sums.iter_mut().zip(&products) {
                *sum += f64::from(product);
            }
        }
    }
}

impl Arrays for RuleSum {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        visit(format!("{name}.slopes"), Array::Numbers(&mut self.slopes));
        visit(format!("{name}.lengths"), Array::Indices(&mut self.lengths));
        visit(format!("{name}.inputs"), Array::Indices(&mut self.inputs));
        visit(format!("{name}.ramps"), Array::Numbers(&mut self.ramps));
    }
}
