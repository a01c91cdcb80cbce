//! With prologues, programs behave as before and enter the hook.

use anyhow::{Result, ensure};

use super::Group;
use super::judge::same_text;
use crate::fixtures::{FULL_LTO, Recipe, SPLIT_LTO, THIN_LTO};
use crate::lab::Lab;
use crate::project;

/// It checks what it is passed, and says so at the end if all was as it should be.
const HOOK: &str = r#"
    #include <stdio.h>
    #include <string.h>
    int main();
    static int mains, others;
    void hook(void *address, const char *name, unsigned long id) {
      if (strcmp(name, "main") == 0) mains += address == (void *)main && id != 0;
      else others++;
    }
    __attribute__((destructor(101))) static void report(void) {
      if (mains == 1 && others > 0) puts("entered");
    }
"#;
const ENTERED: &str = "entered\n";

pub fn register(group: &mut Group) -> Result<()> {
    for (mode, flags) in [("full", FULL_LTO), ("thin", THIN_LTO), ("split", SPLIT_LTO)] {
        group.add_for_all(&format!("lto/{mode}"), move |lab| {
            Recipe::Tour(flags).make(lab, "in.bc")?;
            instrument(lab, flags)?;
            let expected = std::fs::read_to_string(project::fixture("tour.expected"))? + ENTERED;
            same_text(&expected, &lab.link_and_run(&format!("{flags} out.o hook.o"))?)
        });
    }
    for llvm in super::RELEASES {
        group.add_folder(llvm, "prologue", behaves_as_before)?;
    }
    group.add_for_all("pure-calls-stay", pure_calls_stay);
    Ok(())
}

/// Makes `out.o` from `in.bc`, and `hook.o` with these flags.
fn instrument(lab: &Lab, flags: &str) -> Result<()> {
    lab.run("bitsmith rewrite in.bc -p entry-prologue<call=hook;args=address,name,id> -o out.o")?;
    lab.write("hook.c", HOOK)?;
    lab.run(&format!("clang {flags} -fPIC -c hook.c")).map(drop)
}

fn behaves_as_before(lab: &Lab, source: &str) -> Result<()> {
    lab.run(&format!("clang -g -Xclang -disable-O0-optnone -fPIC -flto -c {source} -o in.bc"))?;
    instrument(lab, "")?;
    lab.verify("out.o")?;
    let allocas_left = |file| {
        lab.run(&format!("opt -passes=mem2reg -S {file}"))
            .map(|text| text.matches(" = alloca ").count())
    };
    ensure!(allocas_left("out.o")? == allocas_left("in.bc")?, "allocas are no longer promoted");
    let expected = lab.link_and_run("in.bc")? + ENTERED;
    same_text(&expected, &lab.link_and_run("-flto out.o hook.o")?)
}

/// The optimiser deletes an unused call of a function that claims to touch no memory.
fn pure_calls_stay(lab: &Lab) -> Result<()> {
    let source = "__attribute__((const, noinline)) int square(int side) { return side * side; }
                  int main(int count, char **words) { square(count); return 0; }";
    lab.write("pure.c", source)?;
    lab.run("clang -w -O2 -Xclang -disable-llvm-passes -fPIC -flto -c pure.c -o in.bc")?;
    instrument(lab, "")?;
    same_text(ENTERED, &lab.link_and_run("-O2 -flto out.o hook.o")?)
}
