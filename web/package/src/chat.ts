import { checked, checkedOptions, replyRules, text } from "./check.js";
import { Handle } from "./handle.js";
import type { Chat, ChatMessage, ChatPiece, ChatReply, GenerateOptions, Stream } from "./types.js";

/** Its calls take turns, in the order in which they were made. */
export class ChatHandle extends Handle implements Chat {
  #earlierCalls: Promise<unknown> = Promise.resolve();
  readonly #replies = new Set<Stream<ChatPiece, ChatReply>>();

  send(message: string, options?: Omit<GenerateOptions, "context">): Stream<ChatPiece, ChatReply> {
    const turn = this.#earlierCalls;
    const makeArgs = async () => {
      const args = {
        chat: this.handle,
        message: checked("the message", message, text),
        options: checkedOptions(options, replyRules),
      };
      await turn;
      return args;
    };
    const reply = this.connection.stream<ChatPiece, ChatReply>("chatSend", makeArgs, options);
    this.#replies.add(reply);
    this.#enqueue(reply.result.finally(() => this.#replies.delete(reply)));
    return reply;
  }

  messages(): Promise<ChatMessage[]> {
    return this.#callInTurn("chatMessages");
  }

  async clear(): Promise<void> {
    for (const reply of this.#replies) reply.cancel();
    await this.#callInTurn("chatClear");
  }

  #callInTurn<Result>(command: string): Promise<Result> {
    const result = this.#earlierCalls.then(() =>
      this.connection.call<Result>(command, { chat: this.handle }),
    );
    this.#enqueue(result);
    return result;
  }

  #enqueue(call: Promise<unknown>): void {
    this.#earlierCalls = Promise.allSettled([this.#earlierCalls, call]).then(() => {});
  }
}
