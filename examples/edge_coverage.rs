//! Edge coverage for libFuzzer, for bitcode from any LLVM release.
//!
//!     clang -O1 -c -emit-llvm target.c
//!     cargo run --example edge_coverage -- target.bc covered.bc
//!     clang -c covered.bc && clang -fsanitize=fuzzer covered.o -o fuzzer
//!
//! Each block gets an 8-bit counter, and a constructor tells libFuzzer where the counters lie.

use anyhow::bail;
use bitsmith::bitcode::collections::SideTable;
use bitsmith::bitcode::ir::*;
use bitsmith::bitcode::{FunctionEditor, Module};
use bitsmith::passes::{self, Change, Pass, PassReport, Result};
use bitsmith::{Document, write_file};

/// libFuzzer's function that takes the start and the end of a module's counters.
const REGISTER_COUNTERS: &str = "__sanitizer_cov_8bit_counters_init";
/// Before the program's own constructors, which start at 101.
const PRIORITY: u16 = 2;

struct EdgeCoverage;

impl Pass for EdgeCoverage {
    fn name(&self) -> &str {
        "edge-coverage"
    }

    fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()> {
        // The number of counters is part of their type, so they are counted first.
        let (mut plans, mut count) = (SideTable::default(), 0);
        for (function, places) in module.edit_bodies(|_| true, find_places)? {
            let first = count;
            count += places.len() as i64;
            plans.insert(function, (first..count).zip(places).collect::<Vec<_>>());
        }
        if count == 0 {
            return Ok(());
        }

        let types = module.types()?;
        let array = types.array(types.integer(8), count as u64);
        let counters = module.add_private_variable("counters", array, ConstantKind::Null)?;
        module.edit_bodies(
            |_| true,
            |function| {
                let mut plan = plans.get(function.id()).into_iter().flatten();
                plan.try_for_each(|&(index, place)| increment(function, place, counters, index))
            },
        )?;
        passes::allow_side_effects(module)?;
        register(module, counters, count)?;
        report.changes.push(Change::new("added-counters").detail(count.to_string()));
        Ok(())
    }
}

/// Where a function's counters go. Without critical edges, counting blocks counts edges.
fn find_places(function: &mut FunctionEditor<'_>) -> Result<(GlobalId, Vec<Position>)> {
    if function.view().has_attribute(AttributeKind::NAKED) {
        return Ok((function.id(), Vec::new()));
    }
    function.split_critical_edges()?;
    let body = function.body();
    Ok((function.id(), body.blocks().filter_map(|block| body.first_free_position(block)).collect()))
}

/// `counters[index] += 1`
fn increment(
    function: &mut FunctionEditor<'_>,
    place: Position,
    counters: GlobalId,
    index: i64,
) -> Result<()> {
    let byte = function.module().types.integer(8);
    let (index, one) = (function.integer(64, index), function.integer(8, 1));
    let mut builder = function.at(place);
    let counter = builder.element(byte, counters.into(), &[index])?;
    let old = builder.load(byte, counter)?;
    let new = builder.binary(BinaryOp::Add, old, one)?;
    builder.store(new, counter)?;
    Ok(())
}

/// Adds the constructor that hands the counters to libFuzzer.
fn register(module: &mut Module, counters: GlobalId, count: i64) -> Result<()> {
    let types = module.types()?;
    let (byte, plain) = (types.integer(8), types.function(types.void(), &[]));
    let takes_range = types.function(types.void(), &[types.byte_pointer(); 2]);
    let runtime = module.declare_function(REGISTER_COUNTERS, takes_range)?;
    let constructor = module.add_internal_function("counters.init", plain, |function, entry| {
        let count = function.integer(64, count);
        let mut builder = function.at(Position::End(entry));
        let end = builder.element(byte, counters.into(), &[count])?;
        builder.call(runtime, &[counters.into(), end])?;
        builder.return_value(None).map(drop)
    })?;
    Ok(module.add_constructor(constructor, PRIORITY)?)
}

fn main() -> anyhow::Result<()> {
    let [input, output] = &std::env::args_os().skip(1).collect::<Vec<_>>()[..] else {
        bail!("usage: edge_coverage INPUT OUTPUT");
    };
    let mut document = Document::open(input)?;
    document.run_pass(&EdgeCoverage)?;
    Ok(write_file(output, &document.write()?.bytes)?)
}
