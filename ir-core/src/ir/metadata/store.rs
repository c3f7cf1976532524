//! Metadata nodes, as rows over one pool of packed fields.
//!
//! Uniquing is lazy. Parsing and cloning make no node that could equal another, so they never hash. Only `intern`
//! searches the hash table, and it first enters the nodes of the wanted node's *family* that are not in it yet.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use super::{MdField, MdId, MdKey, MdKind, MdStorage, MdValue};
use crate::ir::{Symbol, Value};
use crate::storage::intern::{Interner, widen};
use crate::traits::{Field, Mapper};

#[derive(Clone, Default)]
pub(crate) struct NodeStore {
    rows: Vec<NodeRow>,
    pool: Vec<Packed>,
    /// Numbers that do not fit a packed field.
    large_ints: Interner<i128>,
    /// The uniqued nodes that `progress` covers, each with its hash, so that growing the table reads no node.
    uniqued: HashTable<(u32, MdId)>,
    /// By `family`.
    progress: [IndexedNodes; 6],
    numbers_end: u64,
    /// The answers of `Module::is_module_level_tuple`. Emptied when one of those tuples changes.
    pub module_level: HashMap<MdId, bool>,
    /// The lowest index of a node that has changed since the verifier last reset this.
    pub first_changed: usize,
    hasher: DefaultHashBuilder,
}

/// Which nodes of one family are in the table.
#[derive(Clone, Default)]
struct IndexedNodes {
    /// The nodes below this index, except for `deferred`.
    indexed: usize,
    /// Nodes that were read from a file. They hold no later node, so a search for a node that does can skip them.
    deferred: Range<usize>,
}

/// Most nodes are locations or local variables, and most searches are for a tuple or a location. A pass that moves a
/// variable asks only for expressions and for locations at line 0, which are few.
#[inline]
fn family(kind: MdKind, starts_with_zero: impl FnOnce() -> bool) -> usize {
    match kind {
        MdKind::Tuple => 0,
        MdKind::Location if starts_with_zero() => 1,
        MdKind::Location => 2,
        MdKind::LocalVariable => 3,
        MdKind::Expression => 4,
        _ => 5,
    }
}

#[derive(Clone, Copy)]
pub(crate) struct NodeRow {
    start: u32,
    len: u32,
    /// The `N` of `!N` in the text that it was read from, if `numbered`.
    number: u32,
    pub kind: MdKind,
    pub storage: MdStorage,
    numbered: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Packed {
    payload: u32,
    key: Option<MdKey>,
    tag: Tag,
}

impl Hash for Packed {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state
            .write_u64(u64::from(self.payload) << 32 | self.key.map_or(0, |key| key as u64 + 1) << 8 | self.tag as u64);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tag {
    Null,
    Node,
    String,
    Constant,
    SmallInt,
    LargeInt,
    WideInt,
    Bool,
    Keyword,
}

impl NodeStore {
    #[inline]
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// How many fields all nodes have.
    #[inline]
    pub fn field_count(&self) -> usize {
        self.pool.len()
    }

    #[inline]
    pub fn row(&self, id: MdId) -> &NodeRow {
        &self.rows[id.index()]
    }

    /// The number that the node had in the text, which the printer keeps so that diffs stay small.
    #[inline]
    pub fn number(&self, id: MdId) -> Option<u32> {
        let row = self.row(id);
        row.numbered.then_some(row.number)
    }

    #[inline]
    pub fn set_number(&mut self, id: MdId, number: u32) {
        let row = &mut self.rows[id.index()];
        row.number = number;
        row.numbered = true;
        self.take_numbers_up_to(number);
    }

    /// Keeps new nodes from getting this number or a smaller one.
    #[inline]
    pub fn take_numbers_up_to(&mut self, number: u32) {
        self.numbers_end = self.numbers_end.max(u64::from(number) + 1);
    }

    /// One more than the largest number that a node has; 0 if none has one.
    pub fn numbers_end(&self) -> u64 {
        self.numbers_end
    }

    #[inline]
    fn packed(&self, id: MdId) -> &[Packed] {
        contents(&self.rows, &self.pool, id).1
    }

    #[inline]
    pub fn fields(&self, id: MdId) -> impl ExactSizeIterator<Item = MdField> + DoubleEndedIterator + Clone + use<'_> {
        self.packed(id).iter().map(
            #[inline(always)]
            |field| MdField { key: field.key, value: self.unpack(field) },
        )
    }

    #[inline]
    pub fn operand(&self, id: MdId, index: usize) -> Option<MdValue> {
        self.packed(id).get(index).map(|field| self.unpack(field))
    }

    #[inline]
    pub fn children(&self, id: MdId) -> impl DoubleEndedIterator<Item = MdId> + Clone + use<'_> {
        self.packed(id).iter().filter(|field| field.tag == Tag::Node).map(|field| MdId::new(field.payload as usize))
    }

    #[inline]
    pub fn get(&self, id: MdId, key: MdKey) -> Option<MdValue> {
        Some(self.unpack(self.packed(id).iter().find(|field| field.key == Some(key))?))
    }

    #[inline]
    pub fn child(&self, id: MdId, key: MdKey) -> Option<MdId> {
        let field = self.packed(id).iter().find(|field| field.key == Some(key))?;
        (field.tag == Tag::Node).then(|| MdId::new(field.payload as usize))
    }

    #[inline]
    pub fn reserve(&mut self) -> MdId {
        self.rows.push(NodeRow {
            start: 0,
            len: 0,
            number: 0,
            kind: MdKind::Tuple,
            storage: MdStorage::Distinct,
            numbered: false,
        });
        MdId::new(self.rows.len() - 1)
    }

    pub fn make_room(&mut self, nodes: usize, fields: usize) {
        _ = self.rows.try_reserve_exact(nodes);
        _ = self.pool.try_reserve_exact(fields);
    }

    #[inline]
    fn before_change(&mut self, id: MdId) {
        self.first_changed = self.first_changed.min(id.index());
        if self.row(id).storage == MdStorage::Uniqued {
            self.unindex(id);
            if self.module_level.contains_key(&id) {
                self.module_level = HashMap::new();
            }
        }
    }

    #[inline]
    pub fn set(&mut self, id: MdId, kind: MdKind, storage: MdStorage, fields: &[MdField]) {
        self.before_change(id);
        let Self { rows, pool, large_ints, .. } = self;
        let row = &mut rows[id.index()];
        let packed = fields.iter().map(|field| pack(field, large_ints));
        if fields.len() <= row.len as usize {
            pool[row.start as usize..].iter_mut().zip(packed).for_each(|(old, new)| *old = new);
        } else {
            // A node that keeps growing at the end of the pool leaves nothing behind.
            if (row.start + row.len) as usize == pool.len() {
                pool.truncate(row.start as usize);
            }
            row.start = pool.len() as u32;
            pool.extend(packed);
            assert!(u32::try_from(pool.len()).is_ok(), "a module holds under 2^32 metadata fields");
        }
        row.len = fields.len() as u32;
        row.kind = kind;
        row.storage = storage;
        if id.index() < self.progress[self.family_of(id)].indexed {
            self.index(id);
        }
    }

    #[inline]
    pub fn copy_with(&mut self, id: MdId, children: &[(MdKey, MdId)]) -> MdId {
        let (row, start) = (*self.row(id), self.pool.len());
        self.pool.extend_from_within(row.start as usize..(row.start + row.len) as usize);
        let mut next = self.pool.len();
        for &(key, child) in children {
            let field = Packed { payload: child.index() as u32, key: Some(key), tag: Tag::Node };
            match self.pool[start..].iter().position(|old| old.key == field.key) {
                Some(offset) => {
                    next = start + offset;
                    self.pool[next] = field;
                }
                None => self.pool.insert(next, field),
            }
            next += 1;
        }
        let end = u32::try_from(self.pool.len()).expect("a module holds under 2^32 metadata fields");
        self.rows.push(NodeRow { start: start as u32, len: end - start as u32, numbered: false, ..row });
        MdId::new(self.rows.len() - 1)
    }

    #[inline]
    pub fn set_like(&mut self, id: MdId, original: MdId, children: &[MdId]) {
        let row = *self.row(original);
        let start = self.pool.len();
        self.before_change(id);
        self.pool.extend_from_within(row.start as usize..(row.start + row.len) as usize);
        assert!(u32::try_from(self.pool.len()).is_ok(), "a module holds under 2^32 metadata fields");
        let node_fields = self.pool[start..].iter_mut().filter(|field| field.tag == Tag::Node);
        node_fields.zip(children).for_each(|(field, child)| field.payload = child.index() as u32);
        self.rows[id.index()] = NodeRow { start: start as u32, numbered: false, ..row };
        if id.index() < self.progress[self.family_of(id)].indexed {
            self.index(id);
        }
    }

    /// Fills a reserved node with the contents of a node of a fork, while a module is read.
    #[inline]
    pub fn fill_from(&mut self, reserved: MdId, (fork, original): (&Self, MdId), mapper: &mut impl Mapper) {
        let (start, Self { rows, pool, large_ints, .. }) = (self.pool.len(), self);
        let remapped = fork.fields(original).map(|field| MdField { value: field.value.remap(mapper), ..field });
        pool.extend(remapped.map(|field| pack(&field, large_ints)));
        assert!(u32::try_from(pool.len()).is_ok(), "a module holds under 2^32 metadata fields");
        let row = &mut rows[reserved.index()];
        let NodeRow { len, kind, storage, .. } = *fork.row(original);
        *row = NodeRow { start: start as u32, len, kind, storage, ..*row };
    }

    #[inline]
    fn family_of(&self, id: MdId) -> usize {
        let is_zero = |first: &Packed| first.tag == Tag::SmallInt && first.payload == 0;
        family(self.row(id).kind, || contents(&self.rows, &self.pool, id).1.first().is_some_and(is_zero))
    }

    pub fn intern(&mut self, kind: MdKind, fields: &[MdField]) -> MdId {
        let wanted = family(kind, || fields.first().is_some_and(|first| first.value == MdValue::Int(0)));
        let IndexedNodes { indexed, deferred } = &mut self.progress[wanted];
        let holds_later =
            fields.iter().any(|field| field.value.as_node().is_some_and(|child| child.index() >= deferred.end));
        let deferred = if holds_later { 0..0 } else { std::mem::take(deferred) };
        let first_new = std::mem::replace(indexed, self.rows.len());
        for index in deferred.chain(first_new..self.rows.len()) {
            if self.family_of(MdId::new(index)) == wanted {
                self.index(MdId::new(index));
            }
        }
        let id = self.reserve();
        self.set(id, kind, MdStorage::Uniqued, fields);
        let first = self.index(id);
        if first != id {
            self.pool.truncate(self.pool.len() - fields.len());
            self.rows.pop();
        }
        self.progress[wanted].indexed = self.len();
        first
    }

    /// Enters a uniqued node in the table, and returns the first that has its contents.
    fn index(&mut self, id: MdId) -> MdId {
        let Self { rows, pool, uniqued, hasher, .. } = self;
        let is_uniqued = |id: MdId| rows[id.index()].storage == MdStorage::Uniqued;
        if !is_uniqued(id) {
            return id;
        }
        let own = contents(rows, pool, id);
        let hash = hasher.hash_one(own) as u32;
        let is_equal = |&(other_hash, other): &(u32, MdId)| {
            other_hash == hash && is_uniqued(other) && contents(rows, pool, other) == own
        };
        uniqued.entry(widen(hash), is_equal, |&(hash, _)| widen(hash)).or_insert((hash, id)).get().1
    }

    /// Takes a node out of the table before it changes. Left in, it could come to equal another there, and which of
    /// the two a search met would follow the hash order.
    fn unindex(&mut self, id: MdId) {
        let hash = self.hasher.hash_one(contents(&self.rows, &self.pool, id));
        if let Ok(entry) = self.uniqued.find_entry(widen(hash as u32), |&(_, other)| other == id) {
            entry.remove();
        }
    }

    #[inline(always)]
    fn unpack(&self, field: &Packed) -> MdValue {
        // Testing for the two commonest tags is predicted better than a jump table.
        match field.tag {
            Tag::Node => MdValue::Node(MdId::new(field.payload as usize)),
            Tag::SmallInt => MdValue::Int(field.payload.into()),
            _ => self.unpack_any(field),
        }
    }

    #[inline(never)]
    fn unpack_any(&self, field: &Packed) -> MdValue {
        let index = field.payload as usize;
        match field.tag {
            Tag::Null => MdValue::Null,
            Tag::Node => MdValue::Node(MdId::new(index)),
            Tag::String => MdValue::String(Symbol::new(index)),
            Tag::Constant => MdValue::Constant(Value::from_bits(field.payload)),
            Tag::SmallInt => MdValue::Int(field.payload.into()),
            Tag::LargeInt => MdValue::Int(self.large_ints.items()[index]),
            Tag::WideInt => MdValue::WideInt(Symbol::new(index)),
            Tag::Bool => MdValue::Bool(index != 0),
            Tag::Keyword => MdValue::Keyword(Symbol::new(index)),
        }
    }

    /// Once a module is read: defers the hashing of its nodes, and frees spare capacity.
    pub fn settle(&mut self) {
        for progress in self.progress.iter_mut().filter(|progress| progress.deferred.is_empty()) {
            *progress = IndexedNodes { indexed: self.rows.len(), deferred: progress.indexed..self.rows.len() };
        }
        self.rows.shrink_to_fit();
        self.pool.shrink_to_fit();
    }
}

#[inline]
fn contents<'a>(rows: &[NodeRow], pool: &'a [Packed], id: MdId) -> (MdKind, &'a [Packed]) {
    let row = &rows[id.index()];
    (row.kind, &pool[row.start as usize..][..row.len as usize])
}

#[inline(always)]
fn pack(field: &MdField, large_ints: &mut Interner<i128>) -> Packed {
    match field.value {
        MdValue::Node(node) => Packed { payload: node.index() as u32, key: field.key, tag: Tag::Node },
        MdValue::Int(number) if let Ok(payload) = number.try_into() => {
            Packed { payload, key: field.key, tag: Tag::SmallInt }
        }
        _ => pack_any(field, large_ints),
    }
}

#[inline(never)]
fn pack_any(field: &MdField, large_ints: &mut Interner<i128>) -> Packed {
    let (tag, payload) = match field.value {
        MdValue::Null => (Tag::Null, 0),
        MdValue::Node(node) => (Tag::Node, node.index() as u32),
        MdValue::String(text) => (Tag::String, text.index() as u32),
        MdValue::Constant(value) => {
            assert!(value.is_constant(), "{value:?} belongs to a function, so a metadata node cannot hold it");
            (Tag::Constant, value.to_bits())
        }
        MdValue::Int(number) => match u32::try_from(number) {
            Ok(small) => (Tag::SmallInt, small),
            Err(_) => (Tag::LargeInt, large_ints.intern(number) as u32),
        },
        MdValue::WideInt(digits) => (Tag::WideInt, digits.index() as u32),
        MdValue::Bool(truth) => (Tag::Bool, truth.into()),
        MdValue::Keyword(word) => (Tag::Keyword, word.index() as u32),
    };
    Packed { payload, key: field.key, tag }
}
