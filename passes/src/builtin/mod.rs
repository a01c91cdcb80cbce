//! The passes that come with bitsmith.

mod entry_prologue;
mod kernels;
mod reencode;
mod remove_embedded;
mod resolve_escapes;
mod strip_debug;
mod symbol_edits;
mod tbaa;
mod undef_shared;

pub use entry_prologue::{EntryPrologue, HookArgument, Prologue};
pub use kernels::host::RenameKernelRefs;
pub use kernels::unique::UniqueKernels;
pub use reencode::Reencode;
pub use remove_embedded::RemoveEmbeddedBitcode;
pub use resolve_escapes::ResolveEscapes;
pub use strip_debug::StripDebug;
pub use symbol_edits::{EditSymbols, LocalizeSymbols, PrefixSymbols, SetVisibility};
pub use tbaa::{StripInvalidTbaa, StripTbaa, TbaaScope};
pub use undef_shared::{NonZero, UndefShared};

use crate::PassInfo;

pub(crate) const ALL: &[PassInfo] = &[
    REPAIR,
    tbaa::STRIP_INVALID,
    tbaa::STRIP,
    resolve_escapes::INFO,
    undef_shared::INFO,
    reencode::INFO,
    entry_prologue::INFO,
    kernels::unique::INFO,
    kernels::host::INFO,
    strip_debug::INFO,
    symbol_edits::RENAME,
    symbol_edits::PREFIX,
    symbol_edits::LOCALIZE,
    symbol_edits::GLOBALIZE,
    symbol_edits::WEAKEN,
    symbol_edits::VISIBILITY,
    remove_embedded::INFO,
];

const REPAIR: PassInfo = PassInfo {
    name: "repair",
    summary: "The three repairs: strip-invalid-tbaa, resolve-escapes and undef-shared",
    options: &[tbaa::SCOPE, undef_shared::NONZERO],
    add: |options, pipeline| {
        let repairs = [tbaa::STRIP_INVALID, resolve_escapes::INFO, undef_shared::INFO];
        repairs.iter().try_for_each(|repair| (repair.add)(options, pipeline))
    },
};
