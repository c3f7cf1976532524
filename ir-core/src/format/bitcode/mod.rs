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
//! | Account for every entry of an archive, thin or not | [`archive_entries`] |
//! | Read only the symbols | [`Member::symbols`] |
//! | Decode only some functions | [`Member::open`], [`LazyModule`] |
//! | Write bitcode | [`Module::to_bitcode`], [`Module::to_thin_lto_bitcode`] |

mod archive;
mod codes;
mod container;
mod encoding;
mod error;
#[rustfmt::skip]
mod generated;
mod lazy;
mod read;
mod stream;
mod wide;
mod write;

pub use archive::{ArchiveEntry, EntryContents, EntryPlace, archive_entries};
pub use container::{Member, is_binary, member, members};
pub use error::{BitcodeError, ReadError, WriteError};
pub use lazy::LazyModule;
pub use read::symbols::{GlobalSymbol, ModuleSymbols};

use crate::format::lto;
use crate::ir::Module;

impl Module {
    /// Reads the only module in bitcode, an object file or an archive. Like [`parse`](Self::parse), it leaves the
    /// rules of the IR to the verifier.
    ///
    /// # Errors
    /// If there is not exactly one module, or it is damaged, too old, or has a record that is not known.
    #[doc(alias = "parseBitcodeFile")]
    pub fn from_bitcode(bytes: impl AsRef<[u8]>) -> Result<Self, BitcodeError> {
        member(bytes.as_ref(), None)?.read()
    }

    /// The module as a bitcode file. If it [has an LTO summary](Self::has_lto_summary), the file gets a fresh one, and
    /// is split in two modules where LLVM's would be. Locals that have no name then get one in the file.
    ///
    /// # Errors
    /// If it has a custom instruction, or something else that bitcode cannot hold. [`WriteError::NoSummary`] if a part
    /// of its summary cannot be written.
    ///
    /// # Panics
    /// Possibly, if the module is not [valid](crate::verify()).
    #[doc(alias = "WriteBitcodeToFile")]
    pub fn to_bitcode(&self) -> Result<Vec<u8>, WriteError> {
        write::file(self, self.has_lto_summary).map_err(|error| *error)
    }

    /// Like [`to_bitcode`](Self::to_bitcode), with the summary and the hash that ThinLTO needs, whether or not the
    /// module was read with any.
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
    /// As `to_bitcode`, and [`WriteError::NoSummary`] for a module whose flags say that it is for full LTO.
    ///
    /// # Panics
    /// As `to_bitcode` does.
    #[doc(alias = "ThinLTOBitcodeWriterPass")]
    pub fn to_thin_lto_bitcode(&self) -> Result<Vec<u8>, WriteError> {
        if lto::is_for_full_lto(self) {
            return Err(WriteError::NoSummary("the module is for full LTO, and ThinLTO was asked for"));
        }
        write::file(self, true).map_err(|error| *error)
    }
}
