//! Bitcode, with Rust alone: what is written comes back, and what is damaged is refused.

mod containers;
mod damage;
mod lazy;
mod llvm;
mod llvm_summary;
mod summary;

use ir_core::bitcode::{ReadError, WriteError};
use ir_core::prelude::*;
use ir_core::{AddrSpace, LlvmRelease, verify};
use ir_tests::random_module::any_module;
use ir_tests::{case_names, case_text, fixtures};

fn bitcode_of(text: &str) -> Vec<u8> {
    Module::parse(text).unwrap_or_else(|error| panic!("{error}")).to_bitcode().unwrap()
}

/// The names and texts of modules that have every instruction, attribute, constant and kind of node between them.
fn samples() -> Vec<(String, String)> {
    let cases = case_names().into_iter().map(|name| (name.clone(), case_text(&name)));
    [fixtures("inst"), fixtures("printed"), fixtures("bitcode")].concat().into_iter().chain(cases).collect()
}

/// The lines of a module, sorted, and with no numbers of nodes. Bitcode keeps neither those nor the order of types.
fn lines(module: &Module) -> Vec<String> {
    let unnumbered = |line: &str| line.split('!').map(|part| part.trim_start_matches(char::is_numeric)).collect();
    let mut lines: Vec<String> = module.to_string().lines().map(unnumbered).collect();
    lines.sort();
    lines
}

#[track_caller]
fn assert_same(found: &Module, wanted: &Module, name: &str) {
    let (found, wanted) = (lines(found), lines(wanted));
    let [extra, missing] = [(&found, &wanted), (&wanted, &found)]
        .map(|(these, those)| these.iter().filter(|line| !those.contains(line)).collect::<Vec<_>>());
    assert!(found == wanted, "{name} gained {extra:#?} and lost {missing:#?}");
}

#[test]
fn text_as_llvm_prints_it_comes_back() {
    for (name, text) in [fixtures("inst"), fixtures("printed"), fixtures("bitcode")].concat() {
        let mut module = Module::parse(&text).unwrap_or_else(|error| panic!("{name}: {error}"));
        module.set_llvm_release(module.llvm_release()).unwrap();
        let again =
            Module::from_bitcode(module.to_bitcode().unwrap()).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_same(&again, &module, &name);
    }
}

#[test]
fn an_empty_checksum_stays_beside_its_kind() {
    let file = r#"!DIFile(filename: "a", directory: "", checksumkind: CSK_MD5, checksum: "")"#;
    let module = Module::from_bitcode(bitcode_of(&format!("!files = !{{!0}} !0 = {file}"))).unwrap();
    assert!(module.to_string().contains(file), "{module}");
}

#[test]
fn assembly_in_another_address_space_is_written_and_read_as_llvm_reads_it() {
    let text = r#"define void @f() { call void asm "nop", ""() ret void }"#;
    let mut module = Module::parse(text).unwrap();
    let id = module.find_function("f").unwrap();
    let function = module.function(id);
    let call = function.insts().next().unwrap();
    let assembly = module.constant(function.inst(call).call_site().unwrap().callee).unwrap().clone();
    let pointer = module.intern_type(Type::Ptr(AddrSpace(8)));
    let moved = module.intern_constant(pointer, assembly);
    module.edit(id).edit(call, |call: &mut ir_core::inst::Call| call.callee = moved).unwrap();
    assert!(module.to_string().contains("call addrspace(8)"), "{module}");
    let again = Module::from_bitcode(module.to_bitcode().unwrap()).unwrap();
    assert_same(&again, &Module::parse(text).unwrap(), "assembly");
}

#[test]
fn a_second_trip_changes_no_byte() {
    for (name, text) in samples() {
        let once = Module::from_bitcode(bitcode_of(&text)).unwrap();
        assert_eq!(verify(&once).is_ok(), verify(&Module::parse(&text).unwrap()).is_ok(), "{name}");
        let bytes = once.to_bitcode().unwrap();
        assert!(Module::from_bitcode(&bytes).unwrap().to_bitcode().unwrap() == bytes, "{name}");
    }
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config::with_cases(40))]

    #[test]
    fn random_modules_come_back_valid(module in any_module()) {
        let again = Module::from_bitcode(module.to_bitcode().unwrap()).unwrap();
        verify(&again).unwrap();
        let sizes = |module: &Module| module.functions().map(|function| function.inst_count()).collect::<Vec<_>>();
        assert_eq!(sizes(&again), sizes(&module));
    }
}

#[test]
fn the_releases_of_a_module_come_back() {
    let mut module = Module::parse("declare void @f() memory(read)").unwrap();
    assert!(module.llvm_releases().start() < module.llvm_releases().end());
    assert_eq!(Module::from_bitcode(module.to_bitcode().unwrap()).unwrap().llvm_releases(), module.llvm_releases());
    for release in (16..=23).filter_map(LlvmRelease::new) {
        module.set_llvm_release(release).unwrap();
        let again = Module::from_bitcode(module.to_bitcode().unwrap()).unwrap();
        assert_eq!((again.llvm_releases(), again.to_string()), (release..=release, module.to_string()));
    }
}

#[test]
fn one_call_reads_each_form() {
    let module = Module::parse("@g = global i8 1").unwrap();
    for bytes in [module.to_string().into_bytes(), serde_json::to_vec(&module).unwrap(), module.to_bitcode().unwrap()] {
        assert_eq!(Module::read(bytes).unwrap().to_string(), module.to_string());
    }
    assert!(matches!(Module::read("define"), Err(ReadError::Text(_))));
    assert!(matches!(Module::read("{"), Err(ReadError::Snapshot(_))));
    assert!(matches!(Module::read(b"BC\xC0\xDE"), Err(ReadError::Bitcode(_))));
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "test.mean", class = binary, pure)]
struct Mean {
    lhs: Value,
    rhs: Value,
}

#[test]
fn a_users_instruction_is_refused_until_it_is_lowered() {
    let mut insts = InstSet::new();
    insts.add(Opcode::of::<Mean>()).unwrap();
    let text = "define i8 @f(i8 %x) {\n  %y = test.mean i8 %x, i8 %x\n  ret i8 %y\n}\n";
    let mut module = Module::read_with(text, &insts).unwrap();
    let error = module.to_bitcode().unwrap_err();
    assert!(matches!(&error, WriteError::CustomInstruction { function, mnemonic: "test.mean", .. } if function == "f"));
    assert!(error.to_string().contains("expand") && error.to_string().contains("lower"), "{error}");

    ir_core::lower::lower(&mut module).unwrap();
    let mut again = Module::read_with(module.to_bitcode().unwrap(), &insts).unwrap();
    ir_core::lower::lift(&mut again, &insts).unwrap();
    assert!(again.to_string().contains("test.mean i8 %x, i8 %x"));
}

#[test]
fn what_has_no_record_is_refused_by_name() {
    let refusals = [
        ("declare void @f() \"a\\00b\"", "has a zero byte"),
        ("@g = global i8 0, code_model \"vast\"", "the code model \"vast\""),
        ("@g = global i8 extractvalue ({ i8 } { i8 1 }, 0)", "`extractvalue`"),
        ("%t = type { %t }", "a type holds itself"),
        ("!n = !{!0}\n!0 = !DIBasicType(encoding: DW_ATE_unheard_of)", "a `DIBasicType` has a field `encoding`"),
    ];
    for (text, cause) in refusals {
        let error = Module::parse(text).unwrap().to_bitcode().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_result_that_was_reserved_and_never_defined_is_refused() {
    let mut module = Module::parse("define i1 @f(i8 %x) { %y = trunc i8 %x to i1 ret i1 %y }").unwrap();
    let (id, unused_type) = (module.find_function("f").unwrap(), module.intern_type(Type::Int(7)));
    let trunc = module.function(id).insts().next().unwrap();
    let mut function = module.edit(id);
    let reserved = function.reserve(unused_type);
    function.edit_any(trunc, |inst| inst.for_each_operand_mut(|operand| *operand = reserved.into()));
    let error = module.to_bitcode().unwrap_err().to_string();
    assert!(error.contains("an operand that does not fit"), "{error}");
}

#[test]
fn long_chains_need_no_stack() {
    let nodes = (1..50_000).map(|number| format!("!{number} = !{{!{}}}\n", number - 1));
    let types = (1..50_000).map(|number| format!("%t{number} = type {{ %t{} }}\n", number - 1));
    let text: String = nodes.chain(types).chain(["!0 = !{}\n!n = !{!49999}\n%t0 = type {}".into()]).collect();
    let chain_length = |module: Module| {
        std::iter::successors(Some(module.named_metadata("n")[0]), |&node| module.node(node).children().next()).count()
    };
    let trip = move || Module::from_bitcode(bitcode_of(&text)).map(chain_length);
    assert_eq!(std::thread::Builder::new().stack_size(256 << 10).spawn(trip).unwrap().join().unwrap(), Ok(50_000));
}
