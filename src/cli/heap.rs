//! Having glibc's allocator hand out huge pages. Faults on small ones cost up to half of a run.

/// Just under the most that glibc will take from a heap, not from a mapping of its own.
const CHUNK: usize = 31 << 20;
/// The heap of any thread but the first has room for no more.
const CHUNKS: usize = 2;
/// A smaller input would leave most of a huge page unused.
const LEAST_WORK: usize = 512 << 10;

/// Grows this thread's heap for `work` bytes of input. The memory is taken only once it is touched.
#[expect(unsafe_code, reason = "tuning the C allocator")]
pub fn prepare(work: usize) {
    if work < LEAST_WORK {
        return;
    }
    // SAFETY: these only change when the allocator asks the kernel for memory or gives it back.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, libc::c_int::MAX);
    }
    let mut chunks = [const { Vec::<u8>::new() }; CHUNKS];
    for chunk in &mut chunks {
        if chunk.try_reserve_exact(CHUNK).is_ok() {
            // Large enough for the pages of any platform.
            const ALIGNMENT: usize = 64 << 10;
            let start = chunk.as_mut_ptr().map_addr(|start| start.next_multiple_of(ALIGNMENT));
            // SAFETY: the range lies within the chunk, and the advice leaves its contents alone.
            unsafe { libc::madvise(start.cast(), CHUNK - ALIGNMENT, libc::MADV_HUGEPAGE) };
        }
    }
}
