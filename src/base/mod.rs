//! What every layer shares: settings, errors, the log and the thread pool.

pub mod error;
pub mod features;
pub mod mapping;
pub mod pool;
pub mod settings;
pub mod signals;
mod stack;

/// Writes a line to standard error if `LANECL_LOG` asks for it.
#[macro_export]
macro_rules! log {
    ($($format:tt)*) => {
        if $crate::base::settings::get().log {
            $crate::base::write_log(format_args!($($format)*));
        }
    };
}

pub fn write_log(line: std::fmt::Arguments) {
    use std::io::Write;
    // One write keeps threads' lines apart. A closed stderr must not fail the call being logged.
    let _ = std::io::stderr().write_all(format!("lanecl: {line}\n").as_bytes());
}
