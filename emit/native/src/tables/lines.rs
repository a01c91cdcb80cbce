//! Where the code of one function comes from, gathered while its own metadata is at hand.

use std::ops::Range;

use bitsmith_bitcode::Name;
use bitsmith_bitcode::ir::debug::{DiCompileUnit, DiSubprogram, Ref};
use bitsmith_bitcode::ir::{FunctionView, Metadata, MetadataId, View};
use foldhash::HashMap;

use crate::limits;
use crate::target::MachineCode;

fn compile_unit(view: View<'_>, unit: MetadataId) -> Option<&DiCompileUnit> {
    let Metadata::CompileUnit(unit) = view.item(unit)? else { return None };
    Some(unit)
}

pub fn describes_variables(view: View<'_>) -> bool {
    let units = view.metadata.named(DiCompileUnit::LIST);
    units.filter_map(|unit| compile_unit(view, unit)).any(DiCompileUnit::describes_variables)
}

/// The line table of one function, and the calls that were inlined into it.
pub struct FunctionLines {
    pub unit: MetadataId,
    pub files: Vec<SourceFile>,
    pub rows: Vec<(u32, SourcePlace)>,
    /// The function itself comes first, and each caller before its callees.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct SourceFile {
    pub directory: Name,
    pub name: Name,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SourcePlace {
    /// An index into [`FunctionLines::files`].
    pub file: usize,
    pub line: u32,
    pub column: u32,
}

/// The function, or one inlined call.
pub struct Frame {
    pub name: Name,
    pub linkage_name: Name,
    /// The frame that it was inlined into.
    pub caller: Option<usize>,
    /// Where it is called, or for the function itself declared.
    pub place: SourcePlace,
    /// The code of an inlined call.
    pub ranges: Vec<Range<u32>>,
}

pub fn text(view: View<'_>, string: Ref) -> Name {
    string.and_then(|string| view.string(string)).cloned().unwrap_or_default()
}

impl SourceFile {
    pub fn of(view: View<'_>, file: Ref) -> Self {
        match file.and_then(|file| view.item(file)) {
            Some(Metadata::File(file)) => {
                Self { directory: text(view, file.directory), name: text(view, file.filename) }
            }
            _ => Self::default(),
        }
    }
}

struct Gatherer<'a> {
    view: View<'a>,
    lines: FunctionLines,
    file_indices: HashMap<Ref, usize>,
    /// By the location of the call.
    frame_indices: HashMap<MetadataId, usize>,
}

impl FunctionLines {
    /// `None` for a function without debug info. Info that is damaged is passed over.
    pub fn of(function: FunctionView<'_>, code: &MachineCode) -> Option<Self> {
        let view = *function;
        let (_, subprogram) = function.subprogram()?;
        let unit = subprogram.unit.or_else(|| view.metadata.named(DiCompileUnit::LIST).next())?;
        if !compile_unit(view, unit)?.is_emitted() {
            return None;
        }
        let lines = Self { unit, files: Vec::new(), rows: Vec::new(), frames: Vec::new() };
        let mut gatherer = Gatherer {
            view,
            lines,
            file_indices: HashMap::default(),
            frame_indices: HashMap::default(),
        };
        let declared =
            SourcePlace { file: gatherer.file(subprogram.file), line: subprogram.line, column: 0 };
        gatherer.add_frame(subprogram, None, declared);
        gatherer.lines.rows.push((0, SourcePlace { line: subprogram.scope_line, ..declared }));

        let size = code.chunk.bytes.len() as u32;
        let ends = code.lines.iter().skip(1).map(|&(offset, _)| offset).chain([size]);
        for (&(start, instruction), end) in
            code.lines.iter().zip(ends).filter(|((start, _), end)| start < end)
        {
            let location = function.body.locations.get(instruction)?;
            let place = gatherer.place(Some(location.scope), location.line, location.column);
            if gatherer.lines.rows.last().is_none_or(|last| last.1 != place) {
                gatherer.lines.rows.push((start, place));
            }
            let innermost = gatherer.frame(Some(location.scope), location.inlined_at, 0);
            gatherer.cover(innermost, start..end);
        }
        Some(gatherer.lines)
    }
}

impl<'a> Gatherer<'a> {
    fn file(&mut self, file: Ref) -> usize {
        *self.file_indices.entry(file).or_insert_with(|| {
            self.lines.files.push(SourceFile::of(self.view, file));
            self.lines.files.len() - 1
        })
    }

    fn place(&mut self, scope: Ref, line: u32, column: u32) -> SourcePlace {
        let file = match scope.and_then(|scope| self.view.item(scope)) {
            Some(Metadata::Subprogram(scope)) => scope.file,
            Some(Metadata::LexicalBlock(scope)) => scope.file,
            Some(Metadata::LexicalBlockFile(scope)) => scope.file,
            _ => None,
        };
        SourcePlace { file: self.file(file), line, column }
    }

    fn subprogram(&self, mut scope: Ref) -> Option<&'a DiSubprogram> {
        for _ in 0..limits::SCOPE_DEPTH {
            scope = match self.view.item(scope?)? {
                Metadata::Subprogram(subprogram) => return Some(subprogram),
                Metadata::LexicalBlock(block) => block.scope,
                Metadata::LexicalBlockFile(block) => block.scope,
                _ => None,
            };
        }
        None
    }

    fn add_frame(
        &mut self,
        subprogram: &DiSubprogram,
        caller: Option<usize>,
        place: SourcePlace,
    ) -> usize {
        let [name, linkage_name] =
            [subprogram.name, subprogram.linkage_name].map(|name| text(self.view, name));
        self.lines.frames.push(Frame { name, linkage_name, caller, place, ranges: Vec::new() });
        self.lines.frames.len() - 1
    }

    /// The frame of a scope that was inlined at a location.
    fn frame(&mut self, scope: Ref, inlined_at: Ref, depth: usize) -> usize {
        let Some(call) = inlined_at.filter(|_| depth < limits::NESTING) else { return 0 };
        if let Some(&known) = self.frame_indices.get(&call) {
            return known;
        }
        let (Some(Metadata::Location(site)), Some(callee)) =
            (self.view.item(call), self.subprogram(scope))
        else {
            return 0;
        };
        let caller = self.frame(site.scope, site.inlined_at, depth + 1);
        let place = self.place(site.scope, site.line, site.column);
        let frame = self.add_frame(callee, Some(caller), place);
        self.frame_indices.insert(call, frame);
        frame
    }

    /// Gives some code to an inlined call, and to those that it lies in.
    fn cover(&mut self, mut index: usize, range: Range<u32>) {
        while let Frame { caller: Some(caller), ranges, .. } = &mut self.lines.frames[index] {
            match ranges.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => ranges.push(range.clone()),
            }
            index = *caller;
        }
    }
}
