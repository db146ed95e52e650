//! Abstract call sites across devices.
//!
//! In a heterogeneous callback, the broker's callee operand is a global that identifies a kernel. The call has an
//! operand bundle, tagged with that global's name, that lists the kernel on each device.

use std::collections::HashMap;

use super::foreign::{self, Reference};
use super::{DeviceId, HeterogeneousModule};
use crate::llvm::{Call, CallSite, Callback, Function, Value};

/// One operand of a heterogeneous callback's bundle.
#[derive(Clone, Debug)]
pub struct ListedKernel<'m> {
    /// The call to the broker.
    pub call: Call<'m>,
    /// How the broker passes arguments on.
    pub callback: Callback,
    /// The kernel's device.
    pub device: DeviceId,
    /// The kernel itself, in that device's module.
    pub kernel: Function<'m>,
}

impl<'m> ListedKernel<'m> {
    /// The abstract call site, unless the kernel has the wrong number of parameters.
    pub fn site(&self) -> Option<CallSite<'m>> {
        self.callback.site(self.call, self.kernel)
    }
}

/// Finds the call sites of any function of a heterogeneous module. It holds while no call is added or removed.
pub struct CallSites<'m> {
    /// The sites on other devices, and how many uses there are of the references to the function.
    from_elsewhere: HashMap<Function<'m>, (Vec<CallSite<'m>>, usize)>,
    /// The kernels of other devices that each function launches.
    launched: HashMap<Function<'m>, Vec<Function<'m>>>,
}

impl<'m> CallSites<'m> {
    /// Every site that enters `function`, and whether there can be no other. A site is a direct call, a call to a
    /// broker with `!callback`, or a heterogeneous callback.
    pub fn of(&self, function: Function<'m>) -> (Vec<CallSite<'m>>, bool) {
        let (mut sites, is_complete) = CallSite::all_of(function);
        let (foreign_sites, foreign_uses) = self.from_elsewhere.get(&function).cloned().unwrap_or_default();
        let is_complete = is_complete && foreign_sites.len() == foreign_uses;
        sites.extend(foreign_sites);
        (sites, is_complete)
    }

    /// The function that each site inside `caller` enters.
    pub fn entered_by(&self, caller: Function<'m>) -> impl Iterator<Item = Function<'m>> {
        let nearby = caller.calls().flat_map(Call::sites).map(|site| site.callee);
        nearby.chain(self.launched.get(&caller).into_iter().flatten().copied())
    }
}

impl HeterogeneousModule {
    /// Indexes the call sites of every function.
    pub fn call_sites(&self) -> CallSites<'_> {
        let mut from_elsewhere: HashMap<_, (Vec<_>, usize)> = HashMap::new();
        for reference in self.parts().flat_map(|(_, part)| Reference::all_in(part)) {
            if let Some((_, function)) = self.function_behind(reference.declaration.value()) {
                from_elsewhere.entry(function).or_default().1 += reference.declaration.uses().len();
            }
        }
        let mut launched: HashMap<_, Vec<_>> = HashMap::new();
        for site in self.listed_kernels().iter().filter_map(ListedKernel::site) {
            launched.entry(site.call.function()).or_default().push(site.callee);
            from_elsewhere.entry(site.callee).or_default().0.push(site);
        }
        CallSites { from_elsewhere, launched }
    }

    /// Each kernel of each heterogeneous callback.
    pub fn listed_kernels(&self) -> Vec<ListedKernel<'_>> {
        let mut listed = Vec::new();
        for call in self.parts().flat_map(|(_, part)| foreign::calls_with_references(part)) {
            for callback in call.callbacks() {
                let id = call.operand(callback.callee_operand).without_pointer_casts().as_global().map(|id| id.name());
                let bundle = call.bundles().into_iter().find(|bundle| Some(&bundle.tag) == id.as_ref());
                let kernels = bundle
                    .into_iter()
                    .flat_map(|bundle| bundle.operands)
                    .filter_map(|operand| self.function_behind(operand));
                listed.extend(kernels.map(|(device, kernel)| ListedKernel {
                    call,
                    callback: callback.clone(),
                    device,
                    kernel,
                }));
            }
        }
        listed
    }

    fn function_behind(&self, reference: Value<'_>) -> Option<(DeviceId, Function<'_>)> {
        let Reference { device, symbol, .. } = Reference::of(reference.as_global()?)?;
        Some((device, self.symbol(device, &symbol)?.as_function()?))
    }
}
