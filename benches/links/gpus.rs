//! The generated project as relocatable CUDA and HIP. It is linked, and never run.

use crate::support::generated::Language;
use crate::support::project::Platform;

const FLAGS: &str = "-fgpu-rdc -nogpuinc --offload-new-driver -Wl,--unresolved-symbols=ignore-all";

const BODIES: [&str; 4] = [
    "int i = BLOCK * 128 + THREAD; if (i < n) { b[i] = 0; for (int j = 0; j < k; j++) b[i] += a[i + j] * $; }",
    "int i = BLOCK * 128 + THREAD; if (i < n * k) b[i] = a[i % k * n + i / k] + $;",
    "int i = BLOCK * 128 + THREAD; if (i < n) b[i] += a[i] * $;",
    "__shared__ float sums[128]; int own = THREAD; sums[own] = a[BLOCK * 128 + own] * $;
     for (int half = 64; half; half /= 2) { BARRIER; if (own < half) sums[own] += sums[own + half]; }
     if (!own) b[BLOCK] = sums[0];",
];

fn language(extension: &'static str) -> Language {
    let prelude = include_str!("../../tests/launcher/inputs/gpu.h");
    Language { extension, prelude, qualifier: "__global__", shape: "<<<n, 128>>>", bodies: BODIES }
}

pub fn cuda(toolkit: &str) -> Platform {
    Platform {
        name: "CUDA",
        language: language("cu"),
        compiler: "clang++",
        flags: format!("{FLAGS} --offload-arch=sm_90 --cuda-path={toolkit}"),
        stock_flags: format!("--offload-link -Wl,--device-compiler=-O3,--device-compiler=--cuda-path={toolkit}"),
    }
}

pub fn hip() -> Platform {
    Platform {
        name: "HIP",
        language: language("hip"),
        compiler: "clang++",
        flags: format!("{FLAGS} --offload-arch=gfx90a -nogpulib"),
        stock_flags: "--offload-link -Wl,--device-compiler=-O3".into(),
    }
}
