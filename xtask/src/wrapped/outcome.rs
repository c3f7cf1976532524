//! All that a build leaves and prints.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::conform::process;
use crate::wrapped::digest;

/// The contents of each file, by its path. The status and the two streams are among them.
pub struct Outcome(BTreeMap<String, Vec<u8>>);

impl Outcome {
    /// Runs a line of the shell in `folder`, which is made a copy of `sources`.
    pub fn of(line: &str, compiler: &str, steps: &str, sources: &Path, folder: &Path) -> Result<Self> {
        _ = fs::remove_dir_all(folder);
        fs::create_dir_all(folder.join("tmp"))?;
        for source in fs::read_dir(sources)? {
            let source = source?;
            fs::copy(source.path(), folder.join(source.file_name()))?;
        }
        let mut shell = process::tool("sh");
        shell.args(["-c", line]).current_dir(folder).env("TMPDIR", folder.join("tmp"));
        let output = process::output(shell.env("CC", compiler).env("IR_CLONE_PASSES", steps), b"")?;
        let mut parts = BTreeMap::from([
            ("the status".into(), output.status.to_string().into_bytes()),
            ("standard output".into(), output.stdout),
            ("standard error".into(), output.stderr),
        ]);
        let mut pending = vec![folder.to_owned()];
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(fs::read_dir(&path)?.flatten().map(|entry| entry.path()));
                continue;
            }
            let name = path.strip_prefix(folder)?.display().to_string();
            let contents = fs::read(&path)?;
            let is_trace = name.ends_with(".json") && contents.starts_with(b"{\"") && name.starts_with("unit");
            parts.insert(name, if is_trace { digest::of_trace(&contents) } else { contents });
        }
        Ok(Self(parts))
    }

    pub fn has_succeeded(&self) -> bool {
        self.0["the status"].ends_with(b": 0")
    }

    /// Whether `wrap` has failed with a message that has `word`, and left no object.
    pub fn is_refusal_of(&self, word: &str) -> bool {
        let message = String::from_utf8_lossy(&self.0["standard error"]);
        let is_named = message.lines().any(|line| line.starts_with("error: cannot transform") && line.contains(word));
        is_named && !self.has_succeeded() && self.0.keys().all(|name| !name.ends_with(".o"))
    }

    /// The first part in which two outcomes differ.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let parts =
            ["the status", "standard error"].into_iter().chain(self.0.keys().chain(other.0.keys()).map(String::as_str));
        let name = parts.into_iter().find(|&name| self.0.get(name) != other.0.get(name))?;
        let Some((first, second)) = self.0.get(name).zip(other.0.get(name)) else {
            return Some(format!("only one build has {name}"));
        };
        let lines = |text| <[u8]>::split(text, |&byte| byte == b'\n').chain([&b"the end"[..]]);
        let (first, second) = lines(first).zip(lines(second)).find(|(first, second)| first != second)?;
        let message = process::first_line(&other.0["standard error"]);
        Some(format!("{name} has `{}` for `{}`; {message}", process::first_line(second), process::first_line(first)))
    }

    /// With each part reduced to what a change of the module leaves alone.
    pub fn digested(&self, clang: &Path) -> Result<Self> {
        let digest = |(name, contents): (&String, &Vec<u8>)| Ok((name.clone(), digest::of(name, contents, clang)?));
        Ok(Self(self.0.iter().map(digest).collect::<Result<_>>()?))
    }

    /// Whether LLVM has ended with a fatal error. The driver then prints addresses, and saves the input for a report.
    pub fn has_crashed(&self) -> bool {
        let message = String::from_utf8_lossy(&self.0["standard error"]);
        message.contains("error in backend") || message.contains("PLEASE submit a bug report")
    }
}
