//! The description of one new signature, with its hooks.

use ir_core::{
    AttrSetId, Builder, FunctionId, FunctionMut, FunctionRef, InstId, IntoValue, Module, ParamId, SideTable, TypeId,
    Value,
};

use crate::abi::params::ParamMap;

pub(super) type ArgumentHook<'h> = Box<dyn FnMut(&mut Builder<'_>, &RebuiltCall) -> Value + 'h>;
type EntryHook<'h> = Box<dyn FnOnce(&mut Builder<'_>) -> Option<(ParamId, Value)> + 'h>;
type ReturnHook<'h> = Box<dyn FnMut(&mut Builder<'_>, Option<Value>) -> Option<Value> + 'h>;
type ResultHook<'h> = Box<dyn FnMut(&mut Builder<'_>, &RebuiltCall, Option<Value>) -> Option<Value> + 'h>;

/// A new signature for one function, and the hooks that convert between it and the old one. Nothing shows in
/// the module until a [`Rewriter`](super::Rewriter) applies it.
///
/// Each hook gets a [`Builder`] at the right position and debug location, and runs only once the change is
/// accepted. The rewrite panics if one gives a value of the wrong type, or calls a function of the same
/// [`Plan`](super::Plan) with its old signature. After any panic in a hook, every global, body and node is as it was.
///
/// ```
/// use ir_clone::signature::{Change, Rewriter};
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse(
///     "define internal i32 @f(i32 %x) {
///        ret i32 %x
///      }",
/// )?;
/// let f = module.find_function("f").unwrap();
/// // Return through memory that each caller provides.
/// let mut change = Change::new(module.function(f));
/// let out = change.add(&mut module, "out", TypeId::PTR, |caller, _| caller.alloca(TypeId::I32));
/// change.convert_result(
///     TypeId::VOID,
///     move |body, result| {
///         body.store(result.unwrap(), out);
///         None
///     },
///     move |caller, call, _| Some(caller.load(TypeId::I32, call.arg(out)).into()),
/// );
/// Rewriter::new(&module).apply(&mut module, change)?;
/// assert!(module.to_string().contains("define internal void @f(i32 %x, ptr %out)"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Change<'h> {
    pub(super) function: FunctionId,
    pub(super) old_type: TypeId,
    pub(super) old_params: Vec<ParamId>,
    pub(super) params: Vec<Param<'h>>,
    /// The old parameters that an entry hook gives a value for.
    pub(super) replaced: Vec<ParamId>,
    pub(super) entry: Vec<EntryHook<'h>>,
    pub(super) result: Option<ResultConversion<'h>>,
}

/// A parameter of the new signature.
pub(super) struct Param<'h> {
    pub id: ParamId,
    /// Its position in the old signature, if it is kept or retyped.
    pub origin: Option<usize>,
    /// `None` for a parameter that is kept.
    pub fresh: Option<NewParam<'h>>,
}

pub(super) struct NewParam<'h> {
    pub attrs: AttrSetId,
    pub argument: ArgumentHook<'h>,
}

pub(super) struct ResultConversion<'h> {
    pub ty: TypeId,
    pub at_return: ReturnHook<'h>,
    pub after_call: ResultHook<'h>,
}

impl Param<'_> {
    /// Its old position, if it is unchanged.
    pub fn kept_from(&self) -> Option<usize> {
        self.origin.filter(|_| self.fresh.is_none())
    }
}

/// The call that a hook writes code for.
#[derive(Clone, Debug)]
pub struct RebuiltCall {
    pub(super) inst: InstId,
    pub(super) callee: FunctionId,
    pub(super) in_forwarder: bool,
    /// The arguments, by the callee's parameter, old or new.
    pub(super) args: SideTable<ParamId, Value>,
}

impl RebuiltCall {
    /// The `call` or `invoke`, in the function that the hook's builder is in. It keeps this id.
    pub fn inst(&self) -> InstId {
        self.inst
    }

    /// The function whose signature changes.
    pub fn callee(&self) -> FunctionId {
        self.callee
    }

    /// Whether this is the forwarder's call, which stands for all callers of the old signature.
    pub fn in_forwarder(&self) -> bool {
        self.in_forwarder
    }

    /// What the call passes for a parameter of the old signature, or for a new one whose hook has run.
    ///
    /// # Panics
    /// For any other parameter.
    #[track_caller]
    pub fn arg(&self, param: ParamId) -> Value {
        *self.args.get(param).expect("the call passes nothing for this parameter")
    }
}

impl<'h> Change<'h> {
    /// An empty change. A change that has only
    /// [entry hooks](Self::at_entry), makes no forwarder and is accepted for any definition that is not `naked`.
    pub fn new(function: FunctionRef<'_>) -> Self {
        let kept = |(position, &id)| Param { id, origin: Some(position), fresh: None };
        Self {
            function: function.id(),
            old_type: function.global().value_type(),
            old_params: function.params().to_vec(),
            params: function.params().iter().enumerate().map(kept).collect(),
            replaced: Vec::new(),
            entry: Vec::new(),
            result: None,
        }
    }

    /// The parameters of the new signature, in order.
    pub fn params(&self) -> impl Iterator<Item = ParamId> + Clone {
        self.params.iter().map(|param| param.id)
    }

    /// Adds a parameter after the others, and so before any variadic arguments. `argument` runs before each
    /// call, and gives what it passes. The module is for making the id, which other hooks can then use.
    pub fn add<V: IntoValue>(
        &mut self,
        module: &mut Module,
        name: impl AsRef<[u8]>,
        ty: TypeId,
        argument: impl FnMut(&mut Builder<'_>, &RebuiltCall) -> V + 'h,
    ) -> ParamId {
        let id = new_named_param(&mut module.edit(self.function), name.as_ref(), ty);
        self.adopt(id, argument);
        id
    }

    /// Like [`add`](Self::add), for a parameter that the body has already.
    pub(super) fn adopt<V: IntoValue>(
        &mut self,
        id: ParamId,
        mut argument: impl FnMut(&mut Builder<'_>, &RebuiltCall) -> V + 'h,
    ) {
        let argument: ArgumentHook<'h> =
            Box::new(move |caller, call| argument(caller, call).into_field(caller.module_mut()));
        self.params.push(Param { id, origin: None, fresh: Some(NewParam { attrs: AttrSetId::EMPTY, argument }) });
    }

    /// Removes a parameter. The change is refused if an instruction uses it.
    ///
    /// # Panics
    /// If it is not an old parameter that is still in the new signature.
    #[track_caller]
    pub fn remove(&mut self, param: ParamId) {
        self.params.remove(self.position_of_kept(param));
    }

    /// Removes a parameter. `value` runs at entry, and gives what the body uses instead.
    ///
    /// # Panics
    /// As [`remove`](Self::remove) does.
    #[track_caller]
    pub fn replace<V: IntoValue>(&mut self, param: ParamId, value: impl FnOnce(&mut Builder<'_>) -> V + 'h) {
        self.remove(param);
        self.replaced.push(param);
        self.entry.push(Box::new(move |body| Some((param, value(body).into_field(body.module_mut())))));
    }

    /// Replaces a parameter with one of another type and with no attributes. `argument` runs before each
    /// call, and gives what it passes. `restore` runs at entry, and makes the old value from the new parameter.
    ///
    /// # Panics
    /// As [`remove`](Self::remove) does.
    #[track_caller]
    pub fn retype<A: IntoValue, V: IntoValue>(
        &mut self,
        module: &mut Module,
        param: ParamId,
        ty: TypeId,
        argument: impl FnMut(&mut Builder<'_>, &RebuiltCall) -> A + 'h,
        restore: impl FnOnce(&mut Builder<'_>, ParamId) -> V + 'h,
    ) -> ParamId {
        let position = self.position_of_kept(param);
        let origin = self.params[position].origin;
        let name = module.function(self.function).name_of(param);
        let name = if name.is_empty() { Vec::new() } else { name.with_suffix(".value") };
        let id = self.add(module, name, ty, argument);
        self.replace(param, move |body| restore(body, id));
        let added = self.params.pop().expect("it was added above");
        self.params.insert(position, Param { origin, ..added });
        id
    }

    /// Gives a new parameter attributes, on the function and on each call.
    ///
    /// # Panics
    /// If it is not from [`add`](Self::add) or [`retype`](Self::retype).
    #[track_caller]
    pub fn set_attrs(&mut self, param: ParamId, attrs: AttrSetId) {
        let position = self.position_of(param);
        self.params[position].fresh.as_mut().expect("a parameter that is kept keeps its attributes").attrs = attrs;
    }

    /// Puts these parameters first, in this order. The others follow in the order that they had.
    ///
    /// # Panics
    /// If one is not in the new signature, or is listed twice.
    #[track_caller]
    pub fn reorder(&mut self, first: &[ParamId]) {
        for (target, &param) in first.iter().enumerate() {
            let position = self.position_of(param);
            assert!(position >= target, "{param:?} is listed twice");
            self.params[target..=position].rotate_right(1);
        }
    }

    /// Runs `code` at entry. Entry hooks run in the order in which they were given, with one builder.
    ///
    /// A hook may split the block and branch: the `alloca`s of fixed size stay in the entry block. It must leave
    /// the builder on the way to the old code.
    pub fn at_entry(&mut self, code: impl FnOnce(&mut Builder<'_>) + 'h) {
        self.entry.push(Box::new(|body| {
            code(body);
            None
        }));
    }

    /// Makes the function return `ty`, which may be its old type. `at_return` runs before each `ret`, and makes
    /// the new result from the old. `after_call` runs where each call returns, and makes the old from the new.
    /// `None` stands for `void`.
    ///
    /// Neither runs at a `musttail` call, so the functions of a chain must all convert in the same way.
    pub fn convert_result(
        &mut self,
        ty: TypeId,
        at_return: impl FnMut(&mut Builder<'_>, Option<Value>) -> Option<Value> + 'h,
        after_call: impl FnMut(&mut Builder<'_>, &RebuiltCall, Option<Value>) -> Option<Value> + 'h,
    ) {
        self.result = Some(ResultConversion { ty, at_return: Box::new(at_return), after_call: Box::new(after_call) });
    }

    #[track_caller]
    fn position_of(&self, param: ParamId) -> usize {
        self.params().position(|id| id == param).expect("the parameter is not in the new signature")
    }

    #[track_caller]
    fn position_of_kept(&self, param: ParamId) -> usize {
        let position = self.position_of(param);
        assert!(self.params[position].fresh.is_none(), "{param:?} is not a parameter of the old signature");
        position
    }

    /// Whether it only adds code, so that every use of the function can stay as it is.
    pub(super) fn keeps_signature(&self) -> bool {
        self.result.is_none() && self.params().eq(self.old_params.iter().copied())
    }

    pub(super) fn param_map(&self) -> ParamMap {
        let mut positions = vec![None; self.old_params.len()];
        for (new, param) in self.params.iter().enumerate() {
            if let Some(old) = param.kept_from() {
                positions[old] = Some(new);
            }
        }
        ParamMap { positions, count: self.params.len(), same_result: self.result.is_none() }
    }

    /// The types of the new and retyped parameters, and of a converted result that is not `void`.
    pub(super) fn new_types(&self, function: FunctionRef<'_>) -> impl Iterator<Item = TypeId> {
        let params = self.params.iter().filter(|param| param.fresh.is_some());
        let result = self.result.as_ref().map(|result| result.ty).filter(|&ty| ty != TypeId::VOID);
        params.map(move |param| function.param_type(param.id)).chain(result)
    }

    /// The new return type, asked before the change is made.
    pub(super) fn return_type(&self, module: &Module) -> TypeId {
        self.result.as_ref().map_or(module.function(self.function).signature().ret, |result| result.ty)
    }
}

/// Makes a parameter that the body can use, and that is not in the signature yet.
pub(super) fn new_named_param(function: &mut FunctionMut<'_>, name: &[u8], ty: TypeId) -> ParamId {
    let param = function.new_param(ty);
    function.set_name(param, name);
    param
}

impl std::fmt::Debug for Change<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let params: Vec<_> = self.params().collect();
        let mut fields = formatter.debug_struct("Change");
        fields.field("function", &self.function).field("params", &params).finish_non_exhaustive()
    }
}
