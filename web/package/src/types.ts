// The package's public types. Every call runs in Weft's worker, so every call is asynchronous.

export type ErrorCode =
  | "no-gpu" // no WebGPU, or no adapter
  | "device-lost"
  | "out-of-memory" // a model that is too large among them
  | "format" // a wrong or damaged file
  | "unsupported"
  | "not-found"
  | "network"
  | "argument"
  | "diverged" // a training loss is not finite
  | "closed"
  | "internal";

export type DeviceKind = "cpu" | "discrete" | "integrated" | "virtual" | "software";

export interface DeviceInfo {
  id: string;
  name: string;
  kind: DeviceKind;
  features: string[];
  limits: Record<string, number>;
}

export interface OpenOptions {
  /** "gpu", the default, fails with "no-gpu" where there is none; "auto" then takes the CPU. */
  device?: "gpu" | "cpu" | "auto";
  /** An allocation that would pass this many bytes fails with "out-of-memory". */
  maxMemory?: number;
  /** Receives the library's messages in place of the console. */
  onLog?: (level: "info" | "warning", message: string) => void;
  /** Called once if the GPU is lost. Every call then fails with "device-lost"; open Weft again. */
  onDeviceLost?: (message: string) => void;
}

export interface Cancellable {
  signal?: AbortSignal;
}

/**
 * A URL of a .gguf file or of a model's folder, a hub name such as "openai-community/gpt2" or
 * "name:file.gguf", picked files, or files by name. Under Node, a path too.
 */
export type ModelSource = string | URL | Blob | Iterable<File> | Record<string, Blob>;

export interface LoadProgress {
  stage: "download" | "upload";
  loaded: number;
  /** In bytes, like `loaded`; undefined if the server does not say. */
  total: number | undefined;
}

export interface LoadOptions extends Cancellable {
  dtype?: "f32" | "f16";
  /** Whether downloads are kept and reused. Default: true. */
  cache?: boolean;
  /** The hub's address. Default: HF_ENDPOINT under Node, else https://huggingface.co. */
  hub?: string | URL;
  /** Sent to the hub alone, for a gated or private model. Default: HF_TOKEN under Node. */
  token?: string;
  onProgress?: (progress: LoadProgress) => void;
}

export interface TensorInfo {
  name: string;
  dtype: string;
  shape: number[];
}

export interface ModelInfo {
  name: string;
  architecture: string;
  parameters: number;
  bytes: number;
  contextLength: number;
  vocabSize: number;
  /** A model without one takes and gives only ids. */
  hasTokenizer: boolean;
  hasChatTemplate: boolean;
  /** GGUF's metadata or config.json's fields, as text, with long arrays abridged. */
  metadata: Record<string, string>;
  tensors: TensorInfo[];
}

/** Greedy, unless a temperature above 0, `topK`, `topP` or `minP` is given. */
export interface GenerateOptions extends Cancellable {
  maxTokens?: number;
  temperature?: number;
  topK?: number;
  topP?: number;
  minP?: number;
  repetitionPenalty?: number;
  seed?: number;
  stop?: string[];
  endIds?: number[];
  context?: number;
}

export type FinishReason = "length" | "eos" | "stop";

export interface Token {
  id: number;
  /** The text that is now certain, which may be none. */
  text: string;
  probability: number;
}

export interface Speed {
  secondsToFirstToken: number;
  /** Of the tokens after the first. */
  tokensPerSecond: number;
}

export interface Completion extends Speed {
  /** The continuation alone, like `tokens`. */
  text: string;
  tokens: number[];
  promptTokens: number[];
  finishReason: FinishReason;
}

/**
 * Work that starts at once and yields as it goes. cancel(), an aborted signal or leaving a
 * `for await` loop ends it early, and `result` then holds what was done.
 */
export interface Stream<Item, Result> extends AsyncIterable<Item> {
  readonly result: Promise<Result>;
  cancel(): void;
}

export interface ChatMessage {
  role: string;
  content: string;
}

export interface ChatPiece {
  text: string;
  /** What the model wrote between its think tags. */
  reasoning: string;
}

export interface ChatReply extends ChatPiece, Speed {
  tokens: number[];
  droppedTurns: number;
  finishReason: FinishReason;
}

export interface ChatOptions {
  system?: string;
  /** A Jinja template, for a model that has none. */
  template?: string;
  context?: number;
}

export interface Closable {
  /** Frees its memory. Later calls fail with "closed". */
  close(): Promise<void>;
}

export interface Chat extends Closable {
  send(message: string, options?: Omit<GenerateOptions, "context">): Stream<ChatPiece, ChatReply>;
  messages(): Promise<ChatMessage[]>;
  clear(): Promise<void>;
}

export interface Candidate {
  id: number;
  text: string;
  probability: number;
}

export interface Analysis {
  /** Whether the text had more tokens than were looked at. */
  truncated: boolean;
  /** The text's tokens, after BOS if the model asks for it. The first has no surprisal, which is in nats. */
  tokens: { id: number; text: string; surprisal: number | undefined }[];
  /** After each token, the likeliest next ones. */
  next: Candidate[][];
  layers: number;
  heads: number;
  /** For each layer, the probabilities (heads, tokens, tokens), a row for each query. */
  attention: Float32Array[];
}

export interface Model extends Closable {
  readonly info: ModelInfo;
  /** Adds no BOS. With `special` false, a special token's text is ordinary text. */
  tokenize(text: string, options?: { special?: boolean }): Promise<number[]>;
  detokenize(ids: readonly number[]): Promise<string>;
  generate(
    prompt: string | readonly number[],
    options?: GenerateOptions,
  ): Stream<Token, Completion>;
  chat(options?: ChatOptions): Promise<Chat>;
  /** Looks inside one pass over the text's first 256 tokens. `top` defaults to 10. */
  analyze(text: string, options?: { top?: number }): Promise<Analysis>;
  /** One GGUF file, with the tokenizer, that native Weft loads too. */
  save(): Promise<Blob>;
}

export interface TrainOptions {
  /** Sizes default to what suits the text and the device. */
  layers?: number;
  heads?: number;
  width?: number;
  context?: number;
  batch?: number;
  /** The length of the schedule. */
  steps?: number;
  learningRate?: number;
  dropout?: number;
  seed?: number;
  /** Fine-tunes a copy of this model, in place of a new character GPT. */
  from?: Model;
  /** Keeps the embeddings, the head and the final norm as they are, which a council needs. */
  freezeEmbeddings?: boolean;
}

export interface TrainStep {
  step: number;
  loss: number;
  validationLoss?: number;
  learningRate: number;
  tokensPerSecond: number;
}

export interface Training extends Closable {
  readonly settings: Required<Omit<TrainOptions, "from">>;
  /** The model as trained so far. It may be used during a run, and outlives the training. */
  readonly model: Model;
  /** Takes `steps` more steps, by default the rest. A later run goes on from a cancelled one. */
  run(options?: { steps?: number } & Cancellable): Stream<TrainStep, TrainStep | undefined>;
}

/** Files in the idx format, gzipped or not. */
export interface DigitFiles {
  images: Blob;
  labels: Blob;
}

export interface DigitOptions {
  network?: "mlp" | "cnn";
  batch?: number;
  learningRate?: number;
  seed?: number;
}

export interface DigitStep {
  step: number;
  /** Counted from 0, with the share of the present one. */
  epoch: number;
  loss: number;
  /** On the examples that are held out. */
  accuracy?: number;
}

export interface PredictOptions {
  /** Of the picture, in pixels. Default: it is square. */
  width?: number;
  /** Whether to crop, scale and centre it as MNIST's digits were. Default: true; else it is 28 × 28. */
  prepare?: boolean;
}

export interface DigitClassifier extends Closable {
  readonly examples: { training: number; heldOut: number };
  /** Trains for `epochs` more, by default 1, which may be a fraction. */
  run(options?: { epochs?: number } & Cancellable): Stream<DigitStep, DigitStep | undefined>;
  /** The ten probabilities for rows of pixels, from 0 for paper to 255 for ink. */
  predict(pixels: Uint8Array, options?: PredictOptions): Promise<number[]>;
  /** A held-out example. */
  example(index: number): Promise<{ pixels: Uint8Array; label: number }>;
}

export interface CouncilToken extends Token {
  /** For each member: the entropy of its own prediction in nats, and its share of the mix. */
  entropies: number[];
  weights: number[];
}

/** Closing a member closes it too. */
export interface Council extends Closable {
  generate(prompt: string, options?: GenerateOptions): Stream<CouncilToken, Completion>;
}

export interface Runtime extends Closable {
  readonly device: DeviceInfo;
  loadModel(source: ModelSource, options?: LoadOptions): Promise<Model>;
  /** Sets up the training of a GPT on a text, whose end is held out: a tenth at most. */
  train(text: string | Blob, options?: TrainOptions): Promise<Training>;
  classifyDigits(files: DigitFiles, options?: DigitOptions): Promise<DigitClassifier>;
  /** Models tuned from one ancestor with `freezeEmbeddings`, which then write together. */
  council(members: readonly Model[]): Promise<Council>;
  memory(): Promise<{ deviceBytes: number; wasmBytes: number }>;
  /** Deletes the downloads that were kept. */
  clearCache(): Promise<void>;
}
