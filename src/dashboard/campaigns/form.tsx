import type { VNode } from 'preact';
import { ApiError } from '../data/api.js';
import { Failure, Notice } from '../ui/states.js';
import { inFormWords } from './words.js';

const NO_ANSWER = 'No answer came from fairlane. Try again: nothing will be done twice.';

/** Gives the props that tie a control to one of the fields. */
export function binder<Field extends string>(
  fields: Partial<Record<Field, string>>,
  change: (changed: Record<Field, string>) => void,
): (field: Field) => { value: string; onValue(value: string): void } {
  return (field) => ({
    value: fields[field] ?? '',
    onValue: (value) => change({ [field]: value } as Record<Field, string>),
  });
}

/** A failure in the words of the form's fields. Whatever these forms do is safe to repeat. */
export function FormFailure({ error }: { error: Error | undefined }): VNode | null {
  if (!(error instanceof ApiError)) return <Failure error={error} />;
  const issues = error.issues.map(({ path, message }) => `${path} ${message}`.trim());
  const words = (issues.length > 0 ? issues : [error.message]).map(inFormWords).join(' ');
  return <Notice tone="bad" title={error.status === 0 ? NO_ANSWER : words} />;
}
