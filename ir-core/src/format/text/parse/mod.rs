//! The parser: recursive descent directly over the bytes, in one pass and with no token stream.
//!
//! A *forward reference* gets its final id at its first use, and the definition fills that id in. So no use is patched,
//! except for the attribute lists that name a group (`groups.rs`). The end of a function checks that its locals were
//! defined, and the end of the file checks the globals, types, comdats and nodes. A large file is parsed on several
//! threads (`chunks.rs`).

mod attribute;
mod call;
mod chunks;
mod constant;
mod field;
mod float;
mod function;
mod global;
mod groups;
mod lex;
mod locals;
mod metadata;
mod module;
mod names;
mod number;
mod operand;
mod recent;
mod types;

use bumpalo::Bump;
use bumpalo::collections::Vec as Stack;

pub use function::InstHead;
pub use lex::unescape;

use super::ParseError;
use crate::inst::InstSet;
use crate::ir::{
    AddrSpace, Attachment, AttrSetId, Attribute, Body, FunctionId, GlobalId, MdField, Module, TypeId, Value,
};
use crate::parallel;
use crate::release::Spellings;

/// Parsing failed. The message is in `Parser::failure`, so that a `Parsed` result fits a register.
pub struct Failed;

/// The result of a step of the parser.
pub type Parsed<T> = Result<T, Failed>;

/// The state of one parse.
pub struct Parser<'a> {
    text: &'a [u8],
    /// The offset of the next token, or the end of the text: each step skips the white space after what it reads.
    at: usize,
    /// The offset and the message of the error.
    failure: (usize, String),
    /// Whether the error is at an unknown keyword, which a newer release of LLVM may have added.
    met_unknown_word: bool,
    spellings: Spellings,
    nesting: u32,
    /// Holds the stacks and the strings that had escapes.
    scratch: &'a Bump,

    module: &'a mut Module,
    program_space: AddrSpace,
    names: names::ModuleNames,
    recent: recent::Recents,
    expressions: metadata::Expressions<'a>,
    groups: groups::Groups,

    /// The function that is being read. `body` holds its code so far, and its allocations are reused for every
    /// function.
    function: FunctionId,
    body: Body,
    locals: locals::Locals<'a>,

    // The items of the lists that are being read, innermost last.
    types: Stack<'a, TypeId>,
    values: Stack<'a, Value>,
    fields: Stack<'a, MdField>,
    attributes: Stack<'a, Attribute>,
    attr_sets: Stack<'a, AttrSetId>,
    attachments: Stack<'a, Attachment>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a [u8], module: &'a mut Module, scratch: &'a Bump) -> Self {
        Self {
            text,
            at: 0,
            failure: (0, String::new()),
            met_unknown_word: false,
            spellings: Spellings::default(),
            nesting: 0,
            scratch,
            module,
            program_space: AddrSpace::DEFAULT,
            names: names::ModuleNames::new(text.len()),
            recent: Default::default(),
            expressions: Default::default(),
            groups: Default::default(),
            // A constant never looks at the current function, so any id serves until the first function is read.
            function: FunctionId(GlobalId::new(0)),
            body: Body::default(),
            locals: locals::Locals::new(text.len(), scratch),
            types: Stack::new_in(scratch),
            values: Stack::new_in(scratch),
            fields: Stack::new_in(scratch),
            attributes: Stack::new_in(scratch),
            attr_sets: Stack::new_in(scratch),
            attachments: Stack::new_in(scratch),
        }
    }
}

/// Drops duplicates among attributes or attachments. Of those with the same key, the last is kept.
fn keep_last_of_each<T>(items: &mut Stack<'_, T>, key: impl Fn(&T) -> usize) {
    let keys = items.iter().fold(0u128, |keys, item| keys | 1 << (key(item) % 128));
    if (keys.count_ones() as usize) < items.len() {
        let last: hashbrown::HashMap<_, _> = items.iter().map(&key).zip(0..).collect();
        let mut indices = 0..;
        items.retain(|item| indices.next() == Some(last[&key(item)]));
    }
}

fn run<T>(module: &mut Module, text: &[u8], read: impl FnOnce(&mut Parser<'_>) -> Parsed<T>) -> Result<T, ParseError> {
    if u32::try_from(text.len()).is_err() {
        return Err(ParseError::of_file("the text has 4 GiB or more, which is over the limit"));
    }
    let scratch = Bump::new();
    let mut parser = Parser::new(text, module, &scratch);
    parser.advance_to(0);
    read(&mut parser)
        .map_err(|Failed| ParseError::at(text, parser.failure.0, parser.failure.1, parser.met_unknown_word))
}

pub(super) fn whole_module(text: &[u8], insts: &InstSet) -> Result<Module, ParseError> {
    let text = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text);
    if let Some(mistake) = other_binary_format(text) {
        return Err(ParseError::of_file(mistake));
    }
    let parse = |chunk_count| {
        let mut module = Module::new();
        module.inst_set = insts.clone();
        let spellings = run(&mut module, text, |parser| {
            if chunk_count > 1 { parser.definitions_in_chunks(chunk_count) } else { parser.definitions() }?;
            Ok(parser.spellings)
        });
        spellings.map(|spellings| (module, spellings))
    };
    // The type of a custom instruction may depend on any global before it, which a worker would not see.
    let has_custom_insts = insts.opcodes().next().is_some();
    let chunk_count = if has_custom_insts { 1 } else { parallel::chunk_count(text.len(), chunks::MIN_CHUNK_BYTES) };
    let (mut module, spellings) = match parse(chunk_count) {
        Err(_) if chunk_count > 1 => {
            parallel::note_fallback();
            parse(1)?
        }
        result => result?,
    };
    module.infer_release(spellings);
    module.state_pointee_types();
    module.shrink_to_fit();
    Ok(module)
}

/// Parses a type or a constant by itself. It can name only the globals and structs that the module has.
pub(super) fn fragment<T>(
    module: &mut Module,
    text: &[u8],
    read: impl FnOnce(&mut Parser<'_>) -> Parsed<T>,
) -> Result<T, ParseError> {
    run(module, text, |parser| {
        parser.names.closed = true;
        let part = read(parser)?;
        if parser.at < text.len() { parser.expected("nothing more") } else { Ok(part) }
    })
}

fn other_binary_format(text: &[u8]) -> Option<&'static str> {
    Some(match text {
        [b'B', b'C', 0xC0, 0xDE, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..] => {
            "this is LLVM bitcode, not text; convert it with `llvm-dis FILE.bc -o FILE.ll`"
        }
        [0x7F, b'E', b'L', b'F', ..] | [0xCF, 0xFA, 0xED, 0xFE, ..] => {
            "this is machine code, not LLVM IR; compile the source with `clang -S -emit-llvm` or `rustc --emit=llvm-ir`"
        }
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=0x7F, 0, 1..=0x7F, 0, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..] => {
            "this is UTF-16 text; save it as UTF-8, or convert it with `iconv -f UTF-16 -t UTF-8`"
        }
        [0x1F, 0x8B, ..]
        | [0xFD, b'7', b'z', b'X', b'Z', ..]
        | [0x28, 0xB5, 0x2F, 0xFD, ..]
        | [b'P', b'K', 3, 4, ..] => "this is a compressed file; unpack it first",
        _ => return None,
    })
}
