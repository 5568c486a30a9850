//! Each way of aiming, judged by what the ledger received.

use std::time::Duration;

use rdp_automation::{Button, ErrorCode, Graphics, Point, Rect, Session};
use rdp_tests::{Desktop, Layout, Server};
use serde_json::json;

async fn ledger(server: Server) -> (Desktop, Session, Layout) {
    Desktop::ledger(server, "DejaVu Sans 9", 100, Graphics::Exact).await
}

on_both_servers! {
    async fn patterns_and_anchors_reach_the_right_cell_and_button(server) {
        let (desktop, session, layout) = ledger(server).await;
        let invoice = |row: usize| layout.rows[row + 1][0].clone();
        assert_eq!(session.locate(r"inv-\d+").regex().all().await.unwrap().len(), 18);
        assert_eq!(session.locate("Job ?").glob().all().await.unwrap().len(), 2);
        assert_eq!(session.locate("*").glob().right_of("Total").find().await.unwrap().text, "1 250,00");
        assert!(session.locate("250,00").look_alike().all().await.unwrap().is_empty());
        assert!(session.locate("Muller GmbH").all().await.unwrap().is_empty());
        assert!(session.locate("Muller GmbH").look_alike().index(0).find().await.unwrap().look_alike);

        session.locate("*").glob().right_of(invoice(7)).below("Status").click().button(Button::Right).await.unwrap();
        desktop.expect("pressed", json!({ "button": 3, "row": 7, "column": "Status" }));
        session.locate("2026-*").glob().below("Date").index(11).click().count(2).await.unwrap();
        desktop.expect("activated", json!({ "row": 11 }));
        session.locate("Retry").near("Job 1").click().await.unwrap();
        desktop.expect("clicked", json!({ "label": "Retry", "job": "Job 1" }));

        let several = session.locate("Retry").near("Job").click().await.unwrap_err();
        assert_eq!((several.code(), &several.details()["anchor"]), (ErrorCode::AmbiguousTarget, &json!("Job")));
        let absent = session.locate("Retry").near("Job 3").click().timeout(Duration::ZERO).await.unwrap_err();
        assert_eq!((absent.code(), &absent.details()["anchor"]), (ErrorCode::TextNotFound, &json!("Job 3")));
        let elsewhere = session.locate("Retry").right_of("Job 1").max_distance(2).click().timeout(Duration::ZERO).await.unwrap_err();
        assert_eq!(elsewhere.details()["nearest"][0]["text"], "Retry");
        let unplaced = session.locate("Retry").near("Job 3").wait_until_gone().timeout(Duration::ZERO).await.unwrap_err();
        assert_eq!(unplaced.code(), ErrorCode::TextNotFound);
        let doubtful = session.locate("Retry").near("Job 2").click().min_confidence(1.5).await.unwrap_err();
        assert_eq!(doubtful.code(), ErrorCode::InvalidRequest);
        assert_eq!(desktop.events("clicked").len(), 1);
    }

    async fn a_grid_is_read_as_cells_that_can_be_clicked_and_as_text(server) {
        let (desktop, session, layout) = ledger(server).await;
        let table = session.read_table(layout.grid).await.unwrap();
        assert_eq!(table.iter().map(|row| row.iter().map(|cell| cell.text.clone()).collect()).collect::<Vec<Vec<_>>>(), layout.rows);
        let empty = &table[1][4];
        session.mouse().click(empty.center_x, empty.center_y).await.unwrap();
        desktop.expect("pressed", json!({ "row": 0, "column": "Debit" }));

        let as_text = |row: &Vec<String>| row.iter().filter(|text| !text.is_empty()).cloned().collect::<Vec<_>>().join("\t");
        session.wait_until_stable().await.unwrap();
        assert_eq!(session.read_text().region(layout.grid).await.unwrap(), layout.rows.iter().map(as_text).collect::<Vec<_>>().join("\n"));
    }

    async fn an_icon_is_found_as_strictly_as_text(server) {
        let (desktop, session, layout) = ledger(server).await;
        let path = desktop.local("bin.png");
        let data = session.screenshot().region(layout.icon).await.unwrap().data.unwrap();
        std::fs::write(&path, &data).unwrap();
        let bin = session.locate_image(&path);
        let several = bin.click().await.unwrap_err();
        assert_eq!((several.code(), several.details()["candidates"].as_array().unwrap().len()), (ErrorCode::AmbiguousTarget, 3));
        let first = session.locate_image_data(data).index(0).find().await.unwrap();
        assert_eq!((first.bounds(), first.confidence, first.difference), (layout.icon, 1.0, 0));

        let second = bin.clone().near("Job 2");
        let going = tokio::spawn(second.wait_until_gone().timeout(Duration::from_secs(60)).into_future());
        assert_eq!(second.wait_until_gone().timeout(Duration::from_millis(300)).await.unwrap_err().code(), ErrorCode::Timeout);
        assert!(!going.is_finished());
        desktop.order(json!(["hide_bin", "Job 2"]));
        going.await.unwrap().unwrap();
        assert_eq!(second.click().timeout(Duration::ZERO).await.unwrap_err().code(), ErrorCode::ImageNotFound);
        bin.near("Job 12").click().await.unwrap();
        desktop.expect("clicked", json!({ "label": "bin", "job": "Job 12" }));
        assert_eq!(desktop.events("clicked").len(), 1);

        assert_eq!(session.locate_image(desktop.local("none.png")).find().await.unwrap_err().code(), ErrorCode::FileError);
        assert_eq!(session.locate_image_data(b"GIF".as_slice()).find().await.unwrap_err().code(), ErrorCode::InvalidRequest);
    }

    async fn a_dialog_is_waited_for_and_waited_out(server) {
        let (desktop, session, _) = ledger(server).await;
        let question = session.locate("Book this entry?");
        question.wait_until_gone().timeout(Duration::ZERO).await.unwrap();
        let answering = tokio::spawn(session.locate("Yes").exact().click().timeout(Duration::from_secs(60)).into_future());
        desktop.order(json!(["dialog", "Book this entry?"]));
        answering.await.unwrap().unwrap();
        question.wait_until_gone().timeout(Duration::from_secs(60)).await.unwrap();
        assert_eq!(desktop.events("answered").len(), 1);

        desktop.order(json!(["dialog", "Book this entry?"]));
        question.find().timeout(Duration::from_secs(60)).await.unwrap();
        let stays = question.wait_until_gone().timeout(Duration::from_millis(200)).await.unwrap_err();
        assert_eq!((stays.code(), &stays.details()["candidates"][0]["text"]), (ErrorCode::Timeout, &json!("Book this entry?")));
    }

    async fn a_measured_point_is_clicked_only_where_it_means_one_thing(server) {
        let (desktop, session, layout) = ledger(server).await;
        let table = session.read_table(layout.grid).await.unwrap();
        let upper = table[6][2].center();
        let lower = table[7][2].center();
        let between = session.click_at(upper.x, upper.y.midpoint(lower.y)).await.unwrap_err();
        assert_eq!((between.code(), between.details()["candidates"].as_array().unwrap().len()), (ErrorCode::AmbiguousTarget, 2));
        assert_eq!(session.click_at(upper.x, upper.y).min_gap(30).await.unwrap_err().code(), ErrorCode::AmbiguousTarget);
        let apart = session.click_at(upper.x, upper.y).confirm(lower).max_divergence(10).await.unwrap_err();
        assert_eq!(apart.code(), ErrorCode::MeasurementsDisagree);
        let rows_apart = session.click_at(upper.x, upper.y).confirm(table[8][2].center()).max_divergence(60).await.unwrap_err();
        assert_eq!(rows_apart.code(), ErrorCode::MeasurementsDisagree);
        assert_eq!(session.click_at(-1, 5).await.unwrap_err().code(), ErrorCode::InvalidRequest);
        assert!(between.is_safe_to_retry() && apart.is_safe_to_retry());

        let clicked = session.click_at(lower.x - 6, lower.y - 2).confirm(Point { x: lower.x + 6, y: lower.y + 2 }).await.unwrap();
        desktop.expect("pressed", json!({ "button": 1, "row": 6, "column": "Date" }));
        assert!(clicked.point == lower && clicked.target.unwrap().contains(lower) && clicked.nearby.len() > 10, "{clicked:?}");
        assert_eq!(desktop.events("pressed").len(), 1);
        assert_eq!(session.click_at(1190, 590).await.unwrap().target, None);

        let measured = session.screenshot().await.unwrap().frame_seq;
        desktop.order(json!(["dialog", "Book this entry?"]));
        let yes = session.locate("Yes").exact().find().timeout(Duration::from_secs(60)).await.unwrap();
        assert_eq!(session.click_at(yes.center_x, yes.center_y).since(measured).await.unwrap_err().code(), ErrorCode::TargetChanged);
        assert!(desktop.events("answered").is_empty());
    }
}

tests! {
    async fn an_annotated_screenshot_shows_each_match_and_the_desktops_coordinates() {
        let (_desktop, session, _) = ledger(Server::Xrdp).await;
        let shown = session.locate("Retry").screenshot().await.unwrap();
        let marked = image::load_from_memory(&shown.screenshot.data.unwrap()).unwrap().into_rgba8();
        let frame = session.frame().unwrap();
        let changed = marked.enumerate_pixels().zip(frame.pixels().chunks(4)).filter(|((.., ours), plain)| ours.0 != *plain);
        let changed = changed.map(|((x, y, _), _)| Point { x: x as i32, y: y as i32 }).collect::<Vec<_>>();
        assert!(changed.iter().all(|point| shown.matches.iter().any(|found| found.bounds().grown(13).contains(*point) && !found.bounds().contains(*point))));
        assert!(shown.matches.len() == 3 && shown.matches.iter().all(|found| changed.contains(&Point { x: found.x as i32 - 2, y: found.center_y })));

        // The labels are read back from an empty part of the desktop.
        let reader = rdp_ocr::Models::new(rdp_ocr::ModelSource::from_env()).reader(Default::default(), &|_| {}, &Default::default()).unwrap();
        let empty = session.screenshot().region(Rect::new(950, 440, 250, 160)).scale(2.0).grid(100).marks(vec![Rect::default(), Rect::new(1040, 540, 30, 20)]);
        let image = image::load_from_memory(&empty.await.unwrap().data.unwrap()).unwrap().into_rgba8();
        let picture = rdp_ocr::Picture::new(&image, 500, 320).unwrap();
        let labels = reader.read(&picture, picture.area(), &Default::default()).unwrap().into_iter().map(|line| (line.text(), line.area.x / 20, line.area.y / 20));
        let expected = [("1000", 5, 0), ("1100", 15, 0), ("500", 0, 6), ("1", 9, 9)];
        assert_eq!(labels.collect::<Vec<_>>(), expected.map(|(text, x, y)| (text.to_owned(), x, y)));
        assert_eq!(session.screenshot().grid(0).await.unwrap_err().code(), ErrorCode::InvalidRequest);
    }
}
