//! Passes what is known of an argument on to the function that receives it, through direct calls and brokers alike.

use crate::llvm::{Attributes, CallSite, Function, Place, Value};
use crate::module::HeterogeneousModule;

/// Folds every parameter that always receives the same constant, through direct calls, brokers with `!callback` and
/// heterogeneous callbacks. Only a local function's callers are all known, and only numbers and null cross devices.
pub fn propagate_constants(module: &HeterogeneousModule) {
    let sites = module.call_sites();
    let functions = module.parts().flat_map(|(_, part)| part.functions());
    let mut pending: Vec<_> = functions.filter(|function| function.is_local()).collect();
    while let Some(function) = pending.pop() {
        if propagate_from(sites.of(function), function) {
            pending.extend(sites.entered_by(function).filter(|callee| callee.is_local()));
        }
    }
}

/// Folds each parameter of `function` for which every site passes the same constant, and keeps the alignment that
/// every site's argument has. Returns whether anything was folded.
pub fn propagate_into(function: Function<'_>) -> bool {
    propagate_from(CallSite::all_of(function), function)
}

fn propagate_from<'m>((sites, are_all_known): (Vec<CallSite<'m>>, bool), function: Function<'m>) -> bool {
    let mut has_folded = false;
    for parameter in function.parameters().filter(|parameter| are_all_known && parameter.is_used()) {
        let place = Place::Parameter(parameter.index());
        let argument = |site: &CallSite<'m>| site.argument(parameter)?.as_seen_from(parameter.ty().context());
        let Some(arguments) = sites.iter().map(argument).collect::<Option<Vec<_>>>() else {
            continue;
        };
        match arguments[..] {
            _ if function.has(place, "byval") => {}
            [first, ref rest @ ..] if is_same_in_every_thread(first) && rest.iter().all(|&other| other == first) => {
                parameter.replace_uses_with(first);
                has_folded = true;
            }
            _ => arguments
                .iter()
                .map(|&argument| alignment(argument))
                .min()
                .flatten()
                .into_iter()
                .for_each(|bytes| function.add(place, "align", bytes)),
        }
    }
    has_folded
}

/// A broker may call back on another thread, where a thread-local variable has another address.
fn is_same_in_every_thread(value: Value<'_>) -> bool {
    match value.as_global() {
        Some(global) => !global.as_variable().is_some_and(|variable| variable.is_thread_local()),
        None => value.is_constant() && value.operands().all(is_same_in_every_thread),
    }
}

fn alignment(value: Value<'_>) -> Option<u64> {
    let parameter = value.as_parameter()?;
    parameter.function().number(Place::Parameter(parameter.index()), "align")
}
