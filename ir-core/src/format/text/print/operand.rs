//! Operands, and the other pieces of syntax that several instructions use.

use super::Printer;
use super::attribute::keywords_of;
use crate::inst::CallSite;
use crate::ir::body::Row;
use crate::ir::{Align, AttrSlot, CallingConv, Constant, FpClasses, Symbol, Type, TypeId, Value, ValueKind};
use crate::spec::calling_conv::{Convention, Spelling};
use crate::spec::history::Feature;
use crate::spec::intrinsics::Intrinsic;
use crate::storage::order::Slot;
use crate::traits::{Field, Successor};

/// The type of a value that the function or the module does not have.
const UNKNOWN_TYPE: TypeId = TypeId::new(crate::ir::MAX_IDS - 1);

impl Printer<'_> {
    #[inline(always)]
    pub(super) fn type_of(&self, value: Value) -> TypeId {
        let body = self.function.map(|function| function.body());
        // Two tests are predicted better than a jump over all the kinds.
        let found = if value.is_constant() {
            match value.as_global() {
                Some(global) => self.module.globals.get(global.index()).map(|row| row.pointer_type),
                None => self.find_constant(value).map(|(ty, _)| *ty),
            }
        } else if let Some(inst) = value.as_inst() {
            body.filter(|body| inst.index() < body.inst_capacity()).map(|body| body.result_type(inst))
        } else if let Some(param) = value.as_param() {
            body.filter(|body| param.index() < body.param_capacity()).map(|body| body.param_type(param))
        } else {
            Some(TypeId::METADATA)
        };
        found.unwrap_or(UNKNOWN_TYPE)
    }

    /// Writes an operand without its type.
    pub(crate) fn value(&mut self, value: Value) {
        if value.is_constant() {
            match value.as_global() {
                Some(global) => self.global_name(global),
                None => self.constant(value),
            }
        } else if let ValueKind::Metadata(operand) = value.kind() {
            let body =
                self.function.map(|function| function.body()).filter(|body| operand.index() < body.inst_capacity());
            match body.map(|body| body.row(Slot::new(operand.index()))) {
                Some(Row::Operand(operand)) => self.nested(|printer| printer.md_operand(operand)),
                _ => self.put("<missing>"),
            }
        } else {
            self.put("%");
            self.printed_name(self.locals.of_value(value));
        }
    }

    pub(crate) fn typed_value(&mut self, value: Value) {
        self.ty(self.type_of(value));
        self.put(" ");
        self.value(value);
    }

    /// Writes ` type value`.
    #[inline(always)]
    pub(crate) fn first_value(&mut self, value: Value) {
        self.put(" ");
        self.typed_value(value);
    }

    /// Writes `, type value`.
    #[inline(always)]
    pub(crate) fn next_value(&mut self, value: Value) {
        self.put(", ");
        self.typed_value(value);
    }

    /// Writes a value whose type the text has already given as `ty`. An ill-typed value is written with its actual
    /// type.
    #[inline]
    pub(crate) fn value_of_type(&mut self, value: Value, ty: TypeId) {
        if self.type_of(value) == ty { self.value(value) } else { self.typed_value(value) }
    }

    /// Writes `label %name`.
    #[inline]
    pub(crate) fn successor(&mut self, Successor(block): Successor) {
        self.put("label ");
        self.block(block);
    }

    /// Writes `[label %a, label %b]`.
    pub(crate) fn successors(&mut self, successors: &[Successor]) {
        self.put("[");
        self.list(successors.iter().copied(), Self::successor);
        self.put("]");
    }

    #[inline]
    pub(crate) fn trailing_align(&mut self, align: Option<Align>) {
        if let Some(align) = align {
            self.put(", align ");
            self.number(align.bytes());
        }
    }

    pub(crate) fn trailing_numbers(&mut self, numbers: &[u32]) {
        for &number in numbers {
            self.put(", ");
            self.number(number);
        }
    }

    pub(crate) fn sync_scope(&mut self, scope: Option<Symbol>) {
        if let Some(scope) = scope {
            self.put(" syncscope");
            self.in_parentheses(|printer| printer.string_symbol(scope));
        }
    }

    /// Writes each keyword of a set of flags, after a space.
    #[inline(always)]
    pub(crate) fn flags(&mut self, flags: &impl Field) {
        self.field(true, "", flags);
    }

    #[inline(always)]
    pub(super) fn flag_keywords(&mut self, keywords: &[(&'static str, u32)], bits: u32) {
        if bits != 0 {
            keywords_of(keywords, bits).for_each(|keyword| self.word(keyword));
        }
    }

    pub(super) fn calling_conv(&mut self, CallingConv(number): CallingConv) {
        match Convention::of(number).spelling {
            _ if number == CallingConv::C.0 => {}
            Spelling::Keyword(keyword) => self.word(keyword),
            Spelling::Padded(keyword) => self.display(format_args!(" {keyword} ")),
            Spelling::VectorBits(bits) => self.display(format_args!(" riscv_vls_cc({bits})")),
            Spelling::Retired(_) | Spelling::Number => self.display(format_args!(" cc{number}")),
        }
    }

    fn is_fp_class_test(&self, callee: Value) -> bool {
        let row = callee.as_global().and_then(|global| self.module.globals.get(global.index()));
        row.and_then(|row| row.intrinsic?.id) == Some(Intrinsic::IsFpclass)
    }

    fn fp_class_comment(&mut self, mask: Value) {
        if let Some((_, Constant::Int(mask))) = self.find_constant(mask)
            && let Some(bits) = mask.to_u64().and_then(|bits| u32::try_from(bits).ok())
        {
            let classes: Vec<_> = keywords_of(FpClasses::KEYWORDS, bits).collect();
            self.display(format_args!("/* ({}) */ ", if bits == 0 { "none".into() } else { classes.join(" ") }));
        }
    }

    /// Writes from the calling convention to the bundles. A `musttail` call passes on its caller's variadic arguments.
    pub(crate) fn call_site(&mut self, call: CallSite<'_>, must_tail: bool) {
        let sets = self.attr_sets(call.attrs);
        self.calling_conv(call.calling_conv);
        self.attr_set(sets.get(AttrSlot::Return));
        self.code_addr_space(self.type_of(call.callee));
        self.put(" ");
        let arg_types = call.args.iter().map(|&arg| self.type_of(arg));
        let signature = self.find_type(call.function_type).and_then(Type::as_function);
        let implied =
            signature.filter(|signature| !signature.variadic && arg_types.eq(signature.params.iter().copied()));
        self.ty(implied.map_or(call.function_type, |signature| signature.ret));
        self.put(" ");
        self.value(call.callee);
        self.put("(");
        let names_classes = self.spelled_as.may_use(Feature::FpClassComment) && self.is_fp_class_test(call.callee);
        self.list(call.args.iter().enumerate(), |printer, (index, &arg)| {
            if index == 1 && names_classes {
                printer.fp_class_comment(arg);
            }
            printer.ty(printer.type_of(arg));
            printer.attr_set(sets.get(AttrSlot::Param(index)));
            printer.put(" ");
            printer.value(arg);
        });
        let forwards = must_tail && self.function.is_some_and(|function| function.signature().variadic);
        self.close_parameters(call.args.len(), forwards);
        self.attr_group(sets.get(AttrSlot::Function));
        if !call.bundles.is_empty() {
            self.put(" [ ");
            self.list(call.bundles, |printer, bundle| {
                printer.string_symbol(bundle.tag);
                printer.in_parentheses(|printer| printer.list(bundle.operands.iter().copied(), Self::typed_value));
            });
            self.put(" ]");
        }
    }
}
