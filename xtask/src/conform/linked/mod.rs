//! The check `links`: a file, alone and with a renamed copy of itself, links as it does with `llvm-link`.

mod compare;
mod text;
mod tolerated;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use xshell::Shell;

pub use self::tolerated::Tolerated;
use super::judge::Judge;
use super::process::{self, Program, first_line, tool};

/// `module` is as LLVM prints it. Alone it is linked as text, and with its copy as bitcode.
pub fn check(program: &Program, module: &[u8]) -> Result<BTreeSet<Tolerated>> {
    let shell = Shell::new()?;
    let folder = shell.create_temp_dir()?;
    let write = |name: &str, contents: &[u8]| -> Result<PathBuf> {
        let path = folder.path().join(name);
        shell.write_file(&path, contents)?;
        Ok(path)
    };
    let mut tolerated = link_both_ways(program, &[write("module.ll", module)?]).context("alone")?;
    let text = String::from_utf8_lossy(module);
    let in_form = |module: &[u8]| {
        // LLVM cannot read its own bitcode of some old data layouts of PowerPC.
        if text.contains("target triple = \"powerpc64") { Ok(module.to_vec()) } else { Judge::Llvm22.assemble(module) }
    };
    let inputs = [write("module", &in_form(module)?)?, write("copy", &in_form(renamed(&text).as_bytes())?)?];
    tolerated.extend(link_both_ways(program, &inputs).context("with its copy")?);
    Ok(tolerated)
}

fn link_both_ways(program: &Program, inputs: &[PathBuf]) -> Result<BTreeSet<Tolerated>> {
    // Loading lazily, LLVM upgrades less of a module, and can crash on a block address.
    let theirs = process::output(
        tool("llvm-link-22").args(["-S", "--suppress-warnings", "--disable-lazy-loading"]).args(inputs),
        b"",
    )?;
    let ours = program.run(&[&["link".into()], inputs].concat(), b"")?;
    match (ours.status.success(), theirs.status.success()) {
        (false, false) => Ok(BTreeSet::new()),
        (false, true) if first_line(&ours.stderr).contains("assembly") => {
            Ok(BTreeSet::from([Tolerated::AssemblyClashes]))
        }
        (false, true) => bail!("only we refuse: {}", first_line(&ours.stderr)),
        (true, false) => bail!("only LLVM refuses: {}", first_line(&theirs.stderr)),
        (true, true) => {
            let ours = Judge::Llvm22.print(&ours.stdout)?;
            compare::compare(&String::from_utf8_lossy(&ours), &String::from_utf8_lossy(&theirs.stdout))
                .map_err(|difference| anyhow!(difference))
        }
    }
}

/// The module with other names for the definitions that would clash with themselves. Every other global meets its twin.
fn renamed(module: &str) -> String {
    const SHARED: [&str; 8] =
        ["weak", "weak_odr", "linkonce", "linkonce_odr", "common", "appending", "available_externally", "comdat"];
    let mut strong = HashSet::new();
    for (name, global) in text::read(module) {
        let is_named_global = name.starts_with('@') && !text::is_numbered(name);
        let is_shared = global.is_declaration() || SHARED.iter().any(|word| global.has(word));
        if is_named_global && !is_shared && !global.is_local() {
            strong.insert(name);
        }
    }
    let mut copy = String::new();
    for line in module.lines() {
        let mut copied = 0;
        for name in text::words(line).into_iter().filter(|word| strong.contains(word)) {
            let end = name.as_ptr().addr() - line.as_ptr().addr() + name.trim_end_matches('"').len();
            copy.extend([&line[copied..end], "_copy"]);
            copied = end;
        }
        copy.extend([&line[copied..], "\n"]);
    }
    copy
}
