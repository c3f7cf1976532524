//! No result depends on how the work is cut into chunks for threads, nor on what an earlier verification found.

use ir_core::__derive::in_chunks;
use ir_core::Verified;
use ir_core::prelude::*;
use ir_core::{MdKey, MdKind, StructBody, verify};
use ir_tests::checked::named;
use ir_tests::graphs::seeded;
use ir_tests::random_module::any_module;
use ir_tests::{case_names, case_text, extra_modules, fixtures};
use proptest::prelude::*;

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
fn assert_same_in_chunks(name: &str, file: &[u8]) {
    let alone = in_chunks(1, || outcome(file));
    for count in [2, 3, 7] {
        assert!(in_chunks(count, || outcome(file)) == alone, "{name} in {count} chunks");
    }
    if let Ok((.., Some(mut bitcode), _)) = alone
        && !file.starts_with(&bitcode[..4])
    {
        assert_same_in_chunks(name, &bitcode);
        let offset = bitcode.len() * 3 / 4;
        bitcode[offset] ^= 0x55;
        assert_same_in_chunks(name, &bitcode);
    }
}

#[test]
fn cases_and_fixtures_give_the_same() {
    let cases = case_names().into_iter().map(|name| (name.clone(), case_text(&name)));
    for (name, text) in cases.chain(["bitcode", "llvm23", "old", "printed", "typed"].into_iter().flat_map(fixtures)) {
        assert_same_in_chunks(&name, text.as_bytes());
    }
    for path in extra_modules() {
        assert_same_in_chunks(&path.to_string_lossy(), &std::fs::read(&path).unwrap());
    }
}

#[test]
fn mistakes_that_span_chunks_give_the_same_error() {
    let body = |name: &str, code: &str| format!("define void @{name}() {{\n{code}\nret void\n}}\n");
    let padding = body("padding", &"fence seq_cst\n".repeat(20));
    for (first, last) in [
        (body("f", ""), body("f", "")),
        (body("f", "call void @g()"), body("h", "call addrspace(1) void @g()")),
        (body("f", ""), body("g", "call void @missing()")),
        (body("f", ""), body("g", "store %late zeroinitializer, ptr null") + "%late = type { i8 }"),
        (body("f", "br label %b\nb:"), body("g", "store ptr blockaddress(@f, %b), ptr null")),
        (body("f", "store ptr blockaddress(@g, %b), ptr null"), body("g", "br label %a\na: br label %b\nb:")),
        (body("1", ""), body("0", "")),
        (body("f", "") + "!0 = !{}\n", "!1 = !{!0}\n!0 = !{}\n".into()),
        (body("f", "") + "/*\n", body("hidden", "") + "*/"),
    ] {
        assert_same_in_chunks(&last, format!("{first}{padding}{last}").as_bytes());
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn random_modules_give_the_same(module in any_module()) {
        assert_same_in_chunks("it", module.to_string().as_bytes());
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
        for count in [1, 3] {
            let mut module = Module::parse(PROGRAM).unwrap();
            let before = Verified::new(&mut module).unwrap();
            change(&mut module);
            let faults = in_chunks(1, || verify(&module)).err();
            assert!(faults.is_some(), "{index}");
            assert_eq!(in_chunks(count, || before.again(&mut module)).err(), faults, "{index}");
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
