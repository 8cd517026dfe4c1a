//! Declaring how a world is set up, and how one of an earlier game version is upgraded.

use super::declarations::Schema;
use super::game::{function, two_upgrades};
use crate::error::Error;
use crate::state::SavedKind;
use crate::world::World;

impl Schema {
    /// Adds a step to the set-up that [`new_world`](Self::new_world) gives each world: its pools, its rules for edges,
    /// what it tracks and keeps, and the resources that a new game starts with. The steps run in the order in which
    /// they were added or [included](Self::include).
    ///
    /// ```
    /// use slotworld::prelude::*;
    ///
    /// let schema = Schema::new().component::<u32>("health").set_up(|world| {
    ///     world.track::<u32>();
    ///     world.add_pool(EntityPool::new("wolves", 20).with(5_u32))?;
    ///     Ok(())
    /// });
    /// let save = schema.save(&schema.new_world()?)?;
    ///
    /// let mut later = schema.new_world()?;
    /// schema.load(&mut later, &save)?;
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[must_use]
    pub fn set_up(mut self, step: impl Fn(&mut World) -> Result<(), Error> + Send + Sync + 'static) -> Self {
        self.game.set_ups.push(function(step));
        self
    }

    /// A world that has had the [set-up](Self::set_up), for a new game or for a load.
    ///
    /// Its set-up is complete, so it takes none from a save. That lets a patch change a rule, or remove one. It also
    /// knows which types are [sparse](Self::sparse), and panics if one of those is given in a bundle.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidSchema`], or that of a step.
    pub fn new_world(&self) -> Result<World, Error> {
        self.validate()?;
        let mut world = World::new();
        let sparse = self.entries.iter().filter(|it| it.kind == SavedKind::Sparse && !it.is_run_time());
        let is_component = |key| self.both_kinds.iter().any(|model| model.identity().0 == key);
        world.storage.sparse_only.extend(sparse.map(|it| it.key).filter(|&key| !is_component(key)));
        self.game.set_ups.iter().try_for_each(|step| (step.call)(&mut world))?;
        self.check_reports(&world.states)?;
        world.states.is_set_up = true;
        Ok(world)
    }

    /// Sets the version of the game as a whole, which saves record. It is 1 at first. Raise it only to add an
    /// [`upgrade`](Self::upgrade).
    #[must_use]
    pub fn game_version(mut self, version: u32) -> Self {
        self.validity.forget();
        self.game.version = Some(version);
        if version == 0 { self.refuse("the `game_version` cannot be 0".into()) } else { self }
    }

    /// The game's version: that of [`game_version`](Self::game_version), or else that of a save which it has adopted,
    /// or else 1.
    #[must_use]
    pub fn current_game_version(&self) -> u32 {
        self.game.version()
    }

    /// Says how a world that was saved at [game version](Self::game_version) `from` becomes one of version `from + 1`.
    /// Use it to move data between components, entities, edges and resources. Upgrades chain, and each runs once.
    ///
    /// They run after the types' own migrations, on a scratch world from [`new_world`](Self::new_world). So if one
    /// fails or panics, the running world stays as it was. A type that an upgrade reads must stay declared. A scene is
    /// upgraded by itself before it is merged, and a text when the save that it gives is loaded or merged.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// # let mut world = World::new();
    /// # world.spawn_batch([(30_u32,), (12_u32,)]);
    /// # let old_save = Schema::new().component::<u32>("purse").save(&world)?;
    /// // Each hero had a purse, and now the party shares its gold.
    /// let schema = Schema::new().component::<u32>("purse").resource::<u64>("gold");
    /// let schema = schema.game_version(2).upgrade(1, |world| {
    ///     let heroes: Vec<Entity> = world.query::<Entity>().filtered::<IncludeDisabled>().iter().collect();
    ///     let gold: u64 = heroes.into_iter().filter_map(|hero| world.remove::<u32>(hero)).map(u64::from).sum();
    ///     world.insert_resource(gold);
    ///     Ok(())
    /// });
    /// schema.load(&mut world, &old_save)?;
    /// assert_eq!(world.resource::<u64>(), Some(&42));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[must_use]
    pub fn upgrade(
        mut self,
        from: u32,
        upgrade: impl Fn(&mut World) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        self.validity.forget();
        match self.game.upgrades.insert(from, function(upgrade)) {
            None => self,
            Some(_) => self.refuse(two_upgrades(from)),
        }
    }
}
