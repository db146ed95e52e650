//! What the pass refuses, and how it says so.

use crate::WITH_TABLE;
use crate::workspace::{Workspace, assert_contains};

const G: &str = "@g = external addrspace(1) global [4 x i32]\n";
const USES_G: &str = "store i32 1, ptr addrspace(1) @g";

const WITH_HOST: &str = include_str!("host.ll");

#[track_caller]
fn refusal(text: &str) -> String {
    let folder = Workspace::with(&[]);
    folder.write("in.ll", text);
    folder.refuse("hetlink opt --passes=stdpar in.ll -o out.ll")
}

/// A kernel `k` that calls `outer()`, which calls `inner()`, which has this body.
fn kernel_reaching(device: &str, body: &str) -> String {
    format!(
        "\ndefine {device} void @_Z5innerv() {{ {body}\n ret void }}
        define {device} void @_Z5outerv() {{ call void @_Z5innerv()\n ret void }}
        define {device} amdgpu_kernel void @k() {{ call void @_Z5outerv()\n ret void }}"
    )
}

#[test]
fn unsupported_constructs_are_named_with_the_path_to_them() {
    for (symbols, body, message) in [
        (
            "",
            r#"call void asm "cpuid", ""()"#,
            r#"`inner()` holds inline assembly that is not for this device: "cpuid""#,
        ),
        (
            "declare void @__ASM__hipstdpar_unsupported([6 x i8])",
            r#"call void @__ASM__hipstdpar_unsupported([6 x i8] c"rdtsc\00")"#,
            r#"inline assembly that is not for this device: "rdtsc""#,
        ),
        (
            "declare void @__builtin_ia32_pause__hipstdpar_unsupported()",
            "call void @__builtin_ia32_pause__hipstdpar_unsupported()",
            "`inner()` uses `__builtin_ia32_pause`",
        ),
        ("declare void @__cxa_rethrow()", "call void @__cxa_rethrow()", "`inner()` throws or catches an exception"),
        ("@t = external thread_local global i32", "store i32 1, ptr @t", "`t` is thread-local"),
        ("@f = ifunc void (), ptr @pick\ndefine ptr @pick() { ret ptr null }", "call void @f()", "`f` is an ifunc"),
    ] {
        let error = refusal(&format!("{WITH_TABLE}{symbols}{}", kernel_reaching("", body)));
        assert_contains(&error, &["in.ll: ", message, "reached by: k -> outer() -> inner()"]);
    }
}

#[test]
fn what_a_name_cannot_bind_is_refused() {
    let table = |contents: &str| format!("{G}@table = private addrspace(4) constant {contents}");
    let uses_table = "store ptr addrspace(4) @table, ptr null";
    let constructor = "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] \
        [{ i32, ptr, ptr } { i32 1, ptr @_Z5innerv, ptr null }]";
    for (symbols, body, message) in [
        (table("ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @g, i64 4)"), uses_table, "an address inside it"),
        (table("i32 ptrtoint (ptr addrspace(1) @g to i32)"), uses_table, "cannot be computed at run time"),
        (format!("{G}{constructor}"), USES_G, "a constructor of the device uses it"),
    ] {
        let error = refusal(&format!("{WITH_TABLE}{symbols}{}", kernel_reaching("", body)));
        assert_contains(&error, &["`g` is a host global with no way to be bound", message, "inner() -> "]);
    }
}

#[test]
fn what_the_host_cannot_bind_is_refused() {
    let on_device = "@g = device 1 external addrspace(1) global i32\n";
    let local = "@_ZL1c = device 1 external addrspace(1) global i32\n";
    let uses_local = "store i32 1, ptr addrspace(1) @_ZL1c";
    for (symbols, body, message) in [
        (format!("{on_device}@g = thread_local global i32 0"), USES_G, "`g` is thread-local"),
        (format!("{on_device}@g = global i8 0"), USES_G, "is too small"),
        (local.to_owned(), uses_local, "the host does not define it"),
        (
            format!("{local}@_ZL1c = internal global i32 0\n@_ZL1c.1 = internal global i32 0"),
            uses_local,
            "different statics",
        ),
        (
            "@g = device 1 addrspace(1) global ptr @k".to_owned(),
            USES_G,
            "its initialiser holds addresses of the device",
        ),
        (
            format!("{on_device}@p = device 1 addrspace(1) externally_initialized global ptr addrspace(1) @g"),
            USES_G,
            "variable is initialised with its address",
        ),
    ] {
        let error = refusal(&format!("{WITH_HOST}{symbols}{}", kernel_reaching("device 1", body)));
        assert_contains(&error, &[message, "reached by: k -> outer() -> inner() -> "]);
    }
}

#[test]
fn a_table_of_the_wrong_shape_says_which_member_is_wrong() {
    for (shape, message) in [
        ("i64", "must be a struct, not `i64`"),
        ("{ i64, ptr }", "must have 3 members, not 2"),
        ("{ float, ptr, { ptr, ptr } }", "first member, the count, must be an integer, not `float`"),
        ("{ i64, i64, { ptr, ptr } }", "second member, the entries, must be a pointer, not `i64`"),
        ("{ i64, ptr, i8 }", "third member, an entry, must be a struct of two pointers, not `i8`"),
        ("{ i64, ptr, { ptr } }", "third member, an entry, must be a struct of two pointers, not `{ ptr }`"),
    ] {
        let table = WITH_TABLE.replace("constant %table", &format!("constant {shape}"));
        let error = refusal(&format!("{table}{G}{}", kernel_reaching("", USES_G)));
        assert_contains(&error, &["`__hipstdpar_symbol_indirection_table` has the wrong shape", message]);
    }
}
