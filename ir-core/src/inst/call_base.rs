//! The field that makes a user's instruction a call.

use super::{Bundle, Call, CallSite, CallSiteMut, Invoke};
use crate::ir::{AttrListId, BlockId, CallingConv, TypeId, Value};
use crate::storage::list::{List, ThinList};
use crate::traits::{Data, Field, Mapper, Shape, Successor};

/// All that a call site has. An instruction with a field of this type is a call to every query and transform.
///
/// It is written as in LLVM's `call`, and gives the instruction its result and, besides its own, its effects.
/// [`Module::direct_call`](crate::Module::direct_call) and `into` make one, and a builder method takes
/// `(function, args)` for it.
///
/// ```
/// use ir_core::prelude::*;
///
/// #[derive(Operands, OpCode, RemapClone)]
/// #[inst(name = "rt.call", effects(writes))]
/// struct RtCall {
///     call: CallBase,
///     line: u32,
/// }
///
/// let mut set = InstSet::new();
/// set.add(Opcode::of::<RtCall>())?;
/// let module = Module::parse_with("define i8 @f(i8 %x) { %y = rt.call i8 @f(i8 %x), line = 7  ret i8 %y }", &set)?;
/// let f = module.function(module.definitions()[0]);
/// assert!(f.calls().map(|(_, call)| call.called_function(&module)).eq([Some(f.id())]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CallBase {
    /// The calling convention.
    pub calling_conv: CallingConv,
    /// The signature that the call assumes.
    pub function_type: TypeId,
    /// A function, any other pointer, or inline assembly.
    pub callee: Value,
    /// The arguments.
    pub args: List<Value>,
    /// The attributes of the call, its result and its arguments.
    pub attrs: AttrListId,
    /// The operand bundles.
    pub bundles: ThinList<Bundle>,
}

impl CallBase {
    /// A call in the C convention, with no attributes.
    pub fn new(function_type: TypeId, callee: Value, args: List<Value>) -> Self {
        Call::new(function_type, callee, args).into()
    }

    /// The view that every call has.
    #[inline]
    pub fn site(&self) -> CallSite<'_> {
        call_site_of!(self)
    }

    #[inline]
    pub(crate) fn site_mut(&mut self) -> CallSiteMut<'_> {
        call_site_of!(mut self)
    }

    /// LLVM's `call` of the same.
    pub fn to_call(&self) -> Call {
        let Self { calling_conv, function_type, callee, args, attrs, bundles } = self.clone();
        Call { calling_conv, attrs, bundles, ..Call::new(function_type, callee, args) }
    }

    /// LLVM's `invoke` of the same.
    pub fn to_invoke(&self, normal: impl Into<BlockId>, unwind: impl Into<BlockId>) -> Invoke {
        let Self { calling_conv, function_type, callee, args, attrs, bundles } = self.clone();
        let (normal, unwind) = (Successor(normal.into()), Successor(unwind.into()));
        Invoke { calling_conv, function_type, callee, args, attrs, bundles, normal, unwind }
    }
}

/// The tail marker and the fast-math flags are `call`'s alone, and are left behind.
impl From<Call> for CallBase {
    fn from(Call { calling_conv, function_type, callee, args, attrs, bundles, .. }: Call) -> Self {
        Self { calling_conv, function_type, callee, args, attrs, bundles }
    }
}

/// What `derive(Field)` would write, but for the shape and the role.
macro_rules! call_field {
    ($($field:ident: $ty:ty),*) => {
        impl CallBase {
            pub(crate) const FIELDS: &[(&str, Shape)] = &[$((stringify!($field), <$ty>::SHAPE)),*];
        }

        #[diagnostic::do_not_recommend]
        impl Field for CallBase {
            const SHAPE: Shape = Shape::Call;

            fn remap<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self {
                Self { $($field: self.$field.remap(mapper)),* }
            }

            fn to_data(&self) -> Data {
                Data::Struct(vec![$(self.$field.to_data()),*])
            }

            fn from_data(data: Data) -> Option<Self> {
                let Data::Struct(fields) = data else { return None };
                let [$($field),*] = fields.try_into().ok()?;
                Some(Self { $($field: Field::from_data($field)?),* })
            }

            traverse_parts!(self => $(self.$field),*);

            fn as_call(&self) -> Option<&CallBase> {
                Some(self)
            }

            fn as_call_mut(&mut self) -> Option<&mut CallBase> {
                Some(self)
            }
        }
    };
}

call_field!(
    calling_conv: CallingConv,
    function_type: TypeId,
    callee: Value,
    args: List<Value>,
    attrs: AttrListId,
    bundles: ThinList<Bundle>
);
