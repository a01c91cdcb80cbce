//! The bitcode in one file of an input.

use std::sync::Arc;

use crate::bitcode::bitstream::Pieces;
use crate::bitcode::target::Triple;
use crate::bitcode::{Bitcode, BodyEdits, Module};
use crate::container::{Edits, IndexSymbols, Kind, Leaf, WindowsMachine};
use crate::error::InFile;
use crate::source::bitcode_in;
use crate::{Cause, Result};

/// One file of an input: a member of an archive, a slice of a universal file, or the input itself.
#[derive(Debug, Clone)]
pub struct Member {
    pub(super) path: Arc<str>,
    pub(super) kind: Kind,
    pub(super) bitcode: Vec<Bitcode>,
    /// The pass after which its embedded bitcode no longer does what its machine code does.
    pub(super) outdated_by: Option<String>,
}

impl Member {
    pub(super) fn open(leaf: &Leaf) -> Result<Self> {
        let files = bitcode_in(leaf)?.into_iter().map(Bitcode::parse);
        let bitcode = files.collect::<Result<_, _>>().in_file(leaf.path())?;
        Ok(Self { path: leaf.path().into(), kind: leaf.kind(), bitcode, outdated_by: None })
    }

    /// What messages call it, such as `lib.a(member.o)`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What kind of file it is.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The file itself if it is bitcode, or else the bitcode that it embeds.
    pub fn bitcode(&self) -> &[Bitcode] {
        &self.bitcode
    }

    /// Its bitcode, for editing. Edits made this way do not reach any machine code beside it.
    pub fn bitcode_mut(&mut self) -> &mut [Bitcode] {
        &mut self.bitcode
    }

    /// Whether it holds machine code.
    pub fn is_native(&self) -> bool {
        matches!(self.kind, Kind::Object(_) | Kind::Linked(_))
    }

    pub(super) fn modules_mut(&mut self) -> impl Iterator<Item = &mut Module> {
        self.bitcode.iter_mut().flat_map(Bitcode::modules_mut)
    }

    pub(super) fn refuse<T>(&self, reason: impl Into<String>) -> Result<T> {
        Err(Cause::Refused(reason.into())).in_file(&self.path)
    }

    /// Fails if its machine code lacks a change that a pass has made to its bitcode.
    pub(super) fn require_up_to_date(&self) -> Result<()> {
        let Some(pass) = &self.outdated_by else { return Ok(()) };
        self.refuse(format!(
            "`{pass}` changes the embedded bitcode but cannot reach the machine code beside it; \
             compile the result with `bitsmith emit`, or take the bitcode out with \
             `bitsmith extract`"
        ))
    }

    /// Writes each of its bitcode files, and adds what the user should hear about.
    pub(super) fn write_bitcode(
        &mut self,
        edits: &BodyEdits,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Pieces>> {
        self.require_up_to_date()?;
        let write = |file: &mut Bitcode| {
            let written = file.write_with(edits).in_file(&self.path)?;
            warnings
                .extend(written.warnings.iter().map(|warning| format!("{}: {warning}", self.path)));
            Ok(written.bytes)
        };
        self.bitcode.iter_mut().map(write).collect()
    }

    /// Puts its edited bitcode back into its file, and gives what the user should hear about.
    pub(super) fn store(&mut self, leaf: &mut Leaf) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        if !self.bitcode.iter().any(Bitcode::is_edited) {
            return Ok(warnings);
        }
        let mut files = self.write_bitcode(&BodyEdits::new(), &mut warnings)?.into_iter();
        let mut join =
            |count: usize| files.by_ref().take(count).flatten().collect::<Pieces>().into_bytes();
        if self.kind == Kind::Bitcode {
            leaf.replace(join(1));
        } else {
            let sections = leaf
                .object()?
                .bitcode_sections()?
                .into_iter()
                .filter(|section| !section.is_marker());
            let replace_bitcode =
                sections.map(|section| (section.id, join(section.files.len()))).collect();
            leaf.edit(&Edits { replace_bitcode, ..Edits::default() })?;
        }
        Ok(warnings)
    }

    /// The symbols that its bitcode defines for other members.
    pub(super) fn exports(&self) -> Result<Vec<Vec<u8>>> {
        let mut names = Vec::new();
        for module in self.bitcode.iter().flat_map(Bitcode::modules) {
            let symbols = module.symbols().in_file(&self.path)?;
            let exports = symbols.iter().filter(|symbol| symbol.is_exported());
            names.extend(exports.map(|symbol| symbol.name.to_vec()));
        }
        Ok(names)
    }

    /// Tells the archive what its index is to list for a bitcode member.
    pub(super) fn index(&self, leaf: &mut Leaf) -> Result<()> {
        let (Kind::Bitcode, [file]) = (leaf.kind(), &self.bitcode[..]) else { return Ok(()) };
        let machine = match Triple(&file.modules()[0].header().triple) {
            triple if triple.has_architecture(&["arm64ec"]) => WindowsMachine::Arm64Ec,
            triple if triple.has_architecture(&["aarch64", "arm64"]) => WindowsMachine::Arm64,
            _ => WindowsMachine::Other,
        };
        leaf.set_index_symbols(IndexSymbols { names: self.exports()?, machine });
        Ok(())
    }
}
