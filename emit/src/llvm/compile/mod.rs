//! What a worker does with a job.
//!
//! clang configures code generation through `TargetOptions`, which the C API does not expose. So
//! each module here works out one thing that clang would have set, and either gets the same effect
//! by editing the IR or refuses the module.

mod debug_info;
mod large_data;
mod optimize;
mod runtime;
mod sections;
mod settings;
mod structors;
mod subtarget;
mod triple;
mod type_tests;

use self::triple::{Arch, Triple};
use super::api::{self, Context, Module, TargetMachine};
use super::worker::{Failure, Output, limits};
use crate::{FileType, Options};

/// The verifier goes on to describe every fault in the module.
const MOST_VERIFIER_LINES: usize = 8;

pub fn assemble(text: &[u8]) -> Result<Output, Failure> {
    limits::allow_reading(text);
    // That upgrade runs the verifier, and aborts if it fails. It happens when the bitcode is read.
    api::set_process_option(c"-disable-auto-upgrade-debug-info");
    let context = Context::new();
    let module = context.parse_text(text).map_err(Failure::InvalidInput)?;
    Ok(Output { bytes: module.to_bitcode(), warnings: context.take_warnings() })
}

pub fn compile(bitcode: &[u8], options: &Options) -> Result<Output, Failure> {
    limits::allow_reading(bitcode);
    let context = Context::new();
    let mut module = read(&context, bitcode)?;
    limits::allow_compiling(bitcode);

    let triple = Triple::of(&module);
    module.set_triple(triple.as_str());
    type_tests::drop_hints(&mut module)?;
    runtime::select_exception_model(&module, &triple)?;
    let settings = settings::choose(&module, &triple, options)?;
    let mut warnings = Vec::from_iter(settings::warning(&module, options));
    let machine = TargetMachine::new(&settings).map_err(Failure::Unsuitable)?;
    settings::adopt_layout(&module, &machine, &triple)?;

    debug_info::reduce(&mut module, &machine, options.debug_info).map_err(Failure::Codegen)?;
    if !options.codegen_only {
        optimize::run(&mut module, &machine, options.opt_level).map_err(Failure::Codegen)?;
        context.check().map_err(Failure::Codegen)?;
    }

    // These come after the optimiser, which adds and removes globals and would be hindered by them.
    runtime::require_native_tls(&module, &triple)?;
    structors::lower(&mut module, &machine, &triple).map_err(Failure::Codegen)?;
    large_data::keep_small_data_near(&module, &triple, &settings, options);
    sections::separate(&module, &triple, options)?;

    // Only NVIDIA's own assembler goes further than PTX.
    let file_type = if triple.arch == Arch::Nvptx { FileType::Assembly } else { options.file_type };
    let bytes = machine.emit(&mut module, file_type).map_err(Failure::Codegen)?;
    context.check().map_err(Failure::Codegen)?;
    warnings.extend(context.take_warnings());
    Ok(Output { bytes, warnings })
}

fn read<'c>(context: &'c Context, bitcode: &[u8]) -> Result<Module<'c>, Failure> {
    let invalid = |verdict, reason| {
        Failure::InvalidInput(format!("LLVM {} {verdict} the module: {reason}", api::release()))
    };
    let module = context.read_bitcode(bitcode).map_err(|reason| invalid("cannot read", reason))?;
    module.verify().map_err(|report| {
        invalid("rejects", Vec::from_iter(report.lines().take(MOST_VERIFIER_LINES)).join("\n"))
    })?;
    Ok(module)
}
