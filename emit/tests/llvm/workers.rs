//! The lives of worker processes, watched through `/proc`.

use std::io::{self, BufRead, BufReader};
use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};
use std::{env, fs, process, thread};

use bitsmith_emit::{LlvmEngine, Options};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Signal, kill_process, pidfd_open};

use crate::support::*;

crate::tests![
    a_worker_is_reused_replaced_and_stopped,
    threads_share_an_engine,
    a_worker_follows_its_killed_parent,
];

const HOST_VARIABLE: &str = "BITSMITH_TEST_HOST";

/// Starts a worker, prints its id and waits to be killed.
pub fn act_as_host_if_asked() {
    if env::var_os(HOST_VARIABLE).is_some() {
        object(X86_64, ANSWER);
        println!("{}", children()[0].as_raw_nonzero());
        io::stdin().read_line(&mut String::new()).unwrap();
        process::exit(0);
    }
}

/// The processes that this thread started.
fn children() -> Vec<Pid> {
    let list = fs::read_to_string("/proc/thread-self/children").unwrap();
    list.split_whitespace().map(parse_pid).collect()
}

fn parse_pid(text: &str) -> Pid {
    Pid::from_raw(text.trim().parse().unwrap()).unwrap()
}

fn watch(process: Pid) -> OwnedFd {
    pidfd_open(process, PidfdFlags::empty()).unwrap()
}

fn wait_for_exit(process: &OwnedFd) {
    let patience = Timespec { tv_sec: 600, tv_nsec: 0 };
    assert_eq!(poll(&mut [PollFd::new(process, PollFlags::IN)], Some(&patience)), Ok(1));
}

fn a_worker_is_reused_replaced_and_stopped() {
    let module = bitcode(X86_64, ANSWER);
    let test = move || {
        let engine = LlvmEngine::new();
        let compile = || engine.compile(input(&module), &Options::default()).map(|_| children());
        let first = compile().unwrap();
        assert_eq!(first.len(), 1);
        assert_eq!(compile().unwrap(), first);

        let worker = watch(first[0]);
        kill_process(first[0], Signal::KILL).unwrap();
        wait_for_exit(&worker);
        assert_ne!(compile().unwrap(), first);

        drop(engine);
        assert_eq!(children(), []);
    };
    // A new thread has no children from other tests.
    thread::spawn(test).join().unwrap();
}

fn threads_share_an_engine() {
    let module = bitcode(X86_64, ANSWER);
    let compile = || ENGINE.compile(input(&module), &Options::default()).unwrap();
    let expected = compile();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..25).for_each(|_| assert_eq!(compile(), expected)));
        }
    });
}

fn a_worker_follows_its_killed_parent() {
    let mut host = Command::new(env::current_exe().unwrap())
        .env(HOST_VARIABLE, "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let line = BufReader::new(host.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let worker = watch(parse_pid(&line));
    host.kill().unwrap();
    host.wait().unwrap();
    wait_for_exit(&worker);
}
