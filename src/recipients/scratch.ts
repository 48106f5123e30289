import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { todaysFormOf } from './phones/renumbered.js';

const CACHE_KIB = 6 * 1024;

/** What grows with the file is kept in a throwaway database, so that memory does not grow with it. */
export class Scratch {
  private readonly folder: string;
  private readonly database: Database.Database;
  private readonly insertContact: Database.Statement<[string, number]>;
  private readonly selectRow: Database.Statement<[string], number>;
  private readonly insertString: Database.Statement<[string]>;
  private readonly selectString: Database.Statement<[number], string>;

  constructor(parentFolder: string) {
    this.folder = mkdtempSync(join(parentFolder, 'recipients-'));
    this.database = new Database(join(this.folder, 'scratch.db'));
    // One transaction that is never committed: pages reach the disk only when the cache is full.
    // INTEGER stores a phone number in 8 bytes or fewer, and leaves a user id as text.
    this.database.exec(`
      PRAGMA synchronous = OFF;
      PRAGMA cache_size = -${CACHE_KIB};
      BEGIN;
      CREATE TABLE contacts (contact INTEGER PRIMARY KEY, row INTEGER) WITHOUT ROWID;
      CREATE TABLE strings (text TEXT);`);
    this.insertContact = this.database.prepare('INSERT OR IGNORE INTO contacts VALUES (?, ?)');
    this.selectRow = this.database.prepare<[string], number>('SELECT row FROM contacts WHERE contact = ?').pluck();
    this.insertString = this.database.prepare('INSERT INTO strings VALUES (?)');
    this.selectString = this.database.prepare<[number], string>('SELECT text FROM strings WHERE rowid = ? + 1').pluck();
  }

  /** Returns the row that had the contact first, unless it is new. */
  addContact(contact: string, row: number): number | undefined {
    const key = todaysFormOf(contact);
    return this.insertContact.run(key, row).changes === 1 ? undefined : this.selectRow.get(key);
  }

  addString(text: string): void {
    this.insertString.run(text);
  }

  /** Strings are numbered from 0 in the order of adding. */
  stringAt(index: number): string | undefined {
    return this.selectString.get(index);
  }

  discard(): void {
    this.database.close();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
