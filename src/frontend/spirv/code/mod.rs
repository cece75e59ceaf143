//! Translates the instructions of a function to IR.
//!
//! A struct or array is the address of bytes that never change: a table for a constant, otherwise a
//! private object of the instruction that made it. The optimiser turns these back into values.

mod arithmetic;
mod atomic;
mod call;
mod composite;
mod control;
mod evaluate;
mod extended;
mod group;
mod image;
mod memory;

pub use evaluate::evaluate;

use super::constants::Known;
use super::reader::{Reader, Signature};
use super::types::Type;
use super::words::Instruction;
use super::{Checked, Id};
use crate::frontend::tree::{Body, Callee, Contraction, Translated, VariableId};
use crate::ir::{self, Builder, FuncId, Function, GlobalId, Op, Space, Value};
use cranelift_entity::{EntityRef, PrimaryMap};
use rspirv::spirv::Op as Code;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
struct Operand {
    ty: Type,
    value: Value,
    /// Where an aggregate's bytes are.
    home: Space,
}

struct Translator<'a, 'm> {
    b: Builder<'a>,
    reader: &'a mut Reader<'m>,
    values: FxHashMap<Id, Operand>,
    /// The image and sampler of each `OpSampledImage`.
    sampled: FxHashMap<Id, [Id; 2]>,
    /// The products that a sum may be contracted with.
    products: FxHashMap<Value, ir::Block>,
    body: Body,
    callees: PrimaryMap<FuncId, Callee>,
    contractions: Vec<Contraction>,
}

pub fn translate<'m>(
    reader: &mut Reader<'m>,
    name: &str,
    signature: &Signature,
    blocks: &[Instruction<'m>],
) -> Checked<Body> {
    define(reader, name, signature, false, |this, args| {
        let (result, args) = args.split_at(signature.result.is_aggregate().into());
        for (param, &value) in signature.params.iter().zip(args) {
            this.values.insert(param.id, Operand { ty: param.ty, value, home: Space::Private });
        }
        this.blocks(blocks, signature.result, result.first().copied())
    })
}

/// A kernel's entry. It calls the module's function, which other functions may call too.
pub fn enter(
    reader: &mut Reader,
    name: &str,
    callee: &Signature,
    contracts: bool,
) -> Checked<Body> {
    define(reader, name, callee, contracts, |this, args| {
        let args: Vec<_> = args.iter().map(|&value| (value, Space::Constant)).collect();
        this.call_function(callee, &args);
        Ok(())
    })
}

fn define<'m>(
    reader: &mut Reader<'m>,
    name: &str,
    signature: &Signature,
    allows_contraction: bool,
    fill: impl FnOnce(&mut Translator<'_, 'm>, &[Value]) -> Checked<()>,
) -> Checked<Body> {
    let returns_aggregate = signature.result.is_aggregate();
    let params = returns_aggregate.then_some(ir::Type::I64).into_iter();
    let params: Vec<_> = params.chain(signature.params.iter().map(|it| it.ty.ir())).collect();
    let result = if returns_aggregate { ir::Type::VOID } else { signature.result.ir() };
    let mut function = Function::new(name, &params, result);
    let args = function.params().to_vec();
    let mut translator = Translator::new(reader, &mut function);
    fill(&mut translator, &args)?;
    let Translator { body, callees, contractions, .. } = translator;
    // The types were checked one instruction at a time.
    ir::verify(&function).map_err(|_| "a value is used where its definition may not have run")?;
    let translated = Translated { function, callees, contractions, allows_contraction };
    Ok(Body { translated: Some(translated), ..body })
}

impl<'a, 'm> Translator<'a, 'm> {
    fn new(reader: &'a mut Reader<'m>, function: &'a mut Function) -> Self {
        let entry = function.entry;
        Self {
            b: Builder::new(function, entry),
            reader,
            values: FxHashMap::default(),
            sampled: FxHashMap::default(),
            products: FxHashMap::default(),
            body: Body::default(),
            callees: PrimaryMap::new(),
            contractions: Vec::new(),
        }
    }

    /// Translates any instruction but those that start and end a block.
    fn instruction(&mut self, inst: &Instruction) -> Checked<()> {
        let first_new = self.b.func.values.len();
        if inst.ty == 0 {
            self.statement(inst)?;
        } else {
            let ty = self.reader.ty(inst.ty)?;
            let result = self.expression(inst, ty)?;
            let is_void = ty.ir() == ir::Type::VOID;
            let fits = is_void || result.ty.matches(ty) && self.b.ty(result.value) == ty.ir();
            require!(fits, "its result is not of type %{}", ty.id);
            if !is_void {
                self.values.insert(inst.id, Operand { ty, ..result });
            }
        }
        let func = &*self.b.func;
        let mut new = func.values.values().skip(first_new);
        let is_valid = new.all(|it| it.op.is_floating() || ir::well_typed(func, it));
        require!(is_valid, "the types of its operands and result do not suit it");
        Ok(())
    }

    fn statement(&mut self, inst: &Instruction) -> Checked<()> {
        use Code::*;
        match inst.code {
            Line => self.b.pos = self.reader.position(inst)?,
            NoLine => self.b.pos = ir::Pos::default(),
            Nop | LoopMerge | SelectionMerge | LifetimeStart | LifetimeStop | AssumeTrueKHR => {}
            Store | CopyMemory | CopyMemorySized => self.write_memory(inst)?,
            AtomicStore | AtomicFlagClear => _ = self.atomic(inst)?,
            ControlBarrier | MemoryBarrier | GroupWaitEvents => self.synchronise(inst)?,
            ImageWrite => self.write_image(inst)?,
            _ => refuse!("it is not supported here"),
        }
        Ok(())
    }

    fn expression(&mut self, inst: &Instruction, ty: Type) -> Checked<Operand> {
        use Code::*;
        let value = match inst.code {
            CopyObject | ExpectKHR => return self.operand(inst.word(0)?),
            CompositeExtract => return self.extract(inst, ty),
            Undef if ty.is_aggregate() => self.temporary(ty.layout),
            Undef => self.b.func.undef(ty.ir()),
            CompositeConstruct | CompositeInsert | CopyLogical | Select | VectorShuffle
            | VectorExtractDynamic | VectorInsertDynamic => self.compose(inst, ty)?,
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => self.with_overflow(inst, ty)?,
            Variable
            | Load
            | AccessChain
            | InBoundsAccessChain
            | PtrAccessChain
            | InBoundsPtrAccessChain
            | PtrCastToGeneric
            | GenericCastToPtr
            | GenericCastToPtrExplicit
            | GenericPtrMemSemantics
            | ConvertPtrToU
            | ConvertUToPtr
            | PtrEqual
            | PtrNotEqual
            | PtrDiff
            | SizeOf
            | Bitcast => self.memory(inst, ty)?,
            FunctionCall => self.function_call(inst, ty)?,
            ExtInst => self.extended(inst, ty)?,
            SampledImage
            | Image
            | ImageRead
            | ImageSampleExplicitLod
            | ImageQueryFormat
            | ImageQueryOrder
            | ImageQuerySize
            | ImageQuerySizeLod => self.image(inst, ty)?,
            code if atomic::is_atomic(code) => {
                let old = self.atomic(inst)?;
                self.result(old, ty)?
            }
            code if group::is_collective(code) => self.collective(inst, ty)?,
            _ => self.arithmetic(inst, ty)?,
        };
        Ok(Operand { ty, value, home: Space::Private })
    }

    fn operand(&mut self, id: Id) -> Checked<Operand> {
        if let Some(&operand) = self.values.get(&id) {
            return Ok(operand);
        }
        if let Some(&(built_in, ty)) = self.reader.built_ins.get(&id) {
            let value = self.address_of_built_in(built_in, ty)?;
            return Ok(Operand { ty, value, home: Space::Private });
        }
        let Some(constant) = self.reader.constants.get(&id) else {
            refuse!("%{id} is not a value that is defined before this use");
        };
        let ty = constant.ty;
        let value = match constant.known {
            _ if ty.is_aggregate() => {
                let table = self.reader.table(id)?;
                self.address_of(table)
            }
            Known::Bits(ref lanes) => self.b.func.constant_lanes(ty.ir(), lanes),
            Known::Address(variable, offset) => {
                let start = self.address_of(variable);
                self.b.offset(start, offset as i64)
            }
            Known::Undefined => self.b.func.undef(ty.ir()),
            Known::Zero | Known::Members(_) => self.b.int(ty.ir(), 0),
        };
        Ok(Operand { ty, value, home: Space::Constant })
    }

    /// An operand that must be of this type.
    fn operand_of(&mut self, id: Id, ty: Type) -> Checked<Operand> {
        let operand = self.operand(id)?;
        require!(operand.ty.matches(ty), "%{id} is not of type %{}", ty.id);
        Ok(operand)
    }

    /// The first `N` operands, which must be scalars or vectors.
    fn numbers<const N: usize>(&mut self, inst: &Instruction) -> Checked<[Value; N]> {
        let mut values = [Value::new(0); N];
        for (value, id) in values.iter_mut().zip(inst.first::<N>()?) {
            *value = self.number(id)?;
        }
        Ok(values)
    }

    fn number(&mut self, id: Id) -> Checked<Value> {
        let operand = self.operand(id)?;
        operand.ty.number().map(|_| operand.value)
    }

    fn address_of(&mut self, variable: VariableId) -> Value {
        self.body.variables.push(variable);
        self.b.inst(Op::GlobalAddr(GlobalId::new(variable.index())), ir::Type::I64, &[])
    }
}
