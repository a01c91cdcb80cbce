//! The one libLLVM of this process.

use std::ffi::CStr;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use libloading::Library;

use super::ffi::{Core, MachineOptions, Version};
use crate::OLDEST_LLVM;

/// The C API has no list of back ends: its `LLVMInitializeAll*` are inline functions.
#[rustfmt::skip]
const BACK_ENDS: &[&str] = &[
    "AArch64", "AMDGPU", "ARC", "ARM", "AVR", "BPF", "CSKY", "DirectX", "Hexagon", "Lanai",
    "LoongArch", "M68k", "Mips", "MSP430", "NVPTX", "PowerPC", "RISCV", "Sparc", "SPIRV", "SystemZ",
    "VE", "WebAssembly", "X86", "XCore", "Xtensa",
];
const BACK_END_PARTS: &[&str] = &["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"];

struct Llvm {
    release: u32,
    core: Core,
    machine_options: Option<MachineOptions>,
}

static LLVM: OnceLock<Llvm> = OnceLock::new();
static HAS_PROCESS_OPTIONS: AtomicBool = AtomicBool::new(false);

/// Loads the library at `path` and returns its major release.
pub fn load(path: &Path) -> Result<u32, String> {
    if !path.is_file() {
        return Err("there is no libLLVM here".into());
    }
    // SAFETY: this runs the library's initialisers, in a process that exists for that purpose.
    let library = unsafe { Library::new(path) }.map_err(|error| error.to_string())?;
    let library = &*Box::leak(Box::new(library));

    let release =
        release_of(library).ok_or_else(|| format!("it is not libLLVM {OLDEST_LLVM} or later"))?;
    let core = Core::find(library).map_err(|function| format!("it lacks {function}"))?;
    for back_end in BACK_ENDS {
        for part in BACK_END_PARTS {
            if let Some(initialize) = procedure(library, &format!("LLVMInitialize{back_end}{part}"))
            {
                // SAFETY: these take no arguments and return nothing.
                unsafe { initialize() };
            }
        }
    }
    let machine_options = MachineOptions::find(library).ok();
    Ok(LLVM.get_or_init(|| Llvm { release, core, machine_options }).release)
}

fn procedure(library: &'static Library, name: &str) -> Option<unsafe extern "C" fn()> {
    // SAFETY: the library stays loaded, and whoever calls the result vouches for its signature.
    unsafe { library.get(name.as_bytes()) }.ok().map(|symbol| *symbol)
}

fn release_of(library: &'static Library) -> Option<u32> {
    if let Ok(version) = Version::find(library) {
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        // SAFETY: all three pointers are writable.
        unsafe { (version.LLVMGetVersion)(&mut major, &mut minor, &mut patch) };
        return Some(major);
    }
    // Earlier releases cannot say, but each has a function that its predecessor lacks.
    [(15, "LLVMGetAggregateElement"), (14, "LLVMAddAlias2")]
        .into_iter()
        .find_map(|(release, function)| procedure(library, function).map(|_| release))
}

fn llvm() -> &'static Llvm {
    LLVM.get().expect("a worker gets no job before it has loaded LLVM")
}

pub(super) fn core() -> &'static Core {
    &llvm().core
}

pub(super) fn machine_options() -> Option<&'static MachineOptions> {
    llvm().machine_options.as_ref()
}

/// The major release of the loaded library.
pub fn release() -> u32 {
    llvm().release
}

/// Sets one of LLVM's command-line options for the rest of this process's life.
/// A release that lacks the option ignores it.
pub fn set_process_option(option: &'static CStr) {
    HAS_PROCESS_OPTIONS.store(true, Ordering::Relaxed);
    let arguments = [c"bitsmith".as_ptr(), option.as_ptr()];
    // SAFETY: there are two arguments, and the strings are static.
    unsafe { (core().LLVMParseCommandLineOptions)(2, arguments.as_ptr(), c"".as_ptr()) };
}

/// Whether [`set_process_option`] was ever called.
pub fn has_process_options() -> bool {
    HAS_PROCESS_OPTIONS.load(Ordering::Relaxed)
}
