//! The first pass of a link, over the headers of its inputs: which take part, what their symbols come to, and the
//! target of the result.

use ir_core::Module;

use super::header::Header;
use super::input::{Input, InputKind};
use super::libraries::Libraries;
use super::symbols::SymbolTable;
use super::target::Agreement;
use super::{LinkError, Linked, pipeline};

pub(super) struct Resolved<'a> {
    /// With a module that has its target, and nothing in it yet.
    pub linked: Linked,
    pub symbols: SymbolTable,
    /// The inputs that take part, in the order of their positions. The first wave has the whole inputs.
    pub waves: Vec<Vec<Input<'a>>>,
}

struct Resolver {
    linked: Linked,
    symbols: SymbolTable,
    agreement: Agreement,
}

pub(super) fn resolve(mut inputs: Vec<Input<'_>>) -> Result<Resolved<'_>, LinkError> {
    let linked = Linked { module: Module::new(), warnings: Vec::new(), inputs: Vec::new(), skipped: Vec::new() };
    let mut resolver = Resolver { linked, symbols: SymbolTable::default(), agreement: Agreement::default() };
    let mut whole = Vec::new();
    let mut libraries = Libraries::default();
    let mut candidates = Vec::new();
    inputs.sort_by_key(|input| input.info.kind);
    pipeline::run(inputs, Input::survey, |survey| {
        let survey = survey?;
        resolver.linked.skipped.extend(survey.skipped);
        for (mut input, header) in survey.modules {
            if input.info.kind == InputKind::Whole {
                input.info.position = whole.len();
                resolver.enter(&input, &header)?;
                whole.push(input);
            } else {
                libraries.add(&header, &mut resolver.symbols);
                candidates.push(input);
            }
        }
        Ok(())
    })?;

    // Libraries are entered in the order of adding, which breaks ties, and are moved in that of their waves.
    let chosen = libraries.choose(&resolver.symbols);
    let mut positions = vec![None; candidates.len()];
    for (position, &index) in (whole.len()..).zip(chosen.iter().flatten()) {
        positions[index] = Some(position);
    }
    let mut taking_part = Vec::new();
    for (mut input, position) in candidates.into_iter().zip(positions) {
        if let Some(position) = position {
            input.info.position = position;
            taking_part.push(input);
        }
    }
    let mut entered = Vec::new();
    pipeline::run(taking_part, Input::survey, |survey| {
        for (input, header) in survey?.modules {
            resolver.enter(&input, &header)?;
            entered.push(input);
        }
        Ok(())
    })?;
    resolver.symbols.finish()?;
    entered.sort_by_key(|input| input.info.position);
    let mut entered = entered.into_iter();
    let mut waves = vec![whole];
    waves.extend(chosen.iter().map(|wave| entered.by_ref().take(wave.len()).collect()));
    Ok(Resolved { linked: resolver.linked, symbols: resolver.symbols, waves })
}

impl Resolver {
    fn enter(&mut self, input: &Input<'_>, header: &Header) -> Result<(), LinkError> {
        let result = &mut self.linked.module;
        if self.linked.inputs.is_empty() {
            result.source_filename.clone_from(&header.outline.source_filename);
        }
        result.set_lto_summary(result.has_lto_summary() || header.outline.has_lto_summary());
        self.agreement.add(&header.outline, result).map_err(|reason| LinkError::clash(&input.info.name, reason))?;
        self.linked.inputs.push(input.info.name.clone());
        self.symbols.enter(&input.info, header)
    }
}
