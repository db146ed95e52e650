//! Arrays that coordinates index, and the buffers that hold them.

use super::Kernel;
use crate::kernels::types::Type;

/// An integer that is at least zero and below its extent. Both are C++, and the host can work the extent out.
#[derive(Clone)]
pub struct Coordinate {
    pub text: String,
    pub extent: String,
}

#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub ty: Type,
    pub is_written: bool,
    /// What indexes it, the slowest first.
    pub coordinates: Vec<Coordinate>,
    /// How many unused elements follow each row.
    pub padding: usize,
    /// How many members each element has, and which of them is used.
    member: (usize, usize),
    /// The array into which this one sometimes points instead, and how far.
    pub twin: Option<(String, usize)>,
}

impl Coordinate {
    pub fn new(text: impl Into<String>, extent: impl Into<String>) -> Self {
        Self { text: text.into(), extent: extent.into() }
    }
}

impl Array {
    /// The element at the array's own coordinates.
    pub fn own(&self) -> String {
        self.at(|_, coordinate| coordinate.text.clone())
    }

    /// The element at which `place` puts each coordinate, given its position.
    pub fn at(&self, place: impl Fn(usize, &Coordinate) -> String) -> String {
        format!("{}[{}]", self.name, self.index(place))
    }

    /// The element that has `text` for the coordinate called `name`.
    pub fn with(&self, name: &str, text: &str) -> String {
        self.at(|_, coordinate| if coordinate.text == name { text.into() } else { coordinate.text.clone() })
    }

    /// Whether neighbours along the coordinate called `name` are neighbours in memory.
    pub fn is_contiguous_in(&self, name: &str) -> bool {
        self.member.0 == 1 && self.coordinates.last().is_some_and(|last| last.text == name)
    }

    /// How many elements the buffer needs.
    pub fn length(&self) -> String {
        let tests = String::from_iter(self.coordinates.iter().map(|own| format!("{} > 0 && ", own.extent)));
        format!("{tests}true ? {} + 1 : 0", self.index(|_, own| format!("({} - 1)", own.extent)))
    }

    fn index(&self, place: impl Fn(usize, &Coordinate) -> String) -> String {
        let mut index = self.coordinates.first().map_or("0".into(), |first| place(0, first));
        for (position, coordinate) in self.coordinates.iter().enumerate().skip(1) {
            let pitch = match self.padding {
                padding @ 1.. if position + 1 == self.coordinates.len() => {
                    format!("({} + {padding})", coordinate.extent)
                }
                _ => coordinate.extent.clone(),
            };
            index = format!("({index}) * {pitch} + {}", place(position, coordinate));
        }
        match self.member {
            (1, _) => index,
            (count, used) => format!("({index}) * {count} + {used}"),
        }
    }
}

impl Kernel<'_> {
    /// An array that is only read. It may be one that other coordinates with the same extents index already.
    pub fn input(&mut self, coordinates: &[Coordinate]) -> Array {
        let extents = |all: &[Coordinate]| Vec::from_iter(all.iter().map(|own| own.extent.clone()));
        let is_like = |array: &&Array| {
            !array.is_written && array.twin.is_none() && extents(&array.coordinates) == extents(coordinates)
        };
        match self.arrays.iter().find(is_like).filter(|array| self.can_compute_with(array.ty)) {
            Some(array) if self.random.one_in(2) => Array { coordinates: coordinates.into(), ..array.clone() },
            _ => {
                let narrow = Type::integer(self.random);
                let ty =
                    if self.random.one_in(if self.number.is_float() { 6 } else { 2 }) { narrow } else { self.number };
                self.array("in", ty, coordinates, false)
            }
        }
    }

    /// An array of which this thread has its own elements, provided that `coordinates` include its point.
    pub fn output(&mut self, coordinates: &[Coordinate]) -> Array {
        let other = if self.number.is_float() { Type::float(self.random) } else { Type::integer(self.random) };
        let ty = if self.random.one_in(if self.number.is_float() { 8 } else { 2 }) { other } else { self.number };
        self.array("out", ty, coordinates, true)
    }

    /// An input that is laid out like an output, and sometimes overlaps it within what each thread has to itself.
    /// That is a whole row if the last coordinate is a loop's.
    pub fn twin_of(&mut self, output: &Array) -> Array {
        let is_own_row = output.coordinates.len() > 1
            && output.member.0 == 1
            && output.coordinates.last().is_some_and(|last| self.point.iter().all(|own| own.text != last.text));
        let shift = if is_own_row { self.random.below(output.padding + 1) } else { 0 };
        let twin = (!self.has_copies).then(|| (output.name.clone(), shift));
        let input = Array { name: self.name("in"), is_written: false, twin, ..output.clone() };
        self.arrays.push(input.clone());
        input
    }

    pub fn array(&mut self, stem: &str, ty: Type, coordinates: &[Coordinate], is_written: bool) -> Array {
        let mut coordinates = Vec::from(coordinates);
        if self.twist(8) == 0 {
            self.random.shuffle(&mut coordinates);
        }
        let padding = self.random.pick(&[0, 0, 0, 0, 0, 1, 4, 35]);
        let members = if self.twist(10) == 0 { self.random.pick(&[2, 3, 4]) } else { 1 };
        let member = (members, self.random.below(members));
        let array = Array { name: self.name(stem), ty, is_written, coordinates, padding, member, twin: None };
        self.arrays.push(array.clone());
        array
    }

    /// A floating-point number may be out of any integer's range.
    fn can_compute_with(&self, ty: Type) -> bool {
        self.number.is_float() || !ty.is_float()
    }
}
