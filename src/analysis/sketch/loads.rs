//! Foresees the integers and pointers that a kernel loads.
//!
//! Nearly all are guessed. But threads also hand each other trip counts and addresses through shared memory, and a load
//! of one of those is worked out as its sender would have.

use super::accesses::buffer_of;
use super::formulas::Operator;
use super::number::Number;
use super::values::{Moment, Reader};
use crate::llvm::{Instruction, Opcode, Type, Value};

/// A store outside any loop, to an address in shared memory that is constant or rises evenly from thread to thread.
#[derive(Clone, Copy)]
pub(super) struct Message<'m> {
    store: Instruction<'m>,
    array: Value<'m>,
    /// The first thread's address, and how many bytes apart the threads' are.
    start: i64,
    pitch: i64,
}

impl<'m> Reader<'_, 'm> {
    /// Remembers an instruction if it is a message. A constant is none, since it is likely only to start a sum.
    pub fn note_message(&mut self, store: Instruction<'m>) {
        let may_be = store.is(Opcode::Store) && !store.operand(0).is_constant() && !self.tree.is_repeated(store);
        let Some((array, true)) = may_be.then(|| buffer_of(store.operand(1), self.tree)).flatten() else { return };
        let Number { terms, constant: start } = self.number(store.operand(1), store.block(), None);
        if terms.len() <= 1 {
            self.messages.push(Message { store, array, start, pitch: terms.into_values().sum() });
        }
    }

    /// What a load gives, or one lane of it if it is of a vector.
    pub fn loaded(&mut self, load: Instruction<'m>, lane: u64, moment: Moment<'m>) -> Number {
        let (pointer, ty) = (load.operand(0), load.ty().scalar());
        let offset = lane.wrapping_mul(self.tree.module.store_size(ty)) as i64;
        let address = self.number(pointer, load.block(), moment) + offset;
        let Some(Message { store, start, pitch, .. }) = self.message_at(pointer, address.constant, ty) else {
            // Every variant reads the same from the same address.
            let guess = self.formulas.apply(Operator::Guess, [&address]);
            return self.formulas.cut(guess, ty.integer_bits().unwrap_or(64));
        };
        let sender = self.formulas.apply(Operator::Divide, [&(address - start), &pitch.into()]);
        let value = self.number(store.operand(0), store.block(), None);
        self.formulas.for_thread(&value, &sender)
    }

    /// The message that starts nearest below an offset in shared memory.
    fn message_at(&self, pointer: Value<'m>, offset: i64, ty: Type<'m>) -> Option<Message<'m>> {
        let (array, _) = buffer_of(pointer, self.tree)?;
        let below = self.messages.iter().filter(|message| message.array == array && message.start <= offset);
        below.max_by_key(|message| message.start).filter(|message| message.store.operand(0).ty() == ty).copied()
    }
}
