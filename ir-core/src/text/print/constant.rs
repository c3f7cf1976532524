//! Constants.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::Double;

use super::Printer;
use super::cache::Text;
use crate::{Class, ConstExpr, Constant, Data, FloatKind, InRange, Integer, Type, TypeId, Value};

impl<'m> Printer<'m> {
    /// The type and contents of a constant, if it is this module's.
    #[inline]
    pub(super) fn find_constant(&self, value: Value) -> Option<&'m (TypeId, Constant)> {
        self.module.constants.items().get(value.index()).filter(|_| value.kind() == crate::ValueKind::Constant)
    }

    #[inline]
    pub(super) fn constant(&mut self, value: Value) {
        self.cached(Text::Constant, value.index(), move |printer| match printer.find_constant(value) {
            Some((ty, constant)) => printer.spell_constant(*ty, constant),
            None => printer.put("<unknown>"),
        });
    }

    #[inline]
    pub(super) fn integer(&mut self, integer: &Integer) {
        match integer.to_i64() {
            Some(number) => self.number(number),
            None => self.display(integer),
        }
    }

    fn spell_constant(&mut self, ty: TypeId, constant: &'m Constant) {
        match constant {
            Constant::Int(integer) if integer.bits() > 1 => self.integer(integer),
            Constant::Int(truth) => self.put(if truth.is_zero() { "false" } else { "true" }),
            Constant::Float(bits) => self.float(ty, *bits),
            Constant::Null => self.put("null"),
            Constant::None => self.put("none"),
            Constant::Undef => self.put("undef"),
            Constant::Poison => self.put("poison"),
            Constant::Zero => self.put("zeroinitializer"),
            Constant::Aggregate(members) => match self.find_type(ty) {
                Some(Type::Array { .. }) => self.members("[", members, "]"),
                Some(Type::Vector { .. }) => self.members("<", members, ">"),
                other => {
                    let packed = other.and_then(Type::struct_body).is_some_and(|body| body.packed);
                    self.braces(packed, members, Self::typed_value);
                }
            },
            Constant::Bytes(bytes) => {
                self.put("c");
                self.string(bytes);
            }
            Constant::Splat(lane) => self.members("splat (", &[*lane], ")"),
            Constant::PtrAuth(operands) => self.members("ptrauth (", operands, ")"),
            Constant::BlockAddress { function, block } => {
                self.put("blockaddress(");
                self.global_name(function.global());
                self.put(", ");
                self.addressed_block(*function, *block);
                self.put(")");
            }
            Constant::DsoLocalEquivalent(global) => {
                self.put("dso_local_equivalent ");
                self.global_name(*global);
            }
            Constant::NoCfi(global) => {
                self.put("no_cfi ");
                self.global_name(*global);
            }
            Constant::InlineAsm(asm) => {
                self.put("asm");
                self.flags(&asm.flags);
                self.put(" ");
                self.list([&asm.template, &asm.constraints], |printer, text| printer.string(text));
            }
            Constant::Expr(expression) => self.nested(|printer| printer.expression(expression)),
        }
    }

    fn members(&mut self, open: &str, members: &[Value], close: &str) {
        self.put(open);
        self.nested(|printer| printer.list(members.iter().copied(), Self::typed_value));
        self.put(close);
    }

    fn expression(&mut self, ConstExpr { inst, in_range }: &ConstExpr) {
        let (info, fields) = (inst.opcode().info(), inst.erased().data_erased());
        let keywords = info.fields.iter().take_while(|(_, shape)| shape.is_keywords()).count();
        self.put(info.mnemonic);
        for ((name, shape), data) in info.fields.iter().zip(&fields).take(keywords) {
            self.format_data(true, name, shape, data);
        }
        if let Some(InRange::Bytes(start, end)) = in_range {
            self.put(" inrange(");
            self.list([*start, *end], Self::number);
            self.put(")");
        }
        self.put(" (");
        for (index, ((_, shape), data)) in info.fields.iter().zip(&fields).skip(keywords).enumerate() {
            if let (crate::Shape::List(shape), Data::List(indices)) = (shape, data) {
                for (position, data) in (0..).zip(indices) {
                    self.put(if *in_range == Some(InRange::Index(position)) { ", inrange " } else { ", " });
                    self.data(shape, data);
                }
            } else {
                self.put_if(index > 0, if info.class == Class::Cast { " to " } else { ", " });
                self.data(shape, data);
            }
        }
        self.put(")");
    }

    fn float(&mut self, ty: TypeId, bits: u128) {
        let (high, low) = ((bits >> 64) as u64, bits as u64);
        match self.find_type(ty) {
            Some(Type::Float(FloatKind::Half)) => self.display(format_args!("0xH{low:04X}")),
            Some(Type::Float(FloatKind::BFloat)) => self.display(format_args!("0xR{low:04X}")),
            Some(Type::Float(FloatKind::X86Fp80)) => self.display(format_args!("0xK{high:04X}{low:016X}")),
            Some(Type::Float(FloatKind::Fp128)) => self.display(format_args!("0xL{low:016X}{high:016X}")),
            Some(Type::Float(FloatKind::PpcFp128)) => self.display(format_args!("0xM{low:016X}{high:016X}")),
            Some(Type::Float(FloatKind::Float)) => self.double(widen(low as u32)),
            _ => self.double(low),
        }
    }

    /// In decimal if six digits give the same number back, else by its bits. The digits are APFloat's,
    /// which rounds in a way of its own.
    fn double(&mut self, bits: u64) {
        let decimal = format!("{:#1$.6}", Double::from_bits(bits.into()), 0);
        match decimal.parse::<f64>() {
            Ok(number) if number.is_finite() && number.to_bits() == bits => self.put(&decimal),
            _ => self.display(format_args!("0x{bits:X}")),
        }
    }
}

/// A float as the double that the text has for it. A NaN is moved by hand, as a cast may change its bits.
fn widen(bits: u32) -> u64 {
    match f32::from_bits(bits) {
        number if number.is_nan() => {
            u64::from(bits >> 31) << 63 | f64::INFINITY.to_bits() | u64::from(bits & 0x7F_FFFF) << 29
        }
        number => f64::from(number).to_bits(),
    }
}
