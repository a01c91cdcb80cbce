//! `entry-prologue`

mod plan;
mod survey;

use bitsmith_bitcode::collections::SideTable;
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::target::Mangler;
use bitsmith_bitcode::{Bitcode, BodyEdit, BodyEdits, Module, Name};
use foldhash::HashSet;

use self::plan::{Argument, Plan};
use self::survey::{Survey, resolvers};
use crate::side_effects::Corrections;
use crate::{Change, Error, OptionInfo, Pass, PassInfo, PassReport, Patterns, Result};

pub(super) const INFO: PassInfo = PassInfo {
    name: "entry-prologue",
    summary: "Put a block that calls a hook before each function's entry block",
    options: &[
        OptionInfo {
            name: "call",
            value: "NAME",
            help: "The symbol of the hook, which must not unwind",
        },
        OptionInfo {
            name: "args",
            value: "none|address|name|id",
            help: "What to pass; several may be listed between commas",
        },
        OptionInfo { name: "only", value: "GLOBS", help: "Change only these functions" },
        OptionInfo { name: "skip", value: "GLOBS", help: "Leave these functions alone" },
    ],
    add: |options, pipeline| {
        let listed = options
            .all("args")
            .flat_map(|list| list.split(','))
            .map(str::trim)
            .filter(|&name| name != "none");
        let parse = |name| match name {
            "address" => Ok(HookArgument::Address),
            "name" => Ok(HookArgument::Name),
            "id" => Ok(HookArgument::Id),
            other => {
                Err(Error::Usage(format!("`args` lists none, address, name or id, not `{other}`")))
            }
        };
        pipeline.push(EntryPrologue {
            arguments: listed.map(parse).collect::<Result<_>>()?,
            only: Patterns::from_option(options, "only")?,
            skip: Patterns::from_option(options, "skip")?,
            ..EntryPrologue::new(options.required("call")?)
        });
        Ok(())
    },
};

/// Puts a new block, which calls a hook, before the entry block of each function.
#[derive(Debug, Default)]
pub struct EntryPrologue {
    /// The symbol of the hook.
    pub hook: Name,
    /// What it is passed.
    pub arguments: Vec<HookArgument>,
    /// Whether it returns a pointer, such as to its per-thread state. If the module declares it
    /// already, that declaration decides.
    pub returns_pointer: bool,
    /// Unless it is empty, the only functions to change.
    pub only: Patterns,
    /// The functions to leave alone.
    pub skip: Patterns,
}

/// Something that the hook is told about the function that was entered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookArgument {
    /// Its address, as `void *`.
    Address,
    /// Its symbol, as `const char *`.
    Name,
    /// Its GUID, as `uint64_t`. It is the same in every build.
    Id,
}

/// The prologue of one function.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Prologue {
    /// The function.
    pub function: GlobalId,
    /// The call of the hook.
    pub call: InstructionId,
    /// What the hook returns, which every block of the function may use.
    pub result: Option<Value>,
    /// The function's actual start, its original entry block, where later instrumentation belongs.
    pub start: BlockId,
}

impl Pass for EntryPrologue {
    fn name(&self) -> &str {
        INFO.name
    }

    fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()> {
        self.insert(module, report).map(drop)
    }

    fn run_before_write(&self, file: &mut Bitcode, report: &mut PassReport) -> Result<BodyEdits> {
        let into_edit = |plan: Plan| -> Box<BodyEdit> {
            Box::new(move |function| plan.apply(function).map(drop))
        };
        let modules = file.modules_mut().iter_mut();
        modules.map(|module| Ok(self.prepare(module, report)?.1.map(into_edit))).collect()
    }

    fn warnings(&self) -> Vec<String> {
        self.only.warnings().chain(self.skip.warnings()).collect()
    }
}

impl EntryPrologue {
    /// Calls a hook that takes and returns nothing, in every function.
    pub fn new(hook: impl Into<Name>) -> Self {
        Self { hook: hook.into(), ..Self::default() }
    }

    /// Inserts the prologues, and describes each one, including those that were there already.
    pub fn insert(&self, module: &mut Module, report: &mut PassReport) -> Result<Vec<Prologue>> {
        let (mut prologues, plan) = self.prepare(module, report)?;
        if let Some(plan) = plan {
            let added =
                module.edit_bodies(|id| plan.affects(id), |function| plan.apply(function))?;
            prologues.extend(added.into_iter().flatten());
            prologues.sort_by_key(|prologue| prologue.function);
        }
        Ok(prologues)
    }

    /// Does all but edit the bodies. Gives the prologues that exist, and a plan for any others.
    fn prepare(
        &self,
        module: &mut Module,
        report: &mut PassReport,
    ) -> Result<(Vec<Prologue>, Option<Plan>)> {
        let known_hook = module.find_symbol(&self.hook)?;
        let mut chosen = self.choose(module)?;
        let is_everything = chosen.values().count() == module.defined_functions().count();
        // What the hook calls would call the hook again, and a resolver runs before it is bound.
        let mut spared = resolvers(module)?;
        if let Some(hook) = known_hook {
            spared.extend(module.aliasee_object(hook)?);
        }
        let survey = if spared.is_empty() && is_everything {
            Survey::default()
        } else {
            Survey::of(module, known_hook)?
        };
        survey.reached_from(spared).into_iter().for_each(|function| _ = chosen.remove(function));
        let existing: Vec<_> = survey
            .existing
            .iter()
            .copied()
            .filter(|found| chosen.remove(found.function).is_some())
            .collect();
        let functions: Vec<_> =
            module.defined_functions().filter(|&function| chosen.get(function).is_some()).collect();
        if functions.is_empty() {
            return Ok((existing, None));
        }

        let hook = match known_hook {
            Some(hook) => self.check_hook(module, hook)?,
            None => self.declare_hook(module)?,
        };
        let mut arguments = SideTable::default();
        for &function in &functions {
            report.changes.push(Change::of(module.globals()[function].name(), "added-prologue"));
            let symbol = chosen.get(function).expect("the functions are the chosen ones");
            let values = self.arguments.iter().map(|argument| {
                Ok(match argument {
                    HookArgument::Address => Argument::Address(function),
                    HookArgument::Name => {
                        Argument::Address(module.add_c_string(".entry_name", symbol)?)
                    }
                    HookArgument::Id => Argument::Id(module.guid(function)),
                })
            });
            arguments.insert(function, values.collect::<Result<_>>()?);
        }
        let corrections = Corrections::apply(module, Some(hook), survey.reaching(&functions))?;
        Ok((existing, Some(Plan { hook, arguments, corrections })))
    }

    /// The functions that the options select, with their symbols.
    fn choose(&self, module: &Module) -> Result<SideTable<GlobalId, Name>> {
        let (mangler, attributes) = (Mangler::new(module), module.view()?.attributes);
        let is_naked = |&list: &_| attributes.has(Some(list), Slot::Function, AttributeKind::NAKED);
        let naked_lists: HashSet<_> = attributes.ids().filter(is_naked).collect();
        let mut chosen = SideTable::default();
        for function in module.defined_functions() {
            let symbol = mangler.symbol(function)?;
            let global = &module.globals()[function];
            // A call would clobber the registers in which a naked function finds its arguments.
            let is_naked = global.attributes.is_some_and(|list| naked_lists.contains(&list));
            // A body that is only for inlining may have no symbol anywhere to link with.
            let lacks_address = global.linkage == Linkage::AvailableExternally
                && self.arguments.contains(&HookArgument::Address);
            let is_selected = self.only.selects(&symbol) && !self.skip.contains(&symbol);
            if is_selected && !is_naked && !lacks_address {
                chosen.insert(function, symbol);
            }
        }
        Ok(chosen)
    }

    fn parameter_types(&self, types: &Types) -> Vec<TypeId> {
        let type_of = |argument: &HookArgument| {
            if *argument == HookArgument::Id { types.integer(64) } else { types.byte_pointer() }
        };
        self.arguments.iter().map(type_of).collect()
    }

    fn declare_hook(&self, module: &mut Module) -> Result<GlobalId> {
        let types = module.types()?;
        let result = if self.returns_pointer { types.byte_pointer() } else { types.void() };
        let signature = types.function(result, &self.parameter_types(types));
        // The name that gives a symbol depends on the global, so it starts under another.
        let placeholder = module.fresh_name("hook");
        let hook = module.declare_function(placeholder, signature)?;
        let name = Mangler::new(module).name_for(hook, &self.hook)?;
        module.global_mut(hook).set_name(name);
        module.set_attribute(hook, Slot::Function, Attribute::Flag(AttributeKind::NO_UNWIND))?;
        Ok(hook)
    }

    fn check_hook(&self, module: &Module, hook: GlobalId) -> Result<GlobalId> {
        let types = module.types()?;
        let wanted = self.parameter_types(types);
        let is_pointer = |ty: TypeId| types[ty].address_space().is_some();
        let fits = types.signature(module.globals()[hook].value_type).is_some_and(|signature| {
            let (declared, is_open) = (signature.parameters, signature.variadic);
            (declared.len() == wanted.len() || (is_open && declared.len() < wanted.len()))
                && declared.iter().zip(&wanted).all(|(&declared, &wanted)| {
                    declared == wanted || (is_pointer(declared) && is_pointer(wanted))
                })
        });
        let refusal = || {
            Error::Refused(format!(
                "the module has `{}`, but not as a function that takes what `args` passes",
                self.hook
            ))
        };
        fits.then_some(hook).ok_or_else(refusal)
    }
}
