import { closest } from 'fastest-levenshtein';
import { FairlaneError, type Issue, invalid } from '../core/refusal.js';
import { parseDuration } from '../schema/duration.js';
import { HttpUrl } from './schema.js';

/** Suggesting a name reads every name, so only the issues that are likely to be shown get a suggestion. */
const MAX_SUGGESTIONS = 10;

/** The checks that a schema cannot make. It gathers what they find, so that one refusal reports it all. */
export class Audit {
  readonly #issues: Issue[] = [];
  readonly #firstUse = new Map<string, string>();

  static run<Result>(resolve: (audit: Audit) => Result): Result {
    const audit = new Audit();
    const result = resolve(audit);
    if (audit.#issues.length > 0) throw invalid(audit.#issues, 'invalid_config');
    return result;
  }

  report(path: string, message: string): void {
    this.#issues.push({ path, message });
  }

  reference(path: string, name: string, kind: string, known: ReadonlyMap<string, unknown>): void {
    if (known.has(name)) return;
    const suggests = known.size > 0 && this.#issues.length < MAX_SUGGESTIONS;
    const fix = suggests
      ? `Add it, or use one that is, such as "${closest(name, [...known.keys()])}".`
      : 'Add it first.';
    this.report(path, `is "${name}", which is not among the ${kind}. ${fix}`);
  }

  /** No two places may hold the same value within one `group`. The value is never shown: it may be a key. */
  unique(path: string, group: string, value: string, fix: string): void {
    const first = this.#firstUse.get(`${group} ${value}`);
    if (first === undefined) this.#firstUse.set(`${group} ${value}`, path);
    else this.report(path, `is the same as ${first}. ${fix}`);
  }

  durationMs(path: string, text: string, { least = '1ms', most = '36500d' } = {}): number {
    try {
      const ms = parseDuration(text, path);
      if (ms >= parseDuration(least) && ms <= parseDuration(most)) return ms;
    } catch (error) {
      if (!(error instanceof FairlaneError)) throw error;
    }
    this.report(path, `is ${text}. Write a duration from ${least} to ${most}.`);
    return Number.NaN;
  }

  url(path: string, text: string): string {
    if (!URL.canParse(text)) this.report(path, `is not valid. Write ${HttpUrl.expected}.`);
    return text;
  }
}
