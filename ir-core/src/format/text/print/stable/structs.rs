//! The names of structs. Those of one stem with the same contents are interchangeable, and share a name.

use hashbrown::HashMap;

use super::hashes::{deepened, hash};
use super::pairing::{Candidate, common_names, numeric_order, stem};
use crate::format::text::print::Printer;
use crate::ir::{Type, TypeId};

pub fn label_structs(printers: &mut [Printer<'_>; 2]) {
    let [old, new] = printers.each_mut().map(Printer::struct_classes);
    let names = common_names(&old.candidates, &new.candidates);
    for ((printer, classes), names) in printers.iter_mut().zip([old, new]).zip(names) {
        printer.labels().structs = classes.members.into_iter().map(|(ty, class)| (ty, names[class].clone())).collect();
    }
}

#[derive(Default)]
struct StructClasses {
    candidates: Vec<Candidate>,
    /// Each struct, with the index of its candidate.
    members: Vec<(TypeId, usize)>,
}

impl Printer<'_> {
    fn struct_classes(&mut self) -> StructClasses {
        let module = self.module;
        let stem_of = |ty| match module.ty(ty) {
            Type::Identified { name: Some(name), .. } => hash(stem(module.symbol(*name).as_bytes())),
            _ => 0,
        };
        let mut own = vec![0; module.types.items().len()];
        for &ty in module.identified_structs() {
            own[ty.index()] = hash((stem_of(ty), self.text(|printer| printer.struct_contents(ty))));
        }
        let hashes = deepened(own, |index| module.ty(TypeId::new(index)).children().map(TypeId::index));

        let mut plain = Printer::new(module);
        let name = |&ty: &TypeId| (plain.text(|printer| printer.ty(ty)).split_off(1), ty);
        let mut named: Vec<_> = module.identified_structs().iter().map(name).collect();
        named.sort_by(|left, right| numeric_order(&left.0).cmp(&numeric_order(&right.0)));
        let mut classes = StructClasses::default();
        let mut indices = HashMap::new();
        for (name, ty) in named {
            let contents = hashes[ty.index()];
            let class = *indices.entry(contents).or_insert_with(|| {
                classes.candidates.push(Candidate { name, stem: stem_of(ty), contents, pairs_by_order: true });
                classes.candidates.len() - 1
            });
            classes.members.push((ty, class));
        }
        classes
    }

    #[cold]
    pub(in crate::format::text::print) fn stable_struct(&mut self, ty: TypeId) {
        let label = self.labels().structs.get(&ty).cloned();
        self.put(&label.unwrap_or_default());
    }
}
