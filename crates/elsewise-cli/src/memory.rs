//! The program's allocator. It ends with a message when memory runs out, where Rust would abort.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

/// This crate is also in the Python module, whose process is not ours to end.
static IS_THE_PROGRAM: AtomicBool = AtomicBool::new(false);

pub fn tell_when_it_runs_out() {
    IS_THE_PROGRAM.store(true, Ordering::Relaxed);
}

struct Telling;

#[global_allocator]
static ALLOCATOR: Telling = Telling;

fn checked(memory: *mut u8) -> *mut u8 {
    if memory.is_null() && IS_THE_PROGRAM.load(Ordering::Relaxed) {
        const MESSAGE: &[u8] =
            b"error: there is not enough memory: use a sample of the rows, fewer columns, or fewer --threads\n";
        // The lock stays held, so that one thread alone says it.
        let mut errors = std::io::stderr().lock();
        let _ = errors.write_all(MESSAGE);
        std::process::exit(1);
    }
    memory
}

/// Asks for huge pages, as NumPy does. A column of a million rows otherwise takes longer to map than to fill.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn advised(memory: *mut u8, size: usize) -> *mut u8 {
    const HUGE_PAGE: usize = 2 << 20;
    if size >= 2 * HUGE_PAGE && !memory.is_null() {
        let skipped = memory.align_offset(HUGE_PAGE);
        // SAFETY: the range lies inside the allocation, and this advice changes none of its bytes.
        unsafe {
            libc::madvise(
                memory.add(skipped).cast(),
                (size - skipped) / HUGE_PAGE * HUGE_PAGE,
                libc::MADV_HUGEPAGE,
            )
        };
    }
    memory
}

#[cfg(not(target_os = "linux"))]
fn advised(memory: *mut u8, _: usize) -> *mut u8 {
    memory
}

// SAFETY: each call goes to the system's allocator as it came.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Telling {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advised(checked(unsafe { System.alloc(layout) }), layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advised(checked(unsafe { System.alloc_zeroed(layout) }), layout.size())
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(pointer, layout, size) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}
