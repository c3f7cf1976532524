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
