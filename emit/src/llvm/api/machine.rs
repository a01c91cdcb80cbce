//! A target machine, which optimises and emits modules.

use std::ptr;

use super::Module;
use super::ffi::{BufferRef, Enum, MachineRef, TargetRef};
use super::library::{core, machine_options, release};
use super::strings::{c_string, copy_text, take_buffer, take_message};
use crate::{FileType, OptLevel, RelocationModel};

/// `LLVMCodeModel`
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CodeModel {
    Default = 0,
    Tiny = 2,
    Small = 3,
    Kernel = 4,
    Medium = 5,
    Large = 6,
}

/// Everything that the C API lets us tell a target machine.
pub struct MachineSettings {
    pub triple: String,
    pub cpu: String,
    pub features: String,
    pub abi: Option<String>,
    pub opt_level: OptLevel,
    pub relocation_model: RelocationModel,
    pub code_model: CodeModel,
}

/// The optional parts of the default pipelines.
#[derive(Clone, Copy, Default)]
pub struct Tuning {
    pub unroll_loops: bool,
    pub vectorize_loops: bool,
    pub vectorize_straight_lines: bool,
}

/// The machine that LLVM runs on.
pub struct Host {
    pub triple: String,
    pub cpu: String,
    pub features: String,
}

pub fn host() -> Host {
    // SAFETY: each result is ours.
    unsafe {
        Host {
            triple: take_message((core().LLVMGetDefaultTargetTriple)()),
            cpu: take_message((core().LLVMGetHostCPUName)()),
            features: take_message((core().LLVMGetHostCPUFeatures)()),
        }
    }
}

/// Puts the architecture, vendor, system and environment in their places.
pub fn normalize_triple(triple: &str) -> String {
    // SAFETY: the result is ours.
    unsafe { take_message((core().LLVMNormalizeTargetTriple)(c_string(triple).as_ptr())) }
}

pub struct TargetMachine(MachineRef);

impl TargetMachine {
    /// Fails with what this LLVM lacks.
    pub fn new(settings: &MachineSettings) -> Result<Self, String> {
        let llvm = core();
        let no_target = || format!("LLVM {} has no target for '{}'", release(), settings.triple);
        let abi = settings.abi.as_deref().unwrap_or_default();
        let strings = [&*settings.triple, &settings.cpu, &settings.features, abi].map(c_string);
        let [triple, cpu, features, abi_name] = strings.each_ref().map(|string| string.as_ptr());
        let level = codegen_level(settings.opt_level);
        let relocation = relocation_mode(settings.relocation_model);
        let code_model = settings.code_model as Enum;

        let mut target = TargetRef::NULL;
        // SAFETY: the triple is a C string, and the message is optional.
        unsafe { (llvm.LLVMGetTargetFromTriple)(triple, &mut target, ptr::null_mut()) };
        let target = target.non_null().ok_or_else(no_target)?;

        let raw = match machine_options() {
            // SAFETY: LLVM copies the strings, and then the options.
            Some(api) => unsafe {
                let options = (api.LLVMCreateTargetMachineOptions)();
                (api.LLVMTargetMachineOptionsSetCPU)(options, cpu);
                (api.LLVMTargetMachineOptionsSetFeatures)(options, features);
                (api.LLVMTargetMachineOptionsSetABI)(options, abi_name);
                (api.LLVMTargetMachineOptionsSetCodeGenOptLevel)(options, level);
                (api.LLVMTargetMachineOptionsSetRelocMode)(options, relocation);
                (api.LLVMTargetMachineOptionsSetCodeModel)(options, code_model);
                let raw = (api.LLVMCreateTargetMachineWithOptions)(target, triple, options);
                (api.LLVMDisposeTargetMachineOptions)(options);
                raw
            },
            // SAFETY: LLVM copies the strings.
            None if abi.is_empty() => unsafe {
                let create = llvm.LLVMCreateTargetMachine;
                create(target, triple, cpu, features, level, relocation, code_model)
            },
            None => return Err(format!("selecting the ABI '{abi}' takes LLVM 18 or later")),
        };
        let raw = raw.non_null().ok_or_else(no_target)?;
        // SAFETY: the machine is not null.
        unsafe { (llvm.LLVMSetTargetMachineAsmVerbosity)(raw, true.into()) };
        Ok(Self(raw))
    }

    /// Gives `module` this machine's data layout.
    pub fn impose_layout(&self, module: &Module<'_>) {
        let llvm = core();
        // SAFETY: the module copies the layout.
        unsafe {
            let layout = (llvm.LLVMCreateTargetDataLayout)(self.0);
            (llvm.LLVMSetModuleDataLayout)(module.raw, layout);
            (llvm.LLVMDisposeTargetData)(layout);
        }
    }

    /// Runs a pipeline, spelled as for `opt -passes`.
    pub fn run_passes(
        &self,
        module: &mut Module<'_>,
        pipeline: &str,
        tuning: Tuning,
    ) -> Result<(), String> {
        let (llvm, pipeline) = (core(), c_string(pipeline));
        // SAFETY: `&mut` rules out handles to what the passes delete. The options and the error
        // are ours, and each is freed once.
        unsafe {
            let options = (llvm.LLVMCreatePassBuilderOptions)();
            for (set, enabled) in [
                (llvm.LLVMPassBuilderOptionsSetLoopUnrolling, tuning.unroll_loops),
                (llvm.LLVMPassBuilderOptionsSetLoopInterleaving, tuning.unroll_loops),
                (llvm.LLVMPassBuilderOptionsSetLoopVectorization, tuning.vectorize_loops),
                (llvm.LLVMPassBuilderOptionsSetSLPVectorization, tuning.vectorize_straight_lines),
            ] {
                set(options, enabled.into());
            }
            let error = (llvm.LLVMRunPasses)(module.raw, pipeline.as_ptr(), self.0, options);
            (llvm.LLVMDisposePassBuilderOptions)(options);

            let Some(error) = error.non_null() else { return Ok(()) };
            let message = (llvm.LLVMGetErrorMessage)(error);
            let text = copy_text(message);
            (llvm.LLVMDisposeErrorMessage)(message);
            Err(text)
        }
    }

    pub fn emit(&self, module: &mut Module<'_>, file_type: FileType) -> Result<Vec<u8>, String> {
        // LLVMCodeGenFileType
        let file_type = match file_type {
            FileType::Assembly => 0,
            FileType::Object => 1,
        };
        let (mut message, mut buffer) = (ptr::null_mut(), BufferRef::NULL);
        let emit = core().LLVMTargetMachineEmitToMemoryBuffer;
        // SAFETY: `&mut` rules out handles to what code generation deletes. There is a buffer
        // whatever the outcome, and it is ours, as is the message.
        unsafe {
            let failed = emit(self.0, module.raw, file_type, &mut message, &mut buffer) != 0;
            let bytes = take_buffer(buffer);
            if failed { Err(take_message(message)) } else { Ok(bytes) }
        }
    }
}

impl Drop for TargetMachine {
    fn drop(&mut self) {
        // SAFETY: nothing else holds the machine.
        unsafe { (core().LLVMDisposeTargetMachine)(self.0) };
    }
}

/// `LLVMCodeGenOptLevel`
fn codegen_level(level: OptLevel) -> Enum {
    match level {
        OptLevel::O0 => 0,
        OptLevel::O1 => 1,
        OptLevel::O2 | OptLevel::Os | OptLevel::Oz => 2,
        OptLevel::O3 => 3,
    }
}

/// `LLVMRelocMode`
fn relocation_mode(model: RelocationModel) -> Enum {
    match model {
        RelocationModel::Static => 1,
        RelocationModel::Pic => 2,
        RelocationModel::DynamicNoPic => 3,
        RelocationModel::Ropi => 4,
        RelocationModel::Rwpi => 5,
        RelocationModel::RopiRwpi => 6,
    }
}
