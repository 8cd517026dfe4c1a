//! Who is refused, and the limits on a request.

use crate::client::{Client, Game};
use serde_json::json;
use slotworld_inspector::{Inspector, Options};

fn get(client: &Client, path: &str, headers: &str) -> u16 {
    client.send(&format!("GET {path} HTTP/1.1\r\n{headers}\r\n\r\n")).0
}

#[test]
fn every_path_needs_the_token_which_is_new_each_time() {
    let inspectors = [Inspector::start().unwrap(), Inspector::start().unwrap()];
    let [client, other] = inspectors.each_ref().map(Client::of);
    assert!(client.host.starts_with("127.0.0.1:") && client.root.len() == 34);
    let (root, host) = (&client.root, format!("Host: {}", client.host));
    assert_eq!(get(&client, root, &host), 200);
    assert_eq!(get(&client, &format!("{root}main.js"), &host), 200);
    assert_eq!(get(&client, &format!("{root}../Cargo.toml"), &host), 404);
    for path in ["/", "//", "/main.js", &other.root, &format!("{}/", &root[..20])] {
        assert_eq!(get(&client, path, &host), 403, "{path}");
    }
    let stranger = Client { root: other.root, ..client };
    assert!(stranger.call(&json!("status")).unwrap_err().contains("token"));
    assert!(!format!("{:?}", inspectors[1]).contains(stranger.root.trim_matches('/')));
}

#[test]
fn another_host_or_origin_is_refused() {
    let inspector = Inspector::start().unwrap();
    let client = Client::of(&inspector);
    let (host, port) = (&client.host, client.host.rsplit(':').next().unwrap());
    for (headers, status) in [
        (format!("Host: localhost:{port}"), 200),
        (format!("Host: {host}\r\nOrigin: http://{host}"), 200),
        (format!("Host: game.example:{port}"), 403),
        (format!("Host: localhost.example:{port}"), 403),
        (format!("Host: game.example@{host}"), 403),
        ("Host: 127.0.0.1:1".into(), 403),
        ("Accept: */*".into(), 403),
        (format!("Host: {host}\r\nOrigin: http://game.example"), 403),
        (format!("Host: {host}\r\nOrigin: http://127.0.0.1:1"), 403),
        (format!("Host: {host}\r\nOrigin: null"), 403),
    ] {
        assert_eq!(get(&client, &client.root, &headers), status, "{headers}");
    }
}

#[test]
fn the_page_may_load_nothing_from_elsewhere() {
    let inspector = Inspector::start().unwrap();
    let client = Client::of(&inspector);
    let (_, response) =
        client.send(&format!("GET {} HTTP/1.1\r\nHost: {}\r\n\r\n", client.root, client.host));
    assert!(
        response.contains("content-security-policy: default-src 'none'; script-src 'self';"),
        "{response}"
    );
}

#[test]
fn requests_that_are_too_large_too_deep_or_malformed_are_refused_with_no_help_from_the_game() {
    let inspector = Inspector::start().unwrap();
    let client = Client::of(&inspector);
    let start = format!("POST {}api HTTP/1.1\r\nHost: {}\r\n", client.root, client.host);
    let past_limit = (1 << 20) + 1;
    for (request, status) in [
        (format!("{start}Content-Length: {past_limit}\r\n\r\n"), 413),
        (
            format!("{start}Transfer-Encoding: chunked\r\n\r\n{past_limit:x}\r\n{}", " ".repeat(past_limit)),
            413,
        ),
        (format!("{start}Cookie: {}\r\n\r\n", "a".repeat(64 << 10)), 431),
        (client.post(&"[".repeat(100_000)), 400),
        (client.post(r#"{"read":{"query":{"entity":{"id":"1v1","rows":-1}}}}"#), 400),
    ] {
        assert_eq!(client.send(&request).0, status, "{}", &request[..request.len().min(200)]);
    }
}

#[test]
fn editing_is_off_unless_the_game_turns_it_on() {
    let mut game = Game::new(Options::new().pausing(true));
    let edit = json!({ "edit": { "entity": "1v1", "name": "hp", "path": [], "text": "1" } });
    assert_eq!(game.call(edit).unwrap_err(), "this game has not turned editing on");
    let hp = game.section("1v1", "hp");
    assert_eq!((&hp["is_editable"], &hp["rows"][0]["sides"][0][0]["text"]), (&json!(false), &json!("100")));
}
