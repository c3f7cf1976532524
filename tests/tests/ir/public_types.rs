//! What users' programs may assume of the public types. These tests fail by not compiling.

use ir_clone::inline::{InlineError, Inlined};
use ir_clone::{CloneError, ClonedFunction, ValueMap};
use ir_core::prelude::*;
use ir_core::{ParseError, VerifyErrors};

#[test]
fn modules_and_results_cross_threads() {
    fn shared<T: Send + Sync + Clone + 'static>() {}
    shared::<(Module, Body, Inst, InstSet)>();
    shared::<(ValueMap, ClonedFunction, Inlined)>();

    let module = Module::parse("define i8 @f(i8 %x) { %y = add i8 %x, %x  ret i8 %y }").unwrap();
    let function = module.functions().next().unwrap();
    let count = || function.uses(function.params()[0]).count();
    let counts = std::thread::scope(|scope| [scope.spawn(count), scope.spawn(count)].map(|it| it.join().unwrap()));
    assert_eq!(counts, [2, 2]);
}

const _: () = {
    const fn error<E: std::error::Error + Send + Sync + 'static>() {}
    error::<ParseError>();
    error::<VerifyErrors>();
    error::<EditError>();
    error::<TypeError>();
    error::<MnemonicClash>();
    error::<ir_core::snapshot::SnapshotError>();
    error::<ir_core::analysis::DataLayoutError>();
    error::<ir_core::passes::RewriteError>();
    error::<ir_core::debug_info::DebugInfoError>();
    error::<CloneError>();
    error::<InlineError>();
};
