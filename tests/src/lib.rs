//! Helpers shared by the cross-crate tests.

pub mod checked;
#[cfg(doctest)]
mod docs;
pub mod graphs;
pub mod llvm;
pub mod random_module;
pub mod regions;
pub mod signature;
pub mod verify_fixtures;

use std::fs;
use std::path::PathBuf;

fn cases_folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("cases")
}

/// The text of `cases/NAME.ll`: a self-checking program whose comment states one rule.
pub fn case_text(name: &str) -> String {
    fs::read_to_string(cases_folder().join(name).with_extension("ll")).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// The names of all the cases, sorted.
pub fn case_names() -> Vec<String> {
    let paths = fs::read_dir(cases_folder()).unwrap().map(|entry| entry.unwrap().path());
    let mut names: Vec<String> = paths.map(|path| path.file_stem().unwrap().to_string_lossy().into()).collect();
    names.sort();
    names
}
