//! Programs in other scripts, operated by their labels' text alone.

use super::*;

/// The texts of Calc's menu and dialog that insert a sheet.
struct Labels {
    menu: &'static str,
    item: &'static str,
    after: &'static str,
    name: &'static str,
    ok: &'static str,
}

async fn insert_a_sheet(locale: &str, labels: Labels, name: &str) {
    let (workplace, session) = Workplace::translated_calc(locale).await;
    session.locate(labels.menu).exact().click().await.unwrap();
    session.locate(labels.item).exact().click().await.unwrap();
    session.locate(labels.after).exact().click().await.unwrap();
    session.locate(labels.name).exact().click().offset((200, 0)).await.unwrap();
    session.keyboard().press("ctrl+a").await.unwrap();
    session.keyboard().type_text(name).await.unwrap();
    session.locate(labels.ok).exact().click().await.unwrap();
    session.locate(labels.after).wait_until_gone().await.unwrap();
    session.keyboard().press("ctrl+s").await.unwrap();
    workplace.expect_facts(&[("sheets", &format!("First,{name}"))]);
}

tests! {
    async fn russian() {
        let labels = Labels { menu: "Лист", item: "Вставить лист...", after: "После текущего листа", name: "Имя:", ok: "ОК" };
        insert_a_sheet("ru_RU", labels, "Счета").await;
    }

    async fn greek() {
        let labels = Labels { menu: "Φύλλο", item: "Εισαγωγή φύλλου...", after: "Ύστερα από το ενεργό φύλλο", name: "Όνομα:", ok: "Εντάξει" };
        insert_a_sheet("el_GR", labels, "Τιμολόγια").await;
    }

    async fn the_names_of_icons_on_a_wallpaper() {
        let (_workplace, session) = Workplace::log_on(Program::Calc, |options| options).await;
        session.locate("File System").exact().find().timeout(seconds(60.0)).await.unwrap();
        session.wait_until_stable().await.unwrap();
        // Between the two panels there is only the wallpaper, and the icons on its left. The last is xrdp's.
        assert_eq!(session.read_text().region(rdp_automation::Rect::new(0, 40, 1280, 680)).await.unwrap(), "Home\nFile System\nthinclient_dri\nves");
    }
}
