//! Link options of the shared library.

fn main() {
    // Inside the library, `cl*` must mean our function. Bound to the loader's function of the same
    // name, a slot of the dispatch table would call the table again.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    // The pool's threads and the fault handler outlive `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-init=lanecl_on_load");
    println!("cargo::rerun-if-changed=build.rs");
}
