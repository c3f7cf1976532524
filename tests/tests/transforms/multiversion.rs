//! Multiversioning through the library, with a user's test. The rest is in filetests/multiversion.

use ir_clone::multiversion::{Multiversion, MultiversionError, Obstacle};
use ir_core::prelude::*;
use ir_tests::checked::{assert_holds, assert_in_order, assert_lacks, checked, named, read, text_of};

const MODULE: &str = r#"target triple = "aarch64-unknown-linux-gnu"
    declare i1 @has(ptr)
    define i32 @f(i32 %x) memory(none) { ret i32 %x }
    define i32 @user() memory(none) { %r = call i32 @f(i32 1)  ret i32 %r }
    declare void @elsewhere()"#;

#[test]
fn a_users_test_picks_at_the_first_call_on_any_target() {
    let mut module = read(MODULE);
    let [f, has] = ["f", "has"].map(|name| named(&module, name));
    let ask = |builder: &mut Builder<'_>, set: &[String]| {
        let name = builder.module_mut().add_c_string(set.join(","));
        builder.call_function(has, (name,))
    };
    let report = Multiversion::new(["sve2", " +sve, +crc "]).unwrap().test(ask).apply(&mut module, &[f]).unwrap();

    let text = checked(&module);
    assert_holds(&text, &[r#"c"+sve2\00""#, r#"c"+sve,+crc\00""#, r#""target-features"="+sve,+crc""#]);
    assert_lacks(&text, &["ifunc"]);
    assert_in_order(
        &text_of(&module, "f"),
        &["load atomic", "@multiversion.select()", "@f.default(", "@f.sve2(", "@f.sve_crc("],
    );
    assert_eq!(report.functions[0].default, f);
    assert!(module.function(named(&module, "user")).attrs(AttrSlot::Function).memory().overall().writes());
}

#[test]
fn a_refusal_or_a_panic_changes_nothing() {
    let mut module = read(MODULE);
    let (before, [f, elsewhere]) = (module.to_string(), ["f", "elsewhere"].map(|name| named(&module, name)));
    let sve = || Multiversion::new(["+sve"]).unwrap();

    let no_test = sve().apply(&mut module, &[f]).unwrap_err();
    assert!(matches!(no_test, MultiversionError::Refused(refusal) if refusal.obstacle == Obstacle::NoTest));
    let declared = sve().test(|_, _| true).apply(&mut module, &[f, elsewhere]).unwrap_err();
    assert_eq!(declared.to_string(), "cannot multiversion @elsewhere: it is a declaration");
    let no_truth = std::panic::AssertUnwindSafe(|| sve().test(|_, _| 1i64).apply(&mut module, &[f]));
    assert!(std::panic::catch_unwind(no_truth).is_err());
    assert_eq!(module.to_string(), before);
}
