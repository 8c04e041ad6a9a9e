//! Asks the processor for memory ahead of its use.
//!
//! In a swarm, a bot's state has left the caches by its next turn. Asked for at once, its lines arrive together, and
//! during the read from the socket. `docs/performance.md` has what the `unsafe` code gains.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    const LINE: usize = 64;
    let start = std::ptr::from_ref(value).cast::<i8>();
    for offset in (0..size_of::<T>() + LINE - 1).step_by(LINE) {
        // SAFETY: every x86-64 has SSE, and a prefetch of any address has no effect that a program can see.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(start.wrapping_add(offset)) };
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn prefetch<T>(_: &T) {}
