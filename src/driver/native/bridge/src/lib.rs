//! driver.h on the wgpu crate. That header documents every function, and what its pointers must be.
#![allow(clippy::missing_safety_doc)]

mod abi;
mod adapters;
mod device;
mod failure;
mod pipeline;
mod spirv;

use std::ffi::{c_char, CStr};
use std::sync::{Mutex, PoisonError};

use abi::{Handle, Status};
use device::Driver;
use failure::{guarded, Failure};

/// Opening and closing devices on several threads at once has hung NVIDIA's driver.
static OPENING_OR_CLOSING: Mutex<()> = Mutex::new(());

/// C passes null for an empty array, which Rust's slices do not allow.
unsafe fn slice<'a, T>(data: *const T, count: u64) -> &'a [T] {
    if count == 0 {
        &[]
    } else {
        std::slice::from_raw_parts(data, count as usize)
    }
}

fn guarded_into<T>(output: &mut T, body: impl FnOnce() -> failure::Result<T>) -> Status {
    guarded(|| {
        *output = body()?;
        Ok(Status::Ok)
    })
}

#[no_mangle]
pub extern "C" fn weft_driver_error() -> *const c_char {
    failure::last_message()
}

#[no_mangle]
pub unsafe extern "C" fn weft_driver_list_adapters(
    adapters: *mut abi::Adapter,
    count: &mut u32,
) -> Status {
    let capacity = *count as usize;
    guarded_into(count, || {
        let found = adapters::all();
        for (index, adapter) in found.iter().take(capacity).enumerate() {
            adapters.add(index).write(adapters::describe(adapter));
        }
        Ok(found.len().min(capacity) as u32)
    })
}

#[no_mangle]
pub unsafe extern "C" fn weft_driver_open(
    adapter: u32,
    features: u32,
    limits: &abi::Limits,
    cache: *const u8,
    cache_bytes: u64,
    driver: &mut *mut Driver,
) -> Status {
    guarded_into(driver, || {
        let _alone = OPENING_OR_CLOSING.lock().unwrap_or_else(PoisonError::into_inner);
        let adapter =
            adapters::all().get(adapter as usize).ok_or_else(|| Failure::new("no such adapter"))?;
        Ok(Box::into_raw(Box::new(Driver::open(
            adapter,
            features,
            limits,
            slice(cache, cache_bytes),
        )?)))
    })
}

#[no_mangle]
pub unsafe extern "C" fn weft_driver_close(driver: *mut Driver) {
    guarded(|| {
        let _alone = OPENING_OR_CLOSING.lock().unwrap_or_else(PoisonError::into_inner);
        drop(Box::from_raw(driver));
        Ok(Status::Ok)
    });
}

#[no_mangle]
pub extern "C" fn weft_driver_pipeline_cache(
    driver: &mut Driver,
    data: &mut *const u8,
    bytes: &mut u64,
) -> Status {
    guarded_into(bytes, || {
        let cache = driver.pipeline_cache();
        *data = cache.as_ptr();
        Ok(cache.len() as u64)
    })
}

#[no_mangle]
pub extern "C" fn weft_driver_seconds_per_tick(driver: &Driver) -> f64 {
    let mut seconds = 0.0;
    guarded_into(&mut seconds, || Ok(driver.seconds_per_tick()));
    seconds
}

#[no_mangle]
pub extern "C" fn weft_driver_create_buffer(
    driver: &mut Driver,
    kind: u32,
    bytes: u64,
    buffer: &mut Handle,
) -> Status {
    guarded_into(buffer, || driver.create_buffer(kind, bytes))
}

#[no_mangle]
pub unsafe extern "C" fn weft_driver_write_buffer(
    driver: &Driver,
    target: &abi::Binding,
    data: *const u8,
) -> Status {
    guarded_into(&mut (), || driver.write_buffer(target, slice(data, target.bytes)))
}

#[no_mangle]
pub unsafe extern "C" fn weft_driver_read_buffer(
    driver: &Driver,
    buffer: Handle,
    data: *mut u8,
    bytes: u64,
) -> Status {
    guarded_into(&mut (), || {
        driver.read_buffer(buffer, std::slice::from_raw_parts_mut(data, bytes as usize))
    })
}

#[no_mangle]
pub unsafe extern "C" fn weft_driver_create_pipeline(
    driver: &mut Driver,
    description: &abi::Pipeline,
    pipeline: &mut Handle,
) -> Status {
    guarded_into(pipeline, || {
        let label = CStr::from_ptr(description.label).to_string_lossy();
        let wgsl = CStr::from_ptr(description.wgsl).to_string_lossy();
        driver.create_pipeline(description, &label, &wgsl)
    })
}

#[no_mangle]
pub unsafe extern "C" fn weft_driver_create_bind_group(
    driver: &mut Driver,
    pipeline: Handle,
    bindings: *const abi::Binding,
    count: u32,
    bind_group: &mut Handle,
) -> Status {
    guarded_into(bind_group, || driver.create_bind_group(pipeline, slice(bindings, count.into())))
}

#[no_mangle]
pub unsafe extern "C" fn weft_driver_submit(
    driver: &mut Driver,
    batch: &abi::Batch,
    submission: &mut Handle,
) -> Status {
    guarded_into(submission, || {
        driver.submit(
            batch,
            slice(batch.dispatches, batch.dispatch_count),
            slice(batch.parameters, batch.parameter_bytes),
        )
    })
}

#[no_mangle]
pub extern "C" fn weft_driver_poll(driver: &Driver, handle: Handle, block: bool) -> Status {
    guarded(|| driver.poll(handle, block))
}

#[no_mangle]
pub extern "C" fn weft_driver_release(driver: &mut Driver, handle: Handle) {
    guarded(|| {
        driver.release(handle);
        Ok(Status::Ok)
    });
}
