import * as check from "./check.js";
import { checked, checkedOptions } from "./check.js";
import type { Connection } from "./connection.js";
import { Handle } from "./handle.js";
import { Learner } from "./learner.js";
import { ModelHandle, type AddedModel } from "./model.js";
import type * as api from "./types.js";

const trainRules = {
  layers: check.count,
  heads: check.count,
  width: check.count,
  context: check.count,
  batch: check.count,
  steps: check.count,
  learningRate: check.number,
  dropout: check.number,
  seed: check.count,
  from: check.rule("a model", (value) => value instanceof ModelHandle),
  freezeEmbeddings: check.boolean,
};

interface AddedTraining {
  handle: number;
  model: AddedModel;
  settings: api.Training["settings"];
}

class TrainingHandle extends Learner implements api.Training {
  readonly settings: api.Training["settings"];
  readonly model: api.Model;

  constructor(connection: Connection, { handle, model, settings }: AddedTraining) {
    super(connection, handle);
    this.settings = settings;
    this.model = new ModelHandle(connection, model);
  }

  run(options?: { steps?: number } & api.Cancellable) {
    const makeArgs = () => ({
      training: this.handle,
      ...checkedOptions(options, { steps: check.count, signal: check.signal }),
    });
    return this.streamSteps<api.TrainStep>("trainRun", makeArgs, options);
  }
}

export async function train(
  connection: Connection,
  text: string | Blob,
  options?: api.TrainOptions,
): Promise<api.Training> {
  const { from, ...settings } = checkedOptions(options, trainRules);
  const file = check.rule<Blob>("a string or a Blob", check.blob.accepts);
  const added = await connection.call<AddedTraining>("train", {
    text:
      typeof text === "string" ? new TextEncoder().encode(text) : checked("the text", text, file),
    from: from === undefined ? undefined : Handle.of("from", from, connection),
    options: settings,
  });
  return new TrainingHandle(connection, added);
}
