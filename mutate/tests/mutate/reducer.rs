//! The reducer, with judges that look at the candidates directly.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::Mutex;

use bitsmith_mutate::{Bytes, Judge, Specimen, Verdict, reduce};

use crate::support::{FIXTURES, fixture, listing};

/// Wants one kind of instruction, if any, and checks each candidate on the way.
struct Wants {
    mnemonic: Option<&'static str>,
    most_verdicts: usize,
    seen: Mutex<HashSet<Bytes>>,
}

fn wants(mnemonic: Option<&'static str>) -> Wants {
    Wants { mnemonic, most_verdicts: usize::MAX, seen: Mutex::default() }
}

impl Judge for Wants {
    type Error = Infallible;

    fn judge(&self, candidate: &Bytes) -> Result<Verdict, Infallible> {
        Specimen::new(candidate.clone()).unwrap();
        let mut seen = self.seen.lock().unwrap();
        assert!(seen.insert(candidate.clone()), "a candidate is judged twice");
        Ok(match self.mnemonic {
            _ if seen.len() > self.most_verdicts => Verdict::Stop,
            Some(wanted) if !listing(candidate).contains(&wanted) => Verdict::Boring,
            _ => Verdict::Interesting,
        })
    }
}

#[test]
fn a_judge_that_wants_nothing_gets_nothing() {
    for name in FIXTURES {
        let Ok(result) = reduce(fixture(name), &wants(None));
        assert_eq!(listing(&result), [""; 0], "{name}");
        assert!(result.len() < 1024, "{name} keeps {} bytes", result.len());
    }
}

#[test]
fn only_the_wanted_instruction_and_a_return_stay() {
    for (name, mnemonic) in
        [("tour-14", "icmp"), ("tour-22", "store"), ("instructions-22", "fence")]
    {
        let Ok(result) = reduce(fixture(name), &wants(Some(mnemonic)));
        assert_eq!(listing(&result), [mnemonic, "ret"], "{name}");
    }
}

#[test]
fn the_result_does_not_depend_on_the_threads() {
    let with_threads = |count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap();
        pool.install(|| reduce(fixture("full-lto-22"), &wants(Some("phi"))))
    };
    assert_eq!(with_threads(1), with_threads(3));
}

#[test]
fn a_stop_gives_the_best_so_far() {
    let original = fixture("tour-22");
    let Ok(result) = reduce(original.clone(), &Wants { most_verdicts: 3, ..wants(Some("icmp")) });
    assert!(result.len() < original.bytes().len());
    assert!(listing(&result).contains(&"icmp") && listing(&result).len() > 2);
}
