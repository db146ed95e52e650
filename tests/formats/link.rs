//! `hetlink link`.

use crate::workspace::*;

const HOST: &str = "x86_64-pc-linux-gnu";
const CUDA: &str = "nvptx64-nvidia-cuda";
const HSA: &str = "amdgcn-amd-amdhsa";

/// Compiles `NAME.bc`, which defines the function `NAME`.
fn compile(folder: &Workspace, name: &str, flags: &str) {
    folder.write(&format!("{name}.c"), format!("int {name}(void) {{ return 1; }}"));
    folder.run(&format!("clang {flags} -c -emit-llvm {name}.c"));
}

/// The numbers of the parts of `out.bc` that define a symbol.
fn owners(folder: &Workspace, name: &str) -> Vec<u32> {
    let module = folder.module("out.bc");
    module.symbols_named(name).filter(|(_, symbol)| symbol.is_definition()).map(|(device, _)| device.number()).collect()
}

#[test]
fn inputs_of_one_target_join_and_new_targets_become_devices() {
    let folder = Workspace::with(&[]);
    for (name, flags) in
        [("a", X86), ("b", AMDGPU), ("c", NVPTX), ("d", AMDGPU), ("e", "--target=x86_64-linux-gnu -march=znver3")]
    {
        compile(&folder, name, flags);
    }
    folder.run("llvm-dis d.bc");
    folder.run("hetlink link a.bc b.bc c.bc d.ll e.bc -o out.bc");
    assert_eq!(folder.triples("out.bc"), [HOST, HSA, CUDA]);
    assert_eq!(["a", "b", "c", "d", "e"].map(|name| owners(&folder, name)), [[0], [1], [2], [1], [0]]);
    assert_contains(
        &folder.refuse("hetlink link a.bc d.bc d.ll -o twice.bc"),
        &["d.ll: cannot link into device 1", "multiply defined"],
    );

    folder.run("llvm-cat -b a.bc c.bc -o joined.bc");
    folder.run("hetlink link joined.bc -o out.bc");
    assert_eq!(folder.triples("out.bc"), [HOST, CUDA]);
}

#[test]
fn gpu_models_are_apart_and_a_library_serves_each_that_it_suits() {
    let folder = Workspace::with(&[]);
    compile(&folder, "host", AARCH64);
    compile(&folder, "hopper", NVPTX);
    compile(&folder, "ampere", &NVPTX.replace("sm_90", "sm_80"));
    compile(&folder, "any", AMDGPU);
    compile(&folder, "on", &AMDGPU.replace("gfx90a", "gfx90a:xnack+"));
    compile(&folder, "off", &AMDGPU.replace("gfx90a", "gfx90a:xnack-"));
    folder.write("libdevice.ll", "target triple = \"nvptx64-nvidia-gpulibs\"\ndefine void @library() { ret void }");
    folder.run("hetlink link host.bc libdevice.ll hopper.bc ampere.bc any.bc on.bc off.bc -o out.bc");
    assert_eq!(folder.triples("out.bc")[1..], [CUDA, CUDA, HSA, HSA]);
    let expected = [vec![1], vec![2], vec![1, 2], vec![3], vec![4], vec![3, 4]];
    assert_eq!(["hopper", "ampere", "library", "on", "off", "any"].map(|name| owners(&folder, name)), expected);
}

#[test]
fn an_x86_openmp_device_is_not_the_host() {
    let folder = Workspace::with(&["scale.c"]);
    folder.run(&format!("clang {OPENMP_CPU} -S -emit-llvm --offload-device-only scale.c -o device.ll"));
    folder.run(&format!("clang {OPENMP_CPU} -c -emit-llvm --offload-host-only scale.c -o host.bc"));
    folder.run("hetlink link device.ll host.bc -o out.bc");
    assert_eq!((owners(&folder, "main"), owners(&folder, "offset")), (vec![0], vec![0, 1]));
    folder.run("hetlink verify out.bc");
}

#[test]
fn embedded_ir_is_unpacked_from_objects_and_archives() {
    let folder = Workspace::with(&["scale.c"]);
    folder.run(&format!("clang {OPENMP_GPUS} -g -O1 -flto -c scale.c"));
    folder.run("llvm-ar rcs lib.a scale.o");
    folder.run("llvm-ar rcs --thin thin.a scale.o");
    for inputs in ["scale.o", "lib.a", "thin.a", "lib.a ./lib.a"] {
        folder.run(&format!("hetlink link {inputs} -o out.ll"));
        assert_eq!(folder.triples("out.ll"), [HOST, HSA, CUDA]);
        assert_lacks(&folder.text("out.ll"), "llvm.embedded");
    }
    folder.run("hetlink verify out.ll");
}

#[test]
fn machine_code_is_left_out_with_a_warning() {
    let folder = Workspace::with(&["scale.c"]);
    folder.run(&format!("clang {OPENMP_CPU} -c scale.c"));
    let output = folder.command("hetlink link scale.o -o out.bc").output().unwrap();
    assert_contains(&String::from_utf8_lossy(&output.stderr), &["warning: scale.o: its host code is machine code"]);
    assert_eq!(owners(&folder, "offset"), [1]);
}

#[test]
fn references_follow_their_symbols_to_new_devices_and_names() {
    let folder = Workspace::with(&[]);
    let module = |name: &str, devices: &str| {
        let lines =
            format!("@{name} = global ptr @k\ndefine device 1 internal void @k() section \"{name}\" {{ ret void }}");
        folder.write(&format!("{name}.ll"), format!("target triple = \"{HOST}\"\n{devices}\n{lines}"));
    };
    module("first", &format!("device 1 triple = \"{HSA}\"\ndevice 2 triple = \"{CUDA}\""));
    module("second", &format!("device 1 triple = \"{CUDA}\""));
    module("third", &format!("device 1 triple = \"{CUDA}\""));
    folder.run("hetlink link first.ll second.ll third.ll -o out.bc");
    let module = folder.module("out.bc");
    for (name, expected) in [("first", 1), ("second", 2), ("third", 2)] {
        let reference = module.host.variable(name).unwrap().initialiser().unwrap().name();
        let (device, kernel) = module.resolve(hetlink::module::DeviceId::HOST, &reference).unwrap();
        assert_eq!((device.number(), kernel.section().as_str()), (expected, name));
    }
}

#[test]
fn incompatible_layouts_are_refused_by_rule() {
    let folder = Workspace::with(&[]);
    compile(&folder, "host", X86);
    for (flags, rule) in [
        ("--target=powerpc64-linux-gnu", "the byte order differs (big-endian and little-endian)"),
        (
            "--target=nvptx-nvidia-cuda -march=sm_50",
            "the address size in address space 0 differs (32 bits and 64 bits)",
        ),
    ] {
        compile(&folder, "device", flags);
        assert_contains(
            &folder.refuse("hetlink link host.bc device.bc -o out.bc"),
            &["device.bc: ", "that of host.bc", rule],
        );
    }
}

#[test]
fn a_thirty_third_target_is_refused() {
    let folder = Workspace::with(&[]);
    let names: Vec<_> = (0..33).map(|index| format!("{index}.ll")).collect();
    names
        .iter()
        .enumerate()
        .for_each(|(index, name)| folder.write(name, format!("target triple = \"chip{index}-x-y\"")));
    folder.run(&format!("hetlink link {} -o out.bc", names[..32].join(" ")));
    assert_eq!(folder.triples("out.bc").len(), 32);
    assert_contains(
        &folder.refuse(&format!("hetlink link {} -o more.bc", names.join(" "))),
        &["32.ll: ", "at most 31 devices"],
    );
}
