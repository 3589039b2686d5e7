import type { ReactNode } from 'react';

interface Props<Value> {
  label: string;
  options: readonly Value[];
  value: Value;
  text?: (option: Value) => string;
  /** Goes before an option's text, where there is room for it. */
  lead?: (option: Value) => ReactNode;
  /** Follows an option's text in a menu, which has no room for `lead`. */
  note?: (option: Value) => string;
  onChange: (option: Value) => void;
}

const MOST_BUTTONS = 6;

/** One of a few as a row of buttons, or one of many as a menu. */
export function Choice<Value>(props: Props<Value>): ReactNode {
  const { label, options, value, text = String, lead, onChange } = props;
  if (options.length < 2) return null;
  if (options.length > MOST_BUTTONS) return <Menu {...props} />;
  return (
    <fieldset className="choice" aria-label={label}>
      {options.map((option) => (
        <button
          key={text(option)}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
        >
          {lead?.(option)}
          {text(option)}
        </button>
      ))}
    </fieldset>
  );
}

export function Menu<Value>({
  label,
  options,
  value,
  text = String,
  note,
  onChange,
}: Props<Value>): ReactNode {
  return (
    <select
      aria-label={label}
      value={text(value)}
      onChange={({ target }) => onChange(options[target.selectedIndex] ?? value)}
    >
      {options.map((option) => (
        <option key={text(option)} value={text(option)}>
          {text(option)}
          {note && ` (${note(option)})`}
        </option>
      ))}
    </select>
  );
}
