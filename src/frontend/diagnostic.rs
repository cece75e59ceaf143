//! The build log: errors and warnings with file, line, column, source line and caret.

use super::options::{Options, Warnings};
use super::token::Location;
use std::fmt::{Display, Write};
use std::sync::Arc;

/// After this many errors, or this many warnings, further ones are only counted.
const MOST_SHOWN: usize = 50;
/// How many bytes of a long line are shown on each side of the caret.
const MOST_CONTEXT: usize = 100;

/// Collects the log of one translation unit. Pass the same one to the preprocessor and the parser.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    files: Vec<File>,
    policy: Warnings,
    log: String,
    errors: usize,
    first_error: Option<(Location, String)>,
    warnings: usize,
    /// The last error or warning was not shown, so its notes are not either.
    muted: bool,
}

#[derive(Clone, Debug)]
pub(super) struct File {
    pub name: Arc<str>,
    pub text: Arc<[u8]>,
    /// What `#line` adds to the true line number, wrapping.
    pub line_shift: u32,
}

impl Diagnostics {
    pub fn new(options: &Options) -> Self {
        Self { policy: options.warnings, ..Self::default() }
    }

    /// For tokens whose source is gone: `files` is `Tokens::files`.
    pub fn without_source(options: &Options, files: &[Arc<str>]) -> Self {
        let file = |name: &Arc<str>| File { name: name.clone(), text: [].into(), line_shift: 0 };
        Self { files: files.iter().map(file).collect(), ..Self::new(options) }
    }

    /// For what is found in a unit after it has been compiled.
    pub(super) fn of_files(files: &[File]) -> Self {
        Self { files: files.to_vec(), ..Self::default() }
    }

    /// A default `Location` gives a message with no place.
    #[cold]
    pub fn error(&mut self, at: Location, message: impl Display) {
        self.errors += 1;
        self.first_error.get_or_insert_with(|| (at, message.to_string()));
        self.muted = self.errors > MOST_SHOWN;
        self.write(at, "error", &message);
    }

    /// Dropped under `-w`, an error under `-Werror`.
    #[cold]
    pub fn warning(&mut self, at: Location, message: impl Display) {
        match self.policy {
            Warnings::Ignore => self.muted = true,
            Warnings::Fail => self.error(at, message),
            Warnings::Show => {
                self.warnings += 1;
                self.muted = self.warnings > MOST_SHOWN;
                self.write(at, "warning", &message);
            }
        }
    }

    /// Adds to the last error or warning.
    #[cold]
    pub fn note(&mut self, at: Location, message: impl Display) {
        self.write(at, "note", &message);
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub(super) fn error_count(&self) -> usize {
        self.errors
    }

    /// The place and message of the first error.
    pub(super) fn first_error(&self) -> Option<&(Location, String)> {
        self.first_error.as_ref()
    }

    /// No further error would be shown, so the caller may as well stop.
    pub fn is_full(&self) -> bool {
        self.errors >= MOST_SHOWN
    }

    /// Empty after a clean build.
    pub fn into_log(mut self) -> String {
        let hidden = [self.errors, self.warnings].map(|count| count.saturating_sub(MOST_SHOWN));
        for (count, what) in hidden.into_iter().zip(["errors", "warnings"]) {
            if count > 0 {
                let _ = writeln!(self.log, "note: {count} more {what} are not shown");
            }
        }
        self.log
    }

    pub(super) fn add_file(&mut self, file: File) -> u32 {
        self.files.push(file);
        self.files.len() as u32 - 1
    }

    pub(super) fn files(&self) -> &[File] {
        &self.files
    }

    fn write(&mut self, at: Location, severity: &str, message: &dyn Display) {
        if self.muted {
            return;
        }
        let file = self.files.get(at.file as usize).filter(|_| at.line > 0);
        if let Some(file) = file {
            let _ = write!(self.log, "{}:{}:{}: ", file.name, at.line, at.column);
        }
        let _ = writeln!(self.log, "{severity}: {message}");
        self.log.extend(file.and_then(|file| file.excerpt(at)));
    }
}

impl File {
    /// The line at `at` and a caret under its column.
    fn excerpt(&self, at: Location) -> Option<String> {
        let index = at.line.wrapping_sub(self.line_shift).checked_sub(1)?;
        let ended = self.text.split(|&byte| byte == b'\n');
        let mut lines = ended
            .flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'));
        let line = lines.nth(index as usize)?.trim_ascii_end();
        let (before, after) = line.split_at_checked(at.column.checked_sub(1)? as usize)?;
        let shown = |bytes| String::from_utf8_lossy(bytes).replace(['\t', '\0'], " ");
        let before = shown(&before[before.len().saturating_sub(MOST_CONTEXT)..]);
        let after = shown(&after[..after.len().min(MOST_CONTEXT)]);
        let indent = " ".repeat(before.chars().count());
        (!line.is_empty()).then(|| format!("  {before}{after}\n  {indent}^\n"))
    }
}
