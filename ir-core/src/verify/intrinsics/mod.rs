//! The rules of target-independent intrinsics that their signatures cannot state.
//!
//! An immediate that is a constant expression may fold to a number as LLVM reads it, so no rule judges its value.

mod assume;
mod frame;
mod gc;
mod numeric;

use std::ops::RangeInclusive;

use super::Verifier;
use super::body::BodyContext;
use super::casts::strip_casts;
use super::reach::Entity;
use crate::analysis::DataLayout;
use crate::inst::rules::{Checked, require};
use crate::inst::{CallSite, Inst, Ret};
use crate::ir::intrinsic::Form;
use crate::ir::{
    AttrKind, AttrSlot, Attribute, Constant, FunctionRef, GlobalKind, GlobalOperand, GlobalRef, InstId, Integer,
    MdOperand, Module, Name, Type, TypeId, Value, ValueKind, VectorLen,
};
use crate::spec::calling_conv::{Convention, Spelling};
use crate::spec::intrinsics::Intrinsic::*;
use crate::spec::intrinsics::{Intrinsic, can_be_invoked, is_constrained, is_old_splice};

/// A call that has the signature of its intrinsic, so that each fixed argument can be indexed.
#[derive(Clone, Copy)]
struct IntrinsicCall<'a> {
    module: &'a Module,
    function: FunctionRef<'a>,
    id: InstId,
    site: CallSite<'a>,
}

impl<'a> IntrinsicCall<'a> {
    fn result_type(self) -> TypeId {
        self.function.result_type(self.id)
    }

    fn arg_type(self, index: usize) -> TypeId {
        self.function.type_of(self.site.args[index])
    }

    fn constant(self, index: usize) -> Option<&'a Constant> {
        self.module.constant(self.site.args[index])
    }

    fn unsigned(self, index: usize) -> Option<u64> {
        self.module.integer(self.site.args[index])?.to_u64()
    }

    fn signed(self, index: usize) -> Option<i64> {
        self.module.integer(self.site.args[index])?.to_i64()
    }

    fn metadata(self, index: usize) -> Option<&'a MdOperand> {
        self.function.body().metadata_arg(self.id, index)
    }

    fn string(self, index: usize) -> Option<Name<'a>> {
        if let MdOperand::String(text) = *self.metadata(index)? { Some(self.module.symbol(text)) } else { None }
    }

    /// An argument without its pointer casts.
    fn stripped(self, index: usize) -> Value {
        strip_casts(self.function, self.site.args[index])
    }

    fn definition_of(self, value: Value) -> Option<&'a Inst> {
        value.as_inst().map(|inst| self.function.body().inst(inst))
    }

    /// The call of this intrinsic whose result a value is.
    fn call_of(self, value: Value, intrinsic: Intrinsic) -> Option<CallSite<'a>> {
        self.definition_of(value).filter(|inst| inst.intrinsic(self.module) == Some(intrinsic))?.call_site()
    }

    fn lanes(self, ty: TypeId) -> Option<VectorLen> {
        self.module.ty(ty).vector_len()
    }

    /// A type, or the type of its lanes.
    fn lane(self, ty: TypeId) -> &'a Type {
        self.module.ty(self.module.scalar_type(ty))
    }
}

/// The arguments that must lie in a range, each with its position.
fn bounded_args(intrinsic: Intrinsic) -> &'static [(usize, RangeInclusive<i64>)] {
    match intrinsic {
        ExperimentalGcStatepoint => &[(1, 0..=i64::MAX), (3, 0..=i64::MAX), (4, 0..=3)],
        ExperimentalGetVectorLength => &[(1, 1..=i64::MAX)],
        InvariantStart => &[(0, -1..=i64::MAX)],
        IsFpclass | VpIsFpclass => &[(1, 0..=0x3ff)],
        Prefetch => &[(1, 0..=1), (2, 0..=3), (3, 0..=1)],
        _ => &[],
    }
}

impl<'m> Verifier<'m> {
    /// The call has passed its own type rules.
    pub(super) fn check_intrinsic_call(
        &mut self,
        context: &BodyContext<'_>,
        id: InstId,
        site: CallSite<'_>,
        callee: GlobalRef<'_>,
    ) -> Checked {
        let function = context.function;
        let Some(recognized) = callee.recognized() else { return Ok(()) };
        require(callee.value_type() == site.function_type, "an intrinsic must be called with its own signature")?;
        ensure!(
            recognized.form != Form::Wrong,
            "`@{}` is declared with a signature that this intrinsic does not have",
            callee.name()
        );
        match function.inst(id) {
            Inst::Call(_) => {}
            Inst::CallBr(_) => require(
                recognized.id.is_none() && site.bundles.is_empty(),
                "`callbr` can call no intrinsic but a target's, and that with no bundle",
            )?,
            inst => ensure!(
                inst.unwind_index().is_none() || recognized.form == Form::Unknown || can_be_invoked(&callee.name()),
                "`@{}` is an intrinsic that cannot be invoked",
                callee.name()
            ),
        }
        let call = IntrinsicCall { module: self.module, function, id, site };
        check_immediates(call, callee)?;
        match (recognized.id, recognized.form) {
            (Some(intrinsic), Form::Current) => self.check_own_rules(context, call, intrinsic),
            // LLVM turns this argument into an `align` attribute as it reads.
            (Some(intrinsic @ (MaskedGather | MaskedLoad | MaskedScatter | MaskedStore)), Form::WithExtra(extra)) => {
                let may_be_zero = matches!(intrinsic, MaskedGather | MaskedScatter);
                let align = call.unsigned(extra.position.into());
                let fits = align.is_some_and(|align| align.is_power_of_two() || align == 0 && may_be_zero);
                require(fits, "the alignment must be a literal power of two")
            }
            (_, Form::Unknown) if is_old_splice(&callee.name()) && site.args.len() == 3 => {
                numeric::check_splice(call, call.signed(2))
            }
            _ => Ok(()),
        }
    }

    fn check_own_rules(&mut self, context: &BodyContext<'_>, call: IntrinsicCall<'_>, intrinsic: Intrinsic) -> Checked {
        for (index, range) in bounded_args(intrinsic) {
            let fits = call.signed(*index).is_none_or(|number| range.contains(&number));
            ensure!(fits, "argument {index} is out of range for `{intrinsic}`");
        }
        match intrinsic {
            DbgAssign | DbgDeclare | DbgLabel | DbgValue if self.debug.is_kept => {
                self.check_debug_call(call.function, call.id, intrinsic)
            }
            Assume => assume::check(call),
            ExperimentalNoaliasScopeDecl => match call.metadata(0) {
                Some(&MdOperand::Node(list)) if call.module.node(list).fields().len() == 1 => {
                    self.check_scope_list(call.module.node(list))
                }
                _ => require(false, "it must declare a list of one scope"),
            },

            LifetimeStart | LifetimeEnd => frame::check_lifetime(call),
            Stackprotector => {
                require(frame::alloca_of(call, call.site.args[1]).is_some(), "its slot must be an `alloca`")
            }
            VaStart => require(call.function.signature().variadic, "`llvm.va_start` needs a variadic function"),
            Localescape => frame::check_escape(call),
            Localrecover => self.check_recover(call),
            CallPreallocatedSetup => frame::check_preallocated_setup(call),
            CallPreallocatedArg | CallPreallocatedTeardown => frame::check_preallocated_use(call, intrinsic),

            Gcroot | Gcread | Gcwrite | ExperimentalGcStatepoint | ExperimentalGcResult | ExperimentalGcRelocate => {
                gc::check(context, call, intrinsic)
            }
            ExperimentalGcGetPointerBase => {
                require(call.result_type() == call.arg_type(0), "the result must have the type of the operand")
            }
            ExperimentalGuard => {
                require(call.site.bundle(call.module, "deopt").is_some(), "it needs a \"deopt\" bundle")
            }
            ExperimentalDeoptimize => check_deoptimize(call),
            ExperimentalPatchpoint => require(
                Convention::of(call.site.calling_conv.0).spelling != Spelling::Keyword("anyregcc")
                    || !call.module.ty(call.result_type()).is_aggregate(),
                "with `anyregcc`, the result cannot be an aggregate",
            ),

            EhExceptioncode | EhExceptionpointer => require(
                matches!(call.definition_of(call.site.args[0]), Some(Inst::CatchPad(_))),
                "its operand must be a `catchpad`",
            ),
            CallbrLandingpad => check_callbr_landingpad(context, call),
            CoroId => self.check_coroutine_parts(call),
            InitTrampoline => {
                require(call.module.as_function(call.stripped(1)).is_some(), "a trampoline must lead to a function")
            }
            RelocNone => require(call.string(0).is_some(), "its operand must be a metadata string"),
            PreserveArrayAccessIndex | PreserveStructAccessIndex => require(
                call.module.attrs(call.site.attrs, AttrSlot::Param(0)).has(AttrKind::ElementType),
                "its base needs `elementtype`",
            ),
            ThreadlocalAddress => {
                let variable = call.stripped(0).as_global().map(|id| call.module.global(id));
                require(
                    variable.is_some_and(|variable| variable.thread_local.is_some()) || !self.applies_current_rules(),
                    "its operand must be a `thread_local` global",
                )
            }

            MemcpyElementUnorderedAtomic | MemmoveElementUnorderedAtomic => check_atomic_elements(call, 2),
            MemsetElementUnorderedAtomic => check_atomic_elements(call, 1),
            ExperimentalMemsetPattern => {
                let limits = self.limits(call.arg_type(1));
                let is_storable = !(limits.is_not_global && limits.is_not_local);
                require(is_storable && call.module.is_sized(call.arg_type(1)), "the pattern must have a size")
            }
            Ptrmask | ThreadPointer | GetDynamicAreaOffset => {
                self.layout().map_or(Ok(()), |layout| check_against_layout(call, intrinsic, layout))
            }
            _ if is_constrained(intrinsic.name().as_bytes()) => numeric::check_constrained(call, intrinsic),
            _ => numeric::check(call, intrinsic),
        }
    }

    /// The last operand of `llvm.coro.id` lists the functions that the coroutine was split into.
    fn check_coroutine_parts(&mut self, call: IntrinsicCall<'_>) -> Checked {
        let module = self.module;
        let parts = call.stripped(3);
        if module.constant(parts) == Some(&Constant::Null) {
            return Ok(());
        }
        let is_fixed = |table: &GlobalRef<'_>| {
            table.kind() == GlobalKind::Variable
                && table.constant
                && !table.externally_initialized
                && !table.linkage.is_interposable()
        };
        let table = parts.as_global().map(|id| module.global(id)).filter(is_fixed);
        let fits = table.and_then(|table| table.operand(GlobalOperand::Target)).is_some_and(|list| {
            list.kind() == ValueKind::Constant
                && (!self.reach_now(Entity::Constant(list))
                    || matches!(module.constant(list), Some(Constant::Aggregate(_))))
        });
        require(fits, "its last operand must be `null`, or a constant variable that holds a struct or an array")
    }
}

fn check_immediates(call: IntrinsicCall<'_>, callee: GlobalRef<'_>) -> Checked {
    let module = call.module;
    for (index, &arg) in call.site.args.iter().enumerate() {
        let declared = module.attrs(callee.effective_attrs(), AttrSlot::Param(index));
        if !declared.has(AttrKind::ImmArg) {
            continue;
        }
        match module.constant(arg) {
            Some(Constant::Int(number)) => {
                if let Some(&Attribute::Range(lower, upper)) = declared.get(AttrKind::Range) {
                    ensure!(is_in_range(module, number, [lower, upper]), "argument {index} is outside its `range`");
                }
            }
            Some(Constant::Float(_) | Constant::Byte(_)) => {}
            Some(Constant::Expr(_)) if !arg.names_global() => {}
            _ => ensure!(false, "argument {index} is `immarg`, so it must be a literal number"),
        }
    }
    Ok(())
}

fn is_in_range(module: &Module, number: &Integer, ends: [Value; 2]) -> bool {
    let [lower, upper] = ends.map(|end| module.integer(end).and_then(Integer::to_i128));
    let (Some(number), Some(lower), Some(upper)) = (number.to_i128(), lower, upper) else { return true };
    if lower <= upper { (lower..upper).contains(&number) } else { !(upper..lower).contains(&number) }
}

fn check_deoptimize(call: IntrinsicCall<'_>) -> Checked {
    let function = call.function;
    require(call.site.bundle(call.module, "deopt").is_some(), "it needs a \"deopt\" bundle")?;
    let ret = function.next_inst(call.id).and_then(|next| function.get::<Ret>(next));
    require(
        call.result_type() == function.signature().ret
            && ret.is_some_and(|ret| ret.value.is_none_or(|it| it == call.id)),
        "`llvm.experimental.deoptimize` must be followed by a `ret` of its result",
    )
}

fn check_callbr_landingpad(context: &BodyContext<'_>, call: IntrinsicCall<'_>) -> Checked {
    let function = call.function;
    let block = function.block_of(call.id);
    let Some(Inst::CallBr(branch)) = call.definition_of(call.site.args[0]) else {
        return require(false, "its operand must be a `callbr`");
    };
    require(
        branch.indirect.iter().any(|target| target.0 == block)
            && context.unique_predecessor(block).is_some()
            && function.prev_inst(call.id).is_none(),
        "it must start an indirect destination of its `callbr`, which has no other predecessor",
    )
}

/// The first `pointers` arguments are addresses, and the fourth is the size of an element.
fn check_atomic_elements(call: IntrinsicCall<'_>, pointers: usize) -> Checked {
    let Some(size) = call.unsigned(3) else { return Ok(()) };
    require(size.is_power_of_two(), "the size of an element must be a power of two")?;
    for index in 0..pointers {
        let align = call.module.attrs(call.site.attrs, AttrSlot::Param(index)).align();
        ensure!(
            align.is_some_and(|align| align.bytes() >= size),
            "argument {index} needs an `align` of at least {size}"
        );
    }
    Ok(())
}

fn check_against_layout(call: IntrinsicCall<'_>, intrinsic: Intrinsic, layout: &DataLayout) -> Checked {
    let result = call.result_type();
    match (intrinsic, call.lane(result)) {
        (Ptrmask, &Type::Ptr(space)) => require(
            call.lanes(result) == call.lanes(call.arg_type(1))
                && *call.lane(call.arg_type(1)) == Type::Int(layout.index_bits(space)),
            "the mask needs a lane for each pointer, as wide as the pointer's index",
        ),
        (Ptrmask, _) => require(false, "only pointers can be masked"),
        (ThreadPointer, lane) => require(
            *lane == Type::Ptr(layout.global_addr_space()),
            "the result must be in the address space of globals",
        ),
        _ => require(
            *call.module.ty(result) == Type::Int(layout.pointer_bits(layout.alloca_addr_space())),
            "the result must be an integer as wide as a pointer to the stack",
        ),
    }
}
