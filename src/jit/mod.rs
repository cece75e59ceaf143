//! Lane IR to machine code.

use crate::ir::Pos;

/// What a back end makes of a lane IR function, whose parameters are up to six `I64` and which
/// returns nothing. It follows the C calling convention and may stand at any multiple of 64.
#[derive(Clone, Debug, Default)]
pub struct MachineCode {
    /// The entry point is the first byte. Constants follow the instructions.
    pub bytes: Vec<u8>,
    /// Where the instructions end.
    pub text_size: usize,
    /// The most stack that it uses, calls aside.
    pub frame_size: usize,
    /// The code from each offset on, in rising order, comes from that source line.
    pub positions: Vec<(u32, Pos)>,
}
