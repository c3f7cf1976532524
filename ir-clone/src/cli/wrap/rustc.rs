//! The `RUSTC_WRAPPER` hook. It only adds flags, so the user's flags stay, wherever they were set.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};

use crate::cli::wrap::cargo::{NEXT_WRAPPER, STAMP, link_to_self};
use crate::cli::wrap::{append, linker, process};

/// The file in the scratch folder that has the answer to `rustc -vV`.
const VERSION: &str = "version";

/// The flags of one call, with `--flag value` as `--flag=value` and `-C value` as `-Cvalue`.
struct RustcFlags(Vec<String>);

impl RustcFlags {
    fn new(args: &[OsString]) -> Result<Self> {
        let mut words = Vec::new();
        for arg in args.iter().map(|arg| arg.to_string_lossy()) {
            match arg.strip_prefix('@') {
                Some(file) => words.extend(fs::read_to_string(file)?.lines().map(String::from)),
                None => words.push(arg.into_owned()),
            }
        }
        let (mut flags, mut words) = (Vec::new(), words.into_iter());
        while let Some(word) = words.next() {
            flags.push(match word.as_str() {
                "-C" | "--codegen" => format!("-C{}", words.next().unwrap_or_default()),
                "-Z" => word + &words.next().unwrap_or_default(),
                "--crate-name" | "--crate-type" | "--emit" | "--out-dir" | "--sysroot" | "--target" => {
                    format!("{word}={}", words.next().unwrap_or_default())
                }
                _ => word.replacen("--codegen=", "-C", 1),
            });
        }
        Ok(Self(flags))
    }

    fn values<'a>(&'a self, start: &'a str) -> impl DoubleEndedIterator<Item = &'a str> {
        self.0.iter().filter_map(move |flag| flag.strip_prefix(start))
    }

    fn last<'a>(&'a self, start: &'a str) -> Option<&'a str> {
        self.values(start).next_back()
    }

    fn lists(&self, start: &str, word: &str) -> bool {
        self.values(start).flat_map(|list| list.split(',')).any(|item| item.split('=').next() == Some(word))
    }
}

/// `args` starts with rustc, or with a wrapper of the workspace and then rustc.
pub fn run(folder: &Path, args: &[OsString]) -> Result<ExitCode> {
    let next = env::var_os(NEXT_WRAPPER).filter(|next| !next.is_empty());
    let mut words = next.iter().chain(args);
    let mut rustc = Command::new(words.next().context("cargo names no compiler")?);
    rustc.args(words);
    let flags = RustcFlags::new(args)?;
    if args.last().is_some_and(|flag| flag == "-vV") {
        return print_version(folder, &mut rustc);
    }
    let Some(name) = flags.last("--crate-name=").filter(|_| flags.lists("--emit=", "link")) else {
        return process::status(&mut rustc).map(process::exit_code);
    };

    let is_type = |kind| flags.lists("--crate-type=", kind);
    let is_test = flags.0.iter().any(|flag| flag == "--test");
    let is_build_script = name.starts_with("build_script_") && env::var_os("CARGO_BIN_NAME").is_none();
    let is_build_tool = !is_test && (is_build_script || is_type("proc-macro"));
    let is_linked = is_test || ["bin", "cdylib", "dylib"].into_iter().any(is_type);
    ensure!(
        !is_type("staticlib") || env::var_os("CARGO_PRIMARY_PACKAGE").is_none(),
        "cannot transform {name}: the passes run when a crate is linked, and a `staticlib` never is"
    );
    let compiler = args.iter().take_while(|arg| !matches!(arg.as_encoded_bytes(), [b'-' | b'@', ..])).last();
    let (real, link) = checked_linker(folder, compiler.context("cargo names no compiler")?, &flags)?;
    rustc.arg("-Clinker-plugin-lto");
    let is_transformed = is_linked && !is_build_tool;
    if is_transformed {
        rustc.arg([OsStr::new("-Clinker="), link.as_os_str()].join(OsStr::new(""))).env(linker::REAL, real);
        // rustc's own fat LTO would mix in the standard library. With thin LTO, it leaves the work to the linker.
        let lto = flags.values("-Clto").next_back();
        let is_fat = lto.is_some_and(|lto| ["", "=fat", "=y", "=yes", "=on", "=true"].contains(&lto));
        rustc.args(is_fat.then_some("-Clto=thin")).env(linker::FULL_LTO, if is_fat { "1" } else { "" });
    }
    let status = process::status(&mut rustc)?;
    if status.success() && is_transformed && flags.lists("--emit=", "dep-info") {
        let file = format!("{name}{}.d", flags.last("-Cextra-filename=").unwrap_or_default());
        let file = Path::new(flags.last("--out-dir=").unwrap_or_default()).join(file);
        ensure!(file.exists(), "rustc wrote no {}, so cargo would miss a change of the passes", file.display());
        append(&file, &format!("\n# env-dep:{STAMP}={}\n", env::var(STAMP)?))?;
    }
    Ok(process::exit_code(status))
}

/// Prints `rustc -vV` with one more line. Cargo hashes that text into each artefact's name, so the crates of a wrapped
/// build and of a plain one never replace each other.
fn print_version(folder: &Path, rustc: &mut Command) -> Result<ExitCode> {
    let answer = process::output(rustc)?;
    let mut version = tempfile::NamedTempFile::new_in(folder)?;
    version.write_all(&answer.stdout)?;
    version.persist(folder.join(VERSION))?;
    std::io::stderr().write_all(&answer.stderr)?;
    std::io::stdout().write_all(&[&answer.stdout[..], b"ir-clone: bitcode\n"].concat())?;
    Ok(process::exit_code(answer.status))
}

/// The linker that rustc would run with these flags, and a link to this program that has the same name, since rustc
/// infers the linker's flavour from it. The first call asks rustc and checks the linker; the others wait for its answer.
fn checked_linker(folder: &Path, rustc: &OsStr, flags: &RustcFlags) -> Result<(PathBuf, PathBuf)> {
    let affects_linker =
        |flag: &&String| ["-Clink", "-Z", "--target=", "--sysroot="].iter().any(|start| flag.starts_with(start));
    let chosen: Vec<_> = flags.0.iter().filter(affects_linker).filter(|flag| *flag != "-Clinker-plugin-lto").collect();
    let mut hasher = DefaultHasher::new();
    chosen.hash(&mut hasher);
    let home = folder.join(format!("linker-{:x}", hasher.finish()));
    fs::create_dir_all(home.join("bin"))?;
    let lock = File::create(home.join("lock"))?;
    lock.lock()?;
    let answer = home.join("real");
    let is_first = !answer.exists();
    if is_first {
        let version = fs::read_to_string(folder.join(VERSION));
        let version =
            version.context("this cargo does not ask `wrap` for rustc's version, so it would reuse plain builds")?;
        let mut linker = link_command(rustc, &chosen, &home)?;
        check_release(&mut linker, &version)?;
        fs::write(&answer, linker.get_program().as_encoded_bytes())?;
    }
    let real = PathBuf::from(process::os_string(fs::read(answer)?));
    let link = home.join("bin").join(real.file_name().context("rustc names no linker")?);
    if is_first {
        link_to_self(&link)?;
    }
    Ok((real, link))
}

/// How rustc links an empty program. Whether that link works does not matter.
fn link_command(rustc: &OsStr, flags: &[&String], folder: &Path) -> Result<Command> {
    let source = folder.join("empty.rs");
    fs::write(&source, "#![no_std] #![no_main] #[panic_handler] fn stop(_: &core::panic::PanicInfo) -> ! { loop {} }")?;
    let mut command = Command::new(rustc);
    command.args(flags).args(["-Cpanic=abort", "-Csave-temps", "--print=link-args"]);
    command.arg("--out-dir").arg(folder).arg(source);
    let answer = process::output(&mut command)?;
    let words = shlex::split(&String::from_utf8_lossy(&answer.stdout)).unwrap_or_default();
    // It may start with `env -u NAME`, and then has `NAME=VALUE` for each variable that it sets.
    let start = words.iter().position(|word| word.starts_with("PATH=")).unwrap_or(words.len());
    let variables: Vec<_> =
        words[start..].iter().map_while(|word| word.split_once('=').filter(|(name, _)| !name.contains('/'))).collect();
    let Some((program, args)) = words[start + variables.len()..].split_first() else {
        bail!("cannot tell which linker rustc runs:\n{}", String::from_utf8_lossy(&answer.stderr).trim_end());
    };
    let mut linker = Command::new(program);
    linker.args(args).envs(variables);
    Ok(linker)
}

/// Only a linker with an LLVM in it can take bitcode, and none reads that of a later release.
fn check_release(linker: &mut Command, rustc_version: &str) -> Result<()> {
    let major = |text: &str, after: &str| {
        text.split(after).skip(1).find_map(|rest| rest.split('.').next()?.parse::<u32>().ok())
    };
    let needed = major(rustc_version, "LLVM version: ").context("this rustc does not use LLVM")?;
    let is_driver = linker.get_args().any(|arg| arg.as_encoded_bytes().starts_with(b"-Wl,"));
    let answer = process::output(linker.arg(if is_driver { "-Wl,--version" } else { "--version" }))?;
    let version = String::from_utf8_lossy(if answer.stdout.is_empty() { &answer.stderr } else { &answer.stdout });
    ensure!(
        major(&version, "LLD ").is_some_and(|found| found >= needed),
        "rustc writes the bitcode of LLVM {needed}, so the linker must be lld {needed} or later, but {} runs `{}`\n\
         choose one in the flags of rustc, as with `-Clinker=clang-{needed} -Clink-arg=-fuse-ld=lld`",
        linker.get_program().display(),
        version.lines().next().unwrap_or_default(),
    );
    Ok(())
}
