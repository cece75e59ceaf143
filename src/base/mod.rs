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
            use std::io::Write;
            // A closed stderr must not fail the call that is being logged.
            let _ = writeln!(std::io::stderr(), "lanecl: {}", format_args!($($format)*));
        }
    };
}
