//! What the folder must leave alone, and what it must do cheaply. `llvm_fold` holds its results against LLVM's.

use ir_core::prelude::*;

const GLOBALS: &str = "@g = global i8 0
@weak = extern_weak global i8
@alias = alias i8, ptr @g
@far = addrspace(1) global i8 0
@absolute = external global i8, !absolute_symbol !{i64 0, i64 256}
";

/// What an instruction folds to, in a function with these attributes.
fn fold_in(attributes: &str, inst: &str) -> Option<String> {
    let text =
        format!("{GLOBALS}define void @f(i8 %x, float %y, i1 %c, ptr %p) {attributes} {{\n %r = {inst}\n ret void\n}}");
    let mut module = Module::parse(text).unwrap();
    let mut function = module.edit(module.find_function("f").unwrap());
    let inst = function.inst(function.insts().next().unwrap()).clone();
    let value = ir_core::fold(&mut function, &inst)?;
    assert!(inst.result_type(function.view()).unwrap().is(function.type_of(value), function.module()));
    Some(match function.module().integer(value) {
        Some(integer) => integer.to_string(),
        None => function
            .module()
            .constant(value)
            .map_or_else(|| function.name_of(value).to_string(), |other| format!("{other:?}")),
    })
}

#[test]
fn what_depends_on_an_operand_stays() {
    for inst in [
        "add i8 %x, 1",
        "sub i8 0, %x",
        "udiv i8 1, %x",
        "lshr i8 -1, %x",
        "icmp slt i8 %x, 0",
        "icmp ugt i8 %x, 0",
        "fadd float %y, 0.0",
        "fsub float %y, -0.0",
        "fsub float %y, %y",
        "fmul float %y, 0.0",
        "fdiv float 1.0, %y",
        "fcmp oeq float %y, %y",
        "select i1 %c, i8 undef, i8 %x",
        "select i1 %c, <2 x i1> splat (i1 true), <2 x i1> zeroinitializer",
        "freeze i8 undef",
        "freeze <2 x i8> <i8 1, i8 poison>",
        "freeze ptr getelementptr inbounds (i8, ptr @g, i64 9)",
        "insertvalue { i8, i8 } poison, i8 %x, 0",
        "getelementptr i8, ptr %p, <2 x i64> zeroinitializer",
        "getelementptr [2 x i8], ptr %p, i64 0, i64 1",
        "extractelement <vscale x 2 x i8> bitcast (<vscale x 1 x i16> splat (i16 1) to <vscale x 2 x i8>), i32 5",
        "bitcast <vscale x 1 x i16> splat (i16 1) to <vscale x 2 x i8>",
        "addrspacecast ptr null to ptr addrspace(1)",
        "load i8, ptr poison",
    ] {
        assert_eq!(fold_in("", inst), None, "{inst}");
    }
}

#[test]
fn only_some_globals_cannot_be_null() {
    assert_eq!(fold_in("", "icmp eq ptr @g, null").unwrap(), "0");
    assert_eq!(fold_in("null_pointer_is_valid", "icmp eq ptr @g, null"), None);
    for global in ["@weak", "@alias", "addrspace(1) @far", "@absolute"] {
        assert_eq!(fold_in("", &format!("icmp eq ptr {global}, null")), None, "{global}");
    }
    assert_eq!(fold_in("", "icmp sgt ptr @g, null"), None);
}

#[test]
fn floats_fold_only_in_a_known_environment() {
    let (tiny, dynamic) = ("0x36A0000000000000", "\"denormal-fp-math\"=\"dynamic\"");
    for (attributes, inst) in [
        ("strictfp", "fdiv float 1.0, 3.0".to_owned()),
        ("strictfp", "sitofp i32 16777217 to float".to_owned()),
        ("strictfp", "fcmp olt float 1.0, 3.0".to_owned()),
        (dynamic, format!("fadd float {tiny}, 1.0")),
        (dynamic, format!("fcmp oeq float {tiny}, 0.0")),
        (dynamic, format!("fpext float {tiny} to double")),
        (dynamic, format!("fptrunc double {tiny} to float")),
        ("\"denormal-fp-math-f32\"=\"preserve-sign\"", "fmul float %y, 1.0".to_owned()),
    ] {
        assert!(fold_in("", &inst).is_some() && fold_in(attributes, &inst).is_none(), "{attributes} {inst}");
    }
    assert_eq!(fold_in(dynamic, "fadd float 1.0, 1.0"), Some(format!("Float({})", 2f32.to_bits())));
}

#[test]
fn both_spellings_of_the_denormal_mode_fold_alike() {
    let (denormal, float) = ("fadd float 0xB6A0000000000000, -0.0", |bits: u32| Some(format!("Float({bits})")));
    for (old, new, wanted) in [
        ("\"denormal-fp-math\"=\"ieee\"", "ieee", float(0x8000_0001)),
        ("\"denormal-fp-math\"=\"preserve-sign\"", "preservesign", float(0x8000_0000)),
        ("\"denormal-fp-math\"=\"positive-zero,ieee\"", "positivezero|ieee", float(0)),
        ("\"denormal-fp-math-f32\"=\"ieee,dynamic\"", "float: ieee|dynamic", None),
    ] {
        assert_eq!(fold_in(old, denormal), wanted, "{old}");
        assert_eq!(fold_in(&format!("denormal_fpenv({new})"), denormal), wanted, "{new}");
    }
}

#[test]
fn bytes_are_not_taken_for_integers() {
    for inst in ["bitcast b8 1 to i8", "bitcast ptr @g to b64", "bitcast <2 x i8> <i8 1, i8 poison> to b16"] {
        assert_eq!(fold_in("", inst), None, "{inst}");
    }
    assert!(fold_in("", "extractvalue [1 x b8] c\"a\", 0").unwrap().starts_with("Byte("));
}

#[test]
fn floats_that_hardware_or_a_library_defines_stay() {
    let one = "0xM3FF00000000000000000000000000000";
    assert_eq!(fold_in("", &format!("fadd ppc_fp128 {one}, {one}")), None);
    assert_eq!(fold_in("", &format!("bitcast ppc_fp128 {one} to i128")), None);
    assert_eq!(fold_in("", "bitcast i80 u0x3FFF0000000000000001 to x86_fp80"), None);
    assert_eq!(fold_in("", "fmul x86_fp80 0xK3FFF0000000000000001, 0xK40008000000000000000"), None);
}

#[test]
fn absurd_sizes_fold_only_where_that_is_cheap() {
    for (inst, folded) in [
        ("mul i8388608 -6, 7", Some("-42")),
        ("udiv i8388608 100, 7", Some("14")),
        ("icmp ult i8388608 5, -1", Some("-1")),
        ("sext i8 -3 to i8388608", Some("-3")),
        ("shl i8388608 1, 8388608", Some("Poison")),
        ("shl i8388608 1, 8388600", None),
        ("udiv i8388608 -1, 3", None),
        ("add <4000000000 x i8> splat (i8 1), splat (i8 -1)", Some("Zero")),
        ("extractvalue [4000000000 x i8] zeroinitializer, 3999999999", Some("0")),
        ("insertvalue [4000000000 x i8] zeroinitializer, i8 1, 5", None),
        ("insertelement <4000000000 x i8> poison, i8 1, i32 5", None),
    ] {
        assert_eq!(fold_in("", inst).as_deref(), folded, "{inst}");
    }
}

#[test]
fn operands_may_be_only_reserved() {
    let mut module = Module::parse("declare void @f()").unwrap();
    let zero = module.const_int(TypeId::I32, 0);
    let mut function = module.edit(module.find_function("f").unwrap());
    let later = Value::from(function.reserve(TypeId::I32));
    assert_eq!(ir_core::fold(&mut function, &Or::new(zero, later).into()), Some(later));
    assert_eq!(ir_core::fold(&mut function, &Sub::new(later, later).into()), Some(zero));
    assert_eq!(ir_core::fold(&mut function, &Freeze::new(later).into()), None);
}

/// Gives its first operand, rightly or not.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "test.first", result = i8, effects_by = Self::own_effects, fold = Self::first)]
struct First {
    value: Value,
    volatile: bool,
}

impl First {
    fn own_effects(&self, _: &Module) -> Effects {
        if self.volatile { Effects::WRITES } else { Effects::empty() }
    }

    fn first(&self, _: &mut Module) -> Option<Value> {
        Some(self.value)
    }
}

#[test]
fn a_users_fold_is_asked_only_without_effects_and_must_keep_the_type() {
    let fold = |position: usize, volatile| {
        let mut module = Module::parse("declare void @f(i8, i16)").unwrap();
        let mut function = module.edit(module.find_function("f").unwrap());
        let value = function.params()[position].into();
        ir_core::fold(&mut function, &First { value, volatile }.into()).map(|folded| folded == value)
    };
    assert_eq!([fold(0, false), fold(0, true)], [Some(true), None]);
    let panic = std::panic::catch_unwind(|| fold(1, false)).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("the `fold` of `test.first` must give"));
}

/// Folds each instruction of `@f` in turn, and gives how many are left. The result must be text that we read.
fn fold_all(text: &str) -> (usize, String) {
    let mut module = Module::parse(text).unwrap();
    let mut function = module.edit(module.find_function("f").unwrap());
    for id in function.insts().collect::<Vec<_>>() {
        let inst = function.inst(id).clone();
        if let Some(value) = ir_core::fold(&mut function, &inst) {
            function.replace_all_uses(id, value);
            function.erase(id).unwrap();
        }
    }
    let (left, printed) = (function.insts().count(), module.to_string());
    Module::parse(&printed).unwrap();
    (left, printed)
}

/// Each level is a struct of `width` copies of the level before, and the first is `{ i8, FIRST }`.
fn nested_inserts(levels: usize, width: usize, first: &str) -> String {
    let mut types = format!("%t0 = type {{ i8, {first} }}\n");
    let mut body = String::from("%v0 = insertvalue %t0 zeroinitializer, i8 1, 0\n");
    for (below, level) in (1..levels).enumerate() {
        types += &format!("%t{level} = type {{ {} }}\n", vec![format!("%t{below}"); width].join(", "));
        let mut whole = String::from("poison");
        for index in 0..width {
            let name = if index + 1 == width { format!("%v{level}") } else { format!("%v{level}.{index}") };
            body += &format!("{name} = insertvalue %t{level} {whole}, %t{below} %v{below}, {index}\n");
            whole = name;
        }
    }
    format!("{types}define %t{0} @f() {{\n{body}ret %t{0} %v{0}\n}}", levels - 1)
}

#[test]
fn a_constant_that_doubles_stops_at_the_limit() {
    assert_eq!(fold_all(&nested_inserts(8, 2, "i8")).0, 1);
    let (left, printed) = fold_all(&nested_inserts(100, 2, "i8"));
    assert!(left > 170 && printed.len() < 100_000, "{left} instructions, {} bytes", printed.len());
}

#[test]
fn a_constant_nests_as_deep_as_the_parser_reads_and_no_deeper() {
    assert_eq!(fold_all(&nested_inserts(256, 1, "i8")).0, 1);
    assert_eq!(fold_all(&nested_inserts(257, 1, "i8")).0, 2);
    // The type of a member is written inside the constant.
    let deep = format!("{}{{}}{}", "[1 x ".repeat(199), "]".repeat(199));
    assert_eq!(fold_all(&nested_inserts(56, 1, &deep)).0, 1);
    assert_eq!(fold_all(&nested_inserts(57, 1, &deep)).0, 2);
}
