//! What a process has used, by the kernel's account. A process is named by its id, or as `self`.

use std::time::{Duration, Instant};

pub async fn timed<T>(work: impl IntoFuture<Output = T>) -> (Duration, T) {
    let started = Instant::now();
    let outcome = work.await;
    (started.elapsed(), outcome)
}

/// A number from a `status` file.
pub fn status(process: &str, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')?.split_whitespace().next());
    value.map_or(0.0, |value| value.parse().unwrap())
}

pub fn resident_bytes(process: &str) -> f64 {
    let kibibytes = status(process, "RssAnon");
    assert!(kibibytes > 0.0, "there is no process {process}");
    kibibytes * 1024.0
}

/// How often this process's threads have been woken.
pub fn wake_ups() -> f64 {
    let threads = std::fs::read_dir("/proc/self/task").unwrap().map(|thread| thread.unwrap().file_name());
    threads.map(|thread| status(&format!("self/task/{}", thread.display()), "voluntary_ctxt_switches")).sum()
}

pub fn own_cpu() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime).try_into().unwrap()
}

/// In steps of 10 ms.
pub fn user_and_kernel_cpu(process: &str) -> [Duration; 2] {
    let facts = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let mut ticks = facts.rsplit_once(')').unwrap().1.split_whitespace().skip(11);
    [(); 2].map(|()| Duration::from_millis(10 * ticks.next().unwrap().parse::<u64>().unwrap()))
}

pub fn cpu(process: &str) -> Duration {
    user_and_kernel_cpu(process).into_iter().sum()
}
