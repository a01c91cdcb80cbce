//! Prints each global of a bitcode file on one line, as the `llvm-ir` crate reads it.

fn main() -> Result<(), String> {
    let path = std::env::args_os().nth(1).ok_or("usage: llvm-ir-print FILE")?;
    let module = llvm_ir::Module::from_bc_path(path)?;
    module.global_vars.iter().for_each(|variable| println!("{variable:?}"));
    module.global_aliases.iter().for_each(|alias| println!("{alias:?}"));
    module.func_declarations.iter().for_each(|function| println!("{function:?}"));
    module.functions.iter().for_each(|function| println!("{function:?}"));
    Ok(())
}
