//! An input, from opening it to writing or compiling it.

mod check;
mod compile;
mod member;
mod rewrite;
mod run;
mod strip;
mod symbols;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use compile::{Compiled, Progress};
pub use member::Member;
use rayon::prelude::*;

use crate::bitcode::bitstream::Pieces;
use crate::bitcode::{Bitcode, BodyEdits, Module};
use crate::container::{Container, ContainerKind, Kind, Leaf, ThinOutput, WriteOptions};
use crate::error::{InFile, in_order};
use crate::{Cause, Result, Source};

/// An opened input: bitcode, an object that may embed some, or an archive or universal file of
/// them.
pub struct Document {
    source: Source,
    container: Container,
    /// One for each of the container's leaves.
    members: Vec<Member>,
    /// Whether [`Self::rewrite`] has made edits that only its own output holds.
    is_spent: bool,
    /// How an archive is to be written.
    pub options: WriteOptions,
}

/// A file in memory, ready for [`write_file`](crate::write_file).
#[derive(Debug, Clone, Default)]
pub struct Output {
    /// Its contents.
    pub bytes: Pieces,
    /// With [`ThinOutput::Thin`], the members' own files that must be written too.
    pub member_files: Vec<(PathBuf, Pieces)>,
    /// What the user should hear about. Each starts with the file that it concerns.
    pub warnings: Vec<String>,
    /// The modules that were compiled for it.
    pub compiled: Vec<Compiled>,
}

impl Document {
    /// Opens a file, or for `-` standard input. For text, see [`Source::assembled`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(Source::read(path)?)
    }

    /// Opens bytes that have been read.
    pub fn parse(source: Source) -> Result<Self> {
        let container = source.container()?;
        let members = in_order(container.leaves().par_iter().map(Member::open))?;
        Ok(Self { source, container, members, is_spent: false, options: WriteOptions::default() })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// Its size as it was read.
    pub fn size(&self) -> usize {
        self.source.bytes.len()
    }

    /// Its outermost layer.
    pub fn kind(&self) -> ContainerKind {
        self.container.kind()
    }

    /// Its files, in order.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// Its files, for editing their bitcode directly.
    pub fn members_mut(&mut self) -> &mut [Member] {
        &mut self.members
    }

    /// Every module, embedded or not.
    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.members.iter().flat_map(Member::bitcode).flat_map(Bitcode::modules)
    }

    /// Every module, for editing. Edits made this way do not reach any machine code.
    pub fn modules_mut(&mut self) -> impl Iterator<Item = &mut Module> {
        self.members.iter_mut().flat_map(Member::modules_mut)
    }

    /// Fails for a lone object without bitcode, which was surely given by mistake.
    pub fn require_bitcode(&self) -> Result<()> {
        match (self.kind(), &self.members[..]) {
            (ContainerKind::Single, [only]) if only.bitcode.is_empty() => {
                only.refuse("not LLVM bitcode, but a native file that embeds none")
            }
            _ => Ok(()),
        }
    }

    /// Writes it as the same kind of file, each module in the version that it was read in.
    pub fn write(&mut self) -> Result<Output> {
        self.write_with(&BodyEdits::new())
    }

    fn require_unspent(&self) -> Result<()> {
        match self.is_spent {
            true => Err(Cause::Refused("it cannot be used again after `rewrite`".to_owned()))
                .in_file(self.name()),
            false => Ok(()),
        }
    }

    /// The only member, if the whole input is one file of bitcode.
    fn lone_bitcode(&mut self) -> Option<&mut Member> {
        match (self.container.kind(), &mut self.members[..]) {
            (ContainerKind::Single, [only @ Member { kind: Kind::Bitcode, .. }]) => Some(only),
            _ => None,
        }
    }

    /// Only lone bitcode can have `edits`.
    fn write_with(&mut self, edits: &BodyEdits) -> Result<Output> {
        self.require_unspent()?;
        self.is_spent = edits.iter().any(Option::is_some);
        let mut output = Output::default();
        // It is handed over in pieces, most of which are still views of the input.
        if let Some(only) = self.lone_bitcode() {
            output.bytes = only.write_bitcode(edits, &mut output.warnings)?.remove(0);
            return Ok(output);
        }
        output.warnings = self.for_each_member(|_, member, leaf| member.store(leaf))?.concat();
        self.assemble(output)
    }

    /// Puts the container together from its leaves as they are now.
    fn assemble(&mut self, mut output: Output) -> Result<Output> {
        let mut options = self.options;
        let changed = || self.container.leaves().iter().filter(|leaf| leaf.is_changed());
        let is_changed = changed().next().is_some();
        match (self.kind(), options.thin) {
            (ContainerKind::ThinArchive, ThinOutput::Thin) => {
                let file = |leaf: &Leaf| {
                    (self.source.member_path(leaf.name()), leaf.bytes().clone().into())
                };
                output.member_files = changed().map(file).collect();
            }
            (ContainerKind::ThinArchive, ThinOutput::RegularIfEdited) if is_changed => {
                output.warnings.push(format!(
                    "{}: the output is a regular archive, since the thin archive's members were \
                     not to be overwritten; allow that with --overwrite-members",
                    self.name()
                ));
            }
            _ => {}
        }
        if self.kind() != ContainerKind::Single {
            options.rebuild_index |= is_changed || !self.index_covers_bitcode()?;
            self.for_each_member(|_, member, leaf| member.index(leaf))?;
        }
        output.bytes = self.container.render(&options)?;
        Ok(output)
    }

    /// An archiver leaves out of the index whatever bitcode it cannot read.
    fn index_covers_bitcode(&self) -> Result<bool> {
        if self.kind() == ContainerKind::Universal {
            return Ok(true);
        }
        let Ok(index) = self.container.index() else { return Ok(false) };
        let listed: HashSet<_> = index.into_iter().map(|(symbol, _)| symbol).collect();
        for member in self.members.iter().filter(|member| member.kind == Kind::Bitcode) {
            if !member.exports()?.iter().all(|symbol| listed.contains(&symbol[..])) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Works on every member in parallel, given its index and its file.
    fn for_each_member<R: Send>(
        &mut self,
        work: impl Fn(usize, &mut Member, &mut Leaf) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let pairs = self.members.par_iter_mut().zip(self.container.leaves_mut()).enumerate();
        in_order(pairs.map(|(index, (member, leaf))| work(index, member, leaf)))
    }
}
