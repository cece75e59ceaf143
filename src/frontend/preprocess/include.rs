//! Finds headers, among the host's and on disk, and reads each once.

use super::input::Input;
use super::{Header, MAX_INCLUDE_DEPTH, MAX_SOURCE_BYTES, Preprocessor, Result};
use crate::frontend::diagnostic::File;
use crate::frontend::lex::{Lexeme, Lexer, Source};
use crate::frontend::token::{Kind, Location, Punct};
use rustc_hash::FxHashMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

/// What including even an empty file counts towards [`MAX_SOURCE_BYTES`].
const LEAST_BYTES: usize = 1024;

pub(super) struct Files<'a> {
    given: FxHashMap<PathBuf, &'a [u8]>,
    numbers: FxHashMap<Identity, usize>,
    loaded: Vec<Loaded>,
    pub bytes_read: usize,
}

/// The same for all names of one file.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    Given(PathBuf),
    Disk(PathBuf),
}

struct Loaded {
    path: PathBuf,
    source: Rc<Source>,
    /// Its number in locations.
    file: u32,
    once: bool,
}

pub(super) struct HeaderName {
    text: String,
    quoted: bool,
}

impl<'a> Files<'a> {
    pub fn new(headers: &[Header<'a>]) -> Self {
        // Of two headers with one name the first counts.
        let given = headers.iter().rev().map(|header| (tidy(header.name.as_ref()), header.text));
        Self {
            given: given.collect(),
            numbers: FxHashMap::default(),
            loaded: vec![],
            bytes_read: 0,
        }
    }
}

impl Preprocessor<'_> {
    pub(super) fn open_source(&mut self, text: &[u8]) -> Result<()> {
        let loaded = self.load("<source>".into(), text, Location::default())?;
        self.open(loaded, Location::default())
    }

    /// With `next`, looks only after the folder that holds the current file.
    pub(super) fn include(&mut self, at: Location, next: bool) -> Result<()> {
        let angled = self.input().lexer.take_angled_name();
        let line = self.rest_of_line();
        let name = match angled {
            Some(text) => HeaderName { text, quoted: false },
            None => {
                let line = self.expand_all(&line, at)?;
                self.header_name(&line, at)?
            }
        };
        let Some((path, identity)) = self.find_header(&name, next) else {
            return self.fail(at, format!("header '{}' not found", name.text));
        };
        let loaded = match self.files.numbers.get(&identity) {
            Some(&loaded) => loaded,
            None => self.load_header(path, identity, at)?,
        };
        if self.files.loaded[loaded].once { Ok(()) } else { self.open(loaded, at) }
    }

    pub(super) fn mark_once(&mut self) {
        let loaded = self.input().loaded;
        self.files.loaded[loaded].once = true;
    }

    pub(super) fn header_name(&mut self, line: &[Lexeme], at: Location) -> Result<HeaderName> {
        match line {
            [first, ..] if first.kind == Kind::String => {
                Ok(HeaderName { text: self.text(*first).trim_matches('"').into(), quoted: true })
            }
            [first, name @ .., last] if first.is(Punct::Lt) && last.is(Punct::Gt) => {
                Ok(HeaderName { text: self.spell(name), quoted: false })
            }
            _ => self.fail(at, "expected \"FILE\" or <FILE>"),
        }
    }

    pub(super) fn has_header(&mut self, name: &HeaderName) -> bool {
        self.find_header(name, false).is_some()
    }

    /// Looks beside the current header (for a quoted name), among the host's headers, in the `-I`
    /// folders, and in the working directory.
    fn find_header(&mut self, name: &HeaderName, next: bool) -> Option<(PathBuf, Identity)> {
        let current = self.input().loaded;
        let beside = self.files.loaded[current].path.parent().filter(|_| current > 0);
        let mut folders = &self.options.include_folders[..];
        if next && let Some(index) = folders.iter().position(|folder| Some(&**folder) == beside) {
            folders = &folders[index + 1..];
        }
        let beside = beside.filter(|_| name.quoted && !next).map(|folder| folder.join(&name.text));
        let given = |path: &Path| {
            let path = tidy(path);
            self.files.given.contains_key(&path).then(|| (path.clone(), Identity::Given(path)))
        };
        // A pipe or a device could block for ever.
        let on_disk = |path: PathBuf| {
            let real = path.is_file().then(|| path.canonicalize().ok())??;
            Some((path, Identity::Disk(real)))
        };
        (beside.as_deref().and_then(given))
            .or_else(|| given(name.text.as_ref()))
            .or_else(|| beside.and_then(on_disk))
            .or_else(|| folders.iter().find_map(|folder| on_disk(folder.join(&name.text))))
            .or_else(|| on_disk(name.text.clone().into()))
    }

    fn load_header(&mut self, path: PathBuf, identity: Identity, at: Location) -> Result<usize> {
        let loaded = match &identity {
            Identity::Given(name) => self.load(path, self.files.given[name], at)?,
            Identity::Disk(real) => match read(real) {
                Ok(text) => self.load(path, &text, at)?,
                Err(error) => {
                    return self.fail(at, format!("cannot read '{}': {error}", path.display()));
                }
            },
        };
        self.files.numbers.insert(identity, loaded);
        Ok(loaded)
    }

    fn load(&mut self, path: PathBuf, text: &[u8], at: Location) -> Result<usize> {
        self.check_size(text.len(), at)?;
        let name = path.to_string_lossy().into();
        let shown = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let file = self.diagnostics.add_file(File { name, text: shown.into(), line_shift: 0 });
        self.files.loaded.push(Loaded { path, source: Source::new(shown), file, once: false });
        Ok(self.files.loaded.len() - 1)
    }

    fn open(&mut self, loaded: usize, at: Location) -> Result<()> {
        if self.inputs.len() > MAX_INCLUDE_DEPTH {
            return self
                .fail(at, format!("#include nests deeper than the limit of {MAX_INCLUDE_DEPTH}"));
        }
        let Loaded { source, file, .. } = &self.files.loaded[loaded];
        self.files.bytes_read += source.bytes().max(LEAST_BYTES);
        self.inputs.push(Input::new(Lexer::new(source.clone(), *file), loaded));
        self.check_size(self.files.bytes_read, at)
    }

    fn check_size(&mut self, bytes: usize, at: Location) -> Result<()> {
        if bytes <= MAX_SOURCE_BYTES {
            return Ok(());
        }
        let limit = MAX_SOURCE_BYTES >> 20;
        self.fail(at, format!("the source and its headers are over the limit of {limit} MB"))
    }
}

/// Reads no more than it takes to tell that a file is too long.
fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut text = Vec::new();
    std::fs::File::open(path)?.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut text)?;
    Ok(text)
}

/// Resolves `.` and `..` without asking the disk.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            _ => tidy.push(component),
        }
    }
    tidy
}
