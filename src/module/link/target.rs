//! What a module was compiled for, and which modules belong together.

use std::collections::BTreeMap;

use crate::llvm::{self, Attributes, Module, Place};

/// What a module was compiled for.
#[derive(Clone, Debug)]
pub struct Target {
    pub triple: String,
    pub data_layout: String,
    /// A GPU's model and features, such as `gfx90a:xnack+`. It is empty for a library that suits any model.
    pub processor: String,
    /// Whether the module is known not to be a host's.
    pub is_device: bool,
}

impl Target {
    pub fn of(module: &Module) -> Self {
        let mut target = Self {
            triple: module.triple(),
            data_layout: module.data_layout(),
            processor: String::new(),
            is_device: module.has_flag("openmp-device"),
        };
        target.set_processor(&processor_of(module).unwrap_or_default());
        target
    }

    /// Code for different models of one CPU links together, so only a GPU's model is kept.
    pub fn set_processor(&mut self, processor: &str) {
        if self.is_gpu() && !["", "generic"].contains(&processor) {
            processor.clone_into(&mut self.processor);
        }
    }

    pub fn is_gpu(&self) -> bool {
        ["nvptx", "amdgcn", "r600", "spir"].iter().any(|family| self.triple.starts_with(family))
    }

    /// Whether code for the two can be in one module.
    pub fn suits(&self, other: &Self) -> bool {
        let ((model, features), (other_model, other_features)) = (self.model(), other.model());
        let features_agree =
            features.iter().all(|(name, is_on)| other_features.get(name).is_none_or(|other| other == is_on));
        let models_agree = model.is_empty() || other_model.is_empty() || (model == other_model && features_agree);
        self.platform() == other.platform() && models_agree
    }

    /// Takes on what another target, which suits this one, says more exactly.
    pub fn narrow_to(&mut self, other: &Self) {
        if self.triple.is_empty() || other.processor.len() > self.processor.len() {
            *self = Self { is_device: self.is_device, ..other.clone() };
        }
    }

    /// The parts of the triple that must match. The vendor never matters, and a GPU's libraries name any system.
    fn platform(&self) -> Vec<String> {
        let triple = llvm::normalise_triple(&self.triple);
        let parts = triple.split('-').enumerate().filter(|&(index, _)| index == 0 || (index > 1 && !self.is_gpu()));
        parts.map(|(_, part)| part.to_owned()).collect()
    }

    fn model(&self) -> (&str, BTreeMap<&str, bool>) {
        let mut words = self.processor.split(':');
        let model = words.next().unwrap_or_default();
        (model, words.map(|feature| (feature.trim_end_matches(['+', '-']), feature.ends_with('+'))).collect())
    }
}

/// Clang states the processor on each function, and AMD's two features that split a model beside it.
fn processor_of(module: &Module) -> Option<String> {
    let (function, model) = module.functions().find_map(|at| Some((at, at.text(Place::Function, "target-cpu")?)))?;
    let features = function.text(Place::Function, "target-features").unwrap_or_default();
    let settings = features.split(',').filter_map(|feature| feature.split_at_checked(1));
    let settings = settings.filter(|(_, name)| ["sramecc", "xnack"].contains(name));
    Some(settings.fold(model, |processor, (sign, name)| format!("{processor}:{name}{sign}")))
}
