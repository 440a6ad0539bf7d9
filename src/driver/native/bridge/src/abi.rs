//! The types of driver.h.

use std::ffi::c_char;

pub type Handle = u64;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum Status {
    Ok,
    Pending,
    OutOfMemory,
    Lost,
    Failed,
}

pub const FEATURE_F16: u32 = 1;
pub const FEATURE_SUBGROUPS: u32 = 2;
pub const FEATURE_MATRICES: u32 = 4;
pub const FEATURE_TIMESTAMPS: u32 = 8;
pub const FEATURE_IMMEDIATES: u32 = 16;
pub const FEATURE_INT64: u32 = 64;

pub const ADAPTER_DISCRETE: u32 = 0;
pub const ADAPTER_INTEGRATED: u32 = 1;
pub const ADAPTER_OTHER: u32 = 2;
pub const ADAPTER_SOFTWARE: u32 = 3;

pub const BUFFER_STORAGE: u32 = 0;
pub const BUFFER_UNIFORM: u32 = 1;

#[repr(C)]
pub struct Limits {
    pub buffer_bytes: u64,
    pub binding_bytes: u64,
    pub storage_bindings: u32,
    pub workgroup_bytes: u32,
    pub workgroup_threads: u32,
    pub immediate_bytes: u32,
}

#[repr(C)]
pub struct Adapter {
    pub name: [u8; 128],
    pub driver: [u8; 128],
    pub kind: u32,
    pub features: u32,
    pub subgroup_min: u32,
    pub subgroup_max: u32,
    pub matrix_sides: u32,
    pub limits: Limits,
}

#[repr(C)]
pub struct Pipeline {
    pub label: *const c_char,
    pub wgsl: *const c_char,
    pub storage_bindings: u32,
    pub writable_mask: u32,
    pub parameter_bytes: u32,
    pub immediates: bool,
    pub uses_matrices: bool,
}

#[repr(C)]
pub struct Binding {
    pub buffer: Handle,
    pub offset: u64,
    pub bytes: u64,
}

#[repr(C)]
pub struct Dispatch {
    pub pipeline: Handle,
    pub bind_group: Handle,
    pub groups: [u32; 2],
    pub parameter_offset: u32,
}

#[repr(C)]
pub struct Batch {
    pub dispatches: *const Dispatch,
    pub dispatch_count: u64,
    pub parameters: *const u8,
    pub parameter_bytes: u64,
    pub read_source: Binding,
    pub read_target: Handle,
    pub timestamps: Handle,
}
