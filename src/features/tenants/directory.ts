import PQueue from 'p-queue';
import { FairlaneError, invalid } from '../../core/refusal.js';
import type { Settings } from '../../core/settings.js';
import { applyChange, type EntryChanges } from '../../core/settings-change.js';
import type { Context } from '../../runtime/context.js';
import type { JsonObject } from '../../schema/json.js';
import { ApiKeys } from './api-keys.js';
import { Codec, type Contents, patched } from './codec.js';
import { rulesOf } from './kinds.js';
import type { DirectoryWrite, EntryName, StoredEntry, StoredKey } from './queries/directory.js';
import { type DirectoryChanges, keyOf, type Problems, readDirectory } from './reading.js';
import { SecretsKeyError } from './vault.js';

const DELETED: Contents = { body: null, sealed: null, claim: null };

type Row = Omit<StoredEntry, 'version'> | Omit<StoredKey, 'version'>;

interface Node extends Context {
  reconfigure(next: () => Settings): Promise<void>;
  amend(changes: EntryChanges): Promise<void>;
}

/** Keeps a node's settings equal to its file plus the tenants, accounts and numbers in the store. */
export class Directory {
  /** Whether the store may hold a write of this node's own that its settings lack. */
  mayBeBehind = false;
  readonly keys: ApiKeys;
  private readonly turns = new PQueue({ concurrency: 1 });
  /** A deletion takes many turns. Keys may be written between them, but no entry may. */
  private readonly entryWrites = new PQueue({ concurrency: 1 });
  private codec: Codec;
  private version = 0;
  private problems: Problems = new Map();

  constructor(private readonly node: Node) {
    this.codec = new Codec(node.settings);
    this.keys = new ApiKeys(node);
  }

  /** An entry that the file has made unusable is reported and set aside. A wrong `secretsKey` stops the start. */
  start(): Promise<void> {
    return this.load(this.codec.file, (problems) => {
      for (const { error } of problems.values()) if (error instanceof SecretsKeyError) throw error;
    });
  }

  /** Refuses a file that would break a stored entry. */
  reload(file: Settings): Promise<void> {
    return this.load(file, (problems) => {
      const issues = [...problems]
        .filter(([key]) => !this.problems.has(key))
        .map(([path, { error }]) => ({
          path,
          message: `was added through the API, and would break: ${error.message}`,
        }));
      if (issues.length > 0) throw invalid(issues, 'invalid_config');
    });
  }

  /** Takes in what other nodes have written. */
  catchUp(): Promise<void> {
    return this.turns.add(() => this.readChanges());
  }

  /** The settings of the configuration file alone. */
  get file(): Settings {
    return this.codec.file;
  }

  problemOf(entry: EntryName): string | undefined {
    return this.problems.get(keyOf(entry))?.error.message;
  }

  async get(entry: EntryName): Promise<StoredEntry> {
    const stored = await this.node.store.directory.get(entry);
    if (stored) return stored;
    this.codec.refuseIfInFile(entry);
    throw new FairlaneError('not_found', `There is no ${keyOf(entry)}.`);
  }

  put(entry: EntryName, value: JsonObject): Promise<StoredEntry> {
    return this.writeEntry(entry, async () =>
      this.codec.encode(entry, value, await this.node.store.directory.get(entry), this.node.settings),
    );
  }

  patch(entry: EntryName, change: JsonObject): Promise<StoredEntry> {
    return this.writeEntry(entry, async () => {
      const before = await this.get(entry);
      return this.codec.encode(entry, patched(JSON.parse(before.body as string), change), before, this.node.settings);
    });
  }

  async delete(entry: EntryName): Promise<void> {
    // Remembered, since the first slices retire what shows it.
    let hasLeft = false;
    await this.writeEntry(entry, async () => {
      hasLeft ||= await this.hasLeftTheFile(entry);
      if (!hasLeft) await this.get(entry);
      const [number] = this.codec.isInFile(entry)
        ? []
        : rulesOf(entry.kind).dependentsIn(this.node.settings, entry.name);
      if (!number) return DELETED;
      throw new FairlaneError(
        'conflict',
        `numbers.${number.name} refers to ${keyOf(entry)}. Change or delete that first.`,
      );
    });
  }

  /** `check` returns the key's contents, or nothing to revoke it. */
  async writeKey(id: string, check: () => Contents | undefined): Promise<void> {
    await this.write(async () => [{ kind: 'keys', name: id, ...(check() ?? DELETED) }]);
  }

  /** Such a tenant's keys and messages await its return, until it is deleted. */
  private async hasLeftTheFile({ kind, name }: EntryName): Promise<boolean> {
    if (kind !== 'tenants' || this.node.settings.tenants.has(name)) return false;
    return this.keys.ofTenant(name).length > 0 || this.node.store.directory.hasRecords(name);
  }

  private async writeEntry(name: EntryName, check: () => Promise<Contents>): Promise<StoredEntry> {
    const rowsToWrite = async (): Promise<Row[]> => {
      const contents = await check();
      // A new tenant may take the name of one that was removed from the file.
      const isNew = !this.node.settings.tenants.has(name.name) && !this.problems.has(keyOf(name));
      const endsKeys = name.kind === 'tenants' && !this.codec.isInFile(name) && (contents.body === null || isNew);
      const revoked = endsKeys ? this.keys.ofTenant(name.name) : [];
      return [{ ...name, ...contents }, ...revoked.map(({ id }): Row => ({ kind: 'keys', name: id, ...DELETED }))];
    };
    const [entry] = await this.entryWrites.add(() => this.write(rowsToWrite));
    return entry as StoredEntry;
  }

  /** The check is made again at each slice of a deletion, and if another node's write comes first. */
  private async write(check: () => Promise<Row[]>): Promise<DirectoryWrite['rows']> {
    let firstVersion: number | undefined;
    const attempt = async (): Promise<DirectoryWrite['rows'] | undefined> => {
      await this.readChanges();
      const rows = (await check()).map((row, index) => ({ ...row, version: this.version + 1 + index }));
      const isHidden = rows.some((row) => row.kind !== 'keys' && this.codec.isInFile(row));
      firstVersion ??= this.version + 1;
      this.mayBeBehind = true;
      if (!(await this.node.store.directory.write({ rows, isHidden, firstVersion }))) return undefined;
      await this.readChanges();
      return rows;
    };
    for (;;) {
      const rows = await this.turns.add(attempt);
      if (rows) return rows;
    }
  }

  private load(file: Settings, judge: (problems: Problems) => void): Promise<void> {
    return this.turns.add(async () => {
      const codec = new Codec(file);
      const reading = await readDirectory(this.node, codec, file, { version: 0, problems: new Map() });
      judge(reading.problems);
      const next = applyChange(applyChange(undefined, file), { ...file, ...reading.changes });
      const numbers = Array.from(next.numbers.values(), ({ name, phoneNumberId, tenants }) => ({
        name,
        phoneNumberId,
        owner: tenants[0] as string,
      }));
      await this.node.store.directory.assignLists(numbers);
      await this.node.reconfigure(() => next);
      // Not refused, as a new one through the API is: the file's may be in use since before there was a least length.
      const keys = file.shortKeys.slice(0, 10);
      if (keys.length > 0) this.node.log.warn({ keys }, 'these keys are short enough to guess: replace them');
      const tenants = [...this.file.tenants.keys()].filter((name) => !this.node.settings.tenants.has(name));
      if (tenants.length > 0)
        this.node.log.warn(
          { tenants },
          'these tenants left the file: their keys and messages are kept until you delete them',
        );
      this.codec = codec;
      this.adopt(reading);
    });
  }

  private async readChanges(): Promise<void> {
    const { node, codec, version, problems } = this;
    const reading = await readDirectory(node, codec, node.settings, { version, problems });
    if (reading.version !== version) await node.amend(reading.changes);
    this.adopt(reading);
  }

  private adopt({ version, keys, problems }: DirectoryChanges): void {
    for (const key of keys) this.keys.take(key);
    for (const [entry, { error }] of problems) {
      if (this.problems.has(entry)) continue;
      this.node.log.error({ entry, cause: error.message }, 'an entry that was added through the API is set aside');
    }
    Object.assign(this, { version, problems, mayBeBehind: false });
  }
}
