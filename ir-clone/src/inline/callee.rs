//! A function prepared for inlining. Every pass over its body is made here, once for many calls.

use std::cell::OnceCell;

use ir_core::{FunctionId, InstId, MdId, MdValue, Module, SharedBody};

use super::alias;
use super::callee_info::CalleeInfo;
use crate::function::prune::Template;

pub(super) struct Callee {
    /// The body that is copied, which is a snapshot: the function itself may have changed since.
    pub template: Template,
    pub info: CalleeInfo,
    /// The alias domains that are identified by a string, each with its string.
    pub named_domains: Vec<(MdId, MdValue)>,
    /// The callee with users' returns made plain, and with their calls made plain too. Each is built on demand.
    pub glued: [OnceCell<Box<Callee>>; 2],
    /// In a glued callee: the body without glue, and each custom instruction with the plain one that replaced it.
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
