//! Damaged input gives an error, or a file that can be read again. It never panics.

use bitsmith_bitcode::codes::{block, function};
use bitsmith_bitcode::target::Mangler;
use bitsmith_bitcode::{Bitcode, ErrorKind, Result};
use fastrand::Rng;

use crate::support::*;

/// How many bytes of input each fixture gets, so that the small and varied ones get the most runs.
const EFFORT: usize = 2 << 20;

/// Goes through every decoder and encoder.
fn rewrite(bytes: Vec<u8>) -> Result<Vec<u8>> {
    let mut file = Bitcode::parse(bytes)?;
    for module in file.modules_mut() {
        let mangler = Mangler::new(module);
        module.globals().ids().try_for_each(|id| mangler.symbol(id).map(drop))?;
        module.view()?;
        add_variable(module, "added");
    }
    Ok(file.write()?.bytes.to_vec())
}

#[test]
fn foreign_input_is_told_from_damage() {
    for input in [&b""[..], b"BC", b"\x7fELF\x02\x01\x01\0", b"define void @f()"] {
        assert_eq!(Bitcode::parse(input).unwrap_err().kind(), ErrorKind::NotBitcode);
    }
    assert_eq!(Bitcode::parse(&b"BC\xC0\xDE"[..]).unwrap_err().kind(), ErrorKind::Malformed);
}

#[test]
fn a_cut_file_is_refused() {
    for fixture in fixtures() {
        let file = open(&fixture);
        let stream = file.stream();
        let ends = stream.blocks.iter().map(|span| stream.wrapper.len() + span.contents.end);
        let end = ends.clone().max().unwrap();
        // A cut between two blocks is the hardest to notice.
        for length in (0..end).step_by(97).chain(ends).filter(|&length| length < end) {
            let outcome = Bitcode::parse(file.original().slice(..length));
            assert!(outcome.is_err(), "{length} bytes were accepted");
        }
    }
}

#[test]
fn flipped_bits_never_panic() {
    for fixture in fixtures() {
        let original = read(&fixture);
        let runs = EFFORT / original.len();
        let mut refused = 0;
        for seed in 0..runs {
            println!("{fixture}, seed {seed}");
            let (mut rng, mut bytes) = (Rng::with_seed(seed as u64), original.clone());
            for _ in 0..rng.usize(1..=3) {
                bytes[rng.usize(..original.len())] ^= 1 << rng.u8(..8);
            }
            match rewrite(bytes) {
                Ok(output) => _ = parse(output),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > runs / 10, "only {refused} of {runs} were refused");
    }
}

/// LLVM writes one if it is told not to verify, and drops it on reading.
#[test]
fn a_debug_record_without_its_variable_is_dropped() {
    let count_records = |file: &Bitcode| -> usize {
        let module = first(file);
        let bodies = module.defined_functions().map(|id| module.body(id).unwrap().unwrap().body);
        bodies.flat_map(|body| body.instructions().map(|id| body.debug_records.get(id).len())).sum()
    };
    let file = open("tour-22");
    let mut tree = Tree::of(&file);
    let bodies = tree.at(&[block::MODULE]).blocks().filter(|inner| inner.id == block::FUNCTION);
    let record = bodies.filter_map(|body| body.record(function::DEBUG_VALUE_SIMPLE)).last();
    record.unwrap().operands[1] = u32::MAX.into();
    assert_eq!(count_records(&reencoded(&tree.to_file())), count_records(&file) - 1);
}
