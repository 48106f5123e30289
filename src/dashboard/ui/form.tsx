import type { ComponentChildren, InputHTMLAttributes, VNode } from 'preact';
import { useId } from 'preact/hooks';
import type { Action } from '../data/action.js';

interface Control {
  label: string;
  hint?: string;
  value: string;
  onValue(value: string): void;
}

interface Ties {
  id: string;
  'aria-describedby': string | undefined;
}

function Field({ label, hint, children }: Pick<Control, 'label' | 'hint'> & { children(ties: Ties): VNode }): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, 'aria-describedby': hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

type InputProps = Control &
  Pick<InputHTMLAttributes, 'required' | 'placeholder' | 'pattern' | 'maxLength' | 'autocomplete'> & {
    type?: 'password' | 'time' | 'datetime-local';
  };

export function Input({ label, hint, onValue, ...attributes }: InputProps): VNode {
  return (
    <Field label={label} hint={hint}>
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

export function Select({ label, hint, onValue, options, blank, nameOf = String, ...attributes }: SelectProps): VNode {
  return (
    <Field label={label} hint={hint}>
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
  action: Action;
  /** Without it, the button submits its form. */
  does?(): Promise<unknown>;
  look?: 'primary' | 'danger';
  children: ComponentChildren;
}

/** It is never `disabled`, which would drop the keyboard's focus. A busy action ignores it. */
export function ActionButton({ action, does, look, children }: ButtonProps): VNode {
  return (
    <button
      type={does ? 'button' : 'submit'}
      class={look}
      aria-disabled={action.busy}
      onClick={does && (() => action.run(does))}
    >
      {children}
    </button>
  );
}
