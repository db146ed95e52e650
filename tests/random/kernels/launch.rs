//! Writes a kernel for one model of offloading, and the host function that launches it.

use super::Model;
use super::inputs::{Inputs, Role, Route};
use super::nest::{Nest, open_loop};
use super::types::{Range, Type};
use super::value::Value;
use crate::source::Random;

/// How the items are shared out among threads.
pub struct Launch {
    model: Model,
    /// What OpenMP combines across the items, and how.
    pub reduction: Option<(char, Value)>,
    /// Whether a lone thread takes the items in order, so that they may use each other's results.
    pub keeps_order: bool,
    /// The grid and the block of a GPU, as C++.
    shape: [String; 2],
    /// All that comes before the body, with a brace for each loop.
    opening: String,
}

impl Launch {
    pub fn new(model: Model, nest: &Nest, inputs: &mut Inputs, random: &mut Random) -> Self {
        let mut launch =
            Self { model, reduction: None, keeps_order: true, shape: Default::default(), opening: String::new() };
        match model {
            Model::OpenMp => launch.share_by_directives(nest, inputs, random),
            Model::Gpu | Model::Stdpar => launch.share_over_grid(nest, inputs, random),
        }
        launch
    }

    fn share_by_directives(&mut self, nest: &Nest, inputs: &Inputs, random: &mut Random) {
        let mut loops: Vec<_> = nest.loops.iter().map(|each| open_loop(each, random)).collect();
        let mut reduce = String::new();
        if random.one_in(4) {
            let (operator, ty) =
                random.pick(&[('+', Type::Unsigned(32)), ('^', Type::Signed(64)), ('+', Type::Float(32))]);
            self.reduction = Some((operator, Value::any("total", ty)));
            reduce = format!("reduction({operator} : total)");
        }
        let collapse =
            format!("collapse({})", if random.one_in(5) { 1 + random.below(loops.len()) } else { loops.len() });
        let construct = match random.below(12) {
            choice if loops.len() > 1 && choice < if nest.is_tall { 10 } else { 2 } => {
                loops[1].insert_str(0, &format!("#pragma omp parallel for {reduce}\n"));
                format!("teams distribute {reduce}")
            }
            4 => String::new(),
            5 => format!("teams distribute {collapse} {reduce}"),
            6 => format!("parallel for {collapse} {reduce}"),
            7 if self.reduction.is_none() => {
                self.keeps_order = false;
                format!("teams distribute parallel for {} {collapse}", random.pick(&["simd", "schedule(dynamic, 5)"]))
            }
            _ => {
                let clause = random.pick(&["", "", "", "num_teams(2)", "thread_limit(2)", "schedule(static, 19)"]);
                format!("teams distribute parallel for {collapse} {reduce} {clause}")
            }
        };

        let maps = inputs.buffers.iter().map(|buffer| {
            format!("map({} : {}[0 : LENGTH]) ", if buffer.role == Role::Input { "to" } else { "tofrom" }, buffer.name)
        });
        let total = self.reduction.as_ref().map_or("", |_| "map(total)");
        let settings = random.pick(&["firstprivate(settings)", "map(to : settings)", ""]);
        let clauses = format!("{}{total} {settings}", maps.collect::<String>());
        self.opening = format!("#pragma omp target {construct} {clauses}\n{}", loops.concat());
    }

    /// The innermost loops go to the dimensions of the grid. A thread takes one item of each, or strides over them.
    fn share_over_grid(&mut self, nest: &Nest, inputs: &mut Inputs, random: &mut Random) {
        let dimensions = if self.model == Model::Gpu { &[("x", 64), ("y", 4)][..] } else { &[("x", 64)] };
        let (mut grid, mut block) = (Vec::new(), Vec::new());
        for (index, each @ (counter, extent)) in nest.loops.iter().rev().enumerate() {
            let Some((axis, most_threads)) = dimensions.get(index) else {
                self.opening.insert_str(0, &open_loop(each, random));
                continue;
            };
            let mut size = |stem, most| {
                inputs
                    .scalar_by(Route::Shape, &format!("{stem}_{axis}"), Type::Unsigned(32), Range(1, most), random)
                    .text
            };
            let threads = size("threads", *most_threads);
            let blocks = if self.model == Model::Gpu { size("blocks", 5) } else { "1".into() };
            let (ty, first, stride) = match self.model {
                Model::Gpu => {
                    let first = format!("{}(blockIdx.{axis}) * blockDim.{axis} + threadIdx.{axis}", counter.ty);
                    (counter.ty, first, format!("{blocks} * blockDim.{axis}"))
                }
                _ => (counter.ty, "thread".into(), threads.clone()),
            };
            let opening = match random.one_in(2) {
                true => format!("if ({ty} {counter} = {first}; {counter} < {extent}) {{\n"),
                false => format!("for ({ty} {counter} = {first}; {counter} < {extent}; {counter} += {stride}) {{\n"),
            };
            self.opening.insert_str(0, &opening);
            grid.push(blocks);
            block.push(threads);
        }
        self.shape = [grid.join(", "), block.join(", ")];
    }

    /// Defines `launch_N`, which takes the buffers and then the numbers that are passed, and all that it needs.
    pub fn define(&self, nest: &Nest, inputs: &Inputs, body: &str, random: &mut Random) -> String {
        let number = inputs.program;
        let buffers = inputs.buffers.iter().map(|buffer| (format!("{} *", buffer.ty), buffer.name.clone()));
        let numbers = |routes: &'static [Route]| {
            let chosen = inputs.scalars.iter().filter(|scalar| routes.contains(&scalar.route));
            chosen.map(|scalar| (format!("{} ", scalar.value.ty), scalar.value.text.clone()))
        };
        let mut text = String::new();
        for scalar in inputs.scalars.iter().filter(|scalar| scalar.route == Route::DeviceVariable) {
            text += &format!("DEVICE_VARIABLE({}, {}, {})\n", scalar.value.ty, scalar.value, scalar.usual);
        }
        let members: Vec<_> = numbers(&[Route::Member]).collect();
        text += &format!("struct Settings{number} {{ {}; }};\n", declarations(&members, "; "));

        let work = format!("{}{}{body}{}\n", self.opening, nest.definitions, "}".repeat(nest.loops.len()));
        let [grid, block] = &self.shape;
        let start = match (self.model, &self.reduction) {
            (Model::OpenMp, None) => work,
            (Model::OpenMp, Some((_, total))) => format!("{} total = 1;\n{work}show_total(total);\n", total.ty),
            (Model::Stdpar, _) => format!("for_each_index({block}, [=](int thread) {{\n{work}}});\n"),
            (Model::Gpu, _) => {
                let mut parameters: Vec<_> = buffers.clone().chain(numbers(&[Route::Argument, Route::Shape])).collect();
                parameters.push((format!("Settings{number} "), "settings".into()));
                let linkage = random.pick(&["static ", ""]);
                text += &format!(
                    "{linkage}__global__ void kernel_{number}({}) {{\n{work}}}\n",
                    declarations(&parameters, ", ")
                );
                format!("kernel_{number}<<<dim3({grid}), dim3({block})>>>({});\n", names(&parameters))
            }
        };
        let parameters: Vec<_> = buffers.chain(numbers(&[Route::Argument, Route::Member, Route::Shape])).collect();
        let inlining = random.pick(&["", "__attribute__((noinline)) "]);
        text += &format!("{inlining}static void launch_{number}({}) {{\n", declarations(&parameters, ", "));
        text + &format!("Settings{number} settings = {{{}}};\n{start}}}\n", names(&members))
    }
}

fn declarations(variables: &[(String, String)], separator: &str) -> String {
    variables.iter().map(|(ty, name)| format!("{ty}{name}")).collect::<Vec<_>>().join(separator)
}

fn names(variables: &[(String, String)]) -> String {
    variables.iter().map(|(_, name)| name.as_str()).collect::<Vec<_>>().join(", ")
}
