//! Setting the processor and the features that a function is compiled for.

use super::FunctionMut;
use crate::ir::AttrSlot;
use crate::spec::attributes::StringAttr;

impl FunctionMut<'_> {
    /// Sets its `"target-cpu"`; an empty name removes it.
    pub fn set_target_cpu(&mut self, cpu: impl AsRef<[u8]>) {
        self.set_or_remove(StringAttr::TargetCpu, cpu.as_ref());
    }

    /// Replaces its `"target-features"`; an empty list removes it.
    pub fn set_target_features(&mut self, features: impl AsRef<[u8]>) {
        self.set_or_remove(StringAttr::TargetFeatures, features.as_ref());
    }

    /// Turns on a feature, and so all that it implies. Vectors may then be passed in other registers than callers use.
    ///
    /// # Panics
    /// If the name is empty, or has a sign or a comma.
    ///
    /// ```
    /// let mut module = ir_core::Module::parse(r#"target triple = "x86_64-linux-gnu"  declare void @f()"#)?;
    /// let mut function = module.edit(module.find_function("f").unwrap());
    ///
    /// function.enable_target_feature("avx2");
    /// assert!(function.has_target_feature("sse4.2"));
    /// function.disable_target_feature("avx");
    /// assert!(!function.has_target_feature("avx2"));
    /// assert_eq!(function.target_features().unwrap(), "+avx2,-avx");
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    #[track_caller]
    pub fn enable_target_feature(&mut self, name: &str) {
        self.append_feature('+', name);
    }

    /// Turns off a feature, and so all that imply it.
    ///
    /// # Panics
    /// If the name is empty, or has a sign or a comma.
    #[track_caller]
    pub fn disable_target_feature(&mut self, name: &str) {
        self.append_feature('-', name);
    }

    /// The last entry wins. An earlier entry with the opposite sign stays, since it also switched related features.
    #[track_caller]
    fn append_feature(&mut self, sign: char, name: &str) {
        assert_in!(
            self,
            !name.is_empty() && !name.starts_with(['+', '-']) && !name.contains(','),
            "{name:?} is not the name of one feature"
        );
        let old = self.target_features().unwrap_or_default();
        let new = format!("{sign}{name}");
        let others = old.split(|&byte| byte == b',').filter(|&entry| !entry.is_empty() && entry != new.as_bytes());
        let list = others.chain([new.as_bytes()]).collect::<Vec<_>>().join(&b',');
        self.set_target_features(list);
    }

    fn set_or_remove(&mut self, key: StringAttr, value: &[u8]) {
        if value.is_empty() {
            self.remove_attr(AttrSlot::Function, &key);
        } else {
            self.add_attr(AttrSlot::Function, (key, value));
        }
    }
}
