//! The LLVM engine, end to end, with whichever libLLVM it finds. rustc's is enough.

mod failures;
#[cfg(target_os = "linux")]
mod linking;
mod support;
mod targets;
mod text;
#[cfg(target_os = "linux")]
mod workers;

use libtest_mimic::{Arguments, Trial};

/// Lists the tests of a module. They are plain functions, since this program has its own `main`.
#[macro_export]
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[(&str, fn())] = &[$((stringify!($test), $test)),*];
    };
}

fn main() {
    bitsmith_emit::serve_if_worker();
    #[cfg(target_os = "linux")]
    workers::act_as_host_if_asked();

    let modules = [
        failures::TESTS,
        #[cfg(target_os = "linux")]
        linking::TESTS,
        targets::TESTS,
        text::TESTS,
        #[cfg(target_os = "linux")]
        workers::TESTS,
    ];
    let trials = modules.concat().into_iter().map(|(name, test)| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}
