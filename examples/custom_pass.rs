//! A pass of your own, which a pipeline names beside the built-in ones.
//!
//!     cargo run --example custom_pass -- input.bc output.bc 'repair,trace-calls<to=malloc>'
//!
//! Before each direct call of `malloc`, the program then prints who makes it.

use anyhow::bail;
use bitsmith::bitcode::ir::*;
use bitsmith::bitcode::{Module, Name};
use bitsmith::passes::{self, Change, OptionInfo, Pass, PassInfo, PassReport, Registry, Result};
use bitsmith::{Document, write_file};

const TRACE_CALLS: PassInfo = PassInfo {
    name: "trace-calls",
    summary: "Print a line before each call of a function",
    options: &[OptionInfo { name: "to", value: "NAME", help: "The symbol of that function" }],
    add: |options, pipeline| {
        pipeline.push(TraceCalls { callee: options.required("to")?.into() });
        Ok(())
    },
};

struct TraceCalls {
    callee: Name,
}

impl Pass for TraceCalls {
    fn name(&self) -> &str {
        TRACE_CALLS.name
    }

    fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()> {
        let Some(callee) = module.find_symbol(&self.callee)? else { return Ok(()) };

        // Look: bodies are read in parallel.
        let callers = module.inspect_bodies(|function| {
            Ok::<_, passes::Error>((function.id, calls_of(callee, function)))
        })?;

        // Prepare: globals are added while no body is open.
        let types = module.types()?;
        let signature = types.function(types.integer(32), &[types.byte_pointer()]);
        let puts = module.declare_function("puts", signature)?;

        // Edit: the builder supplies pointer casts and debug locations.
        for (caller, calls) in callers.into_iter().filter(|(_, calls)| !calls.is_empty()) {
            let name = module.globals()[caller].name().clone();
            let line = format!("{name} calls {}", self.callee);
            let line = module.add_c_string("trace", line.as_bytes())?;
            module.edit_body(caller, |function| {
                calls.iter().try_for_each(|&call| {
                    function.at(Position::Before(call)).call(puts, &[line.into()]).map(drop)
                })
            })?;
            report.changes.push(Change::of(&name, "traced"));
        }
        passes::allow_side_effects(module)
    }
}

fn calls_of(callee: GlobalId, function: FunctionView<'_>) -> Vec<InstructionId> {
    let called = |id: InstructionId| Some(function.callee(function[id].op.as_call()?)?.0);
    function.body.instructions().filter(|&id| called(id) == Some(callee)).collect()
}

fn main() -> anyhow::Result<()> {
    let [input, output, pipeline] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        bail!("usage: custom_pass INPUT OUTPUT PIPELINE");
    };
    let mut registry = Registry::default();
    registry.register(TRACE_CALLS);
    let mut pipeline = registry.parse(pipeline)?;
    pipeline.set_verify_each(true);

    let mut document = Document::open(input)?;
    document.run(&pipeline)?;
    Ok(write_file(output, &document.write()?.bytes)?)
}
