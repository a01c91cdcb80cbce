//! Visiting everything inside a block, depth first.

use std::rc::Rc;

use super::{BlockInfo, Entry, Record, Span};
use crate::{Error, limits};

/// What [`walk`] meets.
#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    /// A block starts.
    Enter(&'a Span),
    /// A record of that block, with its blob left in place.
    Record(&'a Span, &'a Record),
    /// A block ends.
    Leave(&'a Span),
}

/// Reports a block and all that it holds, following BLOCKINFO on the way.
pub fn walk<E: From<Error>>(
    bytes: &[u8],
    span: &Span,
    visit: &mut impl FnMut(Event<'_>) -> Result<(), E>,
) -> Result<(), E> {
    walk_nested(bytes, span, Rc::default(), &mut Record::default(), 1, visit)
}

fn walk_nested<E: From<Error>>(
    bytes: &[u8],
    span: &Span,
    info: Rc<BlockInfo>,
    record: &mut Record,
    depth: usize,
    visit: &mut impl FnMut(Event<'_>) -> Result<(), E>,
) -> Result<(), E> {
    limits::BLOCK_DEPTH.check(depth)?;
    visit(Event::Enter(span))?;
    let mut reader = info.reader(bytes, span).keeping_blobs(|_| true);
    let mut inner_info = info.clone();
    loop {
        match reader.next_entry(record)? {
            Entry::Record => visit(Event::Record(span, record))?,
            Entry::Block(inner) => {
                walk_nested(bytes, &inner, inner_info.clone(), record, depth + 1, visit)?;
                if inner.id == BlockInfo::BLOCK {
                    inner_info = Rc::new(BlockInfo::read(bytes, &inner)?);
                }
            }
            Entry::End => return visit(Event::Leave(span)),
        }
    }
}
