//! Generated C signatures, called between our objects and those of clang and GCC.

use std::fmt::Write;
use std::process::Command;

use anyhow::Result;
use fastrand::Rng;

use crate::conformance::judge::same_text;
use crate::lab::{self, Lab};

const FUNCTIONS: usize = 60;

/// The first five are promoted when they are further arguments, so they are never used as such.
#[rustfmt::skip]
const SCALARS: [&str; 12] = [
    "_Bool", "signed char", "unsigned char", "short", "float",
    "int", "unsigned", "long", "double", "long double", "__int128", "__float128",
];
const PROMOTED: usize = 5;

/// A C type, and the paths to its scalars.
struct CType {
    name: String,
    leaves: Vec<String>,
}

/// The scalars, a vector, and structs of whatever came before.
fn types(rng: &mut Rng, header: &mut String) -> Result<Vec<CType>> {
    let mut types =
        Vec::from(SCALARS.map(|name| CType { name: name.into(), leaves: vec![String::new()] }));
    writeln!(header, "typedef float lanes __attribute__((vector_size(16)));")?;
    types.push(CType {
        name: "lanes".into(),
        leaves: (0..4).map(|lane| format!("[{lane}]")).collect(),
    });
    for number in 0..12 {
        let mut leaves = Vec::new();
        write!(header, "struct s{number} {{")?;
        for field in 0..rng.usize(1..=3) {
            // clang and GCC disagree on a struct around a `__float128`.
            let ty = &types[Some(rng.usize(..types.len()))
                .filter(|&index| index != SCALARS.len() - 1)
                .unwrap_or(4)];
            write!(header, " {} f{field};", ty.name)?;
            leaves.extend(ty.leaves.iter().map(|leaf| format!(".f{field}{leaf}")));
        }
        writeln!(header, " }} __attribute__((aligned({})));", [1, 1, 1, 32][rng.usize(..4)])?;
        types.push(CType { name: format!("struct s{number}"), leaves });
    }
    Ok(types)
}

/// Declares a variable, and gives each of its scalars a number of its own.
fn fill(ty: &CType, name: &str, rng: &mut Rng) -> String {
    let assignments = ty.leaves.iter().map(|leaf| format!(" {name}{leaf} = {};", rng.i8(..)));
    format!("  {} {name};{}\n", ty.name, assignments.collect::<String>())
}

fn print(ty: &CType, name: &str) -> String {
    ty.leaves.iter().map(|leaf| format!("  printf(\"%.0f \", (double){name}{leaf});\n")).collect()
}

/// The sources of the callers and of the callees.
fn generate(seed: u64) -> Result<[String; 2]> {
    let (mut rng, mut header) =
        (Rng::with_seed(seed), String::from("#include <stdarg.h>\n#include <stdio.h>\n"));
    let types = types(&mut rng, &mut header)?;
    let (mut calls, mut callees) = (String::new(), String::new());
    for number in 0..FUNCTIONS {
        let (named, further) =
            (rng.usize(1..14), if rng.u8(..3) == 0 { rng.usize(1..8) } else { 0 });
        // The two compilers also disagree on reading the widest scalars from a list.
        let mut pick = |index| {
            &types[if index < named - 1 || further == 0 {
                rng.usize(..types.len())
            } else {
                rng.usize(PROMOTED..10)
            }]
        };
        let parameters: Vec<_> =
            (0..named + further).map(|index| (pick(index), format!("p{index}"))).collect();
        let result = &types[rng.usize(..types.len())];

        let declared: Vec<_> =
            parameters[..named].iter().map(|(ty, name)| format!("{} {name}", ty.name)).collect();
        let signature = format!(
            "{} f{number}({}{})",
            result.name,
            declared.join(", "),
            if further > 0 { ", ..." } else { "" }
        );
        writeln!(header, "{signature};")?;
        writeln!(callees, "{signature} {{")?;
        if further > 0 {
            writeln!(callees, "  va_list list; va_start(list, p{});", named - 1)?;
        }
        for (ty, name) in &parameters[named..] {
            writeln!(callees, "  {0} {name} = va_arg(list, {0});", ty.name)?;
        }
        callees.extend(parameters.iter().map(|(ty, name)| print(ty, name)));
        writeln!(callees, "{}  return result;\n}}", fill(result, "result", &mut rng))?;

        let filled: String = parameters.iter().map(|(ty, name)| fill(ty, name, &mut rng)).collect();
        let names: Vec<_> = parameters.iter().map(|(_, name)| name.as_str()).collect();
        writeln!(calls, "{{\n{filled}  {} result = f{number}({});", result.name, names.join(", "))?;
        writeln!(calls, "{}  puts(\"{signature}\");\n}}", print(result, "result"))?;
    }
    Ok([format!("{header}int main(void) {{\n{calls}}}\n"), header + &callees])
}

pub fn check(lab: &Lab, seed: u64) -> Result<()> {
    for (side, source) in ["callers", "callees"].into_iter().zip(generate(seed)?) {
        lab.write(&format!("{side}.c"), source)?;
        super::compile(lab, &format!("-O{} {side}.c", seed % 2 * 2))?;
        lab.write(&format!("{side}-ours.o"), lab.read("out.o")?)?;
        lab.run(&format!("clang -w -O1 -c {side}.c -o {side}-clang.o"))?;
        let (source, object) = (format!("{side}.c"), format!("{side}-gcc.o"));
        lab::output(
            Command::new("gcc")
                .args(["-w", "-O1", "-c", &source, "-o", &object])
                .current_dir(lab.path("")),
        )?;
    }
    let run = |callers: &str, callees: &str| {
        lab.link_and_run(&format!("callers-{callers}.o callees-{callees}.o"))
    };
    let expected = run("clang", "clang")?;
    for other in ["clang", "gcc"] {
        same_text(&expected, &run("ours", other)?)?;
        same_text(&expected, &run(other, "ours")?)?;
    }
    Ok(())
}
