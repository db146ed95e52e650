//! Small tools for reading printed IR.

use std::collections::HashMap;

/// A module's attribute groups and metadata nodes, by their names such as `#0` and `!7`.
pub struct Definitions<'a>(HashMap<&'a str, &'a str>);

impl<'a> Definitions<'a> {
    pub fn new(module: &'a str) -> Self {
        let lines = module.lines().map(|line| line.trim_start_matches("attributes "));
        Self(lines.filter(|line| line.starts_with(['#', '!'])).filter_map(|line| line.split_once(" = ")).collect())
    }

    /// The value of a string attribute of the function with this header.
    pub fn attribute(&self, header: &str, key: &str) -> Option<&'a str> {
        let group = self.0.get(header.split(' ').find(|word| word.starts_with('#'))?)?;
        Some(group.split_once(&format!("\"{key}\"=\""))?.1.split_once('"')?.0)
    }

    /// The operands of the metadata that is attached to `line` as `kind`.
    pub fn attachment(&self, line: &str, kind: &str) -> Option<Vec<&'a str>> {
        let node = self.0.get(word_after(line, kind)?)?;
        Some(split_list(&node[node.find('{')? + 1..]))
    }
}

/// Splits at the commas that are not inside brackets, and stops at the bracket that closes the list.
pub fn split_list(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut end, mut depth) = (Vec::new(), 0, text.len(), 0);
    for (index, letter) in text.char_indices() {
        match letter {
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' if depth > 0 => depth -= 1,
            ')' | ']' | '}' | '>' => {
                end = index;
                break;
            }
            ',' if depth == 0 => {
                items.push(text[start..index].trim());
                start = index + 1;
            }
            _ => {}
        }
    }
    items.push(text[start..end].trim());
    items.retain(|item| !item.is_empty());
    items
}

/// Splits `TYPE REST` after the type.
pub fn split_type(text: &str) -> (&str, &str) {
    let mut depth = 0;
    let end = text.find(|letter| {
        depth += i32::from("[{<".contains(letter)) - i32::from("]}>".contains(letter));
        letter == ' ' && depth == 0
    });
    text.split_at(end.unwrap_or(text.len()))
}

pub fn word_after<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.split([' ', ',']).skip_while(|candidate| *candidate != word).nth(1)
}

/// Every `%name` in the text.
pub fn local_names(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ',', '(', ')']).filter(|word| word.starts_with('%'))
}

/// A constant operand for the size of a type in bytes.
pub fn size_of_type(type_name: &str) -> String {
    format!("i64 ptrtoint (ptr getelementptr ({type_name}, ptr null, i32 1) to i64)")
}
