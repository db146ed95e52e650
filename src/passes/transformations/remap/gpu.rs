//! What differs between NVIDIA's and AMD's GPUs, for the passes that are written once for both.

use crate::analysis::index::Expression;
pub use crate::analysis::kernel::SHARED_ADDRESS_SPACE as SHARED;
use crate::llvm::{Attributes, Builder, Function, Linkage, Module, Place, Type, Value};
use crate::offload::{Axis, Input, Target};
use crate::passes::transformations::launch_bounds::AMDGPU_BOUNDS;
use crate::passes::variant::MAX_THREADS;

/// One vendor's GPUs.
pub struct Gpu {
    pub target: Target,
    /// The most lanes that a warp has. Some of AMD's GPUs have half as many.
    pub warp: u32,
    /// How much static shared memory a kernel may have.
    pub shared_bytes: u64,
    /// The intrinsics' names, less their axes.
    thread_index: &'static str,
    block_index: &'static str,
}

const NVIDIA: Gpu = Gpu {
    target: Target::Nvptx,
    warp: 32,
    shared_bytes: 48 << 10,
    thread_index: "llvm.nvvm.read.ptx.sreg.tid",
    block_index: "llvm.nvvm.read.ptx.sreg.ctaid",
};

const AMD: Gpu = Gpu {
    target: Target::Amdgpu,
    warp: 64,
    shared_bytes: 64 << 10,
    thread_index: "llvm.amdgcn.workitem.id",
    block_index: "llvm.amdgcn.workgroup.id",
};

impl Gpu {
    pub fn of(module: &Module) -> Option<&'static Self> {
        [&NVIDIA, &AMD].into_iter().find(|gpu| gpu.target == Target::of(module))
    }

    /// The physical thread's index in its block.
    pub fn thread_index<'m>(&self, builder: &Builder<'m>, axis: Axis) -> Value<'m> {
        read_register(builder, self.thread_index, axis)
    }

    /// The physical block's index in the grid.
    pub fn block_index<'m>(&self, builder: &Builder<'m>, axis: Axis) -> Value<'m> {
        read_register(builder, self.block_index, axis)
    }

    /// Waits for all the threads of the block, and orders their accesses.
    pub fn barrier(&self, builder: &Builder<'_>) {
        let context = builder.context();
        if self.target == Target::Nvptx {
            builder.call("llvm.nvvm.barrier.cta.sync.aligned.all", context.void(), &[context.i32(0)]);
        } else {
            builder.release_fence("workgroup");
            builder.call("llvm.amdgcn.s.barrier", context.void(), &[]);
            builder.acquire_fence("workgroup");
        }
    }

    /// Withdraws the promises that no other thread touches what a kernel's thread does, and that it waits for none.
    pub fn allow_cooperation(&self, kernel: Function<'_>) {
        ["nosync", "memory"].into_iter().for_each(|promise| kernel.remove(Place::Function, promise));
        kernel.add(Place::Function, "convergent", 0);
        for place in (0..kernel.parameter_count()).map(Place::Parameter) {
            ["noalias", "captures"].into_iter().for_each(|promise| kernel.remove(place, promise));
        }
    }

    /// A new variable of which each block has its own, aligned for the widest access.
    pub fn shared_variable<'m>(&self, module: &'m Module, ty: Type<'m>) -> Value<'m> {
        let variable = module.add_uninitialised("hetlink_shared", ty, SHARED, 16);
        variable.set_linkage(Linkage::Internal);
        variable.value()
    }

    /// The most threads that the runtime lets a block of this kernel have, leaving aside what CUDA's guard checks.
    pub fn most_threads(&self, kernel: Function<'_>) -> i64 {
        let bounds = kernel.text(Place::Function, AMDGPU_BOUNDS);
        bounds.and_then(|bounds| bounds.split_once(',')?.1.trim().parse().ok()).unwrap_or(MAX_THREADS.cast_signed())
    }

    /// Whether every GPU takes a launch of these sizes, with at most this many threads in a block.
    pub fn takes(size: impl Fn(Input) -> Expression, most_threads: i64) -> Expression {
        let threads =
            Axis::ALL.into_iter().fold(Expression::constant(1), |all, axis| all * size(Input::BlockSize(axis)));
        let width = size(Input::BlockSize(Axis::X)) * size(Input::GridSize(Axis::X));
        let inputs = [Input::BlockSize, Input::GridSize].into_iter().flat_map(|which| Axis::ALL.map(which));
        let each = inputs.map(|input| size(input).is_within(1, Self::greatest(input).into()));
        width.is_within(1, u32::MAX.into()) & threads.is_within(1, most_threads) & Expression::all(each)
    }

    /// The most that every GPU lets one of a launch's sizes be.
    pub fn greatest(size: Input) -> u32 {
        match size {
            Input::BlockSize(Axis::Z) => 64,
            Input::BlockSize(_) => 1_024,
            Input::GridSize(Axis::X) => (1 << 31) - 1,
            _ => 65_535,
        }
    }

    /// Replaces a kernel's launch bounds, and what was inferred of the indices that it reads.
    pub fn set_bounds(&self, kernel: Function<'_>, threads: u64, resident_blocks: Option<u32>) {
        if self.target == Target::Nvptx {
            ["nvvm.minctasm", "nvvm.maxnreg"].into_iter().for_each(|name| kernel.remove(Place::Function, name));
            kernel.add_text(Place::Function, "nvvm.maxntid", &threads.to_string());
            resident_blocks.inspect(|blocks| kernel.add_text(Place::Function, "nvvm.minctasm", &blocks.to_string()));
        } else {
            kernel.remove(Place::Function, "amdgpu-waves-per-eu");
            kernel.add_text(Place::Function, AMDGPU_BOUNDS, &format!("1,{threads}"));
        }
    }

    /// Forgets what was inferred of the indices that a kernel does not read.
    pub fn allow_every_index(&self, kernel: Function<'_>) {
        for (index, axis) in ["workitem", "workgroup"].iter().flat_map(|index| Axis::ALL.map(|axis| (index, axis))) {
            kernel.remove(Place::Function, &format!("amdgpu-no-{index}-id-{}", axis.name()));
        }
    }
}

fn read_register<'m>(builder: &Builder<'m>, name: &str, axis: Axis) -> Value<'m> {
    builder.call(&format!("{name}.{}", axis.name()), builder.context().integer(32), &[]).value()
}
