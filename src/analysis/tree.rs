//! A kernel together with the functions that only it enters.

use std::collections::HashMap;

use crate::calls::{Register, Role};
use crate::llvm::{Block, Call, CallSite, Function, Instruction, Loop, Loops, Module, Opcode, Value};
use crate::offload::{Axis, Input, Target, is_struct_by_value};

/// A kernel and the functions that are entered from exactly one place in it, such as its outlined parallel regions.
/// Each parameter of those functions is therefore another name for one value.
pub struct CallTree<'m> {
    /// The device's module.
    pub module: &'m Module,
    /// What the module runs on.
    pub target: Target,
    /// The functions, each after its caller. The first is the kernel.
    pub nodes: Vec<Node<'m>>,
    index: HashMap<Function<'m>, usize>,
}

/// One function of a [`CallTree`].
pub struct Node<'m> {
    /// The function.
    pub function: Function<'m>,
    /// Where it is entered, unless it is the kernel.
    pub site: Option<CallSite<'m>>,
    /// Its loops.
    pub loops: Loops<'m>,
}

impl<'m> CallTree<'m> {
    /// Finds the tree of a kernel, which must be a definition.
    pub fn of(module: &'m Module, kernel: Function<'m>) -> Self {
        let nodes: Vec<_> = Self::sites(kernel)
            .into_iter()
            .map(|(function, site)| Node { function, site, loops: Loops::of(function) })
            .collect();
        let index = nodes.iter().enumerate().map(|(index, node)| (node.function, index)).collect();
        Self { module, target: Target::of(module), nodes, index }
    }

    /// Finds the tree of a kernel that the module is known to define.
    pub fn named(module: &'m Module, kernel: &str) -> Self {
        Self::of(module, module.function(kernel).expect("the module defines the kernel"))
    }

    /// The names of the functions in a kernel's tree, each after its caller.
    pub fn names(module: &Module, kernel: &str) -> Vec<String> {
        module.function(kernel).into_iter().flat_map(CallTree::sites).map(|(function, _)| function.name()).collect()
    }

    fn sites(kernel: Function<'m>) -> Vec<(Function<'m>, Option<CallSite<'m>>)> {
        let (mut all, mut done) = (vec![(kernel, None)], 0);
        while let Some(&(function, _)) = all.get(done) {
            let is_private = |callee: Function<'m>| callee != kernel && callee.is_local() && callee.uses().len() == 1;
            let sites = function.calls().filter_map(|call| call.site()).filter(|site| is_private(site.callee));
            all.extend(sites.map(|site| (site.callee, Some(site))));
            done += 1;
        }
        all
    }

    /// The kernel.
    pub fn kernel(&self) -> Function<'m> {
        self.nodes[0].function
    }

    /// The node of a function, if it is in the tree.
    pub fn node(&self, function: Function<'m>) -> Option<&Node<'m>> {
        self.index.get(&function).map(|&index| &self.nodes[index])
    }

    /// Where a function of the tree is entered, unless it is the kernel.
    pub fn site_of(&self, function: Function<'m>) -> Option<&CallSite<'m>> {
        self.node(function)?.site.as_ref()
    }

    /// The loops of every function.
    pub fn loops(&self) -> impl Iterator<Item = Loop<'_, 'm>> {
        self.nodes.iter().flat_map(|node| node.loops.all())
    }

    /// The loop whose header this is.
    pub fn loop_headed_by(&self, block: Block<'m>) -> Option<Loop<'_, 'm>> {
        self.node(block.function())?.loops.headed_by(block)
    }

    /// The instructions of every function.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'m>> {
        self.nodes.iter().flat_map(|node| node.function.instructions())
    }

    /// The innermost loop around an instruction, in its own function.
    pub fn loop_around(&self, instruction: Instruction<'m>) -> Option<Loop<'_, 'm>> {
        self.node(instruction.function())?.loops.around(instruction.block())
    }

    /// Whether an instruction is in a loop, or in a function that is called directly from one.
    pub fn is_repeated(&self, instruction: Instruction<'m>) -> bool {
        let site = self.site_of(instruction.function()).filter(|site| !site.is_callback());
        self.loop_around(instruction).is_some() || site.is_some_and(|site| self.is_repeated(*site.call))
    }

    /// The value that a parameter stands for in the callers, or else the value itself.
    pub fn resolve(&self, value: Value<'m>) -> Value<'m> {
        let argument =
            value.as_parameter().and_then(|parameter| self.site_of(parameter.function())?.argument(parameter));
        argument.map_or(value, |argument| self.resolve(argument))
    }

    /// Splits a pointer into a base and a constant offset, looking into the callers.
    pub fn base_and_offset(&self, pointer: Value<'m>) -> (Value<'m>, i64) {
        let (base, offset) = self.module.base_and_offset(pointer);
        match self.resolve(base).without_pointer_casts() {
            outer if outer == base => (base, offset),
            outer => {
                let (base, more) = self.base_and_offset(outer);
                (base, offset.wrapping_add(more))
            }
        }
    }

    /// The input that this value is, as it stands. A load counts as a field even if the kernel may have changed it.
    pub fn input(&self, value: Value<'m>) -> Option<Input> {
        let own_parameter = |value: Value<'m>| {
            value.as_parameter().filter(|found| found.function() == self.kernel()).map(|found| found.index())
        };
        if value.as_instruction().is_some_and(Instruction::is_plain_load) {
            let (base, offset) = self.base_and_offset(value.operand(0));
            if Role::of(base) == Role::ImplicitArguments {
                let is_current_layout =
                    self.module.flag_number("amdhsa_code_object_version").is_some_and(|version| version >= 500);
                return amdgpu_shape(offset, self.module.store_size(value.ty())).filter(|_| is_current_layout);
            }
            return own_parameter(base).map(|index| Input::Field(index, offset));
        }
        own_parameter(value).map(Input::Parameter).or_else(|| shape_register(value))
    }

    /// Whether a parameter is a struct that the kernel gets its own copy of, though the IR shows a pointer.
    pub fn is_by_value(&self, parameter: usize) -> bool {
        is_struct_by_value(self.kernel(), parameter)
    }

    /// Whether one of the kernel's pointers is an offset from such a parameter.
    pub fn is_in_struct(&self, pointer: Value<'m>) -> bool {
        pointer.without_offsets().as_parameter().is_some_and(|own| self.is_by_value(own.index()))
    }

    /// Whether this is the loop that OpenMP's runtime shares out among teams or threads.
    pub fn is_shared_out(&self, candidate: Loop<'_, 'm>) -> bool {
        let shares_work = |call: Call<'m>| {
            matches!(Role::of(call.value()), Role::StaticInit | Role::DistributeStaticInit | Role::DispatchInit)
        };
        let node = self.node(candidate.header().function()).expect("the loop is in the tree");
        let first =
            candidate.header().instructions().find(|first| !first.is(Opcode::Phi)).expect("a block has a terminator");
        let enclosing = candidate.parent();
        node.function.calls().any(|call| {
            shares_work(call) && node.loops.around(call.block()) == enclosing && node.loops.dominates(*call, first)
        })
    }
}

fn shape_register(value: Value<'_>) -> Option<Input> {
    match Role::of(value) {
        Role::Register(Register::BlockSize, axis) => Some(Input::BlockSize(axis)),
        Role::Register(Register::GridSize, axis) => Some(Input::GridSize(axis)),
        _ => None,
    }
}

/// An AMDGPU kernel's hidden arguments start with three 32-bit block counts and three 16-bit block sizes.
fn amdgpu_shape(offset: i64, size: u64) -> Option<Input> {
    match (offset, size) {
        (0 | 4 | 8, 4) => Some(Input::GridSize(Axis::ALL[offset as usize / 4])),
        (12 | 14 | 16, 2) => Some(Input::BlockSize(Axis::ALL[(offset as usize - 12) / 2])),
        _ => None,
    }
}
