//! Calls, and the calls that a broker makes on its caller's behalf.

use llvm_sys::core::*;

use super::native::*;
use super::value::refine;
use super::{Attributes, Function, Instruction, Metadata, Parameter, Place, Use, Value};

refine! {
    /// A `call` or an `invoke`.
    Call: Instruction
}

impl<'m> Call<'m> {
    fn called(self) -> Value<'m> {
        Value::new(unsafe { LLVMGetCalledValue(self.raw) })
    }

    /// The function called, if the call is direct and of the function's own type.
    pub fn callee(self) -> Option<Function<'m>> {
        self.called()
            .as_function()
            .filter(|callee| callee.content_type().raw == unsafe { LLVMGetCalledFunctionType(self.raw) })
    }

    /// The name of the function called, or an empty string.
    pub fn callee_name(self) -> String {
        self.called().as_function().map(|callee| callee.name()).unwrap_or_default()
    }

    /// Whether this is inline assembly.
    pub fn is_assembly(self) -> bool {
        self.called().is_a(LLVMIsAInlineAsm)
    }

    /// Whether this is `llvm.memcpy`, `llvm.memmove` or `llvm.memset`.
    pub fn is_memory_intrinsic(self) -> bool {
        self.is_a(LLVMIsAMemIntrinsic)
    }

    /// Whether it is one of those, and volatile.
    pub fn is_volatile_memory_intrinsic(self) -> bool {
        const IS_VOLATILE: usize = 3;
        self.is_memory_intrinsic() && !self.operand(IS_VOLATILE).is_zero()
    }

    /// Whether this only tells the optimiser something, such as where a variable's life begins.
    pub fn is_annotation(self) -> bool {
        let name = self.callee_name();
        ["llvm.lifetime.", "llvm.assume", "llvm.experimental.noalias.scope.decl", "llvm.invariant."]
            .iter()
            .any(|start| name.starts_with(start))
    }

    /// Whether threads of a GPU must make this call together.
    pub fn is_convergent(self) -> bool {
        self.has(Place::Function, "convergent")
            || self.callee().is_some_and(|callee| callee.has(Place::Function, "convergent"))
    }

    /// Whether nothing may come between this call and its function's return.
    pub fn must_be_last(self) -> bool {
        self.is_a(LLVMIsACallInst)
            && unsafe { LLVMGetTailCallKind(self.raw) } == llvm_sys::LLVMTailCallKind::LLVMTailCallKindMustTail
    }

    /// Withdraws the promise that the callee does not use the caller's stack.
    pub fn remove_tail_marker(self) {
        assert!(!self.must_be_last());
        if self.is_a(LLVMIsACallInst) {
            unsafe { LLVMSetTailCall(self.raw, 0) }
        }
    }

    /// How many arguments there are.
    pub fn argument_count(self) -> usize {
        unsafe { LLVMGetNumArgOperands(self.raw) as usize }
    }

    /// The arguments.
    pub fn arguments(self) -> impl Iterator<Item = Value<'m>> {
        self.operands().take(self.argument_count())
    }

    /// Whether the only memory of the program that this touches is what its arguments point to.
    pub fn only_accesses_arguments(self) -> bool {
        unsafe { hetlinkOnlyAccessesArguments(self.raw) }
    }

    /// Whether nothing is written through this argument during the call.
    pub fn only_reads_argument(self, index: usize) -> bool {
        index < self.argument_count()
            && (!self.may_write() || unsafe { hetlinkOnlyReadsArgument(self.raw, index as u32) })
    }

    /// Whether a copy of this argument may outlive the call.
    pub fn may_capture_argument(self, index: usize) -> bool {
        index >= self.argument_count() || unsafe { hetlinkCapturesArgument(self.raw, index as u32) }
    }

    /// Turns this into `if (condition) copy; else this;` and returns the copy.
    pub fn duplicate_under(self, condition: Value<'m>) -> Self {
        assert!(condition.ty() == self.ty().context().integer(1) && self.function().is_definition());
        Self::new(unsafe { hetlinkVersionCall(self.raw, condition.raw) })
    }

    /// The function that this call enters: the only one that a broker calls back, or else the direct callee.
    pub fn site(self) -> Option<CallSite<'m>> {
        let has_one_callback = self.callbacks().len() == 1;
        self.sites().into_iter().rfind(|site| has_one_callback || !site.is_callback())
    }

    /// The functions of this module that this call enters: the direct callee, then each that it calls back.
    pub fn sites(self) -> Vec<CallSite<'m>> {
        let Some(callee) = self.callee() else { return Vec::new() };
        let operands = (0..callee.parameter_count()).map(Some).collect();
        let direct = CallSite { call: self, callee, callee_operand: self.operand_count() - 1, operands };
        let called_back =
            |callback: Callback| callback.site(self, self.operand(callback.callee_operand).as_function()?);
        [direct].into_iter().chain(self.callbacks().into_iter().filter_map(called_back)).collect()
    }

    /// The calls that the callee, if it is a broker, says in its `!callback` that it makes.
    pub fn callbacks(self) -> Vec<Callback> {
        let Some(broker) = self.callee() else { return Vec::new() };
        let encodings = broker.metadata("callback").map(Metadata::operands).unwrap_or_default();
        encodings.into_iter().filter_map(|encoding| self.callback(broker, encoding?)).collect()
    }

    /// Reads the callee's operand, one operand for each parameter, and whether the broker's variadic arguments follow.
    fn callback(self, broker: Function<'m>, encoding: Metadata<'m>) -> Option<Callback> {
        let numbers: Option<Vec<_>> =
            encoding.operands().into_iter().map(|number| number?.as_value()?.as_signed()).collect();
        let [callee_operand, ref fixed @ .., passes_rest] = numbers?[..] else { return None };
        let operand = |number| usize::try_from(number).ok().filter(|&index| index < self.argument_count());
        let mut operands: Vec<_> = fixed.iter().copied().map(operand).collect();
        if passes_rest != 0 {
            operands.extend((broker.parameter_count()..self.argument_count()).map(Some));
        }
        Some(Callback { callee_operand: operand(callee_operand)?, operands })
    }
}

/// A call that a broker makes, in terms of the operands of the call to the broker.
#[derive(Clone, Debug)]
pub struct Callback {
    /// The operand that says what is called.
    pub callee_operand: usize,
    /// The operand that each parameter receives. The broker makes up the others.
    pub operands: Vec<Option<usize>>,
}

impl Callback {
    /// The site at which `call` enters `callee`, which may be on another device, if it has that many parameters.
    pub fn site<'m>(&self, call: Call<'m>, callee: Function<'m>) -> Option<CallSite<'m>> {
        let Self { callee_operand, operands } = self.clone();
        (operands.len() == callee.parameter_count()).then_some(CallSite { call, callee, callee_operand, operands })
    }
}

/// A place where a function is entered: a direct call, or a call to a broker that calls it back.
#[derive(Clone, Debug)]
pub struct CallSite<'m> {
    /// The call, which is to the broker if there is one.
    pub call: Call<'m>,
    /// The function that is entered.
    pub callee: Function<'m>,
    callee_operand: usize,
    /// For each parameter of the callee, the call's operand. The broker makes up the others.
    operands: Vec<Option<usize>>,
}

impl<'m> CallSite<'m> {
    /// Every site that enters `function`, and whether there can be no other.
    pub fn all_of(function: Function<'m>) -> (Vec<Self>, bool) {
        let uses = function.uses();
        let site_at =
            |at: &Use<'m>| at.user.as_call()?.sites().into_iter().find(|site| site.callee_operand == at.index);
        let sites: Vec<_> = uses.iter().rev().filter_map(site_at).collect();
        let is_complete = function.is_local() && sites.len() == uses.len();
        (sites, is_complete)
    }

    /// Whether a broker makes the call.
    pub fn is_callback(&self) -> bool {
        self.callee_operand < self.call.argument_count()
    }

    /// Enters another function of the same type.
    pub fn redirect(&mut self, callee: Function<'m>) {
        assert!(
            callee.content_type() == self.callee.content_type() && callee.ty().context() == self.call.ty().context()
        );
        self.call.set_operand(self.callee_operand, callee.value());
        self.callee = callee;
    }

    /// What the callee receives as this parameter, if the caller passes it. It is a value of the caller's module.
    pub fn argument(&self, parameter: Parameter<'m>) -> Option<Value<'m>> {
        let operand = (*self.operands.get(parameter.index())?)?;
        Some(self.call.operand(operand)).filter(|argument| argument.ty().matches(parameter.ty()))
    }

    /// The parameter that receives this operand of the call, if exactly one does.
    pub fn parameter(&self, operand: usize) -> Option<Parameter<'m>> {
        let mut receivers = self.callee.parameters().zip(&self.operands).filter(|(_, from)| **from == Some(operand));
        let (parameter, _) = receivers.next()?;
        (receivers.next().is_none() && parameter.ty().matches(self.call.operand(operand).ty())).then_some(parameter)
    }
}
