//! Values that are too large to spell whole.

use crate::tool::Folder;
use serde::{Deserialize, Serialize};
use slotworld::prelude::*;
use std::collections::BTreeMap;

#[derive(Clone, Serialize, Deserialize)]
struct Cell {
    has_been_seen_by_the_player: bool,
}

#[derive(Clone, Serialize, Deserialize)]
enum Layer {
    Cells(Option<Vec<Cell>>),
    Bytes(Vec<u8>),
}

#[derive(Clone, Serialize, Deserialize)]
struct Atlas {
    layers: Vec<Layer>,
    towns: BTreeMap<u32, u8>,
}

/// Saves of two atlases, whose lists have about this many items.
fn folder(len: usize) -> Folder {
    let cells = |seen| {
        Layer::Cells(Some((0..len).map(|at| Cell { has_been_seen_by_the_player: at == seen }).collect()))
    };
    let towns = BTreeMap::from_iter((1..len as u32 / 4).map(|town| (town, 1)));
    let first =
        Atlas { layers: vec![cells(700), Layer::Bytes(vec![0; len]), Layer::Bytes(vec![0; len])], towns };
    let mut second = first.clone();
    second.layers = vec![cells(len), Layer::Bytes(vec![0; len + 1]), cells(0)];
    second.towns.extend([(0, 5), (200, 2)]);
    second.towns.remove(&7);

    let (folder, schema) = (Folder::new(), Schema::new().resource::<Atlas>("atlas"));
    for (name, atlas) in [("a.sav", first), ("b.sav", second)] {
        let mut world = World::new();
        world.insert_resource(atlas);
        folder.write(name, schema.save(&world).unwrap());
    }
    folder
}

#[test]
fn diff_finds_the_fields_inside_and_cuts_a_long_line_short() {
    let out = folder(5000).run("diff a.sav b.sav").out;
    let mut lines = Vec::from_iter(out.lines().map(|line| line.strip_prefix("resource atlas.").unwrap()));
    let long = lines.remove(2);
    assert!(
        long.starts_with("layers[2]: Bytes([0, 0, ") && long.contains(", …]) -> Cells([{has_been"),
        "{long}"
    );
    assert_eq!(
        lines,
        [
            "layers[0].Cells[700].has_been_seen_by_the_player: true -> false",
            "layers[1].Bytes[5000]: (absent) -> 0",
            "towns[7]: 1 -> (absent)",
            "towns[200]: 1 -> 2",
            "towns[0]: (absent) -> 5",
        ]
    );
}

/// Linux tells the most memory that a process has had, and `view` is still there to be asked about.
#[cfg(target_os = "linux")]
#[test]
fn comparing_takes_less_than_ten_times_the_saves() {
    use crate::client::Client;
    use serde_json::json;
    use std::io::{BufRead, BufReader};

    let peak = |len| {
        let folder = folder(len);
        let mut viewer =
            folder.command("view a.sav b.sav").stdout(std::process::Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(viewer.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let client = Client::at(line.split(' ').nth(1).unwrap());
        let answers =
            [json!({ "changes": { "page": 0 } }), json!({ "resource": { "name": "atlas", "rows": 200 } })]
                .map(|query| client.call(&json!({ "read": { "query": query } })));
        let status = std::fs::read_to_string(format!("/proc/{}/status", viewer.id())).unwrap();
        viewer.kill().and_then(|()| viewer.wait()).unwrap();
        assert!(answers.iter().all(|answer| answer.as_ref().unwrap().to_string().contains("700")));
        let kilobytes: usize =
            status.split_whitespace().skip_while(|&it| it != "VmHWM:").nth(1).unwrap().parse().unwrap();
        [1024 * kilobytes, folder.read("a.sav").len() + folder.read("b.sav").len()]
    };
    let ([small, small_input], [large, large_input]) = (peak(5000), peak(400_000));
    assert!(large.saturating_sub(small) < 10 * (large_input - small_input), "{large} against {small}");
}
