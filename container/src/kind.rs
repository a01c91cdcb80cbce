//! Telling files apart by their contents.

use bitsmith_bitcode::Bitcode;
use object::{FileKind, Object as _, ObjectKind, ObjectSection as _};

/// The start of every COFF file that has no ordinary COFF header.
const ANONYMOUS_COFF_MAGIC: &[u8] = b"\0\0\xFF\xFF";

/// A native file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// ELF, of either class and byte order.
    Elf,
    /// Mach-O, 32-bit or 64-bit.
    MachO,
    /// COFF, big objects and PE images included.
    Coff,
    /// WebAssembly.
    Wasm,
}

/// What a file that is not itself a container holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// LLVM bitcode, raw or in its wrapper.
    Bitcode,
    /// A relocatable object, which may embed bitcode.
    Object(Format),
    /// An executable or a shared library, which may embed bitcode.
    Linked(Format),
    /// A short member of a Windows import library.
    Import,
    /// An object that holds GCC's intermediate language.
    GccLto,
    /// Code in a format that this crate cannot read, with the name of that format.
    Unsupported(&'static str),
    /// Data that means nothing to a linker, such as an rlib's metadata.
    Foreign,
}

impl Kind {
    /// Identifies a file. One with a known magic number and a damaged body counts as an object,
    /// so that reading it reports the damage instead of passing it over.
    pub fn of(data: &[u8]) -> Kind {
        if Bitcode::is_bitcode(data) {
            return Kind::Bitcode;
        }
        let format = match FileKind::parse(data) {
            Ok(FileKind::Elf32 | FileKind::Elf64) => Format::Elf,
            Ok(FileKind::MachO32 | FileKind::MachO64) => Format::MachO,
            Ok(FileKind::Coff | FileKind::CoffBig | FileKind::Pe32 | FileKind::Pe64) => {
                Format::Coff
            }
            Ok(FileKind::Wasm) => Format::Wasm,
            Ok(FileKind::CoffImport) => return Kind::Import,
            Ok(FileKind::Xcoff32 | FileKind::Xcoff64) => return Kind::Unsupported("XCOFF"),
            Ok(FileKind::Goff) => return Kind::Unsupported("GOFF"),
            _ if data.starts_with(&object::elf::ELFMAG) => Format::Elf,
            _ if data.starts_with(ANONYMOUS_COFF_MAGIC) => return Kind::Unsupported("MSVC /GL"),
            _ if data.starts_with(&object::archive::AIX_BIG_MAGIC) => {
                return Kind::Unsupported("AIX big archive");
            }
            _ => return Kind::Foreign,
        };
        match object::File::parse(data) {
            Ok(file) if is_linked(&file) => Kind::Linked(format),
            Ok(file) if holds_gcc_lto(&file) => Kind::GccLto,
            _ => Kind::Object(format),
        }
    }
}

fn is_linked(file: &object::File) -> bool {
    match file {
        object::File::Wasm(_) => file.section_by_name("linking").is_none(),
        _ => file.kind() != ObjectKind::Relocatable,
    }
}

fn holds_gcc_lto(file: &object::File) -> bool {
    file.sections().any(|section| {
        section.name_bytes().is_ok_and(|name| name.starts_with(b".gnu.lto_"))
            || section.segment_name_bytes() == Ok(Some(b"__GNU_LTO"))
    })
}
