//! Reads a module's declarations, then its functions, then its entry points.

use super::annotations::Annotations;
use super::constants::{self, Constant, Known};
use super::types::{Kind, Type, space_of};
use super::words::Instruction;
use super::{Checked, Id, code, kernel};
use crate::frontend::diagnostic::File;
use crate::frontend::options::Options;
use crate::frontend::token::Location;
use crate::frontend::tree::{Function, FunctionId, Linkage, Unit, Variable, VariableId};
use crate::frontend::types::{MAX_ALIGNMENT, MAX_VARIABLE_BYTES, Qualifiers, Ty};
use crate::ir::{self, Pos, Space};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Decoration, FunctionParameterAttribute as Attribute, MemoryModel,
    Op as Code,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

pub struct Reader<'m> {
    pub unit: Unit,
    pub annotations: Annotations<'m>,
    pub specialised: &'m BTreeMap<u32, u64>,
    pub types: FxHashMap<Id, Type>,
    /// Of each struct, with their offsets.
    pub members: FxHashMap<Id, Vec<(Type, u64)>>,
    /// The addresses of variables are among them.
    pub constants: FxHashMap<Id, Constant>,
    /// What is left of [`constants::BUDGET`].
    pub budget: u64,
    /// The variables that stand for work-item functions, with their pointer types.
    pub built_ins: FxHashMap<Id, (BuiltIn, Type)>,
    pub signatures: FxHashMap<Id, Rc<Signature>>,
    /// The variables that hold constant aggregates.
    tables: FxHashMap<Id, VariableId>,
    files: FxHashMap<Id, u32>,
}

pub struct Signature {
    pub function: FunctionId,
    pub params: Vec<Parameter>,
    pub result: Type,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub id: Id,
    pub ty: Type,
    /// The type of the object that the caller copies, if it passes the address of a copy.
    pub copied: Option<Type>,
}

pub fn read<'m>(
    instructions: &[Instruction<'m>],
    specialised: &'m BTreeMap<u32, u64>,
    options: &Options,
) -> Checked<Unit> {
    let mut reader = Reader {
        unit: Unit { relaxed_math: options.unsafe_math, ..Unit::default() },
        annotations: Annotations::gather(instructions)?,
        specialised,
        types: FxHashMap::default(),
        members: FxHashMap::default(),
        constants: FxHashMap::default(),
        budget: constants::BUDGET,
        built_ins: FxHashMap::default(),
        signatures: FxHashMap::default(),
        tables: FxHashMap::default(),
        files: FxHashMap::default(),
    };
    let (mut rest, mut bodies) = (instructions, Vec::new());
    while let Some(inst) = rest.split_off_first() {
        let declared = if inst.code == Code::Function {
            reader.declare_function(inst, &mut rest).map(|body| bodies.extend(body))
        } else {
            reader.declare(inst)
        };
        declared.map_err(|cause| inst.blame(cause))?;
    }
    let has_model = instructions.iter().any(|inst| inst.code == Code::MemoryModel);
    require!(has_model, "it has no OpMemoryModel");
    for (signature, instructions) in bodies {
        let name = reader.unit.functions[signature.function].name.clone();
        let body = code::translate(&mut reader, &name, &signature, instructions);
        let body = body.map_err(|cause| format!("function '{name}': {cause}"))?;
        reader.unit.functions[signature.function].body = Some(body.into());
    }
    kernel::declare_all(&mut reader, instructions)?;
    Ok(reader.unit)
}

type Definition<'i, 'm> = (Rc<Signature>, &'i [Instruction<'m>]);

impl<'m> Reader<'m> {
    fn declare(&mut self, inst: &Instruction) -> Checked<()> {
        use Code::*;
        match inst.code {
            MemoryModel => check_model(inst),
            Variable => self.declare_variable(inst),
            Undef
            | ConstantNull
            | ConstantTrue
            | ConstantFalse
            | Constant
            | ConstantSampler
            | ConstantComposite
            | SpecConstantTrue
            | SpecConstantFalse
            | SpecConstant
            | SpecConstantComposite
            | SpecConstantOp => self.declare_constant(inst),
            code if code == TypeForwardPointer || code.is_type() => self.declare_type(inst),
            ExtInst if self.is_remark(inst) => Ok(()),
            // A capability does no harm until an instruction needs it.
            Capability | Extension | ExtInstImport | EntryPoint | ExecutionMode
            | ExecutionModeId | Source | SourceContinued | SourceExtension | String | Name
            | MemberName | ModuleProcessed | Line | NoLine | Nop | Decorate | DecorateId
            | DecorateString | MemberDecorate | MemberDecorateString | DecorationGroup
            | GroupDecorate | GroupMemberDecorate => Ok(()),
            _ => refuse!("it is not supported outside a function"),
        }
    }

    /// Whether an instruction means nothing when the program runs.
    pub fn is_remark(&self, inst: &Instruction) -> bool {
        let is_debug = |set: &String| {
            set.starts_with("NonSemantic.")
                || matches!(&**set, "OpenCL.DebugInfo.100" | "DebugInfo" | "SPIRV.debug")
        };
        match (inst.code, inst.operands) {
            (Code::ExtInst, [set, ..]) => self.annotations.strings.get(set).is_some_and(is_debug),
            (code, _) => matches!(code, Code::Line | Code::NoLine | Code::Nop),
        }
    }

    /// The position that an `OpLine` gives.
    pub fn position(&mut self, inst: &Instruction) -> Checked<Pos> {
        let [name, line] = inst.first()?;
        let text = self.annotations.strings.get(&name).ok_or("its file is not a string")?;
        let files = &mut self.unit.files;
        let file = *self.files.entry(name).or_insert_with(|| {
            files.push(File { name: text.as_str().into(), text: [].into(), line_shift: 0 });
            files.len() as u32 - 1
        });
        Ok(Pos { file, line })
    }

    /// The alignment of a variable that holds this type.
    pub fn alignment(&self, variable: Id, ty: Type) -> Checked<u32> {
        let asked = match self.annotations.number(variable, Decoration::AlignmentId) {
            Some(id) => self.integer(id)?,
            None => self.annotations.number(variable, Decoration::Alignment).unwrap_or(1).into(),
        };
        let is_valid = asked.is_power_of_two() && asked <= MAX_ALIGNMENT.into();
        require!(is_valid, "an alignment must be a power of two up to {MAX_ALIGNMENT}");
        Ok(ty.layout.align.max(asked as u32))
    }

    fn declare_variable(&mut self, inst: &Instruction) -> Checked<()> {
        let (pointer, space) = (self.ty(inst.ty)?, space_of(inst.word(0)?)?);
        let ty = self.sized(self.pointee(pointer)?.id)?;
        if let Some(number) = self.annotations.number(inst.id, Decoration::BuiltIn) {
            let built_in = BuiltIn::from_u32(number).ok_or("the built-in variable is unknown")?;
            self.built_ins.insert(inst.id, (built_in, pointer));
            return Ok(());
        }
        let is_shared = matches!(space, Space::Global | Space::Constant | Space::Local);
        require!(is_shared && pointer.space()? == space, "its storage class does not suit it");
        let (name, linkage, is_imported) = self.annotations.symbol(inst.id)?;
        let initial = match inst.operands.get(1) {
            Some(&id) => self.constant(id)?.clone(),
            None => Constant { ty, known: Known::Zero },
        };
        require!(initial.ty.matches(ty), "its initialiser has the wrong type");
        let is_blank = matches!(initial.known, Known::Zero | Known::Undefined);
        require!(is_blank || space != Space::Local, "local memory cannot be initialised");
        let align = self.alignment(inst.id, ty)?;
        let id = self.add_variable(name, space, align, &initial)?;
        let variable = &mut self.unit.variables[id];
        variable.linkage = linkage;
        variable.qualifiers.is_const = self.annotations.has(inst.id, Decoration::Constant);
        variable.contents.take_if(|_| is_imported);
        self.constants.insert(inst.id, Constant { ty: pointer, known: Known::Address(id, 0) });
        Ok(())
    }

    /// The variable in constant memory that holds an aggregate constant.
    pub fn table(&mut self, id: Id) -> Checked<VariableId> {
        if !self.tables.contains_key(&id) {
            let constant = self.constant(id)?.clone();
            let align = constant.ty.layout.align;
            let table = self.add_variable(format!("%{id}"), Space::Constant, align, &constant)?;
            self.tables.insert(id, table);
        }
        Ok(self.tables[&id])
    }

    fn add_variable(
        &mut self,
        name: String,
        space: Space,
        align: u32,
        initial: &Constant,
    ) -> Checked<VariableId> {
        let fits = initial.ty.layout.size <= MAX_VARIABLE_BYTES;
        require!(fits, "'{name}' is larger than {MAX_VARIABLE_BYTES} bytes");
        let (ty, contents) = (self.for_linker(initial.ty), Some(self.contents(initial)?));
        let (linkage, qualifiers, at) =
            (Linkage::Internal, Qualifiers::of(space), Location::default());
        Ok(self.unit.variables.push(Variable {
            name,
            linkage,
            ty,
            qualifiers,
            align,
            contents,
            at,
        }))
    }

    /// Takes the function's instructions from `rest`, and gives its blocks if it has any.
    fn declare_function<'i>(
        &mut self,
        inst: &Instruction,
        rest: &mut &'i [Instruction<'m>],
    ) -> Checked<Option<Definition<'i, 'm>>> {
        let end = rest.iter().position(|inst| inst.code == Code::FunctionEnd);
        let (own, after) = rest.split_at(end.ok_or("it has no OpFunctionEnd")?);
        *rest = &after[1..];
        let first_block = own.iter().position(|inst| inst.code == Code::Label);
        let (head, blocks) = own.split_at(first_block.unwrap_or(own.len()));
        let params = head.iter().filter(|inst| !self.is_remark(inst));
        let params = params.map(|inst| self.parameter(inst).map_err(|cause| inst.blame(cause)));
        let params: Vec<_> = params.collect::<Checked<_>>()?;
        let result = self.ty(inst.ty)?;
        require!(result.kind != Kind::Abstract, "type %{} has no values", result.id);

        let (name, linkage, _) = self.annotations.symbol(inst.id)?;
        // OpenCL C passes and returns structs by such addresses, so the two link with each other.
        let (linked_result, linked_params) = match &params[..] {
            [first, others @ ..]
                if result.ir() == ir::Type::VOID
                    && self.annotations.has_attribute(first.id, Attribute::Sret)
                    && self.pointee(first.ty)?.is_aggregate() =>
            {
                (self.pointee(first.ty)?, others)
            }
            all => (result, all),
        };
        let passed =
            |param: &Parameter| param.copied.filter(|it| it.is_aggregate()).unwrap_or(param.ty);
        let linked_params: Vec<Ty> =
            linked_params.iter().map(|it| self.for_linker(passed(it))).collect();
        let linked_result = self.for_linker(linked_result);
        let function = self.unit.functions.push(Function {
            name,
            linkage,
            params: linked_params,
            result: linked_result,
            body: None,
            at: Location::default(),
        });
        let signature = Rc::new(Signature { function, params, result });
        self.signatures.insert(inst.id, signature.clone());
        Ok(first_block.map(|_| (signature, blocks)))
    }

    fn parameter(&self, inst: &Instruction) -> Checked<Parameter> {
        require!(inst.code == Code::FunctionParameter, "it stands before the first block");
        let ty = self.sized(inst.ty)?;
        let copied = match self.annotations.has_attribute(inst.id, Attribute::ByVal) {
            true => Some(self.sized(self.pointee(ty)?.id)?),
            false => Some(ty).filter(|ty| ty.is_aggregate()),
        };
        Ok(Parameter { id: inst.id, ty, copied })
    }
}

fn check_model(inst: &Instruction) -> Checked<()> {
    let [addressing, memory] = inst.first()?;
    require!(memory == MemoryModel::OpenCL as u32, "the module is not for OpenCL");
    let is_wide = addressing == AddressingModel::Physical64 as u32;
    require!(is_wide, "the device's addresses have 64 bits: compile for spir64");
    Ok(())
}
