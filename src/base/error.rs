//! An OpenCL error code together with its cause.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub code: i32,
    pub reason: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub fn new(code: i32, reason: impl Into<String>) -> Self {
        Self { code, reason: reason.into() }
    }

    /// Runs `work`, and turns a panic into an error.
    pub fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            Err(Self::new(opencl_sys::CL_OUT_OF_RESOURCES, format!("a bug in LaneCL: {text}")))
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (error {})", self.reason, self.code)
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] with this code and formatted reason.
#[macro_export]
macro_rules! fail {
    ($code:expr, $($reason:tt)*) => {
        return Err($crate::base::error::Error::new($code, format!($($reason)*)))
    };
}

/// Returns an [`Error`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $code:expr, $($reason:tt)*) => {
        if !$condition {
            $crate::fail!($code, $($reason)*);
        }
    };
}
