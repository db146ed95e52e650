//! Writes random host code around fixed OpenMP launches, as functions of one C file that print a hash of all they saw.
//!
//! In a statement, `$P` and `$Q` stand for pointers to whole arrays, `$S` and `$T` for sections of `$C` numbers,
//! `$A` for one of the heap's arrays, `$L` for a launch, `$I` for an index, and `$D` and `$R` for random numbers.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::source::Random;
use crate::support::tests_path;

const SHARED_LAUNCHES: &str = "add add add assign assign add_half add_both_ways sum sum scribble use_scratch \
    add_always add_on_host add_on_other_device add_later add_members add_through_alias add_in_parallel_region \
    add_to_table is_translated peek_and_add unknown_launch assign_both_ways assign_both_ways assign_if_odd assign_half assign_table \
    add_in_data_region region_that_scribbles region_that_reads region_that_discards region_that_peeks \
    region_that_forces";

const OWN_LAUNCHES: &[&str] = &[
    "#pragma omp target map($A[0:N])\nfor (int i = 0; i < N; i++) $A[i] += i + $R;",
    "if (a != $P) {\n#pragma omp target map(from: a[0:N]) map(to: $P[0:N])\nfor (int i = 0; i < N; i++) a[i] = $P[i] + 1;\n}",
    "#pragma omp target teams distribute parallel for\nfor (int i = 0; i < N; i++) fixed[i] += fixed[i] / 3 + 1;",
    "#pragma omp target map(to: $A[0:N]) map(hash)\nfor (int i = 0; i < N; i++) hash += $A[i]++;",
];

const HOST_WORK: &[&str] = &[
    "hash += $P[$I];",
    "$P[$I] += hash;",
    "$P[$I] = $R;",
    "hash += $P[$I] + $P[3]; $P[90] = hash; hash += $P[7];",
    "hash += digest($P);",
    "hash += element($P, $I);",
    "fill($P, $R);",
    "for (int i = 0; i < $C; i++) hash = hash * 3 + $S[i];",
    "for (int i = $C - 1; i >= 0; i -= 3) $S[i] += $Q[i];",
    "for (int y = 1; y < 7; y++) for (int x = 0; x < 9; x++) $P[y * 12 + x] ^= hash;",
    "for (int y = 0; y < 8; y++) for (int x = 0; x < y; x++) hash += $P[y * 12 + x];",
    "for (int i = 0; i < 5; i++) hash += $P[hash % N];",
    "for (int i = 0; i < 5; i++) $P[$Q[i] % N] += i;",
    "for (int i = 0; i < 9; i++) hash += element($P, i * 7);",
    "for (int i = 0; i < N && $P[i] % 16; i++) $Q[i]++;",
    "for (int i = 0; i < N; i++) if (hash >> i % 32 & 1) $P[i] = i;",
    "memset($S, $I, $C * sizeof(number));",
    "memmove($S, $T, $C * sizeof(number));",
    "hash += !memcmp($P, $Q, N * sizeof(number));",
    "printf(\"%u \", $P[$I]);",
    "{ number *other = p; p = q; q = other; }",
    "{ number *other = q; q = r; r = other; }",
    "r = $A;",
    "renew(b);",
];

/// Each of these makes the support let go of everything, so they are picked less often. `b` is never left mapped.
const INTERRUPTIONS: &[&str] = &[
    "hash += unknown_digest($P);",
    "hash += digest_in_parallel($P);",
    "hash += omp_target_is_present($P, 0);",
    "#pragma omp target enter data map(to: a[0:N])",
    "#pragma omp target enter data map(to: fixed)",
    "#pragma omp target exit data map(from: $P[0:N])",
    "#pragma omp target exit data map(delete: $P[0:N])",
    "#pragma omp target update to($P[0:N])",
    "#pragma omp target update from($P[0:N])",
    "#pragma omp target exit data map(delete: a[0:N])\nrenew(a);",
    "leave(&escape, hash);",
];

const PRELUDE: &str = r#"#include "parts.h"
static jmp_buf escape;
static number *owned[2], fixed[N];
#define renew(array) { free(array); array = malloc(sizeof fixed); fill(array, 1); p = owned[0] = a; q = r = owned[1] = b; }
#define START number local[N], *a = owned[0] = malloc(sizeof fixed), *b = owned[1] = malloc(sizeof fixed), hash = 0; \
  number *p = a, *q = b, *r = fixed; fill(a, 1); fill(b, 2); fill(local, 3); fill(fixed, 4); fill(table, 5);

static void finish(int number) {
  printf("program %d: %u %u\n", number, number % 2 ? digest(owned[0]) : 0, number % 3 ? digest(fixed) : digest(table));
  free(owned[1]);
#pragma omp target exit data map(delete: owned[0][0:N], fixed)
  free(owned[0]);
}
"#;

/// A C file with this many programs. Their launches are written in them, or else called in `parts.c`.
pub fn file(count: usize, has_own_launches: bool, random: &mut Random) -> String {
    let mut generator = Generator { random, has_own_launches, text: PRELUDE.into() };
    for program in 0..count {
        writeln!(generator.text, "[[gnu::noinline]] static void program_{program}(void) {{\nSTART").unwrap();
        (0..if has_own_launches { 5 } else { 9 }).for_each(|_| generator.statement(0));
        generator.text += "end: printf(\"%u \", hash);\n}\n";
    }
    generator.text += "int main(void) {\n";
    for program in 0..count {
        writeln!(generator.text, "if (!setjmp(escape)) program_{program}();\nfinish({program});").unwrap();
    }
    generator.text + "}\n"
}

/// Puts the other sources that such a file needs in its folder.
pub fn copy_parts(folder: &Path) -> Result<()> {
    for name in ["parts.c", "parts.h"] {
        fs::copy(tests_path("random/transfers").join(name), folder.join(name))?;
    }
    Ok(())
}

struct Generator<'a> {
    random: &'a mut Random,
    has_own_launches: bool,
    text: String,
}

impl Generator<'_> {
    fn statement(&mut self, depth: usize) {
        let template = match self.random.below(20) {
            0..3 if depth < 2 => return self.compound("for (int step = 0; step < hash % 2 + $D; step++) {", depth + 1),
            3 if depth == 1 => return self.compound("if (step % 2) {", depth + 1),
            4 if depth > 0 => self.random.pick(&[
                "if (hash % 4 == 1) break;",
                "if (hash % 4 == 2) continue;",
                "if (hash % 8 == 3) goto end;",
            ]),
            5 => self.random.pick(INTERRUPTIONS),
            0..13 if self.has_own_launches => self.random.pick(OWN_LAUNCHES),
            0..13 => "hash += $L($S, $T, $C);",
            _ => self.random.pick(HOST_WORK),
        };
        self.write(template);
    }

    fn compound(&mut self, opening: &str, depth: usize) {
        self.write(opening);
        (0..2 + self.random.below(3)).for_each(|_| self.statement(depth));
        self.write("}");
    }

    fn write(&mut self, template: &str) {
        let pointers = ["p", "p", "p", "q", "q", "r", "r", "a", "b", "table", "local"];
        let [first, second] = [(); 2].map(|()| self.random.pick(&pointers));
        let (count, offsets) = if self.random.below(6) == 0 { ("M", &["0", "16"][..]) } else { ("N", &["0"][..]) };
        let launches: Vec<_> = SHARED_LAUNCHES.split_whitespace().collect();
        let substitutions = [
            ("$P", first.to_owned()),
            ("$Q", second.to_owned()),
            ("$S", format!("({first} + {})", self.random.pick(offsets))),
            ("$T", format!("({second} + {})", self.random.pick(offsets))),
            ("$C", count.to_owned()),
            ("$A", self.random.pick(&["a", "b"]).to_owned()),
            ("$L", self.random.pick(&launches).to_owned()),
            ("$I", self.random.below(96).to_string()),
            ("$D", self.random.below(4).to_string()),
            ("$R", self.random.below(1000).to_string()),
        ];
        let line = substitutions.iter().fold(template.to_owned(), |line, (name, value)| line.replace(name, value));
        writeln!(self.text, "{line}").unwrap();
    }
}
