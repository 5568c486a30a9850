//! What each kind of model server wants a request to look like, and how it answers.

use serde_json::{Value, json};

/// The tokens that a reply may take at first. A model that thinks before it answers gets more.
pub const USUAL_REPLY_TOKENS: usize = 512;

/// One request for a step.
pub struct Prompt {
    pub instructions: String,
    pub text: String,
    /// A PNG file in base64.
    pub picture: Option<String>,
    pub schema: Value,
}

pub struct Completion {
    pub text: String,
    /// Whether the model had used up its tokens before the reply was whole.
    pub is_cut_off: bool,
}

/// What has been learnt of a server and its model.
#[derive(Clone, Copy, PartialEq)]
pub struct Dialect {
    /// Only Ollama's own API takes the size of the context.
    is_ollama: bool,
    /// OpenAI's reasoning models want `max_completion_tokens`, which older servers ignore.
    refuses_max_tokens: bool,
    refuses_temperature: bool,
    pub reply_tokens: usize,
}

impl Dialect {
    pub fn new(is_ollama: bool) -> Self {
        Self { is_ollama, refuses_max_tokens: false, refuses_temperature: false, reply_tokens: USUAL_REPLY_TOKENS }
    }

    pub fn chat_url(self, base_url: &str) -> String {
        match base_url.strip_suffix("/v1") {
            Some(root) if self.is_ollama => format!("{root}/api/chat"),
            _ => format!("{base_url}/chat/completions"),
        }
    }

    pub fn request(self, model: &str, prompt: &Prompt, context_tokens: usize) -> Value {
        let system = json!({ "role": "system", "content": prompt.instructions });
        if self.is_ollama {
            let user = json!({ "role": "user", "content": prompt.text, "images": prompt.picture.as_slice() });
            return json!({
                "model": model,
                "messages": [system, user],
                "format": prompt.schema,
                "stream": false,
                // Otherwise it drops the start of a prompt that is too long, and says nothing.
                "truncate": false,
                "shift": false,
                "options": { "num_ctx": context_tokens, "num_predict": self.reply_tokens, "temperature": 0 },
            });
        }
        let content = match &prompt.picture {
            Some(picture) => json!([
                { "type": "text", "text": prompt.text },
                { "type": "image_url", "image_url": { "url": format!("data:image/png;base64,{picture}") } },
            ]),
            None => json!(prompt.text),
        };
        let schema = json!({ "name": "step", "strict": true, "schema": prompt.schema });
        let mut request = json!({
            "model": model,
            "messages": [system, { "role": "user", "content": content }],
            "response_format": { "type": "json_schema", "json_schema": schema },
        });
        let limit = if self.refuses_max_tokens { "max_completion_tokens" } else { "max_tokens" };
        request[limit] = self.reply_tokens.into();
        if !self.refuses_temperature {
            request["temperature"] = 0.into();
        }
        request
    }

    /// The dialect without the parameter that a server's error names, if that makes a difference.
    pub fn after_refusal(self, error: &str) -> Option<Self> {
        let changed = Self {
            refuses_max_tokens: self.refuses_max_tokens || error.contains("max_completion_tokens"),
            refuses_temperature: self.refuses_temperature || error.contains("temperature"),
            ..self
        };
        (changed != self).then_some(changed)
    }

    /// `None` if the answer is no chat completion.
    pub fn completion(self, answer: &Value) -> Option<Completion> {
        let (choice, reason) =
            if self.is_ollama { (answer, "done_reason") } else { (&answer["choices"][0], "finish_reason") };
        let content = choice.get("message")?["content"].as_str().unwrap_or_default();
        // Some servers leave a model's thoughts in front of its reply.
        let thoughts = content.split_once("</think>").filter(|(thoughts, _)| !thoughts.trim_start().starts_with('{'));
        let text = thoughts.map_or(content, |(_, reply)| reply).to_owned();
        // A small model can go on with blank lines after a whole reply.
        let is_cut_off = choice[reason] == "length" && serde_json::from_str::<Value>(&text).is_err();
        Some(Completion { text, is_cut_off })
    }
}
