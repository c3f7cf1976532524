use std::fs;

use crate::support::{assert_holds, case, cases, done, refused};

fn snapshot(text: &str) -> String {
    done(&["print", "--emit", "json"], text).stdout
}

#[test]
fn every_case_prints_the_same_after_a_snapshot() {
    for (name, text) in cases() {
        assert!(done(&["print"], snapshot(&text)).stdout == done(&["print"], &text).stdout, "{name}");
    }
}

#[test]
fn a_command_reads_a_json_file_as_it_reads_the_text() {
    let (folder, text) = (tempfile::tempdir().unwrap(), case(&cases()[0].0));
    let path = folder.path().join("in.json");
    let args = ["duplicate", path.to_str().unwrap()];
    fs::write(&path, snapshot(&text)).unwrap();
    assert_eq!(done(&args, "").stdout, done(&["duplicate"], &text).stdout);
    fs::write(&path, "").unwrap();
    assert_holds(&refused(&args, ""), &["cannot load the snapshot", "in.json"]);
}

#[test]
fn a_damaged_or_newer_snapshot_is_refused() {
    let json = snapshot("declare void @f()");
    assert_holds(&refused(&["print"], &json[..json.len() / 2]), &["EOF while parsing"]);
    assert_holds(&refused(&["print"], json.replace("\"format\":1", "\"format\":9")), &["has format 9"]);
    assert_holds(&refused(&["print"], json.replace("\"type\":1", "\"type\":2")), &["globals[0]: there is no type 2"]);
}

#[test]
fn every_command_writes_the_form_that_is_asked_for_or_named() {
    let (folder, text) = (tempfile::tempdir().unwrap(), case(&cases()[0].0));
    let (path, duplicated) = (folder.path().join("out.json"), done(&["duplicate"], &text).stdout);
    let args = ["duplicate", "-o", path.to_str().unwrap()];
    done(&args, &text);
    assert_eq!(fs::read_to_string(&path).unwrap(), done(&["duplicate", "--emit", "json"], &text).stdout);
    assert_eq!(done(&["print", args[2]], "").stdout, duplicated);
    done(&[&args[..], &["--emit", "ll"]].concat(), &text);
    assert_eq!(fs::read_to_string(&path).unwrap(), duplicated);
}
