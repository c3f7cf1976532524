//! Our text against LLVM's reading and printing of it.
#![cfg(feature = "llvm")]

use ir_core::Module;
use ir_tests::llvm::{normalize, tool};
use ir_tests::{case_names, case_text, fixtures};

fn reprint(text: &str) -> String {
    Module::parse(text).unwrap_or_else(|error| panic!("{error}")).to_string()
}

/// Without empty lines, the file's name, and the comments that only LLVM writes.
fn lines(text: &str) -> Vec<&str> {
    let code =
        text.lines().map(|line| line.split("  ; preds =").next().unwrap().trim_end_matches("; No predecessors!"));
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with(';') && *line != "source_filename = \"<stdin>\"";
    code.map(str::trim_end).filter(is_code).collect()
}

#[track_caller]
fn assert_same(found: &str, wanted: &str, name: &str) {
    let (found, wanted) = (lines(found), lines(wanted));
    found.iter().zip(&wanted).for_each(|(found, wanted)| assert_eq!(found, wanted, "{name}"));
    assert_eq!(found.len(), wanted.len(), "{name}");
}

#[test]
fn the_printed_fixtures_are_as_llvm_prints_them() {
    for (name, text) in [fixtures("inst"), fixtures("printed")].concat() {
        // Most calling conventions have rules for their signatures, which one list of them all cannot meet.
        let options: &[&str] = if name == "conventions.ll" { &["-S", "-disable-verify"] } else { &["-S"] };
        assert_same(&tool("opt-22", options, &text), &text, &name);
    }
}

#[test]
fn typed_text_keeps_its_meaning_and_llvms_comes_back_line_for_line() {
    let cases = case_names().into_iter().map(|name| (name.clone(), case_text(&name)));
    for (name, text) in fixtures("typed").into_iter().chain(cases) {
        let normal = normalize(&text);
        assert_same(&normalize(&reprint(&text)), &normal, &name);
        assert_same(&reprint(&normal), &normal, &name);
    }
}

#[test]
fn floats_are_decimal_exactly_where_llvms_are() {
    let mut text = String::new();
    let mut state = 1u64;
    for index in 0..4000 {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let (digits, exponent) = (1 + (state >> 33) % 10u64.pow(1 + index % 7), (state >> 20) % 640);
        let exponent = if index % 2 == 0 { exponent as i64 - 330 } else { exponent as i64 % 16 - 8 };
        let single = f64::from(digits as f32 / (1 << (index % 12)) as f32).to_bits();
        text +=
            &format!("@g{index} = global {{ double, float }} {{ double {digits}.0e{exponent}, float 0x{single:X} }}\n");
    }
    assert_same(&reprint(&text), &normalize(&text), "floats");
}

#[test]
fn random_modules_come_back_line_for_line() {
    for seed in 0..10 {
        let normal = normalize(&tool("llvm-stress-22", &[&format!("-seed={seed}"), "-size=300"], ""));
        assert_same(&reprint(&normal), &normal, &format!("seed {seed}"));
    }
}
