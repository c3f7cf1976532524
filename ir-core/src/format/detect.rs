//! Detecting the format of a file: text, bitcode or a snapshot.

use super::bitcode::{ReadError, is_binary};
use crate::inst::InstSet;
use crate::ir::Module;

impl Module {
    /// Reads a module in whichever format the bytes have: text, bitcode, an object file or an archive with one module
    /// of bitcode, or with the `serde` feature a snapshot.
    ///
    /// # Errors
    /// If the reader for that format fails.
    pub fn read(bytes: impl AsRef<[u8]>) -> Result<Self, ReadError> {
        Self::read_with(bytes, &InstSet::new())
    }

    /// Like [`read`](Self::read), for a module that may hold these instructions of your own.
    ///
    /// # Errors
    /// As `read`.
    pub fn read_with(bytes: impl AsRef<[u8]>, insts: &InstSet) -> Result<Self, ReadError> {
        let bytes = bytes.as_ref();
        if is_binary(bytes) {
            let mut module = Self::from_bitcode(bytes)?;
            module.inst_set = insts.clone();
            return Ok(module);
        }
        // No text of LLVM's starts with a brace.
        #[cfg(feature = "serde")]
        if bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii_start().starts_with(b"{") {
            return Ok(Self::from_json_with(bytes, insts)?);
        }
        Ok(Self::parse_with(bytes, insts)?)
    }
}
