//! Answering one HTTP request: a file of the page, or a call of `api`.

use super::assets;
use super::guard::Guard;
use crate::failure::Unavailable;
use crate::views::Backend;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::{Method, Request, Response, StatusCode, header};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Semaphore;

const MAX_BODY_BYTES: usize = 1 << 20;

/// A client has this long to send its headers, and as long again for its body.
pub(super) const READ_TIMEOUT: Duration = Duration::from_secs(10);

/// The calls that the backend has at one time. Others wait their turn, and are forgotten if their client leaves.
const MAX_CALLS: usize = 8;

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

type Refusal = (StatusCode, String);

pub(super) struct Routes {
    guard: Guard,
    backend: Arc<dyn Backend>,
    turns: Arc<Semaphore>,
}

impl Routes {
    pub(super) fn new(guard: Guard, backend: Arc<dyn Backend>) -> Self {
        Self { guard, backend, turns: Arc::new(Semaphore::new(MAX_CALLS)) }
    }

    pub(super) async fn respond(
        &self,
        request: Request<Incoming>,
    ) -> hyper::http::Result<Response<Full<Bytes>>> {
        let (status, media_type, body) = match self.route(request).await {
            Ok((media_type, body)) => (StatusCode::OK, media_type, body),
            Err((status, message)) => (status, "text/plain; charset=utf-8", message.into()),
        };
        Response::builder()
            .status(status)
            .header(header::CONTENT_TYPE, media_type)
            .header(header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY)
            .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
            .header(header::REFERRER_POLICY, "same-origin")
            .header(header::CACHE_CONTROL, "no-store")
            .body(Full::new(body))
    }

    async fn route(&self, request: Request<Incoming>) -> Result<(&'static str, Bytes), Refusal> {
        let (head, body) = request.into_parts();
        let path = self
            .guard
            .admit(&head.headers, head.uri.path())
            .map_err(|why| (StatusCode::FORBIDDEN, why.into()))?;
        match (head.method, path, assets::find(path)) {
            (Method::POST, "api", _) => Ok(("application/json", self.call(&read(body).await?).await?.into())),
            (Method::GET, _, Some((media_type, text))) => Ok((media_type, text.into())),
            _ => Err((StatusCode::NOT_FOUND, "there is no such page".into())),
        }
    }

    async fn call(&self, body: &[u8]) -> Result<String, Refusal> {
        let unreadable =
            "the address of this page asks for something impossible; take off what follows its “#”";
        let request =
            serde_json::from_slice(body).map_err(|_| (StatusCode::BAD_REQUEST, unreadable.into()))?;
        let (backend, turn) = (self.backend.clone(), self.turns.clone().acquire_owned().await);
        let answer = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            backend.answer(request).map(|value| value.to_string())
        });
        match answer.await {
            Ok(Ok(json)) => Ok(json),
            Ok(Err(error)) if error.is::<Unavailable>() => {
                Err((StatusCode::SERVICE_UNAVAILABLE, error.to_string()))
            }
            Ok(Err(error)) => Err((StatusCode::UNPROCESSABLE_ENTITY, error.to_string())),
            Err(_) => Err((
                StatusCode::INTERNAL_SERVER_ERROR,
                "the inspector has failed on this request; the terminal says why".into(),
            )),
        }
    }
}

async fn read(body: Incoming) -> Result<Bytes, Refusal> {
    let too_large =
        || (StatusCode::PAYLOAD_TOO_LARGE, format!("a request can have at most {MAX_BODY_BYTES} bytes"));
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(READ_TIMEOUT, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(whole)) => Ok(whole.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(error)) => Err((StatusCode::BAD_REQUEST, error.to_string())),
        Err(_) => Err((StatusCode::REQUEST_TIMEOUT, "the request took too long to arrive".into())),
    }
}
