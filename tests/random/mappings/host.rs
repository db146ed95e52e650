//! Writes a finished kernel, and the host function that gives it buffers and shows them afterwards.

use super::Kernel;
use super::arrays::Array;
use super::sizes::Route;

/// How the arguments reach the kernel.
#[derive(Clone, Copy)]
enum Passing {
    Singly,
    InStruct,
    /// In a struct that is in the device's memory.
    Behind,
}

/// Defines `kernel_N` and `program_N`.
pub fn define(mut kernel: Kernel<'_>, number: usize) -> String {
    let is_restricted = kernel.arrays.iter().all(|array| array.twin.is_none()) && kernel.random.one_in(5);
    let pointer = |array: &Array| {
        let (constness, promise) =
            (if array.is_written { "" } else { "const " }, if is_restricted { "__restrict__ " } else { "" });
        (format!("{constness}{} *{promise}", array.ty), array.name.clone())
    };
    let (literals, passed): (Vec<_>, Vec<_>) = kernel.sizes.iter().partition(|size| size.route == Route::Literal);
    let mut parameters = Vec::from_iter(kernel.arrays.iter().map(pointer));
    parameters.extend(passed.iter().map(|size| (format!("{} ", size.ty), size.name.clone())));
    let each =
        |write: &dyn Fn(&str, &str) -> String| Vec::from_iter(parameters.iter().map(|(ty, name)| write(ty, name)));
    let (declarations, names) = (each(&|ty, name| format!("{ty}{name}")), each(&|_, name| name.into()).join(", "));

    let (name, mut start) =
        (format!("Arguments{number}"), String::from_iter(literals.iter().map(|size| size.definition())));
    let mut text = String::from("\n");
    let passing =
        kernel.random.pick(&[[Passing::Singly; 12].as_slice(), &[Passing::InStruct; 3], &[Passing::Behind]].concat());
    let (signature, arguments, whole) = match passing {
        Passing::Singly => (declarations.join(", "), names, None),
        Passing::InStruct => (format!("{name} all"), format!("{name}{{{names}}}"), Some("all.")),
        Passing::Behind => (format!("const {name} *all"), format!("on_device({name}{{{names}}})"), Some("all->")),
    };
    if let Some(whole) = whole {
        text += &format!("struct {name} {{ {}; }};\n", declarations.join("; "));
        start.extend(each(&|_, name| format!("auto {name} = {whole}{name};\n")));
    }
    let closing = "}".repeat(kernel.body.matches('{').count() - kernel.body.matches('}').count());
    text += &format!("__global__ void kernel_{number}({signature}) {{\n{start}{}{closing}}}\n", kernel.body);

    text += &format!("NOINLINE static void program_{number}() {{\n");
    text.extend(kernel.sizes.iter().map(|size| size.definition()));
    for array in kernel.arrays.clone() {
        text += &buffer(&mut kernel, &array);
    }
    let ([grid, block], launches) = (kernel.shape.map(|sizes| sizes.join(", ")), kernel.random.pick(&[1, 1, 1, 2]));
    let shared_bytes = if kernel.body.contains("pool") { 2_048 } else { 0 };
    text += &format!("for (int launch = 0; launch < {launches}; launch++)\n");
    text += &format!("kernel_{number}<<<dim3({grid}), dim3({block}), {shared_bytes}>>>({arguments});\n");
    text.extend(kernel.arrays.iter().map(|array| format!("release({0}_buffer, {1});\n", array.name, array.is_written)));
    text + "}\n"
}

/// In the last variant a buffer may be misaligned, and a twin overlaps its output.
fn buffer(kernel: &mut Kernel<'_>, array: &Array) -> String {
    let Array { name, ty, .. } = array;
    let twins = kernel.arrays.iter().filter_map(|other| other.twin.as_ref()).filter(|(output, _)| output == name);
    let spare = twins.map(|&(_, shift)| shift).max().unwrap_or(0);
    let offset = kernel.random.pick(&["0", "0", "0", "0", "0", "0", "variant / 2", "variant / 2 * 2"]);
    let seed = kernel.random.below(1_000);
    let fill = if name.starts_with("weights") { "zeroes" } else { "random_numbers" };
    let own = format!("{name}_buffer.start + {offset}");
    let pointer = match &array.twin {
        Some((output, shift)) => format!("variant == 2 ? {output} + {shift} : {own}"),
        None => own,
    };
    let length = format!("{offset} + ({}) + {spare}", array.length());
    format!("auto {name}_buffer = allocate<{ty}>({length}, {fill}<{ty}>, {seed});\n{ty} *{name} = {pointer};\n")
}
