//! Times `hetlink opt --passes=stdpar` as the number of host globals grows, reading and writing included.
//! It reports processor time, which a busy machine disturbs less.

mod support;

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Result;

use support::cost::Cost;
use support::hetlink;

const SIZES: [usize; 4] = [5_000, 10_000, 20_000, 40_000];
const ROUNDS: usize = 3;

const DEVICE_ALONE: &str = r#"target triple = "amdgcn-amd-amdhsa"
@__hipstdpar_symbol_indirection_table = addrspace(4) externally_initialized constant { i64, ptr, { ptr, ptr } } zeroinitializer
"#;
const WITH_HOST: &str = include_str!("../tests/stdpar/host.ll");

fn main() -> Result<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    println!("| Host globals | By name | For each | By address | For each |");
    println!("|---|---|---|---|---|");
    for count in SIZES {
        print!("| {count} |");
        for has_host in [false, true] {
            let seconds = time(folder.path(), &module(count, has_host)?)?;
            print!(" {seconds:.2} s | {:.0} µs |", seconds * 1e6 / count as f64);
        }
        println!();
    }
    Ok(())
}

/// Each global is written by a function of its own, which the kernel calls, and is listed in one constant table.
fn module(count: usize, has_host: bool) -> Result<String> {
    let (mut text, device) = if has_host { (WITH_HOST.to_owned(), "device 1") } else { (DEVICE_ALONE.to_owned(), "") };
    let (mut calls, mut addresses) = (String::new(), Vec::new());
    for index in 0..count {
        if has_host {
            writeln!(text, "@g{index} = global i32 0")?;
        }
        let address = format!("ptr addrspacecast (ptr addrspace(1) @g{index} to ptr)");
        writeln!(text, "@g{index} = {device} external addrspace(1) global i32")?;
        writeln!(text, "define {device} void @f{index}() {{\n  store i32 1, {address}\n  ret void\n}}")?;
        writeln!(calls, "  call void @f{index}()")?;
        addresses.push(address);
    }
    writeln!(text, "@table = {device} private addrspace(4) constant [{count} x ptr] [{}]", addresses.join(", "))?;
    writeln!(text, "define {device} amdgpu_kernel void @k(ptr %out) {{")?;
    writeln!(text, "{calls}  store ptr addrspace(4) @table, ptr %out\n  ret void\n}}")?;
    Ok(text)
}

fn time(folder: &Path, text: &str) -> Result<f64> {
    let run = |line: &str| Cost::of(hetlink().args(line.split(' ')).current_dir(folder));
    fs::write(folder.join("in.ll"), text)?;
    run("convert in.ll -o in.bc")?;
    (0..ROUNDS)
        .try_fold(f64::MAX, |best, _| Ok(best.min(run("opt --passes=stdpar in.bc -o out.bc")?.processor_seconds)))
}
