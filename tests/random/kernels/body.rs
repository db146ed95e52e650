//! The random statements that a kernel runs for each item.

use super::expression::Scope;
use super::inputs::Role;
use super::types::{Range, Type};
use super::value::Value;
use crate::source::Random;

pub struct Body<'a> {
    random: &'a mut Random,
    /// The numbers that inner loops may count up to.
    windows: &'a [Value],
    variables: usize,
}

impl<'a> Body<'a> {
    pub fn new(windows: &'a [Value], random: &'a mut Random) -> Self {
        Self { random, windows, variables: 0 }
    }

    /// Some statements, and then a store to each output of all that they worked out.
    pub fn write(mut self, mut scope: Scope<'_>, reduction: Option<(char, &Value)>) -> String {
        let launch_numbers = scope.numbers.len();
        let mut text = String::new();
        if !self.random.one_in(3) {
            let quotient = scope.divide(&scope.integer(self.random.below(4), self.random), self.random);
            text += &self.define(&quotient, &mut scope);
        }
        text.extend((0..1 + self.random.below(2)).map(|_| self.statement(&mut scope, 0)));
        for output in scope.inputs.buffers(Role::Output) {
            let first = scope.expression(self.random.below(3), self.random).cast(output.ty);
            let all =
                scope.numbers[launch_numbers..].iter().fold(first, |sum, next| sum.apply('+', &next.cast(output.ty)));
            text += &assign(&scope.own_element(&output, self.random), &all);
        }
        for histogram in scope.inputs.buffers(Role::Histogram) {
            let bin = scope.expression(1, self.random).cast(Type::Unsigned(8));
            text += &format!("__atomic_fetch_add(&{}[{bin}], 1, __ATOMIC_RELAXED);\n", histogram.name);
        }
        if let Some((operator, total)) = reduction {
            text += &format!("{total} {operator}= {};\n", scope.expression(2, self.random).cast(total.ty));
        }
        text
    }

    fn statement(&mut self, scope: &mut Scope<'_>, depth: usize) -> String {
        let output = self.random.pick(&scope.inputs.buffers(Role::Output));
        match self.random.below(10) {
            0 if depth < 2 => {
                let condition = scope.condition(self.random);
                let [first, second] = [(); 2].map(|()| self.statement(&mut scope.clone(), depth + 1));
                format!("if ({condition}) {{\n{first}}} else {{\n{second}}}\n")
            }
            1 if depth == 0 => {
                let value = scope.expression(3, self.random);
                self.define(&value, scope)
            }
            2..8 if depth == 0 => {
                let ty = if self.random.one_in(3) { Type::any(self.random) } else { output.ty };
                let (sum, first) = (Value::any(self.name("sum"), ty), scope.expression(0, self.random).cast(ty));
                let text = format!("{ty} {sum} = {first};\n{}", self.inner_loop(scope.clone(), &sum));
                scope.numbers.push(sum);
                text
            }
            1..7 => assign(&scope.own_element(&output, self.random), &scope.expression(2, self.random)),
            _ => {
                let element = scope.own_element(&output, self.random);
                self.inner_loop(scope.clone(), &element)
            }
        }
    }

    fn define(&mut self, value: &Value, scope: &mut Scope<'_>) -> String {
        let variable = value.named(self.name("value"));
        scope.numbers.push(variable.clone());
        format!("{} {variable} = {value};\n", value.ty)
    }

    /// A loop that gathers terms in a variable or in memory.
    fn inner_loop(&mut self, mut scope: Scope<'_>, sum: &Value) -> String {
        let mut count = self.random.pick(self.windows);
        if self.random.one_in(8) {
            count = scope.nest.item.apply('%', &count);
        }
        let tap = Value { text: self.name("tap"), ty: count.ty, range: Range(0, count.range.1) };
        let step = self.random.pick(&[1, 1, 1, 1, 1, 2]);
        let header = format!("for ({} {tap} = 0; {tap} < {count}; {tap} += {step})", tap.ty);
        scope.taps.push((tap, count));
        if scope.taps.len() == 1 && self.random.one_in(6) {
            return format!("{header} {{\n{}}}\n", self.inner_loop(scope, sum));
        }

        let term = scope.expression(self.random.pick(&[0, 1, 1, 1, 2]), self.random).cast(sum.ty);
        let next = match self.random.below(6) {
            0 => sum.or_else(&format!("{sum} > {term}"), &term),
            1 | 2 if !sum.ty.is_float() => sum.apply('*', &Value::int(3)).apply('^', &term),
            _ => sum.apply('+', &term),
        };
        let guard = match self.random.below(10) {
            0 | 1 => format!("if ({}) continue;\n", scope.condition(self.random)),
            2 => format!("if ({}) break;\n", scope.condition(self.random)),
            _ => String::new(),
        };
        format!("{header} {{\n{guard}{}}}\n", assign(sum, &next))
    }

    fn name(&mut self, stem: &str) -> String {
        self.variables += 1;
        format!("{stem}{}", self.variables)
    }
}

fn assign(target: &Value, value: &Value) -> String {
    format!("{target} = {};\n", value.cast(target.ty))
}
