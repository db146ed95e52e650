//! The shared memory of logical blocks, of which each item needs its own.

use super::items::Item;
use crate::llvm::{Builder, Value, Variable};
use crate::passes::mapping::Unit;
use crate::passes::transformations::remap::gpu::SHARED;
use crate::passes::transformations::remap::logical::Logical;
use crate::passes::variant::{ALIGNMENT, Precondition};

/// Each shared variable that belongs to a logical block, with its copies for the items after the first.
pub(super) struct SharedMemory<'m>(Vec<(Variable<'m>, Vec<Value<'m>>)>);

impl<'m> SharedMemory<'m> {
    /// Finds the variables, and makes no copies yet.
    pub fn of(logical: &Logical<'_, 'm>) -> Self {
        let users = logical.kernel().instructions().filter(|_| logical.space.unit == Unit::Block);
        let (constants, mut seen) = (users.flat_map(|user| user.operands()), Default::default());
        let parts = constants.filter(|own| own.is_constant()).flat_map(|own| own.unseen_parts(&mut seen));
        let variables = parts.filter_map(Value::as_variable).filter(|own| own.ty().address_space() == Some(SHARED));
        Self(variables.map(|variable| (variable, Vec::new())).collect())
    }

    /// Whether a variable needs more than [`ALIGNMENT`], which is all that the copies' sizes allow for.
    pub fn is_overaligned(&self, logical: &Logical<'_, 'm>) -> bool {
        self.0.iter().any(|(variable, _)| logical.tree.module.low_zero_bits(variable.value()) > ALIGNMENT.ilog2())
    }

    /// The bytes of those variables that have a size.
    pub fn static_bytes(&self, logical: &Logical<'_, 'm>) -> u64 {
        let sized = self.0.iter().filter(|(variable, _)| variable.is_definition());
        sized.map(|(own, _)| logical.tree.module.allocation_size(own.content_type()).next_multiple_of(ALIGNMENT)).sum()
    }

    /// Whether some have none. Those all start at the memory that the launch asks for.
    pub fn has_dynamic(&self) -> bool {
        self.0.iter().any(|(variable, _)| !variable.is_definition())
    }

    /// Makes the copies. Those of the launch's memory are static, and as large as the variant allows that to be.
    pub fn copy(&mut self, logical: &Logical<'_, 'm>, count: usize) {
        let module = logical.tree.module;
        let most = logical.variant.all_preconditions().into_iter().find_map(|precondition| match precondition {
            Precondition::SharedAtMost(bytes) => Some(module.context().integer(8).array(bytes as usize)),
            _ => None,
        });
        for _ in 0..count {
            let dynamic = most.map(|ty| logical.gpu.shared_variable(module, ty));
            for (variable, copies) in &mut self.0 {
                copies.push(match variable.is_definition() {
                    true => variable.duplicate(&variable.name()).value(),
                    false => dynamic.expect("the launch's shared memory has a limit"),
                });
            }
        }
    }

    /// Whether this is a constant that is made from the address of one of the variables.
    pub fn is_in(&self, value: Value<'m>) -> bool {
        self.copies(value).is_some() || value.ingredients().any(|part| self.is_in(part))
    }

    /// What a value that is no instruction is in an item's logical block.
    pub fn for_item(&self, builder: &Builder<'m>, value: Value<'m>, item: Item) -> Value<'m> {
        match self.copies(value) {
            _ if item == 0 || !self.is_in(value) => value,
            Some(copies) => copies[item - 1],
            None => {
                builder.rebuild(value, &Vec::from_iter(value.operands().map(|part| self.for_item(builder, part, item))))
            }
        }
    }

    fn copies(&self, value: Value<'m>) -> Option<&[Value<'m>]> {
        self.0.iter().find(|(variable, _)| variable.value() == value).map(|(_, copies)| &copies[..])
    }
}
