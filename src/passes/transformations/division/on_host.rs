//! For CUDA and HIP, the host works out each reciprocal and passes it to a clone as extra arguments.

use std::collections::BTreeSet;

use super::reciprocal::{PARTS, Reciprocal};
use super::{has_variable_divisor, is_signed};
use crate::analysis::index::Expressions;
use crate::analysis::kernel::CallTree;
use crate::llvm::{Attributes, Instruction, Parameter, Place};
use crate::passes::transformations::narrowing::Narrowing;
use crate::passes::variant::Divisor;
use crate::passes::{Pass, Remark};

/// How many reciprocals a launch may pass.
pub const MAX_DIVISORS: usize = 16;
/// How many bytes of parameters every GPU allows, less room for AMD's hidden ones and for the reciprocals.
const MAX_PARAMETER_BYTES: u64 = 4_096 - 256 - (MAX_DIVISORS * PARTS * 8) as u64;

/// A GPU kernel's divisions, each with its divisor or the reason that it must stay.
pub struct Divisions<'m>(Vec<(Instruction<'m>, Result<Divisor, &'static str>)>);

impl<'m> Divisions<'m> {
    /// A division that `narrowing` covers gets a 32-bit divisor.
    pub fn of(tree: &CallTree<'m>, expressions: &Expressions<'_, 'm>, narrowing: Option<&Narrowing<'m>>) -> Self {
        let has_room = has_room_for_arguments(tree, 0);
        let divisor_of = |division: Instruction<'m>| {
            let value = expressions.get(division.operand(1)).ok_or("its divisor is not fixed for the launch")?;
            match narrowing.and_then(|narrowing| narrowing.is_signed(division)) {
                _ if division.function() != tree.kernel() => Err("it is in a function that is not inlined"),
                _ if !has_room => Err("the kernel has no room for more parameters"),
                Some(is_signed) => Ok(Divisor { value: value.resized(32), is_signed }),
                None => Ok(Divisor { value, is_signed: is_signed(division) }),
            }
        };
        let divisions = tree.instructions().filter(|&found| tree.target.is_gpu() && has_variable_divisor(found));
        Self(divisions.map(|division| (division, divisor_of(division))).collect())
    }

    pub fn divisors(&self) -> BTreeSet<Divisor> {
        self.0.iter().filter_map(|(_, divisor)| divisor.clone().ok()).collect()
    }

    pub fn refusals(&self) -> impl Iterator<Item = Remark> {
        self.0.iter().filter_map(|(division, divisor)| {
            let message = format!("a division stays: {}", divisor.as_ref().err()?);
            Some(Remark::declined(Pass::Division, message).at(division.location()))
        })
    }

    /// Uses the reciprocals in a clone's last parameters.
    pub fn replace(&self, tree: &CallTree<'m>, divisors: &[Divisor]) {
        let parameters: Vec<_> = tree.kernel().parameters().map(|parameter| parameter.value()).collect();
        let (parts, _) = parameters[parameters.len() - PARTS * divisors.len()..].as_chunks();
        for (divisor, &parts) in divisors.iter().zip(parts) {
            for &(division, _) in self.0.iter().filter(|(_, found)| found.as_ref() == Ok(divisor)) {
                let reciprocal = Reciprocal { is_signed: divisor.is_signed, parts };
                division.replace_uses_with(reciprocal.stand_in_for(&tree.module.before(division), division));
            }
        }
    }
}

/// Whether reciprocals fit, and some more. It allows for padding, as if each parameter were aligned to 16 bytes.
pub fn has_room_for_arguments(tree: &CallTree<'_>, more_bytes: u64) -> bool {
    let size = |parameter: Parameter<'_>| {
        let place = Place::Parameter(parameter.index());
        let contents = ["byval", "byref"].iter().find_map(|name| tree.kernel().attribute_type(place, name));
        tree.module.allocation_size(contents.unwrap_or(parameter.ty())).next_multiple_of(16)
    };
    tree.kernel().parameters().map(size).sum::<u64>() + more_bytes <= MAX_PARAMETER_BYTES
}
