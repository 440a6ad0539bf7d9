//! Finds adapters, and translates their features and limits.

use std::sync::OnceLock;

use wgpu::{CooperativeScalarType, DeviceType, Features};

use crate::abi;

const FEATURES: [(u32, Features); 6] = [
    (abi::FEATURE_F16, Features::SHADER_F16),
    (abi::FEATURE_SUBGROUPS, Features::SUBGROUP),
    (abi::FEATURE_MATRICES, Features::EXPERIMENTAL_COOPERATIVE_MATRIX),
    (abi::FEATURE_TIMESTAMPS, Features::TIMESTAMP_QUERY),
    (abi::FEATURE_IMMEDIATES, Features::IMMEDIATES),
    (abi::FEATURE_INT64, Features::SHADER_INT64),
];

pub fn all() -> &'static [wgpu::Adapter] {
    static ADAPTERS: OnceLock<Vec<wgpu::Adapter>> = OnceLock::new();
    ADAPTERS.get_or_init(|| {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        // The default flags compile a validation shader for indirect calls, which Weft never makes.
        descriptor.flags = wgpu::InstanceFlags::empty();
        let descriptor = descriptor.with_env();
        let backends = descriptor.backends;
        pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends))
    })
}

pub fn describe(adapter: &wgpu::Adapter) -> abi::Adapter {
    let info = adapter.get_info();
    let limits = adapter.limits();
    let features = adapter.features();
    abi::Adapter {
        name: c_text(&info.name),
        driver: c_text(format!("{:?} {} {}", info.backend, info.driver, info.driver_info).trim()),
        kind: match info.device_type {
            DeviceType::DiscreteGpu => abi::ADAPTER_DISCRETE,
            DeviceType::IntegratedGpu => abi::ADAPTER_INTEGRATED,
            DeviceType::Cpu => abi::ADAPTER_SOFTWARE,
            DeviceType::VirtualGpu | DeviceType::Other => abi::ADAPTER_OTHER,
        },
        features: FEATURES
            .iter()
            .filter(|(_, feature)| features.contains(*feature))
            .map(|(bit, _)| bit)
            .sum(),
        subgroup_min: info.subgroup_min_size,
        subgroup_max: info.subgroup_max_size,
        matrix_sides: adapter
            .cooperative_matrix_properties()
            .iter()
            // Weft's kernels count strides in vectors, which only the SPIR-V translation honours.
            .filter(|_| info.backend == wgpu::Backend::Vulkan)
            .filter(|shape| shape.m_size == shape.n_size && shape.m_size == shape.k_size)
            .filter(|shape| {
                shape.ab_type == CooperativeScalarType::F16
                    && shape.cr_type == CooperativeScalarType::F32
            })
            .fold(0, |sides, shape| sides | shape.m_size),
        limits: abi::Limits {
            buffer_bytes: limits.max_buffer_size,
            binding_bytes: limits.max_storage_buffer_binding_size,
            storage_bindings: limits.max_storage_buffers_per_shader_stage,
            workgroup_bytes: limits.max_compute_workgroup_storage_size,
            workgroup_threads: limits
                .max_compute_invocations_per_workgroup
                .min(limits.max_compute_workgroup_size_x),
            immediate_bytes: limits.max_immediate_size,
        },
    }
}

/// The features that the bits ask for, and those that the bridge itself can use.
pub fn required_features(adapter: &wgpu::Adapter, bits: u32) -> Features {
    let own = adapter.features() & (Features::PIPELINE_CACHE | Features::PASSTHROUGH_SHADERS);
    FEATURES.iter().filter(|(bit, _)| bits & bit != 0).fold(own, |all, (_, feature)| all | *feature)
}

pub fn required_limits(adapter: &wgpu::Adapter, limits: &abi::Limits) -> wgpu::Limits {
    wgpu::Limits {
        max_buffer_size: limits.buffer_bytes,
        max_storage_buffer_binding_size: limits.binding_bytes,
        max_storage_buffers_per_shader_stage: limits.storage_bindings,
        max_compute_workgroup_storage_size: limits.workgroup_bytes,
        max_compute_invocations_per_workgroup: limits.workgroup_threads,
        max_compute_workgroup_size_x: limits.workgroup_threads,
        max_immediate_size: limits.immediate_bytes,
        ..adapter.limits()
    }
}

fn c_text(text: &str) -> [u8; 128] {
    let mut bytes = [0; 128];
    let length = text.len().min(bytes.len() - 1);
    bytes[..length].copy_from_slice(&text.as_bytes()[..length]);
    bytes
}
