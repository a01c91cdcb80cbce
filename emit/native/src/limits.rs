//! Caps that keep a hostile module from exhausting time, memory or the stack.

/// The width of an integer. Multiplying takes code that grows with its square.
pub const INTEGER_BITS: u32 = 1 << 14;
/// The width of an integer in an operation that takes a step for each bit.
pub const BITWISE_BITS: u32 = 128;
/// The registers that a vector or an aggregate may take.
pub const VALUE_PARTS: usize = 1 << 10;
/// How deeply types and constants may nest.
pub const NESTING: usize = 200;
/// The constants that one operand may consist of, counting shared ones each time.
pub const OPERAND_CONSTANTS: usize = 1 << 14;
/// The low-level instructions of one function.
pub const FUNCTION_INSTRUCTIONS: usize = 1 << 23;
/// The bytes of one stack frame, so that every offset fits in 32 bits.
pub const FRAME_BYTES: u64 = 1 << 30;
/// The bytes of one variable, and of the whole file. The small code model reaches no further.
pub const DATA_BYTES: u64 = 1 << 30;
/// The alignment of a global, in bytes.
pub const ALIGNMENT: u64 = 1 << 24;
/// The bytes of a copy or a fill that must not become a call.
pub const INLINE_COPY_BYTES: i64 = 1 << 20;
/// How many lexical blocks may lie between a location and its function.
pub const SCOPE_DEPTH: usize = 1 << 12;
