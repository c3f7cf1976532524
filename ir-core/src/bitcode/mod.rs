//! LLVM's bitcode, behind the `bitcode` feature.
//!
//! ```
//! use ir_core::Module;
//!
//! let module = Module::parse("define i32 @id(i32 %x) {\n  ret i32 %x\n}\n")?;
//! let bitcode = module.to_bitcode()?;
//! assert_eq!(Module::from_bitcode(&bitcode)?.to_string(), module.to_string());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Read a module of any form | [`Module::read`] |
//! | Read bitcode, alone or in an object file | [`Module::from_bitcode`] |
//! | Pick a module of an archive | [`members`], [`member`] |
//! | Decode only some functions | [`Member::open`], [`LazyModule`] |
//! | Write bitcode | [`Module::to_bitcode`], [`Module::to_thin_lto_bitcode`] |

mod codes;
mod container;
mod encoding;
mod error;
#[rustfmt::skip]
mod generated;
mod lazy;
mod read;
mod stream;
mod summary;
mod wide;
mod write;

pub use container::{Member, is_binary, member, members};
pub use error::{BitcodeError, ReadError, WriteError};
pub use lazy::LazyModule;

use crate::inst::InstSet;
use crate::ir::Module;

impl Module {
    /// Reads a module in whichever form the bytes have: text, bitcode, an object file or an archive with one module of
    /// bitcode, or with the `serde` feature a snapshot.
    ///
    /// # Errors
    /// Those of the reader for that form.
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

    /// Reads the only module in bitcode, an object file or an archive. Like [`parse`](Self::parse), it leaves the
    /// rules of the IR to the verifier.
    ///
    /// # Errors
    /// If there is not exactly one module, or it is damaged, too old, or has a record that is not known.
    #[doc(alias = "parseBitcodeFile")]
    pub fn from_bitcode(bytes: impl AsRef<[u8]>) -> Result<Self, BitcodeError> {
        member(bytes.as_ref(), None)?.read()
    }

    /// The module as a bitcode file, with no ThinLTO summary.
    ///
    /// # Errors
    /// If it has a user's instruction, or something else that bitcode cannot hold.
    ///
    /// # Panics
    /// It may if the module holds ids of another, which [`verify`](crate::verify()) reports.
    #[doc(alias = "WriteBitcodeToFile")]
    pub fn to_bitcode(&self) -> Result<Vec<u8>, WriteError> {
        write::file(self, None).map_err(|error| *error)
    }

    /// The module as a bitcode file with a summary and a hash, which a linker takes as ThinLTO. Locals that have no name
    /// get one in the file.
    ///
    /// ```
    /// use ir_core::{Module, bitcode};
    ///
    /// let file = Module::parse("define void @f() { ret void }")?.to_thin_lto_bitcode()?;
    /// assert!(bitcode::member(&file, None)?.open()?.has_thin_lto_summary());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`to_bitcode`](Self::to_bitcode), and [`WriteError::NoSummary`] for a module that is for full LTO, or
    /// whose summary would need type tests or a memory profile.
    ///
    /// # Panics
    /// As `to_bitcode` does.
    #[doc(alias = "ThinLTOBitcodeWriterPass", alias = "buildModuleSummaryIndex")]
    pub fn to_thin_lto_bitcode(&self) -> Result<Vec<u8>, WriteError> {
        let module = summary::with_identities(self).map_err(|error| *error)?;
        summary::Summary::of(&module).and_then(|summary| write::file(&module, Some(&summary))).map_err(|error| *error)
    }
}
