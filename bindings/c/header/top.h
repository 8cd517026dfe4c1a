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
