//! Every block of code in the README and the docs runs. One that does not connect by itself is given a `session`.

use rdp_automation::{ConnectOptions, Deadline, Rect, Session};
use tokio::io::AsyncWriteExt as _;

use super::*;

/// The pages whose Python fills in the form of the jobs in Firefox.
const FOR_FIREFOX: [&str; 2] = ["README.md", "forms.md"];

/// Each block of a language, with its page's name.
fn blocks(language: &str) -> Vec<(String, String)> {
    let mut pages = source("docs").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    pages.retain(|page| page.extension().is_some_and(|kind| kind == "md"));
    pages.sort();
    let mut found = Vec::new();
    for page in [source("README.md")].into_iter().chain(pages) {
        let text = std::fs::read_to_string(&page).unwrap();
        let name = page.file_name().unwrap().display().to_string();
        for (kind, code) in text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()) {
            assert!(
                ["", "c", "go", "python", "rust", "sh", "text", "ts"].contains(&kind),
                "{name}: nothing runs {kind}"
            );
            found.extend((kind == language).then(|| (name.clone(), code.to_owned())));
        }
    }
    assert!(!found.is_empty());
    found
}

fn saved(remote: &Desktop, name: &str, program: &str) -> std::path::PathBuf {
    std::fs::create_dir_all(remote.local("source")).unwrap();
    let path = remote.local("source").join(name);
    std::fs::write(&path, program).unwrap();
    path
}

fn python(remote: &Desktop, code: &str) {
    let account = "import asyncio, os, rdp_automation as rdp\nhost = os.environ['RDP_HOST'] + ':' + os.environ['RDP_PORT']\n\
                   user, password, erp_password = os.environ['RDP_USERNAME'], os.environ['RDP_PASSWORD'], 'secret'\n";
    let (opening, closing) = match ["connect(", "rdp_session", "fleet."].iter().any(|own| code.contains(own)) {
        true => ("", ""),
        false => ("session = rdp.connect(host, username=user, password=password)\n", "session.close()\n"),
    };
    let mut python = Installed::from_packages().python();
    python.args(["-m", "pytest", "-p", "no:cacheprovider"].iter().filter(|_| code.contains("def test_")));
    run_on(remote, python.arg(saved(remote, "snippet.py", &format!("{account}{opening}{code}{closing}"))));
}

/// The files and programs that the pages mention.
async fn furnished() -> Remote {
    let remote = shown(form()).await;
    let session = remote.connect().await;
    session.screenshot().region(Rect::new(470, 155, 90, 24)).path(remote.local("details.png")).await.unwrap();
    remote.preinstall("");
    session.agent().start().launch(false).await.unwrap();
    session.close().await;
    remote.run("printf '#!/bin/sh\ncp \"$1\" result.json\n' >import-invoices; chmod +x import-invoices");
    std::fs::write(remote.local("invoices.csv"), "42").unwrap();
    ["invoices", "exports"].iter().for_each(|folder| std::fs::create_dir(remote.local(folder)).unwrap());
    remote
}

async fn rust_snippets(
    host: &str,
    user: &str,
    password: &str,
    remote: &Remote,
) -> Result<(), Box<dyn std::error::Error>> {
    use std::time::Duration;
    let options = ConnectOptions::new(host).credentials(user, password);
    let options = options.known_hosts(remote.local("known_hosts"));
    let session = Session::connect(options).await?;
    remote.run("(sleep 1; python3 /opt/lab/channel.py MYAPP mirror 5) >/dev/null 2>&1 &");
    let mut listener = session.listen("MYAPP")?;
    let mut channel = listener.accept(Deadline::after(Duration::from_secs(30))).await?;
    channel.write_all(b"hello").await?;
    assert_eq!(tokio::io::AsyncReadExt::read_u8(&mut channel).await?, b'h');
    Ok(())
}

tests! {
    async fn packaged_python() {
        let remote = furnished().await;
        blocks("python").iter().filter(|(page, _)| page != "ui.md" && !FOR_FIREFOX.contains(&page.as_str())).for_each(|(_, code)| python(&remote, code));
        assert_eq!(std::fs::read(remote.local("result.json")).unwrap(), b"42");
        assert!(remote.events("clicked").iter().any(|click| click["label"] == "Post"));
    }

    async fn packaged_python_with_forms() {
        let (workplace, session) = rdp_tests::Workplace::for_jobs(rdp_tests::Program::Firefox, false).await;
        session.close().await;
        blocks("python").iter().filter(|(page, _)| FOR_FIREFOX.contains(&page.as_str())).for_each(|(_, code)| python(&workplace, code));
        workplace.expect_facts(&[("company", "Müller & Söhne"), ("country", "Österreich"), ("urgent", "on")]);
    }

    async fn packaged_python_with_controls() {
        let stage = rdp_tests::Stage::in_lab(Platform::Linux).await;
        stage.launch("office", &[]).await;
        stage.session.close().await;
        blocks("python").iter().filter(|(page, _)| page == "ui.md").for_each(|(_, code)| python(stage.lab(), code));
        assert_eq!(stage.lab().run("grep -c 'clicked Post' office.log"), "2\n");
    }

    async fn packaged_c_node_and_go() {
        let remote = furnished().await;
        let installed = Installed::from_packages();
        for (_, code) in blocks("c") {
            let main = format!(
                "#include \"check.h\"\nint main(void) {{\nrdp_session session = connect_to_lab(0, NULL);\n{code}\
                 CHECK(!error);\nreturn rdp_session_close(session, NULL);\n}}\n"
            );
            run_on(&remote, &mut Command::new(installed.c(&saved(&remote, "snippet.c", &main), false)));
        }
        for (_, code) in blocks("ts") {
            let account = "const { RDP_HOST, RDP_PORT, RDP_USERNAME: username, RDP_PASSWORD: password } = process.env;\n\
                           const host = `${RDP_HOST}:${RDP_PORT}`;\n";
            let opening = "import { connect } from 'rdp-automation';\nawait using session = await connect(host, { username, password });\n";
            let script = format!("{account}{}{code}", if code.contains("connect(") { "" } else { opening });
            run_on(&remote, &mut installed.node(&saved(&remote, "snippet.ts", &script)));
        }
        for (_, code) in blocks("go") {
            let connect = "session, err := rdp.Connect(ctx, rdp.Options{Host: host, Username: user, Password: password})\n\
                           if err != nil { return err }\ndefer session.Close()\n";
            let imports = ["errors", "fmt", "image/png", "time"].iter().filter(|path| code.contains(&format!("{}.", path.rsplit('/').next().unwrap())));
            let main = format!(
                "package main\nimport (\"context\"; \"os\"; \"rdp-automation/rdp\"{})\n\
                 func snippet(ctx context.Context, host, user, password string) error {{\n{}{code}return nil\n}}\n\
                 func main() {{ if err := snippet(context.Background(), os.Getenv(\"RDP_HOST\")+\":\"+os.Getenv(\"RDP_PORT\"), \
                 os.Getenv(\"RDP_USERNAME\"), os.Getenv(\"RDP_PASSWORD\")); err != nil {{ panic(err) }} }}\n",
                imports.map(|path| format!("; {path:?}")).collect::<String>(),
                if code.contains("Connect(") { "" } else { connect },
            );
            run_on(&remote, &mut installed.go(&saved(&remote, "snippet.go", &main), &[]));
        }
        assert!(remote.local("half.png").exists() && remote.local("screen.png").exists());
    }

    // Compiling each against the crate would take minutes, so their lines stand above and are compared.
    async fn rust() {
        for (page, code) in blocks("rust") {
            assert!(code.lines().all(|line| include_str!("snippets.rs").contains(line.trim())), "{page}: {code}");
        }
        let remote = Remote::new(Platform::Linux);
        rust_snippets(&format!("127.0.0.1:{}", remote.port), &remote.username, &remote.password, &remote).await.unwrap();
    }
}
