//! A context, the modules read into it and the diagnostics that it receives.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr;
use std::rc::Rc;

use super::Module;
use super::ffi::{ContextRef, DiagnosticRef, Enum, ModuleRef};
use super::library::core;
use super::strings::{BUFFER_NAME, new_buffer, take_message};

// LLVMDiagnosticSeverity
const SEVERITY_ERROR: Enum = 0;
const SEVERITY_WARNING: Enum = 1;

pub struct Context {
    raw: ContextRef,
    /// Shared with LLVM, which holds its address.
    diagnostics: Rc<Diagnostics>,
}

#[derive(Default)]
struct Diagnostics {
    errors: RefCell<Vec<String>>,
    warnings: RefCell<Vec<String>>,
}

impl Context {
    pub fn new() -> Self {
        let diagnostics = Rc::<Diagnostics>::default();
        let address = Rc::as_ptr(&diagnostics).cast_mut().cast();
        // SAFETY: the diagnostics stay at that address until the context is disposed of.
        unsafe {
            let raw = (core().LLVMContextCreate)();
            (core().LLVMContextSetDiagnosticHandler)(raw, record, address);
            Self { raw, diagnostics }
        }
    }

    pub fn read_bitcode(&self, bitcode: &[u8]) -> Result<Module<'_>, String> {
        let (buffer, mut raw) = (new_buffer(bitcode), ModuleRef::NULL);
        // SAFETY: the module is read in full, so it does not keep the buffer.
        unsafe {
            (core().LLVMParseBitcodeInContext2)(self.raw, buffer, &mut raw);
            (core().LLVMDisposeMemoryBuffer)(buffer);
        }
        let module = raw.non_null().map(|raw| Module::new(self, raw));
        self.check()?;
        module.ok_or_else(|| "LLVM gave no reason".into())
    }

    /// An error reads `line:column: message`, and then quotes the line.
    pub fn parse_text(&self, text: &[u8]) -> Result<Module<'_>, String> {
        let (mut raw, mut message) = (ModuleRef::NULL, ptr::null_mut());
        // SAFETY: the parser frees the buffer, and the message is ours.
        let message = unsafe {
            (core().LLVMParseIRInContext)(self.raw, new_buffer(text), &mut raw, &mut message);
            take_message(message)
        };
        raw.non_null().map(|raw| Module::new(self, raw)).ok_or_else(|| {
            let name = format!("{}:", BUFFER_NAME.to_string_lossy());
            message.replacen(&name, "", 1).replacen(" error:", "", 1)
        })
    }

    /// Fails with the errors reported since the last check. LLVM returns success after most of
    /// them, those in inline assembly included.
    pub fn check(&self) -> Result<(), String> {
        let errors = self.diagnostics.errors.take();
        if errors.is_empty() { Ok(()) } else { Err(errors.join("\n")) }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.diagnostics.warnings.take()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: every module borrows the context, so none is left.
        unsafe { (core().LLVMContextDispose)(self.raw) };
    }
}

extern "C" fn record(diagnostic: DiagnosticRef, diagnostics: *mut c_void) {
    // SAFETY: LLVM lends the diagnostic for this call, and passes the address that it was given.
    let (severity, diagnostics) = unsafe {
        ((core().LLVMGetDiagInfoSeverity)(diagnostic), &*diagnostics.cast::<Diagnostics>())
    };
    // SAFETY: as above, and the description is ours.
    let describe = || unsafe { take_message((core().LLVMGetDiagInfoDescription)(diagnostic)) };
    match severity {
        SEVERITY_ERROR => {
            let error = describe();
            // LLVM carries on after an error and may crash. Then only the log is left.
            eprintln!("{error}");
            diagnostics.errors.borrow_mut().push(error);
        }
        SEVERITY_WARNING => diagnostics.warnings.borrow_mut().push(describe()),
        _ => {}
    }
}
