//! Specialisation, linking, binaries and what the host can ask of a module.

use super::*;
use crate::programs::{binary, link, load};

fn compiled(program: Program) -> Program {
    ok!(clCompileProgram(program.0, 0, null(), null(), 0, null(), null_mut(), None, null_mut()));
    program
}

fn specialise<T: Plain>(program: &Program, id: u32, value: T) -> cl_int {
    let value = (&raw const value).cast();
    cl!(clSetProgramSpecializationConstant(program.0, id, size_of::<T>(), value))
}

#[test]
fn constants_take_the_hosts_values_and_binaries_keep_them() {
    let declarations = "%n = SpecConstant %uint 2; %flag = SpecConstantFalse %bool
        %twice = SpecConstantOp %uint IMul %n #2; %chosen = SpecConstantOp %uint Select %flag #1 #0
        %row = TypeArray %uint %twice; %blank = ConstantNull %row
        %filled = SpecConstantOp %row CompositeInsert %n %blank 1
        %taken = SpecConstantOp %uint CompositeExtract %filled 1; %to_row = TypePointer Function %row";
    let body = "%cells = Variable %to_row Function; %size = SizeOf %uint %cells
        put %size; put %chosen; put %taken";
    let module = kernel("Decorate %n SpecId 7; Decorate %flag SpecId 8", declarations, body);
    assert_eq!(results(&module), [16, 0, 2]);

    let queue = Queue::new();
    let program = create(&queue, &module).unwrap();
    assert_eq!(specialise(&program, 9, 0u32), CL_INVALID_SPEC_ID);
    assert_eq!(specialise(&program, 7, 0u8), CL_INVALID_VALUE);
    assert_eq!(specialise(&queue.context.program(""), 7, 0u32), CL_INVALID_PROGRAM);
    assert_eq!([specialise(&program, 7, 5u32), specialise(&program, 8, 2u8)], [CL_SUCCESS; 2]);
    build(&program).unwrap();
    assert_eq!(output(&queue, &program), [40, 1, 5]);
    assert_eq!(output(&queue, &load(&queue, &binary(&program)).unwrap()), [40, 1, 5]);
    assert_eq!(info!(u8, clGetProgramInfo(program.0, CL_PROGRAM_IL)), module);
}

#[test]
fn modules_link_with_each_other_and_with_source() {
    let queue = Queue::new();
    let import = "%f = Function %uint 0 %unary; %x = FunctionParameter %uint; FunctionEnd";
    let body = "%y = FunctionCall %uint %f #3; put %y";
    let main = kernel("Decorate %f LinkageAttributes \"f\" Import", import, body);
    let log = build(&create(&queue, &main).unwrap()).unwrap_err();
    assert!(log.contains("'f' is called but never defined"), "{log}");

    let square = "%g = Function %uint 0 %unary; %x = FunctionParameter %uint; %only = Label
        %y = IMul %uint %x %x; ReturnValue %y; FunctionEnd";
    let library = module("Decorate %g LinkageAttributes \"g\" LinkOnceODR", "", square);
    let [main, first, second] =
        [&main, &library, &library].map(|it| compiled(create(&queue, it).unwrap()));
    let source = compiled(queue.context.program("int g(int); int f(int x) { return g(x) + 1; }"));
    let linked = link(&queue, &[&main, &source, &first, &second], c"").0.unwrap();
    assert_eq!(output(&queue, &linked), [10]);
    assert_eq!(output(&queue, &load(&queue, &binary(&linked)).unwrap()), [10]);
}

#[test]
fn a_kernel_describes_itself() {
    let notes = r#"ExecutionMode %k LocalSize 2 1 1; ExecutionMode %k VecTypeHint 262149
        Name %out "result"; Decorate %out FuncParamAttr NoAlias"#;
    let queue = Queue::new();
    let describe = |notes: &str| {
        let kernel = built(&queue, &kernel(notes, "", "")).kernel("k", &[]);
        let qualifiers = info!(u64, clGetKernelArgInfo(kernel.0, 0, CL_KERNEL_ARG_TYPE_QUALIFIER));
        assert_eq!(qualifiers, [CL_KERNEL_ARG_TYPE_RESTRICT.into()]);
        [
            text(info!(u8, clGetKernelInfo(kernel.0, CL_KERNEL_ATTRIBUTES))),
            text(info!(u8, clGetKernelArgInfo(kernel.0, 0, CL_KERNEL_ARG_NAME))),
            text(info!(u8, clGetKernelArgInfo(kernel.0, 0, CL_KERNEL_ARG_TYPE_NAME))),
        ]
    };
    assert_eq!(
        describe(notes),
        ["reqd_work_group_size(2,1,1) vec_type_hint(float4)", "result", "int*"]
    );
    assert_eq!(
        describe(&format!("%types = String \"kernel_arg_type.k.uint*,\"; {notes}"))[2],
        "uint*"
    );
}

#[test]
fn a_module_may_have_either_byte_order() {
    let module = kernel("", "", "put #6");
    let swapped: Vec<_> = module.chunks(4).flat_map(|word| word.iter().rev()).copied().collect();
    assert_eq!(results(&swapped), [6]);
}

#[test]
fn lines_reach_the_ir() {
    use lanecl::frontend::{self, spirv};
    let bytes = kernel("%file = String \"a.cl\"", "", "Line %file 12 1; put #6");
    let unit = spirv::compile(&spirv::Module { bytes, ..Default::default() }, &Default::default());
    let program = frontend::link(&[unit.unwrap().into()]).unwrap();
    let variables = program.place_variables(|_| Ok(()), |(), _| 0).unwrap();
    let module = program.lower(0, &variables).unwrap();
    let mut insts = module.functions.values().flat_map(|function| function.values.values());
    let pos = insts.find(|inst| matches!(inst.op, lanecl::ir::Op::Store(_))).unwrap().pos;
    assert_eq!((&*module.files[pos.file as usize], pos.line), ("a.cl", 12));
}
