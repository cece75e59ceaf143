//! What instructions compute, above all where SPIR-V differs from OpenCL C.

use super::*;

#[test]
fn the_instruction_gives_an_integer_its_sign() {
    let body = "%a = SDiv %uint #-7 #2; put %a; %b = UDiv %uint #-2 #2; put %b
        %c = SRem %uint #-7 #3; put %c; %d = SMod %uint #-7 #3; put %d; %e = SMod %uint #6 #-3; put %e
        %f = ExtInst %uint %std s_max #-1 #1; put %f; %g = ExtInst %uint %std u_max #-1 #1; put %g
        %byte = UConvert %uchar #254; %h = SConvert %uint %byte; put %h
        %i = ShiftRightArithmetic %uint #-2147483648 %byte; put %i
        %j = SatConvertSToU %uint #-5; put %j";
    assert_eq!(results(&kernel("", "", body)), [-3, i32::MAX, -1, 2, 0, 1, -1, -2, -2, 0]);
}

#[test]
fn comparisons_of_floats_are_ordered_or_not() {
    type Relation = fn(&f32, &f32) -> bool;
    let relations: [(_, Relation); 6] = [
        ("Equal", f32::eq),
        ("NotEqual", f32::ne),
        ("LessThan", f32::lt),
        ("LessThanEqual", f32::le),
        ("GreaterThan", f32::gt),
        ("GreaterThanEqual", f32::ge),
    ];
    let (mut body, mut expected) = ("%NaN = FDiv %float #0.0 #0.0".to_owned(), Vec::new());
    for (name, holds) in relations {
        for (order, with_nan) in [("Ord", false), ("Unord", true)] {
            for (left, value) in [("#1.0", 1.0), ("#2.0", 2.0), ("#3.0", 3.0), ("%NaN", f32::NAN)] {
                let n = expected.len();
                body += &format!(
                    ";%c{n} = F{order}{name} %bool {left} #2.0; %v{n} = Select %uint %c{n} #1 #0; put %v{n}"
                );
                expected.push(i32::from(if value.is_nan() {
                    with_nan
                } else {
                    holds(&value, &2.0)
                }));
            }
        }
    }
    assert_eq!(results::<48>(&kernel("", "", &body))[..], expected);
}

#[test]
fn decorations_round_and_saturate_a_conversion() {
    let notes = "Decorate %up FPRoundingMode RTP; %group = DecorationGroup
        Decorate %group SaturatedConversion; GroupDecorate %group %byte";
    let body = "%up = ConvertFToS %uint #1.25; put %up
        %byte = ConvertFToU %uchar #300.0; %wide = UConvert %uint %byte; put %wide
        %rest = FMod %float #-7.0 #3.0; %whole = ConvertFToS %uint %rest; put %whole";
    assert_eq!(results(&kernel(notes, "", body)), [2, 255, 2]);
}

#[test]
fn vectors_of_three_have_no_fourth_component() {
    let declarations = "%bool3 = TypeVector %bool 3; %three = ConstantComposite %uint3 #1 #2 #3
        %two = ConstantComposite %uint2 #8 #9; %zeros = ConstantNull %uint3";
    let body = "%above = UGreaterThan %bool3 %three %zeros; %all = All %bool %above
        %a = Select %uint %all #1 #0; put %a
        %mixed = VectorShuffle %uint4 %three %two 3 2 4 -1
        %b = CompositeExtract %uint %mixed 0; put %b; %c = VectorExtractDynamic %uint %mixed %a; put %c
        %changed = VectorInsertDynamic %uint3 %three #7 %a
        %joined = CompositeConstruct %uint4 #0 %changed; %d = CompositeExtract %uint %joined 2; put %d";
    assert_eq!(results(&kernel("", declarations, body)), [1, 8, 3, 7]);
}

#[test]
fn structs_are_values_through_calls_and_loops() {
    let declarations = "%pair = TypeStruct %uint %uint2; %inner = ConstantComposite %uint2 #2 #3
        %start = ConstantComposite %pair #1 %inner; %changer = TypeFunction %pair %pair
        %bump = Function %pair 0 %changer; %given = FunctionParameter %pair; %only = Label
        %old = CompositeExtract %uint %given 1 1; %new = IAdd %uint %old #10
        %bumped = CompositeInsert %pair %new %given 1 1; ReturnValue %bumped; FunctionEnd";
    // The two phis change places in each round, and the blocks are not in the order of dominance.
    let body = "Branch %loop
        %after = Label; %x = CompositeExtract %uint %a 1 1; put %x
        %y = CompositeExtract %uint %b 1 1; put %y; Branch %end
        %loop = Label; %a = Phi %pair %start %entry %b %loop; %b = Phi %pair %start %entry %c %loop
        %i = Phi %uint #0 %entry %next %loop; %c = FunctionCall %pair %bump %a
        %next = IAdd %uint %i #1; %more = ULessThan %bool %next #4; BranchConditional %more %loop %after
        %end = Label";
    assert_eq!(results(&kernel("", declarations, body)), [13, 23]);
}

#[test]
fn a_callee_changes_only_its_copy_of_an_argument() {
    let declarations = "%taker = TypeFunction %void %private
        %clear = Function %void 0 %taker; %copy = FunctionParameter %private; %only = Label
        Store %copy #0; Return; FunctionEnd";
    let body = "%own = Variable %private Function #5; %call = FunctionCall %void %clear %own
        %kept = Load %uint %own; put %kept";
    assert_eq!(results(&kernel("Decorate %copy FuncParamAttr ByVal", declarations, body)), [5]);
    assert_eq!(results(&kernel("", declarations, body)), [0]);
}

#[test]
fn work_items_switch_on_their_ids_and_meet_at_barriers() {
    let declarations = "%input = TypePointer Input %ulong3; %id = Variable %input Input
        %shared = TypePointer Workgroup %uint; %total = Variable %shared Workgroup";
    let body = "%ids = Load %ulong3 %id; %x = CompositeExtract %ulong %ids 0
        Store %total #0; ControlBarrier #2 #2 #272
        Switch %x %join 1 0 %odd 3 0 %odd 4 0 %four 5 0 %odd 2 1 %four
        %odd = Label; Branch %join; %four = Label; Branch %join
        %join = Label; %worth = Phi %uint #1 %entry #10 %odd #100 %four
        %before = AtomicIAdd %uint %total #2 #0 %worth; ControlBarrier #2 #2 #272
        %sum = Load %uint %total; %both = ISub %uint %sum %worth
        %place = InBoundsPtrAccessChain %global %out %x; Store %place %both";
    let queue = Queue::new();
    let program =
        built(&queue, &kernel("Decorate %id BuiltIn GlobalInvocationId", declarations, body));
    let out = queue.buffer(&[0; 7]);
    // The last group is partial, which SPIR-V allows without any option.
    queue.launch(&program.kernel("k", &[&out]), &[7], Some(&[6]));
    assert_eq!(queue.read(&out), [131, 122, 131, 122, 32, 122, 0]);
}

#[test]
fn an_exchange_that_compares_gives_the_old_value() {
    let body = "put #4; %missed = AtomicCompareExchange %uint %out #1 #16 #0 #8 #5; put %missed
        %hit = AtomicCompareExchange %uint %out #1 #16 #0 #9 #4; put %hit
        %old = AtomicSMin %uint %out #1 #0 #-1; put %old";
    assert_eq!(results(&kernel("", "", body)), [-1, 4, 4, 9]);
}

#[test]
fn variables_point_into_each_other_and_outlive_a_launch() {
    let declarations = "%row = TypeArray %uint #3; %packed = TypeStruct %uchar %row
        %cells = ConstantComposite %row #5 #6 #7; %blank = ConstantNull %uchar
        %first = ConstantComposite %packed %blank %cells; %to_packed = TypePointer CrossWorkgroup %packed
        %table = Variable %to_packed CrossWorkgroup %first
        %last = SpecConstantOp %global InBoundsPtrAccessChain %table #0 #1 #2
        %to_pointer = TypePointer CrossWorkgroup %global; %link = Variable %to_pointer CrossWorkgroup %last";
    let body = "%cell = Load %global %link; %old = AtomicIIncrement %uint %cell #1 #0; put %old
        %to = ConvertPtrToU %uint %cell; %from = ConvertPtrToU %uint %table
        %offset = ISub %uint %to %from; put %offset";
    let queue = Queue::new();
    let program = built(&queue, &kernel("Decorate %packed CPacked", declarations, body));
    assert_eq!([output(&queue, &program), output(&queue, &program)], [[7, 9], [8, 9]]);
}

#[test]
fn contraction_can_be_forbidden() {
    // The exact square of 1 + 2^-12 needs 25 bits.
    let body = "%square = FMul %float #1.000244140625 #1.000244140625
        %lost = FSub %float %square #1.00048828125; %bits = Bitcast %uint %lost; put %bits";
    assert_eq!(results(&kernel("ExecutionMode %k ContractionOff", "", body)), [0]);
    assert_eq!(results(&kernel("Decorate %lost NoContraction", "", body)), [0]);
    let fused = if lanecl::builtins::Mode::of_host(false).fma { 0.5f32.powi(24) } else { 0.0 };
    assert_eq!(results(&kernel("", "", body)), [fused.to_bits() as i32]);
}

#[test]
fn an_image_saturates_integers_by_the_sign_of_its_format() {
    let declarations = "%image = TypeImage %void 1 0 0 0 0 0 1; %writer = TypeFunction %void %image
        %texel = ConstantComposite %uint4 #-3 #300 #5 #0; %origin = ConstantNull %uint2";
    let function = "%k = Function %void 0 %writer; %to = FunctionParameter %image; %entry = Label
        ImageWrite %to %origin %texel; Return; FunctionEnd";
    let queue = Queue::new();
    let program = built(&queue, &module("EntryPoint Kernel %k \"k\"", declarations, function));
    for (format, expected) in
        [(CL_SIGNED_INT8, [253, 127, 5, 0]), (CL_UNSIGNED_INT8, [255, 255, 5, 0])]
    {
        let image = queue.image(CL_MEM_OBJECT_IMAGE2D, (CL_RGBA, format), [1, 1, 1], &[0u8; 4]);
        queue.launch(&program.kernel("k", &[&image]), &[1], None);
        assert_eq!(queue.read_image::<u8>(&image), expected);
    }
}

#[test]
fn group_instructions_follow_their_scope() {
    let declarations = "%input = TypePointer Input %ulong3; %id = Variable %input Input";
    let body = "%ids = Load %ulong3 %id; %x = CompositeExtract %ulong %ids 0; %n = UConvert %uint %x
        %all = GroupIAdd %uint #2 0 %n; %before = GroupIAdd %uint #3 2 #1
        %both = CompositeConstruct %uint2 #0 %n; %turned = GroupNonUniformShuffleXor %uint2 #3 %both #1
        %neighbour = CompositeExtract %uint %turned 1; %first = GroupNonUniformElect %bool #3
        %flag = Select %uint %first #1 #0; %row = CompositeConstruct %uint4 %all %before %neighbour %flag
        %stored = ExtInst %void %std vstoren %row %x %out";
    let queue = Queue::new();
    let program =
        built(&queue, &kernel("Decorate %id BuiltIn LocalInvocationId", declarations, body));
    let out = queue.buffer(&[[0u32; 4]; 32]);
    queue.launch(&program.kernel("k", &[&out]), &[32], Some(&[32]));
    let expected = Vec::from_iter((0..32).map(|n| [496, n % 16, n ^ 1, u32::from(n % 16 == 0)]));
    assert_eq!(queue.read(&out), expected);
}
