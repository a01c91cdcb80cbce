//! Mach-O universal files: one slice for each architecture.

use crate::container::{Node, Opener, Rendered, WriteOptions, child_path};
use crate::error::{Error, OrMalformed, Result, fit_u32, malformed};
use crate::leaf::Leaf;
use crate::rope::Rope;
use bytes::{BufMut, Bytes};
use object::macho::{self, CpuSubtype, CpuType, FatArch32, FatArch64, FatHeader};
use object::read::macho::{FatArch, MachOFatFile};
use std::ops::Range;

/// Java class files share the magic number, and keep a version of 43 or more where the count is.
const MAX_SLICES: u32 = 42;
const MAX_ALIGNMENT_LOG2: u32 = 15;

pub(crate) struct Universal {
    path: String,
    original: Bytes,
    is_64: bool,
    slices: Vec<Slice>,
}

struct Slice {
    target: Target,
    content: Node,
    leaves: Range<usize>,
}

struct Target {
    cpu: CpuType,
    subtype: CpuSubtype,
    alignment_log2: u32,
}

impl Universal {
    pub fn recognizes(data: &[u8]) -> bool {
        object::from_bytes::<FatHeader>(data).is_ok_and(|(header, _)| {
            matches!(header.magic.get(object::BigEndian), macho::FAT_MAGIC | macho::FAT_MAGIC_64)
                && header.nfat_arch.get(object::BigEndian) <= MAX_SLICES
        })
    }

    pub fn open(path: String, original: Bytes, opener: &mut Opener) -> Result<Universal, Error> {
        let is_64 = original.starts_with(&macho::FAT_MAGIC_64.to_be_bytes());
        let read = if is_64 { read_slices::<FatArch64> } else { read_slices::<FatArch32> };
        let mut slices = Vec::new();
        for (target, bytes) in read(&original).map_err(|cause| cause.at(&path))? {
            let (name, first_leaf) = (target.name(), opener.leaves.len());
            let content = opener.open(child_path(&path, name.as_bytes()), name.into(), bytes)?;
            slices.push(Slice { target, content, leaves: first_leaf..opener.leaves.len() });
        }
        Ok(Universal { path, original, is_64, slices })
    }

    pub fn leaf_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.slices.iter().map(|slice| slice.leaves.clone())
    }

    pub fn render(&self, leaves: &[Leaf], options: &WriteOptions) -> Result<Rendered, Error> {
        let contents = self.slices.iter().map(|slice| slice.content.render(leaves, options));
        let contents = contents.collect::<Result<Vec<_>, _>>()?;
        if !contents.iter().any(|content| content.changed) {
            return Ok(Rendered::unchanged(&self.original));
        }
        let mut rope = Rope::default();
        rope.push(self.header(&contents).map_err(|cause| cause.at(&self.path))?);
        for (slice, content) in self.slices.iter().zip(contents) {
            rope.pad(1 << slice.target.alignment_log2, 0);
            rope.append(content.rope);
        }
        Ok(Rendered { rope, changed: true })
    }

    fn header(&self, contents: &[Rendered]) -> Result<Vec<u8>> {
        let entry_size = if self.is_64 { size_of::<FatArch64>() } else { size_of::<FatArch32>() };
        let mut header = self.original[..size_of::<FatHeader>()].to_vec();
        let mut end = (header.len() + entry_size * contents.len()) as u64;
        for (Slice { target, .. }, content) in self.slices.iter().zip(contents) {
            let offset = end.next_multiple_of(1 << target.alignment_log2);
            let size = content.rope.len();
            header.put_u32(target.cpu.0);
            header.put_u32(target.subtype.0);
            if self.is_64 {
                header.put_u64(offset);
                header.put_u64(size);
                header.put_u32(target.alignment_log2);
                header.put_u32(0);
            } else {
                header.put_u32(fit_u32(offset)?);
                header.put_u32(fit_u32(size)?);
                header.put_u32(target.alignment_log2);
            }
            end = offset + size;
        }
        Ok(header)
    }
}

fn read_slices<Arch: FatArch>(file: &Bytes) -> Result<Vec<(Target, Bytes)>> {
    let arches = MachOFatFile::<Arch>::parse(&**file).or_malformed()?.arches();
    let mut unclaimed = file.len().saturating_sub(size_of_val(arches));
    let read_slice = |arch: &Arch| {
        let target = Target {
            cpu: arch.cputype(),
            subtype: arch.cpusubtype(),
            alignment_log2: arch.align(),
        };
        if target.alignment_log2 > MAX_ALIGNMENT_LOG2 {
            return Err(malformed!("slice {} is aligned to 2^{}", target.name(), arch.align()));
        }
        // Slices that share their bytes would multiply at every level of nesting.
        let data = arch.data(&**file).or_malformed()?;
        unclaimed =
            unclaimed.checked_sub(data.len()).ok_or_else(|| malformed!("slices overlap"))?;
        Ok((target, file.slice_ref(data)))
    };
    arches.iter().map(read_slice).collect()
}

impl Target {
    /// The architecture as `lipo` spells it.
    fn name(&self) -> String {
        let subtype = self.subtype.id();
        let name = match self.cpu {
            macho::CPU_TYPE_X86 => "i386",
            macho::CPU_TYPE_X86_64 if subtype == macho::CPU_SUBTYPE_X86_64_H => "x86_64h",
            macho::CPU_TYPE_X86_64 => "x86_64",
            macho::CPU_TYPE_ARM if subtype == macho::CPU_SUBTYPE_ARM_V7 => "armv7",
            macho::CPU_TYPE_ARM if subtype == macho::CPU_SUBTYPE_ARM_V7S => "armv7s",
            macho::CPU_TYPE_ARM if subtype == macho::CPU_SUBTYPE_ARM_V7K => "armv7k",
            macho::CPU_TYPE_ARM64 if subtype == macho::CPU_SUBTYPE_ARM64E => "arm64e",
            macho::CPU_TYPE_ARM64 => "arm64",
            macho::CPU_TYPE_ARM64_32 => "arm64_32",
            macho::CPU_TYPE_POWERPC => "ppc",
            macho::CPU_TYPE_POWERPC64 => "ppc64",
            cpu => return format!("cpu-{}-{}", cpu.0, subtype.0),
        };
        name.to_owned()
    }
}
