//! [`HostLayout`]: where a C or C++ compiler has put the fields of a type. It gives the type's shape and its plan.

use super::plan::{Plan, Step};
use crate::support::name::Quoted;
use alloc::{boxed::Box, format, string::String, sync::Arc, vec, vec::Vec};

/// Columns start at an address that is a multiple of this, and no layout can ask for more.
pub(crate) const MAX_ALIGN: usize = 64;

const MAX_SIZE: usize = 1 << 28;
const MAX_DEPTH: usize = 64;

/// How many fields and elements a layout can have in all. The elements of a list count once.
const MAX_PARTS: usize = 1 << 16;

/// serde has a Rust array as a tuple up to this length. A longer one matches a `Vec`.
const LONGEST_TUPLE: usize = 32;

#[derive(Clone, Debug)]
enum Kind {
    Primitive(String),
    Padding,
    Array(Arc<HostLayout>, usize),
    Struct(Vec<Field>),
}

#[derive(Clone, Debug)]
struct Field {
    name: String,
    offset: usize,
    layout: Arc<HostLayout>,
}

impl Field {
    fn is_padding(&self) -> bool {
        matches!(self.layout.kind, Kind::Padding)
    }
}

/// How the values of a run-time type lie in memory, so that code in another language can work on whole columns.
///
/// Such a type is saved and hashed as the Rust type with the same fields is. Padding is never read, and can become zero
/// at any time. A `bool` is true unless its byte is 0. An entity is the number that
/// [`Entity::to_bits`](crate::Entity::to_bits) gives, and 0 stands for [`Entity::DANGLING`](crate::Entity::DANGLING),
/// as does any number that is no handle.
///
/// [`Schema::define_with_layout`](crate::Schema::define_with_layout) takes a layout, and reports the mistakes in it.
///
/// ```
/// use slotworld::HostLayout;
///
/// // struct Unit { bool alive; float pos[2]; };
/// let unit = HostLayout::structure(12, 4)
///     .field("alive", 0, HostLayout::primitive("bool"))
///     .field("pos", 4, HostLayout::primitive("f32").array(2));
/// assert_eq!(unit.size(), 12);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct HostLayout {
    size: usize,
    align: usize,
    kind: Kind,
    defaults: Option<Arc<[u8]>>,
}

/// The size and the step of a primitive that a host can hold.
fn primitive(name: &str) -> Result<(usize, Option<Step>), String> {
    let number = |len| (len, Some(Step::Number(len)));
    Ok(match name {
        "()" => (0, None),
        "bool" => (1, Some(Step::Bool)),
        "entity" => (8, Some(Step::Entity)),
        "u8" | "i8" => number(1),
        "u16" | "i16" => number(2),
        "u32" | "i32" | "f32" => number(4),
        "u64" | "i64" | "f64" => number(8),
        _ => {
            return Err(format!(
                "`{}` is not `bool`, `entity`, `()` or a number of up to 64 bits",
                Quoted(name)
            ));
        }
    })
}

impl HostLayout {
    /// One of `bool`, `u8` to `u64`, `i8` to `i64`, `f32`, `f64` and `entity`, or `()` for a marker with no data.
    pub fn primitive(name: &str) -> Self {
        let size = primitive(name).map_or(0, |(size, _)| size);
        Self { size, align: size.max(1), kind: Kind::Primitive(name.into()), defaults: None }
    }

    /// A field of this many bytes that holds nothing, and is not in the shape.
    pub fn padding(size: usize) -> Self {
        Self { size, align: 1, kind: Kind::Padding, defaults: None }
    }

    /// An array of this layout. Up to 32 elements are saved as a Rust array is, and more as a `Vec`. Such an array also
    /// reads a shorter list, and then ends in its [defaults](Self::defaults). A delta cannot bring such a list, since its
    /// digest would differ.
    pub fn array(self, len: usize) -> Self {
        Self {
            size: self.size.saturating_mul(len),
            align: self.align,
            kind: Kind::Array(Arc::new(self), len),
            defaults: None,
        }
    }

    /// A struct with this `sizeof` and this `alignof`, which is at most 64. Its fields must leave no gap that alignment
    /// does not explain, since a field that was forgotten would not be saved.
    pub fn structure(size: usize, align: usize) -> Self {
        Self { size, align, kind: Kind::Struct(Vec::new()), defaults: None }
    }

    /// Adds a field to a struct. Fields are saved in the order of these calls. Old names can follow the name, as in
    /// `"strength/might"`. Spaces around a name do not count.
    ///
    /// # Panics
    ///
    /// If this is not the layout of a struct.
    pub fn field(mut self, name: &str, offset: usize, layout: Self) -> Self {
        let Kind::Struct(fields) = &mut self.kind else { panic!("only a `structure` has fields") };
        fields.push(Field { name: name.into(), offset, layout: Arc::new(layout) });
        self
    }

    /// Gives a value in this layout, whose parts fill in the fields and elements that an old save lacks. Without it,
    /// they come from the defaults of the layouts inside, or else are zero.
    pub fn defaults(self, value: &[u8]) -> Self {
        Self { defaults: Some(value.into()), ..self }
    }

    /// The size of a value in bytes.
    #[must_use]
    pub fn size(&self) -> usize {
        self.size
    }

    /// The text of its shape and its plan, or else what is wrong with it.
    pub(crate) fn compile(&self) -> Result<(String, Plan), String> {
        let (mut compiler, mut plan) = (Compiler { shape: String::new(), parts: 0 }, Plan::new(self.size));
        compiler.add(self, (0, 0), &mut plan)?;
        let mut defaults = vec![0; self.size];
        self.write_defaults(&mut defaults);
        plan.set_defaults(defaults);
        Ok((compiler.shape, plan))
    }

    /// The layout must have been checked, and `value` must be all zeros.
    fn write_defaults(&self, value: &mut [u8]) {
        match (&self.defaults, &self.kind) {
            (Some(defaults), _) => value.copy_from_slice(defaults),
            (None, Kind::Struct(fields)) => {
                for Field { offset, layout, .. } in fields.iter().filter(|it| !it.is_padding()) {
                    layout.write_defaults(&mut value[*offset..][..layout.size]);
                }
            }
            (None, Kind::Array(element, _)) => {
                let (first, others) = value.split_at_mut(element.size);
                element.write_defaults(first);
                if first.iter().any(|&byte| byte != 0) {
                    others.chunks_exact_mut(element.size).for_each(|other| other.copy_from_slice(first));
                }
            }
            (None, Kind::Primitive(_) | Kind::Padding) => {}
        }
    }

    /// Fails if it is an unknown primitive or an array of one. That has no size, and would be taken for a gap.
    fn check_primitive(&self) -> Result<(), String> {
        let mut part = self;
        while let Kind::Array(element, _) = &part.kind {
            part = element;
        }
        if let Kind::Primitive(name) = &part.kind { primitive(name).map(drop) } else { Ok(()) }
    }

    /// Fails unless the fields of a struct lie side by side, with only the gaps that their alignment needs.
    fn check_fields(&self, fields: &[Field]) -> Result<(), String> {
        let Self { size, align, .. } = *self;
        if !align.is_power_of_two() || align > MAX_ALIGN || !size.is_multiple_of(align) {
            return Err(format!(
                "its alignment of {align} must be a power of two up to {MAX_ALIGN} that divides its size of {size}"
            ));
        }
        let gap = |start: usize, end: usize, align: usize| match end - start < align {
            true => Ok(()),
            false => Err(format!(
                "no field has the {} bytes at offset {start}, so they would not be saved; list their field, or list \
                 them as padding",
                end - start
            )),
        };
        let (mut by_offset, mut end, mut last) = (Vec::from_iter(fields), 0, "");
        by_offset.sort_by_key(|field| (field.offset, field.layout.size));
        for Field { name, offset, layout } in by_offset {
            layout.check_primitive().map_err(|reason| format!("in `{}`, {reason}", Quoted(name)))?;
            if offset.saturating_add(layout.size) > size {
                return Err(format!("the field `{}` ends beyond the struct's {size} bytes", Quoted(name)));
            } else if *offset < end {
                return Err(format!("the fields `{}` and `{}` overlap", Quoted(last), Quoted(name)));
            }
            // In a packed struct, a field is aligned no further than the struct and its own offset are.
            gap(end, *offset, layout.align.clamp(1, 1 << (align | offset).trailing_zeros()))?;
            (end, last) = (offset + layout.size, name);
        }
        gap(end, size, align)
    }
}

struct Compiler {
    shape: String,
    parts: usize,
}

impl Compiler {
    /// Appends the shape of a part that lies at this offset and this depth, and adds its steps to the plan.
    fn add(
        &mut self,
        part: &HostLayout,
        (offset, depth): (usize, usize),
        plan: &mut Plan,
    ) -> Result<(), String> {
        self.parts += 1;
        if part.size > MAX_SIZE || depth > MAX_DEPTH || self.parts > MAX_PARTS {
            return Err(format!(
                "it has more than {MAX_SIZE} bytes, {MAX_DEPTH} levels or {MAX_PARTS} parts"
            ));
        } else if let Some(defaults) = part.defaults.as_ref().filter(|it| it.len() != part.size) {
            return Err(format!("it has {} bytes, but its defaults have {}", part.size, defaults.len()));
        }
        match part.kind {
            Kind::Primitive(ref name) => {
                primitive(name)?.1.into_iter().for_each(|step| plan.add(offset, step));
                self.shape += name;
            }
            Kind::Padding => return Err("padding can only be a field of a struct".into()),
            Kind::Array(..) if part.size == 0 => return Err("an array has no bytes".into()),
            Kind::Array(ref element, len) if len <= LONGEST_TUPLE => {
                for at in 0..len {
                    self.shape.push(if at == 0 { '(' } else { ',' });
                    self.add(element, (offset + at * element.size, depth + 1), plan)?;
                }
                self.shape.push(')');
            }
            Kind::Array(ref element, len) => {
                let mut own = Box::new(Plan::new(element.size));
                self.shape.push('[');
                self.add(element, (0, depth + 1), &mut own)?;
                self.shape.push(']');
                plan.add(offset, Step::List { len, element: own });
            }
            Kind::Struct(ref fields) => {
                part.check_fields(fields)?;
                self.shape.push('{');
                for (at, field) in fields.iter().filter(|it| !it.is_padding()).enumerate() {
                    self.shape.extend((at > 0).then_some(','));
                    self.name(&field.name);
                    let added = self.add(&field.layout, (offset + field.offset, depth + 1), plan);
                    added.map_err(|reason| format!("in `{}`, {reason}", Quoted(&field.name)))?;
                }
                self.shape.push('}');
            }
        }
        Ok(())
    }

    /// Appends a field's names, so that none of their letters but `/` has a meaning in the shape.
    fn name(&mut self, name: &str) {
        for letter in name.chars() {
            self.shape.extend((!letter.is_alphanumeric() && !matches!(letter, '/' | '_')).then_some('\\'));
            self.shape.push(letter);
        }
        self.shape.push(':');
    }
}
