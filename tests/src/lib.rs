//! Helpers shared by the cross-crate tests.

pub mod checked;
#[cfg(doctest)]
mod docs;
pub mod filetests;
pub mod graphs;
pub mod linked;
pub mod llvm;
pub mod random_module;
pub mod regions;
pub mod signature;
pub mod summaries;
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

/// The files that `EXTRA_MODULES` lists, as `PATH` lists folders, for tests that can take real programs too.
pub fn extra_modules() -> Vec<PathBuf> {
    std::env::var_os("EXTRA_MODULES").iter().flat_map(std::env::split_paths).collect()
}

/// The folder that `cargo xtask corpus` filled, which `IR_CORPUS` names.
pub fn corpus() -> PathBuf {
    std::env::var_os("IR_CORPUS").expect("set IR_CORPUS to a folder that `cargo xtask corpus` filled").into()
}

/// The files of a folder that have this extension, sorted.
pub fn files_in(folder: &std::path::Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect();
    assert!(!files.is_empty(), "there is no .{extension} file in {}", folder.display());
    files.sort();
    files
}

/// The names of all the cases, sorted.
pub fn case_names() -> Vec<String> {
    let paths = fs::read_dir(cases_folder()).unwrap().map(|entry| entry.unwrap().path());
    let mut names: Vec<String> = paths.map(|path| path.file_stem().unwrap().to_string_lossy().into()).collect();
    names.sort();
    names
}

/// The name and text of each file of `fixtures/FOLDER`, sorted.
pub fn fixtures(folder: &str) -> Vec<(String, String)> {
    let entries = fs::read_dir(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(folder)).unwrap();
    let read =
        |entry: fs::DirEntry| (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap());
    let mut files: Vec<_> = entries.map(|entry| read(entry.unwrap())).collect();
    assert!(!files.is_empty(), "there are no fixtures in {folder}");
    files.sort();
    files
}

/// The name of each intrinsic in the table, with no types.
pub fn intrinsic_names() -> Vec<String> {
    let table = include_str!("../../ir-core/src/spec/generated/intrinsics.txt");
    let lines = table.lines().filter(|line| line.starts_with("llvm")).map(|line| line.split_once('\t').unwrap());
    lines
        .flat_map(|(stem, rest)| {
            rest.split(' ').map(move |entry| format!("{stem}.{}", entry.split(':').next().unwrap()))
        })
        .collect()
}
