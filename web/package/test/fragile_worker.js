// The package's worker, with a GPU that a message on the channel "gpu" takes away.
import { serve, workerPlatform } from "../dist/node/worker_platform.js";

const channel = new BroadcastChannel("gpu");
channel.unref();

function after(object, method, look) {
  const original = object[method].bind(object);
  const value = async (...args) => {
    const result = await original(...args);
    look(result);
    return result;
  };
  Object.defineProperty(object, method, { value });
}

async function gpu() {
  const real = await workerPlatform.gpu();
  after(real, "requestAdapter", (adapter) =>
    after(adapter, "requestDevice", (device) => (channel.onmessage = () => device.destroy())),
  );
  return real;
}

serve({ ...workerPlatform, gpu });
