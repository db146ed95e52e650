//! C++ through the launcher under `--hipstdpar`, as far as a code object for gfx90a.

use crate::support::{Run, llvm_tool, stdpar_flags};
use crate::workspace::{Workspace, assert_contains, assert_lacks};

const PROGRAM: &str = "
int total;
static int scale = 3;
thread_local int host_only;
int never_on_the_device() { asm(\"cpuid\" ::: \"eax\"); return host_only; }
void run() { for_each_index(4, [](int index) { total = index * scale++; }); }
";

fn clang(options: &str, flags: &str) -> String {
    let stdpar = shlex::try_join(stdpar_flags().iter().map(String::as_str)).unwrap();
    format!(
        "hetlink {options} {} {stdpar} --offload-arch=gfx90a -nogpuinc -nogpulib {flags}",
        llvm_tool("clang++").display()
    )
}

fn folder_with(source: &str) -> Workspace {
    let folder = Workspace::with(&[]);
    folder.write("main.cpp", source);
    folder
}

/// The symbols of the gfx90a code object in `main.o`.
fn device_symbols(folder: &Workspace) -> String {
    folder.run("llvm-objcopy --dump-section=.hip_fatbin=bundle main.o");
    let target = "--targets=hipv4-amdgcn-amd-amdhsa--gfx90a";
    folder.run(&format!("clang-offload-bundler --unbundle --type=o {target} --input=bundle --output=code-object"));
    let symbols = folder.run("llvm-readelf --file-header --dyn-syms code-object");
    assert_contains(&symbols, &["EM_AMDGPU", "gfx90a"]);
    symbols
}

#[test]
fn cxx_goes_through_to_a_code_object() {
    for flags in ["-O0", "-O3 -g", "-O2 --offload-arch=gfx1100", "-O2 -foffload-lto"] {
        let folder = folder_with(PROGRAM);
        folder.run(&clang("--report=report.json", &format!("{flags} -c main.cpp")));
        assert_contains(&folder.text("report.json"), &["host globals bound by address: 2"]);
        let symbols = device_symbols(&folder);
        assert_contains(&symbols, &["for_each_index_kernel", "_slots"]);
        assert_lacks(&symbols, "total");
    }
}

#[test]
fn a_device_variable_that_no_device_has_is_not_registered() {
    let folder =
        folder_with("static __device__ int idle, busy;\nvoid run() { for_each_index(1, [](int) { busy++; }); }");
    folder.run(&clang("", "-O2 -c main.cpp"));
    let strings = folder.run("llvm-readelf --string-dump=.rodata.str1.1 main.o");
    assert_contains(&strings, &["busy"]);
    assert_lacks(&strings, "idle");
}

#[test]
fn calls_to_cmath_still_go_to_rocthrusts_versions() {
    let source = r#"extern "C" __device__ [[gnu::used]] double __hipstdpar_cbrt_f64(double x) { return x + 1234567; }
        double value;
        void run() { for_each_index(1, [](int) { value = __builtin_cbrt(value); }); }"#;
    let folder = folder_with(source);
    folder.run(&clang("", "-O2 -c main.cpp"));
    assert_lacks(&device_symbols(&folder), "cbrt");
}

#[test]
fn an_error_names_the_file_the_path_and_the_line_and_leaves_no_output() {
    let source = "thread_local int depth;\nint deeper() {\n  return ++depth;\n}\n\
        void run() { for_each_index(1, [](int) { deeper(); }); }";
    let error = folder_with(source).refuse(&clang("", "-c main.cpp"));
    assert_contains(
        &error,
        &["main.cpp: `depth` is thread-local", "for_each_index_kernel", "deeper() -> depth", "main.cpp:3"],
    );
}

#[test]
fn a_virtual_call_needs_a_function_on_the_device() {
    let source = "struct Shape { MARKS virtual int sides() { return 3; } };
        int count(Shape &shape) { return shape.sides(); }
        void run(int *out) { for_each_index(1, [=](int) { Shape shape; *out = count(shape); }); }";
    let folder = folder_with(source);
    assert_contains(&folder.refuse(&clang("", "-DMARKS= -c main.cpp")), &["Shape", "is empty on the device"]);
    folder.run(&clang("", "'-DMARKS=__host__ __device__' -c main.cpp"));
}

#[test]
fn a_compile_error_is_clangs_to_report() {
    assert_contains(&folder_with("int broken = ;").refuse(&clang("", "-c main.cpp")), &["expected expression"]);
}

#[test]
fn llvms_pass_runs_only_on_request_or_with_a_warning() {
    let folder = folder_with("void run(int *out) { for_each_index(4, [=](int index) { out[index] = 1; }); }");
    folder.run(&clang("--disable=stdpar", "-O2 -c main.cpp"));
    assert_lacks(&folder.run("llvm-nm main.o"), "hetlink");
    for flag in ["-save-temps", "-fgpu-rdc"] {
        let output = folder.command(&clang("", &format!("-O2 {flag} -c main.cpp"))).finish().unwrap();
        assert!(output.status.success());
        assert_contains(&String::from_utf8_lossy(&output.stderr), &["warning: host globals are left to LLVM's pass"]);
    }
}
