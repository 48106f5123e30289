import { readFileSync, statSync } from 'node:fs';
import { Value } from '@sinclair/typebox/value';
import type { Audit } from './audit.js';
import { Credential } from './schema.js';

const MAX_FILE_BYTES = 8192;

/** An entry's `token`, or what its `tokenFile` holds now. */
export function tokenOf(
  path: string,
  { token, tokenFile }: { token?: string; tokenFile?: string },
  audit: Audit,
): string | undefined {
  if (tokenFile === undefined) return token;
  const report = (problem: string): void => audit.report(`${path}.tokenFile`, problem);
  if (token !== undefined) report('is set beside token. Keep one of the two.');
  try {
    // Reading a pipe or a device might never end.
    const stats = statSync(tokenFile);
    const text = stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(tokenFile, 'utf8').trim() : '';
    if (Value.Check(Credential, text)) return text;
    report('does not hold a token. Name a file that has the token, and nothing else, on one line.');
  } catch (error) {
    report(`cannot be read (${(error as NodeJS.ErrnoException).code}). Check the path, and the file's owner and mode.`);
  }
  return '';
}
