// The terms of typed queries, and the loop over them.

#ifndef SLOTWORLD_QUERY_HPP
#define SLOTWORLD_QUERY_HPP

#include "schema.hpp"

namespace slotworld {

// Terms for each<>(), beside `T`, `const T` and `Entity`.

// The entity has the component or the sparse component, or is a source of the relation. It gives no argument.
template <class T> struct With {};
// The opposite.
template <class T> struct Without {};
// It gives a `T *` or a `const T *`, which is null if the entity lacks the component.
template <class T> struct Maybe {};
// Disabled entities match too. It gives no argument.
struct IncludeDisabled {};

namespace detail {

template <class T> struct Term {
    static_assert(!std::is_reference_v<T>, "a term is `T` or `const T`, with no `&`");
    static_assert(!std::is_empty_v<T>, "a marker has no values; use With<T>");
    static constexpr bool has_argument = true;
    static sw_term term(const Types &types) {
        return {sizeof(sw_term), sizeof(T), types.id<T>(), std::is_const_v<T> ? uint32_t{SW_READ} : SW_WRITE, 0};
    }
    static T &at(void *column, size_t row) { return static_cast<T *>(column)[row]; }
};

template <class T> struct Term<Maybe<T>> : Term<T> {
    static sw_term term(const Types &types) {
        sw_term made = Term<T>::term(types);
        made.access = std::is_const_v<T> ? SW_MAYBE_READ : SW_MAYBE_WRITE;
        return made;
    }
    static T *at(void *column, size_t row) { return column != nullptr ? &Term<T>::at(column, row) : nullptr; }
};

template <> struct Term<Entity> {
    static constexpr bool has_argument = true;
    static sw_term term(const Types & /*types*/) { return SW_FILTER(SW_ENTITIES, 0); }
    static Entity at(void *column, size_t row) { return Entity{static_cast<const sw_entity *>(column)[row]}; }
};

template <class T> struct Term<With<T>> {
    static constexpr bool has_argument = false;
    static sw_term term(const Types &types) { return SW_FILTER(SW_WITH, types.id<T>()); }
};

template <class T> struct Term<Without<T>> {
    static constexpr bool has_argument = false;
    static sw_term term(const Types &types) { return SW_FILTER(SW_WITHOUT, types.id<T>()); }
};

template <> struct Term<IncludeDisabled> {
    static constexpr bool has_argument = false;
    static sw_term term(const Types & /*types*/) { return SW_FILTER(SW_INCLUDE_DISABLED, 0); }
};

// A query that closes when its loop is left, also by an exception.
template <class... Terms> class Query {
  public:
    Query(sw_world *world, const Types &types) : world_(world) {
        const std::array<sw_term, count> terms{Term<Terms>::term(types)...};
        check(sw_query_open(world, terms.data(), count, &query_));
    }
    Query(const Query &) = delete;
    Query &operator=(const Query &) = delete;
    ~Query() { sw_query_close(world_, query_); }

    template <class Visit> void each(Visit &visit) {
        constexpr size_t arguments = (size_t{0} + ... + size_t{Term<Terms>::has_argument});
        Columns columns{};
        size_t rows = 0;
        while (check(sw_query_next(world_, query_, columns.data(), count, &rows))) {
            visit_rows(visit, columns, rows, std::make_index_sequence<arguments>());
        }
    }

  private:
    static constexpr size_t count = sizeof...(Terms);
    using Columns = std::array<void *, count>;

    // The position of the term that gives this argument.
    static constexpr size_t position(size_t argument) {
        constexpr std::array<bool, count> gives{Term<Terms>::has_argument...};
        size_t at = 0;
        for (; !gives[at] || argument > 0; at++) {
            argument -= size_t{gives[at]};
        }
        return at;
    }

    template <size_t At> static decltype(auto) argument(const Columns &columns, size_t row) {
        return Term<std::tuple_element_t<At, std::tuple<Terms...>>>::at(columns[At], row);
    }

    // The columns and their length are copies, which the compiler knows that `visit` cannot change.
    template <class Visit, size_t... Arguments>
    static void visit_rows(Visit &visit, [[maybe_unused]] const Columns columns, const size_t rows,
                           std::index_sequence<Arguments...> /*arguments*/) {
        for (size_t row = 0; row < rows; row++) {
            visit(argument<position(Arguments)>(columns, row)...);
        }
    }

    sw_world *world_;
    sw_query query_ = 0;
};

} // namespace detail
} // namespace slotworld

#endif // SLOTWORLD_QUERY_HPP
