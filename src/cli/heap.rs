//! Having glibc's allocator hand out huge pages. Faults on small ones cost up to half of a run.

#![expect(unsafe_code, reason = "tuning the C allocator")]

use std::alloc::{GlobalAlloc, Layout, System};

/// The most that glibc will take from a heap. A larger block gets a mapping of its own.
const MOST_FROM_HEAP: usize = 32 << 20;
const CHUNK: usize = MOST_FROM_HEAP - (1 << 20);
/// The heap of any thread but the first has room for no more.
const CHUNKS: usize = 2;
/// A smaller input would leave most of a huge page unused.
const LEAST_WORK: usize = 512 << 10;
/// About as much as can be cleared while the first thread parses a large input.
const MOST_WARMED: usize = 12 << 20;

/// Grows this thread's heap for `work` bytes of input. The memory is taken only once it is touched.
pub fn prepare(work: usize) -> Option<Heap> {
    if work < LEAST_WORK {
        return None;
    }
    // SAFETY: these only change when the allocator asks the kernel for memory or gives it back.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, MOST_FROM_HEAP as libc::c_int);
        libc::mallopt(libc::M_TRIM_THRESHOLD, libc::c_int::MAX);
    }
    let mut chunks = [const { Vec::<u8>::new() }; CHUNKS];
    for chunk in &mut chunks {
        if chunk.try_reserve_exact(CHUNK).is_ok() {
            advise(chunk.as_mut_ptr(), CHUNK, libc::MADV_HUGEPAGE);
        }
    }
    let start = chunks[0].as_ptr().addr();
    Some(Heap { start, likely_used: work.saturating_mul(2).min(MOST_WARMED) })
}

/// The start of a thread's heap.
#[derive(Clone, Copy)]
pub struct Heap {
    start: usize,
    likely_used: usize,
}

impl Heap {
    /// Has the kernel clear its first pages now. That is work for a thread that would be idle.
    pub fn warm(self) {
        let start = std::ptr::without_provenance_mut(self.start);
        advise(start, self.likely_used, libc::MADV_POPULATE_WRITE);
    }
}

/// The advice covers every page of the block, since a mapping that is split cannot grow in place.
#[cold]
fn advise(block: *mut u8, size: usize, advice: libc::c_int) {
    // SAFETY: both kinds of advice in this file leave the contents of any page alone.
    unsafe {
        let lead = block.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise(block.wrapping_sub(lead).cast(), lead + size, advice);
    }
}

/// The system's allocator, which also asks for huge pages in blocks too large for a heap.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[inline]
fn advised(block: *mut u8, size: usize) -> *mut u8 {
    if size >= MOST_FROM_HEAP && !block.is_null() {
        advise(block, size, libc::MADV_HUGEPAGE);
    }
    block
}

// SAFETY: each call goes to the system's allocator as it is, and so does each result come back.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        advised(unsafe { System.realloc(block, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(block, layout) }
    }
}
