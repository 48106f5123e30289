import type { ComponentChildren, InputHTMLAttributes, VNode } from 'preact';
import { useId } from 'preact/hooks';
import { type Action, useAction } from '../data/action.js';
import { useStatus } from '../data/status.js';

interface Control {
  label: string;
  hint?: string;
  /** Shown in place of the hint. */
  error?: string;
  value: string;
  onValue(value: string): void;
}

interface Ties {
  id: string;
  'aria-describedby': string | undefined;
  'aria-invalid': boolean;
}

function Field({
  label,
  hint,
  error,
  children,
}: Omit<Control, 'value' | 'onValue'> & { children(ties: Ties): VNode }): VNode {
  const id = useId();
  const note = error ?? hint;
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, 'aria-describedby': note && `${id}-note`, 'aria-invalid': error !== undefined })}
      {note && <small id={`${id}-note`}>{note}</small>}
    </div>
  );
}

type InputProps = Control &
  Pick<InputHTMLAttributes, 'required' | 'placeholder' | 'pattern' | 'maxLength' | 'autocomplete' | 'min' | 'step'> & {
    type?: 'password' | 'number' | 'tel' | 'search' | 'time' | 'datetime-local';
  };

export function Input({ label, hint, error, onValue, ...attributes }: InputProps): VNode {
  return (
    <Field label={label} hint={hint} error={error}>
      {(ties) => (
        <input
          {...ties}
          {...(attributes as InputHTMLAttributes)}
          spellcheck={false}
          onInput={(event) => onValue(event.currentTarget.value)}
        />
      )}
    </Field>
  );
}

interface SelectProps extends Control {
  options: readonly string[];
  /** The words for choosing nothing. */
  blank?: string;
  required?: boolean;
  nameOf?(option: string): string;
}

export function Select({
  label,
  hint,
  error,
  onValue,
  options,
  blank,
  nameOf = String,
  ...attributes
}: SelectProps): VNode {
  return (
    <Field label={label} hint={hint} error={error}>
      {(ties) => (
        <select {...ties} {...attributes} onChange={(event) => onValue(event.currentTarget.value)}>
          {blank && <option value="">{blank}</option>}
          {options.map((option) => (
            <option key={option} value={option}>
              {nameOf(option)}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Form({ onSubmit, ...rest }: { class: string; onSubmit(): void; children: ComponentChildren }): VNode {
  return (
    <form
      {...rest}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    />
  );
}

interface ButtonProps {
  /** For an owner that shows the progress or the failure. Otherwise the button has its own, and announces a failure. */
  action?: Action;
  /** Without it, the button submits its form. */
  does?(): Promise<unknown>;
  look?: 'primary' | 'danger';
  children: ComponentChildren;
}

/** By the second click of a double click, another button may be under the pointer: Resume, where Pause was. */
export const isSecondClick = (click: MouseEvent): boolean => click.detail > 1;

/** It is never `disabled`, which would drop the keyboard's focus. A busy action ignores it. */
export function ActionButton({ action, does, look, children }: ButtonProps): VNode {
  const own = useAction({ showsError: false });
  const { busy, run } = action ?? own;
  return (
    <button
      type={does ? 'button' : 'submit'}
      class={look}
      aria-disabled={busy}
      onClick={(click) =>
        isSecondClick(click) ? click.preventDefault() : does && run(does, click.currentTarget.textContent)
      }
    >
      {children}
    </button>
  );
}

/** For controls that change something, which a read-only key is not offered. */
export function UnlessReadOnly({ children }: { children: ComponentChildren }): ComponentChildren {
  return useStatus().caller.role === 'read' ? null : children;
}
