// slotworld for C99 and later. docs/c.md in slotworld's repository is the manual.
//
// cbindgen makes this file from bindings/c/src, so edit that.
//
// - A call gives an sw_status. An error is negative, changes nothing, and leaves its cause in sw_last_error().
//   Only when a callback fails does the work so far stand: the other systems of a run have their turn, for example.
// - A pointer is null or points to as much as its parameter says. Null is an error unless a comment allows it, or its
//   count or size is 0. A string is UTF-8 and ends in NUL. A call keeps no pointer but a callback and its `user`.
// - A handle comes from a function that ends in _new, and must not be used after the one that ends in _free. Freeing
//   null does nothing.
// - Any thread can use a handle. Several can at once only if each of their calls takes it as const.
// - A call that lists things takes an array, its capacity and a count. With a null array and 0, it only counts. If the
//   array is too short, it is filled, the count is set, and the status is SW_ERROR_SIZE.
// - A callback must return. It must not throw or longjmp.
// - Each struct with a `struct_size` can gain fields at its end, for which zero means what it does today.

#ifndef SLOTWORLD_H
#define SLOTWORLD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// It marks the calls whose failure would lose a save or desync a game if it went unseen.
#if defined(__GNUC__)
#define SW_MUST_CHECK __attribute__((warn_unused_result))
#else
#define SW_MUST_CHECK
#endif

// The version of this interface. It rises only when a program that was built for an earlier one would break.
#define SW_ABI_VERSION 1

// A kind of type: its values lie in columns, with those of the entities that have the same components.
#define SW_COMPONENT 1

// A kind of type: a component that comes and goes without moving its entity, even inside a loop.
#define SW_SPARSE 2

// A kind of type: a world has at most one value of it.
#define SW_RESOURCE 3

// A kind of type: it is sent in one tick, and read in the next.
#define SW_EVENT 4

// A kind of type: the value of an edge from one entity to another.
#define SW_RELATION 5

// A kind of type: it is only a field of other types, and its name is not saved.
#define SW_STRUCT 6

// A flag of a component: each tick finds what has changed, for `sw_changes`.
#define SW_TRACK 1

// A flag of a relation: an entity has at most one target, so a new edge replaces its old one.
#define SW_EXCLUSIVE 2

// A flag of a relation: the despawn of a target takes its sources along.
#define SW_DESPAWN_SOURCES 4

// A field that is a `bool`.
#define SW_BOOL 1

// A field that is a `uint8_t`. Use it for the `char`s of a text too.
#define SW_U8 2

// A field that is a `uint16_t`.
#define SW_U16 3

// A field that is a `uint32_t`.
#define SW_U32 4

// A field that is a `uint64_t`.
#define SW_U64 5

// A field that is an `int8_t`.
#define SW_I8 6

// A field that is an `int16_t`.
#define SW_I16 7

// A field that is an `int32_t`. Use it for an enum too.
#define SW_I32 8

// A field that is an `int64_t`.
#define SW_I64 9

// A field that is a `float`.
#define SW_F32 10

// A field that is a `double`.
#define SW_F64 11

// A field that is an `sw_entity`. Scenes and prefabs give it the new handle of its entity.
#define SW_ENTITY 12

// A field that has the type in `nested`.
#define SW_NESTED 13

// A field that holds nothing. It is not saved, and can become zero at any time.
#define SW_PADDING 14

// For `sw_changes`: the entities that have gained the component.
#define SW_ADDED 1

// For `sw_changes`: the entities whose value differs.
#define SW_CHANGED 2

// For `sw_changes`: the entities that have lost it, or were despawned.
#define SW_REMOVED 3

// A term: the entity has the component, and its column is read.
#define SW_READ 1

// A term: the entity has the component, and its column is read or written.
#define SW_WRITE 2

// A term: as `SW_READ`, but the column is null where the entities lack the component.
#define SW_MAYBE_READ 3

// A term: as `SW_WRITE`, but the column is null where the entities lack the component.
#define SW_MAYBE_WRITE 4

// A term with no column: the entity has the component or the sparse component, or is a source of the relation.
#define SW_WITH 5

// A term with no column: the opposite of `SW_WITH`.
#define SW_WITHOUT 6

// A term with no type: its column is the rows' `sw_entity` handles.
#define SW_ENTITIES 7

// A term with no type and no column: disabled entities match too.
#define SW_INCLUDE_DISABLED 8

// A full pool refuses, with `SW_ERROR_POOL_FULL`.
#define SW_REFUSE 0

// A full pool doubles its limit.
#define SW_GROW 1

// A full pool despawns its oldest member.
#define SW_EVICT_OLDEST 2

// A full pool despawns its least important member, and refuses a newcomer that matters less than that one.
#define SW_EVICT_LEAST_IMPORTANT 3

// A flag of a system: it runs alone, can do anything to its world, declares no types, and gets null as `commands`.
#define SW_WHOLE_WORLD 1

// The entity matches now, and did not at the last update.
#define SW_APPEARED 1

// The entity matched at the last update, and does not now.
#define SW_VANISHED 2

// The handle matched both times, but a restore or a load may have given it to another entity. Drop and make anew.
#define SW_REISSUED 3

// An event has been sent, perhaps on a wrong guess. Start its sound or its particles now.
#define SW_HAPPENED 1

// The tick of an event that was reported has been replayed without it. Stop what it started.
#define SW_CANCELLED 2

// No rollback can cancel an event any more. Do what cannot be undone, such as granting an achievement.
#define SW_CONFIRMED 3

// A flag of the inspector: its page can change values.
#define SW_EDITING 1

// A flag of the inspector: its page can pause the game, and step it.
#define SW_PAUSING 2

// Bytes that a call has made. Each call replaces them and reuses their room, and one that fails leaves none.
typedef struct sw_buffer sw_buffer;

// A running system's queue. Its commands apply in order, at the next flush or the end of the run.
typedef struct sw_commands sw_commands;

// Reports each event of one type once, however often rollbacks replay its tick.
typedef struct sw_effects sw_effects;

// A web server on this machine, whose page shows a world.
typedef struct sw_inspector sw_inspector;

// Tells which entities of one world have come and gone, through spawns, despawns, restores and loads.
typedef struct sw_observer sw_observer;

// A scene that is ready to be spawned any number of times. It can be freed while commands and pools still use it.
typedef struct sw_prefab sw_prefab;

// The last few states of a world, each under a frame number. It holds one copy, and what each frame has changed.
typedef struct sw_ring sw_ring;

// Systems in order. Two that use a type, and of which one writes it, run in the order in which they were added, so the
// result is the same on any number of threads.
typedef struct sw_schedule sw_schedule;

// A game's types, pools and migrations. Finish it before you make a world or a schedule from it, since those do not
// see later changes. It can be freed before them.
typedef struct sw_schema sw_schema;

// Tells which values of one component have changed, also through restores and loads.
typedef struct sw_watcher sw_watcher;

// Entities, their components, and all the other state of one game.
typedef struct sw_world sw_world;

// What a call gives. An error is negative, and `sw_last_error` then names its cause.
typedef int32_t sw_status;

// A type of one schema, from `sw_define`. No type is 0.
typedef uint64_t sw_type;

// One field of a type. `SW_FIELD` and its like fill it in.
typedef struct sw_field {
    // `sizeof(sw_field)`.
    size_t struct_size;
    // Its name in saves. Old names can follow, as in `"strength/might"`. If a type's only field has no name, the type
    // is saved as that bare value.
    const char *name;
    // Its `offsetof`.
    size_t offset;
    // Its `sizeof`.
    size_t size;
    // One of `SW_BOOL` to `SW_PADDING`.
    uint32_t kind;
    // Its number of elements, or 0 if it is no array.
    uint32_t count;
    // For `SW_NESTED`, any type that has been defined.
    sw_type nested;
} sw_field;

// A type to define. `SW_TYPE` and `SW_MARKER` fill it in.
typedef struct sw_type_desc {
    // `sizeof(sw_type_desc)`.
    size_t struct_size;
    // Its name in saves.
    const char *name;
    // Its `sizeof`, or 0 for a marker with no fields.
    size_t size;
    // All its fields, in the order in which they are saved.
    const struct sw_field *fields;
    // Their number.
    size_t field_count;
    // For a resource, the value that a new world has, or null for none.
    const void *initial;
    // One of `SW_COMPONENT` to `SW_STRUCT`.
    uint32_t kind;
    // Any of `SW_TRACK`, `SW_EXCLUSIVE` and `SW_DESPAWN_SOURCES`.
    uint32_t flags;
    // Its version in saves. 0 counts as 1.
    uint32_t version;
    // Its alignment, up to 64, or 0 for that of its fields.
    uint32_t align;
    // A value whose parts fill in the fields and elements that an old save lacks. With null, they come from `initial`,
    // or from the defaults of a nested type, or else are zero.
    const void *defaults;
} sw_type_desc;

// One value of a type. `SW_VALUE` fills it in.
typedef struct sw_value {
    // `sizeof(sw_value)`.
    size_t struct_size;
    // The `sizeof` of the type.
    size_t size;
    // Its type.
    sw_type type_id;
    // Its bytes, which the call copies. A marker needs none.
    const void *data;
} sw_value;

// An entity's handle. It stays dead once its entity is despawned. 0 is never alive, so use it for "none".
typedef uint64_t sw_entity;

// One term of a query. `SW_TERM` and `SW_FILTER` fill it in.
typedef struct sw_term {
    // `sizeof(sw_term)`.
    size_t struct_size;
    // The `sizeof` of the type, if the term has a column of it.
    size_t size;
    // Its type, if it has one.
    sw_type type_id;
    // One of `SW_READ` to `SW_INCLUDE_DISABLED`.
    uint32_t access;
    // It must be 0.
    uint32_t reserved;
} sw_term;

// An open query of one world.
typedef uint64_t sw_query;

// A pool to define. Set `struct_size`, `name` and `limit`, and leave zero what you do not need.
typedef struct sw_pool_desc {
    // `sizeof(sw_pool_desc)`.
    size_t struct_size;
    // Its name, in saves and in calls.
    const char *name;
    // The most members that it has at a time. Room for them is reserved.
    size_t limit;
    // The components that a member starts with.
    const struct sw_value *values;
    // Their number.
    size_t value_count;
    // A prefab that each member is the root of.
    const struct sw_prefab *prefab;
    // One of `SW_REFUSE` to `SW_EVICT_LEAST_IMPORTANT`.
    uint32_t overflow;
    // The ticks that a member lives.
    uint32_t lifetime;
    // For `SW_EVICT_LEAST_IMPORTANT`, the component that has a member's importance.
    sw_type importance_type;
    // The name of the number in that component, or null if it is a bare number.
    const char *importance_field;
} sw_pool_desc;

// A system. `world` and `commands` hold until it returns. A negative status fails the run, after the other systems
// have had their turn.
typedef sw_status (*sw_system_fn)(struct sw_world *world, struct sw_commands *commands, void *user);

// A system to add. Set `struct_size`, `name` and `run`, and leave zero what you do not need.
typedef struct sw_system_desc {
    // `sizeof(sw_system_desc)`.
    size_t struct_size;
    // Its name in messages, budgets and the inspector.
    const char *name;
    // Its function.
    sw_system_fn run;
    // What the function is given.
    void *user;
    // The types whose values it only reads. A filter by a component needs no declaration.
    const sw_type *reads;
    // Their number.
    size_t read_count;
    // The types whose values it writes or sends, and may read. A command needs no declaration.
    const sw_type *writes;
    // Their number.
    size_t write_count;
    // 0 or `SW_WHOLE_WORLD`.
    uint32_t flags;
    // The commands to reserve room for. A spawn counts as two, and each component that a command has as one more.
    uint32_t commands;
} sw_system_desc;

// What a command is for: an entity, or one that an earlier command of this run will spawn. It is no `sw_entity`, since
// the latter has no handle yet. `sw_target_of` makes one of an entity.
typedef struct sw_target {
    // The entity, unless it is still to be spawned.
    sw_entity entity;
    // 0, or the token of a queued spawn.
    uint64_t queued;
} sw_target;

// Is told the handle that an entity had in a scene, and the one that it has now.
typedef void (*sw_merged_fn)(sw_entity saved, sw_entity entity, void *user);

// Is told `SW_APPEARED`, `SW_VANISHED` or `SW_REISSUED`. It can read the world, and cannot change or query it.
typedef void (*sw_observed_fn)(sw_entity entity, uint32_t what, void *user);

// Is told an entity's old and new value, either of which is null if it had none. They hold until it returns. It can
// read the world, and cannot change or query it.
typedef void (*sw_watched_fn)(sw_entity entity, const void *before, const void *after, void *user);

// Is told `SW_HAPPENED` for each event, and later either `SW_CANCELLED` or `SW_CONFIRMED`, with the same `id`. Each
// reader counts those from 0. `tick` is 1 for an event that was sent before the first `sw_tick`. The event holds until it returns. It can read the world, and cannot change or query it.
typedef void (*sw_effect_fn)(uint32_t what, const void *event, uint64_t id, uint64_t tick, void *user);

// One step of a game, on the world that it is given. A negative status fails the check.
typedef sw_status (*sw_step_fn)(struct sw_world *world, void *user);

// The call did its job.
#define SW_OK 0

// There is no such value. This is no error.
#define SW_ABSENT 1

// A loop has reached its end. This is no error.
#define SW_DONE 2

// A pointer is null.
#define SW_ERROR_NULL -1

// An argument makes no sense here, such as a type of another kind, or one that a system has not declared.
#define SW_ERROR_ARGUMENT -2

// An entity is not alive.
#define SW_ERROR_STALE -3

// A size is not that of the type, or an array is too short.
#define SW_ERROR_SIZE -4

// A type's fields do not describe its memory.
#define SW_ERROR_LAYOUT -5

// The call cannot be made while a query is open or a callback runs.
#define SW_ERROR_LOCKED -6

// The definitions of a schema contradict each other.
#define SW_ERROR_SCHEMA -7

// A pool is full, and its policy makes no room.
#define SW_ERROR_POOL_FULL -8

// A save, a scene, a text or a delta is damaged, past a limit, or does not fit the schema.
#define SW_ERROR_DATA -9

// A delta was made for another state than the world has.
#define SW_ERROR_WRONG_BASE -10

// A ring lacks the frame, or a checkpoint is empty.
#define SW_ERROR_NO_FRAME -11

// A file, a thread or a port could not be had.
#define SW_ERROR_IO -12

// That much memory cannot be reserved.
#define SW_ERROR_TOO_LARGE -13

// A callback has failed. This is also the status for a callback to give when it fails by itself.
#define SW_ERROR_CALLBACK -14

// A column was written without `SW_WRITE`, or after its query had moved on.
#define SW_ERROR_UNSEEN_WRITE -15

// This build of the library lacks what the program asks for.
#define SW_ERROR_UNSUPPORTED -16

// The library has met a fault of its own. Please report it.
#define SW_ERROR_INTERNAL -17

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The cause of this thread's last error, in UTF-8. It is never null, and the thread's next error replaces it.
const char *sw_last_error(void);

// Makes an empty schema. Pass `SW_ABI_VERSION`, so that a library which does not match the header refuses.
SW_MUST_CHECK sw_status sw_schema_new(uint32_t abi_version, struct sw_schema **schema);

// Frees a schema.
sw_status sw_schema_free(struct sw_schema *schema);

// Lets version `from + 1` of a type read the values of version `from`, by their fields' names. A new field comes from
// the type's `defaults`, as do the new elements of a longer array, and a number can change its type. Call it after
// `sw_define` has given the type its new version.
SW_MUST_CHECK sw_status sw_schema_migration_by_name(struct sw_schema *schema, const char *name, uint32_t from);

// Says that a field of a type was removed, and not renamed. A load asks for this where it cannot tell.
SW_MUST_CHECK sw_status sw_schema_dropped_field(struct sw_schema *schema, const char *name, const char *path);

// Reads the type that old saves call `old_name` as the one now called `new_name`.
SW_MUST_CHECK sw_status sw_schema_renamed(struct sw_schema *schema, const char *old_name, const char *new_name);

// Ignores a type that old saves have.
SW_MUST_CHECK sw_status sw_schema_dropped(struct sw_schema *schema, const char *old_name);

// Reads the pool that old saves call `old_name` as the one now called `new_name`.
SW_MUST_CHECK sw_status sw_schema_renamed_pool(struct sw_schema *schema, const char *old_name, const char *new_name);

// Ignores a pool that old saves have. Its members stay, outside any pool.
SW_MUST_CHECK sw_status sw_schema_dropped_pool(struct sw_schema *schema, const char *old_name);

// Sets one of the limits on what a load, a merge, a text or a delta accepts. Its name is that of the field of `Limits`
// which an error gives, such as `"memory"`.
SW_MUST_CHECK sw_status sw_schema_limit(struct sw_schema *schema, const char *name, uint64_t limit);

// Sets every limit to a strict value, for saves and deltas that come from strangers.
SW_MUST_CHECK sw_status sw_schema_untrusted(struct sw_schema *schema);

// Defines a type. Saves, digests and deltas go by its fields, and match those of a Rust type that has the same ones. A
// gap that is more than padding is refused, since its field would not be saved.
SW_MUST_CHECK sw_status sw_define(struct sw_schema *schema, const struct sw_type_desc *desc, sw_type *type_id);

// Makes a world that has the schema's pools, rules and initial resources, for a new game or for a load.
SW_MUST_CHECK sw_status sw_world_new(const struct sw_schema *schema, struct sw_world **world);

// Frees a world.
sw_status sw_world_free(struct sw_world *world);

// Ends a step of the game: lifetimes count down, the events that were sent become readable, and changes are found.
sw_status sw_tick(struct sw_world *world);

// How many ticks the world has had.
sw_status sw_ticks(const struct sw_world *world, uint64_t *ticks);

// Makes captures, restores, digests and deltas cost what was written, and not the whole world. It changes no result.
sw_status sw_track_writes(struct sw_world *world);

// Drops the tables that have no entities. That changes the order of queries, so do it at the same tick on every peer.
sw_status sw_compact(struct sw_world *world);

// Spawns an entity with these components. `entity` can be null.
sw_status sw_spawn(struct sw_world *world, const struct sw_value *values, size_t value_count, sw_entity *entity);

// Spawns `count` entities. The `data` of each value is an array of that many. `entities` is null, or gets their
// handles.
sw_status sw_spawn_many(struct sw_world *world,
                        size_t count,
                        const struct sw_value *columns,
                        size_t column_count,
                        sw_entity *entities);

// Despawns an entity, with its descendants and the sources that follow it.
sw_status sw_despawn(struct sw_world *world, sw_entity entity);

// Despawns those of some entities that are alive when their turn comes. `despawned` is null, or gets their number.
sw_status sw_despawn_many(struct sw_world *world, const sw_entity *entities, size_t count, size_t *despawned);

// Despawns every entity. Resources and events stay.
sw_status sw_clear(struct sw_world *world);

// Whether an entity is alive. Any number can be asked about.
sw_status sw_contains(const struct sw_world *world, sw_entity entity, bool *is_alive);

// How many entities are alive, enabled or not.
sw_status sw_count(const struct sw_world *world, size_t *count);

// Hides an entity from queries. It keeps its handle and its components.
sw_status sw_disable(struct sw_world *world, sw_entity entity);

// Undoes `sw_disable`.
sw_status sw_enable(struct sw_world *world, sw_entity entity);

// Whether an entity is enabled.
sw_status sw_is_enabled(const struct sw_world *world, sw_entity entity, bool *is_enabled);

// Makes room for this many more entities that have just these components. Given one type of another kind, it makes
// room for this many more of its values, or for this many events in each tick.
sw_status sw_reserve(struct sw_world *world, const sw_type *types, size_t type_count, size_t additional);

// Copies out an entity's component or sparse component. If it has none, this gives zeros and `SW_ABSENT`.
sw_status sw_get(const struct sw_world *world, sw_entity entity, sw_type type_id, void *data, size_t size);

// Whether an entity has a component or a sparse component.
sw_status sw_has(const struct sw_world *world, sw_entity entity, sw_type type_id, bool *has);

// Gives an entity a component or a sparse component, or replaces the one that it has. Inside a loop or a system it
// cannot add a component, since that moves the entity.
sw_status sw_set(struct sw_world *world, sw_entity entity, sw_type type_id, const void *data, size_t size);

// Gives an entity several components in one move, and replaces those that it has.
sw_status sw_insert(struct sw_world *world, sw_entity entity, const struct sw_value *values, size_t value_count);

// Takes a component or a sparse component off an entity. If it has none, this gives `SW_ABSENT`.
sw_status sw_remove(struct sw_world *world, sw_entity entity, sw_type type_id);

// Lists the entities that have a sparse component.
sw_status sw_sparse_entities(const struct sw_world *world,
                             sw_type type_id,
                             sw_entity *entities,
                             size_t capacity,
                             size_t *count);

// Lists what the last tick found for a component that has `SW_TRACK`. `which` is `SW_ADDED`, `SW_CHANGED` or
// `SW_REMOVED`. A system need not declare the type for this.
sw_status sw_changes(const struct sw_world *world,
                     sw_type type_id,
                     uint32_t which,
                     sw_entity *entities,
                     size_t capacity,
                     size_t *count);

// Copies out a resource. If the world has none, this gives zeros and `SW_ABSENT`.
sw_status sw_get_resource(const struct sw_world *world, sw_type type_id, void *data, size_t size);

// Gives the world a resource, or replaces the one that it has.
sw_status sw_set_resource(struct sw_world *world, sw_type type_id, const void *data, size_t size);

// Removes a resource. If the world has none, this gives `SW_ABSENT`.
sw_status sw_remove_resource(struct sw_world *world, sw_type type_id);

// Sends an event. It can be read between the next `sw_tick` and the one after that. A system must list its type
// among those that it writes, or else use `sw_queue_send`.
sw_status sw_send(struct sw_world *world, sw_type type_id, const void *data, size_t size);

// Copies out one of the events that can be read now, counting from 0. Past the last, this gives zeros and `SW_DONE`.
sw_status sw_event(const struct sw_world *world, sw_type type_id, size_t index, void *data, size_t size);

// Starts a loop over the entities that match all the terms. Until it ends, the world refuses to spawn, despawn or move
// an entity, and to take a snapshot. Loops can be nested.
SW_MUST_CHECK
sw_status sw_query_open(struct sw_world *world,
                        const struct sw_term *terms,
                        size_t term_count,
                        sw_query *query);

// Gives the next chunk of rows: their number, and for each term a pointer to that many values, or null if it has no
// column. The pointers are aligned, and hold until the next call for this query. After the last chunk, this closes the
// query and gives `SW_DONE`.
sw_status sw_query_next(struct sw_world *world, sw_query query, void **columns, size_t column_count, size_t *rows);

// Ends a loop early. For a query that is closed already, it does nothing. A callback's queries close when it returns.
sw_status sw_query_close(struct sw_world *world, sw_query query);

// Makes an entity the last child of another. A despawn takes an entity's descendants along.
sw_status sw_set_parent(struct sw_world *world, sw_entity child, sw_entity parent);

// Takes an entity from its parent. If it has none, this gives `SW_ABSENT`.
sw_status sw_remove_parent(struct sw_world *world, sw_entity child);

// An entity's parent. If it has none, this gives 0 and `SW_ABSENT`.
sw_status sw_parent(const struct sw_world *world, sw_entity child, sw_entity *parent);

// Lists an entity's children, in the order in which they came.
sw_status sw_children(const struct sw_world *world,
                      sw_entity parent,
                      sw_entity *entities,
                      size_t capacity,
                      size_t *count);

// Lists what the despawn of an entity would take along, without that entity.
sw_status sw_dependents(const struct sw_world *world,
                        sw_entity entity,
                        sw_entity *entities,
                        size_t capacity,
                        size_t *count);

// Makes room for every entity to have a parent and children.
sw_status sw_reserve_hierarchy(struct sw_world *world);

// Adds an edge of a relation, or replaces the value of the one that exists. It goes when either end is despawned.
sw_status sw_relate(struct sw_world *world,
                    sw_entity source,
                    sw_type type_id,
                    sw_entity target,
                    const void *data,
                    size_t size);

// Removes an edge. If there is none, this gives `SW_ABSENT`.
sw_status sw_unrelate(struct sw_world *world, sw_entity source, sw_type type_id, sw_entity target);

// Copies out the value of an edge. If there is none, this gives zeros and `SW_ABSENT`.
sw_status sw_edge(const struct sw_world *world,
                  sw_entity source,
                  sw_type type_id,
                  sw_entity target,
                  void *data,
                  size_t size);

// Lists the entities that one has an edge to, oldest edge first.
sw_status sw_targets(const struct sw_world *world,
                     sw_entity source,
                     sw_type type_id,
                     sw_entity *entities,
                     size_t capacity,
                     size_t *count);

// Lists the entities that have an edge to one, oldest edge first.
sw_status sw_sources(const struct sw_world *world,
                     sw_entity target,
                     sw_type type_id,
                     sw_entity *entities,
                     size_t capacity,
                     size_t *count);

// Despawns an entity after this many ticks.
sw_status sw_set_lifetime(struct sw_world *world, sw_entity entity, uint32_t ticks);

// Lets an entity live on. If it has no lifetime, this gives `SW_ABSENT`.
sw_status sw_remove_lifetime(struct sw_world *world, sw_entity entity);

// The ticks that an entity has left. If it has no lifetime, this gives 0 and `SW_ABSENT`.
sw_status sw_lifetime(const struct sw_world *world, sw_entity entity, uint32_t *ticks);

// Makes room for every entity to have a lifetime.
sw_status sw_reserve_lifetimes(struct sw_world *world);

// Defines a pool of entities, which each world of the schema has.
SW_MUST_CHECK sw_status sw_define_pool(struct sw_schema *schema, const struct sw_pool_desc *desc);

// Spawns a member of a pool. The values override or join those that its members start with. `entity` can be null.
sw_status sw_spawn_from(struct sw_world *world,
                        const char *pool,
                        const struct sw_value *values,
                        size_t value_count,
                        sw_entity *entity);

// Lists a pool's members, oldest first.
sw_status sw_pool_members(const struct sw_world *world,
                          const char *pool,
                          sw_entity *entities,
                          size_t capacity,
                          size_t *count);

// Changes a pool's limit, which is part of the game's state. Members beyond it stay.
sw_status sw_set_pool_limit(struct sw_world *world, const char *pool, size_t limit);

// Makes an empty schedule for the worlds of a schema. With 0 or 1 `threads` it starts none, and every system runs on
// the thread that calls `sw_schedule_run`. With more, it starts that many, and any system can run on any of them.
SW_MUST_CHECK
sw_status sw_schedule_new(const struct sw_schema *schema,
                          uint32_t threads,
                          struct sw_schedule **schedule);

// Frees a schedule, and waits for its threads to end.
sw_status sw_schedule_free(struct sw_schedule *schedule);

// Adds a system. A call in it that reaches a type which it has not declared gives an error.
SW_MUST_CHECK sw_status sw_schedule_add(struct sw_schedule *schedule, const struct sw_system_desc *desc);

// Makes the commands of the systems so far apply before the next system runs. Otherwise they apply at the end of the
// run.
sw_status sw_schedule_flush(struct sw_schedule *schedule);

// Runs each system once, and applies their commands. Call `sw_tick` after it. `skipped` is null, or gets the number of
// commands that could not apply, such as those for an entity that had gone.
SW_MUST_CHECK sw_status sw_schedule_run(struct sw_schedule *schedule, struct sw_world *world, size_t *skipped);

// Queues `sw_spawn`. `target` is null, or gets what later commands know the entity by.
sw_status sw_queue_spawn(struct sw_commands *commands,
                         const struct sw_value *values,
                         size_t value_count,
                         struct sw_target *target);

// Queues `sw_spawn_from`. If the pool refuses, the spawn and the commands for its target are skipped.
sw_status sw_queue_spawn_from(struct sw_commands *commands,
                              const char *pool,
                              const struct sw_value *values,
                              size_t value_count,
                              struct sw_target *target);

// Queues `sw_spawn_prefab`.
sw_status sw_queue_spawn_prefab(struct sw_commands *commands,
                                const struct sw_prefab *prefab,
                                const struct sw_value *values,
                                size_t value_count,
                                struct sw_target *target);

// Queues `sw_despawn`.
sw_status sw_queue_despawn(struct sw_commands *commands, struct sw_target target);

// Queues `sw_insert`.
sw_status sw_queue_insert(struct sw_commands *commands,
                          struct sw_target target,
                          const struct sw_value *values,
                          size_t value_count);

// Queues `sw_set`.
sw_status sw_queue_set(struct sw_commands *commands,
                       struct sw_target target,
                       sw_type type_id,
                       const void *data,
                       size_t size);

// Queues `sw_remove`.
sw_status sw_queue_remove(struct sw_commands *commands, struct sw_target target, sw_type type_id);

// Queues `sw_disable`.
sw_status sw_queue_disable(struct sw_commands *commands, struct sw_target target);

// Queues `sw_enable`.
sw_status sw_queue_enable(struct sw_commands *commands, struct sw_target target);

// Queues `sw_set_parent`.
sw_status sw_queue_set_parent(struct sw_commands *commands, struct sw_target child, struct sw_target parent);

// Queues `sw_remove_parent`.
sw_status sw_queue_remove_parent(struct sw_commands *commands, struct sw_target child);

// Queues `sw_set_lifetime`.
sw_status sw_queue_set_lifetime(struct sw_commands *commands, struct sw_target target, uint32_t ticks);

// Queues `sw_remove_lifetime`.
sw_status sw_queue_remove_lifetime(struct sw_commands *commands, struct sw_target target);

// Queues `sw_relate`.
sw_status sw_queue_relate(struct sw_commands *commands,
                          struct sw_target source,
                          sw_type type_id,
                          struct sw_target target,
                          const void *data,
                          size_t size);

// Queues `sw_unrelate`.
sw_status sw_queue_unrelate(struct sw_commands *commands,
                            struct sw_target source,
                            sw_type type_id,
                            struct sw_target target);

// Queues `sw_send`. A system can thus send the events that it reads, and several can send one type side by side.
sw_status sw_queue_send(struct sw_commands *commands, sw_type type_id, const void *data, size_t size);

// Makes an empty buffer.
SW_MUST_CHECK sw_status sw_buffer_new(struct sw_buffer **buffer);

// Frees a buffer.
sw_status sw_buffer_free(struct sw_buffer *buffer);

// A buffer's bytes, which hold until it is next filled or freed. A NUL follows them, so a text can be printed. `size`
// can be null.
sw_status sw_buffer_data(const struct sw_buffer *buffer, const char **data, size_t *size);

// Saves a world's whole state.
SW_MUST_CHECK sw_status sw_save(const struct sw_world *world, struct sw_buffer *buffer);

// Replaces a world's state with that of a save. After an error the world is as it was.
SW_MUST_CHECK sw_status sw_load(struct sw_world *world, const void *data, size_t size);

// Saves to a file, so that a crash leaves the old save or the new one. The path is UTF-8.
SW_MUST_CHECK sw_status sw_save_file(const struct sw_world *world, const char *path);

// Does what `sw_load` does, from a file.
SW_MUST_CHECK sw_status sw_load_file(struct sw_world *world, const char *path);

// Turns a save or a scene into JSON, for people to read and edit.
SW_MUST_CHECK
sw_status sw_to_text(const struct sw_schema *schema,
                     const void *data,
                     size_t size,
                     struct sw_buffer *buffer);

// Turns JSON into a save or a scene. `size` does not count a NUL.
SW_MUST_CHECK
sw_status sw_from_text(const struct sw_schema *schema,
                       const char *text,
                       size_t size,
                       struct sw_buffer *buffer);

// Saves some entities as a scene, with their components, lifetimes, pools, and the links among them.
SW_MUST_CHECK
sw_status sw_save_entities(const struct sw_world *world,
                           const sw_entity *entities,
                           size_t count,
                           struct sw_buffer *buffer);

// Adds the entities of a scene or a save to a world, under new handles, which replace the old ones in their values
// too. `merged` is null, or is called for each once all are there. After an error the world is as it was.
SW_MUST_CHECK
sw_status sw_merge(struct sw_world *world,
                   const void *data,
                   size_t size,
                   sw_merged_fn merged,
                   void *user);

// Makes a prefab of a scene whose entities all descend from one root.
SW_MUST_CHECK
sw_status sw_prefab_new(const struct sw_schema *schema,
                        const void *data,
                        size_t size,
                        struct sw_prefab **prefab);

// Frees a prefab.
sw_status sw_prefab_free(struct sw_prefab *prefab);

// Spawns a prefab. The values override or join the components of its root. `root` can be null.
sw_status sw_spawn_prefab(struct sw_world *world,
                          const struct sw_prefab *prefab,
                          const struct sw_value *values,
                          size_t value_count,
                          sw_entity *root);

// Makes room for this many spawns of a prefab, on top of all that has been reserved. So each call adds room.
sw_status sw_reserve_prefab(struct sw_world *world, const struct sw_prefab *prefab, size_t spawns);

// Makes a ring that keeps this many frames. A ring of 1 is a single checkpoint.
SW_MUST_CHECK sw_status sw_ring_new(size_t frames, struct sw_ring **ring);

// Frees a ring.
sw_status sw_ring_free(struct sw_ring *ring);

// Makes the room that captures of this world need, and forgets all frames. Reserve the world first. With 0 `bytes`,
// that is a whole world for each frame. Otherwise the ring takes about that many, and drops its oldest frames when
// they run out.
SW_MUST_CHECK sw_status sw_ring_reserve(struct sw_ring *ring, const struct sw_world *world, size_t bytes);

// Keeps a world's state as this frame. Later frames are forgotten, since they belong to an abandoned future.
SW_MUST_CHECK sw_status sw_ring_capture(struct sw_ring *ring, const struct sw_world *world, uint64_t frame);

// Gives a world the state of a frame, exactly: its handles, its order and its ticks too.
SW_MUST_CHECK sw_status sw_ring_restore(struct sw_ring *ring, struct sw_world *world, uint64_t frame);

// Lists the frames that a ring has, oldest first.
sw_status sw_ring_frames(struct sw_ring *ring, uint64_t *frames, size_t capacity, size_t *count);

// Forgets all frames, and keeps the room.
sw_status sw_ring_clear(struct sw_ring *ring);

// A hash of a world's state, which is the same on every platform and in every language. Peers compare it to find a
// desync.
SW_MUST_CHECK sw_status sw_digest(struct sw_world *world, uint64_t *digest);

// Makes a delta: the bytes that lead from a frame of a ring to the world's present state.
SW_MUST_CHECK
sw_status sw_delta(struct sw_ring *ring,
                   struct sw_world *world,
                   uint64_t frame,
                   struct sw_buffer *buffer);

// Applies a delta to a world that has the state which it starts from. After an error the world is as it was.
SW_MUST_CHECK sw_status sw_apply_delta(struct sw_world *world, const void *data, size_t size);

// Makes an observer of the entities that match some terms.
SW_MUST_CHECK
sw_status sw_observer_new(struct sw_world *world,
                          const struct sw_term *terms,
                          size_t term_count,
                          struct sw_observer **observer);

// Frees an observer.
sw_status sw_observer_free(struct sw_observer *observer);

// Reports how the world differs from the last update: first what has vanished, and then the rest.
sw_status sw_observer_update(struct sw_observer *observer, struct sw_world *world, sw_observed_fn report, void *user);

// Makes a watcher of a component. It keeps a copy of the values.
SW_MUST_CHECK sw_status sw_watcher_new(const struct sw_world *world, sw_type type_id, struct sw_watcher **watcher);

// Frees a watcher.
sw_status sw_watcher_free(struct sw_watcher *watcher);

// Reports each entity whose value differs from the last update.
sw_status sw_watcher_update(struct sw_watcher *watcher, struct sw_world *world, sw_watched_fn report, void *user);

// Makes a reader of an event's effects, from the next tick on. An event of a replayed tick is the same as before if
// all its fields are. Events wait in the world until an update, so free a reader that you no longer update.
SW_MUST_CHECK sw_status sw_effects_new(struct sw_world *world, sw_type type_id, struct sw_effects **effects);

// Frees a reader of effects.
sw_status sw_effects_free(struct sw_effects *effects);

// Makes room for this many ticks, both to be unconfirmed and to be played between two updates. Each can have as many
// events as `sw_reserve` or a budget has made room for.
sw_status sw_effects_reserve(struct sw_effects *effects, struct sw_world *world, size_t ticks);

// Reports what has become of the events since the last update. Call it once in each frame, or more often.
//
// `confirmed` is the count of `sw_ticks` up to which no guess can prove wrong. It is not a ring's frame, unless you
// number those by `sw_ticks`. A game with no rollback gives `UINT64_MAX`. A load, or a restore that leaves the world
// before that tick, confirms what has been played, and the ticks after it are new ones. After any other restore, an
// event is cancelled once its tick has been played again.
sw_status sw_effects_update(struct sw_effects *effects,
                            struct sw_world *world,
                            uint64_t confirmed,
                            sw_effect_fn report,
                            void *user);

// Lists how two worlds differ, one difference on each line. `count` gets their number.
SW_MUST_CHECK
sw_status sw_diff(const struct sw_world *first,
                  const struct sw_world *second,
                  struct sw_buffer *buffer,
                  size_t *count);

// Tests that a step depends on the world alone. It runs the step several times from the present state: after a
// restore, after a load, and on threads that it starts for that, one run at a time. It lists the differences as
// `sw_diff` does, with lines for the system at fault and for advice, which count too. It leaves the world one step further.
SW_MUST_CHECK
sw_status sw_check_step(struct sw_world *world,
                        sw_step_fn step,
                        void *user,
                        struct sw_buffer *buffer,
                        size_t *count);

// Describes a world's memory as a table of text, which marks each list that has had to grow.
sw_status sw_memory_report(const struct sw_world *world, struct sw_buffer *buffer);

// Gives the peaks of all a world's lists as JSON, to ship with the game. A `headroom` of 0.25 adds a quarter to each.
SW_MUST_CHECK sw_status sw_budget(const struct sw_world *world, double headroom, struct sw_buffer *buffer);

// Reserves all that a budget lists. `size` does not count a NUL.
SW_MUST_CHECK sw_status sw_apply_budget(struct sw_world *world, const char *text, size_t size);

// Starts an inspector on a thread of its own, and prints its address on standard error. `flags` has any of
// `SW_EDITING` and `SW_PAUSING`. A `port` of 0 takes a free one.
SW_MUST_CHECK sw_status sw_inspector_new(uint32_t flags, uint16_t port, struct sw_inspector **inspector);

// Stops an inspector, and frees it.
sw_status sw_inspector_free(struct sw_inspector *inspector);

// The address of an inspector's page.
sw_status sw_inspector_url(struct sw_inspector *inspector, struct sw_buffer *buffer);

// Answers the page's requests. Call it once a frame. `schedule` and `ring` can be null. `may_step` is null, or is told
// whether the game should take its step, which it should not while it is paused.
sw_status sw_inspector_poll(struct sw_inspector *inspector,
                            struct sw_world *world,
                            struct sw_schedule *schedule,
                            struct sw_ring *ring,
                            bool *may_step);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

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
