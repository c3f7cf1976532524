//! Recognising, declaring and calling intrinsics.

use std::fs;
use std::path::Path;

use ir_core::inst::Effects;
use ir_core::prelude::*;
use ir_core::{Intrinsic, IntrinsicError};
use ir_tests::checked::{assert_holds, checked, named, read};

fn effects_of_call(declaration: &str, call: &str) -> Effects {
    let module = read(&format!("declare {declaration}\ndefine void @f(i32 %x) {{ call {call}  ret void }}"));
    let function = module.function(named(&module, "f"));
    function.inst(function.insts().next().unwrap()).effects(&module)
}

#[test]
fn effects_come_from_the_table_whatever_the_declaration_says() {
    assert_eq!(effects_of_call("i32 @llvm.ctpop.i32(i32)", "i32 @llvm.ctpop.i32(i32 %x)"), Effects::empty());
    assert_eq!(effects_of_call("i32 @llvm.ctlz.i32(i32)", "i32 @llvm.ctlz.i32(i32 %x)"), Effects::empty());
    let barrier = "void @llvm.amdgcn.s.barrier()";
    let effects = effects_of_call(&format!("{barrier} nounwind willreturn memory(none)"), barrier);
    assert!(effects.contains(Effects::CONVERGENT | Effects::WRITES));
}

#[test]
fn an_unknown_intrinsic_has_the_effects_that_it_may_have() {
    let removed = "void @llvm.nvvm.barrier0()";
    assert!(effects_of_call(&format!("{removed} nounwind"), removed).contains(Effects::CONVERGENT));
    assert!(effects_of_call("void @llvm.new()", "void @llvm.new()").contains(Effects::CONVERGENT | Effects::WRITES));
    assert_eq!(effects_of_call("i8 @llvm.new() nounwind willreturn memory(none)", "i8 @llvm.new()"), Effects::empty());
}

#[test]
fn a_function_is_the_intrinsic_with_the_longest_name_and_follows_a_rename() {
    let mut module = read(
        "declare half @llvm.fptrunc.round.f16.f32(float, metadata)
         declare void @llvm.dbg.addr(metadata, metadata, metadata)
         declare void @llvm.trap.not()
         declare void @stop()",
    );
    let ids = |module: &Module| module.functions().map(FunctionRef::intrinsic).collect::<Vec<_>>();
    assert_eq!(ids(&module), [Some(Intrinsic::FptruncRound), Some(Intrinsic::DbgValue), None, None]);

    let stop = named(&module, "stop");
    module.rename_global(stop, Intrinsic::Trap.name()).unwrap();
    assert_eq!(module.intrinsic_declarations(Intrinsic::Trap).collect::<Vec<_>>(), [stop]);
    module.rename_global(stop, "stop").unwrap();
    assert_eq!((ids(&module)[3], module.intrinsic_declarations(Intrinsic::Trap).count()), (None, 0));
}

#[test]
fn declaring_mangles_the_name_and_finds_what_is_there() {
    let mut module = read("declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)");
    let memset = module.declare_intrinsic(Intrinsic::Memset, &[TypeId::PTR, TypeId::I64]);
    assert_eq!(memset, Ok(named(&module, "llvm.memset.p0i8.i64")));

    let (lanes, pair) = (module.vector_type(4, TypeId::I8), module.struct_type(&[TypeId::I8, TypeId::PTR]));
    module.declare_intrinsic(Intrinsic::UaddWithOverflow, &[lanes]).unwrap();
    module.declare_intrinsic("llvm.ssa.copy", &[pair]).unwrap();
    let pause = module.declare_intrinsic("llvm.x86.sse2.pause", &[]);
    assert_eq!(module.declare_intrinsic("llvm.x86.sse2.pause", &[]), pause);
    assert_holds(
        &checked(&module),
        &["{ <4 x i8>, <4 x i1> } @llvm.uadd.with.overflow.v4i8(<4 x i8>, <4 x i8>)", "@llvm.ssa.copy.sl_i8p0s("],
    );
}

#[test]
fn a_wrong_name_or_type_is_an_error_and_declares_nothing() {
    let mut module = Module::new();
    let unknown = IntrinsicError::Unknown("llvm.smax.i32".into());
    assert_eq!(module.declare_intrinsic("llvm.smax.i32", &[]), Err(unknown));
    for types in [&[][..], &[TypeId::FLOAT], &[TypeId::I32, TypeId::I32]] {
        assert_eq!(
            module.declare_intrinsic(Intrinsic::Smax, types),
            Err(IntrinsicError::Overloads("llvm.smax".into()))
        );
    }
    assert_eq!(module.globals().count(), 0);
}

#[test]
fn a_call_fits_the_old_form_that_the_module_has() {
    let mut module = read(
        "declare void @llvm.lifetime.start.p0(i64, ptr)
         declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i32, i1)
         define void @f(ptr %p) { %slot = alloca i64  ret void }",
    );
    let mut function = module.edit(named(&module, "f"));
    let (source, slot) = (function.params()[0], function.insts().next().unwrap());
    let mut builder = function.at(Position::after(slot));
    builder.call_intrinsic(Intrinsic::Memcpy, &[TypeId::PTR, TypeId::PTR, TypeId::I64], (slot, source, 8i64, false));
    builder.call_intrinsic(Intrinsic::LifetimeEnd, &[TypeId::PTR], [slot]);
    assert_holds(
        &checked(&module),
        &["(ptr %slot, ptr %p, i64 8, i32 1, i1 false)", "@llvm.lifetime.end.p0(i64 -1, ptr %slot)"],
    );
}

/// The string literals that start like the name of an intrinsic, outside comments and the tables.
fn spelled_names(folder: &Path, names: &[String], found: &mut Vec<String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.ends_with("spec") {
            spelled_names(&path, names, found);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text
                .lines()
                .take_while(|line| !line.contains("#[test]"))
                .filter(|line| !line.trim_start().starts_with("//"));
            for name in code.flat_map(|line| {
                line.match_indices("\"llvm.").map(|(at, _)| line[at + 1..].split(['"', '{']).next().unwrap())
            }) {
                if names.iter().any(|known| known.starts_with(name) || name.starts_with(&format!("{known}."))) {
                    found.push(format!("{}: {name}", path.display()));
                }
            }
        }
    }
}

#[test]
fn only_the_tables_spell_the_names_of_intrinsics() {
    let (names, mut found) = (ir_tests::intrinsic_names(), Vec::new());
    for folder in ["../ir-core/src", "../ir-clone/src"] {
        spelled_names(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), &names, &mut found);
    }
    assert!(found.is_empty(), "use `Intrinsic`, or add the fact to ir-core/src/spec/intrinsics: {found:#?}");
}
