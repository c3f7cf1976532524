//! Names as users type them, and as messages show them.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fmt::Write;

use anyhow::{Result, anyhow, bail, ensure};
use clap::builder::{OsStringValueParser, TypedValueParser};
use ir_core::{FunctionId, GlobalId, GlobalKind, GlobalRef, Module, demangle, demangle_without_params};

/// A name as the user typed it, without its sigil, and with the quotes and escapes of LLVM's text undone.
pub fn bare_name(name: &OsStr, sigil: u8) -> Cow<'_, [u8]> {
    let name = name.as_encoded_bytes();
    let name = name.strip_prefix(&[sigil]).unwrap_or(name);
    let quoted = name.strip_prefix(b"\"").and_then(|quoted| quoted.strip_suffix(b"\""));
    quoted.map_or(name.into(), |quoted| ir_core::unescape(quoted).into())
}

/// Reads the name of a new function. An empty one would make a numbered function.
pub fn new_name() -> impl TypedValueParser<Value = OsString> {
    let check =
        |name: OsString| if bare_name(&name, b'@').is_empty() { Err("a name cannot be empty") } else { Ok(name) };
    OsStringValueParser::new().try_map(check)
}

/// The name of a copy: that of `--as`, or else an unused one that is the original's with a suffix.
pub fn copy_name(module: &mut Module, original: FunctionId, given: Option<&OsString>, suffix: &str) -> Vec<u8> {
    match given {
        Some(name) => bare_name(name, b'@').to_vec(),
        None => module.unused_name(module.global(original).name().with_suffix(suffix)),
    }
}

/// Text with its control characters and bad UTF-8 as LLVM escapes them, so that no terminal acts on them.
pub fn escaped(text: &[u8]) -> String {
    let mut shown = String::with_capacity(text.len());
    let escape = |shown: &mut String, bytes: &[u8]| bytes.iter().for_each(|byte| _ = write!(shown, "\\{byte:02X}"));
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character.is_control() {
                true => escape(&mut shown, character.encode_utf8(&mut [0; 4]).as_bytes()),
                false => shown.push(character),
            }
        }
        escape(&mut shown, chunk.invalid());
    }
    shown
}

/// `@name`, in a spelling that `-f` takes.
pub fn symbol(name: &[u8]) -> String {
    let is_number = name.iter().all(u8::is_ascii_digit);
    if escaped(name).as_bytes() == name && !name.starts_with(b"\"") && (name.is_empty() || !is_number) {
        return format!("@{}", escaped(name));
    }
    let parts: Vec<_> = name.split(|&byte| byte == b'\\').map(escaped).collect();
    format!("@\"{}\"", parts.join("\\5C").replace('"', "\\22"))
}

/// What a message calls a global: its name in the source if it is mangled, and else `@name`.
pub fn shown(name: impl AsRef<[u8]>) -> String {
    demangle(name.as_ref()).map_or_else(|| symbol(name.as_ref()), |source| format!("`{}`", escaped(source.as_bytes())))
}

/// The names by which a user may pick a global: its symbol, and its name in the source with and without the parameters.
pub fn spellings(name: &[u8]) -> impl Iterator<Item = Cow<'_, str>> {
    type Demangler = fn(&[u8]) -> Option<String>;
    let in_source: [Demangler; 2] = [|name| demangle(name), |name| demangle_without_params(name)];
    let in_source = in_source.into_iter().map_while(|spell| spell(name)).map(Cow::Owned);
    // A leading `\01` only turns off the target's symbol prefix.
    std::iter::once(String::from_utf8_lossy(name.strip_prefix(b"\x01").unwrap_or(name))).chain(in_source)
}

/// The function that the user named, or an error that suggests near names.
pub fn find_function(module: &Module, typed: &OsStr) -> Result<FunctionId> {
    let global = module.global(find(module, typed, "function", |global| global.kind() == GlobalKind::Function)?);
    let error = || anyhow!("{} is no function, but a global {}", shown(global.name()), global.kind());
    global.as_function().ok_or_else(error)
}

/// The global with the symbol that the user typed, or else the only candidate with that demangled name.
pub fn find(
    module: &Module,
    typed: &OsStr,
    noun: &str,
    is_candidate: impl Fn(GlobalRef<'_>) -> bool,
) -> Result<GlobalId> {
    let number = typed.to_str().and_then(|typed| typed.strip_prefix('@').unwrap_or(typed).parse().ok());
    if let Some(global) = number.and_then(|number| module.numbered_globals().nth(number)) {
        return Ok(global);
    }
    let name = bare_name(typed, b'@');
    let symbols = [&name, typed.as_encoded_bytes(), &[b"\x01", &*name].concat()];
    if let Some(global) = symbols.into_iter().find_map(|symbol| module.find_global(symbol)) {
        return Ok(global);
    }
    let wanted = String::from_utf8_lossy(&name);
    let candidates = || module.globals().filter(|&global| is_candidate(global) && !global.name().is_empty());
    let has_demangled_name = |global: &GlobalRef<'_>| spellings(&global.name()).skip(1).any(|known| known == wanted);
    match &candidates().filter(has_demangled_name).collect::<Vec<_>>()[..] {
        [] => {}
        [only] => return Ok(only.id()),
        several => {
            let lines: String = several.iter().take(10).map(|global| format!("\n  {}", both_names(global))).collect();
            bail!("{} {noun}s are called `{wanted}`; name one, or take all with `--match`:{lines}", several.len());
        }
    }
    let similarity = |known: Cow<'_, str>| match known.contains(&*wanted) {
        true => 0.9,
        false if known.len() > 2 * wanted.len() => 0.0,
        false => strsim::normalized_damerau_levenshtein(&known, &wanted),
    };
    let near = candidates().map(|global| (spellings(&global.name()).map(similarity).fold(0.0, f64::max), global));
    let mut near: Vec<_> = near.filter(|(similarity, _)| *similarity >= 0.5).collect();
    near.sort_by(|left, right| right.0.total_cmp(&left.0).then(left.1.name().len().cmp(&right.1.name().len())));
    let near: Vec<_> = near.iter().take(3).map(|(_, global)| both_names(global)).collect();
    ensure!(!near.is_empty(), "there is no {noun} {}", symbol(&name));
    bail!("there is no {noun} {}; did you mean {}?", symbol(&name), near.join(" or "))
}

fn both_names(global: &GlobalRef<'_>) -> String {
    let name = global.name();
    symbol(&name) + &demangle(name).map_or(String::new(), |source| format!(" ({source})"))
}
