//! Where a file's bytes go.

use std::collections::BTreeMap;

use bitsmith::bitcode::bitstream::{Event, walk};
use bitsmith::bitcode::codes::block;
use bitsmith::bitcode::{self, Bitcode};

const OTHER: &str = "other";

/// Adds the bytes of each part. A block's bytes leave out those of the blocks inside it.
pub fn add_sizes(file: &Bitcode, sizes: &mut BTreeMap<&'static str, usize>) -> bitcode::Result<()> {
    *sizes.entry(OTHER).or_default() += file.original().len();
    let mut open = vec![OTHER];
    for span in &file.stream().blocks {
        walk(&file.stream().bytes, span, &mut |event| {
            match event {
                Event::Enter(span) => {
                    let bytes = span.contents.end - span.header.div_ceil(8);
                    *sizes.entry(open[open.len() - 1]).or_default() -= bytes;
                    *sizes.entry(part(span.id)).or_default() += bytes;
                    open.push(part(span.id));
                }
                Event::Leave(_) => _ = open.pop(),
                Event::Record(..) => {}
            }
            Ok::<_, bitcode::Error>(())
        })?;
    }
    Ok(())
}

fn part(id: u32) -> &'static str {
    match id {
        block::MODULE => "globals",
        block::FUNCTION => "instructions",
        block::CONSTANTS => "constants",
        block::TYPES => "types",
        block::ATTRIBUTE_LISTS | block::ATTRIBUTE_GROUPS => "attributes",
        block::METADATA | block::METADATA_KINDS => "metadata",
        block::METADATA_ATTACHMENTS => "attachments",
        block::STRTAB | block::VALUE_NAMES => "names",
        block::SYMTAB => "symbol table",
        block::USE_LISTS => "use lists",
        block::THIN_LTO_SUMMARY | block::FULL_LTO_SUMMARY => "summary",
        _ => OTHER,
    }
}
