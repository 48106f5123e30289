import { FairlaneError } from '../../core/refusal.js';
import type { Settings } from '../../core/settings.js';
import type { EntryKind, EntryOf } from '../../core/settings-change.js';
import type { JsonObject } from '../../schema/json.js';
import { type Known, rulesOf } from './kinds.js';
import { claimConflict, type EntryName, type StoredEntry } from './queries/directory.js';
import { Vault } from './vault.js';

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
    const given = rules.secretIn(written);
    const value =
      given === undefined || given === null
        ? rules.withSecret(written, given === undefined && before ? this.secretOf(before) : undefined)
        : written;
    const resolved = this.resolve(entry, value, known, before?.claim ?? null);
    const secret = rules.secretIn(value) as string | undefined;
    return {
      body: JSON.stringify(rules.bodyOf(value, resolved)),
      sealed: secret === undefined ? null : this.vault.seal(secretPathOf(entry), secret),
      claim: rules.claimOf(resolved) ?? null,
    };
  }

  decode(entry: StoredEntry, body: JsonObject, known: Known): EntryOf<EntryKind> {
    return this.resolve(entry, rulesOf(entry.kind).withSecret(body, this.secretOf(entry)), known, entry.claim);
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

  private secretOf(entry: StoredEntry): string | undefined {
    return entry.sealed === null ? undefined : this.vault.open(secretPathOf(entry), entry.sealed);
  }
}

function secretPathOf({ kind, name }: EntryName): string {
  return `${kind}.${name}.${rulesOf(kind).secretPath}`;
}
