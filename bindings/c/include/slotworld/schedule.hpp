// Systems, their commands, and the schedule that runs them.

#ifndef SLOTWORLD_SCHEDULE_HPP
#define SLOTWORLD_SCHEDULE_HPP

#include "world.hpp"

#include <functional>

namespace slotworld {

// What a command is for: an entity, or one that an earlier command of this run will spawn.
struct Target : sw_target {
    Target(Entity existing = {}) : sw_target(sw_target_of(existing.bits)) {}
};

// A running system's queue. Each method queues what the one of World with its name does.
class Commands {
  public:
    Commands(sw_commands *lent, const detail::Types &types) : handle_(lent), types_(types) {}

    [[nodiscard]] sw_commands *get() const noexcept { return handle_; }

    template <class... T> Target spawn(const T &...components) {
        const std::array<sw_value, sizeof...(T)> values{types_.value(components)...};
        Target target;
        check(sw_queue_spawn(handle_, values.data(), values.size(), &target));
        return target;
    }

    template <class... T> Target spawn_from(const char *pool, const T &...overrides) {
        const std::array<sw_value, sizeof...(T)> values{types_.value(overrides)...};
        Target target;
        check(sw_queue_spawn_from(handle_, pool, values.data(), values.size(), &target));
        return target;
    }

    template <class... T> Target spawn_prefab(const Prefab &prefab, const T &...overrides) {
        const std::array<sw_value, sizeof...(T)> values{types_.value(overrides)...};
        Target target;
        check(sw_queue_spawn_prefab(handle_, prefab.get(), values.data(), values.size(), &target));
        return target;
    }

    template <class... T> void insert(Target target, const T &...components) {
        const std::array<sw_value, sizeof...(T)> values{types_.value(components)...};
        check(sw_queue_insert(handle_, target, values.data(), values.size()));
    }

    template <class T> void set(Target target, const T &value) {
        check(sw_queue_set(handle_, target, types_.id<T>(), &value, detail::size_of<T>));
    }

    template <class T> void remove(Target target) { check(sw_queue_remove(handle_, target, types_.id<T>())); }

    template <class T> void relate(Target source, const T &value, Target target) {
        check(sw_queue_relate(handle_, source, types_.id<T>(), target, &value, detail::size_of<T>));
    }

    template <class T> void unrelate(Target source, Target target) {
        check(sw_queue_unrelate(handle_, source, types_.id<T>(), target));
    }

    template <class T> void send(const T &event) {
        check(sw_queue_send(handle_, types_.id<T>(), &event, detail::size_of<T>));
    }

    void despawn(Target target) { check(sw_queue_despawn(handle_, target)); }
    void disable(Target target) { check(sw_queue_disable(handle_, target)); }
    void enable(Target target) { check(sw_queue_enable(handle_, target)); }
    void set_parent(Target child, Target parent) { check(sw_queue_set_parent(handle_, child, parent)); }
    void remove_parent(Target child) { check(sw_queue_remove_parent(handle_, child)); }
    void set_lifetime(Target target, uint32_t ticks) { check(sw_queue_set_lifetime(handle_, target, ticks)); }
    void remove_lifetime(Target target) { check(sw_queue_remove_lifetime(handle_, target)); }

  private:
    sw_commands *handle_;
    const detail::Types &types_;
};

// Systems in order. With more than one thread, any system can run on any of them, and the result is the same.
class Schedule {
  public:
    explicit Schedule(const Schema &schema, uint32_t threads = 1) : types_(schema.types()) {
        sw_schedule *schedule = nullptr;
        check(sw_schedule_new(schema.get(), threads, &schedule));
        handle_.reset(schedule);
    }

    [[nodiscard]] sw_schedule *get() const noexcept { return handle_.get(); }

    // Adds `system(World &, Commands &)`, which reads the const types and writes the others: add<Pos, const Vel>(...).
    // `commands` is how many to reserve room for.
    template <class... Declared, class Function>
    Schedule &add(const char *name, Function system, uint32_t commands = 0) {
        std::vector<sw_type> reads;
        std::vector<sw_type> writes;
        ((std::is_const_v<Declared> ? reads : writes).push_back(types_->id<Declared>()), ...);
        return add_system({sizeof(sw_system_desc), name, nullptr, nullptr, reads.data(), reads.size(), writes.data(),
                           writes.size(), 0, commands},
                          std::move(system));
    }

    // Adds `system(World &)`, which runs alone and can do anything.
    template <class Function> Schedule &add_whole_world(const char *name, Function system) {
        return add_system({sizeof(sw_system_desc), name, nullptr, nullptr, nullptr, 0, nullptr, 0, SW_WHOLE_WORLD, 0},
                          [system = std::move(system)](World &world, Commands &) mutable { system(world); });
    }

    // Makes the commands of the systems so far apply before the next system runs.
    Schedule &flush() {
        check(sw_schedule_flush(get()));
        return *this;
    }

    // Runs each system once, and gives the number of commands that were skipped. If systems throw, the others still
    // have their turn, all commands apply, and this throws the exception of the first.
    size_t run(World &world) {
        size_t skipped = 0;
        const sw_status status = sw_schedule_run(get(), world.get(), &skipped);
        if (status == SW_ERROR_CALLBACK) {
            detail::Caught first;
            for (const auto &system : systems_) {
                first.take(system->caught);
            }
            first.rethrow();
        }
        check(status);
        return skipped;
    }

  private:
    struct System {
        std::string name;
        std::function<void(World &, Commands &)> function;
        std::shared_ptr<const detail::Types> types;
        detail::Caught caught;
    };

    Schedule &add_system(sw_system_desc desc, std::function<void(World &, Commands &)> function) {
        // The library points to it from now on, so it must be in its place before that.
        systems_.push_back(
            std::make_unique<System>(System{desc.name != nullptr ? desc.name : "", std::move(function), types_, {}}));
        desc.user = systems_.back().get();
        desc.run = [](sw_world *lent, sw_commands *queue, void *user) {
            System &system = *static_cast<System *>(user);
            system.caught = {};
            return system.caught.run([&] {
                World world(lent, system.types);
                Commands commands(queue, *system.types);
#ifdef SLOTWORLD_EXCEPTIONS
                try {
                    system.function(world, commands);
                } catch (const Error &error) {
                    throw Error(error.status(), ("system `" + system.name + "` failed: " + error.what()).c_str());
                }
#else
                system.function(world, commands);
#endif
            });
        };
        check(sw_schedule_add(get(), &desc));
        return *this;
    }

    std::shared_ptr<const detail::Types> types_;
    std::vector<std::unique_ptr<System>> systems_;
    detail::Owned<sw_schedule, sw_schedule_free> handle_;
};

} // namespace slotworld

#endif // SLOTWORLD_SCHEDULE_HPP
