//! Tells the mock what the IR claims about each memory access, so that it can check the claims as the kernel runs.
//!
//! The claims are alignment, `!invariant.load`, alias scopes, `noalias` kernel parameters and `llvm.assume`.
//! Scopes are taken to hold for a whole launch, so a case must not give `__restrict__` to a function that it inlines
//! and calls with different buffers.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::kernel::Kernel;
use super::text::{Definitions, local_names, size_of_type, split_list, split_type, word_after};

/// The mock's `Kind`.
enum Kind {
    Load,
    Store,
    InvariantLoad,
}

pub struct AccessChecks<'a> {
    definitions: &'a Definitions<'a>,
    /// The alias scopes seen so far. A scope's place here is its bit in a set of scopes.
    scopes: Vec<&'a str>,
    /// The same for the current function alone, if it is a kernel that calls no other. There are too few bits for all.
    own_scopes: Option<Vec<&'a str>>,
    /// The set of all the current function's `noalias` parameters.
    noalias_parameters: u64,
    /// For each value of the current function, the set of those parameters that it is computed from.
    based_on: HashMap<&'a str, u64>,
}

impl<'a> AccessChecks<'a> {
    pub fn new(definitions: &'a Definitions<'a>) -> Self {
        Self { definitions, scopes: Vec::new(), own_scopes: None, noalias_parameters: 0, based_on: HashMap::new() }
    }

    pub fn enter_function(&mut self, kernel: Option<&Kernel<'a>>, body: &[&'a str]) {
        let is_intrinsic = |call: &str| ["@llvm.", "@nvvm.", "@amdgcn."].iter().any(|start| call.contains(start));
        let calls_others = body.iter().filter(|line| line.contains("call ")).any(|call| !is_intrinsic(call));
        self.own_scopes = (kernel.is_some() && !calls_others).then(Vec::new);

        let parameters = kernel.into_iter().flat_map(Kernel::noalias_parameters);
        self.based_on = parameters.enumerate().map(|(index, name)| (name, 1 << index)).collect();
        self.noalias_parameters = self.based_on.values().sum();

        let assignments = body.iter().filter_map(|line| line.trim().split_once(" = "));
        let assignments: Vec<_> = assignments.filter(|(_, value)| !value.starts_with("load ")).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (name, value) in &assignments {
                let parameters = self.parameters_behind(value);
                changed |= self.based_on.insert(name, parameters) != Some(parameters);
            }
        }
    }

    /// The call to put before an instruction, if it claims anything.
    pub fn before(&mut self, line: &str) -> Result<Option<String>> {
        if let Some((_, arguments)) = line.split_once("@llvm.assume(i1 ") {
            return Ok(Some(format!("  call void @mock_check_assumption(i1 zeroext {})", split_list(arguments)[0])));
        }
        let instruction = line.split_once(" = ").map_or(line.trim(), |(_, instruction)| instruction);
        let instruction = instruction.replacen(" atomic ", " ", 1).replacen(" volatile ", " ", 1);
        let Some((opcode, operands)) = instruction.split_once(' ') else { return Ok(None) };
        let (kind, value, pointer) = match (opcode, split_list(operands).as_slice()) {
            ("load", &[value, pointer, ..]) if line.contains("!invariant.load") => {
                (Kind::InvariantLoad, value, pointer)
            }
            ("load", &[value, pointer, ..]) => (Kind::Load, value, pointer),
            ("store", &[value, pointer, ..]) => (Kind::Store, value, pointer),
            ("atomicrmw", &[pointer, value, ..]) => (Kind::Store, value, pointer),
            _ => return Ok(None),
        };

        let (pointer, size) = (pointer_operand(pointer)?, size_of_type(split_type(value).0));
        let alignment = word_after(line, "align").context("no alignment")?;
        let own_parameters = self.parameters_behind(pointer);
        let other_parameters = self.noalias_parameters & !own_parameters;
        let (own_scopes, other_scopes) = (self.scope_set(line, "!alias.scope")?, self.scope_set(line, "!noalias")?);
        Ok(Some(format!(
            "  call void @mock_check_access(ptr {pointer}, {size}, i64 {alignment}, i32 {}, \
             i64 {own_parameters}, i64 {other_parameters}, i64 {own_scopes}, i64 {other_scopes})",
            kind as u8
        )))
    }

    fn parameters_behind(&self, operands: &str) -> u64 {
        local_names(operands).filter_map(|name| self.based_on.get(name)).fold(0, |all, set| all | set)
    }

    fn scope_set(&mut self, line: &str, kind: &str) -> Result<u64> {
        let (mut set, seen) = (0, self.own_scopes.as_mut().unwrap_or(&mut self.scopes));
        for scope in self.definitions.attachment(line, kind).unwrap_or_default() {
            let index = seen.iter().position(|known| *known == scope).unwrap_or_else(|| {
                seen.push(scope);
                seen.len() - 1
            });
            set |= 1_u64.checked_shl(index as u32).context("the module has more than 64 alias scopes")?;
        }
        Ok(set)
    }
}

/// Takes POINTER out of `[OPERATION] ptr POINTER [ORDERING]`. It is a name, or a constant expression in brackets.
fn pointer_operand(operand: &str) -> Result<&str> {
    let (_, pointer) = operand.split_once("ptr ").context("the address is not a pointer")?;
    let pointer = pointer.split(" syncscope(").next().unwrap_or(pointer);
    Ok(match pointer.rfind(')') {
        Some(end) => &pointer[..=end],
        None => split_type(pointer).0,
    })
}
