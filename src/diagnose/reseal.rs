//! Making changed bytes pass as undamaged, for fuzzers.

use crate::delta::correct_length;
use crate::save::integrity_check;

/// Makes a save, a scene or a delta pass its integrity check again after its bytes have been changed.
///
/// A fuzzer that mutates a save gets no further than that check, and so never reaches the game's own
/// `Deserialize`, migrations and systems. This overwrites the last eight bytes with the right check, and corrects
/// the length in a delta's header. Every other check still applies. Fewer than eight bytes are left as they are.
///
/// Never use it on a player's file: it would turn damage that is reported into damage that is loaded.
///
/// ```
/// use slotworld::prelude::*;
///
/// let (schema, mut world) = (Schema::new().component::<u8>("health"), World::new());
/// let unit = world.spawn((0xAB_u8,));
/// let mut save = schema.save(&world)?;
///
/// let health = save.iter().position(|&byte| byte == 0xAB).unwrap();
/// save[health] = 7;
/// assert!(schema.load(&mut world, &save).is_err());
///
/// slotworld::reseal(&mut save);
/// schema.load(&mut world, &save)?;
/// assert_eq!(world.get::<u8>(unit), Some(&7));
/// # Ok::<(), slotworld::Error>(())
/// ```
pub fn reseal(bytes: &mut [u8]) {
    correct_length(bytes);
    if let Some((sealed, check)) = bytes.split_last_chunk_mut() {
        *check = integrity_check(sealed);
    }
}
