//! Panics through frames with destructors, and a backtrace that needs the line tables.

use std::backtrace::Backtrace;
use std::collections::BTreeMap;
use std::hint::black_box;
use std::panic;

struct Noisy(u128);

impl Drop for Noisy {
    fn drop(&mut self) {
        println!("drop {}", self.0);
    }
}

fn descend(depth: u128, seen: &mut BTreeMap<u128, String>) -> u128 {
    let _noisy = Noisy(depth << 70);
    seen.insert(depth, format!("{:.2}", depth as f64 / 3.0));
    100 / black_box(depth) + descend(depth - 1, seen)
}

#[inline(always)]
fn inlined_capture() -> String {
    black_box(Backtrace::force_capture()).to_string()
}

#[unsafe(no_mangle)]
pub extern "C" fn run() {
    panic::set_hook(Box::new(|_| {}));
    let mut seen = BTreeMap::new();
    let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| descend(4, &mut seen)));
    println!("{} {seen:?}", outcome.is_err());
    let trace = inlined_capture();
    let places = trace.lines().filter_map(|line| line.split_once("unwinding.rs:"));
    places.for_each(|(_, place)| println!("line {place}"));
}
