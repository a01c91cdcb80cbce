//! Bitcode inside native files.

use super::{Section, SectionId};
use crate::error::{Result, malformed, refused};
use crate::kind::{BITCODE_MAGIC, WRAPPER_MAGIC};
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
        let size =
            if rest.starts_with(WRAPPER_MAGIC) { wrapped_size(rest) } else { raw_size(rest) };
        let (file, after) =
            size.and_then(|size| rest.split_at_checked(size)).ok_or(section.len() - rest.len())?;
        files.push(file);
        rest = after;
    }
    Ok(files)
}

fn word(data: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*data.get(offset..)?.first_chunk()?) as usize)
}

fn wrapped_size(data: &[u8]) -> Option<usize> {
    const OFFSET_FIELD: usize = 8;
    const SIZE_FIELD: usize = 12;
    const HEADER_SIZE: usize = 20;
    const PADDED_TO: usize = 16;

    let end = word(data, OFFSET_FIELD)?.checked_add(word(data, SIZE_FIELD)?)?;
    let padding = data.get(end..)?.iter().take(end.next_multiple_of(PADDED_TO) - end);
    (end >= HEADER_SIZE).then(|| end + padding.take_while(|&&byte| byte == 0).count())
}

/// A raw file is its magic and a run of blocks, each a word of header, a count of words, and those.
fn raw_size(data: &[u8]) -> Option<usize> {
    // Neither padding nor a magic number begins with these two bits.
    const ABBREVIATION_MASK: u8 = 0b11;
    const ENTER_SUBBLOCK: u8 = 1;

    let mut end = data.starts_with(BITCODE_MAGIC).then_some(BITCODE_MAGIC.len())?;
    while data.get(end).is_some_and(|byte| byte & ABBREVIATION_MASK == ENTER_SUBBLOCK) {
        end = word(data, end + 4)?.checked_mul(4)?.checked_add(end + 8)?;
    }
    Some(end)
}
