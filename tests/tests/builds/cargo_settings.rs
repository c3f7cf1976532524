//! A crate that the steps change is compiled with its own settings, or refused.

use ir_tests::checked::{assert_holds, assert_lacks};

use crate::Project;
use crate::cargo::{MOCK, MOCKED, manifest};

const FOLD: &str = "#[unsafe(no_mangle)] pub fn fold(all: &[u32]) -> u32 { all.iter().fold(0, |sum, x| sum ^ x) }";

#[test]
fn changed_code_is_what_rustc_would_have_made_of_it() {
    let sort = "pub fn sort(all: &mut [String]) { all.sort_unstable() }";
    let project = Project::new(&[("Cargo.toml", &manifest("")), ("src/lib.rs", &format!("{FOLD}\n{sort}"))]);
    project.write("mark.ll", "@mark = available_externally constant i8 0");
    let mut seen = Vec::new();
    for flags in [
        "-Copt-level=0",
        "-Copt-level=1 -Ccodegen-units=1",
        "-Copt-level=2",
        "-Copt-level=3",
        "-Copt-level=z",
        "-Ctarget-cpu=haswell",
        "-Cno-vectorize-loops",
        "-Cllvm-args=-force-vector-interleave=1",
    ] {
        let [plain, changed] = ["", "$WRAP --passes 'import --from mark.ll -g mark' --"].map(|wrap| {
            let list = "--no-addresses --no-show-raw-insn target/release/libapp.rlib | cut -sf2 | sort | uniq -c";
            project.done(&format!("{wrap} cargo rustc -q --release -- {flags} && llvm-objdump-22 -d {list}"))
        });
        assert_eq!(changed, plain, "{flags}");
        assert!(!seen.contains(&plain), "{flags} changes nothing");
        seen.push(plain);
    }
    assert_eq!(project.done("ls target/release/deps/*.plain | wc -l").trim(), seen.len().to_string());
}

#[test]
fn split_debug_info_has_the_changed_code() {
    let project = Project::new(&[("src/main.rs", "fn main() { app::outer(); }")]);
    project.write("src/lib.rs", &format!("{FOLD}\npub fn outer() {{ fold(&[]); }}"));
    let build = "$WRAP --passes 'duplicate --redirect --match fold --match app::main' -- cargo build";
    for kind in ["packed", "unpacked"] {
        project.write("Cargo.toml", &manifest(&format!("profile.dev.split-debuginfo = '{kind}'")));
        project.done(&format!("rm -rf target && {build}"));
        let trace = project.done("gdb -batch -ex 'break lib.rs:1' -ex run -ex bt target/debug/app");
        assert_holds(&trace, &["(all=", "src/lib.rs:1", "src/main.rs:1"]);
        assert_lacks(&trace, &["Could not find"]);
        assert_lacks(&project.done("llvm-dwarfdump-22 --name=all target/debug/app"), &["DW_TAG_formal_parameter"]);
        assert_holds(&project.done("llvm-nm-22 target/debug/app | grep fold"), &["fold.copy"]);
    }
}

#[test]
fn any_linker_will_do() {
    let main = "unsafe extern \"C\" { safe fn getpgrp() -> i32; } fn main() { print!(\"{}\", getpgrp()) }";
    let project = Project::new(&[("Cargo.toml", &manifest("")), ("src/main.rs", main), MOCK]);
    for profile in ["release", "fat"] {
        let flags = "RUSTFLAGS='-Clinker=clang-22 -Clink-arg=-fuse-ld=bfd -Crelocation-model=static'";
        assert_eq!(project.done(&format!("{flags} {MOCKED} run -q --profile {profile}")), "-42");
        assert_lacks(&project.done(&format!("llvm-readelf-22 -p .comment target/{profile}/app")), &["LLD"]);
    }
}

#[test]
fn the_users_wrapper_runs_wherever_it_is_set_and_its_flags_count() {
    let project = Project::new(&[("Cargo.toml", &manifest("")), ("src/lib.rs", FOLD), MOCK]);
    project.write("tools/wrapper", "#!/bin/sh\nexec \"$@\" -Copt-level=3 -Cdebug-assertions=off\n");
    // Like clippy, it does not run the compiler that it is given.
    project.write("tools/own", "#!/bin/sh\nshift; exec rustc --cfg own \"$@\"\n");
    project.write("tools/more/settings.toml", "[build]\nrustc-wrapper = './wrapper'");
    project.done("chmod +x tools/wrapper tools/own");
    let has_changes = || project.done("llvm-nm-22 target/debug/libapp.rlib").contains("W getpgrp");
    for (config, command) in [
        ("build = { rustc-wrapper = 'tools/wrapper' }", format!("{MOCKED} build")),
        ("include = ['../tools/more/settings.toml']", format!("{MOCKED} build")),
        ("alias.mine = 'build --config tools/more/settings.toml'", format!("{MOCKED} mine")),
        ("build.rustc-wrapper = 'false'", format!("{MOCKED} --config 'build.rustc-wrapper=\"tools/wrapper\"' build")),
        ("build.rustc-wrapper = 'false'", format!("CARGO_BUILD_RUSTC_WRAPPER=tools/wrapper {MOCKED} build")),
        ("", format!("RUSTC_WORKSPACE_WRAPPER=tools/wrapper {MOCKED} build")),
    ] {
        project.write(".cargo/config.toml", config);
        project.done(&format!("rm -rf target && {command}"));
        let code = project.done("llvm-objdump-22 -d target/debug/libapp.rlib");
        assert!((code.contains("xmm") || code.contains(".16b")) && has_changes(), "{config}: {command}");
    }
    project.done(&format!("rm -rf target && RUSTC_WRAPPER=tools/own {MOCKED} build"));
    assert!(has_changes());
}

#[test]
fn what_would_be_lost_is_refused_by_name() {
    let project = Project::new(&[("Cargo.toml", &manifest("")), ("src/lib.rs", FOLD), MOCK]);
    for (flags, named) in [("-Cinstrument-coverage", "`--after-optimizer`"), ("--emit=asm", "`--emit=asm`")] {
        assert_holds(&project.failed(&format!("{MOCKED} rustc -- {flags}")), &["cannot transform app", named]);
        project.done(&format!("$WRAP --passes '' -- cargo rustc -- {flags}"));
    }
    project.done("$WRAP --after-optimizer --passes 'link mock.ll' -- cargo rustc -- -Cinstrument-coverage");
    assert_holds(&project.done("llvm-nm-22 target/debug/libapp.rlib"), &["W getpgrp", "__profc_"]);
    let other = project.failed(&format!("{MOCKED} build --target wasm32-unknown-unknown"));
    assert_holds(&other, &["does not support the target wasm32-unknown-unknown"]);
}
