import PQueue from 'p-queue';
import { templateSubject } from '../../core/hold.js';
import type { Template } from '../../core/provider-facts.js';
import type { NumberSettings } from '../../core/settings.js';
import { type Context, endpointFor } from '../../runtime/context.js';
import { numberDetails } from '../../whatsapp/health.js';
import { Allowance } from './allowance.js';
import { type AskProvider, type Call, CallFailed, callerOf, templatePages } from './ask.js';

const MINUTE_MS = 60_000;
const NUMBER_EVERY_MS = 15 * MINUTE_MS;
const TEMPLATES_EVERY_MS = 55 * MINUTE_MS;
const FIRST_RETRY_MS = 5000;
/** How soon a template that is still missing is asked for again. */
const MISSING_REST_MS = 25_000;
const PACE = { concurrency: 16, intervalCap: 20, interval: 1000 };

/** Higher goes first. */
export const PRIORITY = { routine: 0, unknown: 1, added: 2, awaited: 3 };

interface Copy {
  /** Whether another node has had an answer about this number since then. */
  wasCheckedSince(number: NumberSettings, sinceMs: number): boolean;
  /** Resolves once the settings have all that has been saved. */
  catchUp(): Promise<void>;
}

interface Schedule {
  timer?: NodeJS.Timeout;
  failures: number;
}

/** Asks the provider about numbers and templates, at a bounded pace, and saves the answers. */
export class LookUps {
  private readonly queue = new PQueue(PACE);
  private readonly pending = new Map<string, { done: Promise<void>; priority: number; hasBegun: boolean }>();
  private readonly schedules = new Map<string, Schedule>();
  private readonly allowances = new Map<string, Allowance>();
  private stopped = false;

  constructor(
    private readonly context: Context,
    private readonly ask: AskProvider,
    private readonly copy: Copy,
  ) {}

  /** Reads the number and its templates now, and then from time to time. */
  refresh(name: string, priority: number, unlessCheckedSinceMs = Number.POSITIVE_INFINITY): Promise<void> {
    return this.enqueue(name, priority, async () => {
      const number = this.context.settings.numbers.get(name);
      if (!number) return;
      const isFresh = this.copy.wasCheckedSince(number, unlessCheckedSinceMs);
      const worked = isFresh || (await this.readNumber(number).catch(() => false));
      this.schedule(name, worked);
    });
  }

  /** For a look-up that a message, a webhook or a caller wants. Past the WABA's allowance, it is not made. */
  async request(number: NumberSettings, template?: string): Promise<void> {
    const { name, wabaId } = number;
    const allowance = this.allowanceOf(number);
    const nowMs = this.context.clock.nowMs();
    const isWhole = template === undefined || wabaId === undefined;
    const key = isWhole ? name : `${wabaId}/${template}`;
    const restMs = isWhole ? (template === undefined ? 0 : FIRST_RETRY_MS) : MISSING_REST_MS;
    if (!this.pending.has(key) && !allowance.take(key, nowMs, restMs)) return;
    if (isWhole) return this.refresh(name, PRIORITY.awaited);
    return this.enqueue(key, PRIORITY.awaited, () => this.readTemplates(number, wabaId, template).then(() => {}));
  }

  /** Rejects with `CallFailed`. Returns what was listed, if `name` is given. */
  async readTemplates(number: NumberSettings, wabaId: string, name?: string): Promise<(Template & { id?: string })[]> {
    const { provider } = this.context.store;
    const subjects = new Set<string>();
    const named: Template[] = [];
    for await (const page of templatePages(this.callerFor(number), wabaId, name)) {
      await provider.saveTemplates({ wabaId, page });
      for (const template of page) subjects.add(templateSubject(template));
      if (name !== undefined) named.push(...page);
    }
    await provider.endListing({ wabaId, name, subjects });
    return named;
  }

  /** Makes no call while the provider has asked for none. */
  callerFor(number: NumberSettings): Call {
    const { settings, clock } = this.context;
    const call = callerOf(this.ask, endpointFor(settings, number));
    const allowance = this.allowanceOf(number);
    return async (request) => {
      if (clock.nowMs() < allowance.pausedUntilMs)
        throw new CallFailed({ message: 'The provider’s limit on calls is used up', code: null, cause: 'throttled' });
      return call(request).catch((error: CallFailed) => {
        allowance.pausedUntilMs = Math.max(allowance.pausedUntilMs, clock.nowMs() + (error.failure.retryAfterMs ?? 0));
        throw error;
      });
    };
  }

  forget(name: string): void {
    clearTimeout(this.schedules.get(name)?.timer);
    this.schedules.delete(name);
  }

  stop(): void {
    this.stopped = true;
    this.queue.clear();
    for (const name of this.schedules.keys()) this.forget(name);
  }

  /** One at a time for each key. It never rejects. */
  private enqueue(key: string, priority: number, work: () => Promise<void>): Promise<void> {
    if (this.stopped) return Promise.resolve();
    const waiting = this.pending.get(key);
    if (waiting && !waiting.hasBegun && priority > waiting.priority) {
      waiting.priority = priority;
      this.queue.setPriority(key, priority);
    }
    if (waiting) return waiting.done;
    const entry = { done: Promise.resolve(), priority, hasBegun: false };
    const begin = (): Promise<void> => {
      entry.hasBegun = true;
      return work();
    };
    this.pending.set(key, entry);
    entry.done = this.queue
      .add(begin, { id: key, priority })
      .catch(() => {})
      .finally(() => this.pending.delete(key));
    return entry.done;
  }

  private schedule(name: string, worked: boolean): void {
    const failures = worked ? 0 : (this.schedules.get(name)?.failures ?? 0) + 1;
    this.forget(name);
    if (this.stopped || !this.context.settings.numbers.has(name)) return;
    const restMs = worked ? NUMBER_EVERY_MS : Math.min(NUMBER_EVERY_MS, FIRST_RETRY_MS * 3 ** (failures - 1));
    const sinceMs = this.context.clock.nowMs();
    const timer = setTimeout(() => void this.refresh(name, PRIORITY.routine, sinceMs), restMs);
    this.schedules.set(name, { timer, failures });
  }

  /** Returns whether all was answered. */
  private async readNumber(number: NumberSettings): Promise<boolean> {
    const { settings, store, clock } = this.context;
    const { name, phoneNumberId } = number;
    const askedAtMs = clock.nowMs();
    const app = settings.accounts.get(number.account)?.app;
    const lookUp = numberDetails(endpointFor(settings, number), app && `/webhooks/${app}`);
    let problem: string | null = null;
    const note = ({ message }: Error): undefined => {
      problem ??= message;
    };
    const facts = await this.callerFor(number)(lookUp).then((body) => lookUp.read(body).facts, note);
    const wabaId = (number.wabaIdIsLearnt ? facts?.wabaId : number.wabaId) ?? facts?.wabaId ?? number.wabaId;
    const save = (): Promise<void> =>
      store.provider.saveNumber({ phoneNumberId, askedAtMs, facts, problem }).then(() => this.copy.catchUp());
    await save();
    const hadProblem = problem !== null;
    if (wabaId !== undefined) await this.listIfDue({ ...number, wabaId }, wabaId).catch(note);
    if (problem === null) return true;
    if (!hadProblem) await save();
    if (!this.schedules.get(name)?.failures)
      this.context.log.info({ number: name, cause: problem }, 'a look-up failed');
    return false;
  }

  /** Once for all the numbers of a WABA. */
  private async listIfDue(number: NumberSettings, wabaId: string): Promise<void> {
    const allowance = this.allowanceOf(number);
    const nowMs = this.context.clock.nowMs();
    if (nowMs >= allowance.listedAtMs + TEMPLATES_EVERY_MS) {
      allowance.listedAtMs = nowMs;
      allowance.listing = this.readTemplates(number, wabaId).catch((error: unknown) => {
        allowance.listedAtMs = Number.NEGATIVE_INFINITY;
        throw error;
      });
    }
    await allowance.listing;
  }

  private allowanceOf({ wabaId, phoneNumberId }: NumberSettings): Allowance {
    const id = wabaId ?? phoneNumberId;
    if (!this.allowances.has(id)) this.allowances.set(id, new Allowance());
    return this.allowances.get(id) as Allowance;
  }
}
