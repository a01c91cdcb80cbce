//! `bitsmith emit`

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use bitsmith::emit::{
    AutomaticEngine, Cache, DebugInfo, Emitter, Engine, FileType, NativeEngine, OptLevel, Options,
    RelocationModel,
};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};

use super::shared::{Context, refuse_terminal};
use super::transform::Transform;

const EXAMPLES: &str = "Examples:
  bitsmith emit input.bc -p repair -o output.o
  bitsmith emit input.bc -O3 --filetype asm -o -
  bitsmith emit libfoo.a --cache .cache -o libnative.a";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    transform: Transform,

    /// How hard to optimise
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", value_parser = one_of(LEVELS))]
    #[arg(overrides_with = "opt_level")]
    opt_level: OptLevel,

    /// The code generator. At -O0, auto takes the native one wherever that loses nothing
    #[arg(long, default_value = "auto", value_parser = one_of(ENGINES))]
    engine: EngineChoice,

    /// How much of the module's debug info to keep
    #[arg(long, value_name = "AMOUNT", default_value = "full", value_parser = one_of(DEBUG_INFO))]
    debug_info: DebugInfo,

    /// What to write
    #[arg(long, value_name = "TYPE", default_value = "obj", value_parser = one_of(FILE_TYPES))]
    filetype: FileType,

    /// Skip the optimiser and only generate code, as llc does
    #[arg(long)]
    codegen_only: bool,

    /// The processor to compile for, in place of the module's
    #[arg(long, visible_alias = "mcpu")]
    cpu: Option<String>,

    /// Features to add to or take from the module's, such as '+avx2,-fma'
    #[arg(long, visible_alias = "mattr", allow_hyphen_values = true)]
    features: Option<String>,

    /// The relocation model, in place of the module's
    #[arg(long, value_name = "MODEL", value_parser = one_of(RELOCATION_MODELS))]
    relocation_model: Option<RelocationModel>,

    /// Put each function in a section of its own
    #[arg(long)]
    function_sections: bool,

    /// Put each variable in a section of its own
    #[arg(long)]
    data_sections: bool,

    /// Keep compiled modules in a folder, and reuse them
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,

    /// The most that the cache may hold
    #[arg(long, value_name = "MEBIBYTES", requires = "cache")]
    #[arg(default_value_t = Cache::DEFAULT_BYTES >> 20)]
    cache_size: u64,
}

/// Compiling a byte of bitcode is this many times the work of rewriting it.
const COMPILE_WORK: usize = 64;

const LEVELS: &[(&str, OptLevel)] = {
    use OptLevel::*;
    &[("0", O0), ("1", O1), ("2", O2), ("3", O3), ("s", Os), ("z", Oz)]
};

/// `None` leaves the choice to each module.
type EngineChoice = Option<Engine>;

const ENGINES: &[(&str, EngineChoice)] =
    &[("auto", None), ("llvm", Some(Engine::Llvm)), ("native", Some(Engine::Native))];

const DEBUG_INFO: &[(&str, DebugInfo)] =
    &[("full", DebugInfo::Full), ("lines", DebugInfo::Lines), ("none", DebugInfo::None)];

const FILE_TYPES: &[(&str, FileType)] = &[("obj", FileType::Object), ("asm", FileType::Assembly)];

const RELOCATION_MODELS: &[(&str, RelocationModel)] = {
    use RelocationModel::*;
    &[
        ("static", Static),
        ("pic", Pic),
        ("dynamic-no-pic", DynamicNoPic),
        ("ropi", Ropi),
        ("rwpi", Rwpi),
        ("ropi-rwpi", RopiRwpi),
    ]
};

/// Parses one of the named values of a library's type, which need know nothing of clap.
fn one_of<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name)).map(|given| {
        choices.iter().find(|(name, _)| *name == given).expect("clap has checked the name").1
    })
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        if self.filetype == FileType::Object {
            refuse_terminal(&self.transform.output)?;
        }
        let options = Options {
            opt_level: self.opt_level,
            file_type: self.filetype,
            codegen_only: self.codegen_only,
            cpu: self.cpu,
            features: self.features,
            relocation_model: self.relocation_model,
            function_sections: self.function_sections,
            data_sections: self.data_sections,
            debug_info: self.debug_info,
        };
        let engine: &dyn Emitter = match self.engine {
            None => &AutomaticEngine::new(context.engine()),
            Some(Engine::Llvm) => context.engine(),
            Some(Engine::Native) => &NativeEngine,
        };
        let open = |folder: &PathBuf| {
            Cache::open(engine, folder, self.cache_size.saturating_mul(1 << 20))
                .with_context(|| folder.display().to_string())
        };
        let cache = self.cache.as_ref().map(open).transpose()?;
        context.weigh_input(COMPILE_WORK);

        self.transform.run(context, "compile", |document, pipeline| {
            let report = document.run(pipeline)?;
            // It draws only on a terminal.
            let bar = if document.members().len() > 1 {
                ProgressBar::no_length()
            } else {
                ProgressBar::hidden()
            };
            bar.set_style(
                ProgressStyle::with_template("compiling {wide_bar} {pos}/{len}")
                    .expect("the template is valid"),
            );
            let emitter = cache.as_ref().map_or(engine, |cache| cache);
            let output = document.emit_with_progress(emitter, &options, |progress| {
                bar.set_length(progress.total as u64);
                bar.inc(1);
            });
            bar.finish_and_clear();
            Ok((report, output?))
        })
    }
}
