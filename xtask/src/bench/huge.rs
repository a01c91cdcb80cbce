//! Inputs far above the usual size, each beside one a tenth as large, to show how the cost grows.

use std::fmt::Write;

use anyhow::Result;

use super::corpus;
use super::measure::{self, Cores};
use crate::lab::Lab;
use crate::llvm::Llvm;

struct Shape {
    name: &'static str,
    /// Makes the file `in`, with so many tenths of the full size.
    make: fn(&Lab, usize) -> Result<()>,
    jobs: &'static [Job],
}

/// A name and a command line.
type Job = (&'static str, &'static str);

const REPAIR: Job = ("repair", "bitsmith rewrite in -o out -p repair");
const REENCODE: Job = ("reencode", "bitsmith rewrite in -o out -p reencode");
const PROLOGUE: Job = ("entry-prologue", "bitsmith rewrite in -o out -p entry-prologue<call=hook>");
const STRIP: Job = ("strip-debug", "bitsmith rewrite in -o out -p strip-debug");
const PREFIX: Job = ("prefix-symbols", "bitsmith rewrite in -o out -p prefix-symbols<prefix=p_>");
const LOCALIZE: Job = ("localize-symbols", "bitsmith rewrite in -o out -p localize-symbols");
const CHECK: Job = ("check", "bitsmith check in");
const NM: Job = ("nm", "bitsmith nm in");
const NATIVE: Job =
    ("emit-native", "bitsmith emit in -o out --engine native -O0 --debug-info none");
const KERNELS: Job = ("unique-kernels", "bitsmith rewrite in -o out -p unique-kernels");
const HOST: Job =
    ("rename-kernel-refs", "bitsmith rewrite in -o out -p rename-kernel-refs<map=map>");

const SHAPES: &[Shape] = &[
    Shape {
        name: "A linked module of 150 MB",
        make: linked,
        jobs: &[REPAIR, REENCODE, PROLOGUE, STRIP, PREFIX, CHECK, NATIVE],
    },
    Shape {
        name: "An archive of 10,000 members",
        make: archive,
        jobs: &[REENCODE, PREFIX, LOCALIZE, CHECK, NM, NATIVE],
    },
    Shape {
        name: "A function of a million instructions",
        make: long_function,
        jobs: &[REENCODE, PROLOGUE, CHECK, NATIVE],
    },
    Shape {
        name: "A million globals",
        make: many_globals,
        jobs: &[REPAIR, REENCODE, PROLOGUE, PREFIX, LOCALIZE, CHECK, NM, NATIVE],
    },
    Shape {
        name: "An initializer of 100 MB",
        make: large_initializer,
        jobs: &[REPAIR, REENCODE, PREFIX, CHECK, NATIVE],
    },
    Shape { name: "100,000 GPU kernels", make: kernels, jobs: &[REPAIR, KERNELS] },
    Shape { name: "100,000 kernel look-ups", make: kernel_lookups, jobs: &[HOST] },
];

pub fn print_table(rounds: usize) -> Result<()> {
    println!("### huge\n");
    println!("| Input | Job | ms | MB | Growth in time | Growth in memory |");
    println!("|---|---|--:|--:|--:|--:|");
    for shape in SHAPES {
        let runs: Vec<_> = shape.jobs.iter().map(|&(_, line)| (line, Cores::All)).collect();
        let costs_at = |tenths| {
            let lab = Lab::new(Llvm::CURRENT)?;
            (shape.make)(&lab, tenths)?;
            measure::in_turn(&lab, &runs, rounds)
        };
        let (tenth, full) = (costs_at(1)?, costs_at(10)?);
        let mut name = shape.name;
        for (((job, _), tenth), full) in shape.jobs.iter().zip(tenth).zip(full) {
            println!(
                "| {} | `{job}` | {:.0} | {:.0} | {:.1}x | {:.1}x |",
                std::mem::take(&mut name),
                full.milliseconds,
                full.peak_megabytes,
                full.milliseconds / tenth.milliseconds,
                full.peak_megabytes / tenth.peak_megabytes,
            );
        }
    }
    println!();
    Ok(())
}

const X86_64: &str = "target triple = \"x86_64-pc-linux-gnu\"\n";

/// Assembles a head, one passage for each number below `count`, and a tail.
fn assemble(
    lab: &Lab,
    [head, tail]: [&str; 2],
    count: usize,
    passage: impl Fn(usize, usize) -> String,
) -> Result<()> {
    let mut text = head.to_owned();
    (0..count).try_for_each(|this| writeln!(text, "{}", passage(this, this + 1)))?;
    lab.write("in.ll", text + tail)?;
    lab.run("llvm-as -disable-verify in.ll -o in").map(drop)
}

/// Linking takes a while, so the result is kept beside the corpus.
fn linked(lab: &Lab, tenths: usize) -> Result<()> {
    let part = corpus::find("sqlite-O2-g").path()?;
    let copies = tenths * 23 / 10;
    let kept = part.with_file_name(format!("linked-{copies}.bc"));
    if !kept.exists() {
        lab.import_as(&part, "part")?;
        for copy in 0..copies {
            lab.run(&format!(
                "bitsmith rewrite part -p prefix-symbols<prefix=c{copy}_> -o {copy}.bc"
            ))?;
        }
        lab.shell("llvm-link -disable-verify *.bc -o in")?;
        std::fs::write(&kept, lab.read("in")?)?;
    }
    lab.import_as(&kept, "in")
}

/// Each member calls the next.
fn archive(lab: &Lab, tenths: usize) -> Result<()> {
    let member = "declare void @next()
        define void @this() {
          call void @next()
          ret void
        }";
    assemble(lab, [X86_64, member], 0, |_, _| String::new())?;
    let template = bitsmith_bitcode::Bitcode::parse(lab.read("in")?)?;
    for number in 0..tenths * 1000 {
        let mut file = template.clone();
        let module = &mut file.modules_mut()[0];
        for (old, new) in [("this", number), ("next", number + 1)] {
            let id = module.find_global(old).expect("the template has both");
            module.global_mut(id).set_name(&*format!("function{new}"));
        }
        lab.write(&format!("{number}.o"), file.write()?.bytes.to_vec())?;
    }
    lab.shell("rm in && llvm-ar qc in *.o").map(drop)
}

fn long_function(lab: &Lab, tenths: usize) -> Result<()> {
    let count = tenths * 20_000;
    let head = format!("{X86_64}define i64 @long(i64 %value0, ptr %data) {{\nbr label %block0\n");
    let tail = format!("block{count}:\nret i64 %value{count}\nexit:\nret i64 0\n}}");
    assemble(lab, [&head, &tail], count, |this, next| {
        format!(
            "block{this}:
              %loaded{this} = load i64, ptr %data
              %value{next} = add i64 %value{this}, %loaded{this}
              store i64 %value{next}, ptr %data
              %done{this} = icmp eq i64 %value{next}, {this}
              br i1 %done{this}, label %exit, label %block{next}"
        )
    })
}

fn many_globals(lab: &Lab, tenths: usize) -> Result<()> {
    assemble(lab, [X86_64, ""], tenths * 50_000, |this, _| {
        format!(
            "@variable{this} = global ptr @function{this}
            define ptr @function{this}() {{ ret ptr @variable{this} }}"
        )
    })
}

fn large_initializer(lab: &Lab, tenths: usize) -> Result<()> {
    let lines = tenths * 100_000;
    let head = format!("{X86_64}@data = constant [{} x i8] c\"", lines * 100);
    assemble(lab, [&head, "\""], lines, |this, _| format!("{this:099}"))
}

fn kernels(lab: &Lab, tenths: usize) -> Result<()> {
    assemble(lab, ["target triple = \"nvptx64-nvidia-cuda\"\n", ""], tenths * 10_000, |this, _| {
        format!(
            "@shared{this} = internal addrspace(3) global i32 0
            define ptx_kernel void @kernel{this}() {{
              store i32 1, ptr addrspace(3) @shared{this}
              ret void
            }}"
        )
    })
}

fn kernel_lookups(lab: &Lab, tenths: usize) -> Result<()> {
    let count = tenths * 10_000;
    let map: String = (0..count).map(|this| format!("kernel{this:06} new{this}\n")).collect();
    lab.write("map", map)?;
    let lookup = "declare i32 @cuModuleGetFunction(ptr, ptr, ptr)";
    assemble(lab, [X86_64, lookup], count, |this, _| {
        format!(
            "@name{this} = private constant [13 x i8] c\"kernel{this:06}\\00\"
            define i32 @find{this}(ptr %found, ptr %module) {{
              %status = call i32 @cuModuleGetFunction(ptr %found, ptr %module, ptr @name{this})
              ret i32 %status
            }}"
        )
    })
}
