//! What the user is told about bad input.

use crate::workspace::*;

/// The error for a file that has these lines from line 3 on.
fn error_for(lines: &str) -> String {
    let folder = Workspace::with(&[]);
    folder.write("bad.ll", format!("{TWO_TARGETS}{lines}\n"));
    folder.refuse("hetlink verify bad.ll")
}

#[test]
fn faults_in_text_show_the_place_and_the_line() {
    let cases = [
        ("@x = device 0 global i8 0", "3:13: device 0 is the host"),
        ("@x = device 32 global i8 0", "3:13: there is no device 32"),
        ("declare device -1 void @f()", "3:16: there is no device -1"),
        ("define device void @f() { ret void }", "3:8: expected a number after 'device'"),
        ("@x = device 2 global i8 0", "3:6: device 2 has no triple"),
        ("device 1 triple = \"amdgcn\"", "3:1: device 1 already has a triple"),
        ("@x = internal device 1 global i8 0", "3:15: a device marker goes before the linkage"),
        ("@x = device 1 global i8 0\n@\"x\" = device 1 global i8 1", "4:1: @x is defined twice on device 1"),
        ("@p = global ptr @\"[target][1]gone\"", "3:17: device 1 has no symbol @gone"),
        ("@\"[target][2]x\" = device 1 global i8 0", "3:1: the name says device 2, and the marker 1"),
        ("@0 = device 1 global i8 0\n@p = global ptr @0", "4:17: @0 is on device 1, and needs a name"),
        ("@p = device 1 global ptr @nowhere", "3:26: use of undefined value '@nowhere'"),
        ("@k = global i8 0\n@\"é\" = device 1 global [2 x ptr] [ptr @k, pointer @k]", "4:43: expected type"),
        ("device 2 triple = \"amd\\0Agcn\"", "3:19: a triple cannot hold line ends"),
        ("device 1 datalayout = \"nonsense\"", "3:23: "),
        (
            "!omp_offload.info = !{!0}\n!0 = !{i32 0, !\"main\"}",
            "4:1: node 0 of !omp_offload.info on device 0 is malformed",
        ),
        ("device 1 !omp_offload.info = !{!0}\ndevice 1 !0 = !{i32 7}", "4:10: node 0 of !omp_offload.info on device 1"),
        ("!llvm.embedded.objects = !{!0}\n!0 = !{i32 1}", "4:1: node 0 of !llvm.embedded.objects"),
    ];
    for (lines, expected) in cases {
        assert_contains(&error_for(lines), &[&format!("bad.ll:{expected}"), lines.lines().last().unwrap(), "^"]);
    }
}

#[test]
fn an_ambiguous_name_lists_its_candidates() {
    let lines =
        "device 2 triple = \"amdgcn\"\n@x = device 1 global i8 0\n@x = device 2 global i8 0\n@p = global ptr @x";
    assert_contains(&error_for(lines), &["bad.ll:6:17: @x is ambiguous", "@\"[target][1]x\" or @\"[target][2]x\""]);
}

#[test]
fn invalid_ir_with_debug_information_names_its_device() {
    let lines = "define device 1 i32 @f() { %a = add i32 %a, 1 ret i32 %a }\n\
                 device 1 !llvm.module.flags = !{!0}\n!0 = !{i32 2, !\"Debug Info Version\", i32 3}";
    assert_contains(&error_for(lines), &["bad.ll: the IR of device 1 is not valid", "reference their own value"]);
}

#[test]
fn deep_nesting_is_refused() {
    assert_contains(
        &error_for(&format!("%t = type {}", "{".repeat(100_000))),
        &["bad.ll:3:1011: brackets nest more than 1000"],
    );
}

#[test]
fn a_long_chain_of_types_is_refused() {
    let chain: String = (0..2000).map(|link| format!("%t{} = type {{ %t{link} }}\n", link + 1)).collect();
    assert_contains(&error_for(&chain), &["bad.ll:1003:1: types nest more than 1000"]);
}

/// The file is one of ours with a few bits flipped. `llvm-dis` crashes on it.
#[test]
fn a_crash_inside_llvm_is_an_ordinary_error() {
    let folder = Workspace::with(&["everything.ll", "crashes-llvm.bc"]);
    for command in ["convert crashes-llvm.bc", "link everything.ll crashes-llvm.bc"] {
        let error = folder.refuse(&format!("hetlink {command} -o out.ll"));
        assert_contains(&error, &["error: crashes-llvm.bc: the input is corrupt"]);
    }
}

#[test]
fn files_of_the_wrong_kind_are_named() {
    let folder = Workspace::with(&["scale.c", "everything.ll"]);
    folder.write("empty.ll", "");
    folder.write("picture.bc", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    folder.write("cut.bc", &input("version-1/stored.bc")[..1001]);
    folder.run("clang -c scale.c");
    folder.write("cut.o", &folder.bytes("scale.o")[..200]);
    let cases = [
        ("convert missing.ll", "cannot read missing.ll: No such file"),
        ("convert .", "cannot read .: Is a directory"),
        ("convert empty.ll", "empty.ll: the file is empty"),
        ("link picture.bc", "picture.bc: this is neither LLVM IR text nor bitcode"),
        ("link cut.bc", "cut.bc: cannot read the bitcode: the file is cut short"),
        ("convert scale.c", "scale.c:1:1: expected top-level entity"),
        ("convert scale.o", "scale.o: this is an object file"),
        ("link scale.o", "scale.o: there is no LLVM IR to link"),
        ("extract scale.o", "scale.o: nothing is embedded"),
        ("extract cut.o", "cut.o: the object file or archive is corrupt or cut short"),
    ];
    for (command, expected) in cases {
        assert_contains(&folder.refuse(&format!("hetlink {command} -o out")), &[expected]);
    }
    assert_contains(
        &folder.refuse("hetlink convert everything.ll -o no/out.bc"),
        &["cannot write no/out.bc: No such file"],
    );
}

#[test]
fn a_failure_leaves_the_old_output_alone() {
    let folder = Workspace::with(&[]);
    folder.write("bad.ll", "nonsense");
    folder.write("out.bc", "precious");
    folder.refuse("hetlink convert bad.ll -o out.bc");
    assert_eq!(folder.text("out.bc"), "precious");
}
