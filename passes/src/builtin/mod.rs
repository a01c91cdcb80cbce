//! The passes that come with bitsmith.

mod reencode;
mod resolve_escapes;
mod tbaa;
mod undef_shared;

pub use reencode::Reencode;
pub use resolve_escapes::ResolveEscapes;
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
