//! The generator on small crates. That what it writes compiles and works is shown by tests/downstream.
#![cfg(feature = "generator")]

use std::fs;

use ir_regen::{Error, Generator, Mode};
use tempfile::TempDir;

const MANIFEST: &str = "[package]\nname = \"my-ops\"\n[dependencies]\nir-core = \"0.1\"\n";
const ONE: &str = "mod generated;\n#[inst(name = \"one\")]\npub struct One;\n";

/// A package with these files, and `MANIFEST` unless they have another.
fn package(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("Cargo.toml", MANIFEST)].iter().chain(files) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn generated(files: &[(&str, &str)]) -> String {
    let folder = package(files);
    Generator::new(folder.path()).run(Mode::Write).unwrap();
    fs::read_to_string(folder.path().join("src/generated.rs")).unwrap()
}

/// The structs that the generated code registers.
fn registered(files: &[(&str, &str)]) -> Vec<String> {
    generated(files).split("Opcode::of::<").skip(1).map(|rest| rest.split('>').next().unwrap().to_owned()).collect()
}

/// The lines of the error, with paths from the package's folder.
fn mistakes(files: &[(&str, &str)]) -> Vec<String> {
    let folder = package(files);
    let error = Generator::new(folder.path()).run(Mode::Write).unwrap_err().to_string();
    assert!(!folder.path().join("src/generated.rs").exists());
    let root = format!("{}/", folder.path().canonicalize().unwrap().display());
    error.replace(&root, "").lines().map(String::from).collect()
}

#[test]
fn check_mode_writes_nothing_and_sees_each_change() {
    let folder = package(&[("src/lib.rs", ONE)]);
    let generator = Generator::new(folder.path());
    assert!(matches!(generator.run(Mode::Check), Err(Error::Stale { .. })));
    assert!(!folder.path().join("src/generated.rs").exists());
    generator.run(Mode::Write).unwrap();
    generator.run(Mode::Check).unwrap();
    fs::write(folder.path().join("src/lib.rs"), ONE.replace("#[inst", "/// New.\n#[inst")).unwrap();
    assert!(matches!(generator.run(Mode::Check), Err(Error::Stale { path, .. }) if path.ends_with("instructions.md")));
}

#[test]
fn broken_generated_code_is_replaced_and_other_code_is_not() {
    let broken = generated(&[("src/lib.rs", ONE)]) + "<<<<<<< HEAD\n";
    assert!(!generated(&[("src/lib.rs", ONE), ("src/generated.rs", &broken)]).contains("HEAD"));

    let folder = package(&[("src/lib.rs", ONE), ("src/generated.rs", "fn mine() {}")]);
    assert!(matches!(Generator::new(folder.path()).run(Mode::Write), Err(Error::NotGenerated { .. })));
    assert_eq!(fs::read_to_string(folder.path().join("src/generated.rs")).unwrap(), "fn mine() {}");
}

#[test]
fn names_and_places_can_be_chosen() {
    let folder = package(&[("src/main.rs", &ONE.replace("mod generated;", "mod ops { pub mod set; }"))]);
    Generator::new(folder.path())
        .name("Op")
        .output("src/ops/set.rs")
        .reference("docs/ops.md")
        .run(Mode::Write)
        .unwrap();
    let code = fs::read_to_string(folder.path().join("src/ops/set.rs")).unwrap();
    assert!(code.contains("pub enum OpInst") && code.contains("pub trait OpBuilder"));
    assert!(folder.path().join("docs/ops.md").exists());
    assert!(generated(&[("src/lib.rs", ONE)]).contains("pub enum MyOpsInst"));
    let error = Generator::new(folder.path()).name("3d").output("src/ops/set.rs").run(Mode::Write).unwrap_err();
    assert!(error.to_string().contains("`Generator::name`"), "{error}");
}

#[test]
fn ir_core_is_found_under_any_name() {
    for dependency in [
        "[dependencies]\nmy-ir = { package = \"ir-core\" }",
        "[target.'cfg(unix)'.dependencies.my-ir]\npackage = \"ir-core\"",
    ] {
        let manifest = format!("[package]\nname = \"p\"\n[lib]\npath = \"src/p.rs\"\n{dependency}");
        assert!(generated(&[("Cargo.toml", &manifest), ("src/p.rs", ONE)]).contains("use ::my_ir as ir;"));
    }
    let without = mistakes(&[("Cargo.toml", "[package]\nname = \"p\""), ("src/lib.rs", ONE)]);
    assert_eq!(without, ["Cargo.toml: this package does not depend on ir-core; add it to `[dependencies]`"]);
}

#[test]
fn modules_are_found_where_rustc_finds_them() {
    let inst = |name: &str| format!("#[inst(name = \"{}\")] pub struct {name};", name.to_lowercase());
    let lib =
        "mod generated; mod a; #[path = \"far/b.rs\"] mod b; #[path = \"other\"] mod c { pub mod d; } mod r#type;";
    let found = registered(&[
        ("src/lib.rs", lib),
        ("src/a.rs", "pub mod e; #[path = \"f.rs\"] pub mod f; pub mod g { #[path = \"x.rs\"] pub mod h; }"),
        ("src/a/e/mod.rs", &inst("E")),
        ("src/f.rs", &inst("F")),
        ("src/a/g/x.rs", &inst("H")),
        ("src/far/b.rs", "pub mod i;"),
        ("src/far/i.rs", &inst("I")),
        ("src/other/d.rs", &inst("D")),
        ("src/type.rs", &inst("T")),
    ]);
    assert_eq!(
        found,
        [
            "crate::a::e::E",
            "crate::a::f::F",
            "crate::a::g::h::H",
            "crate::b::i::I",
            "crate::c::d::D",
            "crate::r#type::T"
        ]
    );
}

#[test]
fn test_code_is_left_out_and_other_conditions_are_kept() {
    let lib = "mod generated; #[cfg(test)] mod tests; mod inner; #[cfg(windows)] mod absent;
        #[cfg(all(unix, test))] #[inst(name = \"a\")] struct A;
        #[cfg(unix)] #[inst(name = \"b\")] struct B;
        #[cfg(not(unix))] #[inst(name = \"b\")] struct B;";
    let files = [
        ("src/lib.rs", lib),
        ("src/tests.rs", "broken"),
        ("src/inner.rs", "#![cfg(test)] #[inst(name = \"c\")] struct C;"),
    ];
    assert_eq!(registered(&files), ["crate::B", "crate::B"]);
    assert!(generated(&files).contains("#[cfg(not(unix))]\n    B(&'a crate::B)"));
}

#[test]
fn a_struct_in_a_private_module_is_named_by_its_re_export() {
    let lib = "mod generated;
        mod a { mod b { mod c { #[inst(name = \"x\")] pub struct X; } pub use self::c::{X as Y}; } pub(super) use b::*; }";
    assert_eq!(registered(&[("src/lib.rs", lib)]), ["crate::a::Y"]);
    assert_eq!(
        mistakes(&[("src/lib.rs", &lib.replace("pub(super) use", "use"))]),
        ["src/lib.rs:2:64: generated code cannot name `X`; make it and its modules `pub(crate)`, or re-export it"]
    );
}

#[test]
fn every_mistake_has_its_file_and_line() {
    let lib = "mod generated;\nmod other;\nmod lost;\n#[path = \"lib.rs\"]\nmod again;\nmod unfinished;
#[inst(name = \"a.b\")] struct First;
#[inst(name = \"a_b\")] struct Second;
#[inst(name = \"va.arg\")] struct Third;
#[inst(name = \"block\")] struct Fourth;";
    let other =
        "#[inst(name = \"load\",\n  quick)]\npub struct A;\n#[inst(name = \"a.b\", method = \"ab\")] pub struct B;
#[derive(ir_core::OpCode)] pub struct C;\n#[inst(name = \"d\")] pub struct D(#[cfg(unix)] u8);";
    let found = mistakes(&[("src/lib.rs", lib), ("src/other.rs", other), ("src/unfinished.rs", "\nstruct ;")]);
    let expected = [
        "src/other.rs:2:3: unknown key `quick`",
        "src/other.rs:1:15: LLVM's text already uses `load`",
        "src/other.rs:5:39: this instruction has no mnemonic",
        "src/other.rs:6:34: an instruction's fields cannot vary",
        "src/lib.rs:3:5: this module has no file",
        "src/lib.rs:5:5: this module includes itself",
        "src/unfinished.rs:2:8: expected identifier",
        "src/lib.rs:7:30: the instruction at src/other.rs:4:49 has the mnemonic `a.b` too",
        "src/lib.rs:8:30: the instruction at src/lib.rs:7:30 has the builder method `a_b` too",
        "src/lib.rs:9:33: `Builder` has a method `va_arg` of its own",
        "src/lib.rs:10:32: `Builder` has a method `block` of its own",
    ];
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    found.iter().zip(expected).for_each(|(found, expected)| assert!(found.starts_with(expected), "{found}"));
}

#[test]
fn a_crate_that_cannot_use_the_output_is_told() {
    assert!(mistakes(&[("src/lib.rs", &ONE.replace("mod generated;", ""))])[0].contains("add `mod generated;`"));
    assert!(mistakes(&[("src/lib.rs", "mod generated;")])[0].contains("this crate has no instruction"));
}

#[test]
fn doc_text_stays_text() {
    let lib = "mod generated;
        /// <!-- */ \"quoted\" `a<b`
        /// ```
        #[inst(name = \"a.b\")] struct A { #[doc = \"x | y\\nz\"] field: u8 }
        #[inst(name = \"ab\")] struct B;";
    let folder = package(&[("src/lib.rs", lib)]);
    Generator::new(folder.path()).run(Mode::Write).unwrap();
    let page = fs::read_to_string(folder.path().join("instructions.md")).unwrap();
    assert!(page.contains("\n&lt;!-- */ \"quoted\" `a<b`\n\n|") && page.contains("| x \\| y z |\n"), "{page}");
    assert!(page.contains("[`a.b`](#ab)") && page.contains("[`ab`](#ab-1)"), "{page}");
    assert!(!generated(&[("src/lib.rs", lib)]).contains("quoted"));
}
