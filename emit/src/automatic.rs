//! The choice between the two engines.

use bitsmith_bitcode::Bitcode;

use crate::{Emitted, Emitter, Error, LlvmEngine, NativeEngine, OptLevel, Options};

/// Takes the native engine at `-O0` when that loses nothing, and LLVM otherwise, module by module.
/// [`Emitted::reason`] says why.
#[derive(Clone, Copy, Debug)]
pub struct AutomaticEngine<'a> {
    llvm: &'a LlvmEngine,
}

impl<'a> AutomaticEngine<'a> {
    /// An engine that falls back on this one, and otherwise never looks for a libLLVM.
    pub fn new(llvm: &'a LlvmEngine) -> Self {
        Self { llvm }
    }
}

impl Emitter for AutomaticEngine<'_> {
    fn emit(&self, file: &mut Bitcode, options: &Options) -> Result<Emitted, Error> {
        let because =
            |reason: &str, emitted| Emitted { reason: Some(reason.to_owned()), ..emitted };
        if options.opt_level != OptLevel::O0 {
            return Ok(because("only LLVM optimises", self.llvm.emit(file, options)?));
        }
        // Even what seems invalid goes on: LLVM upgrades old forms, and explains faults better.
        let refusal = match NativeEngine.emit(file, options) {
            Ok(emitted) => return Ok(because("nothing is lost at -O0", emitted)),
            Err(refusal) => refusal,
        };
        match self.llvm.emit(file, options) {
            Ok(emitted) => Ok(because(&refusal.to_string(), emitted)),
            Err(missing @ Error::NoLlvm { .. }) => {
                Err(Error::Unsupported(format!("{refusal}\n{missing}")))
            }
            Err(error) => Err(error),
        }
    }

    /// LLVM's own covers this program too. The prefix keeps the two engines' results apart.
    fn identity(&self, file: &Bitcode) -> Vec<u8> {
        [b"auto\n".to_vec(), self.llvm.identity(file)].concat()
    }
}
