//! Random C programs, which print a checksum of their state.

use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::conformance::judge::same_text;
use crate::lab::{self, Lab};

/// About one program in seven never ends, and then the case goes on to another.
const ATTEMPTS: u64 = 16;

/// Compares one program that ends. The case's number decides how far clang optimises it.
pub fn check(lab: &Lab, number: u64) -> Result<()> {
    let run = |seconds: &str, program: &str| {
        lab::output(Command::new("timeout").arg(seconds).arg(lab.path(program)))
    };
    for seed in (number * ATTEMPTS..).take(ATTEMPTS as usize) {
        let mut csmith = Command::new("csmith");
        csmith.args(["--max-funcs", "5", "--seed", &seed.to_string()]).current_dir(lab.path(""));
        lab.write("random.c", lab::output(&mut csmith)?)?;
        super::compile(lab, &format!("-O{} -I/usr/include/csmith random.c", number % 3))?;
        lab.run("clang in.bc -o theirs")?;
        // The optimiser may turn an endless loop into nothing at all, which prints no checksum.
        if let Some(expected) =
            run("0.5", "theirs").ok().filter(|printed| printed.starts_with("checksum"))
        {
            lab.run("clang out.o -o ours")?;
            return same_text(&expected, &run("60", "ours")?)
                .with_context(|| format!("{csmith:?}"));
        }
    }
    bail!("none of {ATTEMPTS} programs ends")
}
