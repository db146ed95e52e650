//! Passes what is known of an argument on to the function that receives it, through direct calls and brokers alike.

use crate::llvm::{Attributes, CallSite, Function, Place, Value};

/// Folds each parameter of `function` for which every site passes the same constant, and keeps the alignment that
/// every site's argument has. Returns whether anything was folded.
pub fn propagate_into(function: Function<'_>) -> bool {
    let (sites, are_all_known) = CallSite::all_of(function);
    let mut has_folded = false;
    for parameter in function.parameters().filter(|parameter| are_all_known && parameter.is_used()) {
        let place = Place::Parameter(parameter.index());
        let Some(arguments) = sites.iter().map(|site| site.argument(parameter)).collect::<Option<Vec<_>>>() else {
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
