//! The names, types and flags of sections.

use std::borrow::Cow;

use bitsmith_bitcode::Name;
use foldhash::HashMap;
use object::elf;
use object::write::elf::SectionHeader;

use super::add_string;
use crate::Result;
use crate::image::{Contents, Image, Section, SectionName, is_in_family};
use crate::module::{Context, plain_symbol};

pub const FIXED_NAMES: [&str; 5] =
    [".symtab", ".symtab_shndx", ".strtab", ".shstrtab", ".note.GNU-stack"];

const RELOCATIONS_PREFIX: &[u8] = b".rela";

/// Sections that tools read from the file, and that are not loaded.
const UNLOADED: [&str; 6] =
    [".llvmbc", ".llvmcmd", "__llvm_covmap", "__llvm_covfun", "__llvm_covdata", "__llvm_covnames"];

/// The table of section names, and offsets into it.
pub struct SectionNames {
    pub table: Vec<u8>,
    pub fixed: [u32; FIXED_NAMES.len()],
    pub group: u32,
    /// By section of the image.
    pub of_sections: Vec<NameOffsets>,
}

/// One string serves a section and, with its prefix, that section's relocations.
#[derive(Clone, Copy)]
pub struct NameOffsets {
    pub own: u32,
    pub of_relocations: u32,
}

impl SectionNames {
    pub fn collect(context: &Context<'_>, image: &Image) -> Result<Self> {
        let (mut table, mut fixed) = (vec![0], [0; FIXED_NAMES.len()]);
        for (offset, name) in fixed.iter_mut().zip(FIXED_NAMES) {
            *offset = add_string(&mut table, &[name.as_bytes()])?;
        }
        let group = add_string(&mut table, &[b".group"])?;

        let mut known = HashMap::default();
        let mut of_sections = Vec::with_capacity(image.sections.len());
        for section in &image.sections {
            let (contents, name) = (section.key.contents, section.key.name);
            let offset = match known.get(&(contents, name)) {
                Some(&offset) => offset,
                None => {
                    let standard = standard_name(contents);
                    let pieces: [&[u8]; 4] = match (name, explicit_name(context, section)) {
                        (_, Some(explicit)) => [RELOCATIONS_PREFIX, explicit, b"", b""],
                        (SectionName::After(global), _) => {
                            let owner = plain_symbol(&context.view[global]);
                            [RELOCATIONS_PREFIX, standard.as_bytes(), b".", owner]
                        }
                        _ => [RELOCATIONS_PREFIX, standard.as_bytes(), b"", b""],
                    };
                    *known.entry((contents, name)).or_insert(add_string(&mut table, &pieces)?)
                }
            };
            of_sections.push(NameOffsets {
                own: offset + RELOCATIONS_PREFIX.len() as u32,
                of_relocations: offset,
            });
        }
        Ok(Self { table, fixed, group, of_sections })
    }
}

fn explicit_name<'a>(context: &Context<'a>, section: &Section) -> Option<&'a Name> {
    let SectionName::Explicit(id) = section.key.name else { return None };
    context.view.header().sections.get(id)
}

fn standard_name(contents: Contents) -> Cow<'static, str> {
    Cow::Borrowed(match contents {
        Contents::Code => ".text",
        Contents::ReadOnly => ".rodata",
        Contents::RelocatedReadOnly => ".data.rel.ro",
        Contents::Writable => ".data",
        Contents::Zeroed => ".bss",
        Contents::ThreadLocal => ".tdata",
        Contents::ThreadLocalZeroed => ".tbss",
        Contents::Constructors { priority: u16::MAX } => ".init_array",
        Contents::Destructors { priority: u16::MAX } => ".fini_array",
        Contents::Constructors { priority } => return format!(".init_array.{priority}").into(),
        Contents::Destructors { priority } => return format!(".fini_array.{priority}").into(),
        Contents::UnwindTables => ".eh_frame",
        Contents::ExceptionTables => ".gcc_except_table",
        Contents::Debug(section) => section.name(),
    })
}

/// The header of a section, but for its offset.
pub fn header(context: &Context<'_>, section: &Section, sh_name: u32) -> SectionHeader {
    use Contents::*;
    let (none, writable) = (elf::SectionFlags(0), elf::SHF_ALLOC | elf::SHF_WRITE);
    let is_named =
        |family| explicit_name(context, section).is_some_and(|name| is_in_family(name, family));
    let (sh_type, mut sh_flags) = match section.key.contents {
        Zeroed => (elf::SHT_NOBITS, writable),
        ThreadLocalZeroed => (elf::SHT_NOBITS, writable | elf::SHF_TLS),
        _ if is_named(".init_array") => (elf::SHT_INIT_ARRAY, writable),
        _ if is_named(".fini_array") => (elf::SHT_FINI_ARRAY, writable),
        _ if is_named(".preinit_array") => (elf::SHT_PREINIT_ARRAY, writable),
        _ if UNLOADED.into_iter().any(is_named) => (elf::SHT_PROGBITS, none),
        ReadOnly if is_named(".note") => (elf::SHT_NOTE, elf::SHF_ALLOC),
        Code => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR),
        ReadOnly | UnwindTables | ExceptionTables => (elf::SHT_PROGBITS, elf::SHF_ALLOC),
        RelocatedReadOnly | Writable => (elf::SHT_PROGBITS, writable),
        ThreadLocal => (elf::SHT_PROGBITS, writable | elf::SHF_TLS),
        Constructors { .. } => (elf::SHT_INIT_ARRAY, writable),
        Destructors { .. } => (elf::SHT_FINI_ARRAY, writable),
        Debug(gimli::SectionId::DebugStr | gimli::SectionId::DebugLineStr) => {
            (elf::SHT_PROGBITS, elf::SHF_MERGE | elf::SHF_STRINGS)
        }
        Debug(_) => (elf::SHT_PROGBITS, none),
    };
    sh_flags |= if section.key.comdat.is_some() { elf::SHF_GROUP } else { none };
    sh_flags |= if section.key.is_retained { elf::SHF_GNU_RETAIN } else { none };
    SectionHeader {
        sh_name,
        sh_type,
        sh_flags,
        sh_size: section.size,
        sh_addralign: section.align,
        sh_entsize: (sh_flags & elf::SHF_STRINGS != none).into(),
        ..SectionHeader::default()
    }
}
