import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";

interface ChoiceProps<T extends string> {
  label: string;
  choices: Partial<Record<T, string>>;
  value: T;
  onChange: (value: T) => void;
}

function entries<T extends string>(choices: Partial<Record<T, string>>) {
  return Object.entries(choices).filter(([, text]) => text) as [T, string][];
}

/** Radio buttons that look like a row of buttons. A choice without a text is left out. */
export function Segments<T extends string>({ label, choices, value, onChange }: ChoiceProps<T>) {
  const name = useId();
  return (
    <div class="segments" role="radiogroup" aria-label={label}>
      {entries(choices).map(([choice, text]) => (
        <label key={choice}>
          <input type="radio" name={name} checked={choice === value} onChange={() => onChange(choice)} />
          {text}
        </label>
      ))}
    </div>
  );
}

interface FieldProps {
  label: string;
  hint?: string;
  children: (attributes: { id: string; "aria-describedby": string }) => ComponentChildren;
}

export function Field({ label, hint, children }: FieldProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, "aria-describedby": `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Select<T extends string>({ choices, value, onChange, ...field }: ChoiceProps<T> & { hint?: string }) {
  return (
    <Field {...field}>
      {(attributes) => (
        <select {...attributes} value={value} onChange={(event) => onChange(event.currentTarget.value as T)}>
          {entries(choices).map(([choice, text]) => (
            <option key={choice} value={choice}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

interface ValueProps<T> {
  label: string;
  value: T;
  onChange: (value: T) => void;
}

export function Toggle({ label, value, onChange }: ValueProps<boolean>) {
  return (
    <label class="inline-field">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

export function Slider({ label, value, onChange, range = [0, 1] }: ValueProps<number> & { range?: number[] }) {
  return (
    <label class="inline-field">
      {label}
      <input
        type="range"
        min={range[0]}
        max={range[1]}
        step={0.01}
        value={value}
        onInput={(event) => onChange(event.currentTarget.valueAsNumber)}
      />
      <span class="numeric muted" aria-hidden="true">
        {value.toFixed(2)}
      </span>
    </label>
  );
}
