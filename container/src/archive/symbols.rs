//! Finding out which symbols the index should list for each member.

use super::index::EC_INDEX_NAME;
use super::{Archive, Dialect, Member};
use crate::container::Node;
use crate::error::{Error, Result, refused};
use crate::{Kind, Leaf, WindowsMachine};
use bstr::ByteSlice;
use foldhash::HashMap;
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::OnceLock;

#[derive(Default)]
pub(super) struct MemberSymbols<'a> {
    pub names: Vec<Cow<'a, [u8]>>,
    /// Unknown for names inherited from the old index, which stay in the main one.
    pub machine: Option<WindowsMachine>,
}

/// The names in the input's index, by the offset of their member.
type OldIndex<'a> = HashMap<u64, Vec<Cow<'a, [u8]>>>;

impl Archive {
    pub(super) fn member_symbols<'a>(
        &'a self,
        leaves: &'a [Leaf],
    ) -> Result<Vec<MemberSymbols<'a>>, Error> {
        let old_index = OnceLock::new();
        let read = |member: &Member| {
            // Linkers do not look inside nested containers.
            let Node::Leaf(index) = member.content else { return Ok(MemberSymbols::default()) };
            if let Some(symbols) = leaf_symbols(&leaves[index])? {
                return Ok(symbols);
            }
            let old_index = old_index.get_or_init(|| self.old_index());
            let names = old_index.get(&member.original_offset).cloned().unwrap_or_default();
            if names.is_empty() && leaves[index].kind() == Kind::Bitcode && !self.lists_everything()
            {
                return Err(missing_symbols(&leaves[index]));
            }
            Ok(MemberSymbols { names, machine: None })
        };
        // Collected in two steps so that the first failure in file order is the one reported.
        let results: Vec<_> = self.members.par_iter().map(read).collect();
        results.into_iter().collect()
    }

    fn old_index(&self) -> OldIndex<'_> {
        let mut index = OldIndex::default();
        for (symbol, offset) in self.index_entries() {
            index.entry(offset).or_default().push(symbol.into());
        }
        index
    }

    /// Whether a member that the old index omits defines nothing.
    fn lists_everything(&self) -> bool {
        let first_member = self.members.first().map_or(0, |member| member.original_offset as usize);
        let has_ec_index = self.dialect == Dialect::Coff
            && self.original[..first_member].contains_str(EC_INDEX_NAME);
        self.index_width.is_some() && !has_ec_index
    }
}

/// The symbols of a leaf, or `None` for an untouched one that we cannot read.
fn leaf_symbols(leaf: &Leaf) -> Result<Option<MemberSymbols<'_>>, Error> {
    if let Some(supplied) = &leaf.index_symbols {
        let names = supplied.names.iter().map(Cow::from).collect();
        return Ok(Some(MemberSymbols { names, machine: Some(supplied.machine) }));
    }
    match leaf.kind() {
        // As in llvm-ar, an object that embeds bitcode is indexed by its native symbols.
        Kind::Object(_) | Kind::Linked(_) | Kind::Import => {
            let object = leaf.object()?;
            let symbols = object.symbols()?.into_iter();
            let names =
                symbols.filter(|symbol| symbol.is_indexed).map(|symbol| symbol.name).collect();
            Ok(Some(MemberSymbols { names, machine: Some(object.windows_machine()) }))
        }
        Kind::Foreign => Ok(Some(MemberSymbols::default())),
        _ if leaf.is_changed() => Err(missing_symbols(leaf)),
        _ => Ok(None),
    }
}

fn missing_symbols(leaf: &Leaf) -> Error {
    refused!("cannot index this member, because its symbols were not supplied").at(leaf.path())
}
