//! What each name means: keywords, predefined names and the scopes of the program's own.

use crate::builtins::{ImageAccess, ImageKind, Scalar};
use crate::frontend::check::Dialect;
use crate::frontend::token::{Kind, Symbol, Symbols, Token};
use crate::frontend::tree::{FunctionId, LabelId, LocalId, VariableId};
use crate::frontend::types::{Declared, RecordId, Ty};
use crate::ir::Space;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Specifier(Specifier),
    If,
    Else,
    While,
    Do,
    For,
    Switch,
    Case,
    Default,
    Break,
    Continue,
    Goto,
    Return,
    Sizeof,
    Alignof,
    VecStep,
    Generic,
    StaticAssert,
    Extension,
    Asm,
    Label,
}

/// A keyword that can start a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specifier {
    Typedef,
    Extern,
    Static,
    /// `auto`, `register` and `_Noreturn`.
    Ignored,
    Inline,
    Kernel,
    Const,
    Volatile,
    Restrict,
    Space(Space),
    Access(ImageAccess),
    Attribute,
    Alignas,
    Base(Ty),
    Short,
    Long,
    Signed,
    Unsigned,
    Struct,
    Union,
    Enum,
    Typeof,
    Inferred,
}

#[derive(Clone, Copy, Debug)]
pub enum Meaning {
    Local(LocalId),
    Variable(VariableId),
    /// Its declarations are in `Linked`.
    Overloaded,
    Function(FunctionId),
    Constant(Ty, u64),
    Type(Declared),
    /// An error has been logged for this name, and its further uses need none.
    Faulty,
}

#[derive(Clone, Copy, Debug)]
pub enum Tag {
    Record(RecordId),
    Enum(Scalar),
}

/// One namespace. Each symbol leads to its innermost binding, and that to the one it hides.
pub struct Scopes<T> {
    innermost: Vec<u32>,
    bindings: Vec<(Symbol, u32, T)>,
    starts: Vec<u32>,
}

const UNBOUND: u32 = u32::MAX;

impl<T: Copy> Scopes<T> {
    fn new(symbols: usize) -> Self {
        Self { innermost: vec![UNBOUND; symbols], bindings: Vec::new(), starts: Vec::new() }
    }

    pub fn get(&self, name: Symbol) -> Option<T> {
        self.bindings.get(self.innermost[name.index()] as usize).map(|binding| binding.2)
    }

    /// The binding of the current scope alone.
    pub fn get_here(&self, name: Symbol) -> Option<T> {
        self.get(name).filter(|_| Some(&self.innermost[name.index()]) >= self.starts.last())
    }

    pub fn bind(&mut self, name: Symbol, to: T) {
        let hidden =
            std::mem::replace(&mut self.innermost[name.index()], self.bindings.len() as u32);
        self.bindings.push((name, hidden, to));
    }

    fn open(&mut self) {
        self.starts.push(self.bindings.len() as u32);
    }

    fn close(&mut self) {
        let start = self.starts.pop().unwrap_or(0) as usize;
        for (name, hidden, _) in self.bindings.drain(start..).rev() {
            self.innermost[name.index()] = hidden;
        }
    }
}

pub struct Names {
    keywords: Vec<Option<Keyword>>,
    pub ordinary: Scopes<Meaning>,
    pub tags: Scopes<Tag>,
    /// Those that `__label__` declares.
    pub labels: Scopes<LabelId>,
}

impl Names {
    /// Predefined names stand in a scope outside the file's, so a program may define them again.
    pub fn new(symbols: &Symbols, dialect: Dialect) -> Self {
        let count = symbols.count();
        let mut names = Self {
            keywords: vec![None; count],
            ordinary: Scopes::new(count),
            tags: Scopes::new(count),
            labels: Scopes::new(count),
        };
        for symbol in (0..count as u32).map(Symbol) {
            let text = symbols.text(symbol);
            if text.len() > 1 && text.starts_with(|c: char| c.is_ascii_lowercase() || c == '_') {
                names.keywords[symbol.index()] = keyword(text, dialect);
                if let Some(meaning) = predefined(text) {
                    names.ordinary.bind(symbol, meaning);
                }
            }
        }
        names.open();
        names
    }

    pub fn keyword(&self, token: Token) -> Option<Keyword> {
        self.keywords[token.text.index()].filter(|_| token.kind == Kind::Name)
    }

    pub fn typedef(&self, token: Token) -> Option<Declared> {
        match self.ordinary.get(token.text) {
            Some(Meaning::Type(declared)) if token.kind == Kind::Name => Some(declared),
            _ => None,
        }
    }

    pub fn starts_type(&self, token: Token) -> bool {
        matches!(self.keyword(token), Some(Keyword::Specifier(_))) || self.typedef(token).is_some()
    }

    pub fn open(&mut self) {
        self.ordinary.open();
        self.tags.open();
        self.labels.open();
    }

    pub fn close(&mut self) {
        self.ordinary.close();
        self.tags.close();
        self.labels.close();
    }
}

fn keyword(text: &str, dialect: Dialect) -> Option<Keyword> {
    Some(match text {
        "if" => Keyword::If,
        "else" => Keyword::Else,
        "while" => Keyword::While,
        "do" => Keyword::Do,
        "for" => Keyword::For,
        "switch" => Keyword::Switch,
        "case" => Keyword::Case,
        "default" => Keyword::Default,
        "break" => Keyword::Break,
        "continue" => Keyword::Continue,
        "goto" => Keyword::Goto,
        "return" => Keyword::Return,
        "sizeof" => Keyword::Sizeof,
        "_Alignof" | "__alignof" | "__alignof__" => Keyword::Alignof,
        "vec_step" => Keyword::VecStep,
        "_Generic" => Keyword::Generic,
        "_Static_assert" => Keyword::StaticAssert,
        "__extension__" => Keyword::Extension,
        "__asm" | "__asm__" => Keyword::Asm,
        "__label__" => Keyword::Label,
        _ => Keyword::Specifier(specifier(text, dialect)?),
    })
}

fn specifier(text: &str, dialect: Dialect) -> Option<Specifier> {
    let number = |scalar| Specifier::Base(Ty::Number(scalar, 1));
    Some(match text {
        "typedef" => Specifier::Typedef,
        "extern" => Specifier::Extern,
        "static" => Specifier::Static,
        "auto" | "register" | "_Noreturn" => Specifier::Ignored,
        "inline" | "__inline" | "__inline__" => Specifier::Inline,
        "kernel" | "__kernel" => Specifier::Kernel,
        "const" | "__const" | "__const__" => Specifier::Const,
        "volatile" | "__volatile" | "__volatile__" => Specifier::Volatile,
        "restrict" | "__restrict" | "__restrict__" => Specifier::Restrict,
        "global" | "__global" => Specifier::Space(Space::Global),
        "local" | "__local" => Specifier::Space(Space::Local),
        "constant" | "__constant" => Specifier::Space(Space::Constant),
        "private" | "__private" => Specifier::Space(Space::Private),
        "__generic" => Specifier::Space(Space::Generic),
        "generic" if dialect.version >= 200 => Specifier::Space(Space::Generic),
        "read_only" | "__read_only" => Specifier::Access(ImageAccess::Read),
        "write_only" | "__write_only" => Specifier::Access(ImageAccess::Write),
        "read_write" | "__read_write" => Specifier::Access(ImageAccess::ReadWrite),
        "__attribute__" | "__attribute" => Specifier::Attribute,
        "_Alignas" => Specifier::Alignas,
        "void" => Specifier::Base(Ty::Void),
        "bool" | "_Bool" => number(Scalar::Bool),
        "char" => number(Scalar::Char),
        "int" => number(Scalar::Int),
        "half" => number(Scalar::Half),
        "float" => number(Scalar::Float),
        "double" => number(Scalar::Double),
        "short" => Specifier::Short,
        "long" => Specifier::Long,
        "signed" | "__signed" | "__signed__" => Specifier::Signed,
        "unsigned" => Specifier::Unsigned,
        "struct" => Specifier::Struct,
        "union" => Specifier::Union,
        "enum" => Specifier::Enum,
        "__typeof" | "__typeof__" => Specifier::Typeof,
        "__auto_type" => Specifier::Inferred,
        _ => return None,
    })
}

fn predefined(text: &str) -> Option<Meaning> {
    let int = |value| Some(Meaning::Constant(Ty::INT, value));
    let address_sized =
        |ty: Ty| Some(Meaning::Type(Declared { is_address_sized: true, ..ty.into() }));
    let ty = match text {
        "false" => return Some(Meaning::Constant(Ty::BOOL, 0)),
        "true" => return Some(Meaning::Constant(Ty::BOOL, 1)),
        "memory_order_relaxed" | "memory_scope_work_item" => return int(0),
        "memory_scope_work_group" => return int(1),
        "memory_order_acquire" | "memory_scope_device" => return int(2),
        "memory_order_release" => return int(3),
        "memory_scope_all_devices" | "memory_scope_all_svm_devices" => return int(3),
        "memory_order_acq_rel" | "memory_scope_sub_group" => return int(4),
        "memory_order_seq_cst" => return int(5),
        "size_t" | "uintptr_t" => return address_sized(Ty::ULONG),
        "ptrdiff_t" | "intptr_t" => return address_sized(Ty::LONG),
        "cl_mem_fence_flags" | "memory_order" | "memory_scope" => Ty::UINT,
        "sampler_t" => Ty::Sampler,
        "event_t" => Ty::Event,
        "atomic_flag" => Ty::AtomicFlag,
        "atomic_int" => Ty::Atomic(Scalar::Int),
        "atomic_uint" => Ty::Atomic(Scalar::UInt),
        "atomic_long" | "atomic_intptr_t" | "atomic_ptrdiff_t" => Ty::Atomic(Scalar::Long),
        "atomic_ulong" | "atomic_uintptr_t" | "atomic_size_t" => Ty::Atomic(Scalar::ULong),
        "atomic_float" => Ty::Atomic(Scalar::Float),
        "atomic_double" => Ty::Atomic(Scalar::Double),
        _ => match ImageKind::ALL.into_iter().find(|kind| kind.name() == text) {
            Some(kind) => Ty::Image(kind, ImageAccess::Read),
            None => number_type(text)?,
        },
    };
    Some(Meaning::Type(ty.into()))
}

/// `uint`, `float4` and their like.
fn number_type(text: &str) -> Option<Ty> {
    let (name, width) = text.split_at(text.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let width = match width {
        "" => 1,
        "2" | "3" | "4" | "8" | "16" => width.parse().ok()?,
        _ => return None,
    };
    let mut scalars = crate::builtins::types::NUMBERS.iter();
    Some(Ty::Number(*scalars.find(|scalar| scalar.name() == name)?, width))
}
