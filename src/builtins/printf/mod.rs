//! `printf`.

#[derive(Default)]
pub(super) struct Output {}

impl Output {
    pub(super) fn flush(&self) {}

    pub(super) unsafe fn print(&self, _format: u64, _arguments: u64, _count: u64) -> i32 {
        -1
    }
}
