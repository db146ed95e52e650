//! A project of any size, with eight kernels of four kinds in each file.

use std::path::Path;
use std::{fs, io};

pub const KERNELS_IN_A_FILE: usize = 8;

/// How the kernels are written.
pub struct Language {
    pub extension: &'static str,
    /// What starts each file of kernels, what starts each kernel, and what follows its name in a call.
    pub prelude: &'static str,
    pub qualifier: &'static str,
    pub shape: &'static str,
    /// Each has the parameters `a`, `b`, `n` and `k`. `$` stands for a number that no other kernel has.
    pub bodies: [&'static str; 4],
}

pub const OPENMP: Language = Language { extension: "c", prelude: "", qualifier: "", shape: "", bodies: OPENMP_BODIES };

const OPENMP_BODIES: [&str; 4] = [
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

impl Language {
    /// Writes the project, and returns the names of its sources, of which that of `main` is the last.
    pub fn write_project(&self, folder: &Path, files: usize) -> io::Result<Vec<String>> {
        let mut names = (0..files).map(|file| self.write_file(folder, file, 0)).collect::<io::Result<Vec<_>>>()?;
        let for_each_file = |line: &str| String::from_iter((0..files).map(|file| line.replace('$', &file.to_string())));
        let (declarations, calls) = (
            for_each_file("void run$(float *, float *, int);\n"),
            for_each_file("run$(a, b, n); printf(\"%g %g\\n\", b[0], b[99]);\n"),
        );
        let main = format!(
            "#include <stdio.h>\n#include <stdlib.h>\n{declarations}int main(int argc, char **argv) {{
             int n = 100 * argc; float *a = (float *)calloc(n * 20, 4), *b = (float *)calloc(n * 20, 4);
             for (int i = 0; i < n * 20; i++) a[i] = i % 7;\n{calls}}}\n"
        );
        names.push(format!("main.{}", self.extension));
        fs::write(folder.join(&names[files]), main)?;
        Ok(names)
    }

    /// Writes one file of kernels, and returns its name. Every kernel changes with the `version`.
    pub fn write_file(&self, folder: &Path, file: usize, version: usize) -> io::Result<String> {
        let Self { extension, prelude, qualifier, shape, bodies } = self;
        let (mut kernels, mut calls) = (String::from(*prelude), String::new());
        for (kernel, body) in bodies.iter().cycle().take(KERNELS_IN_A_FILE).enumerate() {
            let body = body.replace('$', &(file * KERNELS_IN_A_FILE + kernel + 2 + 100 * version).to_string());
            kernels +=
                &format!("{qualifier} void kernel{file}_{kernel}(float *a, float *b, int n, int k) {{\n{body}\n}}\n");
            calls += &format!("kernel{file}_{kernel}{shape}(a, b, n, {});\n", 3 + kernel);
        }
        let name = format!("file{file}.{extension}");
        fs::write(folder.join(&name), format!("{kernels}void run{file}(float *a, float *b, int n) {{\n{calls}}}\n"))?;
        Ok(name)
    }
}
