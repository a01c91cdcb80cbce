//! Telling a crash from a refusal, and one crash from another.

use serde::Serialize;
use signal_hook::consts::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

use super::{Ending, Run, Target};

/// What marks the line that states the cause of a crash, the most telling first.
const CAUSES: &[&str] = &[
    "Assertion ",
    "UNREACHABLE executed",
    "LLVM ERROR:",
    "fatal error: error in backend:",
    " panicked at ",
    "Sanitizer: ",
    ": runtime error: ",
];
/// What a driver prints when it has caught a crash and exits in good order.
const CAUGHT_CRASH: &str = "PLEASE submit a bug report";
/// Parts of the names of functions that only report a crash.
const REPORTERS: &[&str] =
    &["PrintStackTrace", "SignalHandler", "libc.so", "libpthread", "__restore_rt"];
/// A shell whose command dies by a signal exits with this plus the signal's number.
const SHELL_SIGNAL_BASE: i32 = 128;
const CRASH_SIGNALS: [i32; 6] = [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP];
const FRAMES_IN_SIGNATURE: usize = 3;
const LONGEST_DETAIL: usize = 200;

/// How a command failed. Two failures are equal if they seem to have one cause.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Failure {
    /// Whether it crashed or hung.
    pub kind: FailureKind,
    /// Its ending and its message or its stack, without what differs from input to input.
    pub signature: String,
}

/// The two ways to fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureKind {
    /// A signal, a failed assertion, a panic, or the report of a sanitizer.
    Crash,
    /// It ran out of time.
    Hang,
}

impl Failure {
    /// How a run failed. To reject its input with a message is no failure.
    pub fn of(run: &Run, target: &Target) -> Option<Self> {
        let text = String::from_utf8_lossy(&run.stderr);
        match run.ending {
            Ending::TimedOut => {
                return Some(Self { kind: FailureKind::Hang, signature: run.ending.to_string() });
            }
            Ending::Signalled(_) => {}
            Ending::Exited(status) if target.crash_statuses.contains(&status) => {}
            Ending::Exited(status) if CRASH_SIGNALS.contains(&(status - SHELL_SIGNAL_BASE)) => {}
            Ending::Exited(1..) if cause(&text).is_some() || text.contains(CAUGHT_CRASH) => {}
            Ending::Exited(_) | Ending::Stopped => return None,
        }
        let last_words = || Some(generalise(&String::from_utf8_lossy(run.last_words()?)));
        let signature =
            match cause(&text).map(generalise).or_else(|| stack(&text)).or_else(last_words) {
                Some(detail) => {
                    let printable = detail.chars().filter(|character| !character.is_control());
                    format!("{}: {}", run.ending, String::from_iter(printable.take(LONGEST_DETAIL)))
                }
                None => run.ending.to_string(),
            };
        Some(Self { kind: FailureKind::Crash, signature })
    }

    /// A name for its folder, such as `crash-1a2b3c4d`.
    pub fn name(&self) -> String {
        let kind = match self.kind {
            FailureKind::Crash => "crash",
            FailureKind::Hang => "hang",
        };
        format!("{kind}-{}", &blake3::hash(self.signature.as_bytes()).to_hex()[..8])
    }
}

/// A sanitizer names the place only in its last line, so the search is from the end.
fn cause(text: &str) -> Option<&str> {
    CAUSES.iter().find_map(|marker| text.lines().rfind(|line| line.contains(marker)))
}

/// The innermost frames of a stack trace, in LLVM's forms with and without a symbolizer.
fn stack(text: &str) -> Option<String> {
    let frames = text.lines().filter_map(|line| {
        let (number, rest) = line.trim_start().trim_start_matches('#').split_once(' ')?;
        let (before, after) = rest.split_once("0x").filter(|_| number.parse::<u32>().is_ok())?;
        // The address differs from run to run, but a symbol or an offset does not.
        let place = after.trim_start_matches(|digit: char| digit.is_ascii_hexdigit()).trim();
        let name = match place.strip_prefix('(') {
            Some(offset) => offset.trim_end_matches(')').rsplit('/').next()?,
            None => place.split('(').next()?,
        };
        Some((line, if name.is_empty() { before.trim() } else { name }))
    });
    let frames: Vec<_> = frames.collect();
    let is_reporter = |line: &str| REPORTERS.iter().any(|part| line.contains(part));
    // The frames of the signal handler end where the system's library has called it.
    let first_of_system = frames.iter().position(|(line, _)| line.contains("libc.so"));
    let start =
        first_of_system.filter(|_| frames.first().is_some_and(|(line, _)| is_reporter(line)));
    let own = frames[start.unwrap_or(0)..].iter().filter(|(line, _)| !is_reporter(line));
    let names: Vec<_> = own.map(|&(_, name)| name).take(FRAMES_IN_SIGNATURE).collect();
    (!names.is_empty()).then(|| names.join(" < "))
}

/// A message without the numbers and the names that come from the input.
fn generalise(line: &str) -> String {
    let line = without_function(without_operands(line));
    let words = line.split_whitespace().map(|word| match word {
        _ if is_source_position(word) => word.to_owned(),
        _ if word.starts_with(['%', '@']) || word.starts_with("0x") => "_".to_owned(),
        _ => {
            let mut characters =
                Vec::from_iter(word.replace(|own: char| own.is_ascii_digit(), "#").chars());
            characters.dedup_by(|next, first| (*first, *next) == ('#', '#'));
            String::from_iter(characters)
        }
    });
    Vec::from_iter(words).join(" ")
}

/// LLVM goes on to list the operands of a node or a generic instruction that it cannot select.
fn without_operands(line: &str) -> &str {
    let lead = if line.contains("Cannot select") { " = " } else { " G_" };
    let Some((_, operation)) = line.split_once(lead) else { return line };
    let operands = operation.trim_start_matches(|character| !" <".contains(character));
    &line[..line.len() - operands.len()]
}

/// One fault is met in many functions.
fn without_function(line: &str) -> String {
    let Some((head, name)) = line.split_once("in function") else { return line.to_owned() };
    let name = name.trim_start_matches([':', ' ']);
    let rest = name.trim_start_matches(|character| !" )".contains(character));
    format!("{head}in function _{rest}")
}

/// Whether a word is like `file.cpp:12`.
fn is_source_position(word: &str) -> bool {
    word.split_once(':').is_some_and(|(file, line)| {
        file.contains('.') && line.starts_with(|digit: char| digit.is_ascii_digit())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signature(ending: Ending, stderr: &str) -> Option<String> {
        let target = Target {
            program: "tool".into(),
            arguments: Vec::new(),
            timeout: Default::default(),
            crash_statuses: vec![70],
        };
        Failure::of(&Run { ending, stderr: stderr.into() }, &target).map(|own| own.signature)
    }

    #[test]
    fn a_refusal_is_no_failure() {
        assert_eq!(signature(Ending::Exited(1), "error: invalid record"), None);
        assert_eq!(signature(Ending::Exited(0), "LLVM ERROR: ignored"), None);
        assert_eq!(signature(Ending::Exited(70), "").unwrap(), "exit status 70");
    }

    #[test]
    fn a_shell_passes_a_crash_on() {
        let found = signature(Ending::Exited(139), "Segmentation fault\n").unwrap();
        assert_eq!(found, "exit status 139: Segmentation fault");
        assert_eq!(signature(Ending::Exited(255), ""), None);
    }

    #[test]
    fn a_message_loses_what_comes_from_the_input() {
        let stderr = "LLVM ERROR: Cannot select: 0x55d1: i128 = bswap t7\n  t7: i128 = add\n";
        let found = signature(Ending::Signalled(6), stderr).unwrap();
        assert_eq!(found, "SIGABRT: LLVM ERROR: Cannot select: _ i# = bswap");
    }

    #[test]
    fn one_fault_in_two_functions_has_one_signature() {
        let of = |stderr| signature(Ending::Signalled(6), stderr).unwrap();
        assert_eq!(of("no call (in function: first)"), "SIGABRT: no call (in function _)");
        assert_eq!(of("no %1:_(s8) = G_FSHR %2 (in function: f)"), "SIGABRT: no _ = G_FSHR");
        assert_eq!(of("in function f: no registers"), "SIGABRT: in function _ no registers");
    }

    #[test]
    fn a_panic_keeps_its_place() {
        let stderr = "thread 'main' (4711) panicked at src/a.rs:10:5:\nindex 7\n";
        let found = signature(Ending::Exited(101), stderr).unwrap();
        assert_eq!(found, "exit status 101: thread 'main' (#) panicked at src/a.rs:10:5:");
    }

    #[test]
    fn a_stack_starts_below_the_signal_handler() {
        let stderr = "
 #0 0x00007f01 llvm::sys::PrintStackTrace(llvm::raw_ostream&) (/l/libLLVM.so+0x10)
 #1 0x00007f02 (/l/libLLVM.so+0x20)
 #2 0x00007f03 (/l/libc.so.6+0x30)
 #3 0x00007f04 (/l/libLLVM.so+0x40)
 #4 0x00007f05 llvm::fold(int) (/l/libLLVM.so+0x50)";
        let found = signature(Ending::Signalled(11), stderr).unwrap();
        assert_eq!(found, "SIGSEGV: libLLVM.so+0x40 < llvm::fold");
    }
}
