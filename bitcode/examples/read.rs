//! Reads a file at either level: `scan` counts its records, and `decode` its instructions.
//!
//! `cargo run --release -p bitsmith-bitcode --example read -- scan|decode FILE`

use bitsmith_bitcode::bitstream::{Event, walk};
use bitsmith_bitcode::{Bitcode, Bytes, Error, Result, Stream};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let count = match &Vec::from_iter(std::env::args())[..] {
        [_, level, path] if level == "scan" => count_records(std::fs::read(path)?.into())?,
        [_, level, path] if level == "decode" => count_instructions(std::fs::read(path)?.into())?,
        _ => return Err("usage: read scan|decode FILE".into()),
    };
    println!("{count}");
    Ok(())
}

fn count_records(file: Bytes) -> Result<usize> {
    let (stream, mut count) = (Stream::parse(&file)?, 0);
    for block in &stream.blocks {
        walk(&stream.bytes, block, &mut |event| {
            count += usize::from(matches!(event, Event::Record(..)));
            Ok::<_, Error>(())
        })?;
    }
    Ok(count)
}

fn count_instructions(file: Bytes) -> Result<usize> {
    let mut count = 0;
    for module in Bitcode::parse(file)?.modules() {
        let counts =
            module.inspect_bodies(|function| Ok::<_, Error>(function.body.instruction_count()))?;
        count += counts.iter().sum::<usize>();
    }
    Ok(count)
}
