//! What the model says, and which reply a request gets.

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    pub conversations: Vec<Conversation>,
}

/// The replies to one prompt. A sub-agent's prompt starts a conversation too.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Conversation {
    /// Text that the prompt contains. Without it, the conversation plays when no other matches.
    pub when: Option<String>,
    pub replies: Vec<Reply>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    pub content: Vec<Block>,
    /// The wait before the first byte.
    pub delay_ms: u64,
    /// The wait before each word of text or thinking.
    pub word_delay_ms: u64,
    pub usage: Usage,
    pub error: Option<HttpError>,
    /// The stream ends before the reply does.
    pub cut: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Block {
    Text { text: String },
    Thinking { thinking: String },
    Tool { tool: String, input: Value },
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_input_tokens: u64,
    pub cache_creation_input_tokens: u64,
    pub web_searches: u64,
}

impl Default for Usage {
    fn default() -> Self {
        Self {
            input_tokens: 1000,
            output_tokens: 100,
            cache_read_input_tokens: 0,
            cache_creation_input_tokens: 0,
            web_searches: 0,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HttpError {
    pub status: u16,
    pub message: String,
    /// How many requests fail before the reply's content is served. Without it, all fail and none is retried.
    pub times: Option<u32>,
    /// Makes it a subscription's usage limit, which resets after this long.
    pub resets_in_secs: Option<u64>,
}

/// A reply's place in the script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cue {
    conversation: usize,
    reply: usize,
}

impl Script {
    /// Finds the latest prompt that a conversation matches, and counts the replies given since. Only the
    /// request decides, so parallel, resumed and rewound runs all get the right reply.
    pub(crate) fn cue(&self, messages: &[Value]) -> Option<Cue> {
        let mut reply = 0;
        for message in messages.iter().rev() {
            if message["role"] == "assistant" {
                reply += 1;
            } else if let Some(conversation) = self.matching(message) {
                return Some(Cue { conversation, reply });
            }
        }
        let conversation = self.conversations.iter().position(|conversation| conversation.when.is_none())?;
        Some(Cue { conversation, reply })
    }

    pub(crate) fn reply(&self, cue: Cue) -> Option<&Reply> {
        self.conversations[cue.conversation].replies.get(cue.reply)
    }

    fn matching(&self, message: &Value) -> Option<usize> {
        let texts: Vec<&str> = match &message["content"] {
            Value::Array(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
            content => content.as_str().into_iter().collect(),
        };
        // The CLI wraps its own context in tags, such as `<system-reminder>`, which may hold any word.
        let mut prompts =
            texts.into_iter().rev().filter(|text| message["role"] == "user" && !text.starts_with("<system"));
        prompts.find_map(|text| {
            self.conversations.iter().position(|it| it.when.as_deref().is_some_and(|when| text.contains(when)))
        })
    }
}

impl Reply {
    pub fn text(text: &str) -> Self {
        Self { content: vec![Block::Text { text: text.to_owned() }], ..Self::default() }
    }

    pub fn tool(tool: &str, input: Value) -> Self {
        Self { content: vec![Block::Tool { tool: tool.to_owned(), input }], ..Self::default() }
    }
}
