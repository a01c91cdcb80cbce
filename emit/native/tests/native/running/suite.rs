//! Runs small functions as both engines compile them, and compares their results.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;

use super::types::*;
use super::{Workshop, both_objects};

/// The bytes for each operand and for the result, as in `operations.c`.
const ROOM: usize = 128;
const SAMPLES: usize = 200;

/// Functions that each compute `%r` from `%a`, `%b` and `%c`.
#[derive(Default)]
pub struct Suite {
    text: String,
    /// What every function says of its processor.
    pub attributes: &'static str,
    pub declarations: BTreeSet<String>,
    cases: Vec<(String, Vec<Ty>)>,
}

impl Suite {
    pub fn add(&mut self, operands: &[Ty], result: Ty, body: impl Into<String>) {
        let (body, text) = (body.into(), &mut self.text);
        writeln!(
            text,
            "define void @f{}(ptr %in, ptr %out) {} {{",
            self.cases.len(),
            self.attributes
        )
        .unwrap();
        for (index, (name, ty)) in ["a", "b", "c"].iter().zip(operands).enumerate() {
            let (stored, offset) = (ty.stored(), index * ROOM);
            let cast = if stored == *ty { "bitcast" } else { "trunc" };
            writeln!(text, "%{name}.at = getelementptr i8, ptr %in, i64 {offset}").unwrap();
            writeln!(text, "%{name}.stored = load {stored}, ptr %{name}.at").unwrap();
            writeln!(text, "%{name} = {cast} {stored} %{name}.stored to {ty}").unwrap();
        }
        let (stored, flags) = (result.stored(), result.with_bits(1));
        let finish = match result.format {
            // The payload of a NaN is not specified.
            Some(_) => {
                let (bytes, offset) = (result.with_bits(8), ROOM - 16);
                format!(
                    "%nan = fcmp uno {result} %r, %r
                     %kept = select {flags} %nan, {result} zeroinitializer, {result} %r
                     %nan.bytes = zext {flags} %nan to {bytes}
                     %nan.at = getelementptr i8, ptr %out, i64 {offset}
                     store {bytes} %nan.bytes, ptr %nan.at"
                )
            }
            None if stored == result => format!("%kept = bitcast {result} %r to {stored}"),
            None => format!("%kept = zext {result} %r to {stored}"),
        };
        writeln!(text, "{body}\n{finish}\nstore {stored} %kept, ptr %out\nret void\n}}").unwrap();
        self.cases.push((body, operands.to_vec()));
    }

    /// Declares an intrinsic, and gives the text of a call.
    pub fn call(
        &mut self,
        name: &str,
        overloads: &[Ty],
        result: impl ToString,
        arguments: &[(Ty, &str)],
    ) -> String {
        let name =
            overloads.iter().fold(format!("{} @llvm.{name}", result.to_string()), |name, ty| {
                name + "." + &ty.suffix()
            });
        let types: Vec<_> = arguments.iter().map(|(ty, _)| ty.to_string()).collect();
        let values: Vec<_> = arguments.iter().map(|(ty, value)| format!("{ty} {value}")).collect();
        self.declarations.insert(format!("declare {name}({})\n", types.join(", ")));
        format!("call {name}({})", values.join(", "))
    }

    /// An intrinsic whose operands and result are of one type.
    pub fn add_intrinsic(&mut self, name: &str, ty: Ty, count: usize) {
        let call = self.call(name, &[ty], ty, &[(ty, "%a"), (ty, "%b"), (ty, "%c")][..count]);
        self.add(&[ty; 3][..count], ty, format!("%r = {call}"));
    }

    pub fn check(self) {
        let table: Vec<_> = (0..self.cases.len()).map(|number| format!("ptr @f{number}")).collect();
        let table =
            format!("@operations = constant [{} x ptr] [{}]\n", table.len(), table.join(", "));
        let text = [self.text, table, self.declarations.into_iter().collect()].concat();

        let (mut rng, mut input) = (Rng::with_seed(1), Vec::new());
        for (number, (_, types)) in (0u32..).zip(&self.cases) {
            for sample in 0..SAMPLES {
                let mut operands: Vec<_> = types.iter().map(|ty| ty.sample(&mut rng)).collect();
                if sample % 16 == 0 && types.len() > 1 && types[0] == types[1] {
                    operands[1] = operands[0].clone();
                }
                operands.resize(3, Vec::new());
                operands.iter_mut().for_each(|operand| operand.resize(ROOM, 0));
                input.extend(number.to_le_bytes());
                input.extend(operands.concat());
            }
        }
        let workshop = Workshop::new();
        workshop.write("driver.c", include_str!("../programs/operations.c"));
        let [ours, theirs] = both_objects(&text).map(|object| {
            workshop.write("operations.o", object);
            workshop.link_and_run(&["driver.c", "operations.o"], &input)
        });
        assert_eq!([ours.len(), theirs.len()], [self.cases.len() * SAMPLES * ROOM; 2]);

        let (mut report, mut last_wrong) = (String::new(), None);
        let records = input.chunks(4 + 3 * ROOM).zip(ours.chunks(ROOM).zip(theirs.chunks(ROOM)));
        for (index, (record, (ours, theirs))) in records.enumerate() {
            if ours != theirs && last_wrong.replace(index / SAMPLES) != Some(index / SAMPLES) {
                let operands: Vec<_> = record[4..].chunks(ROOM).map(hexadecimal).collect();
                let (body, ours, theirs) =
                    (&self.cases[index / SAMPLES].0, hexadecimal(ours), hexadecimal(theirs));
                writeln!(report, "{body}\n  on {operands:?} gives {ours}, not {theirs}").unwrap();
            }
        }
        assert!(report.is_empty(), "{report}");
    }
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().rev().skip_while(|&&byte| byte == 0).map(|byte| format!("{byte:02x}")).collect()
}
