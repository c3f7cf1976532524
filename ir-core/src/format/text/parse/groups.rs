//! Attribute groups (`#N`). A group is defined after its uses, and the id of an attribute list depends on its contents.
//! So a list that names a group stays incomplete until the end of the parse, when each of its users is patched.

use std::sync::Arc;

use hashbrown::HashMap;

use super::{Parsed, Parser};
use crate::ir::fork::Renumbering;
use crate::ir::{AttrListId, AttrSlot, Attribute, GlobalId, InstId};
use crate::storage::intern::Interner;
use crate::storage::list::List;
use crate::traits::Field;

#[derive(Default)]
pub(super) struct Groups {
    definitions: HashMap<u32, Vec<Attribute>>,
    /// The groups named so far by the global or the call that is being read.
    named: List<u32, 2>,
    /// Each incomplete list, with the groups that it lacks.
    incomplete: Interner<(AttrListId, List<u32, 2>)>,
    /// Each global, or call in that global, with the index of its list in `incomplete`.
    users: Vec<(GlobalId, Option<InstId>, u32)>,
}

impl Groups {
    #[inline]
    pub fn any_named(&self) -> bool {
        !self.named.is_empty()
    }

    /// Records that the groups in `named` belong to `list`, which is the list of this global or call.
    pub fn assign(&mut self, global: GlobalId, call: Option<InstId>, list: AttrListId) {
        if self.any_named() {
            let index = self.incomplete.intern((list, std::mem::take(&mut self.named)));
            self.users.push((global, call, index as u32));
        }
    }

    pub fn absorb(&mut self, fork: Self, mut ids: &Renumbering) {
        self.definitions.extend(fork.definitions.iter().map(|(&number, group)| (number, group.remap(&mut ids))));
        let incomplete = fork.incomplete.items().iter().map(|(list, groups)| (list.remap(&mut ids), groups.clone()));
        let incomplete: Vec<_> = incomplete.map(|index| self.incomplete.intern(index) as u32).collect();
        let remap_user = |(global, call, index)| (ids.global(global), call, incomplete[index as usize]);
        self.users.extend(fork.users.into_iter().map(remap_user));
    }
}

impl Parser<'_> {
    /// Reads an attribute of a function, a call or a variable, or the number of a group, if one is there.
    #[inline]
    pub(super) fn attribute_or_group(&mut self) -> Parsed<bool> {
        match self.peek() {
            b'#' if self.byte(self.at + 1).is_ascii_digit() => {
                let group = self.group_number()?;
                self.groups.named.push(group);
                Ok(true)
            }
            b'a'..=b'z' | b'"' => self.attribute(),
            _ => Ok(false),
        }
    }

    fn group_number(&mut self) -> Parsed<u32> {
        if self.peek() != b'#' || !self.byte(self.at + 1).is_ascii_digit() {
            return self.expected("the number of an attribute group, such as `#0`");
        }
        self.at += 1;
        self.number()
    }

    /// Reads what follows `attributes`. As in LLVM, a later definition replaces an earlier one.
    pub(super) fn group_definition(&mut self) -> Parsed<()> {
        let number = self.group_number()?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        while self.attribute()? {}
        if !self.eat(b'}') {
            return self.expected("an attribute or `}`");
        }
        self.groups.definitions.insert(number, self.attributes.drain(..).collect());
        Ok(())
    }

    /// As in LLVM, a group that is never defined is empty.
    pub(super) fn resolve_groups(&mut self) {
        let Groups { definitions, incomplete, users, .. } = std::mem::take(&mut self.groups);
        let mut merged = HashMap::new();
        let mut complete = |(list, groups): &(AttrListId, List<u32, 2>)| {
            let inline = self.module.attrs(*list, AttrSlot::Function).id();
            let set = *merged.entry((inline, groups.clone())).or_insert_with(|| {
                self.attributes.extend(self.module.attr_set(inline).as_slice().iter().cloned());
                self.attributes.extend(groups.iter().filter_map(|group| definitions.get(group)).flatten().cloned());
                self.take_attr_set()
            });
            let slots: Vec<_> = self.module.attr_slots(*list).chain([(AttrSlot::Function, set)]).collect();
            self.module.intern_attr_list(slots)
        };
        let lists: Vec<AttrListId> = incomplete.items().iter().map(&mut complete).collect();
        for (global, call, index) in users {
            let row = self.module.global_row_mut(global);
            let attrs = match (call, &mut row.body) {
                (Some(call), Some(body)) => Arc::make_mut(body).call_attrs_mut(call),
                _ => &mut row.props.attrs,
            };
            *attrs = lists[index as usize];
        }
    }
}
