//! What a command did, and assertions about it.

use std::process::{Command, Output};

use serde_json::Value;

#[must_use = "assert how the command ended"]
pub struct Outcome {
    command: String,
    output: Output,
}

/// What a command that ended as expected has printed.
pub struct Printed {
    pub stdout: Vec<u8>,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        Self { output: command.output().unwrap(), command: format!("{command:?}") }
    }

    /// The exit status, unless a signal ended the command.
    pub fn status(&self) -> Option<i32> {
        self.output.status.code()
    }

    /// Exit status 0, and nothing on standard error.
    #[track_caller]
    pub fn succeeds(self) -> Printed {
        assert_eq!(String::from_utf8_lossy(&self.output.stderr), "", "{}", self.command);
        self.ends(0, &[])
    }

    /// Exit status 0, and a warning with each of these phrases.
    #[track_caller]
    pub fn warns(self, phrases: &[&str]) -> Printed {
        self.ends(0, &[&["warning: "], phrases].concat())
    }

    /// Exit status 1, and a message with each of these phrases.
    #[track_caller]
    pub fn fails(self, phrases: &[&str]) -> Printed {
        self.ends(1, phrases)
    }

    /// Exit status 2, and a message with each of these phrases.
    #[track_caller]
    pub fn rejects_usage(self, phrases: &[&str]) -> Printed {
        self.ends(2, phrases)
    }

    #[track_caller]
    fn ends(self, status: i32, phrases: &[&str]) -> Printed {
        let (command, message) = (&self.command, String::from_utf8_lossy(&self.output.stderr));
        assert_eq!(self.status(), Some(status), "{command}\n{message}");
        for phrase in phrases {
            assert!(message.contains(phrase), "{command} does not say `{phrase}`:\n{message}");
        }
        Printed { stdout: self.output.stdout }
    }
}

impl Printed {
    #[track_caller]
    pub fn text(self) -> String {
        String::from_utf8(self.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_slice(&self.stdout).unwrap()
    }

    /// Asserts that standard output has each of these phrases, however they are spaced.
    #[track_caller]
    pub fn shows(self, phrases: &[&str]) {
        let text = self.text();
        let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
        for phrase in phrases {
            assert!(words.contains(phrase), "`{phrase}` is not in:\n{text}");
        }
    }
}
