//! What module assembly means beside that of another module: the symbols that it defines and uses, and the state that it leaves the
//! assembler in. The result's assembly is one text, in which each input's was once a file of its own.
//!
//! No target's syntax is known here. Definitions are read only from text that has no macros and no conditions; if
//! other text defines a name twice, the assembler says so.

use std::collections::{BTreeMap, BTreeSet};

use ir_core::analysis::assembly::symbol_words;
use ir_core::spec::targets::Family;
use ir_core::{AssemblyLine, Linkage, Module};

use crate::abi::target::triple;

const EXPANDING: [&[u8]; 5] = [b".macro", b".irp", b".irpc", b".rept", b".include"];
const ASSIGNING: [&[u8]; 4] = [b".set", b".equ", b".equiv", b".thumb_set"];
/// The directives whose operands are words, and no symbols.
const WITHOUT_SYMBOLS: [&[u8]; 10] = [
    b".section",
    b".pushsection",
    b".csect",
    b".arch",
    b".cpu",
    b".fpu",
    b".option",
    b".syntax",
    b".intel_syntax",
    b".macro",
];
const SECTIONS: [&[u8]; 9] =
    [b".text", b".data", b".bss", b".section", b".rodata", b".const", b".cstring", b".tdata", b".subsection"];

/// Labels, and then perhaps a directive or an instruction.
struct Statement<'m> {
    labels: Vec<&'m [u8]>,
    head: &'m [u8],
    operands: &'m [u8],
}

impl<'m> Statement<'m> {
    fn parse(mut text: &'m [u8]) -> Self {
        let mut labels = Vec::new();
        loop {
            text = text.trim_ascii();
            let end = text.iter().position(|byte| b" \t:".contains(byte)).unwrap_or(text.len());
            let (head, rest) = text.split_at(end);
            match rest.trim_ascii_start().strip_prefix(b":") {
                Some(rest) => text = rest,
                None => return Self { labels, head, operands: rest },
            }
            // A number may be defined any number of times.
            if head.first().is_some_and(|first| !first.is_ascii_digit()) {
                labels.push(head);
            }
        }
    }

    /// The operands of a directive that lists names.
    fn names(&self) -> impl Iterator<Item = &'m [u8]> {
        self.operands.split(|&byte| byte == b',').map(<[u8]>::trim_ascii)
    }
}

/// The statements of a line, up to its comment or its first string.
fn split_line(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let starts_comment = |index: usize| match line[index..] {
        [b'"', ..] | [b'/', b'/' | b'*', ..] | [b'#' | b'@', b' ', ..] => true,
        [b'#' | b'@', ..] => line[..index].iter().rev().all(u8::is_ascii_whitespace),
        _ => false,
    };
    let end = (0..line.len()).find(|&index| starts_comment(index)).unwrap_or(line.len());
    line[..end].split(|&byte| byte == b';')
}

fn statements(assembly: &[AssemblyLine]) -> impl Iterator<Item = Statement<'_>> {
    let lines = assembly.iter().flat_map(|line| line.text.split(|&byte| byte == b'\n'));
    lines.flat_map(split_line).map(Statement::parse)
}

/// By the names that the IR would give them.
#[derive(Default)]
pub(super) struct AssemblySymbols<'m> {
    /// Each is internal, weak or external.
    pub defined: BTreeMap<&'m [u8], Linkage>,
    /// The other words that may be symbols.
    pub used: BTreeSet<&'m [u8]>,
}

impl<'m> AssemblySymbols<'m> {
    pub fn of(module: &'m Module) -> Self {
        let mut labels = BTreeSet::new();
        let mut assigned = BTreeSet::new();
        let mut exported = BTreeMap::new();
        let mut used = BTreeSet::new();
        let mut is_plain = !module.assembly.iter().any(|line| line.text.windows(2).any(|pair| pair == b"/*"));
        for statement in statements(&module.assembly) {
            labels.extend(&statement.labels);
            match statement.head {
                b".weak" | b".weak_definition" => exported.extend(statement.names().map(|name| (name, Linkage::Weak))),
                b".globl" | b".global" => statement.names().for_each(|name| {
                    exported.entry(name).or_insert(Linkage::External);
                }),
                head if ASSIGNING.contains(&head) => assigned.extend(statement.names().next()),
                head if statement.operands.trim_ascii_start().starts_with(b"=") => _ = assigned.insert(head),
                head => is_plain &= !EXPANDING.contains(&head) && !head.starts_with(b".if"),
            }
            if !WITHOUT_SYMBOLS.contains(&statement.head) {
                // A register, a relocation or a kind of symbol follows one of these marks.
                let pieces = statement.operands.split(|byte| b"%@".contains(byte)).enumerate();
                used.extend(pieces.flat_map(|(index, piece)| symbol_words(piece).skip(index.min(1))));
            }
        }
        used.retain(|word| !labels.contains(word) && !assigned.contains(word));
        let has_prefix = triple(module).prefixes_symbols();
        let in_ir = |name: &'m [u8]| name.strip_prefix(b"_").filter(|_| has_prefix).unwrap_or(name);
        let mut symbols = Self { defined: BTreeMap::new(), used: used.into_iter().map(in_ir).collect() };
        if is_plain {
            // A name that is assigned to and not exported may be assigned to again.
            let defined = labels.into_iter().chain(assigned.into_iter().filter(|name| exported.contains_key(name)));
            let linkage = |name| exported.get(name).copied().unwrap_or(Linkage::Internal);
            symbols.defined.extend(defined.map(|name| (in_ir(name), linkage(name))));
        }
        symbols
    }
}

/// What the assembly so far has changed, as the directives that undo it.
#[derive(Default)]
pub(super) struct AssemblerState {
    section: Option<&'static str>,
    syntax: Option<&'static str>,
    mode: Option<&'static str>,
}

impl AssemblerState {
    pub fn after(module: &Module) -> Self {
        let triple = triple(module);
        let usual_mode = if triple.is_x86_64() { ".code64" } else { ".code32" };
        let mut state = Self::default();
        let mut pushed_sections = 0usize;
        for Statement { head, .. } in statements(&module.assembly) {
            match head {
                b".pushsection" => pushed_sections += 1,
                b".popsection" => pushed_sections = pushed_sections.saturating_sub(1),
                b".intel_syntax" => state.syntax = Some(".att_syntax"),
                b".att_syntax" => state.syntax = None,
                _ if head.starts_with(b".code") && triple.family() == Family::X86 => {
                    state.mode = (head != usual_mode.as_bytes()).then_some(usual_mode);
                }
                _ if pushed_sections == 0 && (SECTIONS.contains(&head) || head == b".previous") => {
                    state.section = (head != b".text").then_some(".text");
                }
                _ => {}
            }
        }
        if pushed_sections > 0 {
            state.section = Some(".text");
        }
        // A GPU's assembly has no sections to be in.
        state.section.take_if(|_| triple.family().is_gpu());
        state
    }

    /// The directives with which a module's assembly, if it follows, begins as it did in a file of its own.
    pub fn directives_before(&self, next: &Module) -> Vec<&'static str> {
        match triple(next).is_thumb() {
            Some(true) => return vec![".text", ".balign 2", ".thumb"],
            Some(false) => return vec![".text", ".balign 4", ".arm"],
            None => {}
        }
        let first =
            statements(&next.assembly).find(|statement| !statement.head.is_empty() || !statement.labels.is_empty());
        let names_its_section = first.is_some_and(|first| first.labels.is_empty() && SECTIONS.contains(&first.head))
            && statements(&next.assembly).all(|statement| statement.head != b".previous");
        [self.section.filter(|_| !names_its_section), self.syntax, self.mode].into_iter().flatten().collect()
    }
}
