//! What any `Inst` can be asked.

use std::any::Any;

use super::Effects;
use crate::inst::Inst;
use crate::ir::{BlockId, FunctionRef, Module, Value};
use crate::traits::{Data, Field, OpCode, Operands, Role, Shape, TypeError};

/// A field of an instruction, for code that does not know its struct.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstField {
    /// Its name; in a tuple struct, its number.
    pub name: &'static str,
    /// What it can hold, which has the names of its variants and parts.
    pub shape: Shape,
    /// What it holds.
    pub data: Data,
}

impl InstField {
    /// Whether it can hold no operand and no block, so that `operands` and `successors` show nothing of it.
    pub fn is_data(&self) -> bool {
        ![Role::Value, Role::Successor, Role::Incoming].into_iter().any(|role| self.shape.may_hold(role))
    }

    /// The name of its variant, if it is an enum.
    pub fn variant(&self) -> Option<&'static str> {
        match (self.shape, &self.data) {
            (Shape::Enum(variants), Data::Variant(index, _)) => variants.get(*index).map(|(name, _)| *name),
            _ => None,
        }
    }
}

impl<T: OpCode> From<T> for Inst {
    #[inline]
    fn from(inst: T) -> Self {
        inst.wrap()
    }
}

impl Inst {
    /// Its struct, if it is a `T`: a built-in one or a user's.
    #[inline]
    pub fn get<T: OpCode>(&self) -> Option<&T> {
        T::peek(self)
    }

    /// Like [`get`](Self::get), for changing.
    #[inline]
    pub fn get_mut<T: OpCode>(&mut self) -> Option<&mut T> {
        (self.erased_mut() as &mut dyn Any).downcast_mut()
    }

    /// Every field, in order: the operands, and the data that they leave out, such as a predicate or an alignment.
    ///
    /// To tell whether two instructions compute the same, compare their [`ValueKey`](crate::analysis::ValueKey)s.
    ///
    /// ```
    /// use ir_core::prelude::*;
    ///
    /// let module = Module::parse("define i1 @f(i8 %x) { %y = icmp ult i8 %x, 3  ret i1 %y }")?;
    /// let function = module.function(module.definitions()[0]);
    /// let test = function.inst(function.insts().next().unwrap());
    ///
    /// let data = test.fields().filter(|field| field.is_data()).map(|field| (field.name, field.variant()));
    /// assert!(data.eq([("samesign", None), ("predicate", Some("ult"))]));
    /// assert_eq!(test.field("predicate"), Some(IntPredicate::Ult));
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    pub fn fields(&self) -> impl Iterator<Item = InstField> + use<> {
        let fields = self.opcode().info().fields.iter().zip(self.erased().data_erased());
        fields.map(|(&(name, shape), data)| InstField { name, shape, data })
    }

    /// A copy of the field with this name, if there is one and it has the shape of a `T`.
    pub fn field<T: Field>(&self, name: &str) -> Option<T> {
        T::from_data(self.fields().find(|field| field.name == name && field.shape == T::SHAPE)?.data)
    }

    /// What it returns, if it [is a return](Self::is_return) that has a value.
    #[inline]
    pub fn returned_value(&self) -> Option<Value> {
        self.erased().returned_erased()
    }

    /// A copy that returns something else. `None` if it is no return, or its struct has no way to say this.
    #[must_use]
    pub fn with_returned_value(&self, value: Option<Value>) -> Option<Self> {
        let mut copy = self.clone();
        copy.erased_mut().set_returned_erased(value).then_some(copy)
    }

    /// The block that it goes to on an exception, by the field that is marked `unwind`.
    #[doc(alias = "getUnwindDest")]
    #[inline]
    pub fn unwind_successor(&self) -> Option<BlockId> {
        self.unwind_index().and_then(|index| self.successors().nth(index))
    }

    /// The blocks that it may go to with no exception, once per edge.
    #[doc(alias = "getNormalDest")]
    pub fn normal_successors(&self) -> impl Iterator<Item = BlockId> + Clone {
        let unwind = self.unwind_index();
        self.successors().enumerate().filter(move |&(index, _)| Some(index) != unwind).map(|(_, block)| block)
    }

    /// The effects that its annotation declares, which leave out those of the function that it calls.
    pub fn own_effects(&self, module: &Module) -> Effects {
        self.erased().own_effects_erased(module)
    }

    /// See [`OpCode::effects`].
    #[inline]
    pub fn effects(&self, module: &Module) -> Effects {
        self.erased().effects_erased(module)
    }

    /// See [`OpCode::check`].
    ///
    /// # Errors
    /// The first rule that its operands and fields break.
    pub fn check(&self, function: FunctionRef<'_>) -> Result<(), TypeError> {
        self.erased().check_erased(function)
    }

    /// Clears every poison flag.
    pub fn clear_flags(&mut self) {
        self.erased_mut().clear_flags_erased();
    }

    /// Keeps only the poison flags that `other` has too; none, if it is another instruction.
    pub fn intersect_flags(&mut self, other: &Inst) {
        self.erased_mut().intersect_flags_erased(other);
    }
}
