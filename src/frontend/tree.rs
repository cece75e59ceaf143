//! A checked unit. Expressions are typed trees in which every conversion is spelled out;
//! statements are flat lists of labels and jumps. Nothing here owns anything recursively.

use super::diagnostic::File;
use super::operations::Operator;
use super::program::Kernel;
use super::token::Location;
use super::types::{Layout, Qualifiers, Ty, Types};
use crate::builtins::{LibraryFn, Overload};
use crate::ir::{self, FuncId, Space, Value};
use cranelift_entity::{EntityList, ListPool, PrimaryMap, entity_impl};
use std::collections::BTreeMap;
use std::ops::Index;

macro_rules! ids {
    ($($name:ident)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(u32);
        entity_impl!($name, "#");
    )*};
}

ids!(ExprId FunctionId VariableId LocalId LabelId OverloadId SequenceId);

/// One checked source.
#[derive(Debug, Default)]
pub struct Unit {
    pub(super) types: Types,
    pub(super) exprs: PrimaryMap<ExprId, Expr>,
    pub(super) lists: ListPool<ExprId>,
    pub(super) overloads: PrimaryMap<OverloadId, Overload>,
    pub(super) functions: PrimaryMap<FunctionId, Function>,
    pub(super) variables: PrimaryMap<VariableId, Variable>,
    /// In the order of their definitions. The sizes of memory are left for the linker to fill.
    pub(super) kernels: Vec<(FunctionId, Kernel)>,
    pub(super) files: Vec<File>,
    pub(super) relaxed_math: bool,
}

impl Unit {
    pub(super) fn translated(&self, id: FunctionId) -> Option<&Translated> {
        self.functions[id].body.as_ref()?.translated.as_ref()
    }
}

impl Index<ExprId> for Unit {
    type Output = Expr;
    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Internal,
    /// `inline`: other units may use it, and may have a definition of their own.
    Weak,
    External,
}

#[derive(Debug)]
pub struct Function {
    /// That of an `overloadable` function includes its parameter types.
    pub name: String,
    pub linkage: Linkage,
    pub params: Vec<Ty>,
    pub result: Ty,
    pub body: Option<Box<Body>>,
    pub at: Location,
}

#[derive(Debug, Default)]
pub struct Body {
    /// The parameters come first.
    pub locals: PrimaryMap<LocalId, Local>,
    pub labels: PrimaryMap<LabelId, ()>,
    pub statements: Vec<Stmt>,
    /// The statements of each statement expression.
    pub sequences: PrimaryMap<SequenceId, Vec<Stmt>>,
    pub calls: Vec<FunctionId>,
    pub variables: Vec<VariableId>,
    /// A function of SPIR-V has this in place of statements.
    pub translated: Option<Translated>,
}

/// A body that is already IR. Its `GlobalId`s are the numbers of its unit's variables.
#[derive(Debug)]
pub struct Translated {
    pub function: ir::Function,
    pub callees: PrimaryMap<FuncId, Callee>,
    pub contractions: Vec<Contraction>,
    /// It is a kernel's entry, and all that it reaches may use its contractions.
    pub allows_contraction: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Program(FunctionId),
    Library(LibraryFn),
}

/// A sum or difference that could be an `Fma` of these operands.
#[derive(Debug)]
pub struct Contraction {
    pub sum: Value,
    pub operands: [Value; 3],
}

/// A private variable, a parameter or a compound literal.
#[derive(Debug)]
pub struct Local {
    pub ty: Ty,
    pub qualifiers: Qualifiers,
    pub layout: Layout,
    pub initializer: Initializer,
    /// The bits of a `const` scalar with a constant initialiser.
    pub known: Option<u64>,
    pub in_memory: bool,
    /// It is assigned to, or its address is taken.
    pub may_change: bool,
}

/// Values and their offsets, in order. The rest of the object is zero.
pub type Initializer = Vec<(u64, ExprId)>;

/// A variable or string outside private memory.
#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub linkage: Linkage,
    pub ty: Ty,
    pub qualifiers: Qualifiers,
    pub align: u32,
    /// `None` if it is only declared.
    pub contents: Option<Contents>,
    pub at: Location,
}

impl Variable {
    /// Whether it always holds what its initialiser gave it.
    pub fn is_fixed(&self) -> bool {
        match self.qualifiers.space() {
            Space::Global => self.qualifiers.is_const && !self.qualifiers.is_volatile,
            space => space == Space::Constant,
        }
    }
}

/// As in `ir::Global`.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub bytes: Vec<u8>,
    pub pointers: BTreeMap<u64, VariableId>,
}

#[derive(Debug)]
pub enum Stmt {
    Evaluate(ExprId),
    Initialize(LocalId),
    Label(LabelId),
    Goto(LabelId),
    /// On a `bool`: to the first label if it is true.
    Branch(ExprId, LabelId, LabelId),
    /// The cases are sorted and disjoint; the label is the default.
    Switch(ExprId, Box<[Case]>, LabelId),
    Return(Option<ExprId>, Location),
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub first: i128,
    pub last: i128,
    pub label: LabelId,
    pub at: Location,
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    /// They name an address space exactly if the expression is a place (an lvalue).
    pub qualifiers: Qualifiers,
    pub at: Location,
    /// The longest path to a leaf, which bounds the recursion of whatever walks the tree.
    pub height: u32,
}

impl Expr {
    pub fn is_place(&self) -> bool {
        self.qualifiers.space.is_some()
    }

    pub fn as_const(&self) -> Option<u64> {
        if let ExprKind::Const(bits) = self.kind { Some(bits) } else { None }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    // Places.
    Local(LocalId),
    Variable(VariableId),
    /// A compound literal: evaluating it initialises its object.
    Literal(LocalId),
    Deref(ExprId),
    /// Of a place or a struct value, at this offset.
    Member(ExprId, u64),
    /// Of an array or vector in memory, by a `long`.
    Element(ExprId, ExprId),
    /// A place if its operand is one, and never of another `Swizzle`.
    Swizzle(ExprId, Components),

    /// These bits in every component. In an initialiser, also an aggregate of zeros.
    Const(u64),
    Read(ExprId),
    AddressOf(ExprId),
    /// A pointer plus a `long` count of its objects.
    Offset(ExprId, ExprId),
    /// Component by component, or to `void`. Never to `bool`; a true vector component gives -1.
    Convert(ExprId),
    Splat(ExprId),
    /// A vector of the components of these scalars and vectors.
    Compose(EntityList<ExprId>),
    Negate(ExprId),
    /// On operands of one type. A comparison gives `bool`s.
    Binary(Operator, ExprId, ExprId),
    /// `a * b + c`, which may be contracted.
    MulAdd(ExprId, ExprId, ExprId),
    /// `&&` and `||` on scalar `bool`s.
    Both(ExprId, ExprId),
    Either(ExprId, ExprId),
    /// On one `bool`, which evaluates one arm, or on one per component, which evaluates both.
    Conditional(ExprId, ExprId, ExprId),
    Comma(ExprId, ExprId),
    Assign(ExprId, ExprId),
    /// Stores `value`, in which `Old` reads `place`.
    Update {
        place: ExprId,
        value: ExprId,
        gives_old: bool,
    },
    Old,
    Call(FunctionId, EntityList<ExprId>),
    Builtin(OverloadId, EntityList<ExprId>),
    /// A statement expression and its result.
    Sequence(SequenceId, ExprId),
}

/// Up to sixteen component numbers.
#[derive(Clone, Copy, Debug)]
pub struct Components(u64);

impl Components {
    pub fn get(self, index: u8) -> u8 {
        (self.0 >> (4 * index)) as u8 & 15
    }

    pub fn first(self, count: u8) -> impl Iterator<Item = u8> {
        (0..count).map(move |index| self.get(index))
    }
}

impl FromIterator<u8> for Components {
    fn from_iter<I: IntoIterator<Item = u8>>(components: I) -> Self {
        Self(components.into_iter().zip(0..16).map(|(c, i)| u64::from(c) << (4 * i)).sum())
    }
}
