//! The host's side of a program: a time loop that launches, copies and changes data, and a launch whose buffers overlap.

use super::inputs::{Buffer, Inputs, LENGTH, Role, Route, SLACK};
use crate::source::Random;

/// Defines `program_N`. `keeps_order` says that the items of a lone thread may use each other's results.
pub fn define(inputs: &Inputs, keeps_order: bool, random: &mut Random) -> String {
    let mut text = format!("static void program_{}() {{\nint step = 0;\n", inputs.program);
    let stays_mapped = random.one_in(2);
    for Buffer { name, ty, .. } in &inputs.buffers {
        let conceal = random.pick(&["", "", "untraceable"]);
        text += &format!("{ty} *{name} = filled<{ty}>({}), ", random.below(1000));
        text += &format!("*{name}_device = {conceal}(copy_on_device({name}, {stays_mapped}));\n");
    }

    let mut actions: Vec<_> = (0..2 + random.below(5)).map(|_| action(inputs, random)).collect();
    let apart = call(inputs, own_place, false, random);
    actions.insert(random.below(actions.len() + 1), apart);
    text += &format!("for (; step < 3 + zero; step++) {{\n{}}}\n", actions.concat());
    if !random.one_in(5) {
        text += &overlapping_call(inputs, keeps_order, random);
    }

    for Buffer { name, role, .. } in &inputs.buffers {
        if *role != Role::Input {
            text += &format!("download({name}, {name}_device);\nshow({name});\n");
        }
        text += &format!("release({name}, {name}_device);\n");
    }
    text + "}\n"
}

fn action(inputs: &Inputs, random: &mut Random) -> String {
    let Buffer { name, ty, .. } = random.pick(&inputs.buffers);
    let scalar = random.pick(&inputs.scalars);
    let action = match random.below(8) {
        _ if scalar.route == Route::DeviceVariable && !scalar.is_constant() => {
            format!("SET_ON_DEVICE({}, {})", scalar.value, scalar.argument(random))
        }
        0..4 => format!("upload({name}_device, {name});"),
        4 => format!("download({name}, {name}_device);"),
        5 => format!("show({name});"),
        _ => format!("{name}[{}] = {ty}(step + 5);", random.between(0, LENGTH / 200)),
    };
    format!("{}{{ {action} }}\n", random.pick(&["", "", "if (step == 1) "]))
}

/// Outputs may be the same in any launch, since each item keeps to its own elements. Any other overlap needs one thread.
fn overlapping_call(inputs: &Inputs, keeps_order: bool, random: &mut Random) -> String {
    let (first, is_alone) = (&inputs.buffers[0], keeps_order && !random.one_in(6));
    let choose = |buffer: &Buffer, random: &mut Random| {
        let offset = match buffer.role {
            _ if buffer.ty != first.ty => return own_place(buffer, random),
            Role::Output | Role::Input if is_alone => random.pick(&[0, 0, 0, 1, 2, 3, 17, SLACK]),
            Role::Output => 0,
            _ => return own_place(buffer, random),
        };
        let (shared, own) = (format!("{}_device + {offset}", first.name), format!("{}_device", buffer.name));
        random.pick(&[format!("untraceable({shared})"), format!("zero ? {own} : {shared}"), shared])
    };
    let condition = if is_alone { "if (can_run_alone) " } else { "" };
    format!("{condition}{{\nWHILE_MAPPED({})\n{}}}\n", first.name, call(inputs, choose, is_alone, random))
}

/// A pointer to the start of a buffer, or a little way into it.
fn own_place(buffer: &Buffer, random: &mut Random) -> String {
    let (name, offset) = (&buffer.name, random.between(1, SLACK));
    match random.below(8) {
        0 => format!("{name}_device + {offset}"),
        1 | 2 => format!("untraceable({name}_device + (step + variant) % 2 * {offset})"),
        _ => format!("{name}_device"),
    }
}

fn call(
    inputs: &Inputs,
    choose: impl Fn(&Buffer, &mut Random) -> String,
    is_alone: bool,
    random: &mut Random,
) -> String {
    let mut arguments: Vec<_> = inputs.buffers.iter().map(|buffer| choose(buffer, random)).collect();
    for scalar in inputs.passed() {
        arguments.push(if is_alone && scalar.route == Route::Shape { "1".into() } else { scalar.argument(random) });
    }
    format!("launch_{}({});\n", inputs.program, arguments.join(", "))
}
