//! Which instructions and constants mention a type that changes, and which constants cannot follow it.

use hashbrown::HashMap;
use ir_core::spec::targets::Triple;
use ir_core::{
    AddrSpace, AttrListId, Attribute, Constant, FunctionId, FunctionRef, GlobalId, GlobalKind, GlobalOperand,
    GlobalRef, InstId, Module, Operands, Reference, TypeId, Value,
};

use super::error::{Cause, Obstacle, Place};
use super::memory::MemoryPlan;
use super::types::TypeMap;
use super::widths::{is_limit, takes_negatives};
use crate::signature::vectors::RegisterUseCache;

/// What the change means for a constant, with all that is inside it.
#[derive(Clone, Default)]
struct Verdict {
    changes: bool,
    /// Whether it has a negative number of a type that changes.
    has_negative: bool,
    unfit: Option<Cause>,
}

#[derive(Default)]
pub(super) struct ValuePlan {
    /// The functions to rewrite, each with those of its instructions that mention a type which changes.
    pub functions: Vec<(FunctionId, Vec<InstId>)>,
    /// The globals whose type, address space or operands change.
    pub globals: Vec<GlobalId>,
    pub obstacles: Vec<Obstacle>,
}

pub(super) struct Checker<'a> {
    pub module: &'a Module,
    pub types: &'a TypeMap,
    memory: &'a MemoryPlan,
    triple: Triple<'a>,
    verdicts: HashMap<Value, Verdict>,
    attr_lists: HashMap<AttrListId, bool>,
    /// Whether some pointers move to or from an address space in which `null` is not the null pointer.
    moves_null: bool,
    /// A negative constant keeps its value as a signed number, which is wrong if something reads it as unsigned.
    negatives: Vec<Place>,
    pub has_unsigned_reader: bool,
    pub registers: RegisterUseCache,
    plan: ValuePlan,
}

pub(super) fn plan(module: &Module, types: &TypeMap, memory: &MemoryPlan) -> ValuePlan {
    let mut checker = Checker {
        module,
        types,
        memory,
        triple: Triple::new(&module.target_triple),
        verdicts: HashMap::new(),
        attr_lists: HashMap::new(),
        moves_null: false,
        negatives: Vec::new(),
        has_unsigned_reader: false,
        registers: RegisterUseCache::default(),
        plan: ValuePlan::default(),
    };
    checker.moves_null = types.old_types(module).any(|ty| checker.changes_null(ty));
    for global in module.globals() {
        checker.check_global(global);
        if let Some(function) = global.as_function() {
            checker.check_function(module.function(function));
        }
    }
    if checker.has_unsigned_reader {
        let obstacles = checker.negatives.iter().map(|&place| Obstacle { place, cause: Cause::Signedness });
        checker.plan.obstacles.extend(obstacles);
    }
    checker.plan
}

impl Checker<'_> {
    fn refuse(&mut self, place: Place, cause: Option<Cause>) {
        self.plan.obstacles.extend(cause.map(|cause| Obstacle { place, cause }));
    }

    fn changes_null(&self, ty: TypeId) -> bool {
        let is_special = |space: AddrSpace| self.triple.has_object_at_null(space.0);
        self.spaces(ty).is_some_and(|(old, new)| is_special(old) != is_special(new))
    }

    fn check_global(&mut self, global: GlobalRef<'_>) {
        let place = Place::Global(global.id());
        let is_data = global.kind() != GlobalKind::Function;
        let mut changes = is_data && self.verdict(global.id().into()).changes;
        for (_, value) in global.operands() {
            let verdict = self.verdict(value);
            changes |= verdict.changes;
            self.negatives.extend(verdict.has_negative.then_some(place));
            self.refuse(place, verdict.unfit);
        }
        let address = self.module.type_of(global.id());
        if is_data && self.types.changes(address) {
            let initializer = global.operand(GlobalOperand::Target).and_then(|value| self.module.constant(value));
            let has_value = global.kind() == GlobalKind::Variable
                && !matches!(initializer, Some(Constant::Undef | Constant::Poison));
            let is_possible =
                self.spaces(address).is_some_and(|(_, new)| !has_value || self.triple.initializes_space(new.0));
            self.refuse(place, (!is_possible).then_some(Cause::AddrSpace));
        }
        self.plan.globals.extend(changes.then_some(global.id()));
    }

    fn check_function(&mut self, function: FunctionRef<'_>) {
        let mut changed = Vec::new();
        for id in function.insts() {
            let inst = function.inst(id);
            let place = Place::Inst(function.id(), id);
            let mut changes = self.types.changes(function.result_type(id));
            let mut operands = Verdict::default();
            let callee = inst.call_site().map(|call| call.callee).filter(|callee| callee.as_global().is_some());
            inst.visit(&mut |reference| match reference {
                Reference::Value(value) if Some(value) == callee => {}
                Reference::Value(value) if value.is_constant() => operands.add(self.verdict(value)),
                Reference::Value(value) => changes |= self.types.changes(function.type_of(value)),
                Reference::Type(ty) => changes |= self.types.changes(ty),
                Reference::Attrs(list) => changes |= self.changes_attrs(list),
                _ => {}
            });
            if !changes && !operands.changes {
                continue;
            }
            changed.push(id);
            self.negatives.extend((operands.has_negative && !takes_negatives(inst)).then_some(place));
            let own = self.check_inst(Some(function), inst, function.result_type(id)).err();
            self.refuse(place, operands.unfit.or(own));
        }
        let global = function.global();
        let mut changes = !changed.is_empty()
            || self.memory.functions.contains(function.id())
            || self.types.changes(global.value_type())
            || self.changes_attrs(global.attrs);
        if !changes {
            // Only debug info is left to mention a type.
            function.for_each_operand(|value| changes |= value.is_constant() && self.verdict(value).changes);
        }
        self.plan.functions.extend(changes.then_some((function.id(), changed)));
    }

    fn changes_attrs(&mut self, list: AttrListId) -> bool {
        let (module, types) = (self.module, self.types);
        *self.attr_lists.entry(list).or_insert_with(|| {
            let mut attributes = module.attr_slots(list).flat_map(|(_, set)| module.attr_set(set).known());
            attributes.any(|attribute| matches!(*attribute, Attribute::Type(_, ty) if types.changes(ty)))
        })
    }

    fn known_verdict(&self, value: Value) -> Option<Verdict> {
        let changes = self.types.changes(self.module.type_of(value));
        if let Some(global) = value.as_global() {
            let changes = changes || self.types.changes(self.module.global(global).value_type());
            return Some(Verdict { changes, ..Verdict::default() });
        }
        match self.module.constant(value)? {
            Constant::Aggregate(_) | Constant::Expr(_) | Constant::Splat(_) | Constant::PtrAuth(_) => {
                self.verdicts.get(&value).cloned()
            }
            _ if !changes => Some(Verdict::default()),
            Constant::Int(number) => {
                let unfit = is_limit(number).then_some(Cause::Width);
                Some(Verdict { changes, has_negative: number.to_i128().is_none_or(|number| number < 0), unfit })
            }
            other => {
                let ty = self.module.type_of(value);
                let has_null = match other {
                    Constant::Null => self.changes_null(ty),
                    Constant::Zero => self.moves_null && self.types.holds_pointer(ty),
                    _ => false,
                };
                let has_negative = matches!(other, Constant::Bytes(bytes) if !bytes.is_ascii());
                Some(Verdict { changes, has_negative, unfit: has_null.then_some(Cause::AddrSpace) })
            }
        }
    }

    #[inline]
    fn verdict(&mut self, root: Value) -> Verdict {
        self.known_verdict(root).unwrap_or_else(|| self.judge(root))
    }

    /// Parts first, without recursion.
    fn judge(&mut self, root: Value) -> Verdict {
        let module = self.module;
        let mut pending = vec![root];
        while let Some(&value) = pending.last() {
            if self.verdicts.contains_key(&value) {
                pending.pop();
                continue;
            }
            let (constant, ty) = (module.constant(value).expect("it has parts"), module.type_of(value));
            let mut verdict = Verdict { changes: self.types.changes(ty), ..Verdict::default() };
            let waiting = pending.len();
            constant.for_each_operand(|part| match self.known_verdict(part) {
                Some(known) => verdict.add(known),
                None => pending.push(part),
            });
            if pending.len() > waiting {
                continue;
            }
            if let Constant::Expr(expr) = constant {
                expr.inst.visit(&mut |reference| {
                    verdict.changes |= matches!(reference, Reference::Type(ty) if self.types.changes(ty))
                });
                verdict.has_negative &= !takes_negatives(&expr.inst);
                let of_range = (expr.in_range.is_some() && verdict.changes).then_some(Cause::ByteOffset);
                let of_memory = self.memory.unfit_constants.get(&value).cloned();
                let unfit = self.check_inst(None, &expr.inst, ty).err().or(of_memory).or(of_range);
                verdict.add(Verdict { changes: unfit.is_some(), has_negative: false, unfit });
            }
            self.verdicts.insert(value, verdict);
        }
        self.verdicts[&root].clone()
    }
}

impl Verdict {
    #[inline]
    fn add(&mut self, part: Self) {
        self.changes |= part.changes;
        self.has_negative |= part.has_negative;
        self.unfit = self.unfit.take().or(part.unfit);
    }
}
