//! DWARF for source lines, functions and inlined calls: what backtraces and breakpoints need.

use std::{ops, slice};

use bitsmith_bitcode::Name;
use bitsmith_bitcode::ir::{Metadata, MetadataId, View};
use foldhash::HashMap;
use gimli::write::{
    Address, AttributeValue, DebuggingInformationEntry, Dwarf, FileId, LineProgram, LineString,
    LineStringTable, Range, RangeList, Sections, StringTable, Unit, UnitEntryId, UnitId,
};
use gimli::{Encoding, Format, constants as dwarf};

use super::TableWriter;
use super::lines::{Frame, FunctionLines, SourceFile, text};
use crate::Result;
use crate::image::{Contents, Image, Position};

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 5, address_size: 8 };

/// The debug info of the functions placed so far.
#[derive(Default)]
pub struct DebugTables {
    dwarf: Dwarf,
    /// Each unit with its code.
    units: Vec<(UnitId, Vec<Range>)>,
    unit_indices: HashMap<MetadataId, usize>,
}

/// A string of DWARF ends at its first zero.
fn terminated(name: &Name) -> &[u8] {
    name.split(|&byte| byte == 0).next().unwrap_or_default()
}

impl DebugTables {
    pub fn add(&mut self, view: View<'_>, start: Position, size: u32, lines: &FunctionLines) {
        let index = *self.unit_indices.entry(lines.unit).or_insert(self.units.len());
        if index == self.units.len() {
            self.add_unit(view, lines.unit);
        }
        let (unit, code) = &mut self.units[index];
        code.push(Range::StartLength { begin: start.into(), length: size.into() });
        let Dwarf { units, strings, line_strings, .. } = &mut self.dwarf;
        let unit = units.get_mut(*unit);
        let files = add_files(&mut unit.line_program, line_strings, &lines.files);
        add_rows(&mut unit.line_program, start, size, lines, &files);

        let mut entries = Vec::with_capacity(lines.frames.len());
        for frame in &lines.frames {
            let entry = match frame.caller {
                None => unit.add(unit.root(), dwarf::DW_TAG_subprogram),
                Some(caller) => unit.add(entries[caller], dwarf::DW_TAG_inlined_subroutine),
            };
            entries.push(entry);
            let whole = 0..size;
            let ranges =
                if frame.caller.is_none() { slice::from_ref(&whole) } else { &frame.ranges };
            set_ranges(unit, entry, start, ranges);
            describe(unit.get_mut(entry), frame, files[frame.place.file], strings);
        }
    }

    fn add_unit(&mut self, view: View<'_>, node: MetadataId) {
        let (file, producer, language) = match view.item(node) {
            Some(Metadata::CompileUnit(unit)) => {
                (unit.file, unit.producer, u16::try_from(unit.language).ok())
            }
            _ => (None, None, None),
        };
        let (file, producer) = (SourceFile::of(view, file), text(view, producer));
        let [directory, name] = line_strings(&file, &mut self.dwarf.line_strings);
        let program = LineProgram::new(ENCODING, Default::default(), directory, None, name, None);
        let mut unit = Unit::new(ENCODING, program);
        let root = unit.get_mut(unit.root());
        for (attribute, text) in [
            (dwarf::DW_AT_producer, &producer),
            (dwarf::DW_AT_name, &file.name),
            (dwarf::DW_AT_comp_dir, &file.directory),
        ] {
            let text = self.dwarf.strings.add(terminated(text));
            root.set(attribute, AttributeValue::StringRef(text));
        }
        if let Some(language) = language {
            root.set(dwarf::DW_AT_language, AttributeValue::Language(gimli::DwLang(language)));
        }
        root.set(dwarf::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        self.units.push((self.dwarf.units.add(unit), Vec::new()));
    }

    pub fn finish(mut self, image: &mut Image) -> Result<()> {
        for (unit, code) in self.units {
            let unit = self.dwarf.units.get_mut(unit);
            let (root, ranges) = (unit.root(), unit.ranges.add(RangeList(code)));
            unit.get_mut(root).set(dwarf::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        }
        let mut sections = Sections::new(TableWriter::new());
        self.dwarf.write(&mut sections)?;
        sections.for_each_mut(|id, section| {
            section.move_into(image, Contents::Debug(id), 1);
            Ok(())
        })
    }
}

fn add_files(
    program: &mut LineProgram,
    strings: &mut LineStringTable,
    files: &[SourceFile],
) -> Vec<FileId> {
    let add = |file: &SourceFile| {
        let [directory, name] = line_strings(file, strings);
        let directory = match file.directory.is_empty() {
            true => program.default_directory(),
            false => program.add_directory(directory),
        };
        program.add_file(name, directory, None)
    };
    files.iter().map(add).collect()
}

/// The directory and the name of a file.
fn line_strings(file: &SourceFile, strings: &mut LineStringTable) -> [LineString; 2] {
    [&file.directory, &file.name].map(|text| LineString::new(terminated(text), ENCODING, strings))
}

fn add_rows(
    program: &mut LineProgram,
    start: Position,
    size: u32,
    lines: &FunctionLines,
    files: &[FileId],
) {
    program.begin_sequence(Some(start.into()));
    for (number, &(offset, place)) in lines.rows.iter().enumerate() {
        let row = program.row();
        (row.address_offset, row.file) = (offset.into(), files[place.file]);
        (row.line, row.column) = (place.line.into(), place.column.into());
        (row.is_statement, row.prologue_end) = (place.line != 0, number == 1);
        program.generate_row();
    }
    program.end_sequence(size.into());
}

/// Says which code of the function at `start` an entry covers.
fn set_ranges(unit: &mut Unit, entry: UnitEntryId, start: Position, ranges: &[ops::Range<u32>]) {
    if let [only] = ranges {
        let low = Position { offset: start.offset + u64::from(only.start), ..start };
        let entry = unit.get_mut(entry);
        entry.set(dwarf::DW_AT_low_pc, AttributeValue::Address(low.into()));
        entry.set(dwarf::DW_AT_high_pc, AttributeValue::Udata(only.len() as u64));
        return;
    }
    let mut list = vec![Range::BaseAddress { address: start.into() }];
    for range in ranges {
        list.push(Range::OffsetPair { begin: range.start.into(), end: range.end.into() });
    }
    let list = unit.ranges.add(RangeList(list));
    unit.get_mut(entry).set(dwarf::DW_AT_ranges, AttributeValue::RangeListRef(list));
}

/// Gives an entry the names of a frame, and where it is declared or called.
fn describe(
    entry: &mut DebuggingInformationEntry,
    frame: &Frame,
    file: FileId,
    strings: &mut StringTable,
) {
    let names =
        [(dwarf::DW_AT_name, &frame.name), (dwarf::DW_AT_linkage_name, &frame.linkage_name)];
    for (attribute, name) in names.into_iter().filter(|(_, name)| !name.is_empty()) {
        entry.set(attribute, AttributeValue::StringRef(strings.add(terminated(name))));
    }
    let (file_attribute, line_attribute) = match frame.caller {
        None => (dwarf::DW_AT_decl_file, dwarf::DW_AT_decl_line),
        Some(_) => (dwarf::DW_AT_call_file, dwarf::DW_AT_call_line),
    };
    entry.set(file_attribute, AttributeValue::FileIndex(Some(file)));
    entry.set(line_attribute, AttributeValue::Udata(frame.place.line.into()));
    if frame.place.column != 0 {
        entry.set(dwarf::DW_AT_call_column, AttributeValue::Udata(frame.place.column.into()));
    }
}
