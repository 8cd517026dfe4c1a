// Rolling a world back, and following it from outside.

#ifndef SLOTWORLD_HISTORY_HPP
#define SLOTWORLD_HISTORY_HPP

#include "world.hpp"

namespace slotworld {

// The last few states of a world, each under a frame number.
class Ring {
  public:
    explicit Ring(size_t frames) {
        sw_ring *ring = nullptr;
        check(sw_ring_new(frames, &ring));
        handle_.reset(ring);
    }

    [[nodiscard]] sw_ring *get() const noexcept { return handle_.get(); }

    // With 0 `bytes`, it makes room for a whole world in each frame.
    void reserve(const World &world, size_t bytes = 0) { check(sw_ring_reserve(get(), world.get(), bytes)); }
    void capture(const World &world, uint64_t frame) { check(sw_ring_capture(get(), world.get(), frame)); }
    void restore(World &world, uint64_t frame) { check(sw_ring_restore(get(), world.get(), frame)); }
    void clear() { check(sw_ring_clear(get())); }

    // The bytes that lead from a frame to the world's present state. Pass an earlier buffer, with std::move, to reuse
    // it.
    [[nodiscard]] Buffer delta(const World &world, uint64_t frame, Buffer buffer = {}) {
        check(sw_delta(get(), world.get(), frame, buffer.get()));
        return buffer;
    }

  private:
    detail::Owned<sw_ring, sw_ring_free> handle_;
};

// Tells which entities that match some terms have come and gone, through spawns, despawns, restores and loads.
template <class... Terms> class Observer {
  public:
    explicit Observer(World &world) {
        const std::array<sw_term, sizeof...(Terms)> terms{detail::Term<Terms>::term(world.types())...};
        sw_observer *observer = nullptr;
        check(sw_observer_new(world.get(), terms.data(), terms.size(), &observer));
        handle_.reset(observer);
    }

    // Calls `report(Entity, uint32_t what)`, with SW_APPEARED, SW_VANISHED or SW_REISSUED. If that throws, the rest of
    // this update is not reported.
    template <class Report> void update(World &world, Report &&report) {
        using Callback = detail::Callback<Report>;
        Callback callback{report, {}};
        const auto call = [](sw_entity entity, uint32_t what, void *user) {
            Callback::call(user, Entity{entity}, what);
        };
        check(sw_observer_update(handle_.get(), world.get(), call, &callback));
        callback.caught.rethrow();
    }

  private:
    detail::Owned<sw_observer, sw_observer_free> handle_;
};

// Tells which values of a component have changed, also through restores and loads.
template <class T> class Watcher {
  public:
    explicit Watcher(const World &world) {
        sw_watcher *watcher = nullptr;
        check(sw_watcher_new(world.get(), world.id<T>(), &watcher));
        handle_.reset(watcher);
    }

    // Calls `report(Entity, const T *before, const T *after)`. Either is null if the entity had none. If that throws,
    // the rest of this update is not reported.
    template <class Report> void update(World &world, Report &&report) {
        using Callback = detail::Callback<Report>;
        Callback callback{report, {}};
        const auto call = [](sw_entity entity, const void *before, const void *after, void *user) {
            Callback::call(user, Entity{entity}, static_cast<const T *>(before), static_cast<const T *>(after));
        };
        check(sw_watcher_update(handle_.get(), world.get(), call, &callback));
        callback.caught.rethrow();
    }

  private:
    detail::Owned<sw_watcher, sw_watcher_free> handle_;
};

// Reports each event of a type once, however often rollbacks replay its tick.
template <class T> class Effects {
  public:
    explicit Effects(World &world) {
        sw_effects *effects = nullptr;
        check(sw_effects_new(world.get(), world.id<T>(), &effects));
        handle_.reset(effects);
    }

    void reserve(World &world, size_t ticks) { check(sw_effects_reserve(handle_.get(), world.get(), ticks)); }

    // Calls `report(uint32_t what, const T &event, uint64_t id, uint64_t tick)`, with SW_HAPPENED, SW_CANCELLED or
    // SW_CONFIRMED. If that throws, the rest of this update is not reported.
    template <class Report> void update(World &world, uint64_t confirmed, Report &&report) {
        using Callback = detail::Callback<Report>;
        Callback callback{report, {}};
        const auto call = [](uint32_t what, const void *event, uint64_t id, uint64_t tick, void *user) {
            Callback::call(user, what, *static_cast<const T *>(event), id, tick);
        };
        check(sw_effects_update(handle_.get(), world.get(), confirmed, call, &callback));
        callback.caught.rethrow();
    }

  private:
    detail::Owned<sw_effects, sw_effects_free> handle_;
};

} // namespace slotworld

#endif // SLOTWORLD_HISTORY_HPP
