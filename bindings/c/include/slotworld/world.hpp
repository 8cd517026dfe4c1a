// A world. Each method does what the C function of its name does. But to read from an entity that is not alive gives
// nothing, false or an empty list, where C gives SW_ERROR_STALE. To write to one throws.

#ifndef SLOTWORLD_WORLD_HPP
#define SLOTWORLD_WORLD_HPP

#include "query.hpp"

namespace slotworld {

// A world is never copied. A Ring, a save or a delta gives another world its state.
class World {
  public:
    explicit World(const Schema &schema) : types_(schema.types()) {
        check(sw_world_new(schema.get(), &handle_));
        owned_.reset(handle_);
    }

    // A world that it does not own, such as the one that a callback is given.
    World(sw_world *lent, std::shared_ptr<const detail::Types> types) : handle_(lent), types_(std::move(types)) {}

    World(World &&other) noexcept { *this = std::move(other); }
    World &operator=(World &&other) noexcept {
        // The types stay with both, so that a call on the one that was moved from is an error, and no crash.
        handle_ = std::exchange(other.handle_, nullptr);
        owned_ = std::move(other.owned_);
        types_ = other.types_;
        return *this;
    }

    [[nodiscard]] sw_world *get() const noexcept { return handle_; }
    [[nodiscard]] const detail::Types &types() const noexcept { return *types_; }

    // The id of a type, for the C functions.
    template <class T> [[nodiscard]] sw_type id() const { return types_->id<T>(); }

    // Entities.

    template <class... T> Entity spawn(const T &...components) {
        const auto values = values_of(components...);
        Entity entity;
        check(sw_spawn(handle_, values.data(), values.size(), &entity.bits));
        return entity;
    }

    // It gives nothing if the pool is full, and its policy makes no room.
    template <class... T> std::optional<Entity> spawn_from(const char *pool, const T &...overrides) {
        const auto values = values_of(overrides...);
        Entity entity;
        const sw_status status = sw_spawn_from(handle_, pool, values.data(), values.size(), &entity.bits);
        return status != SW_ERROR_POOL_FULL && check(status) ? std::optional(entity) : std::nullopt;
    }

    template <class... T> Entity spawn_prefab(const Prefab &prefab, const T &...overrides) {
        const auto values = values_of(overrides...);
        Entity root;
        check(sw_spawn_prefab(handle_, prefab.get(), values.data(), values.size(), &root.bits));
        return root;
    }

    // Each column points to `count` values.
    template <class... T> void spawn_many(size_t count, const T *...columns) {
        const std::array<sw_value, sizeof...(T)> values{
            sw_value{sizeof(sw_value), detail::size_of<T>, id<T>(), columns}...};
        check(sw_spawn_many(handle_, count, values.data(), values.size(), nullptr));
    }

    void despawn(Entity entity) { check(sw_despawn(handle_, entity.bits)); }
    void clear() { check(sw_clear(handle_)); }
    void disable(Entity entity) { check(sw_disable(handle_, entity.bits)); }
    void enable(Entity entity) { check(sw_enable(handle_, entity.bits)); }
    [[nodiscard]] bool contains(Entity entity) const { return result<bool>(sw_contains, entity.bits); }
    [[nodiscard]] bool is_enabled(Entity entity) const { return result<bool>(sw_is_enabled, entity.bits); }
    [[nodiscard]] size_t count() const { return result<size_t>(sw_count); }

    // Components and sparse components. A value is copied out, so write it back with set(), or change it in each().

    template <class T> [[nodiscard]] std::optional<const T> get(Entity entity) const {
        return copied<T>(sw_get, entity.bits, id<T>());
    }

    template <class T> [[nodiscard]] bool has(Entity entity) const {
        return result<bool>(sw_has, entity.bits, id<T>());
    }

    template <class T> void set(Entity entity, const T &value) {
        check(sw_set(handle_, entity.bits, id<T>(), &value, detail::size_of<T>));
    }

    template <class... T> void insert(Entity entity, const T &...components) {
        const auto values = values_of(components...);
        check(sw_insert(handle_, entity.bits, values.data(), values.size()));
    }

    // It says whether the entity had one.
    template <class T> bool remove(Entity entity) { return check(sw_remove(handle_, entity.bits, id<T>())); }

    // Calls `visit` for each entity that matches: each<Pos, const Vel>([](Pos &pos, const Vel &vel) { ... }).
    template <class... Terms, class Visit> void each(Visit &&visit) {
        detail::Query<Terms...>(handle_, *types_).each(visit);
    }

    // `which` is SW_ADDED, SW_CHANGED or SW_REMOVED.
    template <class T> [[nodiscard]] std::vector<Entity> changes(uint32_t which) const {
        return detail::listed(sw_changes, handle_, id<T>(), which);
    }

    // Resources and events.

    template <class T> [[nodiscard]] std::optional<const T> resource() const {
        return copied<T>(sw_get_resource, id<T>());
    }

    template <class T> void set_resource(const T &value) {
        check(sw_set_resource(handle_, id<T>(), &value, detail::size_of<T>));
    }

    template <class T> bool remove_resource() { return check(sw_remove_resource(handle_, id<T>())); }

    template <class T> void send(const T &event) { check(sw_send(handle_, id<T>(), &event, detail::size_of<T>)); }

    // Calls `visit` with each event that was sent between the last two ticks.
    template <class T, class Visit> void each_event(Visit &&visit) const {
        for (size_t index = 0; const auto event = copied<T>(sw_event, id<T>(), index); index++) {
            visit(*event);
        }
    }

    // Links, lifetimes and pools.

    void set_parent(Entity child, Entity parent) { check(sw_set_parent(handle_, child.bits, parent.bits)); }
    bool remove_parent(Entity child) { return check(sw_remove_parent(handle_, child.bits)); }

    [[nodiscard]] std::optional<Entity> parent(Entity child) const {
        Entity parent;
        return detail::found(sw_parent(handle_, child.bits, &parent.bits)) ? std::optional(parent) : std::nullopt;
    }

    [[nodiscard]] std::vector<Entity> children(Entity parent) const {
        return detail::listed(sw_children, handle_, parent.bits);
    }

    [[nodiscard]] std::vector<Entity> dependents(Entity entity) const {
        return detail::listed(sw_dependents, handle_, entity.bits);
    }

    template <class T> void relate(Entity source, const T &value, Entity target) {
        check(sw_relate(handle_, source.bits, id<T>(), target.bits, &value, detail::size_of<T>));
    }

    template <class T> bool unrelate(Entity source, Entity target) {
        return check(sw_unrelate(handle_, source.bits, id<T>(), target.bits));
    }

    template <class T> [[nodiscard]] std::optional<const T> edge(Entity source, Entity target) const {
        return copied<T>(sw_edge, source.bits, id<T>(), target.bits);
    }

    template <class T> [[nodiscard]] std::vector<Entity> targets(Entity source) const {
        return detail::listed(sw_targets, handle_, source.bits, id<T>());
    }

    template <class T> [[nodiscard]] std::vector<Entity> sources(Entity target) const {
        return detail::listed(sw_sources, handle_, target.bits, id<T>());
    }

    void set_lifetime(Entity entity, uint32_t ticks) { check(sw_set_lifetime(handle_, entity.bits, ticks)); }
    bool remove_lifetime(Entity entity) { return check(sw_remove_lifetime(handle_, entity.bits)); }

    [[nodiscard]] std::optional<uint32_t> lifetime(Entity entity) const {
        uint32_t ticks = 0;
        return detail::found(sw_lifetime(handle_, entity.bits, &ticks)) ? std::optional(ticks) : std::nullopt;
    }

    [[nodiscard]] std::vector<Entity> pool_members(const char *pool) const {
        return detail::listed(sw_pool_members, handle_, pool);
    }

    // The world as a whole.

    void tick() { check(sw_tick(handle_)); }
    [[nodiscard]] uint64_t ticks() const { return result<uint64_t>(sw_ticks); }
    void track_writes() { check(sw_track_writes(handle_)); }

    template <class... T> void reserve(size_t additional) {
        const std::array<sw_type, sizeof...(T)> types{id<T>()...};
        check(sw_reserve(handle_, types.data(), types.size(), additional));
    }

    [[nodiscard]] uint64_t digest() const { return result<uint64_t>(sw_digest); }

    // Pass the buffer of an earlier save, with std::move, to reuse its room.
    [[nodiscard]] Buffer save(Buffer buffer = {}) const {
        check(sw_save(handle_, buffer.get()));
        return buffer;
    }

    void load(Bytes save) { check(sw_load(handle_, save.data(), save.size())); }
    void save_file(const char *path) const { check(sw_save_file(handle_, path)); }
    void load_file(const char *path) { check(sw_load_file(handle_, path)); }
    void apply_delta(Bytes delta) { check(sw_apply_delta(handle_, delta.data(), delta.size())); }

    [[nodiscard]] Buffer save_entities(const std::vector<Entity> &entities) const {
        std::vector<sw_entity> handles;
        handles.reserve(entities.size());
        for (const Entity entity : entities) {
            handles.push_back(entity.bits);
        }
        Buffer scene;
        check(sw_save_entities(handle_, handles.data(), handles.size(), scene.get()));
        return scene;
    }

    // It gives the new handle of each entity, by the one that it had in the scene.
    std::unordered_map<Entity, Entity> merge(Bytes scene) {
        std::unordered_map<Entity, Entity> handles;
        auto note = [&](sw_entity saved, sw_entity entity) { handles[Entity{saved}] = Entity{entity}; };
        using Callback = detail::Callback<decltype(note)>;
        Callback callback{note, {}};
        const auto merged = [](sw_entity saved, sw_entity entity, void *user) { Callback::call(user, saved, entity); };
        check(sw_merge(handle_, scene.data(), scene.size(), merged, &callback));
        callback.caught.rethrow();
        return handles;
    }

    // The differences from another world, one on each line. It is empty if there are none.
    [[nodiscard]] std::string diff(const World &other) const {
        const Buffer lines;
        size_t count = 0;
        check(sw_diff(handle_, other.handle_, lines.get(), &count));
        return std::string(lines.bytes());
    }

    // Tests that `step(World &)` depends on the world alone, and lists the differences as diff() does.
    template <class Step> [[nodiscard]] std::string check_step(Step &&step) {
        auto on_lent = [&](sw_world *lent) {
            World world(lent, types_);
            step(world);
        };
        using Callback = detail::Callback<decltype(on_lent)>;
        Callback callback{on_lent, {}};
        const Buffer lines;
        size_t count = 0;
        const auto run = [](sw_world *lent, void *user) { return Callback::call(user, lent); };
        const sw_status status = sw_check_step(handle_, run, &callback, lines.get(), &count);
        callback.caught.rethrow();
        check(status);
        return std::string(lines.bytes());
    }

  private:
    template <class... T> [[nodiscard]] std::array<sw_value, sizeof...(T)> values_of(const T &...values) const {
        return {types_->value(values)...};
    }

    // What a C function gives through its last argument.
    template <class T, class Call, class... Arguments> T result(Call call, Arguments... arguments) const {
        T value{};
        return detail::found(call(handle_, arguments..., &value)) ? value : T{};
    }

    // The value that a C function copies out through its last two. It is const, since a change of it would be lost.
    template <class T, class Call, class... Arguments>
    std::optional<const T> copied(Call call, Arguments... arguments) const {
        std::remove_const_t<T> value{};
        if (!detail::found(call(handle_, arguments..., &value, detail::size_of<T>))) {
            return std::nullopt;
        }
        return value;
    }

    sw_world *handle_ = nullptr;
    detail::Owned<sw_world, sw_world_free> owned_;
    std::shared_ptr<const detail::Types> types_;
};

} // namespace slotworld

#endif // SLOTWORLD_WORLD_HPP
