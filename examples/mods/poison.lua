-- Snakes poison whoever stands on their field, and feed on the damage.
--
-- Everything that this mod remembers is in a component. A variable that outlived a step would be
-- neither saved nor rolled back.

define("poison", 1, "{ damage: u32, steps_left: u32, by: entity }")

local function bite(world, snake)
    local field = world:get(snake, "field")
    for _, victim in ipairs(world:select({ "field", "health" }, { "poison" })) do
        if victim ~= snake and world:get(victim, "field") == field then
            local damage = world:get(snake, "snake").venom
            world:set(victim, "poison", { damage = damage, steps_left = 9, by = snake })
        end
    end
end

local function add_health(world, entity, amount)
    local health = world:get(entity, "health")
    -- A stored entity may have died since, and then it has no components.
    if health then
        health.now = math.max(0, math.min(health.now + amount, health.max))
        world:set(entity, "health", health)
    end
end

local function suffer(world, victim)
    local poison = world:get(victim, "poison")
    add_health(world, victim, -poison.damage)
    add_health(world, poison.by, 1)

    poison.steps_left = poison.steps_left - 1
    if poison.steps_left > 0 then
        world:set(victim, "poison", poison)
    else
        world:remove(victim, "poison")
    end
end

return function(world)
    for _, victim in ipairs(world:select({ "poison" })) do
        suffer(world, victim)
    end
    for _, snake in ipairs(world:select({ "snake", "field" })) do
        bite(world, snake)
    end
end
