//! `ir-regen new`: starts a crate of instructions.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use ir_regen::{Generator, Mode};

const USAGE: &str = "\
usage: ir-regen new FOLDER [--path CHECKOUT | --git URL]

Starts a crate of instructions in a new or empty folder, whose name it takes: a workspace, an xtask, the alias
`cargo xtask`, a first instruction and its tests. The crate takes ir-core from a checkout or a repository; with neither
option, from the checkout that this program was built in.";

/// Each file's path and text, in which `{{name}}` and the like are filled in.
const FILES: [(&str, &str); 7] = [
    ("Cargo.toml", include_str!("template/manifest.txt")),
    (".cargo/config.toml", "[alias]\nxtask = \"run --quiet --package xtask --\"\n"),
    (".gitignore", "/target\n"),
    ("src/lib.rs", include_str!("template/lib.txt")),
    ("tests/instructions.rs", include_str!("template/tests.txt")),
    ("xtask/Cargo.toml", include_str!("template/xtask_manifest.txt")),
    ("xtask/src/main.rs", include_str!("template/xtask.txt")),
];

/// Crates that the new one has beside it, or that Rust gives every crate.
const TAKEN: [&str; 11] = [
    "xtask",
    "ir_core",
    "ir_clone",
    "ir_derive",
    "ir_regen",
    "instructions",
    "std",
    "core",
    "alloc",
    "test",
    "proc_macro",
];

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Where the new crate takes ours from.
enum Source<'a> {
    Checkout(&'a Path),
    Git(&'a str),
}

impl Source<'_> {
    /// The keys of the dependency on the crate in this folder of the repository.
    fn dependency(&self, folder: &str) -> Outcome<String> {
        let checkout = match *self {
            Self::Git(url) => return Ok(format!("git = {}", toml_edit::Value::from(url))),
            Self::Checkout(checkout) => checkout,
        };
        let package = checkout.join(folder).canonicalize().map_err(|cause| {
            format!("{} has no {folder} ({cause}); name a checkout with `--path`, or use `--git`", checkout.display())
        })?;
        let package = package.to_str().ok_or("a manifest cannot hold the checkout's path, which is not UTF-8")?;
        Ok(format!("path = {}", toml_edit::Value::from(package)))
    }
}

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let words: Vec<_> = args.iter().map(|arg| arg.to_str()).collect();
    let built_in = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (folder, source) = match words[..] {
        [.., Some("--help" | "-h")] => {
            println!("{USAGE}");
            return ExitCode::SUCCESS;
        }
        [Some("new"), _] => (&args[1], Source::Checkout(&built_in)),
        [Some("new"), _, Some("--path"), _] => (&args[1], Source::Checkout(Path::new(&args[3]))),
        [Some("new"), _, Some("--git"), Some(url)] => (&args[1], Source::Git(url)),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    let folder = Path::new(folder);
    match start(folder, &source) {
        Ok(()) => eprintln!(
            "wrote {}: run `cargo test` there, and `cargo xtask regen` after each change to an annotation",
            folder.display()
        ),
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

/// Checks all that it was given before it writes anything.
fn start(folder: &Path, source: &Source<'_>) -> Outcome<()> {
    let whole = std::path::absolute(folder)?;
    let package = whole.file_name().unwrap_or_default().to_string_lossy();
    let name = crate_name(&package)?;
    if folder.exists() && fs::read_dir(folder).map_err(|cause| at(folder, &cause))?.next().is_some() {
        return Err(format!("{} is not empty; name a new folder", folder.display()).into());
    }
    let builder = format!("{}Builder", ir_regen::__private::camel_case(&package));
    let core = source.dependency("ir-core")?;
    let clone = source.dependency("ir-clone")?;
    let regen = source.dependency("ir-derive/regen")?;
    let values = [
        ("package", &*package),
        ("name", &name),
        ("builder", &builder),
        ("core", &core),
        ("clone", &clone),
        ("regen", &regen),
    ];
    for (file, template) in FILES {
        let path = folder.join(file);
        let written =
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, fill(template, &values)));
        written.map_err(|cause| at(&path, &cause))?;
    }
    Ok(Generator::new(folder).run(Mode::Write)?)
}

fn at(path: &Path, cause: &std::io::Error) -> String {
    format!("{}: {cause}", path.display())
}

/// The name that the package has in Rust, which also starts its mnemonics.
fn crate_name(package: &str) -> Outcome<String> {
    let name = package.replace('-', "_");
    let is_word = name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.chars().all(|next| next.is_ascii_lowercase() || next.is_ascii_digit() || next == '_');
    if !is_word {
        Err(format!("{package:?} cannot name a crate; use a lower-case letter, then such letters, digits, `-` and `_`")
            .into())
    } else if TAKEN.contains(&name.as_str()) || name == "gen" || syn::parse_str::<syn::Ident>(&name).is_err() {
        Err(format!("`{package}` is a keyword or the name of a crate that yours needs; choose another").into())
    } else {
        Ok(name)
    }
}

/// In one pass, so that a path with braces in it stays as it is.
fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut parts = template.split("{{");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for (key, rest) in parts.map(|part| part.split_once("}}").expect("a template closes each key")) {
        text += values.iter().find(|(name, _)| *name == key).expect("a template has only known keys").1;
        text += rest;
    }
    text
}
