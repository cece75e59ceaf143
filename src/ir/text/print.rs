//! Writes the text form.

use super::implied_type;
use crate::ir::cfg::reverse_postorder;
use crate::ir::{Access, Block, Edge, Elem, Exit, Function, Op, Type, Value, eval};
use cranelift_entity::SecondaryMap;
use std::fmt::{self, Debug, Display, Formatter};

pub(super) fn name(item: impl Debug) -> String {
    format!("{item:?}").to_lowercase()
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&name(self.elem))?;
        if self.is_vector() { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let order = reverse_postorder(self);
        let mut names =
            Names { func: self, values: SecondaryMap::new(), blocks: SecondaryMap::new() };
        if f.alternate() {
            let mut next = (0..).map(Value::from_u32);
            for (number, &block) in order.iter().enumerate() {
                names.blocks[block] = Some(Block::from_u32(number as u32));
                for &value in self[block].params.iter().chain(&self[block].insts) {
                    names.values[value] =
                        self[value].ty.ne(&Type::VOID).then(|| next.next().unwrap());
                }
            }
        }
        for (slot, data) in &self.slots {
            writeln!(f, "{slot}: {} align {}", data.size, data.align)?;
        }
        for (var, ty) in &self.vars {
            writeln!(f, "{var}: {ty}")?;
        }
        order.iter().try_for_each(|&block| names.write_block(f, block))
    }
}

/// New names for values and blocks; one that has none keeps its own.
struct Names<'f> {
    func: &'f Function,
    values: SecondaryMap<Value, Option<Value>>,
    blocks: SecondaryMap<Block, Option<Block>>,
}

impl Names<'_> {
    fn write_block(&self, f: &mut Formatter, block: Block) -> fmt::Result {
        let func = self.func;
        let declared = |&value: &Value| format!("{}: {}", self.operands(&[value]), func[value].ty);
        let params: Vec<_> = func[block].params.iter().map(declared).collect();
        writeln!(f, "{}:", self.label(block, &params.join(", ")))?;
        for value in &func[block].insts {
            let inst = &func[*value];
            let types: Vec<_> = inst.args.iter().map(|&arg| func[arg].ty).collect();
            let result = match inst.ty {
                Type::VOID => String::new(),
                ty if ty == implied_type(inst.op, &types, ty.lanes.into()) => {
                    self.operands(&[*value]) + " = "
                }
                _ => declared(value) + " = ",
            };
            let text = format!("{result}{} {}", mnemonic(func, inst.op), self.operands(&inst.args));
            writeln!(f, "  {}", text.trim_end())?;
        }
        let edge = |edge: &Edge| self.label(edge.to, &self.operands(&edge.args));
        match &func[block].exit {
            Exit::Jump(to) => writeln!(f, "  jump {}", edge(to)),
            Exit::Branch(on, [yes, no]) => {
                writeln!(f, "  branch {}, {}, {}", self.operands(&[*on]), edge(yes), edge(no))
            }
            Exit::Return(None) => writeln!(f, "  return"),
            Exit::Return(Some(result)) => writeln!(f, "  return {}", self.operands(&[*result])),
        }
    }

    fn label(&self, block: Block, list: &str) -> String {
        let block = self.blocks[block].unwrap_or(block);
        if list.is_empty() { block.to_string() } else { format!("{block}({list})") }
    }

    fn operands(&self, values: &[Value]) -> String {
        let mut previous = Type::VOID;
        let operand = |&value: &Value| {
            let ty = self.func[value].ty;
            let implied = std::mem::replace(&mut previous, ty) == ty;
            let literal = match self.func[value].op {
                Op::Const(bits) if ty == Type::BOOL => return (bits != 0).to_string(),
                Op::Const(bits) => number(ty.elem, bits),
                Op::Lanes(list) => {
                    let lanes = self.func.list(list).iter().map(|&bits| number(ty.elem, bits));
                    format!("[{}]", lanes.collect::<Vec<_>>().join(" "))
                }
                Op::Undef => "undef".into(),
                Op::SlotAddr(slot) => return slot.to_string(),
                Op::GlobalAddr(global) => return global.to_string(),
                _ => return self.values[value].unwrap_or(value).to_string(),
            };
            if implied { literal } else { format!("{literal}:{ty}") }
        };
        values.iter().map(operand).collect::<Vec<_>>().join(", ")
    }
}

fn number(elem: Elem, bits: u64) -> String {
    match elem {
        _ if elem.is_int() => elem.signed(bits).to_string(),
        _ if !elem.is_float() => bits.to_string(),
        _ if !eval::to_f64(elem, bits).is_finite() => format!("{bits:#x}"),
        Elem::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        _ => format!("{:?}", eval::to_f64(elem, bits)),
    }
}

fn mnemonic(func: &Function, op: Op) -> String {
    use Op::*;
    let whole = name(op);
    let head = whole.split(['(', ' ']).next().unwrap();
    let fields = match op {
        Get(var) | Set(var) => var.as_u32().to_string(),
        Call(callee) => callee.as_u32().to_string(),
        Host(host) => format!("{}{}", host.index, if host.pure { ".pure" } else { "" }),
        Shuffle(list) => {
            let lane =
                |&lane: &u64| if lane == Op::ANY_LANE { "_".into() } else { lane.to_string() };
            func.list(list).iter().map(lane).collect::<Vec<_>>().join(".")
        }
        Gather(at, scale) | Scatter(at, scale) => format!("{}.{scale}", access(at)),
        Load(at) | Store(at) | MaskedLoad(at) | MaskedStore(at) | Zero(at) => access(at),
        Copy { to, from } => format!("{}.to.{}", access(from), access(to)),
        _ => return whole.replace(", ", ".").replace('(', ".").replace(')', ""),
    };
    format!("{head}.{fields}")
}

fn access(access: Access) -> String {
    let mut text = name(access.space);
    if access.align != 1 {
        text += &format!(".align{}", access.align);
    }
    if access.volatile {
        text += ".volatile";
    }
    if access.atomic {
        text += ".atomic";
    }
    if access.region != 0 {
        text += &format!(".region{}", access.region);
    }
    text
}
