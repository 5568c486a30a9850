//! The viewer's help with writing scripts: the picker, and the recorder's controls. None of it sends any input.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::stream::Page;
use crate::locator::Context;
use crate::locator::suggest::{Scene, Suggester, matches_of};
use crate::observe::recorder::{Recordings, Stage};
use crate::operation::tape::{self, Tape};
use crate::script::{Language, Script, read_locator, write_locator};
use crate::session::Session;
use crate::{Error, ErrorCode, Point, Result};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Request {
    Pick { x: i32, y: i32 },
    Highlight { locator: String },
    Language { language: Language },
    Record { on: bool },
    Expect { x: i32, y: i32 },
}

#[derive(Default)]
struct Author {
    language: Language,
    /// The pointer moves far more often than the screen changes.
    scene: Option<Arc<Scene>>,
}

pub(super) async fn handle_requests(page: &Page<'_>, mut requests: mpsc::Receiver<Request>) {
    let mut author = Author::default();
    let Ok(mut stage) = page.viewer.session().map(|session| session.part::<Recordings>().stage.subscribe()) else {
        return std::future::pending().await;
    };
    stage.mark_changed();
    loop {
        tokio::select! {
            Some(request) = requests.recv() => {
                if matches!(request, Request::Language { .. }) {
                    stage.mark_changed();
                }
                page.report(author.answer(page, request).await).await;
            }
            Ok(()) = stage.changed() => {
                let message = author.describe(&stage.borrow_and_update(), page.viewer.options.view_only);
                page.send(message).await;
            }
            else => return,
        }
    }
}

fn icons_of(script: &Script) -> Value {
    script.icons.iter().map(|(name, file)| json!({ "name": name, "data": BASE64_STANDARD.encode(file) })).collect()
}

impl Author {
    async fn answer(&mut self, page: &Page<'_>, request: Request) -> Result<()> {
        let session = page.viewer.session()?.as_actor("viewer")?;
        match request {
            Request::Language { language } => self.language = language,
            Request::Pick { x, y } => {
                let picked = self.pick(&session, Point { x, y }).await;
                // The page waits for an answer before it asks again.
                page.send(picked.clone().unwrap_or(json!({ "type": "picked" }))).await;
                picked?;
            }
            Request::Highlight { locator } => {
                let found = async { matches_of(&Context::begin(&session, None), read_locator(&locator)?).await }.await;
                let problem = found.as_ref().err().map(|error| session.redactor().message(error.message()));
                page.send(json!({ "type": "matches", "boxes": found.unwrap_or_default(), "problem": problem })).await;
            }
            _ if page.viewer.options.view_only => {
                return Err(Error::new(ErrorCode::NotAllowed, "this viewer is for viewing only"));
            }
            Request::Record { on: true } => session.record().start().await?,
            Request::Record { on: false } => drop(session.record().stop().await?),
            Request::Expect { x, y } if session.part::<Tape>().is_running() => {
                tape::expect(&session, Point { x, y }).await?
            }
            Request::Expect { .. } => return Err(Error::invalid("nothing is being recorded")),
        }
        Ok(())
    }

    async fn pick(&mut self, session: &Session, point: Point) -> Result<Value> {
        let context = Context::begin(session, None);
        let frame = session.frame()?;
        let scene = match self.scene.take().filter(|scene| scene.frame.seq() == frame.seq()) {
            Some(scene) => scene,
            None => Scene::read(&context, frame).await?,
        };
        self.scene = Some(scene.clone());
        let Some(found) = Suggester::new(&context, &scene).at(point, None).await else {
            return Ok(json!({ "type": "picked" }));
        };
        let mut files = Script::default();
        let locator = session.redactor().text(&write_locator(&files.with_icon_as_file(found.query), self.language));
        Ok(
            json!({ "type": "picked", "locator": locator, "bounds": found.bounds, "offset": found.offset, "icons": icons_of(&files) }),
        )
    }

    /// A script holds what was typed, so a page that may only watch does not get it.
    fn describe(&self, stage: &Stage, is_view_only: bool) -> Value {
        let script = match stage {
            Stage::Running(script) | Stage::Done(script) if !is_view_only => Ok(Some(script)),
            Stage::Failed(error) => Err(error.clone()),
            _ => Ok(None),
        };
        let text = script.clone().and_then(|script| script.map(|script| script.write(self.language)).transpose());
        json!({
            "type": "script",
            "recording": matches!(stage, Stage::Running(_)),
            "problem": text.as_ref().err().map(Error::message),
            "text": text.as_ref().ok(),
            "icons": script.ok().flatten().map(icons_of),
        })
    }
}
