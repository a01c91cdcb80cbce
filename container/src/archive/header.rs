//! The header before each member, and the ways in which it spells a name.

use super::Dialect;
use crate::error::{Result, refused};
use crate::rope::Rope;
use bstr::ByteSlice;
use foldhash::HashMap;
use object::archive::{Header, TERMINATOR};

/// A member's date, owner and mode, kept as text so that odd values survive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    date: [u8; 12],
    uid: [u8; 6],
    gid: [u8; 6],
    mode: [u8; 8],
}

impl Stamp {
    pub const INDEX: Stamp =
        Stamp { date: *b"0           ", uid: *b"0     ", gid: *b"0     ", mode: *b"0       " };
    const BLANK: Stamp =
        Stamp { date: [b' '; 12], uid: [b' '; 6], gid: [b' '; 6], mode: [b' '; 8] };

    pub fn of(header: &Header) -> Stamp {
        Stamp { date: header.date, uid: header.uid, gid: header.gid, mode: header.mode }
    }

    pub fn deterministic(date: u32) -> Stamp {
        let date = field(date.to_string().as_bytes()).expect("32 bits take ten digits at most");
        Stamp { date, mode: *b"644     ", ..Stamp::INDEX }
    }
}

fn field<const N: usize>(text: &[u8]) -> Result<[u8; N]> {
    let mut field = [b' '; N];
    let too_long = || refused!("`{}` does not fit in an archive member's header", text.as_bstr());
    field.get_mut(..text.len()).ok_or_else(too_long)?.copy_from_slice(text);
    Ok(field)
}

/// Refuses a name that holds a byte at which a reader would end it.
fn check_name(name: &[u8], terminators: &[u8]) -> Result<()> {
    match name.find_byteset(terminators) {
        Some(_) => Err(refused!("{:?} cannot be the name of a member", name.as_bstr())),
        None => Ok(()),
    }
}

/// A header whose name field is `name` as it stands.
pub(super) fn plain(name: &[u8], stamp: Stamp, size: u64) -> Result<Vec<u8>> {
    let Stamp { date, uid, gid, mode } = stamp;
    let (name, size) = (field(name)?, field(size.to_string().as_bytes())?);
    Ok(object::bytes_of(&Header { name, date, uid, gid, mode, size, terminator: TERMINATOR })
        .to_vec())
}

/// A header at `offset` followed by its name, padded so that the contents are aligned to eight.
pub(super) fn bsd(name: &[u8], stamp: Stamp, size: u64, offset: u64) -> Result<Vec<u8>> {
    check_name(name, b"\0")?;
    let name_offset = offset + size_of::<Header>() as u64;
    let name_size = (name_offset + name.len() as u64).next_multiple_of(8) - name_offset;
    let mut header = plain(format!("#1/{name_size}").as_bytes(), stamp, name_size + size)?;
    header.extend(name);
    header.resize(size_of::<Header>() + name_size as usize, 0);
    Ok(header)
}

/// The `//` member of GNU and COFF archives, for names that do not fit in a header.
pub(super) struct LongNames<'a> {
    terminator: &'static [u8],
    holds_every_name: bool,
    table: Vec<u8>,
    offsets: HashMap<&'a [u8], usize>,
}

impl<'a> LongNames<'a> {
    const LONGEST_INLINE_NAME: usize = 15;

    pub fn new(dialect: Dialect, thin: bool) -> Self {
        let terminator: &[u8] = if dialect == Dialect::Coff { b"\0" } else { b"/\n" };
        LongNames {
            terminator,
            holds_every_name: thin,
            table: Vec::new(),
            offsets: HashMap::default(),
        }
    }

    /// The name field for a member called `name`.
    pub fn field(&mut self, name: &'a [u8]) -> Result<Vec<u8>> {
        let fits = (1..=Self::LONGEST_INLINE_NAME).contains(&name.len()) && !name.contains(&b'/');
        if fits && !self.holds_every_name {
            return Ok([name, b"/"].concat());
        }
        check_name(name, b"\0\n")?;
        let offset = self.offsets.entry(name).or_insert_with(|| {
            let offset = self.table.len();
            self.table.extend([name, self.terminator].concat());
            offset
        });
        Ok(format!("/{offset}").into_bytes())
    }

    /// The whole member, or nothing if every name fitted.
    pub fn into_member(mut self) -> Result<Vec<u8>> {
        if self.table.is_empty() {
            return Ok(Vec::new());
        }
        self.table.resize(self.table.len().next_multiple_of(2), b'\n');
        Ok([plain(b"//", Stamp::BLANK, self.table.len() as u64)?, self.table].concat())
    }
}

/// Appends a member of the index, padding its contents with zeros.
pub(super) fn push_index_member(
    out: &mut Rope,
    dialect: Dialect,
    name: &str,
    mut body: Vec<u8>,
) -> Result<()> {
    let is_bsd = dialect.is_bsd_like();
    body.resize(body.len().next_multiple_of(if is_bsd { 8 } else { 2 }), 0);
    let (name, size) = (name.as_bytes(), body.len() as u64);
    out.push(if is_bsd {
        bsd(name, Stamp::INDEX, size, out.len())?
    } else {
        plain(name, Stamp::INDEX, size)?
    });
    out.push(body);
    Ok(())
}
