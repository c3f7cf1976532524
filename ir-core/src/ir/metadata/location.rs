//! Typed access to source locations and their scopes.

use crate::ir::{MdField, MdId, MdKey, MdKind, MdValue, Module, Node, Symbol};
use crate::spec::attachments::AttachmentKind;

/// A `DILocation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The line; 0 for code that has none.
    pub line: u32,
    /// The column; 0 for none.
    pub column: u16,
    /// A subprogram or a lexical block.
    pub scope: MdId,
    /// The location of the call that this code was inlined at.
    pub inlined_at: Option<MdId>,
    /// Whether the compiler made the code up.
    pub is_implicit_code: bool,
    /// The source atom that the instruction is part of; 0 for none.
    pub atom_group: u64,
    /// Its rank in that atom.
    pub atom_rank: u8,
}

impl Location {
    /// A location that is not inlined.
    pub fn new(line: u32, column: u16, scope: MdId) -> Self {
        Self { line, column, scope, inlined_at: None, is_implicit_code: false, atom_group: 0, atom_rank: 0 }
    }

    /// The fields of its node, as LLVM prints them.
    pub fn fields(&self) -> Vec<MdField> {
        let mut fields = Vec::new();
        self.push_fields(&mut fields);
        fields
    }

    #[inline(always)]
    pub(crate) fn push_fields(&self, fields: &mut Vec<MdField>) {
        let unless_zero = |number: u64| (number != 0).then_some(MdValue::Int(number.into()));
        let mut push =
            |key, value: Option<MdValue>| value.into_iter().for_each(|value| fields.push(MdField::keyed(key, value)));
        push(MdKey::Line, Some(MdValue::Int(self.line.into())));
        push(MdKey::Column, unless_zero(self.column.into()));
        push(MdKey::Scope, Some(self.scope.into()));
        push(MdKey::InlinedAt, self.inlined_at.map(MdValue::Node));
        push(MdKey::IsImplicitCode, self.is_implicit_code.then_some(MdValue::Bool(true)));
        push(MdKey::AtomGroup, unless_zero(self.atom_group));
        push(MdKey::AtomRank, unless_zero(self.atom_rank.into()));
    }
}

impl<'m> Node<'m> {
    /// Its fields, if it is a well-formed `DILocation`.
    pub fn as_location(self) -> Option<Location> {
        if self.kind() != MdKind::Location {
            return None;
        }
        let number = |key| self.int(key).unwrap_or(0);
        Some(Location {
            line: number(MdKey::Line).try_into().ok()?,
            column: number(MdKey::Column).try_into().ok()?,
            scope: self.child(MdKey::Scope)?.id(),
            inlined_at: self.child(MdKey::InlinedAt).map(Node::id),
            is_implicit_code: self.get(MdKey::IsImplicitCode) == Some(MdValue::Bool(true)),
            atom_group: number(MdKey::AtomGroup).try_into().ok()?,
            atom_rank: number(MdKey::AtomRank).try_into().ok()?,
        })
    }

    /// Whether it is a debug node, as every node but a tuple is.
    #[inline]
    pub(crate) fn is_debug_info(self) -> bool {
        self.kind() != MdKind::Tuple
    }

    /// Whether it is a loop ID, when it is attached as this kind.
    #[inline]
    pub(crate) fn is_loop_id(self, kind: Symbol) -> bool {
        !self.is_debug_info() && self.module.symbol(kind) == AttachmentKind::Loop.keyword()
    }

    /// Whether a loop ID holds anything but itself and the loop's locations.
    pub(crate) fn has_loop_hints(self) -> bool {
        let is_hint = |child: MdId| child != self.id() && !self.module.node(child).is_debug_info();
        self.fields().any(|field| field.value.as_node().is_none_or(is_hint))
    }

    /// The size in bits of a variable's type. A derived type that states none, such as a `typedef`, has that of its base.
    pub(crate) fn variable_bits(self) -> Option<i128> {
        // Broken input can make a cycle of types.
        const MAX_CHAIN: usize = 256;
        let mut ty = self.child(MdKey::Type)?;
        for _ in 0..MAX_CHAIN {
            match ty.get(MdKey::Size) {
                None | Some(MdValue::Int(0)) if ty.kind() == MdKind::DerivedType => ty = ty.child(MdKey::BaseType)?,
                Some(MdValue::Int(size @ 1..)) => return Some(size),
                _ => break,
            }
        }
        None
    }

    /// The subprogram that it is, or that its `scope` fields lead to.
    pub fn subprogram(self) -> Option<Node<'m>> {
        // Bounded, since broken input can make a cycle of scopes.
        let scopes = std::iter::successors(Some(self), |node| node.child(MdKey::Scope));
        scopes.take(self.module.node_capacity()).find(|scope| scope.kind() == MdKind::Subprogram)
    }
}

impl Module {
    pub(crate) fn location_text(&self, innermost: Location) -> String {
        let caller = |location: &Location| self.node(location.inlined_at?).as_location();
        let mut sites = Vec::new();
        // Bounded, since broken input can make a cycle.
        for Location { line, column, scope, .. } in
            std::iter::successors(Some(innermost), caller).take(self.node_capacity())
        {
            let file = self.node(scope).child(MdKey::File).and_then(|file| file.string(MdKey::Filename));
            let file = String::from_utf8_lossy(file.unwrap_or_default().as_bytes());
            sites.push(if column == 0 { format!("{file}:{line}") } else { format!("{file}:{line}:{column}") });
        }
        sites.join(" @[ ") + &" ]".repeat(sites.len() - 1)
    }

    /// The uniqued node for a location.
    pub fn intern_location(&mut self, location: Location) -> MdId {
        self.intern_node(MdKind::Location, &location.fields())
    }
}
