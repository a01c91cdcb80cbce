//! A tour of the library: open a file, look into it, repair it and write it back.
//!
//!     cargo run --example repair -- input.bc output.bc

use anyhow::{Result, bail};
use bitsmith::{Document, write_file};

fn main() -> Result<()> {
    let [input, output] = &std::env::args_os().skip(1).collect::<Vec<_>>()[..] else {
        bail!("usage: repair INPUT OUTPUT");
    };

    // Bitcode, an archive of it, or an object that embeds some. No function is decoded yet.
    let mut document = Document::open(input)?;
    for module in document.modules() {
        let functions = module.defined_functions().count();
        println!("{functions} functions for {}", module.header().triple);
    }

    let report = document.run(&"repair".parse()?)?;
    for pass in &report.passes {
        println!("{}: {} changes", pass.pass, pass.changes.len());
    }

    // Each module keeps its release's format, and what no pass touched is copied as bytes.
    let written = document.write()?;
    written.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    Ok(write_file(output, &written.bytes)?)
}
