//! `@FILE`, which stands for the arguments in a file, as with LLVM's tools.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::cli::files;

/// How many files one command may name, at any depth. It ends a file that names itself.
const MAX_FILES: usize = 1000;

/// The words of a command, which begin with its name. Only `link` takes such files, since the others take the names of
/// globals, which may begin with `@` too. Each file that is read is added to `lists`.
pub fn expand(words: impl IntoIterator<Item = impl Into<OsString>>, lists: &mut Vec<PathBuf>) -> Result<Vec<OsString>> {
    let mut pending: Vec<OsString> = words.into_iter().map(Into::into).collect();
    if pending.first().is_none_or(|command| command != "link") {
        return Ok(pending);
    }
    pending.reverse();
    let mut expanded: Vec<OsString> = Vec::new();
    let mut file_count = 0;
    while let Some(word) = pending.pop() {
        let is_output = expanded.last().is_some_and(|flag| flag == "-o" || flag == "--output" || flag == "--report");
        let list = word.to_str().and_then(|word| word.strip_prefix('@')).map(Path::new);
        // A module may have such a name too.
        let Some(list) = list.filter(|list| !is_output && (list.exists() || !Path::new(&word).exists())) else {
            expanded.push(word);
            continue;
        };
        file_count += 1;
        ensure!(file_count <= MAX_FILES, "more than {MAX_FILES} response files; does {} name itself?", list.display());
        lists.push(list.to_owned());
        let words = shlex::split(&files::read_text(list)?);
        let words = words.with_context(|| format!("{} has a quote that is not closed", list.display()))?;
        pending.extend(words.into_iter().rev().map(OsString::from));
    }
    Ok(expanded)
}
