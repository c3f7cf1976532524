//! Whole modules through serde, in a versioned format that later releases keep reading.
//!
//! JSON is the encoding that stays compatible; any other self-describing serde format works too. The manual's page on
//! snapshots has the schema. [`Module`] is `Serialize` and `Deserialize`, and `&`[`InstSet`] is a `DeserializeSeed` for
//! a module with custom instructions.
//!
//! ```
//! use ir_core::{Module, TypeId};
//!
//! let mut module = Module::new();
//! module.add_variable("counter", TypeId::I32, None)?;
//! let mut json = Vec::new();
//! module.write_json(&mut json)?;
//! assert!(Module::from_json(&json)?.find_global("counter").is_some());
//! assert!(Module::from_json(&json[..json.len() / 2]).is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[macro_use]
mod record;

mod checks;
mod decode;
mod encode;
mod load;
mod load_body;
mod numbering;
mod save;
mod schema;
#[cfg(test)]
mod vocabulary;

use std::io::{self, BufWriter, Write};

use serde::de::{DeserializeSeed, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::inst::InstSet;
use crate::ir::Module;

/// The version of the schema that this release writes. It reads this one and all before it.
pub const FORMAT: u32 = 1;

/// Why a snapshot cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// A later release wrote it.
    #[error(
        "the snapshot has format {format}, and this release reads formats up to {FORMAT}; open it with a newer one"
    )]
    #[non_exhaustive]
    Newer {
        /// Its version.
        format: u64,
    },
    /// It is truncated or damaged, or has an instruction that is not in the `InstSet`.
    #[error("{message}")]
    #[non_exhaustive]
    Invalid {
        /// What is wrong, and where.
        message: String,
    },
}

impl Module {
    /// Writes a snapshot as JSON. `output` needs no buffer of its own.
    ///
    /// # Errors
    /// If `output` fails, and [`io::ErrorKind::InvalidData`] if the module uses something erased or not yet defined.
    pub fn write_json(&self, mut output: impl Write) -> io::Result<()> {
        write_json(self, &mut output)
    }

    /// Loads a snapshot that has only LLVM's instructions.
    ///
    /// # Errors
    /// If it is damaged, is of a later format, or has another instruction.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, SnapshotError> {
        read_json(json.as_ref(), &InstSet::new())
    }

    /// Loads a snapshot that may have these instructions of your own.
    ///
    /// # Errors
    /// As [`from_json`](Self::from_json).
    pub fn from_json_with(json: impl AsRef<[u8]>, insts: &InstSet) -> Result<Self, SnapshotError> {
        read_json(json.as_ref(), insts)
    }
}

// These two are not generic, so that the codec is compiled once, here.

fn write_json(module: &Module, writer: &mut dyn Write) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(1 << 16, writer);
    serde_json::to_writer(&mut writer, module)?;
    writer.write_all(b"\n")?;
    writer.flush()
}

fn read_json(json: &[u8], set: &InstSet) -> Result<Module, SnapshotError> {
    let json = json.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(json);
    let mut reader = serde_json::Deserializer::from_slice(json);
    let loaded = set.deserialize(&mut reader).and_then(|module| reader.end().map(|()| module));
    loaded.map_err(|error| match format_of(json) {
        Some(format) if format > FORMAT.into() => SnapshotError::Newer { format },
        _ => SnapshotError::Invalid { message: error.to_string() },
    })
}

/// The value of the `format` key. The reader may have failed before that key, on something that a newer format added.
fn format_of(json: &[u8]) -> Option<u64> {
    let members: std::collections::BTreeMap<String, &serde_json::value::RawValue> =
        serde_json::from_slice(json).ok()?;
    members.get("format")?.get().parse().ok()
}

impl Serialize for Module {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        save::document(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Module {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        (&InstSet::new()).deserialize(deserializer)
    }
}

impl<'de> DeserializeSeed<'de> for &InstSet {
    type Value = Module;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Module, D::Error> {
        let module = Module { inst_set: self.clone(), ..Module::new() };
        let mut reader = decode::Reader { module, omitted: Vec::new() };
        let document: schema::Document = record::Load::load(&mut reader, deserializer)?;
        load::module(reader.module, document.module).map_err(D::Error::custom)
    }
}
