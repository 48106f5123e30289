import { setImmediate as letOthersRun } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { FairlaneError } from '../../core/refusal.js';
import type { Settings } from '../../core/settings.js';
import type { EntryChanges, EntryKind, EntryOf } from '../../core/settings-change.js';
import type { Context } from '../../runtime/context.js';
import { asList, type JsonObject } from '../../schema/json.js';
import type { Codec } from './codec.js';
import { ENTRY_KINDS, type Known } from './kinds.js';
import type { EntryName, StoredEntry, StoredKey } from './queries/directory.js';

/** About 2 ms of the scheduler's thread. */
const ENTRIES_PER_TURN = 50;

/** By `keyOf`: the entries that this node cannot use, and why. */
export type Problems = Map<string, { entry: StoredEntry; error: FairlaneError }>;

export interface DirectoryChanges {
  version: number;
  changes: EntryChanges;
  keys: StoredKey[];
  problems: Problems;
}

export const keyOf = ({ kind, name }: EntryName): string => `${kind}.${name}`;

/** What the entries written after `version` change in `base`. Those that had `problems` get another try with them. */
export async function readDirectory(
  context: Context,
  codec: Codec,
  base: Settings,
  { version, problems }: Pick<DirectoryChanges, 'version' | 'problems'>,
): Promise<DirectoryChanges> {
  const reading: DirectoryChanges = {
    version,
    changes: { tenants: new Map(), accounts: new Map(), numbers: new Map() },
    keys: [],
    problems: new Map(),
  };
  const entries = new Map([...problems].map(([key, { entry }]) => [key, entry]));
  for (;;) {
    const page = await context.store.directory.since(reading.version);
    if (page.length === 0) break;
    for (const row of page) {
      if (row.kind === 'keys') reading.keys.push(row);
      else entries.set(keyOf(row), row);
    }
    reading.version = page.at(-1)?.version ?? version;
  }
  if (reading.version === version) return { ...reading, problems };

  let count = 0;
  for (const kind of ENTRY_KINDS) {
    const changes: Map<string, EntryOf<EntryKind> | undefined> = reading.changes[kind];
    for (const entry of entries.values()) {
      if (entry.kind !== kind) continue;
      if (++count % ENTRIES_PER_TURN === 0) await letOthersRun();
      const next = decode(entry, codec, base, reading);
      // Numbers that still name an unreadable account go on with it as it was.
      if (codec.isInFile(entry) || (kind === 'accounts' && reading.problems.has(keyOf(entry)))) continue;
      // The very object that is running, so that a reload disturbs only what it changes.
      const running = context.settings[kind].get(entry.name);
      changes.set(entry.name, isDeepStrictEqual(running, next) ? running : next);
    }
  }
  return reading;
}

function decode(
  entry: StoredEntry,
  codec: Codec,
  base: Settings,
  reading: DirectoryChanges,
): EntryOf<EntryKind> | undefined {
  if (entry.body === null) return undefined;
  const body: JsonObject = JSON.parse(entry.body);
  try {
    return codec.decode(entry, body, namedIn(body, base, reading.changes));
  } catch (error) {
    if (!(error instanceof FairlaneError)) throw error;
    reading.problems.set(keyOf(entry), { entry, error });
    return undefined;
  }
}

/** Those of the entries that the body names which exist once the changes are made. */
function namedIn(body: JsonObject, base: Settings, changes: EntryChanges): Known {
  const among = <Entry>(names: unknown[], before: Map<string, Entry>, changed: Map<string, Entry | undefined>) =>
    new Map(
      (names as string[]).flatMap((name) => {
        const entry = (changed.has(name) ? changed : before).get(name);
        return entry ? [[name, entry] as const] : [];
      }),
    );
  return {
    apps: base.apps,
    accounts: among([body.account], base.accounts, changes.accounts),
    tenants: among(asList(body.tenants), base.tenants, changes.tenants),
  };
}
