import { isShortKey, MIN_KEY_LENGTH } from '../../config/keys.js';
import { FairlaneError, invalid } from '../../core/refusal.js';
import type { Settings } from '../../core/settings.js';
import type { EntryKind, EntryOf } from '../../core/settings-change.js';
import { asObject, isObject, type JsonObject } from '../../schema/json.js';
import { type Known, rulesOf } from './kinds.js';
import { claimConflict, type EntryName, type StoredEntry } from './queries/directory.js';
import { Vault } from './vault.js';

const SECRET_FIELD = /^(key|token|secret|previousSecret)$/;

export type Contents = Pick<StoredEntry, 'body' | 'sealed' | 'claim'>;

/** Turns what a caller writes into a stored entry, and that into settings, beside one configuration file. */
export class Codec {
  private readonly vault: Vault;

  constructor(readonly file: Settings) {
    this.vault = new Vault(file.secretsKey);
  }

  isInFile({ kind, name }: EntryName): boolean {
    return this.file[kind].has(name);
  }

  refuseIfInFile(entry: EntryName): void {
    if (!this.isInFile(entry)) return;
    const fix = 'Manage it there, or use another name.';
    throw new FairlaneError('conflict', `${entry.kind}.${entry.name} is defined in the configuration file. ${fix}`);
  }

  /** A secret that is left out is kept from `before`, and one that is null is removed. */
  encode(entry: EntryName, written: JsonObject, before: StoredEntry | undefined, known: Known): Contents {
    const rules = rulesOf(entry.kind);
    const kept = before ? this.secretsOf(before) : [];
    const secrets = rules.secretPaths.map((path, index) => {
      const given = valueAt(written, path);
      return given === undefined ? kept[index] : (given ?? undefined);
    });
    const value = withSecrets(entry, written, secrets);
    const resolved = this.resolve(entry, value, known, before?.claim ?? null);
    const claim = rules.claimOf(resolved) ?? null;
    if (claim !== before?.claim) refuseShortKey(entry, written);
    const sealed = rules.secretPaths.map((path) => {
      const secret = valueAt(value, path) as string | undefined;
      return secret === undefined ? '' : this.vault.seal(`${entry.kind}.${entry.name}.${path}`, secret);
    });
    return {
      body: JSON.stringify(rules.bodyOf(withSecrets(entry, value, []), resolved)),
      sealed: sealed.some(Boolean) ? sealed.join(',') : null,
      claim,
    };
  }

  decode(entry: StoredEntry, body: JsonObject, known: Known): EntryOf<EntryKind> {
    return this.resolve(entry, withSecrets(entry, body, this.secretsOf(entry)), known, entry.claim);
  }

  private resolve(entry: EntryName, value: JsonObject, known: Known, storedClaim: string | null): EntryOf<EntryKind> {
    this.refuseIfInFile(entry);
    const rules = rulesOf(entry.kind);
    const resolved = rules.resolve(entry.name, value, known, storedClaim);
    const claim = rules.claimOf(resolved);
    const rival = claim && rules.rivalIn(this.file, claim);
    if (rival) throw claimConflict(entry, rival);
    return resolved;
  }

  private secretsOf(entry: StoredEntry): (string | undefined)[] {
    return sealedIn(entry).map(([path, sealed]) =>
      sealed ? this.vault.open(`${entry.kind}.${entry.name}.${path}`, sealed) : undefined,
    );
  }
}

/** Each of the entry's secret fields, with its encrypted value if it is set. */
export function sealedIn({ kind, sealed }: StoredEntry): [path: string, sealed: string | undefined][] {
  const parts = sealed?.split(',') ?? [];
  return rulesOf(kind).secretPaths.map((path, index) => [path, parts[index]]);
}

/** A JSON merge patch, two levels deep as the settings are. A secret's null is left for `encode` to act on. */
export function patched(body: JsonObject, change: JsonObject, isNested = false): JsonObject {
  const changed = Object.entries(change)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [key, isObject(value) && !isNested ? patched(asObject(body[key]), value, true) : value]);
  const fields = Object.entries({ ...body, ...Object.fromEntries(changed) });
  return Object.fromEntries(fields.filter(([key, value]) => value !== null || SECRET_FIELD.test(key)));
}

function refuseShortKey({ kind, name }: EntryName, { key }: JsonObject): void {
  if (!isShortKey(key)) return;
  const fix = `Write ${MIN_KEY_LENGTH} characters or more, or have one made by POST /v1/tenants/${name}/keys.`;
  throw invalid([{ path: `${kind}.${name}.key`, message: `is short enough to guess. ${fix}` }], 'invalid_config');
}

function withSecrets({ kind }: EntryName, value: JsonObject, secrets: unknown[]): JsonObject {
  return rulesOf(kind).secretPaths.reduce((each, path, index) => withValueAt(each, path, secrets[index]), value);
}

function valueAt(value: JsonObject, path: string): unknown {
  return path.split('.').reduce<unknown>((part, key) => asObject(part)[key], value);
}

/** A field whose parent is absent is left out. */
function withValueAt(value: JsonObject, path: string, field: unknown): JsonObject {
  const [key = '', inner] = path.split('.');
  if (inner === undefined) return { ...value, [key]: field };
  const parent = value[key];
  return isObject(parent) ? { ...value, [key]: { ...parent, [inner]: field } } : value;
}
