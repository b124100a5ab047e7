//! Plain-text mail over SMTP.

use std::time::{Duration, UNIX_EPOCH};

use jiff::Timestamp;
use lettre::message::Mailbox;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Tls, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use lettre::transport::smtp::{self, AsyncSmtpTransport};
use lettre::{AsyncTransport, Tokio1Executor};
use percent_encoding::percent_decode_str;
use url::Url;

use super::error::root_cause;
use super::{Error, Failure, Message};

/// The replies which can say that a mailbox does not exist. A wrong password can still be put right.
const NO_SUCH_MAILBOX: [u16; 3] = [550, 551, 553];
/// The enhanced codes that blame the recipient's address (RFC 3463, RFC 7505). Others with the same
/// reply pass, such as Gmail's daily limit, `550 5.4.5`.
const BAD_ADDRESS: [&str; 5] = ["5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10"];
/// A server that gives no enhanced code tells a limit only by its words.
const ABOUT_A_LIMIT: [&str; 6] = ["exceed", "full", "limit", "quota", "too many", "try again"];

pub fn is_mail_address(text: &str) -> bool {
    text.parse::<lettre::Address>().is_ok()
}

#[derive(Clone)]
pub struct MailServer {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
}

impl MailServer {
    /// `smtps://` speaks TLS from the start. `smtp://` insists on STARTTLS, unless `?tls=off`
    /// follows.
    pub fn new(url: &str, from: &str) -> Result<Self, Error> {
        let from: Mailbox = from.trim().parse().map_err(|source| Error::MailFrom {
            given: from.to_owned(),
            source,
        })?;
        let malformed = || Error::SmtpUrl(None);
        let url = Url::parse(url.trim()).map_err(|cause| Error::SmtpUrl(Some(cause)))?;
        if !matches!(url.path(), "" | "/") || url.fragment().is_some() {
            return Err(malformed());
        }
        let host = url
            .host_str()
            .ok_or_else(malformed)?
            .trim_matches(['[', ']']);
        let parameters = || TlsParameters::new(host.to_owned()).map_err(Error::Tls);
        let (tls, usual_port) = match (url.scheme(), url.query()) {
            ("smtps", None) => (Tls::Wrapper(parameters()?), smtp::SUBMISSIONS_PORT),
            ("smtp", None) => (Tls::Required(parameters()?), smtp::SUBMISSION_PORT),
            ("smtp", Some("tls=off")) => (Tls::None, smtp::SMTP_PORT),
            _ => return Err(malformed()),
        };
        let mut builder = AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(host)
            .port(url.port().unwrap_or(usual_port))
            .hello_name(ClientId::Domain(from.email.domain().to_owned()))
            .tls(tls);
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        match (url.username(), url.password()) {
            ("", None) => {}
            ("", Some(_)) | (_, None) => return Err(malformed()),
            (user, Some(password)) => {
                builder = builder.credentials(Credentials::new(decode(user), decode(password)));
            }
        }
        Ok(Self {
            transport: builder.build(),
            from,
        })
    }

    pub(super) async fn send(
        &self,
        address: &str,
        reason: &str,
        message: &Message,
        now: Timestamp,
    ) -> Result<(), Failure> {
        let unusable = || Failure::for_good("Mail cannot be sent to this address.");
        let recipient = address.parse().map_err(|_| unusable())?;
        // It keeps out-of-office replies away.
        let automatic = HeaderName::new_from_ascii_str("Auto-Submitted");
        let mail = lettre::Message::builder()
            .from(self.from.clone())
            .to(Mailbox::new(None, recipient))
            .subject(subject(message))
            .date(UNIX_EPOCH + Duration::from_secs(now.as_second().try_into().unwrap_or(0)))
            .message_id(Some(format!(
                "<{}@{}>",
                message.event,
                self.from.email.domain()
            )))
            .raw_header(HeaderValue::new(automatic, "auto-generated".to_owned()))
            .header(ContentType::TEXT_PLAIN)
            .body(text(message, reason))
            .map_err(|_| unusable())?;
        self.transport.send(mail).await.map(drop).map_err(describe)
    }
}

/// A mail reader would decode `=?...?=` in a name, and that could hide a line break.
fn subject(message: &Message) -> String {
    let title = message.title.replace('`', "").replace("=?", "= ?");
    format!("[{}] {title}", message.audience.trim_start_matches('@'))
}

fn text(message: &Message, reason: &str) -> String {
    let link = format!("{}:\n{}", message.link_text, message.url);
    let footer = format!("-- \n{reason}\n");
    // A bare carriage return before a dot could end the mail early on a lenient server.
    let body = message.body.replace("\r\n", "\n").replace('\r', "\n");
    let mut paragraphs = vec![message.title.as_str(), &body, &link, &footer];
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n")
}

fn is_bad_address(code: u16, text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    let is_enhanced = first
        .split('.')
        .map(|part| part.parse::<u16>().is_ok())
        .eq([true; 3]);
    let blames_address = match is_enhanced {
        true => BAD_ADDRESS.contains(&first),
        false => !is_about_a_limit(text),
    };
    NO_SUCH_MAILBOX.contains(&code) && blames_address
}

fn is_about_a_limit(text: &str) -> bool {
    // A reply may quote the address.
    let words = text.split_whitespace().filter(|word| !word.contains('@'));
    let text = Vec::from_iter(words).join(" ").to_lowercase();
    ABOUT_A_LIMIT.iter().any(|words| text.contains(words))
}

fn describe(error: smtp::Error) -> Failure {
    let cause = root_cause(&error);
    match error.status().map(u16::from) {
        Some(code) => Failure {
            is_final: is_bad_address(code, &cause.to_string()),
            ..Failure::new(format!("The mail server answered {code}: {cause}"))
        },
        None => Failure::new(format!("Could not talk to the mail server: {cause}.")),
    }
}
