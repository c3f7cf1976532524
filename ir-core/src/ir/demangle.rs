//! The names that symbols have in the source.

use std::fmt::{self, Write};

use cpp_demangle::DemangleOptions;

/// The name in the source, of a symbol of Rust or of C++ in the Itanium ABI. `None` for any other name, Microsoft's too.
///
/// A suffix such as `.copy` stays, since it tells a copy from its original. Rust's hash does not.
///
/// ```
/// assert_eq!(ir_core::demangle("_ZN3geo4areaEii").unwrap(), "geo::area(int, int)");
/// assert_eq!(ir_core::demangle("main"), None);
/// ```
#[doc(alias("itaniumDemangle", "rustDemangle"))]
pub fn demangle(symbol: impl AsRef<[u8]>) -> Option<String> {
    demangle_with(symbol.as_ref(), DemangleOptions::new())
}

/// Like [`demangle`], without the parameters and the return type of a C++ function.
pub fn demangle_without_params(symbol: impl AsRef<[u8]>) -> Option<String> {
    demangle_with(symbol.as_ref(), DemangleOptions::new().no_params().no_return_type())
}

/// Text of a limited length, since substitutions can double a name at each level.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() > 1 << 16 { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}

fn demangle_with(symbol: &[u8], options: DemangleOptions) -> Option<String> {
    // This byte only turns off the target's prefix for symbols.
    let symbol = symbol.strip_prefix(b"\x01").unwrap_or(symbol);
    let symbol = str::from_utf8(symbol).ok().filter(|symbol| symbol.starts_with('_'))?;
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        return Some(format!("{rust:#}"));
    }
    let (stem, suffix) = symbol.split_at(symbol.find('.').unwrap_or(symbol.len()));
    let mut text = Bounded(String::new());
    cpp_demangle::Symbol::new(stem).ok()?.structured_demangle(&mut text, &options).ok()?;
    Some(text.0 + suffix)
}
