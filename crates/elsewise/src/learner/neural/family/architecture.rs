//! The numbers, besides the user's settings, that shape a graph. A model file holds them, so tuning one changes
//! new fits only.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default = "Architecture::of_format_1")]
pub(crate) struct Architecture {
    pub embedding_width: usize,
    /// Numeric evidence shares this many bins, so that a wide table stays quick.
    pub bins_in_all: usize,
    /// The bins of one column. With room for fewer than the first, it gets none.
    pub bins: (usize, usize),
    /// Rich inputs bend a number so that it stays within this many standard deviations.
    pub input_limit: f32,
    pub steps_of_a_dose: usize,
    /// A frequency has further to go than a weight, so it learns this many times as fast.
    pub wave_speed: f32,
    /// The factor on a deep part beside waves.
    pub held_back: f32,
    /// With rich inputs, an action of up to this many terms has a head for each. A shared network alone is slow
    /// to learn that a treatment changes how the evidence matters.
    pub most_heads: usize,
    /// A damped input needs larger weights, which the penalty resists. So effects are drawn toward one that all
    /// units share, and scales toward one for all events, more than the location is drawn toward a constant.
    pub head_damping: f32,
    pub scale_damping: f32,
    pub smallest_state_scale: f32,
    pub smallest_event_scale: f32,
    pub scale_network_width: usize,
    pub assignment_width: usize,
    pub response_width: usize,
    pub product_feature_width: usize,
    /// The length of a product's ψ. The state starts small, and a long ψ lets it learn at the pace of the waves.
    pub basis_length: f32,
    /// A bent product's counterparts of `wave_speed` and `held_back`.
    pub ridge_speed: f32,
    pub held_back_beside_ridges: f32,
    /// How quickly a bend of the state rises, and the step of another coordinate that opens a product.
    pub bend_sharpness: f32,
    pub step_sharpness: f32,
    /// How fast a coordinate of the state leaves the common scale, by its level and by each of so many steps.
    pub own_scale_speed: f32,
    pub scale_step_speed: f32,
    pub scale_steps: usize,
    /// A flow of the noise is linear on each of this many slices of its normal source, and its slope is a smooth
    /// function with so many knots.
    pub noise_slices: usize,
    pub noise_knots: usize,
    pub implicit_noise_width: usize,
    pub flow_layers: usize,
    pub flow_width: usize,
    /// Only the shared state follows a unit everywhere. The rest of what is unexplained fades over this share of
    /// the typical distance between two actions: one record cannot tell, so it is declared.
    pub fading: f64,
    /// With 32, the correlation of two distant actions is within about 0.13 of zero.
    pub fading_frequencies: usize,
}

impl Architecture {
    /// What new fits get. To tune a number, override it here.
    pub(crate) const CURRENT: Self = Self::of_format_1();

    /// What a file means where it does not say, as format 1 never does. These never change.
    pub(crate) const fn of_format_1() -> Self {
        Self {
            embedding_width: 8,
            bins_in_all: 160,
            bins: (3, 16),
            input_limit: 6.0,
            steps_of_a_dose: 8,
            wave_speed: 3.0,
            held_back: 0.03,
            most_heads: 32,
            head_damping: 0.6,
            scale_damping: 0.3,
            smallest_state_scale: 1e-3,
            smallest_event_scale: 1e-4,
            scale_network_width: 32,
            assignment_width: 32,
            response_width: 8,
            product_feature_width: 16,
            basis_length: 1.5,
            ridge_speed: 6.0,
            held_back_beside_ridges: 0.1,
            bend_sharpness: 2.25,
            step_sharpness: 1.5,
            own_scale_speed: 3.0,
            scale_step_speed: 4.0,
            scale_steps: 3,
            noise_slices: 24,
            noise_knots: 12,
            implicit_noise_width: 16,
            flow_layers: 2,
            flow_width: 16,
            fading: 1.0 / 3.0,
            fading_frequencies: 32,
        }
    }

    /// Whether a graph can be built from these, as they may come from a file.
    pub(super) fn is_sound(&self) -> bool {
        let sizes = [
            self.embedding_width,
            self.bins.0,
            self.bins.1,
            self.steps_of_a_dose,
            self.scale_network_width,
            self.assignment_width,
            self.response_width,
            self.product_feature_width,
            self.scale_steps,
            self.noise_slices,
            self.noise_knots,
            self.implicit_noise_width,
            self.flow_layers,
            self.flow_width,
            self.fading_frequencies,
        ];
        let factors = [
            self.input_limit,
            self.wave_speed,
            self.held_back,
            self.head_damping,
            self.scale_damping,
            self.smallest_state_scale,
            self.smallest_event_scale,
            self.basis_length,
            self.ridge_speed,
            self.held_back_beside_ridges,
            self.bend_sharpness,
            self.step_sharpness,
            self.own_scale_speed,
            self.scale_step_speed,
            self.fading as f32,
        ];
        sizes.iter().all(|size| (1..=256).contains(size)) && factors.iter().all(|x| (1e-9..1e3).contains(x))
    }
}
