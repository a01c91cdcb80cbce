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

/// Grows this thread's heap for `work` bytes of input. The memory is taken only once it is touched.
pub fn prepare(work: usize) {
    if work < LEAST_WORK {
        return;
    }
    // SAFETY: these only change when the allocator asks the kernel for memory or gives it back.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, MOST_FROM_HEAP as libc::c_int);
        libc::mallopt(libc::M_TRIM_THRESHOLD, libc::c_int::MAX);
    }
    let mut chunks = [const { Vec::<u8>::new() }; CHUNKS];
    for chunk in &mut chunks {
        if chunk.try_reserve_exact(CHUNK).is_ok() {
            ask_for_huge_pages(chunk.as_mut_ptr(), CHUNK);
        }
    }
}

/// The advice covers every page of the block, since a mapping that is split cannot grow in place.
#[cold]
fn ask_for_huge_pages(block: *mut u8, size: usize) {
    // SAFETY: the advice leaves the contents of any page alone.
    unsafe {
        let lead = block.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise(block.wrapping_sub(lead).cast(), lead + size, libc::MADV_HUGEPAGE);
    }
}

/// The system's allocator, which also asks for huge pages in blocks too large for a heap.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[inline]
fn advised(block: *mut u8, size: usize) -> *mut u8 {
    if size >= MOST_FROM_HEAP && !block.is_null() {
        ask_for_huge_pages(block, size);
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
