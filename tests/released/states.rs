//! The digest and the state of the game as the release had them.

/// After no step, after one, and so on.
pub const STATES: [(u64, &str); 6] = [
    (
        0xcc06_4b8f_3e46_2ac9,
        "
        ticks 0
        refuse: [] of 2
        grow: [] of 2
        grow_to: [] of 2
        oldest: [] of 2
        least: [] of 2
        resource: voices [] of 2
        resource: decals [] of 1
        hit: [] then []
        chat: [], 0 ready, then []
        hp: added [], changed [], removed []
        ",
    ),
    (
        0xa755_cfc9_8904_1833,
        r#"
        ticks 1
        1v1: on, Pos(1, -1), Hp(10), children [2v1 3v1]
        2v1: on, Pos(2, -2), Hp(20), lives 49
        3v1: on, Pos(3, -3), Hp(30), children [5v1]
        4v1: off, Pos(4, -4), Hp(40), lives 4294967294
        5v1: on, Pos(5, -5), Sprite
        8v1: on
        6v1: on, mod.bite {"by":"1v1","harm":3,"notes":["old"]}
        7v1: on, mod.mark null
        9v1: on, Pos(2, 0), lives 5
        10v1: on, Pos(1, 0), lives 5
        11v1: on, Pos(2, 0)
        12v1: on, Pos(1, 0)
        13v1: on, Pos(2, 0)
        14v1: on, Pos(1, 0)
        15v1: on, Pos(2, 0)
        16v1: on, Pos(1, 0)
        17v1: on, Pos(2, 0)
        18v1: on, Pos(1, 0)
        refuse: [9v1 10v1] of 2
        grow: [11v1 12v1] of 2
        grow_to: [13v1 14v1] of 2
        oldest: [15v1 16v1] of 2
        least: [17v1 18v1] of 2
        burn: 3v1 1 by 2v1, 1v1 2 by 2v1, 4v1 3 by 2v1
        stun: 2v1
        likes: 1v1 to 3v1 1, 1v1 to 2v1 2, 2v1 to 3v1 3, 3v1 to 3v1 4, 4v1 to 1v1 5
        liked: 1v1 by [4v1], 2v1 by [1v1], 3v1 by [1v1 2v1 3v1]
        aims: 1v1 to 2v1 "5v1", 3v1 to 2v1 "1v1"
        needs: 7v1 to 6v1 1, 7v1 to 1v1 2
        in_bag: 8v1 to 1v1 null
        resource: Score(1)
        resource: Cache
        resource: {"next":0,"tick":0}
        resource: letters ['a', 'b', 'c']
        resource: voices [1, 2] of 2
        resource: decals [100] of 1
        hit: [1v1] then [2v1]
        chat: [1], 1 ready, then [Chat(2)]
        hp: added [1v1 2v1 3v1 4v1], changed [], removed []
        "#,
    ),
    (
        0x6a87_8220_6608_c1ce,
        r#"
        ticks 4
        1v1: on, Pos(9, 9), Hp(11), children [2v1 3v1]
        2v1: on, Pos(2, -2), Hp(21), lives 19, children [5v1]
        4v1: on, Pos(4, -4), Hp(40), lives 4294967291
        8v1: on
        6v1: on, mod.bite {"by":"3v1","harm":4,"notes":["old","new"]}
        7v1: on, mod.mark null
        9v1: on, Pos(2, 0), lives 2
        10v1: on, Pos(1, 0), lives 2
        11v1: on, Pos(2, 0)
        12v1: on, Pos(1, 0)
        13v1: on, Pos(2, 0)
        14v1: on, Pos(1, 0)
        20v1: on, Pos(3, 0)
        16v1: on, Pos(1, 0)
        17v1: on, Pos(2, 0)
        15v2: on, Pos(3, 0)
        3v1: on, Pos(3, -3)
        19v1: on, Pos(3, 0)
        18v2: on, Pos(3, 0)
        5v1: off, Pos(5, -5), Hp(50), Sprite
        refuse: [9v1 10v1] of 1
        grow: [11v1 12v1 19v1] of 4
        grow_to: [13v1 14v1 20v1] of 3
        oldest: [16v1 15v2] of 2
        least: [17v1 18v2] of 2
        burn: 3v1 1 by 2v1, 1v1 7 by 2v1, 4v1 3 by 2v1
        stun: 2v1, 8v1
        likes: 1v1 to 3v1 1, 1v1 to 2v1 -2, 2v1 to 3v1 3, 3v1 to 3v1 4, 4v1 to 1v1 5
        liked: 1v1 by [4v1], 2v1 by [1v1], 3v1 by [1v1 2v1 3v1]
        aims: 1v1 to 3v1 "6v1", 3v1 to 2v1 "1v1"
        needs: 7v1 to 6v1 6, 7v1 to 1v1 2
        in_bag: 8v1 to 7v1 null
        resource: Score(2)
        resource: Cache
        resource: {"next":3,"tick":3}
        resource: letters ['é', 'b']
        resource: voices [2, 3] of 2
        resource: decals [100, 200] of 2
        hit: [3v1] then [4v1]
        chat: [2, 3, 4], 1 ready, then [Chat(5)]
        hp: added [5v1], changed [2v1], removed [3v1]
        "#,
    ),
    (
        0x3fa5_cfee_50d2_e2b0,
        r#"
        ticks 4
        4v1: on, Pos(4, -4), Hp(40), lives 4294967291
        2v1: on, Pos(2, -2), Hp(21), lives 19, children [5v1]
        1v1: on, Pos(9, 9), Hp(11), children [3v1 2v1]
        8v1: on
        6v1: on, mod.bite {"by":"3v1","harm":4,"notes":["old","new"]}
        7v1: on, mod.mark null
        9v1: on, Pos(2, 0), lives 2
        10v1: on, Pos(1, 0), lives 2
        11v1: on, Pos(2, 0)
        12v1: on, Pos(1, 0)
        13v1: on, Pos(2, 0)
        14v1: on, Pos(1, 0)
        20v1: on, Pos(3, 0)
        18v2: on, Pos(3, 0)
        17v1: on, Pos(2, 0)
        15v2: on, Pos(3, 0)
        3v1: on, Pos(3, -3)
        19v1: on, Pos(3, 0)
        16v2: on, Pos(4, 0)
        5v1: off, Pos(5, -5), Hp(50), Sprite
        refuse: [9v1 10v1] of 1
        grow: [11v1 12v1 19v1] of 4
        grow_to: [13v1 14v1 20v1] of 3
        oldest: [15v2 16v2] of 2
        least: [17v1 18v2] of 2
        burn: 4v1 3 by 2v1, 1v1 7 by 2v1, 3v1 1 by 2v1
        stun: 8v1, 2v1
        likes: 1v1 to 2v1 -2, 1v1 to 3v1 1, 2v1 to 3v1 3, 3v1 to 3v1 4, 4v1 to 1v1 5
        liked: 1v1 by [4v1], 2v1 by [1v1], 3v1 by [2v1 3v1 1v1]
        aims: 1v1 to 3v1 "6v1", 3v1 to 2v1 "1v1"
        needs: 7v1 to 1v1 2, 7v1 to 6v1 6
        in_bag: 8v1 to 7v1 null
        resource: Score(2)
        resource: Cache
        resource: {"next":3,"tick":3}
        resource: letters ['é', 'b', 'd']
        resource: voices [3, 4] of 2
        resource: decals [100, 200] of 2
        hit: [3v1] then [4v1]
        chat: [2, 3, 4], 1 ready, then [Chat(5)]
        hp: added [5v1], changed [2v1], removed [3v1]
        "#,
    ),
    (
        0x8f08_5ee1_77b8_c200,
        r#"
        ticks 6
        4v1: on, Pos(4, -4), Hp(40)
        2v1: on, Pos(2, -2), Hp(21), lives 17, children [5v1]
        5v1: off, Pos(5, -5), Hp(50)
        16v2: on, Pos(4, 0)
        19v1: on, Pos(3, 0)
        11v1: on, Pos(2, 0)
        1v1: on, Pos(9, 9), children [2v1]
        13v1: on, Pos(2, 0)
        14v1: on, Pos(1, 0)
        20v1: on, Pos(3, 0)
        18v2: on, Pos(3, 0)
        17v1: on, Pos(2, 0)
        15v2: on, Pos(3, 0)
        3v1: on, Pos(3, -3)
        refuse: [] of 1
        grow: [11v1 19v1] of 4
        grow_to: [13v1 14v1 20v1] of 3
        oldest: [15v2 16v2] of 2
        least: [17v1 18v2] of 2
        burn: 4v1 3 by 2v1, 3v1 1 by 2v1
        likes: 1v1 to 2v1 -2, 1v1 to 3v1 1, 2v1 to 3v1 3, 4v1 to 1v1 5
        liked: 1v1 by [4v1], 2v1 by [1v1], 3v1 by [2v1 1v1]
        aims: 3v1 to 2v1 "1v1"
        resource: {"next":3,"tick":3}
        resource: voices [] of 2
        resource: decals [100, 200] of 2
        hit: [] then []
        chat: [4, 5], 0 ready, then []
        hp: added [], changed [], removed []
        "#,
    ),
    (
        0xf290_2529_9c65_bfbe,
        "
        ticks 10
        refuse: [] of 1
        grow: [] of 4
        grow_to: [] of 3
        oldest: [] of 2
        least: [] of 2
        resource: voices [] of 2
        hit: [] then []
        chat: [], 0 ready, then []
        hp: added [], changed [], removed []
        ",
    ),
];

/// After the scene is merged into a world that has one entity.
pub const MERGED: (u64, &str) = (
    0x78bc_a13f_2cb7_d125,
    r#"
        ticks 0
        1v1: on, Pos(0, 0)
        7v1: on, Pos(1, 0), lives 2
        8v1: on, Pos(3, 0)
        9v1: on, Pos(3, 0)
        10v1: on, Pos(3, -3)
        11v1: on, Pos(3, 0)
        12v1: on, Pos(3, 0)
        2v1: on, Pos(9, 9), Hp(11), children [3v1 10v1]
        3v1: on, Pos(2, -2), Hp(21), lives 19, children [13v1]
        4v1: on
        5v1: on, mod.bite {"by":"10v1","harm":4,"notes":["old","new"]}
        6v1: on, mod.mark null
        13v1: off, Pos(5, -5), Hp(50), Sprite
        refuse: [7v1] of 2
        grow: [11v1] of 2
        grow_to: [8v1] of 2
        oldest: [9v1] of 2
        least: [12v1] of 2
        burn: 10v1 1 by 3v1, 2v1 7 by 3v1
        stun: 3v1, 4v1
        likes: 2v1 to 10v1 1, 2v1 to 3v1 -2, 3v1 to 10v1 3, 10v1 to 10v1 4
        liked: 3v1 by [2v1]
        aims: 2v1 to 10v1 "5v1", 10v1 to 3v1 "2v1"
        needs: 6v1 to 5v1 6, 6v1 to 2v1 2
        in_bag: 4v1 to 6v1 null
        resource: voices [] of 2
        resource: decals [] of 1
        hit: [] then []
        chat: [], 0 ready, then []
        hp: added [], changed [], removed []
        "#,
);
