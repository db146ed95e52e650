//! A C project of any size, with eight OpenMP kernels of four kinds in each file.

use std::path::Path;
use std::{fs, io};

const KERNELS_IN_A_FILE: usize = 8;

/// In a body, `$` stands for a number that no other kernel has.
const BODIES: [&str; 4] = [
    "#pragma omp target teams distribute parallel for map(to: a[0:n+k]) map(from: b[0:n])
     for (int i = 0; i < n; i++) { b[i] = 0; for (int j = 0; j < k; j++) b[i] += a[i+j] * $; }",
    "#pragma omp target teams distribute parallel for collapse(2) map(to: a[0:n*k]) map(from: b[0:n*k])
     for (int i = 0; i < n; i++) for (int j = 0; j < k; j++) b[i*k+j] = a[i*k+j] + $;",
    "#pragma omp target teams distribute parallel for map(to: a[0:n]) map(b[0:n])
     for (int i = 0; i < n; i++) b[i] += a[i] * $;",
    "float sum = 0;
     #pragma omp target teams distribute parallel for reduction(+: sum) map(to: a[0:n])
     for (int i = 0; i < n; i++) sum += a[i] * $;
     b[0] = sum;",
];

/// Writes the project, and returns the names of its sources, of which `main.c` is the last.
pub fn write_project(folder: &Path, files: usize) -> io::Result<Vec<String>> {
    let mut names = (0..files).map(|file| write_file(folder, file, 0)).collect::<io::Result<Vec<_>>>()?;
    let for_each_file = |line: &str| String::from_iter((0..files).map(|file| line.replace('$', &file.to_string())));
    let (declarations, calls) = (
        for_each_file("void run$(float *, float *, int);\n"),
        for_each_file("run$(a, b, n); printf(\"%g %g\\n\", b[0], b[99]);\n"),
    );
    let main = format!(
        "#include <stdio.h>\n#include <stdlib.h>\n{declarations}int main(int argc, char **argv) {{
         int n = 100 * argc; float *a = calloc(n * 20, 4), *b = calloc(n * 20, 4);
         for (int i = 0; i < n * 20; i++) a[i] = i % 7;\n{calls}}}\n"
    );
    fs::write(folder.join("main.c"), main)?;
    names.push("main.c".to_owned());
    Ok(names)
}

/// Writes one file of kernels, and returns its name. Every kernel changes with the `version`.
pub fn write_file(folder: &Path, file: usize, version: usize) -> io::Result<String> {
    let (mut kernels, mut calls) = (String::new(), String::new());
    for (kernel, body) in BODIES.iter().cycle().take(KERNELS_IN_A_FILE).enumerate() {
        let body = body.replace('$', &(file * KERNELS_IN_A_FILE + kernel + 2 + 100 * version).to_string());
        kernels += &format!("void kernel{file}_{kernel}(float *a, float *b, int n, int k) {{\n{body}\n}}\n");
        calls += &format!("kernel{file}_{kernel}(a, b, n, {});\n", 3 + kernel);
    }
    let name = format!("file{file}.c");
    fs::write(folder.join(&name), format!("{kernels}void run{file}(float *a, float *b, int n) {{\n{calls}}}\n"))?;
    Ok(name)
}
