// slotworld for C++17, on top of slotworld.h. docs/c.md in slotworld's repository is the manual.
//
// Each class frees its handle, and get() lends that to the C functions. An error is thrown as slotworld::Error. An
// exception in one of your callbacks waits until the library has returned, and is then thrown again. Where exceptions
// are turned off, an error is printed and aborts, so call the C function for what may fail, such as a load.

#ifndef SLOTWORLD_HPP
#define SLOTWORLD_HPP

#include "slotworld/base.hpp"
#include "slotworld/history.hpp"
#include "slotworld/schedule.hpp"
#include "slotworld/schema.hpp"
#include "slotworld/world.hpp"

#endif // SLOTWORLD_HPP
