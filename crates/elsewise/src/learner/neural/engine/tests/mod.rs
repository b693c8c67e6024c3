//! The engine: its kernels against plain arithmetic, and a training step's promises.

mod graphs;
mod kernels;

use pulp::Arch;

use crate::numeric::Stream;

/// The portable path, and this processor's narrow and widest vectors.
fn instruction_sets() -> [Arch; 3] {
    [Arch::Scalar, super::narrow(Arch::new()), Arch::new()]
}

fn normals(count: usize, stream: &mut Stream) -> Vec<f32> {
    (0..count).map(|_| stream.normal() as f32).collect()
}
