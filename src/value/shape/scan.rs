//! Finding where a plain value ends, and checking it as a Rust type of its shape would.

use super::scalar::Scalar;
use super::tree::{Node, Part, PartId, Shape};
use crate::handle::Entity;
use crate::support::fault::Fault;
use crate::value::limits::Quota;

/// How deep a value is at some point. The codec of a Rust type counts only options, sequences, maps and enums,
/// since the type bounds the rest. A shape does not, so its tuples and structs have a limit too.
#[derive(Clone, Copy)]
pub(crate) struct Depth {
    limit: u32,
    counted: u32,
    /// How many more levels of any kind there can be.
    left: u32,
}

impl Depth {
    /// For bytes, given `Limits::depth`. It admits the deepest values of a Rust type with two structs to a level.
    pub(in crate::value) fn of_bytes(limit: u32) -> Self {
        Self { limit, counted: 0, left: limit.max(128).saturating_mul(3) }
    }

    /// For a deserializer, through which a level takes 9 KiB of stack in a debug build.
    pub(in crate::value) fn of_deserializer(limit: u32) -> Self {
        Self { limit, counted: 0, left: limit.max(128).saturating_add(32) }
    }

    /// The depth of the parts of a value of this kind.
    #[inline]
    pub(super) fn inside(self, node: &Node) -> Result<Self, Fault> {
        self.deeper(!matches!(node, Node::Tuple(_) | Node::Struct(_)))
    }

    /// One level further in, which counts against `Limits::depth` or not.
    #[inline]
    pub(in crate::value) fn deeper(self, is_counted: bool) -> Result<Self, Fault> {
        let counted = self.counted + u32::from(is_counted);
        match counted <= self.limit && self.left > 0 {
            true => Ok(Self { counted, left: self.left - 1, ..self }),
            false => Err(Fault::limit("depth", self.limit.into())),
        }
    }
}

/// What a scan of bytes from outside does beside measuring them.
struct Checks<'c> {
    quota: &'c mut Quota,
    /// It is told each entity, and where its bytes start.
    entity: &'c mut dyn FnMut(usize, Entity),
}

struct Scan<'a, 'c> {
    shape: &'a Shape,
    bytes: &'a [u8],
    at: usize,
    checks: Option<Checks<'c>>,
}

#[cold]
fn unfit(what: &str) -> Fault {
    Fault::new(format_args!("the bytes end early, or are not a valid {what}"))
}

impl Shape {
    /// Checks the first `count` values of some bytes, and returns how many bytes follow them. `entity` is told each
    /// entity in them, and where its bytes start.
    pub(in crate::value) fn check_front(
        &self,
        bytes: &[u8],
        count: usize,
        quota: &mut Quota,
        entity: &mut dyn FnMut(usize, Entity),
    ) -> Result<usize, Fault> {
        let depth = Depth::of_bytes(quota.limits.depth);
        let mut scan = Scan { shape: self, bytes, at: 0, checks: Some(Checks { quota, entity }) };
        match self.width().filter(|_| self.parts[0].takes_any_bytes) {
            Some(width) => _ = scan.take(width.saturating_mul(count), "value")?,
            None => (0..count).try_for_each(|_| scan.part(0, depth))?,
        }
        Ok(bytes.len() - scan.at)
    }

    /// Takes one part's value off the front of bytes that have been checked.
    #[inline]
    pub(in crate::value) fn split_off<'a>(&self, id: PartId, bytes: &mut &'a [u8]) -> &'a [u8] {
        let len = self.parts[id].width.unwrap_or_else(|| self.measure(id, bytes));
        bytes.split_off(..len).expect("the bytes have been checked")
    }

    #[inline(never)]
    fn measure(&self, id: PartId, bytes: &[u8]) -> usize {
        let mut scan = Scan { shape: self, bytes, at: 0, checks: None };
        scan.part(id, Depth::of_bytes(u32::MAX)).expect("the bytes have been checked");
        scan.at
    }
}

impl<'a> Scan<'a, '_> {
    fn take(&mut self, len: usize, what: &str) -> Result<&'a [u8], Fault> {
        let bytes = self.bytes[self.at..].get(..len).ok_or_else(|| unfit(what))?;
        self.at += len;
        Ok(bytes)
    }

    fn number(&mut self, len: usize, what: &str) -> Result<u64, Fault> {
        Ok(self.take(len, what)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn part(&mut self, id: PartId, depth: Depth) -> Result<(), Fault> {
        let part = &self.shape.parts[self.shape.resolve(id)];
        match part.width.filter(|_| part.takes_any_bytes || self.checks.is_none()) {
            Some(width) => self.take(width, "value").map(|_| ()),
            None => self.look_into(part, depth),
        }
    }

    #[inline(never)]
    fn look_into(&mut self, part: &Part, depth: Depth) -> Result<(), Fault> {
        let inside = || depth.inside(&part.node);
        match &part.node {
            Node::Recursion { .. } | Node::Any => Err(Fault::new("a part of its shape is not known")),
            Node::Primitive("bool", _) => {
                self.number(1, "bool").and_then(|it| if it < 2 { Ok(()) } else { Err(unfit("bool")) })
            }
            Node::Primitive(name, width) => self.primitive(name, *width),
            Node::Option(inner) => match self.number(1, "option")? {
                0 => Ok(()),
                1 => self.part(*inner, inside()?),
                _ => Err(unfit("option")),
            },
            Node::Sequence(element) => self.collection(&[*element], inside()?),
            Node::Map(entry) => self.collection(entry, inside()?),
            Node::Tuple(elements) => elements.iter().try_for_each(|&element| self.part(element, inside()?)),
            Node::Struct(fields) => fields.iter().try_for_each(|field| self.part(field.part, inside()?)),
            Node::Enum(variants) => {
                let variant =
                    variants.get(self.number(4, "variant")? as usize).ok_or_else(|| unfit("variant"))?;
                self.part(variant.part, inside()?)
            }
        }
    }

    fn primitive(&mut self, name: &str, width: Option<usize>) -> Result<(), Fault> {
        let start = self.at;
        let len = match (name, width) {
            (_, Some(width)) => width,
            ("char", _) => self.bytes.get(start).map_or(1, |first| first.leading_ones().max(1) as usize),
            _ => self.number(8, name)?.try_into().unwrap_or(usize::MAX),
        };
        self.take(len, name)?;
        if let Some(checks) = self.checks.as_mut().filter(|_| name != "[u8]")
            && let Scalar::Entity(entity) =
                Scalar::read(name, &self.bytes[start..self.at]).ok_or_else(|| unfit(name))?
        {
            (checks.entity)(start, entity);
        }
        Ok(())
    }

    fn collection(&mut self, element: &[PartId], depth: Depth) -> Result<(), Fault> {
        let (len, parts) = (self.number(8, "length")?, &self.shape.parts);
        let is_skipped = |id: PartId| parts[id].takes_any_bytes || self.checks.is_none();
        let width: Option<usize> = element.iter().map(|&id| parts[id].width.filter(|_| is_skipped(id))).sum();
        if let Some(Checks { quota, .. }) = &mut self.checks {
            quota.spend_elements(len)?;
            if width == Some(0) && len > 0 {
                quota.spend_empty_element(len.try_into().unwrap_or(usize::MAX))?;
            }
        }
        match width {
            Some(width) => {
                self.take(width.saturating_mul(len.try_into().unwrap_or(usize::MAX)), "sequence").map(|_| ())
            }
            None => (0..len).try_for_each(|_| element.iter().try_for_each(|&id| self.part(id, depth))),
        }
    }
}
