//! What is measured, and what a side reports of it.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, bail};

/// How both sides mark work that has debug info.
pub const DEBUG_INFO: &str = ", debug info";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Row {
    /// Clone every function
    Clone,
    /// Clone every function, then replace the uses of the first result in each copy
    CloneReplace,
    /// The same for the first parameter, which builds the use index
    CloneIndex,
    /// Clone the module
    CloneModule,
    /// Inline every call of a function that is small and calls no defined one
    Inline,
    /// Parse, without verifying
    Parse,
    /// Print to memory
    Print,
    /// Read LLVM's bitcode of the file, without verifying
    ReadBitcode,
    /// Write bitcode to memory
    WriteBitcode,
    /// Visit every operand
    Operands,
    /// The heap held by the parsed module
    Heap,
    /// The time and the peak memory of `ir-clone print` and of `opt-22 -S`
    Process,
}

impl Row {
    /// The least that LLVM's figure should be, as a multiple of ours.
    pub fn target(self, work: &str) -> Option<f64> {
        match self {
            Self::Clone if work.contains(DEBUG_INFO) => Some(10.0),
            Self::Clone | Self::CloneModule => Some(20.0),
            Self::CloneReplace | Self::CloneIndex => None,
            Self::Inline => Some(5.0),
            Self::Parse | Self::Print | Self::Process => Some(4.0),
            Self::ReadBitcode | Self::WriteBitcode => Some(3.0),
            Self::Operands | Self::Heap => Some(2.0),
        }
    }
}

/// One run of one row. A side prints it as one line, with tabs between the fields.
pub struct Sample {
    /// Nanoseconds or bytes.
    pub amount: u64,
    /// Counts of what was done, which must be the same on both sides.
    pub work: String,
    /// The positions of the functions or call sites that were refused.
    pub refused: Vec<usize>,
}

impl fmt::Display for Sample {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}\t{}\t", self.amount, self.work)?;
        self.refused.iter().try_for_each(|position| write!(out, " {position}"))
    }
}

impl FromStr for Sample {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        let [amount, work, refused] = line.split('\t').collect::<Vec<_>>()[..] else { bail!("{line:?} is no sample") };
        let refused = refused.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        Ok(Self { amount: amount.parse()?, work: work.into(), refused })
    }
}

#[derive(Clone, Copy)]
pub enum Unit {
    Nanoseconds,
    Bytes,
}

impl Unit {
    pub fn show(self, amount: u64) -> String {
        let millions = amount as f64 / 1e6;
        match self {
            Self::Nanoseconds => format!("{millions:.2} ms"),
            Self::Bytes => format!("{millions:.1} MB"),
        }
    }
}
