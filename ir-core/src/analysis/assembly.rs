//! What assembly text may name. No target's syntax is known here, so any word may be a symbol.

use std::borrow::Cow;

use hashbrown::HashSet;

use crate::ir::{GlobalId, Module};

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_.".contains(byte)
}

/// Each word, and whether a colon follows it.
fn tokens(text: &[u8]) -> impl Iterator<Item = (&[u8], bool)> {
    text.split_inclusive(|byte| !is_in_word(byte)).filter_map(|token| {
        let word = token.split_last().filter(|(last, _)| !is_in_word(last)).map_or(token, |(_, word)| word);
        (!word.first()?.is_ascii_digit()).then(|| (word, token.ends_with(b":")))
    })
}

/// The words of the text that may be symbols.
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    tokens(text).map(|(word, _)| word)
}

/// The globals that the text may name: as they are, or with a prefix that object formats add.
pub fn named_globals<'a>(module: &'a Module, text: &'a [u8]) -> impl Iterator<Item = GlobalId> + 'a {
    // `$` is part of some symbols, and elsewhere marks an immediate or an operand.
    let runs = text.split(|byte| !is_in_word(byte) && *byte != b'$').filter(|run| run.contains(&b'$'));
    let with_dollars = runs.flat_map(dollar_spellings);
    let quoted = text.split(|&byte| byte == b'"').skip(1).step_by(2).filter(|name| !name.iter().all(is_in_word));
    let plain = words(text).chain(quoted).map(Cow::Borrowed);
    plain.chain(with_dollars).flat_map(|word| {
        let spellings = [Some(&*word), word.strip_prefix(b"_"), word.strip_prefix(b".L")];
        spellings.map(|name| module.find_global(name?)).into_iter().flatten()
    })
}

/// A word with `$` in it: as it is, and with the `$$` of inline assembly as one; each also without those that lead.
fn dollar_spellings(run: &[u8]) -> [Cow<'_, [u8]>; 4] {
    let unescaped = |word: &[u8]| {
        let pieces = word.chunk_by(|&left, &right| left == b'$' && right == b'$');
        Cow::Owned(pieces.flat_map(|piece| &piece[..piece.len().div_ceil(2)]).copied().collect())
    };
    let bare = &run[run.iter().take_while(|&&byte| byte == b'$').count()..];
    [run.into(), unescaped(run), bare.into(), unescaped(bare)]
}

/// The labels and macros that the module's assembly defines and does not export.
pub fn private_names(module: &Module) -> HashSet<&[u8]> {
    let (mut defined, mut exported) = (HashSet::new(), HashSet::new());
    for statement in module.assembly.iter().flat_map(|line| line.split(|byte| b";\n".contains(byte))) {
        let mut tokens = tokens(statement).peekable();
        defined.extend(std::iter::from_fn(|| tokens.next_if(|&(_, is_label)| is_label)).map(|(label, _)| label));
        let mut words = tokens.map(|(word, _)| word);
        match words.next() {
            Some(b".globl" | b".global" | b".weak") => exported.extend(words),
            Some(b".macro" | b".set" | b".equ" | b".equiv" | b".lcomm" | b".local" | b".symver") => {
                defined.extend(words.next());
            }
            Some(name) if statement.contains(&b'=') && !name.starts_with(b".") => _ = defined.insert(name),
            _ => {}
        }
    }
    &defined - &exported
}
