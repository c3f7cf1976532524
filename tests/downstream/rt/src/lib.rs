//! The runtime of a small language with reference counts: instructions that call, return, unwind and branch.

mod generated;

pub use generated::*;
use ir_core::prelude::*;

/// Adds to the `i32` at an address.
fn bump(builder: &mut Builder<'_>, address: Value, by: i32) -> InstId {
    let old = builder.load(TypeId::I32, address);
    let new = builder.add(old, by);
    builder.store(new, address);
    new
}

/// Adds a reference to an object, which starts with its count.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "rt.retain", effects(reads, writes), expand = Self::expand)]
pub struct Retain {
    /// The object.
    #[inst(ty = pointer)]
    pub object: Value,
}

impl Retain {
    fn expand(&self, builder: &mut Builder<'_>) {
        bump(builder, self.object, 1);
    }
}

/// Drops a reference to an object, and destroys the object if that was the last.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "rt.release", effects(reads, writes), syntax = "{object} with {destructor}", expand = Self::expand)]
pub struct Release {
    /// The object.
    #[inst(ty = pointer)]
    pub object: Value,
    /// Takes the object, and does not throw.
    pub destructor: FunctionId,
}

impl Release {
    fn expand(&self, builder: &mut Builder<'_>) {
        let [destroy, done] = ["destroy", "released"].map(|name| builder.append_block(name));
        let count = bump(builder, self.object, -1);
        let is_last = builder.icmp(IntPredicate::Eq, count, 0);
        builder.br((is_last, destroy, done));
        builder.position_at_end(destroy);
        builder.call_function(self.destructor, [self.object]);
        builder.br(done);
    }
}

/// Calls a function, and counts the calls that start and those that return.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "rt.call", effects(reads, writes), syntax = "{call}, counting {counter}", glue = Self::glue)]
pub struct CountedCall {
    /// The call.
    pub call: CallBase,
    /// Gains 100 before the call, and 1 after it.
    pub counter: GlobalId,
}

impl CountedCall {
    fn glue(&self, builder: &mut Builder<'_>) -> InstId {
        bump(builder, self.counter.into(), 100);
        let result = builder.insert(self.call.to_call());
        bump(builder, self.counter.into(), 1);
        result
    }
}

/// The same, and catches what it throws.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "rt.invoke", class = terminator, effects(reads, writes), glue = Self::glue)]
#[inst(syntax = "{call} to {normal} unwind {unwind}, counting {counter}")]
pub struct CountedInvoke {
    /// The call.
    pub call: CallBase,
    /// Where to go when it throws.
    #[inst(unwind)]
    pub unwind: Successor,
    /// Where to go when it returns.
    pub normal: Successor,
    /// Gains 100 before the call, and 1 after it.
    pub counter: GlobalId,
}

impl CountedInvoke {
    fn glue(&self, builder: &mut Builder<'_>) -> InstId {
        bump(builder, self.counter.into(), 100);
        let returned = builder.append_block("returned");
        let result = builder.insert(self.call.to_invoke(returned, self.unwind));
        builder.position_at_end(returned);
        bump(builder, self.counter.into(), 1);
        builder.br(self.normal);
        result
    }
}

/// Releases the objects that a function owns, and returns.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "rt.return", class = terminator, returns(value), effects(reads, writes), glue = Self::glue)]
pub struct Return {
    /// The result.
    pub value: Value,
    /// Each object, with its destructor.
    #[inst(ty = pointer)]
    pub owned: Vec<(Value, FunctionId)>,
}

impl Return {
    fn glue(&self, builder: &mut Builder<'_>) {
        for &(object, destructor) in &self.owned {
            builder.rt_release(object, destructor);
        }
        builder.ret(self.value);
    }
}

/// Ends the program.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "rt.abort", class = terminator, no_return, effects(writes, diverges), expand = Self::expand)]
pub struct Abort;

impl Abort {
    fn expand(&self, builder: &mut Builder<'_>) {
        let module = builder.module_mut();
        let signature = module.function_type(TypeId::VOID, &[]);
        let abort = module.get_or_declare_function("abort", signature).expect("`abort` is C's");
        builder.call_function(abort, ());
        builder.unreachable();
    }
}

/// Goes one way if an index is below a length, and the other if not.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "rt.bounds", class = terminator, pure, fold = Self::fold, expand = Self::expand)]
#[inst(syntax = "{index} below {len:index}, {inside}, {outside}")]
pub struct Bounds {
    /// The index, read as unsigned.
    #[inst(ty = integer)]
    pub index: Value,
    /// The length.
    pub len: Value,
    /// Where to go if it is below.
    pub inside: Successor,
    /// Where to go if it is not.
    pub outside: Successor,
}

impl Bounds {
    fn fold(&self, module: &mut Module) -> Option<Successor> {
        let [index, len] = [self.index, self.len].map(|value| module.integer(value)?.to_u64());
        Some(if index? < len? { self.inside } else { self.outside })
    }

    fn expand(&self, builder: &mut Builder<'_>) {
        let is_inside = builder.icmp(IntPredicate::Ult, self.index, self.len);
        builder.br((is_inside, self.inside, self.outside));
    }
}

/// The sum or the signed maximum of any number of integers.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "rt.reduce", pure, result = type_of(first), syntax = "{how} {first}, {rest}", expand = Self::expand)]
pub struct Reduce {
    /// Which of the two.
    pub how: Reduction,
    /// The first operand.
    #[inst(ty = lanes(integer))]
    pub first: Value,
    /// The others.
    #[inst(ty = type_of(first))]
    pub rest: Vec<Value>,
}

/// What a [`Reduce`] computes.
#[derive(Clone, Copy, Debug, PartialEq, Field)]
pub enum Reduction {
    /// The sum, which wraps.
    Sum,
    /// The signed maximum.
    Max,
}

impl Reduce {
    fn expand(&self, builder: &mut Builder<'_>) -> Value {
        self.rest.iter().fold(self.first, |so_far, &next| match self.how {
            Reduction::Sum => builder.add(so_far, next).into(),
            Reduction::Max => {
                let is_greater = builder.icmp(IntPredicate::Sgt, next, so_far);
                builder.select(is_greater, next, so_far).into()
            }
        })
    }
}
