//! The copies that a CUDA or HIP program makes itself. `runtime/mirror.h` can take part in them.

use super::gpu::Api;
use super::{Input, Keeper, Launch};
use crate::llvm::{Call, Module, Value};

const TO_DEVICE: u64 = 1;
const TO_HOST: u64 = 2;

/// A call to `cudaMemcpy` or `hipMemcpy`.
#[derive(Clone, Copy, Debug)]
pub struct Memcpy<'m> {
    /// The call.
    pub call: Call<'m>,
    /// The support for its runtime.
    pub keeper: Keeper,
}

impl<'m> Memcpy<'m> {
    /// Every copy in a module.
    pub fn all_in(host: &'m Module) -> Vec<Self> {
        let of_runtime = |api: &'static Api| {
            let function = host.function(&format!("{}Memcpy", api.prefix)).filter(|found| !found.is_definition());
            let calls = function.into_iter().flat_map(|function| function.callers());
            calls.map(|call| Self { call, keeper: Keeper::Mirrors(api.prefix) })
        };
        let all = Api::ALL.into_iter().flat_map(of_runtime);
        all.filter(|copy| copy.call.callee().is_some() && copy.call.argument_count() == 4).collect()
    }

    /// Where it copies to.
    pub fn target(self) -> Value<'m> {
        self.call.operand(0)
    }

    /// Where it copies from.
    pub fn source(self) -> Value<'m> {
        self.call.operand(1)
    }

    /// How many bytes it copies.
    pub fn size(self) -> Value<'m> {
        self.call.operand(2)
    }

    /// Whether it says that it copies from the host to a device.
    pub fn is_to_device(self) -> bool {
        self.call.operand(3).as_unsigned() == Some(TO_DEVICE)
    }

    /// Whether it says that it copies from a device to the host.
    pub fn is_to_host(self) -> bool {
        self.call.operand(3).as_unsigned() == Some(TO_HOST)
    }

    /// Copies at most one byte. That still waits for the device, and still reports its errors.
    pub fn cut_short(self, host: &'m Module) {
        let shortest = host.before(*self.call).intrinsic("llvm.umin", &[self.size(), self.size().ty().constant(1)]);
        self.call.set_operand(2, shortest.value());
    }

    /// Has the support make the copy, if it is still needed.
    pub fn hand_over(self, host: &'m Module) {
        let original = self.call.callee().expect("a copy is a direct call");
        let support = host.declare(&self.keeper.function("copy"), original.content_type());
        self.call.set_operand(self.call.operand_count() - 1, support.value());
    }
}

impl<'m> Launch<'m> {
    /// Tells the support that the kernel may write to the allocation that a buffer is in.
    pub fn announce_write(&self, host: &'m Module, keeper: Keeper, buffer: Input, starts_allocation: bool) {
        let builder = host.before(*self.call);
        let pointer = self.read(&builder, buffer, host.context().pointer());
        keeper.tell(&builder, "written", &[pointer, host.context().i32(starts_allocation.into())]);
    }
}
