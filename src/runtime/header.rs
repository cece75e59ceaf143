//! The start of every object that the application holds a handle to.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

/// The first field of a `#[repr(C)]` object. The API fills it in when it hands the object out.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Header {
    /// The address of the dispatch table, where the ICD loader looks for it.
    pub dispatch: AtomicUsize,
    /// Says which type of object this is.
    pub tag: AtomicU32,
    /// The application's references. Each also owns one count of the object's `Arc`.
    pub references: AtomicU32,
}

impl Drop for Header {
    fn drop(&mut self) {
        // Until its memory is reused, a stale handle gives an error code.
        self.tag.store(0, Ordering::Release);
    }
}
