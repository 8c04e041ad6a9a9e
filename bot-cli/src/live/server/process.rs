//! The CPU time and memory of a process on this machine.

use std::time::{Duration, Instant};

use bot_core::Gauges;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::{Seconds, warn};

/// Of one core.
const CPU: &str = "server.cpu_percent";
/// Resident, in millions of bytes.
const MEMORY: &str = "server.memory_mb";

#[derive(Clone)]
struct Reading {
    at: Instant,
    name: String,
    /// Tells the process from a later one with the same id.
    started: u64,
    cpu: Duration,
    memory: u64,
}

/// A process that has been found.
struct Found {
    system: System,
    first: Reading,
    last: Reading,
}

pub(super) struct Process {
    pid: u32,
    /// `Err` says why it is not sampled, or no longer is.
    found: Result<Found, String>,
}

fn read(system: &mut System, pid: u32) -> Option<Reading> {
    let pid = Pid::from_u32(pid);
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
    // A process that has ended is listed until its parent has waited for it.
    let process =
        system.process(pid).filter(|it| !matches!(it.status(), ProcessStatus::Zombie | ProcessStatus::Dead))?;
    Some(Reading {
        at: Instant::now(),
        name: process.name().to_string_lossy().into(),
        started: process.start_time(),
        cpu: Duration::from_millis(process.accumulated_cpu_time()),
        memory: process.memory(),
    })
}

impl Found {
    fn look_for(pid: u32) -> Result<Found, String> {
        let mut system =
            System::new().map_err(|error| format!("--server-pid cannot read this machine's processes: {error}"))?;
        let first =
            read(&mut system, pid).ok_or_else(|| format!("--server-pid found no process {pid} on this machine"))?;
        Ok(Found { system, last: first.clone(), first })
    }

    /// Takes a new reading, and returns the one before it.
    fn advance(&mut self, pid: u32) -> Result<Reading, String> {
        match read(&mut self.system, pid).filter(|reading| reading.started == self.first.started) {
            Some(reading) => Ok(std::mem::replace(&mut self.last, reading)),
            None => Err(format!("{}, and then ended", self.usage(pid))),
        }
    }

    fn usage(&self, pid: u32) -> String {
        let Found { first, last, .. } = self;
        let used = last.cpu.saturating_sub(first.cpu).as_secs_f64();
        let span = (last.at - first.at).as_secs_f64();
        format!("process {pid} ({}) used {used:.1} s of CPU time in {span:.1} s", last.name)
    }
}

impl Process {
    /// Takes the first reading.
    pub fn new(pid: u32) -> Process {
        Process { pid, found: Found::look_for(pid) }
    }

    /// Returns when there is nothing left to sample.
    pub async fn follow(&mut self, gauges: &Gauges) {
        let mut seconds = Seconds::from_now();
        loop {
            let found = match &mut self.found {
                Ok(found) => found,
                Err(problem) => return warn(problem),
            };
            seconds.next().await;
            match found.advance(self.pid) {
                Ok(before) => {
                    let used = found.last.cpu.saturating_sub(before.cpu);
                    gauges.set(CPU, 100.0 * used.div_duration_f64(found.last.at - before.at));
                    gauges.set(MEMORY, found.last.memory as f64 / 1e6);
                }
                Err(problem) => self.found = Err(problem),
            }
        }
    }

    /// It looks once more, since a server that dies usually ends the run within the second.
    pub fn note(self) -> String {
        let usage = self.found.and_then(|mut found| found.advance(self.pid).map(|_| found.usage(self.pid)));
        usage.unwrap_or_else(|problem| problem)
    }
}
