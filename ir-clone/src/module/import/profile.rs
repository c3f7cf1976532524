//! What a profile needs beside the counters of imported code. Nothing refers to these globals.

use ir_core::spec::instrumentation::{self as names, COVERAGE_MAPPING, LOWERED_NAMES, PROFILE_SETTINGS};
use ir_core::{Constant, GlobalId, GlobalOperand, GlobalRef, Module};

use super::plan::{ImportPlanner, Need};

impl ImportPlanner<'_, '_> {
    /// Plans for the records and the names of the counters among these globals.
    pub(super) fn follow_counters(&mut self, source: &Module, globals: &[GlobalId]) {
        for global in globals.iter().map(|&id| source.global(id)) {
            let name = global.name();
            let is_counter = name.starts_with(names::COUNTERS_PREFIX) || name.starts_with(names::NAME_PREFIX);
            if !is_counter || !self.is_copied(global.id()) {
                continue;
            }
            for companion in companions(source, global) {
                let is_present = self.twin(companion).is_some_and(|twin| !twin.is_declaration());
                if !is_present && !companion.is_declaration() {
                    self.pending.push_back((companion.id(), Need::Definition));
                }
            }
        }
    }
}

/// Of a function's lowered counters, or of its name before lowering.
fn companions<'m>(module: &'m Module, global: GlobalRef<'m>) -> Vec<GlobalRef<'m>> {
    let find = |name: &[u8]| module.find_global(name).map(|id| module.global(id));
    let initializer = |global: GlobalRef<'m>| module.constant(global.operand(GlobalOperand::Target)?);
    let stem = global.name().as_bytes().strip_prefix(names::COUNTERS_PREFIX);
    let data = stem.and_then(|stem| find(&[names::DATA_PREFIX, stem].concat()));
    let name_hash = match initializer(data.unwrap_or(global)) {
        Some(Constant::Aggregate(fields)) => module.integer(fields[0]).and_then(|hash| hash.to_u64()),
        Some(Constant::Bytes(name)) => Some(names::name_hash(name)),
        _ => None,
    };
    let record = name_hash.and_then(|hash| find(names::coverage_record(hash).as_bytes()));

    let mut companions = Vec::from_iter(data);
    companions.extend(data.and_then(|_| find(LOWERED_NAMES.as_bytes())));
    companions.extend(record);
    companions.extend(record.and_then(|_| find(COVERAGE_MAPPING.as_bytes())));
    companions.extend(PROFILE_SETTINGS.iter().filter_map(|name| find(name.as_bytes())));
    companions
}
