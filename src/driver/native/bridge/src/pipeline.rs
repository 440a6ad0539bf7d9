//! Compiles a kernel, with its layout.

use std::borrow::Cow;

use crate::abi;
use crate::failure::{Failure, Result};
use crate::spirv;

pub struct Pipeline {
    pub compiled: wgpu::ComputePipeline,
    pub bind_group_layout: wgpu::BindGroupLayout,
    /// 0 if the parameters are in a uniform buffer.
    pub immediate_bytes: u32,
}

pub fn compile(
    device: &wgpu::Device,
    cache: Option<&wgpu::PipelineCache>,
    description: &abi::Pipeline,
    label: &str,
    wgsl: &str,
) -> Result<Pipeline> {
    let module = shader_module(device, description.uses_matrices, label, wgsl)?;
    let bind_group_layout = bind_group_layout(device, description);
    let immediate_bytes = if description.immediates { description.parameter_bytes } else { 0 };
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &[Some(&bind_group_layout)],
        immediate_size: immediate_bytes,
    });
    let compiled = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(label),
        layout: Some(&layout),
        module: &module,
        entry_point: Some("main"),
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache,
    });
    Ok(Pipeline { compiled, bind_group_layout, immediate_bytes })
}

fn shader_module(
    device: &wgpu::Device,
    uses_matrices: bool,
    label: &str,
    wgsl: &str,
) -> Result<wgpu::ShaderModule> {
    if uses_matrices && device.adapter_info().backend == wgpu::Backend::Vulkan {
        let translation = spirv::translate(wgsl)?;
        // wgpu checks nothing in a module that is passed through, and drivers may not either.
        if translation.workgroup_bytes > device.limits().max_compute_workgroup_storage_size {
            return Err(Failure::new(format!(
                "{} bytes of workgroup memory are too many",
                translation.workgroup_bytes
            )));
        }
        let entry_points = [wgpu::PassthroughShaderEntryPoint {
            name: "main".into(),
            workgroup_size: translation.workgroup_size.into(),
        }];
        let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
            label: Some(label),
            entry_points: Cow::Borrowed(&entry_points),
            spirv: Some(translation.words.into()),
            ..Default::default()
        };
        // SAFETY: naga validated the kernel, and driver.h makes its bindings match the layout.
        return Ok(unsafe { device.create_shader_module_passthrough(descriptor) });
    }
    let descriptor = wgpu::ShaderModuleDescriptor {
        label: Some(label),
        source: wgpu::ShaderSource::Wgsl(wgsl.into()),
    };
    // SAFETY: driver.h leaves staying in bounds, and ending loops, to the kernels.
    Ok(unsafe {
        device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked())
    })
}

fn bind_group_layout(device: &wgpu::Device, description: &abi::Pipeline) -> wgpu::BindGroupLayout {
    let count = description.storage_bindings + u32::from(!description.immediates);
    let entries: Vec<_> = (0..count)
        .map(|binding| {
            let is_uniform = binding == description.storage_bindings;
            let storage = wgpu::BufferBindingType::Storage {
                read_only: description.writable_mask & (1 << binding) == 0,
            };
            wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty: if is_uniform { wgpu::BufferBindingType::Uniform } else { storage },
                    has_dynamic_offset: is_uniform,
                    min_binding_size: None,
                },
                count: None,
            }
        })
        .collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}
