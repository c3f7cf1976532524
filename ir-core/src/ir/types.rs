//! Types, interned per module.

use std::sync::OnceLock;

use hashbrown::HashSet;

use crate::ir::{AddrSpace, Module, Symbol};
use crate::storage::intern::Interner;
use crate::traits::{Field, RemapClone};

id_type! {
    /// A type of a module. Equal types have equal ids, and the constants are the same in every module.
    pub struct TypeId;
}

/// A type. Those inside it are named by id.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Field, RemapClone)]
#[non_exhaustive]
pub enum Type {
    /// `void`
    Void,
    /// `label`
    Label,
    /// `metadata`
    Metadata,
    /// `token`
    Token,
    /// `x86_amx`
    #[inst(name = "x86_amx")]
    X86Amx,
    /// `x86_mmx`, of LLVM 19 and before.
    #[inst(name = "x86_mmx")]
    X86Mmx,
    /// `iN`
    Int(u32),
    /// A floating-point type.
    Float(FloatKind),
    /// `ptr`
    Ptr(AddrSpace),
    /// `[len x element]`
    Array {
        /// The number of elements.
        len: u64,
        /// The type of each.
        element: TypeId,
    },
    /// `<len x element>` or `<vscale x len x element>`
    Vector {
        /// The number of elements.
        len: VectorLen,
        /// The type of each.
        element: TypeId,
    },
    /// `{ ... }`: the same type wherever the fields are the same.
    Struct(StructBody),
    /// `%name`: a struct with an identity of its own, made by [`Module::declare_struct`].
    Identified {
        /// `None` for a numbered one. Clashing names are made unique on output.
        name: Option<Symbol>,
        /// `None` while it is opaque.
        body: Option<StructBody>,
    },
    /// The type of a function.
    Function(FunctionType),
    /// `target("name", ...)`
    #[inst(name = "target")]
    TargetExt(Box<TargetExtType>),
    /// `bN`, from LLVM 23 on: raw memory of that many bits, which may hold parts of pointers, and poison bit by bit.
    Byte(u32),
}

keyword_enum! {
    /// The floating-point types.
    pub enum FloatKind {
        Half = "half",
        BFloat = "bfloat",
        Float = "float",
        Double = "double",
        X86Fp80 = "x86_fp80",
        Fp128 = "fp128",
        PpcFp128 = "ppc_fp128",
    }
}

impl FloatKind {
    /// Its width.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}

/// The number of elements of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Field)]
pub enum VectorLen {
    /// Exactly this many.
    Fixed(u32),
    /// This many, times `vscale`.
    Scalable(u32),
}

impl VectorLen {
    /// The number of elements where `vscale` is 1.
    pub const fn min(self) -> u32 {
        let (Self::Fixed(len) | Self::Scalable(len)) = self;
        len
    }
}

/// The fields of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Field)]
pub struct StructBody {
    /// Their types.
    pub fields: Box<[TypeId]>,
    /// Whether they are laid out with no padding.
    pub packed: bool,
}

/// What a function takes and returns.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Field)]
pub struct FunctionType {
    /// The return type.
    pub ret: TypeId,
    /// The types of the fixed parameters.
    pub params: Box<[TypeId]>,
    /// Whether more arguments may follow.
    pub variadic: bool,
}

/// A type that only a target understands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Field)]
pub struct TargetExtType {
    /// Its name.
    pub name: Symbol,
    /// Its type parameters.
    pub types: Box<[TypeId]>,
    /// Its integer parameters.
    pub ints: Box<[u32]>,
}

macro_rules! common_types {
    ($($index:literal $name:ident = $text:literal, $ty:expr;)*) => {
        impl TypeId {
            $(#[doc = concat!("`", $text, "`")] pub const $name: Self = Self::new($index);)*
        }

        pub(super) fn common_types() -> Interner<Type> {
            let mut types = Interner::default();
            $(assert_eq!(types.intern($ty), $index);)*
            types
        }
    };
}

common_types! {
    0 VOID = "void", Type::Void;
    1 LABEL = "label", Type::Label;
    2 METADATA = "metadata", Type::Metadata;
    3 TOKEN = "token", Type::Token;
    4 PTR = "ptr", Type::Ptr(AddrSpace::DEFAULT);
    5 I1 = "i1", Type::Int(1);
    6 I8 = "i8", Type::Int(8);
    7 I16 = "i16", Type::Int(16);
    8 I32 = "i32", Type::Int(32);
    9 I64 = "i64", Type::Int(64);
    10 I128 = "i128", Type::Int(128);
    11 HALF = "half", Type::Float(FloatKind::Half);
    12 FLOAT = "float", Type::Float(FloatKind::Float);
    13 DOUBLE = "double", Type::Float(FloatKind::Double);
}

impl Type {
    /// The widest integer type, or byte type.
    pub const MAX_INT_BITS: u32 = 1 << 23;

    /// The body of a struct of either kind, unless it is opaque.
    pub fn struct_body(&self) -> Option<&StructBody> {
        match self {
            Self::Struct(body) => Some(body),
            Self::Identified { body, .. } => body.as_ref(),
            _ => None,
        }
    }

    /// The signature, if this is a function type.
    #[inline]
    pub fn as_function(&self) -> Option<&FunctionType> {
        if let Self::Function(signature) = self { Some(signature) } else { None }
    }

    /// The length, if this is a vector.
    #[inline]
    pub fn vector_len(&self) -> Option<VectorLen> {
        if let Self::Vector { len, .. } = self { Some(*len) } else { None }
    }

    /// The width of an integer, byte or floating-point type. That of any other type is the data layout's to say.
    #[inline]
    pub fn scalar_bits(&self) -> Option<u32> {
        match self {
            Self::Int(bits) | Self::Byte(bits) => Some(*bits),
            Self::Float(kind) => Some(kind.bits()),
            _ => None,
        }
    }

    /// Whether it is a struct or an array.
    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array { .. } | Self::Struct(_) | Self::Identified { .. })
    }

    /// The type of the field or element at `index` of a struct, an array or a vector.
    pub fn member(&self, index: u64) -> Option<TypeId> {
        match self {
            Self::Array { len, element } => (index < *len).then_some(*element),
            Self::Vector { len, element } => (index < len.min().into()).then_some(*element),
            _ => self.struct_body()?.fields.get(usize::try_from(index).ok()?).copied(),
        }
    }

    /// The types directly inside it.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = TypeId> + '_ {
        let (first, rest): (_, &[TypeId]) = match self {
            Self::Array { element, .. } | Self::Vector { element, .. } => (Some(*element), &[]),
            Self::Function(signature) => (Some(signature.ret), &signature.params),
            Self::TargetExt(target) => (None, &target.types),
            _ => (None, self.struct_body().map_or(&[], |body| &body.fields)),
        };
        first.into_iter().chain(rest.iter().copied())
    }
}

impl Module {
    /// The type behind an id.
    #[inline]
    pub fn ty(&self, ty: TypeId) -> &Type {
        &self.types.items()[ty.index()]
    }

    /// Every type, in the order of their ids. That includes those which nothing uses.
    pub fn types(&self) -> impl ExactSizeIterator<Item = TypeId> + use<> {
        (0..self.types.items().len()).map(TypeId::new)
    }

    /// The id of a type. Each [`Type::Identified`] is a new type.
    pub fn intern_type(&mut self, ty: Type) -> TypeId {
        self.sized_types.resize(self.types.items().len() + 1, OnceLock::new());
        if !matches!(ty, Type::Identified { .. }) {
            return TypeId::new(self.types.intern(ty));
        }
        let id = TypeId::new(self.types.push(ty));
        self.identified_structs.push(id);
        id
    }

    /// `iN`.
    ///
    /// # Panics
    /// If `bits` is 0 or over [`Type::MAX_INT_BITS`].
    #[inline]
    #[track_caller]
    pub fn int_type(&mut self, bits: u32) -> TypeId {
        match bits {
            1 => TypeId::I1,
            8 => TypeId::I8,
            16 => TypeId::I16,
            32 => TypeId::I32,
            64 => TypeId::I64,
            _ if (1..=Type::MAX_INT_BITS).contains(&bits) => self.intern_type(Type::Int(bits)),
            _ => panic!("there is no integer type of {bits} bits"),
        }
    }

    /// `ptr addrspace(N)`.
    #[inline]
    pub fn ptr_type(&mut self, addr_space: AddrSpace) -> TypeId {
        if addr_space == AddrSpace::DEFAULT { TypeId::PTR } else { self.intern_type(Type::Ptr(addr_space)) }
    }

    /// `[len x element]`.
    pub fn array_type(&mut self, len: u64, element: TypeId) -> TypeId {
        self.intern_type(Type::Array { len, element })
    }

    /// `<len x element>`.
    pub fn vector_type(&mut self, len: u32, element: TypeId) -> TypeId {
        self.intern_type(Type::Vector { len: VectorLen::Fixed(len), element })
    }

    /// `{ fields }`.
    pub fn struct_type(&mut self, fields: &[TypeId]) -> TypeId {
        self.intern_type(Type::Struct(StructBody { fields: fields.into(), packed: false }))
    }

    /// `ret (params)`.
    pub fn function_type(&mut self, ret: TypeId, params: &[TypeId]) -> TypeId {
        self.intern_type(Type::Function(FunctionType { ret, params: params.into(), variadic: false }))
    }

    /// `ret (params, ...)`.
    pub fn variadic_function_type(&mut self, ret: TypeId, params: &[TypeId]) -> TypeId {
        self.intern_type(Type::Function(FunctionType { ret, params: params.into(), variadic: true }))
    }

    /// A new opaque struct, `%name`. An empty name gives a numbered one.
    pub fn declare_struct(&mut self, name: impl AsRef<[u8]>) -> TypeId {
        let name = self.intern_name(name.as_ref());
        self.intern_type(Type::Identified { name, body: None })
    }

    /// Gives an opaque struct its fields.
    ///
    /// # Panics
    /// If `ty` is not an opaque struct.
    #[track_caller]
    pub fn define_struct(&mut self, ty: TypeId, fields: StructBody) {
        match self.types.pushed_mut(ty.index()) {
            Type::Identified { body: body @ None, .. } => *body = Some(fields),
            other => panic!("only an opaque struct can be defined, and this is {other:?}"),
        }
    }

    /// The identified structs, in the order of their definitions.
    pub fn identified_structs(&self) -> &[TypeId] {
        &self.identified_structs
    }

    /// Takes identified structs out of the module, so that they are not written. Nothing may use them.
    pub fn erase_structs(&mut self, structs: &[TypeId]) {
        let erased: hashbrown::HashSet<_> = structs.iter().collect();
        self.identified_structs.retain(|ty| !erased.contains(ty));
    }

    /// The element type of a vector, and any other type itself.
    #[inline]
    pub fn scalar_type(&self, ty: TypeId) -> TypeId {
        if let Type::Vector { element, .. } = self.ty(ty) { *element } else { ty }
    }

    /// Whether it is `token`, or a target's type that no `phi` or `select` may have either.
    pub fn is_token_like(&self, ty: TypeId) -> bool {
        match self.ty(ty) {
            Type::TargetExt(target) => {
                let name = self.symbol(target.name);
                name.starts_with(b"dx.") && name != "dx.Padding"
            }
            other => *other == Type::Token,
        }
    }

    /// Whether values of the type have a size, so that memory can hold them.
    #[inline]
    pub fn is_sized(&self, ty: TypeId) -> bool {
        self.is_known_sized(ty) || self.search_sized(ty)
    }

    #[inline]
    fn is_known_sized(&self, ty: TypeId) -> bool {
        matches!(self.ty(ty), Type::Int(_) | Type::Byte(_) | Type::Float(_) | Type::Ptr(_))
            || self.sized_types.get(ty.index()).is_some_and(|known| known.get().is_some())
    }

    /// A scalable vector can share a struct only with more of its own type.
    fn mixes_scalable(&self, body: &StructBody) -> bool {
        body.fields.iter().any(|&field| matches!(self.ty(field).vector_len(), Some(VectorLen::Scalable(_))))
            && body.fields.windows(2).any(|pair| pair[0] != pair[1])
    }

    fn search_sized(&self, root: TypeId) -> bool {
        let mut pending = vec![root];
        let mut seen = HashSet::<_>::from([root]);
        while let Some(id) = pending.pop() {
            match self.ty(id) {
                Type::Void | Type::Label | Type::Metadata | Type::Token | Type::Function(_) => return false,
                Type::Identified { body: None, .. } => return false,
                ty if ty.struct_body().is_some_and(|body| self.mixes_scalable(body)) => return false,
                ty if ty.is_aggregate() => {
                    pending.extend(ty.children().filter(|&child| !self.is_known_sized(child) && seen.insert(child)));
                }
                _ => {}
            }
        }
        seen.iter().filter_map(|ty| self.sized_types.get(ty.index())).for_each(|known| _ = known.set(()));
        true
    }
}
