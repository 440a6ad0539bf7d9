// An open GPUDevice for driver.js: the objects that handles name, and its errors and pending work.

addToLibrary({
  $WeftGpu: class {
    constructor(adapter, device, onLost) {
      this.info = adapter.info;
      this.device = device;
      this.queue = device.queue;
      this.onLost = onLost;
      this.objects = new Map();
      this.lastHandle = 0;
      this.failure = undefined;
      this.unchecked = new Set();
      this.unfinished = new Set();
      device.lost.then((info) => this.fail("lost", info.message || "the GPU gave no reason"));
      device.pushErrorScope("validation");
    }

    // WebGPU reports an error long after its call, when other work may already rest on the invalid
    // object. So the first failure is final.
    fail(status, message) {
      if (this.failure) return;
      this.failure = { status, message };
      this.onLost?.(message, status === "outOfMemory");
    }

    popErrors(status, describe = (error) => error.message) {
      return this.device.popErrorScope().then(
        (error) => error && this.fail(status, describe(error)),
        (error) => this.fail("lost", error.message),
      );
    }

    checked(filter, status, make, describe) {
      this.device.pushErrorScope(filter);
      try {
        return make();
      } finally {
        const check = this.popErrors(status, describe).then(() => this.unchecked.delete(check));
        this.unchecked.add(check);
      }
    }

    add(object) {
      this.objects.set(++this.lastHandle, object);
      return this.lastHandle;
    }

    release(handle) {
      const object = this.objects.get(handle);
      this.objects.delete(handle);
      object?.destroy?.();
    }

    createBuffer(usage, size) {
      const make = () => this.device.createBuffer({ usage, size });
      const describe = () => `the GPU has no room for ${Math.ceil(size / 2 ** 20)} MiB more`;
      return this.add(this.checked("out-of-memory", "outOfMemory", make, describe));
    }

    createPipeline(label, code, storageBindings, writableMask) {
      const visibility = 4; // GPUShaderStage.COMPUTE, which is no global under Node
      // Stated sizes are checked once, with the bind group, and not at every dispatch.
      const entries = Array.from({ length: storageBindings }, (_, binding) => {
        const type = (writableMask >> binding) & 1 ? "storage" : "read-only-storage";
        return { binding, visibility, buffer: { type, minBindingSize: 16 } };
      });
      const parameters = { type: "uniform", minBindingSize: 256 };
      entries.push({ binding: storageBindings, visibility, buffer: parameters });
      const layout = this.device.createBindGroupLayout({ entries });
      const compiled = this.checked("internal", "failed", () =>
        this.device.createComputePipeline({
          label,
          layout: this.device.createPipelineLayout({ bindGroupLayouts: [layout] }),
          compute: { module: this.device.createShaderModule({ label, code }), entryPoint: "main" },
        }),
      );
      return this.add({ compiled, layout });
    }

    // A dynamic offset costs more at each dispatch than this, and a replay repeats its offsets.
    bindGroup(handle, parameterOffset) {
      const { layout, entries, byOffset } = this.objects.get(handle);
      let group = byOffset.get(parameterOffset);
      if (!group) {
        entries.at(-1).resource.offset = parameterOffset;
        byOffset.set(parameterOffset, (group = this.device.createBindGroup({ layout, entries })));
      }
      return group;
    }

    // A submission that an error made void still ends, so it counts only once the errors are in.
    follow(submission, work) {
      const errors = this.popErrors("failed");
      this.device.pushErrorScope("validation");
      submission.end = Promise.all([work, errors, ...this.unchecked]).then(() => {
        submission.done = true;
        this.unfinished.delete(submission.end);
      });
      this.unfinished.add(submission.end);
    }

    startReading(submission, handle, bytes) {
      const mapped = this.objects.get(handle).mapAsync(1 /* GPUMapMode.READ */, 0, bytes);
      // Releasing a buffer cancels its read.
      const failed = (error) => this.objects.has(handle) && this.fail("lost", error.message);
      this.follow(submission, mapped.catch(failed));
    }

    isDone(submission, block) {
      // A wait that cannot be kept needs no promise.
      if (!submission.end && !block) {
        const failed = (error) => this.fail("lost", error.message);
        this.follow(submission, this.queue.onSubmittedWorkDone().catch(failed));
      }
      return submission.done;
    }
  },
});
