//! No result depends on the number of threads, nor on what an earlier verification found. The inputs here are padded
//! past the real thresholds; ir-core's `parallel/tests.rs` forces small inputs into chunks.

use ir_core::prelude::*;
use ir_core::{MdKey, MdKind, StructBody, Verified, verify};
use ir_tests::checked::named;
use ir_tests::extra_modules;
use ir_tests::graphs::seeded;
use ir_tests::random_module::any_module;
use proptest::prelude::*;

/// Enough for a chunk of the verifier, the printer or the bitcode writer.
const CHUNK_INSTS: usize = 16_000;

fn in_pool<R: Send>(threads: usize, job: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(job)
}

/// Puts a function with `insts` instructions before each definition, and one more at the end. Its comment fills a
/// chunk of the parser, and the name of its block fills a chunk of the bitcode reader.
fn padded(text: &str, insts: usize) -> String {
    let body = format!(";{}\n{}:\n{}", "-".repeat(500_000), "b".repeat(140_000), "fence seq_cst\n".repeat(insts));
    let padding = |(index, piece)| format!("{piece}\ndefine void @padding{index}() {{\n{body}ret void\n}}");
    let pieces: Vec<_> = text.split("\ndefine ").enumerate().map(padding).collect();
    pieces.join("\ndefine ")
}

type Seen = (String, Option<String>, Option<Vec<u8>>, String);

/// All that can be seen of reading, verifying and writing a file. Snapshots and bitcode show ids too.
fn outcome(file: &[u8]) -> Result<Seen, String> {
    let module = Module::read(file).map_err(|error| error.to_string())?;
    let ids = module
        .functions()
        .flat_map(|it| it.body().insts().map(move |inst| (it.id(), it.body().inst(inst), it.location(inst))));
    let (faults, ids) = (verify(&module).err().map(|faults| faults.to_string()), format!("{:?}", Vec::from_iter(ids)));
    let bitcode = faults.is_none().then(|| module.to_bitcode().ok()).flatten();
    Ok((module.to_string(), faults, bitcode, ids))
}

#[track_caller]
fn assert_same_on_threads(name: &str, file: &[u8]) {
    let alone = outcome(file);
    assert!(in_pool(4, || outcome(file)) == alone, "{name}");
    if let Ok((.., Some(bitcode), _)) = alone
        && !file.starts_with(&bitcode[..4])
    {
        assert_same_on_threads(name, &bitcode);
    }
}

#[test]
fn large_modules_give_the_same() {
    assert_same_on_threads("the program", padded(PROGRAM, CHUNK_INSTS).as_bytes());
    for path in extra_modules() {
        assert_same_on_threads(&path.to_string_lossy(), &std::fs::read(&path).unwrap());
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn random_modules_are_read_the_same(module in any_module()) {
        assert_same_on_threads("it", padded(&format!("\n{module}"), 0).as_bytes());
    }
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn random_modules_are_verified_and_written_the_same(module in any_module()) {
        assert_same_on_threads("it", padded(&format!("\n{module}"), CHUNK_INSTS).as_bytes());
    }
}

const PROGRAM: &str = r#"
%later = type opaque
declare void @callee()
define void @caller(ptr %p) !dbg !3 {
  store i8 0, ptr %p, !DIAssignID !6, !dbg !5
  call void @callee()
  ret void
}
declare void @takes(ptr)
define void @plain() {
  call void @takes(ptr null)
  store ptr blockaddress(@other, %late), ptr null
  ret void
}
define void @other(ptr %p) {
  store i8 0, ptr %p
  br label %late
late:
  ret void
}
define void @apart() { ret void }
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "a", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "caller", spFlags: DISPFlagDefinition, unit: !0)
!5 = !DILocation(line: 1, scope: !3)
!6 = distinct !DIAssignID()
"#;

fn first_inst(module: &Module, name: &str) -> InstId {
    module.function(named(module, name)).insts().next().unwrap()
}

/// Each breaks a rule in a body that it does not touch, or between that and another.
const BREAKS: [fn(&mut Module); 5] = [
    |module| module.edit(named(module, "takes")).add_attr(AttrSlot::Param(0), AttrKind::SwiftError),
    |module| {
        let own = module.function(named(module, "caller")).subprogram().unwrap();
        let fields: Vec<_> = module.node(own).fields().collect();
        let (subprogram, callee) = (module.distinct_node(MdKind::Subprogram, &fields), named(module, "callee"));
        module.set_global_attachment(callee, "dbg", Some(subprogram));
        let entry = module.edit(callee).append_block("");
        module.edit(callee).insert(Position::End(entry), Unreachable::new());
    },
    |module| {
        let id = module.function(named(module, "caller")).attachment(first_inst(module, "caller"), "DIAssignID");
        let store = first_inst(module, "other");
        module.edit(named(module, "other")).set_attachment(store, "DIAssignID", id);
    },
    |module| {
        let location = module.function(named(module, "caller")).location(first_inst(module, "caller")).unwrap();
        module.edit_node(location, |fields| fields.retain(|field| field.key != Some(MdKey::Scope)));
    },
    |module| {
        let later = module.identified_structs()[0];
        module.define_struct(later, StructBody { fields: [later].into(), packed: false });
    },
];

#[test]
fn verifying_again_finds_what_a_whole_verification_does() {
    for (index, change) in BREAKS.into_iter().enumerate() {
        for (threads, text) in [(1, PROGRAM), (3, &padded(PROGRAM, CHUNK_INSTS))] {
            let mut module = Module::parse(text).unwrap();
            let before = Verified::new(&mut module).unwrap();
            change(&mut module);
            // Only the bodies that changed count towards a chunk.
            for padding in Vec::from_iter((0..).map_while(|index| module.find_function(format!("padding{index}")))) {
                module.edit(padding).add_attr(AttrSlot::Function, AttrKind::Cold);
            }
            let faults = verify(&module).err();
            assert!(faults.is_some(), "{index}");
            assert_eq!(in_pool(threads, || before.again(&mut module)).err(), faults, "{index}");
        }
    }
}

#[test]
fn only_what_changed_and_what_names_it_is_verified_again() {
    let mut module = Module::parse(PROGRAM).unwrap();
    let before = Verified::new(&mut module).unwrap();
    module.edit(named(&module, "callee")).add_attr(AttrSlot::Function, AttrKind::Cold);
    let store = first_inst(&module, "other");
    module.edit(named(&module, "other")).erase(store).unwrap();
    let trusted: Vec<_> = before.trusted(&module).iter().map(|id| module.global(id).name().to_string()).collect();
    assert_eq!(trusted, ["takes", "plain", "apart"]);
    assert!(before.again(&mut module).is_ok());
}
