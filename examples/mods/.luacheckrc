-- These are the globals that src/lua/sandbox.rs and src/lua/mod.rs give to a script.
std = "lua54"
read_globals = { "define", "map", "null" }
not_globals = {
    "collectgarbage", "coroutine", "debug", "dofile", "io", "load", "loadfile", "math.random",
    "math.randomseed", "next", "os", "package", "require",
}
max_line_length = 110
