//! Entry points: their arguments and execution modes, as the runtime sees them.

use super::reader::{Parameter, Reader};
use super::types::{Kind, Type, with_sign};
use super::words::{self, Instruction};
use super::{Checked, Id, code};
use crate::builtins::Scalar;
use crate::frontend::program::{Kernel, KernelArgument};
use crate::frontend::token::Location;
use crate::frontend::tree::{Function, Linkage};
use crate::frontend::types::Ty;
use crate::ir::{Param, SUB_GROUP_SIZE, Space};
use rspirv::spirv::{
    Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute as Attribute, Op as Code,
};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Default)]
struct Modes {
    required_size: Option<[u64; 3]>,
    size_hint: Option<[u64; 3]>,
    type_hint: Option<String>,
    forbids_contraction: bool,
}

pub fn declare_all(reader: &mut Reader, instructions: &[Instruction]) -> Checked<()> {
    let mut modes = FxHashMap::<Id, Modes>::default();
    for inst in instructions {
        if let (Code::ExecutionMode | Code::ExecutionModeId, [function, ..]) =
            (inst.code, inst.operands)
        {
            let modes = modes.entry(*function).or_default();
            read_mode(reader, inst, modes).map_err(|cause| inst.blame(cause))?;
        }
    }
    let (written_types, mut names) = (written_types(reader), FxHashSet::default());
    for inst in instructions.iter().filter(|inst| inst.code == Code::EntryPoint) {
        let mut declare = || {
            let ([model, function], (name, _)) = (inst.first()?, words::string(inst.rest(2))?);
            require!(model == ExecutionModel::Kernel as u32, "'{name}' is a shader, not a kernel");
            require!(names.insert(name.clone()), "two kernels are named '{name}'");
            let modes = modes.get(&function).cloned().unwrap_or_default();
            let types = written_types.get(&name).map_or("", String::as_str);
            declare(reader, function, name, modes, types)
        };
        declare().map_err(|cause| inst.blame(cause))?;
    }
    Ok(())
}

fn read_mode(reader: &Reader, inst: &Instruction, modes: &mut Modes) -> Checked<()> {
    let sizes = || {
        let [_, _, sizes @ ..] = inst.first::<5>()?;
        let [x, y, z] = sizes.map(|word| match inst.code {
            Code::ExecutionModeId => reader.integer(word),
            _ => Ok(word.into()),
        });
        let sizes = [x?, y?, z?];
        require!(sizes.iter().all(|size| (1..1 << 32).contains(size)), "a size is 0 or too large");
        Ok(Some(sizes))
    };
    use ExecutionMode::*;
    match ExecutionMode::from_u32(inst.word(1)?) {
        Some(LocalSize | LocalSizeId) => modes.required_size = sizes()?,
        Some(LocalSizeHint | LocalSizeHintId) => modes.size_hint = sizes()?,
        Some(VecTypeHint) => modes.type_hint = type_hint(inst.word(2)?),
        Some(ContractionOff) => modes.forbids_contraction = true,
        Some(SubgroupSize) => {
            let fits = inst.word(2)? == SUB_GROUP_SIZE;
            require!(fits, "the device's sub-groups have {SUB_GROUP_SIZE} work-items");
        }
        Some(Initializer | Finalizer) => refuse!("programs have no constructors or destructors"),
        _ => {}
    }
    Ok(())
}

fn type_hint(hint: u32) -> Option<String> {
    use Scalar::*;
    let scalar = [Char, Short, Int, Long, Half, Float, Double].get(hint as usize & 0xffff)?;
    Some(crate::builtins::Ty::Number(*scalar, ((hint >> 16) as u8).max(1)).to_string())
}

/// SPIR-V's types have no signs, so the LLVM translator keeps those of the source in strings such as
/// `kernel_arg_type.NAME.float*,uint,`.
fn written_types(reader: &Reader) -> FxHashMap<String, String> {
    let split = |text: &String| {
        let (kernel, types) = text.strip_prefix("kernel_arg_type.")?.rsplit_once('.')?;
        Some((kernel.into(), types.into()))
    };
    reader.annotations.strings.values().filter_map(split).collect()
}

fn declare(reader: &mut Reader, id: Id, name: String, modes: Modes, types: &str) -> Checked<()> {
    let Modes { required_size, size_hint, type_hint, forbids_contraction } = modes;
    let signature = reader.signatures.get(&id).ok_or("its function does not exist")?.clone();
    require!(signature.result.kind == Kind::Plain(Ty::Void), "kernel '{name}' has a result");
    let arguments = signature.params.iter().map(|param| argument(reader, param));
    let mut arguments: Vec<_> = arguments.collect::<Checked<_>>()?;
    if types.split_terminator(',').count() == arguments.len() {
        for (argument, written) in arguments.iter_mut().zip(types.split(',')) {
            argument.type_name = written.into();
        }
    }
    let body = code::enter(reader, &name, &signature, !forbids_contraction)?;
    let function = reader.unit.functions.push(Function {
        name: name.clone(),
        linkage: Linkage::Internal,
        params: Vec::new(),
        result: Ty::Void,
        body: Some(body.into()),
        at: Location::default(),
    });
    let kernel = Kernel::new(name, (required_size, size_hint, type_hint), arguments, true);
    reader.unit.kernels.push((function, kernel));
    Ok(())
}

fn argument(reader: &Reader, &Parameter { id, ty, copied }: &Parameter) -> Checked<KernelArgument> {
    let notes = &reader.annotations;
    let passed = copied.unwrap_or(ty);
    let (param, space) = match passed.kind {
        _ if copied.is_some() => {
            let size = passed.layout.size.try_into().map_err(|_| "an argument is too large")?;
            (Param::Bytes { size, align: passed.layout.align }, Space::Private)
        }
        Kind::Pointer(Space::Local, _) => (Param::Local, Space::Local),
        Kind::Pointer(space @ (Space::Global | Space::Constant), _) => {
            (Param::Buffer(space), space)
        }
        Kind::Plain(Ty::Image(..)) => (Param::Image, Space::Global),
        Kind::Plain(Ty::Sampler) => (Param::Sampler, Space::Private),
        Kind::Plain(Ty::Number(scalar, _)) if scalar != Scalar::Bool => {
            (Param::Value(ty.ir()), Space::Private)
        }
        _ => refuse!("a kernel cannot take an argument of type %{}", ty.id),
    };
    let is_pointer = matches!(param, Param::Buffer(_) | Param::Local);
    let signed = !notes.has_attribute(id, Attribute::Zext);
    Ok(KernelArgument {
        name: notes.names.get(&id).cloned().unwrap_or_default(),
        type_name: match is_pointer {
            true => spell(reader, reader.pointee(ty)?, true) + "*",
            false => spell(reader, passed, signed),
        },
        param,
        size: passed.layout.size as usize,
        space,
        image: match ty.kind {
            Kind::Plain(Ty::Image(kind, access)) => Some((kind.into(), access.into())),
            _ => None,
        },
        is_const: is_pointer
            && (space == Space::Constant || notes.has_attribute(id, Attribute::NoWrite)),
        is_restrict: is_pointer
            && (notes.has_attribute(id, Attribute::NoAlias) || notes.has(id, Decoration::Restrict)),
        is_volatile: is_pointer && notes.has(id, Decoration::Volatile),
    })
}

fn spell(reader: &Reader, ty: Type, signed: bool) -> String {
    let types = &reader.unit.types;
    match (ty.kind, reader.annotations.names.get(&ty.id)) {
        (Kind::Plain(Ty::Number(scalar, width)), _) => {
            types.spell_bare(Ty::Number(with_sign(scalar, signed), width))
        }
        (Kind::Plain(plain), _) => types.spell_bare(plain),
        // Clang names a struct `struct.TAG`.
        (_, Some(name)) => name.replacen('.', " ", 1),
        _ => "void".into(),
    }
}
