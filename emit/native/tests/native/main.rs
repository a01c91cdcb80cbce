//! The native engine, judged by running what it writes. LLVM, from rustc if need be, assembles the
//! inputs and is the oracle; `cc` links.

mod damage;
mod objects;
mod refusals;
mod support;

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod running;

use libtest_mimic::{Arguments, Trial};

/// A test and its name.
type Test = (&'static str, fn());

/// Lists the tests of a module. They are plain functions, since this program has its own `main`.
#[macro_export]
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[$crate::Test] = &[$((stringify!($test), $test)),*];
    };
}

/// Such a test is reported as ignored.
fn is_beyond_this_processor(test: &str) -> bool {
    match test {
        #[cfg(target_arch = "x86_64")]
        "sse4_intrinsics" => !is_x86_feature_detected!("aes"),
        #[cfg(target_arch = "x86_64")]
        "avx2_intrinsics" => !is_x86_feature_detected!("bmi2"),
        _ => false,
    }
}

fn main() {
    bitsmith_emit::serve_if_worker();
    let modules = [
        damage::TESTS,
        objects::TESTS,
        refusals::TESTS,
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        &running::MODULES.concat(),
    ];
    let trials = modules.concat().into_iter().map(|(name, test)| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
        .with_ignored_flag(is_beyond_this_processor(name))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}
