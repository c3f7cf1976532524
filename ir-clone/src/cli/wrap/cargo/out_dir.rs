//! The folder that rustc writes in, where `-Csave-temps` leaves far more than is needed.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::cli::wrap::cargo::archive;
use crate::cli::wrap::cargo::flags::RustcFlags;

/// Each call of rustc holds a shared lock on it.
pub struct OutDir {
    path: PathBuf,
    lock: File,
}

impl OutDir {
    pub fn enter(path: PathBuf) -> Result<Self> {
        fs::create_dir_all(&path)?;
        let lock = File::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
        lock.lock_shared().with_context(|| format!("cannot lock {}", path.display()))?;
        Ok(Self { path, lock })
    }

    /// Removes what `-Csave-temps` has left, unless the user asked for that.
    pub fn leave(self, flags: &RustcFlags) {
        if flags.is_on("-Csave-temps") {
            return;
        }
        // rustc's temporary folders have random names, so only the last to leave knows that they are not in use.
        let is_last = self.lock.try_lock().is_ok();
        let stem = flags.file_stem();
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_debug_info = name.ends_with(".dwo") && flags.is_unpacked();
            let is_random =
                name.len() == "rustcXXXXXX".len() && (name.starts_with("rustc") || name.starts_with("rmeta"));
            if archive::is_own(&name, &stem) && !is_debug_info {
                _ = fs::remove_file(entry.path());
            } else if is_last && is_random && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}
