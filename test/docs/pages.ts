import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'), { recursive: true }).flatMap((name) =>
    name.endsWith('.md') ? `docs/${name}` : [],
  ),
];

const FENCED = /^```(\w*)\n(.*?)^```$/gms;

export const textOf = (page) => readFileSync(join(ROOT, page), 'utf8');
export const proseOf = (page) => textOf(page).replaceAll(FENCED, '');

export function blocksIn(...languages) {
  return PAGES.flatMap((page) =>
    [...textOf(page).matchAll(FENCED)].map(([, language, code]) => ({ page, language, code })),
  ).filter(({ language }) => languages.includes(language));
}

/** A block that starts with its imports is a whole program. Any other is a fragment. */
export const PROGRAMS = blocksIn('js', 'ts').filter(({ code }) => code.startsWith('import '));

export const TYPED_CLIENT = PROGRAMS.find(({ code }) => code.includes('openapi-fetch'));

/** What a program says that it prints, in a comment after each `console.log`. */
export const promisedOutputOf = (code) =>
  [...code.matchAll(/console\.log\(.*\); \/\/ (.*\n)/g)].map(([, line]) => line).join('');
