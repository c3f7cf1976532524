//! The tables of ir-core/src/spec that are too long to write: asked of the installed LLVM, and packed.

mod intrinsics;
mod newer;
mod targets;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, ensure};
use ir_regen::Mode;
use xshell::{Shell, cmd};

pub use self::newer::list_missing;
use crate::workspace_root;

/// What `ask_llvm.cpp` printed: a line for each fact, with its kind and its columns separated by tabs.
struct Facts(String);

impl Facts {
    /// The columns of each fact of one kind.
    fn of<const COLUMNS: usize>(&self, kind: &'static str) -> impl Iterator<Item = [&str; COLUMNS]> {
        let rests = self.0.lines().filter_map(move |line| line.strip_prefix(kind)?.strip_prefix('\t'));
        rests.map(|rest| rest.split('\t').collect::<Vec<_>>().try_into().expect("a fact has all its columns"))
    }
}

/// The keys and values of a generated file, which `spec::TextTable` searches.
type Table = BTreeMap<String, String>;

const NOTICE: &str = "Written by `cargo xtask tables`. Do not edit.";

fn text_of(table: &Table) -> String {
    let lines = table.iter().map(|(key, value)| format!("{}\n", format!("{key}\t{value}").trim_end()));
    std::iter::once(format!("# {NOTICE}\n")).chain(lines).collect()
}

fn ask_llvm(shell: &Shell) -> anyhow::Result<Facts> {
    let folder = shell.create_temp_dir()?;
    let source = workspace_root().join("xtask/tables/ask_llvm.cpp");
    let program = folder.path().join("ask_llvm");
    let flags = cmd!(shell, "llvm-config-22 --cxxflags --ldflags --libs").read();
    let flags = flags.context("the tables need llvm-22-dev and clang-22")?;
    let flags = flags.split_whitespace();
    cmd!(shell, "clang++-22 {source} {flags...} -o {program}").quiet().run()?;
    Ok(Facts(cmd!(shell, "{program}").read()?))
}

/// Writes or checks the generated files. Without `newer_clang`, the table of the newest release is kept as it is.
pub fn sync(mode: Mode, newer_clang: Option<&Path>) -> anyhow::Result<()> {
    let shell = Shell::new()?;
    let facts = ask_llvm(&shell)?;
    let libcalls = facts.of("libcall").filter(|[name]| !name.is_empty()).map(|[name]| (name.into(), String::new()));
    let folder = workspace_root().join("ir-core/src/spec/generated");
    let newer = match newer_clang {
        Some(clang) => text_of(&intrinsics::changes(&facts, &newer::intrinsics(&shell, clang)?)),
        None => shell.read_file(folder.join("newer_intrinsics.txt"))?,
    };
    let files = [
        ("intrinsic.rs", intrinsics::enumeration(&facts, &newer)),
        ("intrinsics.txt", text_of(&intrinsics::table(&facts))),
        ("libcalls.txt", text_of(&libcalls.collect())),
        ("newer_intrinsics.txt", newer),
        ("targets.txt", text_of(&targets::table(&facts))),
    ];
    for (name, text) in files {
        let path = folder.join(name);
        if mode == Mode::Write {
            shell.write_file(path, text)?;
        } else {
            ensure!(shell.read_file(path)? == text, "{name} differs from what LLVM says: run `cargo xtask tables`");
        }
    }
    Ok(())
}
