//! The choice between AVX-512 and AVX2, which changes no bit of any result.
//!
//! Work that treats each lane alone takes the widest vectors. A sum across lanes depends on their number, so
//! it is always arranged as AVX2 arranges it.

use pulp::Arch;

/// The numbers in two of the widest vectors.
pub(crate) const WIDE_PAIR: usize = 32;

/// The same processor's instructions, with vectors of at most 256 bits.
#[inline(always)]
pub fn narrow(arch: Arch) -> Arch {
    match arch {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Arch::V4(simd) => Arch::V3(*simd),
        other => other,
    }
}
