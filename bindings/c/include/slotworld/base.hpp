// Errors, handles and buffers.

#ifndef SLOTWORLD_BASE_HPP
#define SLOTWORLD_BASE_HPP

#include "../slotworld.h"

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define SLOTWORLD_EXCEPTIONS
#endif

namespace slotworld {

// A call has failed. what() names the cause.
class Error : public std::runtime_error {
  public:
    Error(sw_status status, const char *message) : std::runtime_error(message), status_(status) {}

    // One of the SW_ERROR_ statuses.
    [[nodiscard]] sw_status status() const noexcept { return status_; }

  private:
    sw_status status_;
};

// An entity's handle. The default is never alive. Give a field this type, and not sw_entity, so that scenes and prefabs
// know it from a number.
struct Entity {
    sw_entity bits = 0;

    friend bool operator==(Entity a, Entity b) { return a.bits == b.bits; }
    friend bool operator!=(Entity a, Entity b) { return a.bits != b.bits; }
    friend bool operator<(Entity a, Entity b) { return a.bits < b.bits; }
};

namespace detail {

[[noreturn]] inline void fail(sw_status status, const char *message) {
#ifdef SLOTWORLD_EXCEPTIONS
    throw Error(status, message);
#else
    std::fprintf(stderr, "slotworld error %d: %s\n", static_cast<int>(status), message);
    std::abort();
#endif
}

template <class T, sw_status (*Free)(T *)> struct Deleter {
    void operator()(T *handle) const noexcept { Free(handle); }
};

template <class T, sw_status (*Free)(T *)> using Owned = std::unique_ptr<T, Deleter<T, Free>>;

// Keeps an exception from unwinding through the library.
class Caught {
  public:
    // Runs a callback, unless an earlier one has thrown.
    template <class Callback> sw_status run(Callback &&callback) noexcept {
#ifdef SLOTWORLD_EXCEPTIONS
        try {
            if (!exception_) {
                callback();
            }
        } catch (...) {
            exception_ = std::current_exception();
        }
#else
        callback();
#endif
        return exception_ ? SW_ERROR_CALLBACK : SW_OK;
    }

    // Takes over the exception of another, unless it has one.
    void take(Caught &other) noexcept {
        const std::exception_ptr theirs = std::exchange(other.exception_, nullptr);
        exception_ = exception_ ? exception_ : theirs;
    }

    void rethrow() const {
        if (exception_) {
            std::rethrow_exception(exception_);
        }
    }

  private:
    std::exception_ptr exception_;
};

// A function on its way through a callback's `user`.
template <class Function> struct Callback {
    Function &function;
    Caught caught;

    template <class... Arguments> static sw_status call(void *user, Arguments &&...arguments) noexcept {
        auto &self = *static_cast<Callback *>(user);
        return self.caught.run([&] { self.function(std::forward<Arguments>(arguments)...); });
    }
};

} // namespace detail

// Throws if the status of a C function is an error. Otherwise it says whether that is SW_OK.
inline bool check(sw_status status) {
    if (status < 0) {
        detail::fail(status, sw_last_error());
    }
    return status == SW_OK;
}

namespace detail {

// As check(), for a call that only reads. An entity that is not alive has nothing, and that is no error.
inline bool found(sw_status status) { return status != SW_ERROR_STALE && check(status); }

// The entities that a C function lists, given all but its last three arguments.
template <class List, class... Arguments> std::vector<Entity> listed(List list, Arguments... arguments) {
    size_t count = 0;
    if (!found(list(arguments..., nullptr, 0, &count))) {
        return {};
    }
    std::vector<sw_entity> handles(count);
    check(list(arguments..., handles.data(), handles.size(), &count));
    std::vector<Entity> entities;
    entities.reserve(count);
    for (const sw_entity handle : handles) {
        entities.push_back(Entity{handle});
    }
    return entities;
}

} // namespace detail

// A save, a delta or a text. A call that fills it again reuses its room.
class Buffer {
  public:
    Buffer() {
        sw_buffer *buffer = nullptr;
        check(sw_buffer_new(&buffer));
        handle_.reset(buffer);
    }

    [[nodiscard]] sw_buffer *get() const noexcept { return handle_.get(); }

    // Its bytes, which hold until it is filled again or destroyed.
    [[nodiscard]] std::string_view bytes() const {
        const char *data = nullptr;
        size_t size = 0;
        check(sw_buffer_data(get(), &data, &size));
        return {data, size};
    }

  private:
    detail::Owned<sw_buffer, sw_buffer_free> handle_;
};

// The bytes that a call reads: a Buffer, a std::string, or any other run of chars. It does not own them.
class Bytes : public std::string_view {
  public:
    Bytes(const Buffer &buffer) : std::string_view(buffer.bytes()) {}
    Bytes(const void *data, size_t size) : std::string_view(static_cast<const char *>(data), size) {}
    Bytes(const char *text) : std::string_view(text) {}
    template <class Chars, class = decltype(std::declval<const Chars &>().data())>
    Bytes(const Chars &chars) : Bytes(chars.data(), chars.size() * sizeof(*chars.data())) {}
};

} // namespace slotworld

template <> struct std::hash<slotworld::Entity> {
    size_t operator()(slotworld::Entity entity) const noexcept { return std::hash<sw_entity>()(entity.bits); }
};

#endif // SLOTWORLD_BASE_HPP
