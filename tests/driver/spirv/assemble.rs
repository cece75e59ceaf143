//! Makes modules of text, by rspirv's grammar.
//!
//! Instructions end with a line or a `;`, and are written as `spirv-as` takes them but without `Op`.
//! `#5` is that constant of type `%uint`, and `#1.5` that of type `%float`.

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::*;
use std::collections::{BTreeSet, HashMap};

const HEAD: &str = r#"Capability Addresses; Capability Kernel; Capability Linkage; Capability Int8
    Capability Int64; %std = ExtInstImport "OpenCL.std"; MemoryModel Physical64 OpenCL"#;

const TYPES: &str = "%void = TypeVoid; %bool = TypeBool; %uchar = TypeInt 8 0; %uint = TypeInt 32 0
    %ulong = TypeInt 64 0; %float = TypeFloat 32; %uint2 = TypeVector %uint 2
    %uint3 = TypeVector %uint 3; %uint4 = TypeVector %uint 4; %ulong3 = TypeVector %ulong 3
    %global = TypePointer CrossWorkgroup %uint; %private = TypePointer Function %uint
    %kernel = TypeFunction %void %global; %unary = TypeFunction %uint %uint";

/// A module with common types and then these sections.
pub fn module(notes: &str, declarations: &str, functions: &str) -> Vec<u8> {
    let words = declarations.split([' ', ';', '\n']).chain(functions.split([' ', ';', '\n']));
    let declare = |number: &str| {
        let ty = if number.contains('.') { "%float" } else { "%uint" };
        format!("#{number} = Constant {ty} {number}\n")
    };
    let constants: BTreeSet<_> =
        words.filter_map(|word| word.strip_prefix('#')).map(declare).collect();
    let constants = String::from_iter(constants);
    assemble(&[HEAD, notes, TYPES, &constants, declarations, functions].join("\n"))
}

/// A module whose kernel `k` has this body and the parameter `%out`. In the body, `put %x` stores
/// the next element of `%out`. Other functions go at the end of the declarations.
pub fn kernel(notes: &str, declarations: &str, body: &str) -> Vec<u8> {
    let mut count = 0;
    let expand = |line: &str| match line.trim().strip_prefix("put ") {
        Some(value) => {
            count += 1;
            format!(
                "%at{count} = PtrAccessChain %global %out #{}; Store %at{count} {value}\n",
                count - 1
            )
        }
        None => format!("{line}\n"),
    };
    let body: String = body.split([';', '\n']).map(expand).collect();
    let head = "%k = Function %void 0 %kernel; %out = FunctionParameter %global; %entry = Label";
    let function = format!("{head}\n{body} Return; FunctionEnd");
    module(&format!("EntryPoint Kernel %k \"k\"\n{notes}"), declarations, &function)
}

pub fn assemble(text: &str) -> Vec<u8> {
    let (mut words, mut ids) = (vec![MAGIC_NUMBER, 0x0001_0400, 0, 0, 0], HashMap::new());
    for line in text.split([';', '\n']).filter(|line| !line.trim().is_empty()) {
        let (result, line) =
            line.split_once(" = ").map_or((None, line), |(id, rest)| (Some(id.trim()), rest));
        let mut tokens: Vec<_> = line.split_whitespace().collect();
        let name = tokens.remove(0);
        let grammar = INSTRUCTION_TABLE.iter().find(|it| it.opname == name).expect(name);
        if let Some(result) = result {
            tokens.insert((grammar.operands[0].kind == OperandKind::IdResultType).into(), result);
        }
        let operands: Vec<_> = tokens.into_iter().flat_map(|it| encode(it, &mut ids)).collect();
        words.push((operands.len() as u32 + 1) << 16 | grammar.opcode as u32);
        words.extend(operands);
    }
    words[3] = ids.len() as u32 + 1;
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn encode<'t>(token: &'t str, ids: &mut HashMap<&'t str, u32>) -> Vec<u32> {
    if token.starts_with(['%', '#']) {
        let next = ids.len() as u32 + 1;
        return vec![*ids.entry(token).or_insert(next)];
    }
    if token.starts_with('"') {
        let bytes = [token.trim_matches('"').as_bytes(), &[0; 4]].concat();
        return bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    }
    macro_rules! named {
        ($($kind:ty)*) => { None$(.or_else(|| token.parse::<$kind>().ok().map(|it| it as u32)))* };
    }
    let word = named!(i64 StorageClass Decoration BuiltIn ExecutionMode FunctionParameterAttribute
        LinkageType FPRoundingMode AddressingModel MemoryModel Capability);
    let operation =
        || INSTRUCTION_TABLE.iter().find(|it| it.opname == token).map(|it| it.opcode as u32);
    let extended = || {
        let mut table = rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE.iter();
        table.find(|it| it.opname == token).map(|it| it.opcode.into())
    };
    let word = word.or_else(operation).or_else(extended);
    vec![word.unwrap_or_else(|| token.parse::<f32>().expect(token).to_bits())]
}
