//! Defining the host's types.

use crate::pointers::{Descriptor, Out, bytes, descriptor, each_descriptor, handle, text};
use crate::schema::{Game, sw_schema};
use crate::status::{Outcome, Stop, fail, guard, sw_status};
use slotworld::{HostLayout, Relation, RunTimeRef, RunTimeType, SavedKind, Schema};
use smallvec::SmallVec;
use std::ffi::{c_char, c_void};
use std::hash::{DefaultHasher, Hash, Hasher};

/// A type of one schema, from `sw_define`. No type is 0.
pub type sw_type = u64;

/// A kind of type: its values lie in columns, with those of the entities that have the same components.
pub const SW_COMPONENT: u32 = 1;
/// A kind of type: a component that comes and goes without moving its entity, even inside a loop.
pub const SW_SPARSE: u32 = 2;
/// A kind of type: a world has at most one value of it.
pub const SW_RESOURCE: u32 = 3;
/// A kind of type: it is sent in one tick, and read in the next.
pub const SW_EVENT: u32 = 4;
/// A kind of type: the value of an edge from one entity to another.
pub const SW_RELATION: u32 = 5;
/// A kind of type: it is only a field of other types, and its name is not saved.
pub const SW_STRUCT: u32 = 6;

/// A flag of a component: each tick finds what has changed, for `sw_changes`.
pub const SW_TRACK: u32 = 1;
/// A flag of a relation: an entity has at most one target, so a new edge replaces its old one.
pub const SW_EXCLUSIVE: u32 = 2;
/// A flag of a relation: the despawn of a target takes its sources along.
pub const SW_DESPAWN_SOURCES: u32 = 4;

/// A field that is a `bool`.
pub const SW_BOOL: u32 = 1;
/// A field that is a `uint8_t`. Use it for the `char`s of a text too.
pub const SW_U8: u32 = 2;
/// A field that is a `uint16_t`.
pub const SW_U16: u32 = 3;
/// A field that is a `uint32_t`.
pub const SW_U32: u32 = 4;
/// A field that is a `uint64_t`.
pub const SW_U64: u32 = 5;
/// A field that is an `int8_t`.
pub const SW_I8: u32 = 6;
/// A field that is an `int16_t`.
pub const SW_I16: u32 = 7;
/// A field that is an `int32_t`. Use it for an enum too.
pub const SW_I32: u32 = 8;
/// A field that is an `int64_t`.
pub const SW_I64: u32 = 9;
/// A field that is a `float`.
pub const SW_F32: u32 = 10;
/// A field that is a `double`.
pub const SW_F64: u32 = 11;
/// A field that is an `sw_entity`. Scenes and prefabs give it the new handle of its entity.
pub const SW_ENTITY: u32 = 12;
/// A field that has the type in `nested`.
pub const SW_NESTED: u32 = 13;
/// A field that holds nothing. It is not saved, and can become zero at any time.
pub const SW_PADDING: u32 = 14;

/// The names that shapes have for `SW_BOOL` to `SW_ENTITY`.
const PRIMITIVES: [&str; 12] =
    ["bool", "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64", "entity"];

/// One field of a type. `SW_FIELD` and its like fill it in.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct sw_field {
    /// `sizeof(sw_field)`.
    pub struct_size: usize,
    /// Its name in saves. Old names can follow, as in `"strength/might"`. If a type's only field has no name, the type
    /// is saved as that bare value.
    pub name: *const c_char,
    /// Its `offsetof`.
    pub offset: usize,
    /// Its `sizeof`.
    pub size: usize,
    /// One of `SW_BOOL` to `SW_PADDING`.
    pub kind: u32,
    /// Its number of elements, or 0 if it is no array.
    pub count: u32,
    /// For `SW_NESTED`, any type that has been defined.
    pub nested: sw_type,
}

// SAFETY: it starts with its size, and has only numbers and raw pointers.
unsafe impl Descriptor for sw_field {
    const NAME: &str = "sw_field";
}

/// A type to define. `SW_TYPE` and `SW_MARKER` fill it in.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct sw_type_desc {
    /// `sizeof(sw_type_desc)`.
    pub struct_size: usize,
    /// Its name in saves.
    pub name: *const c_char,
    /// Its `sizeof`, or 0 for a marker with no fields.
    pub size: usize,
    /// All its fields, in the order in which they are saved.
    pub fields: *const sw_field,
    /// Their number.
    pub field_count: usize,
    /// For a resource, the value that a new world has, or null for none.
    pub initial: *const c_void,
    /// One of `SW_COMPONENT` to `SW_STRUCT`.
    pub kind: u32,
    /// Any of `SW_TRACK`, `SW_EXCLUSIVE` and `SW_DESPAWN_SOURCES`.
    pub flags: u32,
    /// Its version in saves. 0 counts as 1.
    pub version: u32,
    /// Its alignment, up to 64, or 0 for that of its fields.
    pub align: u32,
    /// A value whose parts fill in the fields and elements that an old save lacks. With null, they come from `initial`,
    /// or from the defaults of a nested type, or else are zero.
    pub defaults: *const c_void,
}

// SAFETY: it starts with its size, and has only numbers and raw pointers.
unsafe impl Descriptor for sw_type_desc {
    const NAME: &str = "sw_type_desc";
}

/// One value of a type. `SW_VALUE` fills it in.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct sw_value {
    /// `sizeof(sw_value)`.
    pub struct_size: usize,
    /// The `sizeof` of the type.
    pub size: usize,
    /// Its type.
    pub type_id: sw_type,
    /// Its bytes, which the call copies. A marker needs none.
    pub data: *const c_void,
}

// SAFETY: it starts with its size, and has only numbers and raw pointers.
unsafe impl Descriptor for sw_value {
    const NAME: &str = "sw_value";
}

/// A field that is a single primitive: its name, its offset and its kind.
pub(crate) type Scalar = (String, usize, u32);

#[derive(Clone)]
pub(crate) struct Defined {
    id: sw_type,
    pub(crate) size: usize,
    /// `None` for an `SW_STRUCT`.
    run_time: Option<RunTimeType>,
    align: usize,
    layout: HostLayout,
    pub(crate) scalars: Vec<Scalar>,
}

/// The low half of a type's id is its position here. The high half is a hash, which tells it from another schema's.
#[derive(Clone, Default)]
pub(crate) struct Types(Vec<Defined>);

#[cold]
fn unknown(id: sw_type) -> Stop {
    fail!(
        SW_ERROR_ARGUMENT,
        "{id:#x} is no type of this schema, or was defined after the world or the schedule was made"
    )
}

#[cold]
fn only_a_field() -> Stop {
    fail!(SW_ERROR_ARGUMENT, "an SW_STRUCT can only be a field of another type")
}

/// The most components that a call takes without allocating.
pub(crate) type Components<'a> = SmallVec<[RunTimeRef<'a>; 32]>;

impl Types {
    #[inline]
    pub(crate) fn defined(&self, id: sw_type) -> Outcome<&Defined> {
        self.0.get(id as u32 as usize).filter(|defined| defined.id == id).ok_or_else(|| unknown(id))
    }

    #[inline]
    pub(crate) fn get(&self, id: sw_type) -> Outcome<&RunTimeType> {
        self.defined(id)?.run_time.as_ref().ok_or_else(only_a_field)
    }

    /// A type that has this size.
    #[inline]
    pub(crate) fn sized(&self, id: sw_type, size: usize) -> Outcome<&RunTimeType> {
        self.find_sized(id, size).ok_or_else(|| self.not_sized(id, size))
    }

    #[inline(always)]
    pub(crate) fn find_sized(&self, id: sw_type, size: usize) -> Option<&RunTimeType> {
        self.0
            .get(id as u32 as usize)
            .filter(|defined| defined.id == id && defined.size == size)?
            .run_time
            .as_ref()
    }

    #[cold]
    #[inline(never)]
    fn not_sized(&self, id: sw_type, given: usize) -> Stop {
        match self.get(id).and_then(|of| Ok((of.name(), self.defined(id)?.size))) {
            Ok((name, own)) => {
                fail!(SW_ERROR_SIZE, "`{name}` has {own} bytes, but the size that was given is {given}")
            }
            Err(stop) => stop,
        }
    }

    /// The host's value, for the length of a call. It asks for the crate's contract.
    #[inline]
    pub(crate) unsafe fn value(
        &self,
        id: sw_type,
        data: *const c_void,
        size: usize,
    ) -> Outcome<RunTimeRef<'_>> {
        let of = self.sized(id, size)?;
        // SAFETY: the caller passes the contract on.
        Ok(of.bytes(unsafe { bytes(data, 1, size, "data") }?)?)
    }

    /// The same for an array of values.
    #[inline]
    pub(crate) unsafe fn read_values<'a>(
        &'a self,
        values: *const sw_value,
        count: usize,
        to: &mut Components<'a>,
    ) -> Outcome {
        // SAFETY: the caller passes the contract on, which covers the pointers inside the array too.
        unsafe {
            each_descriptor(values, count, |it| {
                self.value(it.type_id, it.data, it.size).map(|value| to.push(value))
            })
        }
    }

    /// The layout of a field, with its alignment.
    fn layout_of(&self, field: &sw_field, (owner, name): (&str, &str)) -> Outcome<(HostLayout, usize)> {
        let (element, align) = match field.kind {
            SW_PADDING => return Ok((HostLayout::padding(field.size), 1)),
            SW_NESTED => self.defined(field.nested).map(|nested| (nested.layout.clone(), nested.align))?,
            kind @ SW_BOOL..=SW_ENTITY => {
                let layout = HostLayout::primitive(PRIMITIVES[kind as usize - 1]);
                (layout.clone(), layout.size())
            }
            kind => {
                return Err(fail!(
                    SW_ERROR_LAYOUT,
                    "the field `{name}` of `{owner}` has the unknown kind {kind}; set it to one such as SW_F32"
                ));
            }
        };
        let layout = if field.count == 0 { element } else { element.array(field.count as usize) };
        match layout.size() == field.size {
            true => Ok((layout, align)),
            false => Err(fail!(
                SW_ERROR_LAYOUT,
                "the field `{name}` of `{owner}` has {} bytes, but its kind and count need {}",
                field.size,
                layout.size()
            )),
        }
    }

    /// The layout of a type, with its alignment.
    fn lay_out(
        &self,
        name: &str,
        desc: &sw_type_desc,
        fields: &[(Option<&str>, sw_field)],
    ) -> Outcome<(HostLayout, usize)> {
        let layouts =
            fields.iter().map(|(own, field)| self.layout_of(field, (name, own.unwrap_or_default())));
        let mut layouts = layouts.collect::<Outcome<Vec<_>>>()?;
        match fields {
            [] if desc.size == 0 => return Ok((HostLayout::primitive("()"), 1)),
            [(None, only)] if (only.offset, only.size) == (0, desc.size) => return Ok(layouts.remove(0)),
            _ => {}
        }
        // A packed struct, or one with a `double` on a 32-bit system, is less aligned than its fields' sizes suggest.
        let natural = layouts
            .iter()
            .map(|(_, align)| *align)
            .fold(1, usize::max)
            .min(1 << desc.size.trailing_zeros().min(6));
        let align = if desc.align == 0 { natural } else { desc.align as usize };
        let mut layout = HostLayout::structure(desc.size, align);
        for ((own, field), (part, _)) in fields.iter().zip(layouts) {
            let own = own.or((field.kind == SW_PADDING).then_some("padding"));
            let unnamed = || {
                fail!(SW_ERROR_LAYOUT, "a field of `{name}` has no name, and is not the whole of the type")
            };
            layout = layout.field(own.ok_or_else(unnamed)?, field.offset, part);
        }
        Ok((layout, align))
    }
}

/// A kind of type as the library has it, and the flags that it takes.
fn kind_of(name: &str, desc: &sw_type_desc) -> Outcome<Option<SavedKind>> {
    let (kind, flags) = match desc.kind {
        SW_COMPONENT => (Some(SavedKind::Component), SW_TRACK),
        SW_SPARSE => (Some(SavedKind::Sparse), 0),
        SW_RESOURCE => (Some(SavedKind::Resource), 0),
        SW_EVENT => (Some(SavedKind::Event), 0),
        SW_RELATION => (Some(SavedKind::Relation), SW_EXCLUSIVE | SW_DESPAWN_SOURCES),
        SW_STRUCT => (None, 0),
        kind => {
            return Err(fail!(
                SW_ERROR_ARGUMENT,
                "`{name}` has the unknown kind {kind}; set it to one such as SW_COMPONENT"
            ));
        }
    };
    if desc.flags & !flags != 0 {
        return Err(fail!(
            SW_ERROR_ARGUMENT,
            "`{name}` has the flags {}, which its kind does not take; SW_TRACK is for a component, and the others \
             for a relation",
            desc.flags
        ));
    } else if !desc.initial.is_null() && desc.kind != SW_RESOURCE {
        return Err(fail!(
            SW_ERROR_ARGUMENT,
            "`{name}` has an initial value, which only a resource can have"
        ));
    }
    Ok(kind)
}

impl Game {
    fn define(
        &mut self,
        name: &str,
        desc: &sw_type_desc,
        fields: &[(Option<&str>, sw_field)],
        [initial, defaults]: [Option<&[u8]>; 2],
    ) -> Outcome<sw_type> {
        let (kind, (mut layout, align)) = (kind_of(name, desc)?, self.types.lay_out(name, desc, fields)?);
        if let Some(defaults) = defaults.or(initial) {
            layout = layout.defaults(defaults);
        }
        let run_time = match kind {
            Some(_) if self.schema.shape(name).is_some() => {
                return Err(fail!(
                    SW_ERROR_SCHEMA,
                    "the name `{name}` is defined twice; give each type its own name"
                ));
            }
            Some(kind) => Some(self.schema.define_with_layout(kind, name, desc.version.max(1), &layout)?),
            // Defining it somewhere finds its mistakes now, and not in each type that has it as a field.
            None => Schema::new().define_with_layout(SavedKind::Resource, name, 1, &layout).map(|_| None)?,
        };
        if let Some(of) = &run_time {
            self.set_up_type(of, desc.flags, initial)?;
        }
        let mut hash = DefaultHasher::new();
        (name, desc.kind, desc.size).hash(&mut hash);
        let id = (hash.finish() | 1) << 32 | self.types.0.len() as u64;
        let scalars = fields.iter().filter(|(_, field)| field.count == 0);
        let scalars =
            scalars.map(|(own, field)| (own.unwrap_or_default().into(), field.offset, field.kind)).collect();
        self.types.0.push(Defined { id, size: desc.size, run_time, align, layout, scalars });
        Ok(id)
    }

    fn set_up_type(&mut self, of: &RunTimeType, flags: u32, initial: Option<&[u8]>) -> Outcome {
        let own = of.clone();
        if let Some(initial) = initial {
            let value = of.bytes(initial)?.to_owned();
            self.set_up(move |world| world.run_time().set_resource(value.as_ref()));
        } else if flags == SW_TRACK {
            self.set_up(move |world| world.run_time().track(&own));
        } else if flags != 0 {
            self.set_up(move |world| {
                let rules =
                    if flags & SW_EXCLUSIVE != 0 { Relation::new().exclusive() } else { Relation::new() };
                let rules = if flags & SW_DESPAWN_SOURCES != 0 { rules.despawn_sources() } else { rules };
                world.run_time().add_relation(&own, rules)
            });
        }
        Ok(())
    }
}

/// Defines a type. Saves, digests and deltas go by its fields, and match those of a Rust type that has the same ones. A
/// gap that is more than padding is refused, since its field would not be saved.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_define(
    schema: *mut sw_schema,
    desc: *const sw_type_desc,
    type_id: *mut sw_type,
) -> sw_status {
    guard(|| {
        let mut fields = Vec::new();
        // SAFETY: by the contract, the handle is live, the result can be written, and so are the descriptor's pointers
        // valid for what it says.
        let (schema, out, desc, name, values) = unsafe {
            let (out, desc) = (Out::new(type_id, "type_id")?, descriptor(desc)?);
            each_descriptor(desc.fields, desc.field_count, |field| {
                let name = (!field.name.is_null()).then(|| text(field.name, "name")).transpose()?;
                fields.push((name, field));
                Ok(())
            })?;
            let value = |data: *const c_void, what| {
                (!data.is_null()).then(|| bytes(data, 1, desc.size, what)).transpose()
            };
            let values = [value(desc.initial, "initial")?, value(desc.defaults, "defaults")?];
            (handle(schema, "schema")?, out, desc, text(desc.name, "name")?, values)
        };
        schema.change(|game| game.define(name, &desc, &fields, values)).map(|id| out.set(id))
    })
}
