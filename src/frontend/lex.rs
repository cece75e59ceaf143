//! Bytes to preprocessing tokens.
//!
//! A file is first cleaned of line splices and trigraphs, so that each token is one slice of it.
//! The places of the splices are kept, to count lines and columns as the author sees them.

use super::token::{Kind, Location, Punct, Symbol, Symbols, Token};
use std::fmt::Write;
use std::rc::Rc;

/// A token with what only the preprocessor needs to know of it.
#[derive(Clone, Copy, Debug)]
pub struct Lexeme {
    pub kind: Kind,
    pub text: Symbol,
    pub at: Location,
    /// White space stands before it.
    pub spaced: bool,
    /// It named a macro within that macro's own expansion, and so never expands.
    pub painted: bool,
}

impl Lexeme {
    pub fn new(kind: Kind, text: Symbol, at: Location) -> Self {
        Self { kind, text, at, spaced: false, painted: false }
    }

    pub fn is(&self, punct: Punct) -> bool {
        self.kind == Kind::Punct(punct)
    }

    pub fn token(self) -> Token {
        Token { kind: self.kind, text: self.text, at: self.at }
    }
}

/// The symbols that a [`Lexer`] must be given: each punctuator's is its number.
pub fn initial_symbols() -> Symbols {
    let mut symbols = Symbols::default();
    for punct in Punct::ALL {
        symbols.intern(punct.text());
    }
    symbols
}

pub struct Source {
    text: Vec<u8>,
    /// The offsets in `text` at which a backslash and a newline were removed.
    splices: Vec<usize>,
}

impl Source {
    pub fn new(mut rest: &[u8]) -> Rc<Self> {
        let mut text = Vec::with_capacity(rest.len());
        let mut splices = Vec::new();
        while let Some(plain) = rest.iter().position(|byte| matches!(byte, b'\\' | b'\r' | b'?')) {
            text.extend_from_slice(&rest[..plain]);
            let byte;
            (byte, rest) = first_character(&rest[plain..]);
            let blanks = || rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            if byte == b'\\'
                && let end @ [b'\r' | b'\n', ..] = &rest[blanks()..]
            {
                rest = first_character(end).1;
                splices.push(text.len());
            } else {
                text.push(byte);
            }
        }
        text.extend_from_slice(rest);
        Rc::new(Self { text, splices })
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }
}

/// Reads a trigraph, a line ending or one byte.
fn first_character(bytes: &[u8]) -> (u8, &[u8]) {
    match bytes {
        [b'\r', b'\n', rest @ ..] | [b'\r', rest @ ..] => (b'\n', rest),
        [b'?', b'?', third, rest @ ..] => {
            match b"=(/)'<!>-".iter().position(|byte| byte == third) {
                Some(index) => (b"#[\\]^{|}~"[index], rest),
                None => (b'?', &bytes[1..]),
            }
        }
        _ => (bytes[0], &bytes[1..]),
    }
}

pub struct Lexer {
    source: Rc<Source>,
    offset: usize,
    file: u32,
    line: u32,
    line_start: usize,
    splices_passed: usize,
    /// Where a comment starts that the file ends in.
    pub open_comment: Option<Location>,
}

impl Lexer {
    pub fn new(source: Rc<Source>, file: u32) -> Self {
        Self {
            source,
            offset: 0,
            file,
            line: 1,
            line_start: 0,
            splices_passed: 0,
            open_comment: None,
        }
    }

    pub fn location(&mut self) -> Location {
        while let Some(&splice) = self.source.splices.get(self.splices_passed)
            && splice <= self.offset
        {
            self.splices_passed += 1;
            self.line = self.line.wrapping_add(1);
            self.line_start = self.line_start.max(splice);
        }
        let column = (self.offset - self.line_start + 1) as u32;
        Location { file: self.file, line: self.line, column }
    }

    /// Makes the next line number `line` of `file`.
    pub fn renumber(&mut self, file: u32, line: u32) {
        self.location();
        (self.file, self.line) = (file, line.wrapping_sub(1));
    }

    /// The next token of this line.
    #[inline]
    pub fn next(&mut self, symbols: &mut Symbols) -> Option<Lexeme> {
        let spaced = self.skip_blanks();
        let at = self.location();
        let rest = &self.source.text[self.offset..];
        let (mut kind, length) = scan(rest)?;
        self.offset += length;
        let text = match kind {
            Kind::Punct(punct) => Symbol(punct as u32),
            _ => match str::from_utf8(&rest[..length]) {
                Ok(text) => symbols.intern(text),
                Err(_) => {
                    if !matches!(kind, Kind::Char | Kind::String) {
                        kind = Kind::Stray;
                    }
                    symbols.intern(&escape_invalid(&rest[..length]))
                }
            },
        };
        Some(Lexeme { kind, text, at, spaced, painted: false })
    }

    /// Drops the rest of this line. False at the end of the file.
    pub fn next_line(&mut self) -> bool {
        loop {
            let plain = |byte: &&u8| !matches!(byte, b'\n' | b'/' | b'"' | b'\'');
            self.offset += self.rest().iter().take_while(plain).count();
            self.skip_blanks();
            let Some((_, length)) = scan(self.rest()) else { break };
            self.offset += length;
        }
        let more = !self.rest().is_empty();
        if more {
            self.offset += 1;
            self.start_line(self.offset);
        }
        more
    }

    /// Takes the `#` that starts a directive, if it comes next.
    pub fn take_hash(&mut self) -> bool {
        self.skip_blanks();
        let length = match self.rest() {
            [b'#', b'#', ..] => 0,
            [b'#', ..] => 1,
            [b'%', b':', ..] => 2,
            _ => 0,
        };
        self.offset += length;
        length > 0
    }

    /// Takes `<name>`, in which comments and quotes mean nothing, if it comes next.
    pub fn take_angled_name(&mut self) -> Option<String> {
        self.skip_blanks();
        let rest = self.rest().strip_prefix(b"<")?;
        let length = rest.iter().position(|byte| matches!(byte, b'>' | b'\n'))?;
        let name =
            (rest[length] == b'>').then(|| String::from_utf8_lossy(&rest[..length]).into())?;
        self.offset += length + 2;
        Some(name)
    }

    fn rest(&self) -> &[u8] {
        &self.source.text[self.offset..]
    }

    fn start_line(&mut self, offset: usize) {
        self.line = self.line.wrapping_add(1);
        self.line_start = offset;
    }

    /// Passes white space and comments, but no newline outside a comment.
    #[inline]
    fn skip_blanks(&mut self) -> bool {
        let start = self.offset;
        loop {
            self.offset += match self.rest() {
                [b' ' | b'\t' | 0 | 0x0b | 0x0c | 0x1a, ..] => 1,
                wide @ [0x80..=0xff, ..] if wide_space(wide) > 0 => wide_space(wide),
                line @ [b'/', b'/', ..] => line.iter().take_while(|&&byte| byte != b'\n').count(),
                [b'/', b'*', ..] => {
                    self.skip_block_comment();
                    0
                }
                _ => return self.offset > start,
            };
        }
    }

    fn skip_block_comment(&mut self) {
        let start = self.location();
        self.offset += 2;
        while let Some(plain) = self.rest().iter().position(|byte| matches!(byte, b'*' | b'\n')) {
            self.offset += plain + 1;
            if self.source.text[self.offset - 1] == b'\n' {
                self.start_line(self.offset);
            } else if self.rest().starts_with(b"/") {
                self.offset += 1;
                return;
            }
        }
        self.offset = self.source.text.len();
        self.open_comment = Some(start);
    }
}

/// The kind and length of the token that `bytes` starts with. `None` at the end of a line.
#[inline]
pub fn scan(bytes: &[u8]) -> Option<(Kind, usize)> {
    Some(match bytes {
        [] | [b'\n', ..] => return None,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(bytes)),
        [b'"' | b'\'', ..] => quoted(bytes, 0),
        [b'L', b'"' | b'\'', ..] => quoted(bytes, 1),
        [first, ..] if is_name_byte(*first) || !first.is_ascii() => {
            (Kind::Name, name_length(bytes))
        }
        _ => punct(bytes).map_or((Kind::Stray, 1), |(punct, length)| (Kind::Punct(punct), length)),
    })
}

/// The length of a space that came with text from a web page, or of a byte order mark; or 0.
fn wide_space(bytes: &[u8]) -> usize {
    match bytes {
        [0xc2, 0xa0, ..] => 2,
        [0xe2, 0x80, 0x80..=0x8b | 0xaf, ..] | [0xe3, 0x80, 0x80, ..] | [0xef, 0xbb, 0xbf, ..] => 3,
        _ => 0,
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

fn name_length(bytes: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = bytes.get(length)
        && (is_name_byte(byte) || !byte.is_ascii() && wide_space(&bytes[length..]) == 0)
    {
        length += 1;
    }
    length
}

fn number_length(bytes: &[u8]) -> usize {
    let continues = |pair: &&[u8]| match pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] | [_, b'.'] => true,
        _ => is_name_byte(pair[1]),
    };
    1 + bytes.windows(2).take_while(continues).count()
}

/// An unclosed quote takes the rest of its line.
fn quoted(bytes: &[u8], prefix: usize) -> (Kind, usize) {
    let quote = bytes[prefix];
    let mut length = prefix + 1;
    loop {
        length += match bytes[length..] {
            [] | [b'\n', ..] => return (Kind::Stray, length),
            [b'\\', next, ..] if next != b'\n' => 2,
            [b'"', ..] if quote == b'"' => return (Kind::String, length + 1),
            [b'\'', ..] if quote == b'\'' => return (Kind::Char, length + 1),
            _ => 1,
        };
    }
}

#[inline]
fn punct(bytes: &[u8]) -> Option<(Punct, usize)> {
    use Punct::*;
    let punct = match bytes {
        [b'%', b':', b'%', b':', ..] => return Some((HashHash, 4)),
        [b'%', b':', ..] => return Some((Hash, 2)),
        [b'<', b':', ..] => return Some((LBracket, 2)),
        [b':', b'>', ..] => return Some((RBracket, 2)),
        [b'<', b'%', ..] => return Some((LBrace, 2)),
        [b'%', b'>', ..] => return Some((RBrace, 2)),
        [b'.', b'.', b'.', ..] => Ellipsis,
        [b'<', b'<', b'=', ..] => ShlAssign,
        [b'>', b'>', b'=', ..] => ShrAssign,
        [b'-', b'>', ..] => Arrow,
        [b'<', b'<', ..] => Shl,
        [b'>', b'>', ..] => Shr,
        [b'+', b'+', ..] => PlusPlus,
        [b'-', b'-', ..] => MinusMinus,
        [b'&', b'&', ..] => AmpAmp,
        [b'|', b'|', ..] => PipePipe,
        [b'<', b'=', ..] => Le,
        [b'>', b'=', ..] => Ge,
        [b'=', b'=', ..] => EqEq,
        [b'!', b'=', ..] => Ne,
        [b'+', b'=', ..] => PlusAssign,
        [b'-', b'=', ..] => MinusAssign,
        [b'*', b'=', ..] => StarAssign,
        [b'/', b'=', ..] => SlashAssign,
        [b'%', b'=', ..] => PercentAssign,
        [b'&', b'=', ..] => AmpAssign,
        [b'|', b'=', ..] => PipeAssign,
        [b'^', b'=', ..] => CaretAssign,
        [b'#', b'#', ..] => HashHash,
        [b'(', ..] => LParen,
        [b')', ..] => RParen,
        [b'[', ..] => LBracket,
        [b']', ..] => RBracket,
        [b'{', ..] => LBrace,
        [b'}', ..] => RBrace,
        [b'.', ..] => Dot,
        [b',', ..] => Comma,
        [b';', ..] => Semicolon,
        [b':', ..] => Colon,
        [b'?', ..] => Question,
        [b'+', ..] => Plus,
        [b'-', ..] => Minus,
        [b'*', ..] => Star,
        [b'/', ..] => Slash,
        [b'%', ..] => Percent,
        [b'&', ..] => Amp,
        [b'|', ..] => Pipe,
        [b'^', ..] => Caret,
        [b'~', ..] => Tilde,
        [b'!', ..] => Bang,
        [b'<', ..] => Lt,
        [b'>', ..] => Gt,
        [b'=', ..] => Assign,
        [b'#', ..] => Hash,
        _ => return None,
    };
    Some((punct, punct.text().len()))
}

/// Keeps the bytes of a Latin-1 literal, which a `str` cannot hold, as octal escapes.
#[cold]
fn escape_invalid(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(text, "\\{byte:03o}");
        }
    }
    text
}
