//! The math functions.

use super::host::HostFunction;
use super::table::Builtin;

pub(super) const ROWS: &[Builtin] = &[];

pub(super) const HOST: &[HostFunction] = &[];
