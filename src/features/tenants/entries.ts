import { Type } from '@sinclair/typebox';
import type { AccountConfig, EventsConfig, NumberConfig, TenantConfig } from '../../config/schema.js';
import { toPage } from '../../core/collections.js';
import type { EntryKind } from '../../core/settings-change.js';
import { checker } from '../../schema/checker.js';
import type { Page } from '../../schema/common.js';
import type { JsonObject } from '../../schema/json.js';
import { Name } from '../../schema/scalars.js';
import type { Service } from '../../service/service.js';
import { sealedIn } from './codec.js';
import type { EntryName, StoredEntry } from './queries/directory.js';
import { type EntryFacts, EntryQuery } from './schemas.js';

/** As in the file, except that a secret which is left out is kept, and one that is null is removed. */
export interface EntryInputs {
  tenants: Omit<TenantConfig, 'key' | 'events'> & {
    key?: string | null;
    events?: Omit<EventsConfig, 'secret' | 'previousSecret'> & {
      secret?: string | null;
      previousSecret?: string | null;
    };
  };
  accounts: Omit<AccountConfig, 'tokenFile'>;
  numbers: Omit<NumberConfig, 'token' | 'tokenFile'> & { token?: string | null };
}

type Patch<Value> = { [Field in keyof Value]?: Value[Field] | null };
export type EntryPatch<Kind extends EntryKind> = Patch<Omit<EntryInputs[Kind], 'events'>> & {
  events?: Kind extends 'tenants' ? Patch<EventsConfig> | null : never;
};

export type EntryView<Kind extends EntryKind> = EntryFacts & Omit<EntryInputs[Kind], 'key' | 'token'>;

/** The tenants, the accounts or the numbers that are kept in the store. Those of the file are not among them. */
export interface Entries<Kind extends EntryKind> {
  /** Adds or replaces one. It is live on this node when the call returns. */
  put(name: string, value: EntryInputs[Kind]): Promise<EntryView<Kind>>;
  /** Changes only the fields given. Null removes one. */
  patch(name: string, change: EntryPatch<Kind>): Promise<EntryView<Kind>>;
  get(name: string): Promise<EntryView<Kind>>;
  /** In order of name. */
  list(query?: EntryQuery): Promise<Page<EntryView<Kind>>>;
  delete(name: string): Promise<{ deleted: string }>;
}

const checkName = checker(Name);
const checkQuery = checker(EntryQuery);
const checkObject = checker(Type.Object({}, { expected: 'the same object as in the configuration file' }));

export function entriesOf<Kind extends EntryKind>({ engine, store }: Service, kind: Kind): Entries<Kind> {
  const { directory } = engine;
  const named = (name: string): EntryName => ({ kind, name: checkName(name, 'name') });
  const viewOf = (entry: StoredEntry): EntryView<Kind> => {
    const problem = directory.problemOf(entry);
    return {
      name: entry.name,
      ...JSON.parse(entry.body as string),
      secrets: secretsOf(entry),
      ...(problem && { problem }),
    };
  };
  return {
    put: async (name, value) => viewOf(await directory.put(named(name), settingsIn(value))),
    patch: async (name, change) => viewOf(await directory.patch(named(name), settingsIn(change))),
    get: async (name) => viewOf(await directory.get(named(name))),
    async list(query = {}) {
      const { cursor, limit = 50 } = checkQuery(query);
      const after = cursor ? checkName(cursor, 'cursor') : '';
      const entries = await store.directory.list({ kind, after, limit: limit + 1 });
      return toPage(entries, limit, viewOf, ({ name }) => name);
    },
    async delete(name) {
      await directory.delete(named(name));
      return { deleted: name };
    },
  };
}

/** So that what was read can be edited and put back. */
function settingsIn(value: unknown): JsonObject {
  const { name: _name, secrets: _secrets, problem: _problem, ...settings }: JsonObject = checkObject(value, 'body');
  return settings;
}

function secretsOf(entry: StoredEntry): string[] {
  const stored = sealedIn(entry).flatMap(([path, sealed]) => (sealed ? [path] : []));
  return entry.kind === 'tenants' && entry.claim !== null ? ['key', ...stored] : stored;
}
