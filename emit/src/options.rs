//! What the caller can ask of an emitter.

use serde::{Deserialize, Serialize};

/// How to compile a module. The default is what `clang -O2 -c -x ir` does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
    /// How hard the optimiser and the code generator work.
    pub opt_level: OptLevel,
    /// What to write.
    pub file_type: FileType,
    /// Skips the optimiser, as `llc` does.
    pub codegen_only: bool,
    /// Replaces the CPU of every function. `native` is this machine's.
    pub cpu: Option<String>,
    /// Features to turn on or off in every function, such as `+avx2,-fma`.
    pub features: Option<String>,
    /// Replaces the relocation model that the module and its target imply.
    pub relocation_model: Option<RelocationModel>,
    /// Gives each function a section of its own.
    pub function_sections: bool,
    /// Gives each variable a section of its own.
    pub data_sections: bool,
    /// How much of the module's debug info to keep.
    pub debug_info: DebugInfo,
}

/// An amount of debug info. None is made up for a module that has less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DebugInfo {
    /// Everything.
    #[default]
    Full,
    /// Source lines, functions and inlined calls, without variables and types.
    Lines,
    /// Nothing.
    None,
}

/// An optimisation level, as in clang.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum OptLevel {
    /// No optimisation.
    O0,
    /// The quick optimisations.
    O1,
    /// Most optimisations.
    #[default]
    O2,
    /// Speed at the cost of size.
    O3,
    /// Like `O2`, but smaller.
    Os,
    /// Size at the cost of speed.
    Oz,
}

/// The form of the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileType {
    /// A relocatable object file. NVPTX has none, and gives PTX text.
    #[default]
    Object,
    /// Assembly text.
    Assembly,
}

/// How code finds the addresses of symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RelocationModel {
    /// Addresses are fixed at link time.
    Static,
    /// Position-independent code.
    Pic,
    /// Fixed code with relocatable external references, on Darwin.
    DynamicNoPic,
    /// Position-independent code and read-only data, on Arm.
    Ropi,
    /// Position-independent writable data, on Arm.
    Rwpi,
    /// Both `Ropi` and `Rwpi`.
    RopiRwpi,
}
