//! A module: its target, its flags and its globals.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::{iter, ptr};

use super::ffi::{Enum, ModuleRef, ValueRef};
use super::library::core;
use super::strings::{c_string, copy_text, take_buffer, take_message};
use super::value::Comdat;
use super::{Context, Function, Global, Linkage, Value};

/// `LLVMReturnStatusAction`: the verifier neither prints nor aborts.
const RETURN_STATUS: Enum = 2;

pub struct Module<'c> {
    pub(super) raw: ModuleRef,
    context: PhantomData<&'c Context>,
}

impl<'c> Module<'c> {
    pub(super) fn new(_: &'c Context, raw: ModuleRef) -> Self {
        Self { raw, context: PhantomData }
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut message = ptr::null_mut();
        // SAFETY: the message is ours, whatever the outcome.
        let (broken, message) = unsafe {
            let broken = (core().LLVMVerifyModule)(self.raw, RETURN_STATUS, &mut message) != 0;
            (broken, take_message(message))
        };
        if broken { Err(message) } else { Ok(()) }
    }

    pub fn strip_debug_info(&mut self) {
        // SAFETY: the module is alive, and `&mut` rules out handles to what is deleted.
        unsafe { (core().LLVMStripModuleDebugInfo)(self.raw) };
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        // SAFETY: the buffer is ours.
        unsafe { take_buffer((core().LLVMWriteBitcodeToMemoryBuffer)(self.raw)) }
    }

    pub fn triple(&self) -> String {
        // SAFETY: the result is a C string that the module owns.
        unsafe { copy_text((core().LLVMGetTarget)(self.raw)) }
    }

    pub fn set_triple(&self, triple: &str) {
        // SAFETY: LLVM copies the string.
        unsafe { (core().LLVMSetTarget)(self.raw, c_string(triple).as_ptr()) };
    }

    /// The size of a pointer in bytes, if the module has a data layout.
    pub fn pointer_size(&self) -> Option<u32> {
        let llvm = core();
        // SAFETY: the module owns both the layout and its text.
        unsafe {
            let has_layout = !copy_text((llvm.LLVMGetDataLayoutStr)(self.raw)).is_empty();
            has_layout.then(|| (llvm.LLVMPointerSize)((llvm.LLVMGetModuleDataLayout)(self.raw)))
        }
    }

    /// The bytes that a variable occupies, unless its type is opaque.
    pub fn size_of(&self, variable: Global<'_>) -> Option<u64> {
        let llvm = core();
        // SAFETY: only a sized type is measured.
        unsafe {
            let ty = (llvm.LLVMGlobalGetValueType)(variable.raw);
            let layout = (llvm.LLVMGetModuleDataLayout)(self.raw);
            ((llvm.LLVMTypeIsSized)(ty) != 0).then(|| (llvm.LLVMABISizeOfType)(layout, ty))
        }
    }

    /// The value of a module flag, as metadata.
    pub fn flag(&self, key: &str) -> Option<Value<'_>> {
        let llvm = core();
        // SAFETY: the key is a slice, and the metadata belongs to the module's context.
        Value::new(unsafe {
            let flag = (llvm.LLVMGetModuleFlag)(self.raw, key.as_ptr().cast(), key.len());
            (llvm.LLVMMetadataAsValue)((llvm.LLVMGetModuleContext)(self.raw), flag.non_null()?)
        })
    }

    pub fn integer_flag(&self, key: &str) -> Option<u64> {
        self.flag(key)?.operands().next()?.as_integer()
    }

    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.list(core().LLVMGetFirstFunction, core().LLVMGetNextFunction).map(Function)
    }

    pub fn variables(&self) -> impl Iterator<Item = Global<'_>> {
        self.list(core().LLVMGetFirstGlobal, core().LLVMGetNextGlobal)
    }

    fn list(
        &self,
        first: unsafe extern "C" fn(ModuleRef) -> ValueRef,
        next: unsafe extern "C" fn(ValueRef) -> ValueRef,
    ) -> impl Iterator<Item = Global<'_>> {
        // SAFETY: `first` takes any module.
        let first = Value::new(unsafe { first(self.raw) });
        // SAFETY: `next` takes what `first` and `next` return.
        iter::successors(first, move |value| Value::new(unsafe { next(value.raw) })).map(Global)
    }

    pub fn function(&self, name: &CStr) -> Option<Function<'_>> {
        // SAFETY: the name is a C string.
        let raw = unsafe { (core().LLVMGetNamedFunction)(self.raw, name.as_ptr()) };
        Value::new(raw).map(Global).map(Function)
    }

    pub fn variable(&self, name: &CStr) -> Option<Global<'_>> {
        // SAFETY: the name is a C string.
        Value::new(unsafe { (core().LLVMGetNamedGlobal)(self.raw, name.as_ptr()) }).map(Global)
    }

    /// Adds a private, writable variable that holds the constant `initializer`.
    pub fn add_variable<'m>(&'m self, name: &CStr, initializer: Value<'m>) -> Global<'m> {
        let llvm = core();
        // SAFETY: the variable has its initializer's type.
        let raw = unsafe {
            let ty = (llvm.LLVMTypeOf)(initializer.raw);
            let raw = (llvm.LLVMAddGlobal)(self.raw, ty, name.as_ptr());
            (llvm.LLVMSetInitializer)(raw, initializer.raw);
            (llvm.LLVMSetLinkage)(raw, Linkage::Private as Enum);
            raw
        };
        Global(Value::new(raw).expect("LLVM aborts if it cannot allocate"))
    }

    /// The comdat of this name, which is created if need be.
    pub fn comdat(&self, name: &[u8]) -> Comdat<'_> {
        // SAFETY: LLVM copies the name.
        Comdat::new(unsafe { (core().LLVMGetOrInsertComdat)(self.raw, c_string(name).as_ptr()) })
    }

    /// Deletes the variable of this name, if nothing uses it.
    pub fn delete_variable(&mut self, name: &CStr) {
        if let Some(variable) = self.variable(name).filter(|v| v.users().next().is_none()) {
            // SAFETY: it has no uses, and `&mut self` rules out any other handle to it.
            unsafe { (core().LLVMDeleteGlobal)(variable.raw) };
        }
    }

    /// Replaces every call of `predicate`, which returns `i1`, with `true`.
    pub fn fold_calls_to_true(&mut self, predicate: &CStr) {
        let (llvm, Some(predicate)) = (core(), self.function(predicate)) else { return };
        while let Some(call) = predicate.users().find(|user| user.callee() == Some(**predicate)) {
            // SAFETY: the call loses its uses first, and `&mut self` rules out other handles to it.
            unsafe {
                let truth = (llvm.LLVMConstInt)((llvm.LLVMTypeOf)(call.raw), 1, 0);
                (llvm.LLVMReplaceAllUsesWith)(call.raw, truth);
                (llvm.LLVMInstructionEraseFromParent)(call.raw);
            }
        }
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: every value borrows the module, so none is left.
        unsafe { (core().LLVMDisposeModule)(self.raw) };
    }
}
