//! Instructions to bytes.
//!
//! A mnemonic has many encodings. The first time that it meets a combination of operand kinds, we
//! offer iced each of them and remember the shortest that it accepts. (iced's description of the
//! encodings would answer too, but takes milliseconds to load.)

use super::machine::{Arg, Base, Mem, Reg, X86};
use super::registers::{GENERAL, VECTOR};
use iced_x86::{Code, Encoder, Instruction, Mnemonic, OpKind, Register};
use once_cell::sync::Lazy;
use regalloc2::{PReg, RegClass};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// The first byte of every AVX-512 instruction but those on masks alone.
const EVEX: u8 = 0x62;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    None,
    Reg(RegClass, u8),
    Mem {
        bytes: u8,
        vector_index: u8,
        broadcast: bool,
        padded: bool,
    },
    /// By the number of significant bits, the sign included: 8, 9, 32 or 64.
    Imm(u8),
}

/// All that the choice of encoding depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Form {
    mnemonic: Mnemonic,
    kinds: [Kind; 4],
    needs_evex: bool,
}

#[derive(Clone, Copy)]
struct Encoding {
    code: Code,
    immediate: OpKind,
    is_evex: bool,
}

/// A 32-bit displacement that holds an offset into the pool, and the end of its instruction.
pub struct PoolReference {
    pub displacement: usize,
    pub end: usize,
}

pub struct Assembler {
    encoder: Encoder,
    avx512: bool,
    pub size: usize,
    pub pool_references: Vec<(PoolReference, i32)>,
}

impl Assembler {
    pub fn new(avx512: bool) -> Self {
        Self { encoder: Encoder::new(64), avx512, size: 0, pool_references: vec![] }
    }

    /// `inst` has no `Any`, `Frame` or `Spilled` left.
    pub fn put(&mut self, inst: &X86<PReg>) -> Result<(), String> {
        thread_local! {
            static KNOWN: RefCell<FxHashMap<Form, Option<Encoding>>> = RefCell::default();
        }
        let form = Form::of(inst);
        let encoding = KNOWN
            .with_borrow_mut(|known| *known.entry(form).or_insert_with(|| form.search(inst)))
            .filter(|encoding| self.avx512 || !encoding.is_evex)
            .ok_or_else(|| format!("no encoding for {form:?}"))?;
        let start = self.size;
        let instruction = instruction(inst, encoding.code, encoding.immediate);
        self.size +=
            self.encoder.encode(&instruction, 0).map_err(|error| format!("{form:?}: {error}"))?;
        for arg in &inst.args {
            if let Arg::Mem(Mem { base: Base::Pool, offset, .. }) = *arg {
                let displacement =
                    start + self.encoder.get_constant_offsets().displacement_offset();
                self.pool_references.push((PoolReference { displacement, end: self.size }, offset));
            }
        }
        Ok(())
    }

    pub fn put_bytes(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.encoder.write_u8(byte));
        self.size += bytes.len();
    }

    pub fn take_bytes(&mut self) -> Vec<u8> {
        self.encoder.take_buffer()
    }
}

impl Form {
    fn of(inst: &X86<PReg>) -> Self {
        let mut form = Self {
            mnemonic: inst.mnemonic,
            kinds: [Kind::None; 4],
            needs_evex: inst.mask.is_some(),
        };
        for (kind, arg) in form.kinds.iter_mut().zip(&inst.args) {
            *kind = match *arg {
                Arg::Reg(reg) | Arg::Any(reg) => {
                    form.needs_evex |= reg.name.hw_enc() >= 16;
                    Kind::Reg(reg.name.class(), encoded_bytes(reg))
                }
                Arg::Mem(Mem { bytes, index, broadcast, padded, .. }) => {
                    let index = index.filter(|index| index.name.class() == VECTOR);
                    form.needs_evex |= broadcast;
                    Kind::Mem {
                        bytes,
                        vector_index: index.map_or(0, encoded_bytes),
                        broadcast,
                        padded,
                    }
                }
                Arg::Imm(-128..=127) => Kind::Imm(8),
                Arg::Imm(128..=255) => Kind::Imm(9),
                Arg::Imm(value) => Kind::Imm(if i32::try_from(value).is_ok() { 32 } else { 64 }),
            };
        }
        form
    }

    fn immediate_kinds(&self) -> &'static [OpKind] {
        use OpKind::*;
        const NARROWEST_FIRST: &[OpKind] = &[
            Immediate8to16,
            Immediate8to32,
            Immediate8to64,
            Immediate8,
            Immediate16,
            Immediate32,
            Immediate32to64,
            Immediate64,
        ];
        match self.kinds.iter().find(|kind| matches!(kind, Kind::Imm(_))) {
            Some(Kind::Imm(8)) => NARROWEST_FIRST,
            Some(Kind::Imm(9)) => &NARROWEST_FIRST[3..],
            Some(Kind::Imm(32)) => &NARROWEST_FIRST[4..],
            _ => &NARROWEST_FIRST[7..],
        }
    }

    fn search(&self, example: &X86<PReg>) -> Option<Encoding> {
        static BY_MNEMONIC: Lazy<Vec<Code>> = Lazy::new(|| {
            let mut codes: Vec<Code> = Code::values().collect();
            codes.sort_by_key(|code| code.mnemonic());
            codes
        });
        // Some encodings serve only `rax` or a count of 1, so ask about operands that have none.
        let mut probe = example.clone();
        for arg in &mut probe.args {
            match arg {
                Arg::Reg(reg) if reg.name.class() == GENERAL => reg.name = PReg::new(9, GENERAL),
                Arg::Mem(mem) => mem.base = Base::Reg(PReg::new(9, GENERAL)),
                Arg::Imm(value) => *value = 2,
                _ => {}
            }
        }
        let first = BY_MNEMONIC.partition_point(|code| code.mnemonic() < self.mnemonic);
        let codes = BY_MNEMONIC[first..].iter().take_while(|code| code.mnemonic() == self.mnemonic);
        let mut encoder = Encoder::new(64);
        let accepted = codes.filter_map(|&code| {
            self.immediate_kinds().iter().find_map(|&immediate| {
                let instruction = instruction(&probe, code, immediate);
                let misfit = self.misfit(&instruction)?;
                let length = encoder.encode(&instruction, 0);
                let is_evex = encoder.take_buffer().first() == Some(&EVEX);
                let rank = (misfit, is_evex, length.ok()?);
                (is_evex || !self.needs_evex)
                    .then_some((rank, Encoding { code, immediate, is_evex }))
            })
        });
        accepted.min_by_key(|&(rank, _)| rank).map(|(_, encoding)| encoding)
    }

    /// How many bytes `instruction` reads beyond those wanted, if it may stand for this form.
    fn misfit(&self, instruction: &Instruction) -> Option<usize> {
        let count = self.kinds.iter().take_while(|&&kind| kind != Kind::None).count();
        if instruction.op_count() as usize != count {
            return None;
        }
        let accessed = instruction.memory_size().size();
        self.kinds.iter().try_fold(0, |misfit, kind| match *kind {
            Kind::Mem { bytes, padded, .. } => {
                accessed.checked_sub(bytes.into()).filter(|&excess| padded || excess == 0)
            }
            _ => Some(misfit),
        })
    }
}

fn encoded_bytes(reg: Reg<PReg>) -> u8 {
    match reg.name.class() {
        GENERAL => reg.bytes,
        VECTOR => reg.bytes.max(16),
        _ => 8,
    }
}

fn register(reg: Reg<PReg>) -> Register {
    let number = reg.name.hw_enc() as u32;
    let first = match (reg.name.class(), encoded_bytes(reg)) {
        // iced lists `ah` to `bh` before `spl`.
        (GENERAL, 1) if number >= 4 => Register::AH,
        (GENERAL, 1) => Register::AL,
        (GENERAL, 2) => Register::AX,
        (GENERAL, 4) => Register::EAX,
        (GENERAL, _) => Register::RAX,
        (VECTOR, 16) => Register::XMM0,
        (VECTOR, 32) => Register::YMM0,
        (VECTOR, _) => Register::ZMM0,
        _ => Register::K0,
    };
    first + number
}

fn instruction(inst: &X86<PReg>, code: Code, immediate: OpKind) -> Instruction {
    let mut out = Instruction::new();
    out.set_code(code);
    out.set_has_lock_prefix(inst.lock);
    out.set_zeroing_masking(inst.zeroing);
    if let Some(name) = inst.mask {
        out.set_op_mask(register(Reg { name, bytes: 8 }));
    }
    for (place, arg) in (0..).zip(&inst.args) {
        match *arg {
            Arg::Reg(reg) | Arg::Any(reg) => out.set_op_register(place, register(reg)),
            Arg::Imm(value) => {
                out.set_op_kind(place, immediate);
                out.set_immediate_i64(place, value);
            }
            Arg::Mem(mem) => {
                out.set_op_kind(place, OpKind::Memory);
                set_memory(&mut out, mem);
            }
        }
    }
    out
}

fn set_memory(out: &mut Instruction, mem: Mem<PReg>) {
    // iced takes a size of 1 as "the shortest that holds it", and 8 as 32 bits.
    let (base, displacement_size) = match mem.base {
        Base::Reg(name) => (register(Reg { name, bytes: 8 }), u32::from(mem.offset != 0)),
        Base::Pool => (Register::RIP, 8),
        _ => (Register::None, 8),
    };
    out.set_memory_base(base);
    out.set_memory_index(mem.index.map_or(Register::None, register));
    out.set_memory_index_scale(mem.scale.into());
    out.set_memory_displacement64(i64::from(mem.offset) as u64);
    out.set_memory_displ_size(displacement_size);
    out.set_is_broadcast(mem.broadcast);
}
