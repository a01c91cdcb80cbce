//! The half of the demo that rustc turns into bitcode.

#![no_std]

use core::ffi::{c_char, c_int};

unsafe extern "C" {
    fn printf(format: *const c_char, ...) -> c_int;
    /// Defined in broken.ll.
    safe fn add_square(total: &mut c_int, number: c_int);
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    let mut total = 0;
    (1..=10).for_each(|number| add_square(&mut total, number));
    // SAFETY: the format takes one int.
    unsafe { printf(c"The first ten squares add up to %d.\n".as_ptr(), total) };
    0
}
