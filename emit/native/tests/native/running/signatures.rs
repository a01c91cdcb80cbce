//! Calls with generated signatures, from our code to LLVM's and back, and to and from C.

use std::fmt::Write;

use fastrand::Rng;

use super::{Workshop, both_objects};
use crate::support::native_object;

crate::tests![generated_signatures_agree_with_llvm, calls_agree_with_the_c_compiler];

/// Each type, with how a parameter of it may be marked.
const TYPES: [(&str, &[&str]); 36] = [
    ("i8", &["", "zeroext", "signext"]),
    ("i16", &["", "zeroext", "signext"]),
    ("i32", &[""]),
    ("i64", &[""]),
    ("i48", &[""]),
    ("i96", &[""]),
    ("i128", &[""]),
    ("i192", &[""]),
    ("half", &[""]),
    ("float", &[""]),
    ("double", &[""]),
    ("x86_fp80", &[""]),
    ("fp128", &[""]),
    ("<2 x float>", &[""]),
    ("<3 x i32>", &[""]),
    ("<4 x i8>", &[""]),
    ("<2 x double>", &[""]),
    ("<8 x float>", &[""]),
    ("<8 x i1>", &[""]),
    ("<16 x i1>", &[""]),
    ("<3 x double>", &[""]),
    ("<6 x float>", &[""]),
    ("<12 x i16>", &[""]),
    ("{<8 x i1>, <3 x i64>}", &[""]),
    ("<1 x i64>", &[""]),
    ("<4 x half>", &[""]),
    ("{i64, double}", &[""]),
    ("{i8, i128}", &[""]),
    ("{float, double, float, double}", &[""]),
    ("{half, half, half, half}", &[""]),
    ("{half, float, half}", &[""]),
    ("{double, float, float}", &[""]),
    ("{fp128, fp128, fp128}", &[""]),
    ("{x86_fp80, x86_fp80}", &[""]),
    ("[5 x i32]", &[""]),
    ("[3 x <4 x float>]", &[""]),
];

const SIGNATURES: usize = 300;
/// The bytes that each value has in `@source` and `@sink`.
const ROOM: usize = 64;
const MOST_PARAMETERS: usize = 16;

/// Every ten bytes of the pattern are a normal `x86_fp80`, and no four or eight a NaN, so that the
/// x87 passes them on unchanged. Padding reads as zero.
const DRIVER: &str = "
    #include <stdio.h>
    #include <string.h>
    _Alignas(64) unsigned char source[17 * 64], sink[17 * 64];
    extern void (*const callers[300])(void);
    int main(void) {
      for (unsigned index = 0; index < sizeof source; index++) source[index] = 0x80 + index % 59;
      for (int number = 0; number < 300; number++) {
        memset(sink, 0, sizeof sink);
        callers[number]();
        fwrite(sink, sizeof sink, 1, stdout);
      }
    }";

/// A caller passes values from `@source`; its callee copies them to `@sink` and returns one more.
fn generate(number: usize, rng: &mut Rng, callers: &mut String, callees: &mut String) -> String {
    let at = |base: &str, index: usize| {
        format!("ptr getelementptr (i8, ptr @{base}, i64 {})", index * ROOM)
    };
    let (convention, result) = (["", "fastcc"][rng.usize(..2)], TYPES[rng.usize(..TYPES.len())].0);
    let (mut parameters, mut loads, mut stores) = (Vec::new(), String::new(), String::new());
    for index in 0..rng.usize(..=MOST_PARAMETERS) {
        // Mostly the plain types at the start, so that registers run out at every point.
        let choices = if rng.bool() { 11 } else { TYPES.len() };
        let (ty, marks) = TYPES[rng.usize(..choices)];
        if rng.u8(..8) == 0 {
            let align = [8, 16, 64][rng.usize(..3)];
            parameters.push(format!("ptr byval({ty}) align {align} %p{index}"));
            writeln!(loads, "%p{index} = getelementptr i8, {}, i64 0", at("source", index))
                .unwrap();
            writeln!(
                stores,
                "%v{index} = load {ty}, ptr %p{index}, align 1\nstore {ty} %v{index}, {}",
                at("sink", index)
            )
            .unwrap();
        } else {
            let mark = marks[rng.usize(..marks.len())];
            parameters.push(format!("{ty} {mark} %p{index}"));
            writeln!(loads, "%p{index} = load {ty}, {}", at("source", index)).unwrap();
            // LLVM counts on the extension, if it has been promised.
            match mark.chars().next() {
                Some(sign) => writeln!(
                    stores,
                    "%v{index} = {sign}ext {ty} %p{index} to i32\nstore i32 %v{index}, {}",
                    at("sink", index)
                ),
                None => writeln!(stores, "store {ty} %p{index}, {}", at("sink", index)),
            }
            .unwrap();
        }
    }
    let signature = format!("{convention} {result} @callee{number}({})", parameters.join(", "));
    let (from, to) = (at("source", MOST_PARAMETERS), at("sink", MOST_PARAMETERS));
    writeln!(
        callees,
        "define {signature} {{\n{stores}%r = load {result}, {from}\nret {result} %r\n}}"
    )
    .unwrap();
    writeln!(callers, "declare {signature}\ndefine void @caller{number}() {{").unwrap();
    writeln!(callers, "{loads}%r = call {signature}\nstore {result} %r, {to}\nret void\n}}")
        .unwrap();
    signature
}

fn generated_signatures_agree_with_llvm() {
    let mut callees = String::from(
        "@source = external global i8, align 64\n@sink = external global i8, align 64\n",
    );
    let (mut callers, mut rng) = (callees.clone(), Rng::with_seed(3));
    let signatures: Vec<_> = (0..SIGNATURES)
        .map(|number| generate(number, &mut rng, &mut callers, &mut callees))
        .collect();
    let table: Vec<_> = (0..SIGNATURES).map(|number| format!("ptr @caller{number}")).collect();
    writeln!(callers, "@callers = constant [{SIGNATURES} x ptr] [{}]", table.join(", ")).unwrap();

    let (workshop, callers, callees) =
        (Workshop::new(), both_objects(&callers), both_objects(&callees));
    workshop.write("driver.c", DRIVER);
    let run = |caller: usize, callee: usize| {
        workshop.write("callers.o", &callers[caller]);
        workshop.write("callees.o", &callees[callee]);
        workshop.link_and_run(&["driver.c", "callers.o", "callees.o"], &[])
    };
    let expected = run(1, 1);
    for (direction, output) in [("to LLVM", run(0, 1)), ("from LLVM", run(1, 0))] {
        let records = output
            .chunks(expected.len() / SIGNATURES)
            .zip(expected.chunks(expected.len() / SIGNATURES));
        assert_eq!(output.len(), expected.len());
        for (signature, (record, expected)) in signatures.iter().zip(records) {
            let wrong = record
                .chunks(ROOM)
                .zip(expected.chunks(ROOM))
                .position(|(one, other)| one != other);
            assert_eq!(wrong, None, "this value is lost in a call {direction} of {signature}");
        }
    }
}

fn calls_agree_with_the_c_compiler() {
    let workshop = Workshop::new();
    workshop.write("ours.o", native_object(include_str!("../programs/with-c.ll")));
    workshop.write("theirs.c", include_str!("../programs/with-c.c"));
    let output = workshop.link_and_run(&["-O2", "theirs.c", "ours.o"], &[]);
    assert_eq!(
        String::from_utf8_lossy(&output),
        "-3 200 7 8 9 5 1.5 2.5\n10 20 30\n1 2.5 three 4.5 5 6 7 8 9.5\n119.5\n"
    );
}
