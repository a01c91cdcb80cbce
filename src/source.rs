//! The bytes of an input.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::bitcode::{Bitcode, Bytes};
use crate::container::{Container, ContainerKind, Kind, Leaf};
use crate::emit::LlvmEngine;
use crate::error::InFile;
use crate::{Cause, Result, files};

/// How much of a file is looked at to tell text from anything else.
const TEXT_SAMPLE: usize = 4096;

/// The bytes of an input, and what messages call it.
#[derive(Debug, Clone)]
pub struct Source {
    /// What messages call it.
    pub name: String,
    /// Its contents.
    pub bytes: Bytes,
    /// Where the members of a thin archive are looked for.
    pub folder: PathBuf,
}

impl Source {
    /// Reads a file, or for `-` standard input.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = files::display(path, "standard input");
        let folder = path.parent().map(Path::to_owned).unwrap_or_default();
        Ok(Self { bytes: files::read(path).in_file(&name)?, name, folder })
    }

    /// Turns LLVM's textual form into bitcode, unverified. Anything else stays as it is.
    pub fn assembled(self, engine: &LlvmEngine) -> Result<Self> {
        let sample = &self.bytes[..self.bytes.len().min(TEXT_SAMPLE)];
        if sample.is_empty()
            || sample.contains(&0)
            || Bitcode::is_bitcode(sample)
            || sample.starts_with(b"!<")
        {
            return Ok(self);
        }
        let bytes = engine.assemble(&self.bytes).map_err(Cause::Text).in_file(&self.name)?;
        Ok(Self { bytes: bytes.into(), ..self })
    }

    /// Opens it as a list of files, none of which is read yet.
    pub fn container(&self) -> Result<Container> {
        let load = |member: &[u8]| files::read_regular(&self.member_path(member));
        let container = Container::open_with(&self.name, self.bytes.clone(), load)?;
        if container.kind() == ContainerKind::Single
            && container.leaves()[0].kind() == Kind::Foreign
        {
            // The bitcode reader knows best what to say of it.
            Bitcode::parse(self.bytes.clone()).in_file(&self.name)?;
        }
        Ok(container)
    }

    /// The file of a thin archive's member.
    pub(crate) fn member_path(&self, member: &[u8]) -> PathBuf {
        self.folder.join(OsStr::from_bytes(member))
    }
}

/// A file itself if it is bitcode, or else the bitcode files that it embeds.
pub(crate) fn bitcode_in(leaf: &Leaf) -> Result<Vec<Bytes>> {
    Ok(match leaf.kind() {
        Kind::Bitcode => vec![leaf.bytes().clone()],
        Kind::Foreign | Kind::Import => Vec::new(),
        _ => {
            let sections = leaf.object()?.bitcode_sections()?;
            let files = sections.iter().flat_map(|section| &section.files);
            files.map(|file| leaf.bytes().slice_ref(file)).collect()
        }
    })
}
