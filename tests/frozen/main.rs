//! A long random game over every feature of the first release, with the results that it gave.
//!
//! Users' replays and peers on other releases depend on these results. Neither the game nor the
//! numbers may ever change, except that the game follows the changelog's upgrade steps. A later release's
//! features get a game of their own.
//!
//! The results include saves and texts, which are hashed after a conversion to the formats of the first release.

#[path = "../common/conversions.rs"]
mod conversions;
mod game;
mod player;

use player::{Player, first_checksum};

/// For each seed, after every 500 frames: the world's [`first_checksum`], and the hash of all results so far.
const RELEASED: [(u64, [(u64, u64); 4]); 2] = [
    (
        1,
        [
            (0x6979_fbd8_af61_1112, 0xe904_6f38_8cb3_3a05),
            (0x3360_0c14_36cf_fb09, 0x57a3_608a_98b4_4f58),
            (0x66ce_d5ec_9ed4_585c, 0x88fb_b837_9ce2_4859),
            (0x6386_d8c6_e5fa_ff49, 0x9113_0ffe_6d1c_658e),
        ],
    ),
    (
        2,
        [
            (0xee29_0e6f_f9ff_027b, 0x536b_4ea2_149e_a742),
            (0xe71d_d644_6fe4_145c, 0x78fc_0443_6d84_69a3),
            (0xf722_3fa4_6e2e_262c, 0xd438_35f7_6a69_3142),
            (0x947d_c128_1af0_6627, 0xbdbf_c0cc_2df1_0f86),
        ],
    ),
];

/// The world's digest at the same moments, as release 0.1.1 gave it. The first release had no digest.
const DIGESTS: [[u64; 4]; 2] = [
    [0x9b77_64cb_950d_6d6b, 0x8cef_bbdb_6e5c_7a01, 0xc62a_ff49_35a3_e1a3, 0x739c_e10e_344b_b226],
    [0x5bde_99cb_292e_6269, 0x85f4_86cd_d44b_c650, 0x4502_bd4b_e5b1_3a45, 0x77a8_8ac5_49ba_e00e],
];

#[test]
fn the_game_gives_the_released_results_on_any_threads() {
    // The whole game takes many minutes under an emulator.
    let laps = if std::env::var_os("SLOTWORLD_EMULATOR").is_some() { 1 } else { usize::MAX };
    for (((seed, released), digests), threads) in RELEASED.into_iter().zip(DIGESTS).zip([1, 4]) {
        // WebAssembly cannot start a pool, so there rayon runs everything on the calling thread.
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads);
        let pool = cfg!(not(target_family = "wasm")).then(|| builder.build().unwrap());
        let mut player = Player::new(seed);
        for (lap, released) in released.into_iter().take(laps).enumerate() {
            let mut play = || (0..500).for_each(|_| player.play_frame());
            match &pool {
                Some(pool) => pool.install(play),
                None => play(),
            }
            let results = (first_checksum(&player.schema, &player.world), player.history);
            assert_eq!(results, released, "seed {seed}, after {} frames", 500 * (lap + 1));
            let digest = player.schema.digest(&mut player.world).unwrap();
            assert_eq!(digest, digests[lap], "the digest of seed {seed}, after {} frames", 500 * (lap + 1));
        }
    }
}
