//! What training minimises: the negative log-likelihood of the outcome, or of the action's classes.

use crate::data::{Encoding, Rows};
use crate::law::Observation;
use crate::model::{Assignment, Network};
use crate::net::{Graph, Node, Workspace};

const FLOATS_IN_A_CACHE_LINE: usize = 16;
/// From the end of a row, where its actions and whitened components are.
const LINES_FETCHED: usize = 6;
/// In nats a row. Weak, so that it decides only what the likelihood leaves open.
const PULL_OF_THE_MIDDLE: f64 = 3e-3;

/// Records in the form that training reads.
pub(crate) struct Sample {
    pub rows: Rows,
    pub actions: Vec<f64>,
    pub observations: Vec<Observation>,
    /// With a mean of one.
    pub weights: Vec<f32>,
}

impl Sample {
    /// Asks the processor for a record that will soon be read.
    #[inline]
    fn prefetch(&self, row: usize) {
        self.rows
            .row(row)
            .iter()
            .rev()
            .step_by(FLOATS_IN_A_CACHE_LINE)
            .take(LINES_FETCHED)
            .for_each(prefetch);
        self.rows.row(row).first().into_iter().for_each(prefetch);
        prefetch(&self.observations[row]);
        prefetch(&self.weights[row]);
    }
}

#[cfg(target_arch = "x86_64")]
#[inline]
fn prefetch<T>(value: &T) {
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::from_ref(value).cast());
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch<T>(_: &T) {}

/// The rows of a sample that a workspace holds.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub sample: &'a Sample,
    pub rows: &'a [u32],
    /// Those that it will hold next. They lie anywhere in memory, so they are fetched while these are scored.
    pub upcoming: &'a [u32],
}

pub(crate) trait Objective: Sync {
    fn graph(&self) -> &Graph;

    fn outputs(&self) -> Vec<Node>;

    /// A function that sums the weighted losses of the rows that a workspace holds. Given a factor, it also
    /// hands the workspace their gradient times that factor.
    fn scorer(&self) -> impl FnMut(&mut Workspace, Batch, Option<f64>) -> f64;
}

impl Objective for Network {
    fn graph(&self) -> &Graph {
        &self.graph
    }

    fn outputs(&self) -> Vec<Node> {
        self.head.outputs().into_iter().chain(self.loading_logit).collect()
    }

    fn scorer(&self) -> impl FnMut(&mut Workspace, Batch, Option<f64>) -> f64 {
        let (mut scratch, mut records) = (self.head.scratch(), Vec::new());
        move |workspace, Batch { sample, rows, upcoming }, factor| {
            let kernel = self.head.kernel(workspace);
            let mut loss = 0.0;
            // A loop that only gathers overlaps its cache misses.
            records.clear();
            records
                .extend(rows.iter().map(|&row| {
                    (f64::from(sample.weights[row as usize]), sample.observations[row as usize])
                }));
            for (slot, &(weight, seen)) in records.iter().enumerate() {
                upcoming.get(slot).into_iter().for_each(|&row| sample.prefetch(row as usize));
                let push = factor.map(|factor| -factor * weight);
                loss -=
                    weight * self.head.log_likelihood(workspace, slot, (&kernel, seen), push, &mut scratch);
            }
            if let Some((logit, factor)) = self.loading_logit.zip(factor) {
                pull_mean_to_zero(workspace, logit, rows.len(), factor * PULL_OF_THE_MIDDLE);
            }
            loss
        }
    }
}

/// Adds the gradient of `strength · mean² / 2` for each row, which leaves the differences between rows free.
fn pull_mean_to_zero(workspace: &mut Workspace, node: Node, rows: usize, strength: f64) {
    let entries = || (0..node.copies).flat_map(|copy| (0..rows).map(move |row| ((copy, node.copies), row)));
    let total: f64 = entries().map(|(copy, row)| workspace.value(node, 0, copy, row)).sum();
    let slope = strength * total / (rows * node.copies * node.copies) as f64;
    entries().for_each(|(copy, row)| workspace.add_gradient(node, 0, copy, row, slope));
}

impl Objective for (&Assignment, &Encoding) {
    fn graph(&self) -> &Graph {
        &self.0.graph
    }

    fn outputs(&self) -> Vec<Node> {
        self.0.logits.clone()
    }

    fn scorer(&self) -> impl FnMut(&mut Workspace, Batch, Option<f64>) -> f64 {
        let (assignment, encoding) = *self;
        let mut chances = Vec::new();
        move |workspace, Batch { sample, rows, .. }, factor| {
            let mut loss = 0.0;
            for (slot, &row) in rows.iter().enumerate() {
                // Unweighted: support and averages are about the units as they came.
                for (column, &value) in encoding.action_of(&sample.actions, row as usize).iter().enumerate() {
                    let taken = encoding.actions[column].class(value);
                    assignment.chances(workspace, slot, column, &mut chances);
                    loss -= chances[taken].max(f64::MIN_POSITIVE).ln();
                    let Some(factor) = factor else { continue };
                    for (class, chance) in chances.iter().enumerate() {
                        let slope = factor * (chance - f64::from(class == taken));
                        workspace.add_gradient(assignment.logits[column], class, (0, 1), slot, slope);
                    }
                }
            }
            loss
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::numeric::Key;
    use crate::numeric::summary::mean;
    use crate::{Column, Contract, Coupling, Mechanism, Roles, Runtime, Settings, Table};

    /// The mean loading that `unit` learns of pure noise of this size, under a contract of 0.5 to 1.5.
    fn learned_loading(noise: f64) -> f64 {
        let (mut stream, runtime) = (Key(1).stream(), Runtime::new(Some(1)).unwrap());
        let mut column =
            |(name, size)| (name, Column::Numbers((0..2000).map(|_| size * stream.normal()).collect()));
        let table = Table::new([("x", 1.0), ("a", 1.0), ("y", noise)].map(&mut column)).unwrap();
        let settings = Settings {
            model: Some(Mechanism::Unit),
            contract: Some(Contract { loading: (0.5, 1.5), obs_noise: 0.1 }),
            members: Some(1),
            width: Some(8),
            skip_overlap: true,
            ..Settings::default()
        };
        let model = crate::fit(&table, &Roles::new("y", &["a"]), &settings, &runtime).unwrap();
        let units = model.predict(&table, &Coupling::default(), &runtime).unwrap();
        let priors = model.priors(&units.rows, &units.folds, true);
        model.recording().unit * mean(&priors.iter().map(|prior| prior.process[0].into()).collect::<Vec<_>>())
    }

    #[test]
    fn the_loading_stays_in_the_middle_unless_the_records_rule_that_out() {
        let (with_room, without) = (learned_loading(3.0), learned_loading(0.65));
        assert!((with_room - 1.0).abs() < 0.05 && without < 0.7, "{with_room} and {without}");
    }
}
