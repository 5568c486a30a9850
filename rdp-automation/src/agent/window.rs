//! How much of a transfer may be under way: enough to fill the path, and so little more that a small request behind it
//! waits about one round trip. It is handed the time.

use std::collections::VecDeque;
use std::time::Duration;

use rdp_agent_protocol::frame::{MAX_BODY_BYTES, MAX_WINDOW_BYTES, MIN_WINDOW_BYTES};
use tokio::time::Instant;

/// What is queued beyond two round trips' worth, to bridge the moments in which some process on the way is not running.
const SLACK: Duration = Duration::from_millis(4);

/// The totals at a moment when bytes were sent, for timing their round trip.
struct Mark {
    at: Instant,
    started: u64,
    arrived: u64,
}

pub(super) struct Window {
    size: usize,
    started: u64,
    arrived: u64,
    marks: VecDeque<Mark>,
    shortest_trip: Duration,
}

impl Window {
    pub fn new(under_way: usize) -> Self {
        Self {
            size: MIN_WINDOW_BYTES,
            started: under_way as u64,
            arrived: 0,
            marks: VecDeque::new(),
            shortest_trip: Duration::MAX,
        }
    }

    pub fn room(&self) -> usize {
        self.size.saturating_sub((self.started - self.arrived) as usize)
    }

    pub fn start(&mut self, bytes: usize, now: Instant) {
        self.started += bytes as u64;
        self.marks.push_back(Mark { at: now, started: self.started, arrived: self.arrived });
    }

    /// `idle_trip` is the link's round trip when nothing is queued.
    pub fn arrive(&mut self, bytes: usize, now: Instant, idle_trip: Duration) {
        self.arrived = self.started.min(self.arrived + bytes as u64);
        while let Some(mark) = self.marks.pop_front_if(|mark| mark.started <= self.arrived) {
            let trip = (now - mark.at).max(Duration::from_micros(1));
            self.shortest_trip = self.shortest_trip.min(trip);
            let rate = (self.arrived - mark.arrived) as f64 / trip.as_secs_f64();
            let time_to_cover = 2 * self.shortest_trip.min(idle_trip) + SLACK;
            // Only whole frames are sent, so up to one of the window goes unused.
            let wanted = (rate * time_to_cover.as_secs_f64()) as usize + MAX_BODY_BYTES;
            // It grows at once, and shrinks over about one window's worth of frames, so one late frame costs little.
            let excess = self.size.saturating_sub(wanted);
            let shrunk = self.size - excess / (self.marks.len() + 4);
            self.size = wanted.max(shrunk).clamp(MIN_WINDOW_BYTES, MAX_WINDOW_BYTES);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends for 20 simulated seconds. Returns the share of the path's rate that it got, and the last queueing delay.
    fn simulate(bytes_per_second: f64, trip: Duration) -> (f64, Duration) {
        let start = Instant::now();
        let service = Duration::from_secs_f64(MAX_BODY_BYTES as f64 / bytes_per_second);
        let mut window = Window::new(0);
        let mut answers = VecDeque::new();
        let mut now = start;
        let mut free_at = start;
        while now - start < Duration::from_secs(20) {
            while window.room() >= MAX_BODY_BYTES {
                window.start(MAX_BODY_BYTES, now);
                free_at = free_at.max(now) + service;
                answers.push_back(free_at + trip);
            }
            now = answers.pop_front().unwrap();
            window.arrive(MAX_BODY_BYTES, now, trip);
        }
        (window.arrived as f64 / (now - start).as_secs_f64() / bytes_per_second, free_at - now)
    }

    #[test]
    fn it_fills_any_path_and_queues_about_one_round_trip() {
        for (rate, millis) in [(20e6, 0), (20e6, 50), (20e6, 200), (2e6, 20), (1e5, 100)] {
            let trip = Duration::from_millis(millis);
            let (share, queueing) = simulate(rate, trip);
            // The first seven round trips go to opening the window.
            assert!(share > 0.9, "{share} of {rate} at {trip:?}");
            assert!(
                queueing <= trip + SLACK + Duration::from_secs_f64(MIN_WINDOW_BYTES as f64 / rate),
                "{queueing:?} at {trip:?}"
            );
        }
    }
}
