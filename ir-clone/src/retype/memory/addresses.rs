//! Reading a `getelementptr` into the graph.

use ir_core::inst::GetElementPtr;
use ir_core::{Constant, Inst, TypeId, Value};

use super::factor::known_factor;
use super::graph::{Action, CellKey, Flow};
use super::layout::{Anchor, Layouts, Route};
use super::scan::Scanner;
use crate::retype::error::Cause;

impl Scanner<'_> {
    /// The innermost field of a struct that a `getelementptr` names.
    pub fn member_of(&self, address: Value) -> Option<CellKey> {
        let module = self.layouts.module;
        let inst = match module.constant(address) {
            Some(Constant::Expr(expr)) => &expr.inst,
            _ => self.function?.body().inst(address.as_inst()?),
        };
        let address = inst.get::<GetElementPtr>()?;
        let (mut ty, mut member) = (address.source_type, None);
        for &index in address.indices.iter().skip(1) {
            ty = match module.ty(ty).struct_body() {
                Some(body) => {
                    let index = module.uniform_integer(index)?.to_u64()? as usize;
                    member = Some((ty, index));
                    *body.fields.get(index)?
                }
                None => module.ty(ty).children().next()?,
            };
        }
        member
    }

    /// The changed type that is accessed at a byte offset, if the offset is an index times just the size of that type.
    /// LLVM writes `p[i]` so when it can fold the multiplication into a shift.
    fn scaled_element(&self, address: Value, offset: Value) -> Option<TypeId> {
        let (function, types) = (self.function?, self.layouts.types);
        let factor = Some(known_factor(function, offset)).filter(|&factor| factor > 1)?;
        let mut accessed = function.users(address).filter_map(|user| match function.inst(user) {
            Inst::Load(load) => Some(load.ty),
            Inst::Store(store) if store.ptr == address => Some(function.type_of(store.value)),
            _ => None,
        });
        accessed.find(|&ty| types.is_reshaped(ty) && types.size(ty).is_some_and(|size| size.old == factor))
    }

    pub fn scan_address(&mut self, result: Value, address: &GetElementPtr) {
        let Layouts { module, types } = self.layouts;
        let (base, source) = (address.base, address.source_type);
        let Some((&first, rest)) = address.indices.split_first() else { return self.copy(base, result) };
        let is_byte = source == TypeId::I8 && !types.is_reshaped(source);
        if let Some(bytes) = module.integer(first).and_then(|bytes| bytes.to_i64()).filter(|_| is_byte) {
            self.act(base, Action::Offset(bytes));
            return self.flow(base, result, Flow::Bytes(bytes));
        }
        if is_byte && let Some(element) = self.scaled_element(result, first) {
            self.act(base, Action::Stride(element));
            return self.flow(base, result, Flow::Index { offset: 0, element: Some(element), route: None });
        }
        let number = |index| module.uniform_integer(index).and_then(|index| index.to_u64());
        let unit = self.layouts.innermost(source);
        let is_step = number(first) != Some(0) || unit != source;
        self.act(base, if is_step { Action::Step(unit) } else { Action::View(unit) });

        // The offset is from the start of a `unit`, with each index that is not known taken as 0.
        let (mut ty, mut offset) = (source, Some(0));
        // The innermost type of which any element may be meant, and where that starts.
        let mut element = is_step.then_some((unit, 0));
        let mut route = None;
        for &index in rest {
            let is_outer_array = route.is_none() && ty != unit;
            let position = number(index);
            let (next, start) = if let Some((next, len)) = self.layouts.elements(ty) {
                let position = position.filter(|&position| position < len && !is_outer_array);
                if position.is_none() {
                    element = Some((self.layouts.innermost(next), offset.unwrap_or(0)));
                }
                (Some(next), types.size(next).map(|size| size.times(position.unwrap_or(0))))
            } else {
                let position = position.unwrap_or(0) as usize;
                (self.layouts.field(ty, position), self.layouts.field_offset(ty, position))
            };
            let Some(next) = next else {
                // The new type has no such member, or the lanes of a vector have no addresses.
                self.act(base, Action::Leave(Cause::Punning));
                return self.copy(base, result);
            };
            ty = next;
            offset = offset.zip(start).map(|(outer, start)| start.old.saturating_add(outer));
            if !is_outer_array {
                route = Some(if types.is_reshaped(ty) { Route::Member } else { Route::PlainMember });
            }
        }
        let Some(route) = route.filter(|_| types.is_reshaped(unit)) else {
            let element = element.map(|(element, _)| element);
            return self.flow(base, result, Flow::Index { offset: offset.unwrap_or(0), element, route });
        };
        let Some(node) = self.node(result) else { return };
        self.node(base).into_iter().for_each(|base| self.graph.join(base, node));
        let is_inside = |&offset: &u64| types.size(unit).is_some_and(|size| offset < size.old);
        let has_size = types.size(ty).is_some_and(|size| size.old > 0);
        let Some(offset) = offset.filter(is_inside).filter(|_| has_size) else {
            // A flexible array, or a member of a type that has no layout.
            return self.declare(result, ty);
        };
        self.graph.seeds.push((node, Some(Anchor { holder: unit, offset, repeats: false, route })));
        if let Some((holder, start)) = element.filter(|&(element, _)| element != unit) {
            let offset = (offset - start) % types.size(holder).map_or(1, |size| size.old.max(1));
            self.graph.seeds.push((node, Some(Anchor { holder, offset, repeats: true, route })));
        }
    }
}
