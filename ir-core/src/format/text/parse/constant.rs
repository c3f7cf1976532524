//! Constants.

use super::lex::unescape;
use super::names::{ForwardRef, Key};
use super::{Parsed, Parser};
use crate::format::text::spelling::{ByteClass, has_constant_form};
use crate::inst::{Class, Opcode};
use crate::ir::{
    ConstExpr, Constant, FunctionId, FunctionRef, GlobalId, InRange, InlineAsm, Type, TypeId, Value, VectorLen,
};
use crate::traits::{Data, ResultType, Shape, TypeError};
use crate::transform::fold::fold_integer_literals;

impl Parser<'_> {
    pub(crate) fn typed_constant(&mut self) -> Parsed<Value> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    /// Reads a constant or a global, of type `ty`.
    pub(crate) fn constant(&mut self, ty: TypeId) -> Parsed<Value> {
        match (self.peek(), self.module.ty(ty)) {
            (b'0'..=b'9' | b'-', &Type::Int(bits)) => self.integer_constant(ty, bits),
            (b'@', _) => self.global_use(ty).map(Value::from),
            _ => self.other_constant(ty),
        }
    }

    #[inline(never)]
    fn other_constant(&mut self, ty: TypeId) -> Parsed<Value> {
        let word = self.peek_run(ByteClass::WORD);
        let constant = match (word, self.module.ty(ty)) {
            (_, Type::Void | Type::Label | Type::Metadata | Type::Function(_)) => return self.expected_value(ty),
            (b"true" | b"false", Type::Int(1)) => {
                self.advance_to(self.at + word.len());
                return Ok(self.small_constant(ty, 1, (word == b"true").into()));
            }
            (b"null", Type::Ptr(_)) => Constant::Null,
            (b"none", Type::Token) => Constant::None,
            (b"undef", _) => Constant::Undef,
            (b"poison", _) => Constant::Poison,
            (b"zeroinitializer", _) => Constant::Zero,
            (_, &Type::Int(bits)) if self.at_hex_integer() => return self.integer_constant(ty, bits),
            _ => return self.compound_constant(ty),
        };
        self.advance_to(self.at + word.len());
        Ok(self.module.intern_constant(ty, constant))
    }

    fn compound_constant(&mut self, ty: TypeId) -> Parsed<Value> {
        let constant = match (self.peek(), self.module.ty(ty)) {
            (b'0'..=b'9' | b'-' | b'+', &Type::Float(kind)) => self.float_bits(kind).map(Constant::Float),
            (b'f', &Type::Float(kind)) if self.looking_at("f0x") => self.float_bits(kind).map(Constant::Float),
            (next, &Type::Byte(bits)) if matches!(next, b'0'..=b'9' | b'-') || self.at_hex_integer() => {
                self.integer(bits).map(Constant::Byte)
            }
            (b'[' | b'{' | b'<', _) => self.nested(|parser| parser.aggregate(ty)),
            (b'c', _) if self.peek_run(ByteClass::WORD) == b"c" => self.byte_array(ty),
            (_, &Type::Vector { element, .. }) if self.looking_at("splat") => {
                self.nested(|parser| parser.splat(element))
            }
            (_, Type::Ptr(_)) => return self.pointer_constant(ty),
            _ => return self.expression_of_type(ty),
        }?;
        Ok(self.module.intern_constant(ty, constant))
    }

    fn pointer_constant(&mut self, ty: TypeId) -> Parsed<Value> {
        let constant = if self.eat_word("blockaddress") {
            self.in_parentheses(|parser| parser.block_address(ty))?
        } else if self.eat_word("no_cfi") {
            Constant::NoCfi(self.global_use(ty)?)
        } else if self.eat_word("dso_local_equivalent") {
            Constant::DsoLocalEquivalent(self.global_use(ty)?)
        } else if self.eat_word("ptrauth") {
            self.nested(|parser| parser.ptrauth(ty))?
        } else {
            return self.expression_of_type(ty);
        };
        Ok(self.module.intern_constant(ty, constant))
    }

    #[cold]
    pub(super) fn expected_value<T>(&mut self, ty: TypeId) -> Parsed<T> {
        let what = if self.peek() == b'%' { "constant" } else { "value" };
        let ty = self.type_in_message(ty);
        self.expected(format_args!("a {what} of type {ty}"))
    }

    #[cold]
    pub(super) fn wrong_type<T>(&mut self, at: usize, found: TypeId, wanted: TypeId) -> Parsed<T> {
        let [found, wanted] = [found, wanted].map(|ty| self.type_in_message(ty));
        self.fail_token(at, format_args!("has type {found}, but here it must have type {wanted}"))
    }

    pub(super) fn type_in_message(&self, ty: TypeId) -> String {
        format!("`{:.200}`", self.module.display_type(ty))
    }

    /// Reads a constant with its type, which must be `wanted` if that is known.
    fn member(&mut self, wanted: Option<TypeId>) -> Parsed<Value> {
        let at = self.at;
        let ty = self.ty()?;
        match wanted {
            Some(wanted) if wanted != ty => self.wrong_member(at, wanted),
            _ => self.constant(ty),
        }
    }

    #[cold]
    fn wrong_member(&mut self, at: usize, wanted: TypeId) -> Parsed<Value> {
        let wanted = self.type_in_message(wanted);
        self.fail_at(at, format_args!("this member must have type {wanted}"))
    }

    fn aggregate(&mut self, ty: TypeId) -> Parsed<Constant> {
        let at = self.at;
        let start = self.values.len();
        let is_struct = self.at_struct();
        let packed = is_struct && self.peek() == b'<';
        let (close, len) = match (self.peek(), self.module.ty(ty)) {
            (b'[', Type::Array { len, .. }) => (b']', Some(*len)),
            (b'<', Type::Vector { len: VectorLen::Fixed(len), .. }) if !is_struct => (b'>', Some((*len).into())),
            // The struct is a forward reference, so the verifier checks the members.
            (_, Type::Identified { body: None, .. }) if is_struct => (b'}', None),
            (_, other) => match other.struct_body() {
                Some(body) if is_struct && body.packed == packed => (b'}', Some(body.fields.len() as u64)),
                _ => return self.expected_value(ty),
            },
        };
        // Skips the opening bracket, or both of `<{`.
        for _ in 0..=usize::from(packed) {
            self.advance_to(self.at + 1);
        }
        self.list_until(close, |parser| {
            let wanted = parser.module.ty(ty).member((parser.values.len() - start) as u64);
            parser.member(wanted).map(|member| parser.values.push(member))
        })?;
        if packed {
            self.expect(b'>')?;
        }
        self.check_len(at, len, self.values.len() - start)?;
        let members = self.values[start..].into();
        self.values.truncate(start);
        Ok(Constant::Aggregate(members))
    }

    fn check_len(&mut self, at: usize, wanted: Option<u64>, found: usize) -> Parsed<()> {
        match wanted {
            Some(wanted) if wanted != found as u64 => {
                self.fail_at(at, format_args!("this constant has {found} members, and its type {wanted}"))
            }
            _ => Ok(()),
        }
    }

    fn byte_array(&mut self, ty: TypeId) -> Parsed<Constant> {
        let len = match *self.module.ty(ty) {
            Type::Array { len, element } if matches!(self.module.ty(element), Type::Int(8) | Type::Byte(8)) => len,
            _ => return self.expected_value(ty),
        };
        let at = self.at;
        self.advance_to(at + 1);
        let bytes = unescape(self.raw_string()?);
        self.check_len(at, Some(len), bytes.len())?;
        Ok(Constant::Bytes(bytes.into()))
    }

    fn splat(&mut self, element: TypeId) -> Parsed<Constant> {
        self.expect_word("splat")?;
        self.in_parentheses(|parser| parser.member(Some(element))).map(Constant::Splat)
    }

    fn ptrauth(&mut self, ty: TypeId) -> Parsed<Constant> {
        let at = self.at;
        let mut types = [Some(ty), Some(TypeId::I32), Some(TypeId::I64)].into_iter();
        let operands: Vec<Value> = self.list(b"()", |parser| parser.member(types.next().flatten()))?;
        match operands.len() {
            2..=5 => Ok(Constant::PtrAuth(operands.into())),
            _ => self.fail_at(at, "`ptrauth` takes a pointer, a key, and up to three more operands"),
        }
    }

    fn block_address(&mut self, ty: TypeId) -> Parsed<Constant> {
        let function = FunctionId(self.global_use(ty)?);
        self.expect(b',')?;
        Ok(Constant::BlockAddress { function, block: self.addressed_block(function)? })
    }

    /// Reads what follows `asm`.
    pub(super) fn inline_asm(&mut self, ty: TypeId) -> Parsed<Value> {
        let flags = self.flags();
        let template = self.string()?.into();
        self.expect(b',')?;
        let asm = InlineAsm { flags, template, constraints: self.string()?.into() };
        Ok(self.module.intern_constant(ty, Constant::InlineAsm(Box::new(asm))))
    }

    /// Reads the name of a global, whose address has type `ty`.
    pub(super) fn global_use(&mut self, ty: TypeId) -> Parsed<GlobalId> {
        if self.peek() != b'@' {
            return self.expected("the name of a global");
        }
        let at = self.at;
        let key = self.sigil_key()?;
        let global = match self.names.globals.get(key) {
            Some(global) => global,
            None => self.first_global_use(at, key, ty)?,
        };
        let found = self.module.type_of(global);
        if found == ty { Ok(global) } else { self.wrong_type(at, found, ty) }
    }

    fn first_global_use(&mut self, at: usize, key: Key, ty: TypeId) -> Parsed<GlobalId> {
        if self.names.closed {
            return self.existing_global(key).map_or_else(|| self.fail_token(at, "is no global of the module"), Ok);
        }
        // A global is always a pointer. If `ty` is not, the caller reports the mismatch.
        let pointer = if let Type::Ptr(_) = self.module.ty(ty) { ty } else { TypeId::PTR };
        let global = self.module.reserve_global(key.name(), pointer);
        self.names.globals.set(key, global);
        self.expect_definition(at, ForwardRef::Global(global));
        Ok(global)
    }

    fn expression_of_type(&mut self, ty: TypeId) -> Parsed<Value> {
        let at = self.at;
        let opcode = self.keyword(|word| Opcode::from_mnemonic(word).filter(|&opcode| has_constant_form(opcode)));
        let Some(opcode) = opcode else { return self.expected_value(ty) };
        let value = self.expression(at, opcode)?;
        let found = self.module.type_of(value);
        if found == ty { Ok(value) } else { self.wrong_type(at, found, ty) }
    }

    /// Reads a constant expression whose mnemonic was at `at`: the keywords, then the other fields in parentheses.
    pub(super) fn expression(&mut self, at: usize, opcode: Opcode) -> Parsed<Value> {
        let (mut fields, mut in_range) = (Vec::with_capacity(4), None);
        let shapes = opcode.info().fields;
        for (name, shape) in shapes.iter().take_while(|(_, shape)| shape.is_keywords()) {
            fields.push(self.format_data(name, shape)?);
        }
        if opcode == Opcode::GetElementPtr && self.eat_word("inrange") {
            let range = self.byte_range()?;
            in_range = Some(InRange::Bytes(range.start, range.end));
        }
        self.nested(|parser| {
            parser.expect(b'(')?;
            for (index, (_, shape)) in shapes[fields.len()..].iter().enumerate() {
                fields.push(parser.expression_field(opcode, index, shape, &mut in_range)?);
            }
            parser.expect(b')')
        })?;
        self.intern_expression(at, opcode, fields, in_range)
    }

    fn expression_field(
        &mut self,
        opcode: Opcode,
        index: usize,
        shape: &Shape,
        in_range: &mut Option<InRange>,
    ) -> Parsed<Data> {
        match shape {
            Shape::List(item) => return self.expression_indices(item, in_range),
            _ if index == 0 => {}
            _ if opcode.class() == Class::Cast => self.expect_word("to")?,
            _ => self.expect(b',')?,
        }
        if let Shape::Type = shape { self.ty().map(Data::Type) } else { self.typed_constant().map(Data::Value) }
    }

    fn expression_indices(&mut self, shape: &Shape, in_range: &mut Option<InRange>) -> Parsed<Data> {
        let mut indices = Vec::new();
        while self.eat(b',') {
            if let Shape::Value = shape {
                if in_range.is_none() && self.eat_word("inrange") {
                    *in_range = Some(InRange::Index(indices.len() as u32));
                }
                indices.push(Data::Value(self.typed_constant()?));
            } else {
                indices.push(Data::Int(self.number::<u32>()?.into()));
            }
        }
        Ok(Data::List(indices))
    }

    fn intern_expression(
        &mut self,
        at: usize,
        opcode: Opcode,
        fields: Vec<Data>,
        in_range: Option<InRange>,
    ) -> Parsed<Value> {
        let inst = (opcode.info().from_data)(fields).expect("each field was read by its shape");
        let ty = self.intern_result_type(at, inst.opcode(), inst.result_type(self.function_so_far()))?;
        // LLVM folds as it reads, so such an expression may stand wherever a literal must.
        let folded = fold_integer_literals(self.module, &inst, ty);
        Ok(folded
            .unwrap_or_else(|| self.module.intern_constant(ty, Constant::Expr(Box::new(ConstExpr { inst, in_range })))))
    }

    #[inline]
    pub(super) fn intern_result_type(
        &mut self,
        at: usize,
        opcode: Opcode,
        ty: Result<ResultType, TypeError>,
    ) -> Parsed<TypeId> {
        match ty {
            Ok(ty) => Ok(ty.intern(self.module)),
            Err(error) => self.fail_at(at, format_args!("in this `{}`, {error}", opcode.mnemonic())),
        }
    }

    #[inline]
    pub(super) fn function_so_far(&self) -> FunctionRef<'_> {
        FunctionRef { module: self.module, body: &self.body, id: self.function }
    }
}
