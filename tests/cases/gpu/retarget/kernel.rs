//! A kernel's signature and launch bounds, and the code through which the mock launches it.

use anyhow::{Context, Result};

use super::text::{Definitions, local_names, size_of_type, split_list, split_type, word_after};

/// The most threads in a block on any of our GPUs.
const MAX_THREADS: u32 = 1024;

pub struct Kernel<'a> {
    symbol: &'a str,
    parameters: Vec<&'a str>,
    max_threads: u32,
    required_block: Option<[u32; 3]>,
}

impl<'a> Kernel<'a> {
    /// Reads a `define` line, unless it is that of an ordinary function.
    pub fn from_header(header: &'a str, definitions: &Definitions) -> Result<Option<Self>> {
        let Some((_, signature)) = header.split_once("_kernel void @") else { return Ok(None) };
        let (symbol, parameters) = signature.split_once('(').context("no parameter list")?;

        let attribute = |key| definitions.attribute(header, key).map(split_list);
        let required = attribute("nvvm.reqntid").or(definitions.attachment(header, "!reqd_work_group_size"));
        let required_block = required.as_deref().map(shape).transpose()?;
        let amdgpu_limit = attribute("amdgpu-flat-work-group-size").map(|bounds| bounds[1..].to_vec());
        let limit = attribute("nvvm.maxntid").or(amdgpu_limit).as_deref().map(shape).transpose()?;
        let max_threads = limit.or(required_block).map_or(MAX_THREADS, |limit| limit.iter().product());

        Ok(Some(Self {
            symbol: symbol.trim_matches('"'),
            parameters: split_list(parameters),
            max_threads,
            required_block,
        }))
    }

    pub fn noalias_parameters(&self) -> impl Iterator<Item = &'a str> {
        let is_noalias = |parameter: &&&str| parameter.contains(" noalias ") && struct_type(parameter).is_none();
        self.parameters.iter().filter(is_noalias).filter_map(|parameter| local_names(parameter).last())
    }

    /// A function that unpacks a launch's arguments and runs one thread, and the mock's `KernelDescriptor`.
    pub fn launch_support(&self) -> String {
        let (mut unpacking, mut arguments, mut sizes) = (String::new(), Vec::new(), Vec::new());
        for (index, parameter) in self.parameters.iter().enumerate() {
            let (type_name, attributes) = parameter.rsplit_once(' ').map_or(("", ""), |(start, _)| split_type(start));
            unpacking += &format!("  %slot{index} = getelementptr ptr, ptr %arguments, i32 {index}\n");
            unpacking += &format!("  %address{index} = load ptr, ptr %slot{index}\n");
            if let Some(struct_type) = struct_type(parameter) {
                arguments.push(format!("ptr{attributes} %address{index}"));
                sizes.push(size_of_type(struct_type));
                continue;
            }
            unpacking += &format!("  %value{index} = load {type_name}, ptr %address{index}, align 1\n");
            if let Some(alignment) = word_after(attributes, "align") {
                unpacking += &format!("  call void @mock_check_alignment(ptr %value{index}, i64 {alignment})\n");
            }
            arguments.push(format!("{type_name}{attributes} %value{index}"));
            sizes.push(size_of_type(type_name));
        }

        let Self { symbol, max_threads, .. } = self;
        let [x, y, z] = self.required_block.unwrap_or_default();
        let (count, arguments, sizes) = (sizes.len(), arguments.join(", "), sizes.join(", "));
        format!(
            r#"
define internal void @"{symbol}.run_thread"(ptr %arguments) {{
{unpacking}  call void @"{symbol}"({arguments})
  ret void
}}
@"{symbol}.descriptor" = constant {{ ptr, i32, [3 x i32], i64, [{count} x i64] }} {{
  ptr @"{symbol}.run_thread", i32 {max_threads}, [3 x i32] [i32 {x}, i32 {y}, i32 {z}],
  i64 {count}, [{count} x i64] [{sizes}]
}}"#
        )
    }
}

/// The type of a parameter that is passed in memory.
fn struct_type(parameter: &str) -> Option<&str> {
    let (_, rest) = parameter.split_once(" byval(").or(parameter.split_once(" byref("))?;
    split_list(rest).first().copied()
}

/// Reads up to three extents, each written as `8` or `i32 8`.
fn shape(extents: &[&str]) -> Result<[u32; 3]> {
    let mut shape = [1; 3];
    for (extent, text) in shape.iter_mut().zip(extents) {
        *extent = text.trim_start_matches("i32 ").parse()?;
    }
    Ok(shape)
}
