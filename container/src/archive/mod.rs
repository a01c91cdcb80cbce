//! `ar` archives in their GNU, BSD, Darwin, COFF and thin dialects.
//!
//! The writer is our own because `ar_archive_writer` cannot be told a member's symbols, and takes
//! names as text.

mod header;
mod index;
mod symbols;
mod write;

use crate::container::{Node, Opener, child_path};
use crate::error::{Cause, Error, OrMalformed, Result, malformed, refused};
use crate::names::NameBudget;
use bstr::ByteSlice;
use bytes::Bytes;
use header::Stamp;
use object::archive::{MAGIC, THIN_MAGIC};
use object::read::archive::{ArchiveFile, ArchiveKind, ArchiveMember};

pub(crate) struct Archive {
    path: String,
    original: Bytes,
    dialect: Dialect,
    /// The width of the index's offsets, if there is an index.
    index_width: Option<Width>,
    members: Vec<Member>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Gnu,
    Bsd,
    /// BSD with every member padded to eight bytes, which ld64 requires.
    Darwin,
    Coff,
}

impl Dialect {
    fn is_bsd_like(self) -> bool {
        matches!(self, Dialect::Bsd | Dialect::Darwin)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Width {
    Bits32,
    Bits64,
}

struct Member {
    name: Bytes,
    stamp: Stamp,
    /// Where the header was, which is how the old index refers to the member.
    original_offset: u64,
    content: Node,
}

impl Archive {
    pub fn recognizes(data: &[u8]) -> bool {
        data.starts_with(&MAGIC) || data.starts_with(&THIN_MAGIC)
    }

    pub fn is_thin(&self) -> bool {
        self.original.starts_with(&THIN_MAGIC)
    }

    pub fn original_index<'a>(&'a self) -> Result<Vec<crate::IndexEntry<'a>>> {
        let name_member = |(symbol, offset): (&'a [u8], u64)| match self
            .members
            .binary_search_by_key(&offset, |member| member.original_offset)
        {
            Ok(position) => Ok((symbol, &self.members[position].name[..])),
            Err(_) => Err(malformed!("the index puts `{}` in no member", symbol.as_bstr())),
        };
        self.index_entries().map(name_member).collect()
    }

    /// Each symbol of the input's index, with the offset of its member.
    fn index_entries(&self) -> impl Iterator<Item = (&[u8], u64)> {
        const CHECKED: &str = "the index was checked when the archive was opened";
        let symbols = ArchiveFile::parse(&*self.original).and_then(|file| file.symbols());
        symbols.expect(CHECKED).into_iter().flatten().map(|symbol| {
            let symbol = symbol.expect(CHECKED);
            (symbol.name(), symbol.offset().0)
        })
    }

    pub fn open(path: String, original: Bytes, opener: &mut Opener) -> Result<Archive, Error> {
        let here = |cause: Cause| cause.at(&path);
        let file = ArchiveFile::parse(&*original).or_malformed().map_err(here)?;
        // This also ends any cycle of thin archives that name each other.
        if file.is_thin() && opener.depth > 1 {
            return Err(here(refused!("a thin archive inside another container is not supported")));
        }
        // The path of each member repeats the name that this archive has in its container.
        let nested_path = if opener.depth > 1 { path.as_bytes() } else { b"" };
        let entries = read_entries(&file, &original, nested_path).map_err(here)?;
        let dialect = dialect(&file, &entries);
        let index_width = check_index(&file, &original).map_err(here)?;

        let mut members = Vec::with_capacity(entries.len());
        for entry in &entries {
            let path = child_path(&path, entry.name());
            let bytes = if file.is_thin() {
                (opener.load)(entry.name()).map_err(Cause::Io)
            } else {
                entry.data(&*original).or_malformed().map(|data| original.slice_ref(data))
            };
            let bytes = bytes.map_err(|cause| cause.at(&path))?;
            let name = original.slice_ref(entry.name());
            let header = entry.header().expect("only AIX archives have other headers");
            members.push(Member {
                stamp: Stamp::of(header),
                original_offset: (header.name.as_ptr().addr() - original.as_ptr().addr()) as u64,
                content: opener.open(path, name.clone(), bytes)?,
                name,
            });
        }
        Ok(Archive { path, original, dialect, index_width, members })
    }
}

fn read_entries<'a>(
    file: &ArchiveFile<'a>,
    data: &[u8],
    nested_path: &[u8],
) -> Result<Vec<ArchiveMember<'a>>> {
    let mut entries: Vec<ArchiveMember> = Vec::new();
    let mut names = NameBudget::of(data);
    for entry in file.members() {
        let entry = entry.map_err(|error| match entries.last() {
            Some(last) => malformed!("{error} after the member `{}`", last.name().as_bstr()),
            None => malformed!("{error} in the first member"),
        })?;
        names.admit(nested_path)?;
        names.admit(entry.name())?;
        entries.push(entry);
    }
    Ok(entries)
}

fn dialect(file: &ArchiveFile, entries: &[ArchiveMember]) -> Dialect {
    let has_bsd_name = |entry: &ArchiveMember| {
        entry.header().is_some_and(|h| h.name.starts_with(b"#1/") || !h.name.contains(&b'/'))
    };
    let is_bsd = match file.kind() {
        ArchiveKind::Coff => return Dialect::Coff,
        ArchiveKind::Bsd | ArchiveKind::Bsd64 => true,
        ArchiveKind::Unknown => entries.first().is_some_and(has_bsd_name),
        _ => false,
    };
    if !is_bsd || file.is_thin() {
        Dialect::Gnu
    } else if entries.iter().all(|entry| entry.size() % 8 == 0) {
        Dialect::Darwin
    } else {
        Dialect::Bsd
    }
}

/// Checks the index, if there is one, and gives the width of its offsets.
fn check_index(file: &ArchiveFile, data: &[u8]) -> Result<Option<Width>> {
    let Some(symbols) = file.symbols().or_malformed()? else { return Ok(None) };
    let mut names = NameBudget::of(data);
    for symbol in symbols {
        let symbol = symbol.or_malformed()?;
        let name = names.admit(symbol.name())?;
        // An archive cut between two members shows it only here.
        if symbol.offset().0 >= data.len() as u64 {
            return Err(malformed!("the member that defines `{}` is missing", name.as_bstr()));
        }
    }
    Ok(Some(match file.kind() {
        ArchiveKind::Gnu64 | ArchiveKind::Bsd64 => Width::Bits64,
        _ => Width::Bits32,
    }))
}
