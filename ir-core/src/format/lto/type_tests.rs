//! The type tests of a function, and the virtual calls that they guard. The linker resolves only the tests that a
//! summary lists, and treats any other as false.

use hashbrown::HashSet;

use super::Refusal;
use super::identity::Guid;
use crate::analysis::{Cfg, DataLayout, DomTree, UseDominance};
use crate::inst::Inst;
use crate::ir::{Constant, FunctionRef, InstId, MdOperand, Value};
use crate::spec::intrinsics::{Intrinsic, IntrinsicInfo};
use crate::storage::intern::Interner;
use crate::traits::Operands;

#[derive(Default)]
pub struct TypeUses {
    /// The types whose test result is used other than by `llvm.assume`.
    pub tests: Interner<Guid>,
    /// The virtual calls that `llvm.assume` of a type test guards.
    pub assumed: VirtualCalls,
    /// The calls through the result of `llvm.type.checked.load`.
    pub checked: VirtualCalls,
}

#[derive(Default)]
pub struct VirtualCalls {
    pub plain: Interner<VirtualFunction>,
    /// Those whose arguments after `this` are all constant integers, which the linker may evaluate.
    pub constant: Interner<(VirtualFunction, Vec<u64>)>,
}

/// A virtual function: a type identifier, and an offset into each vtable of that type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VirtualFunction {
    pub ty: Guid,
    pub offset: u64,
}

/// For an instruction that tests a type: the index of the argument with the type identifier, and that argument.
pub(super) fn tested_type<'m>(function: FunctionRef<'m>, id: InstId) -> Option<(usize, &'m MdOperand)> {
    let position = IntrinsicInfo::type_id_argument(function.inst(id).intrinsic(function.module())?)?;
    Some((position, function.body().metadata_arg(id, position)?))
}

impl TypeUses {
    pub(super) fn of(function: FunctionRef<'_>, layout: Option<&DataLayout>) -> Result<Self, Refusal> {
        let module = function.module();
        // An identifier that is not a string is local to this module, and needs no summary.
        let named_test = |inst| match tested_type(function, inst)? {
            (_, &MdOperand::String(name)) => Some((inst, Guid::of_name(&module.symbol(name)))),
            _ => None,
        };
        let tests: Vec<_> = function.insts().filter_map(named_test).collect();
        let mut uses = Self::default();
        if tests.is_empty() {
            return Ok(uses);
        }
        let layout = layout.ok_or(Refusal("the module has type tests, and its data layout is not known"))?;
        let cfg = Cfg::new(function.body());
        let tree = DomTree::new(&cfg);
        let dominance = UseDominance::new(function.body(), &cfg, &tree);
        for (inst, ty) in tests {
            let test = TypeTestCall { function, layout, dominance: &dominance, inst, ty };
            let is_needed = match function.inst(inst).intrinsic(module) {
                Some(Intrinsic::TypeTest | Intrinsic::PublicTypeTest) => test.add_assumed_calls(&mut uses.assumed),
                _ => test.add_checked_calls(&mut uses.checked),
            };
            if is_needed {
                uses.tests.intern(ty);
            }
        }
        Ok(uses)
    }
}

/// One call of an intrinsic that tests a type.
struct TypeTestCall<'t> {
    function: FunctionRef<'t>,
    layout: &'t DataLayout,
    dominance: &'t UseDominance<'t>,
    inst: InstId,
    ty: Guid,
}

impl TypeTestCall<'_> {
    fn arg(&self, position: usize) -> Value {
        self.function.inst(self.inst).call_site().expect("a test is a call").args[position]
    }

    /// Adds the calls that an assumed test guards. Returns whether the test has a user other than `llvm.assume`.
    fn add_assumed_calls(&self, calls: &mut VirtualCalls) -> bool {
        let is_assume = |user| self.function.inst(user).intrinsic(self.function.module()) == Some(Intrinsic::Assume);
        if self.function.users(self.inst).any(is_assume) {
            for (loaded, offset) in self.loads_from(without_casts(self.function, self.arg(0))) {
                self.add_calls(loaded, offset, calls);
            }
        }
        !self.function.users(self.inst).all(is_assume)
    }

    /// Adds the calls through a checked load. Returns whether the test is needed even if they are all devirtualised.
    fn add_checked_calls(&self, calls: &mut VirtualCalls) -> bool {
        let Some(offset) = self.function.module().integer(self.arg(1)).and_then(|offset| offset.to_u64()) else {
            return true;
        };
        let mut has_other_use = false;
        for user in self.function.users(self.inst) {
            match self.function.inst(user) {
                Inst::ExtractValue(part) if part.indices[..] == [0] => {
                    has_other_use |= self.add_calls(user, offset, calls);
                }
                Inst::ExtractValue(part) if part.indices[..] == [1] => {}
                _ => has_other_use = true,
            }
        }
        has_other_use
    }

    /// The instructions that load from a vtable at a constant offset.
    fn loads_from(&self, vtable: Value) -> Vec<(InstId, u64)> {
        let module = self.function.module();
        let mut loads = Vec::new();
        let mut pending = vec![(vtable, 0u64)];
        // Unreachable code may use its own result.
        let mut seen = HashSet::new();
        while let Some((address, offset)) = pending.pop() {
            for user in self.function.users(address).filter(|&user| seen.insert(user)) {
                match self.function.inst(user) {
                    Inst::BitCast(_) => pending.push((user.into(), offset)),
                    Inst::Load(_) => loads.push((user, offset)),
                    Inst::GetElementPtr(step) if step.base == address => {
                        let added = step.constant_offset(module, self.layout);
                        pending.extend(added.map(|added| (user.into(), offset.wrapping_add_signed(added))));
                    }
                    call if call.intrinsic(module) == Some(Intrinsic::LoadRelative) => {
                        let added = call.call_site().and_then(|call| module.integer(*call.args.get(1)?)?.to_i64());
                        loads.extend(added.map(|added| (user, offset.wrapping_add_signed(added))));
                    }
                    _ => {}
                }
            }
        }
        loads
    }

    /// Adds the calls through a loaded pointer that the test dominates. Returns whether it dominates another use too.
    fn add_calls(&self, loaded: InstId, offset: u64, calls: &mut VirtualCalls) -> bool {
        let module = self.function.module();
        let callee = VirtualFunction { ty: self.ty, offset };
        let mut has_other_use = false;
        let mut pending = vec![loaded];
        while let Some(pointer) = pending.pop() {
            for user in self.function.users(pointer).filter(|&user| self.dominance.dominates(self.inst, user)) {
                let inst = self.function.inst(user);
                if let Some(call) = inst.call_site() {
                    let constant = |&arg: &Value| module.integer(arg).filter(|it| it.bits() <= 64)?.to_u64();
                    match call.args.iter().skip(1).map(constant).collect() {
                        Some(args) => calls.constant.intern((callee, args)),
                        None => calls.plain.intern(callee),
                    };
                } else if let Inst::BitCast(_) = inst {
                    pending.push(user);
                } else {
                    has_other_use = true;
                }
            }
        }
        has_other_use
    }
}

/// Strips casts and all-zero `getelementptr`s from a pointer, like LLVM's `stripPointerCasts`.
pub(super) fn without_casts(function: FunctionRef<'_>, pointer: Value) -> Value {
    // Unreachable code may cast its own result.
    const MAX_STEPS: usize = 256;
    let module = function.module();
    let is_zero = |&index: &Value| module.integer(index).is_some_and(|index| index.is_zero());
    let operand = |&value: &Value| {
        let inst = match module.constant(value) {
            Some(Constant::Expr(expr)) => &expr.inst,
            _ => function.body().inst(value.as_inst()?),
        };
        match inst {
            Inst::BitCast(_) | Inst::AddrSpaceCast(_) => inst.operand(0),
            Inst::GetElementPtr(address) if address.indices.iter().all(is_zero) => Some(address.base),
            _ => None,
        }
    };
    std::iter::successors(Some(pointer), operand).take(MAX_STEPS).last().unwrap_or(pointer)
}
