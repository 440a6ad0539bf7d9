//! An open device, and the objects that its handles name.

use std::collections::HashMap;
use std::num::NonZeroU64;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use wgpu::BufferUsages;

use crate::abi::{self, Handle, Status};
use crate::adapters;
use crate::failure::{Failure, Result};
use crate::pipeline::{self, Pipeline};
use crate::spirv;

/// wgpu reports through callbacks; the first report waits here for the call that caused it.
#[derive(Clone, Default)]
struct Mailbox(Arc<Mutex<Option<Failure>>>);

impl Mailbox {
    fn post(&self, failure: Failure) {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if slot.is_none() || matches!(failure.status, Status::Lost) {
            *slot = Some(failure);
        }
    }

    fn check(&self) -> Result<()> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match slot.take() {
            None => Ok(()),
            Some(failure) => {
                if matches!(failure.status, Status::Lost) {
                    *slot = Some(failure.clone()); // a loss is for good
                }
                Err(failure)
            }
        }
    }
}

pub struct Driver {
    buffers: HashMap<Handle, wgpu::Buffer>,
    pipelines: HashMap<Handle, Pipeline>,
    bind_groups: HashMap<Handle, wgpu::BindGroup>,
    submissions: HashMap<Handle, wgpu::SubmissionIndex>,
    last_handle: Handle,
    cache: Option<wgpu::PipelineCache>,
    cache_bytes: Vec<u8>,
    mailbox: Mailbox,
    queue: wgpu::Queue,
    device: wgpu::Device,
}

fn find<T>(objects: &HashMap<Handle, T>, handle: Handle) -> Result<&T> {
    objects.get(&handle).ok_or_else(|| Failure::new(format!("handle {handle} is unknown")))
}

impl Driver {
    pub fn open(
        adapter: &wgpu::Adapter,
        features: u32,
        limits: &abi::Limits,
        cache_bytes: &[u8],
    ) -> Result<Self> {
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: adapters::required_features(adapter, features),
            required_limits: adapters::required_limits(adapter, limits),
            // SAFETY: the one experimental feature is matrices, whose known fault spirv.rs mends.
            experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        }))
        .map_err(Failure::new)?;

        let mailbox = Mailbox::default();
        let (errors, losses) = (mailbox.clone(), mailbox.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| errors.post(error.into())));
        device.set_device_lost_callback(move |_, message| losses.post(Failure::lost(message)));

        let cache = device.features().contains(wgpu::Features::PIPELINE_CACHE).then(|| {
            let data = (!cache_bytes.is_empty()).then_some(cache_bytes);
            // SAFETY: driver.h requires bytes that `pipeline_cache` gave.
            unsafe {
                device.create_pipeline_cache(&wgpu::PipelineCacheDescriptor {
                    label: None,
                    data,
                    fallback: true,
                })
            }
        });
        mailbox.check()?;
        Ok(Self {
            buffers: HashMap::new(),
            pipelines: HashMap::new(),
            bind_groups: HashMap::new(),
            submissions: HashMap::new(),
            last_handle: 0,
            cache,
            cache_bytes: Vec::new(),
            mailbox,
            queue,
            device,
        })
    }

    /// A handle for what was just made, unless making it failed.
    fn new_handle(&mut self) -> Result<Handle> {
        self.mailbox.check()?;
        self.last_handle += 1;
        Ok(self.last_handle)
    }

    pub fn pipeline_cache(&mut self) -> &[u8] {
        self.cache_bytes =
            self.cache.as_ref().and_then(wgpu::PipelineCache::get_data).unwrap_or_default();
        &self.cache_bytes
    }

    pub fn seconds_per_tick(&self) -> f64 {
        f64::from(self.queue.get_timestamp_period()) * 1e-9
    }

    fn new_buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    pub fn create_buffer(&mut self, kind: u32, bytes: u64) -> Result<Handle> {
        let usage = match kind {
            abi::BUFFER_STORAGE => BufferUsages::STORAGE | BufferUsages::COPY_SRC,
            abi::BUFFER_UNIFORM => BufferUsages::UNIFORM,
            _ => BufferUsages::MAP_READ,
        };
        let buffer = self.new_buffer(bytes, usage | BufferUsages::COPY_DST);
        let handle = self.new_handle()?;
        self.buffers.insert(handle, buffer);
        Ok(handle)
    }

    pub fn write_buffer(&self, target: &abi::Binding, data: &[u8]) -> Result<()> {
        self.queue.write_buffer(find(&self.buffers, target.buffer)?, target.offset, data);
        self.mailbox.check()
    }

    pub fn read_buffer(&self, handle: Handle, data: &mut [u8]) -> Result<()> {
        self.mailbox.check()?;
        let buffer = find(&self.buffers, handle)?;
        let mapped = buffer.get_mapped_range(..).map_err(Failure::new)?;
        data.copy_from_slice(&mapped[..data.len()]);
        drop(mapped);
        buffer.unmap();
        Ok(())
    }

    pub fn create_pipeline(
        &mut self,
        description: &abi::Pipeline,
        label: &str,
        wgsl: &str,
    ) -> Result<Handle> {
        let pipeline =
            pipeline::compile(&self.device, self.cache.as_ref(), description, label, wgsl)?;
        // wgpu says only that the text is wrong; naga says where.
        let handle =
            self.new_handle().map_err(|cause| spirv::analyse(wgsl).err().unwrap_or(cause))?;
        self.pipelines.insert(handle, pipeline);
        Ok(handle)
    }

    pub fn create_bind_group(
        &mut self,
        pipeline: Handle,
        bindings: &[abi::Binding],
    ) -> Result<Handle> {
        let mut entries = Vec::with_capacity(bindings.len());
        for (index, binding) in (0..).zip(bindings) {
            let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer: find(&self.buffers, binding.buffer)?,
                offset: binding.offset,
                size: NonZeroU64::new(binding.bytes),
            });
            entries.push(wgpu::BindGroupEntry { binding: index, resource });
        }
        let layout = &find(&self.pipelines, pipeline)?.bind_group_layout;
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        });
        let handle = self.new_handle()?;
        self.bind_groups.insert(handle, group);
        Ok(handle)
    }

    fn encode_pass(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        dispatches: &[abi::Dispatch],
        parameters: &[u8],
        timestamp_writes: Option<wgpu::ComputePassTimestampWrites>,
    ) -> Result<()> {
        let mut pass = encoder
            .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        for dispatch in dispatches {
            let pipeline = find(&self.pipelines, dispatch.pipeline)?;
            let bind_group = find(&self.bind_groups, dispatch.bind_group)?;
            pass.set_pipeline(&pipeline.compiled);
            if pipeline.immediate_bytes == 0 {
                pass.set_bind_group(0, bind_group, &[dispatch.parameter_offset]);
            } else {
                let own = &parameters[dispatch.parameter_offset as usize..];
                pass.set_bind_group(0, bind_group, &[]);
                pass.set_immediates(0, &own[..pipeline.immediate_bytes as usize]);
            }
            pass.dispatch_workgroups(dispatch.groups[0], dispatch.groups[1], 1);
        }
        Ok(())
    }

    fn encode_timed_passes(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        dispatches: &[abi::Dispatch],
        parameters: &[u8],
        target: &wgpu::Buffer,
    ) -> Result<()> {
        let count = 2 * dispatches.len() as u32;
        let query_set = &self.device.create_query_set(&wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count,
        });
        for (index, dispatch) in (0..).zip(dispatches.chunks(1)) {
            let writes = wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(2 * index),
                end_of_pass_write_index: Some(2 * index + 1),
            };
            self.encode_pass(encoder, dispatch, parameters, Some(writes))?;
        }
        let ticks = self
            .new_buffer(8 * u64::from(count), BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        encoder.resolve_query_set(query_set, 0..count, &ticks, 0);
        encoder.copy_buffer_to_buffer(&ticks, 0, target, 0, ticks.size());
        Ok(())
    }

    pub fn submit(
        &mut self,
        batch: &abi::Batch,
        dispatches: &[abi::Dispatch],
        parameters: &[u8],
    ) -> Result<Handle> {
        self.mailbox.check()?;
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let timestamps = self.buffers.get(&batch.timestamps);
        if let Some(target) = timestamps {
            self.encode_timed_passes(&mut encoder, dispatches, parameters, target)?;
        } else if !dispatches.is_empty() {
            self.encode_pass(&mut encoder, dispatches, parameters, None)?;
        }
        let read_target = self.buffers.get(&batch.read_target);
        if let Some(target) = read_target {
            let source = &batch.read_source;
            encoder.copy_buffer_to_buffer(
                find(&self.buffers, source.buffer)?,
                source.offset,
                target,
                0,
                source.bytes,
            );
        }
        let index = self.queue.submit([encoder.finish()]);
        for buffer in timestamps.into_iter().chain(read_target) {
            // A failure shows when the buffer is read.
            buffer.map_async(wgpu::MapMode::Read, .., |_| {});
        }
        let handle = self.new_handle()?;
        let index = index.ok_or_else(|| Failure::new("the submission was refused"))?;
        self.submissions.insert(handle, index);
        Ok(handle)
    }

    pub fn poll(&self, handle: Handle, block: bool) -> Result<Status> {
        // Only submissions take time here: opening and compiling end before their calls return.
        let outcome = self.submissions.get(&handle).map(|index| {
            let timeout = (!block).then_some(Duration::ZERO);
            self.device
                .poll(wgpu::PollType::Wait { submission_index: Some(index.clone()), timeout })
        });
        self.mailbox.check()?;
        match outcome {
            None | Some(Ok(_)) => Ok(Status::Ok),
            Some(Err(wgpu::PollError::Timeout)) => Ok(Status::Pending),
            Some(Err(error)) => Err(Failure::new(error)),
        }
    }

    pub fn release(&mut self, handle: Handle) {
        self.buffers.remove(&handle);
        self.pipelines.remove(&handle);
        self.bind_groups.remove(&handle);
        self.submissions.remove(&handle);
    }
}
