//! Drops the bodies that were only offered for inlining, as stock's compile does once it has inlined.
//!
//! C lets such a body differ from the function's real one, so a link must not choose it where stock's build did not.

use super::StockBuild;
use crate::module::HeterogeneousModule;

pub(super) fn drop_at_link(module: &mut HeterogeneousModule, stock: StockBuild) {
    for (id, part) in module.parts_mut() {
        let back_ends = stock.back_ends(part, id);
        part.make_declarations(|symbol| {
            let is_offered = symbol.is_definition() && !symbol.has_own_definition();
            is_offered && symbol.as_function().is_some_and(|function| back_ends.gets_unasked_lto(function))
        });
    }
}
