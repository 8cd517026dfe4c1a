// What only a C compiler can show: that the header's macros and structs mean what the library takes them to, and that a
// wrong call is an error with no bad access. tests/model compares the calls' results with those of Rust.

#include <slotworld.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect_at(int line, bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "calls.c:%d: %s\nthe last error: %s\n", line, what, sw_last_error());
        exit(1);
    }
}

static bool is_error(sw_status status, sw_status wanted, const char *words) {
    return status == wanted && strstr(sw_last_error(), words) != NULL;
}

#define EXPECT(condition) expect_at(__LINE__, (condition), #condition)
#define OK(call) expect_at(__LINE__, (call) == SW_OK, #call)
#define FAILS(call, status, words) expect_at(__LINE__, is_error((call), (status), (words)), #call)

typedef struct {
    float x, y;
} Pos;

typedef struct {
    bool is_brave;
    sw_entity friend;
    Pos home;
    char name[40];
    uint16_t hp;
} Unit;

static const sw_field POS_FIELDS[] = {SW_FIELD(Pos, x, SW_F32), SW_FIELD(Pos, y, SW_F32)};

typedef struct {
    sw_schema *schema;
    sw_world *world;
    sw_buffer *buffer;
    sw_type pos, unit, wet;
    sw_entity first;
} Fixture;

static Fixture start(void) {
    Fixture it = {0};
    OK(sw_schema_new(SW_ABI_VERSION, &it.schema));
    OK(sw_define(it.schema, &(sw_type_desc)SW_TYPE(SW_COMPONENT, "pos", Pos, POS_FIELDS), &it.pos));
    const sw_field unit[] = {SW_FIELD_AS(Unit, is_brave, "brave", SW_BOOL, 0, 0), SW_FIELD(Unit, friend, SW_ENTITY),
                             SW_MEMBER(Unit, home, it.pos), SW_ARRAY(Unit, name, SW_U8), SW_FIELD(Unit, hp, SW_U16)};
    OK(sw_define(it.schema, &(sw_type_desc)SW_TYPE(SW_COMPONENT, "unit", Unit, unit), &it.unit));
    OK(sw_define(it.schema, &(sw_type_desc)SW_MARKER(SW_SPARSE, "wet"), &it.wet));
    OK(sw_world_new(it.schema, &it.world));
    OK(sw_buffer_new(&it.buffer));
    const Pos pos = {1, 2};
    OK(sw_spawn(it.world, &(sw_value)SW_VALUE(it.pos, &pos), 1, &it.first));
    return it;
}

static void end(Fixture it) {
    OK(sw_buffer_free(it.buffer));
    OK(sw_world_free(it.world));
    OK(sw_schema_free(it.schema));
}

static uint64_t digest_of(sw_world *world) {
    uint64_t digest = 0;
    OK(sw_digest(world, &digest));
    return digest;
}

static const char *data_of(const sw_buffer *buffer, size_t *size) {
    const char *data = NULL;
    OK(sw_buffer_data(buffer, &data, size));
    return data;
}

static void set_unit(Fixture it, int padding) {
    Unit unit;
    memset(&unit, padding, sizeof unit);
    unit.is_brave = true;
    unit.friend = it.first;
    unit.home = (Pos){3, 4};
    strncpy(unit.name, "wolf", sizeof unit.name);
    unit.hp = 9;
    OK(sw_set(it.world, it.first, it.unit, &unit, sizeof unit));
}

static void a_struct_comes_back_from_a_text_and_its_padding_is_not_state(Fixture it) {
    set_unit(it, 0);
    const uint64_t digest = digest_of(it.world);
    set_unit(it, 0xA5);
    EXPECT(digest_of(it.world) == digest);

    size_t size = 0;
    OK(sw_save(it.world, it.buffer));
    const char *data = data_of(it.buffer, &size);
    OK(sw_to_text(it.schema, data, size, it.buffer));
    data = data_of(it.buffer, &size);
    EXPECT(strstr(data, "\"brave\": true") != NULL && strlen(data) == size);
    OK(sw_from_text(it.schema, data, size, it.buffer));
    OK(sw_clear(it.world));
    data = data_of(it.buffer, &size);
    FAILS(sw_load(it.world, data, size - 1), SW_ERROR_DATA, "");
    FAILS(sw_load(it.world, "{\"entities\": []}", 16), SW_ERROR_DATA, "sw_from_text");
    OK(sw_load(it.world, data, size));

    Unit unit;
    OK(sw_get(it.world, it.first, it.unit, &unit, sizeof unit));
    EXPECT(unit.friend == it.first && unit.home.y == 4 && strcmp(unit.name, "wolf") == 0 && unit.hp == 9);
    EXPECT(digest_of(it.world) == digest);
}

static void a_typed_scene_can_have_a_byte_order_mark_and_names_its_mistakes(Fixture it) {
    const char scene[] =
        "\xEF\xBB\xBF{\r\n\"entities\": [{ \"components\": { \"pos\": { \"x\": 5, \"y\": 6 } } }]}\r\n";
    size_t size = 0;
    OK(sw_from_text(it.schema, scene, strlen(scene), it.buffer));
    const char *data = data_of(it.buffer, &size);
    OK(sw_merge(it.world, data, size, NULL, NULL));
    OK(sw_count(it.world, &size));
    EXPECT(size == 2);
    const char typo[] = "{\n\"entities\": [{ \"components\": { \"poss\": {} } }]}";
    FAILS(sw_from_text(it.schema, typo, strlen(typo), it.buffer), SW_ERROR_DATA, "`poss`");
    FAILS(sw_from_text(it.schema, "{\n\xFF}", 4, it.buffer), SW_ERROR_DATA, "line 2");
}

static void a_layout_that_would_lose_a_field_is_refused(Fixture it) {
    sw_type type = 0;
    const sw_field forgotten[] = {SW_FIELD(Pos, x, SW_F32)};
    FAILS(sw_define(it.schema, &(sw_type_desc)SW_TYPE(SW_COMPONENT, "a", Pos, forgotten), &type), SW_ERROR_LAYOUT,
          "4 bytes at offset 4");
    const sw_field too_wide[] = {SW_FIELD(Pos, x, SW_F64), SW_FIELD(Pos, y, SW_F32)};
    FAILS(sw_define(it.schema, &(sw_type_desc)SW_TYPE(SW_COMPONENT, "a", Pos, too_wide), &type), SW_ERROR_LAYOUT,
          "`x`");
    const sw_field twice[] = {SW_FIELD(Pos, x, SW_F32), SW_FIELD(Pos, x, SW_F32)};
    FAILS(sw_define(it.schema, &(sw_type_desc)SW_TYPE(SW_COMPONENT, "a", Pos, twice), &type), SW_ERROR_LAYOUT,
          "overlap");
    FAILS(sw_define(it.schema, &(sw_type_desc)SW_TYPE(SW_EVENT, "pos", Pos, POS_FIELDS), &type), SW_ERROR_SCHEMA,
          "twice");

    const sw_field padded[] = {SW_FIELD(Pos, x, SW_F32), SW_FIELD(Pos, y, SW_PADDING)};
    OK(sw_define(it.schema, &(sw_type_desc)SW_TYPE(SW_COMPONENT, "a", Pos, padded), &type));
    FAILS(sw_set(it.world, it.first, type, &(Pos){0, 0}, sizeof(Pos)), SW_ERROR_ARGUMENT, "after the world");
}

static void wrong_arguments_are_errors(Fixture it) {
    Pos pos = {0, 0};
    const uint64_t digest = digest_of(it.world);
    FAILS(sw_get(NULL, it.first, it.pos, &pos, sizeof pos), SW_ERROR_NULL, "`world`");
    FAILS(sw_get(it.world, it.first, it.pos, NULL, sizeof pos), SW_ERROR_NULL, "`data`");
    FAILS(sw_get(it.world, it.first, it.pos, &pos, sizeof pos.x), SW_ERROR_SIZE, "8 bytes");
    FAILS(sw_get(it.world, 0, it.pos, &pos, sizeof pos), SW_ERROR_STALE, "");
    FAILS(sw_set(it.world, it.first + 1, it.pos, &pos, sizeof pos), SW_ERROR_STALE, "");
    FAILS(sw_send(it.world, it.pos, &pos, sizeof pos), SW_ERROR_ARGUMENT, "an event");
    FAILS(sw_spawn(it.world, &(sw_value)SW_MARK(it.wet), 1, NULL), SW_ERROR_ARGUMENT, "sparse");
    FAILS(sw_spawn_many(it.world, SIZE_MAX, &(sw_value)SW_VALUE(it.pos, &pos), 1, NULL), SW_ERROR_TOO_LARGE, "");
    FAILS(sw_reserve(it.world, &it.pos, 1, SIZE_MAX), SW_ERROR_TOO_LARGE, "");
    FAILS(sw_load_file(it.world, "no such folder/game.sav"), SW_ERROR_IO, "game.sav");
    sw_schema *schema = it.schema;
    FAILS(sw_schema_new(SW_ABI_VERSION + 1, &schema), SW_ERROR_UNSUPPORTED, "ABI");
    EXPECT(schema == NULL && digest_of(it.world) == digest);
    OK(sw_world_free(NULL));
}

static void a_struct_of_a_later_header_works_until_it_uses_a_new_field(Fixture it) {
    const Pos pos = {0, 0};
    const Unit unit = {0};
    struct {
        sw_value value;
        uint64_t novelty;
    } later[] = {{SW_VALUE(it.pos, &pos), 0}, {SW_VALUE(it.unit, &unit), 0}};
    later[0].value.struct_size = later[1].value.struct_size = sizeof later[0];
    OK(sw_spawn(it.world, &later[0].value, 2, NULL));
    later[1].novelty = 1;
    FAILS(sw_spawn(it.world, &later[0].value, 2, NULL), SW_ERROR_UNSUPPORTED, "later");
    later[0].value.struct_size = 0;
    FAILS(sw_spawn(it.world, &later[0].value, 2, NULL), SW_ERROR_SIZE, "sizeof(sw_value)");
}

static float x_of(Fixture it, sw_entity entity) {
    Pos pos = {0};
    OK(sw_get(it.world, entity, it.pos, &pos, sizeof pos));
    return pos.x;
}

static void a_run_of_lookups_sees_each_change_and_checks_each_call(Fixture it) {
    Pos pos = {0};
    size_t size = 0;
    EXPECT(x_of(it, it.first) == 1 && x_of(it, it.first) == 1);
    FAILS(sw_get(it.world, it.first, it.pos, &pos, sizeof pos.x), SW_ERROR_SIZE, "`pos` has 8 bytes");
    FAILS(sw_get(it.world, it.first, it.pos, NULL, sizeof pos), SW_ERROR_NULL, "data");
    FAILS(sw_get(it.world, it.first, it.pos + 32, &pos, sizeof pos), SW_ERROR_ARGUMENT, "no type");
    FAILS(sw_get(it.world, it.first, 0, &pos, sizeof pos), SW_ERROR_ARGUMENT, "no type");
    // This generation is no handle's, but its version has the same low 32 bits.
    FAILS(sw_get(it.world, it.first + ((sw_entity)1 << 63), it.pos, &pos, sizeof pos), SW_ERROR_STALE, "");
    OK(sw_save(it.world, it.buffer));

    // The slots, the columns and the list of columns all move, between one lookup and the next.
    for (int i = 0; i < 300; i++) {
        sw_entity spawned = 0;
        pos.x = (float)i;
        OK(sw_spawn(it.world, &(sw_value)SW_VALUE(it.pos, &pos), 1, &spawned));
        EXPECT(x_of(it, spawned) == pos.x);
    }
    set_unit(it, 0);
    EXPECT(x_of(it, it.first) == 1);
    OK(sw_despawn(it.world, it.first));
    FAILS(sw_get(it.world, it.first, it.pos, &pos, sizeof pos), SW_ERROR_STALE, "");
    const char *data = data_of(it.buffer, &size);
    OK(sw_load(it.world, data, size));
    EXPECT(x_of(it, it.first) == 1);
}

static void a_run_of_spawns_equals_batches_and_a_mistake_in_it_changes_nothing(Fixture it) {
    Fixture twin = start();
    OK(sw_track_writes(it.world));
    const Unit unit = {.hp = 7};
    for (int i = 0; i < 300; i++) {
        const Pos pos = {(float)i, 0};
        const sw_value own[] = {SW_VALUE(it.pos, &pos), SW_VALUE(it.unit, &unit)};
        const sw_value values[] = {own[i % 50 == 0], own[i % 50 != 0]};
        const size_t count = i % 70 == 0 ? 1 : 2;
        sw_entity spawned = 0;
        sw_entity wanted = 0;
        OK(sw_spawn(it.world, values, count, &spawned));
        OK(sw_spawn_many(twin.world, 1, values, count, &wanted));
        EXPECT(spawned == wanted);

        sw_value wrong[] = {own[0], own[1]};
        if (i % 7 == 0) {
            wrong[1].data = NULL;
            FAILS(sw_spawn(it.world, wrong, 2, &spawned), SW_ERROR_NULL, "data");
        } else if (i % 11 == 0) {
            wrong[1].size = 1;
            FAILS(sw_spawn(it.world, wrong, 2, &spawned), SW_ERROR_SIZE, "`unit`");
        } else if (i % 13 == 0) {
            wrong[1] = own[0];
            FAILS(sw_spawn(it.world, wrong, 2, &spawned), SW_ERROR_ARGUMENT, "twice");
        } else if (i % 17 == 0) {
            EXPECT(digest_of(it.world) == digest_of(twin.world));
        } else if (i % 19 == 0) {
            sw_query query = 0;
            OK(sw_query_open(it.world, NULL, 0, &query));
            FAILS(sw_spawn(it.world, own, 2, &spawned), SW_ERROR_LOCKED, "a query is open");
            OK(sw_query_close(it.world, query));
        } else if (i == 250) {
            OK(sw_disable(it.world, spawned));
            OK(sw_disable(twin.world, spawned));
        }
    }
    EXPECT(digest_of(it.world) == digest_of(twin.world));
    end(twin);
}

static void a_loop_refuses_what_would_move_its_rows(Fixture it) {
    const sw_term term = SW_TERM(SW_WRITE, it.pos, Pos);
    sw_query query = 0;
    void *column = NULL;
    size_t rows = 0;
    OK(sw_query_open(it.world, &term, 1, &query));
    OK(sw_query_next(it.world, query, &column, 1, &rows));
    EXPECT(rows == 1 && (uintptr_t)column % 64 == 0);

    FAILS(sw_spawn(it.world, NULL, 0, NULL), SW_ERROR_LOCKED, "sw_query_close");
    FAILS(sw_despawn(it.world, it.first), SW_ERROR_LOCKED, "query");
    FAILS(sw_set(it.world, it.first, it.unit, &(Unit){0}, sizeof(Unit)), SW_ERROR_LOCKED, "query");
    FAILS(sw_save(it.world, it.buffer), SW_ERROR_LOCKED, "query");
    OK(sw_set(it.world, it.first, it.wet, NULL, 0));
    OK(sw_get(it.world, it.first, it.pos, column, sizeof(Pos)));
    OK(sw_set(it.world, it.first, it.pos, column, sizeof(Pos)));
    EXPECT(((Pos *)column)->y == 2);

    EXPECT(sw_query_next(it.world, query, &column, 1, &rows) == SW_DONE && rows == 0);
    FAILS(sw_query_next(it.world, query, &column, 1, &rows), SW_ERROR_ARGUMENT, "not open");
    OK(sw_query_close(it.world, query));
    OK(sw_despawn(it.world, it.first));
}

static void a_write_through_a_column_that_was_lent_to_read_is_found(Fixture it) {
    sw_ring *ring = NULL;
    OK(sw_track_writes(it.world));
    OK(sw_ring_new(2, &ring));
    OK(sw_ring_capture(ring, it.world, 0));
    sw_query query = 0;
    void *column = NULL;
    size_t rows = 0;
    OK(sw_query_open(it.world, &(sw_term)SW_TERM(SW_READ, it.pos, Pos), 1, &query));
    OK(sw_query_next(it.world, query, &column, 1, &rows));
    ((Pos *)column)->x = 7;
    OK(sw_query_close(it.world, query));
    FAILS(sw_ring_capture(ring, it.world, 1), SW_ERROR_UNSEEN_WRITE, "SW_WRITE");
    OK(sw_ring_free(ring));
}

typedef struct {
    Fixture it;
    sw_schedule *schedule;
    sw_world *kept_world;
    sw_commands *kept_commands;
} Misuse;

static sw_status misuse(sw_world *world, sw_commands *commands, void *user) {
    Misuse *own = user;
    Pos pos;
    own->kept_world = world;
    own->kept_commands = commands;
    OK(sw_get(world, own->it.first, own->it.pos, &pos, sizeof pos));
    FAILS(sw_get(own->it.world, own->it.first, own->it.pos, &pos, sizeof pos), SW_ERROR_LOCKED, "that it is given");
    FAILS(sw_despawn(world, own->it.first), SW_ERROR_LOCKED, "queue a command");
    FAILS(sw_world_free(own->it.world), SW_ERROR_LOCKED, "");
    FAILS(sw_world_free(world), SW_ERROR_ARGUMENT, "");
    FAILS(sw_schedule_free(own->schedule), SW_ERROR_LOCKED, "`schedule`");
    FAILS(sw_schedule_run(own->schedule, world, NULL), SW_ERROR_LOCKED, "`schedule`");
    return sw_set(world, own->it.first, own->it.pos, &pos, sizeof pos);
}

static void a_system_reaches_only_what_it_was_given(Fixture it) {
    Misuse own = {it, NULL, NULL, NULL};
    const sw_system_desc desc = {
        .struct_size = sizeof desc, .name = "misuse", .run = misuse, .user = &own, .reads = &it.pos, .read_count = 1};
    OK(sw_schedule_new(it.schema, 2, &own.schedule));
    OK(sw_schedule_add(own.schedule, &desc));
    FAILS(sw_schedule_run(own.schedule, it.world, NULL), SW_ERROR_CALLBACK,
          "system `misuse` failed: `pos` is not among");
    FAILS(sw_tick(own.kept_world), SW_ERROR_LOCKED, "not keep it");
    FAILS(sw_queue_despawn(own.kept_commands, sw_target_of(it.first)), SW_ERROR_LOCKED, "while their system runs");
    OK(sw_tick(it.world));
    OK(sw_schedule_free(own.schedule));
}

static void a_budget_comes_back_from_its_text(Fixture it) {
    size_t size = 0;
    OK(sw_budget(it.world, 99.0, it.buffer));
    sw_world *world = NULL;
    OK(sw_world_new(it.schema, &world));
    const char *text = data_of(it.buffer, &size);
    OK(sw_apply_budget(world, text, size));
    OK(sw_memory_report(world, it.buffer));
    EXPECT(strstr(data_of(it.buffer, NULL), " 100 ") != NULL);
    OK(sw_world_free(world));
}

static void a_limit_refuses_a_save_until_it_is_raised(Fixture it) {
    size_t size = 0;
    OK(sw_save(it.world, it.buffer));
    const char *save = data_of(it.buffer, &size);
    FAILS(sw_schema_limit(it.schema, "bites", 1), SW_ERROR_ARGUMENT, "`bites`");
    for (uint64_t limit = size - 1; limit <= size; limit++) {
        sw_world *world = NULL;
        OK(sw_schema_untrusted(it.schema));
        OK(sw_schema_limit(it.schema, "bytes", limit));
        OK(sw_world_new(it.schema, &world));
        if (limit < size) {
            FAILS(sw_load(world, save, size), SW_ERROR_DATA, "raise that with sw_schema_limit");
        } else {
            OK(sw_load(world, save, size));
        }
        OK(sw_world_free(world));
    }
}

static void the_inspector_starts_only_in_a_build_that_has_it(Fixture it) {
    sw_inspector *inspector = NULL;
#ifdef HAS_INSPECTOR
    bool may_step = false;
    OK(sw_inspector_new(SW_PAUSING, 0, &inspector));
    OK(sw_inspector_url(inspector, it.buffer));
    EXPECT(strncmp(data_of(it.buffer, NULL), "http://", 7) == 0);
    OK(sw_inspector_poll(inspector, it.world, NULL, NULL, &may_step));
    EXPECT(may_step);
    OK(sw_inspector_free(inspector));
#else
    (void)it;
    FAILS(sw_inspector_new(0, 0, &inspector), SW_ERROR_UNSUPPORTED, "SLOTWORLD_INSPECTOR");
#endif
}

int main(void) {
    void (*const tests[])(Fixture) = {
        a_struct_comes_back_from_a_text_and_its_padding_is_not_state,
        a_typed_scene_can_have_a_byte_order_mark_and_names_its_mistakes,
        a_layout_that_would_lose_a_field_is_refused,
        wrong_arguments_are_errors,
        a_struct_of_a_later_header_works_until_it_uses_a_new_field,
        a_run_of_lookups_sees_each_change_and_checks_each_call,
        a_run_of_spawns_equals_batches_and_a_mistake_in_it_changes_nothing,
        a_loop_refuses_what_would_move_its_rows,
        a_write_through_a_column_that_was_lent_to_read_is_found,
        a_system_reaches_only_what_it_was_given,
        a_budget_comes_back_from_its_text,
        a_limit_refuses_a_save_until_it_is_raised,
        the_inspector_starts_only_in_a_build_that_has_it,
    };
    for (size_t i = 0; i < SW_COUNT(tests); i++) {
        const Fixture it = start();
        tests[i](it);
        end(it);
    }
    printf("%zu tests of the C calls have passed\n", SW_COUNT(tests));
    return 0;
}
