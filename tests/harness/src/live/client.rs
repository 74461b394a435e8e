//! A blocking WebSocket client.

use std::{
    collections::VecDeque,
    net::{SocketAddr, TcpStream},
    time::Instant,
};

use serde_json::Value;
use tungstenite::{ClientRequestBuilder, Error, HandshakeError, Message, WebSocket};

use super::{http::HttpResponse, tcp::connect_tcp};
use crate::{messages, page_model::PageModel, wait::WAIT_TIMEOUT};

/// How many of the latest messages a failure prints.
const MESSAGE_HISTORY_LENGTH: usize = 5;

/// A JSON client on a real socket. It answers pings only while it reads.
///
/// Each `read_*` method panics if the connection ends or [`WAIT_TIMEOUT`] passes first. The panic
/// names what was expected, the latest messages and the page model.
#[derive(Debug)]
pub struct LiveClient {
    /// The socket, for sending frames that a page would not.
    pub socket: WebSocket<TcpStream>,
    /// The state that a page would have after the messages read so far.
    pub page: PageModel,
    message_history: VecDeque<Message>,
}

impl LiveClient {
    /// Attempts a WebSocket handshake. The error is the server's rejection.
    #[track_caller]
    pub fn connect(
        address: SocketAddr,
        path: &str,
        headers: &[(&str, &str)],
    ) -> Result<Self, HttpResponse> {
        let url = format!("ws://{address}{path}").parse().expect("path should form a valid URL");
        let mut request = ClientRequestBuilder::new(url);
        for &(name, value) in headers {
            request = match name {
                "sec-websocket-protocol" => request.with_sub_protocol(value),
                _ => request.with_header(name, value),
            };
        }
        match tungstenite::client(request, connect_tcp(address)) {
            Ok((socket, _)) => {
                Ok(Self { socket, page: PageModel::default(), message_history: VecDeque::new() })
            }
            Err(HandshakeError::Failure(Error::Http(response))) => Err(HttpResponse {
                status: response.status().as_u16(),
                head: format!("{:?}", response.headers()),
                body: String::from_utf8_lossy(response.body().as_deref().unwrap_or(b"")).into(),
            }),
            Err(error) => panic!("the handshake with {address}{path} got no response: {error}"),
        }
    }

    /// Connects a spectator to the Thoughts lobby, and reads up to its `game_state`.
    #[track_caller]
    pub fn watch(address: SocketAddr) -> Self {
        let mut client = Self::connect(address, "/ws", &[]).expect("/ws should accept the client");
        client.read_message_of("game_state");
        client
    }

    /// Connects to the Thoughts lobby, and sends `player_join` at `position` (`[x, z]`).
    /// It does not wait for the server to process the join.
    #[track_caller]
    pub fn join(address: SocketAddr, position: [f64; 2]) -> Self {
        let mut client = Self::watch(address);
        client.send(messages::join(position));
        client
    }

    /// The name and value of the header with which another connection resumes this session.
    #[track_caller]
    pub fn resume_header(&self) -> (&'static str, String) {
        let secret = self.page.secret.as_ref().expect("the client should have read its secret");
        ("sec-websocket-protocol", format!("resume.{secret}"))
    }

    /// The player id that the server assigned.
    #[track_caller]
    pub fn id(&self) -> String {
        self.page.id.clone().expect("the client should have read its id")
    }

    /// Sends a text message: a JSON value, or any text.
    #[track_caller]
    pub fn send(&mut self, message: impl ToString) {
        let text = message.to_string();
        if let Err(error) = self.socket.send(Message::text(&text)) {
            panic!("cannot send {text}: {error}");
        }
    }

    /// Reads the next text message.
    #[track_caller]
    pub fn read_message(&mut self) -> Value {
        self.read_json("a text message", Instant::now())
    }

    /// Reads up to the next message whose `type` or `event` is `message_type`, and returns it.
    #[track_caller]
    pub fn read_message_of(&mut self, message_type: &str) -> Value {
        let (description, start) = (format!("a {message_type} message"), Instant::now());
        loop {
            let message = self.read_json(&description, start);
            if message["type"] == message_type || message["event"] == message_type {
                return message;
            }
        }
    }

    /// Reads until the page model satisfies `condition`, which `description` states.
    #[track_caller]
    pub fn read_until(&mut self, description: &str, condition: impl Fn(&PageModel) -> bool) {
        let start = Instant::now();
        while !condition(&self.page) {
            self.read_json(description, start);
        }
    }

    /// Reads up to the server's close frame, and returns its code. The page model is not updated.
    #[track_caller]
    pub fn read_close_code(&mut self) -> u16 {
        let (description, start) = ("a close frame with a code", Instant::now());
        loop {
            match self.read_frame(description, start) {
                Message::Close(Some(frame)) => return frame.code.into(),
                Message::Close(None) => self.fail(description, "the close frame has no code"),
                _ => {}
            }
        }
    }

    /// Reads the next text message, and applies it to the page model.
    #[track_caller]
    fn read_json(&mut self, description: &str, start: Instant) -> Value {
        loop {
            match self.read_frame(description, start) {
                Message::Text(text) => {
                    let Ok(message) = serde_json::from_str(&text) else {
                        self.fail(description, "a text frame is not one JSON value");
                    };
                    self.page.apply_message(&message);
                    return message;
                }
                Message::Close(_) => self.fail(description, "the server closed the connection"),
                _ => {}
            }
        }
    }

    /// The socket's read timeout is not enough: the server's pings would restart it indefinitely.
    #[track_caller]
    fn read_frame(&mut self, description: &str, start: Instant) -> Message {
        if start.elapsed() >= WAIT_TIMEOUT {
            self.fail(description, "the read timed out");
        }
        let message = match self.socket.read() {
            Ok(message) => message,
            Err(error) => {
                let cause = format!("the read failed after {:?}: {error}", start.elapsed());
                self.fail(description, &cause);
            }
        };
        if self.message_history.len() == MESSAGE_HISTORY_LENGTH {
            self.message_history.pop_front();
        }
        self.message_history.push_back(message.clone());
        message
    }

    #[track_caller]
    fn fail(&self, description: &str, cause: &str) -> ! {
        panic!(
            "{cause}\nexpected: {description}\nlatest messages: {:?}\npage: {:?}",
            self.message_history, self.page
        );
    }
}
