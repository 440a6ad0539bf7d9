import type { ComponentChildren } from "preact";

import { Icon, type IconName } from "./icon.tsx";

interface Props {
  kind?: "primary" | "plain" | "quiet";
  icon?: IconName;
  /** The name of a button that may show its icon alone. */
  label?: string;
  disabled?: boolean;
  /** Without one, the button submits its form. */
  onClick?: () => unknown;
  children?: ComponentChildren;
}

export function Button({ kind = "plain", icon, label, disabled, onClick, children }: Props) {
  // Unlike `disabled`, aria-disabled lets the button keep the keyboard's focus.
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={`button ${kind}${children ? "" : " square"}`}
      aria-label={label}
      title={label}
      aria-disabled={disabled}
      onClick={(event) => {
        if (disabled || onClick) event.preventDefault();
        if (!disabled) onClick?.();
      }}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
