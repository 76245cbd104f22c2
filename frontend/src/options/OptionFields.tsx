import { useService } from "../api/queries";
import type { Kind, OptionInfo, Options } from "../api/types";
import { Field, Select, Toggle } from "../ui/fields";
import { capitalised } from "../ui/text";

interface Props {
  /** What the inputs may be. */
  kinds: Kind[];
  /** The names of those to show; by default all. */
  only?: string[];
  values: Options;
  onChange: (values: Options) => void;
}

/** Pins and masks are left out: they are picked on the shapes. */
export function optionsFor(options: OptionInfo[], kinds: Kind[]): OptionInfo[] {
  return options.filter(
    (option) => !Array.isArray(option.default) && option.kinds.some((kind) => kinds.includes(kind)),
  );
}

/** A field for each option that the service describes. */
export function OptionFields({ kinds, only, values, onChange }: Props) {
  return (
    <div class="field-grid">
      {optionsFor(useService().options, kinds)
        .filter(({ name }) => only?.includes(name) ?? true)
        .map((option) => (
          <OptionField
            key={option.name}
            option={option}
            value={values[option.name] ?? option.default}
            onChange={(value) => onChange({ ...values, [option.name]: value })}
          />
        ))}
    </div>
  );
}

interface FieldProps {
  option: OptionInfo;
  value: unknown;
  onChange: (value: unknown) => void;
}

function OptionField({ option, value, onChange }: FieldProps) {
  const [label, hint] = [capitalised(option.name.replaceAll("_", " ")), option.description];
  if (option.type === "boolean") {
    return (
      <div class="field">
        <Toggle label={label} value={Boolean(value)} onChange={onChange} />
        <small>{hint}</small>
      </div>
    );
  }
  if (option.choices) {
    const choices = Object.fromEntries(option.choices.map((choice) => [choice, choice]));
    return <Select label={label} hint={hint} choices={choices} value={String(value)} onChange={onChange} />;
  }
  return (
    <Field label={label} hint={hint}>
      {(attributes) => (
        <input
          {...attributes}
          type="number"
          required
          step={option.type === "integer" ? 1 : "any"}
          min={option.minimum ?? undefined}
          max={option.maximum ?? undefined}
          defaultValue={String(value)} // setting the value while it is typed would turn "1.0" into "1"
          onInput={({ currentTarget: { value, valueAsNumber } }) => value && onChange(valueAsNumber)}
        />
      )}
    </Field>
  );
}
