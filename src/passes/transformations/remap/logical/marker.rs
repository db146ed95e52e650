//! The calls through which a kernel in logical form reads its place in the box, and the original launch's sizes.

use std::ops::Range;

use crate::calls::{Register, Role};
use crate::llvm::{Attributes, Builder, Function, Instruction, Metadata, Module, Place, Value};
use crate::offload::{Axis, Input};
use crate::passes::transformations::remap::gpu::Gpu;

/// A number of 32 bits, which is never negative.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Marker {
    /// The logical thread's coordinate.
    Index(Axis),
    /// The box's first coordinate.
    First(Axis),
    /// The one after its last.
    End(Axis),
}

impl Marker {
    pub fn of(value: Value<'_>) -> Option<Self> {
        match Role::of(value) {
            Role::Register(Register::LogicalIndex, axis) => Some(Self::Index(axis)),
            Role::Register(Register::LogicalFirst, axis) => Some(Self::First(axis)),
            Role::Register(Register::LogicalEnd, axis) => Some(Self::End(axis)),
            _ => None,
        }
    }

    /// Every place where a function reads a marker.
    pub fn all_in(function: Function<'_>) -> Vec<(Instruction<'_>, Self)> {
        function.instructions().filter_map(|found| Some((found, Self::of(found.value())?))).collect()
    }

    pub fn read<'m>(self, builder: &Builder<'m>) -> Value<'m> {
        read_number(builder, &self.name(), 0..i32::MAX as u32)
    }

    /// Removes the declarations, once nothing calls them.
    pub fn undeclare(module: &mut Module) {
        let all = Axis::ALL.into_iter().flat_map(|axis| [Self::Index(axis), Self::First(axis), Self::End(axis)]);
        let sizes = Axis::ALL.into_iter().flat_map(|axis| [Input::BlockSize(axis), Input::GridSize(axis)].map(name_of));
        let is_unused = |name: &String| module.function(name).is_some_and(|function| !function.is_used());
        module.erase_globals(Vec::from_iter(all.map(Self::name).chain(sizes).filter(is_unused)));
    }

    fn name(self) -> String {
        let (what, axis) = match self {
            Self::Index(axis) => ("index", axis),
            Self::First(axis) => ("first", axis),
            Self::End(axis) => ("end", axis),
        };
        format!("hetlink.logical.{what}.{}", axis.name())
    }
}

/// Reads one of the original launch's sizes. AMD's own way is a load, which LLVM may merge with another past recognition.
pub(super) fn read_size<'m>(builder: &Builder<'m>, size: Input) -> Value<'m> {
    read_number(builder, &name_of(size), 1..Gpu::greatest(size) + 1)
}

fn name_of(size: Input) -> String {
    match size {
        Input::BlockSize(axis) => format!("hetlink.logical.block.{}", axis.name()),
        Input::GridSize(axis) => format!("hetlink.logical.grid.{}", axis.name()),
        Input::Parameter(_) | Input::Field(..) => unreachable!("only a size has a marker"),
    }
}

fn read_number<'m>(builder: &Builder<'m>, name: &str, range: Range<u32>) -> Value<'m> {
    let context = builder.context();
    let call = builder.call(name, context.integer(32), &[]);
    let callee = call.callee().expect("the call is direct");
    for promise in ["memory", "speculatable", "nounwind", "willreturn", "nosync"] {
        callee.add(Place::Function, promise, 0);
    }
    callee.add(Place::Result, "noundef", 0);
    let range = [range.start, range.end].map(|end| Metadata::constant(context.i32(end)));
    call.set_metadata("range", Metadata::node(context, range));
    call.value()
}
