//! Files around bitcode. Object files need a compiler, and are in `llvm`.

use ir_core::Module;
use ir_core::bitcode::{member, members};

use super::bitcode_of;

pub fn archive(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (name, contents) in entries {
        bytes.extend(
            format!("{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", format!("{name}/"), 0, 0, 0, 644, contents.len()).bytes(),
        );
        bytes.extend(*contents);
        bytes.resize(bytes.len().next_multiple_of(2), b'\n');
    }
    bytes
}

fn names(bytes: &[u8]) -> Vec<String> {
    members(bytes).unwrap().iter().map(|member| member.name().to_owned()).collect()
}

#[test]
fn an_archive_lists_the_members_that_hold_bitcode() {
    let [a, b] = ["@a = global i8 0", "@b = global i8 0"].map(bitcode_of);
    let bytes = archive(&[("notes.txt", b"odd"), ("a.o", &a), ("b.o", &b), ("a.o", &b)]);
    assert_eq!(names(&bytes), ["a.o", "b.o", "a.o:1"]);
    assert!(member(&bytes, Some("a.o:1")).unwrap().read().unwrap().find_global("b").is_some());
    let error = Module::from_bitcode(&bytes).unwrap_err().to_string();
    assert_eq!(error, "there are 3 modules, so name one member:\n  a.o\n  b.o\n  a.o:1");
    assert!(member(&bytes, Some("c.o")).unwrap_err().to_string().starts_with("no member is called `c.o`"));

    let single = archive(&[("notes.txt", b"text"), ("a.o", &a)]);
    assert!(Module::read(&single).unwrap().find_global("a").is_some());
    assert!(!member(&single, None).unwrap().is_whole_file() && member(&a, None).unwrap().is_whole_file());
    assert!(members(&archive(&[("notes.txt", b"text")])).unwrap_err().to_string().contains("no bitcode"));
}

#[test]
fn a_damaged_member_is_named() {
    let a = bitcode_of("@a = global i8 0");
    let error = members(&archive(&[("a.o", &a), ("cut.o", &a[..a.len() / 2])])).unwrap_err().to_string();
    assert!(error.starts_with("in the member `cut.o`: at byte "), "{error}");
}

#[test]
fn files_may_stand_end_to_end_with_padding() {
    let [a, b] = ["@a = global i8 0", "target triple = \"arm64-apple-macosx\"\n@b = global i8 0"].map(bitcode_of);
    let bytes = [&a[..], &[0; 3], &b, &a, &[0]].concat();
    assert_eq!(names(&bytes), ["0", "1", "2"]);
    assert!(member(&bytes, Some("1")).unwrap().read().unwrap().find_global("b").is_some());
    assert!(members(&[&a[..], b"\0more"].concat()).unwrap_err().to_string().contains("other than bitcode"));
}

#[test]
fn apples_targets_get_the_wrapper() {
    let bytes = bitcode_of("target triple = \"x86_64-apple-macosx14.0.0\"");
    assert_eq!(
        (&bytes[..4], &bytes[16..24], bytes.len() % 16),
        (&b"\xDE\xC0\x17\x0B"[..], &b"\x07\0\0\x01BC\xC0\xDE"[..], 0)
    );
    assert_eq!(Module::from_bitcode(&bytes).unwrap().target_triple, b"x86_64-apple-macosx14.0.0");
    assert!(bitcode_of("target triple = \"x86_64-unknown-linux-gnu\"").starts_with(b"BC"));
}
