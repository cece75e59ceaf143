//! What the preprocessor gives the parser.
//!
//! Program binaries store these types: a change to them is a new version of that format.

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use std::hash::BuildHasher;
use std::sync::Arc;

/// A place in one of [`Tokens::files`]. Lines and columns (in bytes) count from 1; 0 means none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

/// A text in [`Symbols`]. Equal texts have equal symbols, and the numbers are dense.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Symbol(pub u32);

impl Symbol {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    pub kind: Kind,
    /// The spelling, with any prefix, quotes, escapes and suffix.
    pub text: Symbol,
    /// A token from a macro's body has the location of the outermost use of a macro.
    pub at: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// The last token, and only that.
    End,
    /// An identifier or a keyword.
    Name,
    /// Anything that starts like a number, not yet checked.
    Number,
    Char,
    /// Neighbouring strings are not joined. A byte that is not UTF-8 is spelled as an octal escape.
    String,
    Punct(Punct),
    Pragma(Pragma),
    /// A stray character or an unclosed quote. It never leaves the preprocessor.
    Stray,
}

/// A pragma that the parser must know of. It may stand between any two tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pragma {
    /// The largest alignment of struct members from here on, pushes and pops resolved. 0 is none.
    Pack(u8),
    /// `FP_CONTRACT`; `DEFAULT` is on.
    Contract(bool),
    /// How often to unroll the next loop: 0 if no count was given, 1 for `nounroll`.
    Unroll(u8),
    /// Whether `cl_khr_fp16` is enabled.
    Half(bool),
}

macro_rules! puncts {
    ($($name:ident $text:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Punct { $($name),* }

        impl Punct {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub const fn text(self) -> &'static str {
                match self { $(Self::$name => $text),* }
            }
        }
    };
}

puncts! {
    LParen "(" RParen ")" LBracket "[" RBracket "]" LBrace "{" RBrace "}"
    Dot "." Arrow "->" Ellipsis "..." Comma "," Semicolon ";" Colon ":" Question "?"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Amp "&" Pipe "|" Caret "^" Shl "<<" Shr ">>"
    Tilde "~" Bang "!" PlusPlus "++" MinusMinus "--" AmpAmp "&&" PipePipe "||"
    Lt "<" Gt ">" Le "<=" Ge ">=" EqEq "==" Ne "!="
    Assign "=" PlusAssign "+=" MinusAssign "-=" StarAssign "*=" SlashAssign "/=" PercentAssign "%="
    AmpAssign "&=" PipeAssign "|=" CaretAssign "^=" ShlAssign "<<=" ShrAssign ">>="
    Hash "#" HashHash "##"
}

/// One translation unit after preprocessing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tokens {
    pub tokens: Vec<Token>,
    pub symbols: Symbols,
    /// The names that [`Location::file`] indexes.
    #[serde(with = "names")]
    pub files: Vec<Arc<str>>,
}

impl Tokens {
    pub fn text(&self, token: Token) -> &str {
        self.symbols.text(token.text)
    }

    /// Whether every index is in range and the end is marked. Check it after deserialising.
    pub fn is_well_formed(&self) -> bool {
        let in_range = |token: &Token| {
            let is_odd =
                matches!(token.kind, Kind::Pragma(Pragma::Pack(to)) if to.count_ones() > 1);
            token.text.index() < self.symbols.count()
                && (token.at.file as usize) < self.files.len()
                && !is_odd
        };
        let end = self.tokens.iter().position(|token| token.kind == Kind::End);
        self.tokens.iter().all(in_range) && end.is_some_and(|end| end + 1 == self.tokens.len())
    }
}

mod names {
    use serde::{Deserialize, Deserializer, Serializer};
    use std::sync::Arc;

    pub fn serialize<S: Serializer>(names: &[Arc<str>], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(names.iter().map(|name| &**name))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<Arc<str>>, D::Error> {
        Ok(Vec::<String>::deserialize(from)?.into_iter().map(Arc::from).collect())
    }
}

/// Interned texts, end to end in one string.
#[derive(Clone, Debug)]
pub struct Symbols {
    texts: String,
    /// Symbol `i` is `texts[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<u32>,
    /// An open-addressed table of hashes and symbols, at most half full.
    table: Vec<(u32, Symbol)>,
}

const VACANT: Symbol = Symbol(u32::MAX);

impl Default for Symbols {
    fn default() -> Self {
        Self { texts: String::new(), bounds: vec![0], table: vec![(0, VACANT); 512] }
    }
}

impl Symbols {
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The length of all texts together.
    pub fn bytes(&self) -> usize {
        self.texts.len()
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        &self.texts[self.bounds[symbol.index()] as usize..self.bounds[symbol.index() + 1] as usize]
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        Some(self.table[self.slot(text, hash(text))].1).filter(|&symbol| symbol != VACANT)
    }

    pub fn intern(&mut self, text: &str) -> Symbol {
        let hash = hash(text);
        let slot = self.slot(text, hash);
        if self.table[slot].1 != VACANT {
            return self.table[slot].1;
        }
        let symbol = Symbol(self.count() as u32);
        self.texts.push_str(text);
        self.bounds.push(self.texts.len() as u32);
        self.table[slot] = (hash, symbol);
        if self.count() * 2 > self.table.len() {
            self.grow();
        }
        symbol
    }

    /// The slot that holds `text`, or the vacant one where it belongs.
    fn slot(&self, text: &str, hash: u32) -> usize {
        let mask = self.table.len() - 1;
        let mut slot = hash as usize & mask;
        loop {
            let (found, symbol) = self.table[slot];
            if symbol == VACANT || (found == hash && self.text(symbol) == text) {
                return slot;
            }
            slot = (slot + 1) & mask;
        }
    }

    fn grow(&mut self) {
        let larger = vec![(0, VACANT); self.table.len() * 4];
        for (hash, symbol) in std::mem::replace(&mut self.table, larger) {
            if symbol != VACANT {
                let slot = self.slot(self.text(symbol), hash);
                self.table[slot] = (hash, symbol);
            }
        }
    }
}

fn hash(text: &str) -> u32 {
    FxBuildHasher.hash_one(text.as_bytes()) as u32
}

impl Serialize for Symbols {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq((0..self.count() as u32).map(|index| self.text(Symbol(index))))
    }
}

impl<'a> Deserialize<'a> for Symbols {
    fn deserialize<D: serde::Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        let mut symbols = Self::default();
        for (index, text) in Vec::<String>::deserialize(from)?.iter().enumerate() {
            if symbols.intern(text).index() != index {
                return Err(serde::de::Error::custom("a symbol is stored twice"));
            }
        }
        Ok(symbols)
    }
}
