//! Rewrites a final NVPTX or AMDGPU module so that it compiles for the CPU and runs on the mock GPU.
//!
//! The input is always LLVM's own printing, which has one instruction on a line, so text is all that this needs.
//! Anything that is not handled fails loudly: when the result is compiled, or as an undefined symbol when it is loaded.

mod accesses;
mod kernel;
mod text;

use anyhow::{Context, Result};

use accesses::AccessChecks;
use kernel::Kernel;
use text::Definitions;

const PRELUDE: &str = "\
@dynamic_shared_memory = internal global [232448 x i8] zeroinitializer, align 1024
declare void @mock_check_access(ptr, i64, i64, i32, i64, i64, i64, i64)
declare void @mock_check_alignment(ptr, i64)
declare void @mock_check_assumption(i1 zeroext)
";

/// Address spaces all become the CPU's one, and GPU intrinsics become calls into the mock.
const REPLACEMENTS: [(&str, &str); 9] = [
    (" addrspace(1)", ""),
    (" addrspace(3)", ""),
    (" addrspace(4)", ""),
    (", addrspace(5)", ""),
    (" addrspace(5)", ""),
    ("addrspacecast", "bitcast"),
    ("externally_initialized constant", "externally_initialized global"),
    ("@llvm.nvvm.", "@nvvm."),
    ("@llvm.amdgcn.", "@amdgcn."),
];

pub fn retarget_to_cpu(module: &str) -> Result<String> {
    let module = REPLACEMENTS.iter().fold(module.to_owned(), |text, (from, to)| text.replace(from, to));
    let definitions = Definitions::new(&module);
    let mut checks = AccessChecks::new(&definitions);
    let mut output = Vec::new();
    let mut additions = vec![PRELUDE.to_owned()];

    let mut lines = module.lines();
    while let Some(line) = lines.next() {
        if !line.starts_with("define ") {
            output.extend(retarget_top_level(line));
            continue;
        }
        let body: Vec<_> = lines.by_ref().take_while(|line| *line != "}").collect();
        let kernel = Kernel::from_header(line, &definitions).with_context(|| format!("in `{line}`"))?;
        checks.enter_function(kernel.as_ref(), &body);
        additions.extend(kernel.map(|kernel| kernel.launch_support()));

        output.push(line.replace(" ptx_kernel", "").replace(" amdgpu_kernel", ""));
        for instruction in body {
            output.extend(checks.before(instruction).with_context(|| format!("in `{instruction}`"))?);
            output.push(match call_instead_of_assembly(instruction) {
                Some((call, opcode)) => {
                    additions.push(format!("declare void @asm.{opcode}()"));
                    call
                }
                None => instruction.to_owned(),
            });
        }
        output.push("}".into());
    }
    additions.sort();
    additions.dedup();
    Ok([output, additions].concat().join("\n"))
}

fn retarget_top_level(line: &str) -> Option<String> {
    let (name, value) = line.split_once(" = ").unwrap_or((line, ""));
    if name.starts_with("target ") {
        None
    } else if name.starts_with("attributes ") {
        Some(format!("{name} = {{ nounwind }}"))
    } else if value.starts_with("external ") && value.contains(" global [0 x ") {
        Some(format!("{name} = internal alias i8, ptr @dynamic_shared_memory"))
    } else {
        Some(line.to_owned())
    }
}

/// Turns `call T asm "OPCODE …", "…"(ARGUMENTS)` into `call T @asm.OPCODE(ARGUMENTS)`, and also returns the opcode.
fn call_instead_of_assembly(instruction: &str) -> Option<(String, &str)> {
    let (call, assembly) = instruction.split_once(" asm ")?;
    let opcode = assembly.split_once('"')?.1.split_whitespace().next()?;
    let (_, arguments) = assembly.split_once("\"(")?;
    Some((format!("{call} @asm.{opcode}({arguments}"), opcode))
}
