//! The mutator against LLVM's FuzzMutate, and the reducer against `llvm-reduce`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use anyhow::Result;

use super::measure::side_by_side;
use crate::lab::Lab;
use crate::llvm::Llvm;
use crate::project;

const MUTANTS: u32 = 3000;

pub fn mutate(rounds: usize) -> Result<()> {
    println!("### mutate\n");
    let lab = &Lab::new(Llvm::CURRENT)?;
    lab.import_as(&project::fixture("full-lto-22.bc"), "in.bc")?;
    lab.import(&project::build_release_example("bitsmith-mutate", "throughput")?)?;
    lab.import(&project::path("xtask/peers/fuzz-mutate.cpp"))?;
    let flags = lab.run("llvm-config --cxxflags --ldflags --libs")?;
    lab.run(&format!("clang++ -O2 fuzz-mutate.cpp -o fuzz-mutate {flags}"))?;

    let lines = ["throughput", "fuzz-mutate"].map(|program| format!("./{program} in.bc {MUTANTS}"));
    let costs = side_by_side(lab, [&lines[0], &lines[1]], rounds)?;
    let [ours, peer] = costs.map(|cost| f64::from(MUTANTS) * 1e3 / cost.milliseconds);
    println!("| Module bytes | bitsmith mutants/s | FuzzMutate mutants/s | Speed-up |");
    println!("|--:|--:|--:|--:|");
    println!("| {} | {ours:.0} | {peer:.0} | {:.1}x |\n", lab.read("in.bc")?.len(), ours / peer);
    Ok(())
}

pub fn reduce(rounds: usize) -> Result<()> {
    println!("### reduce\n");
    let lab = &Lab::new(Llvm::CURRENT)?;
    lab.import_as(&project::fixture("tour-22.bc"), "in.bc")?;
    let opt = lab.llvm.tool("opt")?;
    let script =
        format!("#!/bin/sh\n'{}' -passes=verify -S \"$1\" | grep -q ' = icmp '\n", opt.display());
    lab.write("wanted", script)?;
    fs::set_permissions(lab.path("wanted"), Permissions::from_mode(0o755))?;

    let lines = [
        "bitsmith reduce -j 1 in.bc -o ours.bc -- ./wanted {}",
        "llvm-reduce --test=./wanted --output-bitcode in.bc -o peer.bc",
    ];
    let [ours, peer] = side_by_side(lab, lines, rounds)?.map(|cost| cost.milliseconds);
    let (our_size, peer_size) = (lab.read("ours.bc")?.len(), lab.read("peer.bc")?.len());
    println!("| bitsmith ms | llvm-reduce ms | Speed-up | bitsmith bytes | llvm-reduce bytes |");
    println!("|--:|--:|--:|--:|--:|");
    println!("| {ours:.0} | {peer:.0} | {:.1}x | {our_size} | {peer_size} |\n", peer / ours);
    Ok(())
}
