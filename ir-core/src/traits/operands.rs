//! Traversal of what an instruction refers to.

use crate::ir::{AttrListId, BlockId, MdId, Symbol, TypeId, Value};
use crate::traits::derived::Indexed;

/// An id that a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reference {
    /// An operand.
    Value(Value),
    /// A block that control may go to.
    Successor(BlockId),
    /// A block that a phi's value comes from.
    Incoming(BlockId),
    /// A type.
    Type(TypeId),
    /// An attribute list.
    Attrs(AttrListId),
    /// A metadata node.
    Node(MdId),
    /// An interned string.
    Symbol(Symbol),
}

/// A mutable reference to a value or a block in a field.
#[derive(Debug)]
#[non_exhaustive]
pub enum ReferenceMut<'a> {
    /// An operand.
    Value(&'a mut Value),
    /// A block that control may go to.
    Successor(&'a mut BlockId),
    /// A block that a phi's value comes from.
    Incoming(&'a mut BlockId),
}

/// The kinds of reference that can be reached by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// Operands.
    Value,
    /// Successors.
    Successor,
    /// Incoming blocks of a phi.
    Incoming,
}

/// Traversal of operands and successors, in the order of the text and with no allocation.
///
/// It can only be derived, and may gain methods.
pub trait Operands: Indexed {
    /// Shows the visitor every id in the fields.
    fn visit(&self, visitor: &mut impl FnMut(Reference));

    /// Lets the visitor change every value and block in the fields.
    fn visit_mut(&mut self, visitor: &mut impl FnMut(ReferenceMut<'_>));

    /// The operands. `for_each`, `fold` and the like make one pass, and so beat a `for` loop.
    ///
    /// Opcode and operands do not say what an instruction computes, as it may have data [fields](crate::Inst::fields)
    /// too. To tell whether two compute the same, compare their [`ValueKey`](crate::analysis::ValueKey)s.
    #[inline]
    fn operands(&self) -> impl Iterator<Item = Value> + Clone {
        let pick = |reference| if let Reference::Value(value) = reference { Some(value) } else { None };
        References { holder: self, role: Role::Value, next: 0, pick }
    }

    /// How many operands there are.
    fn operand_count(&self) -> usize {
        let mut skip = usize::MAX;
        self.nth(Role::Value, &mut skip);
        usize::MAX - skip
    }

    /// The operand at `index`.
    #[inline]
    fn operand(&self, index: usize) -> Option<Value> {
        self.operands().nth(index)
    }

    /// The operand at `index`, for changing.
    fn operand_mut(&mut self, mut index: usize) -> Option<&mut Value> {
        if let ReferenceMut::Value(value) = self.nth_mut(Role::Value, &mut index)? { Some(value) } else { None }
    }

    /// Lets `change` rewrite each operand.
    fn for_each_operand_mut(&mut self, mut change: impl FnMut(&mut Value)) {
        self.visit_mut(&mut |reference| {
            if let ReferenceMut::Value(value) = reference {
                change(value);
            }
        });
    }

    /// The blocks that control may go to, once per edge.
    #[inline]
    fn successors(&self) -> impl Iterator<Item = BlockId> + Clone {
        let pick = |reference| if let Reference::Successor(block) = reference { Some(block) } else { None };
        References { holder: self, role: Role::Successor, next: 0, pick }
    }

    /// The successor at `index`, for changing.
    fn successor_mut(&mut self, mut index: usize) -> Option<&mut BlockId> {
        if let ReferenceMut::Successor(block) = self.nth_mut(Role::Successor, &mut index)? { Some(block) } else { None }
    }
}

struct References<'a, T: ?Sized, P> {
    holder: &'a T,
    role: Role,
    next: usize,
    pick: P,
}

impl<T: ?Sized, P: Copy> Clone for References<'_, T, P> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<T: Operands + ?Sized, Item, P: Fn(Reference) -> Option<Item>> Iterator for References<'_, T, P> {
    type Item = Item;

    #[inline]
    fn next(&mut self) -> Option<Item> {
        let mut skip = self.next;
        self.next = self.next.saturating_add(1);
        self.holder.nth(self.role, &mut skip).and_then(&self.pick)
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<Item> {
        self.next = self.next.saturating_add(skipped);
        self.next()
    }

    #[inline]
    fn fold<B, F: FnMut(B, Item) -> B>(self, start: B, mut step: F) -> B {
        let mut folded = Some(start);
        let mut skip = self.next;
        self.holder.visit(&mut |reference| match (self.pick)(reference) {
            Some(item) if skip == 0 => folded = folded.take().map(|so_far| step(so_far, item)),
            Some(_) => skip -= 1,
            None => {}
        });
        folded.expect("each step puts the result back")
    }
}
