//! Chooses the target machine for a module, from its flags and the user's options.

use super::subtarget::Subtarget;
use super::triple::{Arch, Triple};
use crate::llvm::api::{CodeModel, MachineSettings, Module, TargetMachine, Value};
use crate::llvm::worker::Failure;
use crate::{Options, RelocationModel};

/// The values of the "Code Model" flag, in order.
const CODE_MODELS: [CodeModel; 5] =
    [CodeModel::Tiny, CodeModel::Small, CodeModel::Kernel, CodeModel::Medium, CodeModel::Large];

/// Also writes the user's CPU and features into the functions, whose own would otherwise win.
pub fn choose(
    module: &Module<'_>,
    triple: &Triple,
    options: &Options,
) -> Result<MachineSettings, Failure> {
    let mut subtarget = Subtarget::of(module, triple);
    let abi = module.flag("target-abi").and_then(Value::as_text);
    subtarget.apply_overrides(module, triple, abi.as_deref(), options)?;

    let code_model = match module.integer_flag("Code Model") {
        None => CodeModel::Default,
        Some(flag) => *CODE_MODELS.get(flag as usize).ok_or_else(|| {
            Failure::InvalidInput(format!("the module asks for an unknown code model, {flag}"))
        })?,
    };
    let is_pic = has_level(module, "PIC Level")
        || (is_pic_by_default(triple) && code_model != CodeModel::Kernel);
    let implied = if is_pic { RelocationModel::Pic } else { RelocationModel::Static };

    Ok(MachineSettings {
        triple: triple.as_str().to_owned(),
        features: subtarget.features.join(","),
        cpu: subtarget.cpu,
        abi,
        opt_level: options.opt_level,
        relocation_model: options.relocation_model.unwrap_or(implied),
        code_model,
    })
}

/// A front end that compiles for an executable marks its symbols `dso_local`, and the C API cannot
/// take that back.
pub fn warning(module: &Module<'_>, options: &Options) -> Option<String> {
    let warning =
        "the module was compiled for an executable, so it may not link into a shared library";
    let wants_library = options.relocation_model == Some(RelocationModel::Pic);
    (wants_library && has_level(module, "PIE Level")).then(|| warning.to_owned())
}

/// Gives the module the machine's data layout before the optimiser can rely on another.
pub fn adopt_layout(
    module: &Module<'_>,
    machine: &TargetMachine,
    triple: &Triple,
) -> Result<(), Failure> {
    let assumed = module.pointer_size();
    machine.impose_layout(module);
    match (assumed, module.pointer_size()) {
        (Some(assumed), Some(actual)) if assumed != actual => Err(Failure::Unsupported(format!(
            "the module's data layout has {assumed}-byte pointers, but those of {} have {actual}",
            triple.as_str()
        ))),
        _ => Ok(()),
    }
}

fn has_level(module: &Module<'_>, flag: &str) -> bool {
    module.integer_flag(flag).is_some_and(|level| level != 0)
}

/// Where programs are loaded dynamically, position-independent code links into all of them.
fn is_pic_by_default(triple: &Triple) -> bool {
    match triple.arch {
        Arch::Amdgpu => true,
        Arch::Wasm | Arch::Nvptx | Arch::Shader => false,
        Arch::X86 | Arch::Arm if triple.system_is(&["windows", "uefi"]) => false,
        _ => !triple.is_bare_metal(),
    }
}
