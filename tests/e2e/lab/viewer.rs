//! The viewer: its stream and its guards through a bare WebSocket, and its page in Chromium.

use futures_util::{SinkExt as _, StreamExt as _};
use rdp_automation::viewer::ViewerStatus;
use rdp_automation::{ErrorCode, Rect};
use rdp_tests::{Ctl, Desktop, Program, Server, Workplace, succeed};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::TcpStream;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;

use crate::outcomes::{assert_refused, begin, seconds};

struct Page(WebSocketStream<TcpStream>);

impl Page {
    async fn open(viewer: &ViewerStatus) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", viewer.port)).await.unwrap();
        Self(tokio_tungstenite::client_async(&viewer.stream_url, stream).await.unwrap().0)
    }

    async fn send(&mut self, message: Value) {
        self.0.send(Message::text(message.to_string())).await.unwrap();
    }

    async fn next(&mut self) -> Message {
        tokio::time::timeout(seconds(20.0), self.0.next()).await.unwrap().unwrap().unwrap()
    }

    async fn until_told(&mut self, words: &str) {
        while !self.next().await.to_text().is_ok_and(|text| text.contains(words)) {}
    }

    /// Draws the next update onto the picture, and gives its regions.
    async fn draw(&mut self, picture: &mut image::RgbaImage) -> Vec<Rect> {
        let update = loop {
            if let Message::Binary(update) = self.next().await {
                break update;
            }
        };
        let mut rest = &update[8..];
        let mut regions = Vec::new();
        while let Some(header) = rest.split_off(..20) {
            let [x, y, width, height, length] =
                std::array::from_fn(|index| u32::from_le_bytes(header.as_chunks().0[index]));
            let region = image::load_from_memory(rest.split_off(..length as usize).unwrap()).unwrap().into_rgba8();
            image::imageops::replace(picture, &region, x.into(), y.into());
            regions.push(Rect::new(x, y, width, height));
        }
        regions
    }
}

async fn status_of(viewer: &ViewerStatus, path: &str, headers: &str) -> String {
    let mut stream = TcpStream::connect(("127.0.0.1", viewer.port)).await.unwrap();
    let mut reply = [0; 12];
    stream.write_all(format!("GET {path} HTTP/1.1\r\n{headers}\r\n\r\n").as_bytes()).await.unwrap();
    stream.read_exact(&mut reply).await.unwrap();
    String::from_utf8_lossy(&reply[9..]).into_owned()
}

tests! {
    async fn only_its_own_page_with_the_token_gets_in() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect().await;
        assert_refused(session.viewer().start().bind("0.0.0.0").await, ErrorCode::InvalidRequest, "loopback");
        let viewer = session.viewer().start().view_only(true).await.unwrap();
        let own = format!("127.0.0.1:{}", viewer.port);
        let path = format!("/{}", viewer.url.splitn(4, '/').last().unwrap());
        let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
        for (path, headers, status) in [
            (&*path, format!("Host: {own}"), "200"),
            (&path, "Host: localhost:9".to_owned(), "200"),
            (&format!("{path}stream"), format!("Host: {own}\r\nOrigin: http://{own}\r\n{upgrade}"), "101"),
            ("/", format!("Host: {own}"), "403"),
            ("//stream", format!("Host: {own}\r\n{upgrade}"), "403"),
            (&format!("/{}/", "0".repeat(32)), format!("Host: {own}"), "403"),
            (&path, format!("Host: rebound.test:{}", viewer.port), "403"),
            (&format!("{path}stream"), format!("Host: {own}\r\nOrigin: http://other.test\r\n{upgrade}"), "403"),
            (&format!("{path}stream"), format!("Host: {own}\r\nOrigin: http://127.0.0.1:9\r\n{upgrade}"), "403"),
        ] {
            assert_eq!(status_of(&viewer, path, &headers).await, status, "{path} {headers}");
        }
        let mut page = Page::open(&viewer).await;
        for (order, refusal) in [(json!({ "type": "take" }), "viewing only"), (json!({ "type": "press", "keys": "a" }), "does not have control"), (json!({ "type": "x" }), "not a message")] {
            page.send(order).await;
            page.until_told(refusal).await;
        }
        session.viewer().stop().await.unwrap();
        assert!(TcpStream::connect(("127.0.0.1", viewer.port)).await.is_err() && desktop.events("key_down").is_empty());
    }

    async fn only_changes_are_sent_and_a_page_that_lags_gets_them_at_once() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect().await;
        session.wait_until_stable().await.unwrap();
        let mut page = Page::open(&session.viewer().start().await.unwrap()).await;
        let mut picture = image::RgbaImage::new(1024, 640);
        assert_eq!(page.draw(&mut picture).await, [Rect::new(0, 0, 1024, 640)]);
        for number in 0..20 {
            let seq = session.frame().unwrap().seq();
            desktop.order(json!(["say", format!("Update {number}")]));
            session.wait_for_change().since(seq).await.unwrap();
        }
        session.wait_until_stable().await.unwrap();
        page.send(json!({ "type": "drawn" })).await;
        assert!(page.draw(&mut picture).await.iter().map(|region| region.width * region.height).sum::<u32>() < 5000);
        assert!(picture == desktop.screen());
    }

    async fn automation_waits_for_a_person_and_a_page_that_goes_releases_everything() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect().await;
        let viewer = session.viewer().start().await.unwrap();
        let mut page = Page::open(&viewer).await;
        let mut other = Page::open(&viewer).await;
        page.send(json!({ "type": "take" })).await;
        page.until_told("yours").await;
        other.send(json!({ "type": "take" })).await;
        other.until_told("another page").await;
        assert_refused(session.keyboard().press("a").timeout(seconds(0.2)).await, ErrorCode::Timeout, "person at the viewer");
        assert_refused(session.clipboard().set("a").timeout(seconds(0.2)).await, ErrorCode::Timeout, "person at the viewer");
        let waiting = begin(session.mouse().click(900, 400));
        page.send(json!({ "type": "button", "x": 700, "y": 200, "button": "left", "down": true, "modifiers": ["shift"] })).await;
        desktop.expect("button-press", json!({ "x": 700, "modifiers": ["shift"] }));
        assert!(session.screenshot().await.is_ok() && !waiting.is_finished());
        drop(page);
        waiting.await.unwrap().unwrap();
        desktop.expect("button-release", json!({ "x": 900, "modifiers": [] }));
        assert!(desktop.held().is_empty() && !session.viewer().status().await.unwrap().unwrap().controlled);
    }

    async fn the_page_in_a_browser_by_reading() {
        let desktop = Desktop::start(Server::Xrdp);
        let ctl = Ctl::of(&desktop);
        ctl.data("connect --width 1024 --height 640");
        desktop.expect("ready", json!({}));
        let url = ctl.text("view");
        let mut browser = super::browser("viewer");
        succeed(ctl.prepare(&mut browser).arg(url.trim()).arg(&ctl.program));

        desktop.expect("customer", json!({ "text": "Nordwind Gmbh, pasted" }));
        desktop.expect("scroll", json!({ "direction": "down" }));
        desktop.expect("button-release", json!({ "button": 3 }));
        let presses = desktop.events("button-press").iter().map(|press| json!([press["button"], press["x"].as_i64().unwrap() / 10])).collect::<Vec<_>>();
        assert_eq!(json!(presses), json!([[1, 78], [3, 90]]), "the click from before taking control went nowhere");
        assert!(image::open(ctl.path("canvas.png")).unwrap().into_rgba8() == image::open(ctl.path("screenshot.png")).unwrap().into_rgba8());
        super::keep_picture(&ctl.path("page.png"));
    }

    async fn the_page_in_awkward_moments() {
        let desktop = Desktop::start(Server::Xrdp);
        let ctl = Ctl::of(&desktop);
        ctl.data("connect --width 1024 --height 640");
        desktop.expect("ready", json!({}));
        let url = ctl.text("view");
        succeed(ctl.prepare(&mut super::browser("awkward")).arg(url.trim()).arg(&ctl.program).arg(desktop.home.join("events.jsonl")));
        desktop.expect("customer", json!({ "text": "margin remote local 日本" }));
        assert_eq!(desktop.events("clicked").len(), 1, "the picker has sent nothing");
        super::keep_picture(&ctl.path("small.png"));
    }

    async fn control_comes_back_from_a_terminal_that_takes_no_paste() {
        let (_workplace, session) = Workplace::open(Program::Xterm).await;
        let mut page = Page::open(&session.viewer().start().await.unwrap()).await;
        page.send(json!({ "type": "take" })).await;
        page.until_told("yours").await;
        for character in "Müller ".repeat(20).chars() {
            page.send(json!({ "type": "type", "text": character })).await;
        }
        page.send(json!({ "type": "release" })).await;
        page.until_told("given back before").await;
        assert!(!session.viewer().status().await.unwrap().unwrap().controlled);
    }
}

/// The page in a browser on a second desktop, where X11 gives it real dead keys and Compose sequences.
mod real_keys {
    use super::*;

    async fn typed_in(browser: &str) {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect().await;
        session.locate("New invoice").click().await.unwrap();
        let url = session.viewer().start().await.unwrap().url;
        let (office, own) = Workplace::log_on(Program::Firefox, |options| options.default_timeout(seconds(60.0))).await;
        office.run(&format!("mkdir firefox; cp /opt/lab/workplace/firefox.js firefox/user.js; setsid {browser} {url} >programs.log 2>&1 </dev/null &"));
        own.locate("Watching").find().await.unwrap();
        own.locate("Take control").click().await.unwrap();
        own.locate("You have control").find().await.unwrap();
        office.run("setxkbmap de -option compose:menu; xdotool key --delay 300 C a f dead_acute e space dead_circumflex o Multi_key o e at");
        desktop.expect("customer", json!({ "text": "Café ôœ@" }));
        office.run("xdotool key shift+Escape");
        own.locate("Watching").find().await.unwrap();
        own.locate("Pick").exact().click().await.unwrap();
        own.locate("Post and close").click().await.unwrap();
        own.locate("session.target").find().await.unwrap();
        assert_eq!(desktop.events("clicked").len(), 1, "the picker has sent nothing");
        own.screenshot().path(office.local("real_keys.png")).await.unwrap();
        crate::lab::keep_picture(&office.local("real_keys.png"));
    }

    tests! {
        async fn firefox() {
            typed_in("firefox-esr --no-remote --profile firefox").await;
        }

        async fn chromium() {
            typed_in("chromium --no-sandbox --no-first-run --password-store=basic --kiosk").await;
        }
    }
}
