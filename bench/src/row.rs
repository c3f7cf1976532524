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
    /// Outline each outermost loop
    Outline,
    /// Unroll each innermost loop three times
    Unroll,
    /// Split and promote the allocas of every function
    Sroa,
    /// Promote the allocas of every function
    Mem2reg,
    /// Demote the phis of every function, and its values that cross blocks
    Reg2mem,
    /// Lower every switch
    LowerSwitch,
    /// Remove all debug info
    StripDebug,
    /// Remove all debug info but the line tables
    StripToLines,
    /// Make all but `main` internal
    Internalize,
    /// Build the post-dominator tree of every function
    PostDominators,
    /// Verify the module
    Verify,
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
    /// The time and the peak memory of `ir-clone print` and of `opt-22`, on text and on bitcode
    Process,
    /// The time of `ir-clone print` and of `opt-22` on a ThinLTO object, whose summary each works out again
    ThinLto,
    /// The time of `ir-clone print` on two threads and on one
    Threads,
    /// The time of `ir-clone split --parts 8` and of `llvm-split-22`
    Split,
    /// The time of `ir-clone split --each` and of `ir-clone print`
    Each,
}

/// How the program does the work of a row.
pub struct Phase {
    pub command: &'static str,
    /// The line of `--timings`.
    pub name: &'static str,
    pub target: f64,
}

impl Row {
    /// The least that LLVM's figure should be, as a multiple of the library's.
    pub fn target(self) -> Option<f64> {
        match self {
            Self::CloneModule => Some(20.0),
            Self::Inline | Self::Split => Some(5.0),
            Self::Parse | Self::Print => Some(4.0),
            Self::ReadBitcode | Self::WriteBitcode => Some(3.0),
            Self::Reg2mem | Self::LowerSwitch | Self::StripDebug | Self::StripToLines | Self::Internalize => Some(3.0),
            Self::Outline | Self::Unroll | Self::Sroa => Some(3.0),
            Self::PostDominators => Some(2.0),
            Self::Mem2reg | Self::Operands | Self::Heap | Self::ThinLto => Some(2.0),
            Self::Clone | Self::CloneReplace | Self::CloneIndex | Self::Verify => None,
            Self::Process | Self::Threads | Self::Each => None,
        }
    }

    pub fn phase(self, work: &str) -> Option<Phase> {
        let (command, name, target) = match self {
            Self::Clone => ("duplicate", "transform", if work.contains(DEBUG_INFO) { 12.0 } else { 15.0 }),
            Self::CloneModule => ("extract", "transform", 30.0),
            Self::Verify => ("verify", "verify", 5.0),
            Self::Parse => ("print", "parse", 6.0),
            Self::Print => ("print", "print", 9.0),
            Self::ReadBitcode => ("print --emit bc", "parse", 4.0),
            Self::WriteBitcode => ("print --emit bc", "print", 4.0),
            Self::CloneReplace | Self::CloneIndex | Self::Inline | Self::Mem2reg => return None,
            Self::Operands | Self::Heap | Self::Process | Self::ThinLto | Self::Threads => return None,
            Self::Split | Self::Each | Self::Reg2mem | Self::LowerSwitch | Self::StripDebug => return None,
            Self::StripToLines | Self::Internalize | Self::PostDominators => return None,
            Self::Outline | Self::Unroll | Self::Sroa => return None,
        };
        Some(Phase { command, name, target })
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
