//! Bitcode as the input and the output of every command.

use std::fs;
use std::path::Path;

use ir_core::Module;

use crate::support::{assert_holds, done, refused};

const TEXT: &str = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n";

fn bitcode_of(text: &str) -> Vec<u8> {
    Module::parse(text).unwrap().to_bitcode().unwrap()
}

fn put(folder: &Path, name: &str, bytes: &[u8]) -> String {
    fs::write(folder.join(name), bytes).unwrap();
    folder.join(name).to_str().unwrap().to_owned()
}

#[test]
fn the_form_of_the_output_follows_the_flag_then_its_name_then_the_input() {
    let (folder, bitcode) = (tempfile::tempdir().unwrap(), bitcode_of(TEXT));
    let start = |input: &[u8], name: &str, flags: &[&str]| {
        let path = put(folder.path(), name, b"");
        done(&[&["duplicate", "-o", &path], flags].concat(), input);
        fs::read(path).unwrap()[0]
    };
    assert_eq!(["a.bc", "a.o", "a.ll", "a.json"].map(|name| start(TEXT.as_bytes(), name, &[])), *b"Bdd{");
    assert_eq!(["a.bc", "a.o", "a.ll", "a.json"].map(|name| start(&bitcode, name, &[])), *b"BBd{");
    assert_eq!([start(&bitcode, "a.bc", &["--emit", "ll"]), start(TEXT.as_bytes(), "a.ll", &["--emit", "bc"])], *b"dB");
    assert_eq!(done(&["print"], &bitcode).stdout, TEXT);
    assert!(done(&["print", "--emit", "bc"], TEXT).stdout.starts_with("BC"));
}

#[test]
fn member_picks_one_module_of_several() {
    let both = [bitcode_of("@g = global i8 0"), bitcode_of(TEXT)].concat();
    assert_eq!(done(&["print", "--member", "1"], &both).stdout, TEXT);
    done(&["verify", "--member", "0"], &both);
    assert_holds(&refused(&["verify"], &both), &["there are 2 modules", "\n  0\n  1\n", "`--member NAME`"]);
    assert_holds(&refused(&["print", "--member", "2"], &both), &["no member is called `2`"]);
    assert_holds(&refused(&["print", "--member", "0"], TEXT), &["has no members"]);

    let folder = tempfile::tempdir().unwrap();
    let path = put(folder.path(), "both.bc", &both);
    assert_holds(&refused(&["print", &path, "--member", "1", "-o", &path], ""), &["holds more than this module"]);
    assert_eq!(fs::read(&path).unwrap(), both);
    assert_eq!(done(&["import", "--from", &path, "--member", "1", "-f", "f"], "").stdout, TEXT);
    let imported = done(&["import", &path, "--member", "0", "--from", &path, "--from-member", "1"], "").stdout;
    assert_holds(&imported, &["@g = global", TEXT]);
}

#[test]
fn import_decodes_only_what_it_needs() {
    let adds: String = (0..200).map(|index| format!("  %v{index} = add i32 %x, %x\n")).collect();
    let mut library = bitcode_of(&format!("define void @big(i32 %x) {{\n{adds}  ret void\n}}\n{TEXT}"));
    let middle = library.len() / 2;
    library[middle..middle + 16].fill(0);
    let folder = tempfile::tempdir().unwrap();
    let path = put(folder.path(), "library.bc", &library);
    assert_eq!(done(&["import", "--from", &path, "-f", "f"], "").stdout, TEXT);
    assert_holds(&refused(&["import", "--from", &path, "-f", "big"], ""), &["library.bc: at byte ", "of @big"]);
    assert_holds(&refused(&["import", "--from", &path, "-f", "bog"], ""), &["did you mean @big"]);
}

#[test]
fn a_summary_survives_every_form_and_every_step_or_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let rewrite = |args: &[&str], input: &[u8], name: &str| {
        let out = put(folder.path(), name, b"");
        assert_eq!(done(&[args, &["-q", "-o", &out]].concat(), input).stderr, "");
        fs::read(out).unwrap()
    };
    let has_summary = |file: Vec<u8>| Module::read(file).unwrap().has_lto_summary();
    let thin = Module::parse(TEXT).unwrap().to_thin_lto_bitcode().unwrap();
    for name in ["out.o", "out.ll", "out.json"] {
        assert_eq!(rewrite(&["print"], &rewrite(&["print"], &thin, name), "again.bc"), thin, "{name}");
        assert!(!has_summary(rewrite(&["print"], &bitcode_of(TEXT), name)));
        assert!(!has_summary(rewrite(&["print", "--no-lto-summary"], &thin, name)));
    }
    assert!(has_summary(rewrite(&["extract", "-f", "f"], &thin, "out.o")));
    let other = put(folder.path(), "other.o", &thin);
    assert!(has_summary(rewrite(&["link", "-", &other], b"@g = global i8 0", "out.bc")));

    let profiled = "define void @f() { call void @f(), !callsite !{i64 1}  ret void }\n^0 = blockcount: 0";
    assert_holds(&refused(&["print", "--emit", "bc"], profiled), &["a memory profile", "`--no-lto-summary`"]);
}
