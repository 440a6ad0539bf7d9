import { CopyButton } from "../../ui/copy.tsx";
import { counted, speed } from "../../ui/format.ts";
import type { Reply } from "./state.ts";

const endings: Record<string, string> = { stopped: "stopped", length: "reached the limit" };

export function Outcome({ reply: { text, outcome } }: { reply: Reply }) {
  if (!outcome) return null;
  const facts = [
    counted(outcome.tokens, "token"),
    outcome.tokens > 1 && speed(outcome.tokensPerSecond),
    outcome.tokens > 0 && `first in ${outcome.secondsToFirstToken.toFixed(2)} s`,
    endings[outcome.reason],
    outcome.droppedTurns && `${counted(outcome.droppedTurns, "early turn")} forgotten`,
  ];
  return (
    <footer class="row outcome">
      <span class="hint figure">{facts.filter(Boolean).join(" · ")}</span>
      <CopyButton text={text} label="Copy the text" />
    </footer>
  );
}
