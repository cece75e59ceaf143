//! Puts the driver's shared library into the command.
//!
//! Cargo builds a dependency's shared library beside its Rust library, but stable Cargo tells no
//! build script where. It does tell the compiler, and a macro runs inside the compiler. So the
//! driver is compiled once, and the command holds the very file that a build leaves in `target`.

use proc_macro::TokenStream;
use std::path::Path;

/// The bytes of the shared library of the dependency `lanecl`.
#[proc_macro]
pub fn driver_library(_: TokenStream) -> TokenStream {
    let mut arguments = std::env::args();
    let expansion =
        match arguments.find_map(|argument| argument.strip_prefix("lanecl=").map(String::from)) {
            Some(path) if path.ends_with(".rlib") => {
                format!("include_bytes!({:?})", Path::new(&path).with_extension("so"))
            }
            // Only checking, as `cargo check` and editors do: there is no library, and will be no command.
            _ => "&[]".into(),
        };
    expansion.parse().expect("both expansions are expressions")
}
