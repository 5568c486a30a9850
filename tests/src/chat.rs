//! A model server that speaks the OpenAI-compatible chat API, and says what a test has scripted.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// What the server does about one request.
pub enum Reply {
    /// The model says this JSON.
    Say(Value),
    /// The model says this text.
    Ramble(&'static str),
    /// The server fails with this status and message.
    Fail(u16, &'static str),
    /// It never answers.
    Hang,
}

/// One request for a completion.
#[derive(Clone)]
pub struct Asked(pub Value);

impl Asked {
    /// The text of the user's message.
    pub fn text(&self) -> &str {
        let content = &self.0["messages"][1]["content"];
        content.as_str().or(content[0]["text"].as_str()).unwrap()
    }

    /// The number of the listed item that has this text.
    pub fn mark(&self, text: &str) -> usize {
        let line = self.text().lines().find(|line| line.starts_with('[') && line.contains(&format!(" {text:?} ")));
        line.unwrap_or_else(|| panic!("no {text} in {}", self.text()))[1..].split(']').next().unwrap().parse().unwrap()
    }

    /// How many steps of this action have gone before.
    pub fn turn(&self) -> usize {
        self.text().lines().rev().find_map(|line| line.split_once(". ")?.0.parse().ok()).unwrap_or(0)
    }
}

/// It listens on loopback until the process ends.
pub struct ChatServer {
    /// Its base URL.
    pub url: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl ChatServer {
    /// It has the one model `scripted`.
    pub fn start(script: impl Fn(&Asked) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = Arc::new(script);
        let asked = Arc::<Mutex<Vec<_>>>::default();
        let server = Self { url: format!("http://{}/v1", listener.local_addr().unwrap()), asked: asked.clone() };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let script = script.clone();
                let asked = asked.clone();
                std::thread::spawn(move || {
                    attend(stream, |request| {
                        asked.lock().unwrap().push(request.clone());
                        script(&request)
                    });
                });
            }
        });
        server
    }

    /// Every request so far.
    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }
}

fn attend(mut stream: TcpStream, answer: impl Fn(Asked) -> Reply) {
    let mut reader = BufReader::new(&stream);
    let head = (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect::<Vec<_>>();
    let mut body = vec![
        0;
        head.iter()
            .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())
            .unwrap_or(0)
    ];
    reader.read_exact(&mut body).unwrap();
    let completion =
        |text: String| (200, json!({ "choices": [{ "message": { "role": "assistant", "content": text } }] }));
    let (status, reply) = match head[0].as_str() {
        "GET /v1/models HTTP/1.1" => (200, json!({ "data": [{ "id": "scripted" }] })),
        "POST /v1/chat/completions HTTP/1.1" => match answer(Asked(serde_json::from_slice(&body).unwrap())) {
            Reply::Say(json) => completion(json.to_string()),
            Reply::Ramble(text) => completion(text.to_owned()),
            Reply::Fail(status, message) => (status, json!({ "error": { "message": message } })),
            Reply::Hang => return drop(reader.read_to_end(&mut body)),
        },
        _ => (404, json!({})),
    };
    let reply = reply.to_string();
    let _ =
        write!(stream, "HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{reply}", reply.len());
}
