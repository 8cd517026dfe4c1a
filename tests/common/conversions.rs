//! Turns the formats that are only read into those that are written, and back, byte by byte. It reads no value, so a
//! comparison with its result shows that plain values have kept their bytes.

// Several test programs include this file, and none needs all of it.
#![allow(dead_code)]

/// The sections that start with a type's name. In format 3 a byte follows it, which is 0 for a plain list.
const NAMED: [&[u8]; 7] = [b"COLM", b"RSRC", b"EVNT", b"KEPT", b"CHNG", b"SPRS", b"RELN"];
const NO_FEATURES: (&[u8], [u8; 8]) = (b"NEED", [0; 8]);

fn take<'a>(bytes: &mut &'a [u8], len: usize) -> &'a [u8] {
    bytes.split_off(..len).unwrap()
}

fn take_sized<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let len = u64::from_le_bytes(take(bytes, 8).try_into().unwrap());
    take(bytes, len as usize)
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u64).to_le_bytes(), bytes].concat()
}

fn sealed(mut file: Vec<u8>) -> Vec<u8> {
    file.extend([0; 8]);
    slotworld::reseal(&mut file);
    file
}

/// The tag and the payload of each section of a save.
pub fn sections(save: &[u8]) -> Vec<(&[u8], Vec<u8>)> {
    let (mut rest, mut sections) = (&save[12..save.len() - 8], Vec::new());
    while !rest.is_empty() {
        sections.push((take(&mut rest, 4), take_sized(&mut rest).to_vec()));
    }
    sections
}

fn save_of(format: u32, sections: &[(&[u8], Vec<u8>)]) -> Vec<u8> {
    let mut save = [&b"SLOTWRLD"[..], &format.to_le_bytes()].concat();
    sections.iter().for_each(|(tag, payload)| save.extend([tag, &*sized(payload)].concat()));
    sealed(save)
}

fn after_name(mut payload: &[u8]) -> usize {
    8 + take_sized(&mut payload).len()
}

/// A save of format 1 or 2 in format 3. Its shapes stay as they are, and all its lists are plain.
pub fn upgraded(save: &[u8]) -> Vec<u8> {
    let mut sections = sections(save);
    match save[8] {
        1 => sections.insert(0, (NO_FEATURES.0, NO_FEATURES.1.into())),
        format => assert_eq!(format, 2),
    }
    for (_, payload) in sections.iter_mut().filter(|(tag, _)| NAMED.contains(tag)) {
        payload.insert(after_name(payload), 0);
    }
    save_of(3, &sections)
}

/// A save of format 3 with no record of its set-up, which the older formats lack.
pub fn without_set_up(save: &[u8]) -> Vec<u8> {
    let mut sections = sections(save);
    sections.retain(|(tag, _)| *tag != b"SETU");
    save_of(3, &sections)
}

/// A save of format 3 in format 1. It must have no features and no tagged list.
pub fn downgraded(save: &[u8]) -> Vec<u8> {
    let save = &without_set_up(save);
    let mut sections = sections(save);
    assert_eq!((save[8], sections.remove(0)), (3, (NO_FEATURES.0, NO_FEATURES.1.into())));
    for (_, payload) in sections.iter_mut().filter(|(tag, _)| NAMED.contains(tag)) {
        assert_eq!(payload.remove(after_name(payload)), 0, "a list is tagged");
    }
    save_of(1, &sections)
}

/// The sections of a save of format 3, apart from the manifest, the set-up and the values of one type.
pub fn sections_without<'a>(save: &'a [u8], name: &str) -> Vec<(&'a [u8], Vec<u8>)> {
    let (mut sections, name) = (sections(save), sized(name.as_bytes()));
    sections.retain(|(tag, payload)| {
        *tag != b"TYPE" && *tag != b"SETU" && !(NAMED.contains(tag) && payload.starts_with(&name))
    });
    sections
}

fn take_number(bytes: &mut &[u8]) -> usize {
    let len = 1 + bytes.iter().position(|&byte| byte < 128).unwrap();
    take(bytes, len).iter().rev().fold(0, |number, &byte| number << 7 | usize::from(byte & 127))
}

/// A delta of format 1 in format 2, with no features, no tagged list and no set-up.
pub fn upgraded_delta(delta: &[u8]) -> Vec<u8> {
    assert_eq!(delta[8], 1);
    let (mut new, mut rest) = (delta[..delta.len() - 8].to_vec(), &delta[44..]);
    let mut zeros = vec![44];
    for _ in 0..take_number(&mut rest) {
        // The name, the kind, the version and the shape.
        for is_text in [true, false, false, true] {
            let number = take_number(&mut rest);
            take(&mut rest, if is_text { number } else { 0 });
        }
        zeros.push(delta.len() - rest.len());
    }
    zeros.push(delta.len() - rest.len());
    zeros.into_iter().rev().for_each(|at| new.insert(at, 0));
    let len = new.len() as u64 + 8;
    new[8] = 2;
    new[12..20].copy_from_slice(&len.to_le_bytes());
    sealed(new)
}

/// A delta of format 2 with no settings.
pub fn delta_without_set_up(delta: &[u8]) -> Vec<u8> {
    let skip = |rest: &mut &[u8], fields: &[bool]| {
        for &is_text in fields {
            let number = take_number(rest);
            take(rest, if is_text { number } else { 0 });
        }
    };
    let rest = &mut &delta[45..];
    (0..take_number(rest)).for_each(|_| skip(rest, &[true, false, false, true, false]));
    let start = delta.len() - rest.len();
    while rest[0] != 0 {
        skip(rest, &[false, false, true]);
    }
    sealed([&delta[..start], &rest[..rest.len() - 8]].concat())
}

/// A compact JSON text of format 2 in format 1, if no value in it has a suffix. The markers are its types with no data.
pub fn downgraded_json(json: &str, markers: &[&str]) -> String {
    let mut rest = json.strip_prefix(r#"{"format":2,"game_version":1,"#).unwrap();
    for (new_key, end) in [(r#""version_1":["#, "],"), (r#""shapes":{"#, "\"},"), (r#""dead":["#, "],")] {
        rest = rest.strip_prefix(new_key).map_or(rest, |list| list.split_once(end).unwrap().1);
    }
    let rest = match rest.split_once(r#""set_up":["#) {
        Some((before, list)) => before.to_owned() + list.split_once("],").unwrap().1,
        None => rest.to_owned(),
    };
    let as_null =
        |json: String, name| json.replace(&format!(r#""{name}":{{}}"#), &format!(r#""{name}":null"#));
    markers.iter().fold(format!(r#"{{"format":1,{rest}"#), as_null)
}
