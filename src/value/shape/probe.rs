//! A deserializer that steers a type down one path, and notes what the type asks for at its end.

use crate::handle::{ENTITY_NAME, HANDLE_NAME, PoolId};
use crate::support::fault::Fault;
use core::hash::{Hash, Hasher};
use core::{any::type_name, cell::Cell};
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

pub(super) type Names = &'static [&'static str];

/// Runs a type's `Deserialize` on a probe.
pub(super) type Runner = fn(Probe<'_>);

pub(super) fn runner<T: DeserializeOwned>() -> Runner {
    |probe| drop(T::deserialize(probe))
}

/// What a type asks a deserializer for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Request {
    /// Its text, and the number of its bytes if that is fixed.
    Primitive(&'static str, Option<usize>),
    /// Whatever comes.
    Any,
    Option,
    Sequence,
    Map,
    Tuple(usize),
    Struct(Names),
    Enum(Names),
}

/// The visitor that came with a request. Two equal requests from equal askers come from one type.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Asker {
    pub(super) visitor: &'static str,
    /// The Rust name and the size of what the visitor makes.
    pub(super) value: &'static str,
    pub(super) size: usize,
}

impl Asker {
    fn of<'de, V: Visitor<'de>>() -> Self {
        Self { visitor: type_name::<V>(), value: type_name::<V::Value>(), size: size_of::<V::Value>() }
    }

    /// The visitor of a variant's fields makes the enum itself, which must not look like recursion.
    const VARIANT: Self = Self { visitor: "", value: "", size: 0 };
}

/// How a child is entered.
#[derive(Clone, Copy)]
pub(super) enum Entrance {
    /// As the only field of a struct or as the variant of an enum, by its name.
    Name(&'static str),
    /// The same, by its position.
    Index,
    /// After made-up values for the children before it.
    MadeUp(Filler),
}

/// Which values are made up.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Filler {
    /// Ones and empty lists.
    Plain,
    /// The same, but texts can be borrowed, and a string of bytes has the 16 of a UUID.
    Borrowed,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) child: usize,
    pub(super) entrance: Entrance,
}

/// The settings and the results of one attempt to steer a `Deserialize` down a path.
pub(super) struct Attempt {
    pub(super) max_depth: usize,
    /// What was asked for at the end of the path.
    pub(super) found: Cell<Option<(Request, Asker)>>,
    /// The size of the value that the last step entered. It can differ from that of the asker's.
    pub(super) size: Cell<usize>,
    /// A number for the field or variant that the type took the last step to mean.
    pub(super) member: Cell<Option<u64>>,
}

/// Follows `path`, or with no path makes up a value so that a later sibling can be reached.
#[derive(Clone, Copy)]
pub(super) struct Probe<'a> {
    run: &'a Attempt,
    path: Option<&'a [Step]>,
    depth: usize,
    filler: Filler,
    /// The Rust type that is being made up.
    wanted: &'static str,
    /// Whether a game's code will convert what is being made up, as `#[serde(from)]` does.
    is_converted: bool,
}

/// Whether a Rust type is made only of types that are known not to panic on an empty text.
fn is_harmless(rust: &str) -> bool {
    let paths = rust.split(|it: char| !(it.is_alphanumeric() || it == '_' || it == ':'));
    let mut crates = paths.filter_map(|path| Some(path.split_once("::")?.0));
    crates.all(|name| matches!(name, "core" | "alloc" | "std" | "uuid"))
}

impl<'a> Probe<'a> {
    pub(super) fn new(run: &'a Attempt, path: &'a [Step]) -> Self {
        Self { run, path: Some(path), depth: 0, filler: Filler::Plain, wanted: "", is_converted: false }
    }

    /// Notes the request and stops if the path ends here. Otherwise gives the step to take, if any,
    /// and the probe for the children.
    fn meet(self, request: Request, asker: Asker) -> Result<(Option<Step>, Self), Fault> {
        let deeper = self.deeper(asker)?;
        match self.path {
            None if deeper.may_panic(request, asker) => Err(Fault::new("risky")),
            None => Ok((None, deeper)),
            Some([step, rest @ ..]) => Ok((Some(*step), Self { path: Some(rest), ..deeper })),
            Some([]) => {
                self.run.found.set(self.run.found.get().or(Some((request, asker))));
                Err(Fault::new("found"))
            }
        }
    }

    fn deeper(self, asker: Asker) -> Result<Self, Fault> {
        if self.depth > self.run.max_depth {
            return Err(Fault::new("too deep"));
        }
        let converts = self.wanted != asker.value && !is_harmless(self.wanted);
        Ok(Self { depth: self.depth + 1, wanted: "", is_converted: self.is_converted || converts, ..self })
    }

    /// A game's own code may panic on a made-up text or an empty list, and not every build survives that. All builds
    /// must find one shape, so none of them tries.
    fn may_panic(self, request: Request, asker: Asker) -> bool {
        match request {
            Request::Primitive("str" | "[u8]", _) => self.is_converted || !is_harmless(asker.value),
            Request::Sequence | Request::Map | Request::Any => self.is_converted,
            _ => false,
        }
    }

    /// The probe for a child of the Rust type `T`.
    fn making<T>(self) -> Self {
        if self.path.is_some_and(<[_]>::is_empty) {
            self.run.size.set(size_of::<T>());
        }
        Self { wanted: if self.path.is_none() { type_name::<T>() } else { "" }, ..self }
    }

    /// The children of a sequence, a map, a tuple or a struct.
    fn children(self, request: Request, asker: Asker) -> Result<Children<'a>, Fault> {
        let (step, mut probe) = self.meet(request, asker)?;
        let len = match request {
            Request::Struct(names) => names.len(),
            Request::Tuple(len) => len,
            Request::Map => 2 * usize::from(step.is_some()),
            _ => usize::from(step.is_some()),
        };
        let mut key = None;
        match step.map(|step| step.entrance) {
            Some(Entrance::MadeUp(filler)) => probe.filler = filler,
            _ => key = step,
        }
        let (target, len) = if key.is_some() { (Some(0), 1) } else { (step.map(|step| step.child), len) };
        Ok(Children { probe, target, next: 0, len, key })
    }

    fn fields<'de, V: Visitor<'de>>(
        self,
        request: Request,
        asker: Asker,
        visitor: V,
    ) -> Result<V::Value, Fault>
    where
        'a: 'de,
    {
        let children = self.children(request, asker)?;
        if children.key.is_some() { visitor.visit_map(children) } else { visitor.visit_seq(children) }
    }

    /// Offers a field or a variant. serde's derive reads it into an enum, whose variant is the same for
    /// a name and for its aliases.
    fn identify<'de, S: DeserializeSeed<'de>>(self, step: Step, seed: S) -> Result<S::Value, Fault> {
        let member = match step.entrance {
            Entrance::Name(name) => seed.deserialize(IntoDeserializer::<Fault>::into_deserializer(name)),
            _ => seed.deserialize((step.child as u32).into_deserializer()),
        }?;
        if self.path.is_some_and(<[_]>::is_empty) {
            let mut number = Number(0);
            core::mem::discriminant(&member).hash(&mut number);
            self.run.member.set(Some(number.0));
        }
        Ok(member)
    }
}

/// Gets a number out of a `Discriminant`, which offers no other way.
struct Number(u64);

impl Hasher for Number {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |number, &byte| number.rotate_left(8) ^ u64::from(byte));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

macro_rules! primitives {
    ($($method:ident $name:literal $size:expr, $visit:ident($($value:expr)?);)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.meet(Request::Primitive($name, $size), Asker::of::<V>())?;
            visitor.$visit($($value)?)
        }
    )*};
}

impl<'de, 'a: 'de> de::Deserializer<'de> for Probe<'a> {
    type Error = Fault;

    primitives! {
        deserialize_bool "bool" Some(1), visit_bool(false); deserialize_char "char" None, visit_char('a');
        deserialize_u8 "u8" Some(1), visit_u8(1); deserialize_u16 "u16" Some(2), visit_u16(1);
        deserialize_u32 "u32" Some(4), visit_u32(1); deserialize_u64 "u64" Some(8), visit_u64(1);
        deserialize_i8 "i8" Some(1), visit_i8(1); deserialize_i16 "i16" Some(2), visit_i16(1);
        deserialize_i32 "i32" Some(4), visit_i32(1); deserialize_i64 "i64" Some(8), visit_i64(1);
        deserialize_u128 "u128" Some(16), visit_u128(1); deserialize_i128 "i128" Some(16), visit_i128(1);
        deserialize_f32 "f32" Some(4), visit_f32(1.0); deserialize_f64 "f64" Some(8), visit_f64(1.0);
        deserialize_unit "()" Some(0), visit_unit();
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.meet(Request::Any, Asker::of::<V>())?;
        visitor.visit_unit()
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.meet(Request::Primitive("str", None), Asker::of::<V>())?;
        if self.filler == Filler::Plain { visitor.visit_str("") } else { visitor.visit_borrowed_str("") }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.meet(Request::Primitive("[u8]", None), Asker::of::<V>())?;
        if self.filler == Filler::Plain {
            visitor.visit_bytes(&[])
        } else {
            visitor.visit_borrowed_bytes(&[1; 16])
        }
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let (handle, asker) = (|name| Request::Primitive(name, Some(8)), Asker::of::<V>());
        match name {
            ENTITY_NAME => self.meet(handle("entity"), asker)?,
            HANDLE_NAME => self.meet(handle("handle"), asker)?,
            // Only as a tuple of one does a newtype show the Rust type that it wraps.
            _ if self.path.is_none() && name != PoolId::SERDE_NAME => {
                return visitor.visit_seq(self.children(Request::Tuple(1), asker)?);
            }
            _ => return visitor.visit_newtype_struct(self.deeper(asker)?),
        };
        visitor.visit_u64(1 << 32 | 1)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.meet(Request::Option, Asker::of::<V>())? {
            (Some(_), inner) => visitor.visit_some(inner),
            (None, _) => visitor.visit_none(),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_seq(self.children(Request::Sequence, Asker::of::<V>())?)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_map(self.children(Request::Map, Asker::of::<V>())?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_seq(self.children(Request::Tuple(len), Asker::of::<V>())?)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.fields(Request::Struct(fields), Asker::of::<V>(), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_enum(self.variant(variants, Asker::of::<V>())?)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// Values up to the child at `target`, which the probe then enters.
struct Children<'a> {
    probe: Probe<'a>,
    target: Option<usize>,
    next: usize,
    len: usize,
    /// The only field to offer to a struct.
    key: Option<Step>,
}

impl<'de, 'a: 'de> de::SeqAccess<'de> for Children<'a> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        if self.next >= self.len {
            return Ok(None);
        }
        let path = self.probe.path.filter(|_| self.target == Some(self.next));
        self.next += 1;
        seed.deserialize(Probe { path, ..self.probe }.making::<S::Value>()).map(Some)
    }
}

impl<'de, 'a: 'de> de::MapAccess<'de> for Children<'a> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        match self.key.take() {
            Some(step) => self.probe.identify(step, seed).map(Some),
            None => de::SeqAccess::next_element_seed(self, seed),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        de::SeqAccess::next_element_seed(self, seed)?.ok_or_else(|| Fault::new("no value"))
    }
}

struct Variant<'a> {
    step: Step,
    payload: Probe<'a>,
}

impl<'a> Probe<'a> {
    fn variant(self, variants: Names, asker: Asker) -> Result<Variant<'a>, Fault> {
        let (step, payload) = self.meet(Request::Enum(variants), asker)?;
        // A made-up value takes the variants in turn as it goes down, so that recursion can end.
        let child = self.depth % variants.len().max(1);
        let entrance = Entrance::Name(variants.get(child).copied().unwrap_or(""));
        Ok(Variant { step: step.unwrap_or(Step { child, entrance }), payload })
    }
}

impl<'de, 'a: 'de> de::EnumAccess<'de> for Variant<'a> {
    type Error = Fault;
    type Variant = Probe<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Probe<'a>), Fault> {
        Ok((self.payload.identify(self.step, seed)?, self.payload))
    }
}

impl<'de, 'a: 'de> de::VariantAccess<'de> for Probe<'a> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        self.meet(Request::Primitive("()", Some(0)), Asker::VARIANT).map(|_| ())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self.making::<S::Value>())
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_seq(self.children(Request::Tuple(len), Asker::VARIANT)?)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, Fault> {
        self.fields(Request::Struct(fields), Asker::VARIANT, visitor)
    }
}
