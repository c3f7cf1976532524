use crate::support::*;

/// Runs `import` into `destination`, with `source` in a file.
fn import(destination: &str, source: &str, args: &[&str]) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, source).unwrap();
    run(&[&["import", "--from", file.path().to_str().unwrap()], args].concat(), destination)
}

#[test]
fn no_case_is_refused() {
    for (name, text) in cases() {
        let (one, all) = (import("", &text, &["-f", "main", "--copy-state"]), import("", &text, &["--copy-state"]));
        assert_eq!((one.status, all.status), (0, 0), "{name}: {}{}", one.stderr, all.stderr);
        definition(&one.stdout, "main");
        let definitions = |text: &str| text.lines().filter(|line| line.starts_with("define")).count();
        assert_eq!(definitions(&all.stdout), definitions(&text), "{name}");
    }
}

#[test]
fn the_locals_that_a_function_needs_come_with_it() {
    let source = case("blockaddress_table");
    let outcome = import("declare i32 @f(i32)", &source, &["-f", "f"]);
    assert_holds(&outcome.stdout, &["@targets = internal constant", "blockaddress(@f, %low)", "declare i64 @here()"]);
    assert_eq!(outcome.stderr, "imported 1 function and 1 other definition\n");
    assert_holds(&import("", &source, &["-f", "f", "--with", "all"]).stdout, &["define i64 @here()", "@last = global"]);
    assert_holds(&import("", &source, &["-f", "f", "--with", "none"]).stdout, &["@targets = internal constant"]);
}

#[test]
fn a_renamed_local_is_reported() {
    let outcome = import("@f = global i8 0", &case("split_shared_state"), &["-f", "f", "--copy-state"]);
    assert_holds(&outcome.stderr, &["the local @f is @f.1 here"]);
}

#[test]
fn a_function_that_is_defined_already_is_refused_or_skipped() {
    let (destination, source) = ("define i32 @main() {\n ret i32 0\n}", case("comdat_group"));
    let (named, unnamed) = (import(destination, &source, &["-f", "main"]), import(destination, &source, &[]));
    assert_eq!((named.status, named.stdout.as_str(), unnamed.status), (1, "", 0));
    assert_holds(&named.stderr, &["cannot import @main: the destination defines @main already"]);
    assert_holds(&unnamed.stderr, &["imported 1 function and 1 other definition", "skipped @main"]);
}

#[test]
fn bad_input_names_its_cause() {
    let source = case("comdat_group");
    let outcome = import("target datalayout = \"E\"", &source, &[]);
    assert_eq!(outcome.status, 1);
    assert_holds(&outcome.stderr, &["data layouts differ"]);
    assert_holds(&import("", &source, &["-f", "maim"]).stderr, &["did you mean @main?"]);
    assert_holds(&refused(&["import", "--from", "no-such-file.ll"], ""), &["cannot read no-such-file.ll"]);
    assert_eq!((run(&["import", "--from", "-"], "").status, run(&["import"], "").status), (2, 2));
}

#[test]
fn a_second_variable_must_be_asked_for_from_text_and_from_bitcode() {
    let text = "@v = internal global i32 0
        define i32 @get() { %x = load i32, ptr @v  ret i32 %x }
        define void @set(i32 %x) { store i32 %x, ptr @v  ret void }";
    let folder = tempfile::tempdir().unwrap();
    let bitcode = ir_core::Module::parse(text).unwrap().to_bitcode().unwrap();
    for (name, bytes) in [("library.ll", text.as_bytes()), ("library.bc", &bitcode)] {
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        let get = ["import", "--from", path.to_str().unwrap(), "-f", "get"];
        assert_holds(&refused(&get, ""), &["cannot import @get", "@set also uses", "`--copy-state`"]);
        for more in [&["--copy-state"][..], &["-f", "set"]] {
            assert_holds(&done(&[&get, more].concat(), "").stdout, &["@v = internal global"]);
        }
    }
}
