//! Emitted objects link and run, and `goblin` finds in them what it finds in clang's.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use goblin::Object;
use goblin::mach::Mach;

use super::Group;
use super::judge::same_text;
use super::linking::prints_the_tour;
use crate::fixtures::Recipe;
use crate::lab::Lab;
use crate::llvm::Llvm;
use crate::project;

const SETTINGS: &[(&str, &str)] = &[
    ("default", ""),
    ("unoptimised", "-O0"),
    ("codegen-only", "--codegen-only"),
    ("sections", "-Os --function-sections --data-sections"),
];

const TARGETS: &[(&str, &str)] = &[
    ("x86_64-linux-gnu", ""),
    ("aarch64-linux-gnu", ""),
    ("riscv64-linux-gnu", ""),
    ("powerpc64-linux-gnu", ""),
    ("thumbv7em-none-eabihf", ""),
    ("amdgcn-amd-amdhsa", "-mcpu=gfx900 -nogpulib"),
    ("arm64-apple-macos11", ""),
    ("x86_64-apple-macos11", ""),
    ("x86_64-pc-windows-msvc", ""),
    ("i686-pc-windows-msvc", ""),
];

pub fn register(group: &mut Group) -> Result<()> {
    for &(name, flags) in SETTINGS {
        group.add_for_all(&format!("tour/{name}"), move |lab| {
            Recipe::Tour("-O1 -g -flto=thin").make(lab, "in.bc")?;
            lab.run(&format!("bitsmith emit in.bc -p repair {flags} -o out.o"))?;
            prints_the_tour(lab, "-pie -Wl,--gc-sections out.o")
        });
    }
    group.add_for_all("startup", starts_up);
    for &(triple, flags) in TARGETS {
        group.add(Llvm::CURRENT, &format!("goblin/{triple}"), move |lab| {
            matches_clang(lab, &format!("--target={triple} {flags}"))
        });
    }
    Ok(())
}

/// Constructors with priorities, destructors, threads and the standard library's exceptions.
fn starts_up(lab: &Lab) -> Result<()> {
    let source = lab.import(&project::case("emit/startup.cpp"))?;
    lab.run(&format!("clang++ -O1 -flto=thin -c {source} -o in.bc"))?;
    lab.run("bitsmith emit in.bc -o out.o")?;
    same_text(&lab.link_and_run(&source)?, &lab.link_and_run("out.o")?)
}

fn matches_clang(lab: &Lab, target: &str) -> Result<()> {
    let source = lab.import(&project::case("emit/portable.c"))?;
    lab.run(&format!("clang {target} -O2 -c {source} -o clang.o"))?;
    lab.run(&format!("clang {target} -O2 -c {source} -emit-llvm -o in.bc"))?;
    lab.run("bitsmith emit in.bc -o out.o")?;
    let (ours, clangs) = (Outline::of(&lab.read("out.o")?)?, Outline::of(&lab.read("clang.o")?)?);
    ensure!(!ours.symbols.is_empty() && ours == clangs, "{ours:?} is not clang's {clangs:?}");
    Ok(())
}

/// What a linker sees of an object, according to `goblin`.
#[derive(Debug, PartialEq)]
pub struct Outline {
    format: &'static str,
    machine: u32,
    /// Each external symbol, and whether it is defined.
    symbols: BTreeSet<(String, bool)>,
}

impl Outline {
    pub fn of(object: &[u8]) -> Result<Self> {
        let mut symbols = BTreeSet::new();
        let mut add = |name: &str, is_defined| _ = symbols.insert((name.to_owned(), is_defined));
        let (format, machine) = match Object::parse(object)? {
            Object::Elf(elf) => {
                let is_external = |bind| bind != goblin::elf::sym::STB_LOCAL;
                for symbol in elf.syms.iter().filter(|symbol| is_external(symbol.st_bind())) {
                    add(&elf.strtab[symbol.st_name], symbol.st_shndx != 0);
                }
                ("ELF", elf.header.e_machine.into())
            }
            Object::Mach(Mach::Binary(macho)) => {
                for symbol in macho.symbols() {
                    let (name, entry) = symbol?;
                    if entry.is_global() {
                        add(name, !entry.is_undefined());
                    }
                }
                ("Mach-O", macho.header.cputype)
            }
            Object::COFF(coff) => {
                let strings = coff.strings.unwrap_or_default();
                for (_, _, symbol) in coff.symbols.iter().flat_map(|table| table.iter()) {
                    if symbol.storage_class == goblin::pe::symbol::IMAGE_SYM_CLASS_EXTERNAL {
                        add(symbol.name(&strings)?, symbol.section_number != 0);
                    }
                }
                ("COFF", coff.header.machine.into())
            }
            _ => bail!("goblin sees no object file"),
        };
        Ok(Self { format, machine, symbols })
    }
}
