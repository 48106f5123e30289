import type { Issue } from '../core/refusal.js';
import { isObject, parseJson } from '../schema/json.js';

// The vocabulary of shapes.ts. Unlike a schema, a rule lets through whatever it does not name, picks its
// branch by `type`, and counts characters as code points.

export type Rule = (value: unknown, path: string, issues: Issue[]) => void;

export function isAbsent(value: unknown): value is undefined | null | '' {
  return value === undefined || value === null || value === '';
}

function mismatch(value: unknown, path: string, expected: string): Issue {
  const fault = value === undefined ? 'is missing' : isAbsent(value) ? 'is empty' : 'has the wrong type';
  return { path, message: `${fault}. Write ${expected}.` };
}

export function optional(rule: Rule): Rule {
  return (value, path, issues) => {
    if (!isAbsent(value)) rule(value, path, issues);
  };
}

/** Meta also takes a nested object as JSON text. */
export function orJsonText(rule: Rule): Rule {
  return (value, path, issues) => rule(typeof value === 'string' ? (parseJson(value) ?? value) : value, path, issues);
}

export function all(...rules: Rule[]): Rule {
  return (value, path, issues) => {
    for (const rule of rules) rule(value, path, issues);
  };
}

/** A number passes too: the provider reads it as text. */
export function text(maxCharacters = Infinity): Rule {
  return (value, path, issues) => {
    if (Number.isFinite(value)) return;
    if (typeof value !== 'string' || value === '') issues.push(mismatch(value, path, 'text'));
    else if (value.length > maxCharacters && (value.length > 2 * maxCharacters || [...value].length > maxCharacters)) {
      issues.push({ path, message: `is longer than the ${maxCharacters} characters that WhatsApp takes. Shorten it.` });
    }
  };
}

export function fields(rules: Record<string, Rule>): Rule {
  const entries = Object.entries(rules);
  const expected = entries.length === 0 ? 'an object' : `an object such as { ${Object.keys(rules).join(', ')} }`;
  return (value, path, issues) => {
    if (!isObject(value)) issues.push(mismatch(value, path, expected));
    else for (const [key, rule] of entries) rule(value[key], `${path}.${key}`, issues);
  };
}

export function list(rule: Rule, { least = 0, most = 1000 } = {}): Rule {
  return (value, path, issues) => {
    if (!Array.isArray(value)) issues.push(mismatch(value, path, 'a list'));
    else if (value.length < least || value.length > most) {
      issues.push({ path, message: `has ${value.length} items. Write from ${least} to ${most}.` });
    } else for (let index = 0; index < value.length; index++) rule(value[index], `${path}[${index}]`, issues);
  };
}

/** Applies the rule for the object's `type`, in either case. A type that is not listed passes. */
export function byType(rules: Record<string, Rule>): Rule {
  const ruleOfType = new Map(Object.entries(rules));
  return (value, path, issues) => {
    if (!isObject(value)) issues.push(mismatch(value, path, 'an object with a type'));
    else if (typeof value.type === 'string') ruleOfType.get(value.type.toLowerCase())?.(value, path, issues);
  };
}
