//! Work with no loop of its own: maps and stencils.

use super::Kernel;
use super::arrays::{Array, Coordinate};

pub fn line(kernel: &mut Kernel<'_>) {
    let most = kernel.random.pick(&[300, 2_600, 5_000]);
    write(kernel, &[most]);
}

pub fn plane(kernel: &mut Kernel<'_>) {
    let most = kernel.random.pick::<&[i128]>(&[&[140, 40], &[70, 70], &[270, 20], &[70, 12, 6]]);
    write(kernel, most);
}

fn write(kernel: &mut Kernel<'_>, most: &[i128]) {
    kernel.open_space(most, true);
    for _ in 0..kernel.random.pick(&[1, 1, 2]) {
        kernel.random.pick(&[map, map, stencil])(kernel);
    }
}

pub fn map(kernel: &mut Kernel<'_>) {
    let point = kernel.point.clone();
    let output = kernel.output(&point);
    let mut operands = kernel.operands(&point, 2);
    if kernel.random.one_in(3) {
        operands.push(kernel.twin_of(&output).own());
    }
    let value = if kernel.random.one_in(6) { kernel.costly_term(&operands) } else { kernel.term(&operands) };
    if kernel.random.one_in(5) {
        let test = kernel.test_of_data(&point);
        kernel.within(format!("if ({test})"), |kernel| store(kernel, &output, &value));
    } else {
        store(kernel, &output, &value);
    }
}

/// Sets an array's own element, or updates it in place.
pub fn store(kernel: &mut Kernel<'_>, output: &Array, value: &str) {
    let is_update = !kernel.has_copies && kernel.random.one_in(3);
    let value = if is_update { kernel.term(&[output.own(), value.into()]) } else { value.into() };
    kernel.line(format!("{} = {value};", output.own()));
}

/// How a stencil keeps within its input.
#[derive(Clone, Copy, PartialEq)]
enum Border {
    Halo,
    Clamped,
    Tested,
}

fn stencil(kernel: &mut Kernel<'_>) {
    let (point, radius) = (kernel.point.clone(), kernel.random.pick(&[1, 1, 2]));
    let border = kernel.random.pick(&[Border::Halo, Border::Clamped, Border::Tested]);
    let with_halo = |own: &Coordinate| {
        Coordinate::new(format!("{} + {radius}", own.text), format!("({} + {})", own.extent, 2 * radius))
    };
    let input =
        kernel.input(&if border == Border::Halo { point.iter().map(with_halo).collect() } else { point.clone() });
    let (output, ty) = (kernel.output(&point), kernel.index);
    let neighbour = |along: usize, step: i128| {
        input.at(|position, Coordinate { text, extent }| match border {
            _ if position != along => text.clone(),
            Border::Clamped if step < 0 => format!("({text} >= {0} ? {text} - {0} : 0)", -step),
            Border::Clamped => format!("least<{ty}>({text} + {step}, {extent} - 1)"),
            _ => format!("{text} {} {}", if step < 0 { '-' } else { '+' }, step.abs()),
        })
    };
    let mut operands = vec![input.own()];
    operands.extend((0..point.len()).flat_map(|along| [-radius, 1].map(|step| neighbour(along, step))));
    let value = kernel.term(&operands);
    if border == Border::Tested {
        let is_inside =
            |Coordinate { text, extent }: &Coordinate| format!("{text} >= {radius} && {text} + 1 < {extent}");
        let test = Vec::from_iter(point.iter().map(is_inside)).join(" && ");
        kernel.within(format!("if ({test})"), |kernel| store(kernel, &output, &value));
        if kernel.random.one_in(2) {
            kernel.within("else", |kernel| store(kernel, &output, &input.own()));
        }
    } else {
        store(kernel, &output, &value);
    }
}
