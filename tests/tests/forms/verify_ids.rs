//! The verifier on modules that only the API can make.

use ir_core::field::Shape;
use ir_core::prelude::*;
use ir_core::{
    AttachmentsId, AttrListId, ConstExpr, Integer, Item, Mapper, MdField, MdId, MdKey, MdKind, MdValue, StructBody,
    Symbol, verify, verify_function,
};
use ir_tests::graphs::seeded;
use ir_tests::random_module::any_module;
use proptest::prelude::*;

/// `i32 @f(i32)`, which returns its parameter.
fn identity() -> (Module, FunctionId, InstId) {
    let mut module = Module::new();
    let signature = module.function_type(TypeId::I32, &[TypeId::I32]);
    let id = module.add_function("f", signature).unwrap();
    let mut function = module.edit(id);
    let (entry, param) = (function.append_block("entry"), function.params()[0]);
    let ret = function.insert(Position::End(entry), Ret::new(Some(param.into())));
    (module, id, ret)
}

#[track_caller]
fn assert_fault(module: &Module, part: &str) {
    let errors = verify(module).expect_err(part);
    assert!(errors.faults().iter().any(|fault| fault.message().contains(part)), "{errors}");
}

#[test]
fn a_reserved_instruction_that_was_never_defined() {
    let (mut module, id, ret) = identity();
    let mut function = module.edit(id);
    let reserved = function.reserve(TypeId::I32);
    function.set_operand(ret, 0, reserved);
    let errors = verify_function(&module, id).unwrap_err();
    let [fault] = errors.faults() else { panic!("{errors}") };
    assert!(fault.message().contains("never defined"));
    assert_eq!((fault.global(), fault.item()), (Some(id.global()), Some(Item::Inst(ret))));
}

#[test]
fn a_parameter_that_is_still_pending() {
    let (mut module, id, ret) = identity();
    let mut function = module.edit(id);
    let pending = function.new_param(TypeId::I32);
    function.set_operand(ret, 0, pending);
    assert_fault(&module, "not in the function's signature");
}

#[test]
fn an_erased_function() {
    let (mut module, id, _) = identity();
    module.erase_globals(&[id.global()]).unwrap();
    assert!(verify_function(&module, id).unwrap_err().to_string().contains("erased"));
    verify(&module).unwrap();
}

#[test]
fn every_fault_is_reported_and_one_function_can_be_checked_alone() {
    let (mut module, good, _) = identity();
    for name in ["g", "h"] {
        let bad = module.add_function(name, module.global(good).value_type()).unwrap();
        module.edit(bad).append_block("empty");
    }
    let expected = "in @g, block %empty: the block does not end with a terminator\n\
        in @h, block %empty: the block does not end with a terminator";
    assert_eq!(verify(&module).unwrap_err().to_string(), expected);
    verify_function(&module, good).unwrap();
}

#[test]
fn constants_are_held_against_their_types_once_used() {
    let one = |module: &mut Module| module.const_int(TypeId::I8, 1);
    let constants: [fn(Value) -> Constant; 5] = [
        |_| Constant::Int(Integer::new(8, 1)),
        |_| Constant::Null,
        |one| Constant::Aggregate([one].into()),
        |one| Constant::Expr(Box::new(ConstExpr::new(Add::new(one, one)))),
        |one| Constant::Expr(Box::new(ConstExpr::new(Ret::new(Some(one))))),
    ];
    for constant in constants {
        let (mut module, id, ret) = identity();
        let one = one(&mut module);
        let constant = module.intern_constant(TypeId::I32, constant(one));
        verify(&module).unwrap();
        module.edit(id).set_operand(ret, 0, constant);
        assert_fault(&module, "constant");
    }
}

#[test]
fn a_struct_that_holds_itself() {
    let mut module = Module::new();
    let ty = module.declare_struct("loop");
    module.define_struct(ty, StructBody { fields: [ty].into(), packed: false });
    assert_fault(&module, "holds itself");
}

#[test]
fn a_new_compile_unit_must_be_listed() {
    let text = r#"!named = !{!0}  !0 = !DIFile(filename: "a", directory: "")
                  !llvm.module.flags = !{!1}  !1 = !{i32 2, !"Debug Info Version", i32 3}"#;
    let mut module = Module::parse(text).unwrap();
    let file = MdField::keyed(MdKey::File, module.named_metadata("named")[0]);
    let unit = module.distinct_node(MdKind::CompileUnit, &[MdField::keyed(MdKey::Language, MdValue::Int(2)), file]);
    module.named_metadata_mut("named").push(unit);
    assert_fault(&module, "must be listed");
    module.named_metadata_mut("llvm.dbg.cu").push(unit);
    verify(&module).unwrap();
}

#[test]
fn ids_of_another_module() {
    let (mut other, ..) = identity();
    let node = other.distinct_node(MdKind::Tuple, &[]);
    let ty = other.int_type(99);
    let attrs = other.with_attr(AttrListId::EMPTY, AttrSlot::Function, AttrKind::Cold);
    let attachments = other.with_attachment(AttachmentsId::EMPTY, "a", Some(node));
    let symbol = (0..9).map(|number| other.intern_symbol(number.to_string())).last();
    type Mistake<'a> = &'a dyn Fn(&mut Module, FunctionId);
    let mistakes: [Mistake<'_>; 5] = [
        &|module, _| module.named_metadata_mut("named").push(node),
        &|module, _| _ = module.add_variable("v", ty, None),
        &|module, id| module.global_mut(id).attrs = attrs,
        &|module, id| module.set_global_attachments(id, attachments),
        &|module, id| module.global_mut(id).section = symbol,
    ];
    for mistake in mistakes {
        let (mut module, id, _) = identity();
        mistake(&mut module, id);
        assert_fault(&module, "another module");
    }
}

macro_rules! confused_mapper {
    ($($kind:ident: $id:ty),*) => {
        /// Now and then answers with an earlier id of the same kind, which may be from anywhere.
        #[derive(Default)]
        struct Confused {
            module: Module,
            period: usize,
            asked: usize,
            $($kind: Option<$id>,)*
        }

        impl Mapper for Confused {$(
            fn $kind(&mut self, id: $id) -> $id {
                self.asked += 1;
                if self.asked.is_multiple_of(7) {
                    self.$kind = Some(id);
                }
                self.$kind.filter(|_| self.asked.is_multiple_of(self.period)).unwrap_or(id)
            }
        )*}
    };
}

confused_mapper!(value: Value, block: BlockId, ty: TypeId, attrs: AttrListId, node: MdId, symbol: Symbol);

impl AsMut<Module> for Confused {
    fn as_mut(&mut self) -> &mut Module {
        &mut self.module
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn random_modules_are_valid(module in any_module()) {
        verify(&module).unwrap();
    }

    #[test]
    fn mixed_up_ids_are_faults_and_not_panics(module in any_module(), other in any_module(), period in 2..200usize) {
        let mut mapper = Confused { period, ..Confused::default() };
        // The ids of the first module are still in the mapper when it comes to the second.
        for module in [other, module] {
            mapper.module = module;
            for id in mapper.module.definitions() {
                mapper.module.shared_body(id).copy_into(id, &mut mapper);
            }
        }
        let module = mapper.module;
        let alone = module.definitions().into_iter().all(|id| verify_function(&module, id).is_ok());
        prop_assert!(alone || verify(&module).is_err());
    }
}

#[test]
fn an_attribute_has_a_fault_exactly_if_its_text_cannot_be_read() {
    let Shape::Enum(keywords) = AttrKind::SHAPE else { panic!() };
    for kind in keywords.iter().map(|(keyword, _)| AttrKind::from_keyword(keyword).unwrap()) {
        let numbers = [Attribute::Int(kind, 3), Attribute::Int(kind, 8)];
        for attribute in numbers.into_iter().chain([Attribute::Flag(kind), Attribute::Type(kind, TypeId::I8)]) {
            // On a known intrinsic, no other rule of attributes applies.
            let mut module = Module::parse("declare void @llvm.stackrestore.p0(ptr)").unwrap();
            let id = module.find_function("llvm.stackrestore.p0").unwrap();
            module.global_mut(id).attrs = module.with_attr(AttrListId::EMPTY, AttrSlot::Param(0), attribute.clone());
            let is_read = Module::parse(module.to_string()).is_ok();
            // A bare number is also how the text may give these their own arguments.
            let is_lookalike = matches!(
                attribute,
                Attribute::Int(AttrKind::AllocSize | AttrKind::NoFpClass | AttrKind::VScaleRange, _)
            );
            assert_eq!(verify(&module).is_ok(), is_read && !is_lookalike, "{attribute:?}");
        }
    }
}

#[test]
fn fields_that_their_node_cannot_show() {
    let cases = [
        (MdKind::Tuple, MdValue::Int(3).into(), "a tuple has no keys, bare numbers"),
        (MdKind::Tuple, MdField::keyed(MdKey::Name, MdValue::Null), "a tuple has no keys"),
        (MdKind::Expression, MdValue::Null.into(), "only bare numbers and keywords"),
        (MdKind::BasicType, MdValue::Int(3).into(), "needs a key"),
    ];
    for (kind, field, expected) in cases {
        let mut module = Module::new();
        let node = module.intern_node(kind, &[field]);
        module.named_metadata_mut("holder").push(node);
        assert_fault(&module, expected);
    }
}

#[test]
fn no_name_has_a_zero_byte() {
    let texts = [
        "declare void @NAME()",
        "define void @f(i8 %NAME) { ret void }",
        "define void @f() { NAME: ret void }",
        "define void @f() { %NAME = alloca i8  ret void }",
        "%NAME = type {}",
        "$NAME = comdat any",
    ];
    for text in texts {
        verify(&Module::parse(text.replace("NAME", r#""a\01""#)).unwrap()).unwrap();
        assert_fault(&Module::parse(text.replace("NAME", r#""a\00""#)).unwrap(), "a zero byte");
    }
}
