//! String tables in which a name shares the bytes of any name that ends with it.

use crate::error::{Result, fit_u32};
use std::cmp::Ordering;

/// Builds a string table that begins with `prefix`, and returns it with the offset of each name.
/// Empty names get offset zero.
///
/// Sorted by their endings, names follow those that they are a suffix of, and can share their
/// bytes. Unlike `object`'s table this hashes nothing, which shows when prefixing a library.
pub(super) fn string_table(prefix: &[u8], names: &[&[u8]]) -> Result<(Vec<u8>, Vec<u32>)> {
    let mut order: Vec<_> = names.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|(a, _), (b, _)| compare_endings(b, a));

    let mut data = prefix.to_vec();
    let (mut offsets, mut stored) = (vec![0; names.len()], &[][..]);
    for (name, position) in order.into_iter().filter(|(name, _)| !name.is_empty()) {
        if !stored.ends_with(name) {
            data.extend(name);
            data.push(0);
            stored = name;
        }
        offsets[position] = fit_u32(data.len() - name.len() - 1)?;
    }
    Ok((data, offsets))
}

/// Compares names from the last byte to the first, a word at a time.
fn compare_endings(mut a: &[u8], mut b: &[u8]) -> Ordering {
    while let (Some((a_rest, a_end)), Some((b_rest, b_end))) =
        (a.split_last_chunk(), b.split_last_chunk())
    {
        if a_end != b_end {
            return u64::from_le_bytes(*a_end).cmp(&u64::from_le_bytes(*b_end));
        }
        (a, b) = (a_rest, b_rest);
    }
    a.iter().rev().cmp(b.iter().rev())
}
