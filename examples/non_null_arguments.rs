//! A small pass across the boundary: it marks a kernel's pointer parameter `nonnull` if every launch passes the
//! address of a variable.
//!
//!     cargo run --example non_null_arguments -- examples/broker.ll

use std::{env, fs};

use anyhow::{Context, Result};
use hetlink::llvm::{self, Attributes, Opcode, Place, Value};
use hetlink::module::HeterogeneousModule;

fn main() -> Result<()> {
    let path = env::args().nth(1).context("name a heterogeneous module, as text or bitcode")?;
    llvm::exit_on_crash("error: ", &path);
    let module = HeterogeneousModule::read(&path, &fs::read(&path).with_context(|| format!("cannot read {path}"))?)?;
    mark_non_null_parameters(&module);
    module.verify()?;
    print!("{}", module.to_text());
    Ok(())
}

fn mark_non_null_parameters(module: &HeterogeneousModule) {
    let call_sites = module.call_sites();
    for (device, part) in &module.devices {
        for kernel in part.functions() {
            // The sites are direct calls, calls through brokers, and launches from the host.
            let (sites, are_all_known) = call_sites.of(kernel);
            if !are_all_known || sites.is_empty() {
                continue;
            }
            for parameter in kernel.parameters() {
                if sites.iter().all(|site| site.argument(parameter).is_some_and(is_address_of_variable)) {
                    kernel.add(Place::Parameter(parameter.index()), "nonnull", 0);
                    eprintln!("device {device}: parameter {} of {} is never null", parameter.index(), kernel.name());
                }
            }
        }
    }
}

/// Outside the default address space, a variable may be at address zero.
fn is_address_of_variable(value: Value<'_>) -> bool {
    let is_variable = value.is(Opcode::Alloca) || value.as_variable().is_some_and(|variable| variable.is_definition());
    is_variable && value.ty().address_space() == Some(0)
}
