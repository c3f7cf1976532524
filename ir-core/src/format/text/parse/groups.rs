//! Attribute groups. They are defined after their uses and a list's id depends on its contents, so the
//! lists that name one are completed at the end.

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
    /// The groups that the global or the call which is being read has named.
    named: List<u32, 2>,
    /// Lists, each with the groups that it lacks.
    drafts: Interner<(AttrListId, List<u32, 2>)>,
    /// Who has which draft: a global, or a call in it.
    holders: Vec<(GlobalId, Option<InstId>, u32)>,
}

impl Groups {
    #[inline]
    pub fn any_named(&self) -> bool {
        !self.named.is_empty()
    }

    /// Notes that the groups named last belong in this holder's list.
    pub fn assign(&mut self, global: GlobalId, call: Option<InstId>, list: AttrListId) {
        if self.any_named() {
            let draft = self.drafts.intern((list, std::mem::take(&mut self.named)));
            self.holders.push((global, call, draft as u32));
        }
    }

    pub fn absorb(&mut self, fork: Self, mut ids: &Renumbering) {
        self.definitions.extend(fork.definitions.iter().map(|(&number, group)| (number, group.remap(&mut ids))));
        let drafts = fork.drafts.items().iter().map(|(list, groups)| (list.remap(&mut ids), groups.clone()));
        let drafts: Vec<_> = drafts.map(|draft| self.drafts.intern(draft) as u32).collect();
        let holder = |(global, call, draft)| (ids.global(global), call, drafts[draft as usize]);
        self.holders.extend(fork.holders.into_iter().map(holder));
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
        let Groups { definitions, drafts, holders, .. } = std::mem::take(&mut self.groups);
        let mut merged = HashMap::new();
        let mut complete = |(list, groups): &(AttrListId, List<u32, 2>)| {
            let own = self.module.attrs(*list, AttrSlot::Function).id();
            let set = *merged.entry((own, groups.clone())).or_insert_with(|| {
                self.attributes.extend(self.module.attr_set(own).as_slice().iter().cloned());
                self.attributes.extend(groups.iter().filter_map(|group| definitions.get(group)).flatten().cloned());
                self.take_attr_set()
            });
            let slots: Vec<_> = self.module.attr_slots(*list).chain([(AttrSlot::Function, set)]).collect();
            self.module.intern_attr_list(slots)
        };
        let lists: Vec<AttrListId> = drafts.items().iter().map(&mut complete).collect();
        for (global, call, draft) in holders {
            let row = self.module.global_row_mut(global);
            let place = match (call, &mut row.body) {
                (Some(call), Some(body)) => Arc::make_mut(body).call_attrs_mut(call),
                _ => &mut row.props.attrs,
            };
            *place = lists[draft as usize];
        }
    }
}
