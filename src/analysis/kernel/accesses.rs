//! Every access that a kernel makes to memory, traced back to the buffer that it is in.

use std::collections::{BTreeSet, HashSet};

use super::CallTree;
use super::reach::is_undeclared_access;
use crate::analysis::index::Index;
use crate::calls::{Effects, Known, Library, Role};
use crate::llvm::{Attributes, Call, Instruction, Metadata, Opcode, Place, Value};
use crate::offload::Input;

/// Pairs of buffers, of which the first is written.
pub type Pairs = BTreeSet<(Input, Input)>;

/// The address space of a GPU block's shared memory, on NVPTX and AMDGPU alike.
pub const SHARED_ADDRESS_SPACE: u32 = 3;

/// Where a pointer comes from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Origin {
    /// A buffer that the launch passes.
    Buffer(Input),
    /// Memory that no launch can pass: the stack, a by-value parameter, a block's shared memory.
    Scratch,
    /// Anywhere: a global, or a pointer that was loaded or made from an integer.
    Unknown,
}

/// One read or write.
#[derive(Clone, Debug)]
pub struct Access<'m> {
    /// The instruction. A call has an access for each of its pointers.
    pub instruction: Instruction<'m>,
    /// The address.
    pub pointer: Value<'m>,
    /// Whether it may write.
    pub writes: bool,
    /// Everywhere that the address may come from.
    pub origins: BTreeSet<Origin>,
}

impl Access<'_> {
    /// Whether the address is surely in a buffer.
    pub fn is_of_buffers(&self) -> bool {
        self.buffers().count() == self.origins.len()
    }

    /// The buffers that the address may be in.
    pub fn buffers(&self) -> impl Iterator<Item = Input> {
        self.origins.iter().filter_map(|origin| match origin {
            Origin::Buffer(buffer) => Some(*buffer),
            Origin::Scratch | Origin::Unknown => None,
        })
    }
}

/// All that a kernel does to memory.
pub struct Accesses<'t, 'm> {
    tree: &'t CallTree<'m>,
    /// The accesses that can be seen, in the order of the code.
    pub all: Vec<Access<'m>>,
    /// Whether it also runs code that may touch anything.
    pub has_hidden: bool,
    /// Whether it uses atomics, volatile memory, fences or assembly, and so may work with code that runs beside it.
    pub synchronises: bool,
    /// The forms of the kernel's addresses and integers.
    pub index: Index<'t, 'm>,
}

impl<'t, 'm> Accesses<'t, 'm> {
    /// Traces every access in a kernel's tree.
    pub fn of(tree: &'t CallTree<'m>) -> Self {
        let mut accesses =
            Self { tree, all: Vec::new(), has_hidden: false, synchronises: false, index: Index::of(tree) };
        let touches_memory = |found: &Instruction<'m>| {
            found.may_read()
                || found.may_write()
                || found.as_call().is_some_and(|call| is_undeclared_access(call, tree.target))
        };
        for instruction in tree.instructions().filter(touches_memory) {
            accesses.synchronises |= instruction.is_ordered();
            match (instruction.address(), instruction.as_call()) {
                (Some(pointer), _) => accesses.add(instruction, pointer, !instruction.is(Opcode::Load)),
                (_, Some(call)) => accesses.add_call(call),
                _ => accesses.has_hidden |= !instruction.is(Opcode::Fence),
            }
        }
        accesses
    }

    fn add_call(&mut self, call: Call<'m>) {
        let only_computes = Role::of(call.value()) == Role::Arithmetic && !call.may_write();
        if call.is_annotation()
            || only_computes
            || call.site().is_some_and(|site| self.tree.node(site.callee).is_some())
        {
            return;
        }
        let is_well_behaved = |known: Known| match known.library {
            Library::OpenMp | Library::Intrinsic => !matches!(known.effects, Effects::Unknown),
            _ => matches!(known.role, Role::ExactMath | Role::InexactMath),
        };
        let is_plain = Known::called_by(call.value()).is_some_and(is_well_behaved);
        let is_hidden = call.is_assembly() || !(is_plain || call.only_accesses_arguments());
        self.has_hidden |= is_hidden;
        self.synchronises |= is_hidden && Role::of(call.value()) != Role::Reports;
        let may_be_ordered = !is_hidden && !is_plain && may_hold_ordered_access(call);
        for (index, pointer) in call.arguments().enumerate().filter(|(_, argument)| argument.ty().is_pointer()) {
            let is_constant = is_in_constant(pointer);
            self.add(*call, pointer, !is_constant && !call.only_reads_argument(index));
            self.synchronises |= may_be_ordered && !is_constant && self.origins(pointer) != [Origin::Scratch].into();
        }
    }

    fn add(&mut self, instruction: Instruction<'m>, pointer: Value<'m>, writes: bool) {
        self.all.push(Access { instruction, pointer, writes, origins: self.origins(pointer) });
    }

    fn origins(&self, pointer: Value<'m>) -> BTreeSet<Origin> {
        let (mut origins, mut seen, mut pending) = (BTreeSet::new(), HashSet::new(), vec![pointer]);
        while let Some(pointer) = pending.pop().map(|pointer| self.tree.resolve(pointer)) {
            match pointer.opcode() {
                _ if !seen.insert(pointer) || pointer.is_undefined() => {}
                Some(Opcode::Offset | Opcode::AddrSpaceCast | Opcode::Freeze) => pending.push(pointer.operand(0)),
                Some(Opcode::Phi) => pending.extend(pointer.operands()),
                Some(Opcode::Select) => pending.extend(pointer.operands().skip(1)),
                _ => drop(origins.insert(self.root(pointer))),
            }
        }
        origins
    }

    fn root(&self, pointer: Value<'m>) -> Origin {
        let is_shared = self.tree.target.is_gpu() && pointer.ty().address_space() == Some(SHARED_ADDRESS_SPACE);
        let is_runtime_data = self.tree.kernel().parameter(0).is_some_and(|first| *first == pointer)
            && self.tree.kernel().name().starts_with("__omp_offloading_");
        let is_launch_record = matches!(Role::of(pointer), Role::ImplicitArguments | Role::DispatchPacket);
        let site =
            pointer.as_parameter().filter(|own| own.index() < 2).and_then(|own| self.tree.site_of(own.function()));
        let is_thread_number = site.is_some_and(|site| Role::of(site.call.value()).is_fork());
        match self.tree.input(pointer) {
            _ if is_shared || is_launch_record || is_thread_number || is_runtime_data || pointer.is(Opcode::Alloca) => {
                Origin::Scratch
            }
            Some(Input::Parameter(index)) if self.tree.is_by_value(index) => Origin::Scratch,
            Some(buffer @ Input::Parameter(_)) if pointer.ty().is_pointer() => Origin::Buffer(buffer),
            Some(buffer @ Input::Field(..)) if self.index.expressions.is_fixed(buffer) && pointer.ty().is_pointer() => {
                Origin::Buffer(buffer)
            }
            _ => Origin::Unknown,
        }
    }

    /// The pairs of buffers whose overlap the optimiser would otherwise have to allow for.
    pub fn conflicts(&self) -> Pairs {
        self.pairs_where(|write, other| !have_different_types(write.instruction, other.instruction))
    }

    /// Each buffer that is written, paired with every other buffer, whatever their types.
    pub fn all_pairs(&self) -> Pairs {
        self.pairs_where(|_, _| true)
    }

    fn pairs_where(&self, may_meet: impl Fn(&Access<'m>, &Access<'m>) -> bool) -> Pairs {
        let kind = |access: &Access<'m>| {
            (Vec::from_iter(access.buffers()), access.writes, access.instruction.metadata("tbaa"))
        };
        let mut seen = HashSet::new();
        let kinds: Vec<_> = self.all.iter().filter(|access| seen.insert(kind(access))).collect();
        let mut pairs = Pairs::new();
        for write in kinds.iter().filter(|access| access.writes) {
            for other in kinds.iter().filter(|other| may_meet(write, other)) {
                for (written, buffer) in
                    write.buffers().flat_map(|written| other.buffers().map(move |buffer| (written, buffer)))
                {
                    if written != buffer && !pairs.contains(&(buffer, written)) {
                        pairs.insert((written, buffer));
                    }
                }
            }
        }
        pairs
    }

    /// Whether a load gives what its memory held at the launch, given that each of these pairs is disjoint.
    pub fn reads_initial_value(&self, load: &Access<'m>, disjoint: &Pairs) -> bool {
        self.is_spared_by_every_write(load, |write| self.misses(write, load, disjoint))
    }

    /// Whether what a load reads stays the same until the kernel ends, so that the load may even be delayed.
    pub fn is_invariant(&self, load: &Access<'m>, disjoint: &Pairs) -> bool {
        self.is_spared_by_every_write(load, |write| self.is_elsewhere(write, load, disjoint))
    }

    /// Without synchronising, a kernel cannot validly read what another kernel or the host writes meanwhile.
    fn is_spared_by_every_write(&self, load: &Access<'m>, spares: impl Fn(&Access<'m>) -> bool) -> bool {
        if let Some(field @ Input::Field(..)) =
            self.tree.input(load.instruction.value()).filter(|_| load.origins == [Origin::Scratch].into())
        {
            return self.index.expressions.is_fixed(field);
        }
        load.instruction.is_plain_load()
            && load.is_of_buffers()
            && !self.has_hidden
            && !self.synchronises
            && self.all.iter().filter(|access| access.writes).all(spares)
    }

    /// Whether a load never reads what a write wrote, given those disjoint pairs. The load may move ahead of the write,
    /// but not behind it.
    pub fn misses(&self, write: &Access<'m>, load: &Access<'m>, disjoint: &Pairs) -> bool {
        self.is_elsewhere(write, load, disjoint) || have_different_types(write.instruction, load.instruction)
    }

    /// Whether a write never touches the bytes that a load of a buffer or a constant reads.
    pub(super) fn is_elsewhere(&self, write: &Access<'m>, load: &Access<'m>, disjoint: &Pairs) -> bool {
        let are_apart = |written, read| disjoint.contains(&(written, read)) || disjoint.contains(&(read, written));
        let misses_buffer = |read| {
            write.origins.iter().all(|origin| match origin {
                Origin::Buffer(written) => are_apart(*written, read),
                Origin::Scratch => true,
                Origin::Unknown => false,
            })
        };
        let (read, written) = (load.pointer.without_offsets(), write.pointer.without_offsets());
        let is_other_slot = |slot: Value<'m>, other: &Access<'m>, base: Value<'m>| {
            slot.is(Opcode::Alloca)
                && slot != base
                && (base.is(Opcode::Alloca) || base.is_constant() || other.is_of_buffers())
        };
        (load.is_of_buffers() && load.buffers().all(misses_buffer))
            || is_in_constant(read)
            || is_other_slot(read, write, written)
            || is_other_slot(written, load, read)
            || self.index.are_independent(write.instruction, load.instruction)
    }
}

fn is_in_constant(pointer: Value<'_>) -> bool {
    pointer.without_offsets().as_variable().is_some_and(|variable| variable.constant_contents().is_some())
}

/// Whether a call may reach its arguments by an atomic or volatile access, as `atomicAdd_system` does.
fn may_hold_ordered_access(call: Call<'_>) -> bool {
    if call.is_memory_intrinsic() {
        return call.is_volatile_memory_intrinsic();
    }
    !call.has(Place::Function, "nosync") && !call.callee().is_some_and(|callee| callee.has(Place::Function, "nosync"))
}

/// Whether the language forbids one of two accesses to read what the other wrote, going by their `tbaa` tags.
/// They may still touch the same memory, since a store can reuse storage for a new type.
fn have_different_types<'m>(first: Instruction<'m>, second: Instruction<'m>) -> bool {
    let lineage = |access: Instruction<'m>| {
        access.accessed_type()?;
        let own = (*access.metadata("tbaa")?.operands().get(1)?)?;
        let parent = |ty: &Metadata<'m>| match ty.operands()[..] {
            [Some(name), parent, _] if name.as_text().is_some() => parent,
            _ => None,
        };
        Some(std::iter::successors(Some(own), parent).take(32).collect::<Vec<_>>())
    };
    let (Some(one), Some(other)) = (lineage(first), lineage(second)) else { return false };
    one.last() == other.last() && !one.contains(&other[0]) && !other.contains(&one[0])
}
