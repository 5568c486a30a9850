//! From a request's words to a process that is ready to start. Arguments stay arguments in every shell.

use std::path::Path;
use std::process;

use rdp_agent_protocol::{Command, Failure, FailureKind, Result, RunMode, Shell};

use super::charset::Charset;
use super::powershell::Script;
use crate::folder::Folder;
use crate::os;

/// What cmd takes on its own command line, less the part that we add.
const MAX_CMD_CHARACTERS: usize = 8100;

pub struct Launch {
    pub command: process::Command,
    /// The text that the shell is given, or the program with its arguments.
    pub command_line: String,
    pub script: Option<Script>,
    pub mode: RunMode,
    pub encoding: Charset,
}

impl Launch {
    pub fn new(request: &Command, folder: &Folder) -> Result<Self> {
        let encoding = Charset::named(&request.encoding)
            .ok_or_else(|| Failure::invalid(format!("{:?} is not the name of an encoding", request.encoding)))?;
        let directory = std::path::absolute(request.directory.as_deref().unwrap_or("."));
        let directory = directory.ok().filter(|directory| directory.is_dir()).ok_or_else(|| {
            let named = request.directory.as_deref().unwrap_or_default();
            Failure::new(FailureKind::Spawn, format!("the directory {named:?} does not exist"))
        })?;
        if let Some(name) = request.env.keys().find(|name| name.is_empty() || name.contains(['=', '\0'])) {
            let name = name.split('=').next().unwrap_or_default();
            return Err(Failure::invalid(format!("the environment variable {name:?} has no name, or = in its name")));
        }
        let (mut command, command_line, script) = match &request.text {
            None => {
                let (command, line) = program(&request.args, &directory)?;
                (command, line, None)
            }
            Some(text) => {
                let shell = request.shell.unwrap_or(os::DEFAULT_SHELL);
                let line = shell_line(shell, text, &request.args)?;
                let (command, script) = shell_command(shell, &line, &directory, folder)?;
                (command, line, script)
            }
        };
        if script.is_some() && !encoding.is_utf8() {
            command.env("RDP_AGENT_ENCODING", encoding.dotnet_name());
        }
        command.current_dir(directory).envs(&request.env).env("RDP_AGENT_PID", process::id().to_string());
        Ok(Self { command, command_line, script, mode: request.mode, encoding })
    }
}

fn program(args: &[String], directory: &Path) -> Result<(process::Command, String)> {
    let (name, arguments) = args.split_first().ok_or_else(|| Failure::invalid("there is no command to run"))?;
    // The systems disagree on what a relative path starts from.
    let path = if name.contains(std::path::is_separator) { directory.join(name) } else { name.into() };
    let mut command = process::Command::new(path);
    command.args(arguments);
    let quote = if cfg!(windows) { quote_for_windows } else { quote_for_sh };
    let words = args.iter().map(|word| quote(word)).collect::<Vec<_>>();
    Ok((command, words.join(" ")))
}

/// The text, followed by the arguments in the shell's own quoting.
fn shell_line(shell: Shell, text: &str, args: &[String]) -> Result<String> {
    // A line break at the end, as in text from a file, would make the arguments a command of their own.
    let text = if args.is_empty() { text } else { text.trim_end() };
    let mut line = text.to_owned();
    for argument in args {
        line.push(' ');
        line.push_str(&quote(shell, argument)?);
    }
    Ok(line)
}

fn shell_command(
    shell: Shell,
    line: &str,
    directory: &Path,
    folder: &Folder,
) -> Result<(process::Command, Option<Script>)> {
    match shell {
        Shell::PowerShell | Shell::Pwsh => {
            let script = Script::write(line, folder)?;
            let program = if shell == Shell::Pwsh { "pwsh" } else { "powershell" };
            Ok((script.command(program), Some(script)))
        }
        Shell::Cmd => {
            let line = line.trim_end_matches(['\r', '\n']);
            Failure::check_limit("the length of a command for cmd", line.encode_utf16().count(), MAX_CMD_CHARACTERS)?;
            if line.contains(['\r', '\n']) {
                return Err(Failure::invalid("cmd would run only the first line; join the lines with &"));
            }
            if directory.as_os_str().as_encoded_bytes().starts_with(br"\\") {
                return Err(Failure::invalid("cmd would run in Windows' own folder instead of a UNC path; use pushd"));
            }
            let command = os::cmd(line).map_err(|cause| Failure::new(FailureKind::Spawn, cause.to_string()))?;
            Ok((command, None))
        }
        _ => {
            let mut command = process::Command::new("sh");
            command.args(["-c", "--", line]);
            Ok((command, None))
        }
    }
}

fn quote(shell: Shell, word: &str) -> Result<String> {
    match shell {
        Shell::PowerShell | Shell::Pwsh => Ok(quote_for_powershell(word)),
        Shell::Cmd if word.contains(['"', '%', '\r', '\n']) => Err(Failure::invalid(
            "cmd cannot be given an argument with \", % or a line break; run the program without a shell",
        )),
        Shell::Cmd => Ok(in_double_quotes(word)),
        _ => Ok(quote_for_sh(word)),
    }
}

/// Doubles every single quote. PowerShell also ends a string at the typographic ones.
fn quote_for_powershell(word: &str) -> String {
    let mut escaped = String::new();
    for character in word.chars() {
        if "'‘’‚‛".contains(character) {
            escaped.push(character);
        }
        escaped.push(character);
    }
    format!("'{escaped}'")
}

fn quote_for_sh(word: &str) -> String {
    let is_harmless = |character: char| character.is_ascii_alphanumeric() || "-_./:,+@".contains(character);
    let is_plain = !word.is_empty() && word.chars().all(is_harmless);
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

fn quote_for_windows(word: &str) -> String {
    if word.is_empty() || word.contains([' ', '\t', '"']) { in_double_quotes(word) } else { word.to_owned() }
}

/// As Microsoft's C runtime reads it: backslashes are doubled only where a quote follows them.
fn in_double_quotes(word: &str) -> String {
    let double_final_backslashes = |part: &str| {
        let backslashes = &part[part.trim_end_matches('\\').len()..];
        format!("{part}{backslashes}")
    };
    let parts = word.split('"').map(double_final_backslashes);
    format!("\"{}\"", parts.collect::<Vec<_>>().join("\\\""))
}
