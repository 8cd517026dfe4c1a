//! The codec against bincode's own serde support.

use super::encoder::CONFIG;
use super::read::Decoder;
use super::write::encode;
use crate::value::{Form, Hasher, Mode, Quota, Shape};
use alloc::{collections::BTreeMap, string::String, vec, vec::Vec};
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Every {
    Unit,
    Newtype(Option<Option<bool>>),
    Tuple(u8, u16, u32, u64, u128, usize),
    Struct { signed: (i8, i16, i32, i64, i128), floats: [f32; 2], double: f64, letter: char },
    PairView(String, Vec<u8>, BTreeMap<String, ()>, core::net::Ipv4Addr),
}

#[test]
fn the_bytes_are_those_of_bincode() {
    let value = vec![
        Every::Unit,
        Every::Newtype(Some(None)),
        Every::Newtype(Some(Some(true))),
        Every::Tuple(1, 2, 3, 4, 5, 6),
        Every::Struct { signed: (-1, -2, -3, -4, -5), floats: [-0.0, 1.5], double: 1e300, letter: 'é' },
        Every::PairView("größe".repeat(999), vec![7; 5000], [("k".into(), ())].into(), [1, 2, 3, 4].into()),
    ];
    let mut bytes = Vec::new();
    encode(&value, &mut bytes).unwrap();
    assert_eq!(bytes, bincode::serde::encode_to_vec(&value, CONFIG).unwrap());
    let mut quota = Quota::new(Default::default(), bytes.len());
    let decoded = Decoder::new(&bytes, false, &mut quota).read_all::<Vec<Every>>(1).unwrap();
    assert_eq!(decoded, [value]);
}

#[test]
fn a_slice_has_the_bytes_of_its_values_wherever_a_batch_or_the_stage_ends() {
    fn check<T: Serialize + serde::de::DeserializeOwned + 'static>(value: impl Fn(usize) -> T) {
        let values: Vec<T> = (0..600).map(value).collect();
        let form = Form::of_rust_type::<()>(Shape::of::<T>());
        for len in (0..20).chain(250..270).chain([600]) {
            let (mut bytes, mut hasher) = (Vec::new(), Hasher::new(Mode::Plain));
            hasher.set_form(Some(&form));
            assert!(!Form::write_list(Some(&form), &mut bytes, &|out| out.slice(&values[..len])).unwrap());
            assert_eq!(bytes, bincode::serde::encode_to_vec(&values[..len], CONFIG).unwrap()[8..]);
            let page = twox_hash::XxHash3_64::oneshot(&[&[0; 8], &bytes[..]].concat());
            assert_eq!(hasher.hash_page_of(&values, 0..len).unwrap(), page);
        }
    }
    check(|_| ());
    check(|at| at as u64);
    check(|at| [at as f32; 5]);
    check(|at| (at as u8, at as u32, at % 2 == 0));
    check(|at| [at as u64; 32]);
    check(|at| ([at as u64; 32], 1_u8));
    check(|at| at.is_multiple_of(3).then_some(at as u16));
    // It is small in memory, and can overflow the stage.
    check(|at| "x".repeat(at * 7).into_boxed_str());
}

#[test]
fn a_path_is_checked_once() {
    use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    #[derive(Deserialize)]
    struct Counted(u8);
    impl Serialize for Counted {
        fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            CALLS.fetch_add(1, Relaxed);
            out.serialize_u8(self.0)
        }
    }
    type Value = Option<Result<Vec<Counted>, Counted>>;
    let values: Vec<Value> =
        (0..100).flat_map(|_| [None, Some(Ok(vec![Counted(1)])), Some(Err(Counted(2)))]).collect();
    let form = Form::of_rust_type::<Value>(Shape::of::<Value>());
    let calls = [(); 2].map(|()| {
        assert!(!Form::write_list(Some(&form), &mut Vec::new(), &|out| out.slice(&values)).unwrap());
        CALLS.swap(0, Relaxed)
    });
    assert_eq!(calls, [202, 200]);
}
