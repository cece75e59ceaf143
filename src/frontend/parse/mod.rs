//! A recursive-descent parser that hands each construct to the checker as it reads it, so one
//! pass over the tokens gives a checked unit. After an error it resumes at the next statement.

mod attribute;
mod declaration;
mod declarator;
mod expression;
mod extension;
mod function;
mod initializer;
mod jump;
mod literal;
mod names;
mod record;
mod specifiers;
mod statement;

pub use extension::has_builtin;

use super::check::{Checked, Checker, Dialect, refuse};
use super::diagnostic::Diagnostics;
use super::options::Options;
use super::token::{Kind, Location, Pragma, Punct, Symbol, Token, Tokens};
use super::tree::Unit;
use names::{Keyword, Names};

/// How deep brackets, statements, prefix operators and declarators may nest.
pub const MAX_NESTING: u32 = 2048;

/// Parses and checks a preprocessed source. After `None`, `diagnostics` holds an error.
///
/// It recurses as deep as the source nests: call it on the compiler's own stack.
pub fn compile(tokens: &Tokens, options: &Options, diagnostics: &mut Diagnostics) -> Option<Unit> {
    let mut second_log = (!options.names_a_version()).then(|| diagnostics.clone());
    let unit = compile_as(Dialect::of(options.version()), tokens, options, diagnostics);
    let (None, Some(second_log)) = (&unit, &mut second_log) else { return unit };
    // Some drivers default to 3.0, and programs that were tested on those alone rely on its generic
    // pointers. A variable that all work-items share is likelier a slip, so it stays an error.
    let dialect = Dialect { global_variables: false, ..Dialect::of(300) };
    let unit = compile_as(dialect, tokens, options, second_log)?;
    let (at, reason) = diagnostics.first_error()?;
    second_log.warning(*at, format!("built with the generic pointers of -cl-std=CL3.0: {reason}"));
    std::mem::swap(diagnostics, second_log);
    (!diagnostics.has_errors()).then_some(unit)
}

fn compile_as(
    dialect: Dialect,
    tokens: &Tokens,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Option<Unit> {
    let check = Checker::new(options, dialect, diagnostics);
    let mut parser = Parser {
        tokens,
        position: 0,
        token: tokens.tokens[0],
        pack: 0,
        half_is_enabled: false,
        depth: 0,
        gave_up: false,
        statics: initializer::Statics::default(),
        names: Names::new(&tokens.symbols, check.dialect),
        linked: declaration::Linked::default(),
        function: None,
        flow: jump::Flow::default(),
        check,
    };
    parser.seek(0);
    while !parser.is_finished() {
        parser.recovering(Parser::declaration);
    }
    let Checker { unit, diagnostics, .. } = parser.check;
    (!diagnostics.has_errors()).then(|| Unit { files: diagnostics.files().to_vec(), ..unit })
}

struct Parser<'a> {
    tokens: &'a Tokens,
    position: usize,
    /// The token at `position`, which is never a pragma.
    token: Token,
    /// The limit of `#pragma pack`, or 0.
    pack: u8,
    half_is_enabled: bool,
    depth: u32,
    gave_up: bool,
    statics: initializer::Statics,
    names: Names,
    linked: declaration::Linked,
    function: Option<function::Context<'a>>,
    flow: jump::Flow,
    check: Checker<'a>,
}

impl<'a> Parser<'a> {
    /// Goes to the first token at or after `position`, obeying the pragmas on the way.
    fn seek(&mut self, position: usize) {
        self.position = position;
        loop {
            self.token = self.tokens.tokens[self.position];
            match self.token.kind {
                Kind::Pragma(Pragma::Pack(limit)) => self.pack = limit,
                Kind::Pragma(Pragma::Contract(on)) => self.check.contracts = on,
                Kind::Pragma(Pragma::Half(on)) => self.half_is_enabled = on,
                Kind::Pragma(Pragma::Unroll(_)) => {}
                _ => return,
            }
            self.position += 1;
        }
    }

    fn advance(&mut self) -> Token {
        let token = self.token;
        if token.kind != Kind::End {
            self.seek(self.position + 1);
        }
        token
    }

    /// The token after the current one.
    fn peek(&self) -> Token {
        let mut rest = self.tokens.tokens[self.position + 1..].iter().copied();
        rest.find(|token| !matches!(token.kind, Kind::Pragma(_))).unwrap_or(self.token)
    }

    fn text(&self, symbol: Symbol) -> &'a str {
        self.tokens.symbols.text(symbol)
    }

    fn at(&self) -> Location {
        self.token.at
    }

    fn is_finished(&self) -> bool {
        self.token.kind == Kind::End || self.gave_up || self.check.diagnostics.is_full()
    }

    fn is(&self, punct: Punct) -> bool {
        self.token.kind == Kind::Punct(punct)
    }

    fn eat(&mut self, punct: Punct) -> bool {
        let found = self.is(punct);
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, punct: Punct) -> Checked<()> {
        if self.eat(punct) {
            return Ok(());
        }
        let last = self.tokens.tokens[self.position.saturating_sub(1)];
        if punct == Punct::Semicolon && last.at.line != self.at().line {
            refuse!(self.check, last.at, "expected ';' after '{}'", self.text(last.text));
        }
        self.expected(&format!("'{}'", punct.text()))
    }

    #[cold]
    fn expected<T>(&mut self, what: &str) -> Checked<T> {
        match self.token.kind {
            Kind::End => refuse!(self.check, self.at(), "expected {what} at the end of the source"),
            _ => refuse!(
                self.check,
                self.at(),
                "expected {what} before '{}'",
                self.text(self.token.text)
            ),
        }
    }

    /// Skips from an opening bracket through the one that closes it.
    fn skip_between(&mut self, open: Punct, close: Punct) -> Checked<()> {
        self.expect(open)?;
        let mut depth = 1usize;
        while depth > 0 {
            if self.token.kind == Kind::End {
                return self.expect(close);
            }
            depth = depth + usize::from(self.is(open)) - usize::from(self.is(close));
            self.advance();
        }
        Ok(())
    }

    fn keyword(&self) -> Option<Keyword> {
        self.names.keyword(self.token)
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let found = self.keyword() == Some(keyword);
        if found {
            self.advance();
        }
        found
    }

    fn is_identifier(&self) -> bool {
        self.token.kind == Kind::Name && self.keyword().is_none()
    }

    fn identifier(&mut self) -> Checked<Token> {
        if self.is_identifier() { Ok(self.advance()) } else { self.expected("a name") }
    }

    /// Every cycle of the grammar passes through here, which bounds the use of the stack.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.depth == MAX_NESTING {
            self.gave_up = true;
            refuse!(self.check, self.at(), "nesting exceeds the limit of {MAX_NESTING} levels");
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.names.open();
        let result = parse(self);
        self.names.close();
        result
    }

    fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        self.expect(Punct::LParen)?;
        let result = parse(self)?;
        self.expect(Punct::RParen)?;
        Ok(result)
    }

    /// Parses a statement or declaration, and skips the whole of it if that fails.
    fn recovering<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        let start = self.position;
        let result = parse(self).ok();
        if result.is_none() && !self.is_finished() {
            let failure = self.position;
            self.seek(start);
            self.skip_item();
            while self.keyword() == Some(Keyword::Else) || self.position < failure {
                self.skip_item();
            }
        }
        result
    }

    /// Skips at least one token: through a `;` or a block, or up to an unmatched `}`.
    fn skip_item(&mut self) {
        let (mut braces, mut parentheses) = (0u32, 0u32);
        let (mut follows_head, mut in_block) = (true, false);
        loop {
            let kind = self.advance().kind;
            match kind {
                Kind::End => return,
                Kind::Punct(Punct::LParen) => parentheses += 1,
                Kind::Punct(Punct::RParen) => parentheses = parentheses.saturating_sub(1),
                Kind::Punct(Punct::LBrace) => {
                    in_block |= braces == 0 && follows_head;
                    braces += 1;
                }
                Kind::Punct(Punct::RBrace) => braces = braces.saturating_sub(1),
                _ => {}
            }
            follows_head = kind == Kind::Punct(Punct::RParen);
            let is_over = in_block || parentheses == 0 && kind == Kind::Punct(Punct::Semicolon);
            if braces == 0 && (is_over || self.is(Punct::RBrace)) {
                return;
            }
        }
    }
}
