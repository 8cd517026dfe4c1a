//! [`Server`]: the listening socket, its thread, and the limits on connections.

use super::guard::Guard;
use super::routes::{READ_TIMEOUT, Routes};
use crate::views::Backend;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::{io, time::Duration};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, oneshot};

/// Browsers send `localhost` the cookies of every other local server, so this is generous.
const MAX_HEADER_BYTES: usize = 64 << 10;

/// Further clients wait in the system's queue, so they cannot use up the game's file handles.
const MAX_CONNECTIONS: usize = 64;

/// A connection carries one request. This ends it even if the client never reads the answer.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(120);

/// It serves until it is dropped.
pub(crate) struct Server {
    url: String,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    /// Listens on the loopback address. Port 0 is any free one.
    pub(crate) fn start(port: u16, backend: Arc<dyn Backend>) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen on port {port}: {error}"))
        })?;
        listener.set_nonblocking(true)?;
        let guard = Guard::new(listener.local_addr()?.port())?;
        let url = guard.url();

        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().thread_name("inspector").build()?;
        let listener = {
            let _inside = runtime.enter();
            TcpListener::from_std(listener)?
        };
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("inspector".into()).spawn(move || {
            runtime.spawn(accept(listener, Arc::new(Routes::new(guard, backend))));
            let _ = runtime.block_on(stopped);
            // This closes every socket, and does not wait for a long comparison.
            runtime.shutdown_background();
        })?;
        Ok(Self { url, running: Some((stop, thread)) })
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

async fn accept(listener: TcpListener, routes: Arc<Routes>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // The process may be out of file handles, which trying again at once would not mend.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let routes = routes.clone();
        tokio::spawn(async move {
            serve(stream, &routes).await;
            drop(place);
        });
    }
}

async fn serve(stream: TcpStream, routes: &Routes) {
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(READ_TIMEOUT)
        .max_header_size(MAX_HEADER_BYTES)
        .keep_alive(false)
        .serve_connection(TokioIo::new(stream), service_fn(|request| routes.respond(request)));
    // A connection that fails concerns only its own client.
    let _ = tokio::time::timeout(CONNECTION_TIMEOUT, connection).await;
}
