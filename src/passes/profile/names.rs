//! What a profile calls kernels and their inputs. Stored profiles depend on these spellings, so they never change.

use crate::offload::{Axis, Input, Kernel, Passing};

/// What tells one kernel from another, in every checkout of a program.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) struct KernelKey {
    pub name: String,
    /// A letter for how each parameter is passed, in brackets.
    pub signature: String,
}

impl KernelKey {
    /// The kernel must have a launch.
    pub fn of(kernel: &Kernel<'_>) -> Self {
        let letter = |passing: &Passing<'_>| match passing {
            Passing::Bytes(_) => 'v',
            Passing::Private(_) => 's',
            Passing::Mapped { .. } => 'm',
            Passing::Opaque => '-',
        };
        let letters: String = kernel.launches[0].parameters.iter().map(letter).collect();
        Self { name: kernel.portable_name().replace(char::is_whitespace, "_"), signature: format!("({letters})") }
    }
}

pub(super) fn column_name(input: Input) -> String {
    match input {
        Input::Parameter(index) => format!("arg{index}"),
        Input::Field(index, offset) => format!("arg{index}@{offset}"),
        Input::BlockSize(axis) => format!("block.{}", axis.name()),
        Input::GridSize(axis) => format!("grid.{}", axis.name()),
    }
}

pub(super) fn column_named(name: &str) -> Option<Input> {
    let Some(argument) = name.strip_prefix("arg") else {
        let mut shapes = Axis::ALL.into_iter().flat_map(|axis| [Input::BlockSize(axis), Input::GridSize(axis)]);
        return shapes.find(|&shape| column_name(shape) == name);
    };
    Some(match argument.split_once('@') {
        Some((index, offset)) => Input::Field(index.parse().ok()?, offset.parse().ok()?),
        None => Input::Parameter(argument.parse().ok()?),
    })
}
