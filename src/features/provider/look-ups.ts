import { templateSubject } from '../../core/hold.js';
import { numbersWithId } from '../../core/lookups.js';
import type { KnownNumber } from '../../core/provider-facts.js';
import type { NumberSettings } from '../../core/settings.js';
import { DAY_MS, MINUTE_MS } from '../../core/time.js';
import { type Context, endpointFor } from '../../runtime/context.js';
import type { ListedTemplate } from '../../whatsapp/templates.js';
import { type AskProvider, askOfNumber, CallFailed, type CallProvider, callerOf, templatePages } from './ask.js';
import { PacedQueue } from './paced-queue.js';
import type { NumberLookUp } from './queries/numbers.js';
import { WabaCalls } from './waba-calls.js';

const NUMBER_EVERY_MS = 15 * MINUTE_MS;
/** With thousands of numbers each is read less often, or an idle node would always be busy with it. */
const ROUTINE_GAP_MS = 500;
/** Every fourth look-up of a number. */
const TEMPLATES_EVERY_MS = 55 * MINUTE_MS;
/** How old the list of templates may be while somebody is reading it. */
const READ_TEMPLATES_EVERY_MS = MINUTE_MS;
/** Often enough that the number is not taken for one that was removed. */
const SAVE_FAILURE_EVERY_MS = DAY_MS;
const FIRST_RETRY_MS = 5000;
const MISSING_TEMPLATE_EVERY_MS = 25_000;

const PRIORITY = { routine: 0, unknown: 1, changed: 2, awaited: 3 };

type Answer = Pick<NumberLookUp, 'facts' | 'problem'>;

interface Copy {
  knownOf(number: NumberSettings): KnownNumber | undefined;
  /** Resolves once the settings have all that has been saved. */
  catchUp(): Promise<void>;
}

/** Decides when to ask the provider about a number or its templates, asks, and saves the answers. */
export class LookUps {
  private readonly queue = new PacedQueue();
  private readonly schedules = new Map<string, { timer: NodeJS.Timeout; failures: number }>();
  /** By WABA id, or by phone number id until that is known. */
  private readonly calls = new Map<string, WabaCalls>();

  constructor(
    private readonly context: Context,
    private readonly ask: AskProvider,
    private readonly copy: Copy,
  ) {}

  /** Reads the number when its turn comes, and then from time to time. */
  begin(name: string, isKnown: boolean): void {
    const sinceMs = this.context.clock.nowMs();
    void this.queue.join(name, isKnown ? PRIORITY.routine : PRIORITY.unknown, () => this.refresh(name, sinceMs));
  }

  /** For a number that is new, or that has a new token. */
  restart(name: string): void {
    void this.queue.after(name, PRIORITY.changed, () => this.refresh(name));
  }

  // The next five are caused by webhooks, messages and callers, and keep to the WABA's allowance.

  numberChanged(number: NumberSettings): void {
    if (this.allows(number, number.name, 0)) this.restart(number.name);
  }

  async wantNumber(number: NumberSettings): Promise<void> {
    const { name } = number;
    if (this.queue.has(name) || this.allows(number, `${name} wanted`, FIRST_RETRY_MS))
      await this.queue.join(name, PRIORITY.awaited, () => this.refresh(name));
  }

  async wantTemplate(number: NumberSettings, template: string): Promise<void> {
    const { wabaId } = number;
    if (wabaId === undefined) return this.wantNumber(number);
    const key = `${wabaId}/${template}`;
    if (this.allows(number, key, MISSING_TEMPLATE_EVERY_MS))
      await this.queue.join(key, PRIORITY.awaited, () => this.readTemplates(number, wabaId, template));
  }

  /** Nothing else says what has changed, so if this look-up is not made, the whole list is soon read instead. */
  async templateChanged(number: NumberSettings, template: string): Promise<void> {
    const { wabaId, name } = number;
    if (wabaId === undefined) return;
    let wasRead = false;
    if (this.allows(number, `${wabaId}/${template} changed`, MISSING_TEMPLATE_EVERY_MS))
      await this.queue.after(`${wabaId}/${template}`, PRIORITY.changed, async () => {
        await this.readTemplates(number, wabaId, template);
        wasRead = true;
      });
    const calls = this.callsOf(number);
    if (wasRead || calls.owedListing || this.queue.stopped) return;
    calls.owedListing = setTimeout(() => {
      calls.owedListing = undefined;
      calls.spend(this.context.clock.nowMs());
      const current = this.context.settings.numbers.get(name);
      if (!current) return;
      // A look-up of the number repeats a listing that failed, with pauses that grow.
      const list = () => this.listIfOlder(current, wabaId, 0).catch(() => this.restart(name));
      void this.queue.after(`${wabaId}/ owed`, PRIORITY.changed, list);
    }, READ_TEMPLATES_EVERY_MS);
  }

  /** Without webhooks, nothing else would soon show a template that was made in WhatsApp Manager. */
  templatesWereRead(number: NumberSettings, wabaId: string): void {
    const key = `${wabaId}/`;
    const isOld = this.context.clock.nowMs() >= this.callsOf(number).listedAtMs + READ_TEMPLATES_EVERY_MS;
    if (isOld && this.allows(number, key, READ_TEMPLATES_EVERY_MS))
      void this.queue.join(key, PRIORITY.changed, () => this.listIfOlder(number, wabaId, READ_TEMPLATES_EVERY_MS));
  }

  /** Asks at once, and rejects with `CallFailed`. Returns what was listed only if `name` is given. */
  async readTemplates(number: NumberSettings, wabaId: string, name?: string): Promise<ListedTemplate[]> {
    const { store, clock } = this.context;
    const subjects = new Set<string>();
    const named: ListedTemplate[] = [];
    for await (const page of templatePages(this.callerFor(number), wabaId, name)) {
      if (subjects.size > 0) this.callsOf(number).spend(clock.nowMs());
      await store.provider.saveTemplates({ wabaId, page });
      for (const template of page) subjects.add(templateSubject(template));
      if (name !== undefined) named.push(...page);
    }
    await store.provider.endListing({ wabaId, name, subjects });
    return named;
  }

  /** Makes no call while the provider has asked for none. */
  callerFor(number: NumberSettings): CallProvider {
    const { settings, clock } = this.context;
    const call = callerOf(this.ask, endpointFor(settings, number));
    const calls = this.callsOf(number);
    return async (request) => {
      if (clock.nowMs() < calls.pausedUntilMs)
        throw new CallFailed({ message: 'The provider’s limit on calls is used up', code: null, cause: 'throttled' });
      return call(request).catch((error: CallFailed) => {
        const { retryAfterMs } = error.failure;
        if (retryAfterMs) calls.pausedUntilMs = clock.nowMs() + retryAfterMs;
        throw error;
      });
    };
  }

  forget(name: string): void {
    clearTimeout(this.schedules.get(name)?.timer);
    this.schedules.delete(name);
  }

  forgetUnusedWabas(): void {
    for (const [id, { owedListing }] of this.calls)
      if (!owedListing && numbersWithId(this.context.settings.numbers, id).length === 0) this.calls.delete(id);
  }

  stop(): void {
    this.queue.stop();
    for (const name of this.schedules.keys()) this.forget(name);
    for (const { owedListing } of this.calls.values()) clearTimeout(owedListing);
  }

  private async refresh(name: string, unlessCheckedSinceMs = Infinity): Promise<void> {
    const { settings, clock, log } = this.context;
    const number = settings.numbers.get(name);
    if (!number) return;
    // Another node may have asked meanwhile.
    const known = this.copy.knownOf(number);
    const isFresh = known?.problem === null && known.triedAtMs > unlessCheckedSinceMs;
    const problem = isFresh ? null : await this.readNumber(number).catch(({ message }: Error) => message);
    const failures = problem === null ? 0 : (this.schedules.get(name)?.failures ?? 0) + 1;
    this.forget(name);
    if (this.queue.stopped) return;
    if (failures === 1) log.info({ number: name, cause: problem }, 'a look-up failed, and will be tried again');
    const everyMs = Math.max(NUMBER_EVERY_MS, settings.numbers.size * ROUTINE_GAP_MS);
    const restMs = Math.min(everyMs, failures > 0 ? FIRST_RETRY_MS * 3 ** (failures - 1) : everyMs);
    const sinceMs = clock.nowMs();
    const again = (): void => void this.queue.join(name, PRIORITY.routine, () => this.refresh(name, sinceMs));
    this.schedules.set(name, { timer: setTimeout(again, restMs), failures });
  }

  /** Returns what went wrong, if anything. The facts are saved first, so that a slow listing does not hold them up. */
  private async readNumber(number: NumberSettings): Promise<string | null> {
    const { settings, store, clock } = this.context;
    const app = settings.accounts.get(number.account)?.app;
    const asked = { phoneNumberId: number.phoneNumberId, askedAtMs: clock.nowMs() };
    const save = (answer: Answer): Promise<void> =>
      store.provider.saveNumber({ ...asked, ...answer }).then(() => this.copy.catchUp());

    const answer: Answer = await askOfNumber(
      this.callerFor(number),
      endpointFor(settings, number),
      app && `/webhooks/${app}`,
    ).then(
      ({ facts }) => ({ facts, problem: null }),
      ({ message }: Error) => ({ problem: message }),
    );
    const known = this.copy.knownOf(number);
    const failsAsBefore = !answer.facts && known?.problem === answer.problem;
    if (!failsAsBefore || asked.askedAtMs > known.triedAtMs + SAVE_FAILURE_EVERY_MS) await save(answer);
    const learnt = this.context.settings.numbers.get(number.name);
    if (learnt?.wabaId === undefined) return answer.problem;
    return this.listIfOlder(learnt, learnt.wabaId, TEMPLATES_EVERY_MS).then(
      () => answer.problem,
      ({ message }: Error) => answer.problem ?? save({ problem: message }).then(() => message),
    );
  }

  /** Once for all the numbers of a WABA. */
  private async listIfOlder(number: NumberSettings, wabaId: string, ageMs: number): Promise<void> {
    const calls = this.callsOf(number);
    const nowMs = this.context.clock.nowMs();
    if (nowMs >= calls.listedAtMs + ageMs) {
      calls.listedAtMs = nowMs;
      calls.listing = this.readTemplates(number, wabaId).catch((error: unknown) => {
        calls.listedAtMs = -Infinity;
        throw error;
      });
    }
    await calls.listing;
  }

  private allows(number: NumberSettings, subject: string, restMs: number): boolean {
    return this.callsOf(number).take(subject, this.context.clock.nowMs(), restMs);
  }

  private callsOf({ wabaId, phoneNumberId }: NumberSettings): WabaCalls {
    const id = wabaId ?? phoneNumberId;
    if (!this.calls.has(id)) this.calls.set(id, new WabaCalls());
    return this.calls.get(id) as WabaCalls;
  }
}
