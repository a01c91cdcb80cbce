//! The C functions, looked up by name in the loaded library.

use std::ffi::{c_char, c_int, c_uint, c_void};

use libloading::Library;

macro_rules! handles {
    ($($name:ident)*) => {$(
        /// An opaque pointer into LLVM.
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(*mut c_void);

        #[allow(dead_code, reason = "not every kind of handle can be null")]
        impl $name {
            pub const NULL: Self = Self(std::ptr::null_mut());

            pub fn non_null(self) -> Option<Self> {
                (!self.0.is_null()).then_some(self)
            }
        }
    )*};
}

handles! {
    AttributeRef BufferRef ComdatRef ContextRef DiagnosticRef ErrorRef LayoutRef MachineOptionsRef
    MachineRef MetadataRef ModuleRef PassOptionsRef TargetRef TypeRef UseRef ValueRef
}

pub type Bool = c_int;
pub type Enum = c_int;
/// A string that LLVM only reads or lends.
pub type Str = *const c_char;
/// A string that the caller must free.
pub type Message = *mut c_char;

macro_rules! functions {
    (
        $(#[$doc:meta])*
        $table:ident { $(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)* }
    ) => {
        $(#[$doc])*
        #[allow(non_snake_case)]
        pub struct $table {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl $table {
            /// Finds every function, or names one that is missing.
            pub fn find(library: &'static Library) -> Result<Self, &'static str> {
                Ok(Self {$(
                    // SAFETY: the signature is the one in `llvm-c`, and the library stays loaded.
                    $name: *unsafe { library.get(stringify!($name).as_bytes()) }
                        .map_err(|_| stringify!($name))?,
                )*})
            }
        }
    };
}

functions! {
    /// What every supported release has.
    Core {
        fn LLVMParseCommandLineOptions(c_int, *const Str, Str);
        fn LLVMDisposeMessage(Message);
        fn LLVMGetErrorMessage(ErrorRef) -> Message;
        fn LLVMDisposeErrorMessage(Message);
        fn LLVMStripModuleDebugInfo(ModuleRef) -> Bool;

        fn LLVMCreateMemoryBufferWithMemoryRangeCopy(Str, usize, Str) -> BufferRef;
        fn LLVMGetBufferStart(BufferRef) -> Str;
        fn LLVMGetBufferSize(BufferRef) -> usize;
        fn LLVMDisposeMemoryBuffer(BufferRef);

        fn LLVMContextCreate() -> ContextRef;
        fn LLVMContextDispose(ContextRef);
        fn LLVMContextSetDiagnosticHandler(
            ContextRef, extern "C" fn(DiagnosticRef, *mut c_void), *mut c_void
        );
        fn LLVMGetDiagInfoDescription(DiagnosticRef) -> Message;
        fn LLVMGetDiagInfoSeverity(DiagnosticRef) -> Enum;
        fn LLVMParseBitcodeInContext2(ContextRef, BufferRef, *mut ModuleRef) -> Bool;
        fn LLVMParseIRInContext(ContextRef, BufferRef, *mut ModuleRef, *mut Message) -> Bool;

        fn LLVMDisposeModule(ModuleRef);
        fn LLVMVerifyModule(ModuleRef, Enum, *mut Message) -> Bool;
        fn LLVMWriteBitcodeToMemoryBuffer(ModuleRef) -> BufferRef;
        fn LLVMGetModuleContext(ModuleRef) -> ContextRef;
        fn LLVMGetTarget(ModuleRef) -> Str;
        fn LLVMSetTarget(ModuleRef, Str);
        fn LLVMGetDataLayoutStr(ModuleRef) -> Str;
        fn LLVMGetModuleDataLayout(ModuleRef) -> LayoutRef;
        fn LLVMSetModuleDataLayout(ModuleRef, LayoutRef);
        fn LLVMGetModuleFlag(ModuleRef, Str, usize) -> MetadataRef;
        fn LLVMGetFirstFunction(ModuleRef) -> ValueRef;
        fn LLVMGetNextFunction(ValueRef) -> ValueRef;
        fn LLVMGetNamedFunction(ModuleRef, Str) -> ValueRef;
        fn LLVMGetFirstGlobal(ModuleRef) -> ValueRef;
        fn LLVMGetNextGlobal(ValueRef) -> ValueRef;
        fn LLVMGetNamedGlobal(ModuleRef, Str) -> ValueRef;
        fn LLVMAddGlobal(ModuleRef, TypeRef, Str) -> ValueRef;
        fn LLVMDeleteGlobal(ValueRef);
        fn LLVMGetOrInsertComdat(ModuleRef, Str) -> ComdatRef;
        fn LLVMSetComdatSelectionKind(ComdatRef, Enum);

        fn LLVMTypeOf(ValueRef) -> TypeRef;
        fn LLVMGetTypeContext(TypeRef) -> ContextRef;
        fn LLVMTypeIsSized(TypeRef) -> Bool;
        fn LLVMGetValueName2(ValueRef, *mut usize) -> Str;
        fn LLVMSetValueName2(ValueRef, Str, usize);
        fn LLVMGetNumOperands(ValueRef) -> c_int;
        fn LLVMGetOperand(ValueRef, c_uint) -> ValueRef;
        fn LLVMGetFirstUse(ValueRef) -> UseRef;
        fn LLVMGetNextUse(UseRef) -> UseRef;
        fn LLVMGetUser(UseRef) -> ValueRef;
        fn LLVMReplaceAllUsesWith(ValueRef, ValueRef);
        fn LLVMInstructionEraseFromParent(ValueRef);
        fn LLVMGetCalledValue(ValueRef) -> ValueRef;
        fn LLVMIsAUser(ValueRef) -> ValueRef;
        fn LLVMIsACallInst(ValueRef) -> ValueRef;
        fn LLVMIsAPHINode(ValueRef) -> ValueRef;
        fn LLVMIsAConstantInt(ValueRef) -> ValueRef;
        fn LLVMIsAConstantExpr(ValueRef) -> ValueRef;
        fn LLVMIsAGlobalValue(ValueRef) -> ValueRef;
        fn LLVMIsAGlobalObject(ValueRef) -> ValueRef;
        fn LLVMIsAGlobalVariable(ValueRef) -> ValueRef;
        fn LLVMIsAMDNode(ValueRef) -> ValueRef;
        fn LLVMIsNull(ValueRef) -> Bool;
        fn LLVMIsUndef(ValueRef) -> Bool;
        fn LLVMMetadataAsValue(ContextRef, MetadataRef) -> ValueRef;
        fn LLVMGetMDString(ValueRef, *mut c_uint) -> Str;
        fn LLVMConstInt(TypeRef, u64, Bool) -> ValueRef;
        fn LLVMConstIntGetZExtValue(ValueRef) -> u64;
        fn LLVMConstNamedStruct(TypeRef, *const ValueRef, c_uint) -> ValueRef;
        fn LLVMConstArray(TypeRef, *const ValueRef, c_uint) -> ValueRef;

        fn LLVMIsDeclaration(ValueRef) -> Bool;
        fn LLVMGlobalGetValueType(ValueRef) -> TypeRef;
        fn LLVMGetLinkage(ValueRef) -> Enum;
        fn LLVMSetLinkage(ValueRef, Enum);
        fn LLVMGetSection(ValueRef) -> Str;
        fn LLVMSetSection(ValueRef, Str);
        fn LLVMGetComdat(ValueRef) -> ComdatRef;
        fn LLVMSetComdat(ValueRef, ComdatRef);
        fn LLVMSetAlignment(ValueRef, c_uint);
        fn LLVMGetInitializer(ValueRef) -> ValueRef;
        fn LLVMSetInitializer(ValueRef, ValueRef);
        fn LLVMIsGlobalConstant(ValueRef) -> Bool;
        fn LLVMIsThreadLocal(ValueRef) -> Bool;

        fn LLVMGetEnumAttributeKindForName(Str, usize) -> c_uint;
        fn LLVMCreateEnumAttribute(ContextRef, c_uint, u64) -> AttributeRef;
        fn LLVMGetEnumAttributeAtIndex(ValueRef, c_uint, c_uint) -> AttributeRef;
        fn LLVMCreateStringAttribute(ContextRef, Str, c_uint, Str, c_uint) -> AttributeRef;
        fn LLVMGetStringAttributeAtIndex(ValueRef, c_uint, Str, c_uint) -> AttributeRef;
        fn LLVMGetStringAttributeValue(AttributeRef, *mut c_uint) -> Str;
        fn LLVMAddAttributeAtIndex(ValueRef, c_uint, AttributeRef);
        fn LLVMRemoveStringAttributeAtIndex(ValueRef, c_uint, Str, c_uint);

        fn LLVMGetDefaultTargetTriple() -> Message;
        fn LLVMNormalizeTargetTriple(Str) -> Message;
        fn LLVMGetHostCPUName() -> Message;
        fn LLVMGetHostCPUFeatures() -> Message;
        fn LLVMGetTargetFromTriple(Str, *mut TargetRef, *mut Message) -> Bool;
        fn LLVMCreateTargetMachine(TargetRef, Str, Str, Str, Enum, Enum, Enum) -> MachineRef;
        fn LLVMDisposeTargetMachine(MachineRef);
        fn LLVMSetTargetMachineAsmVerbosity(MachineRef, Bool);
        fn LLVMCreateTargetDataLayout(MachineRef) -> LayoutRef;
        fn LLVMDisposeTargetData(LayoutRef);
        fn LLVMPointerSize(LayoutRef) -> c_uint;
        fn LLVMABISizeOfType(LayoutRef, TypeRef) -> u64;
        fn LLVMTargetMachineEmitToMemoryBuffer(
            MachineRef, ModuleRef, Enum, *mut Message, *mut BufferRef
        ) -> Bool;

        fn LLVMCreatePassBuilderOptions() -> PassOptionsRef;
        fn LLVMDisposePassBuilderOptions(PassOptionsRef);
        fn LLVMPassBuilderOptionsSetLoopUnrolling(PassOptionsRef, Bool);
        fn LLVMPassBuilderOptionsSetLoopInterleaving(PassOptionsRef, Bool);
        fn LLVMPassBuilderOptionsSetLoopVectorization(PassOptionsRef, Bool);
        fn LLVMPassBuilderOptionsSetSLPVectorization(PassOptionsRef, Bool);
        fn LLVMRunPasses(ModuleRef, Str, MachineRef, PassOptionsRef) -> ErrorRef;
    }
}

functions! {
    /// Added in LLVM 16.
    Version {
        fn LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);
    }
}

functions! {
    /// Added in LLVM 18, and the only way to choose an ABI.
    MachineOptions {
        fn LLVMCreateTargetMachineOptions() -> MachineOptionsRef;
        fn LLVMDisposeTargetMachineOptions(MachineOptionsRef);
        fn LLVMTargetMachineOptionsSetCPU(MachineOptionsRef, Str);
        fn LLVMTargetMachineOptionsSetFeatures(MachineOptionsRef, Str);
        fn LLVMTargetMachineOptionsSetABI(MachineOptionsRef, Str);
        fn LLVMTargetMachineOptionsSetCodeGenOptLevel(MachineOptionsRef, Enum);
        fn LLVMTargetMachineOptionsSetRelocMode(MachineOptionsRef, Enum);
        fn LLVMTargetMachineOptionsSetCodeModel(MachineOptionsRef, Enum);
        fn LLVMCreateTargetMachineWithOptions(TargetRef, Str, MachineOptionsRef) -> MachineRef;
    }
}
