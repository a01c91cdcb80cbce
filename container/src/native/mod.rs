//! Native files: their symbols, their embedded bitcode, and edits to both.
//!
//! [`plan`] turns the caller's [`Edits`] into decisions by index. Each format's [`Backend`] then
//! applies them to its own model of the file, in which untouched contents stay borrowed bytes.
//! The models sit on the `object` crate's readers and encoders rather than on its builders, which
//! decode every relocation and reject sections and load commands that compilers commonly emit.

mod coff;
mod edits;
mod elf;
mod embedded;
mod encoding;
mod index_table;
mod macho;
mod plan;
mod renumbering;
mod strings;
mod symbol;
mod wasm;

pub use edits::{Edits, Strip, SymbolEdit};
pub use embedded::{BitcodePurpose, BitcodeSection};
pub use symbol::{Binding, Comdat, Definition, Symbol, Visibility};

use crate::error::{Error, Result, malformed, refused};
use crate::{Format, Kind, WindowsMachine};
use plan::{Plan, Replacements};
use std::borrow::Cow;

/// A parsed native file, from [`Leaf::object`](crate::Leaf::object).
pub struct Object<'a> {
    path: &'a str,
    kind: Kind,
    file: Box<dyn Backend<'a> + 'a>,
}

/// Identifies a section within one [`Object`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SectionId(usize);

/// What the format-neutral code needs to know about a section.
struct Section<'file, 'a> {
    index: usize,
    name: Cow<'file, [u8]>,
    data: &'a [u8],
    is_debug: bool,
}

/// One object format.
trait Backend<'a>: Send + Sync {
    /// By rising index.
    fn sections(&self) -> Vec<Section<'_, 'a>>;

    fn symbols(&self) -> Result<Vec<Symbol<'a>>>;

    fn comdats(&self) -> Result<Vec<Comdat<'a>>> {
        Ok(Vec::new())
    }

    /// The symbols that the file refers to by name instead of through its symbol table.
    fn mentioned_names(&self) -> Result<Vec<Vec<u8>>> {
        Ok(Vec::new())
    }

    /// What the target puts before each name of C.
    fn global_prefix(&self) -> &'static [u8] {
        b""
    }

    fn windows_machine(&self) -> WindowsMachine {
        WindowsMachine::Other
    }

    /// The edited file, or `None` if there turned out to be nothing to do.
    fn rewrite(self: Box<Self>, plan: &Plan) -> Result<Option<Vec<u8>>>;
}

impl<'a> Object<'a> {
    pub(crate) fn parse(path: &'a str, kind: Kind, data: &'a [u8]) -> Result<Self, Error> {
        let file = parse_backend(kind, data).map_err(|cause| cause.at(path))?;
        Ok(Object { path, kind, file })
    }

    /// The symbols that `nm` lists, in file order: not those for files, sections or debuggers.
    pub fn symbols(&self) -> Result<Vec<Symbol<'a>>, Error> {
        self.file.symbols().map_err(|cause| cause.at(self.path))
    }

    /// The comdats that a linker would match by name with those of other objects.
    pub fn comdats(&self) -> Result<Vec<Comdat<'a>>, Error> {
        self.file.comdats().map_err(|cause| cause.at(self.path))
    }

    /// The sections that hold bitcode, or a marker in its place.
    pub fn bitcode_sections(&self) -> Result<Vec<BitcodeSection<'a>>, Error> {
        embedded::find(&self.file.sections()).map_err(|cause| cause.at(self.path))
    }

    /// Returns the file with all of `edits` applied, or `None` if they change nothing.
    ///
    /// ELF, Mach-O and COFF objects take every edit. WebAssembly files and linked ELF files take
    /// edits to sections that are not loaded. Anything else that would change is an error.
    pub fn rewrite(self, edits: &Edits) -> Result<Option<Vec<u8>>, Error> {
        let rewrite = || {
            let plan = Plan::new(&*self.file, edits)?;
            if !plan.has_changes() && !plan.strip.is_requested() {
                return Ok(None);
            }
            match self.kind {
                Kind::Linked(Format::MachO | Format::Coff) => {
                    Err(refused!("linked Mach-O and PE files cannot be edited; edit their objects"))
                }
                Kind::Linked(_) if plan.edits_symbols() => {
                    Err(refused!("the symbols of a linked file cannot be edited; edit its objects"))
                }
                _ => self.file.rewrite(&plan),
            }
        };
        rewrite().map_err(|cause| cause.at(self.path))
    }

    /// What the object's target puts before each name of C.
    pub fn global_prefix(&self) -> &'static [u8] {
        self.file.global_prefix()
    }

    pub(crate) fn windows_machine(&self) -> WindowsMachine {
        self.file.windows_machine()
    }
}

fn parse_backend<'a>(kind: Kind, data: &'a [u8]) -> Result<Box<dyn Backend<'a> + 'a>> {
    Ok(match kind {
        Kind::Object(format) | Kind::Linked(format) => match format {
            Format::Elf => Box::new(elf::File::parse(data)?),
            Format::MachO => Box::new(macho::File::parse(data)?),
            Format::Coff => Box::new(coff::File::parse(data)?),
            Format::Wasm => Box::new(wasm::File::parse(data)?),
        },
        Kind::Import => Box::new(coff::Import::parse(data)?),
        Kind::GccLto => {
            return Err(refused!(
                "this is a GCC LTO object, not LLVM bitcode; compile it with -fno-lto or with clang"
            ));
        }
        Kind::Unsupported(format) => return Err(refused!("the {format} format is not supported")),
        Kind::Bitcode | Kind::Foreign => return Err(refused!("this is not a native object file")),
    })
}

/// Sections that share their bytes would make the output far larger than the input.
fn check_disjoint(file: &[u8], sizes: impl Iterator<Item = usize>) -> Result<()> {
    if sizes.fold(0, usize::saturating_add) > file.len() {
        return Err(malformed!("sections overlap"));
    }
    Ok(())
}
