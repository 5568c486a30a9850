//! A model server that says what a test has scripted, with the habits of a real one.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

/// Whose API and habits a server has.
#[derive(Clone, Copy, PartialEq)]
pub enum Maker {
    /// llama.cpp's, with a context of so many tokens.
    LlamaCpp(usize),
    /// Ollama's. Only its own API can make the context larger than 4,096 tokens.
    Ollama,
    /// OpenAI's, with a reasoning model.
    OpenAi,
}

/// What the server does about one request.
pub enum Reply {
    /// The model says this JSON.
    Say(Value),
    /// The model thinks for so many tokens, and then says this JSON if it has any left.
    Think(usize, Value),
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

    /// The size of the screenshot.
    pub fn picture_size(&self) -> Option<(u32, u32)> {
        let message = &self.0["messages"][1];
        let url = || Some(message["content"][1]["image_url"]["url"].as_str()?.split_once(',')?.1);
        let file = BASE64_STANDARD.decode(message["images"][0].as_str().or_else(url)?).unwrap();
        Some(image::load_from_memory(&file).unwrap().into_rgb8().dimensions())
    }

    /// The size in which Ollama shows it to Qwen2.5-VL: whole squares of 28 pixels, and at least 1,024 of them.
    pub fn size_for_qwen(&self) -> (f64, f64) {
        let (width, height) = self.picture_size().unwrap();
        let [columns, rows] = [width, height].map(|side| f64::from(side) / 28.0);
        if columns.round() * rows.round() >= 1024.0 {
            return (28.0 * columns.round(), 28.0 * rows.round());
        }
        let factor = (1024.0 / (columns * rows)).sqrt();
        (28.0 * (factor * columns).ceil(), 28.0 * (factor * rows).ceil())
    }

    /// The schema that the reply is held to.
    pub fn schema(&self) -> &Value {
        self.0.get("format").unwrap_or(&self.0["response_format"]["json_schema"]["schema"])
    }

    fn reply_tokens(&self) -> usize {
        let limits = [&self.0["max_tokens"], &self.0["max_completion_tokens"], &self.0["options"]["num_predict"]];
        limits.into_iter().find_map(Value::as_u64).unwrap() as usize
    }

    /// Each digit and sign is a token, as with Qwen, and so are four letters.
    fn prompt_tokens(&self) -> usize {
        let text = [self.0["messages"][0]["content"].as_str().unwrap(), self.text()].concat();
        let letters = text.chars().filter(|character| character.is_alphabetic() || *character == ' ').count();
        text.chars().count() - letters + letters / 4 + if self.picture_size().is_some() { 1100 } else { 0 }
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
        Self::of(Maker::LlamaCpp(8192), script)
    }

    /// The same with another maker's habits.
    pub fn of(maker: Maker, script: impl Fn(&Asked) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = Arc::new(script);
        let asked = Arc::<Mutex<Vec<_>>>::default();
        let server = Self { url: format!("http://{}/v1", listener.local_addr().unwrap()), asked: asked.clone() };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let script = script.clone();
                let asked = asked.clone();
                std::thread::spawn(move || {
                    attend(stream, maker, |request| {
                        asked.lock().unwrap().push(request.clone());
                        refusal(maker, request).map_or_else(|| script(request), |message| Reply::Fail(400, message))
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

/// Why such a server would not take a request.
fn refusal(maker: Maker, asked: &Asked) -> Option<&'static str> {
    let has = |name: &str| asked.0.get(name).is_some();
    let context = match maker {
        Maker::OpenAi if asked.schema()["type"] != "object" => {
            return Some("Invalid schema for response_format 'step': schema must be of 'type: \"object\"'.");
        }
        Maker::OpenAi if has("max_tokens") => {
            return Some("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.");
        }
        Maker::OpenAi if has("temperature") => return Some("Unsupported value: 'temperature' does not support 0."),
        Maker::OpenAi => usize::MAX,
        Maker::Ollama => asked.0["options"]["num_ctx"].as_u64().unwrap_or(4096) as usize,
        Maker::LlamaCpp(tokens) => tokens,
    };
    (asked.prompt_tokens() > context).then_some("the request exceeds the available context size")
}

fn attend(mut stream: TcpStream, maker: Maker, answer: impl Fn(&Asked) -> Reply) {
    let mut reader = BufReader::new(&stream);
    let head = (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect::<Vec<_>>();
    let mut body = vec![
        0;
        head.iter()
            .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())
            .unwrap_or(0)
    ];
    reader.read_exact(&mut body).unwrap();
    let is_ollama_s_own = maker == Maker::Ollama && head[0] == "POST /api/chat HTTP/1.1";
    let completion = |text: String, reason: &str| {
        let message = json!({ "role": "assistant", "content": text });
        if is_ollama_s_own {
            (200, json!({ "message": message, "done_reason": reason }))
        } else {
            (200, json!({ "choices": [{ "message": message, "finish_reason": reason }] }))
        }
    };
    let (status, reply) = match head[0].as_str() {
        "GET /v1/models HTTP/1.1" => (200, json!({ "data": [{ "id": "scripted" }] })),
        "GET /api/version HTTP/1.1" if maker == Maker::Ollama => (200, json!({ "version": "0.30.0" })),
        line if is_ollama_s_own || line == "POST /v1/chat/completions HTTP/1.1" => {
            let asked = Asked(serde_json::from_slice(&body).unwrap());
            match answer(&asked) {
                Reply::Think(tokens, _) if tokens >= asked.reply_tokens() => completion(String::new(), "length"),
                Reply::Say(json) | Reply::Think(_, json) => completion(json.to_string(), "stop"),
                Reply::Ramble(text) => completion(text.to_owned(), "stop"),
                Reply::Fail(status, message) => (status, json!({ "error": { "message": message } })),
                Reply::Hang => return drop(reader.read_to_end(&mut body)),
            }
        }
        _ => (404, json!({})),
    };
    let reply = reply.to_string();
    let _ =
        write!(stream, "HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{reply}", reply.len());
}
