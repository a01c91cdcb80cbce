//! Variables, functions, aliases and ifuncs.

use super::*;
use crate::Name;
use crate::collections::Id;

/// Anything that has a symbol.
#[derive(Debug, Clone, PartialEq)]
pub struct Global {
    pub(crate) name: Name,
    /// The type of what lies at its address: for a function, the signature.
    pub value_type: TypeId,
    /// The address space of that address.
    pub address_space: u32,
    /// How it is joined with the globals of other modules.
    pub linkage: Linkage,
    /// Whether it is seen outside its shared object.
    pub visibility: Visibility,
    /// Whether it crosses the boundary of a DLL.
    pub dll_storage: DllStorage,
    /// Only variables and aliases can be thread-local.
    pub thread_local: ThreadLocal,
    /// Where its address does not matter.
    pub unnamed_address: UnnamedAddress,
    /// Whether it resolves within the same shared object. From LLVM 6.
    pub dso_local: bool,
    /// Only variables and functions have one.
    pub align: Option<Align>,
    /// Only variables and functions have one.
    pub section: Option<SectionId>,
    /// Only variables and functions have one.
    pub comdat: Option<ComdatId>,
    /// Only variables and functions have them.
    pub attributes: Option<AttributesId>,
    /// The loadable partition that holds it. From LLVM 9.
    pub partition: Option<Box<Name>>,
    /// What it is.
    pub kind: GlobalKind,
    pub(crate) origin: Origin,
}

/// What a [`Global`] is.
#[derive(Debug, Clone, PartialEq)]
pub enum GlobalKind {
    /// Data.
    Variable(Variable),
    /// Code. Its body is [kept by the module](crate::Module::body).
    Function(Function),
    /// A second name for this global or constant expression.
    Alias(Value),
    /// A function that this resolver chooses at load time.
    Ifunc(Value),
}

/// What only a variable has.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Variable {
    /// A declaration has none.
    pub initializer: Option<Value>,
    /// Whether it is never written.
    pub constant: bool,
    /// Whether something may write it before the program starts.
    pub externally_initialized: bool,
    /// From LLVM 15.
    pub sanitizers: SanitizerFlags,
    /// Zero for the module's own, or else one more than LLVM's number of the model. From LLVM 18.
    pub code_model: u8,
}

impl Variable {
    /// The code model that it has in place of the module's.
    pub fn own_code_model(&self) -> Option<super::CodeModel> {
        Some(super::CodeModel(self.code_model.checked_sub(1)?.into()))
    }
}

bitflags::bitflags! {
    /// How sanitizers treat a variable.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct SanitizerFlags: u16 {
        /// `no_sanitize_address`
        const NO_ADDRESS = 1;
        /// `no_sanitize_hwaddress`
        const NO_HARDWARE_ADDRESS = 1 << 1;
        /// `sanitize_memtag`
        const MEMORY_TAG = 1 << 2;
        /// `sanitize_address_dyninit`
        const DYNAMICALLY_INITIALIZED = 1 << 3;
    }
}

/// What only a function has.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Function {
    /// How it is called.
    pub convention: CallingConvention,
    /// The routine that handles its exceptions.
    pub personality: Option<Value>,
    /// Data just before its entry point.
    pub prefix: Option<Value>,
    /// Data at its entry point.
    pub prologue: Option<Value>,
    /// Its garbage collection strategy.
    pub collector: Option<CollectorId>,
    /// From LLVM 23.
    pub preferred_align: Option<Align>,
    pub(crate) has_body: bool,
}

/// A group of globals that the linker keeps or discards together.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Comdat {
    /// On COFF, also the name of its leading global.
    pub name: Name,
    /// How the linker chooses among those of this name.
    pub selection: ComdatSelection,
}

/// What the file said of a global, from which the writer tells what became stale.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Origin {
    /// The number of fields in its record; zero for a new global.
    pub fields: u8,
    /// Several numbers can mean one linkage, and the old ones imply more.
    pub linkage_number: u8,
    pub was_local: bool,
    pub renamed: bool,
    pub visibility: Visibility,
    pub dso_local: bool,
    pub attributes: Option<AttributesId>,
    pub operand: Option<Value>,
    /// What LLVM 23 stores; zero to derive it from the name.
    pub guid: u64,
}

impl Global {
    /// A global with external linkage and no other keywords.
    pub fn new(name: impl Into<Name>, value_type: TypeId, kind: GlobalKind) -> Self {
        Self {
            name: name.into(),
            value_type,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dll_storage: DllStorage::Default,
            thread_local: ThreadLocal::No,
            unnamed_address: UnnamedAddress::Nowhere,
            dso_local: false,
            align: None,
            section: None,
            comdat: None,
            attributes: None,
            partition: None,
            kind,
            origin: Origin::default(),
        }
    }

    /// A global whose fields are about to be read.
    pub(crate) fn blank(kind: GlobalKind) -> Self {
        Self::new(Name::default(), TypeId::from_index(0), kind)
    }

    /// Its name in the IR, which may be empty.
    /// The [mangler](crate::target::Mangler) gives its symbol.
    #[inline]
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Renames it. Two globals of one name are an error when the module is written.
    pub fn set_name(&mut self, name: impl Into<Name>) {
        self.name = name.into();
        self.origin.renamed = true;
    }

    /// Whether some other module defines it.
    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Function(function) => !function.has_body,
            GlobalKind::Alias(_) | GlobalKind::Ifunc(_) => false,
        }
    }

    /// Whether LLVM reserves its name, as it does for intrinsics and `llvm.used`.
    #[inline]
    pub fn is_reserved(&self) -> bool {
        self.name.starts_with(b"llvm.")
    }

    /// What only a function has.
    #[inline]
    pub fn as_function(&self) -> Option<&Function> {
        match &self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// What only a function has.
    pub fn as_function_mut(&mut self) -> Option<&mut Function> {
        match &mut self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// What only a variable has.
    pub fn as_variable(&self) -> Option<&Variable> {
        match &self.kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// What only a variable has.
    pub fn as_variable_mut(&mut self) -> Option<&mut Variable> {
        match &mut self.kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// Whether the users of either global could reach the other just as well, were they one symbol.
    pub fn can_merge_with(&self, other: &Self) -> bool {
        let is_imported = |global: &Self| global.dll_storage == DllStorage::Import;
        let is_thread_local = |global: &Self| global.thread_local != ThreadLocal::No;
        // The optimiser deletes a direct call whose convention is not the callee's.
        let functions = self.as_function().zip(other.as_function());
        functions.is_none_or(|(first, second)| first.convention == second.convention)
            && is_imported(self) == is_imported(other)
            && is_thread_local(self) == is_thread_local(other)
            && self.address_space == other.address_space
    }

    /// Its initializer, aliasee, resolver or personality.
    pub fn operand(&self) -> Option<Value> {
        match &self.kind {
            GlobalKind::Variable(variable) => variable.initializer,
            GlobalKind::Function(function) => function.personality,
            GlobalKind::Alias(target) | GlobalKind::Ifunc(target) => Some(*target),
        }
    }

    /// Whether its GUID differs from the one that it had in the file.
    pub(crate) fn has_new_identity(&self) -> bool {
        self.origin.renamed
            || self.origin.fields == 0
            || self.origin.was_local != self.linkage.is_local()
    }
}

holds_ids!(Global { value_type, kind });
holds_ids!(Variable { initializer });
holds_ids!(Function { personality, prefix, prologue });

impl Visit for GlobalKind {
    fn visit(&self, visit: &mut impl FnMut(Reference)) {
        match self {
            Self::Variable(variable) => variable.visit(visit),
            Self::Function(function) => function.visit(visit),
            Self::Alias(target) | Self::Ifunc(target) => target.visit(visit),
        }
    }

    fn visit_mut(&mut self, visit: &mut impl FnMut(ReferenceMut<'_>)) {
        match self {
            Self::Variable(variable) => variable.visit_mut(visit),
            Self::Function(function) => function.visit_mut(visit),
            Self::Alias(target) | Self::Ifunc(target) => target.visit_mut(visit),
        }
    }
}
