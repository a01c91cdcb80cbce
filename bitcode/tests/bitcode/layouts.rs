//! Sizes, alignments and offsets under several data layouts.

use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::target::{DataLayout, Mangling, TypeLayouts};

use crate::support::*;

const X86_64: &str = "e-m:e-p270:32:32-i64:64-i128:128-f80:128-n8:16:32:64-S128";
const I386: &str = "e-m:e-p:32:32-f64:32:64-f80:32-n8:16:32-S128";
const AMDGCN: &str = "e-p:64:64-p3:32:32-p7:160:256:256:32-i64:64-v96:128-A5-G1-ni:7";

/// The size, the alignment and the field offsets of a type.
fn lay_out(layout: &str, ty: impl Fn(&Types) -> Type) -> Option<(u64, u64, Vec<u64>)> {
    let file = open("constants-22");
    let types = first(&file).types().unwrap();
    let id = types.intern(ty(types));
    let layouts = TypeLayouts::new(&DataLayout::parse(layout.as_bytes()), types);
    layouts.get(id).map(|found| (found.size, found.align, layouts.field_offsets(id).to_vec()))
}

#[test]
fn scalars() {
    for (layout, ty, size, align) in [
        ("", Type::Integer { bits: 1 }, 1, 1),
        ("", Type::Integer { bits: 24 }, 4, 4),
        ("", Type::Integer { bits: 64 }, 8, 4),
        (X86_64, Type::Integer { bits: 64 }, 8, 8),
        (X86_64, Type::Integer { bits: 200 }, 32, 16),
        (X86_64, Type::X86Fp80, 16, 16),
        (X86_64, Type::Pointer { address_space: 270 }, 4, 4),
        (I386, Type::X86Fp80, 12, 4),
        (I386, Type::Double, 8, 4),
        (I386, Type::Pointer { address_space: 9 }, 4, 4),
        (AMDGCN, Type::Pointer { address_space: 7 }, 32, 32),
    ] {
        assert_eq!(lay_out(layout, |_| ty.clone()), Some((size, align, vec![])), "{ty:?}");
    }
}

#[test]
fn structs_are_padded_unless_packed() {
    let fields = |packed| {
        move |types: &Types| Type::Struct {
            packed,
            fields: [8, 64, 16].map(|bits| types.integer(bits)).into(),
        }
    };
    assert_eq!(lay_out(X86_64, fields(false)), Some((24, 8, vec![0, 8, 16])));
    assert_eq!(lay_out(I386, fields(false)), Some((16, 4, vec![0, 4, 12])));
    assert_eq!(lay_out(X86_64, fields(true)), Some((11, 1, vec![0, 1, 9])));
}

#[test]
fn vectors_pack_their_bits_and_arrays_do_not() {
    let vector = |length, bits| {
        move |types: &Types| Type::Vector { length, element: types.integer(bits), scalable: false }
    };
    assert_eq!(lay_out(X86_64, vector(8, 1)), Some((1, 1, vec![])));
    assert_eq!(lay_out(X86_64, vector(3, 32)), Some((16, 16, vec![])));
    let array = |types: &Types| Type::Array { length: 8, element: types.bool() };
    assert_eq!(lay_out(X86_64, array), Some((8, 1, vec![])));
}

#[test]
fn some_types_have_no_fixed_size() {
    let scalable =
        |types: &Types| Type::Vector { length: 2, element: types.bool(), scalable: true };
    let endless = |types: &Types| Type::Array { length: u64::MAX, element: types.integer(64) };
    assert_eq!(lay_out(X86_64, |_| Type::Void), None);
    assert_eq!(lay_out(X86_64, scalable), None);
    assert_eq!(lay_out(X86_64, endless), None);
}

#[test]
fn the_rest_of_the_string() {
    let gpu = DataLayout::parse(AMDGCN.as_bytes());
    assert_eq!((gpu.stack_address_space, gpu.global_address_space), (5, 1));
    let unusual = DataLayout::parse(b"E--future:9-P1-p:x-m:a");
    assert!(unusual.big_endian && !gpu.big_endian);
    assert_eq!((unusual.program_address_space, unusual.mangling), (1, Mangling::Xcoff));
}
