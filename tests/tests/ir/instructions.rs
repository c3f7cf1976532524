//! The instruction structs, their parts and their flags, as another crate sees them.

use ir_core::CaptureComponents;
use ir_core::field::Data;
use ir_core::prelude::*;

#[test]
fn flag_sets_combine_as_sets() {
    let both = WrapFlags::NUW | WrapFlags::NSW;
    assert_eq!((both & WrapFlags::NSW, both - WrapFlags::NSW), (WrapFlags::NSW, WrapFlags::NUW));
    assert!(both.contains(WrapFlags::NUW) && !WrapFlags::NUW.contains(both) && WrapFlags::NUW.intersects(both));
    assert!(!WrapFlags::NUW.intersects(WrapFlags::NSW) && WrapFlags::default().is_empty());
    assert_eq!(format!("{both:?} {:?}", FastMathFlags::FAST), "WrapFlags(NUW | NSW) FastMathFlags(FAST)");
    let strict = FastMathFlags::FAST - FastMathFlags::NNAN;
    assert!(strict.contains(FastMathFlags::NINF) && strict | FastMathFlags::NNAN == FastMathFlags::FAST);
}

#[test]
fn no_set_holds_a_part_of_a_flag() {
    let mut flags = GepFlags::INBOUNDS | GepFlags::NUW;
    flags.remove(GepFlags::NUSW);
    assert_eq!(flags, GepFlags::NUW);
    assert!((CaptureComponents::ADDRESS - CaptureComponents::ADDRESS_IS_NULL).is_empty());
    let sets = (0..256).filter_map(|bits| GepFlags::from_data(Data::Int(bits)));
    assert_eq!(sets.count(), 6, "`inbounds`, `nusw` or neither, each with and without `nuw`");
}

#[test]
fn the_parts_of_instructions_can_be_built() {
    let text = "define void @f(ptr %p) {\nentry:\n  unreachable\nnext:\n  ret void\n}";
    let mut module = Module::parse(text).unwrap();
    let id = module.find_function("f").unwrap();
    let (scope, tag) = (module.intern_symbol("agent"), module.intern_symbol("deopt"));
    let (signature, one) = (module.global(id).value_type(), module.const_int(TypeId::I8, 1));
    let mut function = module.edit(id);
    let (ptr, next) = (function.params()[0], function.blocks().last().unwrap());
    let end = function.insts().next().unwrap();

    let atomic = Atomicity::new(AtomicOrdering::Acquire).with_scope(scope);
    let load = Load::new(TypeId::I8, ptr.into()).with_atomic(atomic).with_align(ir_core::Align::new(1));
    let load = function.insert(Position::before(end), load);
    let call = Call::new(signature, id.into(), [ptr.into()].into()).with_bundles([Bundle::new(tag, [load])]);
    function.insert(Position::before(end), call);
    function.replace(end, Switch::new(load.into(), Successor(next), [Case::new(one, next)].into()));

    let text = module.to_string();
    for part in [r#"ptr %p syncscope("agent") acquire, align 1"#, r#"[ "deopt"(i8 %0) ]"#, "i8 1, label %next"] {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// Whether a function with this instruction, in which `%x` has this type, is read and verifies.
fn is_valid(ty: &str, inst: &str) -> bool {
    let text = format!("define void @f(ptr %p, T %x) {{\n  %y = {inst}\n  ret void\n}}").replace('T', ty);
    Module::parse(text).is_ok_and(|module| ir_core::verify(&module).is_ok())
}

#[test]
fn fast_math_flags_reach_through_arrays_or_a_struct_but_not_both() {
    let types = ["[2 x [2 x float]]", "{ float, float }", "[2 x { float, float }]", "{ [2 x float] }"];
    assert_eq!(types.map(|ty| is_valid(ty, "select fast i1 true, T %x, T %x")), [true, true, false, false]);
}

#[test]
fn atomicrmw_takes_no_scalable_vector() {
    let types = ["<2 x float>", "<vscale x 2 x float>"];
    assert_eq!(types.map(|ty| is_valid(ty, "atomicrmw fadd ptr %p, T %x seq_cst, align 8")), [true, false]);
}

/// The derives give names of their own to parameters and bindings.
#[test]
fn a_field_may_have_any_name() {
    #[derive(Operands, OpCode, RemapClone)]
    #[inst(name = "named", pure)]
    struct Named {
        module: Value,
        function: Value,
        fields: u8,
    }

    let mut module = Module::new();
    let [one, two] = [1, 2].map(|number| module.const_int(TypeId::I8, number));
    assert!(Named { module: one, function: two, fields: 0 }.operands().eq([one, two]));
}
