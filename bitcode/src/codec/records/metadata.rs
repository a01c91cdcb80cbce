//! The records of metadata. The fields of debug info are listed in [`crate::ir::debug`].

use crate::codec::coding::{OnlyIn, Rest, TypeThen};
use crate::codec::layout::{Boxed, layouts};
use crate::codes::metadata as code;
use crate::ir::debug::Quantity;
use crate::ir::{Metadata, Reference, ReferenceMut, Visit};

layouts! {
    Metadata in METADATA with metadata, decoder {
        STRING_OLD => String(text),
        VALUE => Value(value: TypeThen),
        NODE | DISTINCT_NODE => Tuple { distinct: OnlyIn<{ code::DISTINCT_NODE }>, operands: Rest },
        ARGUMENT_LIST => ArgumentList(values: Rest),
        ASSIGN_ID => AssignId(node),
        BASIC_TYPE => BasicType(node: Boxed),
        COMMON_BLOCK => CommonBlock(node: Boxed),
        COMPILE_UNIT => CompileUnit(node: Boxed),
        COMPOSITE_TYPE => CompositeType(node: Boxed),
        DERIVED_TYPE => DerivedType(node: Boxed),
        ENUMERATOR => Enumerator(node: Boxed),
        EXPRESSION => Expression(node),
        FILE => File(node),
        FIXED_POINT_TYPE => FixedPointType(node: Boxed),
        GENERIC_DEBUG => Generic(node: Boxed),
        GENERIC_SUBRANGE => GenericSubrange(node),
        GLOBAL_VARIABLE => GlobalVariable(node: Boxed),
        GLOBAL_VARIABLE_EXPRESSION => GlobalVariableExpression(node),
        IMPORTED_ENTITY => ImportedEntity(node),
        LABEL => Label(node),
        LEXICAL_BLOCK => LexicalBlock(node),
        LEXICAL_BLOCK_FILE => LexicalBlockFile(node),
        LOCAL_VARIABLE => LocalVariable(node),
        LOCATION => Location(node),
        MACRO => Macro(node),
        MACRO_FILE => MacroFile(node),
        MODULE => Module(node),
        NAMESPACE => Namespace(node),
        OBJC_PROPERTY => ObjcProperty(node),
        STRING_TYPE => StringType(node: Boxed),
        SUBPROGRAM => Subprogram(node: Boxed),
        SUBRANGE => Subrange(node: Boxed),
        SUBRANGE_TYPE => SubrangeType(node: Boxed),
        SUBROUTINE_TYPE => SubroutineType(node),
        TEMPLATE_TYPE => TemplateType(node),
        TEMPLATE_VALUE => TemplateValue(node),
    } else Unknown
}

impl Visit for Quantity {
    #[inline]
    fn visit(&self, visit: &mut impl FnMut(Reference)) {
        if let Self::Node(node) = self {
            node.visit(visit);
        }
    }

    #[inline]
    fn visit_mut(&mut self, visit: &mut impl FnMut(ReferenceMut<'_>)) {
        if let Self::Node(node) = self {
            node.visit_mut(visit);
        }
    }
}
