//! The web server. It has threads of its own, so a game never touches a socket.

mod assets;
mod guard;
mod routes;
mod server;

pub(crate) use server::Server;
