//! Calls that take longer than a client waits.
//!
//! Most clients give up after 60 seconds, and then nobody learns what the call did. So the server answers before that,
//! lets the call go on, and keeps its result for the model to collect.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::CallToolResult;
use tokio::task::JoinSet;

use super::content::text;

pub const TOOL: &str = "rdp_result";
/// Past this many, the oldest is cancelled and forgotten.
const MAX_CALLS: usize = 100;

/// One call. Dropping it cancels it.
type Running = JoinSet<CallToolResult>;

pub struct Unfinished {
    patience: Duration,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    calls: BTreeMap<u64, Running>,
    last_number: u64,
}

impl Unfinished {
    pub fn new(patience: Duration) -> Self {
        Self { patience, state: Mutex::default() }
    }

    pub async fn start(&self, call: impl Future<Output = CallToolResult> + Send + 'static) -> CallToolResult {
        self.attend(None, Running::from_iter([call])).await
    }

    pub async fn collect(&self, number: Option<u64>) -> CallToolResult {
        let running = number.and_then(|number| self.state.lock().calls.remove(&number));
        match running {
            Some(running) => self.attend(number, running).await,
            None => refusal("invalid_request: no unfinished call has that number.".to_owned()),
        }
    }

    pub fn cancel_all(&self) {
        self.state.lock().calls.clear();
    }

    async fn attend(&self, number: Option<u64>, mut running: Running) -> CallToolResult {
        match tokio::time::timeout(self.patience, running.join_next()).await {
            Ok(Some(Ok(result))) => result,
            Ok(_) => refusal("internal_error: the call broke off. It may have had an effect.".to_owned()),
            Err(_) => {
                let number = self.keep(number, running);
                refusal(format!("still_running: the call goes on. Do not repeat it: call {TOOL} with call={number}."))
            }
        }
    }

    fn keep(&self, number: Option<u64>, running: Running) -> u64 {
        let mut state = self.state.lock();
        let number = number.unwrap_or(state.last_number + 1);
        state.last_number = state.last_number.max(number);
        state.calls.insert(number, running);
        if state.calls.len() > MAX_CALLS {
            state.calls.pop_first();
        }
        number
    }
}

/// It is an error, so that no client takes it for a success.
fn refusal(message: String) -> CallToolResult {
    CallToolResult::error(vec![text(message)])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(result: &CallToolResult) -> String {
        serde_json::to_value(result).unwrap()["content"][0]["text"].as_str().unwrap().to_owned()
    }

    #[tokio::test(start_paused = true)]
    async fn a_long_call_goes_on_and_its_result_is_given_once() {
        let calls = Unfinished::new(Duration::from_secs(50));
        let slow = async {
            tokio::time::sleep(Duration::from_secs(120)).await;
            CallToolResult::success(vec![text("posted".to_owned())])
        };
        assert!(said(&calls.start(slow).await).contains("call=1"));
        assert!(said(&calls.collect(Some(1)).await).contains("call=1"));
        assert_eq!(said(&calls.collect(Some(1)).await), "posted");
        assert!(said(&calls.collect(Some(1)).await).starts_with("invalid_request"));
    }
}
