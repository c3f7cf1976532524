//! The LLVM that says what a module means.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use super::process::{self, first_line, tool};

pub enum Judge {
    /// Debian's `opt-22` and `clang-22`.
    Llvm22,
    /// A release of which there is only a clang. It judges modules for the host's target.
    Clang(PathBuf),
}

/// A command with which a clang reads IR from standard input and writes it to standard output, running no pass.
/// `form` is `-S` for text, or `-c` for bitcode.
pub fn clang_as_opt(clang: &Path, form: &str) -> Command {
    let mut command = tool(clang);
    command.args(["-Wno-override-module", "-fno-discard-value-names", "-fno-crash-diagnostics"]);
    command.args(["-Xclang", "-disable-llvm-passes", form, "-emit-llvm", "-x", "ir", "-", "-o", "-"]);
    command
}

impl Judge {
    /// The text that LLVM prints for a module, which it must read with no warning: broken debug info is only a warning.
    pub fn print(&self, module: &[u8]) -> Result<Vec<u8>> {
        let output = match self {
            Self::Llvm22 => process::output(tool("opt-22").arg("-S"), module)?,
            Self::Clang(clang) => process::output(&mut clang_as_opt(clang, "-S"), module)?,
        };
        let messages = String::from_utf8_lossy(&output.stderr);
        // That LLVM was built without the module's back end says nothing about the module.
        let complaint = messages.lines().find(|line| !line.contains("failed to create target machine"));
        ensure!(
            output.status.success() && complaint.is_none(),
            "LLVM says: {}",
            complaint.map_or_else(|| output.status.to_string(), first_line)
        );
        Ok(output.stdout)
    }

    /// The bitcode that LLVM writes for a module.
    pub fn assemble(&self, module: &[u8]) -> Result<Vec<u8>> {
        let bitcode = match self {
            Self::Llvm22 => process::stdout(tool("opt-22").arg("-f"), module),
            Self::Clang(clang) => process::stdout(&mut clang_as_opt(clang, "-c"), module),
        };
        bitcode.context("LLVM writes no bitcode")
    }

    /// Builds modules into one program at an optimisation level such as `-O2`, and returns what it prints. It must
    /// exit with 0.
    pub fn build_and_run(&self, modules: &[Vec<u8>], level: &str) -> Result<Vec<u8>> {
        let folder = Shell::new()?.create_temp_dir()?;
        let program = folder.path().join("program");
        let mut link = tool("clang++-22");
        for (index, module) in modules.iter().enumerate() {
            let object = folder.path().join(format!("{index}.o"));
            let mut compile = match self {
                Self::Llvm22 => tool("clang-22"),
                Self::Clang(clang) => tool(clang),
            };
            compile.args(["-w", level, "-c", "-x", "ir", "-", "-o"]).arg(&object);
            process::stdout(&mut compile, module).with_context(|| format!("it does not compile at {level}"))?;
            link.arg(object);
        }
        process::stdout(link.arg("-o").arg(&program), b"").with_context(|| format!("it does not link at {level}"))?;
        process::stdout(&mut tool(&program), b"").with_context(|| format!("built at {level}, it fails"))
    }
}
