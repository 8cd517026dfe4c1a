-- This mod is wrong on purpose: its counter is outside the world, so a rollback does not reset it.

define("age", 1, "u32")

local steps = 0

return function(world)
    steps = steps + 1
    world:set(world:select({ "snake" })[1], "age", steps)
end
