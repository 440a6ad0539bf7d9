import { Fragment } from "preact";
import { useId } from "preact/hooks";

import { Button } from "./button.tsx";
import type { Bound } from "./fields.tsx";
import { spelled } from "./format.ts";

export interface Piece {
  text: string;
  /** What its colour means, in words. */
  note: string;
  class?: string;
  /** From 0 to 1. */
  strength?: number;
}

/** Lines break before such a token, and not after its space, which would cut it in two. */
const isWord = ({ text }: Piece) => /^ \S{1,20}$/.test(text);

/** A text whose tokens are picked with a pointer or the arrow keys. */
export function Tokens(
  props: Bound<number> & { label: string; class: string; prefix?: string; pieces: Piece[] },
) {
  const { pieces, value, onChange } = props;
  const id = useId();
  const last = pieces.length - 1;
  const moves: Record<string, number> = {
    ArrowLeft: value - 1,
    ArrowUp: value - 1,
    ArrowRight: value + 1,
    ArrowDown: value + 1,
    Home: 0,
    End: last,
  };
  return (
    <div
      class={`tokens prose ${props.class}`}
      role="listbox"
      tabIndex={0}
      aria-label={props.label}
      aria-orientation="horizontal"
      aria-activedescendant={`${id}-${value}`}
      onKeyDown={(event) => {
        const target = moves[event.key];
        if (target === undefined || event.altKey) return;
        event.preventDefault();
        onChange(Math.max(0, Math.min(target, last)));
      }}
    >
      {props.prefix && (
        <span class="given" aria-hidden="true">
          {props.prefix}
        </span>
      )}
      {pieces.map((piece, index) => (
        <Fragment key={index}>
          {isWord(piece) && <wbr />}
          <span
            data-word={isWord(piece) || undefined}
            id={`${id}-${index}`}
            role="option"
            class={piece.class}
            style={{ "--strength": piece.strength }}
            aria-selected={index === value}
            aria-label={`${piece.text.trim() || spelled(piece.text)}, ${piece.note}`}
            title={piece.note}
            onClick={() => onChange(index)}
          >
            {piece.text}
          </span>
        </Fragment>
      ))}
    </div>
  );
}

/** Steps through tokens, which may be too narrow for a finger. */
export function Stepper({ value, onChange, count }: Bound<number> & { count: number }) {
  return (
    <div class="row stepper">
      <Button
        kind="quiet"
        icon="left"
        label="Previous token"
        disabled={value <= 0}
        onClick={() => onChange(value - 1)}
      />
      <Button
        kind="quiet"
        icon="right"
        label="Next token"
        disabled={value >= count - 1}
        onClick={() => onChange(value + 1)}
      />
    </div>
  );
}
