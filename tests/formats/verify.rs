//! The rules across devices.

use crate::workspace::*;

#[test]
fn only_addresses_may_cross_the_boundary() {
    let folder = Workspace::with(&["everything.ll"]);
    folder.run("hetlink verify everything.ll");
    let lines = "@x = device 1 global [2 x i32] zeroinitializer\ndefine device 1 void @k() { ret void }\n\
                 @a = alias i32, ptr @x\ndeclare void @\"[target][1]gone\"()\n\
                 define void @main() { call void @k() store i32 1, ptr getelementptr (i8, ptr @x, i64 4) ret void }";
    folder.write("bad.ll", format!("{TWO_TARGETS}{lines}"));
    let faults = [
        "@main calls @k of device 1",
        "@main accesses @x of device 1",
        "@a is an alias or ifunc of @x",
        "@gone of device 1",
    ];
    assert_contains(&folder.refuse("hetlink verify bad.ll"), &faults);
    assert_contains(
        &folder.refuse("hetlink split bad.ll -o parts"),
        &["bad.ll: device 0: ", "@main refers to @k of device 1"],
    );
}

/// Asserts that `verify` accepts `good.ll`, and refuses it with `expected` after each edit.
fn check_edits(folder: &Workspace, edits: &[(&str, &str, &str)]) {
    folder.run("hetlink verify good.ll");
    let good = folder.text("good.ll");
    for (old, new, expected) in edits {
        assert_contains(&good, &[old]);
        folder.write("bad.ll", good.replace(old, new));
        assert_contains(&folder.refuse("hetlink verify bad.ll"), &["bad.ll: ", expected]);
    }
}

#[test]
fn a_brokers_kernels_must_take_its_arguments() {
    let folder = Workspace::with(&[]);
    folder.write("good.ll", input("everything.ll"));
    check_edits(
        &folder,
        &[
            (
                "i32 7, ptr %out",
                "i32 7",
                "device 31: the launch of @step in @main passes 1 arguments, and the kernel takes 2",
            ),
            ("i32 7, ptr %out", "i64 7, ptr %out", "passes i64 for parameter 0, which is i32"),
            (
                "\"e-m:e-p:64:64",
                "\"E-m:e-p:64:64",
                "device 31: the data layout is not compatible with the host's: the byte order",
            ),
        ],
    );
}

#[test]
fn openmp_launches_entries_and_info_must_agree_with_the_kernels() {
    let folder = Workspace::with(&["scale.c"]);
    folder.run(&format!("clang {OPENMP_CPU} -flto -fno-discard-value-names -c scale.c"));
    folder.run("hetlink link scale.o -o good.ll");
    check_edits(
        &folder,
        &[
            (
                "%dyn_ptr, ptr noundef",
                "%dyn_ptr, i64 %extra, ptr noundef",
                "the launch in @main: its arguments do not match",
            ),
            (
                "protected void @__omp_offloading_",
                "protected void @renamed_",
                "the host registers the kernel @__omp_offloading_",
            ),
            (
                "@offset = device 1 protected global i32 5",
                "@offset = device 1 external global i32",
                "the variable @offset",
            ),
            ("!\"main\", i32 9,", "!\"main\", i32 90,", "_main_l90, which has no entry and no kernel"),
            ("!\"main\", i32 9,", "!\"main\", i32 90,", "_main_l9, which has an entry"),
        ],
    );
}

#[test]
fn hip_launches_must_pass_what_the_kernel_takes() {
    let folder = Workspace::with(&["scale.hip"]);
    folder
        .run("clang++ --offload-arch=gfx90a -nogpulib -nogpuinc --offload-new-driver -fgpu-rdc -flto -O1 -c scale.hip");
    folder.run("hetlink link scale.o -o good.ll");
    check_edits(
        &folder,
        &[
            (
                "@scale(ptr addrspace(1)",
                "@scale(i64 %wide, i64 %wider, ptr addrspace(1)",
                "passes 4 bytes for parameter 1, which takes 8",
            ),
            (
                "i32 noundef %1) local_unnamed_addr #0 {\n  %3 = tail",
                "i32 noundef %1, i32 %extra) local_unnamed_addr #0 {\n  %3 = tail",
                "passes 2 arguments, and the kernel takes 3",
            ),
        ],
    );
}
