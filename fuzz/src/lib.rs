//! Joins a property to libFuzzer.

/// Defines libFuzzer's entry points for one of `bitsmith_properties::targets`.
#[macro_export]
macro_rules! fuzz {
    ($target:ident) => {
        use bitsmith_properties::targets::$target;

        libfuzzer_sys::fuzz_target!(|input: &[u8]| { _ = ($target.check)(input) });

        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, limit: usize, seed: u32| {
            let mutated = $target.mutate_in_place(buffer, size, limit, seed);
            mutated.unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(buffer, size, limit))
        });
    };
}
