//! A module that is wrong is refused with its cause.

use super::assemble::assemble;
use super::*;

fn refusal(module: &[u8]) -> String {
    build(&create(&Queue::new(), module).unwrap()).unwrap_err()
}

#[test]
fn what_is_not_a_list_of_instructions_makes_no_program() {
    let (queue, good) = (Queue::new(), kernel("Name %out \"result\"", "", "put #1"));
    let changed = |at: usize, byte: u8| [&good[..at], &[byte], &good[at + 1..]].concat();
    let (version, bound, count) = (changed(6, 2), changed(12, 2), changed(22, 0));
    let twice = kernel("", "%uint = TypeInt 32 0", "");
    let cases = [
        &b"kernel void k() {}"[..],
        &good[..20],
        &good[..24],
        &good[..99],
        &version,
        &bound,
        &count,
        &twice,
    ];
    for module in cases {
        assert_eq!(create(&queue, module).err(), Some(CL_INVALID_VALUE));
    }
}

#[test]
fn the_log_names_the_cause() {
    let recursive = "%f = Function %uint 0 %unary; %x = FunctionParameter %uint; %only = Label
        %y = FunctionCall %uint %f %x; ReturnValue %y; FunctionEnd";
    let skipped = "%c = IEqual %bool #0 #1; BranchConditional %c %join %then
        %then = Label; %x = IAdd %uint #1 #1; Branch %join; %join = Label; put %x";
    let cases = [
        ("", "%x = IAdd %uint #1 #1.0", "= OpIAdd (word"),
        ("", "%x = IAdd %uint #1 #1.0", "function 'k'"),
        ("", "%x = FAdd %uint #1 #1", "do not suit it"),
        ("", "%x = IAdd %ulong #1 #1", "its result is not of type"),
        ("", "put %nothing", "is not a value"),
        ("", "put #1.0", "is not of type"),
        ("", "Branch %nowhere; %next = Label", "is not a block"),
        ("", "%x = ExtInst %float %std sin #1.0 #2.0", "call to 'sin(float, float)'"),
        ("", "%x = DPdx %float #1.0", "OpDPdx"),
        ("", skipped, "its definition may not have run"),
        ("%odd = TypeInt 24 0", "", "not 24"),
        ("%pipe = TypePipe 0", "", "OpTypePipe"),
        ("%a = TypeArray %uint #-1; %b = TypeArray %a #-1", "", "too large"),
        ("%a = TypeStruct %a", "", "is not a type"),
        (recursive, "%z = FunctionCall %uint %f #1", "is recursive"),
    ];
    for (declarations, body, cause) in cases {
        let log = refusal(&kernel("", declarations, body));
        assert!(log.contains(cause), "{declarations} {body}: {log}");
    }
    assert!(refusal(&assemble("MemoryModel Physical32 OpenCL")).contains("spir64"));
}

#[test]
fn types_nest_as_deep_as_spirv_allows() {
    let nested = |depth: usize| {
        let level = |n: usize| format!("%t{} = TypeStruct %t{n}\n", n + 1);
        kernel(
            "",
            &format!("%t1 = TypeStruct %uint\n{}", String::from_iter((1..depth).map(level))),
            "",
        )
    };
    assert_eq!(results(&nested(255)), [0]);
    assert!(refusal(&nested(256)).contains("255 deep"));
}

#[test]
fn constants_that_share_their_parts_do_not_explode() {
    let level = |n: usize| {
        format!(
            "%t{0} = TypeStruct %t{n} %t{n}; %c{0} = ConstantComposite %t{0} %c{n} %c{n}\n",
            n + 1
        )
    };
    let empty = format!(
        "%t0 = TypeStruct; %c0 = ConstantComposite %t0\n{}",
        String::from_iter((0..99).map(level))
    );
    assert_eq!(results(&kernel("", &empty, "%x = CopyObject %t99 %c99; put #1")), [1]);
}

#[test]
fn a_damaged_module_is_refused_or_gives_valid_ir() {
    let declarations = "%input = TypePointer Input %ulong3; %id = Variable %input Input
        %pair = TypeStruct %uint %uint3; %three = ConstantComposite %uint3 #1 #2 #3
        %start = ConstantComposite %pair #1 %three; %part = SpecConstantOp %uint CompositeExtract %start 1 2
        %sum = SpecConstantOp %uint IAdd %part #1; %to_pair = TypePointer Function %pair";
    let body = "%own = Variable %to_pair Function %start; %ids = Load %ulong3 %id
        %x = CompositeExtract %ulong %ids 0; %cell = AccessChain %private %own #1 %x; Branch %loop
        %loop = Label; %a = Phi %pair %start %entry %b %loop; %b = CompositeInsert %pair %sum %a 1 0
        %n = Load %uint %cell; %old = AtomicIAdd %uint %out #1 #0 %n; %real = ConvertUToF %float %old
        %sine = ExtInst %float %std sin %real; %mixed = VectorShuffle %uint2 %three %three 0 4
        %stored = ExtInst %void %std vstoren %mixed %x %out; Switch %old %end 1 %loop
        %end = Label; %bits = Bitcast %uint %sine; put %bits";
    let good = kernel("Decorate %id BuiltIn GlobalInvocationId", declarations, body);
    assert!(lowers(&good));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut damaged = good.clone();
        for _ in 0..random.usize(1..3) {
            damaged[4 * random.usize(5..good.len() / 4)] = random.u8(..good[12]);
        }
        lowers(&damaged);
    }
}

/// The driver would turn a panic into an error, so this goes to the front end itself.
fn lowers(bytes: &[u8]) -> bool {
    use lanecl::{frontend, frontend::spirv, ir};
    let module = spirv::Module { bytes: bytes.into(), ..Default::default() };
    let unit = spirv::compile(&module, &Default::default());
    let Ok(program) = unit.and_then(|unit| frontend::link(&[unit.into()])) else { return false };
    let variables = program.place_variables(|_| Ok(()), |(), _| 0).unwrap();
    for kernel in 0..program.kernels().len() {
        for function in program.lower(kernel, &variables).unwrap().functions.values() {
            assert_eq!(ir::verify(function), Ok(()), "{function}");
        }
    }
    true
}
