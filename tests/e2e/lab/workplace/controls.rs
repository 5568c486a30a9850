//! One table of actions in each program, with default settings, judged by what the program saves.

use rdp_automation::ui::{ElementLocator, UiAction};
use rdp_automation::{Delivery, Result};

use super::*;

struct Round<'a> {
    workplace: &'a Workplace,
    session: &'a Session,
    number: usize,
}

#[track_caller]
fn verified(outcome: Result<UiAction>) {
    let action = outcome.unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(action.delivery, Delivery::Verified, "{action:?}");
}

#[track_caller]
fn done(outcome: Result<UiAction>) {
    outcome.unwrap_or_else(|error| panic!("{error}"));
}

impl Round<'_> {
    fn element(&self, selector: &str) -> ElementLocator {
        self.session.element(selector)
    }

    /// Each round asks for something other than the one before it.
    fn one_of<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.number % choices.len()]
    }

    fn text(&self) -> String {
        format!("Müller & Söhne {}", self.number)
    }

    fn password(&self) -> String {
        format!("s3cret-{}", self.number)
    }

    async fn menu(&self, entries: &[&str]) {
        for entry in entries {
            done(self.element(&format!("role=menu_item {entry}")).click().await);
        }
    }

    /// Presses a dialog's button, and waits until that dialog has gone.
    async fn finish(&self, dialog: &str, button: &str) {
        done(self.element(&format!("role=button {button}")).window(dialog).click().await);
        self.session.window(dialog).wait_until_gone().await.unwrap();
    }

    async fn set(&self, check_box: ElementLocator, is_on: bool) {
        verified(if is_on { check_box.check().await } else { check_box.uncheck().await });
    }

    /// What LibreOffice keeps of the password.
    fn digest(&self) -> String {
        let command = format!("printf {} | iconv -t UTF-16LE | sha1sum | cut -c -40", self.password());
        self.workplace.run(&command).trim().to_owned()
    }

    async fn in_calc(&self, sheets: &mut Vec<String>) {
        let sheet = format!("Größe {}", self.number);
        let is_after = self.one_of(&[true, false]);
        verified(self.element("role=tab Sheet1").select().await);
        self.menu(&["Sheet", "Insert Sheet..."]).await;
        verified(self.element(if is_after { "After current sheet" } else { "Before current sheet" }).check().await);
        verified(self.element("Name").fill(&sheet).await);
        self.finish("Insert Sheet", "OK").await;
        let first = sheets.iter().position(|name| name == "Sheet1").unwrap();
        sheets.insert(first + usize::from(is_after), sheet.clone());

        let address = format!("{}{}", self.one_of(&["B", "C", "D"]), 3 + self.number);
        verified(self.element(&address).fill(self.text()).await);
        verified(self.element(&address).select().await);
        let (alignment, saved_alignment) = self.one_of(&[("Right", "end"), ("Center", "center")]);
        self.menu(&["Format", "Cells..."]).await;
        // LibreOffice makes its rows of tabs anew, so the tab cannot be read back.
        done(self.element("role=tab Alignment").select().await);
        verified(self.element("Wrap text automatically").check().await);
        done(self.element("Horizontal").select_item(alignment).await);
        self.finish("Format Cells", "OK").await;

        self.menu(&["Tools", "Protect Sheet..."]).await;
        done(self.element("Password").fill(self.password()).await);
        done(self.element("Confirm").fill(self.password()).await);
        self.finish("Protect Sheet", "OK").await;
        self.menu(&["File", "Save"]).await;
        self.workplace.expect_facts(&[
            ("sheets", &sheets.join(",")),
            (&format!("{sheet} {address}"), &self.text()),
            (&format!("{sheet} wrap"), "wrap"),
            (&format!("{sheet} align"), saved_alignment),
            (&format!("{sheet} key"), &self.digest()),
        ]);
    }

    async fn in_writer(&self) {
        let amount = format!("{},50 €", self.number);
        verified(self.element("role=document >> role=edit").index(0).fill(self.text()).await);
        verified(self.element("~Positions* >> cell=1,1").fill(&amount).await);
        self.menu(&["File", "Properties..."]).await;
        verified(self.element("role=tab Description").select().await);
        verified(self.element("Title").fill(self.text()).await);
        self.finish("~Properties of*", "OK").await;

        let (mode, saved_mode) = self.one_of(&[("Fixed", "0"), ("Fixed, proportional", "1")]);
        let (proxy, saved_proxy) = self.one_of(&[("None", "0"), ("Manual", "2")]);
        let has_border = self.one_of(&[false, true]);
        let pages = self.element("role=table Options");
        self.menu(&["Tools", "Options..."]).await;
        verified(self.element("role=cell LibreOffice").expand().await);
        verified(pages.select_item("User Data").await);
        verified(self.element("Company").fill(self.text()).await);
        verified(self.element("role=cell LibreOffice Writer").expand().await);
        verified(pages.select_item("Table").await);
        verified(self.element(mode).check().await);
        self.set(self.element("Border"), has_border).await;
        verified(self.element("role=cell Internet").expand().await);
        verified(pages.select_item("Proxy").await);
        done(self.element("Proxy server").select_item(proxy).await);
        self.finish("~Options*", "OK").await;

        self.menu(&["Edit", "Track Changes", "Protect..."]).await;
        done(self.element("Password").fill(self.password()).await);
        done(self.element("Confirm").fill(self.password()).await);
        self.finish("Enter Password", "OK").await;
        self.menu(&["File", "Save"]).await;
        self.workplace.expect_facts(&[
            ("paragraphs", &format!("{}||||{amount}|", self.text())),
            ("title", &self.text()),
            ("key", &self.digest()),
            ("UserProfile/Data/o", &self.text()),
            ("Office.Writer/Table/Change/Effect", saved_mode),
            ("Office.Writer/Insert/Table/Border", &has_border.to_string()),
            ("Inet/Settings/ooInetProxyType", saved_proxy),
        ]);
        self.menu(&["Edit", "Track Changes", "Protect..."]).await;
        done(self.element("Password").fill(self.password()).await);
        self.finish("Enter Password", "OK").await;
    }

    async fn in_a_browser(&self) {
        let amount = self.number.to_string();
        let is_urgent = self.one_of(&[true, false]);
        let shipping = self.one_of(&["Air", "Ground"]);
        let country = self.one_of(&["Österreich", "Spain", "France"]);
        let tab = self.one_of(&["Payment", "Address"]);
        let account = self.one_of(&["Cash", "Bank"]);
        let priority = self.one_of(&["High", "Low"]);
        verified(self.element("Customer").fill(self.text()).await);
        done(self.element("PIN").fill(self.password()).await);
        self.set(self.element("Urgent"), is_urgent).await;
        verified(self.element(shipping).check().await);
        verified(self.element("Country").select_item(country).await);
        verified(self.element("Positions >> cell=1,Amount").fill(&amount).await);
        verified(self.element("Pages").select_item(tab).await);
        verified(self.element("Assets").expand().await);
        verified(self.element("Accounts").select_item(account).await);
        verified(self.element("Assets").collapse().await);
        done(self.element("Priority").click().await);
        self.menu(&[priority]).await;
        done(self.element("Post").click().await);
        done(self.element("Confirmation >> Confirm").click().await);
        self.element(&format!("Booked as number {}", self.number + 1)).find().await.unwrap();

        let table = self.element("Positions").table().await.unwrap();
        assert_eq!(
            (table.headers, table.rows),
            (row(&["Article", "Amount"]), vec![row(&["Bolts", ""]), row(&["Nuts", &amount])])
        );
        self.workplace.expect_facts(&[
            ("customer", &self.text()),
            ("pin", &self.password()),
            ("urgent", &is_urgent.to_string()),
            ("shipping", shipping),
            ("country", country),
            ("nuts", &amount),
            ("tab", tab),
            ("account", account),
            ("priority", priority),
            ("strays", "0"),
        ]);
    }

    async fn in_sqlitebrowser(&self, cells: &mut Vec<serde_json::Value>) {
        // Both the row and the index are out of view at first.
        let row = 40 + self.number;
        verified(self.element("role=tab Browse Data").select().await);
        verified(self.element(&format!("cell={row},second")).fill(self.text()).await);
        cells.push(json!([row + 1, "", self.text(), ""]));
        verified(self.element("role=tab Database Structure").select().await);
        verified(self.element(&format!("role=cell index{}", 39 - self.number)).select().await);
        self.menu(&["Edit", "Delete Index"]).await;
        done(self.element("role=dialog >> Yes").click().await);
        done(self.element("role=button Write Changes").click().await);

        let (kind, saved_kind) = self.one_of(&[("HTTP", "http"), ("SOCKS5", "socks5")]);
        let asks = self.one_of(&[false, true]);
        let host = format!("proxy{}.test", self.number);
        self.menu(&["Edit", "Preferences..."]).await;
        verified(self.element("role=tab General").select().await);
        self.set(self.element("role=check_box").right_of("Prompt to save SQL tabs in new project file"), asks).await;
        verified(self.element("role=tab Remote").window("Preferences").select().await);
        done(self.element("Configure").click().await);
        verified(self.element("Proxy Type").select_item(kind).await);
        verified(self.element("Host Name").fill(&host).await);
        verified(self.element("Authentication Required").check().await);
        done(self.element("Password").fill(self.password()).await);
        self.finish("Proxy Configuration", "OK").await;
        self.finish("Preferences", "Save").await;
        let indices = (0..39 - self.number).map(|index| format!("index{index:02}")).collect::<Vec<_>>();
        self.workplace.expect_facts(&[
            ("cells", &json!(cells).to_string()),
            ("indices", &indices.join(",")),
            ("%General/promptsqltabsinnewproject", &asks.to_string()),
            ("proxy/type", saved_kind),
            ("proxy/host", &host),
            ("proxy/password", &self.password()),
        ]);
    }

    async fn in_jedit(&self) {
        const OPTIONS: &str = "~*Options*";
        let element = |selector: &str| self.element(selector).window(OPTIONS);
        let pages = element("role=tree");
        let count = (50 + self.number).to_string();
        let glob = format!("*.r{}", self.number);
        // jEdit saves nothing for a setting that has its default.
        let (sorts, saved_sorting) = self.one_of(&[(true, "true"), (false, "nothing")]);
        let (reloading, reloads) =
            self.one_of(&[("prompt", "false"), ("automatically reload and notify user", "nothing")]);
        let (highlighting, saved_highlighting) =
            self.one_of(&[("~No syntax*", "nohighlight"), ("~Keep Full*", "full")]);
        self.menu(&["Utilities", "Global Options..."]).await;
        verified(element("role=tab Plugin Options").select().await);
        verified(element("role=tab Global Options").select().await);
        verified(element("role=tree_item General").index(0).select().await);
        verified(element("Recent files to remember").fill(&count).await);
        self.set(element("Sort recent file list"), sorts).await;
        verified(element("If open files are changed on disk").select_item(reloading).await);
        verified(pages.select_item("Large files").await);
        verified(element(highlighting).check().await);
        verified(element("role=tree_item File System Browser").expand().await);
        verified(pages.select_item("Colors").await);
        verified(element("cell=1,File name glob").fill(&glob).await);
        verified(pages.select_item("Proxy Servers").await);
        verified(element("Use HTTP proxy server").check().await);
        done(element("Password").fill(self.password()).await);
        self.finish(OPTIONS, "OK").await;
        self.workplace.expect_facts(&[
            ("recentFiles", &count),
            ("sortRecent", saved_sorting),
            ("autoReload", reloads),
            ("largefilemode", saved_highlighting),
            ("vfs.browser.colors.1.glob", &glob),
            ("firewall.password", &self.password()),
        ]);
    }
}

async fn operate(program: Program, rounds: usize) {
    let (workplace, session) = Workplace::with_controls(program).await;
    let mut sheets = vec!["Sheet1".to_owned()];
    let mut cells = Vec::new();
    for number in 0..rounds {
        let round = Round { workplace: &workplace, session: &session, number };
        match program {
            Program::Calc => round.in_calc(&mut sheets).await,
            Program::Writer => round.in_writer().await,
            Program::Sqlitebrowser => round.in_sqlitebrowser(&mut cells).await,
            Program::Jedit => round.in_jedit().await,
            _ => round.in_a_browser().await,
        }
        println!("{program:?} has passed round {}", number + 1);
    }
}

mod one_round {
    use super::*;

    tests! {
        async fn calc() { operate(Program::Calc, 1).await; }
        async fn writer() { operate(Program::Writer, 1).await; }
        async fn firefox() { operate(Program::Firefox, 1).await; }
        async fn chromium() { operate(Program::Chromium, 1).await; }
        async fn sqlitebrowser() { operate(Program::Sqlitebrowser, 1).await; }
        async fn jedit() { operate(Program::Jedit, 1).await; }
    }
}

/// The six desktops make the machine busy for each other.
#[test]
fn twenty_rounds_in_all_programs_at_once() {
    use Program::*;
    std::thread::scope(|scope| {
        for program in [Calc, Writer, Firefox, Chromium, Sqlitebrowser, Jedit] {
            let work = move || tokio::runtime::Runtime::new().unwrap().block_on(operate(program, 20));
            std::thread::Builder::new().name(format!("{program:?}")).spawn_scoped(scope, work).unwrap();
        }
    });
}

tests! {
    async fn a_java_program_that_reading_could_crash_is_refused_with_the_remedy() {
        let (workplace, session) = Workplace::with_controls(Program::JeditWithAllModules).await;
        let menu = session.element("role=menu_item Utilities");
        let clicked = menu.clone().window("~*jEdit*").click().timeout(seconds(0.0)).await;
        assert_refused(clicked, ErrorCode::AccessibilityUnavailable, "--limit-modules");
        let anywhere = menu.find().timeout(seconds(0.0)).await.unwrap_err();
        assert!(anywhere.to_string().contains("--limit-modules"), "{anywhere}");
        session.target("Utilities").click().await.unwrap();
        session.locate("Global Options").find().await.unwrap();
        workplace.run("pgrep -u $UID -x java");
    }

    async fn a_table_is_scrolled_on_after_a_turn_of_the_wheel_was_lost() {
        let (workplace, session) = Workplace::with_controls(Program::Sqlitebrowser).await;
        verified(session.element("role=tab Browse Data").select().await);
        session.mouse().move_to(1, 400).await.unwrap();
        workplace.run("xmodmap -e 'pointer = 1 2 3 0 0' 2>&1");
        let filling = begin(session.element("cell=60,second").fill("far down"));
        workplace.eventually("the first turn", || !workplace.run("xdotool getmouselocation").starts_with("x:1 "));
        workplace.run("sleep 0.5; xmodmap -e 'pointer = default'");
        verified(filling.await.unwrap());
        done(session.element("role=button Write Changes").click().await);
        workplace.expect_facts(&[("cells", &json!([[61, "", "far down", ""]]).to_string())]);
    }

    async fn a_closed_list_in_qt_is_opened_and_nothing_else_is_clicked() {
        let (workplace, session) = Workplace::with_controls(Program::Sqlitebrowser).await;
        // A change that is waiting, which a stray click on Write Changes would commit.
        verified(session.element("role=tab Browse Data").select().await);
        verified(session.element("cell=0,first").fill("draft").await);
        let mode = session.element("role=combo_box Mode");
        assert_refused(mode.select_item("Picture").timeout(seconds(0.0)).await, ErrorCode::ElementNotFound, "RTL Text");
        for item in ["XML", "Image"] {
            verified(mode.select_item(item).await);
            assert_eq!(mode.text().await.unwrap(), item);
        }
        workplace.expect_facts(&[("cells", "[]")]);
    }
}
