//! Our bitcode against LLVM's reading and writing of it.
#![cfg(feature = "llvm")]

use std::fs;
use std::path::Path;

use ir_core::bitcode::{member, members};
use ir_core::{Module, verify};
use ir_tests::fixtures;
use ir_tests::llvm::{binary_tool, normalize, tool};

use super::{assert_same, bitcode_of, samples};

/// What a program writes to the file that it is given after `-o`.
#[track_caller]
fn written_by(program: &str, args: &[&str], input: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    tool(program, &[args, &["-o", file.path().to_str().unwrap()]].concat(), input);
    fs::read(file.path()).unwrap()
}

/// A release's text for some bitcode, without its comments.
#[track_caller]
fn disassembled(release: u32, bitcode: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(file.path(), bitcode).unwrap();
    let text = tool(&format!("llvm-dis-{release}"), &[file.path().to_str().unwrap(), "-o", "-"], "");
    let code = text.lines().filter(|line| !line.starts_with(';')).map(|line| line.split("  ; preds =").next().unwrap());
    code.map(|line| format!("{}\n", line.trim_end())).collect()
}

fn compiled(clang: &str, args: &[&str], source: &str) -> Vec<u8> {
    written_by(clang, &[&["-c", "-x", "c++", "-"], args].concat(), source)
}

const PROGRAM: &str = r#"
struct Shape { virtual ~Shape(); virtual double area() const = 0; unsigned sides : 3; };
enum class Big : unsigned long { Top = ~0ul };
template <class T, int N = 2> struct Row { T cells[N]; };
namespace stats { thread_local Row<long double> totals = {{1.5L, -2}}; }
double measure(const Shape *shapes[], int count, Big big) {
  double sum = 0;
  for (int i = 0; i < count; i++) try { sum += shapes[i]->area(); } catch (int code) { asm("" : "+r"(code)); sum -= code; }
  __atomic_fetch_add(&count, 1, __ATOMIC_ACQUIRE);
  return big == Big::Top ? sum : stats::totals.cells[count & 1];
}
Shape::~Shape() {}
"#;

/// Most calling conventions have rules for their signatures, which one list of them all cannot meet. LLVM 22 writes
/// `hybrid_patchable`, and cannot read it.
fn samples_for_llvm_22() -> impl Iterator<Item = (String, String)> {
    let fits = |text: &str| Module::parse(text).unwrap().llvm_release().number() <= 22;
    let all = [samples(), fixtures("typed")].concat().into_iter();
    let readable = all.filter(move |(name, text)| name != "conventions.ll" && fits(text));
    readable.map(|(name, text)| (name, text.replace(" hybrid_patchable", "")))
}

#[track_caller]
fn assert_same_text(found: &str, wanted: &str, name: impl std::fmt::Display) {
    found.lines().zip(wanted.lines()).for_each(|(found, wanted)| assert_eq!(found, wanted, "{name}"));
    assert_eq!(found.len(), wanted.len(), "{name}");
}

#[test]
fn llvms_bitcode_gives_the_module_that_it_prints() {
    for (name, text) in samples_for_llvm_22() {
        let bitcode = written_by("llvm-as-22", &[], &text);
        let (ours, theirs) = (Module::from_bitcode(&bitcode).unwrap(), disassembled(22, &bitcode));
        assert_same_text(&normalize(&ours.to_string()), &normalize(&theirs), &name);
        assert_same(&ours, &Module::parse(&theirs).unwrap(), &name);
    }
}

#[test]
fn an_old_data_layout_is_upgraded_as_by_the_release_that_wrote_it() {
    for (triple, layout) in [
        ("spir-unknown-unknown", "e-p:32:32"),
        ("spirv64-unknown-unknown", "e-i64:64"),
        ("spirv-unknown-vulkan", "e-i64:64"),
        ("r600--", "e-p:32:32"),
        ("riscv64-unknown-linux-gnu", "e-m:e-p:64:64-i64:64-i128:128-n64-S128"),
        ("loongarch64-unknown-linux-gnu", "e-m:e-p:64:64-i64:64-i128:128-n64-S128"),
        ("amdgcn-amd-amdhsa", "e-p:64:64-A5"),
        ("amdgcn-amd-amdhsa", "e-p7:160:256:256:32-p8:128:128-A5-G1-ni:7"),
        ("s390x-unknown-linux-gnu", "E-m:e-i64:64"),
        ("aarch64-unknown-linux-gnu", "e-m:e-i64:64-i128:128-n32:64-S128"),
        ("sparcv9-unknown-linux-gnu", "E-m:e-i64:64-n32:64-S128"),
        ("mips64-unknown-linux-gnuabi64", "E-m:e-i64:64-n32:64-S128"),
        ("powerpc64le-unknown-linux-gnu", "e-m:e-i64:64-n32:64"),
        ("powerpc64-ibm-aix", "E-m:a-i64:64-n32:64-S128"),
        ("wasm32-unknown-unknown", "e-m:e-p:32:32-i64:64-n32:64-S128"),
        ("armv7-unknown-linux-gnueabihf", "e-m:e-p:32:32-i64:64-n32-S64"),
        ("thumbv7m-none-eabi", "e-m:e-p:32:32-i64:64-n32-S64"),
        ("x86_64-unknown-linux-gnu", "e-m:e-i64:64-f80:128-n8:16:32:64-S128"),
        ("i686-pc-windows-msvc", "e-m:x-p:32:32-i64:64-f80:32-n8:16:32-S32"),
        ("i386-pc-elfiamcu", "e-m:e-p:32:32-i64:32-f64:32-n8:16:32-S32"),
        ("x86_64-unknown-linux-gnu", "e-p:64:64:64-i1:8:8-f32:32:32-v64:64:64"),
        ("x86_64-unknown-linux-gnu", "e-p:64:64:64-f32:32:32-i64:64"),
        ("amdgcn-amd-amdhsa", ""),
        ("aarch64-unknown-linux-gnu", ""),
        ("x86_64-unknown-linux-gnu", ""),
    ] {
        let text = format!("target datalayout = \"{layout}\"\ntarget triple = \"{triple}\"\n");
        for release in [15, 22] {
            let bitcode = written_by(&format!("llvm-as-{release}"), &[], &text);
            let [ours, theirs] =
                [Module::from_bitcode(&bitcode).unwrap(), Module::parse(disassembled(release, &bitcode)).unwrap()];
            assert_eq!(ours.to_string(), theirs.to_string(), "LLVM {release}");
        }
        assert_eq!(Module::from_bitcode(bitcode_of(&text)).unwrap().data_layout, layout.as_bytes());
    }
}

#[test]
fn old_attributes_and_imports_are_upgraded_as_by_the_release_that_wrote_them() {
    let text = include_str!("../../../fixtures/upgraded_in_bitcode.ll");
    for release in [15, 22] {
        let bitcode = written_by(&format!("opt-{release}"), &["-opaque-pointers"][..usize::from(release == 15)], text);
        let ours = Module::from_bitcode(&bitcode).unwrap();
        verify(&ours).unwrap();
        assert_same(&ours, &Module::parse(disassembled(release, &bitcode)).unwrap(), &release.to_string());
        assert_same_text(&normalize(&ours.to_string()), &normalize(&disassembled(release, &bitcode)), release);
    }
    assert_same(&Module::from_bitcode(bitcode_of(text)).unwrap(), &Module::parse(text).unwrap(), "ours");
}

#[test]
fn llvm_reads_our_bitcode_as_it_reads_the_text() {
    for (name, text) in samples_for_llvm_22() {
        let text = format!("source_filename = \"name\"\n{}", text.replace("source_filename", "; source_filename"));
        let wanted = disassembled(22, &written_by("llvm-as-22", &[], &text));
        assert_same_text(&normalize(&disassembled(22, &bitcode_of(&text))), &normalize(&wanted), &name);
    }
}

#[test]
fn the_release_that_wrote_a_file_reads_ours() {
    for (writer, reader) in [(14, 15), (15, 15), (22, 22)] {
        let bitcode = compiled(&format!("clang-{writer}"), &["-O2", "-g", "-emit-llvm"], PROGRAM);
        let module = Module::from_bitcode(&bitcode).unwrap();
        verify(&module).unwrap();
        assert_eq!(module.llvm_release().number(), writer);
        // LLVM 15 would print the pointers of 14 with their types.
        let (again, judge) = (module.to_bitcode().unwrap(), if writer == reader { reader } else { 22 });
        assert!(disassembled(reader, &again).contains("define"));
        assert_same_text(&disassembled(judge, &again), &disassembled(judge, &bitcode), writer);
    }
}

#[test]
fn an_exclusive_access_keeps_the_width_of_its_typed_pointer() {
    let source = "int f(short *p, char *q) { return __builtin_arm_ldrex(p) + __builtin_arm_stlex(1, q); }";
    for (target, wanted) in [("aarch64-linux-gnu", ["ldxrh", "stlxrb"]), ("armv8a-linux-gnueabi", ["ldrexh", "stlexb"])]
    {
        for form in ["-S", "-c"] {
            let args = ["-target", target, "-O1", "-emit-llvm", form, "-xc", "-", "-o", "-"];
            let ours = Module::read(binary_tool("clang-14", &args, source.as_bytes())).unwrap().to_bitcode().unwrap();
            let assembly = String::from_utf8(binary_tool("llc-15", &[], &ours)).unwrap();
            assert!(wanted.iter().all(|access| assembly.contains(access)), "{assembly}");
        }
    }
}

#[test]
fn bitcode_is_found_in_each_kind_of_object() {
    let forms: [&[&str]; 7] = [
        &["-flto"],
        &["-flto=thin"],
        &["-flto", "-ffat-lto-objects"],
        &["-fembed-bitcode"],
        &["-fembed-bitcode", "--target=x86_64-apple-macosx14"],
        &["-fembed-bitcode", "--target=x86_64-pc-windows-msvc"],
        &["-flto", "--target=arm64-apple-macosx14"],
    ];
    for flags in forms {
        let object = compiled("clang-22", flags, "extern \"C\" int answer() { return 42; }");
        let lazy = member(&object, None).unwrap_or_else(|error| panic!("{flags:?}: {error}")).open().unwrap();
        assert_eq!(lazy.has_thin_lto_summary(), flags == ["-flto=thin"], "{flags:?}");
        assert!(lazy.into_module().unwrap().to_string().contains("ret i32 42"), "{flags:?}");
    }
    for flags in [&[][..], &["-fembed-bitcode=marker"]] {
        let error = Module::read(compiled("clang-22", flags, "int x;")).unwrap_err().to_string();
        assert!(error.contains("machine code with no bitcode"), "{error}");
    }
}

#[test]
fn a_file_may_have_several_modules_with_one_string_table() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["first", "second"].map(|name| {
        let path = folder.path().join(name).to_str().unwrap().to_owned();
        fs::write(&path, bitcode_of(&format!("@{name} = global i8 0"))).unwrap();
        path
    });
    let joined = written_by("llvm-cat-22", &[&paths[0], &paths[1]], "");
    assert_eq!(members(&joined).unwrap().len(), 2);
    assert!(member(&joined, Some("1")).unwrap().read().unwrap().find_global("second").is_some());
}

#[test]
fn an_rlib_of_the_toolchain_is_read() {
    let folder = tool("rustc", &["--print", "target-libdir"], "");
    let paths = fs::read_dir(Path::new(folder.trim())).unwrap().map(|entry| entry.unwrap().path());
    let is_wanted = |name: &str| name.starts_with("libpanic_unwind") && name.ends_with(".rlib");
    let rlib = paths.into_iter().find(|path| is_wanted(&path.file_name().unwrap().to_string_lossy())).unwrap();
    let module = Module::read(fs::read(rlib).unwrap()).unwrap();
    verify(&module).unwrap();
    assert!(!module.definitions().is_empty());
}

#[test]
fn our_files_are_no_larger_than_llvms_by_much() {
    let corpus = std::env::var("IR_CORPUS").expect("IR_CORPUS names the folder that `cargo xtask corpus` fills");
    let text = fs::read_to_string(Path::new(&corpus).join("lua-O2-g.ll")).unwrap();
    let (ours, theirs) = (bitcode_of(&text).len(), written_by("llvm-as-22", &[], &text).len());
    assert!(100 * ours <= 115 * theirs, "{ours} bytes against {theirs}");
}
