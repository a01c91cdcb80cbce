//! What is worked out once for a module, and read while its functions are compiled.

mod attributes;
mod support;

use std::sync::OnceLock;

pub use attributes::{CallAttributes, Extension, FunctionAttributes, Passing, Protection};
use bitsmith_bitcode::collections::Id;
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::target::{DataLayout, ESCAPE, Layout, TypeLayouts};
use bitsmith_bitcode::{Module, Name};
pub use support::{check_attachments, check_global};

use crate::error::{invalid, unsupported};
use crate::lower::Intrinsic;
use crate::target::Target;
use crate::{Options, Result};

/// A module, its target and the options.
pub struct Context<'a> {
    pub module: &'a Module,
    pub view: View<'a>,
    pub target: &'static dyn Target,
    pub options: Options,
    pub layouts: TypeLayouts,
    /// Undefined symbols that the object must have, though no global stands for them.
    pub required_symbols: Vec<Name>,
    /// By global.
    roles: Vec<Role>,
    /// By attribute list.
    call_attributes: Vec<OnceLock<Result<CallAttributes>>>,
    function_attributes: Vec<OnceLock<Result<FunctionAttributes>>>,
}

/// How code reaches a global.
#[derive(Debug, Clone, Copy)]
pub enum Role {
    /// It is certain to be in the same linked file.
    Near,
    Far,
    /// Thread-local, in the executable's own block.
    OwnThreadLocal,
    /// Thread-local, in a block that exists from the start of the program.
    EarlyThreadLocal,
    /// Thread-local, anywhere.
    ThreadLocal,
    /// It has a reserved name and no address. Without a meaning, it is unsupported.
    Reserved(Option<Intrinsic>),
}

impl<'a> Context<'a> {
    pub fn new(module: &'a Module, options: Options) -> Result<Self> {
        let target = support::select_target(module)?;
        let view = module.view()?;
        support::check_module(view)?;

        let stated = &module.header().data_layout;
        let layout = DataLayout::parse(if stated.is_empty() {
            target.data_layout().as_bytes()
        } else {
            stated
        });
        if layout.big_endian || layout.pointer(0).size != 8 {
            unsupported!("the data layout \"{stated}\"");
        }
        let has_pie_level = view.module_flag("PIE Level").is_some_and(|level| level > 0);
        let is_executable = options.is_executable.unwrap_or(has_pie_level);
        let mut roles = vec![Role::Reserved(None); module.globals().slots()];
        for (id, global) in module.globals().iter() {
            roles[id.index()] = role_of(global, target, is_executable);
        }
        let lists = view.attributes.ids().last().map_or(0, |last| last.index() + 1);
        Ok(Self {
            module,
            view,
            target,
            options,
            layouts: TypeLayouts::new(&layout, view.types),
            required_symbols: support::symbols_declared_by_assembly(module)?,
            roles,
            call_attributes: vec![OnceLock::new(); lists + 1],
            function_attributes: vec![OnceLock::new(); lists + 1],
        })
    }

    #[inline]
    pub fn role(&self, global: GlobalId) -> Role {
        self.roles.get(global.index()).copied().unwrap_or(Role::Reserved(None))
    }

    #[inline]
    pub fn layout(&self, ty: TypeId) -> Result<Layout> {
        match self.layouts.get(ty) {
            Some(layout) => Ok(layout),
            None if matches!(self.view.types[ty], Type::Vector { .. } | Type::Target { .. }) => {
                unsupported!("a type without a fixed size")
            }
            None => invalid!("a type has no size"),
        }
    }

    /// What the index after this type selects in a `getelementptr`, and at what offset.
    #[inline]
    pub fn step_into(&self, ty: TypeId, index: Option<i64>) -> Result<(TypeId, Step)> {
        match &self.view.types[ty] {
            &(Type::Array { element, .. } | Type::Vector { element, .. }) => {
                Ok((element, Step::Stride(self.layout(element)?.size)))
            }
            other => {
                let field = index.and_then(|index| {
                    let offset = self.layouts.field_offsets(ty).get(index as usize)?;
                    Some((other.member(index as u64)?, Step::Offset(*offset)))
                });
                field.ok_or_else(|| crate::Error::invalid("an index selects no member of its type"))
            }
        }
    }

    /// What a list of attributes says about passing values.
    #[inline]
    pub fn call_attributes(&self, list: Option<AttributesId>) -> Result<&CallAttributes> {
        summary(&self.call_attributes, list, || CallAttributes::of(self.view, list))
    }

    /// What a list of attributes asks of the code of a function.
    pub fn function_attributes(&self, list: Option<AttributesId>) -> Result<&FunctionAttributes> {
        summary(&self.function_attributes, list, || {
            FunctionAttributes::of(self.view, self.target, list)
        })
    }
}

/// What one index of a `getelementptr` adds.
#[derive(Debug, Clone, Copy)]
pub enum Step {
    /// This many bytes for each unit of the index.
    Stride(u64),
    Offset(u64),
}

impl Step {
    /// What it adds for a constant index.
    #[inline]
    pub fn times(self, index: i64) -> i64 {
        match self {
            Self::Stride(stride) => index.wrapping_mul(stride as i64),
            Self::Offset(offset) => offset as i64,
        }
    }
}

#[inline]
fn summary<T>(
    cache: &[OnceLock<Result<T>>],
    list: Option<AttributesId>,
    summarize: impl FnOnce() -> Result<T>,
) -> Result<&T> {
    let Some(entry) = cache.get(list.map_or(0, |list| list.index() + 1)) else {
        invalid!("an attribute list is missing");
    };
    entry.get_or_init(summarize).as_ref().map_err(Clone::clone)
}

/// Whether this object file defines it.
pub fn is_defined_here(global: &Global) -> bool {
    !global.is_declaration() && global.linkage != Linkage::AvailableExternally
}

/// The symbol of a global that has a name and is not private.
pub fn plain_symbol(global: &Global) -> &[u8] {
    global.name().strip_prefix(&[ESCAPE]).unwrap_or(global.name())
}

fn role_of(global: &Global, target: &dyn Target, is_executable: bool) -> Role {
    if let Some(name) = global.name().strip_prefix(b"llvm.") {
        return Role::Reserved(target.intrinsic(name).or_else(|| Intrinsic::named(name)));
    }
    let is_bound = global.linkage.is_local()
        || (global.visibility != Visibility::Default && global.linkage != Linkage::ExternalWeak)
        || (is_defined_here(global) && (global.dso_local || is_executable));
    match global.thread_local {
        ThreadLocal::No if is_bound && !matches!(global.kind, GlobalKind::Ifunc(_)) => Role::Near,
        ThreadLocal::No => Role::Far,
        ThreadLocal::LocalExec => Role::OwnThreadLocal,
        _ if is_executable && is_bound => Role::OwnThreadLocal,
        ThreadLocal::InitialExec => Role::EarlyThreadLocal,
        _ if is_executable => Role::EarlyThreadLocal,
        _ => Role::ThreadLocal,
    }
}
