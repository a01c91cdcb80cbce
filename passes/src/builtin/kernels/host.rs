//! `rename-kernel-refs`

use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::target::guid_name;
use bitsmith_bitcode::{FunctionEditor, Module, Name};
use foldhash::{HashMap, HashSet};

use crate::{Change, Error, OptionInfo, Pass, PassInfo, PassReport, Result, SymbolMap};

pub(in crate::builtin) const INFO: PassInfo = PassInfo {
    name: "rename-kernel-refs",
    summary: "Make a host module register and look up kernels by their new names",
    options: &[OptionInfo {
        name: "map",
        value: "FILE",
        help: "Lines of `old new`, as unique-kernels writes them",
    }],
    add: |options, pipeline| {
        pipeline.push(RenameKernelRefs { map: SymbolMap::read(options.required("map")?)? });
        Ok(())
    },
};

/// The functions that take a kernel's name, and which of their arguments it is.
const RUNTIME_CALLS: &[(&str, &[usize])] = &[
    ("__cudaRegisterFunction", &[2, 3]),
    ("__hipRegisterFunction", &[2, 3]),
    ("cuModuleGetFunction", &[2]),
    ("cuLibraryGetKernel", &[2]),
    ("cudaLibraryGetKernel", &[2]),
    ("hipModuleGetFunction", &[2]),
    ("hipLibraryGetKernel", &[2]),
    ("clCreateKernel", &[1]),
    ("polly_getKernel", &[1]),
];

/// With relocatable device code, clang lists kernels in such a section instead of registering them.
const OFFLOAD_SECTIONS: [&str; 4] = [
    "llvm_offload_entries",
    "cuda_offloading_entries",
    "hip_offloading_entries",
    "omp_offloading_entries",
];

const UNKNOWN_NAME: &str = "a kernel's name is known only at run time; it follows only if it is \
                            one of this module's own constant strings";

/// Replaces the names of kernels that a host module passes to a GPU runtime.
#[derive(Debug, Clone, Default)]
pub struct RenameKernelRefs {
    /// The kernels' old and new names.
    pub map: SymbolMap,
}

/// A constant string that is the old name of a kernel: a variable, and an offset into it.
type Site = (GlobalId, usize);

impl Pass for RenameKernelRefs {
    fn name(&self) -> &str {
        INFO.name
    }

    fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()> {
        let runtime = module.globals().iter().filter_map(|(id, global)| {
            let known =
                RUNTIME_CALLS.iter().find(|(name, _)| guid_name(global.name()) == name.as_bytes());
            Some((id, known?.1))
        });
        let runtime: HashMap<_, _> = runtime.collect();
        let entries = offload_entries(module);
        if runtime.is_empty() && entries.is_empty() {
            return Ok(());
        }

        // Find the strings, give each a new twin, and only then point their users at the twins.
        let view = module.view()?;
        let uses = module.inspect_bodies(|function| {
            Ok::<_, Error>((function.id, name_arguments(function, &runtime)))
        })?;
        let arguments =
            || uses.iter().flat_map(|(_, arguments)| arguments).map(|argument| argument.site);
        let mut sites: Vec<_> = arguments().flatten().collect();
        sites.extend(
            entries
                .iter()
                .flat_map(|&entry| members(view, entry))
                .filter_map(|&member| site_of(view, member)),
        );
        let mut candidates = Vec::new();
        if arguments().any(|site| site.is_none()) {
            report.warnings.push(UNKNOWN_NAME.to_owned());
            candidates.extend(
                view.globals()
                    .ids()
                    .map(|id| (id, 0))
                    .filter(|&site| self.new_name(view, site).is_some()),
            );
        }
        sites.extend(&candidates);
        sites.sort_unstable();
        sites.dedup();
        let renames: Vec<_> =
            sites.into_iter().filter_map(|site| Some((site, self.new_name(view, site)?))).collect();

        let mut twins = HashMap::default();
        for (site, (old, new)) in renames {
            let twin = module.add_c_string(".kernel_name", &new)?;
            // The offloading linker reads the names of entries from a section of their own.
            module.global_mut(twin).section = module.globals()[site.0].section;
            twins.insert(site, twin);
            report.changes.push(Change::of(&old, "renamed-reference").new_name(&new));
        }
        if twins.is_empty() {
            return Ok(());
        }
        let users: HashSet<_> =
            uses.iter().filter(|(_, arguments)| !arguments.is_empty()).map(|(id, _)| *id).collect();
        module.edit_bodies(
            |function| users.contains(&function),
            |function| redirect_calls(function, &runtime, &twins, &candidates),
        )?;
        entries.into_iter().try_for_each(|entry| redirect_entry(module, entry, &twins))?;

        let used = module.remove_unused()?;
        for &(old, _) in twins.keys().filter(|(old, _)| !used.contains(old)) {
            if module.globals().get(old).is_some_and(|old| old.linkage.is_local()) {
                module.remove_global(old)?;
            }
        }
        module.remove_unused()?;
        Ok(())
    }
}

impl RenameKernelRefs {
    /// The string at a site and its new form, if it is in the map.
    fn new_name(&self, view: View<'_>, site: Site) -> Option<(Name, Name)> {
        let old = string_at(view, site)?;
        let new = self.map.get(&old)?.clone();
        Some((old, new))
    }
}

/// The text at a site, if it is known and cannot change.
fn string_at(view: View<'_>, (id, offset): Site) -> Option<Name> {
    let variable = view[id].as_variable().filter(|variable| variable.constant)?;
    let mut contents = &view.as_constant(variable.initializer?)?.kind;
    // rustc wraps its strings in a struct.
    if let ConstantKind::Aggregate(members) = contents
        && let [only] = members[..]
    {
        contents = &view.as_constant(only)?.kind;
    }
    let (ConstantKind::CString(bytes) | ConstantKind::String(bytes)) = contents else {
        return None;
    };
    Some(bytes.part(bytes.get(offset..)?.split(|&byte| byte == 0).next()?))
}

/// The string that a constant pointer points to.
fn site_of(view: View<'_>, mut pointer: Value) -> Option<Site> {
    let (variable, mut offset) = (view.base_global(pointer)?, 0usize);
    while let Some(constant) = view.as_constant(pointer) {
        pointer = match &constant.kind {
            ConstantKind::Cast { operand, .. } => *operand,
            // In an array of bytes, every index that may be used steps by one byte or is zero.
            ConstantKind::GetElementPtr(gep) => {
                offset = offset
                    .checked_add(usize::try_from(view.integer(*gep.indices.last()?)?.0).ok()?)?;
                gep.base
            }
            _ => return None,
        };
    }
    Some((variable, offset))
}

/// An argument that is a kernel's name.
struct NameArgument {
    call: InstructionId,
    index: usize,
    value: Value,
    /// `None` if it is known only at run time.
    site: Option<Site>,
}

fn name_arguments(
    function: FunctionView<'_>,
    runtime: &HashMap<GlobalId, &[usize]>,
) -> Vec<NameArgument> {
    let mut found = Vec::new();
    for id in function.body.instructions() {
        let Some(call) = function.body[id].op.as_call() else { continue };
        let indexes = function
            .callee(call)
            .and_then(|(callee, _)| runtime.get(&callee))
            .copied()
            .unwrap_or_default();
        for (index, &value) in
            call.arguments.iter().enumerate().filter(|(index, _)| indexes.contains(index))
        {
            let site =
                site_of(*function, value).filter(|&site| string_at(*function, site).is_some());
            let is_null = function
                .as_constant(value)
                .is_some_and(|constant| constant.kind == ConstantKind::Null);
            found.extend((!is_null).then_some(NameArgument { call: id, index, value, site }));
        }
    }
    found
}

/// A name that is not constant is compared at run time with each string that it may be.
fn redirect_calls(
    function: &mut FunctionEditor<'_>,
    runtime: &HashMap<GlobalId, &[usize]>,
    twins: &HashMap<Site, GlobalId>,
    candidates: &[Site],
) -> Result<()> {
    for NameArgument { call, index, value, site } in name_arguments(function.view(), runtime) {
        let ty = function.type_of(value)?;
        let mut builder = function.at(Position::Before(call));
        let mut name = value;
        match site {
            Some(site) => {
                name =
                    twins.get(&site).map_or(Ok(value), |&twin| builder.coerce(twin.into(), ty))?
            }
            None => {
                for site in candidates {
                    let is_old = builder.compare(Predicate::Equal, value, site.0.into())?;
                    let twin = builder.coerce(twins[site].into(), ty)?;
                    name = builder.select(is_old, twin, name)?;
                }
            }
        }
        if name != value {
            function.body_mut()[call]
                .op
                .as_call_mut()
                .expect("only calls have arguments")
                .arguments[index] = name;
        }
    }
    Ok(())
}

fn offload_entries(module: &Module) -> Vec<GlobalId> {
    let sections = module.header().sections.iter();
    let sections = sections.filter(|(_, name)| {
        OFFLOAD_SECTIONS.iter().any(|known| name.starts_with(known.as_bytes()))
    });
    let sections: Vec<_> = sections.map(|(id, _)| Some(id)).collect();
    module
        .globals()
        .iter()
        .filter(|(_, global)| sections.contains(&global.section))
        .map(|(id, _)| id)
        .collect()
}

fn members(view: View<'_>, entry: GlobalId) -> &[Value] {
    let initializer = view.globals()[entry]
        .as_variable()
        .and_then(|variable| view.as_constant(variable.initializer?));
    match initializer.map(|constant| &constant.kind) {
        Some(ConstantKind::Aggregate(members)) => members,
        _ => &[],
    }
}

fn redirect_entry(
    module: &mut Module,
    entry: GlobalId,
    twins: &HashMap<Site, GlobalId>,
) -> Result<()> {
    let old = members(module.view()?, entry).to_vec();
    let mut new = old.clone();
    for member in &mut new {
        let view = module.view()?;
        if let Some((&twin, ty)) =
            site_of(view, *member).and_then(|site| twins.get(&site)).zip(view.type_of(*member))
        {
            *member = module.pointer_cast(twin.into(), ty)?;
        }
    }
    if new != old {
        let initializer = module
            .add_constant(module.globals()[entry].value_type, ConstantKind::Aggregate(new))?;
        module
            .global_mut(entry)
            .as_variable_mut()
            .expect("only a variable has members")
            .initializer = Some(initializer);
    }
    Ok(())
}
