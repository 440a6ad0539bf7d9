// driver.h over the WebGPU of a browser, or of Dawn under Node, as an Emscripten library.
//
// Nothing here can wait. The host opens the device beforehand with connectGpu(), and awaits
// gpuProgress() whenever a poll says that work is pending. layout.cpp holds the structs' offsets.
/* global WeftGpu, weftDriver */

addToLibrary({
  $weftDriver__deps: ["$WeftGpu", "$UTF8ToString", "$stringToUTF8", "$stringToNewUTF8", "free"],
  $weftDriver__postset: "weftDriver.install();",
  $weftDriver: {
    gpu: null,
    error: "",
    errorText: 0,
    status: { ok: 0, pending: 1, outOfMemory: 2, lost: 3, failed: 4 },

    install() {
      Module["connectGpu"] = weftDriver.connect;
      Module["disconnectGpu"] = weftDriver.disconnect;
      Module["gpuDevice"] = () => weftDriver.gpu?.device;
      Module["gpuProgress"] = async () => {
        if (weftDriver.gpu?.unfinished.size) await Promise.race(weftDriver.gpu.unfinished);
      };
    },

    // `onLost(message, outOfMemory)` is called once, when the device becomes unusable.
    // Emscripten cannot copy an async method that is written in short.
    connect: async function (gpu, onLost) {
      const adapter = await gpu?.requestAdapter({ powerPreference: "high-performance" });
      if (!adapter) return false;
      const limits = [
        "maxBufferSize",
        "maxStorageBufferBindingSize",
        "maxStorageBuffersPerShaderStage",
        "maxComputeWorkgroupStorageSize",
        "maxComputeInvocationsPerWorkgroup",
        "maxComputeWorkgroupSizeX",
      ];
      const device = await adapter.requestDevice({
        requiredFeatures: ["shader-f16", "subgroups"].filter((name) => adapter.features.has(name)),
        requiredLimits: Object.fromEntries(limits.map((name) => [name, adapter.limits[name]])),
      });
      weftDriver.gpu = new WeftGpu(adapter, device, onLost);
      // Dawn crashes if its instance is collected before the device.
      weftDriver.gpu.instance = gpu;
      return true;
    },

    disconnect: async function () {
      const { gpu } = weftDriver;
      if (!gpu) return;
      gpu.onLost = undefined;
      gpu.device.destroy();
      await Promise.all([gpu.device.lost, ...gpu.unfinished, ...gpu.unchecked]);
    },

    // No exception may cross into C++. `work` returns false while it is pending.
    call(work) {
      const { gpu, status } = weftDriver;
      if (!gpu.failure) {
        try {
          return work(gpu) === false ? status.pending : status.ok;
        } catch (error) {
          gpu.fail(error instanceof RangeError ? "outOfMemory" : "failed", error.message);
        }
      }
      weftDriver.error = gpu.failure.message;
      return status[gpu.failure.status];
    },

    u32: (address) => HEAPU32[address >>> 2],
    u64: (address) => HEAPU32[address >>> 2] + HEAPU32[(address >>> 2) + 1] * 2 ** 32,
    setU64(address, value) {
      HEAPU32[address >>> 2] = value % 2 ** 32;
      HEAPU32[(address >>> 2) + 1] = Math.floor(value / 2 ** 32);
    },
    binding(address) {
      const { gpu, u64 } = weftDriver;
      const buffer = gpu.objects.get(u64(address));
      return { buffer, offset: u64(address + 8), size: u64(address + 16) };
    },

    // WebGPU does not tell an integrated GPU from a discrete one, so this errs on the slow side.
    adapterKind({ isFallbackAdapter, vendor, architecture }) {
      if (isFallbackAdapter || ["software", "swiftshader"].includes(architecture)) return 3;
      return vendor === "nvidia" ? 0 : 1;
    },

    describe({ info, device: { features, limits } }, address) {
      const name = [info.vendor, info.device || info.architecture].filter(Boolean).join(" ");
      stringToUTF8(name || "WebGPU adapter", address, 128);
      stringToUTF8(`WebGPU ${info.description}`.trim(), address + 128, 128);
      const hasSubgroups = features.has("subgroups") && info.subgroupMinSize > 0;
      const bits = (features.has("shader-f16") ? 1 : 0) | (hasSubgroups ? 2 : 0) | 32;
      const widths = hasSubgroups ? [info.subgroupMinSize, info.subgroupMaxSize] : [0, 0];
      HEAPU32.set([weftDriver.adapterKind(info), bits, ...widths, 0], (address + 256) >>> 2);
      weftDriver.setU64(address + 280, limits.maxBufferSize);
      weftDriver.setU64(address + 288, limits.maxStorageBufferBindingSize);
      const workgroup = [
        limits.maxComputeWorkgroupStorageSize,
        Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX),
      ];
      HEAPU32.set([limits.maxStorageBuffersPerShaderStage, ...workgroup, 0], (address + 296) >>> 2);
    },

    encodePass(encoder, dispatches, count) {
      const { gpu, u32, u64 } = weftDriver;
      const pass = encoder.beginComputePass();
      let current;
      for (let at = dispatches; at < dispatches + 32 * count; at += 32) {
        const { compiled } = gpu.objects.get(u64(at));
        if (compiled !== current) pass.setPipeline((current = compiled));
        pass.setBindGroup(0, gpu.bindGroup(u64(at + 8), u32(at + 24)));
        pass.dispatchWorkgroups(u32(at + 16), u32(at + 20));
      }
      pass.end();
    },
  },

  weft_driver_error__deps: ["$weftDriver"],
  weft_driver_error__sig: "p",
  weft_driver_error: () => {
    _free(weftDriver.errorText);
    return (weftDriver.errorText = stringToNewUTF8(weftDriver.error));
  },

  weft_driver_list_adapters__deps: ["$weftDriver"],
  weft_driver_list_adapters__sig: "ipp",
  weft_driver_list_adapters: (adapters, count) => {
    if (weftDriver.gpu) weftDriver.describe(weftDriver.gpu, adapters);
    HEAPU32[count >>> 2] = weftDriver.gpu ? 1 : 0;
    return weftDriver.status.ok;
  },

  // There is one device, which has every feature and limit of its adapter, and outlives its drivers.
  weft_driver_open__sig: "iiippjp",
  weft_driver_open: (adapter, features, limits, cache, cacheBytes, driver) =>
    weftDriver.call(() => {
      HEAPU32[driver >>> 2] = 1;
    }),
  weft_driver_close: () => {},

  weft_driver_pipeline_cache__sig: "ippp",
  weft_driver_pipeline_cache: (driver, data, bytes) =>
    weftDriver.call(() => weftDriver.setU64(bytes, 0)),
  weft_driver_seconds_per_tick: () => 1e-9,

  weft_driver_create_buffer__sig: "ipijp",
  weft_driver_create_buffer: (driver, kind, bytes, buffer) =>
    weftDriver.call((gpu) => {
      const [mapRead, copySource, copyTarget, uniform, storage] = [1, 4, 8, 64, 128];
      const usage = [storage | copySource, uniform, mapRead][kind] | copyTarget;
      weftDriver.setU64(buffer, gpu.createBuffer(usage, Number(bytes)));
    }),

  weft_driver_write_buffer__sig: "ippp",
  weft_driver_write_buffer: (driver, target, data) =>
    weftDriver.call((gpu) => {
      const { buffer, offset, size } = weftDriver.binding(target);
      gpu.queue.writeBuffer(buffer, offset, HEAPU8.subarray(data, data + size));
    }),

  weft_driver_read_buffer__sig: "ipjpj",
  weft_driver_read_buffer: (driver, handle, data, bytes) =>
    weftDriver.call((gpu) => {
      const buffer = gpu.objects.get(Number(handle));
      const mapped = buffer.getMappedRange(0, 4 * Math.ceil(Number(bytes) / 4));
      HEAPU8.set(new Uint8Array(mapped, 0, Number(bytes)), data);
      buffer.unmap();
    }),

  // The pipeline can be used at once: the queue waits for the compiler, and the host does not.
  weft_driver_create_pipeline__sig: "ippp",
  weft_driver_create_pipeline: (driver, description, pipeline) =>
    weftDriver.call((gpu) => {
      const [label, wgsl, bindings, mask] = HEAPU32.subarray(description >>> 2);
      const handle = gpu.createPipeline(UTF8ToString(label), UTF8ToString(wgsl), bindings, mask);
      weftDriver.setU64(pipeline, handle);
    }),

  weft_driver_create_bind_group__sig: "ipjpip",
  weft_driver_create_bind_group: (driver, pipeline, bindings, count, group) =>
    weftDriver.call((gpu) => {
      const entries = Array.from({ length: count }, (_, binding) => ({
        binding,
        resource: weftDriver.binding(bindings + 24 * binding),
      }));
      const { layout } = gpu.objects.get(Number(pipeline));
      weftDriver.setU64(group, gpu.add({ layout, entries, byOffset: new Map() }));
    }),

  weft_driver_submit__sig: "ippp",
  weft_driver_submit: (driver, batch, handle) =>
    weftDriver.call((gpu) => {
      const { u32, u64 } = weftDriver;
      const encoder = gpu.device.createCommandEncoder();
      if (u64(batch + 8) > 0) weftDriver.encodePass(encoder, u32(batch), u64(batch + 8));
      const { buffer, offset, size } = weftDriver.binding(batch + 32);
      const target = u64(batch + 56);
      if (target) encoder.copyBufferToBuffer(buffer, offset, gpu.objects.get(target), 0, size);
      gpu.queue.submit([encoder.finish()]);
      const submission = { done: false, end: undefined };
      if (target) gpu.startReading(submission, target, size);
      weftDriver.setU64(handle, gpu.add(submission));
    }),

  weft_driver_poll__sig: "ipji",
  weft_driver_poll: (driver, handle, block) =>
    weftDriver.call((gpu) => {
      const object = gpu.objects.get(Number(handle));
      return object?.done === undefined || gpu.isDone(object, block);
    }),

  weft_driver_release__sig: "vpj",
  weft_driver_release: (driver, handle) => weftDriver.gpu.release(Number(handle)),
});
