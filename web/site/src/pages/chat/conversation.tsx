import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Model } from "weft";

import { Button } from "../../ui/button.tsx";
import { bind, Fold, Form, TextBox } from "../../ui/fields.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { Notice } from "../../ui/panels.tsx";
import { Empty } from "../../ui/weave.tsx";
import { Outcome } from "./outcome.tsx";
import { drafts, type Reply, replying, send, turns } from "./state.ts";

const openers = [
  "What is a neural network?",
  "Give me three tips for baking bread.",
  "Write a Python function that reverses a string.",
];

function Turn({ reply }: { reply: Reply }) {
  return (
    <article class="turn">
      <p class="said">
        <span class="unseen">You: </span>
        {reply.prompt}
      </p>
      <div class="reply" aria-busy={!reply.outcome}>
        <span class="unseen">The model: </span>
        {reply.reasoning && (
          <Fold title="Reasoning">
            <Markdown text={reply.reasoning} />
          </Fold>
        )}
        <Markdown text={reply.text} />
        {!reply.outcome && <i class="working" />}
        <Outcome reply={reply} />
      </div>
    </article>
  );
}

/** Keeps the end of a reply in view as it grows, unless the reader has scrolled up. */
function useFollowing(replies: readonly Reply[]): void {
  const following = useRef(true);
  useEffect(() => {
    let before = scrollY;
    const note = () => {
      const atEnd = document.documentElement.scrollHeight - scrollY - innerHeight < 40;
      following.current = atEnd || (following.current && scrollY >= before);
      before = scrollY;
    };
    addEventListener("scroll", note);
    return () => removeEventListener("scroll", note);
  }, []);
  useLayoutEffect(() => void (following.current = true), [replies.length]);
  useLayoutEffect(() => {
    if (following.current && replies.length > 0) scrollTo(0, document.documentElement.scrollHeight);
  }, [replies]);
}

export function Conversation({ model }: { model: Model }) {
  const busy = replying.busy.value;
  const message = drafts.value.message.trim();
  useFollowing(turns.value);
  return (
    <div class="conversation">
      <section class="turns" aria-label="Conversation">
        {turns.value.map((reply, index) => (
          <Turn key={index} reply={reply} />
        ))}
        {turns.value.length === 0 && (
          <Empty title="Say something">
            <div class="row openers">
              {openers.map((opener) => (
                <Button key={opener} onClick={() => send(model, opener)}>
                  {opener}
                </Button>
              ))}
            </div>
          </Empty>
        )}
      </section>
      <Notice problem={replying.problem.value} />
      <div class="dock">
        <Form class="composer" onSubmit={() => message && send(model, message)}>
          <TextBox
            label="Message"
            placeholder="Write a message"
            enterSends
            {...bind(drafts, "message")}
          />
          {busy ? (
            <Button kind="primary" icon="stop" label="Stop" onClick={replying.stop} />
          ) : (
            <Button kind="primary" icon="send" label="Send" disabled={!message} />
          )}
        </Form>
      </div>
    </div>
  );
}
