//! The source locations that the host passes to libomptarget, which parses them at every call.

use crate::llvm::{Call, Module};

/// What clang passes when there is no debug information.
const UNKNOWN: &str = ";unknown;unknown;0;0;;";
/// A location is a reserved word, flags, another reserved word, the length of its text, and the text.
const MEMBERS: usize = 5;
/// The only flag of a location that is passed to libomptarget.
const FROM_C: u32 = 2;

/// Removes the locations that clang wrote only because it was asked to track lines for remarks.
pub fn drop_tracked_locations(host: &Module) {
    let entries = host.functions().filter(|function| function.name().starts_with("__tgt_target_"));
    let calls = entries.flat_map(|entry| entry.callers()).filter(|call| call.function().only_tracks_lines());
    let mut unknown = None;
    for call in Vec::from_iter(calls.filter(|&call| has_location(call))) {
        let location = unknown.get_or_insert_with(|| {
            let context = host.context();
            let text = host.add_constant_in(0, "", context.c_string(UNKNOWN)).value();
            let words = [0, FROM_C, 0, UNKNOWN.len() as u32].map(|word| context.i32(word));
            host.add_constant_in(0, "", context.structure(&[&words[..], &[text]].concat())).value()
        });
        call.set_operand(0, *location);
    }
}

fn has_location(call: Call<'_>) -> bool {
    let contents = call.arguments().next().and_then(|first| first.as_variable()?.constant_contents());
    contents.is_some_and(|contents| contents.is_composite() && contents.operands().count() == MEMBERS)
}
