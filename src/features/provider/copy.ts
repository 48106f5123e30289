import { templateSubject } from '../../core/hold.js';
import { relearnt, withLearnt } from '../../core/learnt-settings.js';
import { numbersOfAccount, numbersWithId } from '../../core/lookups.js';
import type { KnownNumber, Template } from '../../core/provider-facts.js';
import type { NumberSettings, Settings } from '../../core/settings.js';
import type { EntryChanges } from '../../core/settings-change.js';
import { HOUR_MS, isoTime } from '../../core/time.js';
import type { Context } from '../../runtime/context.js';
import { Repeater } from '../../runtime/repeater.js';
import type { Notice } from '../../store/notices.js';
import type { AskProvider } from './ask.js';
import { LookUps } from './look-ups.js';
import type { ProviderStatus } from './schemas.js';

/** Notices between nodes can be lost. */
const SHARED_POLL_MS = 5000;
const CALLER_WAIT_MS = 2000;

interface Node extends Context {
  readonly client: { shared: boolean };
  relearn(changes: () => EntryChanges): Promise<void>;
}

export interface LowQuality {
  number: string;
  account: string;
  /** As `name:language`. Null for the number itself. */
  template: string | null;
  quality: 'yellow' | 'red';
  sinceMs: number;
}

type Rating = Omit<LowQuality, 'number' | 'account'>;

/** This node's view of the stored copy of what the provider says. It keeps the node's settings in step with it. */
export class ProviderCopy {
  readonly lookUps: LookUps;
  private readonly known = new Map<string, KnownNumber>();
  /** The phone number ids whose facts the settings do not have yet. */
  private readonly unapplied = new Set<string>();
  /** By the number's name. A look-up is made again when this changes. */
  private readonly endpoints = new Map<string, string>();
  private readonly sync: Repeater;
  private readonly pruning = new Repeater(HOUR_MS, () => this.prune());
  private readonly startedMs: number;
  /** By phone number id for a number, and with the WABA's id for a template. */
  private readonly lowNumbers = new Map<string, Rating>();
  private lowTemplates: [string, Rating][] = [];
  private version = 0;
  private isRunning = false;

  constructor(
    private readonly node: Node,
    ask: AskProvider,
  ) {
    const syncEveryMs = (): number => (node.client.shared || this.unapplied.size > 0 ? SHARED_POLL_MS : HOUR_MS);
    this.sync = new Repeater(syncEveryMs, () => this.catchUp());
    this.startedMs = node.clock.elapsedMs();
    this.lookUps = new LookUps(node, ask, {
      knownOf: ({ phoneNumberId }) => this.known.get(phoneNumberId),
      catchUp: () => this.sync.run(),
    });
  }

  /** Reads the store alone, so that sending starts from what was known when the node stopped. */
  async load(): Promise<void> {
    while (await this.readPage());
    this.unapplied.clear();
  }

  start(): void {
    this.isRunning = true;
    for (const number of this.node.settings.numbers.values()) {
      this.noteEndpoint(number);
      this.lookUps.begin(number.name, Boolean(this.known.get(number.phoneNumberId)?.facts));
    }
    void this.sync.run();
    void this.pruning.run();
  }

  async stop(): Promise<void> {
    this.isRunning = false;
    this.lookUps.stop();
    await Promise.all([this.sync.stop(), this.pruning.stop()]);
  }

  withLearnt(current: Settings, changes: EntryChanges): EntryChanges {
    return withLearnt(current, changes, this.known);
  }

  /** Looks up the numbers that are new, or that have a new token. */
  configure({ numbers, accounts }: EntryChanges): void {
    if (!this.isRunning) return;
    for (const [name, number] of numbers) {
      if (number) continue;
      this.endpoints.delete(name);
      this.lookUps.forget(name);
    }
    const ofAccounts = [...accounts].flatMap(([name, account]) =>
      account ? numbersOfAccount(this.node.settings.numbers, name) : [],
    );
    for (const number of [...numbers.values(), ...ofAccounts])
      if (number && this.noteEndpoint(number)) this.lookUps.restart(number.name);
  }

  hear(notice: Notice): void {
    if (!this.isRunning) return;
    if (notice.kind === 'learnt') void this.sync.run();
    if (notice.kind !== 'lookUp') return;
    const number = this.node.settings.numbers.get(notice.number);
    if (!number) return;
    if (notice.template === undefined) this.lookUps.numberChanged(number);
    else if (notice.isOwed) void this.lookUps.templateChanged(number, notice.template);
    else void this.lookUps.wantTemplate(number, notice.template);
  }

  statusOf(name: string): ProviderStatus {
    const { facts, limit, checkedAtMs, problem } =
      this.known.get(this.node.settings.numbers.get(name)?.phoneNumberId ?? '') ?? {};
    return {
      wabaId: facts?.wabaId ?? null,
      throughput: facts?.throughput ?? null,
      rate: facts?.rate ?? null,
      messagingLimit: limit?.recipients ?? null,
      quality: facts?.quality ?? null,
      callbackOverridden: facts?.callbackOverridden ?? false,
      checkedAt: checkedAtMs ? isoTime(checkedAtMs) : null,
      problem: problem ?? null,
    };
  }

  lowQuality(): LowQuality[] {
    return [...this.lowNumbers, ...this.lowTemplates].flatMap(([id, low]) =>
      numbersWithId(this.node.settings.numbers, id).map(({ name, account }) => ({ number: name, account, ...low })),
    );
  }

  /** The number's WABA id. If it is not known, the provider is asked, and gets 2 s to answer. */
  async wabaOf(from: string): Promise<string | undefined> {
    const number = this.node.settings.numbers.get(from);
    if (number && number.wabaId === undefined) await briefly(this.lookUps.wantNumber(number));
    return this.node.settings.numbers.get(from)?.wabaId;
  }

  /**
   * The number's templates, or every language of one. Undefined where nothing is known. With `fresh`, one template is
   * read from the provider, and is undefined if that fails or is slow.
   */
  async templates(
    from: string,
    { name, fresh }: { name?: string; fresh?: boolean } = {},
  ): Promise<Template[] | undefined> {
    const wabaId = await this.wabaOf(from);
    const number = this.node.settings.numbers.get(from);
    if (!number || wabaId === undefined) return undefined;
    if (fresh && name !== undefined) return briefly(this.lookUps.readTemplates(number, wabaId, name));
    const stored = await this.storedTemplates(wabaId, name);
    if (stored) {
      this.lookUps.templatesWereRead(number, wabaId);
      return stored;
    }
    await briefly(this.lookUps.wantNumber(number));
    return this.storedTemplates(wabaId, name);
  }

  /** From the copy alone, so it never waits for the provider. Undefined until that has given the whole list once. */
  async storedTemplates(wabaId: string, name?: string): Promise<Template[] | undefined> {
    const templates: Template[] = [];
    for (;;) {
      const last = templates.at(-1);
      const after = last && { name: last.name, language: last.language };
      const { page, hasMore, isListed } = await this.node.store.provider.templates({ wabaId, name, after });
      if (!isListed) return undefined;
      templates.push(...page);
      if (!hasMore) return templates;
    }
  }

  /** Returns whether it differs from the one before. */
  private noteEndpoint(number: NumberSettings): boolean {
    const wabaId = number.wabaIdIsLearnt ? undefined : number.wabaId;
    const { baseUrl, token, appSecretProof } = this.node.settings.accounts.get(number.account) ?? {};
    const endpoint = [baseUrl, number.token ?? token, appSecretProof, number.phoneNumberId, wabaId].join(' ');
    const differs = this.endpoints.get(number.name) !== endpoint;
    this.endpoints.set(number.name, endpoint);
    return differs;
  }

  /** Not in the first hour, in which a node that was down for long has yet to save its numbers again. */
  private async prune(): Promise<boolean> {
    this.lookUps.forgetUnusedWabas();
    return this.node.clock.elapsedMs() - this.startedMs >= HOUR_MS && this.node.store.provider.prune();
  }

  private async readPage(): Promise<boolean> {
    const { numbers, version, hasMore } = await this.node.store.provider.knownNumbers(this.version);
    for (const known of numbers) {
      if (bearingOnSettings(known) !== bearingOnSettings(this.known.get(known.phoneNumberId)))
        this.unapplied.add(known.phoneNumberId);
      this.known.set(known.phoneNumberId, known);
      const quality = known.facts?.quality ?? 'green';
      if (quality === 'green') this.lowNumbers.delete(known.phoneNumberId);
      else this.lowNumbers.set(known.phoneNumberId, { template: null, quality, sinceMs: known.ratedAtMs });
    }
    this.version = version;
    return hasMore;
  }

  private async catchUp(): Promise<boolean> {
    const hasMore = await this.readPage();
    const changes = (): EntryChanges => {
      const { settings } = this.node;
      const numbers = [...this.unapplied].flatMap((id) => numbersWithId(settings.numbers, id));
      return relearnt(settings, numbers, this.known);
    };
    if (this.unapplied.size > 0) await this.node.relearn(changes);
    this.unapplied.clear();
    const low = await this.node.store.provider.lowQualityTemplates();
    this.lowTemplates = low.map((row) => [
      row.waba,
      { template: templateSubject(row), quality: row.quality, sinceMs: row.rated_at },
    ]);
    return hasMore;
  }
}

function bearingOnSettings({ facts, limit }: Partial<KnownNumber> = {}): string {
  return [facts?.rate, facts?.wabaId, facts?.portfolioId, limit && (limit.recipients ?? 'none')].join();
}

/** Undefined if it fails or is slow. */
function briefly<Result>(work: Promise<Result>): Promise<Result | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, CALLER_WAIT_MS, undefined);
    void work.then(resolve, () => resolve(undefined)).finally(() => clearTimeout(timer));
  });
}
