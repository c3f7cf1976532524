//! The text of a module's parts, one at a time.

use std::fmt;

use super::Printer;
use crate::ir::{BlockId, FunctionRef, Item, Module, TypeId, Value};

/// Prints many parts of one module, each in time proportional to its own text.
///
/// Assigning slots to unnamed values takes a pass over the function or the module. Like LLVM's `ModuleSlotTracker`,
/// this keeps the slots of the module and of the last function that it printed from.
///
/// ```
/// use ir_core::{Module, PartPrinter};
///
/// let module = Module::parse("define i8 @f(i8) { %7 = add i8 %0, 1  ret i8 %7 }")?;
/// let mut printer = PartPrinter::new(&module);
/// for function in module.functions() {
///     let lines: Vec<String> = function.insts().map(|inst| printer.item(function, inst)).collect();
///     assert_eq!(lines, ["%2 = add i8 %0, 1", "ret i8 %2"]);
///     assert_eq!(printer.block(function, function.entry()), "%1");
///     assert_eq!(printer.value(function, function.params()[0]), "%0");
/// }
/// # Ok::<(), ir_core::ParseError>(())
/// ```
///
/// # Panics
/// Each method that takes a function panics if that is of another module.
pub struct PartPrinter<'m>(Printer<'m>);

impl<'m> PartPrinter<'m> {
    /// A printer for the parts of `module`. Slots are assigned on first use.
    pub fn new(module: &'m Module) -> Self {
        Self(Printer::new(module))
    }

    /// An instruction or a debug record, with no indentation.
    #[track_caller]
    pub fn item(&mut self, function: FunctionRef<'m>, item: impl Into<Item>) -> String {
        self.0.stay_in(function).text(|printer| match item.into() {
            Item::Inst(inst) => printer.inst(inst),
            Item::Record(record) => printer.record(record),
        })
    }

    /// A value as an operand of `function` names it, without its type: `%x`, `@f`, `7`.
    #[track_caller]
    pub fn value(&mut self, function: FunctionRef<'m>, value: impl Into<Value>) -> String {
        self.0.stay_in(function).text(|printer| printer.value(value.into()))
    }

    /// The name or the number of a block: `%entry`.
    #[track_caller]
    pub fn block(&mut self, function: FunctionRef<'m>, block: BlockId) -> String {
        self.0.stay_in(function).text(|printer| printer.block(block))
    }

    /// A type.
    pub fn ty(&mut self, ty: TypeId) -> String {
        self.0.text(|printer| printer.ty(ty))
    }
}

impl fmt::Debug for PartPrinter<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("PartPrinter").finish_non_exhaustive()
    }
}
