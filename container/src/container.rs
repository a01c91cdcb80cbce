//! Any input as a flat list of leaves, and the tree that puts them back together.

use crate::archive::Archive;
use crate::error::{Cause, Error, malformed};
use crate::leaf::Leaf;
use crate::rope::Rope;
use crate::universal::Universal;
use bitsmith_bitcode::Name;
use bitsmith_bitcode::bitstream::Pieces;
use bitsmith_bitcode::limits::CONTAINER_DEPTH;
use bytes::Bytes;
use std::io::{self, Write};
use std::ops::Range;

/// A symbol, and the name of the member that defines it.
pub type IndexEntry<'a> = (&'a [u8], &'a [u8]);

/// An opened input file of any kind.
pub struct Container {
    path: String,
    root: Node,
    leaves: Vec<Leaf>,
}

/// The outermost layer of a [`Container`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContainerKind {
    /// No layer at all: the file is its own only leaf.
    Single,
    /// A GNU, BSD, Darwin or COFF archive.
    Archive,
    /// An archive that only names its members' files.
    ThinArchive,
    /// An archive with Rust metadata, which refers to symbols in ways that no edit can follow.
    Rlib,
    /// A Mach-O universal file.
    Universal,
}

/// How to write a [`Container`]. By default an unedited one is written byte for byte.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions {
    /// Reset the dates, owners and modes of archive members, as `objcopy -D` does.
    pub deterministic: bool,
    /// Index an archive afresh even if it is unedited or had no index, as `ranlib` does.
    pub rebuild_index: bool,
    /// What becomes of a thin archive.
    pub thin: ThinOutput,
}

/// What a thin archive is written as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ThinOutput {
    /// A regular archive if a member has changed, and a thin one otherwise.
    #[default]
    RegularIfEdited,
    /// A regular archive, which works from any directory.
    Regular,
    /// A thin archive. The caller must store every [changed](Leaf::is_changed) leaf in the file
    /// that it [names](Leaf::name).
    Thin,
}

impl Container {
    /// Opens a file, which messages will call `name`. Thin archives need [`Container::open_with`].
    pub fn open(name: &str, bytes: Bytes) -> Result<Container, Error> {
        let no_files =
            |_: &[u8]| Err(io::Error::other("a thin archive's members are out of reach"));
        Container::open_with(name, bytes, no_files)
    }

    /// Opens a file, calling `load` for each member if it is a thin archive. The path that `load`
    /// receives is absolute or relative to the archive's directory.
    pub fn open_with(
        name: &str,
        bytes: Bytes,
        mut load: impl FnMut(&[u8]) -> io::Result<Bytes>,
    ) -> Result<Container, Error> {
        let mut opener = Opener { load: &mut load, leaves: Vec::new(), depth: 0 };
        let root = opener.open(name.to_owned(), name.to_owned().into(), bytes)?;
        Ok(Container { path: name.to_owned(), root, leaves: opener.leaves })
    }

    /// The outermost layer.
    pub fn kind(&self) -> ContainerKind {
        match &self.root {
            Node::Leaf(_) => ContainerKind::Single,
            Node::Archive(archive) if archive.is_thin() => ContainerKind::ThinArchive,
            Node::Archive(_) if self.leaves.iter().any(Leaf::is_rust_metadata) => {
                ContainerKind::Rlib
            }
            Node::Archive(_) => ContainerKind::Archive,
            Node::Universal(_) => ContainerKind::Universal,
        }
    }

    /// Every leaf, in file order.
    pub fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    /// Every leaf, in file order, for editing.
    pub fn leaves_mut(&mut self) -> &mut [Leaf] {
        &mut self.leaves
    }

    /// The leaves that are linked together: all of them, or one group for each architecture of a
    /// universal file. Each range indexes [`Container::leaves`].
    pub fn link_units(&self) -> Vec<Range<usize>> {
        match &self.root {
            Node::Universal(universal) => universal.leaf_ranges().collect(),
            _ => std::iter::once(0..self.leaves.len()).collect(),
        }
    }

    /// Writes the container with its current leaves. `out` needs no buffering, and receives
    /// nothing unless the whole output could be laid out.
    pub fn write(&self, out: impl Write, options: &WriteOptions) -> Result<(), Error> {
        self.render(options)?.write_to(out).map_err(|error| Cause::Io(error).at(&self.path))
    }

    /// Lays the container out with its current leaves, none of which is copied.
    pub fn render(&self, options: &WriteOptions) -> Result<Pieces, Error> {
        Ok(self.root.render(&self.leaves, options)?.rope.into_pieces())
    }

    /// An archive's index as it was read: each symbol, and the name of the member that defines it.
    pub fn index(&self) -> Result<Vec<IndexEntry<'_>>, Error> {
        match &self.root {
            Node::Archive(archive) => {
                archive.original_index().map_err(|cause| cause.at(&self.path))
            }
            _ => Ok(Vec::new()),
        }
    }
}

pub(crate) enum Node {
    /// An index into the container's leaves.
    Leaf(usize),
    Archive(Box<Archive>),
    Universal(Box<Universal>),
}

/// The bytes that a node stands for now.
pub(crate) struct Rendered {
    pub rope: Rope,
    pub changed: bool,
}

impl Rendered {
    pub fn unchanged(original: &Bytes) -> Rendered {
        Rendered { rope: original.clone().into(), changed: false }
    }
}

impl Node {
    pub fn render(&self, leaves: &[Leaf], options: &WriteOptions) -> Result<Rendered, Error> {
        match self {
            Node::Leaf(index) => {
                let leaf = &leaves[*index];
                Ok(Rendered { rope: leaf.bytes().clone().into(), changed: leaf.is_changed() })
            }
            Node::Archive(archive) => archive.render(leaves, options),
            Node::Universal(universal) => universal.render(leaves, options),
        }
    }
}

/// Descends through nested containers, collecting their leaves.
pub(crate) struct Opener<'a> {
    pub load: &'a mut dyn FnMut(&[u8]) -> io::Result<Bytes>,
    pub leaves: Vec<Leaf>,
    pub depth: usize,
}

pub(crate) fn child_path(parent: &str, name: &[u8]) -> String {
    format!("{parent}({})", Name::escape(name))
}

impl Opener<'_> {
    pub fn open(&mut self, path: String, name: Bytes, bytes: Bytes) -> Result<Node, Error> {
        if self.depth > CONTAINER_DEPTH.most {
            let most = CONTAINER_DEPTH.most;
            return Err(malformed!("containers nest more than {most} deep").at(&path));
        }
        self.depth += 1;
        let node = if Archive::recognizes(&bytes) {
            Node::Archive(Box::new(Archive::open(path, bytes, self)?))
        } else if Universal::recognizes(&bytes) {
            Node::Universal(Box::new(Universal::open(path, bytes, self)?))
        } else {
            self.leaves.push(Leaf::new(path, name, bytes));
            Node::Leaf(self.leaves.len() - 1)
        };
        self.depth -= 1;
        Ok(node)
    }
}
