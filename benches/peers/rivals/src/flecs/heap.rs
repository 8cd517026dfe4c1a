//! flecs allocates through its own table of functions. These are `malloc` and its kin, with the harness's count.

use flecs_ecs_sys::{ecs_os_get_api, ecs_os_set_api, ecs_os_set_api_defaults};
use harness::heap::record;
use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};
use std::ffi::c_void;
use std::sync::Once;

/// flecs frees a block without giving its size, so a header holds that. It is not counted as flecs's memory,
/// and it keeps the alignment of `malloc`.
const HEADER: usize = 16;

/// Must be called before the first world is made.
pub fn install() {
    static INSTALLED: Once = Once::new();
    // SAFETY: no world exists yet, so no block of the default functions can reach ours.
    INSTALLED.call_once(|| unsafe {
        ecs_os_set_api_defaults();
        let mut api = ecs_os_get_api();
        api.malloc_ = Some(malloc);
        api.calloc_ = Some(calloc);
        api.realloc_ = Some(realloc);
        api.free_ = Some(free);
        ecs_os_set_api(&mut api);
    });
}

fn layout(size: i32) -> Layout {
    let size = usize::try_from(size).expect("a size is not negative");
    Layout::from_size_align(HEADER + size, HEADER).expect("the size is small enough")
}

/// Fills in the header of a block that is null or has `layout(size)`, and returns the part that flecs may use.
unsafe fn hand_over(block: *mut u8, size: i32, old_size: i32) -> *mut c_void {
    if block.is_null() {
        handle_alloc_error(layout(size));
    }
    record(1, (size - old_size) as isize);
    // SAFETY: the block starts with an aligned header.
    unsafe {
        block.cast::<i32>().write(size);
        block.add(HEADER).cast()
    }
}

/// The block and the size behind a pointer that came from [`hand_over`].
unsafe fn take_back(data: *mut c_void) -> (*mut u8, i32) {
    // SAFETY: `hand_over` wrote the header just before the data.
    unsafe {
        let block = data.cast::<u8>().sub(HEADER);
        (block, block.cast::<i32>().read())
    }
}

extern "C-unwind" fn malloc(size: i32) -> *mut c_void {
    // SAFETY: the header makes the layout's size positive.
    unsafe { hand_over(System.alloc(layout(size)), size, 0) }
}

extern "C-unwind" fn calloc(size: i32) -> *mut c_void {
    // SAFETY: the header makes the layout's size positive.
    unsafe { hand_over(System.alloc_zeroed(layout(size)), size, 0) }
}

unsafe extern "C-unwind" fn realloc(data: *mut c_void, size: i32) -> *mut c_void {
    if data.is_null() {
        return malloc(size);
    }
    // SAFETY: flecs passes a live block of ours, whose header gives its layout.
    unsafe {
        let (block, old_size) = take_back(data);
        hand_over(System.realloc(block, layout(old_size), layout(size).size()), size, old_size)
    }
}

unsafe extern "C-unwind" fn free(data: *mut c_void) {
    if !data.is_null() {
        // SAFETY: flecs passes a live block of ours, whose header gives its layout.
        unsafe {
            let (block, size) = take_back(data);
            record(0, -(size as isize));
            System.dealloc(block, layout(size));
        }
    }
}
