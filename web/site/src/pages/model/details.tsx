import { signal } from "@preact/signals";
import type { ModelInfo } from "weft";

import { bytes, compact, counted, whole } from "../../ui/format.ts";
import { Card, Stats } from "../../ui/panels.tsx";

const query = signal("");

function Tensors({ tensors }: Pick<ModelInfo, "tensors">) {
  const words = query.value.toLowerCase().split(/\s+/);
  const found = tensors.filter(({ name, dtype, shape }) => {
    const row = `${name} ${dtype} ${shape.join(" ")}`.toLowerCase();
    return words.every((word) => row.includes(word));
  });
  const count = (
    <span class="hint" role="status">
      {found.length < tensors.length && `${whole(found.length)} of `}
      {counted(tensors.length, "tensor")}
    </span>
  );
  return (
    <Card title="Tensors" aside={count}>
      <input
        type="search"
        aria-label="Search the tensors"
        placeholder="Search by name, type or size"
        value={query.value}
        onInput={(event) => (query.value = event.currentTarget.value)}
      />
      <div class="scroller tall" role="group" aria-label="Table of tensors" tabIndex={0}>
        <table class="data">
          <thead>
            <tr>
              <th>Name</th>
              <th>Type</th>
              <th>Shape</th>
            </tr>
          </thead>
          <tbody>
            {found.map(({ name, dtype, shape }) => (
              <tr key={name}>
                <td>{name}</td>
                <td class="short">{dtype}</td>
                <td class="short">{shape.join(" × ")}</td>
              </tr>
            ))}
          </tbody>
        </table>
        {found.length === 0 && <p class="hint none">No tensor matches that.</p>}
      </div>
    </Card>
  );
}

export function ModelDetails({ info }: { info: ModelInfo }) {
  return (
    <>
      <div class="card">
        <Stats
          items={{
            Architecture: info.architecture,
            Parameters: compact(info.parameters),
            Size: bytes(info.bytes),
            Context: whole(info.contextLength),
            Vocabulary: whole(info.vocabSize),
          }}
        />
      </div>
      <div class="pair">
        <Tensors tensors={info.tensors} />
        <Card title="Metadata">
          <div class="scroller taller" role="group" aria-label="Table of metadata" tabIndex={0}>
            <table class="data halves">
              <tbody>
                {Object.entries(info.metadata).map(([key, value]) => (
                  <tr key={key}>
                    <th scope="row">{key}</th>
                    <td>{value}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        </Card>
      </div>
    </>
  );
}
