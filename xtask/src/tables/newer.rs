//! Asking a release of LLVM of which there is only a clang, through the library that it loads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Context;
use xshell::{Shell, cmd};

use super::Facts;
use crate::workspace_root;

fn library_of(shell: &Shell, clang: &Path) -> anyhow::Result<PathBuf> {
    let libraries = cmd!(shell, "ldd {clang}").read().context("give the path of a clang")?;
    let path = libraries.split_whitespace().find(|word| word.contains("/libLLVM"));
    path.map(PathBuf::from).with_context(|| format!("{} loads no libLLVM", clang.display()))
}

/// Builds `ask_newer.cpp` against a library, and runs it.
fn ask(shell: &Shell, library: &Path, question: &str, input: &str) -> anyhow::Result<String> {
    let folder = shell.create_temp_dir()?;
    let source = workspace_root().join("xtask/tables/ask_newer.cpp");
    let program = folder.path().join("ask_newer");
    let libraries = library.parent().context("a library is in a folder")?;
    cmd!(shell, "clang++-22 -std=c++23 -O1 {source} {library} -Xlinker -rpath -Xlinker {libraries} -o {program}")
        .quiet()
        .run()?;
    Ok(cmd!(shell, "{program} {question}").stdin(input).read()?)
}

pub(super) fn intrinsics(shell: &Shell, clang: &Path) -> anyhow::Result<Facts> {
    ask(shell, &library_of(shell, clang)?, "intrinsics", "").map(Facts)
}

/// The strings of a library that could name a kind of node, a field or an operation.
fn candidates(library: &[u8]) -> String {
    let is_word = |word: &&str| {
        let starts_well = word.starts_with(|first: char| first.is_ascii_lowercase()) || word.starts_with("DI");
        starts_well
            && (2..=32).contains(&word.len())
            && word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
    };
    let strings = library.split(|&byte| byte == 0).filter_map(|bytes| str::from_utf8(bytes).ok());
    let words: BTreeSet<&str> = strings.flat_map(|text| text.split([' ', '!', '(', '\''])).filter(is_word).collect();
    Vec::from_iter(words).join("\n")
}

/// xtask builds without ir-core and so cannot read its tables. The example `missing_rows` of ir-tests compares them.
pub fn list_missing(clang: &Path) -> anyhow::Result<()> {
    let shell = Shell::new()?;
    let library = library_of(&shell, clang)?;
    let known = ask(&shell, &library, "words", &candidates(&shell.read_binary_file(&library)?))?;
    shell.change_dir(workspace_root());
    Ok(cmd!(shell, "cargo run --quiet --package ir-tests --example missing_rows").stdin(known).quiet().run()?)
}
