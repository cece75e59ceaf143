//! Checks that a function is well formed: definitions dominate uses, and types fit operations.

use super::cfg::{Cfg, Dominators};
use super::{AtomicOp, Block, Elem, Exit, Function, Inst, Op, Type, Value};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

/// The first fault found, naming values and blocks as `Display` does.
pub fn verify(func: &Function) -> Result<(), String> {
    let cfg = Cfg::new(func);
    if !cfg.preds[func.entry].is_empty() {
        return Err("an edge leads to the entry block".into());
    }
    let dominators = Dominators::new(&cfg);
    let mut homes = SecondaryMap::<Value, Option<Block>>::new();
    for &block in &cfg.order {
        let available = |homes: &SecondaryMap<Value, Option<Block>>, value: Value| {
            let defined = homes[value].is_some_and(|home| dominators.dominates(home, block));
            defined || func[value].op.is_floating() && well_typed(func, &func[value])
        };
        let data = &func[block];
        for (place, &value) in data.params.iter().chain(&data.insts).enumerate() {
            let inst = &func[value];
            let op = inst.op;
            if (op == Op::Param) != (place < data.params.len()) || op.is_floating() {
                return Err(format!("{block}: {value} ({op:?}) cannot stand here"));
            }
            if let Some(arg) = inst.args.iter().find(|&&arg| !available(&homes, arg)) {
                return Err(format!("{block}: {value} ({op:?}) uses {arg}, which is unavailable"));
            }
            if !well_typed(func, inst) {
                let types: Vec<_> = inst.args.iter().map(|&arg| func[arg].ty.to_string()).collect();
                let (types, ty) = (types.join(", "), inst.ty);
                return Err(format!("{block}: {value} ({op:?}) cannot make {ty} from ({types})"));
            }
            if homes[value].replace(block).is_some() {
                return Err(format!("{block}: {value} is defined twice"));
            }
        }
        if let Some(value) = data.exit.uses().find(|&value| !available(&homes, value)) {
            return Err(format!("{block}: the exit uses {value}, which is unavailable"));
        }
        check_exit(func, &data.exit).map_err(|fault| format!("{block}: {fault}"))?;
    }
    Ok(())
}

fn check_exit(func: &Function, exit: &Exit) -> Result<(), String> {
    let ty = |value: &Value| func[*value].ty;
    match exit {
        Exit::Branch(on, _) if ty(on) != Type::BOOL => return Err(format!("{on} is no bool")),
        Exit::Return(result) if result.as_ref().map_or(Type::VOID, ty) != func.result => {
            return Err(format!("the function must return {}", func.result));
        }
        _ => {}
    }
    for edge in exit.edges() {
        if !edge.args.iter().map(ty).eq(func[edge.to].params.iter().map(ty)) {
            return Err(format!("the arguments do not fit the parameters of {}", edge.to));
        }
    }
    Ok(())
}

/// Whether the types of an instruction's operands and result fit its operation.
pub fn well_typed(func: &Function, inst: &Inst) -> bool {
    use Op::*;
    let ty = inst.ty;
    let args: SmallVec<[Type; 4]> = inst.args.iter().map(|&arg| func[arg].ty).collect();
    let args = &args[..];
    if !ty.lanes.is_power_of_two() || ty.lanes > 64 || args.contains(&Type::VOID) {
        return false;
    }
    let arg = |k: usize| args.get(k).copied().unwrap_or(Type::VOID);
    let (first, void, address) = (arg(0), ty == Type::VOID, Type::I64);
    let (int, float) = (ty.elem.is_int(), ty.elem.is_float());
    let mask = |ty: Type| ty.with_elem(Elem::Bool);
    let data = |ty: Type| ty.elem.bytes() > 0;
    let word = |ty: Type| matches!(ty.elem, Elem::I32 | Elem::I64);
    let native = |ty: Type| matches!(ty.elem, Elem::F32 | Elem::F64);
    let converts = args == [ty.with_elem(first.elem)];
    let compares = args == [first, first] && ty == mask(first);
    let indexes = |of: Type, scale: u8| {
        word(arg(1)) && arg(1).lanes == of.lanes && data(of) && matches!(scale, 1 | 2 | 4 | 8)
    };
    match inst.op {
        Const(bits) => !void && bits <= ty.elem.ones(),
        Lanes(list) => func.list(list).len() == ty.lanes.into(),
        Undef | Param => !void,
        SlotAddr(slot) => ty == address && func.slots.is_valid(slot),
        GlobalAddr(_) => ty == address,
        Get(var) => func.vars.get(var) == Some(&ty),
        Set(var) => void && func.vars.get(var).is_some_and(|&ty| args == [ty]),
        Add | Sub | Mul | MulHiS | MulHiU | DivS | DivU | RemS | RemU | Shl | ShrS | ShrU
        | Rotl | MinS | MinU | MaxS | MaxU => int && args == [ty, ty],
        And | Or | Xor => !float && args == [ty, ty],
        Abs | Clz | Ctz | Popcount => int && args == [ty],
        PtrAdd => ty.elem == Elem::I64 && args == [ty, ty],
        FAdd | FSub | FMul | FDiv | FMin | FMax => float && args == [ty, ty],
        Fma => float && args == [ty, ty, ty],
        Sqrt | FNeg | FAbs | Floor | Ceil | Trunc | Rint => float && args == [ty],
        ICmp(_) => compares && !first.elem.is_float(),
        FCmp(_) => compares && first.elem.is_float(),
        Select => args == [Type::BOOL, ty, ty] || args == [mask(ty), ty, ty],
        ZExt | SExt => converts && int && !first.elem.is_float() && first.elem < ty.elem,
        Narrow => converts && int && first.elem.is_int() && first.elem > ty.elem,
        FConvert => converts && float && first.elem.is_float() && first != ty,
        SToF | UToF => converts && native(ty) && word(first),
        FToS | FToU | FToSInRange => converts && word(ty) && native(first),
        Bitcast => args.len() == 1 && data(ty) && first.bytes() == ty.bytes(),
        Splat => ty.is_vector() && args == [ty.lane()],
        Build => args.len() == ty.lanes.into() && args.iter().all(|&arg| arg == ty.lane()),
        Extract(lane) => args.len() == 1 && ty == first.lane() && lane < first.lanes,
        Shuffle(list) => {
            let lanes = func.list(list);
            let exists = |&lane: &u64| lane < 2 * u64::from(first.lanes) || lane == Op::ANY_LANE;
            let shaped = ty.elem == first.elem && lanes.len() == ty.lanes.into();
            args == [first, first] && shaped && lanes.iter().all(exists)
        }
        Any | All => args == [mask(first)] && ty == Type::BOOL,
        MaskBits => args == [mask(first)] && ty == Type::I64,
        Load(_) => data(ty) && args == [address],
        Store(_) => void && data(arg(1)) && args == [address, arg(1)],
        MaskedLoad(_) => data(ty) && args == [address, mask(ty)],
        MaskedStore(_) => void && data(arg(1)) && args == [address, arg(1), mask(arg(1))],
        Gather(_, scale) => indexes(ty, scale) && args == [address, arg(1), mask(ty)],
        Scatter(_, scale) => {
            void && indexes(arg(2), scale) && args == [address, arg(1), arg(2), mask(arg(2))]
        }
        Prefetch => void && args == [address],
        Copy { .. } => void && args == [address; 3] && func.as_const(inst.args[2]).is_some(),
        Zero(_) => void && args == [address; 2] && func.as_const(inst.args[1]).is_some(),
        Atomic(op, ..) => {
            let count = if op == AtomicOp::CompareExchange { 3 } else { 2 };
            word(ty) && !ty.is_vector() && *args == [address, ty, ty][..count]
        }
        Fence(..) => void && args.is_empty(),
        Barrier => void && (args.is_empty() || args == [Type::I32]),
        Collective(collective) => match collective {
            super::Collective::Barrier => void && args.is_empty(),
            super::Collective::Pool(_) => void && args.len() == 1,
            super::Collective::Total(_) => args.is_empty(),
            super::Collective::Ballot => ty == Type::I32 && args == [Type::BOOL],
            super::Collective::Shuffle => !ty.is_vector() && args == [ty, Type::I32],
            _ => !ty.is_vector() && args == [ty],
        },
        WorkItem(_, dimension) => ty == Type::I64 && dimension < 3,
        Image(_) => word(ty) && args == [address],
        IsIn(_) => ty == Type::BOOL && args == [address],
        Call(_) => true,
        Host(_) => args.len() <= 8 && !args.iter().chain([&ty]).any(|ty| ty.is_vector()),
        CallAddress => {
            (void || ty == address) && [address; 7].starts_with(args) && first == address
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::ir::text::parse;

    #[test]
    fn faults_are_named() {
        let fault = |text| super::verify(&parse(text)).unwrap_err();
        assert!(fault("b0(v0: i32): v1 = add v0, 1:i64").contains("cannot make i32"));
        assert!(fault("b0: jump b1; b1(v0: i32): return").contains("do not fit"));
        let skipped =
            "b0(v0: bool): branch v0, b1, b2; b1: v1 = xor v0, v0; jump b2; b2: return v1";
        assert!(fault(skipped).contains("unavailable"));
    }
}
