//! The part `older`: each unit of a real program goes through `duplicate` between its compiler and the linker.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use super::find_files;
use super::parts::Extent;
use super::process::{self, Program, tool};
use crate::{corpus, parallel, workspace_root};

/// The first release that reads `ptr`, which is how typed pointers come out.
const FIRST_WITH_OPAQUE_POINTERS: u32 = 15;

#[derive(Clone, Copy)]
pub enum Sources {
    Lua,
    Json,
}

impl Sources {
    /// The program of the corpus that prints the same.
    fn corpus_name(self) -> &'static str {
        match self {
            Self::Lua => "lua-O2-g",
            Self::Json => "json-O2-g",
        }
    }

    fn units(self, corpus: &Path) -> Result<Vec<PathBuf>> {
        let drivers = workspace_root().join("xtask/corpus");
        Ok(match self {
            Self::Lua => [find_files(&corpus::lua_sources(corpus), &["c"])?, vec![drivers.join("lua_main.c")]].concat(),
            Self::Json => vec![drivers.join("json_main.cpp")],
        })
    }
}

/// A way to build a program. Each command is a line of words.
struct Recipe {
    name: String,
    compile: String,
    /// That of the transformed units, which tells the linker what they are.
    extension: &'static str,
    link: String,
}

pub fn check(program: &Program, extent: &Extent, corpus: &Path) -> Result<()> {
    let lto = Recipe {
        name: "-flto objects".into(),
        compile: "clang-22 -O1 -flto -c".into(),
        extension: "o",
        link: "clang-22 -flto -O0 -fuse-ld=lld-22".into(),
    };
    check_build(program, Sources::Lua, &lto, corpus)?;
    for &sources in extent.older_programs {
        for &release in extent.older_compilers {
            let recipe = Recipe {
                name: format!("clang {release}"),
                compile: format!("clang-{release} -O2 -g -S -emit-llvm"),
                extension: "ll",
                // Broken debug info is only a warning.
                link: format!("clang++-{} -Werror -Wno-override-module", release.max(FIRST_WITH_OPAQUE_POINTERS)),
            };
            check_build(program, sources, &recipe, corpus)?;
        }
    }
    Ok(())
}

fn check_build(program: &Program, sources: Sources, recipe: &Recipe, corpus: &Path) -> Result<()> {
    let name = sources.corpus_name();
    corpus::build(corpus, &[name])?;
    let title = format!("{name} from {}", recipe.name);
    let printed = build_and_run(program, &sources.units(corpus)?, recipe, corpus).with_context(|| title.clone())?;
    ensure!(printed == fs::read(corpus.join(name).with_extension("out"))?, "{title} prints something else");
    println!("{title} prints the same");
    Ok(())
}

fn build_and_run(program: &Program, units: &[PathBuf], recipe: &Recipe, corpus: &Path) -> Result<Vec<u8>> {
    let folder = Shell::new()?.create_temp_dir()?;
    let command = |line: &str| {
        let mut words = line.split(' ');
        let mut command = tool(words.next().expect("a line has a word"));
        command.args(words);
        command
    };
    let transform = |unit: &PathBuf| -> Result<PathBuf> {
        let mut compile = command(&recipe.compile);
        compile.args(["-w", "-DLUA_USE_POSIX", "-o", "-", "-I"]).arg(corpus::lua_sources(corpus)).arg(unit);
        let module = process::stdout(&mut compile, b"")?;
        let result = folder.path().join(unit.file_name().expect("it is a file")).with_extension(recipe.extension);
        let result_name = result.to_str().context("the temporary folder's name is not UTF-8")?;
        program.stdout(&["duplicate", "--redirect", "--quiet", "-o", result_name], &module)?;
        Ok(result)
    };
    let results = parallel::map(units, |unit| transform(unit).with_context(|| unit.display().to_string()));
    let results: Vec<PathBuf> = results.into_iter().collect::<Result<_>>()?;

    let built = folder.path().join("program");
    process::stdout(command(&recipe.link).args(results).args(["-lm", "-o"]).arg(&built), b"").context("linking")?;
    process::stdout(&mut tool(&built), b"").context("running")
}
