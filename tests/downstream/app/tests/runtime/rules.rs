//! The rules that follow from `ty`, from formats and from the types of fields, and reading fields generically.

use app::{assert_valid, parse};
use ir_core::prelude::*;
use rt::{Reduction, RtBuilder};

use crate::{PROGRAM, assert_fault, assert_holds, find, read};

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "typed")]
struct Typed(
    #[inst(ty = i64)] Value,
    #[inst(ty = integer)] Value,
    #[inst(ty = floating)] Value,
    #[inst(ty = pointer)] Option<Value>,
    #[inst(ty = vector)] Value,
    #[inst(ty = aggregate)] TypeId,
    #[inst(ty = lanes(i1))] Value,
    #[inst(ty = type_of(1))] Vec<Value>,
);

#[test]
fn each_rule_takes_its_types_and_no_other() {
    let fields = [
        ("i64 0", "i32 0", "`0` must be of type i64, not i32"),
        ("i7 0", "<1 x i7> undef", "`1` must be an integer"),
        ("half 0.0", "i16 0", "`2` must be a floating-point number"),
        ("some(ptr addrspace(1) null)", "some(i64 0)", "`3` must be a pointer"),
        ("<2 x i8> undef", "[2 x i8] undef", "`4` must be a vector"),
        ("{ i8 }", "i8", "`5` must be a struct or an array"),
        ("<2 x i1> undef", "<2 x i8> undef", "`6` must be of type i1, or a vector of such"),
        ("[i7 1, i7 2]", "[i7 1, i8 2]", "`7` must be of type i7, as `1` is, not i8"),
    ];
    let with_wrong = |wrong: Option<usize>| {
        let texts =
            fields.iter().enumerate().map(|(index, field)| if Some(index) == wrong { field.1 } else { field.0 });
        let texts: Vec<_> = texts.collect();
        read(&format!("define void @f() {{ typed {}  ret void }}", texts.join(", ")), &[Opcode::of::<Typed>()])
    };
    assert_valid(&with_wrong(None));
    fields.iter().enumerate().for_each(|(index, field)| assert_fault(&with_wrong(Some(index)), field.2));
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "pair", syntax = "{lhs}, {rhs:lhs}")]
struct Pair {
    lhs: Value,
    rhs: Value,
}

#[test]
fn a_format_that_shares_a_type_asks_for_it_except_on_loading() {
    let mut module = read("define void @f(i64 %x) { ret void }", &[Opcode::of::<Pair>()]);
    let (f, rhs) = (find(&module, "f"), module.const_int(TypeId::I32, 1));
    let mut function = module.edit(f);
    let (lhs, start) = (function.params()[0].into(), Position::Start(function.entry()));
    let error = function.try_insert(start, Pair { lhs, rhs }).unwrap_err().to_string();
    assert_holds(&error, &["`rhs` must be of type i64, as `lhs` is, not i32", "for an i64 write `(ty, 1)`"]);

    function.insert_copy(start, Pair { lhs, rhs }, TypeId::VOID, Default::default());
    let mut json = Vec::new();
    module.write_json(&mut json).unwrap();
    assert_fault(&Module::from_json_with(&json, module.inst_set()).unwrap(), "`rhs` must be of type i64");
}

#[test]
fn a_field_that_names_a_global_is_an_operand() {
    let mut module = parse(PROGRAM);
    let [destroy, show, main] = ["destroy", "show", "main"].map(|name| find(&module, name));
    assert!(module.erase_globals(&[destroy.into()]).is_err());
    module.replace_global_uses(destroy, show);
    assert_eq!(module.function(main).insts_of::<rt::Release>().next().unwrap().1.destructor, show);
    assert_valid(&module);

    let (calls, null) = (module.find_global("calls").unwrap(), module.const_zero(TypeId::PTR));
    module.replace_global_uses(show, calls);
    assert_fault(&module, "`destructor` must be a function");
    module.replace_global_uses(calls, null);
    assert_fault(&module, "`counter` must be a global");
    let local = "define void @f(ptr %p) { rt.release ptr %p with ptr %p  ret void }";
    assert_holds(
        &Module::parse_with(local, &rt::inst_set()).unwrap_err().to_string(),
        &["`destructor` cannot hold this"],
    );
}

#[test]
fn a_builder_takes_a_function_and_arguments_for_a_call() {
    let mut module = parse("@n = global i32 0  declare fastcc i8 @g(i8 signext)  define void @f() { ret void }");
    let (g, n) = (find(&module, "g"), module.find_global("n").unwrap());
    let mut function = module.edit(find(&module, "f"));
    function.at(Position::Start(function.entry())).rt_call((g, [1i8]), n);
    assert_holds(&module.to_string(), &["%1 = rt.call fastcc i8 @g(i8 signext 1), counting ptr @n"]);
}

#[test]
fn data_tells_apart_what_opcode_and_operands_do_not() {
    let module = parse(PROGRAM);
    let weigh = module.function(find(&module, "weigh"));
    let ids = ["sum", "max", "again"].map(|name| weigh.find_value(name).unwrap().as_inst().unwrap());
    let [sum, max, _] = ids.map(|id| weigh.inst(id));
    assert!(sum.opcode() == max.opcode() && sum.operands().eq(max.operands()));

    let data = max.fields().filter(|field| field.is_data()).map(|field| (field.name, field.variant()));
    assert!(data.eq([("how", Some("max"))]));
    assert_eq!((sum.field("how"), sum.field::<u8>("how")), (Some(Reduction::Sum), None));
    let [sum, max, again] = ids.map(|id| weigh.value_key(id).unwrap());
    assert!(sum == again && sum != max);
}
