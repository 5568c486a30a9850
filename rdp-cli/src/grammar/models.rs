//! The commands that put a model at the controls.

use clap::{Arg, ArgAction, Command};

use super::forms::{Form, Kind, hosts_file, option, switch};

fn permissions(command: Command) -> Command {
    command.args([
        switch("allow-commands", "Lets the model run commands through the agent."),
        switch(
            "allow-session-keys",
            "Lets it press the shortcuts that lock or end a session, such as win+l and ctrl+alt+delete.",
        ),
        hosts_file(),
    ])
}

fn mcp_flags(command: Command) -> Command {
    permissions(command).args([
        option("job", "FILE", "Offers a job file's hosts instead."),
        option("http", "PORT", "Serves HTTP on loopback instead of standard input and output. The token is RDP_MCP_TOKEN, or else is printed."),
        option("answer-within", "DURATION", "A call that takes longer goes on, and rdp_result gives its result. [default: 50s]"),
        switch("all-tools", "Also offers each operation of the catalogue, in the desktop's own pixels."),
        option("save-script", "FILE", "Records what the model does, and writes it as a script when its session ends. It needs a single host."),
        option("allow-files", "FOLDER", "Lets the model move files between the hosts and this local folder."),
        option("allow-secret", "NAME", "Lets it type this secret of a host, on that host. `login` is the host's own account.").action(ArgAction::Append),
    ])
}

fn job_flags(command: Command) -> Command {
    permissions(command).args([
        Arg::new("file").value_name("FILE").help("The job file."),
        option("job", "FILE", "The same.").hide(true).conflicts_with("file"),
        option("config", "FILE", "Settings, instead of a config.json beside the job file."),
        option("host", "HOST", "A host to work on, instead of all of the file's.").action(ArgAction::Append),
        option("goal", "TEXT", "One action, instead of the file's."),
        option("expect", "TEXT", "Text that has to be on the screen when that goal is reached.").requires("goal"),
        option("model", "NAME", "[default: qwen2.5vl:7b]"),
        option("base-url", "URL", "Ollama, or an OpenAI-compatible server. [env: RDP_MODEL_URL] [default: http://127.0.0.1:11434/v1]"),
        option("model-timeout", "DURATION", "How long one reply may take. [default: 5m]"),
        option("scale", "N", "What to multiply a screenshot's size by. [default: 0.75, or 1 with patches]"),
        option("coordinates", "KIND", "What the model points in: pixels, patches or thousandths. By default its name decides."),
        option("grid", "N", "Pixels between the grid's lines, or 0 for none. [default: 50, or 0 with thousandths]"),
        option("max-steps", "N", "The most steps for each action. [default: 20]"),
        option("num-ctx", "N", "The model's context in tokens, which each request is made to fit. [default: 8192]"),
        option("parallel", "N", "How many hosts to work on at once. [default: 4]"),
        option("transcript", "FILE", "Writes every step and result as JSON."),
        option("save-script", "FILE", "Writes the first run whose every action is verified as a script, in the language of the file's ending."),
        switch("no-images", "Sends no screenshots, for a model that only reads."),
        switch("no-marks", "Sends no list of texts and controls, which needs no OCR.").conflicts_with("no-images"),
        switch("keep-going", "Goes on to a host's next action after one has failed."),
        switch("selftest", "Only checks the job, the model server, and that each host connects. It loads no model, and sends no input."),
    ])
}

pub(super) fn forms() -> Vec<Form> {
    vec![
        Form {
            kind: Kind::Mcp,
            about: "Serves the hosts to a model over MCP. The model names a host, and never sees a password.",
            positional: Some(&[]),
            without: &["call", "screenshot"],
            flags: mcp_flags,
            examples: &["mcp", "mcp --http 8931 --allow-secret login --max-width 1024"],
            ..Form::of("mcp", "computer.act")
        },
        Form {
            flags: job_flags,
            examples: &[
                "job run job.json --transcript run.json",
                "job run --host erp --goal 'Open the ledger' --expect Ledger",
            ],
            ..Form::own("job run", Kind::Job, "Has a local model work through a list of actions on each host.")
        },
    ]
}
