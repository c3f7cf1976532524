use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::support::*;

const TWO_FUNCTIONS: &str = "define internal void @f() { ret void }  define void @g() { call void @f()  ret void }";

/// The arguments of a split into `folder`.
fn split<'a>(folder: &'a Path, flags: &'a str) -> Vec<&'a str> {
    ["split", "-o", folder.to_str().unwrap()].into_iter().chain(flags.split_whitespace()).collect()
}

fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

fn names(folder: &Path) -> Vec<String> {
    contents(folder).into_keys().collect()
}

#[test]
fn it_makes_the_folder_and_as_many_parts_as_are_asked_for() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("new/parts");
    let outcome = done(&split(&folder, "--parts 3"), TWO_FUNCTIONS);
    assert_eq!(names(&folder), ["stdin.part0.ll", "stdin.part1.ll", "stdin.part2.ll"]);
    assert_holds(&outcome.stderr, &["split 2 definitions into 3 parts", "1 part left empty"]);
    assert_holds(&fs::read_to_string(folder.join("stdin.part1.ll")).unwrap(), &["define void @g"]);
}

#[test]
fn parts_have_the_form_of_the_input() {
    let scratch = tempfile::tempdir().unwrap();
    let input = scratch.path().join("in.bc");
    let folder = scratch.path().join("parts");
    done(&["print", "-o", input.to_str().unwrap()], TWO_FUNCTIONS);
    done(&[split(&folder, "--parts 2"), vec![input.to_str().unwrap()]].concat(), "");
    assert_eq!(names(&folder), ["in.part0.bc", "in.part1.bc"]);
    assert!(contents(&folder).values().all(|part| part.starts_with(b"BC")));
}

#[test]
fn the_parts_of_an_earlier_run_go_and_other_files_stay() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    fs::write(folder.join("mine.ll"), "").unwrap();
    fs::create_dir_all(folder.join(".ir-clone-split-killed/inner")).unwrap();
    done(&split(folder, "--parts 12 --emit bc"), TWO_FUNCTIONS);
    assert_holds(&done(&split(folder, "--each"), TWO_FUNCTIONS).stderr, &["in place of 12 earlier parts"]);
    done(&split(folder, "--parts 1"), TWO_FUNCTIONS);
    assert_eq!(names(folder), ["mine.ll", "stdin.part0.ll"]);
}

#[test]
fn a_run_that_fails_changes_nothing() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    done(&split(folder, "--parts 2"), TWO_FUNCTIONS);
    let before = contents(folder);
    assert_holds(&refused(&split(folder, "--parts 4000000000"), TWO_FUNCTIONS), &["parts of 2 definitions"]);
    refused(&split(folder, "--each"), "define");
    // The report is written after the parts are.
    let report = folder.join("absent/report.json");
    refused(&[split(folder, "--each --report"), vec![report.to_str().unwrap()]].concat(), TWO_FUNCTIONS);
    let part = folder.join("stdin.part0.ll");
    let message = refused(&[split(folder, "--each"), vec![part.to_str().unwrap()]].concat(), "");
    assert_holds(&message, &["is a part of another input"]);
    assert_holds(&refused(&split(&part, "--each"), TWO_FUNCTIONS), &["as a folder"]);
    assert_eq!(contents(folder), before);
}

#[test]
fn it_needs_one_way_to_split_and_a_folder() {
    let scratch = tempfile::tempdir().unwrap();
    for flags in ["", "--parts 0", "--parts 99999999999999999999999", "--parts 2 --each"] {
        assert_eq!(run(&split(scratch.path(), flags), TWO_FUNCTIONS).status, 2, "{flags}");
    }
    assert_eq!(run(&["split", "--each", "-o", "-"], TWO_FUNCTIONS).status, 2);
}

#[test]
fn any_name_of_a_function_makes_a_file_of_its_own_in_the_folder() {
    let long = "n".repeat(1000);
    let symbols = ["0", "f", "F", r#""../up""#, r#""/a b\0A\FF""#, &long];
    let whole: String = symbols.iter().map(|name| format!("define void @{name}() {{ ret void }}\n")).collect();
    let scratch = tempfile::tempdir().unwrap();
    let outcome = done(&split(scratch.path(), "--each -v"), whole);
    let labels = ["unnamed", "f", "F", "___up", "_a_b__", &long[..100]];
    let expected: Vec<_> = labels.iter().zip(0..).map(|(label, at)| format!("stdin.part{at}-{label}.ll")).collect();
    assert_eq!(names(scratch.path()), expected);
    assert_holds(&outcome.stderr, &["@F: stdin.part2-F.ll"]);
}

#[test]
fn the_parts_are_the_same_for_any_number_of_threads() {
    let function =
        |index: usize| format!("define internal void @f{}() {{ call void @f{index}()  ret void }}\n", index + 1);
    let whole = "declare void @f0()\n".to_owned() + &(0..2000).map(function).collect::<String>();
    assert!(whole.len() > 100_000, "a smaller input starts no threads");
    let [serial, parallel] = ["--parts 8 --jobs 1", "--parts 8 --jobs 4"].map(|flags| {
        let scratch = tempfile::tempdir().unwrap();
        done(&split(scratch.path(), flags), &whole);
        contents(scratch.path())
    });
    assert!(serial.len() == 8 && serial == parallel);
}
