//! `hetlink embed` and `hetlink extract`, beside the stock tools.

use crate::support::{Run, llvm_library_folder};
use crate::workspace::*;

/// The contents of each file that `extract` writes.
fn extract(folder: &Workspace, input: &str) -> Vec<Vec<u8>> {
    folder.run(&format!("hetlink extract {input} -o images")).lines().map(|path| folder.bytes(path)).collect()
}

fn extract_with_stock(folder: &Workspace, input: &str, triple: &str) -> Vec<u8> {
    folder.run(&format!("llvm-offload-binary {input} --image=file=stock.out,triple={triple}"));
    folder.bytes("stock.out")
}

#[test]
fn the_linker_wrapper_makes_a_working_program_of_what_embed_writes() {
    let folder = Workspace::with(&["scale.c"]);
    folder.run(&format!("clang {OPENMP_CPU} -c -emit-llvm --offload-device-only scale.c -o device.bc"));
    folder.run(&format!("clang {OPENMP_CPU} -c -emit-llvm --offload-host-only scale.c -o host.bc"));
    folder.run("hetlink embed host.bc --image device.bc,triple=x86_64-pc-linux-gnu,kind=openmp -o both.bc");
    folder.run("clang -c both.bc");
    folder.run(&format!("clang {OPENMP_CPU} both.o -Wl,-rpath,{} -o program", llvm_library_folder().display()));
    assert_eq!(folder.command("./program").env("OMP_TARGET_OFFLOAD", "mandatory").succeed().unwrap(), "50\n");

    assert_eq!(extract_with_stock(&folder, "both.bc", "x86_64-pc-linux-gnu"), folder.bytes("device.bc"));
    assert_eq!(extract(&folder, "program"), [extract_with_stock(&folder, "program", "x86_64-pc-linux-gnu")]);
}

#[test]
fn extract_agrees_with_llvm_offload_binary() {
    let folder = Workspace::with(&["scale.c"]);
    folder.run(&format!("clang {OPENMP_GPUS} -c scale.c"));
    folder.run(&format!("clang {OPENMP_GPUS} -c -emit-llvm scale.c"));
    folder.run("llvm-dis scale.bc");
    folder.run("llvm-ar rcs lib.a scale.o");
    for (ours, stock) in
        [("scale.o", "scale.o"), ("scale.bc", "scale.bc"), ("scale.ll", "scale.bc"), ("lib.a", "lib.a")]
    {
        let expected =
            ["amdgcn-amd-amdhsa", "nvptx64-nvidia-cuda"].map(|triple| extract_with_stock(&folder, stock, triple));
        assert_eq!(extract(&folder, ours), expected, "{ours}");
    }
    assert!(folder.path("images/scale-nvptx64-nvidia-cuda-sm_90.1.bc").exists());
}

#[test]
fn what_is_embedded_comes_back_the_same_and_survives_a_link() {
    let folder = Workspace::with(&[]);
    folder.write("host.ll", TWO_TARGETS);
    folder.write("a, b.cubin", b"\0odd length\xFF\0");
    folder.write("zeros", [0; 5]);
    folder.run("hetlink embed host.ll --image 'a, b.cubin,triple=../../up,arch=sm_90,kind=cuda' --section zeros,.notes -o out.ll");
    assert_contains(
        &folder.text("out.ll"),
        &["!llvm.embedded.objects", "section \".llvm.offloading\", align 8, !exclude"],
    );
    folder.run("hetlink link out.ll -o linked.bc");
    assert_eq!(extract(&folder, "linked.bc"), [folder.bytes("a, b.cubin"), folder.bytes("zeros")]);
    assert!(folder.path("images/linked-.._.._up-sm_90.0.cubin").exists());
}

#[test]
fn bad_images_are_refused() {
    let folder = Workspace::with(&["everything.ll"]);
    folder.run("llvm-offload-binary --image=file=everything.ll,triple=nvptx64,kind=cuda -o whole.bin");
    assert_eq!(extract(&folder, "whole.bin"), [folder.bytes("everything.ll")]);
    folder.write("cut.bin", &folder.bytes("whole.bin")[..100]);
    assert_contains(
        &folder.refuse("hetlink extract cut.bin -o out"),
        &["cut.bin: the offload binary at byte 0 is cut short"],
    );
    for (option, expected) in [
        ("--image whole.bin,arch=sm_90", "triple=… is missing"),
        ("--image whole.bin,triple=nvptx64,kind=metal", "kind=metal is not one of"),
        ("--section cut.bin,.llvm.offloading", "is cut short"),
    ] {
        assert_contains(&folder.refuse(&format!("hetlink embed everything.ll {option} -o out.bc")), &[expected]);
    }
}
