//! Building, compiling and linking. Each is done when its call returns, with or without a callback.

use super::prelude::*;
use super::program::devices_in;
use crate::frontend::options::{Options, Stage};
use crate::frontend::preprocess::Header;
use crate::runtime::callback;
use crate::runtime::code::{self, Kind, Object, Outcome};
use crate::runtime::program::{Origin, Program};
use std::collections::BTreeSet;

type Notify = Option<extern "C" fn(Handle<Program>, UserData)>;

#[unsafe(no_mangle)]
pub extern "C" fn clBuildProgram(
    program: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: Text,
    notify: Notify,
    user_data: UserData,
) -> cl_int {
    // The callback may release the program, and an error is reported after it.
    let subject = program.share();
    entry("clBuildProgram", program, || {
        let program = subject.clone()?;
        let devices = indices(&program, count, devices)?;
        user_data.needs(&notify)?;
        let is_linked = matches!(program.origin, Origin::Linker);
        ensure!(!is_linked, CL_INVALID_OPERATION, "the program was made by clLinkProgram");
        let (text, failure) = (options.string(), CL_BUILD_PROGRAM_FAILURE);
        let options = parse_for(&program, &devices, &text, Stage::Build)?;
        let built = match &program.origin {
            Origin::Binaries(binaries) => devices.iter().try_for_each(|&device| {
                program.build(&[device], &text, failure, || match &binaries[device] {
                    code if code.kind == Kind::Executable => {
                        Ok(Outcome { code: Some(code.clone()), log: String::new() })
                    }
                    code => code::link(code.objects.clone(), Kind::Executable),
                })
            }),
            _ => program.build(&devices, &text, failure, || {
                compile(&program, &[], options, Kind::Executable)
            }),
        };
        announce(&program, built, notify, user_data)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCompileProgram(
    program: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: Text,
    header_count: cl_uint,
    headers: In<Handle<Program>>,
    header_names: In<Text>,
    notify: Notify,
    user_data: UserData,
) -> cl_int {
    // The callback may release the program, and an error is reported after it.
    let subject = program.share();
    entry("clCompileProgram", program, || {
        let program = subject.clone()?;
        let devices = indices(&program, count, devices)?;
        user_data.needs(&notify)?;
        let headers = headers.list(header_count, "input_headers", CL_INVALID_VALUE)?;
        let names = header_names.list(header_count, "header_include_names", CL_INVALID_VALUE)?;
        let named = |(header, name): (Handle<Program>, Text)| {
            ensure!(!name.is_null(), CL_INVALID_VALUE, "a header's name is null");
            Ok((header.share()?, name.string().into_owned()))
        };
        let held: Vec<_> = headers.zip(names).map(named).collect::<Result<_>>()?;
        let headers =
            held.iter().map(|(header, name)| Ok(Header { name, text: source_of(header)? }));
        let headers: Vec<_> = headers.collect::<Result<_>>()?;
        let has_text = matches!(program.origin, Origin::Source(_) | Origin::Intermediate(_));
        ensure!(has_text, CL_INVALID_OPERATION, "the program has no source or SPIR-V module");
        let text = options.string();
        let options = parse_for(&program, &devices, &text, Stage::Compile)?;
        let compiled = program.build(&devices, &text, CL_COMPILE_PROGRAM_FAILURE, || {
            compile(&program, &headers, options, Kind::Object)
        });
        announce(&program, compiled, notify, user_data)
    })
}

/// A link that fails still gives a program, which holds the log.
#[unsafe(no_mangle)]
pub extern "C" fn clLinkProgram(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: Text,
    input_count: cl_uint,
    inputs: In<Handle<Program>>,
    notify: Notify,
    user_data: UserData,
    error: Out<cl_int>,
) -> Handle<Program> {
    let mut linked = Handle::default();
    error.set(entry("clLinkProgram", context, || {
        let context = context.share()?;
        let devices = match count {
            0 if devices.is_null() => context.devices.clone(),
            _ => devices_in(&context, count, devices)?,
        };
        user_data.needs(&notify)?;
        let inputs = inputs.nonempty_list(input_count, "input_programs")?.map(Handle::share);
        let inputs: Vec<_> = inputs.collect::<Result<_>>()?;
        let options = Options::parse(&options.string(), Stage::Link)?;
        let kind = if options.create_library { Kind::Library } else { Kind::Executable };
        let objects = devices.iter().map(|device| objects_for(device, &inputs));
        let objects: Vec<_> = objects.collect::<Result<_>>()?;
        ensure!(
            objects.iter().any(Option::is_some),
            CL_INVALID_OPERATION,
            "the inputs are not compiled objects or libraries"
        );
        let program = Program::new(context, devices, Origin::Linker);
        linked = handle::publish(program.clone());
        let mut result = Ok(());
        for (device, objects) in objects.into_iter().enumerate() {
            if let Some(objects) = objects {
                let link = || code::link(objects, kind);
                let failure = CL_LINK_PROGRAM_FAILURE;
                result = result.and(program.build(&[device], &options.text, failure, link));
            }
        }
        announce(&program, result, notify, user_data)
    }));
    linked
}

/// The objects of all inputs, or `None` if no input is compiled for this device.
fn objects_for(device: &Device, inputs: &[Arc<Program>]) -> Result<Option<Vec<Arc<Object>>>> {
    let linkable = |input: &Arc<Program>| {
        let code = input.build_for(input.index_of(device).ok()?).code;
        code.filter(|code| code.kind != Kind::Executable)
    };
    let codes: Vec<_> = inputs.iter().filter_map(linkable).collect();
    ensure!(
        codes.is_empty() || codes.len() == inputs.len(),
        CL_INVALID_OPERATION,
        "only some of the inputs are compiled objects or libraries"
    );
    Ok((!codes.is_empty()).then(|| codes.iter().flat_map(|code| code.objects.clone()).collect()))
}

/// The program's indices of the listed devices and of their sub-devices. An empty list means all.
fn indices(program: &Program, count: cl_uint, devices: In<Handle<Device>>) -> Result<Vec<usize>> {
    let listed = devices.list(count, "device_list", CL_INVALID_VALUE)?;
    if count == 0 {
        return Ok((0..program.devices.len()).collect());
    }
    let listed: Vec<_> = listed.map(Handle::share).collect::<Result<_>>()?;
    let own = listed.iter().map(|device| program.index_of(device));
    let is_part = |&index: &usize| program.devices[index].position_in(&listed).is_some();
    let parts = (0..program.devices.len()).filter(is_part).map(Ok);
    Ok(Vec::from_iter(own.chain(parts).collect::<Result<BTreeSet<_>>>()?))
}

fn compile(program: &Program, headers: &[Header], options: Options, kind: Kind) -> Result<Outcome> {
    match &program.origin {
        Origin::Intermediate(module) => code::translate(module.specialised(), options, kind),
        _ => code::compile(source_of(program)?, headers, options, kind),
    }
}

fn source_of(program: &Program) -> Result<&[u8]> {
    let Some(source) = program.source() else {
        fail!(CL_INVALID_OPERATION, "the program has no source");
    };
    Ok(source)
}

/// Bad options are explained in the build log too, which is where people look.
fn parse_for(program: &Program, devices: &[usize], text: &str, stage: Stage) -> Result<Options> {
    Options::parse(text, stage).inspect_err(|error| {
        let _ = program.build(devices, text, error.code, || Err(error.clone()));
    })
}

/// Calls the callback if the build took place, whatever its outcome.
fn announce(
    program: &Arc<Program>,
    result: Result<()>,
    notify: Notify,
    user_data: UserData,
) -> Result<()> {
    let was_refused = result.as_ref().is_err_and(|error| error.code == CL_INVALID_OPERATION);
    if let Some(notify) = notify.filter(|_| !was_refused) {
        let program = program.clone();
        callback::call(Box::new(move || notify(handle::of(&program), user_data)));
    }
    result
}
