//! LTO summaries as `llvm-dis` prints them. Only tests behind the `llvm` feature may call these.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use crate::files_in;
use crate::llvm::tool;

/// The entries of each module of a file, with GUIDs for their numbers. Each starts with the position of its module.
pub fn entries(bitcode: &[u8], release: u32) -> BTreeSet<String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("unit.bc");
    fs::write(&path, bitcode).unwrap();
    tool(&format!("llvm-dis-{release}"), &[path.to_str().unwrap()], "");
    let mut all = BTreeSet::new();
    for (position, path) in files_in(folder.path(), "ll").into_iter().enumerate() {
        let text = fs::read_to_string(path).unwrap();
        let lines: Vec<_> = text.lines().filter_map(|line| line.strip_prefix('^')?.split_once(" = ")).collect();
        let guids: HashMap<_, _> =
            lines.iter().filter_map(|&(number, entry)| Some((number, entry.rsplit_once("guid")?.1))).collect();
        let with_guid = |piece: &str| {
            let (number, rest) = piece.split_at(piece.find(|c: char| !c.is_ascii_digit()).unwrap_or(piece.len()));
            format!("{}{rest}", guids.get(number).unwrap_or(&number))
        };
        for (_, entry) in lines.iter().filter(|(_, entry)| !entry.starts_with("module:")) {
            let entry: String = entry.split('^').map(with_guid).collect();
            all.insert(format!("{position}: {}", with_sorted_references(&entry)));
        }
    }
    all
}

/// `llvm-as` shuffles a long list of them.
fn with_sorted_references(entry: &str) -> String {
    let Some((head, rest)) = entry.split_once("refs: (") else { return entry.into() };
    let (list, tail) = rest.split_once(')').unwrap();
    format!("{head}refs: {:?}{tail}", list.split(", ").collect::<BTreeSet<_>>())
}

/// Asserts that two files have summaries, and the same ones.
#[track_caller]
pub fn assert_same_summaries(name: &str, ours: &[u8], theirs: &[u8], release: u32) {
    let [ours, theirs] = [ours, theirs].map(|file| entries(file, release));
    assert!(!theirs.is_empty(), "{name} has no summary");
    assert!(ours == theirs, "{name}\nonly ours: {:#?}\nonly LLVM's: {:#?}", &ours - &theirs, &theirs - &ours);
}
