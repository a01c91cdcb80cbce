//! Our own code generator, behind the [`Emitter`] trait.

use bitsmith_bitcode::Bitcode;
use bitsmith_native::ErrorKind;

use crate::{
    DebugInfo, Emitted, Emitter, Engine, Error, FileType, OptLevel, Options, RelocationModel,
};

/// Compiles for x86-64 Linux without LLVM, on the threads of the current rayon pool.
///
/// It never optimises, and warns if it is asked to. Whatever else it cannot do is
/// [`Error::Unsupported`].
#[derive(Clone, Copy, Debug, Default)]
pub struct NativeEngine;

impl Emitter for NativeEngine {
    fn emit(&self, file: &mut Bitcode, options: &Options) -> Result<Emitted, Error> {
        let module = crate::only_module(file)?;
        let settings = settings(options)?;
        if options.debug_info == DebugInfo::Full && bitsmith_native::describes_variables(module)? {
            return Err(lacks(
                "debug info for variables; pass --debug-info lines or none to do without it",
            ));
        }
        let bytes = bitsmith_native::compile(module, settings)?;
        let unheeded = "the native engine does not optimise; pass -O0 to say that this is intended";
        let warnings =
            Vec::from_iter((options.opt_level != OptLevel::O0).then(|| unheeded.to_owned()));
        Ok(Emitted { bytes, warnings, engine: Engine::Native, reason: None, is_identified: true })
    }
}

fn settings(options: &Options) -> Result<bitsmith_native::Options, Error> {
    if options.file_type != FileType::Object {
        return Err(lacks("writing assembly"));
    }
    if options.cpu.is_some() || options.features.is_some() {
        return Err(lacks("choosing a processor or its features"));
    }
    let is_executable = match options.relocation_model {
        None => None,
        Some(RelocationModel::Static) => Some(true),
        Some(RelocationModel::Pic) => Some(false),
        Some(_) => return Err(lacks("this relocation model")),
    };
    Ok(bitsmith_native::Options {
        line_tables: options.debug_info != DebugInfo::None,
        is_executable,
        function_sections: options.function_sections,
        data_sections: options.data_sections,
    })
}

fn lacks(what: &str) -> Error {
    Error::Unsupported(format!("the native engine does not support {what}"))
}

impl From<bitsmith_native::Error> for Error {
    fn from(error: bitsmith_native::Error) -> Self {
        match error.kind() {
            ErrorKind::Unsupported => Self::Unsupported(error.to_string()),
            ErrorKind::Invalid => Self::InvalidInput(error.to_string()),
        }
    }
}
