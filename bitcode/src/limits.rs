//! The caps past which input is refused. Below them, time and memory grow linearly.

use crate::{Error, Result};

/// A cap on one quantity.
#[derive(Debug, Clone, Copy)]
pub struct Limit {
    /// The largest amount that is accepted.
    pub most: usize,
    /// What is counted.
    pub what: &'static str,
}

/// Keeps every id within 31 bits.
pub const FILE_SIZE: Limit = Limit { most: 1 << 31, what: "bytes in a bitcode file" };
/// Ids of one kind in a module or a function.
pub const IDS: Limit = Limit { most: 1 << 30, what: "values or metadata nodes" };
/// Literal operands take no bits, so long abbreviations would expand without bound.
pub const ABBREVIATION_OPERANDS: Limit = Limit { most: 128, what: "operands in an abbreviation" };
/// Real files nest three deep.
pub const BLOCK_DEPTH: Limit = Limit { most: 64, what: "levels of nested blocks" };
/// Nesting through named structs does not count.
pub const TYPE_DEPTH: Limit = Limit { most: 1024, what: "levels of nested types" };
/// Bounds the work that each use of one function type can cause.
pub const PARAMETERS: Limit = Limit { most: 65_535, what: "parameters of a function" };
/// Lists share their groups, so each small list could otherwise hold any number.
pub const ATTRIBUTES: Limit =
    Limit { most: 1024, what: "attributes of one function, result or parameter" };
/// Names may overlap in the string table, which would let a small file hold any amount of them.
pub const NAME_EXPANSION: Limit =
    Limit { most: 16, what: "bytes of symbol names for each byte of the file" };
/// Real files nest two deep: an archive in a universal file.
pub const CONTAINER_DEPTH: Limit = Limit { most: 8, what: "levels of nested containers" };
/// Far more than any build uses, and few enough to stop a file that names itself.
pub const RESPONSE_FILES: Limit = Limit { most: 2000, what: "response files" };
/// Bounds the walk from each use of an alias or a constant cast.
pub const CHAIN: Limit = Limit { most: 1024, what: "links in a chain" };
/// A compiler adds a type for each member that one expression selects, as in `a.b.c`. C++ asks its
/// compilers to allow this many levels of nested classes.
pub const ACCESS_PATH: Limit = Limit { most: 256, what: "types on the path of a TBAA tag" };

impl Limit {
    /// Refuses an amount above the limit.
    pub fn check(self, amount: usize) -> Result<()> {
        if amount > self.most {
            return Err(Error::unsupported(format_args!("more than {} {}", self.most, self.what)));
        }
        Ok(())
    }
}
