// The Emscripten module, which the build copies to this folder of dist/.

/** web/bindings/host.h. The arrays are views of wasm's memory, valid during the call alone. */
export interface Host {
  request(destination: Uint8Array): void;
  post(json: Uint8Array): void;
  attach(call: number, bytes: Uint8Array): number;
  read(source: number, offset: number, destination: Uint8Array): boolean;
  release(source: number): void;
}

export interface WeftModule {
  HEAPU8: Uint8Array;
  _weft_start(call: number, requestBytes: number): number;
  _weft_resume(call: number): number;
  _weft_cancel(call: number): void;
  connectGpu(
    gpu: unknown,
    onLost: (message: string, outOfMemory: boolean) => void,
  ): Promise<boolean>;
  gpuProgress(): Promise<void>;
  disconnectGpu(): Promise<void>;
}

export default function createModule(options: {
  host: Host;
  wasmBinary?: Uint8Array;
}): Promise<WeftModule>;
