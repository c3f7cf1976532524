//! What the printer makes of modules that were changed.

use std::io;

use ir_core::prelude::*;
use ir_core::{GlobalOperand, MdKind, MdValue, PartPrinter};

use super::{parse, reprint};

#[test]
fn numbers_close_up_and_clashing_names_get_a_free_suffix() {
    let mut module = parse(
        "%t = type {} %t.1 = type opaque @7 = global i8 0
         define void @f(i8 %x, i8 %5) { %a = add i8 %x, %5  %x.1 = add i8 %a, 1  br label %b  b: %9 = freeze ptr @7  ret void }",
    );
    module.declare_struct("t");
    let id = module.find_function("f").unwrap();
    let (sum, block) = (module.function(id).find_value("a").unwrap(), module.function(id).find_block("b").unwrap());
    let mut function = module.edit(id);
    function.set_name(sum, "x");
    function.set_block_name(block, "x");
    let expected = "%t = type {}\n%t.1 = type opaque\n%t.2 = type opaque\n\n@0 = global i8 0\n
define void @f(i8 %x, i8 %0) {
  %x.2 = add i8 %x, %0
  %x.1 = add i8 %x.2, 1
  br label %x.3

x.3:
  %2 = freeze ptr @0
  ret void
}\n";
    assert_eq!(module.to_string(), expected);
}

#[test]
fn old_nodes_keep_their_numbers_and_new_ones_follow() {
    let mut module = parse("!n = !{!7, !3}\n!7 = !{}\n!3 = !{!7}\n!9 = !{!\"unreached\"}");
    let inner = module.distinct_node(MdKind::Tuple, &[]);
    let outer = module.intern_tuple([inner]);
    module.named_metadata_mut("n").push(outer);
    assert_eq!(module.to_string(), "!n = !{!7, !3, !10}\n\n!3 = !{!7}\n!7 = !{}\n!10 = !{!11}\n!11 = distinct !{}\n");
}

#[test]
fn nodes_are_renumbered_when_no_number_is_left() {
    assert_eq!(reprint("!n = !{!4294967295}\n!4294967295 = !{!{}}"), "!n = !{!0}\n\n!0 = !{!1}\n!1 = !{}\n");
}

#[test]
fn a_block_gets_a_name_if_its_address_is_taken_after_its_function() {
    let mut module = parse(
        "define ptr @user() { ret ptr blockaddress(@f, %1) }
         define void @f(i8 %.1) { br label %1  1: ret void }",
    );
    module.move_global_after(module.find_global("f").unwrap(), None);
    let text = module.to_string();
    assert!(text.contains("\n\".2\":\n") && text.contains("blockaddress(@f, %\".2\")"), "{text}");
    parse(text);
}

#[test]
fn what_users_name_stays_a_name() {
    let mut module = parse("define void @f() { ret void }");
    let (id, odd) = (module.find_function("f").unwrap(), "\"\\41 ; \n}");
    module.rename_global(id, odd).unwrap();
    let (symbol, attribute) = (module.intern_symbol(odd), module.string_attr(odd, odd));
    let node = module.intern_tuple([MdValue::String(symbol)]);
    module.set_global_attachment(id, odd, Some(node));
    module.global_mut(id).attrs = module.with_attr(module.global(id).attrs, AttrSlot::Function, attribute);
    let again = parse(module.to_string());
    let function = again.function(again.find_function(odd).unwrap());
    assert_eq!(function.attrs(AttrSlot::Function).string(odd).unwrap(), odd);
    assert_eq!(again.node(function.global().attachment(odd).unwrap()).operand_string(0).unwrap(), odd);
}

#[test]
fn parts_display_by_themselves() {
    let module =
        parse("define void @f(i32) #0 { %3 = add i32 %0, 1, !n !4  ret void } attributes #0 = { cold } !4 = !{}");
    let function = module.functions().next().unwrap();
    assert_eq!(function.to_string(), "define void @f(i32 %0) cold {\n  %2 = add i32 %0, 1, !n !4\n  ret void\n}\n");
    assert_eq!(function.display_inst(function.insts().next().unwrap()).to_string(), "%2 = add i32 %0, 1, !n !4");
    assert_eq!(format!("{:>12}", module.display_type(function.global().value_type())), "  void (i32)");
}

#[test]
fn a_broken_module_prints_and_is_not_read_back() {
    let mut module = parse("define void @f(i8 %x) { %y = add i8 %x, %x  ret void }");
    let id = module.find_function("f").unwrap();
    let mut function = module.edit(id);
    function.erase(function.insts().last().unwrap()).unwrap();
    assert_eq!(module.to_string(), "define void @f(i8 %x) {\n  %y = add i8 %x, %x\n}\n");

    // Here `i7` has the id that the signature gets there, which thus holds itself twice.
    let other = parse(
        "@a = global [1 x i8] undef  @b = global i7 1
         define void @g(i7, i7) { %y = call [9 x i9] @g(i7 2) cold, !dbg !{}, !note !{}  ret void }",
    );
    struct Unmapped<'m>(&'m mut Module);
    impl ir_core::Mapper for Unmapped<'_> {}
    impl AsMut<Module> for Unmapped<'_> {
        fn as_mut(&mut self) -> &mut Module {
            self.0
        }
    }
    other.functions().next().unwrap().copy_into(id, &mut Unmapped(&mut module));
    let text = module.to_string();
    assert!(["<unknown>", "@<missing>", "!<unknown>", "<nested too deeply>"].iter().all(|mark| text.contains(mark)));
    assert!(Module::parse(text).is_err());
}

#[test]
fn a_constant_too_deep_for_the_stack_is_cut_off() {
    let mut module = parse("declare void @f()");
    let id = module.find_function("f").unwrap();
    let mut deep = module.const_zero(TypeId::I8);
    for _ in 0..100_000 {
        let ty = module.struct_type(&[TypeId::I8]);
        deep = module.intern_constant(ty, Constant::Aggregate([deep].into()));
    }
    module.set_global_operand(id, GlobalOperand::Prefix, Some(deep));
    assert!(module.to_string().contains("<nested too deeply>"));
}

#[test]
fn writing_streams_and_stops_at_the_first_error() {
    struct Closing(Vec<usize>);
    impl io::Write for Closing {
        fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
            self.0.push(piece.len());
            if self.0.len() < 3 { Ok(piece.len()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let module = parse(format!("define void @f() {{ {} ret void }}", "fence seq_cst ".repeat(50_000)));
    let mut output = Closing(Vec::new());
    assert_eq!(module.write_to(&mut output).unwrap_err().kind(), io::ErrorKind::BrokenPipe);
    assert!(output.0.len() == 3 && output.0.iter().all(|len| (10_000..100_000).contains(len)), "{:?}", output.0);
}

#[test]
fn a_part_printer_follows_the_function_that_it_is_asked_about() {
    let module = parse(
        "%0 = type { i8 }
         define void @f(%0) { #dbg_label(!1, !2)  ret void }
         define i8 @g(i8, i8) { %9 = add i8 %0, %1  ret i8 %9 }
         !1 = !{}  !2 = !{}",
    );
    let [f, g] = ["f", "g"].map(|name| module.function(module.find_function(name).unwrap()));
    let (record, sum) = (f.block_items(f.entry()).next().unwrap(), g.insts().next().unwrap());
    let mut printer = PartPrinter::new(&module);
    for _ in 0..2 {
        assert_eq!([printer.item(f, record), printer.block(f, f.entry())], ["#dbg_label(!1, !2)", "%1"]);
        assert_eq!([printer.value(g, sum), printer.block(g, g.entry())], ["%3", "%2"]);
    }
    assert_eq!(printer.ty(f.signature().params[0]), "%0");
    assert_eq!(printer.item(g, record), "<missing>");
}

#[test]
fn a_part_printer_numbers_a_long_function_once() {
    let module = parse(format!("define void @f(i8) {{ {} ret void }}", "add i8 %0, 1\n".repeat(100_000)));
    let (function, mut printer) = (module.functions().next().unwrap(), PartPrinter::new(&module));
    let lines: Vec<_> = function.insts().map(|inst| printer.item(function, inst)).collect();
    assert_eq!(lines[99_999], "%100001 = add i8 %0, 1");
}

#[test]
fn a_triple_with_no_layout_says_where_functions_are() {
    let printed = reprint("target triple = \"avr\"  define void @f() { call void @f()  ret void }");
    assert!(printed.contains("@f() addrspace(1) {\n  call addrspace(1) void @f()"), "{printed}");
}
