//! The hash of a module.
//!
//! ThinLTO keys its cache and its promoted names on it, so it must differ whenever the module
//! does. Nothing checks how it was computed, and BLAKE3 is far quicker than SHA-1.

use std::convert::Infallible;

use crate::parallel;

/// Stretches of this length are hashed side by side, however the bytes are divided into runs.
const STRETCH: usize = 128 << 10;

/// The five words of the hash of some runs of bytes.
pub(super) fn module_hash<'a>(runs: impl Iterator<Item = &'a [u8]>) -> [u64; 5] {
    let mut stretches = stretches(runs);
    let length = |stretch: &Vec<&[u8]>| stretch.iter().map(|part| part.len()).sum();
    let Ok(batches) = parallel::map_batches(&mut stretches, length, |stretches| {
        let hashes = stretches.iter().flat_map(|stretch| hash(stretch));
        Ok::<Vec<u8>, Infallible>(hashes.collect())
    });
    let whole = hash(&batches);
    std::array::from_fn(|index| u32::from_be_bytes(whole.as_chunks().0[index]).into())
}

fn hash(parts: &[impl AsRef<[u8]>]) -> [u8; blake3::OUT_LEN] {
    let mut hasher = blake3::Hasher::new();
    parts.iter().for_each(|part| _ = hasher.update(part.as_ref()));
    hasher.finalize().into()
}

fn stretches<'a>(runs: impl Iterator<Item = &'a [u8]>) -> Vec<Vec<&'a [u8]>> {
    let (mut stretches, mut current, mut room) = (Vec::new(), Vec::new(), STRETCH);
    for mut run in runs {
        while let Some((last, rest)) = run.split_at_checked(room) {
            current.push(last);
            stretches.push(std::mem::take(&mut current));
            (run, room) = (rest, STRETCH);
        }
        current.push(run);
        room -= run.len();
    }
    stretches.push(current);
    stretches
}

#[test]
fn the_hash_depends_on_the_bytes_and_not_on_their_runs() {
    let mut bytes: Vec<u8> = (0..3 * STRETCH).map(|index| (index % 251) as u8).collect();
    let whole = module_hash([&bytes[..]].into_iter());
    for run in [1000, STRETCH, STRETCH + 1] {
        assert_eq!(module_hash(bytes.chunks(run)), whole);
    }
    bytes[2 * STRETCH] ^= 1;
    assert_ne!(module_hash([&bytes[..]].into_iter()), whole);
}
