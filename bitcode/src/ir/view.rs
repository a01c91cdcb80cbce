//! Looking ids up.

use std::ops::{Deref, Index};

use super::*;
use crate::collections::Arena;
use crate::limits;
use crate::{Module, Name};

/// A module with everything but its bodies decoded, so that looking up an id cannot fail.
///
/// Indexing it with any id gives what the id names. Local ids need a view [`Self::within`] a body.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) module: &'a Module,
    /// The module's types.
    pub types: &'a Types,
    /// The module's attribute lists.
    pub attributes: &'a Attributes,
    /// The module's constants.
    pub constants: &'a Arena<ConstantId, Constant>,
    /// The module's metadata.
    pub metadata: &'a ModuleMetadata,
    pub(crate) locals: Option<&'a Body>,
}

/// A [`View`] within the body of one function.
#[derive(Clone, Copy)]
pub struct FunctionView<'a> {
    view: View<'a>,
    /// The function.
    pub id: GlobalId,
    /// Its body.
    pub body: &'a Body,
}

impl<'a> View<'a> {
    /// The view in which the ids of this body can be looked up too.
    #[inline]
    pub fn within(self, id: GlobalId, body: &'a Body) -> FunctionView<'a> {
        FunctionView { view: Self { locals: Some(body), ..self }, id, body }
    }

    /// The module's globals.
    #[inline]
    pub fn globals(&self) -> &'a Arena<GlobalId, Global> {
        self.module.globals()
    }

    /// The module's tables of names, its triple and its data layout.
    pub fn header(&self) -> &'a crate::Header {
        self.module.header()
    }

    /// A constant, unless it was removed or belongs to another body.
    #[inline]
    pub fn constant(&self, id: ConstantId) -> Option<&'a Constant> {
        if id.is_local() { self.locals?.constants.get(id) } else { self.constants.get(id) }
    }

    /// An item of metadata, unless it was removed or belongs to another body.
    #[inline]
    pub fn item(&self, id: MetadataId) -> Option<&'a Metadata> {
        if id.is_local() { self.locals?.metadata.get(id) } else { self.metadata.items.get(id) }
    }

    /// The constant that a value is.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<&'a Constant> {
        match value {
            Value::Constant(id) => self.constant(id),
            _ => None,
        }
    }

    /// The value of an integer constant of at most 64 bits, zero-extended, and its width.
    pub fn integer(&self, value: Value) -> Option<(u64, u32)> {
        let constant = self.as_constant(value)?;
        let Type::Integer { bits: bits @ ..=64 } = self.types[constant.ty] else { return None };
        Some((constant.as_i64()? as u64 & u64::MAX >> (64 - bits), bits))
    }

    /// The operands of a tuple.
    #[inline]
    pub fn tuple(&self, id: MetadataId) -> Option<&'a [Option<MetadataId>]> {
        self.item(id)?.as_tuple()
    }

    /// The text of a metadata string.
    pub fn string(&self, id: MetadataId) -> Option<&'a Name> {
        self.item(id)?.as_string()
    }

    /// The value that metadata wraps.
    pub fn wrapped(&self, id: MetadataId) -> Option<Value> {
        match self.item(id)? {
            Metadata::Value(value) => Some(*value),
            _ => None,
        }
    }

    /// The type of a value, unless it was removed, has no result or belongs to another body.
    #[inline]
    pub fn type_of(&self, value: Value) -> Option<TypeId> {
        match value {
            Value::Instruction(id) => self.locals?.get(id)?.ty,
            Value::Constant(id) => Some(self.constant(id)?.ty),
            Value::Global(id) => {
                let global = self.globals().get(id)?;
                Some(self.types.pointer_to(global.value_type, global.address_space))
            }
            Value::Argument(index) => self
                .types
                .signature(self.locals?.signature)?
                .parameters
                .get(index as usize)
                .copied(),
            Value::Block(_) => Some(self.types.intern(Type::Label)),
            Value::Metadata(_) => Some(self.types.intern(Type::Metadata)),
        }
    }

    /// The global that a value is, or is a constant cast or offset of.
    pub fn base_global(&self, value: Value) -> Option<GlobalId> {
        self.globals_behind(value).next()
    }

    /// The globals on the way from a value through casts, offsets and aliases, as far as
    /// [`limits::CHAIN`] allows.
    #[inline]
    fn globals_behind(&self, value: Value) -> impl Iterator<Item = GlobalId> {
        let step = |&value: &Value| match value {
            Value::Global(id) => match self.globals().get(id)?.kind {
                GlobalKind::Alias(target) => Some(target),
                _ => None,
            },
            _ => match &self.as_constant(value)?.kind {
                ConstantKind::Cast { operand, .. } => Some(*operand),
                ConstantKind::GetElementPtr(gep) => Some(gep.base),
                _ => None,
            },
        };
        let chain = std::iter::successors(Some(value), step).take(limits::CHAIN.most);
        chain.filter_map(|value| if let Value::Global(id) = value { Some(id) } else { None })
    }

    /// The global that a call reaches directly or through a cast.
    #[inline]
    pub fn callee(&self, call: &Call) -> Option<(GlobalId, &'a Global)> {
        let id = self.base_global(call.callee)?;
        Some((id, self.globals().get(id)?))
    }

    /// The variable, function or ifunc that a global is, or is an alias of.
    pub fn aliasee_object(&self, id: GlobalId) -> Option<GlobalId> {
        let last = self.globals_behind(id.into()).last()?;
        (!matches!(self.globals().get(last)?.kind, GlobalKind::Alias(_))).then_some(last)
    }

    /// Reports the globals that a value is or mentions, outside the constants already `seen`.
    #[inline]
    pub fn for_each_global_in(
        &self,
        value: Value,
        seen: &mut foldhash::HashSet<ConstantId>,
        mut visit: impl FnMut(GlobalId),
    ) {
        let is_number = |constant: &Constant| constant.as_i64().is_some();
        if self.as_constant(value).is_some_and(is_number) {
            return;
        }
        let (mut first, mut pending) = (Some(value), Vec::new());
        while let Some(value) = first.take().or_else(|| pending.pop()) {
            match value {
                Value::Global(id) => visit(id),
                Value::Constant(id) => {
                    let Some(constant) = self.constant(id) else { continue };
                    let known = pending.len();
                    constant.kind.for_each_value(|operand| pending.push(operand));
                    if pending.len() > known && !seen.insert(id) {
                        pending.truncate(known);
                    }
                }
                _ => {}
            }
        }
    }
}

impl<'a> FunctionView<'a> {
    /// The function's name, linkage and attributes.
    pub fn global(&self) -> &'a Global {
        &self.globals()[self.id]
    }

    /// Whether the function as a whole has an attribute of this kind.
    pub fn has_attribute(&self, kind: AttributeKind) -> bool {
        self.attributes.has(self.global().attributes, Slot::Function, kind)
    }

    /// Its debug info, which is the outermost scope of its locations.
    pub fn subprogram(&self) -> Option<(MetadataId, &'a debug::DiSubprogram)> {
        self.body.function_attachments.iter().find_map(|attachment| {
            match self.item(attachment.node)? {
                Metadata::Subprogram(subprogram) => Some((attachment.node, &**subprogram)),
                _ => None,
            }
        })
    }
}

impl<'a> Deref for FunctionView<'a> {
    type Target = View<'a>;

    #[inline]
    fn deref(&self) -> &View<'a> {
        &self.view
    }
}

macro_rules! index_by {
    ($($id:ty => $output:ty: |$view:ident, $name:ident| $found:expr;)*) => {$(
        impl Index<$id> for View<'_> {
            type Output = $output;

            #[inline]
            #[track_caller]
            fn index(&self, $name: $id) -> &$output {
                let $view = self;
                $found.expect("the id was removed, or belongs to another function")
            }
        }
    )*};
}

index_by! {
    TypeId => Type: |view, id| Some(&view.types[id]);
    GlobalId => Global: |view, id| view.globals().get(id);
    ConstantId => Constant: |view, id| view.constant(id);
    MetadataId => Metadata: |view, id| view.item(id);
    InstructionId => Instruction: |view, id| view.locals.and_then(|body| body.get(id));
}
