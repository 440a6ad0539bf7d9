import * as check from "./check.js";
import { checked, checkedOptions } from "./check.js";
import type { Connection } from "./connection.js";
import { Handle } from "./handle.js";
import type * as api from "./types.js";

class CouncilHandle extends Handle implements api.Council {
  generate(
    prompt: string,
    options?: api.GenerateOptions,
  ): api.Stream<api.CouncilToken, api.Completion> {
    const makeArgs = () => ({
      council: this.handle,
      prompt: checked("the prompt", prompt, check.text),
      options: checkedOptions(options, check.generateRules),
    });
    return this.connection.stream("councilGenerate", makeArgs, options);
  }
}

export async function council(
  connection: Connection,
  models: readonly api.Model[],
): Promise<api.Council> {
  if (!Array.isArray(models)) check.refuse("the members", "an array of models", models);
  const members = Array.from(models, (model, i) => Handle.of(`members[${i}]`, model, connection));
  return new CouncilHandle(connection, await connection.call<number>("council", { members }));
}
