//! Values, and the kinds of value that the engine inspects or edits.

use std::ffi::c_uint;
use std::iter;
use std::marker::PhantomData;
use std::ops::Deref;

use super::ffi::{ComdatRef, ContextRef, Enum, ValueRef};
use super::library::core;
use super::strings::{c_string, copy_bytes, copy_text};

/// `LLVMAttributeFunctionIndex`
const FUNCTION_INDEX: c_uint = !0;
/// `LLVMNoDeduplicateComdatSelectionKind`
const NO_DEDUPLICATE: Enum = 3;

/// The members of `LLVMLinkage` that matter here.
#[derive(Clone, Copy)]
pub enum Linkage {
    AvailableExternally = 1,
    Internal = 8,
    Private = 9,
    Common = 14,
}

/// Any value of the module that `'m` borrows, metadata included.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m> {
    pub(super) raw: ValueRef,
    module: PhantomData<&'m ()>,
}

impl<'m> Value<'m> {
    pub(super) fn new(raw: ValueRef) -> Option<Self> {
        raw.non_null().map(|raw| Self { raw, module: PhantomData })
    }

    fn is(self, test: unsafe extern "C" fn(ValueRef) -> ValueRef) -> bool {
        // SAFETY: the `LLVMIsA` functions take any value.
        unsafe { test(self.raw) }.non_null().is_some()
    }

    fn context(self) -> ContextRef {
        // SAFETY: every value has a type.
        unsafe { (core().LLVMGetTypeContext)((core().LLVMTypeOf)(self.raw)) }
    }

    pub fn name(self) -> Vec<u8> {
        let mut length = 0;
        // SAFETY: LLVM gives the name's length.
        unsafe { copy_bytes((core().LLVMGetValueName2)(self.raw, &mut length), length) }
    }

    /// The operands of an instruction, a constant or a metadata node.
    pub fn operands(self) -> impl Iterator<Item = Self> {
        let has_operands = self.is(core().LLVMIsAUser) || self.is(core().LLVMIsAMDNode);
        // SAFETY: only these kinds of value are asked.
        let count = if has_operands { unsafe { (core().LLVMGetNumOperands)(self.raw) } } else { 0 };
        (0..count.unsigned_abs())
            // SAFETY: the index is in range.
            .filter_map(move |index| Self::new(unsafe { (core().LLVMGetOperand)(self.raw, index) }))
    }

    /// The users of a global or an instruction, once for each use.
    pub fn users(self) -> impl Iterator<Item = Self> {
        let llvm = core();
        // SAFETY: any value can be asked.
        let first = unsafe { (llvm.LLVMGetFirstUse)(self.raw) }.non_null();
        // SAFETY: the use is not null.
        iter::successors(first, |&link| unsafe { (llvm.LLVMGetNextUse)(link) }.non_null())
            // SAFETY: likewise.
            .filter_map(|link| Self::new(unsafe { (llvm.LLVMGetUser)(link) }))
    }

    /// What this calls, if it is a call.
    pub fn callee(self) -> Option<Self> {
        // SAFETY: it is a call.
        let callee = || Self::new(unsafe { (core().LLVMGetCalledValue)(self.raw) });
        self.is(core().LLVMIsACallInst).then(callee)?
    }

    pub fn is_phi(self) -> bool {
        self.is(core().LLVMIsAPHINode)
    }

    /// Whether this is a function, a variable, an alias or an ifunc.
    pub fn is_symbol(self) -> bool {
        self.is(core().LLVMIsAGlobalValue)
    }

    pub fn is_null(self) -> bool {
        // SAFETY: any value can be asked.
        unsafe { (core().LLVMIsNull)(self.raw) != 0 }
    }

    pub fn is_undef(self) -> bool {
        // SAFETY: any value can be asked.
        unsafe { (core().LLVMIsUndef)(self.raw) != 0 }
    }

    pub fn as_integer(self) -> Option<u64> {
        // SAFETY: it is an integer constant.
        let value = || unsafe { (core().LLVMConstIntGetZExtValue)(self.raw) };
        self.is(core().LLVMIsAConstantInt).then(value)
    }

    /// The text of a metadata string.
    pub fn as_text(self) -> Option<String> {
        let mut length = 0;
        // SAFETY: any value can be asked; a string comes with its length, anything else is empty.
        let bytes =
            unsafe { copy_bytes((core().LLVMGetMDString)(self.raw, &mut length), length as usize) };
        String::from_utf8(bytes).ok().filter(|text| !text.is_empty())
    }

    /// The function or variable whose address this is, through casts and aliases.
    pub fn as_global(self) -> Option<Global<'m>> {
        let base = |value: &Self| {
            (value.is_symbol() || value.is(core().LLVMIsAConstantExpr))
                .then(|| value.operands().next())?
        };
        let is_object = |value: &Self| value.is(core().LLVMIsAGlobalObject);
        iter::successors(Some(self), base).find(is_object).map(Global)
    }

    /// A copy of this constant structure with another value in its first field, an integer.
    pub fn with_first_field(self, value: u64) -> Self {
        let llvm = core();
        let mut fields: Vec<_> = self.operands().map(|field| field.raw).collect();
        assert!(self.operands().next().and_then(Self::as_integer).is_some());
        // SAFETY: every field keeps its type.
        let raw = unsafe {
            fields[0] = (llvm.LLVMConstInt)((llvm.LLVMTypeOf)(fields[0]), value, 0);
            let ty = (llvm.LLVMTypeOf)(self.raw);
            (llvm.LLVMConstNamedStruct)(ty, fields.as_ptr(), fields.len() as c_uint)
        };
        Self { raw, ..self }
    }
}

/// A function or a global variable.
#[derive(Clone, Copy)]
pub struct Global<'m>(pub(super) Value<'m>);

impl<'m> Deref for Global<'m> {
    type Target = Value<'m>;

    fn deref(&self) -> &Value<'m> {
        &self.0
    }
}

impl<'m> Global<'m> {
    /// Renames it. LLVM adds a suffix if the name is taken.
    pub fn set_name(self, name: &str) {
        // SAFETY: the name is a slice.
        unsafe { (core().LLVMSetValueName2)(self.raw, name.as_ptr().cast(), name.len()) };
    }

    pub fn has_linkage(self, linkage: Linkage) -> bool {
        // SAFETY: it is a global.
        unsafe { (core().LLVMGetLinkage)(self.raw) == linkage as Enum }
    }

    /// Whether the object file will define it.
    pub fn is_defined(self) -> bool {
        // SAFETY: it is a global.
        let declared = unsafe { (core().LLVMIsDeclaration)(self.raw) != 0 };
        !declared && !self.has_linkage(Linkage::AvailableExternally)
    }

    pub fn has_section(self) -> bool {
        // SAFETY: it is a global, and its section is null or a C string.
        !unsafe { copy_text((core().LLVMGetSection)(self.raw)) }.is_empty()
    }

    pub fn set_section(self, section: impl AsRef<[u8]>) {
        // SAFETY: it is a global object, and LLVM copies the name.
        unsafe { (core().LLVMSetSection)(self.raw, c_string(section).as_ptr()) };
    }

    pub fn set_alignment(self, bytes: u32) {
        // SAFETY: it is a global object.
        unsafe { (core().LLVMSetAlignment)(self.raw, bytes) };
    }

    pub fn comdat(self) -> Option<Comdat<'m>> {
        // SAFETY: it is a global object.
        unsafe { (core().LLVMGetComdat)(self.raw) }.non_null().map(Comdat::new)
    }

    pub fn set_comdat(self, comdat: Comdat<'m>) {
        // SAFETY: it is a global object.
        unsafe { (core().LLVMSetComdat)(self.raw, comdat.raw) };
    }

    fn is_variable(self) -> bool {
        self.is(core().LLVMIsAGlobalVariable)
    }

    pub fn is_constant(self) -> bool {
        // SAFETY: only a variable is asked.
        self.is_variable() && unsafe { (core().LLVMIsGlobalConstant)(self.raw) != 0 }
    }

    pub fn is_thread_local(self) -> bool {
        // SAFETY: only a variable is asked.
        self.is_variable() && unsafe { (core().LLVMIsThreadLocal)(self.raw) != 0 }
    }

    pub fn initializer(self) -> Option<Value<'m>> {
        // SAFETY: only a variable is asked.
        self.is_variable().then(|| Value::new(unsafe { (core().LLVMGetInitializer)(self.raw) }))?
    }

    /// Replaces the elements of an array variable with as many others of the same type.
    pub fn set_elements(self, elements: &[Value<'m>]) {
        assert_eq!(self.initializer().map(|array| array.operands().count()), Some(elements.len()));
        let (llvm, raw): (_, Vec<_>) = (core(), elements.iter().map(|value| value.raw).collect());
        let Some(&first) = raw.first() else { return };
        // SAFETY: it is a variable, and the array keeps its length and its element type.
        unsafe {
            let ty = (llvm.LLVMTypeOf)(first);
            let array = (llvm.LLVMConstArray)(ty, raw.as_ptr(), raw.len() as c_uint);
            (llvm.LLVMSetInitializer)(self.raw, array);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Function<'m>(pub(super) Global<'m>);

impl<'m> Deref for Function<'m> {
    type Target = Global<'m>;

    fn deref(&self) -> &Global<'m> {
        &self.0
    }
}

impl Function<'_> {
    /// The value of a string attribute.
    pub fn attribute(self, key: &str) -> Option<String> {
        let (llvm, (key, key_length), mut length) = (core(), counted(key), 0);
        // SAFETY: it is a function, and both strings come with their lengths.
        let bytes = unsafe {
            let attribute =
                (llvm.LLVMGetStringAttributeAtIndex)(self.raw, FUNCTION_INDEX, key, key_length);
            let start = (llvm.LLVMGetStringAttributeValue)(attribute.non_null()?, &mut length);
            copy_bytes(start, length as usize)
        };
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn set_attribute(self, key: &str, value: &str) {
        let (llvm, (key, key_length), (value, length)) = (core(), counted(key), counted(value));
        // SAFETY: it is a function, and both strings come with their lengths.
        unsafe {
            let attribute =
                (llvm.LLVMCreateStringAttribute)(self.context(), key, key_length, value, length);
            (llvm.LLVMAddAttributeAtIndex)(self.raw, FUNCTION_INDEX, attribute);
        }
    }

    pub fn remove_attribute(self, key: &str) {
        let (key, length) = counted(key);
        // SAFETY: it is a function, and the key comes with its length.
        unsafe { (core().LLVMRemoveStringAttributeAtIndex)(self.raw, FUNCTION_INDEX, key, length) };
    }

    /// Whether it has an attribute that takes no value, such as `optnone`.
    pub fn has_marker(self, name: &str) -> bool {
        let kind = marker_kind(name);
        // SAFETY: it is a function.
        let found = unsafe { (core().LLVMGetEnumAttributeAtIndex)(self.raw, FUNCTION_INDEX, kind) };
        found.non_null().is_some()
    }

    pub fn add_marker(self, name: &str) {
        // SAFETY: it is a function.
        unsafe {
            let attribute = (core().LLVMCreateEnumAttribute)(self.context(), marker_kind(name), 0);
            (core().LLVMAddAttributeAtIndex)(self.raw, FUNCTION_INDEX, attribute);
        }
    }
}

fn counted(text: &str) -> (*const std::ffi::c_char, c_uint) {
    (text.as_ptr().cast(), text.len() as c_uint)
}

fn marker_kind(name: &str) -> c_uint {
    // SAFETY: the name is a slice.
    unsafe { (core().LLVMGetEnumAttributeKindForName)(name.as_ptr().cast(), name.len()) }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Comdat<'m> {
    raw: ComdatRef,
    module: PhantomData<&'m ()>,
}

impl Comdat<'_> {
    pub(super) fn new(raw: ComdatRef) -> Self {
        Self { raw, module: PhantomData }
    }

    /// Makes it a plain group, which the linker never merges with another of the same name.
    pub fn forbid_deduplication(self) {
        // SAFETY: the kind is a member of `LLVMComdatSelectionKind`.
        unsafe { (core().LLVMSetComdatSelectionKind)(self.raw, NO_DEDUPLICATE) };
    }
}
