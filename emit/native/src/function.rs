//! One function, from its body to its code and tables.

use bitsmith_bitcode::ir::{BlockId, Constant, ConstantKind, FunctionView, GlobalId, Value};
use gimli::write::CallFrameInstruction;

use crate::Result;
use crate::allocate::Allocation;
use crate::image::Chunk;
use crate::lir::Code;
use crate::lower::{self, block_label};
use crate::module::{Context, check_attachments, is_defined_here};
use crate::tables::FunctionLines;
use crate::target::MachineCode;

/// A function that has yet to be given a place.
pub struct CompiledFunction {
    pub id: GlobalId,
    pub code: Chunk,
    pub frame_steps: Vec<(u32, CallFrameInstruction)>,
    /// The offsets of the blocks whose addresses initializers take.
    pub block_offsets: Vec<(BlockId, u32)>,
    /// Only if it has landing pads.
    pub exception_table: Option<Box<Chunk>>,
    pub lines: Option<Box<FunctionLines>>,
}

/// The buffers of every phase, which pass from one function to the next.
#[derive(Default)]
struct Workspace {
    lowering: lower::Buffers,
    code: Code,
    allocation: Allocation,
    machine_code: MachineCode,
}

/// Compiles the functions that the module defines, and keeps their order.
pub fn compile_all(context: &Context<'_>) -> Result<Vec<CompiledFunction>> {
    let taken_block = |constant: &Constant| match constant.kind {
        ConstantKind::BlockAddress(address) if let Value::Global(function) = address.function => {
            Some((function, address.block))
        }
        _ => None,
    };
    let mut taken_blocks: Vec<_> =
        context.view.constants.values().filter_map(taken_block).collect();
    taken_blocks.sort_unstable();

    let functions = context.module.inspect_bodies_with(|workspace: &mut Workspace, function| {
        let global = function.global();
        let compiled =
            is_defined_here(global).then(|| workspace.compile(context, function, &taken_blocks));
        compiled.transpose().map_err(|error| error.within(global))
    })?;
    // Unlike `flatten`, this reuses the list's memory.
    #[expect(clippy::filter_map_identity)]
    Ok(functions.into_iter().filter_map(|function| function).collect())
}

impl Workspace {
    fn compile(
        &mut self,
        context: &Context<'_>,
        function: FunctionView<'_>,
        taken_blocks: &[(GlobalId, BlockId)],
    ) -> Result<CompiledFunction> {
        let Self { lowering, code, allocation, machine_code } = self;
        check_attachments(context.view, &function.body.function_attachments)?;
        lower::lower(context, function, lowering, code)?;
        allocation.compute(code, context.target.registers())?;
        context.target.generate(code, allocation, machine_code);

        let first_own = taken_blocks.partition_point(|&(owner, _)| owner < function.id);
        let own_blocks =
            taken_blocks[first_own..].iter().take_while(|&&(owner, _)| owner == function.id);
        let lines = context.options.line_tables.then(|| FunctionLines::of(function, machine_code));
        let has_landing_pads = !machine_code.handled_calls.is_empty();
        Ok(CompiledFunction {
            id: function.id,
            code: machine_code.chunk.clone(),
            frame_steps: machine_code.frame_steps.clone(),
            block_offsets: own_blocks
                .map(|&(_, block)| (block, machine_code.offset_of(block_label(block))))
                .collect(),
            exception_table: has_landing_pads
                .then(|| Box::new(lowering.actions.exception_table(machine_code))),
            lines: lines.flatten().map(Box::new),
        })
    }
}
