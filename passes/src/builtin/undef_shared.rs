//! `undef-shared`

use bitsmith_bitcode::Module;
use bitsmith_bitcode::collections::Arena;
use bitsmith_bitcode::ir::{Constant, ConstantId, ConstantKind, Linkage, Value};
use bitsmith_bitcode::target::Triple;
use foldhash::HashMap;

use crate::{Change, Error, OptionInfo, Pass, PassInfo, PassReport, Result};

pub(super) const NONZERO: OptionInfo = OptionInfo {
    name: "nonzero",
    value: "error|drop",
    help: "Refuse a variable that holds data other than zero (default), or drop the data",
};

pub(super) const INFO: PassInfo = PassInfo {
    name: "undef-shared",
    summary: "Give GPU shared and local variables the undef initializer that their targets need",
    options: &[NONZERO],
    add: |options, pipeline| {
        let nonzero =
            options.choice(NONZERO.name, &[("error", NonZero::Error), ("drop", NonZero::Drop)])?;
        pipeline.push(UndefShared { nonzero });
        Ok(())
    },
};

/// CUDA's `__shared__` and OpenCL's `__local`, on every GPU target.
const WORKGROUP_SPACE: u32 = 3;
/// PTX's `.local`, which cannot be initialised either.
const PTX_LOCAL_SPACE: u32 = 5;

/// Gives an undef initializer to the variables in GPU memory that no loader fills.
#[derive(Debug, Clone, Copy, Default)]
pub struct UndefShared {
    /// What to do about data other than zero.
    pub nonzero: NonZero,
}

/// What to do about a shared variable that holds data other than zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum NonZero {
    /// Refuse the module.
    #[default]
    Error,
    /// Lose the data.
    Drop,
}

impl Pass for UndefShared {
    fn name(&self) -> &str {
        INFO.name
    }

    fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()> {
        let spaces: &[u32] = match Triple(&module.header().triple) {
            triple if triple.is_nvptx() => &[WORKGROUP_SPACE, PTX_LOCAL_SPACE],
            triple if triple.is_amdgpu() || triple.is_spir() => &[WORKGROUP_SPACE],
            _ => return Ok(()),
        };
        let (mut initialized, mut blank) = (Vec::new(), HashMap::default());
        for (id, global) in
            module.globals().iter().filter(|(_, global)| spaces.contains(&global.address_space))
        {
            let Some(initializer) = global.as_variable().and_then(|variable| variable.initializer)
            else {
                continue;
            };
            let constants = module.constants()?;
            if let Value::Constant(id) = initializer
                && matches!(constants[id].kind, ConstantKind::Undef | ConstantKind::Poison)
            {
                continue;
            }
            let holds_data = holds_data(constants, initializer, &mut blank);
            if holds_data && self.nonzero == NonZero::Error {
                return Err(Error::Refused(format!(
                    "`{}` lies in address space {}, which cannot be initialised, yet it holds \
                     data other than zero; set it in the kernel, or discard the data with \
                     `nonzero=drop`",
                    global.name(),
                    global.address_space,
                )));
            }
            report.changes.push(Change::of(
                global.name(),
                if holds_data { "dropped-data" } else { "dropped-zero" },
            ));
            initialized.push(id);
        }
        if initialized.is_empty() {
            return Ok(());
        }

        // Constants are shared, so each variable is pointed at another instead of changing its own.
        let undefs =
            module.constants()?.iter().filter(|(_, constant)| constant.kind == ConstantKind::Undef);
        let mut undefs: HashMap<_, _> =
            undefs.map(|(id, constant)| (constant.ty, Value::from(id))).collect();
        for id in initialized {
            let ty = module.globals()[id].value_type;
            let undef = match undefs.get(&ty) {
                Some(&undef) => undef,
                None => *undefs.entry(ty).or_insert(module.add_constant(ty, ConstantKind::Undef)?),
            };
            let global = module.global_mut(id);
            global.as_variable_mut().expect("only variables were chosen").initializer = Some(undef);
            // Common linkage demands a zero initializer.
            if global.linkage == Linkage::Common {
                global.linkage = Linkage::Weak;
            }
        }
        Ok(())
    }
}

/// Whether any bit of a value is set. `known` keeps the answers for aggregates, which are shared.
fn holds_data(
    constants: &Arena<ConstantId, Constant>,
    value: Value,
    known: &mut HashMap<ConstantId, bool>,
) -> bool {
    let (mut pending, mut entered) = (vec![value], Vec::new());
    let found = loop {
        let id = match pending.pop() {
            None => break false,
            Some(Value::Constant(id)) => id,
            Some(_) => break true,
        };
        let is_blank = match &constants[id].kind {
            ConstantKind::Aggregate(_) if known.contains_key(&id) => !known[&id],
            ConstantKind::Aggregate(members) => {
                known.insert(id, false);
                entered.push(id);
                pending.extend(members);
                true
            }
            ConstantKind::Null | ConstantKind::Undef | ConstantKind::Poison => true,
            ConstantKind::Integer(value) | ConstantKind::Byte(value) => *value == 0,
            ConstantKind::Float(bits) => bits.low == 0 && bits.high == 0,
            ConstantKind::Data(elements) => elements.iter().all(|&element| element == 0),
            ConstantKind::String(bytes) | ConstantKind::CString(bytes) => {
                bytes.iter().all(|&byte| byte == 0)
            }
            _ => false,
        };
        if !is_blank {
            break true;
        }
    };
    // The search stopped early, so only the outermost aggregate is sure to hold the data.
    if found && let Some((&outermost, inner)) = entered.split_first() {
        inner.iter().for_each(|id| _ = known.remove(id));
        known.insert(outermost, true);
    }
    found
}
