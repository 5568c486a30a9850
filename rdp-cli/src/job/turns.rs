//! One action of a job on one host: look, ask, act, until the model says that it is done or has to be stopped.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use rdp_automation::Session;
use rdp_automation::computer::{Act, Observation};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::file::Task;
use super::model::CONTEXT_FULL;
use super::prompt::{self, Abilities, Turn};
use super::{Plan, Progress};
use crate::desk;
use crate::failure::{Failure, Result};

/// The same action for the third time is not carried out, and for the fourth ends the attempt.
const INTERRUPT_AT: u32 = 3;
/// The lists of a request that is too long are halved, down to this share.
const LEAST_SHARE: f64 = 1.0 / 16.0;
const MAX_OUTPUT_BYTES: usize = 2000;
const EXPECTED_TEXT_WAIT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The model said so, and the expected text is on the screen.
    Verified,
    /// The model said so.
    Claimed,
    Failed,
    /// Something before it failed.
    Skipped,
}

pub struct Attempt<'a> {
    pub plan: &'a Plan,
    pub session: &'a Session,
    pub action: &'a Task,
    pub progress: Progress<'a>,
}

/// Tells a loop from work that only repeats, such as scrolling, by whether the screen moves on.
#[derive(Default)]
struct LoopGuard {
    last: Value,
    last_screen: String,
    count: u32,
}

impl LoopGuard {
    /// Records a step, and gives how many times in a row its action has now been chosen.
    fn count(&mut self, step: &Map<String, Value>, screen: &str) -> u32 {
        let action = step
            .iter()
            .filter(|(name, _)| !["screen", "target", "report"].contains(&name.as_str()))
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect::<Value>();
        let moves_on =
            ["scroll", "press", "wait"].iter().any(|name| action["action"] == *name) && self.last_screen != screen;
        self.count = if action == self.last && !moves_on { self.count + 1 } else { 1 };
        self.last = action;
        self.last_screen = screen.to_owned();
        self.count
    }
}

impl Attempt<'_> {
    /// Gives the verdict, with the model's report or the reason for failing.
    pub async fn run(&self) -> Result<(Verdict, String)> {
        let Self { plan, session, action, .. } = self;
        let abilities = Abilities {
            sees_pictures: plan.sends_images,
            sees_marks: plan.view.marks,
            runs_commands: plan.runs_commands,
            secrets: desk::secret_names(&action.secrets),
        };
        let goal = match &action.expect {
            Some(text) => format!("{}\nAt the end, the screen has to show: {text}", action.goal),
            None => action.goal.clone(),
        };
        let mut history = Vec::new();
        let mut guard = LoopGuard::default();
        let mut share = 1.0;
        let mut seen = self.look().await?;
        for number in 1..=plan.max_steps {
            let started = Instant::now();
            let picture = self.picture_in(&seen)?;
            let turn = Turn {
                abilities: &abilities,
                goal: &goal,
                history: &history,
                seen: &seen,
                picture: picture.as_deref(),
                coordinates: plan.coordinates,
            };
            let reply = self.ask(&turn, &mut share).await?;
            let step = prompt::step_in(&reply);
            let thinking = started.elapsed();
            let said = |name: &str| step.get(name).and_then(Value::as_str).unwrap_or_default().to_owned();
            let repeats = guard.count(&step, seen.screenshot.as_ref().map_or("", |shot| &shot.frame_hash));
            // It is set by a step that ends the attempt.
            let mut ending = None;
            let outcome = match said("action").as_str() {
                "fail" => {
                    ending = Some((Verdict::Failed, format!("the model gave up: {}", said("report"))));
                    Ok("the model gave up".to_owned())
                }
                "done" => match self.verify().await {
                    Ok(verdict) => {
                        ending = Some((verdict, said("report")));
                        Ok("done".to_owned())
                    }
                    Err(failure) => {
                        if repeats >= 2 {
                            let report = format!("the model claimed to be done, but {}", failure.message);
                            ending = Some((Verdict::Failed, report));
                        }
                        Err(failure)
                    }
                },
                _ if repeats > INTERRUPT_AT => {
                    ending = Some((Verdict::Failed, "the model was stuck in a loop".to_owned()));
                    Ok("stopped".to_owned())
                }
                _ if repeats == INTERRUPT_AT => Err(Failure::new(
                    "loop",
                    "you have chosen this three times in a row. Look at the screen again, and choose something else",
                )),
                _ => self.carry_out(&step, &abilities, &seen).await,
            };
            let result = match outcome {
                Ok(status) => status,
                Err(failure) if failure.safe_to_retry => format!("NOT DONE: {}", failure.message),
                Err(failure) => format!("MAY HAVE BEEN DONE: {}", failure.message),
            };
            let summary = if step.is_empty() { "(not a JSON object)".to_owned() } else { guard.last.to_string() };
            let record = json!({
                "step": number,
                "seconds": thinking.as_secs_f64(),
                "screen": said("screen"),
                "action": guard.last,
                "result": result,
                "reply": reply,
            });
            self.progress.step(session, record);
            history.push(format!("{number}. {summary} -> {result}"));
            if let Some(ending) = ending {
                return Ok(ending);
            }
            seen = self.look().await?;
        }
        Ok((Verdict::Failed, format!("it was not done after {} steps", plan.max_steps)))
    }

    /// `share` is how much of the estimated room for its lists the server has been found to have.
    async fn ask(&self, turn: &Turn<'_>, share: &mut f64) -> Result<String> {
        let model = &self.plan.model;
        loop {
            let prompt_for = |reply_tokens: usize| {
                let mut prompt = turn.prompt(model.context_tokens.saturating_sub(reply_tokens), *share);
                prompt.text = self.session.redactor().text(&prompt.text);
                prompt
            };
            match model.reply(prompt_for).await {
                Err(failure) if failure.code == CONTEXT_FULL && *share > LEAST_SHARE => *share /= 2.0,
                reply => return reply,
            }
        }
    }

    fn picture_in(&self, seen: &Observation) -> Result<Option<String>> {
        let Some(shot) = seen.screenshot.as_ref().filter(|_| self.plan.sends_images) else { return Ok(None) };
        let file = self.plan.coordinates.padded(shot)?;
        Ok(Some(BASE64_STANDARD.encode(file)))
    }

    fn view(&self) -> Result<Act> {
        Ok(self.plan.coordinates.view(&self.plan.view, self.session.frame()?.bounds()))
    }

    /// A session that reconnects is waited for. The model then decides afresh, from the new screen.
    async fn look(&self) -> Result<Observation> {
        if !self.session.info().connected {
            self.session.wait_until_connected().await?;
        }
        desk::look_after_acting(self.session, &self.view()?).await
    }

    async fn verify(&self) -> Result<Verdict> {
        let Some(text) = &self.action.expect else { return Ok(Verdict::Claimed) };
        let expected = self.session.locate(text).whole_words().index(0);
        match expected.find().timeout(EXPECTED_TEXT_WAIT).await.map_err(Failure::from) {
            Err(failure) if failure.code == "text_not_found" => {
                return Err(Failure::new(&failure.code, format!("{text:?} is not on the screen")));
            }
            found => found?,
        };
        // This puts the check into a script that is being recorded, with that script's longer timeout.
        if self.plan.records {
            expected.expect().await?;
        }
        Ok(Verdict::Verified)
    }

    /// Not every server holds a model to the schema, so all of it is checked again here.
    async fn carry_out(&self, step: &Map<String, Value>, abilities: &Abilities, seen: &Observation) -> Result<String> {
        let step = Value::from(step.clone());
        let session = self.session;
        let text =
            |name: &str| step[name].as_str().ok_or_else(|| Failure::invalid(format!("that action needs {name}")));
        let call = match step["action"].as_str().unwrap_or_default() {
            "click" | "double_click" | "right_click"
                if step["mark"].is_null() && (step["x"].is_null() || step["y"].is_null()) =>
            {
                return Err(Failure::invalid("a click needs a mark, or x and y"));
            }
            "click" | "double_click" | "right_click" if !step["mark"].is_null() => {
                json!({ "action": step["action"], "mark": step["mark"] })
            }
            "click" | "double_click" | "right_click" | "move" => {
                return self.point(&step, seen).await;
            }
            "type" => json!({ "action": "type", "text": text("text")? }),
            "type_secret" if abilities.secrets.iter().any(|name| step["secret"] == *name) => {
                desk::audit(text("secret")?, self.progress.host);
                json!({ "action": "type_secret", "secret": step["secret"] })
            }
            "type_secret" => return Err(Failure::new("not_allowed", "this action may not use that secret")),
            "press" => json!({ "action": "key", "text": text("keys")? }),
            "scroll" => json!({ "action": "scroll", "scroll_direction": step["direction"], "scroll_amount": 5 }),
            "wait" => json!({ "action": "wait", "duration": step["seconds"] }),
            "open_app" => return desk::search_for_app(session, text("name")?).await,
            "run" if abilities.runs_commands => {
                let ran = session.run(text("command")?).await?;
                let output = session.redactor().text(&(ran.stdout + &ran.stderr));
                let excerpt = &output[..output.floor_char_boundary(MAX_OUTPUT_BYTES)];
                return Ok(format!("exit code {}: {excerpt:?}", json!(ran.exit_code)));
            }
            _ => return Err(Failure::invalid("the reply has to be one JSON object with one of the listed actions")),
        };
        self.act(call).await
    }

    /// Clicks or moves to a point. The status has it in the model's own coordinates.
    async fn point(&self, step: &Value, seen: &Observation) -> Result<String> {
        let (Some(x), Some(y), Some(shot)) = (step["x"].as_f64(), step["y"].as_f64(), &seen.screenshot) else {
            return Err(Failure::invalid("that action needs x and y"));
        };
        let across = self.plan.coordinates.to_pixel(x, shot.width)?;
        let down = self.plan.coordinates.to_pixel(y, shot.height)?;
        let status = self.act(json!({ "action": step["action"], "x": across, "y": down })).await?;
        Ok(status.replace(&format!("({across}, {down})"), &format!("({x}, {y})")))
    }

    async fn act(&self, call: Value) -> Result<String> {
        Ok(desk::act(self.session, &self.view()?.screenshot(false), call).await?.status)
    }
}
