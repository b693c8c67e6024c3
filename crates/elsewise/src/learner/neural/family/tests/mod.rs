//! The model family: every supported combination's gradient, and each formula against its definition.

mod formulas;
mod gradients;
mod table;

use super::{Network, Spec};
use crate::data::{Encoding, Rows};
use crate::distribution::{Distribution, Mixture, OutcomeScale, ScoreLaw, Term};
use crate::learner::neural::engine::{Node, Workspace};
use crate::notes::Notes;
use crate::numeric::Key;
use crate::settings::{Roles, Settings};
use crate::table::{Column, Labels, Table};

/// Some encoded rows of a made-up table.
struct Data {
    encoding: Encoding,
    rows: Rows,
}

impl Data {
    /// The name of a column says what it holds.
    fn new(evidence: &[&str], actions: &[&str], context: &[&str]) -> Self {
        const ROWS: usize = 160;
        let mut stream = Key(1).stream();
        let mut column = |name: &str| {
            let labels = |count: usize| {
                let codes = (0..ROWS).map(|row| (row % count) as u32).collect();
                Column::Labels(
                    Labels::new((0..count).map(|code| format!("c{code}")).collect(), codes).unwrap(),
                )
            };
            let mut numbers = |of: fn(usize, f64) -> f64| {
                Column::Numbers((0..ROWS).map(|row| of(row, stream.normal())).collect())
            };
            match name {
                "few categories" => labels(3),
                "many categories" => labels(50),
                "arm" => numbers(|row, _| (row % 3) as f64),
                "blanks" => numbers(|row, normal| if row % 4 == 1 { f64::NAN } else { normal }),
                _ => numbers(|_, normal| normal),
            }
        };
        let table =
            Table::new([evidence, actions, context].concat().into_iter().map(|name| (name, column(name))))
                .unwrap();
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let roles =
            Roles { evidence: Some(owned(evidence)), context: owned(context), ..Roles::new("", actions) };
        let all: Vec<usize> = (0..ROWS).collect();
        let encoding = Encoding::learn(&table, &roles, &all, None, None).unwrap();
        let (rows, _) = encoding.encode(&table, &all, &mut Notes::default()).unwrap();
        Self { encoding, rows }
    }

    fn spec(&self, settings: &Settings) -> crate::error::Result<Spec> {
        Spec::new(settings, &self.encoding, 1.0, 0.01)
    }

    /// A network whose parameters have all moved from their start, so that none is zero or idle.
    fn member(&self, settings: &Settings) -> Member<'_> {
        let spec = self.spec(settings).unwrap();
        let (network, mut stream) = (Network::new(&spec, &self.encoding, spec.samples), Key(2).stream());
        let mut parameters = network.graph.initial_parameters(&mut stream);
        parameters.iter_mut().for_each(|value| *value += 0.6 * (stream.uniform() as f32 - 0.5));
        Member { data: self, network, parameters }
    }
}

fn settings(json: &str) -> Settings {
    serde_json::from_str(&format!("{{{json}}}")).unwrap()
}

struct Member<'d> {
    data: &'d Data,
    network: Network,
    parameters: Vec<f32>,
}

impl Member<'_> {
    /// A workspace that has run on the first rows.
    fn run(&self, more_outputs: &[Node]) -> Workspace<'_> {
        let outputs = [&self.network.head.outputs(), more_outputs].concat();
        let mut workspace = Workspace::new(&self.network.graph, &outputs, self.data.rows.width(), 16);
        workspace.fix_noise(Key(3));
        workspace.load((0..workspace.rows()).map(|row| self.data.rows.row(row)));
        workspace.forward(&self.parameters);
        workspace
    }

    fn mixture(&self, row: usize) -> Mixture {
        let (head, workspace) = (&self.network.head, self.run(&[]));
        let mut weights = vec![0.0; head.copies()];
        head.weigh(&workspace, row, &mut weights);
        let term = |(copy, weight)| Term { weight, law: 0, at: head.placement(&workspace, row, copy) };
        Mixture {
            laws: [head.component_law(&workspace)].into(),
            terms: weights.into_iter().enumerate().map(term).collect(),
        }
    }

    fn law(&self, row: usize) -> Distribution {
        let as_is =
            OutcomeScale { centre: 0.0, spread: 1.0, whole_numbers: false, lowest: None, highest: None };
        Distribution::new(self.mixture(row), ScoreLaw::STANDARD, as_is)
    }

    /// The values of the blocks of parameters, in their order.
    fn blocks(&self) -> impl Iterator<Item = (&'static str, Vec<f64>)> {
        let values = |range: &std::ops::Range<usize>| {
            self.parameters[range.clone()].iter().map(|&x| x.into()).collect()
        };
        self.network.graph.blocks().iter().map(move |block| (block.name, values(&block.range)))
    }

    /// Empty if there is no such block.
    fn block(&self, name: &str) -> Vec<f64> {
        self.blocks().find(|block| block.0 == name).map_or(Vec::new(), |block| block.1)
    }
}
