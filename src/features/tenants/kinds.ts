import { resolveAccount, resolveNumber, resolveTenant } from '../../config/resolve.js';
import { numbersOfAccount, numbersOfTenant, numberWithPhoneNumberId, tenantsWithKeyHash } from '../../core/lookups.js';
import type { NumberSettings, Settings } from '../../core/settings.js';
import type { EntryKind, EntryOf } from '../../core/settings-change.js';
import type { JsonObject } from '../../schema/json.js';

export type Known = Pick<Settings, 'apps' | 'accounts' | 'tenants'>;

/** All that differs between a stored tenant, account and number. */
interface Rules<Entry> {
  /** The fields that are stored encrypted. The order is that of the stored text. */
  secretPaths: string[];
  /** `claim` is that of the stored entry. */
  resolve(name: string, value: JsonObject, known: Known, claim: string | null): Entry;
  /** What is stored in the clear, of a value without its secrets. */
  bodyOf(value: JsonObject, entry: Entry): JsonObject;
  claimOf(entry: Entry): string | undefined;
  /** Who in the file has that claim already. */
  rivalIn(file: Settings, claim: string): string | undefined;
  dependentsIn(settings: Settings, name: string): NumberSettings[];
}

/** In the order in which they refer to each other. */
const KINDS: { [Kind in EntryKind]: Rules<EntryOf<Kind>> } = {
  tenants: {
    secretPaths: ['events.secret', 'events.previousSecret'],
    resolve(name, value, _known, claim) {
      const tenant = resolveTenant(name, { ...value, key: value.key ?? undefined });
      return value.key === undefined ? { ...tenant, keyHash: claim ?? undefined } : tenant;
    },
    bodyOf: (value) => ({ ...value, key: undefined }),
    claimOf: ({ keyHash }) => keyHash,
    rivalIn: ({ adminKeyHash, tenants }, claim) =>
      claim === adminKeyHash ? 'the admin' : pathOf('tenants', tenantsWithKeyHash(tenants, claim)[0]),
    dependentsIn: ({ numbers }, name) => numbersOfTenant(numbers, name),
  },
  accounts: {
    secretPaths: ['token'],
    resolve: resolveAccount,
    // The default app is written down, so that a second app in the file leaves no doubt.
    bodyOf: (value, { app }) => ({ ...value, app }),
    claimOf: () => undefined,
    rivalIn: () => undefined,
    dependentsIn: ({ numbers }, name) => numbersOfAccount(numbers, name),
  },
  numbers: {
    secretPaths: ['token'],
    resolve: resolveNumber,
    bodyOf: (value) => value,
    claimOf: ({ phoneNumberId }) => phoneNumberId,
    rivalIn: ({ numbers }, claim) => pathOf('numbers', numberWithPhoneNumberId(numbers, claim)),
    dependentsIn: () => [],
  },
};

export const ENTRY_KINDS = Object.keys(KINDS) as EntryKind[];

export function rulesOf<Kind extends EntryKind>(kind: Kind): Rules<EntryOf<Kind>> {
  return KINDS[kind];
}

function pathOf(kind: EntryKind, entry: { name: string } | undefined): string | undefined {
  return entry && `${kind}.${entry.name}`;
}
