//! The hooks that libFuzzer calls if they are linked in.

use std::cell::RefCell;
use std::ffi::c_uint;

use bitsmith_mutate::Mutant;

use crate::borrow;
use crate::session::Session;

thread_local! {
    static SESSION: RefCell<Session> = RefCell::new(Session::new());
}

/// Replaces an input by a mutant, and gives its size. Zero says that there is none.
///
/// # Safety
/// `data` must hold `size` bytes and have room for `max_size`.
#[unsafe(no_mangle)]
unsafe extern "C" fn LLVMFuzzerCustomMutator(
    data: *mut u8,
    size: usize,
    max_size: usize,
    seed: c_uint,
) -> usize {
    // SAFETY: the engine vouches for the buffer. The mutant is made before it is written to.
    unsafe {
        let input = borrow(data, size);
        deliver(SESSION.with_borrow_mut(|own| own.mutate(input, &[], max_size, seed.into())), data)
    }
}

/// Writes the first input with code of the second, and gives the size. Zero says that it cannot.
///
/// # Safety
/// Each input must hold as many bytes as its size says, and `out` have room for `max_size`.
#[unsafe(no_mangle)]
unsafe extern "C" fn LLVMFuzzerCustomCrossOver(
    first: *const u8,
    first_size: usize,
    second: *const u8,
    second_size: usize,
    out: *mut u8,
    max_size: usize,
    seed: c_uint,
) -> usize {
    // SAFETY: the engine vouches for the buffers. The mutant is made before `out` is written to.
    unsafe {
        let (first, second) = (borrow(first, first_size), borrow(second, second_size));
        deliver(SESSION.with_borrow_mut(|own| own.cross(first, second, max_size, seed.into())), out)
    }
}

/// # Safety
/// `out` must have room for the mutant.
unsafe fn deliver(mutant: Option<Mutant>, out: *mut u8) -> usize {
    let Some(Mutant { bytes, .. }) = mutant else { return 0 };
    // SAFETY: the caller vouches for the room, and the mutant's memory is our own.
    unsafe { out.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    bytes.len()
}
