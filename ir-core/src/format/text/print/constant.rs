//! Constants.

use super::Printer;
use super::cache::TextKind;
use crate::format::text::float::{Special, as_special, decimal, narrowed};
use crate::inst::{Class, ShuffleVector};
use crate::ir::dialect::FloatSpelling;
use crate::ir::{ConstExpr, Constant, FloatKind, InRange, Integer, Type, TypeId, Value, VectorLen};
use crate::spec::history::Feature;
use crate::traits::Data;

/// For a release with no `splat` syntax: a splat with more lanes than this is written as a `shufflevector`.
const MAX_LISTED_LANES: u32 = 64;
/// A longer mask stays a `splat`, so that the output follows the size of the input.
const MAX_MASK_LANES: u32 = 1024;

impl<'m> Printer<'m> {
    /// The type and contents of a constant, if it is this module's.
    #[inline]
    pub(super) fn find_constant(&self, value: Value) -> Option<&'m (TypeId, Constant)> {
        self.module.constants.items().get(value.index()).filter(|_| value.kind() == crate::ir::ValueKind::Constant)
    }

    #[inline]
    pub(super) fn constant(&mut self, value: Value) {
        self.cached(TextKind::Constant, value.index(), move |printer| {
            if printer.stable.is_some() && printer.stable_constant(value) {
                return;
            }
            match printer.find_constant(value) {
                Some((ty, constant)) => printer.spell_constant(*ty, constant),
                None => printer.put("<unknown>"),
            }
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
            Constant::Byte(bits) => self.integer(bits),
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
            Constant::Splat(lane) => self.splat(ty, *lane),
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

    pub(super) fn splat(&mut self, ty: TypeId, lane: Value) {
        match self.find_type(ty).and_then(Type::vector_len).filter(|_| !self.spelled_as.may_use(Feature::Splat)) {
            None => self.members("splat (", &[lane], ")"),
            Some(VectorLen::Fixed(len @ ..=MAX_LISTED_LANES)) => self.members("<", &vec![lane; len as usize], ">"),
            Some(len) => self.nested(|printer| {
                for before in ["shufflevector (", " insertelement ("] {
                    printer.put(before);
                    printer.ty(ty);
                }
                printer.put(" poison, ");
                printer.typed_value(lane);
                printer.put(", i64 0), ");
                printer.ty(ty);
                let scale = if let VectorLen::Scalable(_) = len { "vscale x " } else { "" };
                printer.display(format_args!(" poison, <{scale}{} x i32> zeroinitializer)", len.min()));
            }),
        }
    }

    /// Writes a `shufflevector` whose mask is a `splat`, and returns whether it is one. LLVM lists a mask's lanes.
    pub(super) fn shuffle_with_splat(&mut self, &ShuffleVector { lhs, rhs, mask }: &ShuffleVector) -> bool {
        let Some(&(ty, Constant::Splat(lane))) = self.find_constant(mask) else { return false };
        let Some(VectorLen::Fixed(len @ ..=MAX_MASK_LANES)) = self.find_type(ty).and_then(Type::vector_len) else {
            return false;
        };
        self.put("shufflevector");
        self.first_value(lhs);
        self.next_value(rhs);
        self.put(", ");
        self.ty(ty);
        match self.find_constant(lane) {
            Some((_, Constant::Int(index))) if index.is_zero() => self.word("zeroinitializer"),
            _ => self.members(" <", &vec![lane; len as usize], ">"),
        }
        true
    }

    fn expression(&mut self, ConstExpr { inst, in_range }: &ConstExpr) {
        let info = inst.opcode().info();
        let fields = inst.erased().data_erased();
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
            if let (crate::traits::Shape::List(shape), Data::List(indices)) = (shape, data) {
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
        let kind = if let Some(Type::Float(kind)) = self.find_type(ty) { *kind } else { FloatKind::Double };
        let is_exact =
            |digits: &String| digits.parse::<f64>().is_ok_and(|double| narrowed(kind, double.to_bits()) == Some(bits));
        match self.spelled_as.dialect.floats {
            FloatSpelling::Modern => self.modern_float(kind, bits),
            FloatSpelling::ExactDecimal if let Some(digits) = decimal(kind, bits).filter(is_exact) => self.put(&digits),
            FloatSpelling::ExactDecimal | FloatSpelling::Hex => self.old_float(kind, bits),
        }
    }

    fn modern_float(&mut self, kind: FloatKind, bits: u128) {
        if let Some((is_negative, special)) = as_special(kind, bits) {
            self.put(if is_negative { "-" } else { "+" });
            return match special {
                Special::Infinity => self.put("inf"),
                Special::QuietNan(0) => self.put("qnan"),
                Special::QuietNan(payload) => self.display(format_args!("nan({payload:#X})")),
                Special::SignalingNan(payload) => self.display(format_args!("snan({payload:#X})")),
            };
        }
        match decimal(kind, bits) {
            Some(digits) => self.put(&digits),
            None => self.display(format_args!("f0x{bits:0width$X}", width = kind.bits() as usize / 4)),
        }
    }

    fn old_float(&mut self, kind: FloatKind, bits: u128) {
        let (high, low) = ((bits >> 64) as u64, bits as u64);
        match kind {
            FloatKind::Half => self.display(format_args!("0xH{low:04X}")),
            FloatKind::BFloat => self.display(format_args!("0xR{low:04X}")),
            FloatKind::X86Fp80 => self.display(format_args!("0xK{high:04X}{low:016X}")),
            FloatKind::Fp128 => self.display(format_args!("0xL{low:016X}{high:016X}")),
            FloatKind::PpcFp128 => self.display(format_args!("0xM{low:016X}{high:016X}")),
            FloatKind::Float => self.old_double(widen(low as u32)),
            FloatKind::Double => self.old_double(low),
        }
    }

    fn old_double(&mut self, bits: u64) {
        match decimal(FloatKind::Double, bits.into()) {
            Some(digits) => self.put(&digits),
            None => self.display(format_args!("0x{bits:X}")),
        }
    }
}

/// Extends a `float` to the double that the text spells it as. A NaN is extended bit by bit, as a cast may quiet it.
fn widen(bits: u32) -> u64 {
    match f32::from_bits(bits) {
        number if number.is_nan() => {
            u64::from(bits >> 31) << 63 | f64::INFINITY.to_bits() | u64::from(bits & 0x7F_FFFF) << 29
        }
        number => f64::from(number).to_bits(),
    }
}
