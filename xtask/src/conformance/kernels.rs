//! Renamed kernels compile under the names in the map, link side by side, and their host follows.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::{Group, RELEASES};
use crate::lab::Lab;
use crate::project;

/// clang's flags for each language, and those that it needs on the device.
const LANGUAGES: [(&str, &str, &str); 2] = [
    (
        "cuda",
        "-x cuda -nocudainc -nocudalib",
        "--cuda-gpu-arch=sm_70 -Xclang -target-feature -Xclang +ptx70",
    ),
    (
        "hip",
        "-x hip -nogpuinc -nogpulib -fhip-new-launch-api",
        "--offload-arch=gfx900 --no-gpu-bundle-output",
    ),
];

pub fn register(group: &mut Group) -> Result<()> {
    // LLVM 19 keeps `nvvm.annotations`, and 22 turns them into calling conventions.
    for llvm in &RELEASES[1..] {
        group.add_folder(*llvm, "kernels", |lab, source| {
            lab.assemble(source, "device.bc")?;
            rename(lab, "tag=left").map(drop)
        })?;
    }
    for (name, flags, device_flags) in LANGUAGES {
        group.add_for_all(name, move |lab| host_follows(lab, flags, device_flags));
    }
    group.add_for_all("opencl", two_copies_link);
    Ok(())
}

/// The kernels in the assembly that `llc` makes of a file.
fn compiled_kernels(lab: &Lab, file: &str) -> Result<BTreeSet<String>> {
    let is_amd = lab.disassemble(file)?.contains("triple = \"amdgcn");
    let (cpu, directive) =
        if is_amd { ("gfx900", ".amdhsa_kernel ") } else { ("sm_70", ".entry ") };
    let assembly = lab.run(&format!("llc -mcpu={cpu} {file} -o -"))?;
    let names = assembly.split(directive).skip(1).filter_map(|rest| rest.split(['(', '\n']).next());
    Ok(names.map(str::to_owned).collect())
}

/// Makes `renamed.bc` and `map` from `device.bc`, and gives the new names.
fn rename(lab: &Lab, options: &str) -> Result<BTreeSet<String>> {
    lab.run(&format!(
        "bitsmith rewrite device.bc -p unique-kernels<map=map;{options}> -o renamed.bc"
    ))?;
    lab.verify("renamed.bc")?;
    let map = String::from_utf8(lab.read("map")?)?;
    let mapped = map.lines().filter_map(|line| Some(line.split_once(' ')?.1.to_owned())).collect();
    let compiled = compiled_kernels(lab, "renamed.bc")?;
    ensure!(!compiled.is_empty() && compiled == mapped, "llc has {compiled:?}, the map {mapped:?}");
    Ok(compiled)
}

fn host_follows(lab: &Lab, flags: &str, device_flags: &str) -> Result<()> {
    let source = lab.import(&project::case("gpu/launch.cu"))?;
    let compile = format!("clang {flags} -O1 -g -c -emit-llvm {source}");
    lab.run(&format!("{compile} --cuda-device-only {device_flags} -o device.bc"))?;
    lab.write("fatbin", "device code")?;
    let embed = "-Xclang -fcuda-include-gpubinary -Xclang fatbin";
    lab.run(&format!("{compile} --cuda-host-only {embed} -o host.bc"))?;

    let kernels = rename(lab, "")?;
    lab.run("bitsmith rewrite host.bc -p rename-kernel-refs<map=map> -o host.bc")?;
    lab.verify("host.bc")?;
    let host = lab.disassemble("host.bc")?;
    for kernel in kernels {
        ensure!(host.contains(&format!("c\"{kernel}\\00\"")), "the host lacks `{kernel}`");
    }
    ensure!(!host.contains("c\"plain\\00\""), "the host still has an old name");
    Ok(())
}

fn two_copies_link(lab: &Lab) -> Result<()> {
    let source = lab.import(&project::case("gpu/nested.cl"))?;
    let target = "--target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib";
    lab.run(&format!("clang {target} -O1 -c -emit-llvm {source} -o device.bc"))?;
    let left = rename(lab, "tag=left")?;
    lab.import_as(&lab.path("renamed.bc"), "left.bc")?;
    let right = rename(lab, "tag=right")?;
    lab.run("llvm-link left.bc renamed.bc -o both.bc")?;
    ensure!(compiled_kernels(lab, "both.bc")? == &left | &right, "a kernel was lost in the link");
    Ok(())
}
