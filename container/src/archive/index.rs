//! Encoding the index that tells a linker which member defines which symbol.

use super::header::push_index_member;
use super::symbols::MemberSymbols;
use super::{Dialect, Width};
use crate::WindowsMachine;
use crate::error::{Result, refused};
use crate::rope::Rope;
use bytes::BufMut;
use std::collections::BTreeMap;

pub(super) const EC_INDEX_NAME: &str = "/<ECSYMBOLS>/";

/// Names in sorted order, each with the position of the first member that defines it.
type SortedNames<'a> = BTreeMap<&'a [u8], usize>;

pub(super) struct Index<'a> {
    dialect: Dialect,
    /// Names in member order, each with the position of its member.
    entries: Vec<(&'a [u8], usize)>,
    /// COFF's second linker member.
    sorted: SortedNames<'a>,
    /// COFF's index of emulation-compatible code.
    sorted_ec: SortedNames<'a>,
}

impl<'a> Index<'a> {
    pub fn new(dialect: Dialect, members: &'a [MemberSymbols]) -> Self {
        let is_ec =
            |member: &MemberSymbols| member.machine.is_some_and(|m| m != WindowsMachine::Arm64);
        let is_arm64 =
            |member: &MemberSymbols| member.machine.is_some_and(|m| m != WindowsMachine::Other);
        let splits_ec = members.iter().any(is_ec) && members.iter().any(is_arm64);

        let mut index = Index {
            dialect,
            entries: Vec::new(),
            sorted: BTreeMap::new(),
            sorted_ec: BTreeMap::new(),
        };
        for (position, member) in members.iter().enumerate() {
            for name in member.names.iter().map(|name| &**name) {
                if dialect != Dialect::Coff {
                    index.entries.push((name, position));
                } else if splits_ec && is_ec(member) {
                    index.sorted_ec.entry(name).or_insert(position);
                } else if !index.sorted.contains_key(name) {
                    index.sorted.insert(name, position);
                    index.entries.push((name, position));
                    if splits_ec && is_import_descriptor(name) {
                        index.sorted_ec.insert(name, position);
                    }
                }
            }
        }
        index
    }

    /// Appends the members that precede the long names. Their size does not depend on `offsets`.
    pub fn push_main(&self, out: &mut Rope, width: Width, offsets: &[u64]) -> Result<()> {
        let (name, body) = match (self.dialect.is_bsd_like(), width) {
            (true, Width::Bits32) => ("__.SYMDEF", self.bsd_body(4, offsets)),
            (true, Width::Bits64) => ("__.SYMDEF_64", self.bsd_body(8, offsets)),
            (false, Width::Bits32) => ("/", self.gnu_body(4, offsets)),
            (false, Width::Bits64) => ("/SYM64/", self.gnu_body(8, offsets)),
        };
        push_index_member(out, self.dialect, name, body)?;
        if self.dialect == Dialect::Coff {
            let mut body = Vec::new();
            body.put_u32_le(offsets.len() as u32);
            offsets.iter().for_each(|&offset| body.put_u32_le(offset as u32));
            put_sorted(&mut body, &self.sorted)?;
            push_index_member(out, self.dialect, "/", body)?;
        }
        Ok(())
    }

    /// Appends the member that follows the long names, if there is one.
    pub fn push_ec(&self, out: &mut Rope) -> Result<()> {
        if self.sorted_ec.is_empty() {
            return Ok(());
        }
        let mut body = Vec::new();
        put_sorted(&mut body, &self.sorted_ec)?;
        push_index_member(out, self.dialect, EC_INDEX_NAME, body)
    }

    fn gnu_body(&self, word: usize, offsets: &[u64]) -> Vec<u8> {
        let mut body = Vec::new();
        body.put_uint(self.entries.len() as u64, word);
        self.entries.iter().for_each(|&(_, member)| body.put_uint(offsets[member], word));
        self.entries.iter().for_each(|(name, _)| put_name(&mut body, name));
        body
    }

    fn bsd_body(&self, word: usize, offsets: &[u64]) -> Vec<u8> {
        let (mut body, mut names) = (Vec::new(), Vec::new());
        body.put_uint_le((self.entries.len() * 2 * word) as u64, word);
        for &(name, member) in &self.entries {
            body.put_uint_le(names.len() as u64, word);
            body.put_uint_le(offsets[member], word);
            put_name(&mut names, name);
        }
        body.put_uint_le(names.len() as u64, word);
        body.extend(names);
        body
    }
}

fn put_name(out: &mut Vec<u8>, name: &[u8]) {
    out.extend(name);
    out.push(0);
}

fn put_sorted(out: &mut Vec<u8>, names: &SortedNames) -> Result<()> {
    out.put_u32_le(names.len() as u32);
    for position in names.values() {
        let number = u16::try_from(position + 1);
        out.put_u16_le(number.map_err(|_| refused!("too many members for a COFF archive"))?);
    }
    names.keys().for_each(|name| put_name(out, name));
    Ok(())
}

/// An import library's descriptors are native objects that both worlds need.
fn is_import_descriptor(name: &[u8]) -> bool {
    name.starts_with(b"__IMPORT_DESCRIPTOR_")
        || name == b"__NULL_IMPORT_DESCRIPTOR"
        || (name.starts_with(b"\x7F") && name.ends_with(b"_NULL_THUNK_DATA"))
}
