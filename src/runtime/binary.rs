//! Program binaries.
//!
//! A binary is the magic, the format's version (32 bits, little-endian), the BLAKE3 hash of the
//! rest, and then in postcard's encoding the kind, the options and tokens of each source, and those
//! SPIR-V modules that there are, each with its place among the objects and its options. It holds no
//! IR or machine code, so it costs no compilation and loads on any processor and in later versions.

use super::code::{self, Code, Kind, Object, Text};
use crate::base::error::{Error, Result};
use crate::base::pool;
use crate::ensure;
use crate::frontend::diagnostic::Diagnostics;
use crate::frontend::options::{Options, Warnings};
use crate::frontend::spirv::Module;
use crate::frontend::token::Tokens;
use opencl_sys::{CL_INVALID_BINARY, CL_OUT_OF_HOST_MEMORY};
use std::sync::Arc;

const MAGIC: &[u8; 8] = b"\x7fLaneCL\0";
/// Raise it with any change to what is stored, and keep the older ones loading.
pub const VERSION: u32 = 1;

pub fn save(code: &Code) -> Result<&[u8]> {
    let encode = || {
        let (mut sources, mut modules) = (Vec::new(), Vec::new());
        for (place, object) in code.objects.iter().enumerate() {
            match &object.text {
                Text::Tokens(tokens) => sources.push((&object.options, tokens)),
                Text::Module(module) => modules.push((place, &object.options, module)),
            }
        }
        let head = postcard::to_stdvec(&(code.kind, sources));
        let payload = head
            .and_then(|head| {
                modules.iter().try_fold(head, |bytes, it| postcard::to_extend(it, bytes))
            })
            .map_err(|error| Error::new(CL_OUT_OF_HOST_MEMORY, error.to_string()))?;
        Ok(seal(&payload))
    };
    code.binary.get_or_try_init(encode).map(Vec::as_slice)
}

pub fn load(binary: &[u8]) -> Result<Arc<Code>> {
    let ((kind, sources), mut rest): ((Kind, Vec<(Options, Tokens)>), _) =
        postcard::take_from_bytes(unseal(binary)?).map_err(malformed)?;
    let objects = pool::isolated(|| {
        let mut objects = sources.into_iter().map(check).collect::<Result<Vec<_>>>()?;
        while !rest.is_empty() {
            let (place, options, module): (usize, Options, Module);
            ((place, options, module), rest) =
                postcard::take_from_bytes(rest).map_err(malformed)?;
            let object = Object::translate(module, options).map_err(malformed)?;
            objects.insert(place.min(objects.len()), object);
        }
        Ok(objects)
    })??;
    let linked = code::link(objects, kind)?;
    linked.code.ok_or_else(|| malformed(linked.log))
}

fn check((options, tokens): (Options, Tokens)) -> Result<Arc<Object>> {
    ensure!(tokens.is_well_formed(), CL_INVALID_BINARY, "the binary's tokens are malformed");
    // A warning that a later version adds must not fail a binary built with `-Werror`.
    let mut quiet = options.clone();
    quiet.warnings = Warnings::Ignore;
    let mut diagnostics = Diagnostics::without_source(&quiet, &tokens.files);
    Object::check(tokens, options, &mut diagnostics)
        .ok_or_else(|| malformed(diagnostics.into_log()))
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::new(CL_INVALID_BINARY, format!("the binary is malformed: {cause}"))
}

/// Puts the magic, version and checksum before a payload.
pub fn seal(payload: &[u8]) -> Vec<u8> {
    [MAGIC, &VERSION.to_le_bytes()[..], blake3::hash(payload).as_bytes(), payload].concat()
}

fn unseal(binary: &[u8]) -> Result<&[u8]> {
    let split = || {
        let (version, rest) = binary.strip_prefix(MAGIC)?.split_first_chunk()?;
        Some((u32::from_le_bytes(*version), rest.split_first_chunk::<{ blake3::OUT_LEN }>()?))
    };
    let (version, (hash, payload)) =
        split().ok_or_else(|| Error::new(CL_INVALID_BINARY, "this is not a LaneCL binary"))?;
    ensure!(
        version == VERSION,
        CL_INVALID_BINARY,
        "the binary has format {version}, and this driver reads up to {VERSION}"
    );
    ensure!(
        blake3::hash(payload) == *hash,
        CL_INVALID_BINARY,
        "the binary is damaged or cut short"
    );
    Ok(payload)
}
