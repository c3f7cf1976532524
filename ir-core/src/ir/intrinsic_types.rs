//! From the overloaded types of an intrinsic to its signature and name, and back.

use smallvec::SmallVec;

use crate::ir::{AddrSpace, FloatKind, FunctionType, Module, TargetExtType, Type, TypeId, VectorLen};
use crate::spec::intrinsics::{Class, Pattern, Signature};

/// The overloaded types of an intrinsic, in the order of its name.
pub(crate) type Overloads = SmallVec<[TypeId; 4]>;

impl Module {
    /// The overloaded types with which a signature is this function type.
    pub(crate) fn overloads_of(&mut self, signature: &Signature, ty: TypeId) -> Option<Overloads> {
        let function = self.ty(ty).as_function()?;
        let mut overloads = Overloads::new();
        let params = signature.params.iter().zip(function.params.iter().copied());
        for (pattern, ty) in std::iter::once((&signature.ret, function.ret)).chain(params) {
            self.gather_overloads(pattern, ty, &mut overloads);
        }
        (self.intrinsic_type(signature, &overloads)? == ty).then_some(overloads)
    }

    fn gather_overloads(&self, pattern: &Pattern, ty: TypeId, overloads: &mut Overloads) {
        match pattern {
            Pattern::Overloaded { .. } => overloads.push(ty),
            Pattern::Struct(fields) => {
                let types = self.ty(ty).struct_body().map_or(&[][..], |body| &body.fields);
                fields.iter().zip(types).for_each(|(field, &ty)| self.gather_overloads(field, ty, overloads));
            }
            Pattern::Vector { element, .. } | Pattern::Lanes { element, .. } => {
                self.gather_overloads(element, self.scalar_type(ty), overloads);
            }
            _ => {}
        }
    }

    /// The function type for these overloaded types, if they are as many as it has and each suits it.
    pub(crate) fn intrinsic_type(&mut self, signature: &Signature, overloads: &[TypeId]) -> Option<TypeId> {
        let mut builder = SignatureBuilder { module: self, overloads, used: 0 };
        let ret = builder.fill(&signature.ret)?;
        let params = signature.params.iter().map(|param| builder.fill(param)).collect::<Option<_>>()?;
        let function = Type::Function(FunctionType { ret, params, variadic: signature.variadic });
        (builder.used == overloads.len()).then(|| self.intern_type(function))
    }

    /// Appends a type as the name of an overloaded intrinsic spells it.
    pub(crate) fn mangle(&self, ty: TypeId, name: &mut Vec<u8>) {
        enum Piece {
            Type(TypeId),
            Text(String),
        }
        let mut pending = vec![Piece::Type(ty)];
        while let Some(piece) = pending.pop() {
            let ty = match piece {
                Piece::Type(ty) => self.ty(ty),
                Piece::Text(text) => {
                    name.extend(text.bytes());
                    continue;
                }
            };
            let (start, separator, end) = match ty {
                Type::Void => ("isVoid".into(), "", String::new()),
                Type::Label => ("label".into(), "", String::new()),
                Type::Metadata => ("Metadata".into(), "", String::new()),
                Type::Token => ("token".into(), "", String::new()),
                Type::X86Amx => ("x86amx".into(), "", String::new()),
                Type::X86Mmx => ("x86mmx".into(), "", String::new()),
                Type::Int(bits) => (format!("i{bits}"), "", String::new()),
                Type::Byte(bits) => (format!("b{bits}"), "", String::new()),
                Type::Float(FloatKind::BFloat) => ("bf16".into(), "", String::new()),
                Type::Float(FloatKind::PpcFp128) => ("ppcf128".into(), "", String::new()),
                Type::Float(kind) => (format!("f{}", kind.bits()), "", String::new()),
                Type::Ptr(space) => (format!("p{}", space.0), "", String::new()),
                Type::Array { len, .. } => (format!("a{len}"), "", String::new()),
                Type::Vector { len: VectorLen::Fixed(len), .. } => (format!("v{len}"), "", String::new()),
                Type::Vector { len: VectorLen::Scalable(len), .. } => (format!("nxv{len}"), "", String::new()),
                Type::Struct(_) => ("sl_".into(), "", "s".into()),
                Type::Function(function) => ("f_".into(), "", if function.variadic { "varargf" } else { "f" }.into()),
                Type::TargetExt(target) => {
                    let ints: String = target.ints.iter().map(|number| format!("_{number}")).collect();
                    (format!("t{}", self.symbol(target.name)), "_", ints + "t")
                }
                Type::Identified { name: own, .. } => {
                    name.extend([b"s_", &*self.name_or_empty(*own), b"s"].concat());
                    continue;
                }
            };
            name.extend(start.bytes());
            pending.push(Piece::Text(end));
            let children: Vec<TypeId> = ty.children().collect();
            pending.extend(
                children.into_iter().rev().flat_map(|child| [Piece::Type(child), Piece::Text(separator.into())]),
            );
        }
    }
}

struct SignatureBuilder<'m> {
    module: &'m mut Module,
    overloads: &'m [TypeId],
    used: usize,
}

impl SignatureBuilder<'_> {
    fn fill(&mut self, pattern: &Pattern) -> Option<TypeId> {
        Some(match *pattern {
            Pattern::Named(name) => self.named(name),
            Pattern::Int(bits) => self.module.intern_type(Type::Int(bits)),
            Pattern::Ptr(space) => self.module.ptr_type(AddrSpace(space)),
            Pattern::Vector { len, is_scalable, ref element } => {
                let element = self.fill(element)?;
                self.shaped(Some(if is_scalable { VectorLen::Scalable(len) } else { VectorLen::Fixed(len) }), element)
            }
            Pattern::Struct(ref fields) => {
                let fields: Vec<_> = fields.iter().map(|field| self.fill(field)).collect::<Option<_>>()?;
                self.module.struct_type(&fields)
            }
            Pattern::Overloaded { of, class } => {
                self.used += 1;
                self.is_in(of, class)?.then_some(self.overloads[of])?
            }
            Pattern::Same { of } => *self.overloads.get(of)?,
            Pattern::Lanes { of, ref element } => {
                let element = self.fill(element)?;
                self.shaped(self.parts(of)?.0, element)
            }
            Pattern::Element { of } => self.parts(of).filter(|(len, _)| len.is_some())?.1,
            Pattern::Extended { of } => self.resized(of, Some, |bits| bits.checked_mul(2))?,
            Pattern::Truncated { of } => self.resized(of, Some, |bits| exact_part(bits, 2))?,
            Pattern::Subdivided { of, parts } => {
                self.resized(of, |len| len.checked_mul(parts), |bits| exact_part(bits, parts))?
            }
            Pattern::Part { of, parts } => self.resized(of, |len| exact_part(len, parts), Some)?,
            Pattern::Bits { of } => {
                let (len, lane) = self.parts(of)?;
                let lane = self.module.intern_type(Type::Int(self.bits(lane)?));
                self.shaped(len, lane)
            }
        })
    }

    fn named(&mut self, name: &str) -> TypeId {
        let ty = match name {
            "void" => Type::Void,
            "token" => Type::Token,
            "metadata" => Type::Metadata,
            "x86_amx" => Type::X86Amx,
            _ if let Some(kind) = FloatKind::from_keyword(name) => Type::Float(kind),
            _ => {
                let name = self.module.intern_symbol(name);
                Type::TargetExt(Box::new(TargetExtType { name, types: [].into(), ints: [].into() }))
            }
        };
        self.module.intern_type(ty)
    }

    /// The length of an overloaded type if it is a vector, and its element or itself.
    fn parts(&self, of: usize) -> Option<(Option<VectorLen>, TypeId)> {
        let ty = *self.overloads.get(of)?;
        Some((self.module.ty(ty).vector_len(), self.module.scalar_type(ty)))
    }

    fn is_in(&self, of: usize, class: Class) -> Option<bool> {
        let (len, lane) = self.parts(of)?;
        let lane = self.module.ty(lane);
        Some(match class {
            Class::Any => true,
            Class::Ints => matches!(lane, Type::Int(_)),
            Class::Floats => matches!(lane, Type::Float(_)),
            Class::Vector => len.is_some(),
            Class::Ptr => len.is_none() && matches!(lane, Type::Ptr(_)),
            Class::PtrsLike(other) => len.is_some() && len == self.parts(other)?.0 && matches!(lane, Type::Ptr(_)),
        })
    }

    fn shaped(&mut self, len: Option<VectorLen>, element: TypeId) -> TypeId {
        len.map_or(element, |len| self.module.intern_type(Type::Vector { len, element }))
    }

    fn bits(&self, lane: TypeId) -> Option<u32> {
        match *self.module.ty(lane) {
            Type::Int(bits) => Some(bits),
            Type::Float(kind) => Some(kind.bits()),
            _ => None,
        }
    }

    /// An overloaded type with another length, or another width of element.
    fn resized(
        &mut self,
        of: usize,
        len: impl Fn(u32) -> Option<u32>,
        bits: impl Fn(u32) -> Option<u32>,
    ) -> Option<TypeId> {
        let (old_len, mut lane) = self.parts(of)?;
        if bits(64) != Some(64) {
            let bits = bits(self.bits(lane)?)?;
            let of_width =
                [FloatKind::Half, FloatKind::Float, FloatKind::Double].into_iter().find(|kind| kind.bits() == bits);
            let is_float = matches!(self.module.ty(lane), Type::Float(_));
            lane = self.module.intern_type(if is_float { Type::Float(of_width?) } else { Type::Int(bits) });
        }
        let len = match old_len {
            Some(VectorLen::Fixed(old)) => Some(VectorLen::Fixed(len(old)?)),
            Some(VectorLen::Scalable(old)) => Some(VectorLen::Scalable(len(old)?)),
            None if len(1) == Some(1) => None,
            None => return None,
        };
        Some(self.shaped(len, lane))
    }
}

fn exact_part(whole: u32, parts: u32) -> Option<u32> {
    whole.is_multiple_of(parts).then_some(whole / parts)
}
