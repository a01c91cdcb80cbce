//! Gives every global its place: functions, variables, aliases, and the lists that LLVM reserves.

use bitsmith_bitcode::ir::*;
use foldhash::HashSet;

use super::initializer::{BlockPositions, Evaluator};
use super::{
    Chunk, Contents, Definition, Image, Position, Referent, SectionKey, SectionName, SymbolKind,
    is_in_family,
};
use crate::error::{invalid, unsupported};
use crate::function::CompiledFunction;
use crate::module::{Context, check_global, is_defined_here};
use crate::tables::{DebugTables, UnwindTables};
use crate::{Result, limits};

const FUNCTION_ALIGN: u64 = 16;
/// Code for x86-64 may count on larger variables being aligned for vectors.
const LARGE_VARIABLE_ALIGN: u64 = 16;

struct Builder<'a> {
    context: &'a Context<'a>,
    image: Image,
    retained: HashSet<GlobalId>,
    block_positions: BlockPositions,
}

impl Image {
    pub fn build(context: &Context<'_>, functions: Vec<CompiledFunction>) -> Result<Self> {
        let view = context.view;
        let list = context.module.find_global("llvm.used");
        let used = list.map_or(&[][..], |list| view.list_members(&view[list]));
        let retained = used.iter().filter_map(|&used| view.base_global(used)).collect();
        let mut builder = Builder {
            context,
            image: Self::default(),
            retained,
            block_positions: BlockPositions::default(),
        };

        let (mut unwind, mut debug) = (UnwindTables::new(context.target), DebugTables::default());
        for function in functions {
            let global = &view[function.id];
            builder
                .function(function, &mut unwind, &mut debug)
                .map_err(|error| error.within(global))?;
        }
        // An alias needs the place of its aliasee.
        for add in [Builder::variable, Builder::alias] {
            for (id, global) in view.globals().iter() {
                add(&mut builder, id, global).map_err(|error| error.within(global))?;
            }
        }
        unwind.finish(&mut builder.image)?;
        debug.finish(&mut builder.image)?;
        Ok(builder.image)
    }
}

impl Builder<'_> {
    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator::new(self.context, &self.block_positions)
    }

    fn section_for(&self, id: GlobalId, global: &Global, contents: Contents) -> Result<SectionKey> {
        let options = self.context.options;
        let is_alone = if contents == Contents::Code {
            options.function_sections
        } else {
            options.data_sections
        };
        let comdat = global.comdat;
        if let Some(comdat) = comdat {
            match self.context.module.comdats().get(comdat).map(|comdat| comdat.selection) {
                Some(ComdatSelection::Any | ComdatSelection::NoDeduplicate) => {}
                Some(other) => unsupported!("the comdat selection {other}"),
                None => invalid!("a comdat is missing"),
            }
        }
        let name = match global.section {
            Some(explicit) => SectionName::Explicit(explicit),
            None if is_alone => SectionName::After(id),
            None => SectionName::Standard,
        };
        Ok(SectionKey { contents, name, comdat, is_retained: self.retained.contains(&id) })
    }

    fn function(
        &mut self,
        function: CompiledFunction,
        unwind: &mut UnwindTables,
        debug: &mut DebugTables,
    ) -> Result<()> {
        let CompiledFunction { id, code, frame_steps, block_offsets, exception_table, lines } =
            function;
        let (view, size) = (self.context.view, code.bytes.len() as u32);
        let global = &view[id];
        let key = self.section_for(id, global, Contents::Code)?;
        let position = self.image.append(key, code, checked_align(global, 1)?.max(FUNCTION_ALIGN));
        self.image.definitions.insert(
            id,
            Definition::Placed { position, size: size.into(), kind: SymbolKind::Function },
        );
        for (block, offset) in block_offsets {
            let offset = position.offset + u64::from(offset);
            self.block_positions.insert((id, block), Position { offset, ..position });
        }

        let personality =
            global.as_function().and_then(|function| view.base_global(function.personality?));
        if personality.is_none() && exception_table.is_some() {
            unsupported!("a landing pad without a personality routine");
        }
        unwind.add(&mut self.image, position, size, frame_steps, personality.zip(exception_table));
        if let Some(lines) = lines {
            debug.add(view, position, size, &lines);
        }
        Ok(())
    }

    fn variable(&mut self, id: GlobalId, global: &Global) -> Result<()> {
        let view = self.context.view;
        check_global(view, id, global)?;
        let Some(&Variable { initializer: Some(initializer), constant, .. }) = global.as_variable()
        else {
            return Ok(());
        };
        let section = global.section.and_then(|section| view.header().sections.get(section));
        match &**global.name() {
            b"llvm.global_ctors" => {
                return self.structors(global, |priority| Contents::Constructors { priority });
            }
            b"llvm.global_dtors" => {
                return self.structors(global, |priority| Contents::Destructors { priority });
            }
            b"llvm.used" | b"llvm.compiler.used" => return Ok(()),
            _ if !is_defined_here(global)
                || section.is_some_and(|name| name == "llvm.metadata") =>
            {
                return Ok(());
            }
            _ if global.linkage == Linkage::Appending => unsupported!("appending linkage"),
            _ => {}
        }

        let layout = self.context.layout(global.value_type)?;
        let is_large = layout.size > LARGE_VARIABLE_ALIGN && section.is_none();
        let usual_align =
            if is_large { layout.align.max(LARGE_VARIABLE_ALIGN) } else { layout.align };
        let align = checked_align(global, usual_align)?;
        if layout.size > limits::DATA_BYTES {
            unsupported!("a variable of {} bytes", layout.size);
        }
        let is_thread_local = global.thread_local != ThreadLocal::No;
        if global.linkage == Linkage::Common && !is_thread_local && section.is_none() {
            let size = layout.size.max(1);
            self.image.definitions.insert(id, Definition::Common { size, align });
            return Ok(());
        }

        let data = self.evaluator().initializer(id, initializer, global.value_type)?;
        let may_be_zeroed =
            section.is_none_or(|name| is_in_family(name, ".bss") || is_in_family(name, ".tbss"));
        let contents = match &data {
            None if is_thread_local && may_be_zeroed && !constant => Contents::ThreadLocalZeroed,
            _ if is_thread_local => Contents::ThreadLocal,
            Some(chunk) if constant && !chunk.relocations.is_empty() => Contents::RelocatedReadOnly,
            _ if constant => Contents::ReadOnly,
            None if may_be_zeroed => Contents::Zeroed,
            _ => Contents::Writable,
        };
        let key = self.section_for(id, global, contents)?;
        let position = match data {
            Some(chunk) => self.image.append(key, chunk, align),
            None => self.image.reserve(key, layout.size.max(section.is_none().into()), align),
        };
        let kind = if is_thread_local { SymbolKind::ThreadLocal } else { SymbolKind::Variable };
        self.image.definitions.insert(id, Definition::Placed { position, size: layout.size, kind });
        Ok(())
    }

    fn structors(&mut self, list: &Global, contents: fn(u16) -> Contents) -> Result<()> {
        let view = self.context.view;
        let Some(structors) = view.structors(list) else {
            invalid!("an entry is no priority and function");
        };
        for Structor { priority, function, key } in structors {
            let companion = key.and_then(|key| view.globals().get(key));
            // Whoever defines the key also runs the function.
            if companion.is_some_and(|companion| !is_defined_here(companion)) {
                continue;
            }
            let (function, offset) = self.evaluator().address(function)?;
            let mut section = SectionKey::from(contents(priority));
            if let Some(companion) = companion {
                section.comdat = self.section_for(function, companion, section.contents)?.comdat;
            }
            self.image.append(section, Chunk::pointer(Referent::Global(function), offset), 8);
        }
        Ok(())
    }

    fn alias(&mut self, id: GlobalId, global: &Global) -> Result<()> {
        if !matches!(global.kind, GlobalKind::Alias(_) | GlobalKind::Ifunc(_))
            || !is_defined_here(global)
        {
            return Ok(());
        }
        let (mut object, mut offset, mut is_resolver) = (id, 0i64, false);
        for _ in 0..limits::NESTING {
            let Some(step) = self.context.view.globals().get(object) else { break };
            let (GlobalKind::Alias(target) | GlobalKind::Ifunc(target)) = step.kind else { break };
            let (base, further) = self.evaluator().address(target)?;
            (object, offset) = (base, offset.wrapping_add(further));
            is_resolver |= matches!(step.kind, GlobalKind::Ifunc(_));
        }
        let Some(&Definition::Placed { mut position, size, kind }) =
            self.image.definitions.get(object)
        else {
            invalid!("an alias leads to no definition");
        };
        position.offset = position.offset.wrapping_add_signed(offset);
        let size = self.context.layouts.get(global.value_type).map_or(size, |layout| layout.size);
        let kind = if is_resolver { SymbolKind::Resolver } else { kind };
        self.image.definitions.insert(id, Definition::Placed { position, size, kind });
        Ok(())
    }
}

fn checked_align(global: &Global, unstated: u64) -> Result<u64> {
    let align = global.align.map_or(unstated, Align::bytes);
    if align > limits::ALIGNMENT || !align.is_power_of_two() {
        unsupported!("an alignment of {align} bytes");
    }
    Ok(align)
}
