//! Splits a module into instructions, by rspirv's grammar.
//!
//! Operands stay words. rspirv's own parser panics on some malformed modules, and refuses the
//! `OpSpecConstantOp` access chains that compilers emit.

use super::support::VERSIONS;
use super::{Checked, Id};
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rspirv::spirv::{MAGIC_NUMBER, Op as Code};
use rustc_hash::FxHashSet;

const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy)]
pub struct Instruction<'m> {
    pub code: Code,
    /// The result's type and the result; 0 where there is none.
    pub ty: Id,
    pub id: Id,
    pub operands: &'m [u32],
    /// In words from the module's start.
    pub offset: usize,
}

/// The module's words, whichever byte order it was written in.
pub fn of_bytes(bytes: &[u8]) -> Checked<Vec<u32>> {
    let (words, rest) = bytes.as_chunks();
    let read = match words.first() {
        Some(first) if *first == MAGIC_NUMBER.to_le_bytes() => u32::from_le_bytes,
        Some(first) if *first == MAGIC_NUMBER.to_be_bytes() => u32::from_be_bytes,
        _ => refuse!("it does not start with SPIR-V's magic number"),
    };
    require!(rest.is_empty(), "its size is not a multiple of four bytes");
    Ok(words.iter().copied().map(read).collect())
}

pub fn decode(words: &[u32]) -> Checked<Vec<Instruction<'_>>> {
    require!(words.len() > HEADER_WORDS, "it ends before its first instruction");
    let ([_, major, minor, _], bound) = (words[1].to_be_bytes(), words[3]);
    let is_known = VERSIONS.contains(&(major.into(), minor.into()));
    require!(is_known, "version {major}.{minor} is not supported");
    let (mut instructions, mut defined) = (Vec::new(), FxHashSet::default());
    let mut offset = HEADER_WORDS;
    while let Some(&head) = words.get(offset) {
        let (count, number) = (head as usize >> 16, head & 0xffff);
        let Some(grammar) = INSTRUCTION_TABLE.lookup_opcode(number) else {
            refuse!("the instruction at word {offset} has the unknown opcode {number}");
        };
        let mut inst = Instruction { code: grammar.opcode, ty: 0, id: 0, operands: &[], offset };
        let needed = grammar.operands.iter().filter(|it| it.quantifier == OperandQuantifier::One);
        require!(count > needed.count(), "{}", inst.blame("it lacks operands"));
        let Some(operands) = words.get(offset + 1..offset + count) else {
            refuse!("{}", inst.blame("it runs past the end of the module"));
        };
        inst.operands = operands;
        for operand in grammar.operands.iter().take(2) {
            match operand.kind {
                OperandKind::IdResultType => inst.ty = inst.operands[0],
                OperandKind::IdResult => {
                    inst.id = inst.operands[0];
                    let is_new = (1..bound).contains(&inst.id) && defined.insert(inst.id);
                    require!(is_new, "{}", inst.blame("its id is out of bounds or already in use"));
                }
                _ => break,
            }
            inst.operands = &inst.operands[1..];
        }
        instructions.push(inst);
        offset += count;
    }
    Ok(instructions)
}

impl<'m> Instruction<'m> {
    /// A cause, with the instruction that it was found in.
    pub fn blame(&self, cause: impl std::fmt::Display) -> String {
        let result = if self.id == 0 { String::new() } else { format!("%{} = ", self.id) };
        format!("{result}Op{:?} (word {}): {cause}", self.code, self.offset)
    }

    pub fn word(&self, index: usize) -> Checked<u32> {
        self.operands.get(index).copied().ok_or_else(|| "it lacks operands".into())
    }

    pub fn first<const N: usize>(&self) -> Checked<[u32; N]> {
        self.operands.first_chunk().copied().ok_or_else(|| "it lacks operands".into())
    }

    /// The operands from `index` on.
    pub fn rest(&self, index: usize) -> &'m [u32] {
        self.operands.get(index..).unwrap_or_default()
    }
}

/// The string that starts `words`, and the words after it.
pub fn string(words: &[u32]) -> Checked<(String, &[u32])> {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    let text: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
    let rest = words.get(text.len() / 4 + 1..).ok_or("a string has no end")?;
    Ok((String::from_utf8_lossy(&text).into_owned(), rest))
}

/// A literal number of one word or two, the low one first.
pub fn literal(words: &[u32]) -> u64 {
    words.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word))
}
