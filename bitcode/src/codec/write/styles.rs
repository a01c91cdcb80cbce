//! The abbreviations that each kind of block is written with.
//!
//! The input's BLOCKINFO is kept, since copied blocks depend on it. Ours only add to it.

use crate::bitstream::Scalar::{Char6, Fixed, Literal, Vbr};
use crate::bitstream::{Abbreviation, BlockStyle, Scalar, Tail};
use crate::codec::read::{NAMES_OFFSET_WIDTH, Source};
use crate::codes::{self, block};

/// The styles that do not depend on the size of the module.
pub(super) struct Styles {
    pub module: BlockStyle,
    pub function: BlockStyle,
    pub local_constants: BlockStyle,
    pub local_metadata: BlockStyle,
    pub attachments: BlockStyle,
    pub value_names: BlockStyle,
}

impl Styles {
    pub fn new(source: &Source) -> Self {
        Self {
            // With the input's width, runs of untouched bodies can be copied headers and all.
            module: source.style(block::MODULE, module()).at_least_width(source.module.width),
            function: source.style(block::FUNCTION, []),
            local_constants: source.style(block::CONSTANTS, []),
            local_metadata: source.style(block::METADATA, local_metadata()),
            attachments: source.style(block::METADATA_ATTACHMENTS, []),
            value_names: source.style(block::VALUE_NAMES, value_names()),
        }
    }
}

impl Source {
    pub(super) fn style(
        &self,
        block: u32,
        own: impl IntoIterator<Item = Abbreviation>,
    ) -> BlockStyle {
        BlockStyle::new(block, self.info.of(block), own)
    }
}

fn module() -> [Abbreviation; 4] {
    use codes::module::*;
    [
        // Of a fixed width, to be filled in later.
        Abbreviation::new(VST_OFFSET, &[Fixed(NAMES_OFFSET_WIDTH)], Tail::None),
        Abbreviation::array(GUID_LIST, Fixed(32)),
        Abbreviation::array(SOURCE_FILENAME, Fixed(8)),
        Abbreviation::new(
            VARIABLE,
            &[Vbr(8), Vbr(8), Vbr(6), Vbr(3), Vbr(6), Fixed(5), Vbr(4), Vbr(2)],
            Tail::None,
        ),
    ]
}

fn value_names() -> [Abbreviation; 4] {
    use codes::value_name::*;
    [
        Abbreviation::new(FUNCTION, &[Vbr(8), Vbr(8)], Tail::None),
        Abbreviation::new(FUNCTION, &[Vbr(8), Vbr(8)], Tail::Array(Char6)),
        Abbreviation::new(FUNCTION, &[Vbr(8), Vbr(8)], Tail::Array(Fixed(8))),
        Abbreviation::with_code(Fixed(2), &[Vbr(8)], Tail::Array(Fixed(8))),
    ]
}

fn local_metadata() -> [Abbreviation; 4] {
    use codes::metadata::*;
    let location = [Fixed(1), Vbr(6), Vbr(8), Vbr(6), Vbr(6), Fixed(1), Vbr(6), Fixed(3)];
    [
        Abbreviation::new(STRINGS, &[Vbr(6), Vbr(6)], Tail::Blob),
        Abbreviation::new(LOCATION, &location, Tail::None),
        Abbreviation::new(LOCATION, &location[..6], Tail::None),
        Abbreviation::new(LOCATION, &location[..5], Tail::None),
    ]
}

pub(super) fn module_metadata() -> impl Iterator<Item = Abbreviation> {
    use codes::metadata::*;
    local_metadata().into_iter().chain([
        Abbreviation::array(STRING_OLD, Fixed(8)),
        Abbreviation::array(NAME, Fixed(8)),
        // Of a fixed width, to be filled in later.
        Abbreviation::new(INDEX_OFFSET, &[Fixed(32), Fixed(32)], Tail::None),
    ])
}

/// Wide enough for any number below `count`.
fn index_among(count: usize) -> Scalar {
    Fixed(count.max(1).ilog2() + 1)
}

pub(super) fn types(count: usize) -> [Abbreviation; 9] {
    use codes::types::*;
    let ty = index_among(count);
    [
        Abbreviation::new(TYPED_POINTER, &[ty, Literal(0)], Tail::None),
        Abbreviation::new(ARRAY, &[Vbr(8), ty], Tail::None),
        Abbreviation::new(FUNCTION, &[Fixed(1)], Tail::Array(ty)),
        Abbreviation::new(STRUCT, &[Fixed(1)], Tail::Array(ty)),
        Abbreviation::new(NAMED_STRUCT, &[Fixed(1)], Tail::Array(ty)),
        Abbreviation::array(STRUCT_NAME, Char6),
        Abbreviation::array(STRUCT_NAME, Fixed(7)),
        Abbreviation::array(STRUCT_NAME, Fixed(8)),
        Abbreviation::new(POINTER, &[Literal(0)], Tail::None),
    ]
}

pub(super) fn module_constants(value_count: usize) -> [Abbreviation; 5] {
    use codes::constant::*;
    [
        Abbreviation::array(AGGREGATE, index_among(value_count)),
        Abbreviation::array(STRING, Fixed(8)),
        Abbreviation::array(C_STRING, Char6),
        Abbreviation::array(C_STRING, Fixed(7)),
        Abbreviation::array(C_STRING, Fixed(8)),
    ]
}

pub(super) fn summary() -> impl Iterator<Item = Abbreviation> {
    use codes::summary::*;
    let head = [Vbr(8), Vbr(8), Vbr(8), Vbr(4), Vbr(4)];
    let functions = [FUNCTION, FUNCTION_WITH_HOTNESS, FUNCTION_WITH_FREQUENCY];
    functions
        .into_iter()
        .map(move |code| Abbreviation::new(code, &head, Tail::Array(Vbr(7))))
        .chain([
            Abbreviation::array(VARIABLE, Vbr(8)),
            Abbreviation::array(STACK_IDS, Fixed(32)),
            Abbreviation::array(ALLOCATION_CONTEXT_IDS, Fixed(32)),
        ])
}
