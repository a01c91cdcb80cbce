#![doc = include_str!("../README.md")]
//!
//! Functions are compiled in parallel, each in a few linear sweeps over buffers that are reused:
//!
//! | Folder | Its job | It knows |
//! |---|---|---|
//! | `module` | Refuses what is unsupported; sums up attributes and symbols | |
//! | `lower` | LLVM's IR to `lir`, whose values all fit a register | |
//! | `allocate` | Live ranges, dead code, registers and the frame | |
//! | `x86_64` | Calls and instructions, behind `target::Target` | the architecture |
//! | `tables` | Unwinding, exceptions and source lines | |
//! | `image` | Sections, symbols and initializers | the file format, in `elf` alone |

mod allocate;
mod error;
mod function;
mod image;
mod limits;
mod lir;
mod lower;
mod module;
mod recursion;
mod tables;
mod target;
mod x86_64;

use bitsmith_bitcode::Module;
use bitsmith_bitcode::ir::debug::DiCompileUnit;
pub use error::{Error, ErrorKind, Result};

/// How to compile a module.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Options {
    /// Writes the source lines, functions and inlined calls that the module's debug info records.
    pub line_tables: bool,
    /// Whether the code will be part of an executable, in place of the module's `PIE Level`.
    /// It is position-independent either way.
    pub is_executable: Option<bool>,
    /// Gives each function a section of its own.
    pub function_sections: bool,
    /// Gives each variable a section of its own.
    pub data_sections: bool,
}

/// Compiles a module to a relocatable object file.
/// The bytes do not depend on the number of threads.
pub fn compile(module: &Module, options: Options) -> Result<Vec<u8>> {
    let context = module::Context::new(module, options)?;
    let functions = function::compile_all(&context)?;
    recursion::check(&context, &functions)?;
    let image = image::Image::build(&context, functions)?;
    image::elf::write(&context, &image)
}

/// Whether the module's debug info describes variables and types, which [`compile`] leaves out.
pub fn describes_variables(module: &Module) -> Result<bool> {
    Ok(module.has_named_metadata(&[DiCompileUnit::LIST])?
        && tables::describes_variables(module.view()?))
}
