//! Types and their definitions.

use super::names::{ForwardRef, Key, NamedType};
use super::recent::packed;
use super::{Parsed, Parser};
use crate::analysis::DataLayout;
use crate::format::text::spelling::ByteClass;
use crate::ir::{AddrSpace, FloatKind, FunctionType, MAX_NESTING, StructBody, TargetExtType, Type, TypeId, VectorLen};
use crate::spec::history::Feature;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Composite {
    Function,
    VariadicFunction,
    Struct,
    PackedStruct,
}

impl Parser<'_> {
    /// Reads a type. Any typed pointer is `ptr`.
    #[inline(always)]
    pub(crate) fn ty(&mut self) -> Parsed<TypeId> {
        let Some((ty, len)) = self.common_type() else { return self.any_type() };
        let start = self.at;
        self.advance_to(start + len);
        if matches!(self.peek(), b'*' | b'(') || self.looking_at("addr") {
            self.type_suffixes(start, ty)
        } else {
            Ok(ty)
        }
    }

    /// The fast path for the commonest types: the next type, and the length of its text.
    #[inline(always)]
    pub(super) fn common_type(&self) -> Option<(TypeId, usize)> {
        Some(match self.text.get(self.at..self.at + 5)? {
            [b'p', b't', b'r', b' ' | b',', _] => (TypeId::PTR, 3),
            [b'i', b'3', b'2', b' ' | b',', _] => (TypeId::I32, 3),
            [b'i', b'6', b'4', b' ' | b',', _] => (TypeId::I64, 3),
            [b'i', b'1', b'6', b' ' | b',', _] => (TypeId::I16, 3),
            [b'i', b'8', b' ' | b',', _, _] => (TypeId::I8, 2),
            [b'i', b'1', b' ' | b',', _, _] => (TypeId::I1, 2),
            b"void " => (TypeId::VOID, 4),
            _ => return None,
        })
    }

    #[inline(never)]
    fn any_type(&mut self) -> Parsed<TypeId> {
        let start = self.at;
        let ty = match self.peek() {
            b'%' => self.named_type(),
            b'[' => self.nested(Self::array_type),
            b'{' | b'<' if self.at_struct() => self.nested(Self::literal_struct),
            b'<' => self.nested(Self::vector_type),
            _ => self.word_type(),
        }?;
        self.type_suffixes(start, ty)
    }

    fn word_type(&mut self) -> Parsed<TypeId> {
        let (start, word) = (self.at, self.peek_run(ByteClass::WORD));
        let ty = match word {
            [letter @ (b'i' | b'b'), digits @ ..] if !digits.is_empty() && ByteClass::DIGIT.has_all(digits) => {
                let bits = self.short_digits(start + 1).map_or(0, |(bits, _)| bits);
                if !(1..=Type::MAX_INT_BITS.into()).contains(&bits) {
                    let kind = if *letter == b'i' { "an integer" } else { "a byte" };
                    return self.fail(format_args!("{kind} type has 1 to {} bits", Type::MAX_INT_BITS));
                }
                if *letter == b'i' {
                    self.module.int_type(bits as u32)
                } else {
                    self.module.intern_type(Type::Byte(bits as u32))
                }
            }
            b"ptr" => TypeId::PTR,
            b"void" => TypeId::VOID,
            b"float" => TypeId::FLOAT,
            b"double" => TypeId::DOUBLE,
            b"label" => TypeId::LABEL,
            b"metadata" => TypeId::METADATA,
            b"token" => TypeId::TOKEN,
            b"x86_amx" => self.module.intern_type(Type::X86Amx),
            b"x86_mmx" => self.module.intern_type(Type::X86Mmx),
            b"target" => return self.nested(Self::target_type),
            _ => match FloatKind::from_keyword(word) {
                Some(kind) => self.module.intern_type(Type::Float(kind)),
                None => return self.expected("a type"),
            },
        };
        self.advance_to(start + word.len());
        Ok(ty)
    }

    /// Reads the address spaces, stars and parameter lists after the type `ty`, which began at `start`.
    fn type_suffixes(&mut self, start: usize, mut ty: TypeId) -> Parsed<TypeId> {
        let mut is_ptr_keyword = ty == TypeId::PTR && self.byte(start) == b'p';
        if is_ptr_keyword && let Some(space) = self.addr_space()? {
            ty = self.module.ptr_type(space);
        }
        loop {
            let space = self.addr_space()?;
            if space.is_some() || self.peek() == b'*' {
                let is_unsized = matches!(self.module.ty(ty), Type::Void | Type::Label | Type::Metadata | Type::Token);
                if is_ptr_keyword || is_unsized || matches!(self.module.ty(ty), Type::X86Amx) {
                    return self.fail_at(start, "there is no pointer to this type; write `ptr`");
                }
                self.expect(b'*')?;
                self.spellings.add(Feature::TypedPointer);
                ty = self.module.ptr_type(space.unwrap_or_default());
            } else if self.peek() == b'(' {
                self.check_return_type(start, ty)?;
                ty = self.nested(|parser| parser.function_type(ty))?;
            } else {
                return Ok(ty);
            }
            is_ptr_keyword = false;
        }
    }

    /// Reads `addrspace(...)`, if it is there.
    #[inline]
    pub(crate) fn addr_space(&mut self) -> Parsed<Option<AddrSpace>> {
        if self.eat_word("addrspace") { self.in_parentheses(Self::addr_space_argument).map(Some) } else { Ok(None) }
    }

    fn addr_space_argument(&mut self) -> Parsed<AddrSpace> {
        let at = self.at;
        if self.peek() != b'"' {
            let number: u32 = self.number()?;
            if number >= 1 << 24 {
                return self.fail_at(at, "an address space has 24 bits");
            }
            return Ok(AddrSpace(number));
        }
        let name = self.string()?;
        match DataLayout::of(self.module).ok().and_then(|layout| layout.named_addr_space(name)) {
            Some(space) => Ok(space),
            None => self.fail_token(at, "is no address space that the data layout names"),
        }
    }

    pub(super) fn check_return_type(&mut self, at: usize, ty: TypeId) -> Parsed<()> {
        match self.module.ty(ty) {
            Type::Function(_) | Type::Label | Type::Metadata => self.fail_at(at, "a function cannot return this type"),
            _ => Ok(()),
        }
    }

    pub(super) fn parameter_type(&mut self) -> Parsed<TypeId> {
        let at = self.at;
        let ty = self.ty()?;
        match self.module.ty(ty) {
            Type::Void | Type::Function(_) => self.fail_at(at, "a parameter cannot have this type"),
            _ => Ok(ty),
        }
    }

    /// Reads `(parameter, parameter, ...)`. The result says whether the list is variadic.
    pub(super) fn parameter_list(&mut self, mut parameter: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<Composite> {
        let mut form = Composite::Function;
        self.expect(b'(')?;
        self.list_until(b')', |parser| {
            if !parser.eat_bytes("...") {
                return parameter(parser);
            }
            form = Composite::VariadicFunction;
            if parser.peek() == b')' { Ok(()) } else { parser.expected("`)` after `...`") }
        })?;
        Ok(form)
    }

    fn function_type(&mut self, ret: TypeId) -> Parsed<TypeId> {
        let start = self.types.len();
        self.types.push(ret);
        let form = self.parameter_list(|parser| parser.parameter_type().map(|ty| parser.types.push(ty)))?;
        Ok(self.composite(start, form))
    }

    /// Pops the member types from `start` on, and interns the type that they make. A function's return type is the
    /// first.
    pub(super) fn composite(&mut self, start: usize, form: Composite) -> TypeId {
        // The form is pushed as if it were one more member, so that it is part of the cache key.
        self.types.push(TypeId::new(form as usize));
        let members = &self.types[start..self.types.len() - 1];
        let intern = || {
            self.module.intern_type(match form {
                Composite::Struct | Composite::PackedStruct => {
                    Type::Struct(StructBody { fields: members.into(), packed: form == Composite::PackedStruct })
                }
                Composite::Function | Composite::VariadicFunction => Type::Function(FunctionType {
                    ret: members[0],
                    params: members[1..].into(),
                    variadic: form == Composite::VariadicFunction,
                }),
            })
        };
        let key = packed(&self.types[start..], 16, |ty| Some(ty.index() as u64 + 1));
        let ty = self.recent.composites.get_or(key, intern);
        self.types.truncate(start);
        ty
    }

    fn member_type(&mut self) -> Parsed<TypeId> {
        let at = self.at;
        let ty = self.ty()?;
        match self.module.ty(ty) {
            Type::Void | Type::Label | Type::Metadata | Type::Token | Type::Function(_) => {
                self.fail_at(at, "an array or a struct cannot hold this type")
            }
            _ => Ok(ty),
        }
    }

    fn array_type(&mut self) -> Parsed<TypeId> {
        self.expect(b'[')?;
        let len = self.number()?;
        self.expect_word("x")?;
        let element = self.member_type()?;
        self.expect(b']')?;
        Ok(self.module.array_type(len, element))
    }

    fn vector_type(&mut self) -> Parsed<TypeId> {
        let start = self.at;
        self.expect(b'<')?;
        let len = if self.eat_word("vscale") {
            self.expect_word("x")?;
            VectorLen::Scalable(self.number()?)
        } else {
            VectorLen::Fixed(self.number()?)
        };
        self.expect_word("x")?;
        let element = self.ty()?;
        self.expect(b'>')?;
        let is_lane = matches!(
            self.module.ty(element),
            Type::Int(_) | Type::Byte(_) | Type::Float(_) | Type::Ptr(_) | Type::TargetExt(_)
        );
        if len.min() == 0 || !is_lane {
            return self.fail_at(start, "a vector has one or more integers, floating-point numbers or pointers");
        }
        Ok(self.module.intern_type(Type::Vector { len, element }))
    }

    /// Whether `{` or `<{` comes next.
    pub(super) fn at_struct(&mut self) -> bool {
        let start = self.at;
        self.eat(b'<');
        let found = self.peek() == b'{';
        self.at = start;
        found
    }

    /// Reads the fields of a struct onto the stack, and says whether it is packed.
    fn struct_fields(&mut self) -> Parsed<bool> {
        let packed = self.eat(b'<');
        self.expect(b'{')?;
        self.list_until(b'}', |parser| parser.member_type().map(|ty| parser.types.push(ty)))?;
        if packed {
            self.expect(b'>')?;
        }
        Ok(packed)
    }

    fn literal_struct(&mut self) -> Parsed<TypeId> {
        let start = self.types.len();
        let form = if self.struct_fields()? { Composite::PackedStruct } else { Composite::Struct };
        Ok(self.composite(start, form))
    }

    fn target_type(&mut self) -> Parsed<TypeId> {
        self.expect_word("target")?;
        self.expect(b'(')?;
        let name = self.string_symbol()?;
        let mut types = Vec::new();
        let mut ints = Vec::new();
        while self.eat(b',') {
            if ints.is_empty() && !self.peek().is_ascii_digit() {
                types.push(self.ty()?);
            } else {
                ints.push(self.number()?);
            }
        }
        self.expect(b')')?;
        let target = TargetExtType { name, types: types.into(), ints: ints.into() };
        Ok(self.module.intern_type(Type::TargetExt(Box::new(target))))
    }

    fn named_type(&mut self) -> Parsed<TypeId> {
        let at = self.at;
        let key = self.sigil_key()?;
        if let Some(named) = self.names.types.get(key) {
            return Ok(named.ty);
        }
        let ty = if self.names.closed {
            self.existing_struct(key).map_or_else(|| self.fail_token(at, "is no type of the module"), Ok)?
        } else {
            self.expect_definition(at, ForwardRef::Type(key));
            self.new_struct(key)
        };
        self.names.types.set(key, NamedType { ty, defined: false });
        Ok(ty)
    }

    fn new_struct(&mut self, key: Key) -> TypeId {
        let name = key.name().filter(|&name| name != crate::ir::Symbol::EMPTY);
        self.module.intern_type(Type::Identified { name, body: None })
    }

    /// Reads `%name = type ...`.
    pub(super) fn type_definition(&mut self) -> Parsed<()> {
        let at = self.at;
        let key = self.sigil_key()?;
        self.expect(b'=')?;
        self.expect_word("type")?;
        let known = self.names.types.get(key);
        if known.is_some_and(|known| known.defined) {
            return self.fail_token(at, "is defined twice");
        }
        let opaque = self.eat_word("opaque");
        if !opaque && !self.at_struct() {
            return self.type_alias(at, key);
        }
        let ty = known.map_or_else(|| self.new_struct(key), |known| known.ty);
        self.names.types.set(key, NamedType { ty, defined: true });
        self.names.defined_structs.push(ty);
        if !opaque {
            let packed = self.nested(Self::struct_fields)?;
            self.module.define_struct(ty, StructBody { fields: self.types[..].into(), packed });
            self.types.clear();
        }
        Ok(())
    }

    /// An old form: an alias for a type that is not a struct. The printer expands each use, so the alias's size is
    /// limited.
    fn type_alias(&mut self, at: usize, key: Key) -> Parsed<()> {
        let ty = self.ty()?;
        if self.names.types.get(key).is_some() {
            return self.fail_token(at, "is used before its definition, which only a struct may be");
        }
        let (mut parts, mut next) = (vec![ty], 0);
        while let Some(part) = parts.get(next).map(|&part| self.module.ty(part)) {
            if !matches!(part, Type::Identified { .. }) {
                parts.extend(part.children());
            }
            if parts.len() > MAX_NESTING as usize {
                return self.fail_token(at, format_args!("stands for over {MAX_NESTING} types; make it a struct"));
            }
            next += 1;
        }
        self.names.types.set(key, NamedType { ty, defined: true });
        Ok(())
    }
}
