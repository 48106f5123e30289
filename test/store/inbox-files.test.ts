import { existsSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inboxFile, inboxNumbers, inboxPrefix } from '../../src/store/sqlite/inbox-files.js';
import { scratchFolder } from '../support/store.js';

test('an append resolves once it and those before it are in the file, which only its owner can read', async () => {
  const path = join(scratchFolder(), 'inbox');
  const file = inboxFile(path);
  const appends = ['a', 'b', 'c'].map((text) => file.append(text));
  await appends[1];
  expect(readFileSync(path, 'utf8')).toMatch(/^ab/);
  await file.append('d');
  expect(readFileSync(path, 'utf8')).toBe('abcd');
  expect(statSync(path).mode & 0o777).toBe(0o600);
  await file.close();
});

test('a file that is removed while it is being written does not stay behind', async () => {
  const path = join(scratchFolder(), 'inbox');
  const file = inboxFile(path);
  await Promise.all([file.append('a'), file.remove()]);
  expect(existsSync(path)).toBe(false);
});

test('after one append has failed, all do', async () => {
  const file = inboxFile(join(scratchFolder(), 'missing', 'inbox'));
  for (const text of ['a', 'b']) await expect(file.append(text)).rejects.toMatchObject({ code: 'ENOENT' });
  await file.remove();
});

test('the files are found oldest first, also through a link to the store', () => {
  const folder = scratchFolder();
  for (const end of ['', '-inbox-10', '-inbox-9', '-inbox-9.bak', '2-inbox-1'])
    writeFileSync(join(folder, `a.db${end}`), '');
  const link = join(scratchFolder(), 'link.db');
  symlinkSync(join(folder, 'a.db'), link);
  expect(inboxNumbers(inboxPrefix(link))).toEqual([9, 10]);
});
