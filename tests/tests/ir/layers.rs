//! The layers of both crates: a module names only its own layer and those below it.

use std::fs;
use std::path::{Path, PathBuf};

/// The modules of one layer know each other. A longer path counts before the module that it is in.
type Layers = &'static [&'static [&'static str]];

const CORE: Layers = &[
    &["spec"],
    &["storage"],
    &["parallel"],
    &["ir", "inst", "traits", "macros"],
    &["analysis"],
    &["edit"],
    &["transform::fold"],
    &["release"],
    &["verify"],
    &["format"],
    &["debug_info"],
    &["transform"],
    &["__derive"],
];

/// A file, and a higher module that it may name.
const CORE_EXCEPTIONS: &[(&str, &str)] = &[
    // An instruction's row holds the addresses of its parser, its printer and its `expand` function.
    ("traits/derived.rs", "edit"),
    ("traits/derived.rs", "format::text"),
    // A module holds this for the analysis, and never looks inside.
    ("ir/module.rs", "analysis::data_layout::LayoutCache"),
    // Only a re-export, of a name that the manual shows here.
    ("analysis/mod.rs", "edit::SsaUpdater"),
    // A fault quotes the line that it is about.
    ("verify/fault.rs", "format::text::PartPrinter"),
];

const CLONE: Layers = &[
    &["budget"],
    &["error"],
    &["abi"],
    &["check", "info"],
    &["map"],
    &["module"],
    &["function"],
    &["region"],
    &["signature"],
    &["inline", "outline", "retype"],
    &["function::multiversion"],
    &["cli"],
    &["bin"],
];

fn is_within(path: &str, module: &str) -> bool {
    path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

fn layer_of(layers: Layers, path: &str) -> Option<usize> {
    let modules = layers.iter().enumerate().flat_map(|(layer, modules)| modules.iter().map(move |&name| (name, layer)));
    modules.filter(|(name, _)| is_within(path, name)).max_by_key(|(name, _)| name.len()).map(|(_, layer)| layer)
}

/// The paths that start with `crate::` or `super::` in the code of a module, each from the crate's root. A path ends
/// where a `{` list starts.
fn named_paths(module: &str, code: &str) -> Vec<String> {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let words = lines.flat_map(|line| line.split(|char: char| !char.is_alphanumeric() && !"_:".contains(char)));
    let mut paths = Vec::new();
    for word in words.filter(|word| word.starts_with("crate::") || word.starts_with("super::")) {
        let mut path: Vec<&str> = module.split("::").collect();
        for segment in word.split("::").filter(|segment| !segment.is_empty()) {
            match segment {
                "crate" => path.clear(),
                "super" => _ = path.pop(),
                _ => path.push(segment),
            }
        }
        paths.push(path.join("::"));
    }
    paths
}

/// What is wrong with the paths that one file names. `file` is relative to `src`.
fn faults_of(layers: Layers, exceptions: &[(&str, &str)], file: &str, code: &str) -> Vec<String> {
    let module = file.trim_end_matches(".rs").trim_end_matches("/mod").replace('/', "::");
    let Some(own_layer) = layer_of(layers, &module) else { return vec![format!("{file} is in no layer")] };
    let mut faults = Vec::new();
    for path in named_paths(&module, code) {
        let is_excepted = exceptions.iter().any(|&(user, used)| user == file && is_within(&path, used));
        match layer_of(layers, &path) {
            None => faults.push(format!("{file} takes `{path}` from the crate's root")),
            Some(layer) if layer > own_layer && !is_excepted => faults.push(format!("{file} names `{path}`, above it")),
            Some(_) => {}
        }
    }
    faults
}

/// Each file of a crate but its root, by its path from `src`, with its code less its unit tests.
fn sources(package: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package).join("src");
    let mut pending: Vec<PathBuf> = vec![root.clone()];
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        if path.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if name.ends_with(".rs") && name != "lib.rs" && !name.ends_with("tests.rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            files.push((name, code.to_owned()));
        }
    }
    assert!(files.len() > 100, "{root:?} has the crate");
    files
}

fn assert_layers(package: &str, layers: Layers, exceptions: &[(&str, &str)]) {
    let sources = sources(package);
    let faults: Vec<_> = sources.iter().flat_map(|(file, code)| faults_of(layers, exceptions, file, code)).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn ir_core_has_its_layers() {
    assert_layers("ir-core", CORE, CORE_EXCEPTIONS);
}

#[test]
fn ir_clone_has_its_layers() {
    assert_layers("ir-clone", CLONE, &[]);
}

#[test]
fn ir_clone_uses_only_the_documented_api() {
    for (file, code) in sources("ir-clone") {
        assert!(!code.contains("__derive"), "{file} names the hidden module");
    }
    for (file, code) in sources("ir-core") {
        // The two hidden methods of `Field` are for derived code.
        assert!(
            file == "traits/field.rs" || !code.contains("doc(hidden)"),
            "{file} hides a public item, which ir-clone could come to use"
        );
    }
}

#[test]
fn each_way_to_break_the_layers_is_found() {
    let faults = |file, code| faults_of(CORE, CORE_EXCEPTIONS, file, code).len();
    assert_eq!(faults("edit/a.rs", "use crate::ir::{A, B};\nuse super::C;\n/// [`crate::Module`]"), 0);
    assert_eq!(faults("ir/a.rs", "use crate::edit::{A, B};"), 1);
    assert_eq!(faults("ir/a.rs", "fn f() { crate::verify::verify(module) }"), 1);
    assert_eq!(faults("ir/a.rs", "use crate::Module;\nuse crate::{A, B};"), 2);
    assert_eq!(faults("ir/mod.rs", "use super::edit::A;"), 1);
    assert_eq!(faults("transform/fold/mod.rs", "use super::passes::A;"), 1);
    assert_eq!(faults("new/mod.rs", ""), 1);
}
