//! What a device's kernels can reach, and by which path.

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{Cause, Obstacle, StdparError};
use super::{names, table};
use crate::llvm::{Global, Instruction, Module, Value, Variable};

const CONSTRUCTORS: [&str; 2] = ["llvm.global_ctors", "llvm.global_dtors"];
const USED_LISTS: [&str; 2] = ["llvm.used", "llvm.compiler.used"];

/// The symbols that a device needs. Any mention counts, so a function is reached by its address or through an alias.
#[derive(Default)]
pub(super) struct Reach<'d> {
    /// In the order that they were found.
    symbols: Vec<Global<'d>>,
    /// The first mention of each. A root has none.
    mentions: FxHashMap<Global<'d>, Option<Mention<'d>>>,
    /// The host globals, and every constant or alias that is made from one.
    dependents: FxHashSet<Value<'d>>,
}

#[derive(Clone, Copy)]
struct Mention<'d> {
    by: Global<'d>,
    at: Option<Instruction<'d>>,
}

impl<'d> Reach<'d> {
    /// The device's initialiser of a host global is not followed, since the host has the contents.
    pub fn of(device: &'d Module, is_host_global: impl Fn(Variable<'d>) -> bool) -> Self {
        let (mut reach, mut seen, mut done) = (Self::default(), FxHashSet::default(), 0);
        for root in roots(device) {
            reach.visit(root.value(), None, &mut seen, &is_host_global);
            while let Some(&by) = reach.symbols.get(done) {
                done += 1;
                if reach.depends_on_host(by.value()) {
                    continue;
                }
                let instructions = by.as_function().into_iter().flat_map(|function| function.instructions());
                for at in [None].into_iter().chain(instructions.map(Some)) {
                    let user = at.map_or(by.value(), |instruction| instruction.value());
                    for constant in user.operands().filter(|operand| operand.is_constant()) {
                        reach.visit(constant, Some(Mention { by, at }), &mut seen, &is_host_global);
                    }
                }
            }
        }
        reach
    }

    fn visit(
        &mut self,
        constant: Value<'d>,
        mention: Option<Mention<'d>>,
        seen: &mut FxHashSet<Value<'d>>,
        is_host_global: impl Fn(Variable<'d>) -> bool,
    ) {
        for part in constant.unseen_parts(seen) {
            if part.as_variable().is_some_and(&is_host_global) || part.ingredients().any(|it| self.depends_on_host(it))
            {
                self.dependents.insert(part);
            }
            if let Some(symbol) = part.as_global() {
                self.symbols.push(symbol);
                self.mentions.insert(symbol, mention);
            }
        }
    }

    pub fn symbols(&self) -> impl Iterator<Item = Global<'d>> {
        self.symbols.iter().copied()
    }

    /// Whether a value is the address of a host global, or a constant that is made from one.
    pub fn depends_on_host(&self, value: Value<'d>) -> bool {
        self.dependents.contains(&value)
    }

    /// The symbols that the device's constructors and destructors reach.
    pub fn outside_launches(&self) -> impl Iterator<Item = Global<'d>> {
        let is_other_root =
            |symbol: &Global<'d>| self.mentions[symbol].is_none() && !CONSTRUCTORS.contains(&&*symbol.name());
        self.symbols().take_while(move |symbol| !is_other_root(symbol))
    }

    /// An error that names a reached symbol, the path to it, and where it is first mentioned.
    pub fn error(&self, symbol: Global<'d>, cause: impl Into<Cause>) -> StdparError {
        let mention = |symbol: &Global<'d>| self.mentions.get(symbol).copied().flatten();
        let path = std::iter::successors(Some(symbol), |symbol| Some(mention(symbol)?.by));
        let mut path: Vec<_> = path.map(names::readable).collect();
        path.reverse();
        let location = mention(&symbol).and_then(|mention| mention.at?.location());
        StdparError { symbol: names::readable(symbol), cause: cause.into(), path, location }
    }

    /// An error that names a host global that this constant is made from.
    pub fn error_in(&self, constant: Value<'d>, obstacle: Obstacle) -> StdparError {
        let inner = |outer: &Value<'d>| outer.ingredients().find(|&inner| self.depends_on_host(inner));
        let global = std::iter::successors(Some(constant), inner).last().and_then(Value::as_global);
        self.error(global.expect("the constant depends on the host"), obstacle)
    }
}

/// What is needed though no code may mention it: constructors first, then kernels, then what a runtime looks for.
fn roots(device: &Module) -> impl Iterator<Item = Global<'_>> {
    let constructors = CONSTRUCTORS.into_iter().filter_map(|name| device.global(name));
    let kernels = device.functions().filter(|function| function.is_gpu_kernel() && function.is_definition());
    let variables =
        device.variables().filter(|variable| variable.is_externally_initialised() && variable.is_definition());
    let lists = USED_LISTS.into_iter().filter_map(|name| device.variable(name)?.initialiser());
    let listed = lists.flat_map(Value::elements).filter_map(|member| member.without_pointer_casts().as_variable());
    let markers = listed.filter(|variable| {
        let is_plain_data = variable.initialiser().is_some_and(|contents| contents.operand_count() == 0);
        is_plain_data
            && !variable.is_thread_local()
            && (!variable.is_writable() || variable.name().starts_with("__hip_cuid_"))
    });
    let variables = variables.chain(device.variable(table::NAME)).chain(markers);
    constructors.chain(kernels.map(|kernel| *kernel)).chain(variables.map(|variable| *variable))
}
