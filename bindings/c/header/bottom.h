// The target of a command for an entity that exists.
static inline sw_target sw_target_of(sw_entity entity) {
    const sw_target target = {entity, 0};
    return target;
}

// The number of elements of an array.
#define SW_COUNT(array) (sizeof(array) / sizeof((array)[0]))

// An sw_field for any member of the struct T: its name in saves, its kind, its number of elements or 0, and its type if
// the kind is SW_NESTED.
#define SW_FIELD_AS(T, member, name, kind, count, nested) \
    { sizeof(sw_field), (name), offsetof(T, member), sizeof(((T *)0)->member), (kind), (count), (nested) }

// An sw_field for a number, a bool, an entity or padding, under the member's own name.
#define SW_FIELD(T, member, kind) SW_FIELD_AS(T, member, #member, kind, 0, 0)

// The same for an array of those.
#define SW_ARRAY(T, member, kind) SW_FIELD_AS(T, member, #member, kind, SW_COUNT(((T *)0)->member), 0)

// The same for a struct that has been defined.
#define SW_MEMBER(T, member, type_id) SW_FIELD_AS(T, member, #member, SW_NESTED, 0, type_id)

// The only sw_field of a type that is a bare number, bool or entity.
#define SW_BARE(T, kind) \
    { sizeof(sw_field), NULL, 0, sizeof(T), (kind), 0, 0 }

// An sw_type_desc for the type T, given an array of all its fields.
#define SW_TYPE(kind, name, T, fields) \
    { sizeof(sw_type_desc), (name), sizeof(T), (fields), SW_COUNT(fields), NULL, (kind), 0, 0, 0, NULL }

// An sw_type_desc for a type with no data. Its size is 0 in every call.
#define SW_MARKER(kind, name) \
    { sizeof(sw_type_desc), (name), 0, NULL, 0, NULL, (kind), 0, 0, 0, NULL }

// An sw_value for what a pointer points to.
#define SW_VALUE(type_id, pointer) \
    { sizeof(sw_value), sizeof(*(pointer)), (type_id), (pointer) }

// An sw_value of a marker.
#define SW_MARK(type_id) \
    { sizeof(sw_value), 0, (type_id), NULL }

// An sw_term whose column has values of the type T.
#define SW_TERM(access, type_id, T) \
    { sizeof(sw_term), sizeof(T), (type_id), (access), 0 }

// Any other sw_term. SW_ENTITIES and SW_INCLUDE_DISABLED take 0 as their type.
#define SW_FILTER(access, type_id) \
    { sizeof(sw_term), 0, (type_id), (access), 0 }

#endif // SLOTWORLD_H
