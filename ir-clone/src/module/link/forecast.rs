//! Making room for the result's metadata in one step. It is most of a large result, and growing it by doubling would
//! touch twice its memory, on the one thread that moves.

use ir_core::Module;

/// The first inputs bring what all of them share, so the rate of growth is taken between a sixteenth and an eighth
/// of the inputs' bytes.
pub(super) struct Forecast {
    total_bytes: u64,
    moved_bytes: u64,
    stage: Stage,
}

enum Stage {
    Early,
    /// With the bytes moved so far, and the result's nodes and fields.
    Measuring(u64, [usize; 2]),
    Done,
}

impl Forecast {
    pub fn new(total_bytes: u64) -> Self {
        Self { total_bytes, moved_bytes: 0, stage: Stage::Early }
    }

    pub fn after_input(&mut self, bytes: u64, result: &mut Module) {
        self.moved_bytes += bytes;
        let counts = [result.nodes().len(), result.metadata_field_count()];
        match self.stage {
            Stage::Early if self.moved_bytes > self.total_bytes / 16 => {
                self.stage = Stage::Measuring(self.moved_bytes, counts);
            }
            Stage::Measuring(start, earlier) if self.moved_bytes >= 2 * start => {
                const MARGIN: f64 = 1.125;
                let scale = MARGIN * (self.total_bytes - self.moved_bytes) as f64 / (self.moved_bytes - start) as f64;
                let [nodes, fields] = [0, 1].map(|it| (counts[it].saturating_sub(earlier[it]) as f64 * scale) as usize);
                result.reserve_metadata(nodes, fields);
                self.stage = Stage::Done;
            }
            Stage::Early | Stage::Measuring(..) | Stage::Done => {}
        }
    }
}
