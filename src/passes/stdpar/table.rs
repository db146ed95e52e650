//! The table that rocThrust reads: `{integer count, ptr entries, {ptr name, ptr slot}}`.
//! The last member only gives the type of an entry.

use super::GLOBAL_MEMORY;
use super::error::{Cause, StdparError};
use crate::llvm::{Module, Type, Value, Variable};

pub(super) const NAME: &str = "__hipstdpar_symbol_indirection_table";

/// A table whose shape has been checked.
pub(super) struct Table<'d> {
    device: &'d Module,
    variable: Variable<'d>,
    count: Type<'d>,
    entries: Type<'d>,
    entry: Type<'d>,
    name: Type<'d>,
    slot: Type<'d>,
}

impl<'d> Table<'d> {
    /// The device's table, if it has one.
    pub fn of(device: &'d Module) -> Result<Option<Self>, StdparError> {
        device.variable(NAME).map(|variable| Self::read(device, variable).map_err(wrong_shape)).transpose()
    }

    fn read(device: &'d Module, variable: Variable<'d>) -> Result<Self, String> {
        let ty = variable.content_type();
        let members = ty.members().ok_or_else(|| format!("it must be a struct, not `{ty:?}`"))?;
        let [count, entries, entry] = members[..] else {
            return Err(format!("it must have 3 members, not {}", members.len()));
        };
        if count.integer_bits().is_none() {
            return Err(format!("its first member, the count, must be an integer, not `{count:?}`"));
        }
        if !entries.is_pointer() {
            return Err(format!("its second member, the entries, must be a pointer, not `{entries:?}`"));
        }
        match entry.members().as_deref() {
            Some(&[name, slot]) if name.is_pointer() && slot.is_pointer() => {
                Ok(Self { device, variable, count, entries, entry, name, slot })
            }
            _ => Err(format!("its third member, an entry, must be a struct of two pointers, not `{entry:?}`")),
        }
    }

    pub fn is_filled(&self) -> bool {
        let count = self.variable.initialiser().and_then(|contents| contents.elements().next());
        count.and_then(Value::as_unsigned).is_some_and(|count| count > 0)
    }

    /// Lists each name, with the address of the slot that is to hold that symbol's address.
    pub fn fill(&self, slots: impl Iterator<Item = (String, Value<'d>)>) -> Result<(), StdparError> {
        let add = |contents, pointer| self.device.add_constant_in(GLOBAL_MEMORY, "", contents).cast_to(pointer);
        let entries = slots.map(|(name, slot)| {
            self.entry
                .constant_struct(&[add(self.device.context().c_string(&name), self.name), slot.displaced(0, self.slot)])
        });
        let entries: Vec<_> = entries.collect();
        if self.count.integer_bits() < Some(usize::BITS - entries.len().leading_zeros()) {
            return Err(wrong_shape(format!(
                "its first member, the count, is too narrow for {} entries",
                entries.len()
            )));
        }
        let members = [
            self.count.constant(entries.len() as u64),
            add(self.entry.constant_array(&entries), self.entries),
            self.entry.zero(),
        ];
        self.variable.set_initialiser(self.variable.content_type().constant_struct(&members));
        Ok(())
    }
}

fn wrong_shape(fault: String) -> StdparError {
    StdparError { symbol: NAME.to_owned(), cause: Cause::Shape(fault), path: Vec::new(), location: None }
}
