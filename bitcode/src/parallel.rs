//! Spreading work over the current rayon pool, without waking it for small jobs.

use rayon::prelude::*;

/// Less work than this, in bytes of bitcode, is not worth handing to another thread.
pub(crate) const LEAST_BATCH: usize = 32 << 10;
/// Enough batches for each thread that none is left waiting long for the last.
const BATCHES_PER_THREAD: usize = 16;

/// Cuts the items into runs of about equal weight and works on each. The results keep their order,
/// and the error is the first in that order, so nothing depends on the number of threads.
pub(crate) fn map_batches<T: Send, R: Send, E: Send>(
    mut items: &mut [T],
    weight: impl Fn(&T) -> usize,
    work: impl Fn(&mut [T]) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let total: usize = items.iter().map(&weight).sum();
    if total < 2 * LEAST_BATCH {
        return Ok(vec![work(items)?]);
    }
    let target = LEAST_BATCH.max(total / (rayon::current_num_threads() * BATCHES_PER_THREAD));
    let mut batches = Vec::new();
    while !items.is_empty() {
        let mut sum = 0;
        let last = items.iter().position(|item| {
            sum += weight(item);
            sum >= target
        });
        batches.extend(items.split_off_mut(..last.map_or(items.len(), |last| last + 1)));
    }
    let results: Vec<_> = batches.into_par_iter().with_max_len(1).map(&work).collect();
    results.into_iter().collect()
}

/// Runs two jobs, side by side if they are worth it.
pub(crate) fn join<A: Send, B: Send>(
    is_worth_it: bool,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if is_worth_it { rayon::join(first, second) } else { (first(), second()) }
}
