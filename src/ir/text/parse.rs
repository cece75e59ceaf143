//! Reads the text form.

use super::{implied_type, print::name};
use crate::ir::*;
use rustc_hash::FxHashMap;
use std::fmt::Debug;

/// The function that `text` describes, unverified. Its first block is the entry.
///
/// # Panics
/// If the text is malformed: it is meant for text that tests hold.
pub fn parse(text: &str) -> Function {
    let mut spaced = text.replace('\n', ";");
    for mark in [";", ",", ":", "=", "(", ")", "[", "]"] {
        spaced = spaced.replace(mark, &format!(" {mark} "));
    }
    let func = Function::new("text", &[], Type::VOID);
    let mut parser = Parser {
        words: spaced.split_whitespace().rev().collect(),
        block: func.entry,
        func,
        values: FxHashMap::default(),
        blocks: FxHashMap::default(),
    };
    while !parser.words.is_empty() {
        parser.statement();
    }
    parser.func
}

struct Parser<'t> {
    /// What is left, last first.
    words: Vec<&'t str>,
    func: Function,
    block: Block,
    values: FxHashMap<&'t str, Value>,
    blocks: FxHashMap<&'t str, Block>,
}

impl<'t> Parser<'t> {
    fn next(&mut self) -> &'t str {
        self.words.pop().expect("the text ends early")
    }

    fn eat(&mut self, word: &str) -> bool {
        self.words.pop_if(|next| *next == word).is_some()
    }

    fn expect(&mut self, word: &str) {
        assert_eq!(self.next(), word);
    }

    fn statement(&mut self) {
        match self.next() {
            ";" => {}
            "jump" => self.func.blocks[self.block].exit = Exit::Jump(self.edge()),
            "branch" => {
                let on = self.operand(Type::BOOL);
                let edges = [(); 2].map(|()| {
                    self.expect(",");
                    self.edge()
                });
                self.func[self.block].exit = Exit::Branch(on, edges);
            }
            "return" => {
                let result = self.operands().pop();
                self.func.result = result.map_or(Type::VOID, |value| self.func[value].ty);
                self.func[self.block].exit = Exit::Return(result);
            }
            word if numbered(word, "slot").is_some() => {
                self.expect(":");
                let size = number(self.next());
                self.expect("align");
                let align = number(self.next());
                self.func.slots.push(SlotData { size, align });
            }
            word if numbered(word, "var").is_some() => {
                let ty = self.annotation().expect("a variable needs a type");
                self.func.vars.push(ty);
            }
            word if numbered(word, "b").is_some() => self.header(word),
            word if numbered(word, "v").is_some() => {
                let ty = self.annotation();
                self.expect("=");
                let mnemonic = self.next();
                let value = self.instruction(mnemonic, ty);
                self.values.insert(word, value);
            }
            mnemonic => drop(self.instruction(mnemonic, Some(Type::VOID))),
        }
    }

    fn header(&mut self, label: &'t str) {
        self.block = self.block(label);
        while self.eat("(") || self.eat(",") {
            let word = self.next();
            let ty = self.annotation().expect("a parameter needs a type");
            self.values.insert(word, self.func.add_param(self.block, ty));
        }
        self.eat(")");
        self.expect(":");
    }

    fn block(&mut self, label: &'t str) -> Block {
        let first = self.blocks.is_empty();
        let create = || if first { self.func.entry } else { self.func.add_block() };
        *self.blocks.entry(label).or_insert_with(create)
    }

    fn edge(&mut self) -> Edge {
        let label = self.next();
        let mut edge = Edge::from(self.block(label));
        if self.eat("(") {
            edge.args = self.operands();
            self.expect(")");
        }
        edge
    }

    fn annotation(&mut self) -> Option<Type> {
        use Elem::*;
        let word = self.eat(":").then(|| self.next())?;
        let (elem, lanes) = word.split_once('x').unwrap_or((word, "1"));
        let elem = choose(elem, &[Bool, I8, I16, I32, I64, F16, F32, F64]);
        Some(Type { elem, lanes: number(lanes) })
    }

    fn instruction(&mut self, mnemonic: &str, ty: Option<Type>) -> Value {
        let mut fields = mnemonic.split('.');
        let head = fields.next().unwrap();
        let fields: Vec<_> = fields.collect();
        let op = operation(&mut self.func, head, &fields);
        let args = self.operands();
        let types: Vec<_> = args.iter().map(|&arg| self.func[arg].ty).collect();
        let ty = ty.unwrap_or_else(|| implied_type(op, &types, fields.len()));
        Builder::new(&mut self.func, self.block).inst(op, ty, &args)
    }

    fn operands(&mut self) -> Args {
        let mut args = Args::new();
        let mut more = self.words.last().is_some_and(|&word| word != ";");
        while more {
            let previous = args.last().map_or(Type::VOID, |&arg| self.func[arg].ty);
            args.push(self.operand(previous));
            more = self.eat(",");
        }
        args
    }

    fn operand(&mut self, previous: Type) -> Value {
        let word = self.next();
        if word.starts_with('v') {
            return *self.values.get(word).unwrap_or_else(|| panic!("{word} is not defined yet"));
        } else if let Some(slot) = numbered(word, "slot") {
            return self.func.floating(Op::SlotAddr(Slot::from_u32(slot)), Type::I64);
        } else if let Some(global) = numbered(word, "g") {
            return self.func.floating(Op::GlobalAddr(GlobalId::from_u32(global)), Type::I64);
        } else if let Ok(truth) = word.parse::<bool>() {
            return self.func.constant(Type::BOOL, truth.into());
        }
        let lanes: Vec<_> = match word {
            "[" => std::iter::repeat_with(|| self.next()).take_while(|&word| word != "]").collect(),
            _ => vec![word],
        };
        let ty = self.annotation().unwrap_or(previous);
        if word == "undef" {
            return self.func.undef(ty);
        }
        let bits = |word: &&str| match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).expect("a hexadecimal number"),
            None if ty.elem == Elem::F32 => number::<f32>(word).to_bits().into(),
            None if ty.elem.is_float() => eval::from_f64(ty.elem, number(word)),
            None => number::<i128>(word) as u64,
        };
        self.func.constant_lanes(ty, &lanes.iter().map(bits).collect::<Vec<_>>())
    }
}

fn number<T: std::str::FromStr>(word: &str) -> T {
    word.parse().unwrap_or_else(|_| panic!("expected a number, found `{word}`"))
}

fn numbered(word: &str, prefix: &str) -> Option<u32> {
    word.strip_prefix(prefix)?.parse().ok()
}

fn choose<T: Copy + Debug>(word: &str, choices: &[T]) -> T {
    let found = choices.iter().find(|choice| name(choice) == word);
    *found.unwrap_or_else(|| panic!("expected one of {}, found `{word}`", name(choices)))
}

fn access(fields: &[&str]) -> Access {
    use Space::*;
    let field = |prefix| fields.iter().find_map(|field| numbered(field, prefix));
    Access {
        space: choose(fields[0], &[Private, Local, Global, Constant, Generic]),
        align: field("align").unwrap_or(1) as u8,
        volatile: fields.contains(&"volatile"),
        atomic: fields.contains(&"atomic"),
        region: field("region").unwrap_or(0) as u16,
    }
}

#[rustfmt::skip]
fn operation(func: &mut Function, head: &str, fields: &[&str]) -> Op {
    use Op::*;
    let order = |word| {
        use Order::*;
        choose(word, &[Relaxed, Acquire, Release, AcquireRelease, Sequential])
    };
    let scope = |word| choose(word, &[Scope::Group, Scope::Device]);
    match head {
        "get" => Get(Var::from_u32(number(fields[0]))),
        "set" => Set(Var::from_u32(number(fields[0]))),
        "call" => Call(FuncId::from_u32(number(fields[0]))),
        "host" => Host(HostFn { index: number(fields[0]), pure: fields.contains(&"pure") }),
        "extract" => Extract(number(fields[0])),
        "shuffle" => {
            let lane = |&word: &&str| if word == "_" { Op::ANY_LANE } else { number(word) };
            Shuffle(func.intern_list(&fields.iter().map(lane).collect::<Vec<_>>()))
        }
        "load" => Load(access(fields)),
        "store" => Store(access(fields)),
        "maskedload" => MaskedLoad(access(fields)),
        "maskedstore" => MaskedStore(access(fields)),
        "gather" => Gather(access(fields), number(fields[fields.len() - 1])),
        "scatter" => Scatter(access(fields), number(fields[fields.len() - 1])),
        "isin" => IsIn(access(fields).space),
        "zero" => Zero(access(fields)),
        "copy" => {
            let split = fields.iter().position(|&field| field == "to").expect("copy.FROM.to.TO");
            Copy { from: access(&fields[..split]), to: access(&fields[split + 1..]) }
        }
        "collective" => {
            use crate::ir::Collective::*;
            let combine = || choose(fields[1], &Combine::ALL);
            Op::Collective(match fields[0] {
                "reduce" => Reduce(combine(), number(fields[2])),
                "scan" => Scan(combine()),
                "carry" => Carry(combine()),
                "pool" => Pool(combine()),
                "total" => Total(combine()),
                plain => choose(plain, &[Barrier, Ballot, Shuffle]),
            })
        }
        "fence" => Fence(order(fields[0]), scope(fields[1])),
        "icmp" => {
            use IntCmp::*;
            ICmp(choose(fields[0], &[Eq, Ne, LtS, LeS, LtU, LeU]))
        }
        "fcmp" => {
            use FloatCmp::*;
            FCmp(choose(fields[0], &[Eq, Ne, Lt, Le, Unordered]))
        }
        "atomic" => {
            use AtomicOp::*;
            let ops = [Add, Sub, And, Or, Xor, MinS, MinU, MaxS, MaxU, Exchange, CompareExchange, FAdd, FMin, FMax];
            let space = access(&fields[1..]).space;
            Atomic(choose(fields[0], &ops), space, order(fields[2]), scope(fields[3]))
        }
        "workitem" => {
            use Query::*;
            let queries = [
                Dimensions, GlobalSize, GlobalOffset, LocalSize, EnqueuedLocalSize, GroupCount, GroupId, LocalId,
                GlobalId,
            ];
            WorkItem(choose(fields[0], &queries), number(fields[1]))
        }
        "image" => {
            use ImageField::*;
            Image(choose(fields[0], &[
                Data, RowPitch, SlicePitch, Width, Height, Depth, Layers, ChannelOrder, ChannelType,
            ]))
        }
        _ => choose(head, &[
            Add, Sub, Mul, MulHiS, MulHiU, DivS, DivU, RemS, RemU, And, Or, Xor, Shl, ShrS, ShrU,
            Rotl, MinS, MinU, MaxS, MaxU, Abs, Clz, Ctz, Popcount, PtrAdd, FAdd, FSub, FMul, FDiv,
            Fma, FMin, FMax, Sqrt, FNeg, FAbs, Floor, Ceil, Trunc, Rint, Select, ZExt, SExt, Narrow,
            FConvert, SToF, UToF, FToS, FToU, FToSInRange, Bitcast, Splat, Build, Any, All,
            MaskBits, Prefetch, Barrier, CallAddress,
        ]),
    }
}
