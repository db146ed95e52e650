//! Compares the floating-point arithmetic in the machine code of a kernel's versions with that of stock clang's kernel.
//!
//! Unrolling changes how many instructions there are, so what is compared is the set of their *shapes*: an operation,
//! and for a sum, whether it adds a rounded product. That shows a product that is fused in one build and not in the
//! other, and an operation that the compiler has computed or dropped. It does not show which of two products is fused.
//!
//! A product cannot be traced through a remapped clone's masks and shared memory, so there only the operations other
//! than sums and products are compared.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::machine_code::{Function, Instruction, disassemble};
use super::target::Target;
use crate::build::{Build, Compiler};
use crate::case::Case;

pub fn check(case: &Case, folder: &Path, target: Target) -> Result<()> {
    let stock = build(case, &folder.join("stock"), target, Compiler::Stock, &[])?;
    let ours = build(case, &folder.join("hetlink"), target, Compiler::Hetlink, &[])?;
    let mut unmapped = case.clone();
    unmapped.directives.options.push("--disable=reblock,coarsen,stage,spread,atomics".into());
    let plain = build(&unmapped, &folder.join("plain"), target, Compiler::Hetlink, &[])?;
    for pattern in &case.directives.same_arithmetic {
        for (functions, describe) in [(&plain, shapes as Describe), (&ours, other_operations)] {
            let versions = Vec::from_iter(functions.iter().filter(|function| pattern.matches(&function.symbol)));
            ensure!(!versions.is_empty(), "`{pattern}` matches no kernel");
            compare(&versions, &stock, describe, |symbol| {
                symbol.rsplit_once("_hetlink").map_or(symbol, |(kernel, _)| kernel)
            })?;
        }
    }
    if !target.is_hip && !target.is_relocatable {
        // A clone must leave the assembler nothing to fuse.
        let flags = ["-Xcuda-ptxas", "--fmad=false"];
        let unfused = build(case, &folder.join("unfused"), target, Compiler::Hetlink, &flags)?;
        let clones = Vec::from_iter(ours.iter().filter(|function| function.symbol.contains("_hetlink")));
        compare(&clones, &unfused, shapes, |symbol| symbol)?;
    }
    Ok(())
}

type Describe = fn(&Function) -> BTreeSet<String>;

fn compare(
    versions: &[&Function],
    models: &[Function],
    describe: Describe,
    model_of: impl Fn(&str) -> &str,
) -> Result<()> {
    let mut differences = Vec::new();
    for version in versions {
        let model = models.iter().find(|model| model.symbol == model_of(&version.symbol));
        let (expected, found) = (model.map(describe), describe(version));
        if expected.as_ref() != Some(&found) {
            differences.push(format!("{} has {found:?}\n  and should have {expected:?}", version.symbol));
        }
    }
    ensure!(differences.is_empty(), "the arithmetic differs:\n{}", differences.join("\n"));
    Ok(())
}

/// Both compilers get the very same flags.
fn build(case: &Case, folder: &Path, target: Target, compiler: Compiler, more: &[&str]) -> Result<Vec<Function>> {
    fs::create_dir(folder)?;
    let mut flags = target.common_flags(&case.directives, Compiler::Hetlink)?;
    flags.extend(more.iter().map(|flag| flag.to_string()));
    let mut build = Build::new(case, folder, compiler, flags);
    build.compile(&Vec::from_iter(target.is_hip.then(|| "-xhip".to_owned())))?;
    build.link(&target.real_runtime_flags()?.map_or_else(|| target.mock_runtime_flags(), Ok)?)?;
    disassemble(&build.program(), target)
}

fn other_operations(function: &Function) -> BTreeSet<String> {
    let operations = function.instructions.iter().filter_map(|instruction| Decoded::new(instruction).operation());
    operations.filter(|name| !name.starts_with("add") && !name.starts_with("mul")).collect()
}

fn shapes(function: &Function) -> BTreeSet<String> {
    let code = Vec::from_iter(function.instructions.iter().map(Decoded::new));
    let mut sources = vec![Vec::new(); code.len()];
    for (index, instruction) in function.instructions.iter().enumerate() {
        let target = function.instructions.iter().position(|other| Some(other.offset) == instruction.branch_target);
        let next = Some(index + 1).filter(|&next| next < code.len() && instruction.falls_through());
        target.into_iter().chain(next).for_each(|next| sources[next].push(index));
    }

    let mut shapes = BTreeSet::new();
    for (index, instruction) in code.iter().enumerate() {
        let Some(operation) = instruction.operation() else { continue };
        let is_product = |&writer: &usize| code[writer].operation().is_some_and(|name| name.starts_with("mul"));
        let adds_product = |addend: &&str| writers(&code, &sources, index, addend).iter().any(is_product);
        shapes.insert(match instruction.addends(&operation).iter().any(adds_product) {
            true => format!("{operation} of a product"),
            false => operation,
        });
    }
    // A sum that is repeated may add a product only in some rounds, and LLVM makes sums of its own to count in
    // floating point. So a plain sum counts only where there is nothing else.
    let is_plain_sum = |shape: &String| matches!(shape.as_str(), "add 32" | "add 64");
    if !shapes.iter().all(is_plain_sum) {
        shapes.retain(|shape| !is_plain_sum(shape));
    }
    shapes
}

/// The instructions whose result may be in a register as instruction `user` starts, looking through moves.
/// If both are predicated, the writer is taken to have run.
fn writers(code: &[Decoded], sources: &[Vec<usize>], user: usize, operand: &str) -> Vec<usize> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = Vec::from_iter(registers(operand, 1).into_iter().take(1).map(|register| (user, user, register)));
    while let Some((reader, at, register)) = pending.pop() {
        for &earlier in sources[at].iter().filter(|&&earlier| seen.insert((earlier, register))) {
            let (is_written, moved) = (code[earlier].written().contains(&register), code[earlier].moved());
            if is_written && moved.is_empty() {
                found.push(earlier);
            } else if is_written {
                pending.extend(moved.into_iter().map(|from| (earlier, earlier, from)));
            }
            if !is_written || (code[earlier].is_predicated && !code[reader].is_predicated) {
                pending.push((reader, earlier, register));
            }
        }
    }
    found
}

/// Reads `-R4.reuse`, `|v7|` or `v[4:5]`. NVIDIA names only the first of `count` registers.
fn registers(operand: &str, count: u32) -> Vec<u32> {
    let Some(name) = operand.trim_start_matches(['-', '|']).strip_prefix(['R', 'v']) else { return Vec::new() };
    let mut numbers = name.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    match (name.starts_with('['), numbers.next()) {
        (true, Some(first)) => (first..=numbers.next().unwrap_or(first)).collect(),
        (false, Some(first)) if name.starts_with(char::is_numeric) => (first..first + count).collect(),
        _ => Vec::new(),
    }
}

struct Decoded<'a> {
    opcode: &'a str,
    operands: Vec<&'a str>,
    is_predicated: bool,
}

impl<'a> Decoded<'a> {
    fn new(instruction: &'a Instruction) -> Self {
        let is_predicated = instruction.text.starts_with('@');
        let mut words = instruction.text.split([' ', ',']).filter(|word| !word.is_empty()).skip(is_predicated.into());
        Self { opcode: words.next().unwrap_or_default(), operands: words.collect(), is_predicated }
    }

    /// The floating-point operation and its width, whether scalar or packed, with any rounding mode.
    fn operation(&self) -> Option<String> {
        let (name, modifiers) = self.opcode.split_once('.').unwrap_or((self.opcode, ""));
        let (stem, width) = match name.strip_prefix("v_") {
            Some(name) => name
                .trim_start_matches("pk_")
                .split_once("_f")
                .map(|(stem, rest)| (stem, &rest[..2.min(rest.len())]))?,
            None if name == "MUFU" => return Some(self.opcode.into()),
            None => (name.get(1..)?, [("F", "32"), ("D", "64")].iter().find(|(start, _)| name.starts_with(start))?.1),
        };
        let operation = match stem {
            _ if self.changes_sign() => return None,
            "ADD" | "add" | "sub" | "subrev" => "add",
            "MUL" | "mul" => "mul",
            "FMA" | "fma" | "fmac" | "fmaak" | "fmamk" => "fma",
            "MNMX" | "min" | "max" => "extremum",
            "rcp" | "rsq" | "sqrt" | "exp" | "log" | "sin" | "cos" => stem,
            _ => return None,
        };
        Some([operation, width, modifiers].join(" ").trim_end().into())
    }

    fn addends(&self, operation: &str) -> Vec<&'a str> {
        let places: &[usize] = match &operation[..3] {
            "add" => &[1, 2],
            "fma" if self.opcode.starts_with("v_fmac") => &[0],
            "fma" => &[3],
            _ => &[],
        };
        places.iter().filter_map(|&place| self.operands.get(place).copied()).collect()
    }

    fn written(&self) -> Vec<u32> {
        let count = match self.opcode {
            opcode if opcode.contains("store") => 0,
            opcode if opcode.contains(".128") => 4,
            opcode
                if opcode.starts_with(['D', 'C']) || [".64", ".WIDE", "F.F64"].iter().any(|at| opcode.contains(at)) =>
            {
                2
            }
            _ => 1,
        };
        self.operands.first().filter(|_| count > 0).map(|first| registers(first, count)).unwrap_or_default()
    }

    /// The registers of which this copies or negates one, if that is all it does.
    fn moved(&self) -> Vec<u32> {
        let places: &[usize] = match self.opcode {
            "MOV" | "v_mov_b32_e32" | "v_pk_mov_b32" => &[1],
            "IMAD.MOV.U32" => &[3],
            "SEL" | "FSEL" | "v_cndmask_b32_e32" | "v_cndmask_b32_e64" => &[1, 2],
            // A number is hidden by adding a zero to its bits.
            "IADD3" | "IMAD.IADD" => &[1, 2, 3, 4, 5],
            _ if self.changes_sign() => &[1, 2],
            _ => &[],
        };
        places.iter().filter_map(|&place| registers(self.operands.get(place)?, 1).first().copied()).collect()
    }

    /// NVIDIA does so by adding negative zero.
    fn changes_sign(&self) -> bool {
        self.opcode.ends_with("ADD") && self.operands.contains(&"-RZ")
    }
}
