//! The variables and folders that rdpctl goes by.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::failure::{Failure, Result};

/// `RDP_NAME`, or else agent-rdp's `AGENT_RDP_NAME`. An empty one is not set.
pub fn variable(name: &str) -> Option<String> {
    ["RDP_", crate::compat::VARIABLE_PREFIX]
        .iter()
        .find_map(|prefix| std::env::var(format!("{prefix}{name}")).ok().filter(|value| !value.is_empty()))
}

pub fn number<T: FromStr>(name: &str) -> Result<Option<T>> {
    let parse = |value: String| {
        value
            .trim()
            .parse()
            .map_err(|_| Failure::invalid(format!("RDP_{name} is {value:?}, which is not a number in range")))
    };
    variable(name).map(parse).transpose()
}

pub fn switch(name: &str) -> Option<bool> {
    variable(name).map(|value| !["0", "false", "no", "off"].contains(&value.trim().to_lowercase().as_str()))
}

pub fn absolute(path: impl AsRef<Path>) -> Result<PathBuf> {
    std::path::absolute(&path).map_err(|cause| Failure::file("use the path", path.as_ref(), cause))
}

/// Holds a folder for each session.
pub fn sessions_folder() -> Result<PathBuf> {
    let own = || Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("rdp-automation"));
    let state = variable("STATE_DIR").map(PathBuf::from).or_else(own);
    let state = state.ok_or_else(|| Failure::invalid("there is no home folder").with_hint("Set RDP_STATE_DIR"))?;
    Ok(absolute(state)?.join("sessions"))
}

/// Tells the library where the packages put the agents, relative to this program: npm beside it, and pip under `share`.
pub fn find_packed_agents() {
    let Ok(program) = std::env::current_exe() else { return };
    let folders =
        ["rdp-agents", "../share/rdp-automation/rdp-agents"].map(|place| program.with_file_name("").join(place));
    if let Some(folder) = folders.into_iter().find(|folder| folder.exists()) {
        rdp_automation::agent::set_packed_folder(folder);
    }
}

/// A runtime for the commands that use the library in this process.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    find_packed_agents();
    let runtime = tokio::runtime::Runtime::new()
        .map_err(|cause| Failure::new("internal_error", format!("could not start threads: {cause}")))?;
    let outcome = runtime.block_on(work);
    // A read of standard input, or a model server's reply, may still hold a thread.
    runtime.shutdown_background();
    outcome
}

/// A file, or standard input for `-`.
pub fn read_input(path: &str, max_bytes: usize) -> Result<Vec<u8>> {
    use std::io::Read as _;
    let source: std::io::Result<Box<dyn std::io::Read>> = match path {
        "-" => Ok(Box::new(std::io::stdin())),
        _ => std::fs::File::open(path).map(|file| Box::new(file) as _),
    };
    let mut bytes = Vec::new();
    let length = source.and_then(|source| source.take(max_bytes as u64 + 1).read_to_end(&mut bytes));
    let length = length.map_err(|cause| Failure::file("read", path.as_ref(), cause))?;
    rdp_automation::Error::check_limit(&format!("the size of {path} in bytes"), length, max_bytes)?;
    Ok(bytes)
}

/// The same as text, in UTF-8 or whatever its byte order mark says.
pub fn read_text(path: &str, max_bytes: usize) -> Result<String> {
    let bytes = read_input(path, max_bytes)?;
    let (text, _encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(Failure::invalid(format!("{path} is not UTF-8 text")).with_hint("Save it as UTF-8"));
    }
    Ok(text.into_owned())
}
