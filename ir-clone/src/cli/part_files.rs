//! The files that `split` writes: their names, and replacing the set of an earlier run with a whole new one.
//!
//! A part is called `STEM.partNUMBER.ENDING` or `STEM.partNUMBER-LABEL.ENDING`, and that form is all that marks a file
//! as one. So the folder needs no index, which `DIR/*` or a build system would take for a module.

use std::fs::{self, File};
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use tempfile::TempDir;

use crate::cli::files;
use crate::cli::interrupt::on_interrupt;
use crate::cli::io::Form;

/// With these, a name is well under the 255 bytes that file systems allow.
const MAX_STEM_BYTES: usize = 80;
const MAX_LABEL_BYTES: usize = 100;

const STAGING_PREFIX: &str = ".ir-clone-split-";

/// How the parts of one input are named.
pub struct PartNames {
    stem: String,
    form: Form,
}

impl PartNames {
    pub fn new(input: &Path, form: Form) -> Self {
        let stem = input.file_stem().filter(|_| !files::is_standard_stream(input)).unwrap_or("stdin".as_ref());
        let mut stem = plain_text(stem.as_encoded_bytes(), MAX_STEM_BYTES, b".-+");
        // Such a name would be hidden from `*`, or taken for a flag.
        if stem.starts_with(['.', '-']) {
            stem.replace_range(..1, "_");
        }
        Self { stem, form }
    }

    /// The numbers of one set have one width, so the files sort in the order of the parts.
    pub fn name(&self, index: usize, count: usize, label: &[u8]) -> String {
        let width = (count - 1).checked_ilog10().unwrap_or(0) as usize + 1;
        let separator = if label.is_empty() { "" } else { "-" };
        let label = plain_text(label, MAX_LABEL_BYTES, b"");
        format!("{}.part{index:0width$}{separator}{label}.{}", self.stem, self.form.ending())
    }

    /// The names of the files in a folder that an earlier split of this input wrote, in any form. It is an error if the
    /// folder has other parts, which can neither be left among the new ones nor be deleted.
    pub fn earlier(&self, folder: &Path) -> Result<Vec<String>> {
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.with_context(|| format!("cannot use {} as a folder", folder.display()))?,
        };
        let mut names = Vec::new();
        for entry in entries {
            names.extend(entry?.file_name().into_string().ok().filter(|name| stem_of_part(name).is_some()));
        }
        names.sort();
        for name in &names {
            let path = folder.join(name);
            let remedy = "remove it, or give another DIR";
            ensure!(stem_of_part(name) == Some(&self.stem), "{} is a part of another input; {remedy}", path.display());
            let old = fs::symlink_metadata(&path)?;
            let is_replaceable = old.is_file() && !old.permissions().readonly();
            ensure!(
                is_replaceable,
                "{} is named like a part, and is read-only or no plain file; {remedy}",
                path.display()
            );
        }
        Ok(names)
    }
}

/// The start of a name, with `_` for each byte that is not a letter, a digit or one of `others`.
fn plain_text(name: &[u8], max_len: usize, others: &[u8]) -> String {
    let plain =
        |&byte: &u8| if byte.is_ascii_alphanumeric() || others.contains(&byte) { char::from(byte) } else { '_' };
    name.iter().take(max_len).map(plain).collect()
}

/// The stem of a part, if this is the name of one.
fn stem_of_part(name: &str) -> Option<&str> {
    let (rest, ending) = name.rsplit_once('.')?;
    let (stem, part) = rest.rsplit_once('.')?;
    let part = part.strip_prefix("part")?;
    let (number, label) = part.split_once('-').unwrap_or((part, ""));
    let is_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
    let is_label = label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    (is_number && is_label && Form::from_str(ending, false).is_ok()).then_some(stem)
}

/// New parts, in a hidden folder until all are written. If it is dropped before [`commit`](Self::commit), or the
/// process is interrupted, nothing is left of them.
pub struct Staging {
    folder: PathBuf,
    hidden: TempDir,
    /// Dropped after `hidden`, which is inside them.
    created: CreatedFolders,
    /// An interrupt takes this for writing, and so waits for the files that are being made or moved.
    gate: Arc<RwLock<()>>,
}

/// The folders that had to be made, innermost first.
struct CreatedFolders(Vec<PathBuf>);

impl Drop for CreatedFolders {
    fn drop(&mut self) {
        // Only an empty one goes.
        self.0.iter().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

/// A run that is killed, or has too little memory, cannot remove its hidden folder.
fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(STAGING_PREFIX.as_bytes()) {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}

impl Staging {
    /// A process makes only one.
    pub fn new(folder: &Path) -> Result<Self> {
        let missing = folder.ancestors().take_while(|path| fs::symlink_metadata(path).is_err());
        let created = CreatedFolders(missing.map(Path::to_owned).collect());
        remove_abandoned(folder);
        let hidden = fs::create_dir_all(folder).and_then(|()| TempDir::with_prefix_in(STAGING_PREFIX, folder));
        let hidden = hidden.with_context(|| format!("cannot write in {}", folder.display()))?;
        let gate = Arc::new(RwLock::new(()));

        let handler_gate = gate.clone();
        let hidden_path = hidden.path().to_owned();
        let created_paths = created.0.clone();
        on_interrupt(move || {
            // It stays closed until the process exits.
            std::mem::forget(handler_gate.write());
            _ = fs::remove_dir_all(&hidden_path);
            drop(CreatedFolders(created_paths.clone()));
        });
        Ok(Self { folder: folder.into(), hidden, created, gate })
    }

    pub fn write(&self, name: &str, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let write = || {
            let file = {
                let _open = self.gate.read();
                File::create_new(self.hidden.path().join(name))?
            };
            let mut out = BufWriter::with_capacity(1 << 16, file);
            contents(&mut out)?;
            anyhow::Ok(out.flush()?)
        };
        write().with_context(|| format!("cannot write {}", self.folder.join(name).display()))
    }

    /// Takes the `old` files out of the folder and puts the `new` ones in, or else leaves it as it was.
    pub fn commit(mut self, old: &[String], new: &[String]) -> Result<()> {
        let _open = self.gate.read();
        let hidden = self.hidden.path();
        let removals = old.iter().map(|name| (self.folder.join(name), hidden.join(format!("{name}.old"))));
        let arrivals = new.iter().map(|name| (hidden.join(name), self.folder.join(name)));
        let moves: Vec<_> = removals.chain(arrivals).collect();
        for (done, (from, to)) in moves.iter().enumerate() {
            // Where case does not count, a file of the user's can have the name of a part without the form of one.
            let moved =
                if to.symlink_metadata().is_ok() { Err(ErrorKind::AlreadyExists.into()) } else { fs::rename(from, to) };
            if let Err(error) = moved {
                moves[..done].iter().rev().for_each(|(from, to)| _ = fs::rename(to, from));
                let path = if done < old.len() { from } else { to };
                return Err(error).with_context(|| format!("cannot replace {}", path.display()));
            }
        }
        self.created.0.clear();
        Ok(())
    }
}
