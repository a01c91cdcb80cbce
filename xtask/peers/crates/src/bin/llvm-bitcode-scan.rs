//! Counts the records of a bitcode file with the `llvm-bitcode` crate.

use llvm_bitcode::BitStreamReader;
use llvm_bitcode::bitcode::Signature;
use llvm_bitcode::read::{BlockItem, BlockIter, Error};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = std::fs::read(std::env::args_os().nth(1).ok_or("usage: llvm-bitcode-scan FILE")?)?;
    let (_, stream) = Signature::parse(&bytes).ok_or("not bitcode")?;
    println!("{}", count_records(BitStreamReader::new().iter_bitcode(stream))?);
    Ok(())
}

/// Dropping a record reads its operands.
fn count_records(mut block: BlockIter<'_, '_>) -> Result<usize, Error> {
    let mut count = 0;
    while let Some(item) = block.try_next()? {
        count += match item {
            BlockItem::Block(inner) => count_records(inner)?,
            BlockItem::Record(_) => 1,
        };
    }
    Ok(count)
}
