//! Keeps the data that OpenMP launches map on the device from one launch to the next.

use super::explain::Subject;
use super::region::Region;
use super::{Kept, watch};
use crate::analysis::kernel::CallTree;
use crate::analysis::written_through;
use crate::module::{Devices, HeterogeneousModule};
use crate::offload::{Keeper, Kernel, Launch, Program, Section, Written};
use crate::passes::report::list;
use crate::passes::{Options, Pass, Remark, Report};

struct Site<'a, 'm> {
    kernel: &'a Kernel<'m>,
    launch: &'a Launch<'m>,
    sections: Vec<Section<'m>>,
}

impl<'m> Site<'_, 'm> {
    fn kept(&self) -> impl Iterator<Item = &Section<'m>> {
        self.sections.iter().filter(|section| section.obstacle.is_none())
    }

    fn name(&self, section: &Section<'m>) -> String {
        let name = self.launch.maps().and_then(|maps| maps.name(section.slot));
        name.map_or_else(|| format!("map {}", section.slot + 1), |name| format!("`{name}`"))
    }
}

pub(super) fn keep<'m>(module: &'m HeterogeneousModule, program: &Program<'m>, options: &Options, report: &mut Report) {
    let host = &module.host;
    let launches = program.kernels.iter().flat_map(|kernel| kernel.launches.iter().map(move |launch| (kernel, launch)));
    let sites: Vec<_> = launches
        .filter(|(_, launch)| launch.can_keep_data(host))
        .map(|(kernel, launch)| Site { kernel, launch, sections: launch.sections(host) })
        .collect();
    let sections = || sites.iter().flat_map(|site| site.kept().map(move |section| (site, section)));
    sites.iter().for_each(|site| report.add(site.kernel, remarks(site)));
    if sections().next().is_none() {
        return;
    }

    let transfers: Vec<_> = program.transfers.iter().filter(|transfer| transfer.can_keep_data()).collect();
    let calls =
        sites.iter().map(|site| site.launch.call).chain(transfers.iter().map(|transfer| transfer.call)).collect();
    let region = Region::around(host, &calls, &sites.iter().filter_map(|site| site.launch.fallback()).collect());
    let kept = Kept {
        keeper: Keeper::Resident,
        pointers: sections().map(|(_, section)| section.begin).collect(),
        subjects: sections().map(|(site, section)| Subject { kernel: site.kernel, name: site.name(section) }).collect(),
    };
    watch(host, program, &region, &kept, options, report);
    transfers.iter().for_each(|transfer| transfer.release_conflicts(host));
    for sites in sites.chunk_by(|one, next| std::ptr::eq(one.kernel, next.kernel)) {
        let is_needed = sites.iter().any(|site| site.kept().next().is_some());
        let written = if is_needed { written(sites[0].kernel, &module.devices) } else { Vec::new() };
        sites.iter().for_each(|site| site.launch.keep_resident(host, &site.sections, &written));
    }
}

/// What a kernel may write through each parameter, on any device. Nothing is known of those that are left out.
fn written(kernel: &Kernel<'_>, devices: &Devices) -> Vec<Written> {
    let on_device = |id| {
        let device = &devices[id];
        let tree = CallTree::of(device, device.function(kernel.name()).expect("the device defines the kernel"));
        tree.kernel().parameters().map(|parameter| written_through(&tree, parameter.value())).collect::<Vec<_>>()
    };
    let either = |one: Vec<Written>, other| one.into_iter().zip(other).map(|(one, other)| one.or(other)).collect();
    kernel.devices.iter().filter(|_| kernel.is_on_every_device).map(on_device).reduce(either).unwrap_or_default()
}

fn remarks(site: &Site<'_, '_>) -> Vec<Remark> {
    let kept = list(site.kept().map(|section| site.name(section)));
    let applied = (!kept.is_empty())
        .then(|| Remark::applied(Pass::Transfers, format!("copies {kept} only when the other side needs it")));
    let declined = site.sections.iter().filter_map(|section| {
        let message = format!("maps {} at every launch: {}", site.name(section), section.obstacle?);
        Some(Remark::declined(Pass::Transfers, message))
    });
    applied.into_iter().chain(declined).map(|remark| remark.at(site.launch.location())).collect()
}
