//! Copying between modules, and copying and splitting whole ones. With the `llvm` feature, results are built and run.

mod clashes;
mod erase;
mod import;
mod into;
mod parts;
mod references;
mod split;
mod state;

use ir_clone::{CloneError, Cloner, ValueMap};
use ir_core::{FunctionId, Module};
use ir_tests::checked::{checked, named, read};

/// The text of `destination` once it has these functions of `source`.
#[track_caller]
fn imported(destination: &str, source: &str, names: &[&str]) -> String {
    let (mut module, source) = (read(destination), read(source));
    let mut cloner = Cloner::importing(&source);
    for name in names {
        cloner.import_function(&mut module, named(&source, name)).unwrap();
    }
    checked(&module)
}

/// Why `@f` cannot be imported. The destination must be as it was.
#[track_caller]
fn refusal(destination: &str, source: &str) -> String {
    let (mut module, source) = (read(destination), read(source));
    let before = module.to_string();
    let error = Cloner::importing(&source).import_function(&mut module, named(&source, "f")).unwrap_err();
    assert_eq!(module.to_string(), before);
    error.to_string()
}

/// A map from each parameter of a function to the one at its position in another.
fn by_position((source, from): (&Module, FunctionId), (module, into): (&Module, FunctionId)) -> ValueMap {
    let mut map = ValueMap::new(from, into);
    for (&old, &new) in source.function(from).params().iter().zip(module.function(into).params()) {
        map.insert(old, new);
    }
    map
}

/// Copies `@f` of the cloner's source into a function with the same parameters.
fn copy_f_into(cloner: &mut Cloner<'_>, source: &Module, module: &mut Module, name: &str) -> Result<(), CloneError> {
    let mut map = by_position((source, named(source, "f")), (module, named(module, name)));
    cloner.clone_function_into(module, &mut map).map(drop)
}

/// A `@main` that exits with 0 if these calls give these numbers.
fn main_expecting(calls: &[(&str, i32)]) -> String {
    let mut text = "\ndefine i32 @main() {\n  %bad0 = or i32 0, 0\n".to_owned();
    for (index, (call, wanted)) in calls.iter().enumerate() {
        text += &format!("  %got{index} = call i32 {call}\n  %off{index} = xor i32 %got{index}, {wanted}\n");
        text += &format!("  %bad{} = or i32 %bad{index}, %off{index}\n", index + 1);
    }
    text + &format!("  %failed = icmp ne i32 %bad{}, 0\n  %r = zext i1 %failed to i32\n  ret i32 %r\n}}\n", calls.len())
}
