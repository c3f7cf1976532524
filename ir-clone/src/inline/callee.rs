//! A function that is ready to be inlined. All that takes a pass over its body is done here, once for many calls.

use ir_core::{FunctionId, MdId, MdValue, Module};

use super::alias;
use super::callee_info::CalleeInfo;
use crate::prune::Template;

pub(super) struct Callee {
    /// The body that is copied, which the function itself may have moved on from.
    pub template: Template,
    pub info: CalleeInfo,
    /// The alias domains that go by a string, and that string.
    pub named_domains: Vec<(MdId, MdValue)>,
}

impl Callee {
    pub fn for_one_call(module: &Module, function: FunctionId) -> Self {
        Self::new(module, function, Template::for_one_copy(module.shared_body(function)))
    }

    pub fn for_many_calls(module: &Module, function: FunctionId) -> Self {
        Self::new(module, function, Template::for_many_copies(module, function))
    }

    fn new(module: &Module, function: FunctionId, template: Template) -> Self {
        let named_domains = alias::named_domains(module, &template.body);
        Self { template, info: CalleeInfo::of(module.function(function)), named_domains }
    }
}
