//! What is kept between incremental compilations of a crate.
//!
//! rustc writes no bitcode for a codegen unit whose object it reuses, so the bitcode of each is kept here. It is right
//! for one of rustc's sessions, which is recorded. If rustc has gone on to another without `wrap` seeing the end, as
//! after a signal, everything is dropped.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::cli::files;
use crate::cli::wrap::cargo::flags::RustcFlags;

pub struct Store(PathBuf);

impl Store {
    /// `None` if the crate is not compiled incrementally. A crate under LTO is compiled in two ways, and so never is.
    pub fn of(flags: &RustcFlags, is_after_optimizer: bool) -> Result<Option<Self>> {
        let Some(folder) = flags.last("-Cincremental").filter(|_| !flags.has_whole_program_lto()) else {
            return Ok(None);
        };
        let stage = if is_after_optimizer { "optimized" } else { "unoptimized" };
        Ok(Some(Self(std::path::absolute(folder)?.join(format!("{}-{stage}", flags.file_stem())))))
    }

    /// The folder for rustc's `-Cincremental`, which is emptied unless the store agrees with it.
    pub fn rustcs_folder(&self) -> Result<PathBuf> {
        if self.0.exists() && fs::read(self.0.join("session")).ok() != Some(self.session()) {
            fs::remove_dir_all(&self.0).with_context(|| format!("cannot remove {}", self.0.display()))?;
        }
        Ok(self.0.join("rustc"))
    }

    /// The name of rustc's last finished session. Such names start with the time.
    fn session(&self) -> Vec<u8> {
        let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let sessions = entries(self.0.join("rustc")).flat_map(|of_crate| entries(of_crate.path()));
        let names = sessions.map(|session| session.file_name().into_encoded_bytes());
        names.filter(|name| !name.ends_with(b"-working") && !name.ends_with(b".lock")).max().unwrap_or_default()
    }

    /// The bitcode of each codegen unit, by its name.
    pub fn modules(&self) -> Result<Cache> {
        Cache::open(self.0.join("modules"))
    }

    /// What lld made of modules.
    pub fn results(&self) -> Result<Cache> {
        Cache::open(self.0.join("results"))
    }

    /// Records that [`modules`](Self::modules) is up to date.
    pub fn commit(&self) -> Result<()> {
        files::write_bytes(&self.0.join("session"), &self.session())
    }
}

/// A folder of files, which keeps those that the last compilation used.
pub struct Cache {
    folder: PathBuf,
    used: HashSet<OsString>,
}

impl Cache {
    fn open(folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(Self { folder, used: HashSet::new() })
    }

    pub fn get(&mut self, name: &str) -> Option<Vec<u8>> {
        self.used.insert(name.into());
        fs::read(self.folder.join(name)).ok()
    }

    pub fn put(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.used.insert(name.into());
        files::write_bytes(&self.folder.join(name), bytes)
    }

    pub fn drop_unused(self) -> Result<()> {
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            if !self.used.contains(&entry.file_name()) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}
