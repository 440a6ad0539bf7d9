import { ChatHandle } from "./chat.js";
import * as check from "./check.js";
import { checked, checkedIds, checkedOptions } from "./check.js";
import type { Connection } from "./connection.js";
import { Handle } from "./handle.js";
import type * as api from "./types.js";

/** What add_model() of web/bindings gives. */
export interface AddedModel {
  handle: number;
  info: api.ModelInfo;
}

export class ModelHandle extends Handle implements api.Model {
  readonly info: api.ModelInfo;

  constructor(connection: Connection, { handle, info }: AddedModel) {
    super(connection, handle);
    this.info = info;
  }

  async tokenize(text: string, options?: { special?: boolean }): Promise<number[]> {
    return this.connection.call("tokenize", {
      model: this.handle,
      text: checked("the text", text, check.text),
      ...checkedOptions(options, { special: check.boolean }),
    });
  }

  async detokenize(ids: readonly number[]): Promise<string> {
    return this.connection.call("detokenize", {
      model: this.handle,
      ids: checkedIds("the ids", ids),
    });
  }

  generate(
    prompt: string | readonly number[],
    options?: api.GenerateOptions,
  ): api.Stream<api.Token, api.Completion> {
    const makeArgs = () => ({
      model: this.handle,
      prompt: typeof prompt === "string" ? prompt : checkedIds("a prompt of ids", prompt),
      options: checkedOptions(options, check.generateRules),
    });
    return this.connection.stream("generate", makeArgs, options);
  }

  async chat(options?: api.ChatOptions): Promise<api.Chat> {
    const rules = { system: check.text, template: check.text, context: check.count };
    const args = { model: this.handle, ...checkedOptions(options, rules) };
    return new ChatHandle(this.connection, await this.connection.call("chat", args));
  }

  async analyze(text: string, options?: { top?: number }): Promise<api.Analysis> {
    const analysis = await this.connection.call<api.Analysis>("analyze", {
      model: this.handle,
      text: checked("the text", text, check.text),
      ...checkedOptions(options, { top: check.count }),
    });
    for (const token of analysis.tokens) token.surprisal ??= undefined; // JSON has only null
    return analysis;
  }

  async save(): Promise<Blob> {
    const pieces: Blob[] = [];
    const onItem = (bytes: Uint8Array<ArrayBuffer>) => pieces.push(new Blob([bytes]));
    await this.connection.call("save", { model: this.handle }, { onItem });
    return new Blob(pieces, { type: "application/octet-stream" });
  }
}
