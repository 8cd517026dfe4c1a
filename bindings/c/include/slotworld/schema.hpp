// Declaring structs, and defining them as a game's types.

#ifndef SLOTWORLD_SCHEMA_HPP
#define SLOTWORLD_SCHEMA_HPP

#include "base.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <unordered_map>

// As a base of the tag below, it lets a declaration in the global namespace be found for a type of any other.
struct slotworld_global_namespace {};

// Declares a struct, by listing all its fields in the order in which they are saved: SLOTWORLD_STRUCT(Pos, x, y). Write
// it in the struct's namespace or in the global one. A field is a number, a bool, an enum, a slotworld::Entity, a
// declared struct, or an array of those. An empty struct needs no declaration.
#define SLOTWORLD_STRUCT(Type, ...) SLOTWORLD_STRUCT_AS(Type, #__VA_ARGS__, __VA_ARGS__)

// The same with other names in saves: SLOTWORLD_STRUCT_AS(Unit, "hit_points, strength/might", hitPoints, strength). Old
// names follow a slash.
//
// The fields are named from inside a derived struct, so that no macro has to go through them. If they fill the struct,
// none has been left out. Otherwise a structured binding tells a forgotten field from padding. That needs public fields
// and no union, so give any other struct fields in place of its padding.
#define SLOTWORLD_STRUCT_AS(Type, names, ...)                                                                          \
    template <class SlotworldVisit, class SlotworldSelf = Type>                                                        \
    void slotworld_fields(::slotworld::detail::Tag<Type>, SlotworldVisit slotworld_visit) {                            \
        struct SlotworldProbe : Type {                                                                                 \
            auto slotworld_tie() { return std::tie(__VA_ARGS__); }                                                     \
        };                                                                                                             \
        const auto slotworld_probe = ::slotworld::detail::make_on_zeros<SlotworldProbe>();                             \
        SlotworldSelf &slotworld_value = *slotworld_probe;                                                             \
        using SlotworldTie = decltype(slotworld_probe->slotworld_tie());                                               \
        if constexpr (::slotworld::detail::size_of_fields<SlotworldTie> < sizeof(SlotworldSelf)) {                     \
            [[maybe_unused]] auto &[__VA_ARGS__] = slotworld_value; /* The declaration must list every field. */       \
        }                                                                                                              \
        slotworld_visit(names, slotworld_value, slotworld_probe->slotworld_tie());                                     \
    }                                                                                                                  \
    static_assert(std::is_trivially_copyable_v<Type>, "slotworld copies values as bytes")

namespace slotworld {

// A type's version in saves. Raise it when a change needs a migration.
struct Version {
    uint32_t number = 1;
};

namespace detail {

template <class T> struct Tag : slotworld_global_namespace {
    // Its address stands for T.
    static inline char key = 0;
};

// A T whose fields have their initialisers, and are otherwise zero, so that every peer gets the same defaults. The
// zeros are volatile, since GCC drops plain stores that come before a constructor.
template <class T> std::unique_ptr<T> make_on_zeros() {
    auto made = std::make_unique<T>();
    std::fill_n(reinterpret_cast<volatile unsigned char *>(made.get()), sizeof(T), 0);
    ::new (static_cast<void *>(made.get())) T;
    return made;
}

struct IgnoreFields {
    template <class... Arguments> void operator()(Arguments &&...) const {}
};

template <class T, class = void> constexpr bool is_declared = false;
template <class T> constexpr bool is_declared<T, decltype(slotworld_fields(Tag<T>(), IgnoreFields()))> = true;

template <class Tie> constexpr size_t size_of_fields = 0;
template <class... T> constexpr size_t size_of_fields<std::tuple<T &...>> = (sizeof(T) + ...);

template <class T> struct ArrayOf {
    using Element = T;
    static constexpr uint32_t count = 0;
};
template <class T, size_t Count> struct ArrayOf<std::array<T, Count>> {
    using Element = T;
    static constexpr uint32_t count = Count;
};
template <class T, size_t Count> struct ArrayOf<T[Count]> : ArrayOf<std::array<T, Count>> {};

// The size that calls give for a type. A marker has none.
template <class T> constexpr size_t size_of = std::is_empty_v<T> ? 0 : sizeof(T);

template <class T> constexpr uint32_t kind_of() {
    if constexpr (std::is_enum_v<T>) {
        return kind_of<std::underlying_type_t<T>>();
    } else if constexpr (std::is_same_v<T, bool>) {
        return SW_BOOL;
    } else if constexpr (std::is_same_v<T, Entity>) {
        return SW_ENTITY;
    } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        return std::is_same_v<T, float> ? SW_F32 : SW_F64;
    } else if constexpr (std::is_integral_v<T>) {
        // Platforms differ on whether a char is signed, and saves must not.
        const uint32_t first = std::is_signed_v<T> && !std::is_same_v<T, char> ? SW_I8 : SW_U8;
        return first + uint32_t{sizeof(T) > 1} + uint32_t{sizeof(T) > 2} + uint32_t{sizeof(T) > 4};
    } else {
        static_assert(is_declared<T> || ArrayOf<T>::count > 0,
                      "declare this type with SLOTWORLD_STRUCT; a pointer, a string or a container cannot be saved");
        return SW_NESTED;
    }
}

// The names in a list with commas between them.
inline std::vector<std::string> split(std::string_view list) {
    std::vector<std::string> names(1);
    for (const char letter : list) {
        if (letter == ',') {
            names.emplace_back();
        } else if (letter != ' ') {
            names.back() += letter;
        }
    }
    return names;
}

// The id that a schema has for each C++ type.
class Types {
  public:
    template <class T> [[nodiscard]] sw_type find() const noexcept {
        const auto found = ids_.find(&Tag<std::remove_const_t<T>>::key);
        return found == ids_.end() ? 0 : found->second;
    }

    template <class T> [[nodiscard]] sw_type id() const {
        const sw_type found = find<T>();
        if (found == 0) {
            missing<T>();
        }
        return found;
    }

    template <class T> [[nodiscard]] sw_value value(const T &value) const {
        return {sizeof(sw_value), size_of<T>, id<T>(), &value};
    }

    template <class T> void add(sw_type type_id) { ids_[&Tag<T>::key] = type_id; }

  private:
    template <class T> [[noreturn]] static void missing() {
#ifdef _MSC_VER
        const std::string function = __FUNCSIG__;
#else
        const std::string function = __PRETTY_FUNCTION__;
#endif
        const char *advice = "; call component<T>(name) or its like on the schema before you make the world";
        fail(SW_ERROR_ARGUMENT, ("the schema does not define the type in " + function + advice).c_str());
    }

    std::unordered_map<const char *, sw_type> ids_;
};

} // namespace detail

// A game's types, pools and migrations. Finish it before you make a world or a schedule from it.
class Schema {
  public:
    Schema() {
        sw_schema *schema = nullptr;
        check(sw_schema_new(SW_ABI_VERSION, &schema));
        handle_.reset(schema);
    }

    [[nodiscard]] sw_schema *get() const noexcept { return handle_.get(); }
    [[nodiscard]] const std::shared_ptr<detail::Types> &types() const noexcept { return types_; }

    // The id of a type, for the C functions.
    template <class T> [[nodiscard]] sw_type id() const { return types_->id<T>(); }

    // `flags` is 0 or SW_TRACK.
    template <class T> Schema &component(const char *name, uint32_t flags = 0, Version version = {}) {
        return define<T>(SW_COMPONENT, name, flags, version);
    }
    template <class T> Schema &component(const char *name, Version version) { return component<T>(name, 0, version); }

    template <class T> Schema &sparse(const char *name, Version version = {}) {
        return define<T>(SW_SPARSE, name, 0, version);
    }

    // A new world has `initial`, if there is one.
    template <class T>
    Schema &resource(const char *name, const std::optional<T> &initial = std::nullopt, Version version = {}) {
        return define<T>(SW_RESOURCE, name, 0, version, initial ? &*initial : nullptr);
    }

    template <class T> Schema &event(const char *name, Version version = {}) {
        return define<T>(SW_EVENT, name, 0, version);
    }

    // `flags` has any of SW_EXCLUSIVE and SW_DESPAWN_SOURCES.
    template <class T> Schema &relation(const char *name, uint32_t flags = 0, Version version = {}) {
        return define<T>(SW_RELATION, name, flags, version);
    }

    // Defines a pool whose members start with these components. `overflow` is SW_REFUSE or one of its like, and a
    // `lifetime` of 0 is none. For an importance or a prefab, call sw_define_pool.
    template <class... T>
    Schema &pool(const char *name, size_t limit, uint32_t overflow, uint32_t lifetime, const T &...components) {
        const std::array<sw_value, sizeof...(T)> values{types_->value(components)...};
        const sw_pool_desc desc{sizeof desc, name,     limit, values.data(), values.size(), nullptr,
                                overflow,    lifetime, 0,     nullptr};
        check(sw_define_pool(get(), &desc));
        return *this;
    }

    Schema &migration_by_name(const char *name, uint32_t from) {
        check(sw_schema_migration_by_name(get(), name, from));
        return *this;
    }

    Schema &dropped_field(const char *name, const char *path) {
        check(sw_schema_dropped_field(get(), name, path));
        return *this;
    }

    Schema &renamed(const char *old_name, const char *new_name) {
        check(sw_schema_renamed(get(), old_name, new_name));
        return *this;
    }

    Schema &dropped(const char *old_name) {
        check(sw_schema_dropped(get(), old_name));
        return *this;
    }

    // A save or a scene as JSON.
    [[nodiscard]] Buffer to_text(Bytes save) const {
        Buffer text;
        check(sw_to_text(get(), save.data(), save.size(), text.get()));
        return text;
    }

    [[nodiscard]] Buffer from_text(Bytes text) const {
        Buffer save;
        check(sw_from_text(get(), text.data(), text.size(), save.get()));
        return save;
    }

  private:
    template <class T>
    Schema &define(uint32_t kind, const char *name, uint32_t flags, Version version, const void *initial = nullptr) {
        if (types_->find<T>() != 0) {
            const std::string twice = std::string("`") + name + "` has a C++ type that is defined already";
            detail::fail(SW_ERROR_SCHEMA, (twice + "; derive a struct of its own for each use").c_str());
        }
        types_->add<T>(
            lay_out<T>({sizeof(sw_type_desc), name, 0, nullptr, 0, initial, kind, flags, version.number, 0, nullptr}));
        return *this;
    }

    // Completes a descriptor with the layout of T, and defines it.
    template <class T> sw_type lay_out(sw_type_desc desc) {
        static_assert(std::is_trivially_copyable_v<T>, "slotworld copies values as bytes");
        std::vector<std::string> names;
        std::vector<sw_field> fields;
        std::vector<unsigned char> defaults;
        if constexpr (detail::is_declared<T>) {
            slotworld_fields(detail::Tag<T>(), [&](const char *list, const T &value, auto members) {
                names = detail::split(list);
                if (names.size() != std::tuple_size_v<decltype(members)>) {
                    detail::fail(SW_ERROR_LAYOUT, (std::string(list) + ": this needs one name for each field").c_str());
                }
                std::apply([&](auto &...member) { (add_field(fields, names, value, member), ...); }, members);
                const auto *bytes = reinterpret_cast<const unsigned char *>(&value);
                defaults.assign(bytes, bytes + sizeof(T));
            });
        } else if constexpr (!std::is_empty_v<T>) {
            fields.push_back(field<T>(nullptr, 0));
        }
        desc.size = detail::size_of<T>;
        desc.align = alignof(T);
        desc.fields = fields.data();
        desc.field_count = fields.size();
        desc.defaults = desc.initial != nullptr || defaults.empty() ? nullptr : defaults.data();
        sw_type type_id = 0;
        check(sw_define(get(), &desc, &type_id));
        return type_id;
    }

    template <class T, class Member>
    void add_field(std::vector<sw_field> &fields, const std::vector<std::string> &names, const T &value,
                   const Member &member) {
        const auto offset = reinterpret_cast<const char *>(&member) - reinterpret_cast<const char *>(&value);
        fields.push_back(field<Member>(names[fields.size()].c_str(), static_cast<size_t>(offset)));
    }

    template <class T> sw_field field(const char *name, size_t offset) {
        using Element = typename detail::ArrayOf<T>::Element;
        constexpr uint32_t kind = detail::kind_of<Element>();
        sw_field made{sizeof(sw_field), name, offset, sizeof(T), kind, detail::ArrayOf<T>::count, 0};
        if constexpr (kind == SW_NESTED) {
            const char *label = name != nullptr ? name : "element";
            made.nested =
                lay_out<Element>({sizeof(sw_type_desc), label, 0, nullptr, 0, nullptr, SW_STRUCT, 0, 0, 0, nullptr});
        }
        return made;
    }

    detail::Owned<sw_schema, sw_schema_free> handle_;
    std::shared_ptr<detail::Types> types_ = std::make_shared<detail::Types>();
};

// A scene that is ready to be spawned any number of times.
class Prefab {
  public:
    Prefab(const Schema &schema, Bytes scene) {
        sw_prefab *prefab = nullptr;
        check(sw_prefab_new(schema.get(), scene.data(), scene.size(), &prefab));
        handle_.reset(prefab);
    }

    [[nodiscard]] sw_prefab *get() const noexcept { return handle_.get(); }

  private:
    detail::Owned<sw_prefab, sw_prefab_free> handle_;
};

} // namespace slotworld

#endif // SLOTWORLD_SCHEMA_HPP
