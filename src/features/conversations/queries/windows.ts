import { WINDOW_MS } from '../../../core/classify.js';
import { flatMap, increase } from '../../../core/collections.js';
import { RecentMap } from '../../../core/recent-map.js';
import type { RowWrite } from '../../../store/database.js';
import { GREATEST, inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { People } from './people.js';

const ADD_REPLIES: RowWrite = {
  kind: 'insert',
  table: 'replies',
  columns: { contact: 'text', number: 'text', tenant: 'text', n: 'int' },
  onConflict: '(contact, number, tenant) DO UPDATE SET n = replies.n + excluded.n',
};

export const FORGET_REPLIES: RowWrite = {
  kind: 'delete',
  table: 'replies',
  columns: { contact: 'text', number: 'text' },
};
const OPEN: RowWrite = {
  kind: 'insert',
  table: 'windows',
  columns: { contact: 'text', number: 'text', inbound_at: 'int' },
  onConflict: sql`(contact, number) DO UPDATE SET inbound_at = ${GREATEST}(windows.inbound_at, excluded.inbound_at)`,
};

export interface Conversation {
  number: string;
  contact: string;
}

/** The names that those who wrote or were answered lately had then. */
export class RecentNames extends RecentMap<string, string[]> {
  constructor() {
    super(5000);
  }
}

/** When each contact last wrote to each number, and how many replies each tenant has queued since. */
export class Windows {
  private readonly inboundAtMs = new Map<string, number>();
  private readonly replies = new Map<string, number>();
  private readonly added = new Map<string, [string, string, string, number]>();

  private constructor(
    private readonly tx: Transaction,
    private readonly people: People,
  ) {}

  static async load(tx: Transaction, conversations: Conversation[]): Promise<Windows> {
    const windows = new Windows(tx, tx.memory(People));
    const recent = tx.session.memory(RecentNames);
    // The names are guessed, so that they and the windows mostly take one round trip together.
    const guessed = new Set(flatMap(conversations, (each) => recent.get(each.contact) ?? windows.aliasesIn(each)));
    const contacts = conversations.map(({ contact }) => contact);
    await Promise.all([People.load(tx, contacts), windows.read([...guessed])]);
    const names = flatMap(conversations, (each) => windows.aliasesIn(each));
    await windows.read(names.filter((name) => !guessed.has(name)));
    if (contacts.length === 1) recent.set(contacts[0] as string, names);
    return windows;
  }

  aliasesIn({ number, contact }: Conversation): string[] {
    return this.people.namesOf(this.tx.session.accountOf(number), contact);
  }

  lastInboundMs(conversation: Conversation): number {
    const times = this.aliasesIn(conversation).map((alias) => this.inboundAtMs.get(`${alias} ${conversation.number}`));
    return Math.max(...times.map((atMs) => atMs ?? -Infinity));
  }

  isOpen(conversation: Conversation, atMs: number): boolean {
    return atMs < this.lastInboundMs(conversation) + WINDOW_MS;
  }

  hasReplyBudget(conversation: Conversation, tenant: string): boolean {
    let spent = 0;
    for (const alias of this.aliasesIn(conversation))
      spent += this.replies.get(`${alias} ${conversation.number} ${tenant}`) ?? 0;
    return spent < (this.tx.settings.tenants.get(tenant)?.repliesPerInbound ?? 0);
  }

  countReply({ number, contact }: Conversation, tenant: string): void {
    const key = `${contact} ${number} ${tenant}`;
    increase(this.replies, key);
    this.added.set(key, [contact, number, tenant, (this.added.get(key)?.[3] ?? 0) + 1]);
  }

  async saveReplies(): Promise<void> {
    await this.tx.db.write(ADD_REPLIES, [...this.added.values()]);
  }

  /** Each message renews the reply budget, in whatever order they come, unless its own window has closed. */
  async open(conversation: Conversation, atMs: number): Promise<void> {
    const { contact, number } = conversation;
    if (atMs >= this.lastInboundMs(conversation)) {
      this.inboundAtMs.set(`${contact} ${number}`, atMs);
      await this.tx.db.write(OPEN, [[contact, number, atMs]]);
    } else if (atMs + WINDOW_MS <= this.tx.nowMs) return;
    const pairs = this.aliasesIn(conversation).map((alias) => [alias, number]);
    await this.tx.db.write(FORGET_REPLIES, pairs);
    for (const key of this.replies.keys())
      if (pairs.some((pair) => key.startsWith(`${pair.join(' ')} `))) this.replies.delete(key);
  }

  private async read(names: string[]): Promise<void> {
    if (names.length === 0) return;
    const rows = await this.tx.db.tuples<[string, number, number]>(sql`
      SELECT contact || ' ' || number, inbound_at, 0 FROM windows WHERE contact ${inTexts(names)}
      UNION ALL SELECT contact || ' ' || number || ' ' || tenant, n, 1 FROM replies WHERE contact ${inTexts(names)}`);
    for (const [key, value, isCount] of rows) (isCount ? this.replies : this.inboundAtMs).set(key, value);
  }
}
