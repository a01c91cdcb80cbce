//! Questions about the IR that take more than a look-up.

pub mod tbaa;
