//! Jobs with the habits of real model servers and models.

use rdp_tests::{Asked, ChatServer, Maker, Reply};

use super::job::with_job;
use super::*;

/// The middle of the form's Post button, as shares of the desktop's sides.
const POST: (f64, f64) = (95.0 / 1280.0, 435.0 / 800.0);

fn step(fields: Value) -> Value {
    json!({ "screen": "A form", "step": fields })
}

fn click_at(x: f64, y: f64) -> Value {
    step(json!({ "action": "click", "on": { "x": x.round(), "y": y.round() } }))
}

fn done() -> Value {
    step(json!({ "action": "done", "report": "As asked" }))
}

fn posting(desktop: &Desktop, model: &str) -> Value {
    json!({ "model": model, "hosts": [entry("a", desktop)], "actions": [{ "do": "Post it", "expect": "Booked for" }] })
}

/// Where Qwen2.5-VL sees the button, in the picture as Ollama has resized it.
fn as_qwen_points(asked: &Asked) -> Value {
    let shown = asked.text().rsplit_once("The screenshot is ").unwrap().1.trim_end_matches('.');
    let (shown_width, shown_height) = shown.split_once('x').unwrap();
    let (sent_width, sent_height) = asked.picture_size().unwrap();
    let (width, height) = asked.size_for_qwen();
    click_at(
        POST.0 * shown_width.parse::<f64>().unwrap() * width / f64::from(sent_width),
        POST.1 * shown_height.parse::<f64>().unwrap() * height / f64::from(sent_height),
    )
}

tests! {
    async fn both_generations_of_qwen_hit_what_they_point_at_through_ollama_by_reading() {
        let desktop = shown(Server::Xrdp).await;
        let model = ChatServer::of(Maker::Ollama, |asked| {
            Reply::Say(match (asked.turn(), asked.0["model"].as_str().unwrap()) {
                (0, "qwen2.5vl:7b") => as_qwen_points(asked),
                (0, _) => click_at(1000.0 * POST.0, 1000.0 * POST.1),
                _ => done(),
            })
        });
        for (count, (name, flags)) in (1..).zip([("qwen2.5vl:7b", ""), ("qwen2.5vl:7b", "--scale 0.5"), ("qwen3-vl:8b", "")]) {
            with_job(posting(&desktop, name), &model).text(&format!("job run job.json --num-ctx 6000 {flags}"));
            desktop.eventually("the click", || desktop.events("clicked").len() == count);
            desktop.expect("clicked", json!({ "label": "Post" }));
        }
        assert!(model.asked().iter().all(|asked| asked.0["options"]["num_ctx"] == 6000));
    }

    async fn a_reasoning_model_gets_its_own_parameters_and_time_to_think_by_reading() {
        let desktop = shown(Server::Xrdp).await;
        let model = ChatServer::of(Maker::OpenAi, |asked| match asked.turn() {
            0 => Reply::Think(1500, step(json!({ "action": "click", "on": { "mark": asked.mark("Post") } }))),
            _ => Reply::Think(1500, done()),
        });
        with_job(posting(&desktop, "gpt-5"), &model).text("job run job.json");
        desktop.expect("clicked", json!({ "label": "Post" }));
        // Two refusals and one reply that was cut off are not repeated for the second step.
        assert_eq!((desktop.events("clicked").len(), model.asked().len()), (1, 5));

        let brooding = ChatServer::of(Maker::Ollama, |_| Reply::Think(5000, done()));
        let error = with_job(posting(&desktop, "qwen3-vl"), &brooding).fails("job run job.json", 1, "job_failed");
        assert!(error["details"]["results"][0]["report"].as_str().unwrap().contains("used up 4096 tokens"), "{error}");
    }

    async fn requests_fit_the_context_and_keep_the_last_steps_when_it_is_smaller_than_told_by_reading() {
        let desktop = shown(Server::Xrdp).await;
        for (context, is_as_told) in [(2700, true), (1900, false)] {
            let model = ChatServer::of(Maker::LlamaCpp(context), |asked| match asked.turn() {
                12 => Reply::Say(done()),
                turn => Reply::Say(step(json!({ "action": "move", "x": 500 + turn, "y": 100 }))),
            });
            let job = json!({ "model": "scripted", "hosts": [entry("a", &desktop)], "actions": ["Roam"] });
            let told = if is_as_told { context } else { 8192 };
            assert_eq!(with_job(job, &model).data(&format!("job run job.json --num-ctx {told}"))["claimed"], 1);
            let asked = model.asked();
            assert_eq!(asked.len() == 13, is_as_told);
            assert!(["10. ", "11. ", "12. "].iter().all(|number| asked[asked.len() - 1].text().contains(number)));
        }
    }
}
