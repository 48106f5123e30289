import { expect, test } from 'vitest';
import { textOf } from './pages.js';

const PROMISES = textOf('docs/reference/guarantees.md')
  .split('\n## ')
  .slice(1)
  .map((section) => ({ title: section.split('\n')[0], section }))
  .filter(({ title }) => title !== 'Longer runs');

test.for(PROMISES)('$title has its exceptions, and names tests that exist', ({ section }) => {
  expect(section).toContain('\nExceptions:\n');
  for (const line of section.split('\nTests:\n')[1].trim().split('\n')) {
    const [, file, name] = line.match(/^- `(test\/\S+\.ts)`: "(.+)"$/) ?? expect.fail(`Not a test: ${line}`);
    expect(textOf(file).includes(`'${name}',`), line).toBe(true);
  }
});
