//! A function that is ready to be inlined. All that takes a pass over its body is done here, once for many calls.

use std::cell::OnceCell;

use ir_core::{FunctionId, InstId, MdId, MdValue, Module, SharedBody};

use super::alias;
use super::callee_info::CalleeInfo;
use crate::function::prune::Template;

pub(super) struct Callee {
    /// The body that is copied, which the function itself may have moved on from.
    pub template: Template,
    pub info: CalleeInfo,
    /// The alias domains that go by a string, and that string.
    pub named_domains: Vec<(MdId, MdValue)>,
    /// The same with glue for users' returns, and with glue for their calls too, each made when first needed.
    pub glued: [OnceCell<Box<Callee>>; 2],
    /// In one of those, the body without glue, and the instruction of LLVM's that stands for each of its users'.
    pub original: Option<SharedBody>,
    pub plain_forms: Vec<(InstId, InstId)>,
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
        Self {
            template,
            info: CalleeInfo::of(module.function(function)),
            named_domains,
            glued: Default::default(),
            original: None,
            plain_forms: Vec::new(),
        }
    }
}
