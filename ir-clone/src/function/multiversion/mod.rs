//! A copy of a function for each set of target features, and a dispatcher that picks one when the program runs.
//!
//! A *root* is a function that the user chose, and a *version* is its copy for one set. The phases are:
//!
//! 1. **Plan**: check the roots, choose each one's kind of dispatcher, and find the local callees to copy along. A
//!    function is *pinned*, and not copied, if the new features would change the ABI of a call of an uncopied function.
//! 2. Write the *selector*, one function that tests the processor and returns the best set.
//! 3. Move each root's symbol to its dispatcher, copy the functions for each set, and write the dispatchers.
//!
//! The cost is one pass over the module, and one copy of the roots and their local callees for each set.
//!
//! ```
//! use ir_clone::multiversion::Multiversion;
//!
//! let mut module = ir_core::Module::parse(
//!     r#"target triple = "x86_64-unknown-linux-gnu"
//!        define i32 @ones(i32 %x) {
//!          %n = call i32 @llvm.ctpop.i32(i32 %x)
//!          ret i32 %n
//!        }
//!        declare i32 @llvm.ctpop.i32(i32)"#,
//! )?;
//! let ones = module.find_function("ones").unwrap();
//! let done = Multiversion::new(["+popcnt"])?.apply(&mut module, &[ones])?;
//!
//! assert_eq!(module.function(done.functions[0].versions[0]).name(), "ones.popcnt");
//! assert!(module.to_string().contains("tail call i32 @ones.popcnt(i32 %x)"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cpuid;
mod dispatch;
mod error;
mod plan;
mod registers;

use hashbrown::{HashMap, HashSet};
use ir_core::{Builder, FunctionId, GlobalId, GlobalUse, IntoValue, Module, Value};

use self::dispatch::Selector;
pub use self::error::{MultiversionError, Obstacle, Refusal};
use self::plan::VersionPlan;
use crate::abi::target::triple;
use crate::abi::weaken::weaken_attrs;
use crate::function::clone_function;

type Test<'h> = Box<dyn FnMut(&mut Builder<'_>, &[String]) -> Value + 'h>;

/// The sets of features to make copies for, and how to test for them.
#[doc(alias = "target_clones")]
pub struct Multiversion<'h> {
    /// The features of each set, each with its `+`.
    sets: Vec<Vec<String>>,
    test: Option<Test<'h>>,
    ifunc: bool,
}

/// What [`Multiversion`] did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MultiversionReport {
    /// The functions that have a dispatcher now.
    pub functions: Vec<Multiversioned>,
    /// The local functions that those call, and that were copied too.
    pub local_callees: Vec<FunctionId>,
    /// The functions that were refused, and are unchanged.
    pub refusals: Vec<Refusal>,
}

/// A function that has several versions.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Multiversioned {
    /// The function, or the ifunc, that has its name, linkage and address.
    pub dispatcher: GlobalId,
    /// The function as it was, with its id. It is internal, and named `NAME.default`.
    pub default: FunctionId,
    /// The copy for each set of features, in the order of the sets.
    pub versions: Vec<FunctionId>,
}

impl<'h> Multiversion<'h> {
    /// Each set is a list such as `+avx2,+fma`, in which `+` may be left out. Of the sets that the processor has, the one
    /// that implies the most features is used, and of equal ones the later.
    ///
    /// # Errors
    /// If there is no set, or one is not such a list.
    pub fn new(sets: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, MultiversionError> {
        let entry = |word: &str| {
            let name = word.strip_prefix('+').unwrap_or(word);
            let is_name = name.starts_with(char::is_alphanumeric)
                && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
            is_name.then(|| format!("+{name}"))
        };
        let parse = |set: &str| {
            let entries = set.split([',', ' ']).filter(|word| !word.is_empty()).map(entry).collect::<Option<Vec<_>>>();
            entries.filter(|entries| !entries.is_empty()).ok_or_else(|| MultiversionError::BadSet(set.into()))
        };
        let sets = sets.into_iter().map(|set| parse(set.as_ref())).collect::<Result<Vec<_>, _>>()?;
        if sets.is_empty() {
            return Err(MultiversionError::BadSet(String::new()));
        }
        Ok(Self { sets, test: None, ifunc: false })
    }

    /// Replaces the built-in test, which is for x86-64 only. `test` is given the entries of a set, and writes code that
    /// gives an `i1`: whether the processor has them all. That code runs when a dispatcher is first called, perhaps on
    /// several threads at once. It must give the same answer each time, and call none of the functions.
    #[must_use]
    pub fn test<V: IntoValue>(mut self, mut test: impl FnMut(&mut Builder<'_>, &[String]) -> V + 'h) -> Self {
        self.test = Some(Box::new(move |builder, set| test(builder, set).into_field(builder.module_mut())));
        self
    }

    /// Sets whether a dispatcher is an ifunc where it can be, so that the loader picks the version once. That is on a
    /// target that has ifuncs, with the built-in test, for a function that is only called and is in no comdat.
    ///
    /// Whether the program then loads depends on how it is linked, which the module does not show: a static program
    /// needs the C library's start-up code, and a shared library cannot call an ifunc of the program.
    #[must_use]
    pub fn ifunc(self, ifunc: bool) -> Self {
        Self { ifunc, ..self }
    }

    /// Gives all these functions their versions, or none.
    ///
    /// # Errors
    /// If one is refused, or a feature is not known. The module is then as it was.
    ///
    /// # Panics
    /// If the test panics or gives no `i1`. The module is then as it was.
    pub fn apply(self, module: &mut Module, functions: &[FunctionId]) -> Result<MultiversionReport, MultiversionError> {
        let mut plan = VersionPlan::new(module, functions, &self)?;
        if !plan.refusals.is_empty() {
            return Err(plan.refusals.swap_remove(0).into());
        }
        Ok(self.apply_plan(module, plan))
    }

    /// Like [`apply`](Self::apply), and leaves out the functions that are refused.
    ///
    /// # Errors
    /// If a feature is not known.
    pub fn apply_accepted(
        self,
        module: &mut Module,
        functions: &[FunctionId],
    ) -> Result<MultiversionReport, MultiversionError> {
        let plan = VersionPlan::new(module, functions, &self)?;
        Ok(self.apply_plan(module, plan))
    }

    fn apply_plan(
        mut self,
        module: &mut Module,
        VersionPlan { roots, local_callees, refusals }: VersionPlan,
    ) -> MultiversionReport {
        let module = &mut *module.keep_attrs();
        if roots.is_empty() {
            return MultiversionReport { refusals, ..MultiversionReport::default() };
        }
        let order = self.sets_by_preference(module);
        let mut selector = module.undo_on_panic(|module| Selector::new(module, &self.sets, &order, self.test.as_mut()));
        // A call of an interposable function must go through its symbol.
        let is_direct = |&id: &FunctionId| !module.global(id).is_interposable();
        let originals: Vec<_> = roots.iter().map(|root| root.function).chain(local_callees.iter().copied()).collect();
        let direct: HashSet<_> = originals.iter().copied().filter(is_direct).collect();
        let names: Vec<_> = originals.iter().map(|&id| module.function(id).name().to_vec()).collect();

        let split = |root: &plan::Root| Multiversioned {
            dispatcher: dispatch::take_symbol(module, root),
            default: root.function,
            versions: Vec::new(),
        };
        let mut functions: Vec<_> = roots.iter().map(split).collect();
        for set in &self.sets {
            let copies = copy_for(module, set, &originals, &names, &direct);
            functions.iter_mut().zip(copies).for_each(|(function, copy)| function.versions.push(copy));
        }

        let pairs: Vec<_> = functions.iter().map(|done| (done.default.into(), done.dispatcher.into())).collect();
        let defaults: HashSet<_> = functions.iter().map(|done| done.default).collect();
        module.replace_global_uses_where(&pairs, |module, found| match *found {
            GlobalUse::Call { function, inst } if defaults.contains(&function) => {
                module.function(function).callee(inst).is_none_or(|callee| !direct.contains(&callee))
            }
            _ => true,
        });
        let added: Vec<_> =
            roots.iter().zip(&functions).flat_map(|(root, done)| selector.dispatch(module, root, done)).collect();
        weaken_attrs(module, added);
        MultiversionReport { functions, local_callees, refusals }
    }

    /// The indices of the sets, least preferred first.
    fn sets_by_preference(&self, module: &Module) -> Vec<usize> {
        let back_end = triple(module).back_end();
        let count =
            |set: &[String]| back_end.map_or(set.len(), |it| it.features("", "", set.iter().map(String::as_str)).len());
        let mut order: Vec<_> = (0..self.sets.len()).collect();
        order.sort_by_key(|&index| count(&self.sets[index]));
        order
    }
}

/// Copies functions for one set. The copies call each other, where their originals are among `direct`.
fn copy_for(
    module: &mut Module,
    set: &[String],
    originals: &[FunctionId],
    names: &[Vec<u8>],
    direct: &HashSet<FunctionId>,
) -> Vec<FunctionId> {
    let suffix = set.iter().map(|entry| entry[1..].replace(['.', '-'], "_")).collect::<Vec<_>>().join("_");
    let mut copies = Vec::with_capacity(originals.len());
    for (&original, name) in originals.iter().zip(names) {
        let name = module.unused_name([name, &b"."[..], suffix.as_bytes()].concat());
        let copy = clone_function(module, original, name).expect("the plan has checked it").function;
        set.iter().for_each(|entry| module.edit(copy).enable_target_feature(&entry[1..]));
        copies.push(copy);
    }
    let copy_of: HashMap<_, _> =
        originals.iter().zip(copies.clone()).filter(|(original, _)| direct.contains(*original)).collect();
    for &copy in &copies {
        let mut function = module.edit(copy);
        let with_new_callee = |(call, _)| Some((call, *copy_of.get(&function.callee(call)?)?));
        for (call, callee) in function.calls().filter_map(with_new_callee).collect::<Vec<_>>() {
            function.set_operand(call, 0, callee);
        }
    }
    copies
}

impl std::fmt::Debug for Multiversion<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Multiversion");
        fields.field("sets", &self.sets).field("ifunc", &self.ifunc).finish_non_exhaustive()
    }
}
