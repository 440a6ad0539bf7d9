import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";

export interface Bound<Value> {
  value: Value;
  onChange: (value: Value) => void;
}

/** The props that tie a control to one field of a signal's object. */
export function bind<State, Key extends keyof State>(
  state: Signal<State>,
  key: Key,
): Bound<State[Key]> {
  return {
    value: state.value[key],
    onChange: (value) => (state.value = { ...state.value, [key]: value }),
  };
}

interface Range {
  label: string;
  min: number;
  max: number;
}

export function Slider(props: Range & Bound<number> & { step?: number; shown?: string }) {
  const { label, min, max, value, shown = String(value) } = props;
  const id = useId();
  return (
    <div class="slider">
      <label for={id}>{label}</label>
      <span aria-hidden="true">{shown}</span>
      <input
        id={id}
        type="range"
        min={min}
        max={max}
        step={props.step}
        value={value}
        aria-valuetext={shown}
        style={{ "--filled": `${(100 * (value - min)) / (max - min || 1)}%` }}
        onInput={(event) => props.onChange(event.currentTarget.valueAsNumber)}
      />
    </div>
  );
}

/** A number that may be left empty. Its form checks the range. */
export function NumberField(
  props: Range & Bound<number | undefined> & { empty?: string; fractional?: boolean },
) {
  return (
    <label class="field">
      <span>{props.label}</span>
      <input
        type="number"
        min={props.min}
        max={props.max}
        step={props.fractional ? "any" : 1}
        placeholder={props.empty ?? "auto"}
        // A controlled value would rewrite "0.0" as it is typed.
        defaultValue={props.value}
        onInput={({ currentTarget: { valueAsNumber } }) =>
          props.onChange(Number.isNaN(valueAsNumber) ? undefined : valueAsNumber)
        }
      />
    </label>
  );
}

export function Segments<Value extends string>(
  props: Bound<Value> & { label: string; options: Partial<Record<Value, string>> },
) {
  const name = useId();
  return (
    <div class="segments" role="radiogroup" aria-label={props.label}>
      {(Object.keys(props.options) as Value[]).map((option) => (
        <label key={option}>
          <input
            type="radio"
            name={name}
            checked={option === props.value}
            onChange={() => props.onChange(option)}
          />
          {props.options[option]}
        </label>
      ))}
    </div>
  );
}

/** A text area that grows with its text. Control-Enter, or Enter if `enterSends`, submits. */
export function TextBox(
  props: Bound<string> & {
    label: string;
    placeholder?: string;
    enterSends?: boolean;
    readOnly?: boolean;
  },
) {
  return (
    <textarea
      aria-label={props.label}
      placeholder={props.placeholder}
      value={props.value}
      readOnly={props.readOnly}
      rows={props.enterSends ? 1 : 4}
      spellcheck={false}
      onInput={(event) => props.onChange(event.currentTarget.value)}
      onKeyDown={(event) => {
        const sends = event.ctrlKey || event.metaKey || (props.enterSends && !event.shiftKey);
        if (event.key !== "Enter" || event.isComposing || !sends) return;
        event.preventDefault();
        event.currentTarget.form?.requestSubmit();
      }}
    />
  );
}

export function Form(props: {
  class?: string;
  onSubmit: () => unknown;
  children: ComponentChildren;
}) {
  return (
    <form
      class={props.class}
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit();
      }}
      // The browser cannot point at a wrong field that is folded away.
      onInvalidCapture={({ target }) =>
        (target as Element).closest("details")?.setAttribute("open", "")
      }
    >
      {props.children}
    </form>
  );
}

export function Fold(props: { title: string; open?: boolean; children: ComponentChildren }) {
  return (
    <details class="fold" open={props.open}>
      <summary>{props.title}</summary>
      {props.children}
    </details>
  );
}
