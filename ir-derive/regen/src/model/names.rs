//! Which names a user may choose.

use syn::{Error, Ident, LitStr};

/// Words that LLVM's text has where an instruction could start.
const RESERVED: &[&str] = &["tail", "musttail", "notail", "cleanup", "catch", "filter", "uselistorder"];

/// The mnemonics of LLVM's own instructions.
pub(crate) fn builtin_mnemonics() -> impl Iterator<Item = &'static str> {
    include_str!("builtin_mnemonics.txt").lines().skip(1)
}

/// A name that the text can hold as one bare word.
pub(super) fn word(name: &LitStr) -> syn::Result<String> {
    let text = name.value();
    let well_formed = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|next| next.is_ascii_alphanumeric() || "._".contains(next));
    let message = "this is no word of LLVM's text; use a letter followed by letters, digits, `.` and `_`";
    if well_formed { Ok(text) } else { Err(Error::new_spanned(name, message)) }
}

pub(super) fn mnemonic(name: &LitStr, builtin: bool) -> syn::Result<String> {
    let text = word(name)?;
    if !builtin && builtin_mnemonics().chain(RESERVED.iter().copied()).any(|taken| taken == text) {
        let message = format!("LLVM's text already uses `{text}`; choose another mnemonic, such as `my.{text}`");
        return Err(Error::new_spanned(name, message));
    }
    Ok(text)
}

pub(super) fn method(name: &LitStr) -> syn::Result<Ident> {
    name.parse().map_err(|_| Error::new_spanned(name, "this cannot name a method; use a Rust identifier"))
}
