//! Building constant expressions, and turning them into instructions.

use hashbrown::{HashMap, HashSet};

use super::fold::fold_integer_literals;
use crate::edit::{Builder, FunctionMut};
use crate::inst::{GetElementPtr, InsertValue, Inst};
use crate::ir::{ConstExpr, Constant, GlobalId, GlobalUse, InstId, Module, Type, TypeId, Use, User, Value};
use crate::spec::history::constant_expression;
use crate::storage::list::List;
use crate::traits::{IntoField, Operands, ReferenceMut, TypeError};
use crate::verify::constants::expression_type;

impl Module {
    /// The constant that an instruction over constants computes. Arithmetic on integers is folded, as LLVM does on reading.
    ///
    /// ```
    /// use ir_core::prelude::*;
    ///
    /// let mut module = Module::parse("@table = global [4 x i32] zeroinitializer")?;
    /// let table = module.find_global("table").unwrap();
    ///
    /// let end = module.const_gep(TypeId::I32, table, [4i64]);
    /// let address = module.const_expr(PtrToInt::new(end, TypeId::I64))?;
    /// assert_eq!(module.display_constant(address).to_string(), "ptrtoint (ptr getelementptr (i32, ptr @table, i64 4) to i64)");
    /// assert!(module.const_expr(UDiv::new(address, address)).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If an operand is no constant or has a wrong type, or a [release](Self::llvm_releases) that the module is for has
    /// dropped this kind of expression.
    #[doc(alias("ConstantExpr", "getPtrToInt", "getIntToPtr", "getAddrSpaceCast"))]
    pub fn const_expr(&mut self, inst: impl Into<Inst>) -> Result<Value, TypeError> {
        let inst = inst.into();
        let opcode = inst.opcode();
        let refuse = |reason: &dyn std::fmt::Display| Err(TypeError::new(format!("a constant `{opcode}`: {reason}")));
        let Some(releases) = constant_expression(opcode.mnemonic()) else {
            return refuse(&"there is no such expression");
        };
        if !inst.operands().all(Value::is_constant) {
            return refuse(&"every operand must be a constant");
        }
        let ty = match expression_type(self, &inst) {
            Ok(ty) => ty.intern(self),
            Err(error) => return refuse(&error),
        };
        if let Some(folded) = fold_integer_literals(self, &inst, ty) {
            return Ok(folded);
        }
        let newest = self.dialect.releases.newest;
        if !releases.contains(newest) {
            return refuse(&format_args!("{newest} has no such expression; use an instruction"));
        }
        Ok(self.intern_constant(ty, Constant::Expr(Box::new(ConstExpr::new(inst)))))
    }

    /// A constant `getelementptr`, with no flags.
    ///
    /// # Panics
    /// Where [`const_expr`](Self::const_expr) fails.
    #[track_caller]
    #[doc(alias = "getGetElementPtr")]
    pub fn const_gep(
        &mut self,
        source_type: TypeId,
        base: impl Into<Value>,
        indices: impl IntoField<List<Value>>,
    ) -> Value {
        let indices = indices.into_field(self);
        match self.const_expr(GetElementPtr::new(source_type, base.into(), indices)) {
            Ok(address) => address,
            Err(error) => panic!("{error}"),
        }
    }

    /// Makes instructions of the constant expressions and aggregates around a global, wherever code uses them. Each use
    /// in code is then an instruction's operand, which can be set to a value that is no constant. It is like
    /// [`FunctionMut::expand_const_exprs`] in all else.
    #[doc(alias = "convertUsersOfConstantsToInstructions")]
    pub fn expand_constants_around(&mut self, global: impl Into<GlobalId>) -> usize {
        let global = Value::from(global.into());
        let mut expander = Expander::new(|_: &Module, value| value == global);
        let mut count = 0;
        for found in self.global_uses(global) {
            if let GlobalUse::Operand { function, site, .. } = found {
                count += usize::from(expander.expand_use(&mut self.edit(function), site));
            }
        }
        count
    }
}

impl FunctionMut<'_> {
    /// Makes instructions of the constant expressions in the function's operands, and of the aggregates around them.
    /// Returns how many operands that changed.
    ///
    /// An operand stays if it [must be a constant](crate::FunctionRef::needs_constant), if a user's instruction refuses
    /// anything else, or if there is [no room before it](Self::position_before_use).
    #[doc(alias = "getAsInstruction")]
    pub fn expand_const_exprs(&mut self) -> usize {
        let mut expander =
            Expander::new(|module: &Module, value| matches!(module.constant(value), Some(Constant::Expr(_))));
        let mut sites = Vec::new();
        for user in self.insts() {
            for (index, value) in self.inst(user).operands().enumerate() {
                if expander.is_expanded(self.module(), value) {
                    sites.push(Use { user: User::Inst(user), index });
                }
            }
        }
        sites.into_iter().filter(|&site| expander.expand_use(self, site)).count()
    }
}

struct Expander<F> {
    /// Picks the constants whose wrappers become instructions. So does one that is picked, if it is an expression.
    is_picked: F,
    is_expanded: HashMap<Value, bool>,
}

fn parts(module: &Module, value: Value) -> Option<Vec<Value>> {
    let constant = module.constant(value)?;
    let mut parts = Vec::new();
    matches!(constant, Constant::Expr(_) | Constant::Aggregate(_) | Constant::Splat(_)).then(|| {
        constant.for_each_operand(|part| parts.push(part));
        parts
    })
}

impl<F: Fn(&Module, Value) -> bool> Expander<F> {
    fn new(is_picked: F) -> Self {
        Self { is_picked, is_expanded: HashMap::new() }
    }

    fn is_expanded(&mut self, module: &Module, root: Value) -> bool {
        if !matches!(module.constant(root), Some(Constant::Expr(_) | Constant::Aggregate(_) | Constant::Splat(_))) {
            return false;
        }
        for value in bottom_up(module, root, |value| !self.is_expanded.contains_key(&value)) {
            let counts = |part: &Value| (self.is_picked)(module, *part) || self.is_expanded.get(part) == Some(&true);
            let is_expanded = counts(&value) || parts(module, value).iter().flatten().any(counts);
            self.is_expanded.insert(value, is_expanded);
        }
        self.is_expanded[&root]
    }

    /// Returns whether the operand has changed.
    fn expand_use(&mut self, function: &mut FunctionMut<'_>, site: Use) -> bool {
        let Some(user) = site.user.as_inst() else { return false };
        let root = function.used_value(site);
        if !self.is_expanded(function.module(), root) || function.needs_constant(user, site.index) {
            return false;
        }
        let function = &mut *function.keep_attrs();
        let Some(position) = function.position_before_use(site) else { return false };
        let mark = function.mark();
        let mut builder = function.at(position);
        let mut made = HashMap::new();
        for value in bottom_up(builder.module(), root, |value| self.is_expanded.get(&value) == Some(&true)) {
            let result = write_constant(&mut builder, value, &made);
            made.insert(value, result);
        }
        if !accepts(function, user, site.index, made[&root]) {
            let unused: Vec<InstId> = function.insts_since(mark).collect();
            function.erase_all(&unused).expect("only they use each other");
            return false;
        }
        function.set_use(site, made[&root]);
        true
    }
}

/// The constants with parts in `root` that `enters` accepts, each once and after its own parts.
fn bottom_up(module: &Module, root: Value, enters: impl Fn(Value) -> bool) -> Vec<Value> {
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = vec![(root, false)];
    while let Some((value, is_finished)) = pending.pop() {
        if is_finished {
            order.push(value);
        } else if enters(value)
            && seen.insert(value)
            && let Some(parts) = parts(module, value)
        {
            pending.push((value, true));
            pending.extend(parts.into_iter().rev().map(|part| (part, false)));
        }
    }
    order
}

/// Only a user's instruction has rules that `needs_constant` does not know.
fn accepts(function: &FunctionMut<'_>, user: InstId, index: usize, value: Value) -> bool {
    let Inst::Custom(_) = function.inst(user) else { return true };
    let mut changed = function.inst(user).clone();
    *changed.operand_mut(index).expect("it has that operand") = value;
    changed.check(function.view()).is_ok()
}

/// Writes one constant as instructions. `made` has the results that stand for those of its parts that are expanded.
fn write_constant(builder: &mut Builder<'_>, value: Value, made: &HashMap<Value, Value>) -> Value {
    let ty = builder.type_of(value);
    let operand = |part: Value| made.get(&part).copied().unwrap_or(part);
    match builder.module().constant(value).expect("it has parts").clone() {
        Constant::Expr(mut expr) => {
            expr.inst.visit_mut(&mut |reference| {
                if let ReferenceMut::Value(part) = reference {
                    *part = operand(*part);
                }
            });
            builder.insert(expr.inst).into()
        }
        Constant::Splat(lane) => {
            let len = builder.module().ty(ty).vector_len().expect("it is a vector");
            let module = builder.module_mut();
            let mask = module.intern_type(Type::Vector { len, element: TypeId::I32 });
            let (empty, mask) = (module.const_poison(ty), module.const_zero(mask));
            let first = builder.insertelement(empty, operand(lane), 0);
            builder.shufflevector(first, empty, mask).into()
        }
        Constant::Aggregate(members) => {
            // Only a part that holds something picked needs an instruction; the others start in the constant.
            let is_inserted = |member: &Value| made.contains_key(member) || member.names_global();
            let module = builder.module_mut();
            let hole = |&member: &Value| {
                if is_inserted(&member) { module.const_poison(module.type_of(member)) } else { member }
            };
            let start: Vec<Value> = members.iter().map(hole).collect();
            let mut whole = module.const_aggregate(ty, start);
            for (index, &member) in (0u32..).zip(&members).filter(|(_, member)| is_inserted(member)) {
                whole = Value::from(match builder.module().ty(ty) {
                    Type::Vector { .. } => builder.insertelement(whole, operand(member), index),
                    _ => builder.insert(InsertValue::new(whole, operand(member), [index].into())),
                });
            }
            whole
        }
        _ => unreachable!("no other constant is expanded"),
    }
}
