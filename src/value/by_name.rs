//! Reading values whose type has changed since they were saved, with their fields and variants matched by name.
//!
//! A plain value gets its names from the saved shape. A tagged one has its own, and is read as it always is.

use super::fields::FieldRules;
use super::limits::{Quota, Room};
use super::metered::{Meter, Metered};
use super::raw::RawRef;
use super::rows::Rows;
use super::shape::{OldValue, Purpose, Reading, Recipient, Shape, Style, View};
use super::tagged::{self, PLAIN};
use crate::error::Error;
use crate::handle::{Entity, PoolId};
use crate::support::fault::Fault;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use serde::{Serialize, de::DeserializeOwned};

/// The memory that the search for lost fields takes for each byte of a tagged value.
const CHECK_PER_BYTE: u64 = 8;

struct QuotaMeter<'a> {
    quota: RefCell<&'a mut Quota>,
    largest_element: usize,
    /// The refusal as it was before it became a deserializer's message.
    refusal: Cell<Option<Fault>>,
}

impl Meter for QuotaMeter<'_> {
    fn spend_memory(&self, bytes: u64) -> Result<(), Error> {
        let quota = &mut **self.quota.borrow_mut();
        quota.spend_memory(bytes).map_err(|fault| {
            self.refusal.set(Some(fault));
            Error::LimitExceeded { limit: "memory", max: quota.limits.memory }
        })
    }

    fn affords(&self, elements: usize) -> bool {
        self.quota.borrow().affords(Room::ANY.bytes(elements as u64, self.largest_element))
    }
}

/// Reads one plain value that has been checked against its saved shape. `remap` and `pool_ids` are as in a
/// [`Recipient`].
#[inline]
pub(super) fn read_plain<T: Serialize + DeserializeOwned>(
    view: View<'_>,
    rules: &FieldRules<'_>,
    quota: &mut Quota,
    (remap, pool_ids): (&dyn Fn(Entity) -> Entity, &[(PoolId, PoolId)]),
) -> Result<T, Fault> {
    // The comparison of the shapes has passed over any part that is not known. Names can make a value very much longer,
    // and one that is too long for this check is not refused for that.
    if !rules.shape.is_whole && quota.affords((view.tagged_size()? as u64).saturating_mul(CHECK_PER_BYTE)) {
        tagged::check_fields_of::<T>(&view.to_tagged()?, *quota, rules)?;
    }
    let to = &Recipient { drops_fields: rules.migrates, remap, pool_ids, ..Recipient::new(rules.shape) };
    let (quota, largest_element) = (RefCell::new(quota), rules.shape.largest_element);
    let meter = QuotaMeter { quota, largest_element, refusal: Cell::new(None) };
    T::deserialize(Metered(OldValue { view, to }, &meter))
        .map_err(|fault| meter.refusal.take().unwrap_or(fault))
}

impl Rows<'_> {
    /// Gives values that have been checked against their saved shape as a tagged list in the shape of a run-time type.
    pub(crate) fn reshaped(
        self,
        saved: &Shape,
        rules: &FieldRules<'_>,
        quota: &mut Quota,
    ) -> Result<Vec<u8>, Fault> {
        let reading = Reading {
            purpose: Purpose::OldSave,
            style: Style::Named,
            depth: quota.limits.depth,
            may_omit: false,
        };
        let (shape, mut list) = (rules.shape, Vec::new());
        let to = &Recipient { drops_fields: true, pads_tuples: rules.migrates, ..Recipient::new(shape) };
        let read_tagged = |bytes: &[u8]| tagged::with_reader(bytes, |it| shape.read(reading, it, &|_| {}));
        for RawRef { bytes, is_tagged } in self.split(saved) {
            let value = match is_tagged {
                true if !shape.is_whole => None,
                true => {
                    let reread = |bytes: &[u8]| {
                        View::new(shape, read_tagged(bytes).ok()?.get().bytes).to_tagged().ok()
                    };
                    tagged::check_fields(bytes, &reread, rules)?;
                    Some(read_tagged(bytes)?)
                }
                false => {
                    Some(shape.read(reading, OldValue { view: View::new(saved, bytes), to }, &|_| {})?)
                }
            };
            let RawRef { bytes, is_tagged } =
                value.as_ref().map_or(RawRef { bytes, is_tagged }, |it| it.get());
            // New fields can make a value many times longer, and the list may be half empty.
            quota.spend_memory(2 * (1 + bytes.len() as u64))?;
            list.extend((!is_tagged).then_some(PLAIN));
            list.extend_from_slice(bytes);
        }
        Ok(list)
    }
}
