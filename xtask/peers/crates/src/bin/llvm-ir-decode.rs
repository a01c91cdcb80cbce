//! Counts the instructions of a bitcode file with the `llvm-ir` crate.

fn main() -> Result<(), String> {
    let path = std::env::args_os().nth(1).ok_or("usage: llvm-ir-decode FILE")?;
    let module = llvm_ir::Module::from_bc_path(path)?;
    let blocks = module.functions.iter().flat_map(|function| &function.basic_blocks);
    println!("{}", blocks.map(|block| block.instrs.len() + 1).sum::<usize>());
    std::mem::forget(module);
    Ok(())
}
