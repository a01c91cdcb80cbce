//! DWARF for source lines, functions and inlined calls: what backtraces and breakpoints need.

use bitsmith_bitcode::Name;
use bitsmith_bitcode::ir::{Metadata, MetadataId, View};
use foldhash::HashMap;
use gimli::write::{
    Address, AttributeValue, Dwarf, FileId, LineProgram, LineString, Range, RangeList, Sections,
    Unit, UnitId,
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

        let program = &mut unit.line_program;
        let add_file = |file: &SourceFile| {
            let [directory, name] = [&file.directory, &file.name]
                .map(|text| LineString::new(terminated(text), ENCODING, line_strings));
            let directory = if file.directory.is_empty() {
                program.default_directory()
            } else {
                program.add_directory(directory)
            };
            program.add_file(name, directory, None)
        };
        let files: Vec<FileId> = lines.files.iter().map(add_file).collect();
        program.begin_sequence(Some(start.into()));
        for (number, &(offset, place)) in lines.rows.iter().enumerate() {
            let row = program.row();
            (row.address_offset, row.file) = (offset.into(), files[place.file]);
            (row.line, row.column) = (place.line.into(), place.column.into());
            (row.is_statement, row.prologue_end) = (place.line != 0, number == 1);
            program.generate_row();
        }
        program.end_sequence(size.into());

        let mut entries = Vec::with_capacity(lines.frames.len());
        for Frame { name, linkage_name, caller, place, ranges } in &lines.frames {
            let (parent, tag, [file, line]) = match *caller {
                None => (
                    unit.root(),
                    dwarf::DW_TAG_subprogram,
                    [dwarf::DW_AT_decl_file, dwarf::DW_AT_decl_line],
                ),
                Some(caller) => (
                    entries[caller],
                    dwarf::DW_TAG_inlined_subroutine,
                    [dwarf::DW_AT_call_file, dwarf::DW_AT_call_line],
                ),
            };
            let id = unit.add(parent, tag);
            entries.push(id);
            let whole = 0..size;
            match if caller.is_none() { std::slice::from_ref(&whole) } else { ranges } {
                [only] => {
                    let low = Position { offset: start.offset + u64::from(only.start), ..start };
                    unit.get_mut(id).set(dwarf::DW_AT_low_pc, AttributeValue::Address(low.into()));
                    unit.get_mut(id)
                        .set(dwarf::DW_AT_high_pc, AttributeValue::Udata(only.len() as u64));
                }
                several => {
                    let pairs = several.iter().map(|range| Range::OffsetPair {
                        begin: range.start.into(),
                        end: range.end.into(),
                    });
                    let list = unit.ranges.add(RangeList(
                        [Range::BaseAddress { address: start.into() }]
                            .into_iter()
                            .chain(pairs)
                            .collect(),
                    ));
                    unit.get_mut(id).set(dwarf::DW_AT_ranges, AttributeValue::RangeListRef(list));
                }
            }
            let entry = unit.get_mut(id);
            for (attribute, name) in
                [(dwarf::DW_AT_name, name), (dwarf::DW_AT_linkage_name, linkage_name)]
            {
                if !name.is_empty() {
                    entry.set(attribute, AttributeValue::StringRef(strings.add(terminated(name))));
                }
            }
            entry.set(file, AttributeValue::FileIndex(Some(files[place.file])));
            entry.set(line, AttributeValue::Udata(place.line.into()));
            if place.column != 0 {
                entry.set(dwarf::DW_AT_call_column, AttributeValue::Udata(place.column.into()));
            }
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
        let [directory, name] = [&file.directory, &file.name]
            .map(|text| LineString::new(terminated(text), ENCODING, &mut self.dwarf.line_strings));
        let mut unit = Unit::new(
            ENCODING,
            LineProgram::new(ENCODING, Default::default(), directory, None, name, None),
        );
        let root = unit.get_mut(unit.root());
        for (attribute, text) in [
            (dwarf::DW_AT_producer, &producer),
            (dwarf::DW_AT_name, &file.name),
            (dwarf::DW_AT_comp_dir, &file.directory),
        ] {
            root.set(
                attribute,
                AttributeValue::StringRef(self.dwarf.strings.add(terminated(text))),
            );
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
