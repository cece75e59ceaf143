//! Programs: their builds, separate compilation and binaries.

use crate::support::*;
use std::ffi::CStr;

const TRIPLE: &str = "kernel void k(global uint *o) { o[get_global_id(0)] *= 3; }";

/// Format 1 of `saved.cl`, built with `-cl-std=CL3.0 -D STEP=2`.
const SAVED: &[u8] = include_bytes!("programs/saved.bin");

pub fn binary(program: &Program) -> Vec<u8> {
    let mut bytes =
        vec![0u8; info!(usize, clGetProgramInfo(program.0, CL_PROGRAM_BINARY_SIZES))[0]];
    let mut place = bytes.as_mut_ptr();
    ok!(clGetProgramInfo(program.0, CL_PROGRAM_BINARIES, 8, (&raw mut place).cast(), null_mut()));
    bytes
}

pub fn load(queue: &Queue, binary: &[u8]) -> Result<Program, cl_int> {
    let (length, mut bytes, mut status) = (binary.len(), binary.as_ptr(), 1);
    let made = cl!(clCreateProgramWithBinary(
        queue.context.0,
        1,
        &device(),
        &length,
        &mut bytes,
        &mut status
    )?);
    assert_eq!(status, made.err().unwrap_or(CL_SUCCESS));
    made.map(Program)
}

fn build(program: &Program, options: &CStr) -> cl_int {
    cl!(clBuildProgram(program.0, 0, null(), options.as_ptr(), None, null_mut()))
}

fn compile(queue: &Queue, source: &str, header: &str) -> Program {
    let (program, header) = (queue.context.program(source), queue.context.program(header));
    let mut name = c"own.h".as_ptr();
    ok!(clCompileProgram(program.0, 0, null(), null(), 1, &header.0, &mut name, None, null_mut()));
    program
}

pub fn link(queue: &Queue, inputs: &[&Program], options: &CStr) -> (Option<Program>, cl_int) {
    let (inputs, mut code) = (inputs.iter().map(|it| it.0).collect::<Vec<_>>(), 1);
    let (context, count, options) = (queue.context.0, inputs.len() as u32, options.as_ptr());
    let linked = cl!(clLinkProgram(
        context,
        0,
        null(),
        options,
        count,
        inputs.as_ptr(),
        None,
        null_mut(),
        &mut code
    ));
    ((!linked.is_null()).then(|| Program(linked)), code)
}

fn apply(queue: &Queue, program: &Program) -> Vec<u32> {
    let values = queue.buffer(&[1u32, 2, 3, 4]);
    queue.launch(&program.kernel("k", &[&values]), &[4], None);
    queue.read(&values)
}

#[test]
fn each_state_of_a_program_gives_its_code() {
    let queue = Queue::new();
    let program =
        queue.context.program(format!("{TRIPLE}\n#ifdef BROKEN\n#error on purpose\n#endif"));
    let kernel = |name: &CStr| cl!(clCreateKernel(program.0, name.as_ptr())?).map(Kernel);
    assert_eq!(kernel(c"k").err(), Some(CL_INVALID_PROGRAM_EXECUTABLE));
    assert_eq!(build(&program, c"-no-such-option"), CL_INVALID_BUILD_OPTIONS);
    assert!(program.log().contains("-no-such-option"));
    assert_eq!(build(&program, c"-D BROKEN"), CL_BUILD_PROGRAM_FAILURE);
    assert!(program.log().contains("on purpose"));
    assert_eq!((build(&program, c""), program.log()), (CL_SUCCESS, String::new()));
    assert_eq!(kernel(c"other").err(), Some(CL_INVALID_KERNEL_NAME));
    let held = kernel(c"k").unwrap();
    assert_eq!(build(&program, c""), CL_INVALID_OPERATION);
    drop(held);
    assert_eq!(build(&program, c""), CL_SUCCESS);
}

#[test]
fn objects_and_libraries_link_after_a_reload() {
    let queue = Queue::new();
    let reload = |program: &Program| load(&queue, &binary(program)).unwrap();
    let source = "#include \"own.h\"\nkernel void k(global uint *o) { o[0] = scale(o[1]); }";
    let caller = compile(&queue, source, "uint scale(uint);");
    let callee = compile(
        &queue,
        "#include \"own.h\"\nuint scale(uint x) { return x * BY; }",
        "#define BY 5",
    );
    let library = reload(&link(&queue, &[&reload(&callee)], c"-create-library").0.unwrap());
    let kind = info!(u32, clGetProgramBuildInfo(library.0, device(), CL_PROGRAM_BINARY_TYPE));
    assert_eq!(kind, [CL_PROGRAM_BINARY_TYPE_LIBRARY]);
    let whole = link(&queue, &[&caller, &library], c"").0.unwrap();
    assert_eq!(apply(&queue, &reload(&whole)), [10, 2, 3, 4]);

    let (unresolved, code) = link(&queue, &[&caller], c"");
    assert!(code == CL_LINK_PROGRAM_FAILURE && unresolved.unwrap().log().contains("scale"));
    assert_eq!(link(&queue, &[&whole], c"").1, CL_INVALID_OPERATION);
}

#[test]
fn the_saved_binary_loads_and_runs() {
    let queue = Queue::new();
    let fresh = queue.build(include_str!("programs/saved.cl"), "-cl-std=CL3.0 -D STEP=2");
    let saved = load(&queue, SAVED).unwrap();
    assert_eq!(build(&saved, c""), CL_SUCCESS);
    assert_eq!([&saved, &fresh].map(|program| apply(&queue, program)), [[117, 219, 321, 423]; 2]);
}

#[test]
fn a_damaged_binary_is_invalid() {
    let queue = Queue::new();
    let sound = binary(&queue.build(TRIPLE, ""));
    assert_eq!(apply(&queue, &load(&queue, &sound).unwrap()), [3, 6, 9, 12]);
    for place in 0..sound.len() {
        let mut flipped = sound.clone();
        flipped[place] ^= 1 << (place % 8);
        for damaged in [&flipped, &sound[..place.max(1)]] {
            assert_eq!(load(&queue, damaged).err(), Some(CL_INVALID_BINARY), "at {place}");
        }
    }
    assert_eq!(load(&queue, TRIPLE.as_bytes()).err(), Some(CL_INVALID_BINARY));
    assert_eq!(load(&queue, &[]).err(), Some(CL_INVALID_VALUE));
}
