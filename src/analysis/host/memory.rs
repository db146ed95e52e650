//! Works out what the host's loads give: the last store if that is plain to see, or else every store to the object.

use std::collections::HashMap;

use super::{CallPath, Evaluator, Known, Object, Values};
use crate::calls::{Role, Storage};
use crate::llvm::{Call, Instruction, Metadata, Opcode, Type, Value};
use crate::offload::{Write, pushed_configuration};

/// How long a constant table may be for each of its elements to be a likely value.
const MAX_TABLE: u64 = 8;

impl<'m> Evaluator<'m> {
    pub(super) fn load_instruction(&mut self, load: Instruction<'m>, path: &CallPath<'m>) -> Values<'m> {
        let mut values = self.load(load.operand(0), 0, load.ty(), load, path);
        if values.known.is_empty() && !values.is_complete() {
            // The object was not found, so guess from what is stored to the same member of any such struct.
            for store in load.metadata("tbaa").map(|member| self.stores_to_member(member)).unwrap_or_default() {
                values.include(self.part_of(store.operand(0), 0, load.ty(), &CallPath::default()));
            }
        }
        values
    }

    fn stores_to_member(&mut self, member: Metadata<'m>) -> Vec<Instruction<'m>> {
        let all = self.member_stores.get_or_insert_with(|| {
            let mut all: HashMap<_, Vec<_>> = HashMap::new();
            let is_member = |tag: &Metadata<'m>| matches!(tag.operands()[..], [whole, part, ..] if whole != part);
            let instructions = self.module.functions().flat_map(|function| function.instructions());
            for store in instructions.filter(|found| found.is(Opcode::Store)) {
                if let Some(tag) = store.metadata("tbaa").filter(is_member) {
                    all.entry(tag).or_default().push(store);
                }
            }
            all
        });
        all.get(&member).cloned().unwrap_or_default()
    }

    /// What is at `offset` past `pointer` when `at` runs.
    pub(super) fn load(
        &mut self,
        pointer: Value<'m>,
        offset: i64,
        ty: Type<'m>,
        at: Instruction<'m>,
        path: &CallPath<'m>,
    ) -> Values<'m> {
        match Write::last_before(self.module, at, pointer, offset, self.module.store_size(ty)) {
            Some(write) => self.written(write, self.module.base_and_offset(pointer).0, ty, path),
            None => {
                let addresses = self.value(pointer, path);
                self.contents(&addresses, offset, ty)
            }
        }
    }

    /// What is at `offset` past the pointer that is at `slot` past `array`, when `at` runs.
    pub(super) fn load_through(
        &mut self,
        array: Value<'m>,
        slot: i64,
        offset: i64,
        ty: Type<'m>,
        at: Instruction<'m>,
        path: &CallPath<'m>,
    ) -> Values<'m> {
        let pointer_type = self.module.context().pointer();
        match Write::value_before(self.module, at, array, slot, pointer_type) {
            Some(pointer) => self.load(pointer, offset, ty, at, path),
            None => {
                let addresses = self.load(array, slot, pointer_type, at, path);
                self.contents(&addresses, offset, ty)
            }
        }
    }

    /// What an instruction that writes through `target` leaves there.
    fn written(&mut self, write: Write<'m>, target: Value<'m>, ty: Type<'m>, path: &CallPath<'m>) -> Values<'m> {
        let Write { instruction, offset } = write;
        let Some(call) = instruction.as_call() else { return self.part_of(instruction.operand(0), offset, ty, path) };
        if Object::is_stored_by(call) && ty.is_pointer() && offset == 0 {
            Values::one(Known::Address(Object { site: call.value(), path: path.clone() }, Some(0)))
        } else if !call.is_memory_intrinsic() {
            self.popped(call, target, offset, ty, path).guess()
        } else if call.operand(1).ty().is_pointer() {
            self.copied(call, offset, ty, path)
        } else if call.operand(1).is_zero() {
            Values::one(Known::Constant(ty.zero()))
        } else {
            Values::unknown()
        }
    }

    fn copied(&mut self, copy: Call<'m>, offset: i64, ty: Type<'m>, path: &CallPath<'m>) -> Values<'m> {
        let mut values = self.once(copy.value(), path, |this| this.load(copy.operand(1), offset, ty, *copy, path));
        // A copy that feeds itself may move a different offset each time round.
        values.is_guess |= values.awaits.is_some() || values.known.is_empty();
        values
    }

    /// What the pop of a launch configuration gives: what was pushed in the same function, or by the stub's callers.
    fn popped(&mut self, pop: Call<'m>, slot: Value<'m>, offset: i64, ty: Type<'m>, path: &CallPath<'m>) -> Values<'m> {
        let (places, are_all_known) = match pushed_configuration(pop, slot, offset, *pop) {
            Some(_) => (vec![(pop, path.clone())], true),
            None => {
                let (callers, are_all_known) = path.callers(pop.function());
                // A stub's address is also its kernel's id, which is no way to call it.
                let is_local = pop.function().is_local();
                (callers.into_iter().map(|(site, path)| (site.call, path)).collect(), are_all_known || is_local)
            }
        };
        let pushed = places.iter().map(|(at, path)| match pushed_configuration(pop, slot, offset, **at) {
            Some(source) => self.source(source, ty, **at, path),
            None => Values::unknown(),
        });
        pushed.chain((!are_all_known).then(Values::unknown)).collect()
    }

    /// What is ever at `offset` past any of these addresses.
    fn contents(&mut self, addresses: &Values<'m>, offset: i64, ty: Type<'m>) -> Values<'m> {
        let mut values = Values::computed_from(addresses);
        values.has_unknown |= !addresses.constants().all(Value::is_zero);
        for (object, start) in addresses.addresses() {
            values.include(self.contents_of(object, start.and_then(|start| start.checked_add(offset)), ty));
        }
        values
    }

    fn contents_of(&mut self, object: &Object<'m>, offset: Option<i64>, ty: Type<'m>) -> Values<'m> {
        let size = self.module.store_size(ty).cast_signed();
        if let Some(constant) = object.site.as_variable().and_then(|variable| variable.constant_contents()) {
            let count = self.module.store_size(constant.ty()) / size.max(1).cast_unsigned();
            return match offset {
                Some(offset) => self.constant_part(constant, offset, ty, &object.path),
                None if count > MAX_TABLE => Values::unknown(),
                None => Values::from_iter(
                    (0..count.cast_signed()).map(|index| self.constant_part(constant, index * size, ty, &object.path)),
                )
                .guess(),
            };
        }

        let stores = self.stores_to(object);
        let mut values = self.first_contents(object, offset, ty);
        values.is_guess |= stores.escapes || offset.is_none();
        for (instruction, start, path) in &stores.found {
            let length = match instruction.as_call() {
                None => Some(self.module.store_size(instruction.operand(0).ty()).cast_signed()),
                Some(call) if call.is_memory_intrinsic() => call.operand(2).as_signed(),
                Some(_) => Some(8),
            };
            let within = match (offset, *start, length) {
                (Some(offset), Some(start), _) if offset + size <= start => continue,
                (Some(offset), Some(start), Some(length)) if offset >= start + length => continue,
                (Some(offset), Some(start), Some(length)) if offset >= start && offset + size <= start + length => {
                    offset - start
                }
                (None, _, Some(length)) if length == size => 0,
                _ => {
                    values.is_guess = true;
                    continue;
                }
            };
            values.include(self.written(Write { instruction: *instruction, offset: within }, object.site, ty, path));
        }
        values.has_unknown |= values.is_guess && values.known.is_empty() && values.awaits.is_none();
        values
    }

    fn first_contents(&mut self, object: &Object<'m>, offset: Option<i64>, ty: Type<'m>) -> Values<'m> {
        if let Some((parameter, offset)) = object.site.as_parameter().zip(offset) {
            let copied = |this: &mut Self, original, call: Call<'m>, path: &CallPath<'m>| {
                this.load(original, offset, ty, *call, path)
            };
            let values = self.once(parameter.function().value(), &object.path, |this| {
                this.arguments(parameter, &object.path, copied)
            });
            return if values.awaits.is_some() { values.guess() } else { values };
        }
        let maker = Role::of(object.site);
        match object
            .site
            .as_variable()
            .filter(|variable| !variable.is_externally_initialised())
            .and_then(|variable| variable.initialiser())
        {
            Some(initialiser) => self.constant_part(initialiser, offset.unwrap_or(0), ty, &object.path),
            None if object.is_from_replaceable_call() => Values::default().guess(),
            None if object.site.is(Opcode::Alloca) || maker == Role::Allocates(Storage::Heap) => Values::default(),
            None if maker == Role::Allocates(Storage::ZeroedHeap) => Values::one(Known::Constant(ty.zero())),
            None => Values::default().guess(),
        }
    }
}
