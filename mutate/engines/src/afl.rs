//! The functions that AFL++ looks up in a custom mutator library.

use std::ffi::{CString, c_char, c_uint, c_void};

use fastrand::Rng;

use crate::borrow;
use crate::session::Session;

/// What AFL++ holds for us, as a pointer that it does not look into.
struct State {
    session: Session,
    seeds: Rng,
    /// The last mutant, which the engine reads and may change until the next call.
    output: Vec<u8>,
    recipe: String,
    description: CString,
}

#[unsafe(no_mangle)]
extern "C" fn afl_custom_init(_engine: *mut c_void, seed: c_uint) -> Box<State> {
    Box::new(State {
        session: Session::new(),
        seeds: Rng::with_seed(seed.into()),
        output: Vec::new(),
        recipe: String::new(),
        description: CString::default(),
    })
}

/// Points `out` at a mutant, and gives its size. Zero has the engine skip this run.
///
/// # Safety
/// Each input must be null, or hold as many bytes as its size says.
#[unsafe(no_mangle)]
unsafe extern "C" fn afl_custom_fuzz(
    state: &mut State,
    input: *const u8,
    input_size: usize,
    out: &mut *mut u8,
    other: *const u8,
    other_size: usize,
    max_size: usize,
) -> usize {
    // SAFETY: the engine vouches for the buffers, which are not used once the output is written to.
    let (input, other) = unsafe { (borrow(input, input_size), borrow(other, other_size)) };
    let mutant = state.session.mutate(input, other, max_size, state.seeds.u64(..));
    (state.recipe, state.output) =
        mutant.map(|own| (own.recipe(), own.bytes.into())).unwrap_or_default();
    *out = state.output.as_mut_ptr();
    state.output.len()
}

/// Names the strategies of the last mutant, for the name of its file.
#[unsafe(no_mangle)]
extern "C" fn afl_custom_describe(state: &mut State, max_length: usize) -> *const c_char {
    let shown = state.recipe.bytes().take(max_length.saturating_sub(1));
    state.description = CString::new(Vec::from_iter(shown)).unwrap_or_default();
    state.description.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn afl_custom_deinit(state: Option<Box<State>>) {
    drop(state);
}
