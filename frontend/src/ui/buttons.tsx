import { LoaderCircle, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";

interface ButtonProps {
  children: ComponentChildren;
  icon?: LucideIcon;
  tone?: "primary" | "danger";
  /** Without it, the button submits its form. */
  onClick?: () => void;
  busy?: boolean;
  disabled?: boolean;
}

/** A busy button is not disabled, so that it keeps the keyboard's focus. */
export function Button({ children, icon: Icon, tone, onClick, busy, disabled }: ButtonProps) {
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={`button ${tone ?? ""}`}
      onClick={onClick}
      disabled={disabled}
      aria-busy={busy}
    >
      {busy ? <Spinner /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, icon: Icon, onClick }: { label: string; icon: LucideIcon; onClick: () => void }) {
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} onClick={onClick}>
      <Icon />
    </button>
  );
}

export function Spinner() {
  return <LoaderCircle class="spinner" />;
}
