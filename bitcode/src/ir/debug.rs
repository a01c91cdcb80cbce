//! The nodes of debug info.
//!
//! Each struct is also its record's layout: fields stand in the order of their operands, with the
//! condition under which a release writes them. A field that the producer did not write has its
//! default value. Fields are named as in LLVM's language reference.

use super::{MetadataId, Words, holds_ids};
use crate::codec::coding::{NodeIf, Rest, Signed, SignedOrNodeIf};
use crate::codec::layout::debug_nodes;

/// A reference to other metadata, or none.
pub type Ref = Option<MetadataId>;

/// A number that old releases write in place and newer ones may compute.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    /// The number itself.
    Literal(i64),
    /// A wrapped constant, a variable or an expression.
    Node(Ref),
}

impl Default for Quantity {
    fn default() -> Self {
        Self::Node(None)
    }
}

/// An integer of any width.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct WideInteger {
    /// The width.
    pub bits: u32,
    /// The value.
    pub words: Words,
}

holds_ids!(WideInteger {});

/// What a node's record says about itself: its flags, and which layout its producer used.
///
/// To make a node that the module's release can read, clone one of the same kind.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Shape {
    pub(crate) flags: u8,
    /// The number of operands, saturating.
    pub(crate) length: u8,
    /// The number of fields that they filled.
    pub(crate) fields: u8,
}

impl Shape {
    /// Whether the node stays apart from equal ones.
    pub fn is_distinct(self) -> bool {
        self.has(1)
    }

    pub(crate) fn has(self, flags: u8) -> bool {
        self.flags & flags != 0
    }
}

// The flags in a record's first operand, after `distinct`.
const SIZE_IS_NODE: u8 = 2;
const COMPOSITE_SIZE_IS_NODE: u8 = 4;
const SUBRANGE_COUNT_IS_NODE: u8 = 2 | 4;
const SUBRANGE_BOUNDS_ARE_NODES: u8 = 4;
const ENUMERATOR_IS_UNSIGNED: u8 = 2;
const ENUMERATOR_IS_WIDE: u8 = 4;
const SUBPROGRAM_HAS_PACKED_FLAGS: u8 = 4;
const GLOBAL_HAS_TEMPLATE_PARAMETERS: u8 = 4;
const LOCAL_HAS_ALIGNMENT: u8 = 2;
const NAMESPACE_EXPORTS_SYMBOLS: u8 = 2;
const LABEL_IS_ARTIFICIAL: u8 = 2;

const DW_TAG_LLVM_PTRAUTH_TYPE: u32 = 0x4300;

debug_nodes! { node;
    /// A place in the source.
    DiLocation {
        line: u32,
        column: u32,
        scope: Ref as crate::codec::coding::Present,
        inlined_at: Ref,
        implicit: bool,
        atom_group: u64,
        atom_rank: u8,
    }

    /// Any DWARF entry.
    GenericDiNode {
        tag: u32,
        version: u32,
        header: Ref,
        operands: Vec<Ref> as Rest,
    }

    /// The bounds of one dimension of an array.
    DiSubrange {
        count: Quantity as NodeIf<SUBRANGE_COUNT_IS_NODE>,
        lower_bound: Quantity as SignedOrNodeIf<SUBRANGE_BOUNDS_ARE_NODES>,
        upper_bound: Ref,
        stride: Ref,
    }

    /// The bounds of every dimension of an array whose rank is not fixed.
    DiGenericSubrange {
        count: Ref,
        lower_bound: Ref,
        upper_bound: Ref,
        stride: Ref,
    }

    /// A member of an enumeration. Up to LLVM 10 it has a `value`; later, `bits` and `words`.
    DiEnumerator {
        bits: u32 where node.shape.has(ENUMERATOR_IS_WIDE),
        value: i64 as Signed where !node.shape.has(ENUMERATOR_IS_WIDE),
        name: Ref,
        words: Words as Rest<Signed> where node.shape.has(ENUMERATOR_IS_WIDE),
    }

    /// A type without parts.
    DiBasicType {
        tag: u32,
        name: Ref,
        size: Quantity as NodeIf<SIZE_IS_NODE>,
        align: u64,
        encoding: u32,
        flags: u32,
        extra_inhabitants: u32,
        data_size: u32,
        file: Ref,
        line: u32,
        scope: Ref,
    }

    /// A fixed-point type.
    DiFixedPointType {
        tag: u32,
        name: Ref,
        size: Quantity as NodeIf<SIZE_IS_NODE>,
        align: u64,
        encoding: u32,
        flags: u32,
        kind: u32,
        factor: i64,
        numerator: WideInteger,
        denominator: WideInteger,
        file: Ref,
        line: u32,
        scope: Ref,
    }

    /// Fortran's character type.
    DiStringType {
        tag: u32,
        name: Ref,
        length: Ref,
        length_expression: Ref,
        location_expression: Ref where node.shape.length != 8,
        size: Quantity as NodeIf<SIZE_IS_NODE>,
        align: u64,
        encoding: u32,
    }

    /// A pointer, qualifier, typedef or member.
    DiDerivedType {
        tag: u32,
        name: Ref,
        file: Ref,
        line: u32,
        scope: Ref,
        base_type: Ref,
        size: Quantity as NodeIf<SIZE_IS_NODE>,
        align: u64,
        offset: Quantity as NodeIf<SIZE_IS_NODE>,
        flags: u32,
        extra_data: Ref,
        /// Zero for none, or else one more than the address space.
        dwarf_address_space: u64,
        // Apple had put the next field in this place before LLVM had either.
        annotations: Ref where node.shape.length != 14 || node.tag != DW_TAG_LLVM_PTRAUTH_TYPE,
        pointer_auth: u32,
    }

    /// A type limited to a range of another.
    DiSubrangeType {
        name: Ref,
        file: Ref,
        line: u32,
        scope: Ref,
        size: Quantity as NodeIf<SIZE_IS_NODE>,
        align: u64,
        flags: u32,
        base_type: Ref,
        lower_bound: Ref,
        upper_bound: Ref,
        stride: Ref,
        bias: Ref,
    }

    /// A struct, class, union, array or enumeration.
    DiCompositeType {
        tag: u32,
        name: Ref,
        file: Ref,
        line: u32,
        scope: Ref,
        base_type: Ref,
        size: Quantity as NodeIf<COMPOSITE_SIZE_IS_NODE>,
        align: u64,
        offset: Quantity as NodeIf<COMPOSITE_SIZE_IS_NODE>,
        flags: u32,
        elements: Ref,
        runtime_language: u32,
        vtable_holder: Ref,
        template_parameters: Ref,
        identifier: Ref,
        discriminator: Ref,
        data_location: Ref,
        associated: Ref,
        allocated: Ref,
        rank: Ref,
        annotations: Ref,
        extra_inhabitants: u32,
        specification: Ref,
        enum_kind: u64,
        bit_stride: Ref,
    }

    /// The type of a function.
    DiSubroutineType {
        flags: u32,
        types: Ref,
        calling_convention: u32,
    }

    /// A source file.
    DiFile {
        filename: Ref,
        directory: Ref,
        checksum_kind: u32,
        checksum: Ref,
        source: Ref,
    }

    /// A translation unit.
    DiCompileUnit {
        /// The top bit marks a DWARF 6 language name.
        language: u64,
        file: Ref,
        producer: Ref,
        is_optimized: bool,
        flags: Ref,
        runtime_version: u32,
        split_debug_filename: Ref,
        emission_kind: u32,
        enums: Ref,
        retained_types: Ref,
        /// Only LLVM 3.8 lists them here.
        subprograms: Ref,
        globals: Ref,
        imports: Ref,
        dwo_id: u64,
        macros: Ref,
        split_debug_inlining: bool,
        debug_info_for_profiling: bool,
        name_table_kind: u32,
        ranges_base_address: bool,
        sysroot: Ref,
        sdk: Ref,
        language_version: u32,
        dialect: u32,
    }

    /// A function. From LLVM 8, `subprogram_flags` replaces four separate fields.
    DiSubprogram {
        scope: Ref,
        name: Ref,
        linkage_name: Ref,
        file: Ref,
        line: u32,
        ty: Ref,
        is_local: bool where !node.shape.has(SUBPROGRAM_HAS_PACKED_FLAGS),
        is_definition: bool where !node.shape.has(SUBPROGRAM_HAS_PACKED_FLAGS),
        scope_line: u32,
        containing_type: Ref,
        virtuality: u32 where !node.shape.has(SUBPROGRAM_HAS_PACKED_FLAGS),
        subprogram_flags: u32 where node.shape.has(SUBPROGRAM_HAS_PACKED_FLAGS),
        virtual_index: u32,
        flags: u32,
        is_optimized: bool where !node.shape.has(SUBPROGRAM_HAS_PACKED_FLAGS),
        unit: Ref where node.shape.has(SUBPROGRAM_HAS_PACKED_FLAGS) || node.shape.length > 18,
        template_parameters: Ref,
        declaration: Ref,
        retained_nodes: Ref,
        this_adjustment: i64,
        thrown_types: Ref,
        annotations: Ref,
        target_function_name: Ref,
        key_instructions: bool,
    }

    /// A nested scope.
    DiLexicalBlock {
        scope: Ref,
        file: Ref,
        line: u32,
        column: u32,
    }

    /// A scope that continues in another file, or under a discriminator.
    DiLexicalBlockFile {
        scope: Ref,
        file: Ref,
        discriminator: u32,
    }

    /// Fortran's common block.
    DiCommonBlock {
        scope: Ref,
        declaration: Ref,
        name: Ref,
        file: Ref,
        line: u32,
    }

    /// A namespace. It has a file and a line up to LLVM 4.
    DiNamespace {
        scope: Ref,
        file: Ref where node.shape.length == 5,
        name: Ref,
        line: u32 where node.shape.length == 5,
    }

    /// The definition or the end of a macro.
    DiMacro {
        kind: u32,
        line: u32,
        name: Ref,
        value: Ref,
    }

    /// The macros of an included file.
    DiMacroFile {
        kind: u32,
        line: u32,
        file: Ref,
        elements: Ref,
    }

    /// A module of the source language.
    DiModule {
        file: Ref where node.shape.length >= 8,
        scope: Ref,
        name: Ref,
        configuration_macros: Ref,
        include_path: Ref,
        sysroot: Ref where node.shape.length < 8,
        api_notes: Ref,
        line: u32,
        is_declaration: bool,
    }

    /// Joins a store to the debug records of its assignment.
    DiAssignId {}

    /// A type as an argument of a template.
    DiTemplateTypeParameter {
        name: Ref,
        ty: Ref,
        is_default: bool,
    }

    /// A value as an argument of a template.
    DiTemplateValueParameter {
        tag: u32,
        name: Ref,
        ty: Ref,
        is_default: bool where node.shape.length > 5,
        value: Ref,
    }

    /// A global variable.
    DiGlobalVariable {
        scope: Ref,
        name: Ref,
        linkage_name: Ref,
        file: Ref,
        line: u32,
        ty: Ref,
        is_local: bool,
        is_definition: bool,
        /// Up to LLVM 3.9, the variable itself.
        variable: Ref where !node.shape.has(GLOBAL_HAS_TEMPLATE_PARAMETERS),
        declaration: Ref,
        template_parameters: Ref where node.shape.has(GLOBAL_HAS_TEMPLATE_PARAMETERS),
        align: u64,
        annotations: Ref,
    }

    /// A global variable, and how its value follows from the global that this is attached to.
    DiGlobalVariableExpression {
        variable: Ref,
        expression: Ref,
    }

    /// A local variable or a parameter.
    DiLocalVariable {
        tag: u32 where !node.shape.has(LOCAL_HAS_ALIGNMENT) && node.shape.length > 8,
        scope: Ref,
        name: Ref,
        file: Ref,
        line: u32,
        ty: Ref,
        argument: u32,
        flags: u32,
        align: u32 where node.shape.has(LOCAL_HAS_ALIGNMENT),
        annotations: Ref,
    }

    /// A label.
    DiLabel {
        scope: Ref,
        name: Ref,
        file: Ref,
        line: u32,
        column: u32,
        /// All ones for none.
        coroutine_suspend_index: u64,
    }

    /// A DWARF expression.
    DiExpression {
        elements: smallvec::SmallVec<[u64; 3]> as Rest,
    }

    /// A property of Objective-C.
    DiObjcProperty {
        name: Ref,
        file: Ref,
        line: u32,
        setter: Ref,
        getter: Ref,
        attributes: u32,
        ty: Ref,
    }

    /// A `using` declaration or an import.
    DiImportedEntity {
        tag: u32,
        scope: Ref,
        entity: Ref,
        line: u32,
        name: Ref,
        file: Ref,
        elements: Ref,
    }
}

impl DiCompileUnit {
    /// The named metadata that lists a module's units.
    pub const LIST: &str = "llvm.dbg.cu";

    const NO_DEBUG: u32 = 0;
    const FULL_DEBUG: u32 = 1;

    /// Whether it asks for any debug info in the object file.
    pub fn is_emitted(&self) -> bool {
        self.emission_kind != Self::NO_DEBUG
    }

    /// Whether it asks for variables and types, and not only for source lines.
    pub fn describes_variables(&self) -> bool {
        self.emission_kind == Self::FULL_DEBUG
    }
}

impl DiEnumerator {
    /// Whether its value is unsigned.
    pub fn is_unsigned(&self) -> bool {
        self.shape.has(ENUMERATOR_IS_UNSIGNED)
    }
}

impl DiNamespace {
    /// Whether its members are also members of the enclosing scope.
    pub fn exports_symbols(&self) -> bool {
        self.shape.has(NAMESPACE_EXPORTS_SYMBOLS)
    }
}

impl DiLabel {
    /// Whether the compiler made it up.
    pub fn is_artificial(&self) -> bool {
        self.shape.has(LABEL_IS_ARTIFICIAL)
    }
}
