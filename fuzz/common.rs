//! What the targets share.

use lanecl::base::pool;
use lanecl::frontend::diagnostic::Diagnostics;
use lanecl::frontend::options::Options;
use lanecl::frontend::preprocess::{Header, preprocess};
use lanecl::{frontend, ir};

const HEADERS: &[Header] = &[
    Header { name: "prelude.h", text: include_bytes!("../tests/driver/language/prelude.h") },
    Header { name: "once.h", text: b"#pragma once\n#include \"once.h\"\nconstant int once = 1;" },
];

/// Builds a source as far as it goes. A failure must have a reason, and a success valid IR.
#[allow(dead_code, reason = "not every target takes a source")]
pub fn build(source: &[u8], options: &Options) {
    let mut diagnostics = Diagnostics::new(options);
    let work = || {
        let tokens = preprocess(source, HEADERS, options, &mut diagnostics);
        if diagnostics.has_errors() {
            return;
        }
        assert!(tokens.is_well_formed());
        let unit = frontend::compile(&tokens, options, &mut diagnostics);
        assert_eq!(unit.is_none(), diagnostics.has_errors());
        unit.into_iter().for_each(lower);
    };
    pool::isolated(work).unwrap();
}

/// Links a unit. If that succeeds, each of its kernels must have valid IR.
pub fn lower(unit: frontend::Unit) {
    let Ok(program) = frontend::link(&[unit.into()]) else { return };
    let variables = program.place_variables(|_| Ok(()), |(), _| 4096).unwrap();
    for kernel in 0..program.kernels().len() {
        for mut function in
            program.lower(kernel, &variables).unwrap().functions.into_iter().map(|it| it.1)
        {
            ir::ssa::resolve(&mut function);
            assert_eq!(ir::verify(&function), Ok(()), "{function}");
        }
    }
}

/// Such a source could read any file of the machine.
#[allow(dead_code, reason = "not every target takes a source")]
pub fn may_name_a_path(source: &[u8]) -> bool {
    source.contains(&b'/') && source.windows(7).any(|word| word == b"include")
}
