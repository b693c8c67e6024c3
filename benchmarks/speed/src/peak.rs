//! The most that one core can do: independent multiply-adds that never leave the registers.

use std::hint::black_box;

use cpu_time::ProcessTime;
use pulp::{Arch, Simd, WithSimd};

const CHAINS: usize = 12;
const STEPS: usize = 50_000_000;

struct MultiplyAdds;

impl WithSimd for MultiplyAdds {
    /// The number of operations done.
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let [factor, addend] = black_box([simd.splat_f32s(0.5); 2]);
        let mut chains = black_box([factor; CHAINS]);
        for _ in 0..STEPS {
            for chain in &mut chains {
                *chain = simd.mul_add_e_f32s(*chain, factor, addend);
            }
        }
        let mut total = addend;
        for chain in chains {
            total = simd.add_f32s(total, chain);
        }
        black_box(total);
        2 * S::F32_LANES * CHAINS * STEPS
    }
}

/// Operations on f32 in one CPU-second.
pub fn flops() -> f64 {
    let start = ProcessTime::now();
    Arch::new().dispatch(MultiplyAdds) as f64 / start.elapsed().as_secs_f64()
}
