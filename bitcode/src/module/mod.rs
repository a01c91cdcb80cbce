//! A module: its header and globals, and everything else on demand.

mod bodies;
mod build;
mod compact;
mod derived;
mod in_passing;
mod inline_asm;
mod lazy;
mod replace;
mod summary;
mod unused;

use std::sync::{Arc, OnceLock};

pub(crate) use bodies::{BodySlot, Loader};
pub use build::Promise;
pub use in_passing::{BodyEdit, BodyEdits};
pub use inline_asm::InlineText;
use lazy::Lazy;
pub(crate) use summary::{Facts, SummaryPlan};

use crate::bitstream::Span;
use crate::codec::Counts;
use crate::codec::read::{self, Source};
use crate::collections::{Arena, SideTable};
use crate::ir::*;
use crate::{DataLayout, Error, Name, Producer, Result, codes, parallel};

/// One module of a [`Bitcode`](crate::Bitcode) file.
///
/// Types, attributes, constants, metadata and each body are decoded when first asked for, which is
/// why asking can fail. A part counts as edited once a `_mut` method has handed it out, and a
/// module without an edited part is written byte for byte as it was read.
#[derive(Debug, Clone)]
pub struct Module {
    pub(crate) source: Arc<Source>,
    data_layout: OnceLock<Arc<DataLayout>>,
    /// Shared with its clones until it is edited.
    header: Arc<Header>,
    pub(crate) header_edited: bool,
    comdats: Arena<ComdatId, Comdat>,
    globals: Arena<GlobalId, Global>,
    /// Whether the header, a comdat or a global was handed out for editing.
    pub(crate) symbols_edited: bool,
    /// Whether a constant may have changed under the bodies that use it.
    constants_rewritten: bool,
    pub(crate) types: Lazy<Types>,
    pub(crate) attributes: Lazy<Attributes>,
    pub(crate) constants: Lazy<Arena<ConstantId, Constant>>,
    pub(crate) metadata: Lazy<ModuleMetadata>,
    bodies: SideTable<GlobalId, BodySlot>,
    /// The inline assembly of the file, whatever has been edited since.
    inline_assembly: Lazy<Vec<InlineText>>,
    pub(crate) reencodes: bool,
    drops_summary: bool,
    /// For each stem of a made-up name, the next number that is free.
    fresh_numbers: foldhash::HashMap<String, u64>,
}

/// A module's target, its assembly and its tables of names.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Header {
    /// The target triple. It may be empty.
    pub triple: Name,
    /// The text of the [`DataLayout`]. It may be empty.
    pub data_layout: Name,
    /// The name of the source file, from LLVM 3.9. The GUIDs of local symbols depend on it.
    pub source_filename: Option<Name>,
    /// Module-level assembly. Before LLVM 23 there is at most one piece.
    pub assembly: Vec<Assembly>,
    /// Libraries in a form that LLVM has long ignored.
    pub dependent_libraries: Vec<Name>,
    /// The sections that globals are placed in.
    pub sections: Names<SectionId>,
    /// Garbage collection strategies.
    pub collectors: Names<CollectorId>,
    /// The kinds of metadata attachment.
    pub kinds: Names<KindId>,
    /// The tags of operand bundles.
    pub bundle_tags: Names<BundleTagId>,
    /// Synchronisation scopes. Empty before LLVM 5, where 0 is one thread and 1 the system.
    pub sync_scopes: Names<SyncScopeId>,
}

/// A piece of module-level assembly.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Assembly {
    /// The assembly.
    pub text: Name,
    /// From LLVM 23, what it is assembled for: each is a key, a zero byte and a value.
    pub properties: Vec<Name>,
}

impl Module {
    /// `bodies` pair with the defined functions in order.
    pub(crate) fn from_parts(
        source: Arc<Source>,
        header: Header,
        data_layout: DataLayout,
        comdats: Arena<ComdatId, Comdat>,
        globals: Arena<GlobalId, Global>,
        spans: Vec<Span>,
    ) -> Self {
        let mut bodies = SideTable::default();
        let defined = globals
            .iter()
            .filter(|(_, global)| global.as_function().is_some_and(|function| function.has_body));
        for ((id, global), span) in defined.zip(spans) {
            bodies.insert(id, BodySlot::unread(id, global.value_type, span));
        }
        Self {
            source,
            data_layout: Arc::new(data_layout).into(),
            header: Arc::new(header),
            header_edited: false,
            comdats,
            globals,
            symbols_edited: false,
            constants_rewritten: false,
            types: Lazy::default(),
            attributes: Lazy::default(),
            constants: Lazy::default(),
            metadata: Lazy::default(),
            bodies,
            inline_assembly: Lazy::default(),
            reencodes: false,
            drops_summary: false,
            fresh_numbers: Default::default(),
        }
    }

    /// Who wrote it. Releases before 3.8 do not say.
    pub fn producer(&self) -> Option<&Producer> {
        self.source.producer.as_ref()
    }

    /// Fails, with the reason, for a module that is too old to be decoded or edited.
    pub fn require_editable(&self) -> Result<()> {
        self.source.require_editable()
    }

    /// Its target, its assembly and its tables of names.
    #[inline]
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Its target, its assembly and its tables of names.
    pub fn header_mut(&mut self) -> &mut Header {
        (self.symbols_edited, self.header_edited) = (true, true);
        self.data_layout.take();
        Arc::make_mut(&mut self.header)
    }

    /// How its target lays data out.
    pub fn data_layout(&self) -> &DataLayout {
        self.data_layout.get_or_init(|| DataLayout::parse(&self.header.data_layout).into())
    }

    /// Its variables, functions, aliases and ifuncs.
    #[inline]
    pub fn globals(&self) -> &Arena<GlobalId, Global> {
        &self.globals
    }

    /// The global with this name in the IR. For many look-ups, build a map instead.
    pub fn find_global(&self, name: impl AsRef<[u8]>) -> Option<GlobalId> {
        self.globals.iter().find(|(_, global)| *global.name == *name.as_ref()).map(|(id, _)| id)
    }

    /// The variable, function or ifunc that a global is, or is an alias of. This decodes nothing
    /// unless the alias is of an expression.
    pub fn aliasee_object(&self, id: GlobalId) -> Result<Option<GlobalId>> {
        let is_object = |id| {
            self.globals.get(id).is_some_and(|global| !matches!(global.kind, GlobalKind::Alias(_)))
        };
        Ok(match self.globals[id].kind {
            GlobalKind::Alias(Value::Global(target)) if is_object(target) => Some(target),
            GlobalKind::Alias(_) if !self.source.is_editable() => None,
            GlobalKind::Alias(_) => self.view()?.aliasee_object(id),
            _ => Some(id),
        })
    }

    /// A global, for editing.
    pub fn global_mut(&mut self, id: GlobalId) -> &mut Global {
        self.symbols_edited = true;
        &mut self.globals[id]
    }

    /// Adds a global. A function starts as a declaration.
    pub fn add_global(&mut self, mut global: Global) -> GlobalId {
        global.origin = Origin::default();
        if let Some(function) = global.as_function_mut() {
            function.has_body = false;
        }
        self.symbols_edited = true;
        self.globals.push(global)
    }

    /// Removes a global with its body. Nothing may use it when the module is written.
    pub fn remove_global(&mut self, id: GlobalId) -> Result<Option<Global>> {
        // Until they are decoded, the other parts find their operands by counting the globals.
        self.view()?;
        self.symbols_edited = true;
        self.bodies.remove(id);
        Ok(self.globals.remove(id))
    }

    /// Its comdats.
    pub fn comdats(&self) -> &Arena<ComdatId, Comdat> {
        &self.comdats
    }

    /// Its comdats.
    pub fn comdats_mut(&mut self) -> &mut Arena<ComdatId, Comdat> {
        self.symbols_edited = true;
        &mut self.comdats
    }

    /// Its types. Adding one needs no mutable access, and alone is no edit.
    pub fn types(&self) -> Result<&Types> {
        self.decode(&self.types, || read::read_types(&self.source, &self.globals))
    }

    /// Its attribute lists.
    pub fn attributes(&self) -> Result<&Attributes> {
        self.decode(&self.attributes, || read::read_attributes(&self.source, &self.globals))
    }

    /// Its attribute lists.
    pub fn attributes_mut(&mut self) -> Result<&mut Attributes> {
        self.attributes()?;
        Ok(self.attributes.edit())
    }

    /// The constants that globals and the module's metadata use. Bodies may use them too.
    pub fn constants(&self) -> Result<&Arena<ConstantId, Constant>> {
        self.decode(&self.constants, || {
            read::read_module_constants(&self.source, self.types()?, &self.globals)
        })
    }

    /// The constants that globals and the module's metadata use.
    pub fn constants_mut(&mut self) -> Result<&mut Arena<ConstantId, Constant>> {
        self.constants()?;
        self.constants_rewritten = true;
        Ok(self.constants.edit())
    }

    /// Adds a constant.
    pub fn add_constant(&mut self, ty: TypeId, kind: ConstantKind) -> Result<Value> {
        self.constants()?;
        Ok(self.constants.edit().push(Constant { ty, kind }).into())
    }

    /// The metadata that does not belong to one body.
    pub fn metadata(&self) -> Result<&ModuleMetadata> {
        let counts = || Ok(self.counts(self.types()?, self.constants()?));
        self.decode(&self.metadata, || read::read_module_metadata(&self.source, counts()?))
    }

    /// The metadata that does not belong to one body.
    pub fn metadata_mut(&mut self) -> Result<&mut ModuleMetadata> {
        self.metadata()?;
        Ok(self.metadata.edit())
    }

    /// Whether it has a list of metadata with one of these names. This decodes no node.
    pub fn has_named_metadata(&self, names: &[&str]) -> Result<bool> {
        let is_wanted = |name: &Name| names.iter().any(|wanted| name == wanted);
        Ok(match self.metadata.decoded() {
            Some(metadata) => metadata.named.iter().any(|list| is_wanted(&list.name)),
            None => read::read_list_names(&self.source)?.iter().any(is_wanted),
        })
    }

    /// Decodes everything but the bodies, so that ids can be looked up.
    pub fn view(&self) -> Result<View<'_>> {
        let is_worth_threads = self.metadata.decoded().is_none()
            && self.attributes.decoded().is_none()
            && self.source.module.contents.len() > 2 * parallel::LEAST_BATCH;
        // Metadata needs the constants, which need the types.
        let (metadata, attributes) =
            parallel::join(is_worth_threads, || self.metadata(), || self.attributes());
        Ok(View {
            module: self,
            types: self.types()?,
            attributes: attributes?,
            constants: self.constants()?,
            metadata: metadata?,
            locals: None,
        })
    }

    /// Which kind of link-time optimisation its summary asks for, if it has one.
    pub fn summary_kind(&self) -> Option<SummaryKind> {
        let is_thin = self.source.blocks.summary.as_ref()?.id == codes::block::THIN_LTO_SUMMARY;
        Some(if is_thin { SummaryKind::Thin } else { SummaryKind::Full })
    }

    /// Decodes the summary that it was read with.
    pub fn summary(&self) -> Result<Option<Summary>> {
        let Some(span) = &self.source.blocks.summary else { return Ok(None) };
        let summary = read::read_summary(&self.source, span, |_| true);
        summary.map(Some).map_err(|error| self.source.explain(error))
    }

    /// Has the writer leave out the summary, so that the module takes part only in full LTO.
    pub fn drop_summary(&mut self) {
        self.symbols_edited = true;
        self.drops_summary = true;
    }

    /// Has the writer decode every part and encode it afresh, instead of copying what it can.
    pub fn reencode(&mut self) -> Result<()> {
        self.require_editable()?;
        self.reencodes = true;
        Ok(())
    }

    /// Whether it may differ from what was read.
    pub fn is_edited(&self) -> bool {
        self.reencodes || self.may_have_new_symbols() || self.has_edited_bodies()
    }

    fn decode<'a, T>(
        &self,
        part: &'a Lazy<T>,
        decode: impl FnOnce() -> Result<T>,
    ) -> Result<&'a T> {
        part.get_or_decode(|| {
            self.require_editable()
                .and_then(|()| decode())
                .map_err(|error| self.source.explain(error))
        })
    }

    /// How many there were in the file of what metadata and bodies refer to.
    pub(crate) fn counts(&self, types: &Types, constants: &Arena<ConstantId, Constant>) -> Counts {
        Counts {
            types: types.read.len(),
            globals: self.source.global_count,
            constants: constants.read_count(),
            kinds: self.header.kinds.bound(),
            ..Counts::default()
        }
    }

    /// Names the function in which an error arose.
    #[cold]
    pub(crate) fn blame(&self, function: GlobalId, error: Error) -> Error {
        self.source
            .explain(error.within(format_args!("function `{}`", self.globals[function].name)))
    }

    pub(crate) fn has_edited_bodies(&self) -> bool {
        self.edited_bodies().next().is_some()
    }

    pub(crate) fn has_edited_tables(&self) -> bool {
        self.attributes.is_edited() || self.constants.is_edited() || self.metadata.is_edited()
    }

    /// A linker's view of a module depends on `llvm.used` and on metadata too, but on no body.
    pub(crate) fn may_have_new_symbols(&self) -> bool {
        self.symbols_edited || self.has_edited_tables()
    }

    /// Whether globals, constants or metadata were added or removed.
    pub(crate) fn is_reshaped(&self) -> bool {
        self.globals.is_reshaped()
            || self.constants.decoded().is_some_and(Arena::is_reshaped)
            || self.metadata.decoded().is_some_and(|metadata| metadata.items.is_reshaped())
    }

    /// Whether its own records hold anything of unknown meaning.
    pub(crate) fn has_unknown_header(&self) -> bool {
        let mut operands =
            self.globals.unknown_operands.values().chain(self.comdats.unknown_operands.values());
        !self.source.unknown_records.is_empty()
            || !self.source.blocks.unknown.is_empty()
            || operands.any(|&operand| operand != 0)
    }
}
