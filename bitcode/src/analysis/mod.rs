//! Questions about the IR that take more than a look-up.

mod cfg;
mod dominators;
pub(crate) mod memo;
pub mod tbaa;

pub use cfg::ControlFlow;
pub use dominators::Dominators;
