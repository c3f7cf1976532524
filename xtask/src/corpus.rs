//! Four real programs as whole-program IR, each with what it prints.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use xshell::{Shell, cmd};

#[derive(clap::Args)]
pub struct Options {
    /// Gets NAME.ll, which builds with `clang++-22 -w NAME.ll` and then prints NAME.out. What is there is kept
    dir: PathBuf,
    /// The programs to build; all of them by default
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(names()))]
    names: Vec<String>,
}

struct Program {
    name: &'static str,
    /// Writes `out.ll` in the shell's folder.
    compile: fn(&Shell, flags: &[&str]) -> Result<()>,
    flags: &'static [&'static str],
}

const UNOPTIMISED: &[&str] = &["-O0", "-Xclang", "-disable-O0-optnone", "-fno-discard-value-names"];

const PROGRAMS: [Program; 11] = [
    Program { name: "lua-O0", compile: lua, flags: UNOPTIMISED },
    Program { name: "lua-O2", compile: lua, flags: &["-O2"] },
    Program { name: "lua-O2-g", compile: lua, flags: &["-O2", "-g"] },
    Program { name: "json-O0", compile: json, flags: UNOPTIMISED },
    Program { name: "json-O2", compile: json, flags: &["-O2"] },
    Program { name: "json-O2-g", compile: json, flags: &["-O2", "-g"] },
    Program { name: "sqlite-O0", compile: sqlite, flags: UNOPTIMISED },
    Program { name: "sqlite-O2", compile: sqlite, flags: &["-O2"] },
    Program { name: "sqlite-O2-g", compile: sqlite, flags: &["-O2", "-g"] },
    Program { name: "regex-O3", compile: regex, flags: &["--release"] },
    Program { name: "regex-O0-g", compile: regex, flags: &[] },
];

/// The folder of a corpus in which its programs are compiled. The paths of the sources are relative to it.
const BUILD: &str = "build";
const LUA_SOURCES: &str = "vendor/lua-src/lua-5.4.9";
const SQLITE_SOURCES: &str = "vendor/libsqlite3-sys/sqlite3";

pub fn names() -> [&'static str; PROGRAMS.len()] {
    PROGRAMS.map(|program| program.name)
}

pub fn lua_sources(corpus: &Path) -> PathBuf {
    corpus.join(BUILD).join(LUA_SOURCES)
}

pub fn sqlite_sources(corpus: &Path) -> PathBuf {
    corpus.join(BUILD).join(SQLITE_SOURCES)
}

pub fn run(options: &Options) -> Result<()> {
    let named: Vec<&str> = options.names.iter().map(String::as_str).collect();
    if named.is_empty() { build(&options.dir, &names()) } else { build(&options.dir, &named) }
}

/// Builds those of the named programs that `dir` lacks.
pub fn build(dir: &Path, names: &[&str]) -> Result<()> {
    let shell = Shell::new()?;
    let dir = shell.create_dir(dir)?;
    shell.change_dir(dir.join(BUILD));
    for Program { name, compile, flags } in PROGRAMS {
        let [module, expected] = ["ll", "out"].map(|extension| dir.join(name).with_extension(extension));
        if !names.contains(&name) || (module.exists() && expected.exists()) {
            continue;
        }
        eprintln!("{name}");
        fetch_sources(&shell)?;
        compile(&shell, flags).with_context(|| format!("cannot compile {name}"))?;
        cmd!(shell, "clang++-22 -w out.ll -o program").quiet().run()?;
        let program = shell.current_dir().join("program");
        shell.write_file("out.txt", cmd!(shell, "{program}").output()?.stdout)?;
        // Moved into place when whole, so that an interrupted run leaves nothing that the next would keep.
        cmd!(shell, "mv out.ll {module}").quiet().run()?;
        cmd!(shell, "mv out.txt {expected}").quiet().run()?;
    }
    Ok(())
}

fn fetch_sources(shell: &Shell) -> Result<()> {
    shell.write_file("Cargo.toml", include_str!("../corpus/manifest.toml"))?;
    // Written each time: cargo emits no IR for a crate that it finds fresh.
    shell.write_file("src/main.rs", include_str!("../corpus/regex_main.rs"))?;
    if !shell.path_exists("vendor") {
        cmd!(shell, "cargo vendor --quiet vendor.partial").quiet().ignore_stdout().run()?;
        cmd!(shell, "mv vendor.partial vendor").quiet().run()?;
    }
    Ok(())
}

fn lua(shell: &Shell, flags: &[&str]) -> Result<()> {
    shell.write_file("lua_main.c", include_str!("../corpus/lua_main.c"))?;
    let folder = LUA_SOURCES;
    let files = shell.read_dir(folder)?;
    let sources = files.iter().filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".c"));
    let mut stems: Vec<&str> = sources.collect();
    ensure!(!stems.is_empty(), "{folder} has no C files");
    let sources: Vec<String> = stems.iter().map(|stem| format!("{folder}/{stem}.c")).collect();
    cmd!(shell, "clang-22 -w -c -emit-llvm -DLUA_USE_POSIX -I{folder} {sources...} lua_main.c {flags...}")
        .quiet()
        .run()?;
    stems.push("lua_main");
    stems.sort_unstable();
    let parts = stems.iter().map(|stem| format!("{stem}.bc"));
    Ok(cmd!(shell, "llvm-link-22 -S {parts...} -o out.ll").quiet().run()?)
}

fn json(shell: &Shell, flags: &[&str]) -> Result<()> {
    shell.write_file("json_main.cpp", include_str!("../corpus/json_main.cpp"))?;
    Ok(cmd!(shell, "clang++-22 -w -S -emit-llvm json_main.cpp -o out.ll {flags...}").quiet().run()?)
}

fn sqlite(shell: &Shell, flags: &[&str]) -> Result<()> {
    shell.write_file("sqlite_main.c", include_str!("../corpus/sqlite_main.c"))?;
    Ok(cmd!(shell, "clang-22 -w -S -emit-llvm -I{SQLITE_SOURCES} sqlite_main.c -o out.ll {flags...}").quiet().run()?)
}

fn regex(shell: &Shell, flags: &[&str]) -> Result<()> {
    let emit = ["--emit=llvm-ir=out.ll", "-Ccodegen-units=1"];
    Ok(cmd!(shell, "cargo rustc --quiet --target-dir target {flags...} -- {emit...}").quiet().run()?)
}
