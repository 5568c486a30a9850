//! How well real programs are read, judged by their own account of what they show.

use std::time::Duration;

use rdp_automation::{Graphics, Rect, Session};
use rdp_tests::{Desktop, Layout, Server, Setup};

/// Checks the share of texts that an exact search finds in their own widgets, and that every cell's digits are right.
async fn check(name: &str, session: &Session, layout: &Layout) {
    let mut missed = Vec::new();
    for (text, place) in &layout.texts {
        if !session.locate(text).exact().all().await.unwrap().iter().any(|found| place.contains(found.center())) {
            missed.push((text, session.read_text().region(*place).await.unwrap()));
        }
    }
    let share = 100.0 - 100.0 * missed.len() as f64 / layout.texts.len() as f64;
    println!("{name}: {share:.1}% of {} found; missed {missed:?}", layout.texts.len());
    assert!(layout.texts.len() > 130 && share >= 98.0, "{name}: {missed:?}");

    let digits = |text: &str| text.matches(|c: char| c.is_ascii_digit() || c == '-').collect::<String>();
    let table = session.read_table(layout.grid).await.unwrap();
    let read = table.iter().map(|row| row.iter().map(|cell| digits(&cell.text)).collect::<Vec<_>>());
    let shown = layout.rows.iter().map(|row| row.iter().map(|text| digits(text)).collect::<Vec<_>>());
    assert_eq!(read.collect::<Vec<_>>(), shown.collect::<Vec<_>>(), "{name}");
}

tests! {
    async fn the_ledger_in_several_fonts_and_scales() {
        for (font, scale) in [("DejaVu Sans 9", 100), ("Liberation Sans 9", 100), ("Liberation Serif 11", 100), ("Liberation Sans 9", 125), ("DejaVu Sans 9", 150), ("Liberation Sans 9", 200)] {
            let (_desktop, session, layout) = Desktop::ledger(Server::Xrdp, font, scale, Graphics::Exact).await;
            check(&format!("{font} at {scale}%"), &session, &layout).await;
        }
    }

    async fn the_ledger_through_a_lossy_codec() {
        let (desktop, session, layout) = Desktop::ledger(Server::Xrdp, "Liberation Sans 9", 100, Graphics::Compact).await;
        assert!(desktop.differing_pixels(&session.frame().unwrap()) > 1000);
        check("The graphics pipeline", &session, &layout).await;

        let icon = desktop.local("icon.png");
        let Rect { x, y, width, height } = layout.icon;
        image::imageops::crop_imm(&desktop.screen(), x, y, width, height).to_image().save(&icon).unwrap();
        let refusal = session.locate_image(&icon).find().timeout(Duration::ZERO).await.unwrap_err();
        assert!(refusal.details()["nearest"][0]["difference"].as_u64().is_some_and(|difference| difference <= 60), "{refusal}");
        let doubtful = session.locate_image(&icon).tolerance(60).index(0).click().min_confidence(1.0).timeout(Duration::ZERO).await.unwrap_err();
        assert!(doubtful.message().contains("a confidence of only") && desktop.events("clicked").is_empty(), "{doubtful}");
        assert_eq!(session.locate_image(&icon).tolerance(60).all().await.unwrap().len(), 3);
    }

    async fn an_amount_stays_whole_under_a_selection() {
        let (desktop, session, _) = Desktop::ledger(Server::Xrdp, "DejaVu Sans 9", 100, Graphics::Exact).await;
        for (start, end) in [(0, 8), (3, 5), (0, 1), (7, 8), (2, 6), (5, 6)] {
            let before = session.frame().unwrap().seq();
            desktop.order(serde_json::json!(["select", "2 250,00", start, end]));
            session.wait_for_change().since(before).await.unwrap();
            session.wait_until_stable().await.unwrap();
            let read = session.locate("*").glob().right_of("Subtotal").find().await.unwrap().text;
            assert_eq!(read.replace(' ', ""), "2250,00", "with {start}..{end} selected");
        }
    }

    async fn a_text_editor_with_its_menus_and_caret() {
        let desktop = Desktop::start_with(Server::Xrdp, Setup { program: "mousepad --disable-server letter.txt", ..Setup::default() });
        let letter = "Dear customer,\nyour order 20417 was shipped on 2026-03-09.\nAmount due: -1,204.50 EUR";
        desktop.pipe("cat > letter.txt", letter.as_bytes());
        let session = desktop.connect().await;
        let first = session.locate("Dear customer").click().timeout(Duration::from_secs(60)).await.unwrap().target;
        session.keyboard().press("ctrl+end").await.unwrap();
        session.wait_until_stable().await.unwrap();
        let page = Rect::new(first.x - 2, first.y - 2, 500, 100);
        assert_eq!(session.read_text().region(page).await.unwrap(), letter);

        session.locate("Search").exact().click().await.unwrap();
        session.locate("Find and Replace").find().await.unwrap();
        session.keyboard().press("escape").await.unwrap();
        session.locate("Find and Replace").wait_until_gone().await.unwrap();
    }
}
