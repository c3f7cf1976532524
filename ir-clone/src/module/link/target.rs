//! The release, the triple and the data layout of the result.

use ir_core::{LlvmRelease, Module};

use super::input::LoadedInput;
use super::{LinkError, Linked};
use crate::module::compatible;

/// Brings the units to one release, and gives an empty module for them all.
pub(super) fn agree(units: &mut [LoadedInput]) -> Result<Linked, LinkError> {
    let ranges = || units.iter().map(|unit| unit.module.llvm_releases());
    let oldest = ranges().map(|range| *range.start()).max().unwrap_or(LlvmRelease::DEFAULT);
    let newest = ranges().map(|range| *range.end()).filter(|&end| end >= oldest).min().unwrap_or(oldest);
    let is_older = |unit: &LoadedInput| *unit.module.llvm_releases().end() < oldest;

    let (mut module, mut warnings) = (Module::new(), Vec::new());
    module.upgrade_to(oldest..=newest);
    module.set_lto_summary(units.iter().any(|unit| unit.module.has_lto_summary()));
    module.source_filename = units.first().and_then(|unit| unit.module.source_filename.clone());
    let stating = |text: fn(&Module) -> &Vec<u8>| units.iter().filter(move |unit| !text(&unit.module).is_empty());
    if let Some(unit) = stating(|module| &module.target_triple).next() {
        module.target_triple.clone_from(&unit.module.target_triple);
    }
    // A back end wants the layout of its own release.
    if let Some(unit) = stating(|module| &module.data_layout).min_by_key(|unit| is_older(unit)) {
        module.data_layout.clone_from(&unit.module.data_layout);
    }

    let is_alone = units.len() == 1;
    for unit in units {
        compatible::check_architectures(&unit.module, &module).map_err(|reason| unit.refusal(reason))?;
        let differs = |what, text: fn(&Module) -> &Vec<u8>| {
            let [own, kept] = [&unit.module, &module].map(|module| text(module).escape_ascii());
            unit.warning(format!("its {what} is `{own}`, and the result has `{kept}`"))
        };
        if compatible::check_layouts(&unit.module, &module, Some(newest)).is_err() {
            warnings.push(differs("data layout", |module| &module.data_layout));
        }
        if !unit.module.target_triple.is_empty() && unit.module.target_triple != module.target_triple {
            warnings.push(differs("triple", |module| &module.target_triple));
        }
        let was_older = is_older(unit);
        if !is_alone {
            unit.module.upgrade_to(oldest..=newest);
        }
        if was_older {
            let too_old = |reason| LinkError::TooOld { input: unit.name.clone(), reason };
            unit.module.check_llvm_release(oldest).map_err(too_old)?;
        }
    }
    Ok(Linked { module, warnings })
}
