//! What the networks read of the evidence, and the query axis: the basis in which a mechanism reads the action.

use super::{Architecture, Builder, Spec};
use crate::data::{ActionVariable, Categories, Coding, Encoding, Standardisation, Variable};
use crate::learner::neural::engine::{Feature, Function, Init, Node, Role};
use crate::settings::{ActionBasis, Inputs};

/// One input of the mechanism. It equals `(value − centre) / spread`, where `name` says what the value is.
pub(crate) struct BasisTerm {
    pub name: String,
    pub centre: f64,
    pub spread: f64,
    feature: Feature,
    /// A context feature that multiplies the first.
    times: Option<Feature>,
}

impl BasisTerm {
    fn unscaled(name: String, feature: Feature) -> Self {
        Self { name, centre: 0.0, spread: 1.0, feature, times: None }
    }

    fn number(name: &str, column: usize, scale: &Standardisation) -> Self {
        Self {
            centre: scale.centre,
            spread: scale.spread,
            ..Self::unscaled(name.into(), Feature::Value { column })
        }
    }

    fn indicator(name: &str, level: &str, column: usize, value: f32) -> Self {
        Self::unscaled(format!("{name}={level}"), Feature::Equals { column, value, offset: 0.0 })
    }
}

/// The first category is the reference, and has no indicator.
fn indicators(name: &str, column: usize, categories: &Categories) -> Vec<BasisTerm> {
    let levels = categories.names.iter().enumerate().skip(1);
    levels.map(|(code, level)| BasisTerm::indicator(name, level, column, code as f32)).collect()
}

fn action_terms(spec: &Spec, action: &ActionVariable, column: usize, query: ActionBasis) -> Vec<BasisTerm> {
    let name = action.name();
    let scale = match &action.variable.coding {
        Coding::Categories(categories) => return indicators(name, column, categories),
        Coding::Numbers(scale) => scale,
    };
    if query == ActionBasis::Heads {
        let head = |&value: &f64| {
            BasisTerm::indicator(name, &action.plain_text(value), column, scale.standardise(value))
        };
        return action.classes[1..].iter().map(head).collect();
    }
    let mut terms = vec![BasisTerm::number(name, column, scale)];
    if query == ActionBasis::Dose && scale.knots.len() > 2 {
        terms.extend(scale.bins(spec.architecture.steps_of_a_dose).into_iter().map(|(from, to)| {
            let middle = scale.centre + scale.spread * f64::from(0.5 * (from + to));
            BasisTerm::unscaled(format!("{name}: step at {middle:.3e}"), Feature::Step { column, from, to })
        }));
    }
    terms
}

fn action_basis(spec: &Spec, encoding: &Encoding) -> Vec<BasisTerm> {
    let treatments = encoding.actions.len() - encoding.context_columns;
    let terms = |columns: std::ops::Range<usize>, query: ActionBasis| -> Vec<BasisTerm> {
        columns
            .flat_map(|i| action_terms(spec, &encoding.actions[i], encoding.first_action() + i, query))
            .collect()
    };
    let (actions, context) = (
        terms(0..treatments, spec.query),
        terms(treatments..encoding.actions.len(), ActionBasis::Prediction),
    );
    let products: Vec<BasisTerm> = (actions
        .iter()
        .flat_map(|action| context.iter().map(move |setting| (action, setting))))
    .map(|(action, setting)| BasisTerm {
        times: Some(setting.feature),
        ..BasisTerm::unscaled(format!("{} × {} (standardised)", action.name, setting.name), action.feature)
    })
    .collect();
    actions.into_iter().chain(context).chain(products).collect()
}

fn numeric_actions(spec: &Spec, encoding: &Encoding) -> Vec<Feature> {
    let is_number = |term: &BasisTerm| matches!(term.feature, Feature::Value { .. }) && term.times.is_none();
    action_basis(spec, encoding).into_iter().filter(is_number).map(|term| term.feature).collect()
}

/// With rich inputs, several numeric actions also get learned sinusoids, because plain layers are slow to
/// learn how they interact.
pub(crate) fn has_waves(spec: &Spec, encoding: &Encoding) -> bool {
    spec.inputs == Inputs::Rich && numeric_actions(spec, encoding).len() > 1
}

fn evidence_read<'a>(spec: &'a Spec, encoding: &'a Encoding) -> impl Iterator<Item = (usize, &'a Variable)> {
    encoding.evidence.iter().enumerate().filter(|(column, _)| spec.reads(*column))
}

/// The mechanism's input: the action, or with no action named, the evidence itself.
pub(crate) fn mechanism_terms(spec: &Spec, encoding: &Encoding) -> Vec<BasisTerm> {
    if !encoding.actions.is_empty() {
        return action_basis(spec, encoding);
    }
    let terms = evidence_read(spec, encoding).flat_map(|(column, variable)| match &variable.coding {
        Coding::Numbers(scale) => vec![BasisTerm::number(&variable.name, column, scale)],
        Coding::Categories(categories) if categories.embedded => vec![],
        Coding::Categories(categories) => indicators(&variable.name, column, categories),
    });
    terms.collect()
}

/// The features of the evidence, in groups that share a gate.
fn evidence_groups(spec: &Spec, encoding: &Encoding, rich: bool) -> Vec<Vec<Feature>> {
    let whitening = encoding.whitening.as_ref().filter(|_| !spec.raw_evidence);
    let whitened = whitening.map_or(&[][..], |whitening| &whitening.columns);
    let can_bend = |coding: &Coding| matches!(coding, Coding::Numbers(scale) if scale.knots.len() > 2);
    let bendable = evidence_read(spec, encoding).filter(|(_, variable)| can_bend(&variable.coding)).count();
    let Architecture { bins_in_all, bins: (fewest_bins, most_bins), input_limit: limit, .. } =
        spec.architecture;
    let bins = (bins_in_all / bendable.max(1)).min(most_bins);
    let mut groups: Vec<Vec<Feature>> = Vec::new();
    for (column, variable) in evidence_read(spec, encoding) {
        match &variable.coding {
            Coding::Numbers(scale) => {
                if !whitened.contains(&column) {
                    groups.push(vec![if rich {
                        Feature::Squashed { column, limit }
                    } else {
                        Feature::Value { column }
                    }]);
                    if rich && bins >= fewest_bins && can_bend(&variable.coding) {
                        groups.push(
                            scale
                                .bins(bins)
                                .into_iter()
                                .map(|(from, to)| Feature::Ramp { column, from, to })
                                .collect(),
                        );
                    }
                }
                groups.extend(scale.had_blanks.then(|| vec![Feature::Blank { column }]));
            }
            Coding::Categories(categories) if categories.embedded => {}
            Coding::Categories(categories) => {
                // Centred, so that an unknown category, which gives zeros, is the average one.
                let centred =
                    |(code, &offset): (usize, &f32)| Feature::Equals { column, value: code as f32, offset };
                groups.push(categories.shares.iter().enumerate().map(centred).collect());
            }
        }
    }
    if whitening.is_some() {
        let components = encoding.evidence.len()..encoding.first_action();
        groups.extend(components.map(|column| vec![Feature::Value { column }]));
    }
    groups
}

impl Builder<'_> {
    pub(super) fn is_rich(&self) -> bool {
        self.spec.inputs == Inputs::Rich
    }

    pub(super) fn evidence(&mut self) -> Node {
        self.evidence.unwrap_or_else(|| {
            let evidence = self.gated_evidence(self.is_rich());
            *self.evidence.insert(evidence)
        })
    }

    /// The evidence as features, and if `rich` with bins and gates.
    pub(super) fn gated_evidence(&mut self, rich: bool) -> Node {
        let groups = evidence_groups(self.spec, self.encoding, rich);
        let g = &mut self.graph;
        let mut features = g.features(groups.concat());
        if rich {
            let gates = g.parameter("gates", groups.len(), Role::Gate, Init::Constant(1.0));
            let gate_of = groups.iter().enumerate().flat_map(|(gate, group)| group.iter().map(move |_| gate));
            features = g.contract(
                features,
                gates,
                features.width,
                gate_of.enumerate().map(|(i, gate)| (i, i, gate)),
            );
        }
        let mut parts = vec![features];
        for (column, variable) in evidence_read(self.spec, self.encoding) {
            if let Coding::Categories(Categories { names, embedded: true, .. }) = &variable.coding
                && !names.is_empty()
            {
                parts.push(g.lookup(column, names.len(), self.spec.architecture.embedding_width));
            }
        }
        g.concat(&parts)
    }

    /// The encoder's last hidden layer.
    pub(super) fn encoded(&mut self) -> Node {
        self.encoded.unwrap_or_else(|| {
            let evidence = self.evidence();
            let hidden = self.tower(evidence);
            *self.encoded.insert(hidden)
        })
    }

    /// What the heads on the evidence read: the encoder, and with rich inputs a linear path around it.
    /// A bent state takes the encoder's place.
    pub(super) fn encoded_with_skip(&mut self) -> Node {
        if self.spec.bends > 0 {
            return self.evidence();
        }
        let (encoded, evidence) = (self.encoded(), self.evidence());
        let encoded = self.held_back(encoded);
        if self.is_rich() { self.graph.concat(&[encoded, evidence]) } else { encoded }
    }

    /// Two hidden layers.
    pub(super) fn tower(&mut self, input: Node) -> Node {
        let first = self.graph.hidden(input, self.spec.width);
        self.graph.hidden(first, self.spec.width)
    }

    /// The action as networks read it: its basis, and its waves if it has any.
    pub(super) fn action(&mut self) -> Node {
        self.action.unwrap_or_else(|| {
            let mut parts = vec![self.action_alone()];
            // Never fewer than a product of towers with this state has.
            parts.extend(self.waves(self.spec.width.max(self.spec.latent_dim)));
            let action = self.graph.concat(&parts);
            *self.action.insert(action)
        })
    }

    /// The action in the basis of the query.
    pub(super) fn action_alone(&mut self) -> Node {
        self.basis(&action_basis(self.spec, self.encoding))
    }

    /// Sinusoids along learned directions of the numeric actions, if [`has_waves`].
    pub(super) fn waves(&mut self, count: usize) -> Option<Node> {
        has_waves(self.spec, self.encoding).then(|| {
            let (speed, fast) = (self.spec.architecture.wave_speed, self.numbers_of_the_action());
            let fast = self.graph.rescale(fast, speed, 0.0);
            let phases = self.graph.dense(fast, count, 1.0 / speed, Init::Random(1.8));
            self.graph.map(Function::Sine, phases)
        })
    }

    pub(super) fn numbers_of_the_action(&mut self) -> Node {
        self.graph.features(numeric_actions(self.spec, self.encoding))
    }

    /// Where the action has waves, what is linear in the inputs is given a start on a network beside it,
    /// which would otherwise memorise the rows before the waves have found their directions.
    pub(super) fn held_back(&mut self, deep: Node) -> Node {
        if has_waves(self.spec, self.encoding) {
            self.graph.rescale(deep, self.spec.architecture.held_back, 0.0)
        } else {
            deep
        }
    }

    /// The `x` of the mechanisms that are affine in it.
    pub(super) fn mechanism_input(&mut self) -> Node {
        self.basis(&mechanism_terms(self.spec, self.encoding))
    }

    /// One action column alone, in the dose basis.
    pub(super) fn action_column(&mut self, position: usize) -> Node {
        let column = self.encoding.first_action() + position;
        self.basis(&action_terms(self.spec, &self.encoding.actions[position], column, ActionBasis::Dose))
    }

    /// Products must come last among the terms.
    fn basis(&mut self, terms: &[BasisTerm]) -> Node {
        let (plain, products) = terms.split_at(terms.partition_point(|term| term.times.is_none()));
        let g = &mut self.graph;
        let [plain, left] =
            [plain, products].map(|terms| g.features(terms.iter().map(|term| term.feature).collect()));
        let right = g.features(products.iter().filter_map(|term| term.times).collect());
        let products = g.multiply(left, right);
        g.concat(&[plain, products])
    }
}
