// Times greedy decoding through the npm package, as `weft bench --decode` does natively: a whole
// generation from one token, ignoring end ids, here until the main thread has read the last token.
import { parseArgs } from "node:util";
import { open } from "../web/package/dist/node/index.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    decode: { type: "string", default: "128" },
    repeats: { type: "string", default: "7" },
    device: { type: "string", default: "gpu" },
    dtype: { type: "string" },
  },
});
const [maxTokens, repeats] = [Number(values.decode), Number(values.repeats)];
if (positionals.length !== 1 || !(maxTokens >= 1 && repeats >= 1)) {
  const flags = "[--decode N] [--repeats N] [--device gpu|cpu] [--dtype f32|f16]";
  console.error(`usage: node bench/decode_node.mjs MODEL ${flags}`);
  process.exit(2);
}

const runtime = await open({ device: values.device, onLog: (_, line) => console.error(line) });
const model = await runtime.loadModel(positionals[0], { dtype: values.dtype });

async function tokensPerSecond() {
  const start = performance.now();
  const ids = [];
  for await (const { id } of model.generate([0], { maxTokens, endIds: [] })) ids.push(id);
  return (1000 * ids.length) / (performance.now() - start);
}

// The first run compiles kernels, and the next two let V8 optimise.
for (let run = 0; run < 3; run++) await tokensPerSecond();
const rates = [];
for (let run = 0; run < repeats; run++) rates.push(await tokensPerSecond());
rates.sort((a, b) => a - b);

const median = (rates[(rates.length - 1) >> 1] + rates[rates.length >> 1]) / 2;
const decode = { tokens: maxTokens, median, slowest: rates[0], fastest: rates.at(-1) };
const { name, features } = runtime.device;
console.log(JSON.stringify({ device: name, features, decode, ...(await runtime.memory()) }));
await runtime.close();
