//! Making constants out of Rust values, with their types worked out or checked.

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float, FloatConvert};

use crate::ir::{BlockId, Constant, FloatKind, FunctionId, Module, Type, TypeId, Value, VectorLen};
use crate::traits::IntoField;

/// The bits of the nearest number of this kind.
pub(crate) fn float_bits(kind: FloatKind, value: f64) -> u128 {
    let bits = value.to_bits().into();
    if kind == FloatKind::Double {
        return bits;
    }
    // A pair of doubles has its larger one in the low bits.
    with_format!(kind, F => F::to_bits(Double::from_bits(bits).convert(&mut false).value), else bits)
}

/// A constant that is made when a builder's method takes it. It does not borrow the module, so it can be written as an
/// argument. An integer needs none of this: write `1`, `1i64` or `(ty, 1)`.
///
/// ```
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse("define void @f(ptr %p, half %x) { ret void }")?;
/// let mut builder = module.cursor(module.definitions()[0]);
/// let (p, x) = (builder.params()[0], builder.params()[1]);
///
/// builder.fmul(x, Const::float(builder.type_of(x), 2.0));
/// builder.store(Const::c_string("done"), p);
/// builder.store(Const::with(|module| module.const_struct((1, 2i64))), p);
/// assert!(module.to_string().contains("store { i32, i64 } { i32 1, i64 2 }, ptr %p"));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
pub struct Const<'a>(Box<dyn FnOnce(&mut Module) -> Value + 'a>);

impl<'a> Const<'a> {
    /// What a closure makes.
    pub fn with<V: Into<Value>>(make: impl FnOnce(&mut Module) -> V + 'a) -> Self {
        Self(Box::new(|module| make(module).into()))
    }

    /// See [`Module::const_zero`].
    #[doc(alias = "getNullValue")]
    pub fn zero(ty: TypeId) -> Self {
        Self::with(move |module| module.const_zero(ty))
    }

    /// See [`Module::const_poison`].
    pub fn poison(ty: TypeId) -> Self {
        Self::with(move |module| module.const_poison(ty))
    }

    /// See [`Module::const_float`].
    pub fn float(ty: TypeId, value: f64) -> Self {
        Self::with(move |module| module.const_float(ty, value))
    }

    /// The address of a new string: see [`Module::add_c_string`].
    #[doc(alias = "CreateGlobalString")]
    pub fn c_string(text: impl AsRef<[u8]> + 'a) -> Self {
        Self::with(move |module| module.add_c_string(text))
    }
}

impl IntoField<Value> for Const<'_> {
    fn into_field(self, module: &mut Module) -> Value {
        self.0(module)
    }
}

impl IntoField<Option<Value>> for Const<'_> {
    fn into_field(self, module: &mut Module) -> Option<Value> {
        Some(self.0(module))
    }
}

impl std::fmt::Debug for Const<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Const").finish_non_exhaustive()
    }
}

impl Module {
    /// `undef`.
    pub fn const_undef(&mut self, ty: TypeId) -> Value {
        self.intern_constant(ty, Constant::Undef)
    }

    /// `value`, rounded to the nearest of a floating-point type; in every lane, for a vector of those.
    ///
    /// # Panics
    /// If `ty` is neither.
    #[track_caller]
    pub fn const_float(&mut self, ty: TypeId, value: f64) -> Value {
        let scalar = self.scalar_type(ty);
        let Type::Float(kind) = *self.ty(scalar) else { panic!("{:?} is not a floating-point type", self.ty(ty)) };
        let lane = self.intern_constant(scalar, Constant::Float(float_bits(kind, value)));
        if scalar == ty { lane } else { self.intern_constant(ty, Constant::Splat(lane)) }
    }

    /// A struct, an array or a vector of type `ty`. The members are whatever [`IntoField`] takes for a list.
    ///
    /// # Panics
    /// If they are not constants of the number and the types that `ty` has.
    #[track_caller]
    pub fn const_aggregate(&mut self, ty: TypeId, members: impl IntoField<Vec<Value>>) -> Value {
        let members = members.into_field(self);
        let (count, lane) = match self.ty(ty) {
            Type::Array { len, .. } => (*len, None),
            Type::Vector { len: VectorLen::Fixed(len), element } => ((*len).into(), Some(*element)),
            other => match other.struct_body() {
                Some(body) => (body.fields.len() as u64, None),
                None => panic!("{other:?} has no members to list"),
            },
        };
        assert!(members.len() as u64 == count, "the type has {count} members, and {} are given", members.len());
        for (index, &member) in (0..).zip(&members) {
            assert!(
                lane.or(self.ty(ty).member(index)) == Some(self.type_of(member)),
                "member {index} has the wrong type"
            );
        }
        self.intern_constant(ty, if members.is_empty() { Constant::Zero } else { Constant::Aggregate(members.into()) })
    }

    /// An array of these elements. It panics as [`const_aggregate`](Self::const_aggregate) does.
    #[track_caller]
    pub fn const_array(&mut self, element: TypeId, elements: impl IntoField<Vec<Value>>) -> Value {
        let elements = elements.into_field(self);
        let ty = self.array_type(elements.len() as u64, element);
        self.const_aggregate(ty, elements)
    }

    /// `{ fields }`, of the struct type that they make.
    ///
    /// # Panics
    /// If one is not constant.
    #[track_caller]
    pub fn const_struct(&mut self, fields: impl IntoField<Vec<Value>>) -> Value {
        let fields = fields.into_field(self);
        let types: Vec<TypeId> = fields.iter().map(|&field| self.type_of(field)).collect();
        let ty = self.struct_type(&types);
        self.const_aggregate(ty, fields)
    }

    /// `blockaddress(@function, %block)`.
    ///
    /// # Panics
    /// If the function has no such block, or it is the entry.
    #[track_caller]
    pub fn const_block_address(&mut self, function: FunctionId, block: BlockId) -> Value {
        let body = self.function(function);
        assert!(body.has_block(block), "{block:?} was erased, or belongs to another function");
        assert!(block != body.entry(), "the address of an entry block cannot be taken");
        self.intern_constant(self.type_of(function), Constant::BlockAddress { function, block })
    }
}
