//! Bitcode inside native files.

use super::{Section, SectionId};
use crate::error::{Result, malformed, refused};
use bitsmith_bitcode::Bitcode;
use bstr::ByteSlice;

/// A section set aside for bitcode.
#[derive(Clone, Debug)]
pub struct BitcodeSection<'a> {
    /// The handle for [`Edits::replace_bitcode`](super::Edits::replace_bitcode).
    pub id: SectionId,
    /// Why the bitcode is there.
    pub purpose: BitcodePurpose,
    /// Whole bitcode files: one from a compiler, many after linking, none in a marker. They point
    /// into [`Leaf::bytes`](crate::Leaf::bytes), so `Bytes::slice_ref` shares them without a copy.
    pub files: Vec<&'a [u8]>,
}

/// Why an object carries bitcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitcodePurpose {
    /// `.llvmbc` or `__LLVM,__bitcode`, from `-fembed-bitcode` or rustc.
    Embedded,
    /// `.llvm.lto`, from `-ffat-lto-objects`.
    FatLto,
}

impl BitcodeSection<'_> {
    /// Whether the section is only the placeholder that `-fembed-bitcode=marker` leaves.
    pub fn is_marker(&self) -> bool {
        self.files.is_empty()
    }
}

pub(super) fn purpose(section_name: &[u8]) -> Option<BitcodePurpose> {
    match section_name {
        b".llvmbc" | b"__LLVM,__bitcode" => Some(BitcodePurpose::Embedded),
        b".llvm.lto" => Some(BitcodePurpose::FatLto),
        _ => None,
    }
}

pub(super) fn is_command_line(section_name: &[u8]) -> bool {
    matches!(section_name, b".llvmcmd" | b"__LLVM,__cmdline")
}

pub(super) fn find<'a>(sections: &[Section<'_, 'a>]) -> Result<Vec<BitcodeSection<'a>>> {
    let mut found = Vec::new();
    for section in sections {
        if *section.name == *b"__LLVM,__bundle" && section.data.starts_with(b"xar!") {
            return Err(refused!("the bitcode is in a xar bundle, which is not supported"));
        }
        if let Some(purpose) = purpose(&section.name) {
            let files = split(section.data).map_err(|offset| {
                malformed!(
                    "section {} has no whole bitcode file at offset {offset}",
                    section.name.as_bstr()
                )
            })?;
            found.push(BitcodeSection { id: SectionId(section.index), purpose, files });
        }
    }
    Ok(found)
}

/// Undoes a linker's concatenation, or returns the offset of what is not bitcode.
fn split(section: &[u8]) -> Result<Vec<&[u8]>, usize> {
    let (mut files, mut rest) = (Vec::new(), section);
    while let Some(padding) = rest.iter().position(|&byte| byte != 0) {
        rest = &rest[padding..];
        let size = Bitcode::length_of_first(rest).ok_or(section.len() - rest.len())?;
        let (file, after) = rest.split_at(size);
        files.push(file);
        rest = after;
    }
    Ok(files)
}
