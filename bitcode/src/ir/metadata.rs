//! Metadata: strings, wrapped values, tuples and debug info.

use smallvec::SmallVec;

use super::debug::*;
use super::{GlobalId, KindId, MetadataId, UnknownRecord, Value};
use crate::Name;
use crate::collections::{Arena, ListTable};

/// One item of metadata.
#[derive(Debug, Clone, PartialEq)]
#[expect(missing_docs, reason = "each kind of debug info is documented at its struct")]
pub enum Metadata {
    /// `!"text"`.
    String(Name),
    /// A value. Arguments and instructions appear only in a body's own metadata.
    Value(Value),
    /// `!{...}`. Unless it is distinct, LLVM merges it with equal tuples.
    Tuple {
        distinct: bool,
        operands: SmallVec<[Option<MetadataId>; 4]>,
    },
    /// `!DIArgList(...)`: the wrapped values that a variable's location is computed from.
    ArgumentList(SmallVec<[MetadataId; 4]>),
    AssignId(DiAssignId),
    BasicType(Box<DiBasicType>),
    CommonBlock(Box<DiCommonBlock>),
    CompileUnit(Box<DiCompileUnit>),
    CompositeType(Box<DiCompositeType>),
    DerivedType(Box<DiDerivedType>),
    Enumerator(Box<DiEnumerator>),
    Expression(DiExpression),
    File(DiFile),
    FixedPointType(Box<DiFixedPointType>),
    Generic(Box<GenericDiNode>),
    GenericSubrange(DiGenericSubrange),
    GlobalVariable(Box<DiGlobalVariable>),
    GlobalVariableExpression(DiGlobalVariableExpression),
    ImportedEntity(DiImportedEntity),
    Label(DiLabel),
    LexicalBlock(DiLexicalBlock),
    LexicalBlockFile(DiLexicalBlockFile),
    LocalVariable(DiLocalVariable),
    Location(DiLocation),
    Macro(DiMacro),
    MacroFile(DiMacroFile),
    Module(DiModule),
    Namespace(DiNamespace),
    ObjcProperty(DiObjcProperty),
    StringType(Box<DiStringType>),
    Subprogram(Box<DiSubprogram>),
    Subrange(Box<DiSubrange>),
    SubrangeType(Box<DiSubrangeType>),
    SubroutineType(DiSubroutineType),
    TemplateType(DiTemplateTypeParameter),
    TemplateValue(DiTemplateValueParameter),
    /// A node from a newer producer.
    Unknown(Box<UnknownRecord>),
}

impl Metadata {
    /// A tuple that is not distinct.
    pub fn tuple(operands: impl IntoIterator<Item = MetadataId>) -> Self {
        Self::Tuple { distinct: false, operands: operands.into_iter().map(Some).collect() }
    }

    /// The operands, if it is a tuple.
    #[inline]
    pub fn as_tuple(&self) -> Option<&[Option<MetadataId>]> {
        match self {
            Self::Tuple { operands, .. } => Some(operands),
            _ => None,
        }
    }

    /// The text, if it is a string.
    #[inline]
    pub fn as_string(&self) -> Option<&Name> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// Whether it is a node, which is what can be attached or named.
    pub fn is_node(&self) -> bool {
        !matches!(self, Self::String(_) | Self::Value(_) | Self::ArgumentList(_))
    }

    /// Whether it is one of the kinds of debug info.
    pub fn is_debug_info(&self) -> bool {
        !matches!(self, Self::String(_) | Self::Value(_) | Self::Tuple { .. } | Self::Unknown(_))
    }
}

/// A node attached to an instruction or a global.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Attachment {
    /// What the node says about it.
    pub kind: KindId,
    /// The node.
    pub node: MetadataId,
}

/// A list of nodes with a name, such as `llvm.module.flags`.
#[derive(Debug, Clone, PartialEq)]
pub struct NamedMetadata {
    /// The name.
    pub name: Name,
    /// The nodes.
    pub nodes: Vec<MetadataId>,
}

/// The metadata that does not belong to one body.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ModuleMetadata {
    /// Every item.
    pub items: Arena<MetadataId, Metadata>,
    /// The named lists.
    pub named: Vec<NamedMetadata>,
    /// What is attached to variables, ifuncs and function declarations. A definition's
    /// attachments are in its [`Body`](super::Body).
    pub attachments: ListTable<GlobalId, Attachment>,
    pub(crate) form: MetadataForm,
}

/// How the producer stores metadata, which its release expects to find again.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct MetadataForm {
    /// All strings are in one record, as they are from LLVM 3.9.
    pub packed_strings: bool,
    /// An index lets a reader load single nodes.
    pub indexed: bool,
}

impl ModuleMetadata {
    /// The nodes listed under a name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = MetadataId> {
        let lists = self.named.iter().filter(move |list| list.name == name);
        lists.flat_map(|list| &list.nodes).copied()
    }

    /// Replaces the nodes listed under a name. Without any, the list goes.
    pub fn set_named(&mut self, name: &str, nodes: Vec<MetadataId>) {
        let place =
            self.named.iter().position(|list| list.name == name).unwrap_or(self.named.len());
        self.named.retain(|list| list.name != name);
        if !nodes.is_empty() {
            self.named.insert(place, NamedMetadata { name: name.into(), nodes });
        }
    }
}

/// Where in the source an instruction comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Location {
    /// The line, or zero for none in particular.
    pub line: u32,
    /// The column, or zero.
    pub column: u32,
    /// The subprogram or lexical block.
    pub scope: MetadataId,
    /// The location of the call that it was inlined into.
    pub inlined_at: Option<MetadataId>,
    /// Whether the compiler made the code up. From LLVM 8.
    pub implicit: bool,
    /// The step of the source that it belongs to. From LLVM 21.
    pub atom_group: u64,
    /// How essential it is to that step.
    pub atom_rank: u8,
}

impl Location {
    /// A place within a scope.
    pub fn new(scope: MetadataId, line: u32, column: u32) -> Self {
        Self { line, column, scope, inlined_at: None, implicit: false, atom_group: 0, atom_rank: 0 }
    }
}

/// A statement about a source variable or label, from LLVM 19. It takes effect just before the
/// instruction that holds it. Earlier releases call the `llvm.dbg.*` intrinsics instead.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "fields are named as in LLVM's source-level debugging guide")]
pub enum DebugRecord {
    /// `#dbg_value`. Its value is an operand itself, or metadata.
    Value { location: MetadataId, variable: MetadataId, expression: MetadataId, value: Value },
    /// `#dbg_declare`.
    Declare {
        location: MetadataId,
        variable: MetadataId,
        expression: MetadataId,
        address: MetadataId,
    },
    /// `#dbg_declare_value`.
    DeclareValue {
        location: MetadataId,
        variable: MetadataId,
        expression: MetadataId,
        value: MetadataId,
    },
    /// `#dbg_assign`.
    Assign {
        location: MetadataId,
        variable: MetadataId,
        expression: MetadataId,
        value: MetadataId,
        assignment: MetadataId,
        address_expression: MetadataId,
        address: MetadataId,
    },
    /// `#dbg_label`.
    Label { location: MetadataId, label: MetadataId },
}
