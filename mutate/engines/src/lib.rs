#![doc = include_str!("../README.md")]
#![expect(unsafe_code, reason = "the engines call in through C, with raw buffers")]

mod afl;
mod libfuzzer;
mod session;

/// A buffer of the engine's as a slice.
///
/// # Safety
/// Unless it is null, `start` must point to `length` bytes that do not change during `'a`.
unsafe fn borrow<'a>(start: *const u8, length: usize) -> &'a [u8] {
    // SAFETY: the caller vouches for the buffer.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}
