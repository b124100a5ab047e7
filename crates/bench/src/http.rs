//! One HTTP/1.1 connection. A full client would cost more than `/healthz` does, and so flatter
//! every ratio to it.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::Result;

pub struct Request {
    line: String,
    headers: String,
    body: String,
}

impl Request {
    pub fn get(path: &str) -> Self {
        Self::new("GET", path, String::new())
    }

    pub fn post(path: &str, body: impl ToString) -> Self {
        Self::new("POST", path, body.to_string())
    }

    pub fn put(path: &str, body: impl ToString) -> Self {
        Self::new("PUT", path, body.to_string())
    }

    fn new(method: &str, path: &str, body: String) -> Self {
        Self {
            line: format!("{method} {path}"),
            headers: format!("Host: localhost\r\nContent-Length: {}\r\n", body.len()),
            body,
        }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn token(self, token: &str) -> Self {
        self.header("Authorization", &format!("Bearer {token}"))
    }
}

pub struct Response {
    pub status: u16,
    pub cookie: Option<String>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn json(&self) -> Result<serde_json::Value> {
        Ok(serde_json::from_slice(&self.body)?)
    }
}

pub struct Connection {
    stream: TcpStream,
    buffer: Vec<u8>,
}

impl Connection {
    pub async fn open(address: &str) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let buffer = Vec::with_capacity(1 << 16);
        Ok(Self { stream, buffer })
    }

    /// Fails on any other status, so that a quick refusal never counts as a quick answer.
    pub async fn expect(&mut self, status: u16, request: Request) -> Result<Response> {
        let response = self.send(&request).await?;
        if response.status != status {
            let body = String::from_utf8_lossy(&response.body);
            let (line, found) = (request.line, response.status);
            return Err(format!("{line} answered {found}, not {status}: {body:.400}").into());
        }
        Ok(response)
    }

    pub async fn send(&mut self, request: &Request) -> Result<Response> {
        let Request {
            line,
            headers,
            body,
        } = request;
        let text = format!("{line} HTTP/1.1\r\n{headers}\r\n{body}");
        self.stream.write_all(text.as_bytes()).await?;
        self.buffer.clear();
        loop {
            if self.stream.read_buf(&mut self.buffer).await? == 0 {
                return Err(format!("{line}: the server closed the connection").into());
            }
            if let Some(response) = complete(&self.buffer)? {
                return Ok(response);
            }
        }
    }
}

fn complete(bytes: &[u8]) -> Result<Option<Response>> {
    let mut headers = [httparse::EMPTY_HEADER; 32];
    let mut head = httparse::Response::new(&mut headers);
    let httparse::Status::Complete(start) = head.parse(bytes)? else {
        return Ok(None);
    };
    let header = |name: &str| {
        let found = head
            .headers
            .iter()
            .find(|h| h.name.eq_ignore_ascii_case(name));
        std::str::from_utf8(found?.value).ok()
    };
    let body = &bytes[start..];
    let is_whole = match header("content-length") {
        Some(length) => body.len() >= length.parse()?,
        None => body.ends_with(b"0\r\n\r\n"),
    };
    Ok(is_whole.then(|| Response {
        status: head.code.unwrap_or_default(),
        cookie: header("set-cookie").and_then(|c| c.split(';').next().map(str::to_owned)),
        body: body.to_vec(),
    }))
}
