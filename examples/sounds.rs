//! Three sound channels. A new sound replaces the quietest, unless it is quieter still.

use slotworld::prelude::*;

#[derive(Default)]
struct Sound {
    name: &'static str,
    volume: f32,
}

fn play(channels: &mut Pool<Sound>, name: &'static str, volume: f32) -> Option<Handle<Sound>> {
    match channels.insert(Sound { name, volume }) {
        Ok(acquired) => {
            match acquired.evicted {
                Some(old) => println!("{name} plays as {}, and cuts off {old}", acquired.handle),
                None => println!("{name} plays as {}", acquired.handle),
            }
            Some(acquired.handle)
        }
        Err(refused) => {
            println!("{} is too quiet to be heard", refused.value.name);
            None
        }
    }
}

fn main() -> Result<(), slotworld::Error> {
    let mut channels = Pool::builder(3, Sound::default, |sound| *sound = Sound::default())
        .overflow(Overflow::EvictLeastImportant)
        .importance(|sound| sound.volume)
        .build()?;

    let music = play(&mut channels, "music", 0.6).expect("a channel is free");
    let steps = play(&mut channels, "footsteps", 0.2).expect("a channel is free");
    play(&mut channels, "engine", 0.5);

    play(&mut channels, "explosion", 1.0);
    assert!(!channels.contains(steps), "the quietest sound made room");
    assert!(!channels.release(steps), "stopping it late does not stop the explosion");
    assert!(play(&mut channels, "whisper", 0.1).is_none());

    // What counts is how loud a sound is now.
    channels[music].volume = 0.05;
    play(&mut channels, "whisper", 0.1);

    let mut playing: Vec<&str> = channels.values().map(|sound| sound.name).collect();
    playing.sort_unstable();
    println!("now playing: {}", playing.join(", "));
    assert_eq!(playing, ["engine", "explosion", "whisper"]);
    assert_eq!((channels.usage().evictions, channels.usage().refusals), (2, 1));
    Ok(())
}
