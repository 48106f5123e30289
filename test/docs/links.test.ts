import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { PAGES, proseOf, ROOT, textOf } from './pages.js';

/** As GitHub makes them. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );

function resolves(page, link) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
}

test('every relative link and anchor resolves', () => {
  const broken = [...PAGES, 'CHANGELOG.md'].flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].flatMap(([, link]) =>
      resolves(page, link) ? [] : `${page}: ${link}`,
    ),
  );
  expect(broken).toEqual([]);
});

test('the index links to every page', () => {
  const pages = PAGES.filter((page) => !page.endsWith('README.md')).map((page) => relative('docs', page));
  expect(pages.filter((page) => !textOf('docs/README.md').includes(`](${page})`))).toEqual([]);
});
