//! The names that symbols had before LLVM or hetlink made them unique.

use rustc_hash::FxHashMap;

use crate::llvm::{Global, Module};
use crate::module::{DeviceId, foreign};
use crate::offload::demangle;

/// The name as the user would know it.
pub(super) fn readable(symbol: Global<'_>) -> String {
    Some(demangle(&original(symbol))).filter(|name| !name.is_empty()).unwrap_or_else(|| "(unnamed)".to_owned())
}

/// The name that the symbol has in an object of its own file. Linking IR adds a number to a static whose name is taken.
pub(super) fn original(symbol: Global<'_>) -> String {
    let name = explicit_host_name(symbol).unwrap_or_else(|| symbol.name());
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let stem = name.rsplit_once('.').filter(|(_, suffix)| symbol.is_local() && is_number(suffix));
    stem.map_or(&*name, |(stem, _)| stem).trim_start_matches('\x01').to_owned()
}

/// The symbol of the host that a name such as `[target][0]limit` stands for.
pub(super) fn explicit_host_name(symbol: Global<'_>) -> Option<String> {
    foreign::Reference::of(symbol).filter(|found| found.device == DeviceId::HOST).map(|found| found.symbol)
}

/// Whether a C++ name is mangled as that of a static, or of a member of an unnamed namespace.
pub(super) fn is_local_to_its_file(name: &str) -> bool {
    let mut rest = name.strip_prefix("_ZN").or_else(|| name.strip_prefix("_Z")).unwrap_or_default();
    while let Some(digits) = rest.find(|letter: char| !letter.is_ascii_digit()).filter(|&digits| digits > 0) {
        let length = rest[..digits].parse::<usize>().ok();
        rest = length.and_then(|length| rest[digits..].get(length..)).unwrap_or_default();
    }
    rest.starts_with('L') || name.contains("12_GLOBAL__N_")
}

/// A module's variables, grouped by their original names.
pub(super) struct Namesakes(FxHashMap<String, Vec<String>>);

impl Namesakes {
    pub fn in_module(module: &Module) -> Self {
        let mut groups = FxHashMap::<_, Vec<_>>::default();
        for variable in module.variables().filter(|variable| !variable.is_private()) {
            if explicit_host_name(*variable).is_none() {
                groups.entry(original(*variable)).or_default().push(variable.name());
            }
        }
        groups.values_mut().for_each(|names| names.sort());
        Self(groups)
    }

    /// The present names, sorted, of the variables whose original name is that of `symbol`.
    pub fn of(&self, symbol: Global<'_>) -> &[String] {
        self.0.get(&original(symbol)).map_or(&[], Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mangled_names_say_whether_they_are_local() {
        for name in ["_ZL5count", "_ZN5outer5innerL5countE", "_ZN12_GLOBAL__N_15countE"] {
            assert!(is_local_to_its_file(name), "{name}");
        }
        for name in ["Limit", "_ZN5outer5LimitE", "_ZN3BoxILi4EE5countE", "_ZN99", "_ZN99999999999999999999999L"] {
            assert!(!is_local_to_its_file(name), "{name}");
        }
    }
}
