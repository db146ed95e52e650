//! Lays a sketch out as `runtime/model/sketch.h` declares it.

use zerocopy::{Immutable, IntoBytes};

use super::Stretch;
use super::formulas::{Formulas, Operator};
use super::values::Reader;

/// The host takes time in proportion to a sketch's steps.
const MAX_STEPS: usize = 4_000;

#[derive(IntoBytes, Immutable)]
#[repr(C)]
struct Header {
    counts: [u32; 3],
    resources: [u32; 2],
    blocks: u16,
    threads: u16,
}

#[derive(IntoBytes, Immutable)]
#[repr(C)]
struct StretchRow {
    timing: [f32; 3],
    frequency: u16,
    mask: u16,
    access_count: u16,
    ends_in_barrier: u16,
}

#[derive(IntoBytes, Immutable)]
#[repr(C)]
struct AccessRow {
    address: u16,
    strides: [u16; 2],
    turns: u16,
    requests: u16,
    fresh: u16,
    kind: u8,
    is_shared: bool,
    bytes: u8,
    buffer: u8,
}

#[derive(IntoBytes, Immutable)]
#[repr(C)]
struct StepRow {
    operator: u8,
    varies: bool,
    operands: [u16; 3],
}

/// `resources` are the registers of a thread and the shared bytes of a block.
pub(super) fn encode<'m>(mut reader: Reader<'_, 'm>, resources: [u64; 2], all: &[Stretch<'m>]) -> Option<Vec<u8>> {
    let (threads, Reader { mut formulas, grid: [x, y, z], .. }) = (reader.threads(), reader);
    let plane = formulas.multiply(&x, &y);
    let blocks = formulas.multiply(&plane, &z);
    let mut steps = Steps::default();
    let mut place = |number| {
        let step = formulas.step_for(number);
        steps.keep(&formulas, step)
    };
    // The host works these two out first, and stops after them.
    let (blocks, threads) = (place(&blocks), place(&threads));

    let (mut stretches, mut accesses, mut buffers) = (Vec::new(), Vec::new(), Vec::new());
    for stretch in all.iter().filter(|stretch| stretch.timing.instructions > 0.0 || !stretch.accesses.is_empty()) {
        stretches.push(StretchRow {
            timing: [stretch.timing.instructions, stretch.timing.chain, stretch.timing.waits],
            frequency: place(&stretch.frequency),
            mask: place(&stretch.mask),
            access_count: stretch.accesses.len().try_into().ok()?,
            ends_in_barrier: stretch.ends_in_barrier.into(),
        });
        for access in &stretch.accesses {
            let buffer = buffers.iter().position(|&known| known == access.touch.buffer).unwrap_or(buffers.len());
            buffers.extend((buffer == buffers.len()).then_some(access.touch.buffer));
            accesses.push(AccessRow {
                address: place(&access.address),
                strides: access.strides.each_ref().map(&mut place),
                turns: place(&access.turns),
                requests: access.requests.try_into().ok()?,
                fresh: access.fresh.try_into().ok()?,
                kind: access.touch.kind as u8,
                is_shared: access.touch.is_shared,
                bytes: access.bytes as u8,
                buffer: buffer as u8,
            });
        }
    }
    let counts = [stretches.len(), accesses.len(), steps.rows.len()].map(|count| count as u32);
    let header = Header { counts, resources: resources.map(|amount| amount as u32), blocks, threads };
    let parts = [header.as_bytes(), stretches.as_bytes(), accesses.as_bytes(), steps.rows.as_bytes()];
    (steps.rows.len() <= MAX_STEPS).then(|| parts.concat())
}

/// The steps that are needed, numbered anew.
#[derive(Default)]
struct Steps {
    rows: Vec<StepRow>,
    places: Vec<Option<u16>>,
}

impl Steps {
    fn keep(&mut self, formulas: &Formulas, wanted: usize) -> u16 {
        self.places.resize(formulas.steps.len(), None);
        let mut pending = vec![wanted];
        while let Some(index) = pending.pop() {
            let step = formulas.steps[index];
            let operands = match step.operator {
                _ if self.places[index].is_some() => continue,
                Operator::Constant => [0, 16, 32].map(|shift| Some((step.constant >> shift) as u16)),
                _ => step.operands.map(|operand| self.places[operand]),
            };
            if let Some(missing) = operands.iter().position(Option::is_none) {
                pending.extend([index, step.operands[missing]]);
                continue;
            }
            self.places[index] = Some(self.rows.len() as u16);
            let operands = operands.map(Option::unwrap_or_default);
            self.rows.push(StepRow { operator: step.operator as u8, varies: step.varies, operands });
        }
        self.places[wanted].expect("it has just been kept")
    }
}
