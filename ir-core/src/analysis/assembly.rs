//! The symbols that assembly text may name or define. No target's syntax is known here, so any word may be a symbol.
//!
//! ```
//! use ir_core::analysis::assembly::{named_globals, unexported_names};
//!
//! let module = ir_core::Module::parse(r#"module asm "stub: jmp _target"  declare void @target()"#)?;
//! assert!(named_globals(&module, b"jmp _target").eq(module.find_global("target")));
//! assert!(unexported_names(&module).contains(&b"stub"[..]));
//! # Ok::<(), ir_core::ParseError>(())
//! ```

use std::borrow::Cow;
use std::collections::HashSet;

use crate::ir::{AssemblyTarget, Constant, GlobalId, Module};

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_.".contains(byte)
}

/// The directives that define their first operand.
const DEFINING: [&[u8]; 13] = [
    b".macro",
    b".set",
    b".equ",
    b".equiv",
    b".eqv",
    b".thumb_set",
    b".weakref",
    b".lcomm",
    b".comm",
    b".local",
    b".zerofill",
    b".tbss",
    b".symver",
];
const EXPORTING: [&[u8]; 3] = [b".globl", b".global", b".weak"];
/// The directives that substitute arguments into text.
const SUBSTITUTING: [&[u8]; 3] = [b".macro", b".irp", b".irpc"];

/// Each word, and whether a colon follows it.
fn tokens(text: &[u8]) -> impl Iterator<Item = (&[u8], bool)> {
    let mut end = 0;
    text.chunk_by(|left, right| is_in_word(left) == is_in_word(right)).filter_map(move |run| {
        end += run.len();
        if !is_in_word(&run[0]) || run[0].is_ascii_digit() {
            return None;
        }
        Some((run, text[end..].iter().find(|byte| !b" \t\"".contains(byte)) == Some(&b':')))
    })
}

/// The words of the text that may be symbols.
pub fn symbol_words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    tokens(text).map(|(word, _)| word)
}

/// The globals that the text may name, with or without a prefix that an object format adds, or the `\01` that
/// forbids one. There may be repeats.
pub fn named_globals<'a>(module: &'a Module, text: &'a [u8]) -> impl Iterator<Item = GlobalId> + 'a {
    // `$` is part of some symbols, and elsewhere marks an immediate or an operand.
    let runs = text.split(|byte| !is_in_word(byte) && *byte != b'$').filter(|run| run.contains(&b'$'));
    let with_dollars = runs.flat_map(dollar_spellings);
    let quoted = text.split(|&byte| byte == b'"').skip(1).step_by(2).filter(|name| !name.iter().all(is_in_word));
    let plain = symbol_words(text).chain(quoted).map(Cow::Borrowed);
    plain.chain(with_dollars).flat_map(|word| {
        let unmangled = [b"\x01", &*word].concat();
        let spellings = [Some(&*word), Some(&unmangled), word.strip_prefix(b"_"), word.strip_prefix(b".L")];
        spellings.map(|name| module.find_global(name?)).into_iter().flatten()
    })
}

/// The spellings of a word with `$` in it: as written and with `$$` unescaped, each with and without leading `$`s.
fn dollar_spellings(run: &[u8]) -> [Cow<'_, [u8]>; 4] {
    let unescaped = |word: &[u8]| {
        let pieces = word.chunk_by(|&left, &right| left == b'$' && right == b'$');
        Cow::Owned(pieces.flat_map(|piece| &piece[..piece.len().div_ceil(2)]).copied().collect())
    };
    let bare = &run[run.iter().take_while(|&&byte| byte == b'$').count()..];
    [run.into(), unescaped(run), bare.into(), unescaped(bare)]
}

/// What the statements of the module's assembly say of names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AssemblyNames<'m> {
    /// The labels and macros that it defines.
    pub defined: HashSet<&'m [u8]>,
    /// The macros among those.
    pub macros: HashSet<&'m [u8]>,
    /// The names that it declares global or weak.
    pub exported: HashSet<&'m [u8]>,
    /// Each `.symver` directive: the name that it gives a version, the whole statement, and the target of its line.
    pub versions: Vec<(&'m [u8], &'m [u8], AssemblyTarget)>,
}

impl<'m> AssemblyNames<'m> {
    /// Reads the module's assembly.
    pub fn of(module: &'m Module) -> Self {
        let mut names = Self::default();
        for line in &module.assembly {
            line.text.split(|byte| b";\n".contains(byte)).for_each(|statement| names.add(statement, line.target));
        }
        names
    }

    fn add(&mut self, statement: &'m [u8], target: AssemblyTarget) {
        let mut tokens = tokens(statement).peekable();
        while let Some((label, _)) = tokens.next_if(|&(_, is_label)| is_label) {
            self.defined.insert(label);
        }
        let mut words = tokens.map(|(word, _)| word);
        match words.next() {
            Some(b".symver") => self.versions.extend(words.next().map(|name| (name, statement, target))),
            Some(b".macro") => words.take(1).for_each(|name| {
                self.defined.insert(name);
                self.macros.insert(name);
            }),
            Some(directive) if EXPORTING.contains(&directive) => self.exported.extend(words),
            Some(directive) if DEFINING.contains(&directive) => self.defined.extend(words.next()),
            Some(name) if is_assignment(statement) && !name.starts_with(b".") => _ = self.defined.insert(name),
            _ => {}
        }
    }
}

/// Whether a statement is `name = value`, and no instruction such as Arm's `ldr r0, =name`.
fn is_assignment(statement: &[u8]) -> bool {
    statement.iter().find(|byte| b"=,".contains(byte)) == Some(&b'=')
}

/// The labels and macros that the module's assembly defines and does not export, and the names that it gives a version.
pub fn unexported_names(module: &Module) -> HashSet<&[u8]> {
    let AssemblyNames { mut defined, exported, versions, .. } = AssemblyNames::of(module);
    defined.extend(versions.iter().map(|&(name, ..)| name));
    &defined - &exported
}

/// The names that may mean something else outside the module's own object file: the [`unexported_names`], the labels and
/// macros of inline assembly too, and what assembly makes weak without defining it.
pub fn object_bound_names(module: &Module) -> HashSet<&[u8]> {
    let mut names = AssemblyNames::default();
    for statement in all_lines(module).flat_map(|line| line.split(|&byte| byte == b';')) {
        names.add(statement, AssemblyTarget::default());
    }
    names.defined.extend(names.versions.iter().map(|&(name, ..)| name));
    &names.defined ^ &names.exported
}

/// The globals that the module's assembly, or any of its inline assembly, may name.
pub(crate) fn globals_named_in_assembly(module: &Module) -> impl Iterator<Item = GlobalId> {
    all_lines(module).flat_map(|line| named_globals(module, line))
}

/// The lines of the module's assembly, and of all its inline assembly.
fn all_lines(module: &Module) -> impl Iterator<Item = &[u8]> + Clone {
    let inline = module.inline_assembly.iter().filter_map(|&value| match module.constant(value)? {
        Constant::InlineAsm(asm) => Some(&asm.template[..]),
        _ => None,
    });
    module.assembly.iter().map(|line| &line.text[..]).chain(inline).flat_map(|text| text.split(|&byte| byte == b'\n'))
}

/// How much of what assembly defines can be read from its text.
#[derive(Clone, Copy, PartialEq)]
enum Legibility {
    /// A definition stands where it is written.
    Plain,
    /// The assembly has macros: every defined name is a word of the text, and any word may be defined.
    Substituted,
    /// The assembly includes a file, or builds names from parts.
    Opaque,
}

fn legibility(module: &Module) -> Legibility {
    let has_any =
        |directives: &[&[u8]]| all_lines(module).flat_map(symbol_words).any(|word| directives.contains(&word));
    if has_any(&[b".include", b".altmacro"]) {
        Legibility::Opaque
    } else if !has_any(&SUBSTITUTING) {
        Legibility::Plain
    } else if all_lines(module).any(|line| line.contains(&b'\\') || line.contains(&b'$')) {
        Legibility::Opaque
    } else {
        Legibility::Substituted
    }
}

/// Whether the module's assembly may define something that inline assembly can name only in this module.
pub(crate) fn may_define_locals(module: &Module) -> bool {
    legibility(module) != Legibility::Plain || !unexported_names(module).is_empty()
}

/// The declarations that assembly may define without exporting them. A doubtful one is listed.
pub(crate) fn local_definitions(module: &Module) -> HashSet<GlobalId> {
    let legibility = legibility(module);
    let mut locals = HashSet::new();
    if legibility == Legibility::Opaque {
        locals.extend(module.globals().map(|global| global.id()));
    }
    let exported = if legibility == Legibility::Plain { certain_exports(module) } else { HashSet::new() };
    for line in all_lines(module) {
        // A versioned name is as visible as the symbol that it stands for.
        let defines = |word: &[u8]| word != b".symver" && DEFINING.contains(&word);
        let end = if legibility == Legibility::Plain && !symbol_words(line).any(defines) {
            line.iter().rposition(|byte| b":=".contains(byte)).unwrap_or(0)
        } else {
            line.len()
        };
        let defining = &line[..end];
        if defining.contains(&b'"') {
            locals.extend(named_globals(module, defining));
        }
        for name in defining.split(is_between_names).filter(|name| !exported.contains(name)) {
            locals.extend(named_globals(module, name));
        }
    }
    locals.retain(|&id| {
        module.global(id).is_declaration() && !crate::spec::intrinsics::is_reserved(&module.global(id).name())
    });
    locals
}

fn is_between_names(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || b";,:=".contains(byte)
}

/// The names whose export no comment and no condition can undo: the directive starts its line.
fn certain_exports(module: &Module) -> HashSet<&[u8]> {
    let may_skip_lines = |line: &[u8]| {
        memchr::memmem::find(line, b"/*").is_some()
            || symbol_words(line).any(|word| word.starts_with(b".if") || word == b".rept")
    };
    if all_lines(module).any(may_skip_lines) {
        return HashSet::new();
    }
    let lines = module.assembly.iter().flat_map(|line| line.text.split(|&byte| byte == b'\n'));
    let export = |line| {
        let mut names = <[u8]>::split(line, is_between_names).filter(|name| !name.is_empty());
        names.next().filter(|directive| EXPORTING.contains(directive))?;
        names.next()
    };
    lines.filter_map(export).collect()
}
