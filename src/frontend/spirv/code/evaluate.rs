//! Computes an `OpSpecConstantOp` by translating it and evaluating the IR.

use super::Translator;
use crate::frontend::spirv::Checked;
use crate::frontend::spirv::constants::Known;
use crate::frontend::spirv::reader::Reader;
use crate::frontend::spirv::words::Instruction;
use crate::frontend::tree::VariableId;
use crate::ir::eval::{self, Lanes};
use crate::ir::{Function, Op, Type, Value};
use cranelift_entity::{EntityRef, PrimaryMap};

/// Bits, to which the address of a variable may be added.
type Relocated = (Lanes, Option<VariableId>);

pub fn evaluate(reader: &mut Reader, inst: &Instruction) -> Checked<Known> {
    let mut func = Function::new("", &[], Type::VOID);
    let mut translator = Translator::new(reader, &mut func);
    translator.instruction(inst)?;
    let result =
        translator.values.get(&inst.id).filter(|result| !result.ty.is_aggregate()).copied();
    let result = result.ok_or("the operation is not one that a constant may use")?;
    // Each value is made after its operands.
    let mut values = PrimaryMap::<Value, Relocated>::new();
    for value in func.values.keys() {
        values.push(step(&func, value, &values).ok_or("its value is not known before a launch")?);
    }
    Ok(match &values[result.value] {
        (lanes, None) => Known::Bits(lanes.clone()),
        (lanes, Some(variable)) => Known::Address(*variable, lanes[0]),
    })
}

fn step(func: &Function, value: Value, values: &PrimaryMap<Value, Relocated>) -> Option<Relocated> {
    let inst = &func[value];
    let zeros = Lanes::from_elem(0, inst.ty.lanes.into());
    let (args, bases): (Vec<_>, Vec<_>) = inst.args.iter().map(|&arg| values[arg].clone()).unzip();
    let base = match (inst.op, &bases[..]) {
        (Op::GlobalAddr(id), _) => return Some((zeros, Some(VariableId::new(id.index())))),
        (Op::Undef, _) => return Some((zeros, None)),
        (Op::PtrAdd | Op::Add | Op::Sub, &[base, None]) | (Op::Add, &[None, base]) => base,
        (Op::Sub, [a, b]) if a == b => None,
        (Op::Select, &[None, a, b]) => [b, a][usize::from(args[0][0] != 0)],
        _ => bases.iter().all(Option::is_none).then_some(None)?,
    };
    let from = inst.args.first().map_or(inst.ty, |&arg| func[arg].ty);
    inst.op.is_pure().then_some(())?;
    Some((eval::vector(func, inst.op, inst.ty, from, &args)?, base))
}
