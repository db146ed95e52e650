//! Tests of the `stdpar` pass on IR, and of the launcher under `--hipstdpar`.
//! The programs that are run on the mock GPU are in `tests/programs/stdpar`.

#[path = "../support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the tests of the formats use the rest")]
#[path = "../formats/workspace.rs"]
mod workspace;

mod errors;
mod files;
mod launcher;

/// An AMDGPU module that has rocThrust's table, to go before a test's own lines.
const WITH_TABLE: &str = r#"target triple = "amdgcn-amd-amdhsa"
%entry = type { ptr, ptr }
%table = type { i64, ptr, %entry }
@__hipstdpar_symbol_indirection_table = weak_odr protected addrspace(4) externally_initialized constant %table zeroinitializer
"#;
