//! The code that picks a version.

use ir_core::inst::{AtomicOrdering, Atomicity, IntPredicate, Load, Store, TailKind};
use ir_core::spec::attributes::NOT_INSTRUMENTED;
use ir_core::{
    Align, AttrKind, AttrSlot, Builder, FunctionId, GlobalId, GlobalKind, GlobalOperand, InstId, Module, Position,
    TypeId, Value,
};

use super::cpuid::CpuidQueries;
use super::plan::{Dispatch, Root};
use super::{Multiversioned, Test};
use crate::abi::identity;
use crate::signature::forwarder;

/// What the selector returns if the processor supports no set. In the cache, 0 means that it has not run yet.
const DEFAULT: i32 = 1;

fn choice_of(set: usize) -> i32 {
    DEFAULT + 1 + set as i32
}

fn add_internal(module: &mut Module, stem: &[u8], ret: TypeId) -> FunctionId {
    let (name, ty) = (module.unused_name(stem), module.function_type(ret, &[]));
    let function = module.add_function(name, ty).expect("the name is unused");
    module.global_mut(function).make_internal();
    function
}

fn start(module: &mut Module, function: FunctionId) -> Builder<'_> {
    let mut function = module.edit(function);
    let entry = function.append_block("entry");
    function.into_builder(Position::End(entry))
}

/// Lets a function run before any run-time library has started, and from within the hooks of one.
fn forbid_instrumentation(builder: &mut Builder<'_>) {
    NOT_INSTRUMENTED.iter().for_each(|&kind| builder.add_attr(AttrSlot::Function, kind));
}

/// Makes a function the internal default version, and gives the dispatcher, which is empty yet.
pub(super) fn take_symbol(module: &mut Module, &Root { function, dispatch }: &Root) -> GlobalId {
    if dispatch != Dispatch::Ifunc {
        return forwarder::split_symbol(module, function, ".default", false).global();
    }
    identity::clear(module, function.into());
    let props = module.global(function).props().clone();
    let ifunc = forwarder::take_name(module, function, ".default", GlobalKind::IFunc);
    module.global_mut(function).make_internal();
    let own = module.global_mut(ifunc);
    (own.linkage, own.visibility, own.dso_local) = (props.linkage, props.visibility, props.dso_local);
    ifunc
}

/// The function that finds the best set, which all dispatchers share.
pub(super) struct Selector {
    function: FunctionId,
    /// The variable that keeps its answer, once a dispatcher needs one.
    cache: Option<GlobalId>,
}

impl Selector {
    /// `order` has the indices of the sets, with the best last.
    pub fn new(module: &mut Module, sets: &[Vec<String>], order: &[usize], mut test: Option<&mut Test<'_>>) -> Self {
        let function = add_internal(module, b"multiversion.select", TypeId::I32);
        let mut builder = start(module, function);
        builder.add_attr(AttrSlot::Function, AttrKind::NoInline);
        let mut processor = CpuidQueries::default();
        let mut best = builder.module_mut().const_int(TypeId::I32, DEFAULT);
        if test.is_none() {
            // Its caller may be code of a kernel, which has no red zone and cannot save the vector registers.
            for kind in [AttrKind::NoUnwind, AttrKind::WillReturn, AttrKind::NoImplicitFloat, AttrKind::NoRedZone] {
                builder.add_attr(AttrSlot::Function, kind);
            }
            forbid_instrumentation(&mut builder);
        }
        for &set in order {
            let is_supported = match &mut test {
                Some(test) => test(&mut builder, &sets[set]),
                None => processor.has_all(&mut builder, &sets[set]),
            };
            best = builder.select(is_supported, choice_of(set), best).into();
        }
        builder.ret(Some(best));
        Self { function, cache: None }
    }

    /// Fills a dispatcher, and gives the instructions that its attributes may not allow.
    pub fn dispatch(&mut self, module: &mut Module, root: &Root, done: &Multiversioned) -> Vec<(FunctionId, InstId)> {
        let Some(dispatcher) = module.as_function(done.dispatcher) else {
            self.write_resolver(module, done);
            return Vec::new();
        };
        let tail = if root.dispatch == Dispatch::Jump { TailKind::MustTail } else { TailKind::Tail };
        self.write_function(module, dispatcher, tail, done).map(|inst| (dispatcher, inst)).into()
    }

    fn write_resolver(&self, module: &mut Module, done: &Multiversioned) {
        let name = module.global(done.dispatcher).name().with_suffix(".resolver");
        let resolver = add_internal(module, &name, TypeId::PTR);
        module.set_global_operand(done.dispatcher, GlobalOperand::Target, Some(resolver.into()));
        let mut builder = start(module, resolver);
        forbid_instrumentation(&mut builder);
        let choice = builder.call_function(self.function, ());
        let mut address = Value::from(done.default);
        for (set, &version) in done.versions.iter().enumerate() {
            let is_chosen = builder.icmp(IntPredicate::Eq, choice, choice_of(set));
            address = builder.select(is_chosen, version, address).into();
        }
        builder.ret(Some(address));
    }

    fn write_function(
        &mut self,
        module: &mut Module,
        dispatcher: FunctionId,
        tail: TailKind,
        done: &Multiversioned,
    ) -> [InstId; 3] {
        let align = Align::new(4);
        let atomic = Some(Atomicity::new(AtomicOrdering::Monotonic));
        let cache = *self.cache.get_or_insert_with(|| {
            let name = module.unused_name("multiversion.choice");
            let unknown = module.const_zero(TypeId::I32);
            let cache = module.add_variable(name, TypeId::I32, Some(unknown)).expect("the name is unused");
            module.global_mut(cache).make_internal();
            module.global_mut(cache).align = align;
            cache
        });
        // Inlined into the dispatcher, a version would lose its features.
        done.versions.iter().for_each(|&id| module.edit(id).remove_attr(AttrSlot::Function, AttrKind::AlwaysInline));

        let mut builder = start(module, dispatcher);
        let entry = builder.block();
        let [first, pick] = ["first", "pick"].map(|name| builder.append_block(name));
        let known = builder.insert(Load::new(TypeId::I32, cache.into()).with_atomic(atomic).with_align(align));
        let is_first = builder.icmp(IntPredicate::Eq, known, 0);
        builder.br((is_first, first, pick));

        builder.position_at_end(first);
        let found = builder.call_function(self.function, ());
        if builder.attrs(AttrSlot::Function).has(AttrKind::StrictFp) {
            builder.add_call_attr(found, AttrSlot::Function, AttrKind::StrictFp);
        }
        let kept = builder.insert(Store::new(found.into(), cache.into()).with_atomic(atomic).with_align(align));
        builder.br(pick);

        let mut call = |callee| {
            let block = builder.append_block("");
            builder.position_at_end(block);
            forwarder::write_call(&mut builder, callee, Some(tail));
            block
        };
        let default = call(done.default);
        let cases: Vec<_> = done.versions.iter().enumerate().map(|(set, &id)| (choice_of(set), call(id))).collect();
        builder.position_at_end(pick);
        let choice = builder.phi(TypeId::I32, [(known, entry), (found, first)]);
        builder.switch(choice, default, cases);
        [known, found, kept]
    }
}
