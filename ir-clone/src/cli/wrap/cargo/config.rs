//! The settings of cargo's that `wrap` overrides, and so must honour itself. Stable cargo cannot be asked for them.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml_edit::{DocumentMut, Item, Value};

use crate::cli::files;

/// How deep files may include each other. It ends a file that includes itself.
const MAX_INCLUDE_DEPTH: usize = 32;

/// A file, or the text of a `--config`.
struct Source {
    settings: DocumentMut,
    /// What a relative path in it starts from.
    base: PathBuf,
}

/// In each list, the first source that has a setting wins.
pub struct CargoConfig {
    from_args: Vec<Source>,
    from_files: Vec<Source>,
    /// Cargo's own arguments, with those of an alias.
    args: Vec<String>,
}

impl CargoConfig {
    pub fn read(args: &[OsString]) -> Result<Self> {
        let folder = env::current_dir()?;
        let home = env::var_os("CARGO_HOME").map(|home| folder.join(home));
        let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        let mut from_files = Vec::new();
        for folder in folder.ancestors().map(|folder| folder.join(".cargo")).chain(home) {
            if let Some(file) = ["config", "config.toml"].map(|name| folder.join(name)).iter().find(|it| it.is_file()) {
                add_file(&mut from_files, file, 0)?;
            }
        }
        let args = args.iter().map(|arg| arg.to_string_lossy().into_owned()).take_while(|arg| arg != "--").collect();
        let mut config = Self { from_args: Vec::new(), from_files, args };
        config.expand_alias();
        let texts: Vec<_> = config.values_of("--config").map(String::from).collect();
        for text in texts.iter().rev() {
            match folder.join(text) {
                file if file.is_file() => add_file(&mut config.from_args, &file, 0)?,
                _ => config.from_args.push(Source { settings: parse(text, "`--config`")?, base: folder.clone() }),
            }
        }
        Ok(config)
    }

    /// Replaces each word that is an alias by what it stands for, as that may hold `--config` or `--target`.
    fn expand_alias(&mut self) {
        for _ in 0..MAX_INCLUDE_DEPTH {
            let is_value = |index: usize| index > 0 && ["--config", "--color", "-Z"].contains(&&*self.args[index - 1]);
            let is_command = |&index: &usize| !self.args[index].starts_with(['-', '+']) && !is_value(index);
            let Some(index) = (0..self.args.len()).find(is_command) else { return };
            let words: Vec<String> = match self.from_files.iter().find_map(|it| it.get("alias", &self.args[index])) {
                Some(Value::String(text)) => text.value().split_whitespace().map(String::from).collect(),
                Some(Value::Array(words)) => words.iter().filter_map(Value::as_str).map(String::from).collect(),
                _ => return,
            };
            self.args.splice(index..=index, words);
        }
    }

    fn values_of<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.args.iter().enumerate().filter_map(move |(index, arg)| match arg.strip_prefix(flag)? {
            "" => self.args.get(index + 1).map(String::as_str),
            joined => joined.strip_prefix('='),
        })
    }

    /// The program that `build.KEY` or its variables name.
    pub fn program(&self, key: &str) -> Result<Option<OsString>> {
        let folder = env::current_dir()?;
        let name = key.to_uppercase().replace('-', "_");
        let in_variable = |name: &str| Some((env::var_os(name)?, &*folder));
        let in_sources = |sources| Source::first_text(sources, key);
        let found = in_variable(&name)
            .or_else(|| in_sources(&self.from_args))
            .or_else(|| in_variable(&format!("CARGO_BUILD_{name}")))
            .or_else(|| in_sources(&self.from_files));
        Ok(found.map(|(program, base)| match program.as_encoded_bytes().contains(&b'/') {
            true => base.join(program).into(),
            false => program,
        }))
    }

    pub fn has_target(&self) -> bool {
        self.values_of("--target").next().is_some()
            || env::var_os("CARGO_BUILD_TARGET").is_some()
            || self.from_args.iter().chain(&self.from_files).any(|source| source.get("build", "target").is_some())
    }
}

impl Source {
    fn get(&self, table: &str, key: &str) -> Option<&Value> {
        self.settings.get(table)?.get(key)?.as_value()
    }

    fn first_text<'a>(sources: &'a [Self], key: &str) -> Option<(OsString, &'a Path)> {
        sources.iter().find_map(|source| Some((source.get("build", key)?.as_str()?.into(), &*source.base)))
    }
}

fn parse(text: &str, label: &str) -> Result<DocumentMut> {
    text.parse().with_context(|| format!("cannot read cargo's settings in {label}"))
}

/// A file wins over those that it includes, and of those the last wins.
fn add_file(sources: &mut Vec<Source>, file: &Path, depth: usize) -> Result<()> {
    ensure!(depth <= MAX_INCLUDE_DEPTH, "{} includes itself", file.display());
    let settings = parse(&files::read_text(file)?, &files::label(file))?;
    let list = settings.get("include").cloned().and_then(|item| Item::into_value(item).ok());
    let mut included = Vec::new();
    for entry in list.iter().filter_map(Value::as_array).flatten() {
        let path = entry.as_str().or_else(|| entry.as_inline_table()?.get("path")?.as_str());
        // A file may be optional, and cargo reports one that is not.
        included.extend(path.map(|path| file.with_file_name(path)).filter(|path| path.is_file()));
    }
    sources.push(Source { settings, base: file.ancestors().nth(2).unwrap_or(file).to_owned() });
    included.iter().rev().try_for_each(|file| add_file(sources, file, depth + 1))
}
