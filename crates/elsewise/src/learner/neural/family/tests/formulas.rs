//! The models against their definitions, worked out here in plain f64 from the same parameters.

use nalgebra::{DMatrix, DVector};

use super::{Data, Member, settings};
use crate::distribution::gaussian;
use crate::numeric::checks::{
    assert_near, assert_share_below, draw_cauchy, draw_gaussian, draw_index, draw_laplace, draw_student_t,
};
use crate::numeric::summary::softmax;
use crate::numeric::{Key, Stream};
use crate::settings::{Abduction, EventLaw, Settings};

const LEVELS: [f64; 7] = [0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99];

fn data() -> Data {
    Data::new(&["o1", "o2", "o3"], &["x1", "x2", "x3", "x4", "x5"], &[])
}

fn softplus(x: f64) -> f64 {
    x.exp().ln_1p()
}

/// Y = α + βᵀx + aᵀU + xᵀBU + σE for one row.
struct Bilinear {
    /// α + βᵀx.
    baseline: f64,
    /// a + Bᵀx.
    weights: DVector<f64>,
    /// For each component, the centres and then the raw scales of U.
    heads: DVector<f64>,
    /// The logits of the components, or the factor's entries below its diagonal.
    further_head: Option<DVector<f64>>,
}

impl Bilinear {
    fn of(member: &Member, row: usize) -> Self {
        let values: Vec<f64> = member.data.rows.row(row).iter().map(|&value| value.into()).collect();
        let (evidence, x) = (DVector::from_row_slice(&values[..3]), DVector::from_row_slice(&values[3..]));
        let dense: Vec<Vec<f64>> = member
            .blocks()
            .filter(|(name, _)| ["weights", "bias"].contains(name))
            .map(|block| block.1)
            .collect();
        let layer = |index: usize, input: &DVector<f64>| {
            let (weights, bias) = (dense.get(2 * index)?, &dense[2 * index + 1]);
            Some(
                DMatrix::from_row_slice(bias.len(), input.len(), weights) * input
                    + DVector::from_row_slice(bias),
            )
        };
        let hidden = |index, input| layer(index, &input).unwrap().map(|value| value * gaussian::cdf(value));
        let encoded = hidden(1, hidden(0, evidence));
        let a = DVector::from_vec(member.block("a"));
        Self {
            baseline: member.block("alpha")[0] + DVector::from_vec(member.block("beta")).dot(&x),
            weights: DMatrix::from_row_slice(x.len(), a.len(), &member.block("B")).transpose() * x + a,
            heads: layer(2, &encoded).unwrap(),
            further_head: layer(3, &encoded),
        }
    }

    fn draw_unit(&self, abduction: Abduction, stream: &mut Stream) -> DVector<f64> {
        let size = self.weights.len();
        let mut start = 0;
        match abduction {
            Abduction::Point => return self.heads.clone(),
            Abduction::Mixture | Abduction::CauchyMixture => {
                let mut chances = self.further_head.clone().unwrap();
                softmax(chances.as_mut_slice());
                start = size * draw_index(stream, chances.iter().copied());
            }
            _ => {}
        }
        let scales = self.heads.rows(self.heads.len() / 2 + start, size).map(|raw| softplus(raw) + 1e-3);
        let mut factor = DMatrix::from_diagonal(&scales);
        if abduction == Abduction::FullCovariance {
            let below = (0..size).flat_map(|row| (0..row).map(move |column| (row, column)));
            below.zip(self.further_head.as_ref().unwrap()).for_each(|(at, &entry)| factor[at] = entry);
        }
        let is_cauchy = matches!(abduction, Abduction::Cauchy | Abduction::CauchyMixture);
        let draw = if is_cauchy { draw_cauchy } else { draw_gaussian };
        self.heads.rows(start, size) + factor * DVector::from_fn(size, |_, _| draw(stream))
    }
}

/// σE.
fn event_sampler(member: &Member, event: EventLaw) -> impl Fn(&mut Stream) -> f64 {
    let [rho, tails, scales, offsets, mut chances] =
        ["rho", "tails", "event scales", "event offsets", "event logits"].map(|name| member.block(name));
    if event == EventLaw::Mixture {
        softmax(&mut chances);
    }
    move |stream| match event {
        EventLaw::Cauchy => softplus(rho[0]) * draw_cauchy(stream),
        EventLaw::Gaussian => softplus(rho[0]) * draw_gaussian(stream),
        EventLaw::Laplace => softplus(rho[0]) * draw_laplace(stream),
        EventLaw::StudentT => softplus(rho[0]) * draw_student_t(stream, 2.0 + softplus(tails[0]).powi(2)),
        EventLaw::Mixture => {
            let part = draw_index(stream, chances.iter().copied());
            offsets[part] + softplus(scales[part]) * draw_gaussian(stream)
        }
        EventLaw::Flow | EventLaw::Implicit => unreachable!("no affine mechanism takes {event} noise"),
    }
}

/// The quantile of T(Z) at Φ(z) is T(z), which is found here by integrating the slope in fine steps.
#[test]
fn flow_noise_has_the_quantiles_of_its_increasing_map() {
    let data = data();
    let mut member = data.member(&settings(r#""model": "direct", "event": "flow", "event_scale": "global""#));
    let cuts = member.network.graph.blocks().iter().find(|block| block.name == "flow cuts").unwrap();
    member.parameters[cuts.range.clone()].fill(0.0);
    let (knots, scale, law) = (member.block("flow slopes"), softplus(member.block("rho")[0]), member.law(0));
    let slope = |z: f64| {
        let position = ((z + 4.0) / 8.0 * 12.0 - 0.5).clamp(0.0, 10.999);
        let (below, share) = (position as usize, position.fract());
        ((1.0 - share) * knots[below] + share * knots[below + 1]).powi(2) + 0.01
    };
    let rise =
        |z: f64| (0..1000).map(|step| slope(z * (f64::from(step) + 0.5) / 1000.0) * z / 1000.0).sum::<f64>();
    let mean_rise = crate::numeric::normal_slices(2000).map(rise).sum::<f64>() / 2000.0;
    for level in [0.03, 0.2, 0.5, 0.8, 0.97] {
        let quantile =
            law.mean().unwrap() + scale * (rise(crate::numeric::normal_quantile(level)) - mean_rise);
        assert_near!(law.cdf(quantile), level, 0.015);
    }
}

#[test]
fn bilinear_has_5267_parameters() {
    let data = Data::new(&["o1", "o2", "o3", "o4", "o5", "o6", "o7", "o8"], &["x"], &[]);
    let member = data.member(&settings(r#""model": "bilinear""#));
    let count = |names: &[&str]| -> usize {
        member.blocks().filter(|(name, _)| names.contains(name)).map(|(_, values)| values.len()).sum()
    };
    assert_eq!(count(&["weights", "bias"]), 5256);
    assert_eq!(count(&["alpha", "beta", "a", "B", "rho"]), 11);
    assert_eq!(member.parameters.len(), 5267);
}

#[test]
fn bilinear_is_one_cauchy_law_with_the_closed_form_location_and_scale() {
    let data = data();
    let member = data.member(&settings(r#""model": "bilinear""#));
    for row in 0..8 {
        let Bilinear { baseline, weights, heads, .. } = Bilinear::of(&member, row);
        let location = baseline + weights.dot(&heads.rows(0, 4));
        let gamma = heads.rows(4, 4).map(|raw| softplus(raw) + 1e-3);
        // σ has a floor of 1e-4, so that tied outcomes cannot make the likelihood infinite.
        let scale = weights.abs().dot(&gamma) + softplus(member.block("rho")[0]) + 1e-4;
        for y in [-30.0, 0.4, 2.0] {
            let loss = (std::f64::consts::PI * scale).ln() + ((y - location) / scale).powi(2).ln_1p();
            assert_near!(-member.law(row).log_density(y), loss, 1e-5);
        }
    }
}

#[test]
fn every_closed_form_and_quadrature_has_the_quantiles_of_sampled_units_and_events() {
    let (data, mut stream) = (data(), Key(5).stream());
    let row = crate::learner::neural::family::catalogue::row(crate::settings::Mechanism::Bilinear);
    for &abduction in row.abductions.iter().filter(|&&law| law != Abduction::Flow) {
        for &event in row.events {
            let base = settings(r#""model": "bilinear", "width": 16"#);
            let member = data.member(&Settings { abduction: Some(abduction), event: Some(event), ..base });
            let (formula, draw_event) = (Bilinear::of(&member, 1), event_sampler(&member, event));
            let draw = |_| {
                let unit = formula.draw_unit(abduction, &mut stream);
                formula.baseline + formula.weights.dot(&unit) + draw_event(&mut stream)
            };
            let draws: Vec<f64> = (0..60_000).map(draw).collect();
            for level in LEVELS {
                assert_share_below(
                    &draws,
                    member.law(1).quantile(level),
                    level,
                    &format!("{abduction} and {event}"),
                );
            }
        }
    }
}

/// Gives `member` the blocks of `source` that have the same name and rank among those so named, and
/// zeros in the others.
fn adopt(member: &mut Member, source: &Member) {
    let mut left: Vec<(&str, Vec<f64>)> = source.blocks().collect();
    for block in member.network.graph.blocks() {
        let values = &mut member.parameters[block.range.clone()];
        values.fill(0.0);
        if let Some(position) = left.iter().position(|(name, _)| *name == block.name) {
            values.iter_mut().zip(left.remove(position).1).for_each(|(value, own)| *value = own as f32);
        }
    }
    assert!(left.is_empty());
}

/// The larger model, with zeros in all that the smaller one lacks, has the smaller one's law.
#[track_caller]
fn assert_limit(larger: &str, smaller: &str, tolerance: f64) {
    let data = data();
    let [mut larger, smaller] =
        [larger, smaller].map(|json| data.member(&settings(&format!(r#""width": 16, {json}"#))));
    adopt(&mut larger, &smaller);
    for (row, level) in (0..LEVELS.len()).zip(LEVELS) {
        assert_near!(larger.law(row).cdf(smaller.law(row).quantile(level)), level, tolerance);
    }
}

#[test]
fn bilinear_without_b_is_additive_and_additive_without_beta_is_evidence_only() {
    assert_limit(r#""model": "bilinear""#, r#""model": "additive""#, 1e-7);
    assert_limit(r#""model": "additive""#, r#""model": "evidence-only""#, 1e-7);
}

#[test]
fn a_mixture_of_one_is_its_component() {
    for (mixture, component) in [
        (r#""abduction": "mixture", "components": 1"#, r#""abduction": "gaussian""#),
        (r#""abduction": "cauchy-mixture", "components": 1"#, r#""abduction": "cauchy""#),
        (r#""event": "mixture", "event_components": 1"#, r#""event": "gaussian""#),
    ] {
        assert_limit(
            &format!(r#""model": "bilinear", {mixture}"#),
            &format!(r#""model": "bilinear", {component}"#),
            1e-7,
        );
    }
}

#[test]
fn a_diagonal_covariance_and_an_identity_flow_are_the_gaussian_law() {
    let with = |abduction| {
        format!(r#""model": "bilinear", "event": "gaussian", "samples": 1024, "abduction": "{abduction}""#)
    };
    assert_limit(&with("full-covariance"), &with("gaussian"), 1e-7);
    // The flow's law is a mixture over its particles.
    assert_limit(&with("flow"), &with("gaussian"), 5e-3);
}

/// The mechanisms that sample U see the same law as those that integrate it.
#[test]
fn sampled_laws_have_the_moments_of_their_exact_projections() {
    let data = data();
    for abduction in ["gaussian", "full-covariance", "mixture"] {
        let spec = data
            .spec(&settings(&format!(r#""model": "bilinear", "width": 16, "abduction": "{abduction}""#)))
            .unwrap();
        let mut b = crate::learner::neural::family::Builder::new(&spec, &data.encoding, 16);
        let belief = b.abduct();
        let g = &mut b.graph;
        let (zero, weights) = (
            g.constant(0.0),
            g.parameter(
                "a",
                4,
                crate::learner::neural::engine::Role::Bias,
                crate::learner::neural::engine::Init::Random(1.0),
            ),
        );
        let (exact, sampled) =
            (belief.project(g, zero, weights), belief.sampled(g, 16).project(g, zero, weights));
        let nodes = [exact.location, exact.spread.unwrap().1, sampled.location];
        let mut workspace = crate::learner::neural::engine::Workspace::new(g, &nodes, data.rows.width(), 1);
        workspace.load(std::iter::once(data.rows.row(0)));
        workspace.fix_noise(Key(6));
        workspace
            .forward(&g.initial_parameters(&mut Key(7).stream()).iter().map(|x| 2.0 * x).collect::<Vec<_>>());
        let copies = sampled.location.copies;
        for first in (0..copies).step_by(16) {
            let value = |node, copy| workspace.value(node, 0, (copy, copies), 0);
            let scores = (first..first + 16)
                .map(|copy| (value(nodes[2], copy) - value(nodes[0], copy)) / value(nodes[1], copy));
            assert_near!(scores.clone().sum::<f64>() / 16.0, 0.0, 1e-4, "for {abduction}");
            assert_near!(scores.map(|score| score * score).sum::<f64>() / 16.0, 1.0, 1e-4, "for {abduction}");
        }
    }
}

/// Each row's slopes, which must also give its location.
fn slopes(member: &Member) -> DMatrix<f64> {
    let line = member.network.line.unwrap();
    let workspace = member.run(&[line.intercept, line.slopes]);
    let slopes = DMatrix::from_fn(5, 16, |term, row| workspace.value(line.slopes, term, (0, 1), row));
    for row in 0..16 {
        let x =
            DVector::from_iterator(5, member.data.rows.row(row)[3..].iter().map(|&value| f64::from(value)));
        let on_the_line = workspace.value(line.intercept, 0, (0, 1), row) + slopes.column(row).dot(&x);
        assert_near!(member.mixture(row).location(), on_the_line, 1e-4);
    }
    slopes
}

#[test]
fn slopes_lie_in_beta_plus_the_columns_of_b() {
    let data = data();
    for model in ["bilinear", "low-rank"] {
        let member = data.member(&settings(&format!(r#""model": "{model}", "latent_dim": 2"#)));
        let basis = DMatrix::from_row_slice(5, 2, &member.block("B")).qr().q();
        let own = slopes(&member) - DMatrix::from_fn(5, 16, |term, _| member.block("beta")[term]);
        assert!(own.norm() > 0.1);
        assert_near!((&own - &basis * basis.transpose() * &own).norm(), 0.0, 1e-5);
    }
}

#[test]
fn varying_slopes_have_full_rank_and_additive_ones_do_not_vary() {
    let data = data();
    for (model, rank) in [("varying", 5), ("additive", 0)] {
        let slopes = slopes(&data.member(&settings(&format!(r#""model": "{model}""#))));
        let differences = DMatrix::from_fn(5, 16, |term, row| slopes[(term, row)] - slopes[(term, 0)]);
        let spectrum = (&differences * differences.transpose()).symmetric_eigen().eigenvalues;
        assert_eq!(spectrum.iter().filter(|&&value| value > 1e-6).count(), rank);
    }
}
