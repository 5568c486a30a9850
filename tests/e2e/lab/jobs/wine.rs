//! Jobs in Wine's own programs, which have Win32 controls.

use rdp_automation::agent::Platform;
use rdp_tests::Stage;

use super::*;

pub(super) async fn work(setting: Setting) {
    let stage = Stage::in_lab(Platform::Windows).await;
    let session = &stage.session;
    session.set_default_timeout(std::time::Duration::from_secs(20)).await.unwrap();
    if !setting.has_agent {
        session.agent().stop().await.unwrap();
    }
    setting.machine.begin(stage.lab());
    for number in 0..setting.rounds {
        let round = Round { session, desktop: stage.lab(), number };
        let version = round.one_of(&["Windows 7", "Windows 10"]);
        let (captures, saved) = round.one_of(&[(true, "Y"), (false, "N")]);
        round.job("configure Wine", configure(&round, version, captures)).await;
        await_value(&round, r"HKCU\Software\Wine\X11 Driver", &format!("GrabFullscreen    REG_SZ    {saved}"));
        await_value(&round, r"HKLM\Software\Microsoft\Windows NT\CurrentVersion", version);

        let period = format!("Period {}", number + 1);
        round.desktop.run(&format!(r"/opt/lab/wine.sh reg add 'HKCU\Ledger\Journal' /f /v Closed /d '{period}'"));
        round.job("read the registry", read_registry(&round, &period)).await;
        round.job("change the registry", change_registry(&round)).await;
        await_value(&round, r"HKCU\Ledger\Journal", &format!("Closed    REG_SZ    Year {}", 2027 + number));
    }
}

fn launch(round: &Round<'_>, program: &str) {
    round.desktop.run(&format!("setsid /opt/lab/wine.sh {program} >/dev/null 2>&1 </dev/null &"));
}

fn await_value(round: &Round<'_>, key: &str, line: &str) {
    round
        .desktop
        .eventually(line, || round.desktop.run(&format!("/opt/lab/wine.sh reg query '{key}' || true")).contains(line));
}

async fn configure(round: &Round<'_>, version: &str, captures: bool) -> Result<()> {
    launch(round, "winecfg");
    let dialog = round.dialog("Wine configuration");
    dialog.target("Windows Version").select_item(version).await?;
    dialog.target("Graphics").select().await?;
    set(dialog.target("Automatically capture the mouse in full-screen windows"), captures).await?;
    dialog.finish("OK").await
}

async fn read_registry(round: &Round<'_>, period: &str) -> Result<()> {
    launch(round, "regedit");
    for key in ["HKEY_CURRENT_USER", "Ledger"] {
        round.target(key).expand().await?;
    }
    round.target("Journal").select().await?;
    round.target("Closed").expect().await?;
    let table = round.target("Data").table().await?;
    assert_eq!(table.headers, ["Name", "Type", "Data"]);
    assert_eq!((table.rows.len(), table.complete), (2, true), "{table:?}");
    assert_eq!(table.rows[1], ["Closed", "REG_SZ", period]);
    Ok(())
}

async fn change_registry(round: &Round<'_>) -> Result<()> {
    round.target("Closed").click().count(2_u32).await?;
    let dialog = round.dialog("Edit String");
    dialog.target("Value data").fill(format!("Year {}", 2027 + round.number)).await?;
    dialog.finish("OK").await?;
    round.menu(&["Registry", "Exit"]).await?;
    round.target("Journal").wait_until_gone().await
}
