//! The arithmetic of a sketch: numbers that the host works out for each lane of a warp.

use rustc_hash::FxHashMap;

use super::number::Number;

/// A product with more terms than this is not multiplied out.
const MAX_TERMS: usize = 16;

/// What a step does, as `enum operator` in `runtime/model/sketch.h` explains.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operator {
    Constant,
    AddProduct,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Equal,
    Less,
    Below,
    Select,
    Logarithm,
    Argument,
    Shape,
    Thread,
    Sample,
    Greatest,
    Guess,
}

/// One operation, on the results of earlier steps.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub operator: Operator,
    /// Whether lanes may differ in it.
    pub varies: bool,
    pub operands: [usize; 3],
    pub constant: i64,
    /// How many of its result's lowest bits are sure to be 0.
    zeros: u32,
}

/// The steps so far, each of which is there once. The first gives 0.
pub(super) struct Formulas {
    pub steps: Vec<Step>,
    places: FxHashMap<Step, usize>,
}

impl Formulas {
    pub fn new() -> Self {
        let mut formulas = Self { steps: Vec::new(), places: FxHashMap::default() };
        formulas.constant(0);
        formulas
    }

    pub fn apply<const N: usize>(&mut self, operator: Operator, operands: [&Number; N]) -> Number {
        let operands = std::array::from_fn(|index| operands.get(index).map_or(0, |operand| self.step_for(operand)));
        Number::of_step(self.operation(operator, operands))
    }

    pub fn select(&mut self, condition: &Number, yes: &Number, no: &Number) -> Number {
        match condition.as_constant() {
            Some(0) => no.clone(),
            None if yes != no => self.apply(Operator::Select, [condition, yes, no]),
            _ => yes.clone(),
        }
    }

    pub fn less(&mut self, left: &Number, right: &Number) -> Number {
        match left.as_constant().zip(right.as_constant()) {
            Some((left, right)) => i64::from(left < right).into(),
            None => self.apply(Operator::Less, [left, right]),
        }
    }

    pub fn least(&mut self, left: &Number, right: &Number) -> Number {
        let is_less = self.less(left, right);
        self.select(&is_less, left, right)
    }

    pub fn greatest(&mut self, left: &Number, right: &Number) -> Number {
        let is_less = self.less(left, right);
        self.select(&is_less, right, left)
    }

    pub fn multiply(&mut self, left: &Number, right: &Number) -> Number {
        if left.terms.len() * right.terms.len() > MAX_TERMS {
            return self.apply(Operator::AddProduct, [&0.into(), left, right]);
        }
        let mut product = left.clone() * right.constant + (right.clone() - right.constant) * left.constant;
        for (&first, &times) in &left.terms {
            for (&second, &more) in &right.terms {
                let step = self.operation(Operator::AddProduct, [0, first.min(second), first.max(second)]);
                product = product + Number::of_step(step) * times.wrapping_mul(more);
            }
        }
        product
    }

    /// The terms in which lanes may differ.
    pub fn varying_part(&self, number: &Number) -> Number {
        let mut terms = number.terms.clone();
        terms.retain(|&step, _| self.steps[step].varies);
        Number { terms, constant: 0 }
    }

    /// What a number is in another thread of the block.
    pub fn for_thread(&mut self, number: &Number, thread: &Number) -> Number {
        let (own, other) = (self.operation(Operator::Thread, [0; 3]), self.step_for(thread));
        let (step, mut replaced) = (self.step_for(number), FxHashMap::from_iter([(own, other)]));
        Number::of_step(self.replace(step, &mut replaced))
    }

    /// How many of a number's lowest bits are sure to be 0.
    pub fn trailing_zeros(&self, number: &Number) -> u32 {
        let of_terms = number.terms.iter().map(|(&step, times)| times.trailing_zeros() + self.steps[step].zeros);
        of_terms.fold(number.constant.trailing_zeros(), u32::min)
    }

    /// The step whose result is this number. What all lanes share is added up first, since that is done only once.
    pub fn step_for(&mut self, number: &Number) -> usize {
        let mut terms = Vec::from_iter(&number.terms);
        terms.sort_by_key(|&(&step, _)| self.steps[step].varies);
        let start = self.constant(number.constant);
        terms.into_iter().fold(start, |sum, (&step, &times)| {
            if (sum, times) == (0, 1) {
                return step;
            }
            let times = self.constant(times);
            self.operation(Operator::AddProduct, [sum, step, times])
        })
    }

    fn replace(&mut self, step: usize, replaced: &mut FxHashMap<usize, usize>) -> usize {
        let Step { operator, varies, operands, .. } = self.steps[step];
        if let Some(known) = replaced.get(&step).copied().or((!varies).then_some(step)) {
            return known;
        }
        let operands = operands.map(|operand| self.replace(operand, replaced));
        let new = self.operation(operator, operands);
        *replaced.entry(step).or_insert(new)
    }

    fn constant(&mut self, constant: i64) -> usize {
        let zeros = constant.trailing_zeros();
        self.place(Step { operator: Operator::Constant, varies: false, operands: [0; 3], constant, zeros })
    }

    fn operation(&mut self, operator: Operator, operands: [usize; 3]) -> usize {
        let inherits = operator != Operator::Greatest && operands.iter().any(|&step| self.steps[step].varies);
        let zeros = match (operator, operands) {
            (Operator::And, [_, mask, _]) => self.steps[mask].zeros,
            (Operator::AddProduct, [0, left, right]) => {
                (self.steps[left].zeros + self.steps[right].zeros).min(i64::BITS)
            }
            _ => 0,
        };
        self.place(Step { operator, varies: inherits || operator == Operator::Thread, operands, constant: 0, zeros })
    }

    fn place(&mut self, step: Step) -> usize {
        *self.places.entry(step).or_insert_with(|| {
            self.steps.push(step);
            self.steps.len() - 1
        })
    }
}
