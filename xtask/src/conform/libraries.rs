//! The part `libraries`: bitcode that others have written and shipped.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use super::checks::Check;
use super::parts::Extent;
use super::runner::{Batch, Runner};
use super::{every_nth, find_files};

pub fn check(runner: &mut Runner, extent: &Extent) -> Result<()> {
    let shell = Shell::new()?;
    let folder = shell.create_temp_dir()?;
    shell.change_dir(folder.path());
    runner.run(&Batch::new("Debian's libraries", debian_modules(&shell, extent)?), &[Check::Bitcode])?;
    runner.run(&Batch::new("Rust's libraries", rust_modules(&shell, extent)?), &[Check::Bitcode])
}

/// Downloads and unpacks packages of device libraries in the shell's folder. They are not installed.
fn debian_modules(shell: &Shell, extent: &Extent) -> Result<Vec<PathBuf>> {
    let packages = extent.library_packages;
    let user = cmd!(shell, "id -un").read()?;
    cmd!(shell, "apt-get download -qq -o APT::Sandbox::User={user} {packages...}").quiet().run()?;
    for package in find_files(&shell.current_dir(), &["deb"])? {
        cmd!(shell, "dpkg-deb --extract {package} debian").quiet().run()?;
    }
    Ok(every_nth(&find_files(&shell.current_dir().join("debian"), &["bc"])?, extent.file_stride))
}

/// Takes the embedded bitcode out of the objects of the standard library, into the shell's folder.
fn rust_modules(shell: &Shell, extent: &Extent) -> Result<Vec<PathBuf>> {
    let libraries = cmd!(shell, "rustc --print target-libdir").read()?;
    for library in find_files(Path::new(&libraries), &["rlib"])? {
        cmd!(shell, "ar x {library}").quiet().run()?;
    }
    let mut objects = find_files(&shell.current_dir(), &["o"])?;
    // The others were compiled from C.
    objects.retain(|object| object.to_string_lossy().ends_with(".rcgu.o"));
    let mut modules = Vec::new();
    for object in every_nth(&objects, extent.file_stride) {
        let module = object.with_extension("bc");
        cmd!(shell, "llvm-objcopy-22 --dump-section=.llvmbc={module} {object} /dev/null").quiet().run()?;
        modules.push(module);
    }
    Ok(modules)
}
